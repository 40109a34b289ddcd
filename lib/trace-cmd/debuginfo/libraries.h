/*
 * The optional libraries, as tables of their functions. Each is loaded by the first call of its
 * tc_load_ function, so that commands which never ask about debug information do not pay for it.
 * A table is written once and only read from then on.
 */
#pragma once

#include "base/error.h"
#include "debuginfo-features.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member */
#define TC_FUNCTION_SLOT(prefix, name) __typeof__(prefix##name) *name;

int tc_load_libelf(struct tc_error *err);
int tc_load_libdw(struct tc_error *err);
int tc_load_libbpf(struct tc_error *err);
int tc_load_debuginfod(struct tc_error *err);
int tc_load_capstone(struct tc_error *err);
int tc_load_libarchive(struct tc_error *err);
int tc_load_microhttpd(struct tc_error *err);

/* Gives the caller the C++ name behind a mangled one, or NULL. */
char *tc_demangle(const char *name);

/* clang-format off */
#if TC_HAVE_LIBDW
#include <elfutils/libdwfl.h>
#include <gelf.h>

#define TC_LIBELF_FUNCTIONS(F) \
	F(elf_, version) F(elf_, begin) F(elf_, end) F(elf_, errmsg) F(elf_, nextscn) \
	F(elf_, getscn) F(elf_, getdata) F(elf_, strptr) F(elf_, getshdrstrndx) F(elf_, rawfile) \
	F(gelf_, getehdr) F(gelf_, getphdr) F(gelf_, getshdr) F(gelf_, getsym) F(gelf_, getnote) \
	F(gelf_, getversym) F(gelf_, getverdef) F(gelf_, getverdaux)

#define TC_LIBDW_FUNCTIONS(F) \
	F(dwarf_, begin_elf) F(dwarf_, end) F(dwarf_, errmsg) F(dwarf_, getelf) \
	F(dwarf_, get_units) F(dwarf_, cu_info) F(dwarf_, cuoffset) \
	 F(dwarf_, cu_die) F(dwarf_, dieoffset) F(dwarf_, die_addr_die) \
	F(dwarf_, tag) F(dwarf_, child) F(dwarf_, siblingof) F(dwarf_, diename) F(dwarf_, hasattr) \
	F(dwarf_, attr) F(dwarf_, attr_integrate) F(dwarf_, formudata) F(dwarf_, formsdata) \
	F(dwarf_, formaddr) F(dwarf_, formstring) F(dwarf_, formref_die) F(dwarf_, ranges) \
	F(dwarf_, haspc) F(dwarf_, peel_type) F(dwarf_, aggregate_size) \
	F(dwarf_, getsrclines) F(dwarf_, onesrcline) F(dwarf_, getsrcfiles) F(dwarf_, filesrc) \
	F(dwarf_, lineaddr) F(dwarf_, lineno) F(dwarf_, linecol) F(dwarf_, linesrc) \
	F(dwarf_, linebeginstatement) F(dwarf_, lineendsequence) F(dwarf_, lineprologueend) \
	F(dwarf_, getlocation) F(dwarf_, getlocations) F(dwarf_, getlocation_attr) \
	F(dwarf_, getcfi) F(dwarf_, getcfi_elf) F(dwarf_, cfi_end) F(dwarf_, cfi_addrframe) \
	F(dwarf_, frame_cfa) F(dwarf_, frame_info) F(dwarf_, frame_register) \
	F(, dwfl_begin) F(, dwfl_end) F(, dwfl_errmsg) F(, dwfl_report_module) \
	F(, dwfl_report_end) F(, dwfl_module_info) F(, dwfl_module_getdwarf)

extern struct tc_libelf { TC_LIBELF_FUNCTIONS(TC_FUNCTION_SLOT) } tc_libelf;
extern struct tc_libdw { TC_LIBDW_FUNCTIONS(TC_FUNCTION_SLOT) } tc_dw;
#endif

#if TC_HAVE_LIBBPF
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#define TC_LIBBPF_FUNCTIONS(F) \
	F(libbpf_, set_print) F(btf__, parse_split) F(btf__, free) F(btf__, type_by_id) \
	F(btf__, name_by_offset) F(btf__, find_by_name_kind) F(btf__, resolve_size)

extern struct tc_libbpf { TC_LIBBPF_FUNCTIONS(TC_FUNCTION_SLOT) } tc_libbpf;
#endif

#if TC_HAVE_DEBUGINFOD
#include <elfutils/debuginfod.h>

#define TC_DEBUGINFOD_FUNCTIONS(F) \
	F(debuginfod_, begin) F(debuginfod_, end) F(debuginfod_, find_debuginfo) \
	F(debuginfod_, find_source)

extern struct tc_debuginfod { TC_DEBUGINFOD_FUNCTIONS(TC_FUNCTION_SLOT) } tc_debuginfod;
#endif

#if TC_HAVE_CAPSTONE
#include <capstone/capstone.h>

#define TC_CAPSTONE_FUNCTIONS(F) F(cs_, open) F(cs_, close) F(cs_, option) F(cs_, disasm_iter)

extern struct tc_capstone { TC_CAPSTONE_FUNCTIONS(TC_FUNCTION_SLOT) } tc_capstone;
#endif

#if TC_HAVE_LIBARCHIVE
#include <archive.h>
#include <archive_entry.h>

#define TC_LIBARCHIVE_FUNCTIONS(F) \
	F(archive_, read_new) F(archive_, read_free) F(archive_, read_open_fd) \
	F(archive_, read_next_header) F(archive_, read_data) F(archive_, format) \
	F(archive_, error_string) F(archive_, entry_pathname) \
	F(archive_, read_support_filter_gzip) F(archive_, read_support_filter_xz) \
	F(archive_, read_support_filter_zstd) F(archive_, read_support_filter_bzip2) \
	F(archive_, read_support_filter_lz4) F(archive_, read_support_format_zip) \
	F(archive_, read_support_format_tar) F(archive_, read_support_format_raw)

extern struct tc_libarchive { TC_LIBARCHIVE_FUNCTIONS(TC_FUNCTION_SLOT) } tc_libarchive;
#endif

#if TC_HAVE_MICROHTTPD
#include <microhttpd.h>

#define TC_MICROHTTPD_FUNCTIONS(F) \
	F(MHD_, start_daemon) F(MHD_, stop_daemon) F(MHD_, run_wait) F(MHD_, get_daemon_info) \
	F(MHD_, lookup_connection_value) F(MHD_, create_response_from_buffer) \
	F(MHD_, create_response_from_fd64) F(MHD_, add_response_header) F(MHD_, queue_response) \
	F(MHD_, destroy_response)

extern struct tc_microhttpd { TC_MICROHTTPD_FUNCTIONS(TC_FUNCTION_SLOT) } tc_mhd;
#endif
/* clang-format on */

/* The kernel's built-in type information, which knows parameters but no lines and no locals. */
#pragma once

#include "debuginfo/variable.h"

#define TC_BTF_FOLDER "/sys/kernel/btf"

struct btf;

/* PATH is raw BTF or an ELF file. A module's needs the kernel's as BASE, which must outlive it. */
struct btf *tc_btf_open(const char *path, struct btf *base, struct tc_error *err);
/* Takes NULL too. */
void tc_btf_close(struct btf *btf);

/* Appends such as "(const char *format, ...)", or nothing if there is no such function. */
void tc_btf_parameter_list(struct btf *btf, const char *function, struct tc_buf *out);

/*
 * Appends the parameters of FUNCTION, as they lie at its entry on MACHINE, and sets the type of its
 * result. Returns 1, or 0 if there is no such function, or -1.
 */
int tc_btf_function(struct btf *btf, const char *function, uint16_t machine, uint8_t word_size,
		    struct tc_variables *parameters, struct tc_type *result, struct tc_error *err);

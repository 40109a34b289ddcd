/* Everything about a trace but its pages, as plain data. The zero value is an empty one. */
#pragma once

#include "base/array.h"
#include "base/buf.h"

/* Limits on what a file or a peer may claim. */
#define TC_MAX_CPUS 8192
#define TC_MAX_BUFFERS 1024
#define TC_MIN_PAGE_SIZE 256
#define TC_MAX_PAGE_SIZE (16 * TC_MIB)

enum tc_part {
	TC_PART_HEADER_PAGE,
	TC_PART_HEADER_EVENT,
	TC_PART_KALLSYMS,
	TC_PART_PRINTK,
	TC_PART_CMDLINES,
	TC_PART_BTF,
	TC_PART_MODULES,
	TC_PART_COUNT,
};

/* As in trace-cmd.dat(5). An option that points to a section has the section's id instead. */
enum tc_option_id {
	TC_OPTION_DATE = 1,
	TC_OPTION_CPUSTAT = 2,
	TC_OPTION_TRACECLOCK = 4,
	TC_OPTION_UNAME = 5,
	TC_OPTION_HOOK = 6,
	TC_OPTION_OFFSET = 7,
	TC_OPTION_CPU_COUNT = 8,
	TC_OPTION_VERSION = 9,
	TC_OPTION_PROCMAPS = 10,
	TC_OPTION_TRACEID = 11,
	TC_OPTION_TIME_SHIFT = 12,
	TC_OPTION_GUEST = 13,
	TC_OPTION_TSC2NSEC = 14,
	TC_OPTION_LAST_BOOT_INFO = 24,
	/* Ours, which other readers skip. */
	TC_OPTION_PADDING = 0x7400,	 /* zeros: room that was kept for the losses */
	TC_OPTION_CUT_SHORT = 0x7401,	 /* string: why the recording is incomplete */
	TC_OPTION_COMMAND_LINE = 0x7402, /* string: how the recorder was run */
	TC_OPTION_LOSSES = 0x7403,	 /* see base/losses.h */
	/*
	 * Upstream 3.4 shows no events of a file whose option leads to BTF or modules that are not
	 * compressed. These two point to such sections instead, and it skips them.
	 */
	TC_OPTION_PLAIN_BTF = 0x7404,
	TC_OPTION_PLAIN_MODULES = 0x7405,
	TC_OPTION_BOOT_ID = 0x7410,	    /* string: tells recovery that the kernel is the same */
	TC_OPTION_PROFILE_BY_CPU = 0x7411,  /* empty: record was given -G */
	TC_OPTION_PROFILE_BY_COMM = 0x7412, /* empty: record was given --by-comm */
	TC_OPTION_CHOSEN_TASKS = 0x7413,    /* empty: a pid filter hid the other tasks */
	TC_OPTION_CHOSEN_CPUS = 0x7414,	    /* empty: a CPU mask hid the other CPUs */
	TC_OPTION_SHIFT_BOUND = 0x7420,	    /* see base/guest.h */
	TC_OPTION_HIDDEN_PIDS = 0x7430,	    /* 32-bit pids of ours that the kernel's filter hid */
	TC_OPTION_RECORDER_PIDS = 0x7431,   /* 32-bit pids of ours, with system calls removed */
	TC_OPTION_MODULE_HISTORY = 0x7440,  /* see event/module_history.h */
	TC_OPTION_EARLIER_BOOT = 0x7441,    /* string: an instance that holds one, moved or not */
	TC_OPTION_CONSTANTS = 0x7442,	    /* see event/constants.h */
	TC_OPTION_MADE_BY = 0x7450,	    /* string: the command that may replace this file */
	TC_OPTION_TASK_LOG = 0x7458,	    /* a clock's name, then see event/task_log.h */
	TC_OPTION_SYNTHETIC_BUFFERS = 0x7459, /* strings: see remote/synthetic.h */
	TC_OPTION_USER_SYMBOLS = 0x7460,      /* string: as kallsyms, for the frames of programs */
	TC_OPTION_IMPORT_NOTE = 0x7470,	      /* string: what an importer passed over or assumed */
};

struct tc_option {
	uint16_t id;
	struct tc_buf payload; /* in the trace's byte order */
};

/* The text of one events/SYSTEM/EVENT/format. */
struct tc_format_text {
	char *system;
	struct tc_buf text;
};

struct tc_metadata {
	bool big_endian;
	uint8_t long_size;  /* of the recording program; header_page gives the kernel's */
	uint32_t page_size; /* of the top buffer */
	uint32_t cpus;
	TC_ARRAY(struct tc_format_text) formats; /* those of one system stand together */
	TC_ARRAY(struct tc_option) options;
	struct tc_buf parts[TC_PART_COUNT]; /* read them through tc_metadata_part */

	/* A part whose bit is set in `deferred` is fetched by `load` when first asked for. */
	uint32_t deferred;
	int (*load)(void *context, enum tc_part part, struct tc_buf *out, struct tc_error *err);
	void *load_context;
};

/* One ring buffer: the top one, whose name is "", or an instance. */
struct tc_buffer_info {
	const char *name;
	const char *clock; /* one word, such as "local" */
	uint32_t page_size;
	uint32_t cpus; /* they are numbered from 0; any may be empty */
};

void tc_metadata_free(struct tc_metadata *meta);

/* Lends a part, which is empty if the trace has none. NULL on failure. */
const struct tc_buf *tc_metadata_part(struct tc_metadata *meta, enum tc_part part,
				      struct tc_error *err);

int tc_metadata_add_format(struct tc_metadata *meta, const char *system, const char *text,
			   size_t size, struct tc_error *err);
bool tc_metadata_has_system(const struct tc_metadata *meta, const char *system);
int tc_metadata_add_option(struct tc_metadata *meta, uint16_t id, const void *payload, size_t size,
			   struct tc_error *err);
int tc_metadata_add_text_option(struct tc_metadata *meta, uint16_t id, const char *text,
				struct tc_error *err);
void tc_metadata_remove_options(struct tc_metadata *meta, uint16_t id);
/* Lends the payload of the last option of this id, or NULL. */
const struct tc_buf *tc_metadata_option(const struct tc_metadata *meta, uint16_t id);

/* 0 if the trace has none. */
uint64_t tc_metadata_trace_id(const struct tc_metadata *meta);
/* The size of the traced kernel's long, 4 or 8. TC_PART_HEADER_PAGE is never deferred. */
uint8_t tc_metadata_kernel_long_size(const struct tc_metadata *meta);

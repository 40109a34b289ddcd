/*
 * The kernel's tracing directory and its control files. An INSTANCE is a name under instances/, or
 * "" for the top buffer; a FILE is relative to it, such as "per_cpu/cpu0/stats".
 *
 * TRACE_CMD_TRACING_DIR names a stand-in: an ordinary folder laid out like tracefs. The sysctls are
 * then its files sysctl/NAME and the journals lie in its journal/, so the machine is not touched.
 */
#pragma once

#include <fcntl.h>

#include "base/array.h"
#include "base/buf.h"

#define TC_TRACING_DIR_VARIABLE "TRACE_CMD_TRACING_DIR"
#define TC_USUAL_TRACING_DIR "/sys/kernel/tracing"
#define TC_TOP ""

struct tc_tracefs {
	char *path; /* NULL while closed */
	int dir;
	bool stand_in;
};

#define TC_AUTO_TRACEFS TC_AUTO(tc_tracefs_close)

/* Finds tracefs, mounting it if need be. The error says how to get rights, or a tracefs. */
int tc_tracefs_open(struct tc_tracefs *fs, struct tc_error *err);
/* Whether that would find it without mounting it. */
bool tc_tracefs_is_at_hand(void);
/* Takes a zeroed one too. */
void tc_tracefs_close(struct tc_tracefs *fs);

/* Appends the file's absolute path. */
void tc_tracefs_path(const struct tc_tracefs *fs, const char *instance, const char *file,
		     struct tc_buf *out);
bool tc_tracefs_has(const struct tc_tracefs *fs, const char *instance, const char *file);
/* A descriptor, with O_CLOEXEC added to FLAGS, or -1. */
int tc_tracefs_open_file(const struct tc_tracefs *fs, const char *instance, const char *file,
			 int flags, struct tc_error *err);

/* Appends the whole file. An absent one fails with ENOENT. */
int tc_tracefs_read(const struct tc_tracefs *fs, const char *instance, const char *file,
		    struct tc_buf *out, struct tc_error *err);
/* Gives the caller the file's text without its final white space, or NULL. */
char *tc_tracefs_get(const struct tc_tracefs *fs, const char *instance, const char *file,
		     struct tc_error *err);
/* The number that the file starts with. */
int tc_tracefs_get_number(const struct tc_tracefs *fs, const char *instance, const char *file,
			  uint64_t *value, struct tc_error *err);
/* Appends the words of a file such as available_tracers. */
int tc_tracefs_get_words(const struct tc_tracefs *fs, const char *instance, const char *file,
			 struct tc_strings *words, struct tc_error *err);
/* Appends the lines that are neither empty nor comments. */
int tc_tracefs_get_lines(const struct tc_tracefs *fs, const char *instance, const char *file,
			 struct tc_strings *lines, struct tc_error *err);
/* Appends the names in FOLDER, sorted: only folders, or only files. */
int tc_tracefs_list(const struct tc_tracefs *fs, const char *instance, const char *folder,
		    bool folders, struct tc_strings *names, struct tc_error *err);
/* The same in the kernel's order. */
int tc_tracefs_list_unsorted(const struct tc_tracefs *fs, const char *instance, const char *folder,
			     bool folders, struct tc_strings *names, struct tc_error *err);

/*
 * As the shell's > and >>, with the kernel's own complaint in the error. These are for changes that
 * are meant to stay; a recording makes its changes through kernel/journal.h.
 */
int tc_tracefs_write(const struct tc_tracefs *fs, const char *instance, const char *file,
		     const char *text, struct tc_error *err);
int tc_tracefs_append(const struct tc_tracefs *fs, const char *instance, const char *file,
		      const char *text, struct tc_error *err);
/* Writes only if the file does not read as TEXT already: many writes cost an RCU grace period. */
int tc_tracefs_set(const struct tc_tracefs *fs, const char *instance, const char *file,
		   const char *text, struct tc_error *err);
/* Appends the newest entry of error_log, without its time; nothing if there is none. */
void tc_tracefs_last_error(const struct tc_tracefs *fs, const char *instance, struct tc_buf *out);

/* In the functions above, the instance TC_SYSCTL stands for /proc/sys/kernel. */
#define TC_SYSCTL "/sysctl"

int tc_tracefs_instances(const struct tc_tracefs *fs, struct tc_strings *names,
			 struct tc_error *err);
/* Fails unless NAME could be an instance's. */
int tc_tracefs_check_instance_name(const char *name, struct tc_error *err);
/* Fails, with a suggestion, unless the instance exists. */
int tc_tracefs_require_instance(const struct tc_tracefs *fs, const char *instance,
				struct tc_error *err);
int tc_tracefs_create_instance(const struct tc_tracefs *fs, const char *name, struct tc_error *err);
int tc_tracefs_remove_instance(const struct tc_tracefs *fs, const char *name, struct tc_error *err);

/* Fails in a PID namespace, where our ids of tasks are not those that tracefs uses. */
int tc_tracefs_check_pids(const struct tc_tracefs *fs, struct tc_error *err);

/* One more than the highest N of per_cpu/cpuN, or -1. */
int tc_tracefs_cpus(const struct tc_tracefs *fs, struct tc_error *err);
/* False in a hole among the machine's possible CPUs, for which the kernel has no buffer. */
bool tc_tracefs_has_cpu(const struct tc_tracefs *fs, uint32_t cpu);
/* Appends NAME, or per_cpu/cpuN/NAME unless CPU is negative. Fails if there is no such CPU. */
int tc_tracefs_cpu_file(const struct tc_tracefs *fs, int64_t cpu, const char *name,
			struct tc_buf *out, struct tc_error *err);
/* Appends the CPU's `stats` file. */
int tc_tracefs_read_stats(const struct tc_tracefs *fs, const char *instance, uint32_t cpu,
			  struct tc_buf *out, struct tc_error *err);
/* The size in bytes of the buffer's pages (sub-buffers), or -1. */
int tc_tracefs_page_size(const struct tc_tracefs *fs, const char *instance, struct tc_error *err);
/* Gives the caller the name of the clock in use, or NULL. */
char *tc_tracefs_clock(const struct tc_tracefs *fs, const char *instance, struct tc_error *err);

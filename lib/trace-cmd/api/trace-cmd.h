/*
 * libtracecmd: reads trace.dat files. libtracecmd(3) describes each call. A handle and its records
 * serve one thread at a time.
 */
#ifndef TRACE_CMD_H
#define TRACE_CMD_H

#include <sched.h>
#include <stdbool.h>

#include <event-parse.h>
/* Programs written for upstream's header count on it to bring this in. */
#include <tracefs.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tracecmd_input;
struct tracecmd_filter;
struct tracecmd_cpu_map;

enum tracecmd_open_flags {
	TRACECMD_FL_LOAD_NO_PLUGINS = 1 << 0,
	TRACECMD_FL_LOAD_NO_SYSTEM_PLUGINS = 1 << 1,
};

/* These give NULL, with errno set, on failure. A handle that was opened on FD closes it. */
struct tracecmd_input *tracecmd_open(const char *file, int flags);
struct tracecmd_input *tracecmd_open_fd(int fd, int flags);
struct tracecmd_input *tracecmd_open_head(const char *file, int flags);
int tracecmd_init_data(struct tracecmd_input *handle);
void tracecmd_close(struct tracecmd_input *handle);
void tracecmd_set_loglevel(enum tep_loglevel level);

struct tep_handle *tracecmd_get_tep(struct tracecmd_input *handle);
unsigned long long tracecmd_get_traceid(struct tracecmd_input *handle);
unsigned long long tracecmd_get_first_ts(struct tracecmd_input *handle);
void tracecmd_add_ts_offset(struct tracecmd_input *handle, long long offset);
int tracecmd_get_tsc2nsec(struct tracecmd_input *handle, int *mult, int *shift,
			  unsigned long long *offset);
void tracecmd_set_private(struct tracecmd_input *handle, void *data);
void *tracecmd_get_private(struct tracecmd_input *handle);

/* The top buffer is not counted. Each instance handle is closed like any other. */
int tracecmd_buffer_instances(struct tracecmd_input *handle);
const char *tracecmd_buffer_instance_name(struct tracecmd_input *handle, int indx);
struct tracecmd_input *tracecmd_buffer_instance_handle(struct tracecmd_input *handle, int indx);

/* A record is the caller's until tracecmd_free_record, even after its handle is closed. */
struct tep_record *tracecmd_read_cpu_first(struct tracecmd_input *handle, int cpu);
struct tep_record *tracecmd_read_data(struct tracecmd_input *handle, int cpu);
struct tep_record *tracecmd_read_at(struct tracecmd_input *handle, unsigned long long offset,
				    int *cpu);
void tracecmd_free_record(struct tep_record *record);

/* Walks in time order. The record is lent; a result other than 0 ends the walk and is returned. */
int tracecmd_iterate_events(struct tracecmd_input *handle, cpu_set_t *cpus, int cpu_size,
			    int (*callback)(struct tracecmd_input *, struct tep_record *, int,
					    void *),
			    void *callback_data);
int tracecmd_iterate_events_multi(struct tracecmd_input **handles, int nr_handles,
				  int (*callback)(struct tracecmd_input *, struct tep_record *, int,
						  void *),
				  void *callback_data);
int tracecmd_iterate_events_reverse(struct tracecmd_input *handle, cpu_set_t *cpus, int cpu_size,
				    int (*callback)(struct tracecmd_input *, struct tep_record *,
						    int, void *),
				    void *callback_data, bool cont);
int tracecmd_iterate_reset(struct tracecmd_input *handle);

int tracecmd_follow_event(struct tracecmd_input *handle, const char *system, const char *event_name,
			  int (*callback)(struct tracecmd_input *, struct tep_event *,
					  struct tep_record *, int, void *),
			  void *callback_data);
int tracecmd_follow_missed_events(struct tracecmd_input *handle,
				  int (*callback)(struct tracecmd_input *, struct tep_event *,
						  struct tep_record *, int, void *),
				  void *callback_data);
struct tracecmd_filter *tracecmd_filter_add(struct tracecmd_input *handle, const char *filter_str,
					    bool neg);

/* Guests' CPUs and the host threads that ran them. The host's handle comes first. */
int tracecmd_get_guest_cpumap(struct tracecmd_input *handle, unsigned long long trace_id,
			      const char **name, int *vcpu_count, const int **cpu_pid);
int tracecmd_map_vcpus(struct tracecmd_input **handles, int nr_handles);
struct tracecmd_cpu_map *tracecmd_get_cpu_map(struct tracecmd_input *handle, int cpu);
struct tracecmd_cpu_map *tracecmd_map_find_by_host_pid(struct tracecmd_input *handle, int host_pid);
struct tracecmd_input *tracecmd_map_get_guest(struct tracecmd_cpu_map *map);
int tracecmd_map_get_host_pid(struct tracecmd_cpu_map *map);
void tracecmd_map_set_private(struct tracecmd_cpu_map *map, void *priv);
void *tracecmd_map_get_private(struct tracecmd_cpu_map *map);

#ifdef __cplusplus
}
#endif

#endif

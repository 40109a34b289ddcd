/*
 * The recorders: one forked process for each CPU of each buffer. The parent holds three descriptors
 * however many there are. No call waits: the caller polls tc_recorders_fd and SIGCHLD, and then
 * calls tc_recorders_attend.
 */
#pragma once

#include <sys/types.h>

#include "base/metadata.h"
#include "base/sink.h"
#include "recorder/sifter.h"
#include "recorder/trimmer.h"

struct tc_recorders;

/* One ring buffer. */
struct tc_recorder_source {
	const char *directory; /* its folder in tracefs */
	struct tc_page_layout layout;
	uint32_t cpus;		/* 0 for a latency tracer, whose text is what is kept */
	uint64_t bytes_per_cpu; /* what the kernel can hold, which bounds a flush */
};

struct tc_recorder_options {
	uint64_t sleep_us; /* between reads; 0: none, or 1000 when polling */
	int priority;	   /* not 0: run under SCHED_FIFO */
	bool poll;	   /* never wait in the kernel's buffer, so that writers wake nobody */
	bool no_splice;
	bool snapshot;		  /* read the snapshot buffer */
	bool already_over;	  /* only take what is there, and never switch tracing off */
	uint32_t flush_ms;	  /* every event leaves the kernel within this time; 0: 250 */
	struct tc_sifter *sifter; /* or NULL */
	const struct tc_trimmer *trimmer; /* or NULL */
};

/* Called in a recorder's process. */
struct tc_recorder_sinks {
	/* STOP_FD becomes readable when the recorders are told to stop or the parent dies. */
	int (*open)(void *context, size_t source, uint32_t cpu, int stop_fd, struct tc_sink *sink,
		    struct tc_error *err);
	/* The parent has died, and left the text of a latency tracer in the kernel. */
	int (*save_text)(void *context, size_t source, struct tc_error *err);
	void *context;
	bool can_reopen; /* a killed recorder is replaced, to save what is still in the kernel */
};

/* SOURCES is lent until the recorders are freed. */
struct tc_recorders *tc_recorders_start(const struct tc_recorder_source *sources, size_t count,
					const struct tc_recorder_options *options,
					const struct tc_recorder_sinks *sinks,
					struct tc_error *err);
/* Kills and reaps any that still run. */
void tc_recorders_free(struct tc_recorders *recorders);

/* Has them remove the calls that META's TC_OPTION_RECORDER_PIDS names, from pages that they see. */
int tc_recorders_remove_own_calls(struct tc_recorders *recorders, struct tc_metadata *meta,
				  struct tc_error *err);

int tc_recorders_fd(const struct tc_recorders *recorders);
/* Reaps those that have ended. Fails, once, if any ended badly. */
int tc_recorders_attend(struct tc_recorders *recorders, struct tc_error *err);

/* Has each look at its buffer again, since one that was swapped wakes nobody. */
void tc_recorders_wake(struct tc_recorders *recorders);
/* Asks each to move what the kernel holds now, partly filled pages too. */
void tc_recorders_flush(struct tc_recorders *recorders);
/* True once each that runs has opened its sink and done the latest flush. */
bool tc_recorders_ready(const struct tc_recorders *recorders);

/* Asks each to move what the kernel holds, and to exit. */
void tc_recorders_stop(struct tc_recorders *recorders);
void tc_recorders_kill(struct tc_recorders *recorders);
size_t tc_recorders_running(const struct tc_recorders *recorders);

/* Recorders are numbered by source, then by CPU. Those that stand by for a text come last. */
size_t tc_recorders_count(const struct tc_recorders *recorders);
pid_t tc_recorders_pid(const struct tc_recorders *recorders, size_t index);
/* What its sink held when it ended or, while it runs, after its latest flush. */
uint64_t tc_recorders_bytes(const struct tc_recorders *recorders, size_t index);
uint64_t tc_recorders_total_bytes(const struct tc_recorders *recorders);
uint64_t tc_recorders_own_calls(const struct tc_recorders *recorders, size_t index);

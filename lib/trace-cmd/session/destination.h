/* Where a recording goes: a local file, a server, a host, or a live reader. */
#pragma once

#include "session/finish.h"

struct tc_destination;

enum tc_checkpoint {
	TC_CHECKPOINT_ROTATE,	/* the pages move to the new file */
	TC_CHECKPOINT_SNAPSHOT, /* they are copied */
	TC_CHECKPOINT_INCIDENT, /* likewise, and the caller decides how long the file stays */
};

struct tc_destination_ops {
	/* Called once the kernel is set up and before tracing starts. META and BUFFERS are lent. */
	int (*begin)(struct tc_destination *self, struct tc_metadata *meta,
		     const struct tc_buffer_info *buffers, size_t buffer_count,
		     struct tc_error *err);
	/*
	 * Called in the recorder process of that CPU, whose exit closes the sink. NULL: the
	 * destination reads the kernel's buffers itself, and no recorder is started.
	 */
	int (*open_sink)(struct tc_destination *self, size_t buffer, uint32_t cpu,
			 struct tc_sink *sink, struct tc_error *err);
	/* `watch_fd` is readable: 0 to go on, 1 to end the recording, -1 to end it as cut short. */
	int (*attend)(struct tc_destination *self, struct tc_error *err);
	/* Called after the last recorder has exited. */
	int (*finish)(struct tc_destination *self, const struct tc_ending *ending,
		      struct tc_recording_result *summary, struct tc_error *err);
	/* Also called without `begin` or `finish`, when set-up fails. */
	void (*free)(struct tc_destination *self);

	/* The rest may be NULL. This takes a latency tracer's text, before `finish`. */
	int (*take_text)(struct tc_destination *self, size_t buffer, const struct tc_buf *text,
			 struct tc_error *err);
	/* Called once after `begin`, with tracing off and before the kernel is put back. */
	int (*drain)(struct tc_destination *self, struct tc_error *err);
	/* Tracing has just been switched on. */
	void (*started)(struct tc_destination *self);
	/* A checkpoint will follow: until then, nothing that has arrived may be dropped. */
	void (*hold)(struct tc_destination *self);
	/* Makes a file of the pages that ENDING counts, while the recording goes on. */
	int (*checkpoint)(struct tc_destination *self, enum tc_checkpoint kind,
			  const struct tc_ending *ending, struct tc_recording_result *summary,
			  struct tc_error *err);
	/* Takes one page of a synthetic buffer. NULL: its sink is opened in this process. */
	int (*take_page)(struct tc_destination *self, size_t buffer, uint32_t cpu, const void *page,
			 struct tc_error *err);
	/* META's options have changed: keeps them in case the recording is never finished. */
	int (*save_options)(struct tc_destination *self, struct tc_metadata *meta,
			    struct tc_error *err);
};

/* The first member of each kind's own state. */
struct tc_destination {
	const struct tc_destination_ops *ops;
	int watch_fd; /* polled while recording, or -1 */
	/* Not -1: readable once a stop was asked for. The session sets it; every wait heeds it. */
	int stop_fd;
	/* Set by the session: the last so many buffers are its sources', not the kernel's. */
	size_t synthetic_buffers;
	/* Set by a source, or NULL: the kernel's pages go through these first. */
	struct tc_sifter *sifter;
	const struct tc_trimmer *trimmer;

	pid_t helper;	      /* not 0: a process of its own, to be hidden as the recorders are */
	bool can_reopen_sink; /* open_sink may be called again, for a recorder that was killed */
	bool patient;	      /* a sink that takes nothing for a while is slow, not gone */
	uint32_t flush_ms;    /* events are wanted within this time; 0: 250 */
};

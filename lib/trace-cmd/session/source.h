/*
 * A source adds to a recording what ftrace does not give, such as the contents of /proc or perf's
 * samples. It writes ordinary events into a synthetic buffer, or options into the metadata, and
 * the session takes both to whichever destination it has. The sources themselves are in sources/.
 */
#pragma once

#include "session/apply.h"
#include "session/destination.h"

struct tc_capture;

/* The moments at which a source is called, in the order in which they first come. */
enum tc_source_step {
	TC_SOURCE_PREPARE,  /* nothing is changed yet: it may define events and plan them */
	TC_SOURCE_DESCRIBE, /* the kernel is set up: it adds its formats, options and buffers */
	TC_SOURCE_START,    /* tracing is still off; the command is forked and waits */
	TC_SOURCE_STARTED,  /* tracing is on, and the command still waits */
	TC_SOURCE_ATTEND,   /* a watched descriptor may be readable */
	TC_SOURCE_ROTATING, /* the kernel's buffers are about to be flushed for a rotation */
	TC_SOURCE_FLUSH,    /* a file is about to be made: it hands over all that it has */
	TC_SOURCE_ROTATED,  /* it repeats what the next file needs in order to stand alone */
	TC_SOURCE_STOP,	    /* tracing is off: it hands over the rest */
	TC_SOURCE_CLOSE,    /* it lets go of the kernel. This comes after a failure too. */
	TC_SOURCE_STEPS,
};

struct tc_source;

struct tc_source_ops {
	/* Any may be NULL. A failure ends the recording. */
	int (*on[TC_SOURCE_STEPS])(struct tc_source *self, struct tc_error *err);
	void (*free)(struct tc_source *self);
};

/* The first member of each kind's own state. */
struct tc_source {
	const struct tc_source_ops *ops;
	struct tc_sources *session;
};

/* The sources of one session, and what they may know of it. The zero value has none. */
struct tc_sources {
	TC_ARRAY(struct tc_source *) list;

	const struct tc_plan *plan;
	const struct tc_tracefs *fs;
	const struct tc_log *log;
	struct tc_setup *setup;
	struct tc_metadata *meta; /* from TC_SOURCE_DESCRIBE on */
	pid_t command;		  /* from TC_SOURCE_START on; 0 if there is none */
	struct tc_roster *roster; /* likewise; NULL unless the events are sifted by one */

	struct tc_capture *capture; /* NULL unless the session is running */
	int watch_fd;
	bool stopped;
	size_t first_buffer;	      /* the index of the first synthetic one */
	uint64_t files;		      /* how many were made while recording */
	struct tc_source_sink *sinks; /* by synthetic buffer and CPU, opened when first needed */
};

/* Takes over SOURCE. Fails if that is NULL, as after its constructor has set ERR. */
int tc_sources_add(struct tc_sources *sources, struct tc_source *source, struct tc_error *err);
void tc_sources_free(struct tc_sources *sources);

/* For sources. */

/* Has TC_SOURCE_ATTEND called whenever FD is readable. */
int tc_sources_watch(struct tc_sources *sources, int fd, struct tc_error *err);
void tc_sources_unwatch(struct tc_sources *sources, int fd);
/* Whether the events are read as they come. TC_SOURCE_ATTEND then precedes each round of that. */
bool tc_sources_are_live(const struct tc_sources *sources);
/* Lends the session's first kernel buffer, whose clock the sources' times must be on, or NULL. */
const struct tc_buffer_info *tc_sources_kernel_buffer(const struct tc_sources *sources);
/* Adds a synthetic buffer of that one's shape, and gives its index or -1. NAME is lent. */
ssize_t tc_sources_add_buffer(struct tc_sources *sources, const char *name, struct tc_error *err);
int tc_sources_put_page(struct tc_sources *sources, size_t buffer, uint32_t cpu, const void *page,
			struct tc_error *err);
/* Passes changed options on now, so that a crash does not lose them. Files get them anyway. */
int tc_sources_save_options(struct tc_sources *sources, struct tc_error *err);

/* For the session. SOURCES may be NULL. */

/* Runs TC_SOURCE_PREPARE. Close them after a failure too. */
int tc_sources_open(struct tc_sources *sources, struct tc_capture *capture,
		    const struct tc_plan *plan, struct tc_setup *setup, struct tc_error *err);
int tc_sources_start(struct tc_sources *sources, pid_t command, struct tc_error *err);
int tc_sources_run(struct tc_sources *sources, enum tc_source_step step, struct tc_error *err);
/* The same while recording, when a failure cuts the recording short. */
void tc_sources_notify(struct tc_sources *sources, enum tc_source_step step);
/* Readable when TC_SOURCE_ATTEND is due, or -1. */
int tc_sources_fd(const struct tc_sources *sources);
/* Call it before the destination is finished. It may be called again. */
void tc_sources_close(struct tc_sources *sources);

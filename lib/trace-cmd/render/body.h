/* How the text after an event's name is made, chosen once for each kind of event in a buffer. */
#pragma once

#include "event/patterns.h"
#include "render/arguments.h"
#include "render/fields.h"
#include "render/plugin/tep.h"
#include "render/program.h"
#include "render/renderer.h"

/* What the bodies of one buffer share. */
struct tc_body_source {
	struct tc_catalog *catalog;
	const struct tc_render_options *options;
	const struct tc_patterns *raw, *unhandled;
	struct tc_stream *stream; /* may be NULL */
	struct tc_tep *tep;	  /* only if another's plugin is loaded */
	struct tc_arguments *arguments;
	void **shared; /* by plugin, made when first needed */
	struct tc_map
		guests; /* their catalogs, by the thread that runs a vCPU; made with `shared` */
};

struct tc_body {
	struct tc_binding binding; /* first, so that a binding leads to its body */
	struct tc_body_source *source;
	const struct tc_format *format; /* NULL for records of no known format */
	/* The text without a handler comes from one of these two. */
	struct tc_program *program;
	struct tc_field_list *fields;
	/* PREEMPT_RT had this common field before it took half of the preempt count. Or NULL. */
	const struct tc_field *migrate_disable;
	bool failed;
	/* libtraceevent prints it, so one thread must, in the order of events. */
	bool foreign;
};

/* After its bodies. */
void tc_body_source_free(struct tc_body_source *source);

/* Fills the zeroed BODY, which must then stay in place. False when memory runs out. */
bool tc_body_init(struct tc_body *body, struct tc_body_source *source,
		  const struct tc_format *format);
void tc_body_free(struct tc_body *body);

void tc_body_print_plain(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out);

/* The event's own time, where the record has the one to be shown. */
static inline uint64_t tc_body_time(const struct tc_body *body, const struct tc_record *record)
{
	return record->time + body->source->options->origin;
}

/* Call it for each record in turn, before tc_body_print. */
static inline void tc_body_note(const struct tc_body *body, struct tc_record *record)
{
	if (body->binding.handler && body->binding.handler->note)
		body->binding.handler->note(&body->binding, record);
}

static inline void tc_body_print(const struct tc_body *body, const struct tc_record *record,
				 struct tc_buf *out)
{
	if (body->binding.handler)
		body->binding.handler->print(&body->binding, record, out);
	else if (TC_UNLIKELY(body->foreign))
		tc_tep_print(body->source->tep, record, out);
	else if (TC_LIKELY(body->program))
		tc_program_run_at(body->program, record->data, record->size,
				  tc_body_time(body, record), out);
	else
		tc_body_print_plain(&body->binding, record, out);
}

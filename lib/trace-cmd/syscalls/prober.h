/* Defines the kernel probes of one trace, and adds them to its plan. */
#pragma once

#include "session/source.h"
#include "syscalls/calls.h"
#include "syscalls/selection.h"
#include "syscalls/trim.h"

struct tc_prober {
	struct tc_source base;
	const struct tc_call_selection *selection;
	struct tc_journal *journal;
	struct tc_plan *plan;
	enum tc_abi abi; /* the kernel's */
	size_t string_size;
	size_t path_functions;
	struct tc_content_trimmer trimmer;
	struct tc_error failure; /* the latest */
};

/* Makes the event NAME. KIND is "p" or "rN", as in kprobe_events. False if the kernel refuses. */
bool tc_prober_add(struct tc_prober *prober, const char *kind, const char *name,
		   const char *function, const char *arguments);
/* How a return probe fetches the function's result. */
const char *tc_prober_result(const struct tc_prober *prober);
/* Whether a selected call has an argument of this kind. */
bool tc_prober_needs(const struct tc_prober *prober, enum tc_argument_kind kind);

/* content_probes.c: buffers and structures. False if the kernel refused a probe that it needs. */
bool tc_prober_add_contents(struct tc_prober *prober);

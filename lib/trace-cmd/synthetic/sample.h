/*
 * Samples and call chains as ordinary events, whether they were recorded here or came from a
 * perf.data. Readers find fields by name, so fields may be added, but none changes its meaning.
 */
#pragma once

#include "synthetic/encoder.h"

#define TC_SAMPLE_SYSTEM "trace_cmd"

/* Where a task was when a counter or a timer came round. */
extern const struct tc_format_plan tc_sample_plan;

enum tc_sample_field {
	TC_SAMPLE_FIELD_IP,
	TC_SAMPLE_FIELD_PERIOD,	 /* how much of `event` it stands for; nanoseconds of a clock */
	TC_SAMPLE_FIELD_ADDRESS, /* of the data touched, or 0 */
	TC_SAMPLE_FIELD_OFFSET,	 /* from `symbol` or, if that is empty, in `object` */
	TC_SAMPLE_FIELD_EVENT,	 /* what was counted, such as "cpu-clock" or "cycles:P" */
	TC_SAMPLE_FIELD_SYMBOL,	 /* empty if it is not known */
	TC_SAMPLE_FIELD_OBJECT,	 /* the mapped file, "[kernel]" or "[MODULE]"; empty if not known */
	TC_SAMPLE_FIELD_KERNEL,	 /* 1 if `ip` is the kernel's */
	TC_SAMPLE_FIELDS,
};

/*
 * The callers of the event just before it on its CPU, innermost first, as kernel_stack has them.
 * The kernel's frames are real addresses. A program's are stand-ins (symbols/stand_ins.h), since
 * one address means something else in each process.
 */
extern const struct tc_format_plan tc_call_chain_plan;

enum tc_call_chain_field {
	TC_CALL_CHAIN_FIELD_SIZE,	 /* the number of frames, at least 1 */
	TC_CALL_CHAIN_FIELD_KERNEL_SIZE, /* so many of the first are the kernel's */
	TC_CALL_CHAIN_FIELD_EVENT,	 /* unless 0, it belongs only to an event with this id */
	TC_CALL_CHAIN_FIELD_CALLER,	 /* 64 bits each, in the trace's byte order */
	TC_CALL_CHAIN_FIELDS,
};

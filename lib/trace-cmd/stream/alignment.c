#include "stream/alignment.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/guest.h"

/* Less than it takes to write one event, so no order can be wrong. */
#define NEGLIGIBLE_NS 100
#define UNKNOWN_ERROR UINT64_MAX

#define RECORD_TOGETHER                                                                            \
	"Record them together, with --virt or -A, or link them with 'trace-cmd attach'"

/* The clock that a file's shown times are on: its own machine's, or its host's. */
struct timeline {
	const struct tc_stream *stream;
	const struct tc_trace *trace;
	bool is_shifted;
	uint64_t error;
	const char *boot_id;	/* "" if it is not known */
	const char *host_clock; /* NULL if it is not known, or the file is not shifted */
};

static const char *text_option(const struct tc_trace *trace, uint16_t id)
{
	const struct tc_buf *payload = tc_metadata_option(trace->meta, id);

	return payload ? tc_buf_text(payload) : "";
}

static struct timeline timeline_of(const struct tc_stream *stream, const struct tc_trace *trace)
{
	const struct tc_clock *clock = trace->clock;
	struct timeline line = { stream, trace, clock->cpus.count > 0, .boot_id = "" };
	struct tc_shift_bound bound;

	if (!line.is_shifted) {
		line.boot_id = text_option(trace, TC_OPTION_BOOT_ID);
	} else if (tc_shift_bound_read(trace->meta, &bound)) {
		line.error = TC_MIN(tc_clock_convert(clock, bound.error), UNKNOWN_ERROR / 4);
		line.boot_id = bound.boot_id;
		line.host_clock = bound.clock;
	} else if (clock->interpolates) {
		/* Other programs interpolate just those offsets that they have estimated. */
		line.error = UNKNOWN_ERROR;
	}
	return line;
}

/* The file's first buffer or, given a CLOCK, the first that is on it. NULL if there is none. */
static const struct tc_trace_buffer *find_buffer(const struct timeline *line, const char *clock)
{
	for (size_t i = 0; i < tc_stream_buffer_count(line->stream); i++) {
		const struct tc_trace_buffer *buffer = tc_stream_buffer(line->stream, i);

		if (buffer->trace == line->trace && buffer->info.cpus &&
		    (!clock || strcmp(buffer->info.clock, clock) == 0))
			return buffer;
	}
	return NULL;
}

static const char *clock_name(const struct timeline *line)
{
	return line->host_clock ?: find_buffer(line, NULL)->info.clock;
}

static bool is_on_clock(const struct timeline *line, const char *clock)
{
	return line->host_clock ? strcmp(line->host_clock, clock) == 0
				: find_buffer(line, clock) != NULL;
}

static bool leads_to(const struct timeline *guest, const struct timeline *host)
{
	const uint64_t peer = guest->trace->clock->peer;
	const uint64_t own = tc_metadata_trace_id(guest->trace->meta);

	if (!guest->is_shifted)
		return false;
	if (peer && (peer == tc_metadata_trace_id(host->trace->meta) ||
		     (host->is_shifted && peer == host->trace->clock->peer)))
		return true;
	return own && tc_has_guest(host->trace->meta, own);
}

static TC_PRINTF(4, 5) struct tc_alignment
	verdict(enum tc_alignment_kind kind, const struct timeline *a, const struct timeline *b,
		const char *why, ...)
{
	struct tc_alignment result = { kind };
	const int used = snprintf(result.message, sizeof(result.message),
				  "%.300s and %.300s are %s: ", a->trace->path, b->trace->path,
				  kind == TC_ALIGNMENT_NONE ? "not on one timeline"
							    : "only roughly aligned");
	va_list arguments;

	va_start(arguments, why);
	vsnprintf(result.message + used, sizeof(result.message) - (size_t)used, why, arguments);
	va_end(arguments);
	return result;
}

static struct tc_alignment within_errors(const struct timeline *a, const struct timeline *b)
{
	const uint64_t bound = a->error + b->error;
	const bool in_nanoseconds = find_buffer(a, NULL)->in_nanoseconds;
	struct tc_alignment result;

	if (a->error == UNKNOWN_ERROR || b->error == UNKNOWN_ERROR)
		return verdict(TC_ALIGNMENT_ROUGH, a, b,
			       "the offset between their clocks is an estimate, of unknown error");
	if (bound <= NEGLIGIBLE_NS)
		return (struct tc_alignment){ TC_ALIGNMENT_EXACT };
	result = verdict(TC_ALIGNMENT_ROUGH, a, b,
			 "events less than %" PRIu64 " %s apart may be in the wrong order",
			 in_nanoseconds ? (bound + TC_NS_PER_US - 1) / TC_NS_PER_US : bound,
			 in_nanoseconds ? "us" : "ticks");
	result.bound = bound;
	return result;
}

static bool has_date(const struct timeline *line)
{
	return line->trace->clock->has_date;
}

static bool are_known_to_differ(const char *a, const char *b)
{
	return *a && *b && strcmp(a, b) != 0;
}

static struct tc_alignment compare(const struct timeline *a, const struct timeline *b)
{
	const uint64_t id = tc_metadata_trace_id(a->trace->meta);
	const bool same_boot = *a->boot_id && strcmp(a->boot_id, b->boot_id) == 0;
	const bool linked = leads_to(a, b) || leads_to(b, a);

	if (a->trace->file_index == b->trace->file_index) {
		struct tc_alignment mixed = { TC_ALIGNMENT_NONE };

		snprintf(mixed.message, sizeof(mixed.message),
			 "%s has buffers from different boots, whose times are unrelated",
			 a->trace->path);
		return mixed;
	}
	if (id && id == tc_metadata_trace_id(b->trace->meta))
		return (struct tc_alignment){ TC_ALIGNMENT_EXACT };
	if (has_date(a) && has_date(b))
		return verdict(TC_ALIGNMENT_ROUGH, a, b, "each is on its own time of day (--date)");
	if (has_date(a) || has_date(b))
		return verdict(TC_ALIGNMENT_NONE, a, b,
			       "only one was recorded with --date. Read them with --nodate");
	if (linked && find_buffer(a, NULL)->in_nanoseconds != find_buffer(b, NULL)->in_nanoseconds)
		return verdict(TC_ALIGNMENT_NONE, a, b, "one counts ticks, the other nanoseconds");
	if (linked ||
	    (same_boot && (is_on_clock(a, clock_name(b)) || is_on_clock(b, clock_name(a)))))
		return within_errors(a, b);
	if (same_boot)
		return verdict(TC_ALIGNMENT_NONE, a, b,
			       "one is on the clock %.32s, the other on %.32s", clock_name(a),
			       clock_name(b));
	if (are_known_to_differ(a->boot_id, b->boot_id))
		return verdict(TC_ALIGNMENT_NONE, a, b,
			       "they come from different machines or boots. " RECORD_TOGETHER);
	if (a->is_shifted || b->is_shifted)
		return verdict(TC_ALIGNMENT_ROUGH, a, b,
			       "one was moved to a host's clock, but does not say that the other "
			       "is on it too");
	if (are_known_to_differ(text_option(a->trace, TC_OPTION_UNAME),
				text_option(b->trace, TC_OPTION_UNAME)))
		return verdict(TC_ALIGNMENT_NONE, a, b,
			       "they come from different machines. " RECORD_TOGETHER);
	return (struct tc_alignment){ TC_ALIGNMENT_UNKNOWN };
}

struct tc_alignment tc_alignment_of(const struct tc_stream *stream, const struct tc_trace *a,
				    const struct tc_trace *b)
{
	const struct timeline first = timeline_of(stream, a), second = timeline_of(stream, b);

	if (a->clock->is_adjusted || b->clock->is_adjusted || !find_buffer(&first, NULL) ||
	    !find_buffer(&second, NULL))
		return (struct tc_alignment){ TC_ALIGNMENT_UNKNOWN };
	return compare(&first, &second);
}

struct tc_alignment tc_stream_alignment(const struct tc_stream *stream)
{
	struct tc_alignment worst = { TC_ALIGNMENT_EXACT };

	for (size_t i = 1; i < tc_stream_trace_count(stream); i++) {
		const struct tc_alignment next = tc_alignment_of(stream, tc_stream_trace(stream, 0),
								 tc_stream_trace(stream, i));

		/* An unknown bound, which is 0, counts as the widest. */
		if (next.kind > worst.kind ||
		    (next.kind == worst.kind && next.bound - 1 > worst.bound - 1))
			worst = next;
	}
	return worst;
}

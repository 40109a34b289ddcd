#include <inttypes.h>

#include "export/explanation.h"
#include "export/quote.h"
#include "export/sheet.h"

static void add_text(struct tc_buf *out, const char *name, const char *text)
{
	tc_buf_printf(out, ",\"%s\":", name);
	tc_quote_json(out, tc_text_bytes(text));
}

static void add_by(const struct tc_delay *delay, const struct tc_cause *cause, struct tc_buf *out)
{
	if (cause->by.id) {
		tc_buf_add_text(out, ",\"by\":{");
		tc_add_task_json(out, cause->by);
		if (cause->by_machine != delay->machine)
			add_text(out, "file", cause->by_machine->trace->path);
		tc_buf_add_char(out, '}');
	} else if (cause->name) {
		tc_buf_add_text(out, ",\"by\":{\"interrupt\":");
		tc_quote_json(out, tc_text_bytes(cause->name));
		tc_buf_add_char(out, '}');
	}
}

static void add_details(const struct tc_cause *cause, struct tc_buf *out)
{
	static const char *const vias[] = { NULL, "own timer", "timer", "block", "work", "fork" };

	if (cause->cpu != TC_NO_CPU)
		tc_buf_printf(out, ",\"cpu\":%" PRIu32, cause->cpu);
	if (cause->call)
		add_text(out, "call", cause->call);
	if (cause->via || cause->in_host)
		add_text(out, "via", cause->in_host ? "exit" : vias[cause->via]);
	if (cause->via == TC_VIA_WORK)
		add_text(out, "work", cause->name);
	tc_buf_add_text(out, cause->late ? ",\"late\":true" : "");
	tc_buf_add_text(out, cause->throttled ? ",\"throttled\":true" : "");
	if (cause->stack) {
		tc_buf_add_text(out, ",\"stack\":");
		tc_add_stack_json(out, cause->machine, cause->stack);
	}
}

static void add_parts(const struct tc_delay *delay, const struct tc_node *node, int depth,
		      struct tc_buf *out)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	tc_buf_add_text(out, ",\"parts\":[");
	for (const struct tc_node *part = node->first_child; part; part = part->next_sibling) {
		const struct tc_cause *cause = tc_cause_of(part);

		tc_buf_printf(out, "\n%*s{\"state\":\"%s\",\"ns\":%" PRIu64, depth, "",
			      tc_cause_state_name(cause->state), part->tally.total);
		add_by(delay, cause, out);
		tc_buf_printf(out,
			      ",\"count\":%" PRIu64 ",\"longest\":%" PRIu64
			      ",\"longest_at\":%" PRIu64,
			      part->tally.count, part->tally.max, part->tally.max_at);
		add_details(cause, out);
		text.size = 0;
		tc_add_cause(&text, part);
		add_text(out, "text", tc_buf_text(&text));
		if (part->first_child)
			add_parts(delay, part, depth + 1, out);
		tc_buf_add_text(out, part->next_sibling ? "}," : "}");
	}
	tc_buf_add_char(out, ']');
}

static void add_findings(const struct tc_verdict *verdict, struct tc_buf *out)
{
	const char *const findings[] = { verdict->inversion ? "priority inversion" : NULL,
					 verdict->throttling ? "throttling" : NULL,
					 verdict->noise ? "noise" : NULL };
	const char *separator = "";

	tc_buf_add_text(out, ",\"findings\":[");
	for (size_t i = 0; i < TC_COUNT(findings); i++) {
		if (findings[i]) {
			tc_buf_printf(out, "%s\"%s\"", separator, findings[i]);
			separator = ",";
		}
	}
	tc_buf_add_char(out, ']');
}

void tc_explanation_json(const struct tc_delays *delays, struct tc_buf *out)
{
	TC_AUTO_BUF struct tc_buf headline = { 0 };

	tc_buf_add_char(out, '[');
	for (size_t i = 0; i < delays->worst.count; i++) {
		const struct tc_delay *delay = delays->worst.items[i];
		const struct tc_verdict verdict = tc_verdict_of(delays, delay);

		headline.size = 0;
		tc_add_headline(&headline, delay, &verdict);
		tc_buf_add_text(out, i ? ",\n{" : "{");
		tc_add_task_json(out, delay->task);
		tc_buf_printf(out, ",\"start\":%" PRIu64 ",\"end\":%" PRIu64, delay->start,
			      delay->end);
		add_text(out, "file", delay->machine->trace->path);
		add_text(out, "headline", tc_buf_text(&headline));
		add_findings(&verdict, out);
		add_parts(delay, &delay->causes.root, 1, out);
		tc_buf_add_char(out, '}');
	}
	tc_buf_add_text(out, "]\n");
	out->failed |= headline.failed;
}

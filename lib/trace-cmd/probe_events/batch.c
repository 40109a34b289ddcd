#include "probe_events/batch.h"

void tc_probe_batch_free(struct tc_probe_batch *batch)
{
	for (size_t i = 0; i < batch->requests.count; i++) {
		struct tc_probe_request *request = &batch->requests.items[i];

		for (size_t c = 0; c < request->choices.count; c++) {
			free(request->choices.items[c].text);
			free(request->choices.items[c].problem);
			tc_strings_free(&request->choices.items[c].warnings);
			tc_probe_events_free(&request->choices.items[c].events);
		}
		free(request->choices.items);
	}
	free(batch->requests.items);
	*batch = (struct tc_probe_batch){ 0 };
}

struct tc_probe_choice *tc_probe_batch_add_choice(struct tc_probe_batch *batch, bool alternative,
						  const char *text, int line, struct tc_error *err)
{
	struct tc_probe_request *request =
		alternative ? &batch->requests.items[batch->requests.count - 1]
			    : TC_PUSH(&batch->requests);
	struct tc_probe_choice *choice = request ? TC_PUSH(&request->choices) : NULL;

	if (!choice || !(choice->text = strdup(text))) {
		tc_fail_memory(err);
		return NULL;
	}
	choice->line = line;
	return choice;
}

int tc_probe_batch_add(struct tc_probe_batch *batch, struct tc_probe_targets *targets,
		       const char *text, struct tc_error *err)
{
	struct tc_probe_choice *choice = tc_probe_batch_add_choice(batch, false, text, 0, err);
	TC_AUTO_SPEC struct tc_probe_spec spec = { 0 };

	if (!choice || tc_probe_spec_parse(&spec, text, err))
		return -1;
	return tc_probe_resolve(targets, &spec, &choice->events, err);
}

int tc_probe_choice_reject(struct tc_probe_choice *choice, const struct tc_error *problem,
			   struct tc_error *err)
{
	const struct tc_error copy = *problem;

	if (!choice->problem && !(choice->problem = tc_allocate(sizeof(copy), err)))
		return -1;
	*choice->problem = copy;
	return 0;
}

static void hold_back(void *warnings, enum tc_log_level level TC_UNUSED, const char *message)
{
	struct tc_error ignored;

	tc_strings_add(warnings, message, &ignored);
}

int tc_probe_choice_try(struct tc_probe_choice *choice, struct tc_probe_targets *targets,
			const struct tc_probe_spec *spec, struct tc_error *err)
{
	const struct tc_log *log = targets->options.log;
	const struct tc_log held = { TC_LOG_WARNING, hold_back, &choice->warnings };
	int result;

	if (!tc_probe_target_get(targets, &spec->subject, err))
		return tc_probe_choice_reject(choice, err, err);
	targets->options.log = &held;
	result = tc_probe_resolve(targets, spec, &choice->events, err);
	targets->options.log = log;
	return result ? tc_probe_choice_reject(choice, err, err) : 0;
}

void tc_probe_batch_log(const struct tc_probe_batch *batch, const struct tc_log *log)
{
	for (size_t i = 0; i < batch->requests.count; i++) {
		const struct tc_probe_request *request = &batch->requests.items[i];
		const struct tc_probe_choice *choice = request->choices.items;

		for (; choice < request->choices.items + request->held; choice++)
			if (choice->problem)
				tc_log(log, TC_LOG_INFO, "%s:%d did not hold: %s", batch->path,
				       choice->line, choice->problem->message);
		for (size_t w = 0; w < choice->warnings.count; w++)
			tc_warn(log, "%s:%d: %s", batch->path, choice->line,
				choice->warnings.items[w]);
	}
}

int tc_probe_request_choose(const struct tc_probe_batch *batch, struct tc_probe_request *request,
			    struct tc_error *err)
{
	const struct tc_probe_choice *choices = request->choices.items;
	TC_AUTO_BUF struct tc_buf reasons = { 0 };

	for (request->held = 0; request->held < request->choices.count; request->held++) {
		const struct tc_probe_choice *choice = &choices[request->held];

		if (!choice->problem)
			return 0;
		tc_buf_printf(&reasons, "\n  line %d: %s", choice->line, choice->problem->message);
	}
	request->held = 0;
	*err = *choices->problem;
	if (request->choices.count > 1) {
		tc_error_set(err, err->code, "none of the alternatives holds:%s",
			     tc_buf_text(&reasons));
		tc_error_set_hint(err, "%s", choices->problem->hint);
	}
	return batch->path ? tc_context(err, "%s:%d", batch->path, choices->line) : -1;
}

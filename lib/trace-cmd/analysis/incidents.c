#include "analysis/incidents.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"
#include "event/syscall_names.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."
#define LONGEST_COMM 15

static int fail_form(const char *why, struct tc_error *err)
{
	tc_error_set(err, EINVAL, "%s", why);
	return tc_hint(err, "Write it in quotes, as 'wakeup>5ms', 'wakeup:TASK>5ms', "
			    "'syscall:fsync>5ms', 'function:NAME>5ms' or 'span:BEGIN..END>5ms'.");
}

static char *trimmed(char *text)
{
	size_t length = strlen(text);

	while (length && strchr(" \t\r\n", text[length - 1]))
		text[--length] = '\0';
	return text + strspn(text, " \t");
}

static int take_syscall(struct tc_catch *wanted, struct tc_error *err)
{
	struct tc_suggestion suggestion = { wanted->subject };
	struct utsname machine;

	uname(&machine);
	for (int number = 0; number < TC_SYSCALL_LIMIT; number++) {
		const char *name = tc_syscall_name(tc_abi_of_machine(machine.machine), number);

		if (name && strcasecmp(name, wanted->subject) == 0) {
			snprintf(wanted->syscall_filter, sizeof(wanted->syscall_filter), "id == %d",
				 number);
			wanted->subject = name;
			wanted->tripwire.subject = wanted->syscall_filter;
			return 0;
		}
		if (name)
			tc_suggestion_offer(&suggestion, name);
	}
	tc_error_set(err, EINVAL, "this machine has no system call '%s'", wanted->subject);
	return suggestion.best ? tc_hint(err, "Did you mean %s?", suggestion.best) : -1;
}

static int take_subject(struct tc_catch *wanted, char *subject, struct tc_error *err)
{
	char *dots = subject ? strstr(subject, "..") : NULL;

	wanted->subject = wanted->tripwire.subject = subject;
	switch (wanted->kind) {
	case TC_LATENCY_WAKEUP:
		wanted->tripwire.kind = TC_TRIPWIRE_WAKEUP;
		if (subject && (strpbrk(subject, "\"\\\n") || strlen(subject) > LONGEST_COMM))
			return fail_form("a task's name has at most 15 characters, and no quote or "
					 "backslash",
					 err);
		return 0;
	case TC_LATENCY_SYSCALL:
		wanted->tripwire.kind = TC_TRIPWIRE_SYSCALL;
		return subject ? take_syscall(wanted, err) : fail_form("name a system call", err);
	case TC_LATENCY_FUNCTION:
		wanted->tripwire.kind = TC_TRIPWIRE_FUNCTION;
		return subject && !subject[strspn(subject, NAME_LETTERS)]
			       ? 0
			       : fail_form("name one kernel function", err);
	case TC_LATENCY_SPAN:
		if (!dots || dots == subject || !dots[2])
			return fail_form("a span needs a beginning and an end", err);
		*dots = '\0';
		wanted->ends = (struct tc_span_ends){ trimmed(subject), trimmed(dots + 2) };
		wanted->subject = NULL;
		return 0;
	default:
		return fail_form("that kind of latency cannot be caught", err);
	}
}

int tc_catch_parse(struct tc_catch *wanted, const char *text, struct tc_error *err)
{
	char *subject = wanted->words = strdup(text), *limit, *kind;

	if (!subject)
		return tc_fail_memory(err);
	if (!(limit = strrchr(subject, '>')))
		return fail_form("it has no '>' with a duration", err);
	*limit++ = '\0';
	if (!tc_parse_duration(trimmed(limit), TC_NS_PER_MS, &wanted->tripwire.threshold))
		return fail_form("what follows '>' is no duration", err);
	kind = trimmed(strsep(&subject, ":"));
	if (tc_latency_kind_named(kind, &wanted->kind, err))
		return fail_form("it starts with no kind of latency", err);
	subject = subject ? trimmed(subject) : NULL;
	return take_subject(wanted, subject && *subject ? subject : NULL, err);
}

void tc_catch_free(struct tc_catch *wanted)
{
	free(wanted->words);
}

int tc_catch_add_events(const struct tc_catch *wanted, struct tc_instance_plan *instance,
			struct tc_error *err)
{
	struct tc_event_plan *calls;

	if (tc_plan_add_presets(instance, "latency", err))
		return -1;
	if (wanted->kind == TC_LATENCY_FUNCTION) {
		if (instance->tracer && strcmp(instance->tracer, "function_graph") != 0)
			return tc_fail(err, EINVAL,
				       "a function is caught with function_graph, not %s",
				       instance->tracer);
		/* With no list, the user's function_graph traces every function already. */
		if (instance->tracer && !instance->functions.count)
			return 0;
		instance->tracer = "function_graph";
		return tc_strings_add(&instance->functions, wanted->subject, err);
	}
	for (size_t i = 0; i < instance->events.count; i++)
		if (tc_starts_with(instance->events.items[i].pattern, "raw_syscalls") ||
		    strstr(instance->events.items[i].pattern, ",raw_syscalls"))
			return 0;
	if (wanted->kind != TC_LATENCY_SYSCALL)
		return 0;
	calls = tc_plan_add_event(instance, "raw_syscalls:", err);
	return calls ? tc_strings_add(&calls->filters, wanted->syscall_filter, err) : -1;
}

static uint64_t length_of(const struct tc_caught *caught)
{
	return caught->end - caught->start;
}

uint64_t tc_incidents_threshold(const struct tc_incidents *incidents)
{
	return incidents->worst.count < incidents->most
		       ? incidents->wanted->tripwire.threshold
		       : length_of(&incidents->worst.items[incidents->most - 1]);
}

static bool is_in_use(const struct tc_incidents *incidents, const char *path)
{
	for (size_t i = 0; i < incidents->worst.count; i++)
		if (incidents->worst.items[i].path &&
		    strcmp(incidents->worst.items[i].path, path) == 0)
			return true;
	return false;
}

static void drop(struct tc_incidents *incidents, size_t index)
{
	struct tc_caught *items = incidents->worst.items;
	TC_AUTO_FREE char *path = items[index].path;

	memmove(&items[index], &items[index + 1],
		(--incidents->worst.count - index) * sizeof(*items));
	if (path && !is_in_use(incidents, path))
		unlink(path);
}

static bool overlap(const struct tc_caught *a, const struct tc_caught *b)
{
	return a->start < b->end && b->start < a->end;
}

static bool rank(struct tc_incidents *incidents, const struct tc_caught *caught)
{
	size_t place;

	if (length_of(caught) <= tc_incidents_threshold(incidents))
		return true;
	for (size_t i = 0; i < incidents->worst.count; i++)
		if (overlap(&incidents->worst.items[i], caught) &&
		    length_of(&incidents->worst.items[i]) >= length_of(caught))
			return true;
	for (size_t i = incidents->worst.count; i--;)
		if (overlap(&incidents->worst.items[i], caught))
			drop(incidents, i);
	if (!TC_PUSH(&incidents->worst))
		return false;
	for (place = incidents->worst.count - 1;
	     place && length_of(&incidents->worst.items[place - 1]) < length_of(caught); place--)
		incidents->worst.items[place] = incidents->worst.items[place - 1];
	incidents->worst.items[place] = *caught;
	if (incidents->worst.count > incidents->most)
		drop(incidents, incidents->most);
	return true;
}

struct search {
	struct tc_incidents *incidents;
	struct tc_latency_probe probe;
};

static bool is_subject(struct search *search, const struct tc_latency_sample *sample)
{
	const char *subject = search->incidents->wanted->subject;
	const char *comm = sample->task.comm ? sample->task.comm->name : "";

	if (sample->kind == TC_LATENCY_WAKEUP && subject)
		return fnmatch(subject, comm, 0) == 0;
	return !tc_starts_with(comm, "trace-cmd") &&
	       (!subject || strcmp(subject, tc_latency_key(&search->probe, sample)) == 0);
}

static void take(void *context, const struct tc_latency_sample *sample)
{
	struct search *search = context;
	struct tc_incidents *incidents = search->incidents;

	if (!is_subject(search, sample))
		return;
	incidents->longest = TC_MAX(incidents->longest, sample->duration);
	if (!rank(incidents, &(struct tc_caught){ sample->task.pid, sample->is->start,
						  sample->is->end, .is_new = true }))
		tc_model_fail(search->probe.model);
}

int tc_incidents_search(struct tc_incidents *incidents, const char *path, struct tc_error *err)
{
	const struct tc_catch *wanted = incidents->wanted;
	struct search search = { incidents,
				 { 1u << wanted->kind, wanted->ends, false, take, &search } };
	struct tc_stream *stream = tc_stream_new(NULL, err);
	struct tc_model *model = NULL;
	int result = -1;

	incidents->longest = 0;
	for (size_t i = 0; i < incidents->worst.count; i++)
		incidents->worst.items[i].is_new = false;
	if (stream && tc_stream_add_file(stream, path, NULL, err) &&
	    (model = tc_model_new(stream, NULL, err)) &&
	    !tc_latency_probe_start(&search.probe, model, err))
		result = tc_model_run(model, err);
	tc_latency_probe_free(&search.probe);
	tc_model_free(model);
	tc_stream_free(stream);
	for (size_t i = incidents->worst.count; i--;) {
		struct tc_caught *caught = &incidents->worst.items[i];

		if (caught->is_new && !(caught->path = strdup(path))) {
			drop(incidents, i);
			result = tc_fail_memory(err);
		}
	}
	if (!is_in_use(incidents, path))
		unlink(path);
	return result;
}

void tc_incidents_free(struct tc_incidents *incidents)
{
	for (size_t i = 0; i < incidents->worst.count; i++)
		free(incidents->worst.items[i].path);
	free(incidents->worst.items);
}

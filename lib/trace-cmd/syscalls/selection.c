#include "syscalls/selection.h"

#include <fnmatch.h>
#include <stdio.h>
#include <strings.h>

#include "base/cpus.h"
#include "base/text.h"
#include "session/stack_plan.h"
#include "syscalls/calls.h"
#include "syscalls/classes.h"

#define SEPARATORS ", \t\r\n"
/* The kernel takes less than a page. */
#define LONGEST_FILTER 4000

void tc_call_selection_free(struct tc_call_selection *selection)
{
	tc_strings_free(&selection->events);
	free(selection->event_depths.items);
}

static int add_event(struct tc_call_selection *selection, const char *pattern, uint16_t depth,
		     struct tc_error *err)
{
	uint16_t *place;

	selection->event_depths.count = selection->events.count;
	place = TC_PUSH(&selection->event_depths);
	if (!place)
		return tc_fail_memory(err);
	*place = depth;
	return tc_strings_add(&selection->events, pattern, err);
}

static int add_calls(struct tc_call_selection *selection, const char *pattern, bool excluded,
		     uint16_t depth, struct tc_error *err)
{
	struct tc_suggestion suggestion = { .typed = pattern };
	const struct tc_call_class *class = tc_call_class_named(pattern);
	bool matched = false;

	if (!class && *pattern == '%')
		return tc_fail_unknown_class(pattern, err);
	if (strcasecmp(pattern, "none") == 0)
		return add_calls(selection, "*", !excluded, depth, err);
	if (strcasecmp(pattern, "all") == 0)
		pattern = "*";
	for (size_t id = 0; id < TC_CALL_COUNT && !selection->names_calls; id++)
		selection->calls[id] = excluded;
	selection->names_calls = true;
	for (enum tc_call_id id = TC_CALL_UNKNOWN + 1; id < TC_CALL_COUNT; id++) {
		if (class ? tc_call_class_has(class, id)
			  : fnmatch(pattern, tc_call_name(id), FNM_CASEFOLD) == 0) {
			selection->calls[id] = !excluded;
			selection->call_depths[id] = depth;
			matched = true;
		}
	}
	if (strcmp(pattern, "*") == 0)
		selection->calls[TC_CALL_UNKNOWN] = !excluded;
	if (matched)
		return 0;
	for (enum tc_call_id id = TC_CALL_UNKNOWN + 1; id < TC_CALL_COUNT; id++)
		tc_suggestion_offer(&suggestion, tc_call_name(id));
	tc_error_set(err, EINVAL, "no system call matches '%s'", pattern);
	if (suggestion.best)
		return tc_hint(err, "Did you mean '%s'?", suggestion.best);
	return tc_hint(err, "Name a call, as in openat or 'epoll_*', or an event as SYSTEM:EVENT.");
}

int tc_call_selection_add(struct tc_call_selection *selection, const char *list,
			  struct tc_error *err)
{
	static const char strace_prefix[] = "trace=";
	TC_AUTO_FREE char *copy =
		strdup(list + (tc_starts_with(list, strace_prefix) ? strlen(strace_prefix) : 0));
	bool excluded = false, any = false;
	char *rest = NULL;

	if (!copy)
		return tc_fail_memory(err);
	for (char *word = strtok_r(copy, SEPARATORS, &rest); word;
	     word = strtok_r(NULL, SEPARATORS, &rest)) {
		const bool negated = *word == '!';
		uint16_t depth;

		excluded |= negated;
		word += negated;
		if (!*word)
			continue;
		any = true;
		if (negated && strchr(word, ':'))
			return tc_fail(err, EINVAL,
				       "'!' leaves out system calls, but %s is an event", word);
		if (tc_take_stack_depth(word, &depth, err) ||
		    (strchr(word, ':') ? add_event(selection, word, depth, err)
				       : add_calls(selection, word, excluded, depth, err)))
			return -1;
	}
	return any ? 0 : tc_fail(err, EINVAL, "the list '%s' names no call and no event", list);
}

int tc_call_selection_add_cpus(struct tc_call_selection *selection, const char *list,
			       struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(list);
	char *rest = copy, *word;

	if (!copy)
		return tc_fail_memory(err);
	while ((word = strsep(&rest, ","))) {
		struct tc_cpu_range range;

		if (!tc_parse_cpu_range(word, &range)) {
			tc_error_set(err, EINVAL, "'%s' is not a list of CPUs", list);
			return tc_hint(err, "Give numbers below %d, as in 0,2-3.", TC_MAX_CPUS);
		}
		memset(selection->cpus + range.first, true, range.last - range.first + 1);
	}
	selection->names_cpus = true;
	return 0;
}

bool tc_event_pattern_matches(const char *pattern, const char *system, const char *name)
{
	const size_t size = strlen(pattern);
	const bool whole_system = size && pattern[size - 1] == ':';
	char full[512];

	snprintf(full, sizeof(full), "%s:%s", system, whole_system ? "" : name);
	return fnmatch(pattern, full, FNM_CASEFOLD) == 0;
}

static bool is_needed_in(const struct tc_call_selection *selection, enum tc_abi abi, int number)
{
	const enum tc_call_id id = tc_call_of_number(abi, number);

	return tc_call_is_selected(selection, id) ||
	       tc_signature_of(abi, id)->effect >= TC_EFFECT_LASTING;
}

/* A return from a signal handler leaves under the number -1. */
static bool is_needed(const struct tc_call_selection *selection, enum tc_abi native, int number)
{
	return number == -1 || is_needed_in(selection, native, number) ||
	       is_needed_in(selection, tc_abi_of_32_bit_tasks(native), number);
}

void tc_call_selection_filter(const struct tc_call_selection *selection, enum tc_abi native,
			      struct tc_buf *out)
{
	const size_t start = out->size;
	const int lowest = -2, highest = TC_SYSCALL_LIMIT; /* they stand for all beyond them */

	/* The filter rules out each run of numbers that are not needed. */
	for (int first = lowest, last; first <= highest; first = last + 1) {
		last = first;
		if (is_needed(selection, native, first))
			continue;
		while (last < highest && !is_needed(selection, native, last + 1))
			last++;
		if (out->size > start)
			tc_buf_add_text(out, "&&");
		if (first == lowest)
			tc_buf_printf(out, "id>%d", last);
		else if (last == highest)
			tc_buf_printf(out, "id<%d", first);
		else if (first == last)
			tc_buf_printf(out, "id!=%d", first);
		else
			tc_buf_printf(out, "(id<%d||id>%d)", first, last);
	}
	if (out->size - start > LONGEST_FILTER || native == TC_ABI_UNKNOWN)
		out->size = start;
}

#include "kernel/events.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"

struct tc_event_file tc_event_file(const char *event, const char *file)
{
	struct tc_event_file path;

	snprintf(path.name, sizeof(path.name), "events/%s/%s", event, file);
	return path;
}

/* Reads one of the kernel's lists of SYSTEM:EVENT, which is much quicker than walking events/. */
static int read_events(const struct tc_tracefs *fs, const char *instance, const char *file,
		       struct tc_strings *events, struct tc_error *err)
{
	const size_t first = events->count;

	if (tc_tracefs_get_lines(fs, instance, file, events, err))
		return -1;
	for (size_t i = first; i < events->count; i++) {
		char *colon = strchr(events->items[i], ':');

		if (colon)
			*colon = '/';
	}
	tc_strings_sort(events);
	return 0;
}

int tc_events_all(const struct tc_tracefs *fs, struct tc_strings *events, struct tc_error *err)
{
	return read_events(fs, TC_TOP, "available_events", events, err);
}

int tc_events_armed(const struct tc_tracefs *fs, const char *instance, struct tc_strings *events,
		    struct tc_error *err)
{
	return read_events(fs, instance, "set_event", events, err);
}

int tc_events_enabled(const struct tc_tracefs *fs, const char *instance, struct tc_strings *events,
		      struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings listed = { 0 };

	if (tc_events_armed(fs, instance, &listed, err))
		return -1;
	/* For an event that only serves a trigger, `enable` reads "0*". */
	for (size_t i = 0; i < listed.count; i++) {
		uint64_t enabled;

		if (tc_tracefs_get_number(fs, instance,
					  tc_event_file(listed.items[i], "enable").name, &enabled,
					  err)) {
			if (err->code != ENOENT)
				return -1;
		} else if (enabled && tc_strings_add(events, listed.items[i], err)) {
			return -1;
		}
	}
	return 0;
}

/* A pattern as two globs over SYSTEM/EVENT, of which either may match. */
struct globs {
	char first[600], second[600];
};

static struct globs globs_of(const char *pattern)
{
	const int length = (int)strcspn(pattern, ":/");
	struct globs globs = { 0 };

	if (strcasecmp(pattern, "all") == 0) {
		snprintf(globs.first, sizeof(globs.first), "*/*");
	} else if (pattern[length]) {
		snprintf(globs.first, sizeof(globs.first), "%.*s/%s", length ? length : 1,
			 length ? pattern : "*", pattern[length + 1] ? pattern + length + 1 : "*");
	} else {
		snprintf(globs.first, sizeof(globs.first), "%s/*", pattern);
		snprintf(globs.second, sizeof(globs.second), "*/%s", pattern);
	}
	return globs;
}

static int add_matches(const struct tc_strings *all, const struct globs *globs, int flags,
		       struct tc_strings *events, struct tc_error *err)
{
	for (size_t i = 0; i < all->count; i++)
		if ((fnmatch(globs->first, all->items[i], flags) == 0 ||
		     fnmatch(globs->second, all->items[i], flags) == 0) &&
		    tc_strings_add(events, all->items[i], err))
			return -1;
	return 0;
}

/* Spends ALL, whose names it cuts up. */
static int no_such_event(const char *pattern, struct tc_strings *all, struct tc_error *err)
{
	const char *separator = strpbrk(pattern, ":/");
	struct tc_suggestion suggestion = { .typed = pattern };

	for (size_t i = 0; i < all->count; i++) {
		char *slash = strchr(all->items[i], '/');

		if (!slash)
			continue;
		*slash = separator ? ':' : '\0';
		tc_suggestion_offer(&suggestion, all->items[i]);
		if (!separator)
			tc_suggestion_offer(&suggestion, slash + 1);
		else if (strcmp(separator + 1, slash + 1) == 0)
			suggestion = (struct tc_suggestion){ pattern, all->items[i], 0 };
	}
	tc_error_set(err, ENOENT, "no event matches '%s'", pattern);
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	return tc_hint(err, "'trace-cmd list -e PATTERN' searches the events; a module's appear "
			    "once it is loaded.");
}

/* Listing every event is slow, and needless for one that is named in full. */
static bool is_whole_name(const struct tc_tracefs *fs, const char *name)
{
	return fnmatch("+([[:alnum:]_-])/+([[:alnum:]_])", name, FNM_EXTMATCH) == 0 &&
	       tc_tracefs_has(fs, TC_TOP, tc_event_file(name, "enable").name);
}

int tc_events_match(const struct tc_tracefs *fs, const char *pattern, struct tc_strings *events,
		    struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings all = { 0 };
	const struct globs globs = globs_of(pattern);
	const size_t before = events->count;

	if (is_whole_name(fs, globs.first))
		return tc_strings_add(events, globs.first, err);
	if (tc_events_all(fs, &all, err) || add_matches(&all, &globs, 0, events, err))
		return -1;
	if (events->count == before && add_matches(&all, &globs, FNM_CASEFOLD, events, err))
		return -1;
	if (events->count > before)
		return 0;
	/* The tracers' own events cannot be enabled, but ftrace:print takes triggers. */
	if (tc_starts_with(globs.first, "ftrace/") && !strstr(globs.first, "..") &&
	    tc_tracefs_has(fs, TC_TOP, tc_event_file(globs.first, "format").name))
		return tc_strings_add(events, globs.first, err);
	return no_such_event(pattern, &all, err);
}

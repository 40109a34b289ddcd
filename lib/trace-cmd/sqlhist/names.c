#include "sqlhist/names.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>

#include "base/io.h"
#include "base/text.h"

#define LONGEST_FORMAT TC_MIB

/* The kernel gives these to every event. */
static const struct {
	const char *keyword;
	struct tc_sql_field field;
} special_fields[] = {
	{ "TIMESTAMP", { 0, "common_timestamp", NULL, "timestamp", "u64" } },
	{ "TIMESTAMP_USECS", { 0, "common_timestamp.usecs", NULL, "timestamp_usecs", "u64" } },
	{ "STACKTRACE", { 0, "stacktrace", NULL, "stack", "unsigned long[]" } },
	{ "CPU", { 0, "common_cpu", "CPU", "cpu", "unsigned int" } },
};

static void close_folder(DIR **folder)
{
	if (*folder)
		closedir(*folder);
}

int tc_sql_find_event(const char *tracing_dir, const char *name, struct tc_sql_event *event,
		      struct tc_error *err)
{
	const char *dot = strchr(name, '.'), *own_name = dot ? dot + 1 : name;
	char path[PATH_MAX], found[NAME_MAX + 1] = "";
	TC_AUTO(close_folder) DIR *systems = NULL;

	snprintf(path, sizeof(path), "%s/events", tracing_dir);
	systems = opendir(path);
	if (!systems)
		return tc_fail_errno(err, "cannot read the event formats in %s", path);
	for (const struct dirent *system; (system = readdir(systems));) {
		snprintf(path, sizeof(path), "%s/%s/format", system->d_name, own_name);
		if ((dot && (strncmp(system->d_name, name, (size_t)(dot - name)) != 0 ||
			     system->d_name[dot - name])) ||
		    faccessat(dirfd(systems), path, F_OK, AT_EACCESS))
			continue;
		if (*found) {
			tc_error_set(err, EINVAL, "both %s and %s have an event %s", found,
				     system->d_name, name);
			return tc_hint(err, "Write %s.%s, for example.", found, name);
		}
		snprintf(found, sizeof(found), "%s", system->d_name);
		if (tc_read_file(dirfd(systems), path, LONGEST_FORMAT, &event->format_text, err))
			return -1;
	}
	if (*found)
		return tc_format_parse(&event->format, found, tc_buf_text(&event->format_text),
				       false, sizeof(long), err);
	tc_error_set(err, EINVAL, "there is no event '%s'", name);
	return tc_hint(err, "'trace-cmd list -e' shows the events.");
}

bool tc_sql_field_of(const struct tc_sql_query *query, enum tc_sql_side side, const char *name,
		     struct tc_sql_field *field)
{
	const struct tc_field *own = tc_format_field(&query->events[side].format, name);

	if (own) {
		*field = (struct tc_sql_field){ side, own->name, own->name, own->name, NULL, own };
		return true;
	}
	for (size_t i = 0; i < TC_COUNT(special_fields); i++) {
		if (strcasecmp(name, special_fields[i].keyword) != 0 &&
		    strcmp(name, special_fields[i].field.name) != 0)
			continue;
		*field = special_fields[i].field;
		field->side = side;
		return true;
	}
	return false;
}

/* The sides that OWNER stands for, as a mask. A label hides an event of the same name. */
static unsigned sides_named(const struct tc_sql_query *query, const char *owner)
{
	unsigned by_label = 0, by_name = 0;

	for (unsigned side = 0; side <= query->is_join; side++) {
		const struct tc_sql_event *event = &query->events[side];
		char full_name[2 * NAME_MAX];

		snprintf(full_name, sizeof(full_name), "%s.%s", event->format.system,
			 event->format.name);
		if (event->label && strcmp(owner, event->label) == 0)
			by_label |= 1U << side;
		if (!*owner || strcmp(owner, event->format.name) == 0 ||
		    strcmp(owner, full_name) == 0)
			by_name |= 1U << side;
	}
	return by_label ? by_label : by_name;
}

int tc_sql_find_field(const struct tc_sql_query *query, const char *name,
		      struct tc_sql_field *field, struct tc_error *err)
{
	const char *dot = strrchr(name, '.');
	TC_AUTO_FREE char *owner = strndup(name, dot ? (size_t)(dot - name) : 0);
	struct tc_suggestion suggestion = { .typed = dot ? dot + 1 : name };
	const unsigned sides = owner ? sides_named(query, owner) : 0;
	TC_AUTO_BUF struct tc_buf searched = { 0 };
	unsigned matches = 0;

	if (!owner)
		return tc_fail_memory(err);
	if (!sides)
		return tc_fail(err, EINVAL, "in '%s', '%s' is no event or label of the query", name,
			       owner);
	for (unsigned side = 0; side < TC_SQL_SIDES; side++) {
		const struct tc_format *format = &query->events[side].format;

		if (!(sides & 1U << side))
			continue;
		matches += tc_sql_field_of(query, side, suggestion.typed, field);
		tc_buf_printf(&searched, "%s%s", searched.size ? " or " : "", format->name);
		for (size_t i = 0; i < format->fields.count; i++)
			tc_suggestion_offer(&suggestion, format->fields.items[i].name);
	}
	if (matches == 1)
		return 0;
	if (matches) {
		tc_error_set(err, EINVAL, "'%s' could be a field of either event", name);
		return tc_hint(err, "Give the events labels with AS, and write LABEL.%s.",
			       suggestion.typed);
	}
	tc_error_set(err, EINVAL, "there is no field '%s' in %s", suggestion.typed,
		     tc_buf_text(&searched));
	return suggestion.best ? tc_hint(err, "Did you mean %s?", suggestion.best) : -1;
}

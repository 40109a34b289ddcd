#include "probe_events/event.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"

#define SPACES " \t"
#define RETURN_SUFFIX "%return"

void tc_probe_events_free(struct tc_probe_events *events)
{
	for (size_t i = 0; i < events->count; i++) {
		tc_strings_free(&events->items[i].places);
		free(events->items[i].description);
	}
	free(events->items);
	*events = (struct tc_probe_events){ 0 };
}

struct tc_probe_event *tc_probe_events_find(const struct tc_probe_events *events, const char *group,
					    const char *name)
{
	for (size_t i = 0; i < events->count; i++)
		if (!strcmp(events->items[i].name, name) && !strcmp(events->items[i].group, group))
			return &events->items[i];
	return NULL;
}

static int add_event_for_place(struct tc_probe_events *events, struct tc_probe_event whole,
			       size_t place, struct tc_error *err)
{
	struct tc_probe_event *part = TC_PUSH(events);

	if (!part)
		return tc_fail_memory(err);
	*part = whole;
	part->places = (struct tc_strings){ 0 };
	if (whole.description && !(part->description = strdup(whole.description)))
		return tc_fail_memory(err);
	snprintf(part->name, sizeof(part->name), "%.*s__%u", TC_PROBE_MAX_NAME - 12, whole.name,
		 (unsigned)place + 1);
	return tc_strings_add(&part->places, whole.places.items[place], err);
}

int tc_probe_events_split(struct tc_probe_events *events, struct tc_error *err)
{
	for (size_t i = 0; i < events->count; i++) {
		struct tc_strings *places;

		for (size_t place = 1; place < events->items[i].places.count; place++)
			if (add_event_for_place(events, events->items[i], place, err))
				return -1;
		for (places = &events->items[i].places; places->count > 1;)
			free(places->items[--places->count]);
	}
	return 0;
}

void tc_probe_event_line(const struct tc_probe_event *event, size_t place, struct tc_buf *out)
{
	tc_buf_printf(out, "%s:%s/%s %s", event->kind, event->group, event->name,
		      event->places.items[place]);
}

bool tc_probe_place_parse(struct tc_probe_place *place, const char *line)
{
	const size_t length = strcspn(line, SPACES);
	char *rest = place->text, *mark;

	*place = (struct tc_probe_place){ .arguments =
						  line + length + strspn(line + length, SPACES) };
	if (!length || length >= sizeof(place->text))
		return false;
	memcpy(place->text, line, length);
	if ((mark = strrchr(rest, ':'))) {
		*mark = '\0';
		place->container = rest;
		rest = mark + 1;
	}
	if ((mark = strchr(rest, '('))) {
		*mark = '\0';
		place->semaphore = strtoull(mark + 1, NULL, 0);
	}
	if (!isdigit((unsigned char)*rest))
		place->symbol = strsep(&rest, "+");
	if (place->symbol &&
	    (!place->symbol[0] || (place->container && strchr(place->container, '/'))))
		return false;
	return !rest || tc_parse_unsigned(rest, 0, &place->offset);
}

static size_t kind_length(const char *line)
{
	return line[0] == 'p'	? 1
	       : line[0] == 'r' ? 1 + TC_MIN(strspn(line + 1, "0123456789"), 8)
				: 0;
}

bool tc_probe_is_definition(const char *line)
{
	const size_t length = kind_length(line);

	return length && line[length] && strchr(":" SPACES, line[length]);
}

/* As the kernel names a kprobe; its names for uprobes and addresses are not as steady. */
static void make_up_name(struct tc_probe_event *event, const struct tc_probe_place *place)
{
	const char *base = place->symbol      ? place->symbol
			   : place->container ? basename(place->container)
					      : "";

	snprintf(event->name, sizeof(event->name),
		 place->symbol ? "%c_%.40s_%" PRIu64 : "%c_%.40s_0x%" PRIx64, event->kind[0], base,
		 place->offset);
	for (char *c = event->name; *c; c++)
		if (!isalnum((unsigned char)*c))
			*c = '_';
}

/* NAMES is "", "EVENT", "GROUP/" or "GROUP/EVENT". */
static int set_names(struct tc_probe_event *event, char *names, const struct tc_probe_place *place,
		     struct tc_error *err)
{
	const char *group = event->in_program ? "uprobes" : "kprobes";

	if (strpbrk(names, "/."))
		group = strsep(&names, "/.");
	if (tc_probe_check_name(group, "group", err) ||
	    (names[0] && tc_probe_check_name(names, "event", err)))
		return -1;
	snprintf(event->group, sizeof(event->group), "%s", group);
	snprintf(event->name, sizeof(event->name), "%s", names);
	if (!names[0])
		make_up_name(event, place);
	return 0;
}

/* Fills EVENT, but for its places, and appends the place with single spaces to BODY. */
static int parse_line(struct tc_probe_event *event, const char *line, struct tc_buf *body,
		      struct tc_error *err)
{
	const size_t kind = kind_length(line);
	TC_AUTO_FREE char *copy = strdup(line + kind);
	char *rest = copy, *names = strsep(&rest, SPACES), *suffix;
	struct tc_probe_place place;

	if (!copy)
		return tc_fail_memory(err);
	memcpy(event->kind, line, kind);
	for (char *word; (word = strsep(&rest, SPACES));) {
		if (!body->size && (suffix = strstr(word, RETURN_SUFFIX))) {
			event->kind[0] = 'r';
			memmove(suffix, suffix + strlen(RETURN_SUFFIX),
				strlen(suffix + strlen(RETURN_SUFFIX)) + 1);
		}
		if (word[0])
			tc_buf_printf(body, "%s%s", body->size ? " " : "", word);
	}
	if (!tc_probe_place_parse(&place, tc_buf_text(body))) {
		tc_error_set(err, EINVAL, "'%.200s' names no place to probe", line);
		return tc_hint(err,
			       "Give [MODULE:]SYMBOL[+OFFSET] or /PATH:OFFSET after the name.");
	}
	event->in_program = place.container && !place.symbol;
	return set_names(event, names + (names[0] == ':'), &place, err);
}

struct tc_probe_event *tc_probe_events_parse(struct tc_probe_events *events, const char *line,
					     struct tc_error *err)
{
	struct tc_probe_event parsed = { 0 }, *event;
	TC_AUTO_BUF struct tc_buf body = { 0 };

	if (parse_line(&parsed, line, &body, err) || tc_buf_check(&body, err))
		return NULL;
	event = tc_probe_events_find(events, parsed.group, parsed.name);
	if (event && (event->kind[0] != parsed.kind[0] || event->in_program != parsed.in_program)) {
		tc_error_set(err, EINVAL, "%s:%s is already a probe of another kind", event->group,
			     event->name);
		return NULL;
	}
	if (!event && (event = TC_PUSH(events)))
		*event = parsed;
	if (!event)
		tc_fail_memory(err);
	return event && tc_strings_add(&event->places, tc_buf_text(&body), err) == 0 ? event : NULL;
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

/* The kernel makes up a name for each argument that has none. */
static bool same_arguments(const char *wanted, const char *listed)
{
	while (*wanted && *listed) {
		const size_t length = strcspn(wanted, " ");

		if (!memchr(wanted, '=', length))
			listed += strcspn(listed, "=") + (strchr(listed, '=') != NULL);
		if (strcspn(listed, " ") != length || memcmp(wanted, listed, length) != 0)
			return false;
		wanted += length + (wanted[length] == ' ');
		listed += length + (listed[length] == ' ');
	}
	return !*wanted && !*listed;
}

bool tc_probe_event_equals(const struct tc_probe_event *wanted, const struct tc_probe_event *listed)
{
	struct tc_probe_place a, b;

	if (wanted->kind[0] != listed->kind[0] || wanted->places.count != listed->places.count)
		return false;
	for (size_t i = 0; i < wanted->places.count; i++)
		if (!tc_probe_place_parse(&a, wanted->places.items[i]) ||
		    !tc_probe_place_parse(&b, listed->places.items[i]) ||
		    !same_text(a.container, b.container) || !same_text(a.symbol, b.symbol) ||
		    a.offset != b.offset || a.semaphore != b.semaphore ||
		    !same_arguments(a.arguments, b.arguments))
			return false;
	return true;
}

#include "probe_events/install.h"

#include <stdio.h>

#include "probe_events/place.h"

/* A return probe misses the calls beyond this many. The kernel's default is a handful. */
#define ROOMY_RETURN "r2048"

struct installation {
	const struct tc_tracefs *fs;
	struct tc_journal *journal;
	enum tc_probe_clash clash;
	const struct tc_strings *gone;
	struct tc_probe_events present; /* before we began */
	struct tc_strings added;	/* each GROUP:NAME */
};

static const char *control_file(bool in_program)
{
	return in_program ? "uprobe_events" : "kprobe_events";
}

static int list_file(const struct tc_tracefs *fs, bool in_program, struct tc_probe_events *events,
		     struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings lines = { 0 };

	if (tc_tracefs_get_lines(fs, TC_TOP, control_file(in_program), &lines, err))
		return err->code == ENOENT ? 0 : -1;
	for (size_t i = 0; i < lines.count; i++)
		if (tc_probe_is_definition(lines.items[i]) &&
		    !tc_probe_events_parse(events, lines.items[i], err) && err->code == ENOMEM)
			return -1;
	return 0;
}

int tc_probe_list(const struct tc_tracefs *fs, struct tc_probe_events *events, struct tc_error *err)
{
	return list_file(fs, false, events, err) || list_file(fs, true, events, err) ? -1 : 0;
}

static const char *removal_of(const struct tc_probe_event *event, struct tc_buf *out)
{
	tc_buf_printf(out, "-:%s/%s", event->group, event->name);
	return tc_buf_text(out);
}

int tc_probe_remove(struct tc_journal *journal, const struct tc_probe_event *event,
		    struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf removal = { 0 }, lines = { 0 };

	for (size_t i = 0; i < event->places.count; i++) {
		tc_buf_add_text(&lines, i ? "\n" : "");
		tc_probe_event_line(event, i, &lines);
	}
	if (tc_buf_check(&lines, err))
		return -1;
	if (tc_journal_append(journal, TC_TOP, control_file(event->in_program),
			      removal_of(event, &removal), tc_buf_text(&lines), err) == 0)
		return 0;
	if (err->code != EBUSY)
		return -1;
	tc_error_set(err, EBUSY, "%s:%s cannot be removed while it is in use", event->group,
		     event->name);
	return tc_hint(err, "End the recording that uses it, or: trace-cmd set -v -e %s:%s",
		       event->group, event->name);
}

static int explain_refusal(const struct tc_probe_event *event, struct tc_error *err)
{
	if (err->code == EILSEQ)
		tc_error_set_hint(err, "The offset must be that of an instruction's first byte.");
	else if (err->code == EADDRNOTAVAIL)
		tc_error_set_hint(err, "Several functions have that name: give the probe by name, "
				       "not as a definition.");
	else if (!event->in_program && (err->code == EBUSY || err->code == EINVAL) &&
		 (!strstr(err->message, "error:") || strstr(err->message, "Failed to register")))
		tc_error_set_hint(err,
				  "The kernel bans probes in notrace functions, and on the "
				  "instructions that it patches itself: try another line, or a "
				  "caller.");
	return tc_context(err, "cannot add %s:%s", event->group, event->name);
}

static void take_back(const struct installation *installation, const struct tc_probe_event *event)
{
	TC_AUTO_BUF struct tc_buf removal = { 0 };
	struct tc_error ignored;

	tc_tracefs_append(installation->fs, TC_TOP, control_file(event->in_program),
			  removal_of(event, &removal), &ignored);
}

static int define(const struct installation *installation, const struct tc_probe_event *event,
		  struct tc_error *err)
{
	const char *file = control_file(event->in_program);
	struct tc_probe_event roomy = *event;

	if (!event->in_program && strcmp(event->kind, "r") == 0)
		strcpy(roomy.kind, ROOMY_RETURN);
	if (!tc_tracefs_has(installation->fs, TC_TOP, file))
		return tc_fail(err, ENOTSUP,
			       "this kernel has no %s: it was built without CONFIG_%s", file,
			       event->in_program ? "UPROBE_EVENTS" : "KPROBE_EVENTS");
	for (size_t i = 0; i < event->places.count; i++) {
		TC_AUTO_BUF struct tc_buf line = { 0 }, removal = { 0 };

		tc_probe_event_line(&roomy, i, &line);
		/* One removal takes every place with it. */
		if (i ? tc_tracefs_append(installation->fs, TC_TOP, file, tc_buf_text(&line), err)
		      : tc_journal_append(installation->journal, TC_TOP, file, tc_buf_text(&line),
					  removal_of(event, &removal), err)) {
			if (i)
				take_back(installation, event);
			return explain_refusal(event, err);
		}
	}
	return 0;
}

/* KEY becomes GROUP:NAME. */
static bool is_taken(const struct installation *installation, const struct tc_probe_event *event,
		     struct tc_buf *key)
{
	TC_AUTO_BUF struct tc_buf folder = { 0 };

	key->size = 0;
	tc_buf_printf(key, "%s:%s", event->group, event->name);
	tc_buf_printf(&folder, "events/%s/%s", event->group, event->name);
	if (tc_strings_contain(&installation->added, tc_buf_text(key)))
		return true;
	if (installation->gone && tc_strings_contain(installation->gone, tc_buf_text(key)))
		return false;
	return tc_probe_events_find(&installation->present, event->group, event->name) ||
	       tc_tracefs_has(installation->fs, TC_TOP, tc_buf_text(&folder));
}

static bool is_present(const struct installation *installation, const struct tc_probe_event *event)
{
	const struct tc_probe_event *listed =
		tc_probe_events_find(&installation->present, event->group, event->name);

	return installation->clash >= TC_PROBE_KEEP && listed &&
	       tc_probe_event_equals(event, listed);
}

static int make_room(struct installation *installation, struct tc_probe_event *event,
		     struct tc_error *err)
{
	struct tc_probe_event *old =
		tc_probe_events_find(&installation->present, event->group, event->name);
	const struct tc_probe_event wanted = *event;
	TC_AUTO_BUF struct tc_buf key = { 0 };

	if (old && installation->clash == TC_PROBE_REPLACE) {
		if (installation->journal && tc_probe_remove(installation->journal, old, err))
			return -1;
		old->name[0] = '\0';
	} else if (installation->clash != TC_PROBE_RENAME && is_taken(installation, event, &key)) {
		tc_error_set(err, EEXIST, "the event %s:%s already exists%s", event->group,
			     event->name,
			     installation->clash == TC_PROBE_REFUSE ? "" : ", and is not the same");
		return tc_hint(err,
			       "Remove it with 'trace-cmd probe -d %s:%s', choose another name, "
			       "or use -f to %s.",
			       event->group, event->name,
			       installation->clash == TC_PROBE_REFUSE ? "add one more"
								      : "replace it");
	}
	for (int n = 1;
	     is_taken(installation, event, &key) && installation->clash == TC_PROBE_RENAME; n++)
		snprintf(event->name, sizeof(event->name), "%.*s_%d", TC_PROBE_MAX_NAME - 8,
			 wanted.name, n);
	return tc_strings_add(&installation->added, tc_buf_text(&key), err);
}

/* Returns 1 if the kernel refused an event, in which case nothing of the choice is left. */
static int install_choice(struct installation *installation, struct tc_probe_choice *choice,
			  struct tc_error *err)
{
	const size_t added_before = installation->added.count;

	for (size_t i = 0; i < choice->events.count; i++) {
		struct tc_probe_event *event = &choice->events.items[i];

		if (is_present(installation, event))
			continue;
		if (make_room(installation, event, err))
			return -1;
		if (!installation->journal || define(installation, event, err) == 0)
			continue;
		while (i--)
			if (!is_present(installation, &choice->events.items[i]))
				take_back(installation, &choice->events.items[i]);
		while (installation->added.count > added_before)
			free(installation->added.items[--installation->added.count]);
		return 1;
	}
	return 0;
}

static bool find_present(const struct installation *installation, struct tc_probe_request *request)
{
	for (request->held = 0; request->held < request->choices.count; request->held++) {
		const struct tc_probe_choice *choice = &request->choices.items[request->held];
		size_t same = 0;

		while (same < choice->events.count &&
		       is_present(installation, &choice->events.items[same]))
			same++;
		if (!choice->problem && same == choice->events.count)
			return true;
	}
	return false;
}

static int install_request(struct installation *installation, const struct tc_probe_batch *batch,
			   struct tc_probe_request *request, struct tc_error *err)
{
	request->already_present = find_present(installation, request);
	while (!request->already_present) {
		struct tc_probe_choice *choice;
		int result;

		if (tc_probe_request_choose(batch, request, err))
			return -1;
		choice = &request->choices.items[request->held];
		result = install_choice(installation, choice, err);
		if (result < 0 && batch->path)
			return tc_context(err, "%s:%d", batch->path, choice->line);
		if (result <= 0)
			return result;
		if (tc_probe_choice_reject(choice, err, err))
			return -1;
	}
	return 0;
}

/* Old kernels take a second definition without complaint, so only their help text tells. */
static bool appends_places(const struct tc_tracefs *fs)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *help = tc_tracefs_get(fs, TC_TOP, "README", &ignored);

	return help && strstr(help, "Create/append/");
}

static int split_choice(struct tc_probe_choice *choice, struct tc_error *err)
{
	const size_t before = choice->events.count;

	if (tc_probe_events_split(&choice->events, err))
		return -1;
	if (choice->events.count == before)
		return 0;
	return tc_strings_add(
		&choice->warnings,
		"this kernel's events have one place each, so there is an event for every place",
		err);
}

static int replace_file_offsets(struct tc_probe_choice *choice, struct tc_error *err)
{
	for (size_t i = 0; i < choice->events.count; i++) {
		const struct tc_probe_event *event = &choice->events.items[i];

		for (size_t p = 0; event->in_program && p < event->places.count; p++) {
			char **place = &event->places.items[p], *replaced;
			TC_AUTO_BUF struct tc_buf text = { 0 };

			if (tc_probe_replace_file_offsets(*place, event->kind[0] == 'r', &text,
							  err))
				return tc_probe_choice_reject(choice, err, err);
			if (!(replaced = tc_buf_take(&text)))
				return tc_fail_memory(err);
			free(*place);
			*place = replaced;
		}
	}
	return 0;
}

int tc_probe_fit_to_kernel(const struct tc_tracefs *fs, struct tc_probe_batch *batch,
			   struct tc_error *err)
{
	const bool splits = !appends_places(fs);

	for (size_t i = 0; i < batch->requests.count; i++) {
		const struct tc_probe_request *request = &batch->requests.items[i];

		for (size_t c = 0; c < request->choices.count; c++)
			if (replace_file_offsets(&request->choices.items[c], err) ||
			    (splits && split_choice(&request->choices.items[c], err)))
				return -1;
	}
	return 0;
}

int tc_probe_install(const struct tc_tracefs *fs, struct tc_journal *journal,
		     struct tc_probe_batch *batch, const struct tc_strings *gone,
		     enum tc_probe_clash clash, struct tc_error *err)
{
	struct installation installation = { fs, journal, clash, gone };
	int result = tc_probe_fit_to_kernel(fs, batch, err)
			     ? -1
			     : tc_probe_list(fs, &installation.present, err);

	for (size_t i = 0; !result && i < batch->requests.count; i++)
		result = install_request(&installation, batch, &batch->requests.items[i], err);
	tc_probe_events_free(&installation.present);
	tc_strings_free(&installation.added);
	return result;
}

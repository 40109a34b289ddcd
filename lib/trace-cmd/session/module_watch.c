#include "session/module_watch.h"

#include <linux/netlink.h>
#include <stdio.h>
#include <sys/socket.h>

#include "base/text.h"
#include "event/module_history.h"
#include "session/kallsyms.h"

#define KERNEL_UEVENTS 1
#define LONGEST_UEVENT 2048
/* Beyond it, a module's addresses stay bare. The largest drivers have 3 MiB. */
#define MOST_KEPT_BYTES (32 * TC_MIB)
/* The kernel rounds the time that it tells to microseconds. */
#define CLOCK_SLACK 1000

struct tc_module_stay {
	struct tc_module module;
	uint64_t from, to;
	struct tc_buf symbols;
	bool is_loaded;
};

struct uevents {
	struct tc_strings added, removed;
	bool some_are_lost;
};

static void free_uevents(struct uevents *uevents)
{
	tc_strings_free(&uevents->added);
	tc_strings_free(&uevents->removed);
}

static int open_socket(void)
{
	const struct sockaddr_nl address = { .nl_family = AF_NETLINK, .nl_groups = KERNEL_UEVENTS };
	int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK,
			NETLINK_KOBJECT_UEVENT);

	if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof(address)))
		tc_close(&fd);
	return fd;
}

/* A uevent starts with "ACTION@PATH" and a NUL. */
static int read_uevents(int fd, struct uevents *uevents, struct tc_error *err)
{
	static const char added[] = "add@/module/", removed[] = "remove@/module/";
	char text[LONGEST_UEVENT];

	for (ssize_t size; fd >= 0;) {
		size = recv(fd, text, sizeof(text) - 1, 0);
		if (size < 0 && errno != ENOBUFS)
			break;
		uevents->some_are_lost |= size < 0;
		text[TC_MAX(size, 0)] = '\0';
		if ((tc_starts_with(text, added) &&
		     tc_strings_add(&uevents->added, text + strlen(added), err)) ||
		    (tc_starts_with(text, removed) &&
		     tc_strings_add(&uevents->removed, text + strlen(removed), err)))
			return -1;
	}
	return 0;
}

/* In nanoseconds, or in the ticks of a clock that does not count those. */
static bool read_clock(const struct tc_module_watch *watch, uint64_t *now)
{
	TC_AUTO_BUF struct tc_buf stats = { 0 };
	struct tc_error ignored;
	const char *line;
	char value[32];

	tc_tracefs_read_stats(watch->fs, watch->instance, 0, &stats, &ignored);
	line = strstr(tc_buf_text(&stats), "now ts:");
	if (!line || sscanf(line, "now ts: %31s", value) != 1)
		return false;
	return strchr(value, '.') ? tc_parse_seconds(value, now)
				  : tc_parse_unsigned(value, 10, now);
}

/* A time that is surely no later than now or, with IS_END, no earlier. */
static uint64_t bound(const struct tc_module_watch *watch, bool is_end)
{
	uint64_t now;

	if (!watch->instance || !read_clock(watch, &now))
		return is_end ? TC_STILL_LOADED : 0;
	return is_end ? now + CLOCK_SLACK : now - TC_MIN(now, CLOCK_SLACK);
}

static void note_unseen(struct tc_module_watch *watch, uint64_t until)
{
	if (!watch->unseen_to)
		watch->unseen_from = watch->last_look;
	watch->unseen_to = until;
}

static struct tc_module_stay *find_loaded(const struct tc_module_watch *watch, const char *name)
{
	for (size_t i = 0; i < watch->stays.count; i++)
		if (watch->stays.items[i].is_loaded &&
		    strcmp(watch->stays.items[i].module.name, name) == 0)
			return &watch->stays.items[i];
	return NULL;
}

static void keep_symbols(struct tc_module_watch *watch, struct tc_module_stay *stay,
			 const struct tc_buf *kallsyms)
{
	struct tc_kallsyms_walk walk = tc_kallsyms_walk(kallsyms);
	struct tc_kallsyms_line line;
	bool is_in_place = false;

	if (stay->symbols.size || watch->kept_bytes > MOST_KEPT_BYTES)
		return;
	while (tc_kallsyms_next(&walk, &line)) {
		if (!tc_kallsyms_is_of(&line, stay->module.name))
			continue;
		tc_kallsyms_add_line(&stay->symbols, &line);
		is_in_place |= line.address - stay->module.address < stay->module.size;
	}
	/* The table may be of the module's next stay. */
	if (!is_in_place && stay->module.address)
		tc_buf_free(&stay->symbols);
	watch->kept_bytes += stay->symbols.size;
}

/* An unloading module's "remove" comes after its last code has run, and before it is unlisted. */
static bool is_there(const struct tc_module_stay *stay, const struct tc_modules *listed,
		     const struct uevents *uevents)
{
	const struct tc_module *now = tc_modules_find(listed, stay->module.name);

	return now && now->address == stay->module.address &&
	       !(now->is_unloading && tc_strings_contain(&uevents->removed, now->name));
}

static bool end_stays(struct tc_module_watch *watch, const struct tc_modules *listed,
		      const struct uevents *uevents, const struct tc_buf *kallsyms, uint64_t now)
{
	bool any = false;

	for (size_t i = 0; i < watch->stays.count; i++) {
		struct tc_module_stay *stay = &watch->stays.items[i];

		if (!stay->is_loaded || is_there(stay, listed, uevents))
			continue;
		keep_symbols(watch, stay, kallsyms);
		stay->is_loaded = false;
		stay->to = now;
		any = true;
	}
	return any;
}

/* Returns how many began, or -1. */
static int begin_stays(struct tc_module_watch *watch, const struct tc_modules *listed,
		       struct tc_error *err)
{
	int count = 0;

	for (size_t i = 0; i < listed->count; i++) {
		const struct tc_module *module = &listed->items[i];
		struct tc_module_stay *stay;

		if (module->is_unloading || find_loaded(watch, module->name))
			continue;
		count++;
		if (watch->stays.count >= TC_MOST_MODULES) {
			note_unseen(watch, TC_STILL_LOADED);
			continue;
		}
		stay = TC_PUSH(&watch->stays);
		if (!stay)
			return tc_fail_memory(err);
		*stay = (struct tc_module_stay){ *module, watch->last_look, TC_STILL_LOADED,
						 .is_loaded = true };
	}
	return count;
}

int tc_module_watch_start(struct tc_module_watch *watch, const struct tc_tracefs *fs,
			  const char *instance, struct tc_error *err)
{
	TC_AUTO(tc_modules_free) struct tc_modules listed = { 0 };

	*watch = (struct tc_module_watch){ fs, instance, open_socket() };
	if (tc_kallsyms_list_modules(&listed, err) || begin_stays(watch, &listed, err) < 0)
		return -1;
	watch->first_count = watch->stays.count;
	return 0;
}

void tc_module_watch_free(struct tc_module_watch *watch)
{
	if (watch->fs)
		tc_close(&watch->socket);
	for (size_t i = 0; i < watch->stays.count; i++)
		tc_buf_free(&watch->stays.items[i].symbols);
	free(watch->stays.items);
	*watch = (struct tc_module_watch){ 0 };
}

/* More loads of one name than the list shows mean that some stay was never seen. */
static bool some_were_unseen(const struct tc_module_watch *watch, const struct tc_modules *listed,
			     struct uevents *uevents)
{
	const struct tc_strings *added = &uevents->added;

	tc_strings_sort(&uevents->added);
	for (size_t i = 0; i < added->count; i++) {
		const struct tc_module *now = tc_modules_find(listed, added->items[i]);

		if ((i && strcmp(added->items[i - 1], added->items[i]) == 0) ||
		    ((!now || now->is_unloading) &&
		     (!find_loaded(watch, added->items[i]) ||
		      tc_strings_contain(&uevents->removed, added->items[i]))))
			return true;
	}
	return uevents->some_are_lost;
}

int tc_module_watch_look(struct tc_module_watch *watch, const struct tc_buf *kallsyms, bool always,
			 struct tc_error *err)
{
	TC_AUTO(free_uevents) struct uevents uevents = { 0 };
	TC_AUTO(tc_modules_free) struct tc_modules listed = { 0 };
	uint64_t before, after;
	bool changed;
	int begun;

	if (!watch->fs)
		return 0;
	before = bound(watch, false);
	if (read_uevents(watch->socket, &uevents, err))
		return -1;
	if (!always && !uevents.added.count && !uevents.removed.count && !uevents.some_are_lost)
		return 0;
	if (tc_kallsyms_list_modules(&listed, err))
		return -1;
	after = bound(watch, true);
	changed = some_were_unseen(watch, &listed, &uevents);
	if (changed)
		note_unseen(watch, after);
	changed |= end_stays(watch, &listed, &uevents, kallsyms, after);
	begun = begin_stays(watch, &listed, err);
	watch->last_look = before;
	return begun < 0 ? -1 : changed || begun;
}

int tc_module_watch_store(struct tc_module_watch *watch, const struct tc_buf *kallsyms,
			  struct tc_metadata *meta, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf history = { 0 };
	uint64_t unseen_from = watch->unseen_from, unseen_to = watch->unseen_to;
	size_t count = 0;

	for (size_t i = 0; i < watch->stays.count; i++) {
		struct tc_module_stay *stay = &watch->stays.items[i];

		if (stay->is_loaded && i < watch->first_count)
			continue;
		if (stay->is_loaded)
			keep_symbols(watch, stay, kallsyms);
		if (++count < TC_MOST_STAYS) {
			tc_module_history_add(&history, stay->from, stay->to, &stay->symbols);
		} else {
			unseen_from = unseen_to ? TC_MIN(unseen_from, stay->from) : stay->from;
			unseen_to = TC_STILL_LOADED;
		}
	}
	if (unseen_to)
		tc_module_history_add(&history, unseen_from, unseen_to, NULL);
	tc_metadata_remove_options(meta, TC_OPTION_MODULE_HISTORY);
	if (tc_buf_check(&history, err))
		return -1;
	return tc_metadata_add_text_option(meta, TC_OPTION_MODULE_HISTORY, tc_buf_text(&history),
					   err);
}

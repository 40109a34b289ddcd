#include "import/perf/describe.h"

#include <linux/perf_event.h>

#include "base/text.h"
#include "container/head.h"
#include "container/layout.h"
#include "event/catalog.h"

/* The tracing data is the head of a trace.dat of version 6, under the version "0.5" or "0.6". */
static int read_tracing_data(struct tc_cursor data, struct tc_metadata *meta, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf head = { 0 };
	const void *magic = tc_cursor_bytes(&data, TC_MAGIC_SIZE);

	tc_cursor_string(&data);
	if (data.overrun || data.size > TC_MAX_METADATA)
		return tc_fail(err, EBADMSG, "they make no sense");
	tc_buf_add(&head, magic, TC_MAGIC_SIZE);
	tc_buf_add_string(&head, "6");
	tc_buf_add(&head, data.data + data.at, tc_cursor_left(&data));
	/*
	 * The pipe form pads it with up to seven zeros, which would read as the start of another
	 * part. It ends with the task names or their length, so it reads well when one is too many.
	 */
	for (size_t padding = 0; !tc_buf_check(&head, err); padding++, head.size--) {
		if (!tc_head_decode(head.data, head.size, meta, NULL, err))
			return 0;
		if (padding == sizeof(uint64_t) || head.data[head.size - 1])
			break;
	}
	return -1;
}

static int mark_known_tracepoints(struct tc_perf_file *file, struct tc_import *import,
				  struct tc_error *err)
{
	struct tc_catalog *catalog = tc_catalog_new(&import->meta, NULL, err);

	if (!catalog)
		return -1;
	for (size_t i = 0; i < file->events.count; i++) {
		struct tc_perf_event *event = file->events.items[i];

		event->has_format = event->type == PERF_TYPE_TRACEPOINT &&
				    event->config <= UINT16_MAX &&
				    tc_catalog_by_id(catalog, (uint16_t)event->config);
	}
	tc_catalog_free(catalog);
	return 0;
}

static int read_formats(struct tc_perf_file *file, struct tc_import *import, struct tc_error *err)
{
	const struct tc_cursor data = file->features[TC_PERF_TRACING_DATA];
	struct tc_metadata *meta = &import->meta;

	import->long_size = sizeof(uint64_t);
	if (tc_cursor_left(&data)) {
		if (read_tracing_data(data, meta, err) ||
		    (meta->big_endian != file->big_endian &&
		     tc_fail(err, EBADMSG, "their byte order is not the file's"))) {
			tc_error_prefix(err, "the formats of its tracepoints are damaged");
			tc_note_damage(&file->damage, err);
			tc_metadata_free(meta);
			*meta = (struct tc_metadata){ 0 };
		} else {
			import->long_size = tc_metadata_kernel_long_size(meta);
		}
	}
	meta->big_endian = file->big_endian;
	return mark_known_tracepoints(file, import, err);
}

static const char *clock_name(int32_t clock)
{
	switch (clock) {
	case CLOCK_MONOTONIC:
		return "mono";
	case CLOCK_MONOTONIC_RAW:
		return "mono_raw";
	case CLOCK_BOOTTIME:
		return "boot";
	case CLOCK_TAI:
		return "tai";
	default:
		return "perf";
	}
}

static int add_text(struct tc_metadata *meta, uint16_t id, const struct tc_buf *text,
		    struct tc_error *err)
{
	if (tc_buf_check(text, err))
		return -1;
	return text->size ? tc_metadata_add_text_option(meta, id, tc_buf_text(text) + 1, err) : 0;
}

static int add_options(const struct tc_perf_file *file, struct tc_metadata *meta,
		       struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf machine = { 0 }, version = { 0 }, command = { 0 };
	struct tc_cursor words = file->features[TC_PERF_COMMAND_LINE];

	if (*tc_perf_text(file, TC_PERF_RELEASE))
		tc_buf_printf(&machine, " Linux %s %s %s", tc_perf_text(file, TC_PERF_HOSTNAME),
			      tc_perf_text(file, TC_PERF_RELEASE),
			      tc_perf_text(file, TC_PERF_ARCHITECTURE));
	if (*tc_perf_text(file, TC_PERF_VERSION))
		tc_buf_printf(&version, " perf %s", tc_perf_text(file, TC_PERF_VERSION));
	for (uint32_t left = tc_cursor_left(&words) ? tc_cursor_u32(&words) : 0;
	     left && tc_cursor_left(&words); left--)
		tc_add_shell_word(&command, tc_perf_take_string(&words));
	if (add_text(meta, TC_OPTION_UNAME, &machine, err) ||
	    add_text(meta, TC_OPTION_VERSION, &version, err))
		return -1;
	return add_text(meta, TC_OPTION_COMMAND_LINE, &command, err);
}

/* perf adds such an event, on every CPU, to hear of names and mappings. */
static bool is_bookkeeping(const struct tc_perf_event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && event->config == PERF_COUNT_SW_DUMMY;
}

int tc_perf_describe(struct tc_perf_file *file, struct tc_import *import, struct tc_error *err)
{
	struct tc_cursor cpus = file->features[TC_PERF_CPU_COUNT];
	const uint32_t count = tc_cursor_left(&cpus) ? tc_cursor_u32(&cpus) : 0;
	const uint32_t online = count ? tc_cursor_u32(&cpus) : 0;
	uint32_t traced = 0;

	for (size_t i = 0; i < file->events.count; i++)
		if (!is_bookkeeping(file->events.items[i]))
			traced = TC_MAX(traced, file->events.items[i]->cpus);
	if (read_formats(file, import, err) ||
	    (file->of_chosen_tasks &&
	     tc_metadata_add_option(&import->meta, TC_OPTION_CHOSEN_TASKS, "", 0, err)) ||
	    (traced && traced < online &&
	     tc_metadata_add_option(&import->meta, TC_OPTION_CHOSEN_CPUS, "", 0, err)))
		return -1;
	import->meta.cpus = count <= TC_MAX_CPUS ? count : 0;
	import->clock = clock_name(file->events.items[0]->clock);
	import->source_size = file->size;
	return add_options(file, &import->meta, err);
}

bool tc_perf_formats_need_symbols(const struct tc_import *import)
{
	for (size_t i = 0; i < import->meta.formats.count; i++)
		for (const char *at = tc_buf_text(&import->meta.formats.items[i].text);
		     (at = strstr(at, "%p")); at++)
			if (at[2] && strchr("sSfFB", at[2]))
				return true;
	return false;
}

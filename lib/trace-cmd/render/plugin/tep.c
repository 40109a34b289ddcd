#include "render/plugin/tep.h"

#include <event-parse.h>

#include "event/catalog.h"
#include "render/plugin/tep_host.h"

struct started_plugin {
	const struct tc_loaded_plugin *plugin;
	struct tc_tep_host *host; /* of one of ours */
};

struct tc_tep {
	struct tep_handle *handle;
	TC_ARRAY(struct started_plugin) started;
	struct trace_seq text;
	struct tc_buf record;
};

static int start_plugin(struct tc_tep *tep, const struct tc_loaded_plugin *plugin,
			struct tc_error *err)
{
	struct started_plugin *started = TC_PUSH(&tep->started);

	if (!started)
		return tc_fail_memory(err);
	started->plugin = plugin;
	if (plugin->descriptor) {
		started->host = tc_tep_host_new(tep->handle, plugin->descriptor);
		return started->host ? 0 : tc_fail_memory(err);
	}
	if (plugin->tep_options)
		tep_plugin_add_options(plugin->alias, plugin->tep_options);
	plugin->load(tep->handle);
	return 0;
}

static void stop_plugin(struct tc_tep *tep, const struct started_plugin *started)
{
	tc_tep_host_free(started->host);
	if (started->plugin->unload)
		started->plugin->unload(tep->handle);
	if (started->plugin->tep_options)
		tep_plugin_remove_options(started->plugin->tep_options);
}

static int load_layout(struct tep_handle *handle, struct tc_metadata *meta, struct tc_error *err)
{
	const struct tc_buf *header = tc_metadata_part(meta, TC_PART_HEADER_PAGE, err);

	if (!header)
		return -1;
	tep_set_file_bigendian(handle, meta->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(handle, TC_HOST_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_page_size(handle, (int)meta->page_size);
	tep_set_cpus(handle, (int)meta->cpus);
	tep_parse_header_page(handle, header->data, header->size, meta->long_size);
	tep_set_long_size(handle, tc_metadata_kernel_long_size(meta));
	return 0;
}

static int load_parts(struct tep_handle *handle, struct tc_catalog *catalog, struct tc_error *err)
{
	static const struct {
		enum tc_part part;
		int (*parse)(struct tep_handle *, const char *);
	} tables[] = {
		{ TC_PART_KALLSYMS, tep_parse_kallsyms },
		{ TC_PART_PRINTK, tep_parse_printk_formats },
		{ TC_PART_CMDLINES, tep_parse_saved_cmdlines },
	};

	for (size_t i = 0; i < TC_COUNT(tables); i++) {
		const struct tc_buf *text = tc_catalog_part(catalog, tables[i].part, err);

		if (!text)
			return -1;
		if (text->size)
			tables[i].parse(handle, tc_buf_text(text));
	}
	return 0;
}

/* What libtraceevent cannot parse affects only the events that need it. */
static int load_tables(struct tep_handle *handle, struct tc_catalog *catalog, struct tc_error *err)
{
	const struct tc_metadata *meta = catalog->meta;

	for (size_t i = 0; i < meta->formats.count; i++) {
		const struct tc_format_text *format = &meta->formats.items[i];

		tep_parse_event(handle, tc_buf_text(&format->text), format->text.size,
				format->system);
	}
	return load_parts(handle, catalog, err);
}

/* Plugins come before the formats, which may call the functions that they add. */
static int load(struct tc_tep *tep, struct tc_catalog *catalog, const struct tc_plugins *plugins,
		enum tc_tep_plugins which, struct tc_error *err)
{
	tep->handle = tep_alloc();
	if (!tep->handle)
		return tc_fail_memory(err);
	if (catalog && load_layout(tep->handle, catalog->meta, err))
		return -1;
	for (size_t i = 0; plugins && i < plugins->count; i++)
		if ((which == TC_TEP_ALL_PLUGINS || !plugins->items[i].descriptor) &&
		    start_plugin(tep, &plugins->items[i], err))
			return -1;
	return catalog ? load_tables(tep->handle, catalog, err) : 0;
}

struct tc_tep *tc_tep_new(struct tc_catalog *catalog, const struct tc_plugins *plugins,
			  enum tc_tep_plugins which, struct tc_error *err)
{
	struct tc_tep *tep = tc_allocate(sizeof(*tep), err);

	if (!tep)
		return NULL;
	trace_seq_init(&tep->text);
	if (load(tep, catalog, plugins, which, err) == 0)
		return tep;
	tc_tep_free(tep);
	return NULL;
}

void tc_tep_free(struct tc_tep *tep)
{
	if (!tep)
		return;
	while (tep->started.count)
		stop_plugin(tep, &tep->started.items[--tep->started.count]);
	free(tep->started.items);
	if (tep->handle)
		tep_free(tep->handle);
	trace_seq_destroy(&tep->text);
	tc_buf_free(&tep->record);
	free(tep);
}

struct tep_handle *tc_tep_handle(const struct tc_tep *tep)
{
	return tep->handle;
}

bool tc_tep_has_handler(const struct tc_tep *tep, const struct tc_format *format)
{
	const struct tep_event *event = tep_find_event(tep->handle, format->id);

	return event && event->handler;
}

bool tc_tep_can_print(const struct tc_tep *tep, const struct tc_format *format)
{
	const struct tep_event *event = tep_find_event(tep->handle, format->id);

	return event && !((unsigned int)event->flags & TEP_EVENT_FL_FAILED);
}

void tc_tep_print(struct tc_tep *tep, const struct tc_record *record, struct tc_buf *out)
{
	/* Handlers trust the offsets in a record; these are 16 bits, as are the lengths. */
	const size_t reach = 2 * (size_t)UINT16_MAX + record->size;
	struct tep_record copy = { .ts = record->time,
				   .size = (int)record->size,
				   .record_size = (int)record->size + 4,
				   .cpu = (int)record->cpu,
				   .ref_count = 1 };

	if (tep->record.size < reach)
		tc_buf_fill(&tep->record, '\0', reach - tep->record.size);
	out->failed |= tep->record.failed;
	if (tep->record.failed)
		return;
	copy.data = memcpy(tep->record.data, record->data, record->size);
	trace_seq_reset(&tep->text);
	tep_print_event(tep->handle, &tep->text, &copy, "%s", TEP_PRINT_INFO);
	tc_buf_add(out, tep->text.buffer, tep->text.len);
	memset(tep->record.data, 0, record->size);
}

#include "render/plugin/tep_host.h"

#include <event-parse.h>

/*
 * One handler. It is bound at its first event, since formats may be parsed after the plugins load.
 */
struct slot {
	struct tc_binding binding; /* first, so that a binding leads to its slot */
	struct tc_tep_host *host;
	const struct tc_handler *handler;
	struct tc_format format;
	struct tc_buf format_text;
	struct tep_event *event;
	struct tep_record *record; /* the one being printed */
};

struct tc_tep_host {
	struct tep_handle *tep;
	const struct tc_plugin *plugin;
	void *shared;
	struct tep_plugin_option options[TC_PLUGIN_MAX_OPTIONS + 1];
	size_t slot_count;
	struct slot slots[];
};

static const struct slot *slot_of(const struct tc_binding *binding)
{
	return (const struct slot *)binding;
}

static bool find_symbol(const struct tc_binding *binding, const struct tc_record *record TC_UNUSED,
			uint64_t address, struct tc_symbol *symbol)
{
	struct tep_handle *tep = slot_of(binding)->host->tep;
	const char *name = tep_find_function(tep, address);

	if (name)
		*symbol = (struct tc_symbol){ .address = tep_find_function_address(tep, address),
					      .name = name,
					      .name_size = (uint32_t)strlen(name),
					      .module = "" };
	return name;
}

static void print_plain(const struct tc_binding *binding, const struct tc_record *record TC_UNUSED,
			struct tc_buf *out)
{
	const struct slot *slot = slot_of(binding);
	const int flags = slot->event->flags;
	struct trace_seq text;

	trace_seq_init(&text);
	slot->event->flags |= TEP_EVENT_FL_NOHANDLE;
	tep_print_event(slot->host->tep, &text, slot->record, "%s", TEP_PRINT_INFO);
	slot->event->flags = flags;
	tc_buf_add(out, text.buffer, text.len);
	trace_seq_destroy(&text);
}

/* libtraceevent hands over one record at a time, so there is never a next one to drop. */
static const struct tc_format *peek(const struct tc_binding *binding TC_UNUSED,
				    struct tc_bytes *record TC_UNUSED)
{
	return NULL;
}

static const struct tc_plugin_host services = {
	.find_symbol = find_symbol,
	.print_plain = print_plain,
	.print_arguments = tc_print_bare_arguments,
	.peek = peek,
};

/* libtraceevent keeps no format's text, so it is written out again for our parser. */
static void describe_event(const struct tep_event *event, struct tc_buf *out)
{
	const struct tep_format_field *const lists[] = { event->format.common_fields,
							 event->format.fields };

	tc_buf_printf(out, "name: %s\nID: %d\nformat:\n", event->name, event->id);
	for (size_t i = 0; i < TC_COUNT(lists); i++) {
		for (const struct tep_format_field *field = lists[i]; field; field = field->next) {
			const char *end = field->flags & TEP_FIELD_IS_DYNAMIC
						  ? strchr(field->type, '\0')
						  : strchrnul(field->type, '[');

			tc_buf_printf(out, "\tfield:%.*s %s%s;\toffset:%d;\tsize:%d;\tsigned:%d;\n",
				      (int)(end - field->type), field->type, field->name, end,
				      field->offset, field->size,
				      !!(field->flags & TEP_FIELD_IS_SIGNED));
		}
		tc_buf_add_char(out, '\n');
	}
}

static uint32_t current_options(const struct tc_tep_host *host)
{
	uint32_t options = 0;

	for (unsigned int i = 0; host->options[i].name; i++)
		options |= (uint32_t) !!host->options[i].set << i;
	return options;
}

static void bind_slot(struct slot *slot, struct tep_event *event)
{
	struct tep_handle *tep = slot->host->tep;
	struct tc_error err;

	slot->event = event;
	describe_event(event, &slot->format_text);
	if (tc_format_parse(&slot->format, event->system, tc_buf_text(&slot->format_text),
			    tep_is_file_bigendian(tep), tep_get_long_size(tep) == 4 ? 4 : 8,
			    &err) ||
	    !tc_binding_match(&slot->binding, slot->handler, &slot->format))
		return;
	slot->binding.host = &services;
	slot->binding.shared = slot->host->shared;
	slot->binding.options = current_options(slot->host);
	tc_binding_start(&slot->binding, NULL);
}

/* A positive result asks libtraceevent to print the event itself. */
static int handle(struct trace_seq *text, struct tep_record *given, struct tep_event *event,
		  void *context)
{
	TC_AUTO_BUF struct tc_buf out = { 0 };
	struct slot *slot = context;
	struct tc_record record = { .data = given->data,
				    .size = (uint32_t)given->size,
				    .cpu = (uint32_t)given->cpu,
				    .time = given->ts };

	if (!slot->event)
		bind_slot(slot, event);
	if (!slot->binding.handler || given->size < TC_COMMON_SIZE)
		return 1;
	slot->record = given;
	slot->binding.options = current_options(slot->host);
	if (slot->handler->note)
		slot->handler->note(&slot->binding, &record);
	slot->handler->print(&slot->binding, &record, &out);
	trace_seq_puts(text, tc_buf_text(&out));
	return 0;
}

/* libtraceevent only reads the strings of an option, though it does not declare them const. */
static char *unqualified(const char *text)
{
	return memchr(text, text[0], 1);
}

static void add_options(struct tc_tep_host *host, const struct tc_plugin *plugin)
{
	const char *alias = plugin->alias ? plugin->alias : plugin->name;

	for (size_t i = 0; i < TC_PLUGIN_MAX_OPTIONS && plugin->options[i].name; i++)
		host->options[i] = (struct tep_plugin_option){
			.name = unqualified(plugin->options[i].name),
			.plugin_alias = unqualified(alias),
			.description = unqualified(plugin->options[i].help),
			.set = plugin->options[i].on,
		};
	if (host->options[0].name)
		tep_plugin_add_options(alias, host->options);
}

struct tc_tep_host *tc_tep_host_new(struct tep_handle *tep, const struct tc_plugin *plugin)
{
	struct tc_tep_host *host;
	size_t count = 0;

	while (plugin->handlers[count].event)
		count++;
	host = calloc(1, sizeof(*host) + count * sizeof(host->slots[0]));
	if (!host || !(host->shared = tc_plugin_shared_new(plugin))) {
		free(host);
		return NULL;
	}
	host->tep = tep;
	host->plugin = plugin;
	host->slot_count = count;
	add_options(host, plugin);
	for (size_t i = 0; i < count; i++) {
		const struct tc_handler *handler = &plugin->handlers[i];

		host->slots[i].host = host;
		host->slots[i].handler = handler;
		tep_register_event_handler(tep, -1, handler->system, handler->event, handle,
					   &host->slots[i]);
	}
	return host;
}

void tc_tep_host_free(struct tc_tep_host *host)
{
	if (!host)
		return;
	for (size_t i = 0; i < host->slot_count; i++) {
		struct slot *slot = &host->slots[i];

		tep_unregister_event_handler(host->tep, -1, slot->handler->system,
					     slot->handler->event, handle, slot);
		tc_binding_stop(&slot->binding);
		tc_format_free(&slot->format);
		tc_buf_free(&slot->format_text);
	}
	if (host->options[0].name)
		tep_plugin_remove_options(host->options);
	tc_plugin_shared_free(host->plugin, host->shared);
	free(host);
}

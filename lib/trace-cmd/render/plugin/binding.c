#include "render/number.h"
#include "render/plugin/plugin.h"

bool tc_binding_match(struct tc_binding *binding, const struct tc_handler *handler,
		      const struct tc_format *format)
{
	struct tc_binding matched = { .handler = handler, .format = format };

	if (strcmp(handler->event, format->name) != 0 ||
	    strcmp(handler->system, format->system) != 0)
		return false;
	for (size_t i = 0; i < TC_HANDLER_MAX_FIELDS && handler->fields[i]; i++) {
		const bool optional = handler->fields[i][0] == '?';

		matched.fields[i] = tc_format_field(format, handler->fields[i] + optional);
		if (!matched.fields[i] && !optional)
			return false;
	}
	*binding = matched;
	return true;
}

bool tc_binding_start(struct tc_binding *binding, const struct tc_log *log)
{
	const struct tc_handler *handler = binding->handler;
	struct tc_error err = { 0 };

	if (handler->state_size && !(binding->state = calloc(1, handler->state_size))) {
		*binding = (struct tc_binding){ 0 };
		return false;
	}
	if (handler->start && handler->start(binding, &err))
		tc_warn(log, "%s", err.message);
	return true;
}

void tc_binding_stop(struct tc_binding *binding)
{
	if (binding->handler && binding->handler->stop)
		binding->handler->stop(binding);
	free(binding->state);
	*binding = (struct tc_binding){ 0 };
}

void *tc_plugin_shared_new(const struct tc_plugin *plugin)
{
	return calloc(1, TC_MAX(plugin->shared_size, 1));
}

void tc_plugin_shared_free(const struct tc_plugin *plugin, void *shared)
{
	if (shared && plugin->free_shared)
		plugin->free_shared(shared);
	free(shared);
}

void tc_print_bare_arguments(const struct tc_binding *binding,
			     const struct tc_record *record TC_UNUSED, uint64_t function TC_UNUSED,
			     struct tc_bytes arguments, struct tc_buf *out)
{
	const struct tc_format *format = binding->format;

	for (uint32_t at = 0; at + format->long_size <= arguments.size; at += format->long_size) {
		tc_buf_add_text(out, at ? ", " : "");
		tc_add_hex(out,
			   tc_load(arguments.data + at, format->long_size, format->big_endian));
	}
}

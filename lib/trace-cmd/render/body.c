#include "render/body.h"

#include <inttypes.h>

#include "base/guest.h"
#include "render/number.h"
#include "render/tracers.h"

static const struct tc_body *body_of(const struct tc_binding *binding)
{
	return (const struct tc_body *)binding;
}

/* Without a format there is only the id and the bytes to show. */
static void print_unknown(const struct tc_body *body, const struct tc_record *record,
			  struct tc_buf *out)
{
	tc_buf_printf(out, "[UNKNOWN EVENT] id=%" PRIu16 " data=",
		      tc_common_type(record->data, body->source->catalog->big_endian));
	for (uint32_t i = TC_COMMON_SIZE; i < record->size; i++)
		tc_add_hex_padded(out, record->data[i], 2);
}

void tc_body_print_plain(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	const struct tc_body *body = body_of(binding);

	if (body->failed)
		tc_buf_add_text(out, "[FAILED TO PARSE]");
	if (body->program)
		tc_program_run_at(body->program, record->data, record->size,
				  tc_body_time(body, record), out);
	else if (body->fields)
		tc_field_list_print_at(body->fields, record->data, record->size,
				       tc_body_time(body, record), out);
	else
		print_unknown(body, record, out);
}

static bool find_symbol(const struct tc_binding *binding, const struct tc_record *record,
			uint64_t address, struct tc_symbol *symbol)
{
	const struct tc_body *body = body_of(binding);

	return tc_symbols_find_at(tc_catalog_symbols(body->source->catalog), address,
				  tc_body_time(body, record), symbol);
}

static bool find_guest_symbol(const struct tc_binding *binding, const struct tc_record *record,
			      uint64_t address, struct tc_symbol *symbol)
{
	const struct tc_body *body = body_of(binding);
	const int32_t thread = tc_common_pid(record->data, binding->format->big_endian);
	struct tc_catalog *guest = tc_map_get(&body->source->guests, (uint32_t)thread);

	return guest && tc_symbols_find_at(tc_catalog_symbols(guest), address,
					   tc_body_time(body, record), symbol);
}

static void print_arguments(const struct tc_binding *binding, const struct tc_record *record,
			    uint64_t function, struct tc_bytes values, struct tc_buf *out)
{
	struct tc_symbol symbol;

	if (!find_symbol(binding, record, function, &symbol) ||
	    !tc_arguments_print(body_of(binding)->source->arguments, &symbol, values, out))
		tc_print_bare_arguments(binding, record, function, values, out);
}

static const char *task_name(const struct tc_binding *binding, int32_t pid)
{
	const struct tc_body_source *source = body_of(binding)->source;

	return tc_tasks_name(&source->catalog->tasks, pid);
}

static const struct tc_format *peek(const struct tc_binding *binding, struct tc_bytes *record)
{
	const struct tc_body_source *source = body_of(binding)->source;
	const struct tc_event *next = NULL;

	if (source->stream)
		next = tc_stream_peek(source->stream);
	if (!next || !next->data || next->follows_skipped)
		return NULL;
	*record = (struct tc_bytes){ next->data, next->size };
	return next->format;
}

static void drop_peeked(const struct tc_binding *binding)
{
	const struct tc_body_source *source = body_of(binding)->source;

	if (source->stream)
		tc_stream_drop_peeked(source->stream);
}

static const struct tc_plugin_host services = {
	.find_symbol = find_symbol,
	.find_guest_symbol = find_guest_symbol,
	.print_plain = tc_body_print_plain,
	.print_arguments = print_arguments,
	.task_name = task_name,
	.peek = peek,
	.drop_peeked = drop_peeked,
};

static bool find_guests(struct tc_body_source *source)
{
	TC_AUTO(tc_guests_free) struct tc_guests guests = { 0 };
	struct tc_error ignored;

	if (tc_guests_read(source->catalog->meta, &guests, &ignored))
		return false;
	for (size_t i = 0; source->stream && i < tc_stream_trace_count(source->stream); i++) {
		const struct tc_trace *trace = tc_stream_trace(source->stream, i);
		const uint64_t id = tc_metadata_trace_id(trace->meta);
		const struct tc_guest *guest = id ? tc_guests_find(&guests, id) : NULL;

		for (uint32_t cpu = 0; guest && cpu < guest->cpus; cpu++)
			if (!tc_map_put(&source->guests, (uint32_t)guest->threads[cpu],
					trace->catalog))
				return false;
	}
	return true;
}

static bool start_handler(struct tc_body *body, const struct tc_plugins *plugins, size_t index)
{
	struct tc_body_source *source = body->source;

	if (!source->shared && find_guests(source))
		source->shared = calloc(plugins->count, sizeof(*source->shared));
	if (source->shared && !source->shared[index])
		source->shared[index] = tc_plugin_shared_new(plugins->items[index].descriptor);
	if (!source->shared || !source->shared[index]) {
		body->binding = (struct tc_binding){ 0 };
		return false;
	}
	body->binding.host = &services;
	body->binding.options = plugins->items[index].options;
	body->binding.shared = source->shared[index];
	return tc_binding_start(&body->binding, source->options->log);
}

void tc_body_source_free(struct tc_body_source *source)
{
	const struct tc_plugins *plugins = source->options->plugins;

	for (size_t i = 0; source->shared && i < plugins->count; i++)
		tc_plugin_shared_free(plugins->items[i].descriptor, source->shared[i]);
	free(source->shared);
	tc_map_free(&source->guests, NULL);
}

static bool bind_handler(struct tc_body *body, const struct tc_plugins *plugins)
{
	for (size_t i = plugins->count; i--;) {
		const struct tc_loaded_plugin *plugin = &plugins->items[i];

		if (!plugin->descriptor)
			continue;
		for (const struct tc_handler *handler = plugin->descriptor->handlers;
		     handler->event; handler++) {
			if (tc_binding_match(&body->binding, handler, body->format))
				return start_handler(body, plugins, i);
		}
	}
	return true;
}

static bool list_fields(struct tc_body *body)
{
	struct tc_error err;

	body->fields = tc_field_list_new(body->source->catalog, body->format, body->program, &err);
	tc_program_free(TC_TAKE(body->program));
	return body->fields;
}

/* Another's plugin may add a function that the format calls and that our compiler lacks. */
static bool needs_foreign_function(const struct tc_body *body)
{
	const struct tc_strings *gaps = body->program ? tc_program_gaps(body->program) : NULL;
	const struct tc_tep *tep = body->source->tep;
	bool lacking = !gaps;

	for (size_t i = 0; gaps && i < gaps->count; i++)
		lacking |= strstr(gaps->items[i], "()") != NULL;
	return lacking && tep && !tc_tep_has_handler(tep, body->format) &&
	       tc_tep_can_print(tep, body->format);
}

/* The kernel prints some events by hand; a layout that does not fit is passed over. */
static bool use_kernel_layout(struct tc_body *body, enum tc_style style)
{
	TC_AUTO_BUF struct tc_buf layout = { 0 };
	struct tc_program *program;
	struct tc_error ignored;

	if (!tc_tracer_layout(body->format, style, &layout))
		return true;
	program = tc_program_compile_styled(body->source->catalog, body->format,
					    tc_buf_text(&layout), style, &ignored);
	if (program) {
		tc_program_free(body->program);
		body->program = program;
	}
	return !layout.failed;
}

static void bind_tracer_handler(struct tc_body *body)
{
	for (const struct tc_handler *handler = tc_tracer_handlers; handler->event; handler++)
		if (tc_binding_match(&body->binding, handler, body->format))
			body->binding.host = &services;
}

bool tc_body_init(struct tc_body *body, struct tc_body_source *source,
		  const struct tc_format *format)
{
	const struct tc_render_options *options = source->options;
	const bool with_plugins = options->plugins && options->plugins->enabled;
	const enum tc_style style = with_plugins ? TC_STYLE_UPSTREAM : TC_STYLE_KERNEL;
	struct tc_error err = { 0 };

	body->source = source;
	body->format = format;
	if (!format)
		return true;
	body->migrate_disable = tc_format_field(format, "common_migrate_disable");
	body->program =
		tc_program_compile_styled(source->catalog, format, format->print_fmt, style, &err);
	if (options->raw || tc_patterns_match(source->raw, format))
		return list_fields(body);
	if (!use_kernel_layout(body, style))
		return false;

	if (with_plugins && !tc_patterns_match(source->unhandled, format)) {
		body->foreign = source->tep && tc_tep_has_handler(source->tep, format);
		if (!body->foreign && !bind_handler(body, options->plugins))
			return false;
	}
	if (!body->foreign && !body->binding.handler)
		bind_tracer_handler(body);
	body->foreign |= !body->binding.handler && needs_foreign_function(body);
	if (body->foreign || body->program)
		return true;
	if (!body->binding.handler)
		tc_warn(options->log, "%s:%s is shown as a list of fields: %s", format->system,
			format->name, err.message);
	body->failed = true;
	return list_fields(body);
}

void tc_body_free(struct tc_body *body)
{
	tc_binding_stop(&body->binding);
	tc_program_free(body->program);
	tc_field_list_free(body->fields);
}

/* The renderer with our plugins built in: what needs a trace that only C can build. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/mman.h>

#include <cmocka.h>

#include "event/btf.h"
#include "render/line.h"
#include "support/trace_builder.h"

static struct trace_when at(uint64_t time)
{
	return (struct trace_when){ .time = time, .pid = 1 };
}

/*
 * Gives each event's body on a line. Without LOOKS_AHEAD the renderer has no stream, as when live.
 */
static char *bodies(struct trace_builder *trace, const char *option)
{
	TC_AUTO(tc_plugins_free) struct tc_plugins plugins = { 0 };
	TC_AUTO_CLOSE int fd = memfd_create("trace", MFD_CLOEXEC);
	const struct tc_render_options options = { .plugins = &plugins };
	struct tc_buf text = { 0 };
	struct tc_error err;
	struct tc_stream *stream = tc_stream_new(NULL, &err);
	struct tc_renderer *renderer;
	const struct tc_event *event;
	char path[32];

	trace_write_fd(trace, fd, (struct tc_file_format){ .version = 7 });
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_non_null(tc_stream_add_file(stream, path, NULL, &err));
	assert_int_equal(tc_plugins_load(&plugins, &(struct tc_plugin_settings){ 0 }, NULL, &err),
			 0);
	assert_null(plugins.items[0].library);
	if (option)
		assert_int_equal(tc_plugins_set_option(&plugins, option, NULL, &err), 0);
	renderer = tc_renderer_new(&options, stream, &err);
	while ((event = tc_stream_next(stream))) {
		tc_render_body(renderer, event, &text);
		tc_buf_add_char(&text, '\n');
	}
	tc_renderer_free(renderer);
	tc_stream_free(stream);
	return tc_buf_take(&text);
}

static void expect(struct trace_builder *trace, const char *option, const char *wanted)
{
	TC_AUTO_FREE char *text = bodies(trace, option);

	assert_string_equal(text, wanted);
}

/* A trace whose function graph has arguments and return values, in place of the builder's own. */
static struct trace_builder *graph_trace(struct trace_shape shape)
{
	struct trace_builder *trace = trace_new(shape);

	trace_define(trace, "ftrace", "funcgraph_entry",
		     "unsigned long func; int depth; unsigned long args[]", "\"in\"");
	trace_define(
		trace, "ftrace", "funcgraph_exit",
		"unsigned long func; unsigned long retval; int depth; u64 calltime; u64 rettime",
		"\"out\"");
	trace_symbol(trace, 0x1000, "open_at");
	trace_symbol(trace, 0x2000, "open_at.part.0");
	trace_symbol(trace, 0x3000, "open_at.isra.0");
	trace_symbol(trace, 0x4000, "end");
	return trace;
}

static void return_values_are_errors_or_hex(void **state TC_UNUSED)
{
	for (uint8_t long_size = 4; long_size <= 8; long_size += 4) {
		struct trace_builder *trace =
			graph_trace((struct trace_shape){ .long_size = long_size });

		trace_event(trace, at(1), "funcgraph_entry", "func=0x1000");
		trace_event(trace, at(2), "funcgraph_exit", "func=0x1000", "retval=-2");
		trace_event(trace, at(3), "funcgraph_exit", "func=0x2000", "retval=26");
		expect(trace, NULL,
		       "  0.000 us   |  open_at(); (ret=-2)\n  0.000 us   |  } (ret=0x1a)\n");
		expect(trace, "retval-dec",
		       "  0.000 us   |  open_at(); (ret=-2)\n  0.000 us   |  } (ret=26)\n");
		expect(trace, "retval-skip", "  0.000 us   |  open_at();\n  0.000 us   |  }\n");
		if (long_size == 4)
			expect(trace, "retval-hex",
			       "  0.000 us   |  open_at(); (ret=0xfffffffe)\n"
			       "  0.000 us   |  } (ret=0x1a)\n");
		trace_free(trace);
	}
}

/* open_at(int dfd, const struct pair *name, struct pair two, unsigned char mode, ...) */
static void add_btf(struct tc_metadata *meta)
{
	static const char names[] = "\0open_at\0dfd\0name\0two\0mode";
	enum {
		OPEN_AT = 1,
		DFD = 9,
		NAME = 13,
		TWO = 18,
		MODE = 22
	};
	enum {
		INT = 1,
		BYTE,
		PAIR,
		POINTER,
		CONST_INT,
		PROTOTYPE
	};
	/* clang-format off */
	static const uint32_t types[] = {
		0, TC_BTF_INT << 24, 4, 1 << 24 | 32,
		0, TC_BTF_INT << 24, 1, 8,
		0, TC_BTF_STRUCT << 24, 16,
		0, TC_BTF_POINTER << 24, PAIR,
		0, TC_BTF_CONST << 24, INT,
		0, TC_BTF_PROTOTYPE << 24 | 5, INT, DFD, CONST_INT, NAME, POINTER, TWO, PAIR, MODE, BYTE, 0, 0,
		OPEN_AT, TC_BTF_FUNCTION << 24, PROTOTYPE,
	};
	/* clang-format on */
	const uint32_t header[] = { 24, 0, sizeof(types), sizeof(types), sizeof(names) };
	struct tc_buf *btf = &meta->parts[TC_PART_BTF];

	tc_buf_add_integer(btf, 0xeb9f, 2, meta->big_endian);
	tc_buf_add(btf, "\1", 2);
	for (size_t i = 0; i < TC_COUNT(header); i++)
		tc_buf_add_integer(btf, header[i], 4, meta->big_endian);
	for (size_t i = 0; i < TC_COUNT(types); i++)
		tc_buf_add_integer(btf, types[i], 4, meta->big_endian);
	tc_buf_add(btf, names, sizeof(names));
}

static void arguments_take_names_and_types_from_btf(void **state TC_UNUSED)
{
	static const char values[] = "args=0xffffff9c,0xabc0,1,2,0x1ff,6";

	for (int big_endian = 0; big_endian < 2; big_endian++) {
		struct trace_builder *trace =
			graph_trace((struct trace_shape){ .big_endian = big_endian });

		add_btf(trace_metadata(trace));
		trace_event(trace, at(1), "funcgraph_entry", "func=0x1000", values);
		trace_event(trace, at(2), "funcgraph_entry", "func=0x2000", "args=3");
		trace_event(trace, at(3), "funcgraph_entry", "func=0x3000", values);
		expect(trace, NULL,
		       "             |  open_at(dfd=-100, name=0xabc0, two=(STRUCT)[0x1:0x2], "
		       "mode=0xff, ...) {\n"
		       "             |  open_at.part.0(dfd=3, ...) {\n"
		       "             |  open_at.isra.0(ffffff9c, abc0, 1, 2, 1ff, 6) {\n");
		trace_free(trace);
	}
}

/* Unbounded, either event would give megabytes from a page, and gigabytes from a large one. */
static void a_small_record_cannot_ask_for_endless_text(void **state TC_UNUSED)
{
	enum {
		REPEATS = 400
	};
	TC_AUTO_BUF struct tc_buf name = { 0 }, stack = { 0 }, overlapping = { 0 };
	struct trace_builder *trace = trace_new((struct trace_shape){ 0 });
	uint8_t record[4000] = { 0xe7, 0x03 };
	TC_AUTO_FREE char *text = NULL;
	struct tc_error err;

	tc_buf_fill(&name, 'x', 20000);
	trace_symbol(trace, 0x1000, tc_buf_text(&name));
	tc_buf_add_text(&stack, "caller=0x1000");
	tc_buf_add_text(&overlapping, "name: wide\nID: 999\nformat:\n");
	for (int i = 0; i < REPEATS; i++) {
		tc_buf_add_text(&stack, ",0x1000");
		tc_buf_printf(&overlapping, "field:long all%d[]; offset:8; size:0;\n", i);
	}
	trace_event(trace, at(1), "kernel_stack", tc_buf_text(&stack));
	tc_metadata_add_format(trace_metadata(trace), "wide", overlapping.data, overlapping.size,
			       &err);
	trace_record(trace, 0, 2, record, sizeof(record));
	text = bodies(trace, NULL);
	assert_in_range(strlen(text), 2 * TC_MOST_TEXT, 3 * TC_MOST_TEXT);
	trace_free(trace);
}

static void times_are_as_printf_gives_them(void **state TC_UNUSED)
{
	unsigned int seed = 1;

	for (int i = 0; i < 20000; i++) {
		const uint64_t bits = (uint64_t)rand_r(&seed) << 31 | (uint64_t)rand_r(&seed);
		const unsigned long long time = bits >> i % 62, rounded = (time + 500) / 1000;
		TC_AUTO_BUF struct tc_buf got = { 0 }, wanted = { 0 };

		tc_add_time(&got, time, true, false);
		tc_add_time(&got, time, true, true);
		tc_add_time(&got, time, false, false);
		tc_buf_printf(&wanted, " %5llu.%06llu %5llu.%09llu%12llu", rounded / 1000000,
			      rounded % 1000000, time / 1000000000, time % 1000000000, time);
		assert_string_equal(tc_buf_text(&got), tc_buf_text(&wanted));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(return_values_are_errors_or_hex),
		cmocka_unit_test(arguments_take_names_and_types_from_btf),
		cmocka_unit_test(a_small_record_cannot_ask_for_endless_text),
		cmocka_unit_test(times_are_as_printf_gives_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

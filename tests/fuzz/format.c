/*
 * The format compiler and evaluator. An input is a byte of switches, then a format file, a table of
 * the kernel's strings and a record, with a NUL after each text. The record also serves as BTF.
 * Beyond not crashing, the quick steps must give the same text as the general way.
 */
#include "render/format/run.h"
#include "render/program.h"

static const char symbols[] = "0000000000001000 T first\n0000000000001100 t second\t[module]\n"
			      "ffffffff81000000 T _text\nffffffffffffff00 T last\n";

static void run_both_ways(const struct tc_program *program, const uint8_t *data, uint32_t size)
{
	TC_AUTO_BUF struct tc_buf quick = { 0 }, general = { 0 };
	struct run run;

	tc_program_run(program, data, size, &quick);
	start_run(&run, program, data, size, &general);
	tc_fmt_print(&run, program->pieces);
	if (general.size < TC_MOST_TEXT && strcmp(tc_buf_text(&quick), tc_buf_text(&general)) != 0)
		abort();
}

static const char *take_text(const char **rest, const char *end)
{
	const char *text = *rest;

	*rest = TC_MIN(text + strlen(text) + 1, end);
	return text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata meta = { .long_size = 8 };
	TC_AUTO(tc_format_free) struct tc_format format = { 0 };
	TC_AUTO_BUF struct tc_buf input = { 0 };
	struct tc_program *program = NULL;
	const char *rest, *end, *text;
	struct tc_catalog *catalog;
	struct tc_error err;

	tc_buf_add(&input, data, size);
	if (size < 2 || !input.data)
		return 0;
	rest = tc_buf_text(&input) + 1;
	end = input.data + size;
	text = take_text(&rest, end);
	tc_buf_add_text(&meta.parts[TC_PART_PRINTK], take_text(&rest, end));
	tc_buf_add_text(&meta.parts[TC_PART_KALLSYMS], symbols);
	tc_buf_add(&meta.parts[TC_PART_BTF], rest, (size_t)(end - rest));

	catalog = tc_catalog_new(&meta, NULL, &err);
	if (tc_format_parse(&format, "fuzz", text, data[0] & 1, data[0] & 2 ? 4 : 8, &err) == 0)
		program = tc_program_compile_styled(
			catalog, &format, format.print_fmt,
			data[0] & 4 ? TC_STYLE_UPSTREAM : TC_STYLE_KERNEL, &err);
	/* The record ends where the input does, so that the sanitizer sees any read past it. */
	if (program)
		run_both_ways(program, data + (rest - input.data), (uint32_t)(end - rest));
	tc_program_free(program);
	tc_catalog_free(catalog);
	return 0;
}

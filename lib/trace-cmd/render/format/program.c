#include "render/program.h"

#include <stdio.h>

#include "render/format/compiler.h"
#include "render/format/run.h"

#define MOST_QUOTE_TRIES 8

void tc_program_free(struct tc_program *program)
{
	if (!program)
		return;
	tc_fmt_free_memory(program);
	tc_buf_free(&program->constants);
	tc_strings_free(&program->gaps);
	free(program->steps.items);
	free(program);
}

const struct tc_strings *tc_program_gaps(const struct tc_program *program)
{
	return &program->gaps;
}

bool tc_program_field_conversion(const struct tc_program *program, const struct tc_field *field,
				 char conversion[TC_CONVERSION_SIZE])
{
	for (const struct piece *piece = program->pieces; piece; piece = piece->next) {
		const char *start =
			program->constants.data + piece->literal.offset + piece->literal.size;
		struct conversion how;
		const char *end;

		if (!piece->value || piece->value->field != field || piece->width ||
		    piece->precision)
			continue;
		end = tc_fmt_read_conversion(start + 1, program->kernel.long_size, &how);
		if (piece->literal.size >= 2 && memcmp(start - 2, "0x", 2) == 0)
			start -= 2;
		return snprintf(conversion, TC_CONVERSION_SIZE, "%.*s", (int)(end - start), start) <
		       TC_CONVERSION_SIZE;
	}
	return false;
}

/* If QUOTE is given, the format string runs up to it, with no escapes. */
static struct text read_format_string(struct compiler *c, const char *quote)
{
	if (quote) {
		tc_buf_add(&c->program->constants, c->source + 1, (size_t)(quote - c->source - 1));
		c->lexer = tc_fmt_lexer(quote + 1);
		return tc_fmt_end_text(c, 0);
	}
	c->lexer = tc_fmt_lexer(c->source);
	if (*c->lexer.token.text != '"')
		tc_fmt_fail(c, "expected a format string");
	return tc_fmt_read_literal(c)->text;
}

static int translate(struct compiler *c, const char *quote)
{
	struct tc_program *program = c->program;
	struct text string;

	if (setjmp(c->failure))
		return -1;
	string = read_format_string(c, quote);
	c->arguments = c->lexer.token.text;
	program->pieces = tc_fmt_read_pieces(c, string);
	/* Spare arguments do no harm, unless the string's end is itself a guess. */
	while (take(c, ",") && !quote && c->lexer.token.kind != TOKEN_END)
		tc_fmt_read_argument(c);
	if (c->lexer.token.kind != TOKEN_END)
		tc_fmt_fail(c, "expected ',' or the end");

	tc_buf_fill(&program->constants, '\0', COPY_SIZE);
	if (tc_buf_check(&program->constants, c->err))
		return -1;
	return tc_fmt_plan_steps(program, c->err);
}

static struct tc_program *compile(struct tc_catalog *catalog, const struct tc_format *format,
				  const char *source, const char *quote, enum tc_style style,
				  struct tc_error *err)
{
	struct compiler c = { .catalog = catalog, .format = format, .source = source, .err = err };
	int failed;

	c.program = tc_allocate(sizeof(*c.program), err);
	if (!c.program)
		return NULL;
	c.program->whole_size = TC_COMMON_SIZE;
	c.program->kernel = (struct traced_kernel){
		.big_endian = format->big_endian,
		.long_size = format->long_size,
		.time = TC_ANY_TIME,
		/* The kernel prints its tracer's own events by hand, and leaves modules out. */
		.names_modules = style == TC_STYLE_KERNEL && strcmp(format->system, "ftrace") != 0,
		.upstream_style = style == TC_STYLE_UPSTREAM,
	};
	failed = translate(&c, quote);
	tc_fmt_free_enums(&c.enums);
	if (!failed)
		return c.program;
	tc_program_free(c.program);
	return NULL;
}

/*
 * Most events' format strings come with their quotes unescaped, so one that is not C may still end
 * at a later quote. The error that is kept is that of the plain reading.
 */
struct tc_program *tc_program_compile_styled(struct tc_catalog *catalog,
					     const struct tc_format *format, const char *print_fmt,
					     enum tc_style style, struct tc_error *err)
{
	const char *quote = print_fmt;
	struct tc_program *program;
	struct tc_error ignored;

	if (strlen(print_fmt) > MOST_FORMAT_SIZE) {
		tc_error_set(err, E2BIG, "the format is longer than %d KiB",
			     (int)(MOST_FORMAT_SIZE / TC_KIB));
		return NULL;
	}
	program = compile(catalog, format, print_fmt, NULL, style, err);
	for (int tries = 0; !program && *print_fmt == '"' && tries < MOST_QUOTE_TRIES; tries++) {
		quote = strstr(quote + 1, "\",");
		if (!quote)
			break;
		program = compile(catalog, format, print_fmt, quote, style, &ignored);
	}
	return program;
}

struct tc_program *tc_program_compile(struct tc_catalog *catalog, const struct tc_format *format,
				      struct tc_error *err)
{
	return tc_program_compile_styled(catalog, format, format->print_fmt, TC_STYLE_KERNEL, err);
}

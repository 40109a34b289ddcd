#include "render/format/compiler.h"

#include <stdio.h>

#define BLOCK_SIZE (16 * TC_KIB)

struct block {
	struct block *next;
	size_t used, size;
	_Alignas(uint64_t) char bytes[];
};

void tc_fmt_fail(struct compiler *c, const char *format, ...)
{
	const char *rest = c->lexer.token.text;
	size_t shown = 0;
	char reason[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	while (shown < 24 && rest[shown] >= ' ' && rest[shown] <= '~')
		shown++;
	if (shown)
		tc_error_set(c->err, EINVAL, "%s, before `%.*s`", reason, (int)shown, rest);
	else if (*rest)
		tc_error_set(c->err, EINVAL, "%s, before byte 0x%02x", reason, (uint8_t)*rest);
	else
		tc_error_set(c->err, EINVAL, "%s, at the format's end", reason);
	longjmp(c->failure, 1);
}

void *tc_fmt_allocate(struct compiler *c, size_t size)
{
	struct block *block = c->program->memory;

	size += -size % sizeof(uint64_t);
	if (!block || block->size - block->used < size) {
		const size_t room = TC_MAX(size, BLOCK_SIZE);

		block = calloc(1, sizeof(*block) + room);
		if (!block)
			tc_fmt_fail(c, "out of memory");
		block->size = room;
		block->next = c->program->memory;
		c->program->memory = block;
	}
	block->used += size;
	return block->bytes + block->used - size;
}

void tc_fmt_free_memory(struct tc_program *program)
{
	for (struct block *block; (block = program->memory); free(block))
		program->memory = block->next;
}

void *tc_fmt_grow(struct compiler *c, void *items, size_t count, size_t item_size)
{
	void *larger;

	if (count & (count - 1))
		return items;
	larger = tc_fmt_allocate(c, TC_MAX(2 * count, 1) * item_size);
	return count ? memcpy(larger, items, count * item_size) : larger;
}

struct text tc_fmt_end_text(struct compiler *c, size_t start)
{
	struct tc_buf *constants = &c->program->constants;

	tc_buf_add_char(constants, '\0');
	if (constants->failed)
		tc_fmt_fail(c, "out of memory");
	return (struct text){ (uint32_t)start, (uint32_t)strlen(constants->data + start) };
}

void tc_fmt_note_gap(struct compiler *c, const char *missing)
{
	struct tc_strings *gaps = &c->program->gaps;

	if (missing && gaps->count < MOST_PRINTS && !tc_strings_contain(gaps, missing) &&
	    tc_strings_add(gaps, missing, c->err))
		tc_fmt_fail(c, "out of memory");
}

void tc_fmt_count_print(struct compiler *c)
{
	if (++c->print_count > MOST_PRINTS)
		tc_fmt_fail(c, "there are more than %d conversions and calls", MOST_PRINTS);
}

void tc_fmt_descend(struct compiler *c)
{
	if (++c->depth > MOST_DEPTH)
		tc_fmt_fail(c, "the nesting is deeper than %d", MOST_DEPTH);
}

void tc_fmt_expect(struct compiler *c, const char *text)
{
	if (!take(c, text))
		tc_fmt_fail(c, "expected '%s'", text);
}

const char *tc_fmt_expect_name(struct compiler *c)
{
	const struct token token = c->lexer.token;

	if (token.kind != TOKEN_NAME)
		tc_fmt_fail(c, "expected a name");
	tc_fmt_advance(&c->lexer);
	return memcpy(tc_fmt_allocate(c, token.size + 1), token.text, token.size);
}

void tc_fmt_skip_brackets(struct compiler *c)
{
	int open = 0;

	do {
		if (c->lexer.token.kind == TOKEN_END)
			tc_fmt_fail(c, "a bracket is never closed");
		open += comes_next(c, "(") || comes_next(c, "{");
		open -= comes_next(c, ")") || comes_next(c, "}");
		tc_fmt_advance(&c->lexer);
	} while (open > 0);
}

/* One run of a program on one record. All that changes is here, on the caller's stack. */
#pragma once

#include "render/format/tree.h"

#define SCRATCH_SIZE 8192

struct run {
	const struct tc_program *program;
	struct traced_kernel kernel; /* the program's, at the event's time */
	const uint8_t *data;
	uint32_t size;
	struct tc_buf *out;
	size_t start; /* of the event's text */
	bool unknown; /* the value being found rests on something that no file holds */
	bool in_scratch;
	uint32_t scratch_size;
	uint64_t locals[MOST_LOCALS];
	uint8_t scratch[SCRATCH_SIZE]; /* where the kernel's helpers leave their text */
};

/* The arrays are written before they are read, and too large to clear for each event. */
static inline void start_run(struct run *run, const struct tc_program *program, const uint8_t *data,
			     uint32_t size, struct tc_buf *out)
{
	run->program = program;
	run->kernel = program->kernel;
	run->data = data;
	run->size = TC_MIN(size, VIEW_MASK);
	run->out = out;
	run->start = out->size;
	run->unknown = run->in_scratch = false;
	run->scratch_size = 0;
}

static inline bool text_is_too_long(const struct run *run)
{
	return run->out->size - run->start > TC_MOST_TEXT;
}

/* evaluate.c */
uint64_t tc_fmt_evaluate(struct run *run, const struct node *node);
/* For a node from OP_ADD to OP_LESS_OR_EQUAL. False after a division by zero. */
bool tc_fmt_calculate(const struct node *node, uint64_t left, uint64_t right, uint64_t *result);
/* The bytes that a view leads to; `data` is NULL for any other value. */
struct tc_bytes tc_fmt_resolve(const struct run *run, uint64_t view);

/* print.c */
void tc_fmt_print(struct run *run, const struct piece *pieces);
/* The conversion alone, without the literal before it. */
void tc_fmt_print_conversion(struct run *run, const struct piece *piece);

/* helpers.c: appends the text of a node that makes text. */
void tc_fmt_run_helper(struct run *run, const struct node *node);

/* names.c */
/* Fills the zeroed sieves of a table. */
void tc_fmt_fill_sieves(const struct node *node);
size_t tc_fmt_names_room(const struct node *node);
/* For OP_FLAGS and OP_SYMBOLIC, with that much room at AT. */
char *tc_fmt_put_names(char *at, const char *constants, const struct node *node, uint64_t value);

/* Needs COPY_SIZE bytes of room beyond the text. */
static inline char *put_text(char *at, const char *constants, struct text text)
{
	memcpy(at, constants + text.offset, COPY_SIZE);
	if (TC_UNLIKELY(text.size > COPY_SIZE))
		memcpy(at, constants + text.offset, text.size);
	return at + text.size;
}

/* steps.c: chooses the quickest way through each of the program's pieces. */
int tc_fmt_plan_steps(struct tc_program *program, struct tc_error *err);

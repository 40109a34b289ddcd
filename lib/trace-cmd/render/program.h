/* An event's `print fmt`, compiled once and then run on raw records. */
#pragma once

#include "event/catalog.h"

struct tc_program;

/* NULL if the format cannot be evaluated; the error says where and why. */
struct tc_program *tc_program_compile(struct tc_catalog *catalog, const struct tc_format *format,
				      struct tc_error *err);

enum tc_style {
	TC_STYLE_KERNEL,
	/*
	 * The same values in upstream's spelling: "0x" before %p, "(nil)", %pS without size or
	 * module.
	 */
	TC_STYLE_UPSTREAM,
};

/* As above, for any text in the syntax of a print fmt, such as a plugin's own layout. */
struct tc_program *tc_program_compile_styled(struct tc_catalog *catalog,
					     const struct tc_format *format, const char *print_fmt,
					     enum tc_style style, struct tc_error *err);
void tc_program_free(struct tc_program *program);

/*
 * Appends the text of the record, whose event has this TIME. Any bytes are safe to pass, and any
 * number of threads may run it.
 */
void tc_program_run_at(const struct tc_program *program, const uint8_t *data, uint32_t size,
		       uint64_t time, struct tc_buf *out);

/* Without a time, an address that several modules held in turn has no name. */
static inline void tc_program_run(const struct tc_program *program, const uint8_t *data,
				  uint32_t size, struct tc_buf *out)
{
	tc_program_run_at(program, data, size, TC_ANY_TIME, out);
}

/*
 * Lends the names of what the format uses and the trace does not hold: kernel variables,
 * enumerators and structures, and functions as "name()". A value that rests on one prints as "?".
 */
const struct tc_strings *tc_program_gaps(const struct tc_program *program);

#define TC_CONVERSION_SIZE 32

/*
 * Copies the first conversion that is applied to FIELD itself, casts aside, with any "0x" before
 * it: "0x%08lx". False if there is none, or it takes a width from an argument.
 */
bool tc_program_field_conversion(const struct tc_program *program, const struct tc_field *field,
				 char conversion[TC_CONVERSION_SIZE]);

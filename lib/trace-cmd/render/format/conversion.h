/* The conversions of the kernel's vsnprintf, which differ in small ways from those of C. */
#pragma once

#include "event/catalog.h"

#define MOST_WIDTH 4096
#define NOT_GIVEN (-1)

struct conversion {
	char letter;	   /* one of "diuxXocsp%" */
	char extension[8]; /* the letters and digits that follow %p */
	uint8_t size;	   /* of the argument, in bytes */
	bool left, plus, space, alternate, zero;
	bool star_width, star_precision;
	bool bare_zero; /* %#x gives "0", as in C */
	int32_t width, precision;
};

/* What the text of a value depends on, beside the value. */
struct traced_kernel {
	bool big_endian;
	uint8_t long_size;
	bool names_modules; /* a module's symbol is followed by "[module]" */
	bool upstream_style;
	const struct tc_symbols *symbols;
	uint64_t time;			       /* of the event, since modules come and go */
	const struct tc_printk_entry *strings; /* its constant strings, in address order */
	size_t string_count;
};

/* Reads what follows a '%'. Gives the rest of the format, or NULL if the kernel would refuse it. */
const char *tc_fmt_read_conversion(const char *text, uint8_t long_size, struct conversion *how);
/* For the values of stars. */
void tc_fmt_set_width(struct conversion *how, int32_t width);
void tc_fmt_set_precision(struct conversion *how, int32_t precision);

void tc_fmt_add_integer(struct tc_buf *out, const struct conversion *how, uint64_t value);
/* Applies the precision and width of a string to the text from START on. */
void tc_fmt_fit_text(struct tc_buf *out, size_t start, const struct conversion *how);

static inline bool conversion_is_signed(const struct conversion *how)
{
	return how->letter == 'd' || how->letter == 'i';
}

static inline bool conversion_is_bare(const struct conversion *how)
{
	return how->width == NOT_GIVEN && how->precision == NOT_GIVEN && !how->star_width &&
	       !how->star_precision;
}

/* The %p family, in pointer.c. */
enum pointer_use {
	POINTER_ADDRESS, /* prints the address */
	POINTER_SYMBOL,
	POINTER_ERROR,
	POINTER_BYTES,	/* prints what it points to */
	POINTER_OBJECT, /* follows the kernel's own structures or tables */
};

enum pointer_use tc_fmt_pointer_use(const struct conversion *how);
/* For the first three uses. */
void tc_fmt_add_pointer(struct tc_buf *out, const struct traced_kernel *kernel,
			const struct conversion *how, uint64_t address);
/*
 * EXTENSION is what follows %p. Two second letters are for our own layouts: 'n' names no module,
 * and 'x' also puts no "0x" before an address that has no name.
 */
void tc_fmt_add_symbol(struct tc_buf *out, const struct traced_kernel *kernel,
		       const char *extension, uint64_t address);
/* False, with nothing added, if BYTES are too few. */
bool tc_fmt_add_pointee(struct tc_buf *out, const struct traced_kernel *kernel,
			const struct conversion *how, struct tc_bytes bytes);
/* The same for %pI and %pi, in network.c. */
bool tc_fmt_add_ip(struct tc_buf *out, const char *extension, bool big_endian,
		   struct tc_bytes bytes);

/* Pairs of hexadecimal digits. SEPARATOR may be 0. */
void tc_fmt_add_hex_bytes(struct tc_buf *out, struct tc_bytes bytes, char separator);
/* The kernel's bitmap, in groups of 32 bits. BYTES holds whole longs that cover BITS. */
void tc_fmt_add_bitmap(struct tc_buf *out, const struct traced_kernel *kernel, const uint8_t *bytes,
		       uint32_t bits);
/* Lends a constant string of the kernel's, or NULL. */
const char *tc_fmt_find_kernel_string(const struct traced_kernel *kernel, uint64_t address);
/* Where the trace lacks the string, its address is shown. */
void tc_fmt_add_kernel_string(struct tc_buf *out, const struct traced_kernel *kernel,
			      uint64_t address);

/* The text of a trace_printk, from its format's address and packed arguments, in bprint.c. */
void tc_fmt_add_bprint(struct tc_buf *out, const struct traced_kernel *kernel, uint64_t format,
		       struct tc_bytes arguments);

/* The meaning of a SCSI command block, in scsi.c. */
void tc_fmt_add_scsi_command(struct tc_buf *out, struct tc_bytes bytes);

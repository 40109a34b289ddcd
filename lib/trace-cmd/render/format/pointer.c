/* The kernel's %p family. Addresses appear as they do with the option hash-ptr off. */
#include <ctype.h>

#include "base/errno_names.h"
#include "render/format/conversion.h"
#include "render/number.h"

#define MOST_HEX_BYTES 64

enum pointer_use tc_fmt_pointer_use(const struct conversion *how)
{
	const char variant = how->extension[0];

	if (!variant)
		return POINTER_ADDRESS;
	if (strchr("SsBFf", variant))
		return POINTER_SYMBOL;
	if (strchr("hbMmIiUaEN4", variant))
		return POINTER_BYTES;
	if (strchr("RrVdDtCgGOAku", variant))
		return POINTER_OBJECT;
	return variant == 'e' ? POINTER_ERROR : POINTER_ADDRESS;
}

static char *put_prefixed_hex(char *at, char before, uint64_t value)
{
	*at++ = before;
	*at++ = '0';
	*at++ = 'x';
	return tc_put_hex(at, value);
}

void tc_fmt_add_symbol(struct tc_buf *out, const struct traced_kernel *kernel,
		       const char *extension, uint64_t address)
{
	const char variant = extension[0];
	struct tc_symbol symbol;
	char *at;

	/* %pB names the call before a return address. */
	if (!tc_symbols_find_at(kernel->symbols, address - (variant == 'B'), kernel->time,
				&symbol)) {
		tc_buf_add_text(out, extension[1] == 'x' ? "" : "0x");
		tc_add_hex(out, address);
		return;
	}
	at = tc_buf_reserve(out, symbol.name_size + symbol.module_size + 3 * TC_NUMBER_ROOM);
	if (!at)
		return;
	at = mempcpy(at, symbol.name, symbol.name_size);
	if (variant != 's' && variant != 'f') {
		at = put_prefixed_hex(at, '+', address - symbol.address);
		if (!kernel->upstream_style && symbol.size && !symbol.ends_module &&
		    symbol.size <= TC_MOST_SYMBOL_SIZE)
			at = put_prefixed_hex(at, '/', symbol.size);
	}
	if (symbol.module_size && kernel->names_modules && extension[1] != 'n') {
		at = mempcpy(mempcpy(at, " [", 2), symbol.module, symbol.module_size);
		*at++ = ']';
	}
	tc_buf_commit(out, at);
}

/* The error number that an address stands for, or 0. */
static int error_in(const struct traced_kernel *kernel, uint64_t address)
{
	return tc_error_of_result(tc_sign_extend(address, kernel->long_size));
}

static void add_error(struct tc_buf *out, int error)
{
	const char *name = tc_code_name(error);

	tc_buf_add_char(out, '-');
	if (name)
		tc_buf_add_text(out, name);
	else
		tc_add_signed(out, error);
}

void tc_fmt_add_pointer(struct tc_buf *out, const struct traced_kernel *kernel,
			const struct conversion *how, uint64_t address)
{
	const enum pointer_use use = tc_fmt_pointer_use(how);
	const size_t start = out->size;
	struct conversion hex = *how;

	address &= UINT64_MAX >> (64 - 8 * kernel->long_size);
	if (use == POINTER_SYMBOL) {
		tc_fmt_add_symbol(out, kernel, how->extension, address);
		tc_fmt_fit_text(out, start, how);
	} else if (use == POINTER_ERROR && error_in(kernel, address)) {
		add_error(out, error_in(kernel, address));
		tc_fmt_fit_text(out, start, how);
	} else if (kernel->upstream_style && !address) {
		tc_buf_add_text(out, "(nil)");
		tc_fmt_fit_text(out, start, how);
	} else {
		hex.letter = 'x';
		hex.alternate |= kernel->upstream_style;
		if (hex.width == NOT_GIVEN && !kernel->upstream_style) {
			hex.width = 2 * kernel->long_size;
			hex.zero = true;
		}
		tc_fmt_add_integer(out, &hex, address);
	}
}

const char *tc_fmt_find_kernel_string(const struct traced_kernel *kernel, uint64_t address)
{
	const struct tc_printk_entry *entry = kernel->strings;

	for (size_t left = kernel->string_count; left > 1; left -= left / 2)
		entry += entry[left / 2].address <= address ? left / 2 : 0;
	return kernel->string_count && entry->address == address ? entry->text : NULL;
}

void tc_fmt_add_kernel_string(struct tc_buf *out, const struct traced_kernel *kernel,
			      uint64_t address)
{
	const char *text = tc_fmt_find_kernel_string(kernel, address);

	if (!address)
		text = "(null)";
	else if (!text && (address < 4096 || error_in(kernel, address)))
		text = "(efault)";
	if (text) {
		tc_buf_add_text(out, text);
		return;
	}
	tc_buf_add_text(out, "?(0x");
	tc_add_hex(out, address);
	tc_buf_add_char(out, ')');
}

void tc_fmt_add_hex_bytes(struct tc_buf *out, struct tc_bytes bytes, char separator)
{
	char *at = tc_buf_reserve(out, 3 * (size_t)bytes.size + TC_NUMBER_ROOM);

	if (!at)
		return;
	for (uint32_t i = 0; i < bytes.size; i++) {
		if (i && separator)
			*at++ = separator;
		at = tc_put_hex_padded(at, bytes.data[i], 2);
	}
	tc_buf_commit(out, at);
}

/* The 32 bits from FIRST, a multiple of 32. */
static uint32_t bitmap_group(const struct traced_kernel *kernel, const uint8_t *bytes,
			     uint32_t first)
{
	const uint32_t long_bits = 8U * kernel->long_size;

	return (uint32_t)(tc_load(bytes + first / long_bits * kernel->long_size, kernel->long_size,
				  kernel->big_endian) >>
			  first % long_bits);
}

void tc_fmt_add_bitmap(struct tc_buf *out, const struct traced_kernel *kernel, const uint8_t *bytes,
		       uint32_t bits)
{
	while (bits) {
		const uint32_t count = (bits - 1) % 32 + 1;

		bits -= count;
		tc_add_hex_padded(out,
				  bitmap_group(kernel, bytes, bits) & UINT32_MAX >> (32 - count),
				  (count + 3) / 4);
		if (bits)
			tc_buf_add_char(out, ',');
	}
}

static bool bit_is_set(const struct traced_kernel *kernel, const uint8_t *bytes, uint32_t bit)
{
	return bitmap_group(kernel, bytes, bit & ~31U) >> bit % 32 & 1;
}

static void add_bit_ranges(struct tc_buf *out, const struct traced_kernel *kernel,
			   const uint8_t *bytes, uint32_t bits)
{
	const char *separator = "";

	for (uint32_t bit = 0; bit < bits; bit++) {
		const uint32_t first = bit;

		if (!bit_is_set(kernel, bytes, bit))
			continue;
		while (bit + 1 < bits && bit_is_set(kernel, bytes, bit + 1))
			bit++;
		tc_buf_add_text(out, separator);
		tc_add_unsigned(out, first);
		if (bit > first) {
			tc_buf_add_char(out, '-');
			tc_add_unsigned(out, bit);
		}
		separator = ",";
	}
}

static bool add_bits(struct tc_buf *out, const struct traced_kernel *kernel,
		     const struct conversion *how, struct tc_bytes bytes)
{
	const uint32_t bits = (uint32_t)TC_MAX(how->width, 0);

	if (bits > 8 * (uint64_t)(bytes.size - bytes.size % kernel->long_size))
		return false;
	if (how->extension[1] == 'l')
		add_bit_ranges(out, kernel, bytes.data, bits);
	else
		tc_fmt_add_bitmap(out, kernel, bytes.data, bits);
	return true;
}

static bool add_mac(struct tc_buf *out, const char *extension, struct tc_bytes bytes)
{
	const char separator = extension[1] == 'F' ? '-' : ':';
	uint8_t ordered[6];

	if (bytes.size < sizeof(ordered))
		return false;
	for (size_t i = 0; i < sizeof(ordered); i++)
		ordered[i] = bytes.data[extension[1] == 'R' ? sizeof(ordered) - 1 - i : i];
	tc_fmt_add_hex_bytes(out, (struct tc_bytes){ ordered, sizeof(ordered) },
			     extension[0] == 'M' ? separator : '\0');
	return true;
}

static bool add_uuid(struct tc_buf *out, char variant, struct tc_bytes bytes)
{
	static const uint8_t little_endian[8] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	const bool swapped = variant == 'l' || variant == 'L';
	const size_t start = out->size;

	if (bytes.size < 16)
		return false;
	for (size_t i = 0; i < 16; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			tc_buf_add_char(out, '-');
		tc_add_hex_padded(out, bytes.data[swapped && i < 8 ? little_endian[i] : i], 2);
	}
	for (size_t at = start; (variant == 'B' || variant == 'L') && at < out->size; at++)
		out->data[at] = (char)toupper(out->data[at]);
	return true;
}

/* A physical address or a set of features, which is as wide as the field that holds it. */
static bool add_wide_hex(struct tc_buf *out, bool big_endian, struct tc_bytes bytes)
{
	const unsigned int size = bytes.size >= 8 ? 8 : 4;

	if (bytes.size < size)
		return false;
	tc_buf_add_text(out, "0x");
	tc_add_hex_padded(out, tc_load(bytes.data, size, big_endian), 2 * size);
	return true;
}

static bool add_fourcc(struct tc_buf *out, bool big_endian, struct tc_bytes bytes)
{
	const uint32_t big_endian_mark = UINT32_C(1) << 31;
	uint32_t code;

	if (bytes.size < 4)
		return false;
	code = tc_load32(bytes.data, big_endian);
	for (unsigned int shift = 0; shift < 32; shift += 8) {
		const uint8_t c = (uint8_t)((code & ~big_endian_mark) >> shift);

		tc_buf_add_char(out, c >= ' ' && c <= '~' ? (char)c : '.');
	}
	tc_buf_add_text(out, code & big_endian_mark ? " big-endian (0x" : " little-endian (0x");
	tc_add_hex_padded(out, code, 8);
	tc_buf_add_char(out, ')');
	return true;
}

/* RULES are the letters after %pE. */
static void add_escaped_byte(struct tc_buf *out, const char *rules, uint8_t c)
{
	static const char special[] = "\n\r\t\v\f\\\a\033\"", letters[] = "nrtvf\\ae\"0";
	static const char rule_of[] = "sssssccccn";
	const size_t index = (size_t)(strchrnul(special, c) - special);
	const bool is_special = special[index] == (char)c, any = strchr(rules, 'a');
	const bool passes = strchr(rules, 'p') && ((c >= ' ' && c <= '~') || c >= 0xa0);

	if (!passes && is_special && (any || strchr(rules, rule_of[index]))) {
		tc_buf_add(out, (const char[]){ '\\', letters[index] }, 2);
	} else if (!passes && (any || strchr(rules, 'o'))) {
		tc_buf_add_char(out, '\\');
		tc_add_unsigned_padded(out, (c >> 6) * 100U + (c >> 3 & 7) * 10U + (c & 7), 3, '0');
	} else if (!passes && strchr(rules, 'h')) {
		tc_buf_add_text(out, "\\x");
		tc_add_hex_padded(out, c, 2);
	} else {
		tc_buf_add_char(out, (char)c);
	}
}

/* For %ph and %pE, whose width is a count of bytes. */
static bool add_counted(struct tc_buf *out, const struct conversion *how, struct tc_bytes bytes)
{
	const char *variant = how->extension + 1;
	uint32_t count = how->width == NOT_GIVEN ? 1 : (uint32_t)how->width;

	if (how->extension[0] == 'h')
		count = TC_MIN(count, MOST_HEX_BYTES);
	if (count > bytes.size)
		return false;
	bytes.size = count;
	if (how->extension[0] == 'h') {
		tc_fmt_add_hex_bytes(out, bytes,
				     *variant == 'C'   ? ':'
				     : *variant == 'D' ? '-'
				     : *variant == 'N' ? '\0'
						       : ' ');
		return true;
	}
	for (uint32_t i = 0; i < count; i++)
		add_escaped_byte(out, *variant ? variant : "ap", bytes.data[i]);
	return true;
}

bool tc_fmt_add_pointee(struct tc_buf *out, const struct traced_kernel *kernel,
			const struct conversion *how, struct tc_bytes bytes)
{
	const char *extension = how->extension;
	const size_t start = out->size;
	bool added;

	switch (extension[0]) {
	case 'h':
	case 'E':
		return add_counted(out, how, bytes);
	case 'b':
		return add_bits(out, kernel, how, bytes);
	case 'a':
	case 'N':
		return add_wide_hex(out, kernel->big_endian, bytes);
	case 'M':
	case 'm':
		added = add_mac(out, extension, bytes);
		break;
	case 'U':
		added = add_uuid(out, extension[1], bytes);
		break;
	case '4':
		added = strcmp(extension, "4cc") == 0 && add_fourcc(out, kernel->big_endian, bytes);
		break;
	default:
		added = tc_fmt_add_ip(out, extension, kernel->big_endian, bytes);
		break;
	}
	if (added)
		tc_fmt_fit_text(out, start, how);
	return added;
}

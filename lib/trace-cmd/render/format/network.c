/* Internet and socket addresses: %pI4, %pI6, %pIS and their lower-case forms. */
#include "render/format/conversion.h"
#include "render/number.h"

/* The kernel's numbers, which are the same on every architecture. */
#define FAMILY_IPV4 2
#define FAMILY_IPV6 10

static void add_ipv4(struct tc_buf *out, const uint8_t *address, bool padded, bool reversed)
{
	for (int i = 0; i < 4; i++) {
		if (i)
			tc_buf_add_char(out, '.');
		tc_add_unsigned_padded(out, address[reversed ? 3 - i : i], padded ? 3 : 0, '0');
	}
}

static void add_full_ipv6(struct tc_buf *out, const uint8_t *address, bool colons)
{
	for (int i = 0; i < 8; i++) {
		if (i && colons)
			tc_buf_add_char(out, ':');
		tc_add_hex_padded(out, tc_load16(address + 2 * i, true), 4);
	}
}

/* Mapped and ISATAP addresses end in an IPv4 one. */
static bool embeds_ipv4(const uint8_t *address)
{
	const uint32_t third = tc_load32(address + 8, true);

	return (!tc_load64(address, true) && third == 0xffff) || (third | 0x02000000) == 0x02005efe;
}

static void add_short_ipv6(struct tc_buf *out, const uint8_t *address)
{
	const int groups = embeds_ipv4(address) ? 6 : 8;
	int gap = -1, gap_size = 1;
	bool colon = false;

	for (int i = 0, zeros = 0; i < groups; i++) {
		zeros = tc_load16(address + 2 * i, true) ? 0 : zeros + 1;
		if (zeros > gap_size) {
			gap_size = zeros;
			gap = i + 1 - zeros;
		}
	}
	for (int i = 0; i < groups; i += i == gap ? gap_size : 1) {
		tc_buf_add_text(out, i == gap ? "::" : colon ? ":" : "");
		colon = i != gap;
		if (i != gap)
			tc_add_hex(out, tc_load16(address + 2 * i, true));
	}
	if (groups == 6) {
		tc_buf_add_text(out, colon ? ":" : "");
		add_ipv4(out, address + 12, false, false);
	}
}

static void add_ipv6(struct tc_buf *out, const char *extension, const uint8_t *address)
{
	if (extension[0] == 'I' && strchr(extension, 'c'))
		add_short_ipv6(out, address);
	else
		add_full_ipv6(out, address, extension[0] == 'I');
}

static void add_if_asked(struct tc_buf *out, const char *extension, char option, char mark,
			 uint32_t value)
{
	if (strchr(extension, option)) {
		tc_buf_add_char(out, mark);
		tc_add_unsigned(out, value);
	}
}

static void add_ipv6_socket(struct tc_buf *out, const char *extension, bool big_endian,
			    const uint8_t *socket)
{
	const bool brackets = strpbrk(extension, "pfs");

	tc_buf_add_text(out, brackets ? "[" : "");
	add_ipv6(out, extension, socket + 8);
	tc_buf_add_text(out, brackets ? "]" : "");
	add_if_asked(out, extension, 'p', ':', tc_load16(socket + 2, true));
	add_if_asked(out, extension, 'f', '/', tc_load32(socket + 4, true) & 0x0fffffff);
	add_if_asked(out, extension, 's', '%', tc_load32(socket + 24, big_endian));
}

bool tc_fmt_add_ip(struct tc_buf *out, const char *extension, bool big_endian,
		   struct tc_bytes bytes)
{
	const bool padded = extension[0] == 'i', is_socket = extension[1] == 'S';
	const bool reversed = strchr(extension, 'l') || (strchr(extension, 'h') && !big_endian);
	const uint16_t family = bytes.size >= 2 ? tc_load16(bytes.data, big_endian) : 0;

	if (extension[1] == '4' && bytes.size >= 4) {
		add_ipv4(out, bytes.data, padded, reversed);
	} else if (extension[1] == '6' && bytes.size >= 16) {
		add_ipv6(out, extension, bytes.data);
	} else if (is_socket && family == FAMILY_IPV4 && bytes.size >= 8) {
		add_ipv4(out, bytes.data + 4, padded, reversed);
		add_if_asked(out, extension, 'p', ':', tc_load16(bytes.data + 2, true));
	} else if (is_socket && family == FAMILY_IPV6 && bytes.size >= 28) {
		add_ipv6_socket(out, extension, big_endian, bytes.data);
	} else if (is_socket && family != FAMILY_IPV4 && family != FAMILY_IPV6) {
		tc_buf_add_text(out, "(einval)");
	} else {
		return false;
	}
	return true;
}

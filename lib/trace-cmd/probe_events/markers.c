#include "probe_events/markers.h"

#include <ctype.h>
#include <elf.h>
#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "debuginfo/names.h"
#include "debuginfo/registers.h"
#include "probe_events/fetch.h"
#include "probe_events/place.h"

#define LISTED_MARKERS_SIZE 400

bool tc_probe_means_marker(const struct tc_probe_point *point, const struct tc_elf_marker *marker)
{
	return fnmatch(point->marker, marker->name, 0) == 0 &&
	       (!point->provider || fnmatch(point->provider, marker->provider, 0) == 0);
}

int tc_probe_check_markers(const struct tc_probe_target *target, const struct tc_probe_point *point,
			   struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf names = { 0 };

	if (!target->program)
		return tc_fail(err, EINVAL, "%s is an SDT marker: give its program with -x",
			       point->text);
	for (size_t i = 0; i < target->code->markers.count; i++) {
		const struct tc_elf_marker *marker = &target->code->markers.items[i];

		if (tc_probe_means_marker(point, marker))
			return 0;
		if (names.size < LISTED_MARKERS_SIZE)
			tc_buf_printf(&names, " %%sdt_%s:%s", marker->provider, marker->name);
	}
	tc_error_set(err, ENOENT, "%s has no SDT marker %s", target->program, point->text);
	return tc_hint(err, "It has%s.", names.size ? tc_buf_text(&names) : " none");
}

/* The kernel knows each by one name, whatever part of it the assembler meant. */
static bool add_x86_register(const char *name, struct tc_buf *out)
{
	const char *core = name + (name[0] == 'e' || name[0] == 'r');

	if (tc_has_form(core, "[abcd][xl]")) {
		tc_buf_printf(out, "%%%cx", core[0]);
		return true;
	}
	if (tc_has_form(core, "([sd]i|[bs]p)l?")) {
		tc_buf_printf(out, "%%%.2s", core);
		return true;
	}
	return tc_has_form(name, "r[0-9]+[dwb]?") &&
	       tc_register_name(EM_X86_64, (unsigned)strtoul(name + 1, NULL, 10), out);
}

static bool add_register(uint16_t machine, const char *name, struct tc_buf *out)
{
	const bool x86 = machine == EM_X86_64 || machine == EM_386;

	name += name[0] == '%';
	if (x86)
		return add_x86_register(name, out);
	if (tc_has_form(name, "[rxw]?[0-9]+"))
		return tc_register_name(
			machine, (unsigned)strtoul(name + strspn(name, "rxw"), NULL, 10), out);
	tc_buf_printf(out, "%%%s", name);
	return tc_has_form(name, "[a-z][a-z0-9]+");
}

/* SUM is a symbol and a number, in either order. */
static bool add_global(const struct tc_probe_target *target, uint64_t code, char *sum,
		       struct tc_buf *out)
{
	uint64_t address = 0;

	for (char *term; (term = strsep(&sum, "+"));) {
		const struct tc_symtab_entry *symbol = tc_symtab_named(target->symbols, term);
		int64_t number = 0;

		if (!symbol && !tc_parse_signed(term, 0, &number))
			return false;
		address += symbol ? symbol->address : (uint64_t)number;
	}
	return tc_probe_data_place(target, code, false, address, out);
}

/* OPERAND is in the assembler's syntax: $5, %eax, -8(%rbp), name(%rip), or [sp, 8]. */
static bool add_operand(const struct tc_probe_target *target, uint64_t code, char *operand,
			struct tc_buf *out)
{
	const bool numbered_registers = target->machine == EM_PPC64 || target->machine == EM_PPC;
	char *displacement, *base;
	int64_t number = 0;

	if (!(numbered_registers && isdigit((unsigned char)operand[0])) &&
	    tc_parse_signed(operand + strspn(operand, "$#i"), 0, &number)) {
		tc_buf_printf(out, "\\%" PRId64, number);
		return true;
	}
	if (!strpbrk(operand, "(["))
		return add_register(target->machine, operand, out);
	displacement = strsep(&operand, "([");
	base = strsep(&operand, ")]");
	if (!displacement[0] && target->machine != EM_X86_64 && strchr(base, ',')) {
		displacement = base;
		base = strsep(&displacement, ",");
	}
	if (strcmp(base, "%rip") == 0)
		return add_global(target, code, displacement, out);
	displacement += strspn(displacement, " #");
	if (displacement[0] && !tc_parse_signed(displacement, 0, &number))
		return false;
	tc_buf_printf(out, "%+" PRId64 "(", number);
	if (!add_register(target->machine, base, out))
		return false;
	tc_buf_add_char(out, ')');
	return true;
}

/* TEXT is [[-]SIZE[f]@]OPERAND. */
static void add_argument(const struct tc_probe_target *target, const struct tc_elf_marker *marker,
			 int position, char *text, struct tc_buf *out)
{
	char *operand = strchr(text, '@');
	long size = operand ? strtol(text, NULL, 10) : 0;
	TC_AUTO_BUF struct tc_buf source = { 0 };

	if (size < -8 || size > 8 || __builtin_popcountl((unsigned long)labs(size)) != 1)
		size = target->address_size;
	if (!add_operand(target, marker->address, operand ? operand + 1 : text, &source)) {
		tc_warn(target->options->log,
			"a probe cannot read argument %d of %s:%s at one place: there it reads %s",
			position, marker->provider, marker->name, TC_FETCH_GONE);
		source.size = 0;
		tc_buf_add_text(&source, "\\" TC_FETCH_GONE);
	}
	tc_buf_printf(out, " arg%d=%s:%c%ld", position, tc_buf_text(&source), size < 0 ? 's' : 'u',
		      8 * labs(size));
}

void tc_probe_add_marker_arguments(const struct tc_probe_target *target,
				   const struct tc_elf_marker *marker, struct tc_buf *out)
{
	const char *rest = marker->arguments;
	uint64_t offset;

	if (marker->semaphore && tc_elf_address_to_offset(target->code, marker->semaphore, &offset))
		tc_buf_printf(out, "(0x%" PRIx64 ")", offset);
	for (int position = 1; *(rest += strspn(rest, " ")); position++) {
		size_t length = strcspn(rest, " ");
		TC_AUTO_FREE char *text = NULL;

		while (rest[length] && rest[length - 1] == ',')
			length += 1 + strcspn(rest + length + 1, " ");
		text = strndup(rest, length);
		out->failed |= !text;
		if (text)
			add_argument(target, marker, position, text, out);
		rest += length;
	}
}

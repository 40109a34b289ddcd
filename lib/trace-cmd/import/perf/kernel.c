/* The traced kernel's symbols: the user's copy, this machine's, or the copy in perf's cache. */
#include <fcntl.h>
#include <inttypes.h>

#include "base/io.h"
#include "debuginfo/locate.h"
#include "import/perf/names.h"

#define LARGEST_KALLSYMS (256 * TC_MIB)

/* The kernel's mapping is named "[kernel.kallsyms]_text", and its offset is that symbol's address.
 */
static bool find_shift(const struct tc_perf_names *names, const struct tc_buf *text,
		       uint64_t *shift)
{
	const char *start = tc_buf_text(text), *found;
	TC_AUTO_BUF struct tc_buf wanted = { 0 };
	uint64_t address;

	tc_buf_printf(&wanted, " %s\n", strchr(names->kernel.path, ']') + 1);
	found = strstr(start, tc_buf_text(&wanted));
	while (found && found > start && found[-1] != '\n')
		found--;
	address = found ? strtoull(found, NULL, 16) : 0;
	*shift = names->kernel.offset - address;
	return address && names->kernel.offset;
}

/* A module's mapping has its file's path, or its name in brackets. Either may have - for _. */
static bool was_module_there(const struct tc_perf_names *names, uint64_t address,
			     const char *module)
{
	const struct tc_mapping *mapping = tc_space_find(&names->kernel_space, address);
	const char *path = mapping ? mapping->object->path : "", *slash = strrchr(path, '/');

	path = slash ? slash + 1 : path + (*path == '[');
	for (; *module && *module != ']'; module++, path++)
		if (*path != *module && (*path != '-' || *module != '_'))
			return false;
	return *path == '.' || *path == ']';
}

/* Another boot of the same kernel has all its own symbols at one distance, but not the modules'. */
static void take_symbols(struct tc_perf_names *names, struct tc_buf *text, uint64_t shift)
{
	struct tc_buf *out = &names->kallsyms;

	for (char *rest = text->data, *line; (line = strsep(&rest, "\n"));) {
		const char *module = strstr(line, "\t[");
		char *name = line;
		const uint64_t address = module || shift ? strtoull(line, &name, 16) : 0;

		if (module ? !was_module_there(names, address, module + strlen("\t[")) : !*name)
			continue;
		if (!module && shift)
			tc_buf_printf(out, "%016" PRIx64, address + shift);
		tc_buf_add_text(out, module ? line : name);
		tc_buf_add_char(out, '\n');
	}
}

static bool try_file(struct tc_perf_names *names, const char *path, bool may_shift)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };
	struct tc_error ignored;
	uint64_t shift;

	if (tc_read_file(AT_FDCWD, path, LARGEST_KALLSYMS, &text, &ignored) ||
	    !find_shift(names, &text, &shift) || (shift && !may_shift))
		return false;
	take_symbols(names, &text, shift);
	return true;
}

static void look_for_symbols(struct tc_perf_names *names)
{
	const struct tc_build_id *id = &names->kernel.build_id;
	TC_AUTO_BUF struct tc_buf cached = { 0 };

	if (!names->kernel.path)
		return;
	/* The copy is quicker to read than the kernel's own file. */
	if (tc_perf_cached_file(id, "kallsyms", &cached) &&
	    try_file(names, tc_buf_text(&cached), true))
		return;
	if (*id->text ? strcmp(id->text, tc_running_build_id(NULL).text) == 0
		      : tc_perf_is_of_this_machine(names->file))
		try_file(names, "/proc/kallsyms", *id->text);
}

void tc_perf_load_kernel_symbols(struct tc_perf_names *names, const struct tc_buf *given)
{
	struct tc_buf *text = &names->kallsyms;
	struct tc_error err;

	if (given && given->size)
		tc_buf_add(text, given->data, given->size);
	else
		look_for_symbols(names);
	if (tc_import_check_memory(names->import, !text->failed) && text->size &&
	    !(names->kernel_symbols = tc_symbols_new(text->data, text->size, &err)))
		tc_import_fail(names->import, &err);
}

struct known_place {
	struct tc_perf_place place;
	char text[]; /* the symbol's name and its module's, each with a NUL */
};

struct tc_perf_place tc_perf_kernel_place(struct tc_perf_names *names, uint64_t address)
{
	struct tc_perf_place place = { "", "[kernel]", address, address, address, true };
	struct known_place *known = tc_map_get(&names->kernel_places, address);
	struct tc_symbol symbol;
	char *end;

	names->met_kernel = true;
	if (known)
		return known->place;
	if (!tc_symbols_find(names->kernel_symbols, address, &symbol)) {
		const struct tc_mapping *mapping = tc_space_find(&names->kernel_space, address);

		if (mapping && mapping->start != names->kernel.start) {
			place.object = mapping->object->path;
			place.offset = address - mapping->start;
		}
		return place;
	}
	known = tc_map_obtain(&names->kernel_places, address,
			      sizeof(*known) + symbol.name_size + symbol.module_size +
				      sizeof("[]") + 1);
	if (!tc_import_check_memory(names->import, known))
		return place;
	place.symbol = known->text;
	place.offset = address - symbol.address;
	end = (char *)mempcpy(known->text, symbol.name, symbol.name_size) + 1;
	if (symbol.module_size) {
		place.object = end;
		*end = '[';
		*(char *)mempcpy(end + 1, symbol.module, symbol.module_size) = ']';
	}
	return known->place = place;
}

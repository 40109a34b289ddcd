#include "session/constants.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <time.h>

#include "base/io.h"
#include "base/kallsyms.h"
#include "base/privilege.h"
#include "base/text.h"
#include "event/btf.h"
#include "event/constants.h"
#include "event/needs.h"
#include "proc/proc.h"

#define BTF_FOLDER "/sys/kernel/btf"
#define LARGEST_BTF (256 * TC_MIB)
/* Every tracepoint has this type, in the module that defines it. */
#define TRACEPOINT_TYPE "btf_trace_"

struct wanted {
	const char *system, *event; /* the event's name is not NUL-terminated */
	size_t event_size;
	const char *print_fmt;
	bool has_enumerators;
};

struct search {
	struct tc_metadata *meta;
	TC_ARRAY(struct wanted) formats;
	bool has_enumerators;
	struct tc_buf kernel_btf;
	struct tc_buf found;
};

static void end_search(struct search *search)
{
	free(search->formats.items);
	tc_buf_free(&search->kernel_btf);
	tc_buf_free(&search->found);
}

static bool is_name_character(char c)
{
	return isalnum((unsigned char)c) || c == '_';
}

static bool has_word(const char *text, const char *word)
{
	for (const char *at = text; *word && (at = strstr(at, word)); at++)
		if ((at == text || !is_name_character(at[-1])) &&
		    !is_name_character(at[strlen(word)]))
			return true;
	return false;
}

static bool is_mentioned(const struct search *search, const char *word)
{
	for (size_t i = 0; i < search->formats.count; i++)
		if (has_word(search->formats.items[i].print_fmt, word))
			return true;
	return false;
}

static int choose_formats(struct search *search, const struct tc_strings *events,
			  struct tc_error *err)
{
	for (size_t i = 0; i < search->meta->formats.count; i++) {
		const struct tc_format_text *format = &search->meta->formats.items[i];
		const char *text = tc_buf_text(&format->text),
			   *print = strstr(text, "\nprint fmt:");
		const char *name = text + strlen("name: ");
		struct wanted *wanted;
		char event[512];

		if (!print || !tc_starts_with(text, "name: "))
			continue;
		snprintf(event, sizeof(event), "%s/%.*s", format->system, (int)strcspn(name, "\n"),
			 name);
		if (!tc_strings_contain(events, event))
			continue;
		wanted = TC_PUSH(&search->formats);
		if (!wanted)
			return tc_fail_memory(err);
		*wanted = (struct wanted){ format->system, name, strcspn(name, "\n"), print,
					   tc_format_needs(text) & TC_NEEDS_BTF };
		search->has_enumerators |= wanted->has_enumerators;
	}
	return 0;
}

/* Empty for a kernel without BTF. */
static struct tc_btf_walk walk_kernel_btf(struct search *search)
{
	struct tc_error ignored;

	if (!search->kernel_btf.size)
		tc_read_file(AT_FDCWD, BTF_FOLDER "/vmlinux", LARGEST_BTF, &search->kernel_btf,
			     &ignored);
	return tc_btf_walk(&search->kernel_btf);
}

static void add_enumerators(struct search *search, struct tc_btf_walk walk,
			    const struct wanted *format)
{
	struct tc_btf_entry type;
	const char *name;
	int64_t value;

	while (tc_btf_walk_next(&walk, &type))
		while (tc_btf_next_enumerator(&walk, &type, &name, &value))
			if (has_word(format->print_fmt, name))
				tc_constants_add(&search->found, format->system, name, value);
}

/* Namesakes are common, so an event sees only the enumerators of its own module. */
static void search_module(struct search *search, const struct tc_buf *btf)
{
	struct tc_btf_walk start = tc_btf_walk(btf), walk;
	struct tc_btf_entry type;

	start.base_names = walk_kernel_btf(search).names;
	for (walk = start; tc_btf_walk_next(&walk, &type);) {
		if (type.kind != TC_BTF_TYPEDEF || !tc_starts_with(type.name, TRACEPOINT_TYPE))
			continue;
		for (size_t i = 0; i < search->formats.count; i++) {
			const struct wanted *format = &search->formats.items[i];
			const char *event = type.name + strlen(TRACEPOINT_TYPE);

			if (format->has_enumerators && strlen(event) == format->event_size &&
			    memcmp(event, format->event, format->event_size) == 0)
				add_enumerators(search, start, format);
		}
	}
}

static void search_modules(struct search *search)
{
	DIR *folder = opendir(BTF_FOLDER);

	if (!folder)
		return;
	for (const struct dirent *entry; (entry = readdir(folder));) {
		TC_AUTO_BUF struct tc_buf btf = { 0 };
		struct tc_error ignored;

		if (*entry->d_name != '.' && strcmp(entry->d_name, "vmlinux") != 0 &&
		    !tc_read_file(dirfd(folder), entry->d_name, LARGEST_BTF, &btf, &ignored) &&
		    btf.size &&
		    memmem(btf.data, btf.size, TRACEPOINT_TYPE, strlen(TRACEPOINT_TYPE)))
			search_module(search, &btf);
	}
	closedir(folder);
}

static void add_page_size(struct search *search)
{
	struct tc_btf_walk walk = walk_kernel_btf(search);
	struct tc_btf_entry type;

	while (tc_btf_walk_next(&walk, &type)) {
		if (type.kind == TC_BTF_STRUCT && strcmp(type.name, "page") == 0) {
			tc_constants_add(&search->found, TC_WHOLE_KERNEL, TC_SIZE_OF "page",
					 type.size_or_type);
			return;
		}
	}
}

/* /proc/kcore shows the kernel's memory as a core dump. Lockdown forbids it. */
static bool read_kernel_long(uint64_t address, long *value)
{
	TC_AUTO_CLOSE int fd = tc_privileged_open(tc_proc_path("kcore").text, O_RDONLY);
	ElfW(Ehdr) head;
	ElfW(Phdr) part;

	if (fd < 0 || tc_pread_all(fd, &head, sizeof(head), 0) != sizeof(head) ||
	    head.e_ehsize != sizeof(head))
		return false;
	for (size_t i = 0; i < head.e_phnum; i++) {
		if (tc_pread_all(fd, &part, sizeof(part), head.e_phoff + i * sizeof(part)) !=
		    sizeof(part))
			return false;
		if (part.p_type == PT_LOAD && address - part.p_vaddr < part.p_memsz)
			return tc_pread_all(fd, value, sizeof(*value),
					    part.p_offset + (address - part.p_vaddr)) ==
			       sizeof(*value);
	}
	return false;
}

/* The variables from which a page's frame number gives its `struct page`. They are set at boot. */
static int add_variables(struct search *search, struct tc_error *err)
{
	static const char *const names[] = { "vmemmap_base", "memstart_addr" };

	for (size_t i = 0; i < TC_COUNT(names); i++) {
		const struct tc_buf *kallsyms;
		uint64_t address;
		long value;

		if (!is_mentioned(search, names[i]))
			continue;
		kallsyms = tc_metadata_part(search->meta, TC_PART_KALLSYMS, err);
		if (!kallsyms)
			return -1;
		address = tc_kallsyms_address(kallsyms, names[i]);
		if (address && read_kernel_long(address, &value))
			tc_constants_add(&search->found, TC_WHOLE_KERNEL, names[i], value);
	}
	return 0;
}

/* The coarse clocks advance once in a jiffy. */
static void add_tick_rate(struct search *search)
{
	struct timespec tick;

	if (!clock_getres(CLOCK_MONOTONIC_COARSE, &tick) && tick.tv_nsec)
		tc_constants_add(&search->found, TC_WHOLE_KERNEL, "HZ",
				 ((int64_t)TC_NS_PER_SECOND + tick.tv_nsec / 2) / tick.tv_nsec);
}

int tc_collect_constants(struct tc_metadata *meta, const struct tc_strings *events,
			 struct tc_error *err)
{
	TC_AUTO(end_search) struct search search = { meta };

	if (choose_formats(&search, events, err) || add_variables(&search, err))
		return -1;
	if (is_mentioned(&search, "struct page"))
		add_page_size(&search);
	if (is_mentioned(&search, "jiffies_to_msecs") || is_mentioned(&search, "jiffies_to_usecs"))
		add_tick_rate(&search);
	if (search.has_enumerators)
		search_modules(&search);
	if (!search.found.size)
		return tc_buf_check(&search.found, err);
	tc_metadata_remove_options(meta, TC_OPTION_CONSTANTS);
	return tc_metadata_add_text_option(meta, TC_OPTION_CONSTANTS, tc_buf_text(&search.found),
					   err);
}

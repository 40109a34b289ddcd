#include "debuginfo/locate.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/bytes.h"
#include "base/io.h"
#include "debuginfo/libraries.h"

#define DEBUG_FOLDER "/usr/lib/debug"

struct hunt {
	const struct tc_debug_search *search;
	struct tc_build_id id;
	struct tc_elf *found;
};

/* The path of the debug file, or with SOURCE of that source file, in debuginfod's cache. */
static char *ask_servers(const struct tc_debug_search *search, const struct tc_build_id *id,
			 const char *source TC_UNUSED)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct tc_error err;
	char *path = NULL;

	if (search->local_only || !id->text[0] || !servers || !servers[0])
		return NULL;
	if (tc_load_debuginfod(&err)) {
		tc_warn(search->log, "%s. %s", err.message, err.hint);
		return NULL;
	}
#if TC_HAVE_DEBUGINFOD
	debuginfod_client *client = tc_debuginfod.begin();
	const unsigned char *text = (const unsigned char *)id->text;
	int fd;

	if (!client)
		return NULL;
	tc_log(search->log, TC_LOG_INFO, "asking %s for build id %s", servers, id->text);
	fd = source ? tc_debuginfod.find_source(client, text, 0, source, &path)
		    : tc_debuginfod.find_debuginfo(client, text, 0, &path);
	tc_close(&fd);
	tc_debuginfod.end(client);
#endif
	return path;
}

static void try_file(struct hunt *hunt, const char *path)
{
	struct tc_error err;
	struct tc_elf *elf;

	if (hunt->found || access(path, F_OK))
		return;
	elf = tc_elf_open(path, &err);
	if (!elf)
		tc_warn(hunt->search->log, "%s", err.message);
	else if (strcmp(elf->build_id.text, hunt->id.text) != 0)
		tc_log(hunt->search->log, TC_LOG_INFO, "passing over %s: it is of another build",
		       path);
	else if (tc_elf_has_dwarf(elf))
		hunt->found = TC_TAKE(elf);
	tc_elf_close(elf);
}

static TC_PRINTF(2, 3) void try_path(struct hunt *hunt, const char *format, ...)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	va_list arguments;

	if (hunt->search->root)
		tc_buf_add_text(&path, hunt->search->root);
	va_start(arguments, format);
	tc_buf_vprintf(&path, format, arguments);
	va_end(arguments);
	try_file(hunt, tc_buf_text(&path));
}

static struct tc_elf *finish_by_build_id(struct hunt *hunt)
{
	TC_AUTO_FREE char *fetched = NULL;

	if (hunt->id.text[0])
		try_path(hunt, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", hunt->id.text,
			 hunt->id.text + 2);
	if (!hunt->found && (fetched = ask_servers(hunt->search, &hunt->id, NULL)))
		try_file(hunt, fetched);
	return hunt->found;
}

struct tc_elf *tc_find_debug_file(const struct tc_elf *elf, const struct tc_debug_search *search)
{
	struct hunt hunt = { search, elf->build_id };
	const int folder = (int)(basename(elf->path) - elf->path);
	TC_AUTO_BUF struct tc_buf beside = { 0 };

	if (hunt.id.text[0])
		try_path(&hunt, "%s", elf->path);
	if (elf->debug_link) {
		tc_buf_printf(&beside, "%.*s%s", folder, elf->path, elf->debug_link);
		try_file(&hunt, tc_buf_text(&beside));
		try_path(&hunt, "%.*s.debug/%s", folder, elf->path, elf->debug_link);
		try_path(&hunt, DEBUG_FOLDER "%.*s%s", folder, elf->path, elf->debug_link);
	}
	return finish_by_build_id(&hunt);
}

/* Whether PATH is that of MODULE, whose name has an underscore for each dash. */
static bool is_module_file(const char *path, const char *module)
{
	const char *name = basename(path);

	while (*module && *module == (*name == '-' ? '_' : *name))
		module++, name++;
	return !*module && strncmp(name, ".ko", 3) == 0;
}

static void try_module(struct hunt *hunt, const char *release, const char *module)
{
	TC_AUTO_BUF struct tc_buf path = { 0 }, list = { 0 };
	struct tc_error ignored;

	tc_buf_printf(&path, "/lib/modules/%s/modules.order", release);
	if (tc_read_file(AT_FDCWD, tc_buf_text(&path), 16 * TC_MIB, &list, &ignored))
		return;
	tc_buf_add_char(&list, '\0');
	for (char *rest = list.failed ? NULL : list.data; rest;) {
		const char *file = strsep(&rest, "\n");

		if (!is_module_file(file, module))
			continue;
		try_path(hunt, DEBUG_FOLDER "/lib/modules/%s/%s", release, file);
		try_path(hunt, DEBUG_FOLDER "/lib/modules/%s/%s.debug", release, file);
		try_path(hunt, "/lib/modules/%s/%s", release, file);
	}
}

struct tc_elf *tc_find_kernel_debug_file(const char *module, const struct tc_debug_search *search)
{
	struct hunt hunt = { search, tc_running_build_id(module) };
	struct utsname system;

	if (!hunt.id.text[0] || uname(&system))
		return NULL;
	if (module) {
		try_module(&hunt, system.release, module);
	} else {
		try_path(&hunt, DEBUG_FOLDER "/boot/vmlinux-%s", system.release);
		try_path(&hunt, DEBUG_FOLDER "/lib/modules/%s/vmlinux", system.release);
		try_path(&hunt, "/lib/modules/%s/build/vmlinux", system.release);
		try_path(&hunt, "/boot/vmlinux-%s", system.release);
		try_file(&hunt, "vmlinux");
	}
	return finish_by_build_id(&hunt);
}

struct tc_build_id tc_running_build_id(const char *module)
{
	TC_AUTO_BUF struct tc_buf path = { 0 }, notes = { 0 };
	struct tc_build_id id = { "" };
	struct tc_error ignored;

	if (module)
		tc_buf_printf(&path, "/sys/module/%s/notes/.note.gnu.build-id", module);
	else
		tc_buf_add_text(&path, "/sys/kernel/notes");
	if (tc_read_file(AT_FDCWD, tc_buf_text(&path), TC_MIB, &notes, &ignored) == 0)
		tc_build_id_from_notes(&id, notes.data, notes.size, TC_HOST_BIG_ENDIAN);
	return id;
}

static bool is_readable_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, R_OK) == 0;
}

char *tc_find_source(const char *file, const char *build_folder, const char *source_folder,
		     const struct tc_build_id *id, const struct tc_debug_search *search)
{
	TC_AUTO_BUF struct tc_buf built = { 0 }, path = { 0 };

	for (const char *tail = file; source_folder && *tail; tail += strcspn(tail, "/")) {
		tail += strspn(tail, "/");
		path.size = 0;
		tc_buf_printf(&path, "%s/%s", source_folder, tail);
		if (is_readable_file(tc_buf_text(&path)))
			return tc_buf_take(&path);
	}
	if (file[0] != '/' && build_folder)
		tc_buf_printf(&built, "%s/", build_folder);
	tc_buf_add_text(&built, file);
	if (is_readable_file(tc_buf_text(&built)))
		return tc_buf_take(&built);
	if (is_readable_file(file))
		return strdup(file);
	return ask_servers(search, id, tc_buf_text(&built));
}

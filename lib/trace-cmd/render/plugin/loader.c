#include "render/plugin/loader.h"

#include <dirent.h>
#include <dlfcn.h>
#include <event-parse.h>

#include "base/privilege.h"
#include "base/text.h"

/* The linker fills these in when plugins are built into the program. */
extern const struct tc_plugin *const __start_tc_plugins[] __attribute__((weak));
extern const struct tc_plugin *const __stop_tc_plugins[] __attribute__((weak));

struct search {
	struct tc_plugins *plugins;
	const struct tc_plugin_settings *settings;
	const struct tc_log *log;
	/* File names in the system's folder whose work one of ours does. */
	struct tc_strings replaced;
	struct tc_strings user_paths, all_paths;
	struct tc_error *err;
	bool failed;
};

static struct tc_loaded_plugin *add_plugin(struct search *search, const char *path, void *library)
{
	struct tc_loaded_plugin *plugin = TC_PUSH(search->plugins);

	if (plugin) {
		plugin->library = library;
		plugin->path = strdup(path);
	} else if (library) {
		dlclose(library);
	}
	if (!plugin || !plugin->path) {
		search->failed = tc_fail_memory(search->err);
		return NULL;
	}
	tc_log(search->log, TC_LOG_INFO, "loaded the plugin %s", path);
	return plugin;
}

static void add_ours(struct search *search, const char *path, void *library,
		     const struct tc_plugin *descriptor)
{
	TC_AUTO_BUF struct tc_buf name = { 0 };
	struct tc_loaded_plugin *plugin;

	if (search->settings->no_system && !descriptor->core) {
		if (library)
			dlclose(library);
		return;
	}
	plugin = add_plugin(search, path, library);
	if (!plugin)
		return;
	plugin->descriptor = descriptor;
	for (unsigned int i = 0; i < TC_PLUGIN_MAX_OPTIONS; i++)
		plugin->options |= (uint32_t)descriptor->options[i].on << i;
	tc_buf_printf(&name, "plugin_%s.so", descriptor->name);
	if (tc_strings_add(&search->replaced, tc_buf_text(&name), search->err))
		search->failed = true;
}

static void add_foreign(struct search *search, const char *path, void *library)
{
	void *load = dlsym(library, TEP_PLUGIN_LOADER_NAME);
	struct tc_loaded_plugin *plugin;

	if (!load) {
		tc_warn(search->log, "%s is not a plugin: it has no " TEP_PLUGIN_LOADER_NAME, path);
		dlclose(library);
		return;
	}
	plugin = add_plugin(search, path, library);
	if (!plugin)
		return;
	plugin->load = load;
	plugin->unload = dlsym(library, TEP_PLUGIN_UNLOADER_NAME);
	plugin->tep_options = dlsym(library, TEP_PLUGIN_OPTIONS_NAME);
	plugin->alias = dlsym(library, TEP_PLUGIN_ALIAS_NAME);
	if (!plugin->alias)
		plugin->alias = basename(plugin->path);
	search->plugins->foreign_count++;
}

/* One of ours from another release still works, through libtraceevent's interface. */
static void open_plugin(struct search *search, const char *path, int scope)
{
	void *library = dlopen(path, RTLD_NOW | scope);
	const struct tc_plugin *descriptor;

	if (!library) {
		tc_warn(search->log, "cannot load a plugin: %s", dlerror());
		return;
	}
	descriptor = dlsym(library, TC_PLUGIN_SYMBOL);
	if (descriptor && descriptor->version == TC_PLUGIN_VERSION)
		add_ours(search, path, library, descriptor);
	else
		add_foreign(search, path, library);
}

static int is_library(const struct dirent *entry)
{
	const char *suffix = strrchr(entry->d_name, '.');

	return suffix && strcmp(suffix, ".so") == 0;
}

static bool open_folder(struct search *search, const char *folder)
{
	struct dirent **entries;
	const int count = scandir(folder, &entries, is_library, alphasort);

	for (int i = 0; i < count; i++) {
		TC_AUTO_BUF struct tc_buf path = { 0 };

		tc_buf_printf(&path, "%s/%s", folder, entries[i]->d_name);
		open_plugin(search, tc_buf_text(&path), RTLD_LOCAL);
		free(entries[i]);
	}
	if (count >= 0)
		free(entries);
	return count > 0;
}

/* Ours lie beside the library: in the first folder once installed, in the second after `make`. */
static void open_private_folder(struct search *search)
{
	static const char *const folders[] = { "trace-cmd/event-plugins", "plugins" };
	TC_AUTO_FREE char *library = NULL;
	Dl_info info;

	if (dladdr(folders, &info))
		library = realpath(info.dli_fname, NULL);
	for (size_t i = 0; library && i < TC_COUNT(folders); i++) {
		TC_AUTO_BUF struct tc_buf folder = { 0 };

		tc_buf_printf(&folder, "%.*s%s", (int)(basename(library) - library), library,
			      folders[i]);
		if (open_folder(search, tc_buf_text(&folder)))
			return;
	}
	tc_warn(search->log, "trace-cmd's plugins are missing from %s beside %s", folders[0],
		library ? library : "its library");
}

static void note_path(struct tep_handle *tep, const char *folder, const char *name, void *context)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	struct search *search = context;

	tc_buf_printf(&path, "%s/%s", folder, name);
	if (tc_strings_add(tep_test_flag(tep, TEP_DISABLE_SYS_PLUGINS) ? &search->user_paths
								       : &search->all_paths,
			   tc_buf_text(&path), search->err))
		search->failed = true;
}

/* These only add helper functions to print formats, which the format compiler has itself. */
static bool is_compiled_in(const char *name)
{
	static const char *const names[] = { "plugin_cfg80211.so", "plugin_jbd2.so",
					     "plugin_net.so", "plugin_scsi.so", "plugin_xen.so" };

	for (size_t i = 0; i < TC_COUNT(names); i++)
		if (strcmp(name, names[i]) == 0)
			return true;
	return false;
}

/* A plugin in the user's own folders is loaded whatever its name, and wins over ours. */
static void open_foreign_folders(struct search *search)
{
	struct tep_handle *tep = tep_alloc();

	if (!tep) {
		search->failed = tc_fail_memory(search->err);
		return;
	}
	if (!search->settings->no_system)
		tep_load_plugins_hook(tep, ".so", note_path, search);
	tep_set_flag(tep, TEP_DISABLE_SYS_PLUGINS);
	tep_load_plugins_hook(tep, ".so", note_path, search);
	tep_free(tep);

	for (size_t i = 0; i < search->all_paths.count; i++) {
		const char *path = search->all_paths.items[i], *name = basename(path);

		if (!tc_strings_contain(&search->user_paths, path) &&
		    !tc_strings_contain(&search->replaced, name) &&
		    (search->settings->for_tep || !is_compiled_in(name)))
			open_plugin(search, path, RTLD_GLOBAL);
	}
	for (size_t i = 0; i < search->user_paths.count; i++)
		if (tc_privilege_is_kept())
			tc_warn(search->log, "%s is not loaded: this trace-cmd is setuid",
				search->user_paths.items[i]);
		else
			open_plugin(search, search->user_paths.items[i], RTLD_GLOBAL);
}

int tc_plugins_load(struct tc_plugins *plugins, const struct tc_plugin_settings *settings,
		    const struct tc_log *log, struct tc_error *err)
{
	struct search search = { .plugins = plugins, .settings = settings, .log = log, .err = err };
	const struct tc_plugin *const *built_in = __start_tc_plugins;

	if (settings->none)
		return 0;
	plugins->enabled = true;
	if (built_in) {
		/* A static program cannot open any others. */
		for (; built_in < __stop_tc_plugins; built_in++)
			add_ours(&search, (*built_in)->name, NULL, *built_in);
	} else {
		if (settings->folder)
			open_folder(&search, settings->folder);
		else
			open_private_folder(&search);
		open_foreign_folders(&search);
	}
	tc_strings_free(&search.replaced);
	tc_strings_free(&search.user_paths);
	tc_strings_free(&search.all_paths);
	return search.failed ? -1 : 0;
}

void tc_plugins_free(struct tc_plugins *plugins)
{
	for (size_t i = 0; i < plugins->count; i++) {
		if (plugins->items[i].library)
			dlclose(plugins->items[i].library);
		free(plugins->items[i].path);
	}
	free(plugins->items);
	*plugins = (struct tc_plugins){ 0 };
}

/* Setting and listing the options of plugins. */
#include <event-parse.h>

#include "base/text.h"
#include "render/plugin/loader.h"
#include "render/plugin/tep.h"

/* [PLUGIN:]OPTION[=VALUE] */
struct setting {
	const char *plugin, *name, *value;
};

static const char *alias_of(const struct tc_plugin *plugin)
{
	return plugin->alias ? plugin->alias : plugin->name;
}

static bool is_one_of(const char *word, const char *const words[4])
{
	for (size_t i = 0; i < 4; i++)
		if (strcasecmp(word, words[i]) == 0)
			return true;
	return false;
}

static int set_switch(uint32_t *options, uint32_t bit, const struct setting *setting,
		      struct tc_error *err)
{
	static const char *const on[] = { "1", "true", "on", "yes" };
	static const char *const off[] = { "0", "false", "off", "no" };

	if (!setting->value)
		*options ^= bit;
	else if (is_one_of(setting->value, on))
		*options |= bit;
	else if (is_one_of(setting->value, off))
		*options &= ~bit;
	else
		return tc_fail(err, EINVAL, "the plugin option %s takes 1 or 0, not '%s'",
			       setting->name, setting->value);
	return 0;
}

/* Gives the number of options that it set, or -1. */
static int set_ours(struct tc_loaded_plugin *plugin, const struct setting *setting,
		    struct tc_suggestion *suggestion, struct tc_error *err)
{
	const struct tc_plugin *descriptor = plugin->descriptor;

	if (setting->plugin && strcasecmp(setting->plugin, descriptor->name) != 0 &&
	    strcasecmp(setting->plugin, alias_of(descriptor)) != 0)
		return 0;
	for (unsigned int i = 0; i < TC_PLUGIN_MAX_OPTIONS && descriptor->options[i].name; i++) {
		if (strcasecmp(descriptor->options[i].name, setting->name) == 0)
			return set_switch(&plugin->options, 1U << i, setting, err) ? -1 : 1;
		tc_suggestion_offer(suggestion, descriptor->options[i].name);
	}
	return 0;
}

int tc_plugins_set_option(struct tc_plugins *plugins, const char *text, const struct tc_log *log,
			  struct tc_error *err)
{
	TC_AUTO_FREE char *copy = strdup(text);
	struct tc_suggestion suggestion = { 0 };
	struct setting setting = { .name = copy };
	char *equals, *colon;
	bool known = false;

	if (!copy)
		return tc_fail_memory(err);
	if ((equals = strchr(copy, '='))) {
		*equals = '\0';
		setting.value = equals + 1;
	}
	/*
	 * Another's plugin may declare its options only as it loads, so libtraceevent keeps them.
	 */
	if (plugins->foreign_count && tep_plugin_add_option(copy, setting.value) == 0)
		known = true;
	if ((colon = strchr(copy, ':'))) {
		*colon = '\0';
		setting.plugin = copy;
		setting.name = colon + 1;
	}
	suggestion.typed = setting.name;
	for (size_t i = 0; i < plugins->count; i++) {
		struct tc_loaded_plugin *plugin = &plugins->items[i];
		const int set =
			plugin->descriptor ? set_ours(plugin, &setting, &suggestion, err) : 0;

		if (set < 0)
			return -1;
		known |= set;
	}
	if (!known && suggestion.best)
		tc_warn(log, "no plugin has the option %s. Did you mean %s?", text,
			suggestion.best);
	else if (!known)
		tc_warn(log, "no loaded plugin has the option %s: see 'trace-cmd options'", text);
	return 0;
}

int tc_plugins_list_files(struct tc_buf *out, const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO(tc_plugins_free) struct tc_plugins plugins = { 0 };

	if (tc_plugins_load(&plugins, &(struct tc_plugin_settings){ 0 }, log, err))
		return -1;
	for (size_t i = 0; i < plugins.count; i++)
		tc_buf_printf(out, "  %s\n", plugins.items[i].path);
	return tc_buf_check(out, err);
}

/* Under a handle every plugin declares its options to libtraceevent, which lists them all. */
int tc_plugins_list_options(struct tc_buf *out, const struct tc_log *log, struct tc_error *err)
{
	TC_AUTO(tc_plugins_free) struct tc_plugins plugins = { 0 };
	struct trace_seq text;
	struct tc_tep *tep;

	if (tc_plugins_load(&plugins, &(struct tc_plugin_settings){ 0 }, log, err))
		return -1;
	tep = tc_tep_new(NULL, &plugins, TC_TEP_ALL_PLUGINS, err);
	if (!tep)
		return -1;
	trace_seq_init(&text);
	tep_plugin_print_options(&text);
	tc_buf_add(out, text.buffer, text.len);
	trace_seq_destroy(&text);
	tc_tep_free(tep);
	return tc_buf_check(out, err);
}

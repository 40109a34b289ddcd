#include "debuginfo/prototypes.h"

#include "debuginfo/btf.h"

/* A module's functions stand together, so only the latest module is kept open. */
struct sources {
	struct btf *kernel, *module;
	struct tc_buf module_name;
};

static void close_sources(struct sources *sources)
{
	tc_btf_close(sources->module);
	tc_btf_close(sources->kernel);
	tc_buf_free(&sources->module_name);
}

/* NULL if the function's module has no BTF. */
static struct btf *source_of(struct sources *sources, const char *function)
{
	const char *module = strchr(function, '[');
	TC_AUTO_BUF struct tc_buf path = { 0 };
	struct tc_error ignored;

	if (!module)
		return sources->kernel;
	if (strcmp(module, tc_buf_text(&sources->module_name)) != 0) {
		tc_buf_printf(&path, TC_BTF_FOLDER "/%.*s", (int)strcspn(module + 1, "]"),
			      module + 1);
		tc_btf_close(sources->module);
		sources->module = tc_btf_open(tc_buf_text(&path), sources->kernel, &ignored);
		sources->module_name.size = 0;
		tc_buf_add_text(&sources->module_name, module);
	}
	return sources->module;
}

static int add_prototype(struct sources *sources, const char *function, struct tc_buf *out,
			 struct tc_error *err)
{
	TC_AUTO_FREE char *name = strndup(function, strcspn(function, " "));
	struct btf *btf = source_of(sources, function);

	if (!name)
		return tc_fail_memory(err);
	tc_buf_add_text(out, name);
	if (btf)
		tc_btf_parameter_list(btf, name, out);
	tc_buf_add_char(out, '\n');
	return 0;
}

int tc_add_prototypes(const struct tc_strings *functions, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO(close_sources) struct sources sources = { 0 };

	sources.kernel = tc_btf_open(TC_BTF_FOLDER "/vmlinux", NULL, err);
	if (!sources.kernel)
		return tc_context(err, "--proto needs the kernel's BTF");
	for (size_t i = 0; i < functions->count; i++)
		if (add_prototype(&sources, functions->items[i], out, err))
			return -1;
	return 0;
}

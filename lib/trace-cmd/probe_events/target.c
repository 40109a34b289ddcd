#include "probe_events/target.h"

#include <sys/stat.h>
#include <sys/utsname.h>

#include "base/bytes.h"
#include "debuginfo/registers.h"
#include "probe_events/path.h"
#include "proc/proc.h"

#define HIDDEN_ADDRESS_STEP TC_MIB

static void close_target(struct tc_probe_target *target)
{
	if (target->dwarf)
		tc_dwarf_close(target->dwarf);
	tc_btf_close(target->btf);
	tc_btf_close(target->kernel_btf);
	tc_symtab_free(&target->kallsyms);
	tc_elf_close(target->code);
	tc_elf_close(target->debug);
	free(target->program);
	free(target->module);
	free(target->key);
	free(target);
}

void tc_probe_targets_free(struct tc_probe_targets *targets)
{
	for (size_t i = 0; i < targets->open.count; i++)
		close_target(targets->open.items[i]);
	free(targets->open.items);
}

const char *tc_probe_target_name(const struct tc_probe_target *target)
{
	if (target->program || target->module)
		return target->program ? target->program : target->module;
	return target->code ? target->code->path : "the running kernel";
}

size_t tc_probe_target_limit(const struct tc_probe_target *target)
{
	return target->options->max_places ? target->options->max_places : TC_PROBE_DEFAULT_LIMIT;
}

struct tc_debug_search tc_probe_target_search(const struct tc_probe_target *target)
{
	return (struct tc_debug_search){ target->options->debug_root, .log = target->options->log };
}

bool tc_probe_target_has(const struct tc_probe_target *target, const struct tc_symtab_entry *symbol)
{
	if (!symbol->function || target->code)
		return symbol->function;
	return target->module ? symbol->module && strcmp(symbol->module, target->module) == 0
			      : !symbol->module;
}

/* Takes over CODE, which is NULL if it could not be opened. */
static int use_file(struct tc_probe_target *target, struct tc_elf *code, struct tc_error *err)
{
	const struct tc_debug_search search = tc_probe_target_search(target);
	const struct tc_elf *debug = code;

	if (!(target->code = code))
		return -1;
	target->build_id = code->build_id;
	target->machine = code->machine;
	target->address_size = code->address_size;
	target->big_endian = code->big_endian;
	target->symbols = &code->symbols;
	if (!tc_elf_has_dwarf(code))
		debug = target->debug = tc_find_debug_file(code, &search);
	if (tc_elf_read_symbols(code, code->relocatable && debug ? debug : code, err) ||
	    (target->debug && !code->relocatable && tc_elf_read_symbols(code, debug, err)))
		return -1;
	if (!debug)
		return 0;
	tc_log(search.log, TC_LOG_INFO, "reading DWARF from %s", debug->path);
	target->dwarf = tc_dwarf_open(debug, code, err);
	return target->dwarf ? 0 : -1;
}

static int open_program(struct tc_probe_target *target, const char *name, struct tc_error *err)
{
	const pid_t process = target->options->namespace_of;

	target->program =
		process ? tc_program_path_in(process, name, err) : tc_program_path(name, err);
	if (!target->program || use_file(target, tc_elf_open(target->program, err), err))
		return -1;
	if (target->code->relocatable)
		return tc_fail(err, ENOEXEC, "%s is an object file, not a program or a library",
			       name);
	return 0;
}

static int check_running(const struct tc_probe_target *target, struct tc_error *err)
{
	const struct tc_build_id running = tc_running_build_id(target->module);

	/* A module that is not loaded yet can be probed in advance. */
	if (!target->options->for_this_kernel || (target->module && !running.text[0]) ||
	    strcmp(running.text, target->build_id.text) == 0)
		return 0;
	tc_error_set(err, ENOEXEC, "%s is not the %s that runs here: its build id is %s, not %s",
		     target->code->path, target->module ? "module" : "kernel",
		     target->build_id.text[0] ? target->build_id.text : "missing",
		     running.text[0] ? running.text : "none");
	return tc_hint(err, "Its offsets would give wrong data. Use -D to make probes for another "
			    "machine.");
}

static int open_kernel_file(struct tc_probe_target *target, const char *path, bool module,
			    struct tc_error *err)
{
	if (use_file(target, tc_elf_open(path, err), err))
		return -1;
	if (module && !target->code->module_name)
		return tc_fail(err, ENOEXEC, "%s is not a kernel module", path);
	if (!module && target->code->relocatable)
		return tc_fail(err, ENOEXEC, "%s is not a vmlinux; for a module, use -m", path);
	if (module && !(target->module = strdup(target->code->module_name)))
		return tc_fail_memory(err);
	return check_running(target, err);
}

static int use_kallsyms(struct tc_probe_target *target, struct tc_error *err)
{
	struct tc_symtab *table = &target->kallsyms;

	target->build_id = tc_running_build_id(target->module);
	target->big_endian = TC_HOST_BIG_ENDIAN;
	target->symbols = table;
	if (tc_symtab_read_kallsyms(table, TC_PROC_KALLSYMS, err))
		return -1;
	target->address_size = table->address_size;
	target->machine = tc_running_machine(table->address_size);
	target->addresses_hidden =
		table->entries.count && !table->entries.items[table->entries.count - 1].address;
	for (size_t i = 0; target->addresses_hidden && i < table->entries.count; i++)
		table->entries.items[i].address = (i + 1) * HIDDEN_ADDRESS_STEP;
	return 0;
}

static int open_running(struct tc_probe_target *target, const char *module, struct tc_error *err)
{
	const struct tc_debug_search search = tc_probe_target_search(target);
	TC_AUTO_BUF struct tc_buf folder = { 0 };
	struct tc_elf *debug;

	if (module) {
		if (!(target->module = strdup(module)))
			return tc_fail_memory(err);
		for (char *dash; (dash = strchr(target->module, '-'));)
			*dash = '_';
		tc_buf_printf(&folder, "/sys/module/%s/initstate", target->module);
		if (access(tc_buf_text(&folder), F_OK)) {
			tc_error_set(err, ENOENT, "the module %s is not loaded", module);
			return tc_hint(err,
				       "Load it with modprobe, or give -m the path of its file.");
		}
	}
	debug = tc_find_kernel_debug_file(target->module, &search);
	return debug ? use_file(target, debug, err) : use_kallsyms(target, err);
}

static int open_target(struct tc_probe_target *target, const struct tc_probe_subject *subject,
		       struct tc_error *err)
{
	const char *module = subject->module;

	if (subject->program)
		return open_program(target, subject->program, err);
	if (tc_probe_module_is_file(module))
		return open_kernel_file(target, module, true, err);
	if (module && subject->vmlinux && !target->options->for_this_kernel)
		return tc_fail(err, EINVAL, "with -k, -m needs the path of the module's file");
	if (!module && subject->vmlinux)
		return open_kernel_file(target, subject->vmlinux, false, err);
	return open_running(target, module, err);
}

static const char *or_empty(const char *text)
{
	return text ? text : "";
}

struct tc_probe_target *tc_probe_target_open(struct tc_probe_targets *targets,
					     const struct tc_probe_subject *subject,
					     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf key = { 0 };
	struct tc_probe_target *target, **slot;

	tc_buf_printf(&key, "%s\n%s\n%s", or_empty(subject->vmlinux), or_empty(subject->module),
		      or_empty(subject->program));
	for (size_t i = 0; i < targets->open.count; i++)
		if (strcmp(targets->open.items[i]->key, tc_buf_text(&key)) == 0)
			return targets->open.items[i];
	if (!(target = tc_allocate(sizeof(*target), err)))
		return NULL;
	target->options = &targets->options;
	if (open_target(target, subject, err) == 0) {
		if ((target->key = tc_buf_take(&key)) && (slot = TC_PUSH(&targets->open)))
			return *slot = target;
		tc_fail_memory(err);
	}
	close_target(target);
	return NULL;
}

struct tc_probe_target *tc_probe_target_get(struct tc_probe_targets *targets,
					    const struct tc_probe_subject *subject,
					    struct tc_error *err)
{
	const bool empty = !subject->vmlinux && !subject->module && !subject->program;

	return tc_probe_target_open(targets, empty ? &targets->options.subject : subject, err);
}

static int open_btf(struct tc_probe_target *target, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };

	if (target->code)
		tc_buf_add_text(&path, target->code->path);
	else
		tc_buf_printf(&path, TC_BTF_FOLDER "/%s",
			      target->module ? target->module : "vmlinux");
	/* A module's types build on those of its kernel, which a file of its own does not name. */
	if (target->code ? target->module || !tc_elf_section(target->code, ".BTF")
			 : access(tc_buf_text(&path), F_OK) != 0)
		return 0;
	if (target->module && !target->kernel_btf &&
	    !(target->kernel_btf = tc_btf_open(TC_BTF_FOLDER "/vmlinux", NULL, err)))
		return -1;
	target->btf = tc_btf_open(tc_buf_text(&path), target->kernel_btf, err);
	return target->btf ? 0 : -1;
}

int tc_probe_target_prototype(struct tc_probe_target *target, const char *function,
			      struct tc_variables *parameters, struct tc_type *result,
			      struct tc_error *err)
{
	if (!target->btf && !target->program && open_btf(target, err))
		return -1;
	return target->btf ? tc_btf_function(target->btf, function, target->machine,
					     target->address_size, parameters, result, err)
			   : 0;
}

int tc_probe_hint_debug_info(const struct tc_probe_target *target, struct tc_error *err)
{
	struct utsname system = { 0 };

	if (target->program)
		return tc_hint(err, "Build it with -g, install its debug package (-dbgsym or "
				    "-debuginfo), or set DEBUGINFOD_URLS.");
	if (target->code)
		return tc_hint(err, "Use the file from the kernel's debug package, or from a build "
				    "with CONFIG_DEBUG_INFO.");
	uname(&system);
	return tc_hint(err,
		       "Install linux-image-%s-dbg (Debian), linux-image-%s-dbgsym (Ubuntu) or "
		       "kernel-debuginfo (Fedora, RHEL), set DEBUGINFOD_URLS, or give -k VMLINUX.",
		       system.release, system.release);
}

int tc_probe_require_dwarf(const struct tc_probe_target *target, const char *what,
			   struct tc_error *err)
{
	if (target->dwarf)
		return 0;
	tc_error_set(err, ENOENT, "%s needs debug information, and there is none for %s", what,
		     tc_probe_target_name(target));
	return tc_probe_hint_debug_info(target, err);
}

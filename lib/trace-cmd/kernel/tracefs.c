#include "kernel/tracefs.h"

#include <ctype.h>
#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "base/io.h"
#include "base/metadata.h"
#include "base/privilege.h"
#include "base/text.h"

#define FILE_LIMIT TC_GIB
#define RIGHTS_HINT                                                                                \
	"Run trace-cmd as root, or have root give a group of yours access: "                       \
	"mount -o remount,gid=GROUP,mode=770 " TC_USUAL_TRACING_DIR

static bool is_tracefs(const char *path)
{
	struct statfs status;

	return statfs(path, &status) == 0 && status.f_type == TRACEFS_MAGIC;
}

static bool find_mount(char *path, size_t size)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	struct mntent entry;
	char line[PATH_MAX];
	bool found = false;

	while (mounts && !found && getmntent_r(mounts, &entry, line, sizeof(line)))
		found = strcmp(entry.mnt_type, "tracefs") == 0;
	if (found)
		snprintf(path, size, "%s", entry.mnt_dir);
	if (mounts)
		endmntent(mounts);
	return found;
}

static int mount_tracefs(struct tc_error *err)
{
	if (mount("nodev", TC_USUAL_TRACING_DIR, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC,
		  NULL) == 0)
		return 0;
	tc_error_set_errno(err, "tracefs is not mounted, and mounting it on " TC_USUAL_TRACING_DIR
				" failed");
	if (err->code == EPERM || err->code == EACCES)
		return tc_hint(err, "Run trace-cmd as root. A container must be given the host's "
				    "tracefs: -v " TC_USUAL_TRACING_DIR ":" TC_USUAL_TRACING_DIR);
	return tc_hint(err, "Tracing needs a mounted /sys and a kernel built with CONFIG_FTRACE.");
}

static int add_rights_hint(struct tc_error *err)
{
	if (err->code == EACCES || err->code == EPERM)
		return tc_hint(err, RIGHTS_HINT ". Kernel lockdown forbids tracing even to root.");
	if (err->code == EROFS)
		return tc_hint(err, "Mount it for writing; a container needs to be privileged.");
	return -1;
}

bool tc_tracefs_is_at_hand(void)
{
	const char *stand_in = secure_getenv(TC_TRACING_DIR_VARIABLE);
	char path[PATH_MAX];

	return (stand_in && *stand_in) || find_mount(path, sizeof(path));
}

int tc_tracefs_open(struct tc_tracefs *fs, struct tc_error *err)
{
	const char *stand_in = secure_getenv(TC_TRACING_DIR_VARIABLE);
	char path[PATH_MAX] = TC_USUAL_TRACING_DIR;
	TC_AUTO_CLOSE int dir = -1;
	TC_PRIVILEGED_IF(!stand_in);

	*fs = (struct tc_tracefs){ .dir = -1, .stand_in = stand_in && *stand_in };
	if (fs->stand_in)
		snprintf(path, sizeof(path), "%s", stand_in);
	else if (!is_tracefs(path) && !find_mount(path, sizeof(path)) && mount_tracefs(err))
		return -1;
	dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (dir < 0) {
		tc_error_set_errno(err, "cannot open the tracing directory %s", path);
		if (fs->stand_in && err->code != EACCES)
			return tc_hint(err, "It is named by " TC_TRACING_DIR_VARIABLE
					    "; unset that to use the kernel's.");
		return add_rights_hint(err);
	}
	fs->path = realpath(path, NULL);
	if (!fs->path)
		return tc_fail_errno(err, "cannot resolve %s", path);
	fs->dir = tc_take_fd(&dir);
	return 0;
}

void tc_tracefs_close(struct tc_tracefs *fs)
{
	if (fs->path)
		tc_close(&fs->dir);
	free(TC_TAKE(fs->path));
}

void tc_tracefs_path(const struct tc_tracefs *fs, const char *instance, const char *file,
		     struct tc_buf *out)
{
	if (!*instance)
		tc_buf_printf(out, "%s/%s", fs->path, file);
	else if (strcmp(instance, TC_SYSCTL) != 0)
		tc_buf_printf(out, "%s/instances/%s/%s", fs->path, instance, file);
	else if (fs->stand_in)
		tc_buf_printf(out, "%s/sysctl/%s", fs->path, file);
	else
		tc_buf_printf(out, "/proc/sys/kernel/%s", file);
}

/* Keeps the path in the caller's buffer. */
static const char *path_of(const struct tc_tracefs *fs, const char *instance, const char *file,
			   struct tc_buf *path)
{
	tc_tracefs_path(fs, instance, file, path);
	return tc_buf_text(path);
}

/* Users name instances and events, and must not lead a setuid copy's rights out of tracefs. */
static bool stays_within(const struct tc_tracefs *fs, const char *instance, const char *file)
{
	return !fs->stand_in && !strstr(file, "..") &&
	       (!strchr(instance, '/') || strcmp(instance, TC_SYSCTL) == 0) &&
	       strcmp(instance, "..") != 0;
}

bool tc_tracefs_has(const struct tc_tracefs *fs, const char *instance, const char *file)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED_IF(stays_within(fs, instance, file));

	return faccessat(AT_FDCWD, path_of(fs, instance, file, &path), F_OK, AT_EACCESS) == 0;
}

int tc_tracefs_open_file(const struct tc_tracefs *fs, const char *instance, const char *file,
			 int flags, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED_IF(stays_within(fs, instance, file));
	const int fd = open(path_of(fs, instance, file, &path), flags | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	tc_error_set_errno(err, "cannot open %s", tc_buf_text(&path));
	return add_rights_hint(err);
}

int tc_tracefs_read(const struct tc_tracefs *fs, const char *instance, const char *file,
		    struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED_IF(stays_within(fs, instance, file));

	if (tc_read_file(AT_FDCWD, path_of(fs, instance, file, &path), FILE_LIMIT, out, err))
		return add_rights_hint(err);
	return 0;
}

char *tc_tracefs_get(const struct tc_tracefs *fs, const char *instance, const char *file,
		     struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	if (tc_tracefs_read(fs, instance, file, &text, err))
		return NULL;
	while (text.size && isspace((unsigned char)text.data[text.size - 1]))
		text.size--;
	return tc_buf_take(&text);
}

int tc_tracefs_get_number(const struct tc_tracefs *fs, const char *instance, const char *file,
			  uint64_t *value, struct tc_error *err)
{
	TC_AUTO_FREE char *text = tc_tracefs_get(fs, instance, file, err);

	if (!text)
		return -1;
	if (!isdigit((unsigned char)*text))
		return tc_fail(err, EINVAL, "%s holds '%.40s', not a number", file, text);
	*value = strtoull(text, NULL, 10);
	return 0;
}

static int get_pieces(const struct tc_tracefs *fs, const char *instance, const char *file,
		      const char *separators, struct tc_strings *pieces, struct tc_error *err)
{
	TC_AUTO_FREE char *text = tc_tracefs_get(fs, instance, file, err);

	if (!text)
		return -1;
	for (char *rest = text, *piece; (piece = strsep(&rest, separators));)
		if (*piece && *piece != '#' && tc_strings_add(pieces, piece, err))
			return -1;
	return 0;
}

int tc_tracefs_get_words(const struct tc_tracefs *fs, const char *instance, const char *file,
			 struct tc_strings *words, struct tc_error *err)
{
	return get_pieces(fs, instance, file, " \t\n", words, err);
}

int tc_tracefs_get_lines(const struct tc_tracefs *fs, const char *instance, const char *file,
			 struct tc_strings *lines, struct tc_error *err)
{
	return get_pieces(fs, instance, file, "\n", lines, err);
}

static bool is_folder(DIR *dir, const struct dirent *entry)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN)
		return entry->d_type == DT_DIR;
	return fstatat(dirfd(dir), entry->d_name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

int tc_tracefs_list_unsorted(const struct tc_tracefs *fs, const char *instance, const char *folder,
			     bool folders, struct tc_strings *names, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED_IF(stays_within(fs, instance, folder));
	DIR *dir = opendir(path_of(fs, instance, folder, &path));
	int result = 0;

	if (!dir) {
		tc_error_set_errno(err, "cannot list %s", tc_buf_text(&path));
		return add_rights_hint(err);
	}
	for (const struct dirent *entry; !result && (entry = readdir(dir));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 &&
		    is_folder(dir, entry) == folders)
			result = tc_strings_add(names, entry->d_name, err);
	closedir(dir);
	return result;
}

int tc_tracefs_list(const struct tc_tracefs *fs, const char *instance, const char *folder,
		    bool folders, struct tc_strings *names, struct tc_error *err)
{
	const int result = tc_tracefs_list_unsorted(fs, instance, folder, folders, names, err);

	tc_strings_sort(names);
	return result;
}

/* An entry is "[time] place: error: text", then "  Command: ..." and a line with a caret. */
void tc_tracefs_last_error(const struct tc_tracefs *fs, const char *instance, struct tc_buf *out)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *log = tc_tracefs_get(fs, instance, "error_log", &ignored);
	const char *entry = log;

	if (!log)
		return;
	for (const char *next; (next = strstr(entry, "\n["));)
		entry = next + 1;
	entry = strstr(entry, "] ");
	if (entry)
		tc_buf_add_text(out, entry + 2);
}

/* The log keeps old entries, so the newest counts only if it quotes what was written. */
static void add_kernel_complaint(const struct tc_tracefs *fs, const char *instance,
				 const char *text, struct tc_error *err)
{
	static const char label[] = "Command: ";
	TC_AUTO_BUF struct tc_buf entry = { 0 };
	const char *quote;

	tc_tracefs_last_error(fs, instance, &entry);
	quote = strstr(tc_buf_text(&entry), label);
	if (!quote)
		return;
	quote += strlen(label);
	if (memmem(text, strlen(text), quote, strcspn(quote, "\n")))
		tc_error_set(err, err->code, "%s\n  %s", err->message, tc_buf_text(&entry));
}

static int refusal(const struct tc_tracefs *fs, const char *instance, const char *file,
		   const char *text, struct tc_error *err)
{
	const int cause = errno;
	TC_AUTO_BUF struct tc_buf path = { 0 };

	tc_tracefs_path(fs, instance, file, &path);
	errno = cause;
	tc_error_set_errno(err, "the kernel refused '%.*s' for %s",
			   (int)TC_MIN(strcspn(text, "\n"), 160), text, tc_buf_text(&path));
	add_kernel_complaint(fs, instance, text, err);
	if (cause == EBUSY)
		return tc_hint(err,
			       "Another program is using it; 'fuser -vm %s' names those with "
			       "a tracing file open.",
			       fs->path);
	return add_rights_hint(err);
}

static int put(const struct tc_tracefs *fs, const char *instance, const char *file,
	       const char *text, int flags, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = tc_tracefs_open_file(fs, instance, file, O_WRONLY | flags, err);
	TC_AUTO_BUF struct tc_buf line = { 0 };
	/* A sysctl checks each write. Elsewhere a path in TEXT is looked up with the user's rights.
	 */
	TC_PRIVILEGED_IF(strcmp(instance, TC_SYSCTL) == 0 && stays_within(fs, instance, file));

	if (fd < 0)
		return -1;
	/* Without the newline, a list's last word is parsed on close, where its error is lost. */
	if (*text)
		tc_buf_printf(&line, "%s\n", text);
	/* A list takes one word per write, so the count tells which word was refused. */
	for (size_t done = 0; done < line.size;) {
		const ssize_t count =
			TEMP_FAILURE_RETRY(write(fd, line.data + done, line.size - done));

		/* Linux 5.10 takes none of the space that follows a list of pids. */
		if (count == 0 && done + strspn(tc_buf_text(&line) + done, " \n") == line.size)
			break;
		if (count == 0)
			errno = EINVAL;
		if (count <= 0)
			return refusal(fs, instance, file, tc_buf_text(&line) + done, err);
		done += (size_t)count;
	}
	return tc_buf_check(&line, err);
}

/* The size that an unused top buffer will get on first use, or NULL if it has had its first use. */
static char *promised_size(const struct tc_tracefs *fs)
{
	struct tc_error ignored;
	TC_AUTO_FREE char *shown = tc_tracefs_get(fs, TC_TOP, "buffer_size_kb", &ignored);
	char size[24];

	return shown && sscanf(shown, "%*s (expanded: %23[0-9]", size) == 1 ? strdup(size) : NULL;
}

/*
 * Before Linux 6.7, resizing an instance makes the kernel take the top buffer for expanded too,
 * which would leave it at two pages a CPU for whoever traces next.
 */
static int resize_instance(const struct tc_tracefs *fs, const char *instance, const char *file,
			   const char *text, struct tc_error *err)
{
	TC_AUTO_FREE char *before = promised_size(fs);
	const int result = put(fs, instance, file, text, O_TRUNC, err);
	TC_AUTO_FREE char *after = before ? promised_size(fs) : NULL;
	struct tc_error ignored;

	if (before && !after)
		put(fs, TC_TOP, "buffer_size_kb", before, O_TRUNC, &ignored);
	return result;
}

int tc_tracefs_write(const struct tc_tracefs *fs, const char *instance, const char *file,
		     const char *text, struct tc_error *err)
{
	if (*instance && strstr(file, "buffer_size_kb"))
		return resize_instance(fs, instance, file, text, err);
	return put(fs, instance, file, text, O_TRUNC, err);
}

int tc_tracefs_append(const struct tc_tracefs *fs, const char *instance, const char *file,
		      const char *text, struct tc_error *err)
{
	return put(fs, instance, file, text, O_APPEND, err);
}

int tc_tracefs_instances(const struct tc_tracefs *fs, struct tc_strings *names,
			 struct tc_error *err)
{
	if (tc_tracefs_list(fs, TC_TOP, "instances", true, names, err) && err->code != ENOENT)
		return -1;
	return 0;
}

int tc_tracefs_check_instance_name(const char *name, struct tc_error *err)
{
	if (*name && !strpbrk(name, "/\n") && strcmp(name, ".") != 0 && strcmp(name, "..") != 0 &&
	    strlen(name) <= NAME_MAX)
		return 0;
	tc_error_set(err, EINVAL, "'%.300s' cannot name an instance", name);
	return tc_hint(err, "Give a plain name of 1 to %d bytes, with no slash.", NAME_MAX);
}

int tc_tracefs_require_instance(const struct tc_tracefs *fs, const char *instance,
				struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };
	struct tc_suggestion suggestion = { .typed = instance };

	if (!*instance)
		return 0;
	if (tc_tracefs_instances(fs, &names, err))
		return -1;
	if (tc_strings_contain(&names, instance))
		return 0;
	for (size_t i = 0; i < names.count; i++)
		tc_suggestion_offer(&suggestion, names.items[i]);
	tc_error_set(err, ENOENT, "there is no instance '%s'", instance);
	if (suggestion.best)
		return tc_hint(err, "Did you mean %s?", suggestion.best);
	return tc_hint(err, "'trace-cmd list -B' shows those that exist.");
}

int tc_tracefs_create_instance(const struct tc_tracefs *fs, const char *name, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED_IF(stays_within(fs, name, ""));

	if (tc_tracefs_check_instance_name(name, err))
		return -1;
	if (mkdir(path_of(fs, name, "", &path), 0770) == 0)
		return 0;
	tc_error_set_errno(err, "cannot create the instance %s", tc_buf_text(&path));
	return add_rights_hint(err);
}

int tc_tracefs_remove_instance(const struct tc_tracefs *fs, const char *name, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };
	TC_PRIVILEGED_IF(stays_within(fs, name, ""));

	if (tc_tracefs_check_instance_name(name, err))
		return -1;
	if (rmdir(path_of(fs, name, "", &path)) == 0)
		return 0;
	tc_error_set_errno(err, "cannot remove the instance %s", tc_buf_text(&path));
	if (err->code == EBUSY)
		return tc_hint(err, "A program has one of its files open.");
	return add_rights_hint(err);
}

int tc_tracefs_check_pids(const struct tc_tracefs *fs, struct tc_error *err)
{
	const ino_t initial_namespace = 0xeffffffc; /* the kernel's PROC_PID_INIT_INO */
	struct stat own;

	if (fs->stand_in || stat("/proc/self/ns/pid", &own) || own.st_ino == initial_namespace)
		return 0;
	tc_error_set(err, EINVAL,
		     "this is a PID namespace, and the kernel's tracing knows tasks "
		     "only by their ids on the host");
	return tc_hint(err, "Run trace-cmd on the host, or in a container with --pid=host.");
}

int tc_tracefs_read_stats(const struct tc_tracefs *fs, const char *instance, uint32_t cpu,
			  struct tc_buf *out, struct tc_error *err)
{
	char file[64];

	snprintf(file, sizeof(file), "per_cpu/cpu%u/stats", cpu);
	return tc_tracefs_read(fs, instance, file, out, err);
}

int tc_tracefs_cpus(const struct tc_tracefs *fs, struct tc_error *err)
{
	TC_AUTO(tc_strings_free) struct tc_strings names = { 0 };
	uint64_t cpus = 0, cpu;

	if (tc_tracefs_list(fs, TC_TOP, "per_cpu", true, &names, err))
		return -1;
	for (size_t i = 0; i < names.count; i++)
		if (tc_starts_with(names.items[i], "cpu") &&
		    tc_parse_unsigned(names.items[i] + strlen("cpu"), 10, &cpu))
			cpus = TC_MAX(cpus, cpu + 1);
	if (!cpus || cpus > TC_MAX_CPUS)
		return tc_fail(err, EINVAL, "%s/per_cpu must list 1 to %d CPUs", fs->path,
			       TC_MAX_CPUS);
	return (int)cpus;
}

bool tc_tracefs_has_cpu(const struct tc_tracefs *fs, uint32_t cpu)
{
	char folder[32];

	snprintf(folder, sizeof(folder), "per_cpu/cpu%u", cpu);
	return tc_tracefs_has(fs, TC_TOP, folder);
}

int tc_tracefs_cpu_file(const struct tc_tracefs *fs, int64_t cpu, const char *name,
			struct tc_buf *out, struct tc_error *err)
{
	const int cpus = cpu < 0 ? 0 : tc_tracefs_cpus(fs, err);

	if (cpus < 0)
		return -1;
	if (cpu >= 0 && (cpu >= cpus || !tc_tracefs_has_cpu(fs, (uint32_t)cpu)))
		return tc_fail(err, EINVAL, "there is no CPU %" PRId64 "; the last is %d", cpu,
			       cpus - 1);
	if (cpu >= 0)
		tc_buf_printf(out, "per_cpu/cpu%" PRId64 "/", cpu);
	tc_buf_add_text(out, name);
	return tc_buf_check(out, err);
}

int tc_tracefs_page_size(const struct tc_tracefs *fs, const char *instance, struct tc_error *err)
{
	uint64_t kb;

	/* Kernels without the file have one memory page to a sub-buffer. */
	if (tc_tracefs_get_number(fs, instance, "buffer_subbuf_size_kb", &kb, err))
		return err->code == ENOENT ? getpagesize() : -1;
	if (!kb || kb > TC_MAX_PAGE_SIZE / TC_KIB)
		return tc_fail(err, EINVAL, "buffer_subbuf_size_kb holds an impossible size");
	return (int)(kb * TC_KIB);
}

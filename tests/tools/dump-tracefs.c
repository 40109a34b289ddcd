/*
 * Prints every tracing setting of the kernel, one "file: line" to a line, so that two dumps can be
 * compared. Buffer contents, counters and the events that are at their defaults are left out.
 *
 * usage: dump-tracefs [SYSTEM...]
 *
 * Naming systems is much quicker: filters are then looked for only in those. Enabled events and
 * triggers show either way. The library is not used, because this is what checks it.
 */
#include <dirent.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const not_settings[] = {
	"trace",
	"trace_pipe*",
	"trace_marker*",
	"snapshot*",
	"error_log",
	"free_buffer",
	"stack_max_size",
	"[ku]probe_events",
	"synthetic_events",
	"user_events_*",
	"*_profile",
	"trace_options",
	"buffer_size_kb",
	NULL,
};

static char **systems;

static char *join(char path[PATH_MAX], const char *folder, const char *name)
{
	snprintf(path, PATH_MAX, "%s/%s", folder, name);
	return path;
}

static int compare_lines(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool is_default(const char *path, const char *line)
{
	return *line == '#' || (strstr(path, "/events/") &&
				(strcmp(line, "0\n") == 0 || strcmp(line, "none\n") == 0));
}

/* The lines are sorted, since the kernel lists functions and triggers in an order of its own. */
static void dump_file(const char *path)
{
	FILE *file = fopen(path, "r");
	char **lines = NULL, *line = NULL;
	size_t count = 0, size = 0;

	while (file && getline(&line, &size, file) > 0) {
		if (is_default(path, line))
			continue;
		lines = reallocarray(lines, count + 1, sizeof(*lines));
		if (!lines)
			abort();
		lines[count++] = strndup(line, strcspn(line, "\n"));
	}
	if (count)
		qsort(lines, count, sizeof(*lines), compare_lines);
	for (size_t i = 0; i < count; i++) {
		printf("%s: %s\n", path + 2, lines[i]);
		free(lines[i]);
	}
	free(lines);
	free(line);
	if (file)
		fclose(file);
}

static void for_each(const char *folder, int type, void (*visit)(const char *path))
{
	struct dirent **entries = NULL;
	const int count = scandir(folder, &entries, NULL, alphasort);
	char path[PATH_MAX];

	for (int i = 0; i < count; i++) {
		if (entries[i]->d_name[0] != '.' && entries[i]->d_type == type)
			visit(join(path, folder, entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

static void dump_if_setting(const char *path)
{
	struct stat status;

	for (const char *const *glob = not_settings; *glob; glob++)
		if (fnmatch(*glob, strrchr(path, '/') + 1, 0) == 0)
			return;
	if (stat(path, &status) == 0 && (status.st_mode & S_IWUSR))
		dump_file(path);
}

static bool read_line(const char *path, char *text, int size)
{
	FILE *file = fopen(path, "r");
	const bool read = file && fgets(text, size, file);

	if (!read)
		*text = '\0';
	if (file)
		fclose(file);
	return read;
}

/*
 * The first use of a buffer expands it for good, and rounds its size up to whole pages. So this is
 * the count of 4 KiB pages, less their headers, that the buffer has when in use.
 */
static void dump_size(const char *cpu_folder)
{
	char path[PATH_MAX], whole[64], own[64];
	const char *expanded;

	/* Only the whole buffer's file says what size it will grow to. */
	read_line(join(path, cpu_folder, "../../buffer_size_kb"), whole, sizeof(whole));
	expanded = strchr(whole, ':');
	if (read_line(join(path, cpu_folder, "buffer_size_kb"), own, sizeof(own)))
		printf("%s: %ld pages\n", path + 2,
		       (strtol(expanded ? expanded + 1 : own, NULL, 10) * 1024 + 4079) / 4080);
}

static void dump_filter(const char *folder)
{
	char path[PATH_MAX];

	dump_file(join(path, folder, "filter"));
}

static void dump_system_filters(const char *folder)
{
	bool wanted = !*systems;

	for (char **system = systems; *system; system++)
		wanted |= strcmp(*system, strrchr(folder, '/') + 1) == 0;
	if (!wanted)
		return;
	dump_filter(folder);
	for_each(folder, DT_DIR, dump_filter);
}

/* set_event lists each event that is enabled or has a trigger. */
static void dump_armed_events(const char *instance)
{
	char path[PATH_MAX], system[128], event[128], folder[PATH_MAX];
	FILE *list = fopen(join(path, instance, "set_event"), "r");

	while (list && fscanf(list, " %127[^:]:%127s", system, event) == 2) {
		snprintf(folder, sizeof(folder), "%s/events/%s/%s", instance, system, event);
		dump_file(join(path, folder, "enable"));
		dump_file(join(path, folder, "trigger"));
	}
	dump_file(join(path, instance, "events/ftrace/print/trigger"));
	if (list)
		fclose(list);
}

static void dump_instance(const char *folder)
{
	char path[PATH_MAX];

	for_each(folder, DT_REG, dump_if_setting);
	for_each(join(path, folder, "options"), DT_REG, dump_file);
	for_each(join(path, folder, "per_cpu"), DT_DIR, dump_size);
	dump_armed_events(folder);
	for_each(join(path, folder, "events"), DT_DIR, dump_system_filters);
}

int main(int argc, char **argv)
{
	const char *stand_in = getenv("TRACE_CMD_TRACING_DIR");

	systems = argv + (argc > 0);
	if (chdir(stand_in ? stand_in : "/sys/kernel/tracing") || access("tracing_on", R_OK)) {
		perror("dump-tracefs: no tracing directory");
		return 1;
	}
	dump_instance(".");
	for_each("./instances", DT_DIR, dump_instance);
	if (stand_in) {
		for_each("./sysctl", DT_REG, dump_file);
	} else {
		dump_file("///proc/sys/kernel/ftrace_enabled");
		dump_file("///proc/sys/kernel/stack_tracer_enabled");
	}
	return 0;
}

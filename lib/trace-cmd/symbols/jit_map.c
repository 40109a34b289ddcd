#include "symbols/jit_map.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/io.h"
#include "proc/proc.h"

#define MOST_BYTES (256 * TC_MIB)
#define UNKNOWN_USER ((uid_t)-1)

struct answer {
	size_t searched;
	size_t found; /* 1 + its index, or 0 */
};

void tc_jit_map_free(struct tc_jit_map *map)
{
	tc_symtab_free(&map->symbols);
	tc_map_free(&map->answers, free);
	*map = (struct tc_jit_map){ 0 };
}

static void identify(struct tc_jit_map *map, pid_t pid)
{
	TC_AUTO_BUF struct tc_buf status = { 0 };
	const char *at = strstr(tc_proc_text(&status, "%d/status", pid), "\nNSpid:");
	char *end;

	map->own_pid = pid;
	map->user = tc_proc_user_of(pid);
	/* The innermost namespace comes last. */
	for (at = at ? at + strlen("\nNSpid:") : ""; *at == '\t'; at = end)
		map->own_pid = (pid_t)strtol(at + 1, &end, 10);
}

/* Anyone can write to /tmp, and a file may be left over from an earlier process of that pid. */
static int open_map(const struct tc_jit_map *map, pid_t pid, time_t since, struct stat *status)
{
	const int flags = O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY;
	TC_AUTO_BUF struct tc_buf in_its_root = { 0 };
	TC_AUTO_CLOSE int fd = -1;
	char path[48];

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", map->own_pid);
	fd = open(tc_proc_path_in_root(&in_its_root, pid, path), flags);
	if (fd < 0 && map->own_pid == pid && tc_proc_user_of(pid) == UNKNOWN_USER)
		fd = open(path, flags);
	if (fd < 0 || fstat(fd, status) || !S_ISREG(status->st_mode))
		return -1;
	if (map->user == UNKNOWN_USER ? status->st_mtime < since
				      : status->st_uid && status->st_uid != map->user)
		return -1;
	return tc_take_fd(&fd);
}

/* "START SIZE NAME", the numbers in hexadecimal. */
static void add_line(struct tc_symtab *table, char *line)
{
	char *after_start, *name;
	const uint64_t start = strtoull(line, &after_start, 16);
	const uint64_t size = strtoull(after_start, &name, 16);
	struct tc_symtab_entry *entry;
	struct tc_error ignored;

	name += strspn(name, " \t");
	name[strcspn(name, "\r\n")] = '\0';
	if (!size || !*name || tc_strings_add(&table->texts, name, &ignored) ||
	    !(entry = TC_PUSH(&table->entries)))
		return;
	*entry =
		(struct tc_symtab_entry){ start, size, table->texts.items[table->texts.count - 1] };
}

static void read_more(struct tc_jit_map *map, pid_t pid, time_t since)
{
	struct stat status;
	TC_AUTO_CLOSE int fd = open_map(map, pid, since, &status);
	const uint64_t size = fd < 0 ? 0 : TC_MIN((uint64_t)status.st_size, MOST_BYTES);
	TC_AUTO_FREE char *text = size > map->size_read ? malloc(size - map->size_read) : NULL;
	const ssize_t got =
		text ? pread(fd, text, size - map->size_read, (off_t)map->size_read) : 0;

	/* A last line without its end is still being written. */
	for (char *line = text, *end;
	     got > 0 && (end = memchr(line, '\n', (size_t)(text + got - line))); line = end + 1) {
		*end = '\0';
		add_line(&map->symbols, line);
		map->size_read += (uint64_t)(end + 1 - line);
	}
}

const struct tc_symtab_entry *tc_jit_map_find(struct tc_jit_map *map, pid_t pid, uint64_t address,
					      uint64_t round, time_t since)
{
	const struct tc_symtab_entry *entries;
	struct answer *answer;

	if (!map->own_pid)
		identify(map, pid);
	if (map->round != round)
		read_more(map, pid, since);
	map->round = round;
	entries = map->symbols.entries.items;
	answer = entries ? tc_map_obtain(&map->answers, address, sizeof(*answer)) : NULL;
	if (!answer)
		return NULL;
	/* Code is replaced, so the latest line counts. */
	for (; answer->searched < map->symbols.entries.count; answer->searched++)
		if (address - entries[answer->searched].address < entries[answer->searched].size)
			answer->found = answer->searched + 1;
	return answer->found ? &entries[answer->found - 1] : NULL;
}

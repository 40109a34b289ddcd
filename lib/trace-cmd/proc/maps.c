#include "proc/maps.h"

#include "proc/proc.h"

/* A line is START-END PERMISSIONS OFFSET DEVICE INODE PATH. */
static bool parse(char *line, struct tc_proc_mapping *mapping)
{
	char *words[5], *end;

	for (size_t i = 0; i < TC_COUNT(words); i++)
		if (!(words[i] = strsep(&line, " ")))
			return false;
	mapping->start = strtoull(words[0], &end, 16);
	mapping->size = strtoull(end + (*end == '-'), NULL, 16) - mapping->start;
	mapping->executable = strchr(words[1], 'x');
	mapping->offset = strtoull(words[2], NULL, 16);
	mapping->inode = strtoull(words[4], NULL, 10);
	mapping->path = line ? line + strspn(line, " ") : "";
	return true;
}

void tc_proc_mappings(pid_t pid, void (*take)(void *context, const struct tc_proc_mapping *mapping),
		      void *context)
{
	TC_AUTO_BUF struct tc_buf file = { 0 };
	TC_AUTO_FREE char *text = NULL;
	struct tc_proc_mapping mapping;
	struct tc_error gone;

	if (!tc_proc_read(&file, &gone, "%d/maps", pid))
		text = tc_buf_take(&file);
	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (parse(line, &mapping))
			take(context, &mapping);
}

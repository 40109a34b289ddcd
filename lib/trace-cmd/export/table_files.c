#include "export/table_files.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/flush.h"

#define MOST_MEMORY (16 * TC_MIB)

void tc_table_files_free(struct tc_table_files *shelves)
{
	for (size_t i = 0; i < shelves->all.count; i++)
		tc_buf_free(&shelves->all.items[i].pending);
	free(shelves->all.items);
}

void tc_table_file_path(const struct tc_table_files *shelves, const struct tc_table *table,
			char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s.%s", shelves->folder, table->name, shelves->extension);
}

static int write_shelf(const struct tc_table_files *shelves, struct tc_table_file *shelf,
		       struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	tc_table_file_path(shelves, shelf->table, path);
	fd = open(path,
		  O_WRONLY | O_CLOEXEC | O_NOFOLLOW |
			  (shelf->created ? O_APPEND : O_CREAT | O_EXCL),
		  0666);
	if (fd < 0)
		return tc_fail_errno(err, "cannot open %s", path);
	shelf->created = true;
	return tc_flush(fd, &shelf->pending, err) ? tc_context(err, "%s", path) : 0;
}

int tc_table_files_flush(struct tc_table_files *shelves, struct tc_error *err)
{
	for (size_t i = 0; i < shelves->all.count; i++) {
		struct tc_table_file *shelf = &shelves->all.items[i];

		if ((shelf->pending.size || shelf->pending.failed) &&
		    write_shelf(shelves, shelf, err))
			return -1;
		tc_buf_free(&shelf->pending);
	}
	shelves->memory = 0;
	return 0;
}

struct tc_buf *tc_table_files_next(struct tc_table_files *shelves, const struct tc_table *table,
				   struct tc_error *err)
{
	enum {
		USUAL_ROW = 1024
	};
	struct tc_table_file *shelf;
	size_t before;

	if (table->index == shelves->all.count && !TC_PUSH(&shelves->all)) {
		tc_fail_memory(err);
		return NULL;
	}
	shelf = &shelves->all.items[table->index];
	shelf->table = table;
	if (TC_LIKELY(shelf->pending.capacity - shelf->pending.size > USUAL_ROW &&
		      shelf->pending.size < TC_FLUSH_SIZE))
		return &shelf->pending;

	if (shelves->memory > MOST_MEMORY && tc_table_files_flush(shelves, err))
		return NULL;
	if (shelf->pending.size >= TC_FLUSH_SIZE - USUAL_ROW && write_shelf(shelves, shelf, err))
		return NULL;
	before = shelf->pending.capacity;
	tc_buf_reserve(&shelf->pending, USUAL_ROW);
	shelves->memory += shelf->pending.capacity - before;
	return &shelf->pending;
}

#include "table/files.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/flush.h"

#define MOST_MEMORY (16 * TC_MIB)

void tc_table_files_free(struct tc_table_files *files)
{
	for (size_t i = 0; i < files->all.count; i++)
		tc_buf_free(&files->all.items[i].pending);
	free(files->all.items);
}

void tc_table_file_path(const struct tc_table_files *files, const struct tc_table *table,
			char path[PATH_MAX])
{
	snprintf(path, PATH_MAX, "%s/%s.%s", files->folder, table->name, files->extension);
}

static int write_pending(const struct tc_table_files *files, struct tc_table_file *file,
			 struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	if (file->queue) {
		if (tc_buf_check(&file->pending, err))
			return -1;
		tc_buf_queue_put(file->queue, &file->pending);
		return 0;
	}
	tc_table_file_path(files, file->table, path);
	fd = open(path,
		  O_WRONLY | O_CLOEXEC | O_NOFOLLOW | (file->created ? O_APPEND : O_CREAT | O_EXCL),
		  0666);
	if (fd < 0)
		return tc_fail_errno(err, "cannot open %s", path);
	file->created = true;
	return tc_flush(fd, &file->pending, err) ? tc_context(err, "%s", path) : 0;
}

int tc_table_files_flush(struct tc_table_files *files, struct tc_error *err)
{
	for (size_t i = 0; i < files->all.count; i++) {
		struct tc_table_file *file = &files->all.items[i];

		if ((file->pending.size || file->pending.failed) && write_pending(files, file, err))
			return -1;
		tc_buf_free(&file->pending);
	}
	files->memory = 0;
	return 0;
}

struct tc_buf *tc_table_files_next(struct tc_table_files *files, const struct tc_table *table,
				   struct tc_error *err)
{
	enum {
		USUAL_ROW = 1024
	};
	struct tc_table_file *file;
	size_t before;

	if (table->index == files->all.count && !TC_PUSH(&files->all)) {
		tc_fail_memory(err);
		return NULL;
	}
	file = &files->all.items[table->index];
	file->table = table;
	if (TC_LIKELY(file->pending.capacity - file->pending.size > USUAL_ROW &&
		      file->pending.size < TC_FLUSH_SIZE))
		return &file->pending;

	if (files->divert && !file->created && !file->queue &&
	    file->pending.size >= TC_FLUSH_SIZE - USUAL_ROW)
		file->queue = files->divert(files->context, table);
	if (files->memory > MOST_MEMORY && tc_table_files_flush(files, err))
		return NULL;
	if (file->pending.size >= TC_FLUSH_SIZE - USUAL_ROW && write_pending(files, file, err))
		return NULL;
	before = file->pending.capacity;
	tc_buf_reserve(&file->pending, USUAL_ROW);
	files->memory += file->pending.capacity - before;
	return &file->pending;
}

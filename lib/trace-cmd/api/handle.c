/* Opening files, asking about them, and reading single records. */
#include "api/handle.h"

#include <event-utils.h>

/* libtraceevent keeps the log level, so that this library needs no global for it. */
static void write_log(void *context TC_UNUSED, enum tc_log_level level, const char *message)
{
	const int saved = errno;

	errno = 0;
	if (level <= TC_LOG_WARNING)
		tep_warning("%s", message);
	else
		tep_info("%s", message);
	errno = saved;
}

void tracecmd_set_loglevel(enum tep_loglevel level)
{
	tep_set_loglevel(level);
}

void tc_api_report(const struct tc_api_file *file, const struct tc_error *err)
{
	tc_warn(&file->log, "%s", err->message);
	errno = err->code ? err->code : EINVAL;
}

static void release_file(struct tc_api_file *file)
{
	const int saved = errno;

	if (--file->references)
		return;
	tc_guests_free(&file->guests);
	for (size_t i = 0; i < TC_MOST_BOOTS; i++)
		tc_tep_free(file->teps[i]);
	tc_plugins_free(&file->plugins);
	tc_stream_free(file->stream);
	tc_close(&file->own_fd);
	free(file);
	errno = saved;
}

static struct tracecmd_input *new_handle(struct tc_api_file *file, size_t index)
{
	const struct tc_trace_buffer *buffer = tc_stream_buffer(file->stream, index);
	struct tracecmd_input *handle =
		calloc(1, sizeof(*handle) + buffer->info.cpus * sizeof(*handle->cpus));

	if (!handle)
		return NULL;
	handle->file = file;
	handle->buffer = buffer;
	for (uint32_t cpu = 0; cpu < buffer->info.cpus; cpu++)
		handle->cpus[cpu].cursor =
			(struct tc_cpu_cursor){ .indexer = tc_indexer(buffer, cpu),
						.log = buffer->trace->catalog->log };
	file->references++;
	return handle;
}

static int read_file(struct tc_api_file *file, const char *path, int fd, struct tc_error *err)
{
	struct tc_reader *reader;

	file->stream = tc_stream_new(&file->log, err);
	if (!file->stream)
		return -1;
	reader = fd < 0 ? tc_reader_open(path, err) : tc_reader_open_fd(fd, path, err);
	file->trace = reader ? tc_stream_add_reader(file->stream, reader, path, NULL, err) : NULL;
	if (!file->trace)
		return -1;
	if (tc_reader_check(reader, err))
		tc_api_report(file, err);
	return tc_api_read_guests(file, err);
}

static struct tracecmd_input *open_input(const char *path, int fd, int flags)
{
	struct tc_api_file *file = calloc(1, sizeof(*file));
	struct tracecmd_input *handle = NULL;
	struct tc_error err;

	if (!file)
		return NULL;
	*file = (struct tc_api_file){
		.references = 1,
		.own_fd = -1,
		.flags = flags,
		.log = { .level = TC_LOG_INFO, .write = write_log },
	};
	if (read_file(file, path, fd, &err))
		tc_api_report(file, &err);
	else if ((handle = new_handle(file, 0)))
		file->own_fd = fd;
	release_file(file);
	return handle;
}

struct tracecmd_input *tracecmd_open(const char *file, int flags)
{
	return open_input(file, -1, flags);
}

struct tracecmd_input *tracecmd_open_fd(int fd, int flags)
{
	if (fd >= 0)
		return open_input("the trace", fd, flags);
	errno = EBADF;
	return NULL;
}

/* Pages are read on demand, so opening in two steps leaves nothing for the second. */
struct tracecmd_input *tracecmd_open_head(const char *file, int flags)
{
	return tracecmd_open(file, flags);
}

int tracecmd_init_data(struct tracecmd_input *handle)
{
	return handle ? handle->buffer->is_text : -1;
}

void tracecmd_close(struct tracecmd_input *handle)
{
	if (!handle)
		return;
	for (uint32_t cpu = 0; cpu < handle->buffer->info.cpus; cpu++)
		tc_cpu_cursor_free(&handle->cpus[cpu].cursor);
	tc_api_leave_vcpus(handle);
	tc_filter_free(handle->filter);
	free(handle->followers.items);
	release_file(handle->file);
	free(handle);
}

struct tep_handle *tracecmd_get_tep(struct tracecmd_input *handle)
{
	struct tc_api_file *file = handle->file;
	const struct tc_plugin_settings settings = {
		.none = file->flags & TRACECMD_FL_LOAD_NO_PLUGINS,
		.no_system = file->flags & TRACECMD_FL_LOAD_NO_SYSTEM_PLUGINS,
		.for_tep = true,
	};
	const struct tc_trace *trace = handle->buffer->trace;
	struct tc_tep **tep = &file->teps[trace->index];
	struct tc_error err;

	if (!file->has_plugins && tc_plugins_load(&file->plugins, &settings, &file->log, &err)) {
		tc_plugins_free(&file->plugins);
		file->plugins = (struct tc_plugins){ 0 };
	} else {
		file->has_plugins = true;
		if (*tep ||
		    (*tep = tc_tep_new(trace->catalog, &file->plugins, TC_TEP_ALL_PLUGINS, &err)))
			return tc_tep_handle(*tep);
	}
	tc_api_report(file, &err);
	return NULL;
}

unsigned long long tracecmd_get_traceid(struct tracecmd_input *handle)
{
	return tc_metadata_trace_id(handle->file->trace->meta);
}

unsigned long long tracecmd_get_first_ts(struct tracecmd_input *handle)
{
	uint64_t first = UINT64_MAX;

	for (uint32_t cpu = 0; cpu < handle->buffer->info.cpus; cpu++) {
		struct tc_cpu_cursor cursor = { .indexer = tc_indexer(handle->buffer, cpu) };
		const struct tc_item *item = tc_cpu_cursor_next(&cursor);

		if (item)
			first = TC_MIN(first, item->time + handle->time_offset);
		tc_cpu_cursor_free(&cursor);
	}
	return first == UINT64_MAX ? 0 : first;
}

void tracecmd_add_ts_offset(struct tracecmd_input *handle, long long offset)
{
	handle->time_offset += (uint64_t)offset;
}

int tracecmd_get_tsc2nsec(struct tracecmd_input *handle, int *mult, int *shift,
			  unsigned long long *offset)
{
	const struct tc_clock *clock = handle->file->trace->clock;

	if (mult)
		*mult = (int)clock->tsc_multiplier;
	if (shift)
		*shift = (int)clock->tsc_shift;
	if (offset)
		*offset = clock->tsc_offset;
	return clock->tsc_multiplier ? 0 : -1;
}

void tracecmd_set_private(struct tracecmd_input *handle, void *data)
{
	handle->private_data = data;
}

void *tracecmd_get_private(struct tracecmd_input *handle)
{
	return handle->private_data;
}

int tracecmd_buffer_instances(struct tracecmd_input *handle)
{
	return handle->buffer->index ? 0 : (int)tc_stream_buffer_count(handle->file->stream) - 1;
}

const char *tracecmd_buffer_instance_name(struct tracecmd_input *handle, int indx)
{
	if (indx < 0 || indx >= tracecmd_buffer_instances(handle))
		return NULL;
	return tc_stream_buffer(handle->file->stream, (size_t)indx + 1)->info.name;
}

struct tracecmd_input *tracecmd_buffer_instance_handle(struct tracecmd_input *handle, int indx)
{
	struct tracecmd_input *instance;

	if (!tracecmd_buffer_instance_name(handle, indx))
		return NULL;
	instance = new_handle(handle->file, (size_t)indx + 1);
	if (instance)
		instance->time_offset = handle->time_offset;
	return instance;
}

static struct tc_cpu_cursor *cursor_of(struct tracecmd_input *handle, int cpu)
{
	return (uint32_t)cpu < handle->buffer->info.cpus ? &handle->cpus[cpu].cursor : NULL;
}

static struct tep_record *take(struct tracecmd_input *handle, struct tc_cpu_cursor *cursor,
			       const struct tc_item *item)
{
	struct tep_record *record = item ? malloc(sizeof(*record)) : NULL;

	if (record) {
		record->priv = NULL;
		tc_api_record_fill(record, cursor, item, handle->time_offset);
		cursor->at++;
	}
	return record;
}

struct tep_record *tracecmd_read_data(struct tracecmd_input *handle, int cpu)
{
	struct tc_cpu_cursor *cursor = cursor_of(handle, cpu);

	return cursor ? take(handle, cursor, tc_cpu_cursor_next(cursor)) : NULL;
}

struct tep_record *tracecmd_read_cpu_first(struct tracecmd_input *handle, int cpu)
{
	struct tc_cpu_cursor *cursor = cursor_of(handle, cpu);

	if (cursor)
		tc_cpu_cursor_rewind(cursor);
	return tracecmd_read_data(handle, cpu);
}

struct tep_record *tracecmd_read_at(struct tracecmd_input *handle, unsigned long long offset,
				    int *cpu)
{
	struct tc_cpu_cursor *cursor;
	struct tc_page_place place;
	struct tep_record *record;

	if (!tc_reader_locate(handle->file->trace->reader, offset, &place) ||
	    place.buffer != handle->buffer->index_in_file)
		return NULL;
	cursor = &handle->cpus[place.cpu].cursor;
	record = take(handle, cursor, tc_cpu_cursor_seek(cursor, place.page, offset));
	if (record && cpu)
		*cpu = record->cpu;
	return record;
}

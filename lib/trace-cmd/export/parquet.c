/*
 * A Parquet file for each table. DuckDB pulls one table at a time, so the one pass over the trace
 * sorts the records into scratch files, and workers then feed each of those to a query. The busiest
 * tables go to a worker at once, through a queue.
 */
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>

#include "base/cpus.h"
#include "base/io.h"
#include "export/export.h"
#include "export/schema.h"
#include "stream/lost.h"
#include "table/feed.h"
#include "table/files.h"

#define MOST_WORKERS 8
#define MEMORY_PER_WORKER (96 * TC_MIB)

struct worker {
	struct job *job;
	pthread_t thread;
	bool threaded;
	struct tc_buf_queue queue; /* while it writes a table during the pass */
	void *connection;
	char source[16];
	struct tc_feed feed;
	int result;
	struct tc_error err;
};

struct job {
	struct tc_duckdb duckdb;
	void *database;
	struct tc_tables tables;
	struct tc_table_files scratch;
	bool is_partial; /* any of the traces */
	size_t taken;	 /* of scratch.all; read and written atomically */
	struct worker workers[MOST_WORKERS];
	size_t worker_count;
	size_t queued; /* how many of the workers are at a queue */
	bool has_queued;
};

static void end_queues(struct job *job)
{
	for (size_t i = 0; i < job->queued; i++)
		tc_buf_queue_close(&job->workers[i].queue);
	for (size_t i = 0; i < job->queued; i++) {
		pthread_join(job->workers[i].thread, NULL);
		tc_buf_queue_free(&job->workers[i].queue);
	}
	job->queued = 0;
}

static void free_job(struct job *job)
{
	end_queues(job);
	for (size_t i = 0; i < job->worker_count; i++) {
		job->duckdb.disconnect(&job->workers[i].connection);
		tc_feed_free(&job->workers[i].feed);
	}
	if (job->database)
		job->duckdb.close(&job->database);
	tc_table_files_free(&job->scratch);
	tc_tables_free(&job->tables);
}

static int start_database(struct job *job, uint64_t memory_limit, struct tc_error *err)
{
	const uint64_t affordable = TC_MAX(memory_limit / MEMORY_PER_WORKER, 1);
	const uint64_t workers = TC_MIN(TC_MIN(tc_usable_cpus() + 1, affordable), MOST_WORKERS);
	TC_AUTO_BUF struct tc_buf sql = { 0 };

	if (job->duckdb.open(NULL, &job->database))
		return tc_fail(err, EIO, "cannot start DuckDB");
	while (job->worker_count < workers) {
		struct worker *worker = &job->workers[job->worker_count++];

		worker->job = job;
		worker->feed.duckdb = &job->duckdb;
		worker->feed.tables = &job->tables;
		snprintf(worker->source, sizeof(worker->source), "rows_%zu", job->worker_count);
		if (job->duckdb.connect(job->database, &worker->connection))
			return tc_fail(err, EIO, "cannot connect to DuckDB");
		if (tc_feed_register(&worker->feed, worker->connection, worker->source, err))
			return -1;
	}
	/* Our workers are its threads, and it must never go to the network for an extension. */
	tc_buf_printf(&sql,
		      "SET threads = 1; SET memory_limit = '%" PRIu64 "B'; SET temp_directory = '';"
		      "SET autoinstall_known_extensions = false",
		      memory_limit);
	return tc_duckdb_run(&job->duckdb, job->workers[0].connection, &sql, err);
}

static int sort_rows(struct job *job, struct tc_error *err)
{
	struct tc_row row;

	while (tc_tables_next(&job->tables, &row)) {
		struct tc_buf *out = tc_table_files_next(&job->scratch, row.table, err);

		if (!out)
			return -1;
		tc_feed_store_row(out, &row);
	}
	return tc_table_files_flush(&job->scratch, err);
}

static int write_feed(struct worker *worker)
{
	const struct tc_table *table = worker->feed.table;
	TC_AUTO_BUF struct tc_buf sql = { 0 };

	tc_buf_printf(&sql, "COPY (FROM %s())", worker->source);
	tc_sql_to_parquet(&sql, worker->job->scratch.folder, table->name,
			  TC_COMMON_COLUMNS + table->columns.count, worker->job->is_partial);
	if (tc_duckdb_run(worker->feed.duckdb, worker->connection, &sql, &worker->err))
		return tc_context(&worker->err, "cannot write %s.parquet", table->name);
	return 0;
}

static void *work_at_queue(void *argument)
{
	struct worker *worker = argument;

	worker->result = write_feed(worker);
	/* After a failure, the pass must not be left waiting. */
	tc_buf_queue_close(&worker->queue);
	return NULL;
}

static struct tc_buf_queue *start_queue(void *context, const struct tc_table *table)
{
	struct job *job = context;
	struct worker *worker = &job->workers[job->queued];

	if (job->queued == job->worker_count)
		return NULL;
	worker->feed.table = job->tables.all.items[table->index];
	worker->feed.queue = &worker->queue;
	if (pthread_create(&worker->thread, NULL, work_at_queue, worker))
		return NULL;
	job->queued++;
	job->has_queued = true;
	return &worker->queue;
}

static int write_table(struct worker *worker, const struct tc_table *table)
{
	TC_AUTO_CLOSE int fd = -1;
	char path[PATH_MAX];

	tc_table_file_path(&worker->job->scratch, table, path);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0 || unlink(path))
		return tc_fail_errno(&worker->err, "cannot use %s", path);
	worker->feed.table = worker->job->tables.all.items[table->index];
	worker->feed.queue = NULL;
	worker->feed.fd = fd;
	return write_feed(worker);
}

static void *work(void *argument)
{
	struct worker *worker = argument;
	struct job *job = worker->job;

	while (!worker->result) {
		const size_t next = __atomic_fetch_add(&job->taken, 1, __ATOMIC_RELAXED);

		if (next >= job->scratch.all.count)
			break;
		if (!job->scratch.all.items[next].queue)
			worker->result = write_table(worker, job->scratch.all.items[next].table);
	}
	return NULL;
}

static int longer_first(const void *a, const void *b)
{
	const struct tc_table_file *left = a, *right = b;

	return left->table->rows > right->table->rows ? -1 : left->table->rows < right->table->rows;
}

static int write_tables(struct job *job, struct tc_error *err)
{
	int result = 0;

	if (job->scratch.all.count)
		qsort(job->scratch.all.items, job->scratch.all.count, sizeof(struct tc_table_file),
		      longer_first);
	for (size_t i = 1; i < job->worker_count; i++)
		job->workers[i].threaded =
			!pthread_create(&job->workers[i].thread, NULL, work, &job->workers[i]);
	work(&job->workers[0]);
	for (size_t i = 0; i < job->worker_count; i++) {
		if (job->workers[i].threaded)
			pthread_join(job->workers[i].thread, NULL);
		if (job->workers[i].result) {
			*err = job->workers[i].err;
			result = -1;
		}
	}
	return result;
}

static bool is_partial(const struct tc_stream *stream)
{
	struct tc_error why;

	for (size_t i = 0; i < tc_stream_trace_count(stream); i++)
		if (tc_trace_is_partial(tc_stream_trace(stream, i), &why))
			return true;
	return false;
}

/* LACKS_MARK is set if damage was found after some file had been begun as that of a whole trace. */
static int export_once(struct tc_selection *selection, const struct tc_export_options *options,
		       bool *lacks_mark, struct tc_error *err)
{
	const struct tc_stream *stream = tc_selection_stream(selection);
	TC_AUTO(free_job)
	struct job job = { .scratch = { options->folder, "scratch",
					.divert = *lacks_mark ? NULL : start_queue },
			   .is_partial = is_partial(stream) };

	job.scratch.context = &job;
	if (tc_duckdb_load(&job.duckdb, err) || start_database(&job, options->memory_limit, err) ||
	    tc_tables_start(&job.tables, selection, err) || sort_rows(&job, err))
		return -1;
	end_queues(&job);
	*lacks_mark = job.has_queued && !job.is_partial && is_partial(stream);
	job.is_partial = is_partial(stream);
	if (tc_schema_finish(&job.tables, *lacks_mark ? NULL : options->schema, err))
		return -1;
	return write_tables(&job, err);
}

int tc_export_parquet(struct tc_selection *selection, const struct tc_export_options *options,
		      struct tc_error *err)
{
	bool lacks_mark = false;

	if (export_once(selection, options, &lacks_mark, err))
		return -1;
	if (!lacks_mark)
		return 0;
	tc_stream_seek(tc_selection_stream(selection), tc_selection_criteria(selection)->from);
	return export_once(selection, options, &lacks_mark, err);
}

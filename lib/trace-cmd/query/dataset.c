#include "query/dataset.h"

#include <ctype.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "event/synthetic.h"
#include "query/model_tables.h"
#include "query/state.h"
#include "stream/lost.h"

/* Spark and DuckDB read this as NULL. */
#define NO_HOST "__HIVE_DEFAULT_PARTITION__"

static inline uint64_t mix(uint64_t hash, uint64_t word)
{
	hash = (hash ^ word) * UINT64_C(0xbf58476d1ce4e5b9);
	hash = (hash ^ hash >> 31) * UINT64_C(0x94d049bb133111eb);
	return hash ^ hash >> 29;
}

/*
 * Datasets keep this number, so it must never change. It is a sum, since events of equal time may
 * come in any order, and takes no account of how the file is packed.
 */
static uint64_t digest_of(struct tc_stream *stream)
{
	uint64_t sum = 0;

	tc_stream_rewind(stream);
	for (const struct tc_event *event; (event = tc_stream_next(stream));) {
		uint64_t hash = mix(mix(1, event->time), event->cpu);
		/* The names in a perf.data's samples depend on what files the reader finds. */
		const bool is_ours =
			event->format && strcmp(event->format->system, TC_NOTES_SYSTEM) == 0;
		const uint32_t size = is_ours ? TC_COMMON_SIZE : event->size;

		for (uint32_t at = 0; event->data && at + 4 <= size; at += 4)
			hash = mix(hash, tc_load32(event->data + at, false));
		sum += event->data ? hash : 0;
	}
	return sum;
}

static void add_host(struct tc_buf *path, struct tc_bytes host)
{
	tc_buf_add_text(path, host.size ? "/host=" : "/host=" NO_HOST);
	for (uint32_t i = 0; i < host.size; i++)
		tc_buf_printf(path,
			      isalnum(host.data[i]) || strchr("._-", host.data[i]) ? "%c"
										   : "%%%02X",
			      host.data[i]);
}

static bool find_run(const char *dataset, uint64_t digest, struct tc_dataset_run *run)
{
	TC_AUTO_BUF struct tc_buf pattern = { 0 };
	TC_AUTO(globfree) glob_t found = { 0 };

	tc_add_literal_path(&pattern, dataset);
	tc_buf_printf(&pattern, "/host=*/run=r%016" PRIx64, digest);
	run->exists = glob(tc_buf_text(&pattern), GLOB_NOESCAPE, NULL, &found) == 0;
	if (run->exists)
		snprintf(run->path, sizeof(run->path), "%s", found.gl_pathv[0]);
	return run->exists;
}

static int make_folder(const char *path, struct tc_error *err)
{
	return mkdir(path, 0777) && errno != EEXIST ? tc_fail_errno(err, "cannot create %s", path)
						    : 0;
}

int tc_dataset_place(const char *dataset, const char *host, struct tc_stream *stream,
		     struct tc_dataset_run *run, struct tc_error *err)
{
	const struct tc_trace *trace = tc_stream_trace(stream, 0);
	const uint64_t digest = digest_of(stream);
	TC_AUTO_BUF struct tc_buf parent = { 0 };

	/* What could be read of it would be there twice once a whole copy is added. */
	if (tc_stream_check(stream, err))
		return tc_hint(
			err,
			"It was not added. Add a whole copy, or what trace-cmd split keeps of it.");
	if (!digest)
		return tc_fail(err, ENODATA, "%s has no events to add", trace->path);
	run->digest = digest;
	if (find_run(dataset, digest, run))
		return 0;
	tc_buf_add_text(&parent, dataset);
	add_host(&parent, host ? tc_text_bytes(host) : tc_trace_host(trace));
	/* The r keeps readers from taking it for a number. */
	snprintf(run->path, sizeof(run->path), "%s/run=r%016" PRIx64, tc_buf_text(&parent), digest);
	snprintf(run->hidden_path, sizeof(run->hidden_path), "%s/.adding", tc_buf_text(&parent));
	return tc_buf_check(&parent, err) || make_folder(dataset, err) ||
			       make_folder(tc_buf_text(&parent), err)
		       ? -1
		       : 0;
}

int tc_dataset_take_turn(const char *dataset, struct tc_dataset_run *run)
{
	const int fd = open(dataset, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* Where folders cannot be locked, the rename still settles it within one host. */
	while (fd >= 0 && flock(fd, LOCK_EX) && errno == EINTR)
		;
	find_run(dataset, run->digest, run);
	return fd;
}

static int write_table(struct tc_query *query, struct tc_relation *relation, const char *folder,
		       struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf sql = { 0 };
	struct tc_error why;

	for (size_t i = 0; i < relation->columns.count; i++) {
		const char *name = relation->columns.items[i].name;
		const bool is_partition =
			strcasecmp(name, "host") == 0 || strcasecmp(name, "run") == 0;
		const char *written =
			is_partition ? tc_name_set_add(&relation->column_names, name, "") : name;

		if (!written)
			return tc_fail_memory(err);
		tc_buf_printf(&sql, "%s \"%s\" AS \"%s\"", i ? "," : "COPY (SELECT", name, written);
	}
	tc_buf_printf(&sql, " FROM " TC_SCAN_FUNCTION "(%zu))", relation->index);
	tc_sql_to_parquet(&sql, folder, relation->name, relation->columns.count,
			  tc_trace_is_partial(tc_stream_trace(query->relations.stream, 0), &why));
	if (tc_duckdb_run(&query->duckdb, query->connection, &sql, err))
		return tc_context(err, "cannot write %s.parquet", relation->name);
	return 0;
}

int tc_dataset_write(struct tc_selection *selection, const char *folder, uint64_t memory_limit,
		     struct tc_error *err)
{
	struct tc_query *query = tc_query_open(
		&(struct tc_query_options){ selection, .memory_limit = memory_limit }, err);
	int status = query ? tc_relations_load_all(&query->relations, true, err) : -1;

	for (size_t i = 0; !status && i < query->relations.all.count; i++) {
		struct tc_relation *relation = query->relations.all.items[i];

		if (i < TC_MODEL_TABLES || tc_relation_latest(relation)->rows)
			status = write_table(query, relation, folder, err);
	}
	tc_query_close(query);
	return status;
}

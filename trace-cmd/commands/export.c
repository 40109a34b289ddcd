#include <sys/stat.h>

#include "base/cpus.h"
#include "export/export.h"
#include "report/dataset.h"
#include "report/digest.h"
#include "report/flame.h"
#include "report/target.h"
#include "table/duckdb.h"

#define DEFAULT_MEMORY_MIB 512

enum {
	OPTION_FORMAT = CLI_LONG_ONLY,
	OPTION_SCHEMA,
	OPTION_MEMORY,
	OPTION_DATASET,
	OPTION_HOST,
};

static const struct cli_option options[] = {
	{ OPTION_FORMAT, "format", "FORMAT",
	  "json, csv, parquet, perfetto or folded (default: by the ending of -o, or json)" },
	{ 'o', "output", "PATH",
	  "write to this file or, for parquet and csv, this new folder; NAME.csv is one file" },
	{ OPTION_SCHEMA, "schema", "FILE", "also describe the tables and their types, in JSON" },
	{ OPTION_MEMORY, "memory", "MIB",
	  "let the Parquet writer use so much memory (default: 512)" },
	{ OPTION_DATASET, "dataset", "DIR",
	  "add each recording, with the model's tables, to this folder of Parquet" },
	{ OPTION_HOST, "host", "NAME", "file it under this host, and not the one that it names" },
	{ 0 },
};

static const struct format {
	const char *name;
	const char *default_path; /* NULL: standard output */
	bool is_folder;
	int (*write)(struct tc_selection *, const struct tc_export_options *, struct tc_error *);
} formats[] = {
	{ "json", NULL, false, tc_export_json },
	{ "csv", "trace-csv", true, tc_export_csv },
	{ "parquet", "trace-parquet", true, tc_export_parquet },
	{ "perfetto", "trace.pftrace", false, tc_export_perfetto },
	{ "folded" },
};

static const struct format csv_file = { "csv", NULL, false, tc_export_csv_file };

static const struct {
	const char *ending, *format;
} endings[] = {
	{ ".csv", "csv" },	     { ".csv/", "csv" },	 { ".parquet", "parquet" },
	{ ".parquet/", "parquet" },  { ".pftrace", "perfetto" }, { ".perfetto-trace", "perfetto" },
	{ ".perfetto", "perfetto" }, { ".folded", "folded" },
};

struct request {
	struct digest digest;
	const struct format *format;
	const char *path, *schema_path;
	const char *dataset, *host;
	bool narrows; /* an option chooses events, or changes their times */
	uint64_t memory_mib;
	struct tc_flame_request flame;
};

static void free_request(struct request *request)
{
	digest_free(&request->digest);
}

static const struct format *format_named(const char *name)
{
	for (size_t i = 0; i < TC_COUNT(formats); i++)
		if (strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
	return NULL;
}

static const struct format *choose_format(const struct request *request)
{
	const char *ending = request->path ? strrchr(request->path, '.') : NULL;
	const struct format *format = request->format;
	struct stat status;

	for (size_t i = 0; !format && ending && i < TC_COUNT(endings); i++)
		if (strcasecmp(ending, endings[i].ending) == 0)
			format = format_named(endings[i].format);
	if (!format)
		return format_named(request->dataset ? "parquet" : "json");
	if (format->write == tc_export_csv && ending && strcasecmp(ending, ".csv") == 0 &&
	    (stat(request->path, &status) || !S_ISDIR(status.st_mode)))
		return &csv_file;
	return format;
}

static int take_shared_option(struct request *request, struct cli *cli, int id)
{
	struct reading *reading = &request->digest.reading;
	const char *kallsyms = reading->kallsyms;

	if (flame_option(&request->flame, cli, id) || reading_option(reading, cli, id))
		return -1;
	request->narrows |= id != 'i' && reading->kallsyms == kallsyms;
	return 0;
}

static int take_option(struct request *request, struct cli *cli, int id)
{
	switch (id) {
	case OPTION_FORMAT:
		request->format = format_named(cli->value);
		return request->format
			       ? 0
			       : cli_bad_value(cli, "json, csv, parquet, perfetto or folded");
	case 'o':
		request->path = cli->value;
		return 0;
	case OPTION_SCHEMA:
		request->schema_path = cli->value;
		return 0;
	case OPTION_MEMORY:
		return cli_unsigned(cli, 64, TC_MIB, &request->memory_mib);
	case OPTION_DATASET:
		request->dataset = cli->value;
		return *cli->value ? 0 : cli_bad_value(cli, "a folder");
	case OPTION_HOST:
		request->host = cli->value;
		return *cli->value ? 0 : cli_bad_value(cli, "a name");
	default:
		return take_shared_option(request, cli, id);
	}
}

static int check(const struct request *request, struct cli *cli)
{
	const struct format *format = request->format;

	if (request->dataset &&
	    (format->write != tc_export_parquet || request->path || request->schema_path))
		return cli_usage_error(
			cli,
			"--dataset writes Parquet, and takes no other --format, -o or --schema");
	if (request->dataset && request->narrows)
		return cli_usage_error(cli, "--dataset adds whole recordings, so that no event can "
					    "be added twice: choose events in the query");
	if (request->host && !request->dataset)
		return cli_usage_error(cli, "--host works only with --dataset");
	if ((request->flame.weight || request->flame.everything) && format->write)
		return cli_usage_error(cli, "%s works only with --format folded",
				       request->flame.weight ? "--weight" : "--all-stacks");
	if (request->schema_path && !format->write)
		return cli_usage_error(cli, "--schema does not work with --format folded");
	if (request->memory_mib && format->write != tc_export_parquet)
		return cli_usage_error(cli, "--memory works only with --format parquet");
	if (format->is_folder && request->path && strcmp(request->path, "-") == 0)
		return cli_usage_error(
			cli,
			"--format %s makes a file for each kind of event, so -o needs a folder",
			format->name);
	return 0;
}

static uint64_t memory_limit(const struct request *request)
{
	return (request->memory_mib ? request->memory_mib : DEFAULT_MEMORY_MIB) * TC_MIB;
}

static int export_folded(struct request *request, struct cli *cli)
{
	TC_AUTO(tc_flame_free) struct tc_flame flame = { 0 };
	struct digest *digest = &request->digest;

	if (target_check_file(request->path, &cli->err) || digest_open(digest, cli) ||
	    reading_check_output(&digest->reading, cli, request->path) ||
	    tc_flame_read(&flame, digest->reading.model, request->flame, &cli->err))
		return -1;
	tc_flame_folded(&flame, &digest->text);
	return target_write(&digest->reading, cli, request->path, &digest->text);
}

static int export_events(struct request *request, struct cli *cli)
{
	const char *path = request->path ? request->path : request->format->default_path;
	TC_AUTO(target_close) struct target target = TARGET_INIT;
	struct reading *reading = &request->digest.reading;
	struct tc_export_options settings = {
		.path = path,
		.schema = &request->digest.text,
		.memory_limit = memory_limit(request),
	};
	char inside[PATH_MAX];

	if (reading_open(reading, cli) || reading_check_output(reading, cli, path) ||
	    reading_check_output(reading, cli, request->schema_path) ||
	    target_check_file(request->schema_path, &cli->err) ||
	    (request->format->is_folder ? target_open_folder : target_open_file)(&target, reading,
										 cli, path))
		return -1;
	if (request->format->write == tc_export_perfetto && isatty(target.fd))
		return cli_usage_error(cli,
				       "a Perfetto trace is binary: send it to a file or a pipe");
	tc_stream_set_readers(reading->stream, tc_usable_cpus() - 1);
	settings.fd = target.fd;
	settings.folder = target.folder;
	if (request->format->write(reading->selection, &settings, &cli->err))
		return -1;
	if (target.folder) {
		snprintf(inside, sizeof(inside), "%s/schema.json", target.folder);
		if (target_write(reading, cli, inside, settings.schema))
			return -1;
	}
	if (target_commit(&target, &cli->err))
		return -1;
	if (path && !request->path)
		fprintf(stderr, "Wrote %s\n", path);
	return request->schema_path
		       ? target_write(reading, cli, request->schema_path, settings.schema)
		       : 0;
}

static int run(struct cli *cli)
{
	TC_AUTO(free_request) struct request request = { 0 };

	for (int id; (id = cli_next(cli)) != CLI_END;)
		if (take_option(&request, cli, id))
			return -1;
	request.format = choose_format(&request);
	if (check(&request, cli))
		return -1;
	if (request.format->write == tc_export_parquet && tc_duckdb_preload(&cli->err))
		return -1;
	if (request.dataset)
		return dataset_add(
			&(struct dataset){ request.dataset, request.host, memory_limit(&request) },
			&request.digest.reading, cli);
	if ((request.format->write ? export_events : export_folded)(&request, cli))
		return -1;
	return reading_finish(&request.digest.reading, cli);
}

const struct cli_command export_command = {
	.name = "export",
	.group = CLI_GROUP_READ,
	.summary =
		"write a trace as JSON Lines, CSV, Parquet, a Perfetto timeline or folded stacks",
	.operands = "[FILE...]",
	.options = { reading_input_options, options, flame_options, reading_selection_options,
		     reading_time_options },
	.run = run,
};

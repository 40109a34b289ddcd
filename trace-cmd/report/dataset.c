#include "report/dataset.h"

#include "base/cpus.h"
#include "query/dataset.h"
#include "report/target.h"

static int fill(const struct dataset *dataset, struct reading *reading, struct cli *cli,
		struct tc_dataset_run *run)
{
	TC_AUTO(target_close) struct target target = TARGET_INIT;
	TC_AUTO_CLOSE int turn = -1;

	if (target_open_folder(&target, reading, cli, run->hidden_path) ||
	    tc_dataset_write(reading->selection, target.folder, dataset->memory_limit, &cli->err) ||
	    reading_finish(reading, cli))
		return -1;
	turn = tc_dataset_take_turn(dataset->folder, run);
	if (run->exists)
		return 0;
	memcpy(target.output.path, run->path, sizeof(run->path));
	if (target_commit(&target, &cli->err) == 0)
		return 0;
	/* Another writer of the same recording was quicker. */
	run->exists = cli->err.code == ENOTEMPTY || cli->err.code == EEXIST;
	return run->exists ? 0 : -1;
}

static int add_file(const struct dataset *dataset, const char *kallsyms, const char *path,
		    struct cli *cli)
{
	TC_AUTO(reading_free) struct reading reading = { .kallsyms = kallsyms };
	struct reading_input *input = TC_PUSH(&reading.inputs);
	struct tc_dataset_run run;

	if (!input)
		return tc_fail_memory(&cli->err);
	input->path = path;
	if (reading_open(&reading, cli))
		return -1;
	tc_stream_set_readers(reading.stream, tc_usable_cpus() - 1);
	if (tc_dataset_place(dataset->folder, dataset->host, reading.stream, &run, &cli->err) ||
	    (!run.exists && fill(dataset, &reading, cli, &run)))
		return -1;
	fprintf(stderr, run.exists ? "%s is already in %s\n" : "Added %s as %s\n", path, run.path);
	return 0;
}

int dataset_add(const struct dataset *dataset, const struct reading *given, struct cli *cli)
{
	const size_t count = given->inputs.count + (size_t)cli->operand_count;
	int status = 0;

	cli->operand_count = 0;
	if (!count)
		return add_file(dataset, given->kallsyms, "trace.dat", cli);
	for (size_t i = 0; i < count; i++) {
		cli->err = (struct tc_error){ 0 };
		if (add_file(dataset, given->kallsyms,
			     i < given->inputs.count ? given->inputs.items[i].path
						     : cli->operands[i - given->inputs.count],
			     cli))
			status = cli_report(&cli->err);
	}
	return status;
}

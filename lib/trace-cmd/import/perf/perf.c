/* Goes through the records in order of time: tasks, mappings and losses here, samples in samples.c.
 */
#include "import/perf/perf.h"

#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "import/perf/describe.h"
#include "import/perf/importing.h"

#define RECORD_CALLCHAIN_DEFERRED 22
/* Such samples were dropped on purpose, by a filter. */
#define MISC_LOST_SAMPLES_BPF (1U << 15)

static void end_importing(struct tc_perf_importing *importing)
{
	tc_perf_names_free(&importing->names);
	tc_perf_order_free(&importing->order);
	tc_perf_file_free(&importing->file);
	tc_map_free(&importing->kernel_pids, free);
	tc_map_free(&importing->user_chains, free);
	tc_map_free(&importing->counts, free);
	tc_buf_free(&importing->frames);
}

static void study_sample(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	int32_t pid, *known;

	importing->has_chains |= sample->chain.size != 0;
	if (sample->event->type != PERF_TYPE_TRACEPOINT || sample->raw.size < TC_COMMON_SIZE ||
	    sample->counts.size) {
		importing->has_samples = true;
		return;
	}
	pid = tc_common_pid(sample->raw.data, sample->raw.big_endian);
	if (TC_LIKELY(pid == sample->tid) || pid <= 0 || sample->tid <= 0)
		return;
	known = tc_map_obtain(&importing->kernel_pids, (uint32_t)sample->tid, sizeof(*known));
	if (tc_import_check_memory(importing->import, known))
		*known = pid;
}

static void keep_user_chain(struct tc_perf_importing *importing, struct tc_cursor body)
{
	const uint64_t cookie = tc_cursor_u64(&body), count = tc_cursor_u64(&body);
	const uint64_t size = TC_MIN(count, UINT16_MAX) * sizeof(uint64_t);
	const void *frames = tc_cursor_bytes(&body, size);
	struct tc_cursor *chain =
		frames ? tc_map_obtain(&importing->user_chains, cookie, sizeof(*chain)) : NULL;

	if (frames && tc_import_check_memory(importing->import, chain))
		*chain = tc_cursor(frames, (size_t)size, body.big_endian);
}

static bool is_mapping(const struct tc_perf_sample *sample, struct tc_perf_mapping *mapping)
{
	return (sample->record.type == PERF_RECORD_MMAP ||
		sample->record.type == PERF_RECORD_MMAP2) &&
	       tc_perf_mapping_parse(&sample->record, mapping);
}

static void study(void *context, const struct tc_perf_sample *sample)
{
	struct tc_perf_importing *importing = context;
	struct tc_perf_mapping mapping;

	importing->records[sample->record.type]++;
	if (TC_LIKELY(sample->record.type == PERF_RECORD_SAMPLE))
		study_sample(importing, sample);
	else if (sample->record.type == RECORD_CALLCHAIN_DEFERRED)
		keep_user_chain(importing, sample->record.body);
	else if (is_mapping(sample, &mapping) && mapping.of_kernel)
		tc_perf_names_map(&importing->names, &mapping);
}

/* In a namespace, a pid whose kernel's pid is not known would name some other task. */
static int32_t pid_to_log(const struct tc_perf_importing *importing, int32_t pid)
{
	const bool is_unknown =
		importing->kernel_pids.count && !tc_map_get(&importing->kernel_pids, (uint32_t)pid);

	return is_unknown ? 0 : tc_perf_kernel_pid(importing, pid);
}

static void log_task(struct tc_perf_importing *importing, struct tc_task_record record,
		     const char *name)
{
	record.pid = pid_to_log(importing, record.pid);
	record.relative = pid_to_log(importing, record.relative);
	snprintf(record.name, sizeof(record.name), "%s", name ? name : "");
	if (record.pid <= 0)
		return;
	tc_import_log_task(importing->import, &record);
	tc_import_name(importing->import, record.pid, record.name, strlen(record.name));
}

static void take_name(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	struct tc_cursor body = sample->record.body;
	const int32_t pid = (int32_t)tc_cursor_u32(&body), tid = (int32_t)tc_cursor_u32(&body);
	const char *name = tc_cursor_string(&body);
	const bool is_first =
		!sample->time || !tc_import_name_of(importing->import, pid_to_log(importing, tid));

	if (body.overrun)
		return;
	if (sample->record.misc & PERF_RECORD_MISC_COMM_EXEC)
		tc_perf_names_fork(&importing->names, pid, -1);
	log_task(importing,
		 (struct tc_task_record){ sample->time, tid, pid,
					  is_first ? TC_TASK_RECORD_ALIVE : TC_TASK_RECORD_RENAME },
		 name);
}

/* perf makes up a fork without a time for each task that was there when it began. */
static void take_fork(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	struct tc_cursor body = sample->record.body;
	const int32_t pid = (int32_t)tc_cursor_u32(&body), parent = (int32_t)tc_cursor_u32(&body);
	const int32_t tid = (int32_t)tc_cursor_u32(&body),
		      parent_tid = (int32_t)tc_cursor_u32(&body);

	if (body.overrun)
		return;
	if (pid != tid || sample->time)
		tc_perf_names_fork(&importing->names, pid, pid == tid ? parent : pid);
	if (sample->time)
		log_task(importing,
			 (struct tc_task_record){ sample->time, tid, parent_tid,
						  pid == tid ? TC_TASK_RECORD_NEW_PROCESS
							     : TC_TASK_RECORD_NEW_THREAD },
			 tc_import_name_of(importing->import, pid_to_log(importing, parent_tid)));
}

static void take_loss(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	const bool is_of_ring = sample->record.type == PERF_RECORD_LOST;
	struct tc_cursor body = sample->record.body;
	const struct tc_perf_counter *counter =
		is_of_ring ? tc_map_get(&importing->file.counters, tc_cursor_u64(&body)) : NULL;
	const uint64_t count = tc_cursor_u64(&body) & INT64_MAX;
	struct tc_import_place place = tc_perf_place_of(sample);

	if (!is_of_ring && sample->record.misc & MISC_LOST_SAMPLES_BPF)
		return;
	/* As it ends, perf asks each counter for all that it lost, which counts the same again. */
	if (!is_of_ring && !sample->time) {
		importing->lost_by_counters += count;
		return;
	}
	if (sample->cpu < 0 && counter && counter->cpu >= 0 && !importing->without_cpu)
		place.cpu = (uint32_t)counter->cpu;
	tc_import_lose(importing->import, place, (int64_t)count);
	if (is_of_ring) {
		importing->lost += count;
		tc_import_log_task(
			importing->import,
			&(struct tc_task_record){ sample->time, .kind = TC_TASK_RECORD_GAP });
	}
}

static void take_other(struct tc_perf_importing *importing, const struct tc_perf_sample *sample)
{
	struct tc_cursor body = sample->record.body;
	struct tc_perf_mapping mapping;

	switch (sample->record.type) {
	case PERF_RECORD_COMM:
		take_name(importing, sample);
		break;
	case PERF_RECORD_FORK:
		take_fork(importing, sample);
		break;
	case PERF_RECORD_EXIT:
		tc_perf_names_exit(&importing->names, (int32_t)tc_cursor_u32(&body));
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		take_loss(importing, sample);
		break;
	default:
		/* Beside tracepoints alone, mappings would only add lines that nobody asked for. */
		if (!(importing->has_samples || importing->has_chains) ||
		    !is_mapping(sample, &mapping) || mapping.of_kernel)
			break;
		tc_perf_names_map(&importing->names, &mapping);
		if (importing->has_samples && sample->time)
			tc_perf_add_mapping(importing, sample, &mapping);
	}
}

static void take_records(struct tc_perf_importing *importing)
{
	struct tc_import *import = importing->import;
	struct tc_perf_sample sample;

	while (!import->failed && tc_perf_order_next(&importing->order, &sample))
		if (TC_LIKELY(sample.record.type == PERF_RECORD_SAMPLE))
			tc_perf_add_sample(importing, &sample);
		else
			take_other(importing, &sample);
	/* A ring that stays full to the end never gets room for the record of its loss. */
	if (importing->lost_by_counters > importing->lost)
		tc_import_note(import, "%" PRIu64 " more events were lost as the recording ended",
			       importing->lost_by_counters - importing->lost);
}

int tc_import_perf(struct tc_import *import, int fd, const struct tc_unpacked_parts *parts,
		   const struct tc_buf *kallsyms, struct tc_error *err)
{
	TC_AUTO(end_importing) struct tc_perf_importing importing = { import };
	struct tc_perf_file *file = &importing.file;

	if (tc_perf_file_read(file, fd, parts, err) || tc_perf_describe(file, import, err))
		return -1;
	tc_perf_names_start(&importing.names, import, file);
	if (tc_perf_order_start(&importing.order, file, study, &importing, err))
		return -1;
	if (importing.has_samples || importing.has_chains || tc_perf_formats_need_symbols(import))
		tc_perf_load_kernel_symbols(&importing.names, kallsyms);
	take_records(&importing);
	tc_perf_note_passed_over(&importing);
	tc_perf_names_end(&importing.names);
	import->damage = file->damage;
	if (importing.order.malformed) {
		tc_error_set(err, EBADMSG,
			     "%" PRIu64 " of its records are damaged, and were passed over",
			     importing.order.malformed);
		tc_note_damage(&import->damage, err);
	}
	return 0;
}

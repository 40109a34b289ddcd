#include "recorder/own_events.h"

#include "base/cursor.h"
#include "event/catalog.h"
#include "ring/builder.h"

bool tc_system_spares_pid_filter(const char *system, size_t length)
{
	static const char *const systems[] = {
		"csd",	 "ipi",		 "irq",	  "irq_vectors", "kvm",	     "kvmmmu", "nmi",
		"power", "raw_syscalls", "sched", "signal",	 "syscalls", "task",   "timer",
	};

	for (size_t i = 0; i < TC_COUNT(systems); i++)
		if (strlen(systems[i]) == length && memcmp(systems[i], system, length) == 0)
			return true;
	return false;
}

int tc_pids_store(struct tc_metadata *meta, uint16_t option, const pid_t *pids, size_t count,
		  struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };

	for (size_t i = 0; i < count; i++)
		tc_buf_add_integer(&payload, (uint32_t)pids[i], 4, meta->big_endian);
	if (tc_buf_check(&payload, err))
		return -1;
	return tc_metadata_add_option(meta, option, payload.data, payload.size, err);
}

static void set_bit(uint8_t *bits, uint32_t index)
{
	bits[index / 8] |= (uint8_t)(1U << index % 8);
}

static bool has_bit(const uint8_t *bits, uint32_t index)
{
	return bits[index / 8] >> index % 8 & 1;
}

static bool is_system_call(const char *system)
{
	return strcmp(system, "syscalls") == 0 || strcmp(system, "raw_syscalls") == 0;
}

int tc_own_calls_load(struct tc_own_calls *calls, struct tc_metadata *meta, struct tc_error *err)
{
	const struct tc_buf *pids = tc_metadata_option(meta, TC_OPTION_RECORDER_PIDS);
	struct tc_catalog *catalog;

	if (!pids || !(tc_metadata_has_system(meta, "syscalls") ||
		       tc_metadata_has_system(meta, "raw_syscalls")))
		return 0;
	catalog = tc_catalog_new(meta, NULL, err);
	if (!catalog)
		return -1;
	for (size_t i = 0; i < catalog->format_count; i++)
		if (is_system_call(catalog->formats[i].system))
			set_bit(calls->formats, catalog->formats[i].id);
	tc_catalog_free(catalog);
	for (size_t at = 0; at + 4 <= pids->size; at += 4) {
		const uint32_t pid = tc_load32(pids->data + at, meta->big_endian);

		if (!pid || pid / 8 >= sizeof(calls->pids))
			continue;
		set_bit(calls->pids, pid);
		calls->lowest = calls->lowest ? TC_MIN(calls->lowest, pid) : pid;
		calls->highest = TC_MAX(calls->highest, pid);
	}
	return 0;
}

static bool is_own(const struct tc_own_calls *calls, const struct tc_page_record *record,
		   bool big_endian)
{
	const uint32_t pid = record->size < TC_COMMON_SIZE
				     ? 0
				     : (uint32_t)tc_common_pid(record->data, big_endian);

	return pid >= calls->lowest && pid <= calls->highest && has_bit(calls->pids, pid) &&
	       has_bit(calls->formats, tc_common_type(record->data, big_endian));
}

static uint32_t count_own(const struct tc_own_calls *calls, const struct tc_page_layout *layout,
			  const uint8_t *page)
{
	struct tc_page_record record;
	struct tc_page_walk walk;
	uint32_t count = 0;

	tc_page_walk_start(&walk, layout, page);
	while (tc_page_next(&walk, &record))
		count += is_own(calls, &record, layout->big_endian);
	return walk.damage ? 0 : count;
}

/* Rewrites PAGE without them. Gives 1 if events are left, 0 if none, -1 if it is unchanged. */
static int rebuild(const struct tc_own_calls *calls, const struct tc_page_layout *layout,
		   uint8_t *page)
{
	TC_AUTO_FREE uint8_t *rest = malloc(layout->page_size);
	struct tc_page_builder builder;
	struct tc_page_record record;
	struct tc_page_walk walk;

	if (!rest)
		return -1;
	tc_page_walk_start(&walk, layout, page);
	tc_page_builder_start(&builder, layout, rest, walk.lost);
	while (tc_page_next(&walk, &record))
		if (!is_own(calls, &record, layout->big_endian) &&
		    !tc_page_builder_add(&builder, record.time, record.data, record.size))
			return -1;
	/* Readers show a loss with the event that follows it. */
	if (!builder.events)
		return walk.lost ? -1 : 0;
	tc_page_builder_end(&builder);
	memcpy(page, rest, layout->page_size);
	return 1;
}

uint64_t tc_own_calls_remove(const struct tc_own_calls *calls, const struct tc_page_layout *layout,
			     uint8_t *pages, size_t *size)
{
	uint64_t removed = 0;
	size_t kept = 0;

	if (!calls->highest)
		return 0;
	for (size_t at = 0; at < *size; at += layout->page_size) {
		const uint32_t own = count_own(calls, layout, pages + at);
		const int outcome = own ? rebuild(calls, layout, pages + at) : -1;

		removed += outcome < 0 ? 0 : own;
		if (outcome && kept < at)
			memcpy(pages + kept, pages + at, layout->page_size);
		kept += outcome ? layout->page_size : 0;
	}
	*size = kept;
	return removed;
}

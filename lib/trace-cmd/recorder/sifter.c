#include "recorder/sifter.h"

#include "base/io.h"
#include "event/catalog.h"
#include "ring/builder.h"

/* A task that is no member is busy if it has so many events within so many units of the clock. */
#define BUSY_EVENTS 2000
#define BUSY_SPAN TC_NS_PER_SECOND

int tc_sifter_init(struct tc_sifter *sifter, struct tc_roster *roster, struct tc_metadata *meta,
		   struct tc_error *err)
{
	static const char *const kinds[TC_COUNT(sifter->kinds)][3] = {
		{ "sched", "sched_switch", "next_pid" }, { "sched", "sched_waking", "pid" },
		{ "sched", "sched_wakeup", "pid" },	 { "sched", "sched_wakeup_new", "pid" },
		{ "ftrace", "kernel_stack", "" },	 { "ftrace", "user_stack", "" },
	};
	struct tc_catalog *catalog = tc_catalog_new(meta, NULL, err);

	if (!catalog)
		return -1;
	*sifter = (struct tc_sifter){ roster };
	for (size_t i = 0; i < TC_COUNT(kinds); i++) {
		const struct tc_format *format = tc_catalog_find(catalog, kinds[i][0], kinds[i][1]);
		const struct tc_field *field = format ? tc_format_field(format, kinds[i][2]) : NULL;

		if (format)
			sifter->kinds[sifter->kind_count++] =
				(typeof(*sifter->kinds)){ format->id,
							  field ? (uint16_t)field->offset : 0 };
	}
	tc_catalog_free(catalog);
	return 0;
}

static void count_stranger(struct tc_sifter *sifter, pid_t tid, uint64_t time)
{
	typeof(*sifter->strangers) *seen = &sifter->strangers[(uint32_t)tid % TC_SIFTER_STRANGERS];

	if (seen->tid != tid || time - seen->since > BUSY_SPAN)
		*seen = (typeof(*seen)){ tid, 0, time };
	if (++seen->events == BUSY_EVENTS)
		tc_roster_report_busy(sifter->roster, tid);
}

static bool is_kept(struct tc_sifter *sifter, const struct tc_sifted_cpu *cpu,
		    const struct tc_page_record *record, bool *fresh)
{
	pid_t tid;

	if (record->size < TC_COMMON_SIZE)
		return false;
	tid = tc_common_pid(record->data, TC_HOST_BIG_ENDIAN);
	if (tc_roster_has(sifter->roster, fresh, tid, record->time))
		return true;
	for (size_t i = 0; i < sifter->kind_count; i++) {
		const uint32_t at = sifter->kinds[i].other_task_at;

		if (sifter->kinds[i].id != tc_common_type(record->data, TC_HOST_BIG_ENDIAN))
			continue;
		if (!at ? cpu->kept_latest
			: at + sizeof(pid_t) <= record->size &&
				    tc_roster_has(
					    sifter->roster, fresh,
					    (pid_t)tc_load32(record->data + at, TC_HOST_BIG_ENDIAN),
					    record->time))
			return true;
	}
	count_stranger(sifter, tid, record->time);
	return false;
}

int tc_sift_page(struct tc_sifter *sifter, struct tc_sifted_cpu *cpu,
		 const struct tc_page_layout *layout, uint8_t *page, uint64_t *removed,
		 struct tc_error *err)
{
	TC_AUTO_FREE uint8_t *rest = NULL;
	struct tc_page_builder builder;
	struct tc_page_record record;
	struct tc_page_walk walk;
	uint32_t dropped = 0;
	bool fresh = false;

	if (!sifter || !tc_roster_sifts(sifter->roster))
		return 1;
	if (!(rest = malloc(layout->page_size)))
		return tc_fail_memory(err);
	tc_page_walk_start(&walk, layout, page);
	/* Readers show a loss with the event that follows it. */
	cpu->lost = cpu->lost < 0 || walk.lost < 0 ? -1 : cpu->lost + walk.lost;
	/* The count is set at the end, so that it takes no event's place. */
	tc_page_builder_start(&builder, layout, rest, 0);
	while (tc_page_next(&walk, &record)) {
		cpu->kept_latest = is_kept(sifter, cpu, &record, &fresh);
		if (!cpu->kept_latest)
			dropped++;
		else if (!tc_page_builder_add(&builder, record.time, record.data, record.size))
			cpu->lost = -1;
	}
	*removed += dropped;
	if (!builder.events)
		return 0;
	builder.lost = cpu->lost;
	cpu->lost = 0;
	tc_page_builder_end(&builder);
	memcpy(page, rest, layout->page_size);
	return 1;
}

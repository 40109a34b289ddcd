/* The dump's text for each option. */
#include <inttypes.h>

#include "base/guest.h"
#include "base/losses.h"
#include "container/dump_private.h"
#include "container/versions.h"

#define say(dump, ...) tc_dump_say(dump, TC_DUMP_OPTIONS, __VA_ARGS__)

static void show_text(struct tc_dumping *dump, struct tc_cursor *payload)
{
	if (payload->size)
		say(dump, "%.*s\n", (int)TC_MIN(payload->size, TC_MAX_METADATA),
		    (const char *)payload->data);
}

static void show_count(struct tc_dumping *dump, struct tc_cursor *payload)
{
	say(dump, "%u\n", tc_cursor_u32(payload));
}

static void show_offset(struct tc_dumping *dump, struct tc_cursor *payload)
{
	say(dump, "%" PRIu64 "\n", tc_cursor_u64(payload));
}

static void show_trace_id(struct tc_dumping *dump, struct tc_cursor *payload)
{
	say(dump, "0x%" PRIX64 "\n", tc_cursor_u64(payload));
}

static void show_tsc(struct tc_dumping *dump, struct tc_cursor *payload)
{
	const uint32_t multiplier = tc_cursor_u32(payload), shift = tc_cursor_u32(payload);

	say(dump, "%u %u %" PRIu64 " [multiplier, shift, offset]\n", multiplier, shift,
	    tc_cursor_u64(payload));
}

static void show_bound(struct tc_dumping *dump, struct tc_cursor *payload)
{
	say(dump, "%" PRIu64 " [bound on the time shift's error]\n", tc_cursor_u64(payload));
}

static void show_guest(struct tc_dumping *dump, struct tc_cursor *payload)
{
	struct tc_guest guest;
	const bool is_sound = tc_guest_decode(payload, &guest);

	say(dump, "%s [Guest name]\n", guest.name);
	say(dump, "0x%" PRIX64 " [trace id]\n", guest.trace_id);
	say(dump, "%u [Guest CPUs]\n", guest.cpus);
	for (uint32_t i = 0; is_sound && i < guest.cpus; i++) {
		const struct tc_guest_cpu entry = tc_guest_decode_cpu(payload);

		say(dump, "  %d %d [guest cpu, host pid]\n", (int32_t)entry.cpu, entry.thread);
	}
}

static void show_time_shift(struct tc_dumping *dump, struct tc_cursor *payload)
{
	const bool big_endian = payload->big_endian;
	struct tc_cursor fractions;
	uint32_t cpus;

	say(dump, "0x%" PRIX64 " [peer's trace id]\n", tc_cursor_u64(payload));
	say(dump, "0x%X [peer's protocol flags]\n", tc_cursor_u32(payload));
	cpus = tc_cursor_u32(payload);
	say(dump, "0x%X [peer's CPU count]\n", cpus);
	/* They follow all the CPUs, if they are there at all. */
	fractions = *payload;
	for (uint32_t cpu = 0; cpu < cpus && !fractions.overrun; cpu++)
		tc_cursor_bytes(&fractions, UINT64_C(24) * tc_cursor_u32(&fractions));
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		const size_t count = tc_cursor_u32(payload);
		const uint8_t *times = tc_cursor_bytes(payload, UINT64_C(24) * count);

		if (!times)
			break;
		say(dump, "%zu [samples count for CPU %u]\n", count, cpu);
		for (const uint8_t *time = times; time < times + 8 * count; time += 8)
			say(dump,
			    "\t%" PRId64 " %" PRIu64 " %" PRIu64 " %" PRIu64
			    "[offset * scaling >> fraction @ time]\n",
			    (int64_t)tc_load64(time + 8 * count, big_endian),
			    tc_load64(time + 16 * count, big_endian), tc_cursor_u64(&fractions),
			    tc_load64(time, big_endian));
	}
}

static void show_losses(struct tc_dumping *dump, struct tc_cursor *payload)
{
	for (struct tc_loss loss; tc_loss_decode(payload, &loss);)
		say(dump,
		    "\"%s\" %u %" PRIu64 " %" PRIu64
		    "%s [buffer, cpu, lost in the kernel, lost on the way]\n",
		    loss.buffer, loss.cpu, loss.in_kernel, loss.on_the_way,
		    loss.more ? " and more" : "");
}

static const struct {
	uint16_t id;
	const char *name;
	void (*show)(struct tc_dumping *dump, struct tc_cursor *payload);
} known[] = {
	{ TC_SECTION_OPTIONS, "DONE", show_offset },
	{ TC_OPTION_DATE, "DATE", show_text },
	{ TC_OPTION_CPUSTAT, "CPUSTAT", show_text },
	{ TC_OPTION_TRACECLOCK, "TRACECLOCK", show_text },
	{ TC_OPTION_UNAME, "UNAME", show_text },
	{ TC_OPTION_HOOK, "HOOK", show_text },
	{ TC_OPTION_OFFSET, "OFFSET", show_text },
	{ TC_OPTION_CPU_COUNT, "CPUCOUNT", show_count },
	{ TC_OPTION_VERSION, "VERSION", show_text },
	{ TC_OPTION_PROCMAPS, "PROCMAPS", show_text },
	{ TC_OPTION_TRACEID, "TRACEID", show_trace_id },
	{ TC_OPTION_TIME_SHIFT, "TimeShift", show_time_shift },
	{ TC_OPTION_GUEST, "GUEST", show_guest },
	{ TC_OPTION_TSC2NSEC, "TSC2NSEC", show_tsc },
	{ TC_OPTION_LAST_BOOT_INFO, "LAST_BOOT_INFO", show_text },
	{ TC_OPTION_PADDING, "PADDING" },
	{ TC_OPTION_CUT_SHORT, "CUT_SHORT", show_text },
	{ TC_OPTION_COMMAND_LINE, "COMMAND_LINE", show_text },
	{ TC_OPTION_LOSSES, "LOSSES", show_losses },
	{ TC_OPTION_MADE_BY, "MADE_BY", show_text },
	{ TC_OPTION_IMPORT_NOTE, "IMPORT_NOTE", show_text },
	{ TC_OPTION_BOOT_ID, "BOOT_ID", show_text },
	{ TC_OPTION_SHIFT_BOUND, "SHIFT_BOUND", show_bound },
	{ TC_OPTION_PROFILE_BY_CPU, "PROFILE_BY_CPU" },
	{ TC_OPTION_PROFILE_BY_COMM, "PROFILE_BY_COMM" },
	{ TC_OPTION_CHOSEN_TASKS, "CHOSEN_TASKS" },
	{ TC_OPTION_CHOSEN_CPUS, "CHOSEN_CPUS" },
	{ TC_OPTION_MODULE_HISTORY, "MODULE_HISTORY", show_text },
	{ TC_OPTION_EARLIER_BOOT, "EARLIER_BOOT", show_text },
	{ TC_OPTION_CONSTANTS, "CONSTANTS", show_text },
	{ TC_OPTION_HIDDEN_PIDS, "HIDDEN_PIDS" },
	{ TC_OPTION_RECORDER_PIDS, "RECORDER_PIDS" },
	{ TC_OPTION_TASK_LOG, "TASK_LOG" },
	{ TC_OPTION_SYNTHETIC_BUFFERS, "SYNTHETIC_BUFFERS" },
	{ TC_OPTION_USER_SYMBOLS, "USER_SYMBOLS" },
};

static void show_block_pointer(struct tc_dumping *dump, const struct tc_block_kind *kind,
			       struct tc_cursor *payload)
{
	static const char *const names[TC_BLOCK_KINDS] = { "HEADERS",	    "FTRACE EVENTS",
							   "EVENT FORMATS", "KALLSYMS",
							   "PRINTK",	    "CMDLINES",
							   "BTF",	    "MODULES_FILE" };

	say(dump, "\t\t[Option %s, %zu bytes] @ %" PRIu64 "\n", names[kind - tc_block_kinds],
	    payload->size, tc_cursor_u64(payload));
	if (dump->block_count < TC_BLOCK_KINDS)
		dump->blocks[dump->block_count++] = kind;
}

static void show_buffer(struct tc_dumping *dump, uint16_t id, struct tc_cursor *payload)
{
	const unsigned parts = TC_DUMP_OPTIONS | TC_DUMP_BUFFERS;
	const bool is_version6 = dump->contents.format.version == 6;
	const uint64_t offset = tc_cursor_u64(payload);
	const char *name = tc_cursor_string(payload), *clock = tc_cursor_string(payload);
	const uint32_t page_size = tc_cursor_u32(payload), cpus = tc_cursor_u32(payload);
	struct tc_section section;
	struct tc_error ignored;
	uint64_t total = 0;

	if (!is_version6 && tc_read_section(&dump->contents, offset, &section, &ignored) == 0)
		tc_dump_section(dump, TC_DUMP_BUFFERS, &section);
	tc_dump_say(dump, parts,
		    "\t\t[Option BUFFER, %zu bytes]\n%" PRIu64 " [offset]\n\"%s\" [name]\n",
		    payload->size, offset, name);
	if (is_version6)
		return;
	tc_dump_say(dump, parts, "\"%s\" [clock]\n", clock);
	if (id == TC_SECTION_TEXT) {
		tc_dump_say(dump, TC_DUMP_SUMMARY,
			    "\t[buffer \"%s\", \"%s\" clock, latency data]\n", name, clock);
		return;
	}
	tc_dump_say(dump, parts, "%u [Page size, bytes]\n%u [CPUs]:\n", page_size, cpus);
	for (uint32_t i = 0; i < cpus && tc_cursor_left(payload); i++) {
		const uint32_t cpu = tc_cursor_u32(payload);
		const uint64_t start = tc_cursor_u64(payload), size = tc_cursor_u64(payload);

		tc_dump_say(dump, parts,
			    "   %u %" PRIu64 "\t%" PRIu64 "\t[id, data offset and size]\n", cpu,
			    start, size);
		total += size;
	}
	tc_dump_say(dump, TC_DUMP_SUMMARY,
		    "\t[buffer \"%s\", \"%s\" clock, %u page size, %u cpus, %" PRIu64
		    " bytes flyrecord data]\n",
		    name, clock, page_size, cpus, total);
}

static void show_other(struct tc_dumping *dump, uint16_t id, struct tc_cursor *payload)
{
	for (size_t i = 0; i < TC_COUNT(known); i++) {
		if (known[i].id != id)
			continue;
		say(dump, "%s\t\t[Option %s, %zu bytes]\n", id == TC_OPTION_TSC2NSEC ? "\n" : "",
		    known[i].name, payload->size);
		if (known[i].show)
			known[i].show(dump, payload);
		return;
	}
	say(dump, " %u %zu\t[Unknown option, size - skipping]\n", id, payload->size);
}

void tc_dump_option(struct tc_dumping *dump, uint16_t id, const struct tc_buf *payload)
{
	struct tc_cursor cursor =
		tc_cursor(payload->data, payload->size, dump->contents.meta.big_endian);

	if (id == TC_SECTION_PAGES || id == TC_SECTION_TEXT)
		show_buffer(dump, id, &cursor);
	else if (tc_block_kind(id))
		show_block_pointer(dump, tc_block_kind(id), &cursor);
	else
		show_other(dump, id, &cursor);
	if (id == TC_OPTION_TRACECLOCK && payload->size && !(dump->parts & TC_DUMP_OPTIONS))
		tc_dump_say(dump, TC_DUMP_CLOCK, "%s\n", tc_buf_text(payload));
}

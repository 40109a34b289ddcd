#include "render/blktrace.h"

#include <inttypes.h>
#include <linux/blktrace_api.h>
#include <stdio.h>

#include "base/cursor.h"

enum {
	ACTION = 1,
	DEVICE,
	SECTOR,
	BYTES,
	ERROR,
	PAYLOAD_SIZE,
	PAYLOAD
};

#define MINOR_BITS 20
#define MINOR_MASK ((1U << MINOR_BITS) - 1)
#define SECTOR_SIZE 512
#define CGROUP_FLAG 0x100U
/* Linux 6.19 widened the action, and added this category. */
#define WRITE_ZEROES (UINT64_C(1) << 22)

struct request {
	uint64_t sector, categories;
	uint32_t bytes, sectors;
	int error;
	struct tc_cursor payload; /* the numbers in it are big-endian */
	const char *task;
};

/* A command's bytes, with a run of zeros at the end cut short. */
static void add_command(struct request *request, struct tc_buf *out)
{
	const size_t size = tc_cursor_left(&request->payload);
	const uint8_t *bytes = tc_cursor_bytes(&request->payload, size);
	size_t shown = size;

	while (shown > 1 && !bytes[shown - 1] && !bytes[shown - 2])
		shown--;
	for (size_t i = 0; i < shown; i++)
		tc_buf_printf(out, "%c%02x", i ? ' ' : '(', bytes[i]);
	if (size)
		tc_buf_add_text(out, shown < size ? " ..) " : ") ");
}

static void add_request(struct request *request, struct tc_buf *out)
{
	if (request->categories & BLK_TC_PC) {
		tc_buf_printf(out, "%" PRIu32 " ", request->bytes);
		add_command(request, out);
	} else if (request->sectors) {
		tc_buf_printf(out, "%" PRIu64 " + %" PRIu32 " ", request->sector, request->sectors);
	}
	tc_buf_printf(out, "[%s]", request->task);
}

static void add_result(struct request *request, struct tc_buf *out)
{
	if (request->categories & BLK_TC_PC)
		add_command(request, out);
	else if (request->sectors)
		tc_buf_printf(out, "%" PRIu64 " + %" PRIu32 " ", request->sector, request->sectors);
	else
		tc_buf_printf(out, "%" PRIu64 " ", request->sector);
	tc_buf_printf(out, "[%d]", request->error);
}

static void add_plug(struct request *request, struct tc_buf *out)
{
	tc_buf_printf(out, "[%s]", request->task);
}

static void add_unplug(struct request *request, struct tc_buf *out)
{
	tc_buf_printf(out, "[%s] %" PRIu64, request->task, tc_cursor_u64(&request->payload));
}

static void add_split(struct request *request, struct tc_buf *out)
{
	tc_buf_printf(out, "%" PRIu64 " / %" PRIu64 " [%s]", request->sector,
		      tc_cursor_u64(&request->payload), request->task);
}

static void add_remap(struct request *request, struct tc_buf *out)
{
	const uint32_t source = tc_cursor_u32(&request->payload);

	tc_cursor_u32(&request->payload);
	tc_buf_printf(out, "%" PRIu64 " + %" PRIu32 " <- (%" PRIu32 ",%" PRIu32 ") %" PRIu64,
		      request->sector, request->sectors, source >> MINOR_BITS, source & MINOR_MASK,
		      tc_cursor_u64(&request->payload));
}

static void add_message(struct request *request, struct tc_buf *out)
{
	const size_t size = tc_cursor_left(&request->payload);

	tc_buf_add(out, tc_cursor_bytes(&request->payload, size), size);
}

static const struct action {
	const char *letters;
	void (*add)(struct request *request, struct tc_buf *out);
} message = { "m", add_message }, actions[] = {
	[__BLK_TA_QUEUE] = { "Q", add_request },
	[__BLK_TA_BACKMERGE] = { "M", add_request },
	[__BLK_TA_FRONTMERGE] = { "F", add_request },
	[__BLK_TA_GETRQ] = { "G", add_request },
	[__BLK_TA_SLEEPRQ] = { "S", add_request },
	[__BLK_TA_REQUEUE] = { "R", add_result },
	[__BLK_TA_ISSUE] = { "D", add_request },
	[__BLK_TA_COMPLETE] = { "C", add_result },
	[__BLK_TA_PLUG] = { "P", add_plug },
	[__BLK_TA_UNPLUG_IO] = { "U", add_unplug },
	[__BLK_TA_UNPLUG_TIMER] = { "UT", add_unplug },
	[__BLK_TA_INSERT] = { "I", add_request },
	[__BLK_TA_SPLIT] = { "X", add_split },
	[__BLK_TA_BOUNCE] = { "B", add_request },
	[__BLK_TA_REMAP] = { "A", add_remap },
};

static const char *operation_of(const struct request *request)
{
	if (request->categories & BLK_TC_DISCARD)
		return "D";
	if (request->categories & WRITE_ZEROES)
		return "WZ";
	if (request->categories & BLK_TC_WRITE)
		return "W";
	return request->bytes ? "R" : "N";
}

/* The letters that the block events call rwbs. */
static void add_flags(const struct request *request, bool is_message, struct tc_buf *out)
{
	const uint64_t set = request->categories;
	char letters[16];

	snprintf(letters, sizeof(letters), "%s%s%s%s%s%s", set & BLK_TC_FLUSH ? "F" : "",
		 operation_of(request), set & BLK_TC_FUA ? "F" : "", set & BLK_TC_AHEAD ? "A" : "",
		 set & BLK_TC_SYNC ? "S" : "", set & BLK_TC_META ? "M" : "");
	tc_buf_printf(out, " %3s ", is_message ? "N" : letters);
}

static uint64_t number(const struct tc_binding *binding, const struct tc_record *record,
		       size_t field)
{
	return tc_field_number(binding->fields[field], record->data, record->size);
}

void tc_blktrace_print(const struct tc_binding *binding, const struct tc_record *record,
		       struct tc_buf *out)
{
	const struct tc_bytes rest =
		tc_field_bytes(binding->fields[PAYLOAD], record->data, record->size);
	const uint64_t word = number(binding, record, ACTION);
	const uint32_t code = word & UINT16_MAX & ~CGROUP_FLAG;
	const uint32_t device = (uint32_t)number(binding, record, DEVICE);
	const bool is_message = word >> BLK_TC_SHIFT == BLK_TC_NOTIFY && code == __BLK_TN_MESSAGE;
	const struct action *action = code < TC_COUNT(actions) ? &actions[code] : NULL;
	struct request request = {
		.sector = number(binding, record, SECTOR),
		.categories = word >> BLK_TC_SHIFT,
		.bytes = (uint32_t)number(binding, record, BYTES),
		.sectors = (uint32_t)number(binding, record, BYTES) / SECTOR_SIZE,
		.error = (int)number(binding, record, ERROR),
		.payload = tc_cursor(rest.data,
				     TC_MIN(rest.size, number(binding, record, PAYLOAD_SIZE)),
				     binding->format->big_endian),
		.task = record->name,
	};

	if (is_message)
		action = &message;
	if (!action || !action->add) {
		tc_buf_printf(out, "Unknown action %" PRIx32, code);
		return;
	}
	tc_buf_printf(out, "%3" PRIu32 ",%-3" PRIu32 " ", device >> MINOR_BITS,
		      device & MINOR_MASK);
	if (word & CGROUP_FLAG) {
		const uint64_t cgroup = tc_cursor_u64(&request.payload);

		tc_buf_printf(out, "%" PRIx32 ",%" PRIx64 " ", (uint32_t)cgroup, cgroup >> 32);
	}
	request.payload.big_endian = true;
	tc_buf_printf(out, "%2s", action->letters);
	add_flags(&request, is_message, out);
	action->add(&request, out);
}

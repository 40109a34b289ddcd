/* What the kernel's scsi_trace_parse_cdb says about a SCSI command, whose fields are big-endian. */
#include "render/format/conversion.h"
#include "render/number.h"

#define LONGEST_COMMAND 32
#define VARIABLE_LENGTH 0x7f
#define ANY (-1)

enum item {
	LBA_6 = 1,
	LENGTH_6,
	LBA,
	LBA_16,
	LBA_32,
	ZONE,
	LENGTH_10,
	LENGTH_12,
	LENGTH_16,
	LENGTH_32,
	LENGTH_ATOMIC,
	BOUNDARY,
	PROTECT,
	PROTECT_32,
	TAG_32,
	UNMAP,
	UNMAP_32,
	REGIONS,
	ROOM_12,
	ROOM_16,
	OPTIONS,
	PARTIAL,
	ALL,
};

/* Bits are counted from the top of the first byte. */
static const struct {
	const char *label;
	uint8_t byte, bit, bits;
} items[] = {
	[LBA_6] = { "lba", 1, 3, 21 },
	[LENGTH_6] = { "txlen", 4, 0, 8 },
	[LBA] = { "lba", 2, 0, 32 },
	[LBA_16] = { "lba", 2, 0, 64 },
	[LBA_32] = { "lba", 12, 0, 64 },
	[ZONE] = { "zone", 2, 0, 64 },
	[LENGTH_10] = { "txlen", 7, 0, 16 },
	[LENGTH_12] = { "txlen", 6, 0, 32 },
	[LENGTH_16] = { "txlen", 10, 0, 32 },
	[LENGTH_32] = { "txlen", 28, 0, 32 },
	[LENGTH_ATOMIC] = { "txlen", 12, 0, 16 },
	[BOUNDARY] = { "boundary_size", 10, 0, 16 },
	[PROTECT] = { "protect", 1, 0, 3 },
	[PROTECT_32] = { "protect", 10, 0, 3 },
	[TAG_32] = { "ei_lbrt", 20, 0, 32 },
	[UNMAP] = { "unmap", 1, 4, 1 },
	[UNMAP_32] = { "unmap", 10, 4, 1 },
	[REGIONS] = { "regions", 7, 0, 16 },
	[ROOM_12] = { "alloc_len", 6, 0, 32 },
	[ROOM_16] = { "alloc_len", 10, 0, 32 },
	[OPTIONS] = { "options", 14, 2, 6 },
	[PARTIAL] = { "partial", 14, 0, 1 },
	[ALL] = { "all", 14, 7, 1 },
};

/* The first row that fits is used. */
static const struct command {
	const char *opcodes;
	int action;
	const char *name;
	uint8_t items[6];
} commands[] = {
	{ "\x28\x2a\x2f", ANY, "", { LBA, LENGTH_10, PROTECT } },
	{ "\x88\x8a\x8f", ANY, "", { LBA_16, LENGTH_16, PROTECT } },
	{ "\x08\x0a", ANY, "", { LBA_6, LENGTH_6 } },
	{ "\xa8\xaa\xaf", ANY, "", { LBA, LENGTH_12, PROTECT } },
	{ "\x41", ANY, "", { LBA, LENGTH_10, PROTECT, UNMAP } },
	{ "\x93", ANY, "", { LBA_16, LENGTH_16, PROTECT, UNMAP } },
	{ "\x42", ANY, "", { REGIONS } },
	{ "\x9c", ANY, "", { LBA_16, LENGTH_ATOMIC, BOUNDARY } },
	{ "\x7f", 0x09, "READ_32", { LBA_32, LENGTH_32, PROTECT_32, TAG_32 } },
	{ "\x7f", 0x0a, "VERIFY_32", { LBA_32, LENGTH_32, PROTECT_32, TAG_32 } },
	{ "\x7f", 0x0b, "WRITE_32", { LBA_32, LENGTH_32, PROTECT_32, TAG_32 } },
	{ "\x7f", 0x0d, "WRITE_SAME_32", { LBA_32, LENGTH_32, PROTECT_32, TAG_32, UNMAP_32 } },
	{ "\x9e", 0x10, "READ_CAPACITY_16", { LBA_16, ROOM_16 } },
	{ "\x9e", 0x12, "GET_LBA_STATUS", { LBA_16, ROOM_16 } },
	{ "\xa3", 0x05, "REPORT_IDENTIFYING_INFORMATION", { ROOM_12 } },
	{ "\xa3", 0x0a, "REPORT_TARGET_PORT_GROUPS", { ROOM_12 } },
	{ "\xa3", 0x0b, "REPORT_ALIASES", { ROOM_12 } },
	{ "\xa3", 0x0c, "REPORT_SUPPORTED_OPERATION_CODES", { ROOM_12 } },
	{ "\xa3", 0x0d, "REPORT_SUPPORTED_TASK_MANAGEMENT_FUNCTIONS", { ROOM_12 } },
	{ "\xa3", 0x0e, "REPORT_PRIORITY", { ROOM_12 } },
	{ "\xa3", 0x0f, "REPORT_TIMESTAMP", { ROOM_12 } },
	{ "\xa3", 0x10, "MANAGEMENT_PROTOCOL_IN", { ROOM_12 } },
	{ "\xa4", 0x06, "SET_IDENTIFYING_INFORMATION", { ROOM_12 } },
	{ "\xa4", 0x0a, "SET_TARGET_PORT_GROUPS", { ROOM_12 } },
	{ "\xa4", 0x0b, "CHANGE_ALIASES", { ROOM_12 } },
	{ "\xa4", 0x0e, "SET_PRIORITY", { ROOM_12 } },
	{ "\xa4", 0x0f, "SET_TIMESTAMP", { ROOM_12 } },
	{ "\xa4", 0x10, "MANAGEMENT_PROTOCOL_OUT", { ROOM_12 } },
	{ "\x95", 0x00, "REPORT_ZONES", { ZONE, ROOM_16, OPTIONS, PARTIAL } },
	{ "\x94", 0x01, "CLOSE_ZONE", { ZONE, ALL } },
	{ "\x94", 0x02, "FINISH_ZONE", { ZONE, ALL } },
	{ "\x94", 0x03, "OPEN_ZONE", { ZONE, ALL } },
	{ "\x94", 0x04, "RESET_WRITE_POINTER", { ZONE, ALL } },
	{ "\x9e\xa3\xa4\x94\x95", ANY, "UNKNOWN" },
};

static uint64_t value_of(enum item item, const uint8_t *block)
{
	const uint64_t value = tc_load64(block + items[item].byte, true) << items[item].bit >>
			       (64 - items[item].bits);

	if (item == LENGTH_6 && !value)
		return 256;
	/* A list of regions has a head of 8 bytes, and 16 for each. */
	return item == REGIONS ? (uint32_t)(value - 8) / 16 : value;
}

static const struct command *find_command(const uint8_t *block)
{
	const int action =
		block[0] == VARIABLE_LENGTH ? tc_load16(block + 8, true) : block[1] & 0x1f;

	for (size_t i = 0; block[0] && i < TC_COUNT(commands); i++)
		if (strchr(commands[i].opcodes, block[0]) &&
		    (commands[i].action == ANY || commands[i].action == action))
			return &commands[i];
	return NULL;
}

void tc_fmt_add_scsi_command(struct tc_buf *out, struct tc_bytes bytes)
{
	uint8_t block[LONGEST_COMMAND + sizeof(uint64_t)] = { 0 };
	const struct command *command;
	const size_t start = out->size;

	if (bytes.size)
		memcpy(block, bytes.data, TC_MIN(bytes.size, LONGEST_COMMAND));
	command = find_command(block);
	tc_buf_add_text(out, command ? command->name : "-");
	for (size_t i = 0; command && command->items[i]; i++) {
		tc_buf_add_text(out, out->size > start ? " " : "");
		tc_buf_add_text(out, items[command->items[i]].label);
		tc_buf_add_char(out, '=');
		tc_add_unsigned(out, value_of(command->items[i], block));
	}
}

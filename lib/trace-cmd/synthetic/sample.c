#include "synthetic/sample.h"

/* Above the ids of the notes. */
#define FIRST_ID 0x7f80

static const struct tc_field_plan sample_fields[TC_SAMPLE_FIELDS] = {
	[TC_SAMPLE_FIELD_IP] = { "ip", "u64", 8 },
	[TC_SAMPLE_FIELD_PERIOD] = { "period", "u64", 8 },
	[TC_SAMPLE_FIELD_ADDRESS] = { "address", "u64", 8 },
	[TC_SAMPLE_FIELD_OFFSET] = { "offset", "u64", 8 },
	[TC_SAMPLE_FIELD_EVENT] = TC_STRING_FIELD("event"),
	[TC_SAMPLE_FIELD_SYMBOL] = TC_STRING_FIELD("symbol"),
	[TC_SAMPLE_FIELD_OBJECT] = TC_STRING_FIELD("object"),
	[TC_SAMPLE_FIELD_KERNEL] = { "kernel", "unsigned char", 1 },
};

const struct tc_format_plan tc_sample_plan = {
	"sample",
	FIRST_ID,
	sample_fields,
	TC_SAMPLE_FIELDS,
	"\"event=%s period=%llu ip=0x%llx symbol=%s offset=0x%llx object=%s address=0x%llx\", "
	"__get_str(event), REC->period, REC->ip, __get_str(symbol), REC->offset, "
	"__get_str(object), REC->address",
};

static const struct tc_field_plan call_chain_fields[TC_CALL_CHAIN_FIELDS] = {
	[TC_CALL_CHAIN_FIELD_SIZE] = { "size", "int", 4, true },
	[TC_CALL_CHAIN_FIELD_KERNEL_SIZE] = { "kernel_size", "int", 4, true },
	[TC_CALL_CHAIN_FIELD_EVENT] = { "event_id", "u32", 4 },
	[TC_CALL_CHAIN_FIELD_CALLER] = { "caller", "u64", 8, .count = TC_TO_RECORD_END },
};

/* A print format has no loops. Our own readers show every frame, as they do for kernel_stack. */
const struct tc_format_plan tc_call_chain_plan = {
	"call_chain",
	FIRST_ID + 1,
	call_chain_fields,
	TC_CALL_CHAIN_FIELDS,
	"\"%d frames\", REC->size",
};

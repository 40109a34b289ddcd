/* The function tracer's events, indented under their callers; and raw markers. */
#include "base/map.h"
#include "support/print.h"

enum {
	OPTION_PARENT,
	OPTION_INDENT,
	OPTION_OFFSET
};
enum {
	IP,
	PARENT_IP,
	ARGS,
	COUNT,
	TOP_DELTA,
	BOTTOM_DELTA
};

#define DEEPEST 256
#define INDENT 3

/* The tracer records no returns, so depth is a guess from the callers seen so far on a CPU. */
struct call_chain {
	size_t known;
	uint64_t functions[DEEPEST];
};

struct chains {
	struct tc_map by_cpu;
};

static uint64_t start_of(const struct tc_binding *binding, const struct tc_record *record,
			 uint64_t address)
{
	struct tc_symbol symbol;

	return binding->host->find_symbol(binding, record, address, &symbol) ? symbol.address : 0;
}

static void note_depth(const struct tc_binding *binding, struct tc_record *record)
{
	struct chains *chains = binding->shared;
	struct call_chain *chain;
	uint64_t function, parent;
	size_t depth = 0;

	if (!has_option(binding, OPTION_INDENT))
		return;
	function = start_of(binding, record, number(binding, record, IP));
	parent = start_of(binding, record, number(binding, record, PARENT_IP));
	chain = tc_map_obtain(&chains->by_cpu, record->cpu, sizeof(*chain));
	if (!function || !parent || !chain)
		return;
	while (depth < chain->known && chain->functions[depth] != parent)
		depth++;
	if (depth == chain->known || depth == DEEPEST - 1)
		chain->functions[depth = 0] = parent;
	chain->functions[depth + 1] = function;
	chain->known = TC_MAX(chain->known, depth + 2);
	record->mark = (uint32_t)depth;
}

static void free_chains(void *shared)
{
	tc_map_free(&((struct chains *)shared)->by_cpu, free);
}

static void add_function(struct tc_buf *out, const struct tc_binding *binding,
			 const struct tc_record *record, uint64_t address)
{
	uint64_t offset;

	if (!add_symbol(out, binding, record, address, &offset)) {
		add_hex(out, "0x", address);
	} else if (has_option(binding, OPTION_OFFSET)) {
		add_hex(out, "+0x", offset);
		tc_buf_add_char(out, ' ');
	}
}

static void print_function(const struct tc_binding *binding, const struct tc_record *record,
			   struct tc_buf *out)
{
	const struct tc_bytes arguments = bytes(binding, record, ARGS);
	const uint64_t address = number(binding, record, IP);

	tc_buf_fill(out, ' ', INDENT * record->mark);
	add_function(out, binding, record, address);
	if (arguments.size >= binding->format->long_size) {
		tc_buf_add_char(out, '(');
		binding->host->print_arguments(binding, record, address, arguments, out);
		tc_buf_add_char(out, ')');
	}
	if (has_option(binding, OPTION_PARENT)) {
		tc_buf_add_text(out, " <-- ");
		add_function(out, binding, record, number(binding, record, PARENT_IP));
	}
}

static void print_repeats(const struct tc_binding *binding, const struct tc_record *record,
			  struct tc_buf *out)
{
	const uint64_t ago =
		number(binding, record, TOP_DELTA) << 32 | number(binding, record, BOTTOM_DELTA);
	const uint64_t last = (record->time - ago + TC_NS_PER_US / 2) / TC_NS_PER_US;

	print_function(binding, record, out);
	add_unsigned(out, " (count: ", number(binding, record, COUNT));
	tc_buf_add_text(out, "  last_ts: ");
	tc_add_unsigned_padded(out, last / 1000000, 5, ' ');
	tc_buf_add_char(out, '.');
	tc_add_unsigned_padded(out, last % 1000000, 6, '0');
	tc_buf_add_char(out, ')');
}

static void print_raw_marker(const struct tc_binding *binding, const struct tc_record *record,
			     struct tc_buf *out)
{
	add_hex(out, "# ", number(binding, record, 0));
	add_hex_bytes(out, bytes(binding, record, 1));
}

static const struct tc_handler handlers[] = {
	{ "ftrace",
	  "function",
	  { "ip", "parent_ip", "?args" },
	  print_function,
	  .note = note_depth },
	{ "ftrace",
	  "func_repeats",
	  { "ip", "parent_ip", "?args", "count", "top_delta_ts", "bottom_delta_ts" },
	  print_repeats,
	  .note = note_depth },
	{ "ftrace", "raw_data", { "id", "buf" }, print_raw_marker },
	{ 0 },
};

TC_PLUGIN = {
	.version = TC_PLUGIN_VERSION,
	.name = "function",
	.alias = "ftrace",
	.options = {
		[OPTION_PARENT] = { "parent", "Show the caller of each function" },
		[OPTION_INDENT] = { "indent", "Indent each function under its caller", true },
		[OPTION_OFFSET] = { "offset", "Show offsets beside the names of functions" },
	},
	.handlers = handlers,
	.shared_size = sizeof(struct chains),
	.free_shared = free_chains,
};

/* High-resolution timers, with the names of their functions. */
#include "support/print.h"

enum {
	TIMER,
	FUNCTION,
	NOW,
	EXPIRES = NOW,
	SOFT_EXPIRES
};

static void add_function(struct tc_buf *out, const struct tc_binding *binding,
			 const struct tc_record *record)
{
	const uint64_t address = number(binding, record, FUNCTION);
	uint64_t offset;

	tc_buf_add_text(out, " function=");
	if (add_symbol(out, binding, record, address, &offset))
		add_hex(out, "/0x", offset);
	else
		add_hex_padded(out, "0x", address, 8);
}

static void print_expiry(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	add_hex(out, "hrtimer=0x", number(binding, record, TIMER));
	add_unsigned(out, " now=", number(binding, record, NOW));
	add_function(out, binding, record);
}

static void print_start(const struct tc_binding *binding, const struct tc_record *record,
			struct tc_buf *out)
{
	add_hex(out, "hrtimer=0x", number(binding, record, TIMER));
	add_function(out, binding, record);
	add_unsigned(out, " expires=", number(binding, record, EXPIRES));
	add_unsigned(out, " softexpires=", number(binding, record, SOFT_EXPIRES));
}

static const struct tc_handler handlers[] = {
	{ "timer", "hrtimer_expire_entry", { "hrtimer", "function", "now" }, print_expiry },
	{ "timer",
	  "hrtimer_start",
	  { "hrtimer", "function", "expires", "softexpires" },
	  print_start },
	{ 0 },
};

TC_PLUGIN = { .version = TC_PLUGIN_VERSION, .name = "hrtimer", .handlers = handlers };

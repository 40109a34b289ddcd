/* TLB flushes, with their reason named even where the kernel's format leaves it an enum. */
#include "event/value_names.h"
#include "support/print.h"

enum {
	PAGES,
	REASON
};

struct reasons {
	struct tc_value_name names[16];
};

static int learn_reasons(const struct tc_binding *binding, struct tc_error *err TC_UNUSED)
{
	static const struct reasons first = { { { 0, "flush on task switch" },
						{ 1, "remote shootdown" },
						{ 2, "local shootdown" },
						{ 3, "local mm shootdown" } } };
	struct reasons *reasons = binding->state;
	const char *text = binding->format->print_fmt;
	struct tc_value_name pair;

	*reasons = first;
	while (tc_next_value_name(&text, &pair))
		if (pair.value < TC_COUNT(reasons->names))
			reasons->names[pair.value] = pair;
	return 0;
}

static void print_flush(const struct tc_binding *binding, const struct tc_record *record,
			struct tc_buf *out)
{
	const struct reasons *reasons = binding->state;
	const uint64_t reason = number(binding, record, REASON);

	add_signed(out, "pages=",
		   (uint64_t)tc_sign_extend(number(binding, record, PAGES),
					    binding->format->long_size));
	tc_buf_add_text(out, " reason=");
	if (reason < TC_COUNT(reasons->names))
		tc_buf_add_text(out, reasons->names[reason].name);
	add_signed(out, " (", reason);
	tc_buf_add_char(out, ')');
}

static const struct tc_handler handlers[] = {
	{ "tlb",
	  "tlb_flush",
	  { "pages", "reason" },
	  print_flush,
	  .state_size = sizeof(struct reasons),
	  .start = learn_reasons },
	{ 0 },
};

TC_PLUGIN = { .version = TC_PLUGIN_VERSION, .name = "tlb", .handlers = handlers };

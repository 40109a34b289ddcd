/* The settings that drv_bss_info_changed, of kernels before 6.0, records but does not print. */
#include <inttypes.h>

#include "support/print.h"

enum {
	WIPHY_NAME,
	VIF_NAME,
	VIF_TYPE
};

/* Further lines start about where the event's text does. */
#define INDENT 65

static const struct setting {
	const char *name;
	bool starts_line, in_hex;
} settings[] = {
	{ "assoc", true },
	{ "aid" },
	{ "cts" },
	{ "shortpre" },
	{ "shortslot" },
	{ "dtimper" },
	{ "bcnint", true },
	{ "assoc_cap", .in_hex = true },
	{ "basic_rates", .in_hex = true },
	{ "enable_beacon" },
	{ "ht_operation_mode", true },
};

static void print_change(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	add_string(out, binding, record, WIPHY_NAME);
	tc_buf_add_text(out, " vif:");
	add_string(out, binding, record, VIF_NAME);
	add_signed(out, "(", number(binding, record, VIF_TYPE));
	tc_buf_add_char(out, ')');

	for (const struct setting *setting = settings; setting < settings + TC_COUNT(settings);
	     setting++) {
		const struct tc_field *field = tc_format_field(binding->format, setting->name);

		if (setting->starts_line) {
			tc_buf_add_char(out, '\n');
			tc_buf_fill(out, ' ', INDENT);
		}
		if (!field)
			continue;
		tc_buf_printf(out, "%s%s:", setting->starts_line ? "" : " ", setting->name);
		tc_buf_printf(out, setting->in_hex ? "%#" PRIx64 : "%" PRIu64,
			      tc_field_number(field, record->data, record->size));
		/* Upstream's first line of settings ends with a space. */
		if (strcmp(setting->name, "dtimper") == 0)
			tc_buf_add_char(out, ' ');
	}
}

static const struct tc_handler handlers[] = {
	{ "mac80211",
	  "drv_bss_info_changed",
	  { "wiphy_name", "vif_name", "vif_type" },
	  print_change },
	{ 0 },
};

TC_PLUGIN = { .version = TC_PLUGIN_VERSION, .name = "mac80211", .handlers = handlers };

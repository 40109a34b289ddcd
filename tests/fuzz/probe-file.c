/* Probe files, and the probes, ranges and filters that their text could be. */
#include "debuginfo/names.h"
#include "probe_events/file.h"
#include "probe_events/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	TC_AUTO_FREE char *text = strndup((const char *)data, size);
	TC_AUTO_BATCH struct tc_probe_batch batch = { 0 };
	TC_AUTO_SPEC struct tc_probe_spec range = { 0 };
	TC_AUTO_BUF struct tc_buf written = { 0 };
	struct tc_error err;

	if (tc_probe_file_parse(&batch, NULL, "input", (const char *)data, size, &err) == 0)
		tc_probe_file_write(&batch, &written, NULL, &err);
	tc_probe_range_parse(&range, text, &err);
	tc_name_filter_check(text, &err);
	tc_name_matches(text, "_ZNK2ns3boxltERKS0_");
	return 0;
}

/* Any bytes as a perf.data. */
#include "import/perf/perf.h"
#include "support/import_fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* With symbols given, this machine's are not read for each input. */
static int import_perf(struct tc_import *import, int fd, struct tc_error *err)
{
	static char symbols[] = "ffffffff81000000 T _text\nffffffff81800000 t middle\t[module]\n"
				"ffffffff82000000 T _etext\n";

	return tc_import_perf(import, fd, &(struct tc_unpacked_parts){ 0 },
			      &(struct tc_buf){ symbols, sizeof(symbols) - 1, sizeof(symbols) },
			      err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_importer(import_perf, data, size);
	return 0;
}

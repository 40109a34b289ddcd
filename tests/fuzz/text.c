/* Any bytes as the kernel's text. */
#include "import/text/text.h"

#include "support/import_fuzzing.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	fuzz_importer(tc_import_text, data, size);
	return 0;
}

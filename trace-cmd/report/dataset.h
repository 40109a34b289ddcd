/* export --dataset */
#pragma once

#include "report/inputs.h"

struct dataset {
	const char *folder;
	const char *host; /* NULL: each recording's own */
	uint64_t memory_limit;
};

/* Adds each file that GIVEN, which is not opened, or the operands name. One that fails stops no
 * other. */
int dataset_add(const struct dataset *dataset, const struct reading *given, struct cli *cli);

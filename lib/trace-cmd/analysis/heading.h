/* What sets one file's text apart from the next one's. */
#pragma once

#include "model/model.h"

/* Appends nothing if there is only one file. */
static inline void tc_add_file_heading(const struct tc_machine *machine, struct tc_buf *out)
{
	if (tc_model_machine_count(machine->model) > 1)
		tc_buf_printf(out, "\nfile: %s\n", machine->trace->path);
}

/* What `view` and `summary --html` share: a view of the traces that were opened. */
#pragma once

#include "report/inputs.h"
#include "view/view.h"

struct viewing {
	struct tc_plugins plugins;
	struct tc_render_options layout;
	struct tc_viewer view;
};

/* Takes over the stream of READING, which has been opened. Close it after a failure too. */
/* OPENED is as for tc_identify_file, or NULL to cache no index. */
int viewing_open(struct viewing *viewing, struct reading *reading, struct cli *cli,
		 const struct timespec *opened);
void viewing_close(struct viewing *viewing);

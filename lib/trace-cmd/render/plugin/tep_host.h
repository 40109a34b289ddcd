/* Runs one of our plugins under libtraceevent, for programs that print through a tep_handle. */
#pragma once

#include "render/plugin/plugin.h"

struct tep_handle;
struct tc_tep_host;

/* Registers PLUGIN's handlers and options. NULL when memory runs out. */
struct tc_tep_host *tc_tep_host_new(struct tep_handle *tep, const struct tc_plugin *plugin);
/* Takes them back, so it comes before the handle is freed. */
void tc_tep_host_free(struct tc_tep_host *host);

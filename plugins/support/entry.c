/* libtraceevent's entry points, linked into each plugin so that any program can load it. */
#include <event-parse.h>

#include "render/plugin/tep_host.h"

int TEP_PLUGIN_LOADER(struct tep_handle *tep);
int TEP_PLUGIN_UNLOADER(struct tep_handle *tep);

/* The interface has no place for a plugin's state, and a program may have several handles. */
static struct registration {
	struct registration *next;
	struct tep_handle *tep;
	struct tc_tep_host *host;
} * registrations;

int TEP_PLUGIN_LOADER(struct tep_handle *tep)
{
	struct registration *added = malloc(sizeof(*added));
	struct tc_tep_host *host = added ? tc_tep_host_new(tep, &tc_plugin_descriptor) : NULL;

	if (!host) {
		free(added);
		return -1;
	}
	*added = (struct registration){ registrations, tep, host };
	registrations = added;
	return 0;
}

int TEP_PLUGIN_UNLOADER(struct tep_handle *tep)
{
	for (struct registration **link = &registrations; *link; link = &(*link)->next) {
		struct registration *found = *link;

		if (found->tep == tep) {
			*link = found->next;
			tc_tep_host_free(found->host);
			free(found);
			break;
		}
	}
	return 0;
}

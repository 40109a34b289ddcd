#include "debuginfo/sites.h"

int tc_sites_add(struct tc_sites *sites, const struct tc_site *site, struct tc_error *err)
{
	struct tc_site *slot = TC_PUSH(sites);

	if (!slot)
		return tc_fail_memory(err);
	*slot = *site;
	return 0;
}

void tc_sites_filter(struct tc_sites *sites, bool (*keep)(const struct tc_site *, const void *),
		     const void *context)
{
	size_t kept = 0;

	for (size_t i = 0; i < sites->count; i++)
		if (keep(&sites->items[i], context))
			sites->items[kept++] = sites->items[i];
	sites->count = kept;
}

static int compare_sites(const void *left, const void *right)
{
	const struct tc_site *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return a->frame.inlined != b->frame.inlined ? a->frame.inlined - b->frame.inlined
						    : b->line - a->line;
}

void tc_sites_unify(struct tc_sites *sites)
{
	size_t kept = 0;

	if (sites->count)
		qsort(sites->items, sites->count, sizeof(*sites->items), compare_sites);
	for (size_t i = 0; i < sites->count; i++)
		if (!kept || sites->items[kept - 1].address != sites->items[i].address)
			sites->items[kept++] = sites->items[i];
	sites->count = kept;
}

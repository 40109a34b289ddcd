#include "analysis/mem.h"

#include <inttypes.h>

#include "analysis/copies.h"

struct bytes {
	int64_t given, asked;
};

struct site {
	struct tc_symbol function;
	struct bytes held, total, most;
};

struct allocation {
	struct site *site;
	struct bytes bytes;
};

/* Only `pointer` is set for an event that frees. */
struct kind {
	const struct tc_field *pointer, *call_site, *asked, *given;
};

struct mem {
	struct tc_catalog *catalog;
	struct tc_copies copies;
	struct tc_map sites, allocations;
};

static struct kind classify(const struct tc_format *format)
{
	static const char *const names[] = {
		"kmalloc", "kmalloc_node",   "kmem_cache_alloc", "kmem_cache_alloc_node",
		"kfree",   "kmem_cache_free"
	};
	struct kind kind = { 0 };

	for (size_t i = 0; i < TC_COUNT(names); i++)
		if (strcmp(format->name, names[i]) == 0)
			kind.pointer = tc_format_field(format, "ptr");
	kind.asked = tc_format_field(format, "bytes_req");
	kind.given = tc_format_field(format, "bytes_alloc");
	kind.call_site = kind.asked && kind.given ? tc_format_field(format, "call_site") : NULL;
	return kind;
}

static void release(struct mem *mem, uint64_t pointer)
{
	struct allocation *allocation = tc_map_remove(&mem->allocations, pointer);

	if (allocation) {
		allocation->site->held.given -= allocation->bytes.given;
		allocation->site->held.asked -= allocation->bytes.asked;
	}
	free(allocation);
}

static bool allocate(struct mem *mem, uint64_t pointer, uint64_t call_site, struct bytes bytes)
{
	struct allocation *allocation;
	struct tc_symbol function;
	struct site *site;

	if (!tc_symbols_find(tc_catalog_symbols(mem->catalog), call_site, &function))
		function = (struct tc_symbol){ .address = call_site };
	site = tc_map_obtain(&mem->sites, function.address, sizeof(*site));
	allocation = site ? tc_map_obtain(&mem->allocations, pointer, sizeof(*allocation)) : NULL;
	if (!allocation)
		return false;
	*allocation = (struct allocation){ site, bytes };
	site->function = function;
	site->held.given += bytes.given;
	site->held.asked += bytes.asked;
	site->total.given += bytes.given;
	site->total.asked += bytes.asked;
	site->most.given = TC_MAX(site->most.given, site->held.given);
	site->most.asked = TC_MAX(site->most.asked, site->held.asked);
	return true;
}

static bool add_event(struct mem *mem, const struct kind *kind, const struct tc_event *event)
{
	const uint64_t pointer = tc_field_number(kind->pointer, event->data, event->size);

	/* An address that is handed out again was freed, even if no event said so. */
	release(mem, pointer);
	if (!kind->call_site || !pointer)
		return true;
	return allocate(
		mem, pointer, tc_field_number(kind->call_site, event->data, event->size),
		(struct bytes){ (uint32_t)tc_field_number(kind->given, event->data, event->size),
				(uint32_t)tc_field_number(kind->asked, event->data, event->size) });
}

static int64_t waste(struct bytes bytes)
{
	return bytes.given - bytes.asked;
}

static int compare_sites(const void *a, const void *b)
{
	const struct site *left = a, *right = b;

	if (waste(left->held) != waste(right->held))
		return waste(left->held) > waste(right->held) ? -1 : 1;
	return left->function.address < right->function.address ? -1 : 1;
}

static void print_site(const struct site *site, struct tc_buf *out)
{
	if (site->function.name)
		tc_buf_printf(out, "%32.*s", (int)site->function.name_size, site->function.name);
	else
		tc_buf_printf(out, "%#32" PRIx64, site->function.address);
	tc_buf_printf(out, "\t%" PRId64 "\t%" PRId64 "\t%" PRId64, waste(site->held),
		      site->held.given, site->held.asked);
	tc_buf_printf(out, "\t\t%8" PRId64 "   %8" PRId64, site->total.given, site->total.asked);
	tc_buf_printf(out, "\t\t%8" PRId64 "   %8" PRId64 "\t%" PRId64 "\n", site->most.given,
		      site->most.asked, waste(site->most));
}

static int print(const struct mem *mem, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO_FREE struct site *sites = tc_allocate((mem->sites.count + 1) * sizeof(*sites), err);
	size_t count = 0;

	if (!sites)
		return -1;
	for (size_t i = 0; i < mem->sites.capacity; i++)
		if (mem->sites.slots[i].value)
			sites[count++] = *(const struct site *)mem->sites.slots[i].value;
	qsort(sites, count, sizeof(*sites), compare_sites);
	tc_buf_add_text(out, "                Function            \tWaste\tAlloc\treq\t\t"
			     "TotAlloc     TotReq\t\tMaxAlloc     MaxReq\tMaxWaste\n"
			     "                --------            \t-----\t-----\t---\t\t"
			     "--------     ------\t\t--------     ------\t--------\n");
	for (size_t i = 0; i < count; i++)
		print_site(&sites[i], out);
	return tc_buf_check(out, err);
}

static void free_mem(struct mem *mem)
{
	tc_copies_free(&mem->copies);
	tc_map_free(&mem->sites, free);
	tc_map_free(&mem->allocations, free);
}

int tc_mem(struct tc_selection *selection, struct tc_buf *out, struct tc_error *err)
{
	const struct tc_stream *stream = tc_selection_stream(selection);
	struct tc_catalog *catalog = tc_stream_trace(stream, 0)->catalog;
	TC_AUTO_FREE struct kind *kinds =
		tc_allocate((catalog->format_count + 1) * sizeof(*kinds), err);
	TC_AUTO(free_mem) struct mem mem = { catalog, tc_copies_of(stream) };

	if (!kinds)
		return -1;
	for (size_t i = 0; i < catalog->format_count; i++)
		kinds[i] = classify(&catalog->formats[i]);
	for (const struct tc_event *event; (event = tc_selection_next(selection));) {
		const struct kind *kind = event->format ? &kinds[event->format->index] : NULL;

		if (kind && kind->pointer && !tc_is_copy(&mem.copies, event) &&
		    !add_event(&mem, kind, event))
			return tc_fail_memory(err);
	}
	return print(&mem, out, err);
}

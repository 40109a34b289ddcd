#include "analysis/mem.h"

#include <inttypes.h>

#include "analysis/heading.h"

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

/* One machine's. */
struct mem {
	struct tc_machine *machine;
	struct kind *kinds; /* by the format's index */
	struct tc_map sites, allocations;
};

struct mems {
	struct mem *items;
	size_t count;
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

	if (!tc_symbols_find_at(tc_catalog_symbols(mem->machine->trace->catalog), call_site,
				mem->machine->now, &function))
		function = (struct tc_symbol){ .address = call_site };
	/* Functions of several modules can have had one address. */
	site = tc_map_obtain(&mem->sites,
			     function.module_size ? (uintptr_t)function.name : function.address,
			     sizeof(*site));
	if (!site)
		return false;
	site->function = function;
	site->total.given += bytes.given;
	site->total.asked += bytes.asked;
	/* Its free may be among the events that another CPU is losing. */
	if (mem->machine->in_gap)
		return true;
	allocation = tc_map_obtain(&mem->allocations, pointer, sizeof(*allocation));
	if (!allocation)
		return false;
	*allocation = (struct allocation){ site, bytes };
	site->held.given += bytes.given;
	site->held.asked += bytes.asked;
	site->most.given = TC_MAX(site->most.given, site->held.given);
	site->most.asked = TC_MAX(site->most.asked, site->held.asked);
	return true;
}

/* Any of them may have been freed by a lost event. */
static void forget_allocations(struct mem *mem)
{
	for (size_t i = 0; mem->allocations.count && i < mem->sites.capacity; i++)
		if (mem->sites.slots[i].value)
			((struct site *)mem->sites.slots[i].value)->held = (struct bytes){ 0 };
	tc_map_free(&mem->allocations, free);
}

static void on_event(void *context, const struct tc_scene *scene)
{
	struct mem *mem = &((struct mems *)context)->items[scene->machine->index];
	const struct kind *kind = &mem->kinds[scene->kind - scene->machine->kinds];
	const struct tc_criteria *criteria = tc_model_criteria(scene->machine->model);
	uint64_t pointer;

	if (criteria->has_to && scene->event->time > criteria->to)
		return;
	if (!scene->task)
		forget_allocations(mem);
	if (!kind->pointer || scene->is_copy)
		return;
	/*
	 * A free counts even if it is not selected. An address that is handed out again was freed,
	 * even if no event said so.
	 */
	pointer = tc_scene_number(scene, kind->pointer);
	release(mem, pointer);
	if (kind->call_site && pointer && scene->selected &&
	    !allocate(mem, pointer, tc_scene_number(scene, kind->call_site),
		      (struct bytes){ (uint32_t)tc_scene_number(scene, kind->given),
				      (uint32_t)tc_scene_number(scene, kind->asked) }))
		tc_model_fail(scene->machine->model);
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
	if (!mem->sites.count)
		tc_warn(mem->machine->trace->catalog->log,
			"the chosen events of %s hold no allocations, which record -e kmem gives",
			mem->machine->trace->path);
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

static void free_mems(struct mems *mems)
{
	for (size_t i = 0; i < mems->count; i++) {
		free(mems->items[i].kinds);
		tc_map_free(&mems->items[i].sites, free);
		tc_map_free(&mems->items[i].allocations, free);
	}
	free(mems->items);
}

int tc_mem(struct tc_model *model, struct tc_buf *out, struct tc_error *err)
{
	TC_AUTO(free_mems) struct mems mems = { 0 };
	const struct tc_observer observer = { &mems, .event = on_event };

	mems.items = tc_allocate(tc_model_machine_count(model) * sizeof(*mems.items), err);
	if (!mems.items)
		return -1;
	while (mems.count < tc_model_machine_count(model)) {
		struct tc_machine *machine = tc_model_machine(model, mems.count);
		const struct tc_catalog *catalog = machine->trace->catalog;
		struct mem *mem = &mems.items[mems.count++];

		mem->machine = machine;
		if (!(mem->kinds =
			      tc_allocate((catalog->format_count + 1) * sizeof(*mem->kinds), err)))
			return -1;
		for (size_t i = 0; i < catalog->format_count; i++)
			mem->kinds[i] = classify(&catalog->formats[i]);
	}
	if (tc_model_observe(model, &observer, err) < 0 || tc_model_run(model, err))
		return -1;
	for (size_t i = 0; i < mems.count; i++) {
		tc_add_file_heading(mems.items[i].machine, out);
		if (print(&mems.items[i], out, err))
			return -1;
	}
	return 0;
}

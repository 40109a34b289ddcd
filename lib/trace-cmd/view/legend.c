#include "view/legend.h"

#include "base/hash.h"
#include "base/padding.h"

int tc_legend_start(struct tc_legend *legend, const struct tc_model *model, struct tc_error *err)
{
	for (uint32_t machine = 0; machine < tc_model_machine_count(model); machine++) {
		for (uint32_t number = 0; number < tc_model_machine(model, machine)->cpu_count;
		     number++) {
			struct tc_view_cpu *cpu = TC_PUSH(&legend->cpus);

			if (!cpu)
				return tc_fail_memory(err);
			*cpu = (struct tc_view_cpu){ machine, number };
		}
		for (size_t kind = 0; kind <= TC_VIEW_STEAL; kind++)
			if (!TC_PUSH(&legend->rankings))
				return tc_fail_memory(err);
	}
	return 0;
}

void tc_legend_free(struct tc_legend *legend)
{
	tc_strings_free(&legend->labels);
	tc_map_free(&legend->labels_by_hash, free);
	free(legend->tasks.items);
	free(legend->cpus.items);
	free(legend->counters.items);
	free(legend->rankings.items);
	*legend = (struct tc_legend){ 0 };
}

uint32_t tc_legend_label(struct tc_legend *legend, const char *text)
{
	const uint64_t hash = tc_hash(0, text, strlen(text));
	uint32_t *label = tc_map_get(&legend->labels_by_hash, hash);
	struct tc_error ignored;

	if (label || !*text || legend->labels.count == TC_VIEW_MOST_LABELS)
		return label ? *label : 0;
	if (tc_strings_add(&legend->labels, text, &ignored) ||
	    !(label = tc_map_obtain(&legend->labels_by_hash, hash, sizeof(*label)))) {
		legend->failed = true;
		return 0;
	}
	return *label = (uint32_t)legend->labels.count;
}

struct tc_view_task *tc_legend_add_task(struct tc_legend *legend, uint64_t id)
{
	while (legend->tasks.count <= id) {
		if (!TC_PUSH(&legend->tasks)) {
			legend->failed = true;
			return NULL;
		}
	}
	return &legend->tasks.items[id];
}

struct tc_view_incident *tc_ranking_add(struct tc_view_ranking *ranking, uint64_t start,
					uint64_t duration)
{
	size_t place = TC_VIEW_WORST - 1;

	for (; place && ranking->worst[place - 1].duration < duration; place--)
		ranking->worst[place] = ranking->worst[place - 1];
	ranking->worst[place] = (struct tc_view_incident){ start, duration };
	TC_CLEAR_PADDING(&ranking->worst[place]);
	return &ranking->worst[place];
}

void tc_legend_encode(const struct tc_legend *legend, struct tc_buf *out)
{
	tc_buf_add_integer(out, legend->labels.count, 8, false);
	for (size_t i = 0; i < legend->labels.count; i++)
		tc_buf_add_string(out, legend->labels.items[i]);
	TC_ARRAY_ENCODE(out, &legend->tasks);
	TC_ARRAY_ENCODE(out, &legend->cpus);
	TC_ARRAY_ENCODE(out, &legend->counters);
	TC_ARRAY_ENCODE(out, &legend->rankings);
	tc_buf_add_string(out, legend->damage.message);
}

bool tc_array_decode(struct tc_cursor *in, void *items_address, size_t *count, size_t *capacity,
		     size_t item_size)
{
	const uint64_t stored = tc_cursor_u64(in);
	const void *bytes = stored <= tc_cursor_left(in) / item_size
				    ? tc_cursor_bytes(in, stored * item_size)
				    : NULL;
	void **items = items_address;

	if (!bytes || !(*items = malloc(stored * item_size + 1)))
		return false;
	memcpy(*items, bytes, stored * item_size);
	*count = *capacity = stored;
	return true;
}

bool tc_legend_decode(struct tc_legend *legend, struct tc_cursor *in)
{
	const char *text = "";

	for (uint64_t left = tc_cursor_u64(in); left && (text = tc_cursor_string(in)); left--)
		tc_legend_label(legend, text);
	if (!text || !TC_ARRAY_DECODE(in, &legend->tasks) || !TC_ARRAY_DECODE(in, &legend->cpus) ||
	    !TC_ARRAY_DECODE(in, &legend->counters) || !TC_ARRAY_DECODE(in, &legend->rankings) ||
	    !(text = tc_cursor_string(in)))
		return false;
	tc_error_set(&legend->damage, 0, "%s", text);
	return !legend->failed;
}

/* The differential flame graph. A stack is as wide as in the run where it weighs more. */
#include <math.h>

#include "export/diff.h"
#include "export/flame.h"
#include "export/quote.h"

/* Of a frame with all above it. */
struct weights {
	double sides[TC_SIDES];
};

struct merging {
	const struct tc_diff *diff;
	struct tc_flame flame;
	struct tc_names names;
	struct tc_map weights; /* by the address of a node of `flame` */
	double scales[TC_SIDES];
};

static void merging_free(struct merging *merging)
{
	tc_flame_free(&merging->flame);
	tc_names_free(&merging->names);
	tc_map_free(&merging->weights, free);
}

static bool merge(struct merging *merging, int side, const struct tc_node *from, struct tc_node *to)
{
	struct weights *weights = tc_map_obtain(&merging->weights, (uintptr_t)to, sizeof(*weights));
	const double scale = merging->scales[side];

	if (!weights)
		return false;
	weights->sides[side] = (double)from->tally.total * scale;
	to->tally.count = TC_MAX(to->tally.count,
				 (uint64_t)fmin((double)from->tally.count * scale + 0.5, 0x1p63));
	for (const struct tc_node *child = from->first_child; child; child = child->next_sibling)
		if (!merge(merging, side, child,
			   tc_tree_step(
				   &merging->flame.tree, to,
				   tc_name(&merging->names, child->note, strlen(child->note)))))
			return false;
	return true;
}

static const double *weights_of(const struct merging *merging, const struct tc_node *node)
{
	return ((const struct weights *)tc_map_get(&merging->weights, (uintptr_t)node))->sides;
}

static void describe(const void *context, const struct tc_node *node, struct tc_buf *out)
{
	const struct merging *merging = context;
	const double *sides = weights_of(merging, node);

	tc_buf_printf(out, "%.0f before, %.0f ", sides[TC_BEFORE], sides[TC_AFTER]);
	tc_quote_markup(out, tc_text_bytes(merging->flame.unit));
	if (sides[TC_BEFORE] != 0)
		tc_buf_printf(out, " after, %+.1f%%",
			      100 * (sides[TC_AFTER] / sides[TC_BEFORE] - 1));
	else
		tc_buf_add_text(out, " after, new");
}

static void colour(const void *context, const struct tc_node *node, struct tc_buf *out)
{
	const struct merging *merging = context;
	const double *sides = weights_of(merging, node);
	const double change = fabs(sides[TC_AFTER] - sides[TC_BEFORE]);

	if (change == 0 || change < sides[TC_BEFORE] * merging->diff->least_change)
		tc_buf_add_text(out, "hsl(0,0%,88%)");
	else
		tc_buf_printf(out, "hsl(%d,90%%,%.0f%%)",
			      sides[TC_AFTER] > sides[TC_BEFORE] ? 0 : 215,
			      92 - 30 * change / fmax(sides[TC_BEFORE], sides[TC_AFTER]));
}

int tc_diff_flame_svg(const struct tc_diff *diff, const struct tc_flame flames[TC_SIDES],
		      struct tc_buf *out, struct tc_error *err)
{
	const struct tc_flame *before = &flames[TC_BEFORE], *after = &flames[TC_AFTER];
	TC_AUTO(merging_free) struct merging merging = { diff, { after->weight, after->unit } };
	const struct tc_flame_painter painter = { &merging, describe, colour };
	TC_AUTO_BUF struct tc_buf title = { 0 };
	struct tc_flame *flame = &merging.flame;

	if (before->weight != after->weight || strcmp(before->unit, after->unit) != 0) {
		tc_error_set(err, EINVAL, "the two runs' flame graphs weigh different things");
		return tc_hint(err, "Record both with the same options, or choose with --weight.");
	}
	flame->root = &flame->tree.root;
	flame->root->note = after->root->note;
	for (int side = 0; side < TC_SIDES; side++) {
		merging.scales[side] = tc_diff_scale(diff, side) / tc_diff_scale(diff, TC_AFTER);
		if (!merge(&merging, side, flames[side].root, flame->root) ||
		    merging.names.failed || flame->tree.failed)
			return tc_fail_memory(err);
	}
	tc_flame_sum_up(flame->root);
	tc_buf_printf(&title, "%s to %s (red grew, blue shrank)",
		      basename(diff->runs[TC_BEFORE]->machine->trace->path),
		      basename(diff->runs[TC_AFTER]->machine->trace->path));
	tc_flame_painted_svg(flame, tc_buf_text(&title), &painter, out);
	return 0;
}

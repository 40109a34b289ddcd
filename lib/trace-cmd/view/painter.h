/* The observer that turns the model's intervals into the slices of the viewer's lanes. */
#pragma once

#include "view/legend.h"
#include "view/tile.h"

#define TC_RECENT_LANE_BITS 10

/* Every model of a view follows these, so that it can be restored from any saved state. */
#define TC_VIEW_SUBJECTS                                                                           \
	(TC_SUBJECT_SCHEDULER | TC_SUBJECT_INTERRUPTS | TC_SUBJECT_CALLS | TC_SUBJECT_SYSCALLS |   \
	 TC_SUBJECT_VCPUS | TC_SUBJECT_STACKS)
#define TC_VIEW_DEEPEST_CALL 40

struct tc_painter {
	/* The caller sets these. It calls tc_painter_turn after it has emptied the tile. */
	struct tc_legend *legend;
	struct tc_tile *tile;
	uint64_t from;
	/* Takes the slices that began before `from`. Only a painter that has one adds to the
	 * legend. */
	struct tc_tile *earlier;

	struct tc_model *model;
	struct tc_map labels; /* by the address of a name of this model */
	struct tc_latency_probe probe;
	struct tc_painted_machine *machines;
	size_t machine_count;
	struct tc_view_counters counters; /* for want of the legend's */
	struct tc_recent_lane {
		uint64_t key;
		struct tc_view_lane *lane;
	} recent[1 << TC_RECENT_LANE_BITS];
};

/* PAINTER must stay in place. Free it after a failure too. */
int tc_painter_start(struct tc_painter *painter, struct tc_model *model, struct tc_error *err);
void tc_painter_turn(struct tc_painter *painter, uint64_t from);
/* Counters keep their last value until END. */
void tc_painter_end(struct tc_painter *painter, uint64_t end);
void tc_painter_free(struct tc_painter *painter);

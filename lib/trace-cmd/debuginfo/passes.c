#include "debuginfo/passes.h"

/* How control arrives at an instruction. */
enum state {
	UNKNOWN, /* from an orphan, with no row met since */
	OUTSIDE,
	INSIDE, /* in the middle of a pass */
	STATES,
};

struct step {
	uint32_t at;
	enum state state;
};

struct walk {
	const struct tc_flow *flow;
	uint8_t *marks;
	bool loops_end_passes;
	uint8_t *reached; /* a bit for each state */
	struct step *pending;
	size_t count;
	bool dispatched[STATES]; /* to the orphans, by an indirect jump */
};

static void reach(struct walk *walk, uint32_t at, enum state state)
{
	if (at == TC_NO_INSTRUCTION)
		return;
	if (walk->marks[at] & TC_MARK_OTHER_BEFORE)
		state = OUTSIDE;
	if (!(walk->reached[at] & 1 << state))
		walk->pending[walk->count++] = (struct step){ at, state };
	walk->reached[at] |= (uint8_t)(1 << state);
}

static void reach_orphans(struct walk *walk, enum state state)
{
	for (uint32_t i = 0; !walk->dispatched[state] && i < walk->flow->instructions.count; i++)
		if (walk->flow->instructions.items[i].orphan)
			reach(walk, i, state);
	walk->dispatched[state] = true;
}

static void leave(struct walk *walk, struct step step)
{
	const struct tc_instruction *instruction = &walk->flow->instructions.items[step.at];
	const uint8_t marks = walk->marks[step.at];

	if (marks & (TC_MARK_LINE | TC_MARK_OTHER_AFTER))
		step.state = marks & TC_MARK_OTHER_AFTER ? OUTSIDE : INSIDE;
	for (size_t i = 0; i < TC_COUNT(instruction->successors); i++)
		reach(walk, instruction->successors[i],
		      walk->loops_end_passes && instruction->goes_back[i] ? OUTSIDE : step.state);
	if (instruction->indirect)
		reach_orphans(walk, step.state);
}

static void restart(struct walk *walk)
{
	memset(walk->reached, 0, walk->flow->instructions.count);
	memset(walk->dispatched, 0, sizeof(walk->dispatched));
}

static void mark_starts(struct walk *walk)
{
	reach(walk, walk->flow->entry, OUTSIDE);
	reach_orphans(walk, UNKNOWN);
	while (walk->count)
		leave(walk, walk->pending[--walk->count]);
	for (size_t i = 0; i < walk->flow->instructions.count; i++)
		if (walk->marks[i] & TC_MARK_LINE && walk->reached[i] & 1 << OUTSIDE)
			walk->marks[i] |= TC_MARK_START;
}

/* A start can also be met in mid-pass. If every pass from FIRST meets one, FIRST is not needed. */
static void check_start(struct walk *walk, uint32_t first)
{
	bool meets = false, escapes = walk->flow->instructions.items[first].leaves;

	restart(walk);
	leave(walk, (struct step){ first, INSIDE });
	while (walk->count) {
		const struct step step = walk->pending[--walk->count];

		if (step.state != INSIDE || step.at == first) {
			escapes = true;
		} else if (walk->marks[step.at] & TC_MARK_START) {
			meets = true;
		} else {
			escapes |= walk->flow->instructions.items[step.at].leaves;
			leave(walk, step);
		}
	}
	if (meets)
		walk->marks[first] ^= escapes ? TC_MARK_REPEATS : TC_MARK_START;
}

bool tc_find_passes(const struct tc_flow *flow, uint8_t *marks, bool loops_end_passes)
{
	const size_t count = flow->instructions.count;
	TC_AUTO_FREE uint8_t *reached = calloc(count, 1);
	TC_AUTO_FREE struct step *pending = calloc(count, STATES * sizeof(*pending));
	struct walk walk = { flow, marks, loops_end_passes, reached, pending };

	if (!reached || !pending)
		return false;
	mark_starts(&walk);
	for (uint32_t i = 0; i < count; i++)
		if (marks[i] & TC_MARK_START)
			check_start(&walk, i);
	return true;
}

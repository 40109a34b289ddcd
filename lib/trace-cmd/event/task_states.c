#include "event/task_states.h"

static void name_bit(struct tc_task_states *states, uint64_t bit, char letter)
{
	states->letters[__builtin_ctzll(bit)] = letter;
	states->named |= bit;
	states->blocked |= letter == 'D' ? bit : 0;
	/* Before Linux 4.14 an idle kernel thread was D with N, for "no load". */
	states->idle |= letter == 'N' ? bit : 0;
	states->dead |= letter == 'X' || letter == 'x' || letter == 'Z' ? bit : 0;
}

struct tc_task_states tc_task_states_of(const struct tc_format *format)
{
	static const char recent[] = "SDTtXZPI";
	struct tc_task_states states = { 0 };
	size_t agreeing = 0;

	/* Each is written as { 0x0002, "D" }. */
	for (const char *at = format ? format->print_fmt : ""; (at = strchr(at, '{')); at++) {
		char *end;
		const uint64_t bit = strtoull(at + 1, &end, 0);

		end += strspn(end, " ,");
		if (bit && !(bit & (bit - 1)) && end[0] == '"' && end[1] && end[1] != '"')
			name_bit(&states, bit, end[1]);
	}
	/* A table that is missing, or is only the start of today's, goes on as today's does. */
	while (recent[agreeing] && states.letters[agreeing] == recent[agreeing])
		agreeing++;
	if (states.named == (UINT64_C(1) << agreeing) - 1)
		for (size_t i = agreeing; recent[i]; i++)
			name_bit(&states, UINT64_C(1) << i, recent[i]);
	return states;
}

void tc_task_state_print(const struct tc_task_states *states, uint64_t prev_state,
			 struct tc_buf *out)
{
	const char *separator = "";

	for (uint64_t bits = prev_state & states->named; bits; bits &= bits - 1, separator = "|")
		tc_buf_printf(out, "%s%c", separator, states->letters[__builtin_ctzll(bits)]);
	if (!(prev_state & states->named))
		tc_buf_add_char(out, 'R');
	if (prev_state & ~states->named)
		tc_buf_add_char(out, '+');
}

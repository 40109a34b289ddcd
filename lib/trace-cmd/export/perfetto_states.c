#include "export/perfetto_states.h"

#include "base/text.h"

const char *tc_perfetto_state_letters(const char *uname)
{
	const char *release =
		tc_starts_with(uname, "Linux ") ? strchr(uname + strlen("Linux "), ' ') : NULL;
	char *end = NULL;
	const unsigned long major = release ? strtoul(release, &end, 10) : 0;
	const unsigned long version =
		end && *end == '.' ? major * 1000 + strtoul(end + 1, NULL, 10) : 0;

	if (version >= 4014)
		return "SDTtXZPI";
	return version >= 4008 ? "SDTtXZxKWPNn" : "SDTtXZxKWPN";
}

/* 0 if there is no such letter. */
static uint64_t bit_of(const char *letters, char letter)
{
	const char *found = strchr(letters, letter);

	return found ? UINT64_C(1) << (found - letters) : 0;
}

uint64_t tc_perfetto_state(const char *letters, const struct tc_task_states *states,
			   uint64_t prev_state)
{
	const uint64_t idle = bit_of(letters, 'I') ? bit_of(letters, 'I')
						   : bit_of(letters, 'D') | bit_of(letters, 'N');
	uint64_t state = 0;

	if (!(prev_state & states->named))
		return prev_state ? UINT64_C(1) << strlen(letters) : 0;
	if (prev_state & states->blocked && prev_state & states->idle)
		return idle;
	for (uint64_t bits = prev_state & states->named; bits; bits &= bits - 1) {
		const char letter = states->letters[__builtin_ctzll(bits)];

		if (letter == 'I')
			state |= idle;
		else if (letter == 'x' && !bit_of(letters, 'x'))
			state |= bit_of(letters, 'X');
		else
			state |= bit_of(letters, letter);
	}
	/* 0 would be runnable, which a task with any of the named bits is not. */
	return state ? state : bit_of(letters, 'S');
}

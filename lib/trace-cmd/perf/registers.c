#include "perf/registers.h"

#include "base/bytes.h"

struct architecture {
	struct tc_frame_layout layout;
	uint8_t pc;
	uint8_t places[TC_MOST_REGISTERS]; /* in a sample, by DWARF's number */
};

#if defined(__x86_64__)
/* ax, bx, cx, dx, si, di, bp, sp and ip; then r8 to r15. */
#define SAMPLED 0xff01ff
static const struct architecture wide = {
	{ 8, 17, 7, 6, UINT64_MAX },
	8,
	{ 0, 3, 2, 1, 4, 5, 6, 7, 9, 10, 11, 12, 13, 14, 15, 16, 8 },
};
static const struct architecture narrow = { { 4, 9, 4, 5, UINT32_MAX },
					    8,
					    { 0, 2, 3, 1, 7, 6, 4, 5, 8 } };
#elif defined(__aarch64__)
/* x0 to x30, sp and pc. */
#define SAMPLED ((UINT64_C(1) << 33) - 1)
static const struct architecture wide = {
	{ 8, 32, 31, 29, (UINT64_C(1) << 48) - 1 },
	32,
	{ 0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
	  16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31 },
};
static const struct architecture narrow = { 0 };
#else
#define SAMPLED 0
static const struct architecture wide = { 0 }, narrow = { 0 };
#endif

uint64_t tc_sampled_registers(void)
{
	return SAMPLED;
}

bool tc_unwinding_start(struct tc_unwinding *state, const uint8_t *values, bool is_32_bit)
{
	const struct architecture *own = is_32_bit ? &narrow : &wide;
	const uint64_t mask = is_32_bit ? UINT32_MAX : UINT64_MAX;

	if (!own->layout.count)
		return false;
	state->layout = &own->layout;
	for (size_t i = 0; i < own->layout.count; i++)
		state->registers[i] =
			tc_load64(values + sizeof(uint64_t) * own->places[i], TC_HOST_BIG_ENDIAN) &
			mask;
	state->pc = tc_load64(values + sizeof(uint64_t) * own->pc, TC_HOST_BIG_ENDIAN) & mask;
	state->pc_is_exact = true;
	state->ran_out = false;
	state->stack_address = state->registers[own->layout.stack_pointer];
	return true;
}

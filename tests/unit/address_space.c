#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "symbols/space.h"

#define SIZE 64

/* The model keeps, for each address, its offset in the newest mapping that covers it. */
static void agrees_with_a_flat_model(TC_UNUSED void **state)
{
	struct tc_space space = { 0 }, copy = { 0 };
	uint64_t model[SIZE + 8] = { 0 };
	unsigned seed = 1;

	for (uint64_t round = 1; round <= 500; round++) {
		const uint64_t start = rand_r(&seed) % SIZE, end = start + rand_r(&seed) % 9;

		assert_true(tc_space_map(&space, &(struct tc_mapping){ start, end, 100 * round }));
		assert_true(tc_space_copy(&copy, &space));
		for (uint64_t address = 0; address < TC_COUNT(model); address++) {
			const struct tc_mapping *found = tc_space_find(&copy, address);

			if (address >= start && address < end)
				model[address] = 100 * round + address - start;
			assert_int_equal(found ? found->offset + address - found->start : 0,
					 model[address]);
		}
	}
	tc_space_free(&space);
	tc_space_free(&copy);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(agrees_with_a_flat_model) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Addresses as the kernel's definitions write them, which must hold wherever the code is loaded. */
#pragma once

#include "probe_events/target.h"

int tc_probe_code_place(const struct tc_probe_target *target, uint64_t address, struct tc_buf *out,
			struct tc_error *err);
/* For a probe at CODE, or on the return from it. False if no probe can read that address. */
bool tc_probe_data_place(const struct tc_probe_target *target, uint64_t code, bool returns,
			 uint64_t address, struct tc_buf *out);

/* The stretches of code that the kernel does not probe. */
struct tc_probe_obstacles {
	struct tc_address_range ranges[5];
};

struct tc_probe_obstacles tc_probe_find_obstacles(const struct tc_probe_target *target);
/* What is wrong with the code at ADDRESS, as in "that is freed after boot"; or NULL. */
const char *tc_probe_obstacle(const struct tc_probe_obstacles *obstacles, uint64_t address);

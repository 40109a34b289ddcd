/* Addresses as the kernel's definitions write them, which must hold wherever the code is loaded. */
#pragma once

#include "probe_events/target.h"

int tc_probe_code_place(const struct tc_probe_target *target, uint64_t address, struct tc_buf *out,
			struct tc_error *err);
/* For a probe at CODE, or on the return from it. False if no probe can read that address. */
bool tc_probe_data_place(const struct tc_probe_target *target, uint64_t code, bool returns,
			 uint64_t address, struct tc_buf *out);
/* Fails with the reason why a probe in a program cannot read the global NAME. */
int tc_probe_refuse_global(const char *name, bool returns, struct tc_error *err);
/* Appends LINE, a place in a program, with each @+OFFSET in a form that all kernels read right. */
int tc_probe_replace_file_offsets(const char *line, bool returns, struct tc_buf *out,
				  struct tc_error *err);

/* The stretches of code that the kernel does not probe. */
struct tc_probe_obstacles {
	struct tc_address_range ranges[5];
};

struct tc_probe_obstacles tc_probe_find_obstacles(const struct tc_probe_target *target);
/* What is wrong with the code at ADDRESS, as in "that is freed after boot"; or NULL. */
const char *tc_probe_obstacle(const struct tc_probe_obstacles *obstacles, uint64_t address);

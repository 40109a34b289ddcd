/* How many events each CPU lost, as a trace's options tell it. */
#pragma once

#include "base/cursor.h"
#include "base/metadata.h"

struct tc_loss {
	const char *buffer; /* lent; "" is the top one */
	uint32_t cpu;
	/* Marks in the pages count some of these two again: their sum is the whole loss. */
	uint64_t in_kernel;  /* overwritten or dropped there */
	uint64_t on_the_way; /* taken from the kernel, but missing from the file */
	bool more;	     /* further events were lost, which nobody could count */
};

/* The CPUs that lost something. The zero value is an empty list. */
struct tc_losses {
	struct tc_loss *items;
	size_t count, capacity;
	/* If not, they are the kernel's statistics, which may cover more than this recording. */
	bool exact;
	struct tc_strings names;
};

/* From our option or, without one, from the CPU statistics. What is malformed is passed over. */
int tc_losses_read(const struct tc_metadata *meta, struct tc_losses *losses, struct tc_error *err);
void tc_losses_free(struct tc_losses *losses);

/* Appends one CPU to the payload of TC_OPTION_LOSSES. */
void tc_loss_encode(const struct tc_loss *loss, bool big_endian, struct tc_buf *payload);
/* Takes the next CPU from such a payload, which lends the name; false at its end. */
bool tc_loss_decode(struct tc_cursor *payload, struct tc_loss *loss);
/* The most that tc_loss_encode appends for a CPU of this buffer. */
size_t tc_loss_size(const char *buffer);

/* Whether this payload of TC_OPTION_CPUSTAT starts an instance's statistics, and which one's. */
bool tc_statistics_heading(const struct tc_buf *payload, char *name, size_t size);
/*
 * The number after LABEL in the TEXT of a CPU's statistics, or 0. A label that also ends another,
 * as "overrun:" does, must start with its newline.
 */
uint64_t tc_statistic(const char *text, const char *label);
uint64_t tc_statistics_lost(const char *text);

/*
 * Turns perf's records into notes. Each page fault is named as it is recorded, from the mappings
 * of that moment, so that nothing has to be looked up after the process is gone.
 */
#pragma once

#include "sources/address_spaces.h"
#include "synthetic/notes.h"

/* Address spaces that note each of their mappings in NOTES, which must outlive them. */
struct tc_address_spaces tc_fault_notes_start(struct tc_notes *notes, enum tc_process_reach reach);
/* SPACES are those of tc_fault_notes_start. The type suits tc_sampler_drain. */
void tc_fault_notes_take(void *spaces, const struct tc_sample *sample);

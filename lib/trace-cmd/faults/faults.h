/*
 * Turns samples into notes. Each fault is named as it is recorded, from the mappings of that
 * moment, so that nothing has to be looked up after the process is gone.
 */
#pragma once

#include "faults/notes.h"
#include "faults/sampler.h"

struct tc_faults;

enum tc_faults_reach {
	TC_FAULTS_OF_FOLLOWED,
	TC_FAULTS_OF_DESCENDANTS, /* the children of a followed process are followed */
	TC_FAULTS_OF_ALL_SAMPLED, /* and so is any that faults, as the kernel samples no others */
};

/* NOTES must outlive the result. */
struct tc_faults *tc_faults_new(struct tc_notes *notes, enum tc_faults_reach reach,
				struct tc_error *err);
void tc_faults_free(struct tc_faults *faults);

/* Only the samples of followed processes count. This reads the mappings that PID has now. */
void tc_faults_follow(struct tc_faults *faults, pid_t pid, unsigned threads);
/* Follows a process that is about to exec. */
void tc_faults_expect(struct tc_faults *faults, pid_t pid);
/* FAULTS is a struct tc_faults, so that this suits tc_sampler_drain. */
void tc_faults_take(void *faults, const struct tc_sample *sample);
/* Fails if memory has run out. */
int tc_faults_check(const struct tc_faults *faults, struct tc_error *err);

/* Hears from perf and the process connector of all that makes a task join or leave the targets. */
#pragma once

#include "perf/sampler.h"
#include "targets/census.h"

struct tc_news_feed;

/* CLOCK is the trace's, and so are the times of the news. TARGETS is lent. */
struct tc_news_feed *tc_news_feed_open(const struct tc_targets *targets,
				       const struct tc_tracefs *fs, uint32_t cpus,
				       const char *clock, struct tc_error *err);
void tc_news_feed_close(struct tc_news_feed *feed);

/* Readable when news is piling up. */
int tc_news_feed_fd(const struct tc_news_feed *feed);
/*
 * Tells CENSUS of all that came before this call, which was at *TIME or later. Gives 1 if news was
 * lost, 0 if not, or -1.
 */
int tc_news_feed_read(struct tc_news_feed *feed, struct tc_census *census, uint64_t *time,
		      struct tc_error *err);

/* Words and numbers that people type, and text that is safe to show them. */
#pragma once

#include "base/buf.h"

static inline bool tc_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* True if all of TEXT is one number in BASE (0: as in C) that fits. */
bool tc_parse_unsigned(const char *text, int base, uint64_t *value);
bool tc_parse_signed(const char *text, int base, int64_t *value);
/* A timestamp: decimal seconds, with up to nine places. */
bool tc_parse_seconds(const char *text, uint64_t *nanoseconds);
/* "10M", "1.5 GiB", "64kb": all are powers of 1024. A bare number counts BARE_UNIT bytes. */
bool tc_parse_size(const char *text, uint64_t bare_unit, uint64_t *bytes);
/* "250us", "1.5s", "1h30m". A bare number counts BARE_UNIT nanoseconds. */
bool tc_parse_duration(const char *text, uint64_t bare_unit, uint64_t *nanoseconds);

struct tc_seconds {
	char text[32];
};

/* A time as a report shows it: rounded to six places. */
struct tc_seconds tc_seconds(uint64_t nanoseconds);

/*
 * Appends TEXT, with \xNN for each byte that is not UTF-8, and for each byte of a control character
 * (but tab and newline), of a bidirectional control and of any other invisible character.
 */
void tc_add_printable(struct tc_buf *out, const char *text, size_t size);
/* The same for all of TEXT, in place. */
void tc_make_printable(struct tc_buf *text);

/* Appends a space and WORD, in quotes if a shell would need them. */
void tc_add_shell_word(struct tc_buf *out, const char *word);

/* "Did you mean": set `typed`, offer every known word, then read `best`, which is lent or NULL. */
struct tc_suggestion {
	const char *typed;
	const char *best;
	size_t distance;
};

void tc_suggestion_offer(struct tc_suggestion *suggestion, const char *word);

/* The kernel's constant strings by address, from the text of printk_formats. */
#pragma once

#include "base/error.h"

struct tc_printk;

struct tc_printk_entry {
	uint64_t address;
	char *text; /* with escapes undone; a final newline is kept */
};

struct tc_printk *tc_printk_new(const char *text, struct tc_error *err);
void tc_printk_free(struct tc_printk *printk);

/* Lends the string at ADDRESS, or NULL. */
const char *tc_printk_find(const struct tc_printk *printk, uint64_t address);
/* Lends all entries, in address order. */
const struct tc_printk_entry *tc_printk_entries(const struct tc_printk *printk, size_t *count);

/* The kernel's traceable functions, and the lists that select among them. */
#pragma once

#include "kernel/tracefs.h"

#define TC_ALL_FUNCTIONS "available_filter_functions"

/* True for set_ftrace_filter, set_ftrace_notrace, set_graph_function and set_graph_notrace. */
bool tc_is_function_list(const char *file);
/* True for such as "schedule:traceoff", which emptying the list does not remove. */
bool tc_is_function_command(const char *item);

/* Gives the caller the list's functions, one to a line and without its commands, or NULL. */
char *tc_function_list_get(const struct tc_tracefs *fs, const char *instance, const char *file,
			   struct tc_error *err);
/* ITEMS, one to a line, are names or globs. One that matches nothing fails with EINVAL. */
int tc_function_list_put(const struct tc_tracefs *fs, const char *instance, const char *file,
			 const char *items, struct tc_error *err);

/*
 * Adds PATTERN[:mod:MODULE] to ITEMS, which are for the list FILE. What the kernel would not
 * understand, a regular expression or a module in a graph list, is added as the names it matches,
 * or else to UNKNOWN.
 */
int tc_function_list_add(const struct tc_tracefs *fs, const char *file, const char *pattern,
			 struct tc_buf *items, struct tc_strings *unknown, struct tc_error *err);
/* Moves the ITEMS that match no function to UNKNOWN. */
int tc_function_list_sift(const struct tc_tracefs *fs, struct tc_buf *items,
			  struct tc_strings *unknown, struct tc_error *err);
/* Sets the error for such an item, with a suggestion, and returns -1. */
int tc_no_such_function(const struct tc_tracefs *fs, const char *item, struct tc_error *err);

/* The names of functions and source files as people type them. */
#pragma once

#include "base/buf.h"

bool tc_is_identifier(const char *text);
/* Whether all of TEXT matches the extended regular EXPRESSION. */
bool tc_has_form(const char *text, const char *expression);
/* A C++ signature is no pattern, whatever stars it holds. */
bool tc_name_is_pattern(const char *typed);

/*
 * The length of the function name that starts TEXT: up to the first character of STOPS that is not
 * escaped by a backslash, and is not part of `::`, `@@`, an operator's name or a bracketed list.
 */
size_t tc_name_length(const char *text, const char *stops);

/* Appends the C++ name behind SYMBOL, without a result type. False if SYMBOL is not mangled. */
bool tc_name_demangle(const char *symbol, struct tc_buf *out);

/*
 * Whether TYPED names SYMBOL: as it stands or as a pattern, without its default version, or
 * demangled, with or without its parameters.
 */
bool tc_name_matches(const char *typed, const char *symbol);

/* Whether one path is the other, or its last components. */
bool tc_paths_match(const char *a, const char *b);

/*
 * Signed bit fields in probe events. The kernel can only fetch a bit field as unsigned, so a probe
 * follows a signed one with its sign bit, in a field whose name gives the width: `level`, then
 * `level__sign5`. A reader folds the two into one signed field.
 */
#pragma once

#include "event/format.h"

#define TC_SIGN_FIELD_MARK "__sign"

/* Folds each such pair of FORMAT, in its fields and in its print fmt. */
void tc_format_fold_signs(struct tc_format *format);

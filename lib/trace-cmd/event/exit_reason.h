/* Why a virtual CPU left its guest, in the traced kernel's own words, on any architecture. */
#pragma once

#include "base/map.h"
#include "event/format.h"

/* The names met so far in one kind of event. The zero value is empty. */
struct tc_exit_reasons {
	bool is_bound;
	const struct tc_field *code, *kind;
	struct tc_map names;
};

/*
 * FORMAT is that of kvm_exit, or of kvm_guest_exit or kvm_s390_sie_exit where those stand for it,
 * and is the same in every call on REASONS. The name is lent until they are freed: "MSR_WRITE",
 * "HVC64", "store guest-page fault", or the code in hexadecimal. It is "unknown" for an event that
 * has no code, and NULL when memory runs out.
 */
const char *tc_exit_reason(struct tc_exit_reasons *reasons, const struct tc_format *format,
			   const uint8_t *data, uint32_t size);
void tc_exit_reasons_free(struct tc_exit_reasons *reasons);

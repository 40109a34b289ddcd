/* The names of the reasons for which an x86 guest leaves guest mode. */
#pragma once

#include "base/buf.h"

enum {
	KVM_ISA_VMX = 1,
	KVM_ISA_SVM = 2
};

void kvm_add_exit_reason(struct tc_buf *out, uint64_t isa, uint32_t reason);

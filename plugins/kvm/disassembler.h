/* x86 instructions as text. The library that does it is opened only when this is asked for. */
#pragma once

#include "event/format.h"

struct kvm_disassembler;

struct kvm_disassembler *kvm_disassembler_new(struct tc_error *err);
void kvm_disassembler_free(struct kvm_disassembler *disassembler);

/*
 * BITS is 16, 32 or 64. False, with nothing added, if CODE is no instruction. Safe in any thread.
 */
bool kvm_disassemble(struct kvm_disassembler *disassembler, struct tc_bytes code, unsigned int bits,
		     uint64_t address, struct tc_buf *out);

#include "kvm/disassembler.h"

#include "debuginfo/libraries.h"

#if TC_HAVE_CAPSTONE
#include <pthread.h>

static const cs_mode modes[] = { CS_MODE_16, CS_MODE_32, CS_MODE_64 };

struct kvm_disassembler {
	pthread_mutex_t lock; /* a handle serves one thread at a time */
	csh handles[TC_COUNT(modes)];
};

struct kvm_disassembler *kvm_disassembler_new(struct tc_error *err)
{
	struct kvm_disassembler *self;

	if (tc_load_capstone(err) || !(self = tc_allocate(sizeof(*self), err)))
		return NULL;
	pthread_mutex_init(&self->lock, NULL);
	for (size_t i = 0; i < TC_COUNT(modes); i++) {
		if (tc_capstone.open(CS_ARCH_X86, modes[i], &self->handles[i]) ||
		    tc_capstone.option(self->handles[i], CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT)) {
			kvm_disassembler_free(self);
			tc_error_set(err, ENOTSUP,
				     "this machine's libcapstone cannot read x86 code");
			return NULL;
		}
	}
	return self;
}

void kvm_disassembler_free(struct kvm_disassembler *self)
{
	if (!self)
		return;
	for (size_t i = 0; i < TC_COUNT(modes); i++)
		if (self->handles[i])
			tc_capstone.close(&self->handles[i]);
	pthread_mutex_destroy(&self->lock);
	free(self);
}

bool kvm_disassemble(struct kvm_disassembler *self, struct tc_bytes code, unsigned int bits,
		     uint64_t address, struct tc_buf *out)
{
	cs_insn instruction = { 0 };
	size_t size = code.size;
	bool valid;

	pthread_mutex_lock(&self->lock);
	valid = tc_capstone.disasm_iter(self->handles[bits / 32], &code.data, &size, &address,
					&instruction);
	pthread_mutex_unlock(&self->lock);
	if (valid)
		tc_buf_printf(out, " %s%s%s", instruction.mnemonic,
			      instruction.op_str[0] ? " " : "", instruction.op_str);
	return valid;
}

#else

struct kvm_disassembler *kvm_disassembler_new(struct tc_error *err)
{
	tc_load_capstone(err);
	return NULL;
}

void kvm_disassembler_free(struct kvm_disassembler *self TC_UNUSED)
{
}

bool kvm_disassemble(struct kvm_disassembler *self TC_UNUSED, struct tc_bytes code TC_UNUSED,
		     unsigned int bits TC_UNUSED, uint64_t address TC_UNUSED,
		     struct tc_buf *out TC_UNUSED)
{
	return false;
}

#endif

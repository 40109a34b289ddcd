#include "kvm/disassembler.h"

#ifdef HAVE_CAPSTONE
#include <capstone.h>
#include <dlfcn.h>
#include <pthread.h>

#define TEXT_OF(number) #number
#define LIBRARY_NAME(major) "libcapstone.so." TEXT_OF(major)

static const cs_mode modes[] = { CS_MODE_16, CS_MODE_32, CS_MODE_64 };

struct kvm_disassembler {
	void *library;
	__typeof__(cs_open) *open;
	__typeof__(cs_option) *option;
	__typeof__(cs_disasm) *disasm;
	__typeof__(cs_free) *free;
	__typeof__(cs_close) *close;
	pthread_mutex_t lock; /* a handle serves one thread at a time */
	csh handles[TC_COUNT(modes)];
};

#define FIND(owner, name) ((owner)->name = dlsym((owner)->library, "cs_" #name))

static bool start(struct kvm_disassembler *self)
{
	self->library = dlopen(LIBRARY_NAME(CS_API_MAJOR), RTLD_NOW | RTLD_LOCAL);
	if (!self->library || !FIND(self, open) || !FIND(self, option) || !FIND(self, disasm) ||
	    !FIND(self, free) || !FIND(self, close))
		return false;
	for (size_t i = 0; i < TC_COUNT(modes); i++)
		if (self->open(CS_ARCH_X86, modes[i], &self->handles[i]) != CS_ERR_OK ||
		    self->option(self->handles[i], CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT) != CS_ERR_OK)
			return false;
	return true;
}

struct kvm_disassembler *kvm_disassembler_new(struct tc_error *err)
{
	struct kvm_disassembler *self = tc_allocate(sizeof(*self), err);

	if (!self)
		return NULL;
	pthread_mutex_init(&self->lock, NULL);
	if (start(self))
		return self;
	kvm_disassembler_free(self);
	tc_error_set(err, ENOENT, "kvm:disasm needs %s: install the package libcapstone%d",
		     LIBRARY_NAME(CS_API_MAJOR), CS_API_MAJOR);
	return NULL;
}

void kvm_disassembler_free(struct kvm_disassembler *self)
{
	if (!self)
		return;
	for (size_t i = 0; i < TC_COUNT(modes); i++)
		if (self->handles[i])
			self->close(&self->handles[i]);
	if (self->library)
		dlclose(self->library);
	pthread_mutex_destroy(&self->lock);
	free(self);
}

bool kvm_disassemble(struct kvm_disassembler *self, struct tc_bytes code, unsigned int bits,
		     uint64_t address, struct tc_buf *out)
{
	cs_insn *instruction;
	size_t count;

	pthread_mutex_lock(&self->lock);
	count = self->disasm(self->handles[bits / 32], code.data, code.size, address, 1,
			     &instruction);
	pthread_mutex_unlock(&self->lock);
	if (!count)
		return false;
	tc_buf_printf(out, " %s%s%s", instruction->mnemonic, instruction->op_str[0] ? " " : "",
		      instruction->op_str);
	self->free(instruction, count);
	return true;
}

#else

struct kvm_disassembler *kvm_disassembler_new(struct tc_error *err)
{
	tc_error_set(err, ENOSYS, "kvm:disasm needs a build with the package libcapstone-dev");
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

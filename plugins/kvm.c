/* KVM on x86: exit reasons, the roles of MMU pages, and emulated instructions. */
#include "kvm/disassembler.h"
#include "kvm/exits.h"
#include "support/print.h"

enum {
	OPTION_DISASSEMBLE
};

enum {
	REASON,
	ISA,
	GUEST_RIP,
	INFO1,
	INFO2
};
enum {
	NESTED_INFO1 = GUEST_RIP,
	NESTED_INFO2,
	NESTED_INTERRUPT,
	NESTED_ERROR,
	NESTED_RIP
};
enum {
	RIP,
	CS_BASE,
	LENGTH,
	CODE,
	MODE,
	FAILED
};
enum {
	ROLE,
	ROOTS,
	UNSYNC,
	GFN,
	CREATED
};

/* kvm_emulate_insn's flags. */
#define MODE_PROTECTED 1
#define MODE_VM86 2
#define MODE_32_BITS 4
#define MODE_64_BITS 8

/* Kernels older than the field `isa` traced only VMX. */
static void add_reason(struct tc_buf *out, const struct tc_binding *binding,
		       const struct tc_record *record)
{
	tc_buf_add_text(out, "reason ");
	kvm_add_exit_reason(out, binding->fields[ISA] ? number(binding, record, ISA) : KVM_ISA_VMX,
			    (uint32_t)number(binding, record, REASON));
}

/* Appends LABEL, the guest's address in FIELD and, if the guest's trace is read too, its name. */
static void add_guest_address(struct tc_buf *out, const struct tc_binding *binding,
			      const struct tc_record *record, const char *label, size_t field)
{
	const uint64_t address = number(binding, record, field);
	struct tc_symbol symbol;

	add_hex(out, label, address);
	if (!binding->host->find_guest_symbol ||
	    !binding->host->find_guest_symbol(binding, record, address, &symbol))
		return;
	tc_buf_add_char(out, ' ');
	tc_buf_add(out, symbol.name, symbol.name_size);
	if (address != symbol.address)
		add_hex(out, "+0x", address - symbol.address);
}

static void print_exit(const struct tc_binding *binding, const struct tc_record *record,
		       struct tc_buf *out)
{
	add_reason(out, binding, record);
	add_guest_address(out, binding, record, " rip 0x", GUEST_RIP);
	if (binding->fields[INFO1]) {
		add_hex(out, " info ", number(binding, record, INFO1));
		add_hex(out, " ", number(binding, record, INFO2));
	}
}

static void print_nested_exit(const struct tc_binding *binding, const struct tc_record *record,
			      struct tc_buf *out)
{
	if (binding->fields[NESTED_RIP]) {
		add_hex(out, "rip ", number(binding, record, NESTED_RIP));
		tc_buf_add_char(out, ' ');
	}
	add_reason(out, binding, record);
	add_hex(out, " info1 ", number(binding, record, NESTED_INFO1));
	add_hex(out, " info2 ", number(binding, record, NESTED_INFO2));
	add_hex(out, " int_info ", number(binding, record, NESTED_INTERRUPT));
	add_hex(out, " int_info_err ", number(binding, record, NESTED_ERROR));
}

static void print_entry(const struct tc_binding *binding, const struct tc_record *record,
			struct tc_buf *out)
{
	add_unsigned(out, " vcpu ", number(binding, record, 0));
	if (binding->fields[1])
		add_guest_address(out, binding, record, " rip 0x", 1);
}

struct emulation {
	struct kvm_disassembler *disassembler;
};

static int start_emulation(const struct tc_binding *binding, struct tc_error *err)
{
	struct emulation *emulation = binding->state;

	if (!has_option(binding, OPTION_DISASSEMBLE))
		return 0;
	emulation->disassembler = kvm_disassembler_new(err);
	return emulation->disassembler ? 0 : -1;
}

static void stop_emulation(const struct tc_binding *binding)
{
	kvm_disassembler_free(((struct emulation *)binding->state)->disassembler);
}

static unsigned int code_bits(uint64_t mode)
{
	if (!(mode & MODE_PROTECTED) || mode & MODE_VM86)
		return 16;
	if (mode & MODE_64_BITS)
		return 64;
	return mode & MODE_32_BITS ? 32 : 16;
}

static void print_instruction(const struct tc_binding *binding, const struct tc_record *record,
			      struct tc_buf *out)
{
	const struct emulation *emulation = binding->state;
	const uint64_t rip = number(binding, record, RIP);
	struct tc_bytes code = bytes(binding, record, CODE);

	code.size = (uint32_t)TC_MIN(code.size, number(binding, record, LENGTH));
	tc_add_hex(out, number(binding, record, CS_BASE));
	add_guest_address(out, binding, record, ":", RIP);
	tc_buf_add_char(out, ':');
	if (!emulation->disassembler ||
	    !kvm_disassemble(emulation->disassembler, code,
			     code_bits(number(binding, record, MODE)), rip, out))
		add_hex_bytes(out, code);
	if (number(binding, record, FAILED))
		tc_buf_add_text(out, " FAIL");
}

/* union kvm_mmu_page_role, from its lowest bit up. */
#define ROLE_LEVEL 0xfU
#define ROLE_ENTRY_SIZE (1U << 4)
#define ROLE_QUADRANT_SHIFT 5
#define ROLE_DIRECT (1U << 7)
#define ROLE_ACCESS_SHIFT 8
#define ROLE_INVALID (1U << 11)
#define ROLE_NX (1U << 12)
#define ROLE_WRITE_PROTECT (1U << 13)
#define ROLE_SMEP (1U << 14)
#define ROLE_SMAP (1U << 15)
#define ROLE_SMM (0xffU << 24)

struct roles {
	bool entry_size_means_short;
	bool unknown_layout;
};

/*
 * Since Linux 5.17 the bit that meant PAE means its opposite. Later a fourth access bit moved those
 * above it, which shows in the format's table of access rights: such roles keep the kernel's text.
 */
static int start_roles(const struct tc_binding *binding, struct tc_error *err TC_UNUSED)
{
	const char *text = binding->format->print_fmt;
	struct roles *roles = binding->state;

	roles->entry_size_means_short = strstr(text, "has_4_byte_gpte");
	roles->unknown_layout = strstr(text, "access_str") && !strstr(text, "{ \"---\", ");
	return 0;
}

static void print_page(const struct tc_binding *binding, const struct tc_record *record,
		       struct tc_buf *out)
{
	static const char *const access[] = {
		"---", "--x", "w--", "w-x", "-u-", "-ux", "wu-", "wux"
	};
	const struct roles *roles = binding->state;
	uint32_t role = (uint32_t)number(binding, record, ROLE);

	if (roles->unknown_layout) {
		binding->host->print_plain(binding, record, out);
		return;
	}
	if (binding->fields[CREATED]) {
		tc_buf_add_text(out, number(binding, record, CREATED) ? "new" : "existing");
		add_hex(out, " sp gfn ", number(binding, record, GFN));
		tc_buf_add_char(out, ' ');
	}
	/* A direct page shadows no table of the guest's, so there the bit says nothing. */
	if (roles->entry_size_means_short && !(role & ROLE_DIRECT))
		role ^= ROLE_ENTRY_SIZE;
	tc_add_unsigned(out, role & ROLE_LEVEL);
	add_unsigned(out, " q", role >> ROLE_QUADRANT_SHIFT & 3);
	tc_buf_add_text(out, role & ROLE_DIRECT ? " direct " : " ");
	tc_buf_add_text(out, access[role >> ROLE_ACCESS_SHIFT & 7]);
	tc_buf_add_text(out, role & ROLE_INVALID ? " invalid" : "");
	tc_buf_add_text(out, role & ROLE_ENTRY_SIZE ? " pae" : " !pae");
	tc_buf_add_text(out, role & ROLE_NX ? " nxe" : " !nxe");
	tc_buf_add_text(out, role & ROLE_WRITE_PROTECT ? " wp" : " !wp");
	tc_buf_add_text(out, role & ROLE_SMEP ? " smep" : "");
	tc_buf_add_text(out, role & ROLE_SMAP ? " smap" : "");
	tc_buf_add_text(out, role & ROLE_SMM ? " smm" : "");
	add_unsigned(out, " root ", number(binding, record, ROOTS));
	tc_buf_add_text(out, number(binding, record, UNSYNC) ? " unsync" : " sync");
}

#define NESTED_FIELDS                                                                              \
	"exit_code", "?isa", "exit_info1", "exit_info2", "exit_int_info", "exit_int_info_err"
#define PAGE_FIELDS "role", "root_count", "unsync"
#define WITH_ROLES .state_size = sizeof(struct roles), .start = start_roles

/* Other architectures have events of these names with other fields, and keep their own text. */
static const struct tc_handler handlers[] = {
	{ "kvm",
	  "kvm_exit",
	  { "exit_reason", "?isa", "guest_rip", "?info1", "?info2" },
	  print_exit },
	{ "kvm", "kvm_entry", { "vcpu_id", "?rip" }, print_entry },
	{ "kvm", "kvm_nested_vmexit", { NESTED_FIELDS, "rip" }, print_nested_exit },
	{ "kvm", "kvm_nested_vmexit_inject", { NESTED_FIELDS }, print_nested_exit },
	{ "kvm",
	  "kvm_emulate_insn",
	  { "rip", "csbase", "len", "insn", "flags", "failed" },
	  print_instruction,
	  .state_size = sizeof(struct emulation),
	  .start = start_emulation,
	  .stop = stop_emulation },
	{ "kvmmmu", "kvm_mmu_get_page", { PAGE_FIELDS, "gfn", "created" }, print_page, WITH_ROLES },
	{ "kvmmmu", "kvm_mmu_sync_page", { PAGE_FIELDS }, print_page, WITH_ROLES },
	{ "kvmmmu", "kvm_mmu_unsync_page", { PAGE_FIELDS }, print_page, WITH_ROLES },
	{ "kvmmmu", "kvm_mmu_zap_page", { PAGE_FIELDS }, print_page, WITH_ROLES },
	{ "kvmmmu", "kvm_mmu_prepare_zap_page", { PAGE_FIELDS }, print_page, WITH_ROLES },
	{ 0 },
};

TC_PLUGIN = {
	.version = TC_PLUGIN_VERSION,
	.name = "kvm",
	.options = { [OPTION_DISASSEMBLE] = { "disasm", "Disassemble emulated instructions" } },
	.handlers = handlers,
};

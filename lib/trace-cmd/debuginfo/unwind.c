/*
 * libdw decodes the CFI, and the rules are applied here. libdwfl's own walk decodes them anew for
 * every frame of every sample, which is too slow to do while recording.
 */
#include "debuginfo/unwind.h"

#include "base/bytes.h"
#include "debuginfo/libraries.h"

static inline bool read_word(const struct tc_unwinding *state, uint64_t address, uint64_t *value)
{
	const uint64_t at = address - state->stack_address, size = state->layout->word_size;

	if (at > state->stack_size || size > state->stack_size - at)
		return false;
	*value = tc_load(state->stack + at, size, TC_HOST_BIG_ENDIAN);
	return true;
}

static enum tc_unwind_step follow_frame_pointer(struct tc_unwinding *state)
{
	const struct tc_frame_layout *layout = state->layout;
	uint64_t *frame = &state->registers[layout->frame_pointer];
	uint64_t *top = &state->registers[layout->stack_pointer];
	const uint64_t at = *frame;

	if (at < *top || !read_word(state, at + layout->word_size, &state->pc) ||
	    !read_word(state, at, frame))
		return TC_UNWIND_CUT;
	*top = at + UINT64_C(2) * layout->word_size;
	state->pc &= layout->code_mask;
	state->pc_is_exact = false;
	return TC_UNWIND_CALLER;
}

#if TC_HAVE_LIBDW
#include <dwarf.h>

#define MOST_DEPTH 16
/* What libdw needs in order to spell out a simple rule. */
#define SIMPLE_RULE_OPS 3
#define ENTRY_CODE_SIZE 64

struct tc_frame_rules {
	const struct tc_elf *elf;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* for .debug_frame, which is opened when .eh_frame first fails */
	bool tried_dwarf;
};

struct expression {
	const Dwarf_Op *ops;
	size_t count;
	Dwarf_Op own[SIMPLE_RULE_OPS];
	uint8_t target; /* the register that it restores */
	/* Nearly all are a register, or else the CFA, plus an offset, and need no evaluation. */
	bool is_sum;
	uint8_t base;
	uint64_t offset;
};

struct tc_frame_rule {
	struct expression cfa;
	uint8_t return_register;
	bool is_outermost, is_signal;
	size_t count;
	struct expression saved[];
};

struct tc_frame_rules *tc_frame_rules_open(const struct tc_elf *elf)
{
	struct tc_error ignored;
	struct tc_frame_rules *rules = tc_load_libdw(&ignored) ? NULL : calloc(1, sizeof(*rules));

	if (rules)
		*rules = (struct tc_frame_rules){ elf, tc_dw.getcfi_elf(elf->handle) };
	return rules;
}

void tc_frame_rules_close(struct tc_frame_rules *rules)
{
	if (rules && rules->eh_frame)
		tc_dw.cfi_end(rules->eh_frame);
	if (rules && rules->dwarf)
		tc_dw.end(rules->dwarf);
	free(rules);
}

static Dwarf_Frame *find_frame(struct tc_frame_rules *rules, uint64_t address)
{
	Dwarf_Frame *frame;
	Dwarf_CFI *debug_frame;

	if (rules->eh_frame && !tc_dw.cfi_addrframe(rules->eh_frame, address, &frame))
		return frame;
	if (!rules->tried_dwarf && tc_elf_section(rules->elf, ".debug_frame"))
		rules->dwarf = tc_dw.begin_elf(rules->elf->handle, DWARF_C_READ, NULL);
	rules->tried_dwarf = true;
	debug_frame = rules->dwarf ? tc_dw.getcfi(rules->dwarf) : NULL;
	return debug_frame && !tc_dw.cfi_addrframe(debug_frame, address, &frame) ? frame : NULL;
}

/* Short expressions may live in the frame, which is freed; longer ones live in the CFI. */
static void keep(struct expression *kept, const Dwarf_Op *ops, size_t count)
{
	kept->count = count;
	kept->ops = count && count <= SIMPLE_RULE_OPS ? memcpy(kept->own, ops, count * sizeof(*ops))
						      : ops;
}

/* That the stack pointer becomes the CFA goes without saying. */
static bool is_cfa_itself(const struct tc_frame_layout *layout, uint8_t target, const Dwarf_Op *ops,
			  size_t count)
{
	return target == layout->stack_pointer && count == 2 &&
	       ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_stack_value;
}

static void keep_saved(struct expression *kept, uint8_t target, const Dwarf_Op *ops, size_t count)
{
	keep(kept, ops, count);
	kept->target = target;
	kept->is_sum = count == 2 && ops[0].atom == DW_OP_call_frame_cfa &&
		       ops[1].atom == DW_OP_plus_uconst;
	kept->offset = kept->is_sum ? ops[1].number : 0;
}

/* The dynamic linker's first instructions have no CFI to say that nothing calls them. */
static struct tc_frame_rule *rule_without_cfi(const struct tc_frame_rules *rules, uint64_t address)
{
	struct tc_frame_rule *rule = NULL;
	GElf_Ehdr header;

	if (tc_libelf.getehdr(rules->elf->handle, &header) && header.e_entry &&
	    address - header.e_entry < ENTRY_CODE_SIZE && (rule = calloc(1, sizeof(*rule))))
		rule->is_outermost = true;
	return rule;
}

struct tc_frame_rule *tc_frame_rule_at(struct tc_frame_rules *rules,
				       const struct tc_frame_layout *layout, uint64_t address)
{
	TC_AUTO_FREE Dwarf_Frame *frame = find_frame(rules, address);
	Dwarf_Op simple[TC_MOST_REGISTERS][SIMPLE_RULE_OPS], *ops[TC_MOST_REGISTERS], *cfa;
	size_t counts[TC_MOST_REGISTERS], cfa_count, saved = 0;
	struct tc_frame_rule *rule;
	bool is_signal = false;
	const int link = frame ? tc_dw.frame_info(frame, NULL, NULL, &is_signal) : -1;

	if (!frame)
		return rule_without_cfi(rules, address);
	if (link < 0 || link >= layout->count || tc_dw.frame_cfa(frame, &cfa, &cfa_count))
		return NULL;
	for (int i = 0; i < layout->count; i++) {
		if (tc_dw.frame_register(frame, i, simple[i], &ops[i], &counts[i]))
			return NULL;
		saved += counts[i] > 0;
	}
	rule = calloc(1, sizeof(*rule) + saved * sizeof(*rule->saved));
	if (!rule)
		return NULL;
	keep(&rule->cfa, cfa, cfa_count);
	if (cfa_count == 1 && cfa->atom == DW_OP_bregx && cfa->number < layout->count)
		rule->cfa =
			(struct expression){ .is_sum = true, (uint8_t)cfa->number, cfa->number2 };
	rule->return_register = (uint8_t)link;
	rule->is_signal = is_signal;
	/* An empty expression means "undefined", and none at all "unchanged". */
	rule->is_outermost = !counts[link] && ops[link];
	for (uint8_t i = 0; i < layout->count; i++) {
		if (counts[i] && !is_cfa_itself(layout, i, ops[i], counts[i]))
			keep_saved(&rule->saved[rule->count++], i, ops[i], counts[i]);
	}
	return rule;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

/* False if OP is not one that pushes a value. */
static bool operand(const struct tc_unwinding *state, const Dwarf_Op *op, uint64_t cfa,
		    uint64_t *value)
{
	const uint8_t atom = op->atom;
	const bool numbered = atom == DW_OP_bregx || atom == DW_OP_regx;
	const uint64_t number = numbered ? op->number : (uint64_t)(atom - DW_OP_breg0);

	if (atom == DW_OP_call_frame_cfa)
		*value = cfa;
	else if ((numbered || (atom >= DW_OP_breg0 && atom <= DW_OP_breg31)) &&
		 number < state->layout->count)
		*value = state->registers[number] + (atom == DW_OP_bregx ? op->number2
						     : numbered		 ? 0
									 : op->number);
	else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31)
		*value = atom - DW_OP_lit0;
	else if (atom >= DW_OP_const1u && atom <= DW_OP_consts)
		*value = op->number;
	else
		return false;
	return true;
}

/* It knows what compilers, linkers' PLTs and signal frames use. IS_PLACE: it gives an address. */
static bool evaluate(const struct tc_unwinding *state, const struct expression *expression,
		     uint64_t cfa, bool is_place, uint64_t *value)
{
	uint64_t stack[MOST_DEPTH];
	size_t depth = 0;

	for (size_t i = 0; i < expression->count; i++) {
		const Dwarf_Op *op = &expression->ops[i];

		is_place &= op->atom != DW_OP_stack_value && op->atom != DW_OP_regx;
		if (depth && op->atom == DW_OP_plus_uconst) {
			stack[depth - 1] += op->number;
		} else if (depth < MOST_DEPTH && operand(state, op, cfa, &stack[depth])) {
			depth++;
		} else if (depth && op->atom == DW_OP_deref) {
			if (!read_word(state, stack[depth - 1], &stack[depth - 1]))
				return false;
		} else if (depth > 1 && combine(op->atom, &stack[depth - 2], stack[depth - 1])) {
			depth--;
		} else if (op->atom != DW_OP_stack_value) {
			return false;
		}
	}
	if (!depth)
		return false;
	*value = state->layout->word_size == 4 ? (uint32_t)stack[depth - 1] : stack[depth - 1];
	return !is_place || read_word(state, *value, value);
}

enum tc_unwind_step tc_unwind(struct tc_unwinding *state, const struct tc_frame_rule *rule)
{
	const struct tc_frame_layout *layout = state->layout;
	const uint64_t top = state->registers[layout->stack_pointer], pc = state->pc;
	uint64_t cfa, values[TC_MOST_REGISTERS];

	if (!rule)
		return follow_frame_pointer(state);
	if (rule->is_outermost)
		return TC_UNWIND_OUTERMOST;
	if (rule->cfa.is_sum)
		cfa = state->registers[rule->cfa.base] + rule->cfa.offset;
	else if (!evaluate(state, &rule->cfa, 0, false, &cfa))
		return TC_UNWIND_CUT;
	for (size_t i = 0; i < rule->count; i++) {
		const struct expression *saved = &rule->saved[i];

		if (saved->is_sum ? read_word(state, cfa + saved->offset, &values[i])
				  : evaluate(state, saved, cfa, true, &values[i]))
			continue;
		if (saved->target == rule->return_register) {
			state->ran_out = cfa > state->stack_address + state->stack_size;
			return TC_UNWIND_CUT;
		}
		/* In an epilogue, a register that was popped lies below the copied stack. */
		values[i] = state->registers[saved->target];
	}
	state->registers[layout->stack_pointer] = cfa;
	for (size_t i = 0; i < rule->count; i++)
		state->registers[rule->saved[i].target] = values[i];
	state->pc = state->registers[rule->return_register] & layout->code_mask;
	state->pc_is_exact = rule->is_signal;
	if (!state->pc)
		return TC_UNWIND_OUTERMOST;
	return cfa == top && state->pc == pc ? TC_UNWIND_CUT : TC_UNWIND_CALLER;
}

#else

struct tc_frame_rules *tc_frame_rules_open(const struct tc_elf *elf TC_UNUSED)
{
	return NULL;
}

void tc_frame_rules_close(struct tc_frame_rules *rules TC_UNUSED)
{
}

struct tc_frame_rule *tc_frame_rule_at(struct tc_frame_rules *rules TC_UNUSED,
				       const struct tc_frame_layout *layout TC_UNUSED,
				       uint64_t address TC_UNUSED)
{
	return NULL;
}

enum tc_unwind_step tc_unwind(struct tc_unwinding *state,
			      const struct tc_frame_rule *rule TC_UNUSED)
{
	return follow_frame_pointer(state);
}

#endif

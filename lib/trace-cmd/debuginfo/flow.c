#include "debuginfo/flow.h"

#include <elf.h>

#include "base/text.h"
#include "debuginfo/libraries.h"

#define MAX_FUNCTION_SIZE (16 * TC_MIB)

void tc_flow_free(struct tc_flow *flow)
{
	free(flow->instructions.items);
	*flow = (struct tc_flow){ 0 };
}

static int compare_addresses(const void *left, const void *right)
{
	const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

uint32_t tc_flow_find(const struct tc_flow *flow, uint64_t address)
{
	const struct tc_instruction *all = flow->instructions.items;
	const struct tc_instruction *found = all ? bsearch(&address, all, flow->instructions.count,
							   sizeof(*all), compare_addresses)
						 : NULL;

	return found ? (uint32_t)(found - all) : TC_NO_INSTRUCTION;
}

#if TC_HAVE_CAPSTONE

/* Its name differs between releases. */
#define ARCHITECTURE_ARM64 ((cs_arch)1)

enum effect {
	CONTINUES,
	PADS,
	BRANCHES,
	JUMPS,
	RETURNS,
};

struct decoded {
	uint64_t address, next;
	uint64_t target; /* 0 if it is computed */
	enum effect effect;
};

struct decoding {
	struct decoded *items;
	size_t count, capacity;
};

static enum effect effect_of(const char *mnemonic, bool x86)
{
	const char *name = strrchr(mnemonic, ' ') ? strrchr(mnemonic, ' ') + 1 : mnemonic;

	if (tc_starts_with(name, "ret"))
		return RETURNS;
	if (strcmp(name, "nop") == 0 || strcmp(name, "int3") == 0)
		return PADS;
	if (x86)
		return strcmp(name, "jmp") == 0				? JUMPS
		       : name[0] == 'j' || tc_starts_with(name, "loop") ? BRANCHES
									: CONTINUES;
	if (strcmp(name, "b") == 0 || strcmp(name, "br") == 0)
		return JUMPS;
	return tc_starts_with(name, "b.") || tc_starts_with(name, "cb") ||
			       tc_starts_with(name, "tbz") || tc_starts_with(name, "tbnz")
		       ? BRANCHES
		       : CONTINUES;
}

/* A jump's last operand. */
static uint64_t target_of(const cs_insn *instruction)
{
	const char *last = strrchr(instruction->op_str, ' ');
	uint64_t target;

	last = last ? last + 1 : instruction->op_str;
	return tc_parse_unsigned(last + (last[0] == '#'), 0, &target) ? target : 0;
}

static bool decode_range(csh decoder, const struct tc_elf *elf, struct tc_address_range range,
			 struct decoding *decoding)
{
	size_t size = (size_t)TC_MIN(range.end - range.start, MAX_FUNCTION_SIZE);
	const uint8_t *code = tc_elf_code(elf, range.start, size);
	cs_insn instruction = { 0 };
	uint64_t at = range.start;

	while (code && size && tc_capstone.disasm_iter(decoder, &code, &size, &at, &instruction)) {
		struct decoded *decoded = TC_PUSH(decoding);

		if (!decoded)
			return false;
		*decoded = (struct decoded){ instruction.address, at, target_of(&instruction),
					     effect_of(instruction.mnemonic,
						       elf->machine != EM_AARCH64) };
		/* A jump that is yet to be relocated seems to go to the next instruction. */
		if (elf->relocatable && decoded->target == at)
			decoded->target = UINT64_MAX;
	}
	return at == range.end;
}

static bool decode(const struct tc_elf *elf, const struct tc_address_ranges *ranges,
		   struct decoding *decoding)
{
	const bool x86 = elf->machine == EM_X86_64 || elf->machine == EM_386;
	const cs_mode x86_mode = elf->machine == EM_386 ? CS_MODE_32 : CS_MODE_64;
	struct tc_error ignored;
	bool whole = true;
	csh decoder;

	if (!(x86 || elf->machine == EM_AARCH64) || tc_load_capstone(&ignored) ||
	    tc_capstone.open(x86 ? CS_ARCH_X86 : ARCHITECTURE_ARM64, x86 ? x86_mode : CS_MODE_ARM,
			     &decoder))
		return false;
	for (size_t i = 0; whole && i < ranges->count; i++)
		whole = decode_range(decoder, elf, ranges->items[i], decoding);
	tc_capstone.close(&decoder);
	return whole && decoding->count;
}

static void link_instruction(struct tc_flow *flow, const struct decoded *decoded,
			     struct tc_instruction *instruction)
{
	const bool jumps = decoded->effect == JUMPS || decoded->effect == BRANCHES;

	instruction->successors[0] =
		decoded->effect < JUMPS ? tc_flow_find(flow, decoded->next) : TC_NO_INSTRUCTION;
	instruction->successors[1] =
		jumps ? tc_flow_find(flow, decoded->target) : TC_NO_INSTRUCTION;
	instruction->indirect = jumps && !decoded->target;
	instruction->leaves = instruction->successors[jumps] == TC_NO_INSTRUCTION;
}

static void link_all(struct tc_flow *flow, const struct decoding *decoding)
{
	struct tc_instruction *all = flow->instructions.items;

	for (size_t i = 0; i < decoding->count; i++) {
		link_instruction(flow, &decoding->items[i], &all[i]);
		if (all[i].successors[1] != TC_NO_INSTRUCTION)
			all[all[i].successors[1]].orphan = false;
	}
	all[flow->entry].orphan = false;
	for (size_t i = 0; i < decoding->count; i++) {
		if (all[i].orphan && decoding->items[i].effect == PADS) {
			all[i].orphan = false;
			all[i].successors[0] = TC_NO_INSTRUCTION;
		}
		if (all[i].successors[0] != TC_NO_INSTRUCTION)
			all[all[i].successors[0]].orphan = false;
	}
}

/* A depth-first walk: an edge to an instruction on the current path closes a loop. */
static bool mark_loops(struct tc_flow *flow)
{
	struct tc_instruction *all = flow->instructions.items;
	const size_t count = flow->instructions.count;
	TC_AUTO_FREE uint32_t *path = calloc(count, sizeof(*path));
	TC_AUTO_FREE uint8_t *taken = calloc(count, 1);
	TC_AUTO_FREE bool *on_path = calloc(count, sizeof(*on_path));

	for (size_t i = 0; path && taken && on_path && i <= count; i++) {
		size_t depth = !i || all[i - 1].orphan;

		for (path[0] = i ? (uint32_t)i - 1 : flow->entry; depth;) {
			const uint32_t at = path[depth - 1], edge = taken[at]++;
			const uint32_t next =
				edge < 2 ? all[at].successors[edge] : TC_NO_INSTRUCTION;

			on_path[at] = edge < 2;
			if (edge >= 2)
				depth--;
			else if (next != TC_NO_INSTRUCTION && !taken[next])
				path[depth++] = next;
			else if (next != TC_NO_INSTRUCTION)
				all[at].goes_back[edge] = on_path[next];
		}
	}
	return path && taken && on_path;
}

static bool build(struct tc_flow *flow, struct decoding *decoding, uint64_t entry)
{
	qsort(decoding->items, decoding->count, sizeof(*decoding->items), compare_addresses);
	for (size_t i = 0; i < decoding->count; i++) {
		struct tc_instruction *instruction = TC_PUSH(&flow->instructions);

		if (!instruction)
			return false;
		*instruction =
			(struct tc_instruction){ decoding->items[i].address, .orphan = true };
	}
	flow->entry = tc_flow_find(flow, entry);
	if (flow->entry == TC_NO_INSTRUCTION)
		return false;
	link_all(flow, decoding);
	return mark_loops(flow);
}

bool tc_flow_read(struct tc_flow *flow, const struct tc_elf *elf,
		  const struct tc_address_ranges *ranges)
{
	struct decoding decoding = { 0 };
	const bool read =
		decode(elf, ranges, &decoding) && build(flow, &decoding, ranges->items[0].start);

	free(decoding.items);
	if (!read)
		tc_flow_free(flow);
	return read;
}

#else

bool tc_flow_read(struct tc_flow *flow TC_UNUSED, const struct tc_elf *elf TC_UNUSED,
		  const struct tc_address_ranges *ranges TC_UNUSED)
{
	return false;
}

#endif

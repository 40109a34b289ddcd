#include "symbols/frames.h"

#include <inttypes.h>

#include "debuginfo-features.h"
#include "debuginfo/function_bounds.h"
#include "debuginfo/names.h"

#if TC_HAVE_LIBIBERTY
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#endif

/* Some programs have more code than a recording should keep notes on. */
#define MOST_KNOWN_FRAMES (1U << 20)

/* Ours is of use only to a process of our word size, which has it above 4 GiB if we do. */
static bool is_our_vdso(const struct tc_mapping *mapping)
{
	return !mapping->object->inode && strcmp(mapping->object->path, TC_VDSO) == 0 &&
	       (mapping->start > UINT32_MAX) == (sizeof(long) > 4);
}

/* Lends the open file that is mapped there, and gives the OFFSET in it; or NULL. */
static struct tc_object *open_object(const struct tc_frame_scope *scope,
				     const struct tc_mapping *mapping, uint64_t address,
				     uint64_t *offset)
{
	struct tc_object *object = mapping->object;

	*offset = object->inode || *object->path != '[' ? tc_mapping_offset(mapping, address)
							: address - mapping->start;
	if (!object->inode && !is_our_vdso(mapping))
		return NULL;
	if (object->checked_in != scope->namer->round)
		tc_object_check(object, UINT64_MAX);
	object->checked_in = scope->namer->round;
	if (!object->elf)
		tc_object_open(scope->objects, object, scope->pid, scope->space->parent,
			       mapping->start, mapping->end);
	return object->elf && !object->is_stale ? object : NULL;
}

/* Rust comes first, since its older mangling passes for that of C++. */
static bool demangle(const char *symbol, struct tc_buf *out)
{
#if TC_HAVE_LIBIBERTY
	TC_AUTO_FREE char *rust = rust_demangle(symbol, 0);

	if (rust) {
		tc_buf_add_text(out, rust);
		return true;
	}
#endif
	return tc_name_demangle(symbol, out);
}

/* A function without a symbol is named after its start, so that all its places add up. */
static void describe_stripped(const struct tc_object *object, struct tc_frame_name *name)
{
	uint64_t address, start, size;

	if (!tc_elf_offset_to_address(object->elf, name->offset, &address) ||
	    !tc_function_bounds(object->elf, address, &start, &size))
		return;
	tc_buf_printf(&name->symbol, "%s+0x%" PRIx64, basename(name->object),
		      name->offset - (address - start));
	name->offset = address - start;
	name->size = size;
}

static void describe(const struct tc_frame_scope *scope, uint64_t address,
		     struct tc_frame_name *name)
{
	const struct tc_mapping *mapping = tc_space_find(scope->space, address);
	const struct tc_symtab_entry *symbol = NULL;
	struct tc_object *object;

	name->symbol.size = name->size = 0;
	name->offset = address;
	name->object = mapping ? mapping->object->path : "";
	if (!mapping)
		return;
	object = open_object(scope, mapping, address, &name->offset);
	if (!object)
		symbol = tc_jit_map_find(&scope->space->jit, scope->pid, address,
					 scope->namer->round, scope->namer->since);
	else if (tc_elf_offset_to_address(object->elf, name->offset, &address))
		symbol = tc_object_symbol_at(object, address);
	/* A label without a size says nothing of the stripped code that follows it. */
	if (!symbol || (!symbol->size && !symbol->function)) {
		if (object)
			describe_stripped(object, name);
		return;
	}
	name->offset = address - symbol->address;
	name->size = symbol->size;
	if (!demangle(symbol->name, &name->symbol))
		tc_buf_add(&name->symbol, symbol->name,
			   object ? strcspn(symbol->name, "@") : strlen(symbol->name));
}

static uint64_t stand_in_of(const struct tc_frame_scope *scope, uint64_t address)
{
	struct tc_frame_name name = { 0 };
	struct tc_named_place place = { 0 };
	uint64_t stand_in;

	describe(scope, address, &name);
	place.module = basename(name.object);
	if (name.symbol.size) {
		place.module_size = strlen(place.module);
		place.offset = name.offset;
		place.size = name.size;
	} else {
		tc_buf_printf(&name.symbol, "%s%s0x%" PRIx64, place.module, *name.object ? "+" : "",
			      name.offset);
	}
	place.name = tc_buf_text(&name.symbol);
	place.name_size = name.symbol.size;
	stand_in = tc_stand_in(&scope->namer->stand_ins, &place);
	tc_buf_free(&name.symbol);
	return stand_in;
}

/* Lends what is known of the code at ADDRESS; NULL if that is in no file that could be opened. */
static struct tc_known_frame *work_out(const struct tc_frame_scope *scope,
				       const struct tc_mapping *mapping, uint64_t address,
				       const struct tc_frame_layout *layout)
{
	uint64_t offset, own_address;
	struct tc_object *object = open_object(scope, mapping, address, &offset);
	struct tc_known_frame *known = object ? tc_map_get(&object->frames, offset) : NULL;

	if (known || !object || object->frames.count >= MOST_KNOWN_FRAMES ||
	    !(known = tc_map_obtain(&object->frames, offset, sizeof(*known))))
		return known;
	known->stand_in = stand_in_of(scope, address);
	if (layout && !object->rules)
		object->rules = tc_frame_rules_open(object->elf);
	if (layout && object->rules && tc_elf_offset_to_address(object->elf, offset, &own_address))
		known->rule = tc_frame_rule_at(object->rules, layout, own_address);
	return known;
}

static inline struct tc_known_frame *recall(const struct tc_frame_scope *scope, uint64_t address)
{
	const struct tc_recent_frame *recent = scope->space->recent;

	if (!recent)
		return NULL;
	recent += address % TC_RECENT_FRAMES;
	return recent->address == address && recent->round == scope->namer->round ? recent->known
										  : NULL;
}

static const struct tc_known_frame *look_up(const struct tc_frame_scope *scope,
					    const struct tc_mapping *mapping, uint64_t address,
					    const struct tc_frame_layout *layout)
{
	struct tc_known_frame *known = work_out(scope, mapping, address, layout);
	struct tc_space *space = scope->space;

	if (!known || !mapping->executable)
		return known;
	known->path = mapping->object->path;
	if (space->recent || (space->recent = calloc(TC_RECENT_FRAMES, sizeof(*space->recent))))
		space->recent[address % TC_RECENT_FRAMES] =
			(struct tc_recent_frame){ address, scope->namer->round, known };
	return known;
}

struct tc_leaf tc_frame_leaf(const struct tc_frame_scope *scope, uint64_t address,
			     struct tc_frame_name *room)
{
	struct tc_known_frame *known = recall(scope, address);

	if (known && known->symbol)
		return (struct tc_leaf){ known->symbol, known->path, known->offset };
	describe(scope, address, room);
	if (known) {
		known->symbol = strdup(tc_buf_text(&room->symbol));
		known->offset = room->offset;
	}
	return (struct tc_leaf){ tc_buf_text(&room->symbol), room->object, room->offset };
}

static uint64_t truncation(const struct tc_frame_scope *scope)
{
	const struct tc_named_place place = { TC_TRUNCATED_FRAME,
					      .name_size = strlen(TC_TRUNCATED_FRAME) };

	return tc_stand_in(&scope->namer->stand_ins, &place);
}

/* JIT compilers keep frame pointers. Some keep their code in a file that is only memory. */
static bool is_made_at_run_time(const struct tc_object *object)
{
	return object->inode ? strncmp(object->path, "/memfd:", strlen("/memfd:")) == 0
			     : strcmp(object->path, TC_VDSO) != 0;
}

size_t tc_frames_unwind(const struct tc_frame_scope *scope, struct tc_unwinding *state,
			uint64_t *frames, size_t most)
{
	enum tc_unwind_step step = TC_UNWIND_CALLER;
	size_t count = 0;

	while (step == TC_UNWIND_CALLER && count < most) {
		const uint64_t address = state->pc - !state->pc_is_exact;
		const struct tc_known_frame *known = recall(scope, address);
		const struct tc_mapping *mapping;

		if (known) {
			frames[count++] = known->stand_in;
			step = tc_unwind(state, known->rule);
			continue;
		}
		mapping = tc_space_find(scope->space, address);
		step = TC_UNWIND_CUT;
		if (!mapping || !mapping->executable) {
			if (!count)
				frames[count++] = stand_in_of(scope, address);
			break;
		}
		known = look_up(scope, mapping, address, state->layout);
		frames[count++] = known ? known->stand_in : stand_in_of(scope, address);
		if (known || is_made_at_run_time(mapping->object))
			step = tc_unwind(state, known ? known->rule : NULL);
	}
	if (step == TC_UNWIND_CUT && count < most)
		frames[count++] = truncation(scope);
	return count;
}

size_t tc_frames_name(const struct tc_frame_scope *scope, struct tc_bytes addresses,
		      uint64_t *frames, size_t most)
{
	size_t count = 0;

	for (; count < most && count < addresses.size / sizeof(uint64_t); count++) {
		const uint64_t address =
			tc_load64(addresses.data + count * sizeof(uint64_t), TC_HOST_BIG_ENDIAN) -
			(count > 0);
		const struct tc_known_frame *known = recall(scope, address);
		const struct tc_mapping *mapping =
			known ? NULL : tc_space_find(scope->space, address);

		/* Code without frame pointers leaves anything in that register. */
		if (count && !known && (!mapping || !mapping->executable))
			break;
		if (mapping)
			known = look_up(scope, mapping, address, NULL);
		frames[count] = known ? known->stand_in : stand_in_of(scope, address);
	}
	return count;
}

#include "debuginfo/btf.h"

#include "debuginfo/libraries.h"

#if TC_HAVE_LIBBPF

#include <elf.h>

/* Newer than some headers. */
#define KIND_TYPE_TAG 18
#define KIND_ENUM64 19
#define X86_64_ARGUMENT_REGISTERS 6

static const struct tc_type_reader reader;

struct btf *tc_btf_open(const char *path, struct btf *base, struct tc_error *err)
{
	struct btf *btf;

	if (tc_load_libbpf(err))
		return NULL;
	tc_libbpf.set_print(NULL);
	btf = tc_libbpf.parse_split(path, base);
	if (!btf)
		tc_error_set_errno(err, "cannot read BTF from %s", path);
	return btf;
}

void tc_btf_close(struct btf *btf)
{
	if (btf)
		tc_libbpf.free(btf);
}

static struct tc_type type_of(struct btf *btf, uint32_t id)
{
	return (struct tc_type){ &reader, btf, id };
}

static const struct btf_type *look_up(const struct btf *btf, uintptr_t id)
{
	static const struct btf_type unknown;
	const struct btf_type *type = tc_libbpf.type_by_id(btf, (uint32_t)id);

	return type ? type : &unknown;
}

/* NULL if there is none. */
static const char *name_at(const struct btf *btf, uint32_t offset)
{
	const char *name = tc_libbpf.name_by_offset(btf, offset);

	return name && name[0] ? name : NULL;
}

static bool is_qualifier(const struct btf_type *type)
{
	return btf_is_mod(type) || btf_kind(type) == KIND_TYPE_TAG;
}

static const struct btf_type *peel(struct tc_type handle)
{
	const struct btf_type *type = look_up(handle.source, handle.id);

	for (int depth = 0;
	     depth < TC_MAX_TYPE_DEPTH && (is_qualifier(type) || btf_is_typedef(type)); depth++)
		type = look_up(handle.source, type->type);
	return type;
}

static struct tc_type_info describe(struct tc_type handle)
{
	const struct btf_type *type = peel(handle);
	const int64_t size = tc_libbpf.resolve_size(handle.source, (uint32_t)handle.id);
	struct tc_type_info info = { .size = size > 0 ? (uint64_t)size : 0 };

	if (btf_is_int(type) || btf_is_enum(type) || btf_kind(type) == KIND_ENUM64) {
		info.kind = TC_TYPE_INTEGER;
		info.is_signed = btf_is_int(type) ? btf_int_encoding(type) & BTF_INT_SIGNED
						  : btf_kflag(type);
	} else if (btf_is_float(type)) {
		info.kind = TC_TYPE_FLOAT;
	} else if (btf_is_ptr(type)) {
		info.kind = TC_TYPE_POINTER;
		info.target = type_of(handle.source, type->type);
	} else if (btf_is_array(type)) {
		info.kind = TC_TYPE_ARRAY;
		info.target = type_of(handle.source, btf_array(type)->type);
	} else if (btf_is_composite(type) || btf_is_fwd(type)) {
		info.kind = TC_TYPE_RECORD;
	}
	return info;
}

static int list_members(struct tc_type handle, struct tc_members *members, struct tc_error *err)
{
	const struct btf_type *type = peel(handle);

	for (uint32_t i = 0; btf_is_composite(type) && i < btf_vlen(type); i++) {
		struct tc_member *member = TC_PUSH(members);

		if (!member)
			return tc_fail_memory(err);
		member->name = name_at(handle.source, btf_members(type)[i].name_off);
		member->type = type_of(handle.source, btf_members(type)[i].type);
		member->bit_offset = btf_member_bit_offset(type, i);
		member->bit_size = btf_member_bitfield_size(type, i);
	}
	return 0;
}

/* The compiler's names for integers are not those that people write. */
static const char *as_written(const char *name)
{
	static const char *const names[][2] = {
		{ "short int", "short" },
		{ "long int", "long" },
		{ "long long int", "long long" },
		{ "short unsigned int", "unsigned short" },
		{ "long unsigned int", "unsigned long" },
		{ "long long unsigned int", "unsigned long long" },
	};

	for (size_t i = 0; i < TC_COUNT(names); i++)
		if (strcmp(name, names[i][0]) == 0)
			return names[i][1];
	return name;
}

static void add_name(const struct btf *btf, uintptr_t id, int depth, struct tc_buf *out)
{
	const struct btf_type *type = look_up(btf, id);
	const char *name = name_at(btf, type->name_off);

	if (depth < TC_MAX_TYPE_DEPTH && (is_qualifier(type) || btf_is_ptr(type))) {
		add_name(btf, type->type, depth + 1, out);
		tc_buf_add_text(out, btf_is_ptr(type) ? "*" : "");
	} else if (depth < TC_MAX_TYPE_DEPTH && btf_is_array(type)) {
		add_name(btf, btf_array(type)->type, depth + 1, out);
		tc_buf_add_text(out, "[]");
	} else if (btf_is_composite(type) || btf_is_fwd(type)) {
		const bool is_union = btf_is_fwd(type) ? btf_kflag(type) : btf_is_union(type);

		tc_buf_printf(out, "%s %s", is_union ? "union" : "struct", name ? name : "");
	} else if (btf_is_enum(type) || btf_kind(type) == KIND_ENUM64) {
		tc_buf_printf(out, "enum %s", name ? name : "");
	} else {
		tc_buf_add_text(out, name		       ? name
				     : btf_is_func_proto(type) ? "(function_type)"
							       : "void");
	}
}

/* Ends with a space or a star, ready for a name. */
static void add_declaration(const struct btf *btf, uintptr_t id, int depth, struct tc_buf *out)
{
	const struct btf_type *type = look_up(btf, id);
	const char *name = name_at(btf, type->name_off);

	if (depth < TC_MAX_TYPE_DEPTH && (is_qualifier(type) || btf_is_ptr(type))) {
		const bool follows = btf_is_ptr(type) || btf_is_ptr(look_up(btf, type->type));
		const char *word = btf_is_ptr(type) ? "*" : btf_is_const(type) ? "const " : "";

		tc_buf_add_text(out, follows ? "" : word);
		add_declaration(btf, type->type, depth + 1, out);
		tc_buf_add_text(out, follows ? word : "");
	} else if (btf_is_int(type) && name) {
		tc_buf_printf(out, "%s ", as_written(name));
	} else {
		add_name(btf, id, depth, out);
		tc_buf_add_char(out, ' ');
	}
}

static const struct btf_type *prototype_of(const struct btf *btf, const char *function)
{
	const int id = tc_libbpf.find_by_name_kind(btf, function, BTF_KIND_FUNC);

	return look_up(btf, id > 0 ? look_up(btf, (uint32_t)id)->type : 0);
}

void tc_btf_parameter_list(struct btf *btf, const char *function, struct tc_buf *out)
{
	const struct btf_type *prototype = prototype_of(btf, function);

	if (!btf_is_func_proto(prototype))
		return;
	tc_buf_add_char(out, '(');
	for (uint32_t i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *parameter = &btf_params(prototype)[i];
		const char *name = name_at(btf, parameter->name_off);

		tc_buf_add_text(out, i ? ", " : "");
		if (parameter->type)
			add_declaration(btf, parameter->type, 0, out);
		tc_buf_add_text(out, name ? name : parameter->type ? "" : "...");
	}
	tc_buf_add_char(out, ')');
}

static void name_type(struct tc_type handle, struct tc_buf *out)
{
	add_name(handle.source, handle.id, 0, out);
}

static const struct tc_type_reader reader = { describe, list_members, name_type };

/*
 * The slot after a parameter that starts at SLOT, where slots count words from 1, and 0 is unknown.
 * A value that is wider than a word moves the later ones, in a way that we know for two machines.
 */
static unsigned slot_after(unsigned slot, struct tc_type_info type, uint16_t machine,
			   uint8_t word_size)
{
	if (!slot || type.size <= word_size)
		return slot ? slot + (type.size != 0) : 0;
	if (machine == EM_ARM && type.kind == TC_TYPE_INTEGER)
		return (slot | 1) + 2; /* a pair starts at an even register */
	return machine == EM_X86_64 && type.size <= 16 && slot < X86_64_ARGUMENT_REGISTERS
		       ? slot + 2
		       : 0;
}

/* Whether a result may be passed through a hidden first argument. */
static bool may_hide_argument(struct tc_type_info result, uint16_t machine, uint8_t word_size)
{
	if (result.kind == TC_TYPE_RECORD && machine == EM_ARM)
		return result.size > word_size;
	if (result.kind == TC_TYPE_RECORD && (machine == EM_S390 || machine == EM_MIPS))
		return true;
	return result.size > 2 * (uint64_t)word_size;
}

int tc_btf_function(struct btf *btf, const char *function, uint16_t machine, uint8_t word_size,
		    struct tc_variables *parameters, struct tc_type *result, struct tc_error *err)
{
	const struct btf_type *prototype = prototype_of(btf, function);
	unsigned slot;

	if (!btf_is_func_proto(prototype))
		return 0;
	*result = type_of(btf, prototype->type);
	slot = !may_hide_argument(describe(*result), machine, word_size);
	for (uint32_t i = 0; i < btf_vlen(prototype); i++) {
		const struct btf_param *source = &btf_params(prototype)[i];
		const struct tc_type type = type_of(btf, source->type);
		const struct tc_type_info info = describe(type);
		const bool known = slot && info.size && info.size <= word_size;
		const char *name = name_at(btf, source->name_off);
		struct tc_variable *parameter;

		if (name && !(parameter = TC_PUSH(parameters)))
			return tc_fail_memory(err);
		if (name)
			*parameter = (struct tc_variable){
				.name = name,
				.type = type,
				.parameter = true,
				.location = { known ? TC_LOCATION_ARGUMENT : TC_LOCATION_COMPUTED,
					      slot },
			};
		slot = slot_after(slot, info, machine, word_size);
	}
	return 1;
}

#else

struct btf *tc_btf_open(const char *path TC_UNUSED, struct btf *base TC_UNUSED,
			struct tc_error *err)
{
	tc_load_libbpf(err);
	return NULL;
}

void tc_btf_close(struct btf *btf TC_UNUSED)
{
}

void tc_btf_parameter_list(struct btf *btf TC_UNUSED, const char *function TC_UNUSED,
			   struct tc_buf *out TC_UNUSED)
{
}

int tc_btf_function(struct btf *btf TC_UNUSED, const char *function TC_UNUSED,
		    uint16_t machine TC_UNUSED, uint8_t word_size TC_UNUSED,
		    struct tc_variables *parameters TC_UNUSED, struct tc_type *result TC_UNUSED,
		    struct tc_error *err)
{
	return tc_load_libbpf(err);
}

#endif

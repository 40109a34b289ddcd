/* A walk over the types in a kernel's BTF, for readers that should not pay for loading libbpf. */
#pragma once

#include "base/buf.h"
#include "base/cursor.h"

enum tc_btf_kind {
	TC_BTF_INT = 1,
	TC_BTF_POINTER,
	TC_BTF_ARRAY,
	TC_BTF_STRUCT,
	TC_BTF_UNION,
	TC_BTF_ENUM,
	TC_BTF_FORWARD,
	TC_BTF_TYPEDEF,
	TC_BTF_VOLATILE,
	TC_BTF_CONST,
	TC_BTF_RESTRICT,
	TC_BTF_FUNCTION,
	TC_BTF_PROTOTYPE,
	TC_BTF_VARIABLE,
	TC_BTF_SECTION,
	TC_BTF_FLOAT,
	TC_BTF_DECLARATION_TAG,
	TC_BTF_TYPE_TAG,
	TC_BTF_ENUM64,
};

struct tc_btf_walk {
	struct tc_cursor types, names;
	struct tc_cursor base_names; /* for a module's BTF, set it to the `names` of the kernel's */
};

struct tc_btf_entry {
	const char *name;
	enum tc_btf_kind kind;
	bool flag; /* of an enum: it is signed */
	uint32_t member_count;
	uint32_t size_or_type;	 /* types are numbered from 1, in the order of the walk */
	struct tc_cursor detail; /* what follows the common head, such as the members */
};

/* BTF may be NULL, and must outlive the walk. One that makes no sense has no types. */
struct tc_btf_walk tc_btf_walk(const struct tc_buf *btf);
/* False at the end, or at the first type that makes no sense. */
bool tc_btf_walk_next(struct tc_btf_walk *walk, struct tc_btf_entry *entry);

/* Takes the next member of TYPE. False at the end, and for a type that is no enum. */
bool tc_btf_next_enumerator(const struct tc_btf_walk *walk, struct tc_btf_entry *type,
			    const char **name, int64_t *value);

/* Lends the name at OFFSET, or "". */
static inline const char *tc_btf_walk_name(const struct tc_btf_walk *walk, uint32_t offset)
{
	if (offset < walk->base_names.size)
		return (const char *)walk->base_names.data + offset;
	offset -= (uint32_t)walk->base_names.size;
	return offset < walk->names.size ? (const char *)walk->names.data + offset : "";
}

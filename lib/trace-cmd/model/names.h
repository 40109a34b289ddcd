/* One copy of each name, so that a name's address can stand for it in a tree. */
#pragma once

#include "base/tree.h"

/* The zero value is an empty set. */
struct tc_names {
	struct tc_map by_text;
	bool failed;
};

/* Lends the copy. When memory runs out it sets `failed` and gives "". */
const char *tc_name(struct tc_names *names, const char *text, size_t size);
/* The same, and also files the copy under KEY in CACHE. */
const char *tc_name_for_key(struct tc_names *names, struct tc_map *cache, uint64_t key,
			    const char *text, size_t size);

void tc_names_free(struct tc_names *names);

/* The name of a soft interrupt, or NULL. */
const char *tc_softirq_name(uint64_t vector);

/* The child that stands for NAME, which becomes its note. */
static inline struct tc_node *tc_tree_step(struct tc_tree *tree, struct tc_node *from,
					   const char *name)
{
	struct tc_node *node = tc_tree_child(tree, from, (uintptr_t)name);

	node->note = name;
	return node;
}

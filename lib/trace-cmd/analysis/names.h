/* One copy of each name, so that a name's address can stand for it in a tree. */
#pragma once

#include "analysis/tree.h"
#include "event/catalog.h"

/* The zero value is an empty set. */
struct tc_names {
	struct tc_map by_text, by_address;
	bool failed;
};

/* Both lend the copy. When memory runs out they set `failed` and give "". */
const char *tc_name(struct tc_names *names, const char *text, size_t size);
/* The function at ADDRESS in the one trace whose CATALOG this is, or NULL. */
const char *tc_name_at(struct tc_names *names, struct tc_catalog *catalog, uint64_t address);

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

/* Counts and times under paths of numbers, such as task, event and call chain. */
#pragma once

#include "base/error.h"
#include "base/map.h"
#include "base/tally.h"

struct tc_node {
	struct tc_node *parent, *first_child;
	const void *note;	      /* free for the tree's user */
	struct tc_node *recent;	      /* the child last asked for */
	struct tc_children *children; /* by key; NULL while there is one at most */
	/* What a sort reads lies together. */
	uint64_t key;
	struct tc_node *next_sibling;
	uint64_t order; /* free for the tree's user */
	struct tc_tally tally;
};

/* The zero value is an empty tree. It must stay in place. */
struct tc_tree {
	struct tc_node root;
	size_t count;		      /* of the nodes below the root */
	struct tc_tree_block *blocks; /* all their memory, the newest first */
	/* When memory runs out, `failed` is set and every new node is this one. */
	struct tc_node spare;
	bool failed;
};

struct tc_node *tc_tree_find_or_add(struct tc_tree *tree, struct tc_node *parent, uint64_t key);

/* The child with this key, which is added if absent. */
static inline struct tc_node *tc_tree_child(struct tc_tree *tree, struct tc_node *parent,
					    uint64_t key)
{
	if (parent->recent && parent->recent->key == key)
		return parent->recent;
	return tc_tree_find_or_add(tree, parent, key);
}

/* Puts the children in order; BEFORE says whether A comes before B. */
void tc_node_sort(struct tc_node *node,
		  bool (*before)(const struct tc_node *a, const struct tc_node *b));

/* The node after NODE in a walk, parents first, over all that lies below TOP; then NULL. */
struct tc_node *tc_node_walk(const struct tc_node *node, const struct tc_node *top);

void tc_tree_free(struct tc_tree *tree);

static inline int tc_tree_check(const struct tc_tree *tree, struct tc_error *err)
{
	return tree->failed ? tc_fail_memory(err) : 0;
}

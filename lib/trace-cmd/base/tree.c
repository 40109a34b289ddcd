#include "base/tree.h"

struct tc_node *tc_tree_find_or_add(struct tc_tree *tree, struct tc_node *parent, uint64_t key)
{
	const uint64_t hash = (uintptr_t)parent * UINT64_C(0xff51afd7ed558ccd) + key;
	struct tc_node *first = tc_map_get(&tree->by_hash, hash), *node = first;

	while (node && (node->key != key || node->parent != parent))
		node = node->same_hash;
	if (node)
		return parent->recent = node;

	node = parent == &tree->spare ? NULL : malloc(sizeof(*node));
	if (!node || !tc_map_put(&tree->by_hash, hash, node)) {
		free(node);
		tree->failed = true;
		tree->spare.parent = &tree->root;
		return &tree->spare;
	}
	*node = (struct tc_node){
		.key = key,
		.parent = parent,
		.same_hash = first,
		.next_sibling = parent->first_child,
	};
	return parent->recent = parent->first_child = node;
}

static struct tc_node *sort_list(struct tc_node *list,
				 bool (*before)(const struct tc_node *a, const struct tc_node *b))
{
	struct tc_node *halves[2] = { NULL, NULL }, **end = &list;

	if (!list || !list->next_sibling)
		return list;
	for (size_t i = 0; list; i++) {
		struct tc_node *node = list;

		list = node->next_sibling;
		node->next_sibling = halves[i % 2];
		halves[i % 2] = node;
	}
	halves[0] = sort_list(halves[0], before);
	halves[1] = sort_list(halves[1], before);
	while (halves[0] && halves[1]) {
		struct tc_node **least = &halves[before(halves[1], halves[0])];

		*end = *least;
		end = &(*least)->next_sibling;
		*least = *end;
	}
	*end = halves[0] ? halves[0] : halves[1];
	return list;
}

void tc_node_sort(struct tc_node *node,
		  bool (*before)(const struct tc_node *a, const struct tc_node *b))
{
	node->first_child = sort_list(node->first_child, before);
}

struct tc_node *tc_node_walk(const struct tc_node *node, const struct tc_node *top)
{
	if (node->first_child)
		return node->first_child;
	while (node != top && !node->next_sibling)
		node = node->parent;
	return node == top ? NULL : node->next_sibling;
}

static void free_chain(void *first)
{
	for (struct tc_node *node = first, *next; node; node = next) {
		next = node->same_hash;
		free(node);
	}
}

void tc_tree_free(struct tc_tree *tree)
{
	tc_map_free(&tree->by_hash, free_chain);
	*tree = (struct tc_tree){ 0 };
}

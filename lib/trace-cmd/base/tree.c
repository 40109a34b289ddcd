#include "base/tree.h"

#include "base/map.h"

#define FIRST_BLOCK (4 * TC_KIB)
#define LARGEST_BLOCK TC_MIB
#define FIRST_BITS 2

struct tc_tree_block {
	struct tc_tree_block *older;
	size_t size, used;
	uint64_t bytes[];
};

/* A table for each parent, and not one for all: the few parents in use then stay in the cache. */
struct tc_children {
	uint32_t count, bits;
	struct tc_node *slots[];
};

/* Zeroed memory that lasts as long as the tree. SIZE is a multiple of 8. */
static void *take_memory(struct tc_tree *tree, size_t size)
{
	struct tc_tree_block *block = tree->blocks;

	if (!block || block->size - block->used < size) {
		const size_t usual = block ? TC_MIN(2 * block->size, LARGEST_BLOCK) : FIRST_BLOCK;

		if (!(block = calloc(1, sizeof(*block) + TC_MAX(size, usual))))
			return NULL;
		block->older = tree->blocks;
		block->size = TC_MAX(size, usual);
		tree->blocks = block;
	}
	block->used += size;
	return (char *)block->bytes + block->used - size;
}

static inline struct tc_node **slot_of(struct tc_children *children, uint64_t key)
{
	const size_t mask = ((size_t)1 << children->bits) - 1;
	size_t at = tc_fibonacci_hash(key, (int)children->bits);

	while (children->slots[at] && children->slots[at]->key != key)
		at = (at + 1) & mask;
	return &children->slots[at];
}

static void enter(struct tc_children *children, struct tc_node *node)
{
	*slot_of(children, node->key) = node;
	children->count++;
}

static bool make_room(struct tc_tree *tree, struct tc_node *parent)
{
	const struct tc_children *old = parent->children;
	const uint32_t bits = old ? old->bits + 1 : FIRST_BITS;
	struct tc_children *children;

	if (!parent->recent || (old && old->count < UINT32_C(1) << (old->bits - 1)))
		return true;
	if (!(children = take_memory(tree, sizeof(*children) + (sizeof(void *) << bits))))
		return false;
	children->bits = bits;
	if (!old)
		enter(children, parent->recent);
	for (size_t i = 0; old && i < (size_t)1 << old->bits; i++)
		if (old->slots[i])
			enter(children, old->slots[i]);
	parent->children = children;
	return true;
}

static __attribute__((noinline)) struct tc_node *add(struct tc_tree *tree, struct tc_node *parent,
						     uint64_t key)
{
	struct tc_node *node = parent != &tree->spare && make_room(tree, parent)
				       ? take_memory(tree, sizeof(*node))
				       : NULL;

	if (!node) {
		tree->failed = true;
		tree->spare.parent = &tree->root;
		return &tree->spare;
	}
	node->key = key;
	node->parent = parent;
	node->next_sibling = parent->first_child;
	if (parent->children)
		enter(parent->children, node);
	tree->count++;
	return parent->recent = parent->first_child = node;
}

struct tc_node *tc_tree_find_or_add(struct tc_tree *tree, struct tc_node *parent, uint64_t key)
{
	struct tc_node *node = parent->children ? *slot_of(parent->children, key) : parent->recent;

	return node && node->key == key ? parent->recent = node : add(tree, parent, key);
}

static struct tc_node *merge(struct tc_node *first, struct tc_node *second,
			     bool (*before)(const struct tc_node *a, const struct tc_node *b))
{
	struct tc_node *list, **end = &list;

	while (first && second) {
		struct tc_node **least = before(second, first) ? &second : &first;

		*end = *least;
		end = &(*least)->next_sibling;
		*least = *end;
	}
	*end = first ? first : second;
	return list;
}

/* Neighbours are merged first, while they are in the cache. runs[N] holds 2^N nodes or none. */
static struct tc_node *sort_list(struct tc_node *list,
				 bool (*before)(const struct tc_node *a, const struct tc_node *b))
{
	struct tc_node *runs[64];
	size_t count = 0;

	while (list) {
		struct tc_node *run = list;
		size_t i = 0;

		list = TC_TAKE(run->next_sibling);
		for (; i < count && runs[i]; i++)
			run = merge(TC_TAKE(runs[i]), run, before);
		runs[i] = run;
		count += i == count;
	}
	for (size_t i = 0; i < count; i++)
		list = merge(runs[i], list, before);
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

void tc_tree_free(struct tc_tree *tree)
{
	for (struct tc_tree_block *block = tree->blocks, *older; block; block = older) {
		older = block->older;
		free(block);
	}
	*tree = (struct tc_tree){ 0 };
}

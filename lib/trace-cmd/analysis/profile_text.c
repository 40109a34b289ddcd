/* The profile's text, in upstream's layout and in a fixed order. */
#include <inttypes.h>

#include "analysis/heading.h"
#include "analysis/profile_state.h"
#include "render/number.h"

#define MARGIN_STEP 6

static bool key_before(const struct tc_node *a, const struct tc_node *b)
{
	return a->key < b->key;
}

static bool order_before(const struct tc_node *a, const struct tc_node *b)
{
	return a->order != b->order ? a->order < b->order : a->key < b->key;
}

static bool heavier(const struct tc_node *a, const struct tc_node *b)
{
	if (a->tally.total != b->tally.total)
		return a->tally.total > b->tally.total;
	return a->tally.count != b->tally.count ? a->tally.count > b->tally.count : a->key < b->key;
}

/* There can be a line for each address that was ever allocated, which is too many for printf. */
static inline void print_number(struct tc_buf *out, const char *label, uint64_t number)
{
	tc_buf_add_text(out, label);
	tc_add_unsigned(out, number);
}

static void print_extreme(struct tc_buf *out, const char *label, uint64_t amount, uint64_t at)
{
	at += TC_NS_PER_US / 2;
	print_number(out, label, amount);
	print_number(out, "(ts:", at / TC_NS_PER_SECOND);
	tc_buf_add_char(out, '.');
	tc_add_unsigned_padded(out, at % TC_NS_PER_SECOND / TC_NS_PER_US, 6, '0');
	tc_buf_add_char(out, ')');
}

static void print_frame(struct tc_catalog *catalog, uint64_t address, struct tc_buf *out)
{
	struct tc_symbol symbol;

	if (tc_symbols_find(tc_catalog_symbols(catalog), address, &symbol))
		tc_buf_printf(out, "%.*s (0x%" PRIx64 ")\n", (int)symbol.name_size, symbol.name,
			      address);
	else
		tc_buf_printf(out, "0x%" PRIx64 "\n", address);
}

static void print_share(const struct tc_tally *part, const struct tc_tally *whole,
			struct tc_buf *out)
{
	const double share = whole->total ? (double)part->total / (double)whole->total
					  : (double)part->count / (double)whole->count;

	tc_buf_printf(out, "  %.0f%% (%" PRIu64 ")", 100 * share, part->count);
	if (part->total) {
		tc_buf_printf(out, " time:%" PRIu64, part->total);
		print_extreme(out, " max:", part->max, part->max_at);
		print_extreme(out, " min:", part->min, part->min_at);
		tc_buf_printf(out, " avg:%" PRIu64, part->total / part->count);
	}
	tc_buf_add_char(out, '\n');
}

static void print_stacks(struct tc_catalog *catalog, struct tc_node *node, struct tc_buf *margin,
			 struct tc_buf *out)
{
	const size_t outer = margin->size;

	if (!node->first_child)
		return;
	tc_node_sort(node, heavier);
	for (struct tc_node *frame = node->first_child; frame; frame = frame->next_sibling) {
		struct tc_node *last = frame;

		tc_buf_printf(out, "%s    | \n%s    + ", tc_buf_text(margin), tc_buf_text(margin));
		print_frame(catalog, frame->key, out);
		tc_buf_add_text(margin, frame->next_sibling ? "    | " : "      ");
		tc_buf_add(out, margin->data, margin->size);
		print_share(&frame->tally, &node->tally, out);
		while (last->first_child && !last->first_child->next_sibling) {
			last = last->first_child;
			tc_buf_printf(out, "%s   ", tc_buf_text(margin));
			print_frame(catalog, last->key, out);
		}
		print_stacks(catalog, last, margin, out);
		margin->size = outer;
	}
	tc_buf_printf(out, "%s      \n%s\n", tc_buf_text(margin), tc_buf_text(margin));
}

static void print_label(const struct tc_machine *machine, const struct tc_profile_rule *rule,
			uint64_t value, struct tc_buf *out)
{
	struct tc_catalog *catalog = machine->trace->catalog;
	struct tc_symbol symbol;

	if (rule->label == TC_LABEL_FUNCTION) {
		if (tc_symbols_find(tc_catalog_symbols(catalog), value, &symbol))
			tc_buf_printf(out, "func: %.*s()", (int)symbol.name_size, symbol.name);
		else
			tc_buf_printf(out, "func: 0x%" PRIx64, value);
		return;
	}
	tc_buf_add_text(out, rule->format->name);
	tc_buf_add_char(out, ':');
	if (rule->label == TC_LABEL_SWITCH) {
		tc_task_state_print(&machine->states, value, out);
	} else if (rule->label == TC_LABEL_SOFTIRQ && tc_softirq_name(value)) {
		tc_buf_add_text(out, tc_softirq_name(value));
	} else if (rule->label == TC_LABEL_SYSCALL) {
		tc_add_signed(out, (int64_t)value);
	} else {
		tc_buf_add_text(out, "0x");
		tc_add_hex(out, value);
	}
}

static void print_line(const struct tc_machine *machine, const struct tc_profile_rule *rule,
		       struct tc_node *line, struct tc_buf *out)
{
	const struct tc_tally *tally = &line->tally;
	TC_AUTO_BUF struct tc_buf margin = { 0 };

	tc_buf_add_text(out, "  Event: ");
	print_label(machine, rule, line->key, out);
	print_number(out, " (", tally->count);
	tc_buf_add_char(out, ')');
	if (tally->total) {
		print_number(out, " Total: ", tally->total);
		print_number(out, " Avg: ", tally->total / tally->count);
		print_extreme(out, " Max: ", tally->max, tally->max_at);
		print_extreme(out, " Min:", tally->min, tally->min_at);
	}
	tc_buf_add_char(out, '\n');
	if (!line->first_child)
		return;
	tc_buf_fill(&margin, ' ', MARGIN_STEP);
	print_stacks(machine->trace->catalog, line, &margin, out);
}

static void print_owner(const struct tc_machine_profile *profile, struct tc_node *owner,
			struct tc_buf *out)
{
	for (struct tc_node *kind = owner->first_child; kind; kind = kind->next_sibling)
		kind->order =
			2U * profile->rules[kind->key].label + !profile->rules[kind->key].starts;
	tc_node_sort(owner, order_before);
	for (struct tc_node *kind = owner->first_child; kind; kind = kind->next_sibling) {
		const struct tc_profile_rule *rule = &profile->rules[kind->key];

		tc_node_sort(kind, rule->label == TC_LABEL_SWITCH ? key_before : heavier);
		for (struct tc_node *line = kind->first_child; line; line = line->next_sibling)
			print_line(profile->machine, rule, line, out);
	}
}

static void merge(struct tc_tree *tree, struct tc_node *into, const struct tc_node *from)
{
	tc_tally_merge(&into->tally, &from->tally);
	for (const struct tc_node *child = from->first_child; child; child = child->next_sibling)
		merge(tree, tc_tree_child(tree, into, child->key), child);
}

static bool name_before(const struct tc_node *a, const struct tc_node *b)
{
	const int order = a->note && b->note ? strcmp(a->note, b->note) : 0;

	return order ? order < 0 : a->key < b->key;
}

static int print_machine(struct tc_machine_profile *profile, struct tc_buf *out,
			 struct tc_error *err)
{
	struct tc_node *root = &profile->tree.root;

	if (tc_tree_check(&profile->tree, err))
		return -1;
	for (struct tc_node *owner = root->first_child; owner; owner = owner->next_sibling)
		if (owner->key == tc_owner_key(TC_OWNER_TASK, 0, 0) && profile->idle_name[0])
			owner->note = profile->idle_name;
	tc_node_sort(root, profile->by_comm ? name_before : key_before);
	for (struct tc_node *owner = root->first_child, *next; owner; owner = next) {
		const char *name = owner->note;

		next = owner->next_sibling;
		for (; profile->by_comm && name && next && strcmp(name, next->note) == 0;
		     next = next->next_sibling)
			merge(&profile->tree, owner, next);
		if (tc_owner_kind(owner->key) == TC_OWNER_ALL)
			tc_buf_add_text(out, "Global Events\n");
		else if (!name)
			tc_buf_printf(out, "Global CPU[%d] Events\n", tc_owner_number(owner->key));
		else if (profile->by_comm)
			tc_buf_printf(out, "\ngroup: %s\n", name);
		else
			tc_buf_printf(out, "\ntask: %s-%d\n", name, tc_owner_number(owner->key));
		print_owner(profile, owner, out);
	}
	return tc_tree_check(&profile->tree, err) || tc_buf_check(out, err) ? -1 : 0;
}

int tc_profile_print(struct tc_profile *profile, struct tc_buf *out, struct tc_error *err)
{
	for (size_t i = 0; i < profile->machine_count; i++) {
		tc_add_file_heading(profile->machines[i].machine, out);
		if (print_machine(&profile->machines[i], out, err))
			return -1;
	}
	return 0;
}

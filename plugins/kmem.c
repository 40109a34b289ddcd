/* Puts the caller's name before the events of the slab allocator. */
#include "support/print.h"

static void print_caller(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	const uint64_t address = number(binding, record, 0);
	struct tc_symbol symbol;

	if (binding->host->find_symbol(binding, record, address, &symbol)) {
		tc_buf_add_char(out, '(');
		tc_buf_add(out, symbol.name, symbol.name_size);
		add_hex(out, "+0x", address - symbol.address);
		tc_buf_add_text(out, ") ");
	}
	binding->host->print_plain(binding, record, out);
}

static const struct tc_handler handlers[] = {
	{ "kmem", "kfree", { "call_site" }, print_caller },
	{ "kmem", "kmalloc", { "call_site" }, print_caller },
	{ "kmem", "kmalloc_node", { "call_site" }, print_caller },
	{ "kmem", "kmem_cache_alloc", { "call_site" }, print_caller },
	{ "kmem", "kmem_cache_alloc_node", { "call_site" }, print_caller },
	{ "kmem", "kmem_cache_free", { "call_site" }, print_caller },
	{ 0 },
};

TC_PLUGIN = { .version = TC_PLUGIN_VERSION, .name = "kmem", .handlers = handlers };

#include "render/arguments.h"

#include <pthread.h>

#include "base/hash.h"
#include "event/btf.h"
#include "render/number.h"

#define BTF_INT_SIGNED (UINT32_C(1) << 24)
#define PARAMETER_SIZE 8
#define LONGEST_TYPE_CHAIN 32

struct type {
	const char *name;
	const uint8_t *detail;
	uint32_t size_or_type;
	uint16_t member_count;
	uint8_t kind;
};

struct tc_arguments {
	struct tc_catalog *catalog;
	pthread_mutex_t lock;
	bool indexed;
	struct tc_btf_walk btf;
	TC_ARRAY(struct type) types; /* from type 1 */
	struct tc_map functions;     /* by the hash of the name */
};

struct tc_arguments *tc_arguments_new(struct tc_catalog *catalog, struct tc_error *err)
{
	struct tc_arguments *arguments = tc_allocate(sizeof(*arguments), err);

	if (arguments) {
		arguments->catalog = catalog;
		pthread_mutex_init(&arguments->lock, NULL);
	}
	return arguments;
}

void tc_arguments_free(struct tc_arguments *arguments)
{
	if (!arguments)
		return;
	pthread_mutex_destroy(&arguments->lock);
	tc_map_free(&arguments->functions, NULL);
	free(arguments->types.items);
	free(arguments);
}

/* Where memory runs out, the functions that are left over print bare values. */
static void index_types(struct tc_arguments *arguments)
{
	struct tc_btf_entry entry;
	struct type *type;

	arguments->btf = tc_btf_walk(tc_catalog_btf(arguments->catalog));
	while (tc_btf_walk_next(&arguments->btf, &entry) && (type = TC_PUSH(&arguments->types)))
		*type = (struct type){ entry.name, entry.detail.data + entry.detail.at,
				       entry.size_or_type, (uint16_t)entry.member_count,
				       (uint8_t)entry.kind };
	for (size_t i = 0; i < arguments->types.count; i++) {
		type = &arguments->types.items[i];
		if (type->kind == TC_BTF_FUNCTION)
			tc_map_put(&arguments->functions,
				   tc_hash(0, type->name, strlen(type->name)), type);
	}
}

static void index_once(struct tc_arguments *arguments)
{
	if (__atomic_load_n(&arguments->indexed, __ATOMIC_ACQUIRE))
		return;
	pthread_mutex_lock(&arguments->lock);
	if (!arguments->indexed)
		index_types(arguments);
	__atomic_store_n(&arguments->indexed, true, __ATOMIC_RELEASE);
	pthread_mutex_unlock(&arguments->lock);
}

/* The type behind any typedefs and qualifiers; NULL for void. */
static const struct type *resolve(const struct tc_arguments *arguments, uint32_t id)
{
	for (int i = 0; i < LONGEST_TYPE_CHAIN && id && id <= arguments->types.count; i++) {
		const struct type *type = &arguments->types.items[id - 1];

		if ((type->kind < TC_BTF_TYPEDEF || type->kind > TC_BTF_RESTRICT) &&
		    type->kind != TC_BTF_TYPE_TAG)
			return type;
		id = type->size_or_type;
	}
	return NULL;
}

/* A part that the compiler split off keeps its function's parameters; its other copies do not. */
static const struct type *find_prototype(const struct tc_arguments *arguments,
					 const struct tc_symbol *symbol)
{
	const char *part = memmem(symbol->name, symbol->name_size, ".part.", strlen(".part."));
	const size_t size = part ? (size_t)(part - symbol->name) : symbol->name_size;
	const struct type *type = tc_map_get(&arguments->functions, tc_hash(0, symbol->name, size));

	if (!type || strlen(type->name) != size || memcmp(type->name, symbol->name, size) != 0)
		return NULL;
	type = resolve(arguments, type->size_or_type);
	return type && type->kind == TC_BTF_PROTOTYPE ? type : NULL;
}

/* Registers hold a structure of up to two longs; a larger one is not among them. */
static void print_structure(struct tc_cursor *values, uint32_t size, uint8_t long_size,
			    struct tc_buf *out)
{
	tc_buf_add_text(out, "(STRUCT)");
	if (size > 2U * long_size)
		return;
	for (uint32_t at = 0; at < size && tc_cursor_left(values) >= long_size; at += long_size) {
		tc_buf_add_text(out, at ? ":0x" : "[0x");
		tc_add_hex(out, tc_cursor_integer(values, long_size));
	}
	tc_buf_add_text(out, size ? "]" : "");
}

static void print_value(const struct type *type, struct tc_cursor *values, uint8_t long_size,
			struct tc_buf *out)
{
	const uint8_t kind = type ? type->kind : TC_BTF_POINTER;
	const bool is_enum = kind == TC_BTF_ENUM || kind == TC_BTF_ENUM64;
	uint32_t size = long_size;
	uint64_t value;

	if (kind == TC_BTF_STRUCT || kind == TC_BTF_UNION) {
		print_structure(values, type->size_or_type, long_size, out);
		return;
	}
	if ((kind == TC_BTF_INT || is_enum) && type->size_or_type)
		size = TC_MIN(type->size_or_type, size);
	value = tc_cursor_integer(values, long_size) & UINT64_MAX >> (64 - 8 * size);
	if (is_enum ||
	    (kind == TC_BTF_INT && tc_load32(type->detail, values->big_endian) & BTF_INT_SIGNED)) {
		tc_add_signed(out, tc_sign_extend(value, size));
	} else {
		tc_buf_add_text(out, "0x");
		tc_add_hex(out, value);
	}
}

bool tc_arguments_print(struct tc_arguments *arguments, const struct tc_symbol *function,
			struct tc_bytes values, struct tc_buf *out)
{
	struct tc_catalog *catalog = arguments->catalog;
	struct tc_cursor left = tc_cursor(values.data, values.size, catalog->big_endian),
			 parameters;
	const size_t most = out->size + TC_MOST_TEXT;
	const struct type *prototype;

	index_once(arguments);
	prototype = find_prototype(arguments, function);
	if (!prototype)
		return false;
	parameters = tc_cursor(prototype->detail, PARAMETER_SIZE * (size_t)prototype->member_count,
			       arguments->btf.types.big_endian);
	while (tc_cursor_left(&parameters)) {
		const char *name = tc_btf_walk_name(&arguments->btf, tc_cursor_u32(&parameters));
		const uint32_t type = tc_cursor_u32(&parameters);

		tc_buf_add_text(out, parameters.at > PARAMETER_SIZE ? ", " : "");
		if (!type || tc_cursor_left(&left) < catalog->long_size || out->size > most) {
			tc_buf_add_text(out, "...");
			break;
		}
		tc_buf_add_text(out, name);
		tc_buf_add_char(out, '=');
		print_value(resolve(arguments, type), &left, catalog->long_size, out);
	}
	return true;
}

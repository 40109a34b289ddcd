#include "syscalls/trim.h"

#include "syscalls/state.h"

struct record {
	const struct tc_field *const *fields; /* in the order of inputs.c's table */
	uint8_t *data;
	uint32_t size;
};

static int64_t number_of(const struct record *record, size_t field)
{
	return (int64_t)tc_field_number(record->fields[field], record->data, record->size);
}

static void keep_first(const struct record *record, struct tc_bytes bytes, int64_t count)
{
	const size_t kept = (size_t)TC_MIN(TC_MAX(count, 0), (int64_t)bytes.size);

	if (bytes.size)
		memset(record->data + (bytes.data - record->data) + kept, 0, bytes.size - kept);
}

static struct tc_bytes string_of(const struct record *record, size_t field)
{
	return tc_field_bytes(record->fields[field], record->data, record->size);
}

static struct tc_bytes buffer_of(const struct record *record)
{
	return tc_fetched_bytes(record->fields + 2, record->data, record->size);
}

/* Such a string only tells whether memory could be read, and may run past what was asked for. */
static void trim_check(const struct record *record, size_t field, int64_t kept)
{
	if (record->fields[field] && tc_probe_has_read(string_of(record, field)))
		keep_first(record, string_of(record, field), kept);
}

/* The pointers after the last argument's are usually the environment's. */
static void trim_given_arguments(const struct record *record)
{
	const struct tc_bytes pointers = buffer_of(record);
	size_t count = 0;

	while (count < pointers.size / sizeof(uint64_t) &&
	       tc_load64(pointers.data + count * sizeof(uint64_t), false))
		count++;
	keep_first(record, pointers, (int64_t)(count * sizeof(uint64_t)));
	for (size_t i = count; i < TC_MOST_ARGV; i++)
		keep_first(record,
			   tc_fetched_string(record->fields[4], i, record->data, record->size), 0);
}

static void trim_received_arguments(const struct record *record)
{
	const struct tc_bytes all = buffer_of(record);
	size_t used = 0;

	for (int64_t left = number_of(record, 0); left > 0 && used < all.size; left--)
		used += strnlen((const char *)all.data + used, all.size - used) + 1;
	keep_first(record, all, (int64_t)used);
}

/* Its path starts at the fourth byte. */
static void trim_socket_address(const struct record *record)
{
	const int64_t length = number_of(record, 0);

	for (int64_t word = 0; word < 3; word++)
		keep_first(record, string_of(record, 2 + (size_t)word), length - 8 * word);
	keep_first(record, string_of(record, 1), length - 3);
}

static void trim(const struct tc_trimmer *base, uint8_t *data, uint32_t size)
{
	const struct tc_content_trimmer *self = (const struct tc_content_trimmer *)base;
	const struct tc_format *format =
		size < TC_COMMON_SIZE
			? NULL
			: tc_catalog_by_id(self->catalog, tc_common_type(data, TC_HOST_BIG_ENDIAN));
	const struct tc_view_input *input = format ? &self->inputs[format->index] : NULL;
	const struct record record = { input ? input->fields : NULL, data, size };

	switch (input ? input->kind : TC_INPUT_NONE) {
	case TC_INPUT_WAIT_STATUS:
		if (number_of(&record, 1) <= 0)
			keep_first(&record, buffer_of(&record), 0);
		break;
	case TC_INPUT_MOVED:
		keep_first(&record, buffer_of(&record), number_of(&record, 1));
		break;
	case TC_INPUT_PIECE:
		keep_first(&record, buffer_of(&record),
			   TC_MIN(number_of(&record, 1), number_of(&record, 4)));
		break;
	case TC_INPUT_TIME:
		trim_check(&record, 3, 0);
		break;
	case TC_INPUT_POLL:
		trim_check(&record, 1, 0);
		__attribute__((fallthrough));
	case TC_INPUT_POLLED:
		keep_first(&record, buffer_of(&record),
			   number_of(&record, 4) * (int64_t)TC_POLLFD_SIZE);
		break;
	case TC_INPUT_ARGV:
		trim_given_arguments(&record);
		break;
	case TC_INPUT_NEW_ARGV:
		trim_received_arguments(&record);
		break;
	case TC_INPUT_SOCKET_ADDRESS:
		trim_check(&record, 5, 1);
		__attribute__((fallthrough));
	case TC_INPUT_PEER:
		trim_socket_address(&record);
		break;
	default:
		break;
	}
}

int tc_content_trimmer_init(struct tc_content_trimmer *trimmer, struct tc_metadata *meta,
			    struct tc_error *err)
{
	trimmer->base.trim = trim;
	if (!(trimmer->catalog = tc_catalog_new(meta, NULL, err)) ||
	    !(trimmer->inputs = tc_allocate(
		      (trimmer->catalog->format_count + 1) * sizeof(*trimmer->inputs), err)))
		return -1;
	for (size_t i = 0; i < trimmer->catalog->format_count; i++)
		trimmer->inputs[i] = tc_view_input_of(&trimmer->catalog->formats[i]);
	return 0;
}

void tc_content_trimmer_free(struct tc_content_trimmer *trimmer)
{
	tc_catalog_free(trimmer->catalog);
	free(trimmer->inputs);
}

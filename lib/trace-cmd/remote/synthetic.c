#include "remote/synthetic.h"

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz_"
#define LONGEST_NAME 31

int tc_synthetic_declare(struct tc_metadata *meta, const struct tc_buffer_info *buffers,
			 size_t count, struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf names = { 0 };

	for (size_t i = 0; i < count; i++)
		tc_buf_add_string(&names, buffers[i].name);
	if (!count || names.failed)
		return tc_buf_check(&names, err);
	return tc_metadata_add_option(meta, TC_OPTION_SYNTHETIC_BUFFERS, names.data, names.size,
				      err);
}

int tc_synthetic_check_server(const struct tc_upload *upload, const struct tc_metadata *meta,
			      struct tc_error *err)
{
	if (!tc_metadata_option(meta, TC_OPTION_SYNTHETIC_BUFFERS) ||
	    upload->setup.terms.features & TC_FEATURE_SYNTHETIC)
		return 0;
	tc_error_set(err, ENOTSUP,
		     "the server cannot store events that do not come from the kernel");
	return tc_hint(err, "Run this release of trace-cmd there, or record to a local file.");
}

int tc_synthetic_send_page(struct tc_upload *upload, size_t buffer, uint32_t cpu, const void *page,
			   struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf payload = { 0 };

	if (upload->ended)
		return 0;
	tc_add_be32(&payload, (uint32_t)buffer);
	tc_add_be32(&payload, cpu);
	tc_buf_add(&payload, page, upload->setup.page_size);
	return tc_channel_send_extension(&upload->channel, TC_EXTENSION_PAGE, &payload, err);
}

ssize_t tc_synthetic_buffers(const struct tc_metadata *meta,
			     struct tc_buffer_info buffers[static 1 + TC_MAX_SYNTHETIC_BUFFERS],
			     struct tc_error *err)
{
	const struct tc_buf *option = tc_metadata_option(meta, TC_OPTION_SYNTHETIC_BUFFERS);
	struct tc_cursor names =
		tc_cursor(option ? option->data : NULL, option ? option->size : 0, true);
	ssize_t count = 1;

	while (tc_cursor_left(&names)) {
		const char *name = tc_cursor_string(&names);
		bool valid = strlen(name) <= LONGEST_NAME && !name[strspn(name, NAME_LETTERS)];

		for (ssize_t i = 0; i < count; i++)
			valid &= strcmp(name, buffers[i].name) != 0;
		if (!valid || count > TC_MAX_SYNTHETIC_BUFFERS)
			return tc_fail(
				err, EPROTO,
				"the client's further buffers must be at most %d, each with a "
				"short name of its own in small letters",
				TC_MAX_SYNTHETIC_BUFFERS);
		buffers[count] = buffers[0];
		buffers[count++].name = name;
	}
	return count;
}

int tc_synthetic_take_page(struct tc_cursor *payload, struct tc_store *store,
			   const struct tc_wire_setup *setup, size_t buffer_count,
			   struct tc_error *err)
{
	const uint32_t buffer = tc_cursor_u32(payload), cpu = tc_cursor_u32(payload);
	const void *page = tc_cursor_bytes(payload, setup->page_size);

	if (tc_wire_check(payload, "a page", err))
		return -1;
	if (!buffer || buffer >= buffer_count || cpu >= setup->cpus)
		return tc_fail(err, EPROTO,
			       "a page came for CPU %u of buffer %u, which was not declared", cpu,
			       buffer);
	return tc_store_add_to_buffer(store, buffer, cpu, page, err);
}

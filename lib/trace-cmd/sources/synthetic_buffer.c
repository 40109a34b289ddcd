#include "sources/synthetic_buffer.h"

static int put_page(void *context, uint32_t cpu, const void *page, struct tc_error *err)
{
	const struct tc_synthetic_buffer *buffer = context;

	return tc_sources_put_page(buffer->session, buffer->index, cpu, page, err);
}

int tc_synthetic_buffer_open(struct tc_synthetic_buffer *buffer, struct tc_sources *session,
			     const char *name, struct tc_error *err)
{
	const ssize_t index = tc_sources_add_buffer(session, name, err);

	if (index < 0 || tc_notes_describe(session->meta, err))
		return -1;
	buffer->session = session;
	buffer->index = (size_t)index;
	buffer->notes =
		tc_notes_new(tc_sources_kernel_buffer(session),
			     tc_metadata_kernel_long_size(session->meta), put_page, buffer, err);
	return buffer->notes ? 0 : -1;
}

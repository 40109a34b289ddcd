#include "trace/notebook.h"

#include "base/io.h"

static int put_page(void *context, uint32_t cpu, const void *page, struct tc_error *err)
{
	struct notebook *self = context;
	struct tc_destination *to = self->destination;
	const size_t size = self->buffer->page_size;
	struct tc_sink *sink = &self->sinks[cpu];

	if (self->live)
		return tc_live_add_page(self->live, self->index, cpu, page, err);
	if ((!sink->renew && to->ops->open_sink(to, self->index, cpu, sink, err)) ||
	    (!sink->room && sink->renew(sink, err)))
		return -1;
	sink->room -= size;
	return tc_write_all(sink->fd, page, size) ? tc_fail_errno(err, "cannot store the trace")
						  : 0;
}

int notebook_open(struct notebook *self, const struct tc_metadata *meta, struct tc_error *err)
{
	self->sinks = tc_allocate(self->buffer->cpus * sizeof(*self->sinks), err);
	if (self->sinks)
		self->notes = tc_notes_new(self->buffer, tc_metadata_kernel_long_size(meta),
					   put_page, self, err);
	return self->notes ? 0 : -1;
}

int notebook_flush(struct notebook *self, struct tc_error *err)
{
	return self->notes ? tc_notes_flush(self->notes, err) : 0;
}

void notebook_close_sinks(struct notebook *self)
{
	for (uint32_t cpu = 0; self->sinks && cpu < self->buffer->cpus; cpu++)
		if (self->sinks[cpu].renew)
			tc_spool_close_sink(&self->sinks[cpu]);
}

void notebook_free(struct notebook *self)
{
	tc_notes_free(self->notes);
	free(self->sinks);
}

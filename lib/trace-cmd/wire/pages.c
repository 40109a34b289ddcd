#include "wire/pages.h"

#include "ring/builder.h"

enum {
	TRAILER_TOKEN = 0,
	TRAILER_PAGES = 8,
	TRAILER_EVENTS = 16,
};

void tc_start_mark(uint64_t token, uint8_t mark[static TC_START_MARK_SIZE])
{
	static const char magic[8] = { 't', 'c', 'x', 's', 't', 'a', 'r', 't' };

	memcpy(mark, magic, sizeof(magic));
	tc_store(mark + sizeof(magic), sizeof(token), true, token);
}

static void count_page(struct tc_sequence *sequence, const void *page)
{
	int64_t lost;

	sequence->pages++;
	sequence->events += tc_page_count(&sequence->layout, page, &lost);
	if (lost > 0)
		sequence->events += (uint64_t)lost;
}

void tc_sequence_send(struct tc_sequence *sequence, const void *page,
		      uint8_t trailer[static TC_TRAILER_SIZE])
{
	tc_store(trailer + TRAILER_TOKEN, 8, true, sequence->token);
	tc_store(trailer + TRAILER_PAGES, 8, true, sequence->pages);
	tc_store(trailer + TRAILER_EVENTS, 8, true, sequence->events);
	count_page(sequence, page);
}

static bool start_page(struct tc_page_builder *builder, const struct tc_page_layout *layout,
		       int64_t lost, struct tc_buf *out)
{
	char *page = tc_buf_reserve(out, layout->page_size);

	if (page) {
		out->size += layout->page_size;
		tc_page_builder_start(builder, layout, page, lost);
	}
	return page;
}

/* A full page has no room for a count, so its last records may move to a page of their own. */
static void add_with_loss(const struct tc_page_layout *layout, const void *page, uint64_t missing,
			  struct tc_buf *out)
{
	struct tc_page_builder builder;
	struct tc_page_record record;
	struct tc_page_walk walk;

	tc_page_walk_start(&walk, layout, page);
	if (walk.lost > 0)
		missing += (uint64_t)walk.lost;
	if (!start_page(&builder, layout, (int64_t)TC_MIN(missing, (uint64_t)INT64_MAX), out))
		return;
	while (tc_page_next(&walk, &record)) {
		if (tc_page_builder_add(&builder, record.time, record.data, record.size))
			continue;
		tc_page_builder_end(&builder);
		if (!start_page(&builder, layout, 0, out))
			return;
		tc_page_builder_add(&builder, record.time, record.data, record.size);
	}
	tc_page_builder_end(&builder);
}

void tc_sequence_receive(struct tc_sequence *sequence, const uint8_t *datagram, struct tc_buf *out)
{
	const uint8_t *trailer = datagram + sequence->layout.page_size;
	const uint64_t pages = tc_load64(trailer + TRAILER_PAGES, true);
	const uint64_t events = tc_load64(trailer + TRAILER_EVENTS, true);

	if (tc_load64(trailer + TRAILER_TOKEN, true) != sequence->token || pages < sequence->pages)
		return;
	if (events > sequence->events)
		add_with_loss(&sequence->layout, datagram, events - sequence->events, out);
	else
		tc_buf_add(out, datagram, sequence->layout.page_size);
	sequence->pages = pages;
	sequence->events = events;
	count_page(sequence, datagram);
}

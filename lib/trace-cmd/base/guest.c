#include "base/guest.h"

#define CPU_SIZE (2 * sizeof(uint32_t))

bool tc_guest_decode(struct tc_cursor *payload, struct tc_guest *guest)
{
	*guest = (struct tc_guest){ .name = tc_cursor_string(payload) };
	guest->trace_id = tc_cursor_u64(payload);
	guest->cpus = tc_cursor_u32(payload);
	return !payload->overrun && guest->cpus <= TC_MAX_CPUS &&
	       guest->cpus <= tc_cursor_left(payload) / CPU_SIZE;
}

struct tc_guest_cpu tc_guest_decode_cpu(struct tc_cursor *payload)
{
	const uint32_t cpu = tc_cursor_u32(payload);

	return (struct tc_guest_cpu){ cpu, (int32_t)tc_cursor_u32(payload) };
}

static struct tc_cursor cursor_over(const struct tc_buf *payload, const struct tc_metadata *meta)
{
	return tc_cursor(payload->data, payload->size, meta->big_endian);
}

static int read_guest(struct tc_cursor in, struct tc_guests *guests, struct tc_error *err)
{
	struct tc_guest guest, *added;

	if (!tc_guest_decode(&in, &guest)) {
		guests->damaged++;
		return 0;
	}
	guest.threads = malloc((guest.cpus + 1) * sizeof(*guest.threads));
	added = guest.threads ? TC_PUSH(guests) : NULL;
	if (!added) {
		free(guest.threads);
		return tc_fail_memory(err);
	}
	*added = guest;
	for (uint32_t cpu = 0; cpu < guest.cpus; cpu++)
		guest.threads[cpu] = TC_NO_THREAD;
	for (uint32_t i = 0; i < guest.cpus; i++) {
		const struct tc_guest_cpu entry = tc_guest_decode_cpu(&in);

		if (entry.cpu < guest.cpus)
			guest.threads[entry.cpu] = entry.thread;
	}
	return 0;
}

int tc_guests_read(const struct tc_metadata *host, struct tc_guests *guests, struct tc_error *err)
{
	for (size_t i = 0; i < host->options.count; i++) {
		const struct tc_option *option = &host->options.items[i];

		if (option->id == TC_OPTION_GUEST &&
		    read_guest(cursor_over(&option->payload, host), guests, err))
			return -1;
	}
	return 0;
}

void tc_guests_free(struct tc_guests *guests)
{
	for (size_t i = 0; i < guests->count; i++)
		free(guests->items[i].threads);
	free(guests->items);
	*guests = (struct tc_guests){ 0 };
}

const struct tc_guest *tc_guests_find(const struct tc_guests *guests, uint64_t trace_id)
{
	for (size_t i = 0; i < guests->count; i++)
		if (guests->items[i].trace_id == trace_id)
			return &guests->items[i];
	return NULL;
}

/* A payload starts with the name, so its text is that. */
static struct tc_buf *find_payload(const struct tc_metadata *host, uint64_t trace_id)
{
	for (size_t i = 0; i < host->options.count; i++) {
		struct tc_option *option = &host->options.items[i];
		struct tc_cursor in = cursor_over(&option->payload, host);
		struct tc_guest guest;

		if (option->id == TC_OPTION_GUEST && tc_guest_decode(&in, &guest) &&
		    guest.trace_id == trace_id)
			return &option->payload;
	}
	return NULL;
}

bool tc_has_guest(const struct tc_metadata *host, uint64_t trace_id)
{
	return find_payload(host, trace_id);
}

int tc_guest_store(const struct tc_guest *guest, struct tc_metadata *host, struct tc_error *err)
{
	struct tc_buf *old = find_payload(host, guest->trace_id);
	TC_AUTO_BUF struct tc_buf out = { 0 };

	tc_buf_add_string(&out, old && !guest->name[0] ? tc_buf_text(old) : guest->name);
	tc_buf_add_integer(&out, guest->trace_id, 8, host->big_endian);
	tc_buf_add_integer(&out, guest->cpus, 4, host->big_endian);
	for (uint32_t cpu = 0; cpu < guest->cpus; cpu++) {
		tc_buf_add_integer(&out, cpu, 4, host->big_endian);
		tc_buf_add_integer(&out, (uint32_t)guest->threads[cpu], 4, host->big_endian);
	}
	if (tc_buf_check(&out, err))
		return -1;
	if (!old)
		return tc_metadata_add_option(host, TC_OPTION_GUEST, out.data, out.size, err);
	old->size = 0;
	tc_buf_add(old, out.data, out.size);
	return tc_buf_check(old, err);
}

int tc_shift_bound_store(const struct tc_shift_bound *bound, struct tc_metadata *guest,
			 struct tc_error *err)
{
	TC_AUTO_BUF struct tc_buf out = { 0 };

	tc_buf_add_integer(&out, bound->error, 8, guest->big_endian);
	tc_buf_add_string(&out, bound->clock);
	tc_buf_add_string(&out, bound->boot_id);
	if (tc_buf_check(&out, err))
		return -1;
	tc_metadata_remove_options(guest, TC_OPTION_SHIFT_BOUND);
	return tc_metadata_add_option(guest, TC_OPTION_SHIFT_BOUND, out.data, out.size, err);
}

bool tc_shift_bound_read(const struct tc_metadata *guest, struct tc_shift_bound *bound)
{
	const struct tc_buf *payload = tc_metadata_option(guest, TC_OPTION_SHIFT_BOUND);
	struct tc_cursor in;

	if (!payload)
		return false;
	in = cursor_over(payload, guest);
	bound->error = tc_cursor_u64(&in);
	bound->clock = tc_cursor_string(&in);
	bound->boot_id = tc_cursor_string(&in);
	return !in.overrun;
}

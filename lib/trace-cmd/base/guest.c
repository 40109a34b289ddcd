#include "base/guest.h"

#define CPU_SIZE (2 * sizeof(uint32_t))

bool tc_guest_decode(struct tc_cursor *payload, struct tc_guest *guest)
{
	guest->name = tc_cursor_string(payload);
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

/* A payload starts with the name, so its text is that. */
static struct tc_buf *find_payload(struct tc_metadata *host, uint64_t trace_id)
{
	for (size_t i = 0; i < host->options.count; i++) {
		struct tc_option *option = &host->options.items[i];
		struct tc_cursor in =
			tc_cursor(option->payload.data, option->payload.size, host->big_endian);
		struct tc_guest guest;

		if (option->id == TC_OPTION_GUEST && tc_guest_decode(&in, &guest) &&
		    guest.trace_id == trace_id)
			return &option->payload;
	}
	return NULL;
}

int tc_guest_store(const struct tc_guest *guest, const int32_t *threads, struct tc_metadata *host,
		   struct tc_error *err)
{
	struct tc_buf *old = find_payload(host, guest->trace_id);
	TC_AUTO_BUF struct tc_buf out = { 0 };

	tc_buf_add_string(&out, old && !guest->name[0] ? tc_buf_text(old) : guest->name);
	tc_buf_add_integer(&out, guest->trace_id, 8, host->big_endian);
	tc_buf_add_integer(&out, guest->cpus, 4, host->big_endian);
	for (uint32_t cpu = 0; cpu < guest->cpus; cpu++) {
		tc_buf_add_integer(&out, cpu, 4, host->big_endian);
		tc_buf_add_integer(&out, (uint32_t)threads[cpu], 4, host->big_endian);
	}
	if (tc_buf_check(&out, err))
		return -1;
	if (!old)
		return tc_metadata_add_option(host, TC_OPTION_GUEST, out.data, out.size, err);
	old->size = 0;
	tc_buf_add(old, out.data, out.size);
	return tc_buf_check(old, err);
}

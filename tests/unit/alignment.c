#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/mman.h>

#include "base/guest.h"
#include "stream/alignment.h"
#include "support/trace_builder.h"
#include "timesync/shift.h"

static struct tc_error err;

/* What a file says of itself. It is shifted if it has a `host_clock` or a `peer`. */
struct file {
	uint64_t id;
	const char *boot, *uname, *clock, *date;
	uint64_t guest;
	const char *host_clock, *host_boot;
	uint64_t peer, error;
	int64_t offset; /* the reader's */
};

static void add_text(struct tc_metadata *meta, uint16_t id, const char *text)
{
	if (text)
		assert_int_equal(tc_metadata_add_text_option(meta, id, text, &err), 0);
}

static void add_file(struct tc_stream *stream, const struct file *file)
{
	TC_AUTO_CLOSE int fd = memfd_create("trace", 0);
	struct trace_builder *trace = trace_new((struct trace_shape){ 0 });
	struct tc_metadata *meta = trace_metadata(trace);
	struct tc_shift_sample sample = { .time = 1, .scaling = 1 };
	const struct tc_shift_series series = { &sample, 1 };
	const uint64_t id = htole64(file->id);
	char path[32];

	trace_buffer(trace, "", file->clock);
	trace_numbers(trace, 2);
	tc_metadata_add_option(meta, TC_OPTION_TRACEID, &id, sizeof(id), &err);
	add_text(meta, TC_OPTION_BOOT_ID, file->boot);
	add_text(meta, TC_OPTION_UNAME, file->uname);
	add_text(meta, TC_OPTION_DATE, file->date);
	if (file->guest)
		tc_guest_store(&(struct tc_guest){ "vm", file->guest }, meta, &err);
	if (file->peer || file->host_clock)
		tc_shift_store(&(struct tc_shift){ file->peer, true, &series, 1 }, meta, &err);
	if (file->host_clock)
		tc_shift_bound_store(
			&(struct tc_shift_bound){ file->error, file->host_clock, file->host_boot },
			meta, &err);
	trace_write_fd(trace, fd, (struct tc_file_format){ 7 });
	trace_free(trace);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	assert_non_null(tc_stream_add_file(
		stream, path, &(struct tc_trace_options){ .offset = file->offset }, &err));
}

static void each_pair_gets_its_verdict_in_either_order(void **state TC_UNUSED)
{
	static const struct {
		struct file files[2];
		enum tc_alignment_kind kind;
		const char *says;
	} pairs[] = {
		{ { { 1, "a" }, { 2, "a" } }, TC_ALIGNMENT_EXACT, "" },
		{ { { 1, "a" }, { 2, "b" } }, TC_ALIGNMENT_NONE, "different machines or boots" },
		{ { { 1, "a" }, { 2, "b", .offset = 5 } }, TC_ALIGNMENT_UNKNOWN, "" },
		{ { { 1, "a" }, { 2, "a", .clock = "mono" } }, TC_ALIGNMENT_NONE, "mono" },
		{ { { 1, .uname = "x" }, { 2, .uname = "x" } }, TC_ALIGNMENT_UNKNOWN, "" },
		{ { { 1, .uname = "x" }, { 2, .uname = "y" } }, TC_ALIGNMENT_NONE, "machines" },
		{ { { 1, "a", .date = "1" }, { 2, "b", .date = "2" } }, TC_ALIGNMENT_ROUGH, "day" },
		{ { { 1, "a", .date = "1" }, { 2, "a" } }, TC_ALIGNMENT_NONE, "--nodate" },
		{ { { 1, "a" }, { 2, "b", .peer = 1 } }, TC_ALIGNMENT_ROUGH, "unknown error" },
		{ { { 1 }, { 2, .peer = 9 } }, TC_ALIGNMENT_ROUGH, "does not say" },
		{ { { 1, "a" }, { 2, "b", .host_clock = "local", "a" } }, TC_ALIGNMENT_EXACT, "" },
		{ { { 1, "a" }, { 2, "b", .host_clock = "mono", "a" } },
		  TC_ALIGNMENT_NONE,
		  "mono" },
		{ { { 1, "c" }, { 2, "b", .host_clock = "local", "a" } },
		  TC_ALIGNMENT_NONE,
		  "boot" },
		{ { { 1, .guest = 2 }, { 2, .host_clock = "local", "", .error = 1400001 } },
		  TC_ALIGNMENT_ROUGH,
		  "less than 1401 us apart" },
		{ { { 1, .clock = "x86-tsc" }, { 2, .peer = 1 } }, TC_ALIGNMENT_NONE, "ticks" },
		{ { { 1, .host_clock = "mono", "a", 7, 2000 },
		    { 2, .host_clock = "mono", "a", 7, 3000 } },
		  TC_ALIGNMENT_ROUGH,
		  "less than 5 us apart" },
	};

	for (size_t i = 0; i < 2 * TC_COUNT(pairs); i++) {
		struct tc_stream *stream = tc_stream_new(NULL, &err);
		struct tc_alignment found;

		add_file(stream, &pairs[i / 2].files[i % 2]);
		add_file(stream, &pairs[i / 2].files[1 - i % 2]);
		found = tc_stream_alignment(stream);
		if (found.kind != pairs[i / 2].kind || !strstr(found.message, pairs[i / 2].says))
			fail_msg("pair %zu: kind %d, '%s'", i / 2, found.kind, found.message);
		tc_stream_free(stream);
	}
}

static void guests_read_back_and_a_second_store_replaces_the_first(void **state TC_UNUSED)
{
	TC_AUTO(tc_metadata_free) struct tc_metadata host = { .big_endian = true };
	TC_AUTO(tc_guests_free) struct tc_guests guests = { 0 };

	tc_guest_store(&(struct tc_guest){ "vm", 5, 1, (int32_t[]){ 70 } }, &host, &err);
	tc_guest_store(&(struct tc_guest){ "", 5, 2, (int32_t[]){ 71, 72 } }, &host, &err);
	tc_metadata_add_text_option(&host, TC_OPTION_GUEST, "torn", &err);
	assert_int_equal(tc_guests_read(&host, &guests, &err), 0);
	assert_int_equal(guests.count, 1);
	assert_int_equal(guests.damaged, 1);
	assert_string_equal(tc_guests_find(&guests, 5)->name, "vm");
	assert_int_equal(tc_guests_find(&guests, 5)->threads[1], 72);
	assert_null(tc_guests_find(&guests, 6));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_pair_gets_its_verdict_in_either_order),
		cmocka_unit_test(guests_read_back_and_a_second_store_replaces_the_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

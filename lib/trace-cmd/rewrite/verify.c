#include "rewrite/verify.h"

#include "container/scan.h"
#include "rewrite/track.h"

static int verify_buffer(struct tc_reader *reader, size_t buffer, const char *path,
			 struct tc_error *err)
{
	struct tc_track_input input = { reader, path };
	TC_AUTO_BUF struct tc_buf text = { 0 };

	for (uint32_t cpu = 0; cpu < tc_reader_buffer(reader, buffer)->cpus; cpu++) {
		TC_AUTO(tc_track_close) struct tc_track track = { 0 };

		if (tc_track_open(&track, &input, buffer, cpu, 0, err))
			return -1;
		while (track.has_event && !input.damage.met)
			tc_track_advance(&track);
	}
	return tc_check_damage(&input.damage, err) ? -1
						   : tc_reader_text(reader, buffer, &text, err);
}

int tc_verify_fd(int fd, const char *name, struct tc_error *err)
{
	struct tc_reader *reader = tc_reader_open_fd(fd, name, err);
	int result = reader ? 0 : -1;

	for (enum tc_part part = 0; !result && part < TC_PART_COUNT; part++)
		result = tc_metadata_part(tc_reader_metadata(reader), part, err) ? 0 : -1;
	if (!result)
		result = tc_reader_check(reader, err);
	for (size_t buffer = 0; !result && buffer < tc_reader_buffer_count(reader); buffer++)
		result = verify_buffer(reader, buffer, name, err);
	tc_reader_free(reader);
	return result;
}

int tc_verify(const char *path, struct tc_error *err)
{
	TC_AUTO_CLOSE int fd = tc_open_trace(path, err);

	return fd < 0 ? -1 : tc_verify_fd(fd, path, err);
}

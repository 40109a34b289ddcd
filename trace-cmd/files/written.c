#include "files/written.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "container/reader.h"

static void describe_cpu(struct tc_reader *reader, size_t buffer, uint32_t cpu, struct tc_buf *out)
{
	const struct tc_span span = tc_reader_span(reader, buffer, cpu);
	struct tc_pages *pages = NULL;
	struct tc_error ignored;

	tc_buf_printf(out,
		      "CPU%u data recorded at offset=0x%" PRIx64 "\n    %" PRIu64 " bytes in size",
		      cpu, span.offset, span.size);
	if (tc_reader_format(reader).compression != TC_COMPRESSION_NONE)
		pages = tc_pages_open(reader, buffer, cpu, &ignored);
	if (pages)
		tc_buf_printf(out, " (%" PRIu64 " uncompressed)",
			      tc_pages_count(pages) * tc_reader_buffer(reader, buffer)->page_size);
	tc_buf_add_char(out, '\n');
	tc_pages_free(pages);
}

void describe_written_file(const char *path)
{
	TC_AUTO_BUF struct tc_buf out = { 0 };
	struct tc_error ignored;
	struct tc_reader *reader = tc_reader_open(path, &ignored);

	for (size_t buffer = 0; reader && buffer < tc_reader_buffer_count(reader); buffer++) {
		const struct tc_buffer_info *info = tc_reader_buffer(reader, buffer);

		if (buffer) {
			tc_buf_add_text(&out, "\nBuffer: ");
			tc_add_printable(&out, info->name, strlen(info->name));
			tc_buf_add_text(&out, "\n\n");
		}
		for (uint32_t cpu = 0; cpu < info->cpus && !tc_reader_is_text(reader, buffer);
		     cpu++)
			describe_cpu(reader, buffer, cpu, &out);
	}
	fputs(tc_buf_text(&out), stderr);
	tc_reader_free(reader);
}

#include "base/metadata.h"

#include "base/bytes.h"

void tc_metadata_free(struct tc_metadata *meta)
{
	for (size_t i = 0; i < meta->formats.count; i++) {
		free(meta->formats.items[i].system);
		tc_buf_free(&meta->formats.items[i].text);
	}
	for (size_t i = 0; i < meta->options.count; i++)
		tc_buf_free(&meta->options.items[i].payload);
	for (size_t i = 0; i < TC_PART_COUNT; i++)
		tc_buf_free(&meta->parts[i]);
	free(meta->formats.items);
	free(meta->options.items);
	*meta = (struct tc_metadata){ 0 };
}

const struct tc_buf *tc_metadata_part(struct tc_metadata *meta, enum tc_part part,
				      struct tc_error *err)
{
	struct tc_buf *bytes = &meta->parts[part];

	if (meta->deferred & 1U << part) {
		if (meta->load(meta->load_context, part, bytes, err)) {
			tc_buf_free(bytes);
			return NULL;
		}
		meta->deferred &= ~(1U << part);
	}
	return bytes;
}

int tc_metadata_add_format(struct tc_metadata *meta, const char *system, const char *text,
			   size_t size, struct tc_error *err)
{
	TC_AUTO_FREE char *name = strdup(system);
	struct tc_format_text *format = name ? TC_PUSH(&meta->formats) : NULL;

	if (!format)
		return tc_fail_memory(err);
	format->system = TC_TAKE(name);
	tc_buf_add(&format->text, text, size);
	return tc_buf_check(&format->text, err);
}

bool tc_metadata_has_system(const struct tc_metadata *meta, const char *system)
{
	for (size_t i = 0; i < meta->formats.count; i++)
		if (strcmp(meta->formats.items[i].system, system) == 0)
			return true;
	return false;
}

int tc_metadata_add_option(struct tc_metadata *meta, uint16_t id, const void *payload, size_t size,
			   struct tc_error *err)
{
	struct tc_option *option = TC_PUSH(&meta->options);

	if (!option)
		return tc_fail_memory(err);
	option->id = id;
	tc_buf_add(&option->payload, payload, size);
	return tc_buf_check(&option->payload, err);
}

int tc_metadata_add_text_option(struct tc_metadata *meta, uint16_t id, const char *text,
				struct tc_error *err)
{
	return tc_metadata_add_option(meta, id, text, strlen(text) + 1, err);
}

void tc_metadata_remove_options(struct tc_metadata *meta, uint16_t id)
{
	size_t kept = 0;

	for (size_t i = 0; i < meta->options.count; i++) {
		if (meta->options.items[i].id == id)
			tc_buf_free(&meta->options.items[i].payload);
		else
			meta->options.items[kept++] = meta->options.items[i];
	}
	meta->options.count = kept;
}

const struct tc_buf *tc_metadata_option(const struct tc_metadata *meta, uint16_t id)
{
	for (size_t i = meta->options.count; i--;)
		if (meta->options.items[i].id == id)
			return &meta->options.items[i].payload;
	return NULL;
}

uint64_t tc_metadata_trace_id(const struct tc_metadata *meta)
{
	const struct tc_buf *id = tc_metadata_option(meta, TC_OPTION_TRACEID);

	return id && id->size >= sizeof(uint64_t) ? tc_load64(id->data, meta->big_endian) : 0;
}

uint8_t tc_metadata_kernel_long_size(const struct tc_metadata *meta)
{
	const char *commit = strstr(tc_buf_text(&meta->parts[TC_PART_HEADER_PAGE]), " commit;");
	const char *size = commit ? strstr(commit, "size:") : NULL;

	if (!size)
		return meta->long_size == 4 ? 4 : 8;
	return size[strlen("size:")] == '4' ? 4 : 8;
}

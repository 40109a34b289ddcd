#include "syscalls/label.h"

#include "base/text.h"

/* Relative steps can pile up without end; a path this long is of no use to a reader. */
#define LONGEST_RESOLVED (16 * TC_KIB)

static bool is_plain(char c)
{
	return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

void tc_add_escaped(struct tc_buf *out, const char *text, size_t size)
{
	static const char special[] = "\"\\\n\t", letters[] = "\"\\nt";

	for (size_t at = 0, run; at < size; at += run) {
		const char *escape = memchr(special, text[at], sizeof(special) - 1);

		run = 1;
		if (escape) {
			tc_buf_add_char(out, '\\');
			tc_buf_add_char(out, letters[escape - special]);
			continue;
		}
		while (at + run < size && !memchr(special, text[at + run], sizeof(special) - 1))
			run++;
		tc_add_printable(out, text + at, run);
	}
}

static struct tc_label *copy(const char *text, size_t size)
{
	struct tc_label *label = malloc(sizeof(*label) + TC_MAX(size + 1, TC_SHORT_LABEL));

	if (label) {
		*label = (struct tc_label){ .references = 1, .size = size };
		memcpy(label->text, text, size);
		label->text[size] = '\0';
	}
	return label;
}

struct tc_label *tc_label_of_escaped(const struct tc_buf *text)
{
	return text->failed ? NULL : copy(tc_buf_text(text), text->size);
}

struct tc_label *tc_label_new(const char *text, size_t size)
{
	TC_AUTO_BUF struct tc_buf escaped = { 0 };
	size_t plain = 0;

	while (plain < size && is_plain(text[plain]))
		plain++;
	if (plain == size)
		return copy(text, size);
	tc_add_escaped(&escaped, text, size);
	return tc_label_of_escaped(&escaped);
}

/* ".." stays: after a symbolic link it does not lead to the step before. */
static void add_steps(struct tc_buf *out, const char *path)
{
	for (size_t size; *(path += strspn(path, "/")); path += size) {
		size = strcspn(path, "/");
		if (size == 1 && *path == '.')
			continue;
		tc_buf_add_char(out, '/');
		tc_buf_add(out, path, size);
	}
}

struct tc_label *tc_label_resolve(const struct tc_label *folder, struct tc_label *path)
{
	TC_AUTO_BUF struct tc_buf whole = { 0 };

	if (!path)
		return NULL;
	if (path->text[0] != '/') {
		if (!folder || folder->text[0] != '/')
			return tc_label_share(path);
		add_steps(&whole, folder->text);
	}
	add_steps(&whole, path->text);
	if (!whole.size)
		tc_buf_add_char(&whole, '/');
	return whole.size > LONGEST_RESOLVED ? NULL : tc_label_of_escaped(&whole);
}

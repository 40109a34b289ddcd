/* A path or an address, escaped for output and shared by count. NULL stands for "not known". */
#pragma once

#include "base/buf.h"

/* Most labels are shorter than this, and a copy of a fixed size needs no call. */
#define TC_SHORT_LABEL 32

struct tc_label {
	size_t references;
	size_t size;
	char text[]; /* at least TC_SHORT_LABEL bytes */
};

/* Appends TEXT on one line, with quotes, backslashes, controls and stray bytes escaped. */
void tc_add_escaped(struct tc_buf *out, const char *text, size_t size);

/* Each gives the caller a reference, or NULL. This escapes TEXT. */
struct tc_label *tc_label_new(const char *text, size_t size);
/* TEXT is escaped already. */
struct tc_label *tc_label_of_escaped(const struct tc_buf *text);
/* PATH as seen from FOLDER, which may be NULL, without the steps that lead nowhere. */
struct tc_label *tc_label_resolve(const struct tc_label *folder, struct tc_label *path);

static inline struct tc_label *tc_label_share(struct tc_label *label)
{
	if (label)
		label->references++;
	return label;
}

static inline void tc_label_release(struct tc_label *label)
{
	if (label && !--label->references)
		free(label);
}

/* Takes over the reference to LABEL. */
static inline void tc_label_replace(struct tc_label **place, struct tc_label *label)
{
	tc_label_release(*place);
	*place = label;
}

static inline void tc_add_label(struct tc_buf *out, const struct tc_label *label)
{
	if (label->size <= TC_SHORT_LABEL && tc_buf_reserve(out, TC_SHORT_LABEL)) {
		memcpy(out->data + out->size, label->text, TC_SHORT_LABEL);
		out->size += label->size;
	} else {
		tc_buf_add(out, label->text, label->size);
	}
}

#include "export/flame.h"

#include <inttypes.h>

#include "base/hash.h"
#include "export/assets.h"
#include "export/quote.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define HEADER 44
#define FOOTER 30
#define CHARACTER_WIDTH 7.3
/* Narrower frames are left out, which bounds the picture's size. */
#define NARROWEST_SHARE 20000

static void fold(const struct tc_node *node, struct tc_buf *path, struct tc_buf *out)
{
	TC_AUTO_BUF struct tc_buf scratch = { 0 };
	const struct tc_bytes name = tc_clean_text(tc_text_bytes(node->note), &scratch);
	const size_t outer = path->size;

	tc_buf_add_text(path, outer ? ";" : "");
	for (uint32_t i = 0; i < name.size; i++) {
		if (name.data[i] == ';' || name.data[i] == '\n')
			tc_buf_printf(path, "\\x%02x", name.data[i]);
		else
			tc_buf_add_char(path, (char)name.data[i]);
	}
	if (node->tally.count)
		tc_buf_printf(out, "%s %" PRIu64 "\n", tc_buf_text(path), node->tally.count);
	for (const struct tc_node *child = node->first_child; child; child = child->next_sibling)
		fold(child, path, out);
	path->size = outer;
}

void tc_flame_folded(const struct tc_flame *flame, struct tc_buf *out)
{
	TC_AUTO_BUF struct tc_buf path = { 0 };

	for (const struct tc_node *task = flame->root->first_child; task; task = task->next_sibling)
		fold(task, &path, out);
	out->failed |= path.failed;
}

static const char style[] = "text { font: 12px monospace; fill: #111 }\n"
			    "#heading { font: bold 15px sans-serif }\n"
			    "#frames g, .button { cursor: pointer }\n"
			    "#frames g:hover rect { stroke: #111 }\n"
			    ".button { fill: #0b57d0 }\n"
			    ".found rect { fill: #d96be8 }\n"
			    ".below { opacity: 0.5 }\n";

struct picture {
	const struct tc_flame *flame;
	const struct tc_flame_painter *painter;
	unsigned rows;
	struct tc_buf *out;
};

static bool is_drawn(const struct tc_flame *flame, const struct tc_node *node)
{
	return node->tally.total > flame->root->tally.total / NARROWEST_SHARE;
}

static unsigned count_rows(const struct tc_flame *flame, const struct tc_node *node)
{
	unsigned above = 0;

	for (const struct tc_node *child = node->first_child; child; child = child->next_sibling) {
		const unsigned rows = is_drawn(flame, child) ? count_rows(flame, child) : 0;

		above = TC_MAX(above, rows);
	}
	return above + 1;
}

/* A name has one colour everywhere: warm for work, cool for waiting. */
static void colour_by_name(const void *context, const struct tc_node *node, struct tc_buf *out)
{
	const struct tc_flame *flame = context;
	const unsigned first_hue = flame->weight == TC_FLAME_OFF_CPU ? 185 : 8;
	const unsigned hash = (unsigned)tc_hash(0, node->note, strlen(node->note));

	tc_buf_printf(out, "hsl(%u,85%%,%u%%)", first_hue + hash % 42, 60 + hash / 42 % 14);
}

static void describe_weight(const void *context, const struct tc_node *node, struct tc_buf *out)
{
	const struct tc_flame *flame = context;

	tc_buf_printf(out, "%" PRIu64 " ", node->tally.total);
	tc_quote_markup(out, tc_text_bytes(flame->unit));
	tc_buf_printf(out, ", %.2f%%",
		      100 * ((double)node->tally.total / (double)flame->root->tally.total));
}

/* The script fits labels again on each zoom; these are for viewers that run no script. */
static void add_label(struct tc_buf *out, const char *name, double width)
{
	const size_t fits = width > 6 ? (size_t)((width - 6) / CHARACTER_WIDTH) : 0;
	struct tc_bytes label = tc_text_bytes(name);
	const bool cut = label.size > fits;

	if (cut && fits < 3)
		return;
	label.size = cut ? (uint32_t)fits - 1 : label.size;
	tc_quote_markup(out, label);
	tc_buf_add_text(out, cut ? "&#8230;" : "");
}

static void draw(const struct picture *picture, const struct tc_node *node, uint64_t start,
		 unsigned row)
{
	const struct tc_flame *flame = picture->flame;
	const struct tc_flame_painter *painter = picture->painter;
	const double all = (double)flame->root->tally.total,
		     share = (double)node->tally.total / all;
	const double x = MARGIN + (double)start / all * (WIDTH - 2 * MARGIN),
		     width = share * (WIDTH - 2 * MARGIN);
	const unsigned y = HEADER + (picture->rows - 1 - row) * ROW;
	struct tc_buf *out = picture->out;

	tc_buf_printf(out, "<g data-start=\"%" PRIu64 "\" data-weight=\"%" PRIu64 "\" data-name=\"",
		      start, node->tally.total);
	tc_quote_markup(out, tc_text_bytes(node->note));
	tc_buf_add_text(out, "\"><title>");
	tc_quote_markup(out, tc_text_bytes(node->note));
	tc_buf_add_text(out, " (");
	painter->describe(painter->context, node, out);
	tc_buf_add_text(out, ")</title>");
	tc_buf_printf(out, "<rect x=\"%.2f\" y=\"%u\" width=\"%.2f\" height=\"%d\"", x, y, width,
		      ROW - 1);
	tc_buf_add_text(out, " fill=\"");
	painter->colour(painter->context, node, out);
	tc_buf_printf(out, "\"/><text x=\"%.2f\" y=\"%u\">", x + 3, y + 12);
	add_label(out, node->note, width);
	tc_buf_add_text(out, "</text></g>\n");

	for (const struct tc_node *child = node->first_child; child; child = child->next_sibling) {
		if (is_drawn(flame, child))
			draw(picture, child, start, row + 1);
		start += child->tally.total;
	}
}

void tc_flame_painted_svg(const struct tc_flame *flame, const char *title,
			  const struct tc_flame_painter *painter, struct tc_buf *out)
{
	static const char *const subjects[TC_FLAME_WEIGHTS] = {
		"", "time in functions", "stack traces", "time off CPU", "CPU samples", "wall time"
	};
	const struct picture picture = { flame, painter, count_rows(flame, flame->root), out };
	const unsigned height = HEADER + picture.rows * ROW + FOOTER;

	tc_buf_printf(out,
		      "<?xml version='1.0' encoding='UTF-8'?>\n"
		      "<svg xmlns='http://www.w3.org/2000/svg'\n"
		      " width='%d' height='%u' viewBox='0 0 %d %u'>\n"
		      "<style>\n%s</style>\n"
		      "<rect width='100%%' height='100%%' fill='#fcfcfa'/>\n"
		      "<text id='heading' x='%d' y='26'>",
		      WIDTH, height, WIDTH, height, style, MARGIN);
	tc_quote_markup(out, tc_text_bytes(title));
	tc_buf_printf(out,
		      ": %s</text>\n"
		      "<text id='reset' class='button' x='%d' y='26' text-anchor='end'/>\n"
		      "<text id='search' class='button' x='%d' y='26' text-anchor='end'/>\n"
		      "<text id='status' x='%d' y='%u'/>\n"
		      "<g id='frames'>\n",
		      subjects[flame->weight], WIDTH - 110, WIDTH - MARGIN, MARGIN, height - 10);
	draw(&picture, flame->root, 0, 0);
	tc_buf_printf(out, "</g>\n<script><![CDATA[\n%s]]></script>\n</svg>\n",
		      tc_asset_flame_script);
}

void tc_flame_svg(const struct tc_flame *flame, const char *title, struct tc_buf *out)
{
	tc_flame_painted_svg(flame, title,
			     &(struct tc_flame_painter){ flame, describe_weight, colour_by_name },
			     out);
}

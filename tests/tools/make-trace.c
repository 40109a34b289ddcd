/*
 * make-trace [-o FILE] [--big-endian] [--long 4|8] [--page-size N] [--cpus N] [--file-version N]
 *            [--compression NAME] [LINE...]
 *
 * Writes a trace from the lines given, or else from those on standard input:
 *
 *   CPU SECONDS PID EVENT FIELD=VALUE...   one event; support/trace_builder.h lists the kinds
 *   numbers COUNT                          numbered events on each CPU in turn
 *   lost CPU COUNT                         before that CPU's next event; -1 has no count
 *   buffer NAME [CLOCK]                    where the following lines go; '' is the top buffer
 *   define SYSTEM NAME FIELDS PRINT_FMT
 *   task PID NAME | symbol ADDRESS NAME | printk ADDRESS TEXT | option ID TEXT | latency TEXT
 *   btf FILE | modules FILE
 *   losses CPU IN_KERNEL ON_THE_WAY        the recorder's count for the current buffer
 *
 * Single quotes keep a word as it is. Outside them, \n is a newline and \e an escape.
 */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>

#include "base/io.h"
#include "base/losses.h"
#include "base/text.h"
#include "support/trace_builder.h"
#include "support/trace_kinds.h"

#define MAX_WORDS 64

struct script {
	struct trace_builder *trace;
	char buffer[256];
	struct tc_buf losses;
};

static size_t split_words(char *line, const char *words[static MAX_WORDS])
{
	size_t count = 0;

	while (*(line += strspn(line, " \t")) && count + 1 < MAX_WORDS) {
		bool quoted = false;
		char *to = line;

		words[count++] = to;
		for (; *line && (quoted || *line != ' '); line++) {
			if (*line == '\'')
				quoted = !quoted;
			else if (!quoted && *line == '\\' && (line[1] == 'n' || line[1] == 'e'))
				*to++ = *++line == 'n' ? '\n' : '\033';
			else
				*to++ = *line;
		}
		line += *line != '\0';
		*to = '\0';
	}
	words[count] = NULL;
	return count;
}

static uint64_t number(const char *word)
{
	char *end;
	const uint64_t value = strtoull(word, &end, 0);

	if (end == word || *end)
		trace_abort("'%s' is not a number", word);
	return value;
}

static void run_line(struct script *script, char *line)
{
	struct trace_builder *trace = script->trace;
	const char *word[MAX_WORDS];
	const size_t count = split_words(line, word);
	struct tc_error err;
	uint64_t time;

#define IS(name, words) (count == (words) && strcmp(word[0], name) == 0)
	if (!count || word[0][0] == '#')
		return;
	if (IS("numbers", 2)) {
		trace_numbers(trace, number(word[1]));
	} else if (IS("lost", 3)) {
		trace_lose(trace, number(word[1]), (int64_t)number(word[2]));
	} else if (IS("buffer", 2) || IS("buffer", 3)) {
		trace_buffer(trace, word[1], word[2]);
		snprintf(script->buffer, sizeof(script->buffer), "%s", word[1]);
	} else if (IS("define", 5)) {
		trace_define(trace, word[1], word[2], word[3], word[4]);
	} else if (IS("task", 3)) {
		trace_task(trace, (int)number(word[1]), word[2]);
	} else if (IS("symbol", 3)) {
		trace_symbol(trace, number(word[1]), word[2]);
	} else if (IS("printk", 3)) {
		trace_printk_format(trace, number(word[1]), word[2]);
	} else if (IS("option", 3)) {
		tc_metadata_add_text_option(trace_metadata(trace), number(word[1]), word[2], &err);
	} else if (IS("btf", 2) || IS("modules", 2)) {
		struct tc_buf *part =
			&trace_metadata(trace)
				 ->parts[*word[0] == 'b' ? TC_PART_BTF : TC_PART_MODULES];

		if (tc_read_file(AT_FDCWD, word[1], TC_GIB, part, &err))
			trace_abort("%s", err.message);
	} else if (IS("latency", 2)) {
		trace_text(trace, word[1]);
	} else if (IS("losses", 4)) {
		tc_loss_encode(&(struct tc_loss){ script->buffer, number(word[1]), number(word[2]),
						  number(word[3]) },
			       trace_metadata(trace)->big_endian, &script->losses);
	} else if (count >= 4 && tc_parse_seconds(word[1], &time)) {
		trace_event_list(trace,
				 (struct trace_when){ number(word[0]), time, (int)number(word[2]) },
				 word[3], &word[4]);
	} else {
		trace_abort("a line that starts with '%s' and has %zu words", word[0], count);
	}
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "big-endian", no_argument, NULL, 'b' },
		{ "long", required_argument, NULL, 'l' },
		{ "page-size", required_argument, NULL, 'p' },
		{ "cpus", required_argument, NULL, 'c' },
		{ "file-version", required_argument, NULL, 'v' },
		{ "compression", required_argument, NULL, 'z' },
		{ 0 },
	};
	const char *output = "trace.dat", *compression = NULL;
	TC_AUTO_FREE char *line = NULL;
	struct trace_shape shape = { 0 };
	struct script script = { 0 };
	struct tc_file_format format;
	struct tc_error err;
	unsigned version = 0;
	size_t room = 0;

	for (int id; (id = getopt_long(argc, argv, "o:", options, NULL)) != -1;) {
		switch (id) {
		case 'o':
			output = optarg;
			break;
		case 'b':
			shape.big_endian = true;
			break;
		case 'l':
			shape.long_size = number(optarg);
			break;
		case 'p':
			shape.page_size = number(optarg);
			break;
		case 'c':
			shape.cpus = number(optarg);
			break;
		case 'v':
			version = number(optarg);
			break;
		case 'z':
			compression = optarg;
			break;
		default:
			return 2;
		}
	}
	if (tc_file_format_choose(&format, version, compression, &err))
		trace_abort("%s", err.message);
	script.trace = trace_new(shape);
	for (int i = optind; i < argc; i++)
		run_line(&script, argv[i]);
	while (optind == argc && getline(&line, &room, stdin) > 0) {
		line[strcspn(line, "\r\n")] = '\0';
		run_line(&script, line);
	}
	if (script.losses.size)
		tc_metadata_add_option(trace_metadata(script.trace), TC_OPTION_LOSSES,
				       script.losses.data, script.losses.size, &err);
	trace_write(script.trace, output, format);
	tc_buf_free(&script.losses);
	trace_free(script.trace);
	return 0;
}

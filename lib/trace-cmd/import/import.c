#include "import/import.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include "base/io.h"
#include "container/scan.h"
#include "import/kind.h"
#include "import/perf/perf.h"
#include "import/text/text.h"
#include "import/unpack.h"

/* A gzip file in a zip archive takes two. */
#define MOST_WRAPPINGS 3
#define STANDARD_INPUT "/dev/stdin"

/* The input as it stands after each step, until it is a trace.dat. */
struct input {
	int fd;
	enum tc_input_kind kind;
	struct tc_first_damage *damage;
	char *start; /* its first bytes; there is room for TC_SNIFF_SIZE */
	struct tc_unpacked_parts parts;
};

static void close_input(struct input *input)
{
	tc_close(&input->fd);
	free(input->start);
	tc_scratch_close(&input->parts.all);
	free(input->parts.sizes.items);
}

const char *tc_input_path(const char *path)
{
	return strcmp(path, "-") == 0 ? STANDARD_INPUT : path;
}

static int sniff(struct input *input, struct tc_error *err)
{
	const ssize_t size = tc_pread_all(input->fd, input->start, TC_SNIFF_SIZE, 0);

	if (size < 0)
		return tc_fail_errno(err, "cannot read it");
	input->kind = tc_input_kind(input->start, (size_t)size);
	return 0;
}

static int go_on_with(struct input *input, struct tc_scratch *next, struct tc_error *err)
{
	tc_close(&input->fd);
	input->fd = tc_take_fd(&next->fd);
	return sniff(input, err);
}

/* The descriptor may be one that does not block, or a FIFO that has had no writer yet. */
static ssize_t fill(int fd, char *block)
{
	size_t filled = 0;

	while (filled < TC_SNIFF_SIZE) {
		ssize_t size = poll(&(struct pollfd){ fd, POLLIN }, 1, -1);

		if (size > 0)
			size = read(fd, block + filled, TC_SNIFF_SIZE - filled);
		if (!size)
			break;
		if (size < 0 && errno != EINTR && errno != EAGAIN)
			return -1;
		filled += (size_t)TC_MAX(size, 0);
	}
	return (ssize_t)filled;
}

/* Every reader goes back and forth. Of something that is no trace, the start is enough. */
static int save_stream(struct input *input, struct tc_error *err)
{
	TC_AUTO_SCRATCH(saved);
	ssize_t size;

	do {
		size = fill(input->fd, input->start);
		if (size < 0)
			return tc_fail_errno(err, "cannot read it");
		if (!saved.size)
			input->kind = tc_input_kind(input->start, (size_t)size);
		if (tc_scratch_write(&saved, input->start, (size_t)size, err))
			return -1;
	} while (size == TC_SNIFF_SIZE && input->kind != TC_KIND_OTHER);
	return go_on_with(input, &saved, err);
}

static int make_seekable(struct input *input, struct tc_error *err)
{
	struct stat status;

	if (fstat(input->fd, &status))
		return tc_fail_errno(err, "cannot examine it");
	if (isatty(input->fd)) {
		tc_error_set(err, ENOTTY, "this is a terminal, not a trace");
		return tc_hint(err, "Pipe a trace in, or name one with -i.");
	}
	if (S_ISDIR(status.st_mode)) {
		input->kind = tc_is_perf_folder(input->fd) ? TC_KIND_PERF_DATA : TC_KIND_OTHER;
		return 0;
	}
	/* The kernel's own files, such as `trace`, claim to be empty. */
	if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
	    (S_ISREG(status.st_mode) && (!status.st_size || lseek(input->fd, 0, SEEK_CUR))))
		return save_stream(input, err);
	return S_ISREG(status.st_mode) ? sniff(input, err) : 0;
}

static int unwrap(struct input *input, struct tc_error *err)
{
	for (int wrappings = 0; input->kind == TC_KIND_PACKED; wrappings++) {
		TC_AUTO_SCRATCH(plain);

		if (wrappings == MOST_WRAPPINGS) {
			tc_error_set(err, ELOOP, "it is packed more than %d times over",
				     MOST_WRAPPINGS);
			return tc_hint(err, "If you trust it, unpack it first.");
		}
		if (tc_unpack(input->fd, &plain, &input->parts, input->damage, err) ||
		    go_on_with(input, &plain, err))
			return -1;
	}
	return 0;
}

static int translate(struct input *input, const struct tc_import_options *options,
		     struct tc_error *err)
{
	TC_AUTO(tc_import_free) struct tc_import import = { .log = options->log };
	TC_AUTO_SCRATCH(trace);

	if (input->kind != TC_KIND_TEXT && input->kind != TC_KIND_PERF_DATA)
		return 0;
	if (input->kind == TC_KIND_TEXT
		    ? tc_import_text(&import, input->fd, err)
		    : tc_import_perf(&import, input->fd, &input->parts, options->kallsyms, err))
		return -1;
	if (import.damage.met)
		tc_note_damage(input->damage, &import.damage.error);
	return tc_import_finish(&import, &trace, err) ? -1 : go_on_with(input, &trace, err);
}

static void tell_notes(struct tc_reader *reader, const struct tc_log *log)
{
	const struct tc_metadata *meta = tc_reader_metadata(reader);

	for (size_t i = 0; i < meta->options.count; i++)
		if (meta->options.items[i].id == TC_OPTION_IMPORT_NOTE)
			tc_warn(log, "%s: %s", tc_reader_name(reader),
				tc_buf_text(&meta->options.items[i].payload));
}

static int open_path(const char *path, struct tc_error *err)
{
	int fd;

	if (strcmp(path, STANDARD_INPUT) != 0)
		return tc_open_trace(path, err);
	fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	return fd < 0 ? tc_fail_errno(err, "cannot read standard input") : fd;
}

/* Where the packing broke off, that is the cause of whatever else went wrong. */
static void blame(const struct tc_first_damage *damage, const char *name, struct tc_error *err)
{
	if (tc_check_damage(damage, err))
		tc_error_prefix(err, "%s", name);
}

int tc_import_file(const char *path, const struct tc_import_options *options,
		   struct tc_first_damage *damage, struct tc_error *err)
{
	const char *name = tc_input_path(path);
	TC_AUTO(close_input)
	struct input input = { .fd = open_path(name, err), .damage = damage, .parts.all.fd = -1 };

	if (input.fd < 0 || !(input.start = tc_allocate(TC_SNIFF_SIZE, err)))
		return -1;
	if (!make_seekable(&input, err) && !unwrap(&input, err) && !translate(&input, options, err))
		return tc_take_fd(&input.fd);
	tc_error_prefix(err, "%s", name);
	blame(damage, name, err);
	return -1;
}

struct tc_reader *tc_import_open(const char *path, const struct tc_import_options *options,
				 struct tc_error *err)
{
	struct tc_first_damage damage = { 0 };
	TC_AUTO_CLOSE int fd = tc_import_file(path, options, &damage, err);
	struct tc_reader *reader = fd < 0 ? NULL : tc_reader_open_fd(fd, tc_input_path(path), err);

	if (!reader) {
		blame(&damage, tc_input_path(path), err);
		return NULL;
	}
	if (damage.met)
		tc_reader_blame(reader, &damage.error);
	tell_notes(reader, options->log);
	return reader;
}

bool tc_is_trace_folder(const char *path)
{
	TC_AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && tc_is_perf_folder(fd);
}

bool tc_is_foreign_trace(const char *path)
{
	TC_AUTO_FREE char *start = malloc(TC_SNIFF_SIZE);
	TC_AUTO_CLOSE int fd = -1;
	enum tc_input_kind kind;
	struct stat status;
	ssize_t size;

	if (!start || stat(path, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    (fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0 ||
	    (size = tc_read_all(fd, start, TC_SNIFF_SIZE)) < 0)
		return false;
	kind = tc_input_kind(start, (size_t)size);
	return kind == TC_KIND_TEXT ? tc_text_has_events(start, (size_t)size)
				    : kind == TC_KIND_PERF_DATA || kind == TC_KIND_PACKED;
}

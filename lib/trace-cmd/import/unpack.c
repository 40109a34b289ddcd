#include "import/unpack.h"

#include "debuginfo/libraries.h"

#if TC_HAVE_LIBARCHIVE

#include <inttypes.h>
#include <sys/stat.h>

#include "base/text.h"
#include "import/kind.h"
#include "import/text/text.h"

#define MOST_MEMBERS 100000

struct unpacking {
	struct archive *archive;
	uint64_t packed_size;
	uint64_t plain_size; /* of all members so far */
	char *block;	     /* of TC_SNIFF_SIZE bytes */
	size_t filled;
	bool is_broken;
	char *chosen; /* the name of the member that is in the output */
	struct tc_unpacked_parts *parts;
};

static void end_unpacking(struct unpacking *unpacking)
{
	if (unpacking->archive)
		tc_libarchive.read_free(unpacking->archive);
	free(unpacking->block);
	free(unpacking->chosen);
}

static int fail_to_unpack(struct unpacking *unpacking, struct tc_error *err)
{
	const char *why = tc_libarchive.error_string(unpacking->archive);

	tc_error_set(err, EBADMSG, "cannot unpack it past byte %" PRIu64 ": %s",
		     unpacking->plain_size, why ? why : "it is damaged or cut short");
	return tc_hint(err, "Fetch or pack the file again.");
}

/* A gzip file has no members, so the format "raw" stands for whatever is no archive. */
static int open_archive(struct unpacking *unpacking, int fd, struct tc_error *err)
{
	struct archive *archive = unpacking->archive = tc_libarchive.read_new();
	struct stat status;

	if (!archive || !(unpacking->block = malloc(TC_SNIFF_SIZE)))
		return tc_fail_memory(err);
	if (fstat(fd, &status) || lseek(fd, 0, SEEK_SET))
		return tc_fail_errno(err, "cannot read it");
	unpacking->packed_size = (uint64_t)status.st_size;
	tc_libarchive.read_support_filter_gzip(archive);
	tc_libarchive.read_support_filter_xz(archive);
	tc_libarchive.read_support_filter_zstd(archive);
	tc_libarchive.read_support_filter_bzip2(archive);
	tc_libarchive.read_support_filter_lz4(archive);
	tc_libarchive.read_support_format_zip(archive);
	tc_libarchive.read_support_format_tar(archive);
	tc_libarchive.read_support_format_raw(archive);
	if (tc_libarchive.read_open_fd(archive, fd, TC_SNIFF_SIZE) < ARCHIVE_WARN)
		return fail_to_unpack(unpacking, err);
	return 0;
}

/* The block is short only at the member's end, or if it broke off. */
static int read_block(struct unpacking *unpacking, struct tc_error *err)
{
	la_ssize_t size = 1;

	for (unpacking->filled = 0; size > 0 && unpacking->filled < TC_SNIFF_SIZE;) {
		size = tc_libarchive.read_data(unpacking->archive,
					       unpacking->block + unpacking->filled,
					       TC_SNIFF_SIZE - unpacking->filled);
		unpacking->filled += (size_t)TC_MAX(size, 0);
	}
	unpacking->is_broken = size < 0;
	unpacking->plain_size += unpacking->filled;
	return tc_check_growth(unpacking->packed_size, unpacking->plain_size, err);
}

/* OUT is NULL to pass the member over, which libarchive would do without a limit. */
static int copy_member(struct unpacking *unpacking, struct tc_scratch *out, struct tc_error *err)
{
	for (;;) {
		if (out && tc_scratch_write(out, unpacking->block, unpacking->filled, err))
			return -1;
		if (unpacking->is_broken || unpacking->filled < TC_SNIFF_SIZE)
			return 0;
		if (read_block(unpacking, err))
			return -1;
	}
}

/* Beside a trace lie notes and logs. A text is taken for a trace if it starts like one. */
enum promise {
	NO_TRACE,
	ANY_TEXT,
	TRACE,
};

static enum promise promise_of(const struct unpacking *unpacking)
{
	const enum tc_input_kind kind = tc_input_kind(unpacking->block, unpacking->filled);

	if (tc_libarchive.format(unpacking->archive) == ARCHIVE_FORMAT_RAW)
		return TRACE;
	if (kind == TC_KIND_TEXT)
		return tc_text_has_events(unpacking->block, unpacking->filled) ? TRACE : ANY_TEXT;
	return kind == TC_KIND_OTHER ? NO_TRACE : TRACE;
}

static int refuse_several(const char *first, const char *second, struct tc_error *err)
{
	tc_error_set(err, EINVAL, "it holds several traces, such as '%.200s' and '%.200s'", first,
		     second);
	return tc_hint(err, "Unpack the one that you want, or pipe it to '-i -'.");
}

static bool is_part(const char *path)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	uint64_t number;

	return tc_starts_with(name, "data.") &&
	       tc_parse_unsigned(name + strlen("data."), 10, &number);
}

static int take_part(struct unpacking *unpacking, struct tc_error *err)
{
	struct tc_unpacked_parts *parts = unpacking->parts;
	const uint64_t start = parts->all.size;

	if (copy_member(unpacking, &parts->all, err))
		return -1;
	if (!TC_PUSH(&parts->sizes))
		return tc_fail_memory(err);
	parts->sizes.items[parts->sizes.count - 1] = parts->all.size - start;
	return 0;
}

static int take_members(struct unpacking *unpacking, struct tc_scratch *out, struct tc_error *err)
{
	enum promise best = NO_TRACE;

	for (size_t members = 0; !unpacking->is_broken; members++) {
		struct archive_entry *entry;
		const int status = tc_libarchive.read_next_header(unpacking->archive, &entry);
		enum promise promise;
		const char *name;

		unpacking->is_broken = status < ARCHIVE_WARN || status == ARCHIVE_RETRY;
		if (status == ARCHIVE_EOF || unpacking->is_broken)
			break;
		if (members == MOST_MEMBERS)
			return tc_fail(err, E2BIG, "it has more than %d members", MOST_MEMBERS);
		if (read_block(unpacking, err))
			return -1;
		name = tc_libarchive.entry_pathname(entry);
		name = name ? name : "?";
		promise = promise_of(unpacking);
		if (promise == NO_TRACE && is_part(name)) {
			if (take_part(unpacking, err))
				return -1;
			continue;
		}
		if (promise == TRACE && best == TRACE)
			return refuse_several(unpacking->chosen, name, err);
		if (promise > best) {
			tc_scratch_close(out);
			free(unpacking->chosen);
			if (!(unpacking->chosen = strdup(name)))
				return tc_fail_memory(err);
		}
		if (copy_member(unpacking, promise > best ? out : NULL, err))
			return -1;
		best = TC_MAX(best, promise);
	}
	return 0;
}

int tc_unpack(int fd, struct tc_scratch *out, struct tc_unpacked_parts *parts,
	      struct tc_first_damage *damage, struct tc_error *err)
{
	TC_AUTO(end_unpacking) struct unpacking unpacking = { .parts = parts };

	if (tc_load_libarchive(err) || open_archive(&unpacking, fd, err) ||
	    take_members(&unpacking, out, err))
		return -1;
	if (unpacking.is_broken) {
		fail_to_unpack(&unpacking, err);
		tc_note_damage(damage, err);
		return out->size ? 0 : -1;
	}
	if (out->size)
		return 0;
	tc_error_set(err, EINVAL, "there is no trace packed in it");
	return tc_hint(err, "A trace is a trace.dat, a perf.data or the kernel's text.");
}

#else

int tc_unpack(TC_UNUSED int fd, TC_UNUSED struct tc_scratch *out,
	      TC_UNUSED struct tc_unpacked_parts *parts, TC_UNUSED struct tc_first_damage *damage,
	      struct tc_error *err)
{
	return tc_load_libarchive(err);
}

#endif

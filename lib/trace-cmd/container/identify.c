#include "container/identify.h"

#define SIGNATURE(bytes) bytes, sizeof(bytes) - 1
#define CONVERT "'trace-cmd convert' makes a trace.dat of it."
#define ATRACE "compressed output of atrace", "Run atrace without -z, or use systrace's HTML page."
#define TO_UTF_8 "Pipe 'iconv -f UTF-16 -t UTF-8' of it to '-i -'."

static const struct {
	const char *start;
	size_t size;
	const char *kind, *remedy;
} others[] = {
	{ SIGNATURE("\x1f\x8b"), "a gzip file", CONVERT },
	{ SIGNATURE("\3757zXZ"), "an xz file", CONVERT },
	{ SIGNATURE("\x28\xb5\x2f\xfd"), "a zstd file", CONVERT },
	{ SIGNATURE("BZh"), "a bzip2 file", CONVERT },
	{ SIGNATURE("PK\3\4"), "a zip archive", CONVERT },
	{ SIGNATURE("PERFILE2"), "a perf.data file", CONVERT },
	{ SIGNATURE("2ELIFREP"), "a perf.data file", CONVERT },
	{ SIGNATURE("\xff\xfe"), "text in UTF-16", TO_UTF_8 },
	{ SIGNATURE("\xfe\xff"), "text in UTF-16", TO_UTF_8 },
	{ SIGNATURE("TRACE:\n\x78"), ATRACE },
	{ SIGNATURE("capturing trace... done\nTRACE:\n\x78"), ATRACE },
	{ SIGNATURE("\177ELF"), "a program", "Name the trace with -i." },
};

static bool is_text(const char *start, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if ((unsigned char)start[i] < ' ' && (!start[i] || !strchr("\t\n\r\033", start[i])))
			return false;
	return true;
}

static int refuse(const char *kind, const char *remedy, struct tc_error *err)
{
	tc_error_set(err, EINVAL, "this is %s, not a trace.dat", kind);
	return tc_hint(err, "%s", remedy);
}

int tc_identify(const struct tc_input *source, struct tc_error *err)
{
	char start[1024] = "";
	const size_t size = (size_t)TC_MIN(sizeof(start) - 1, source->size);

	if (!size)
		return refuse("an empty file", "A recording that died may be left for 'recover'.",
			      err);
	if (!tc_input_read(source, 0, start, size))
		return tc_fail_errno(err, "cannot read it");
	if (memcmp(start, TC_MAGIC, TC_MIN(size, TC_MAGIC_SIZE)) == 0)
		return 0;
	for (size_t i = 0; i < TC_COUNT(others); i++)
		if (memcmp(start, others[i].start, others[i].size) == 0)
			return refuse(others[i].kind, others[i].remedy, err);
	if (!is_text(start, size))
		return refuse("a file of some other kind", "'trace-cmd record' makes one.", err);
	if (strstr(start, "# tracer:") || strstr(start, "cpus=") || strstr(start, " [00"))
		return refuse("a text trace", CONVERT, err);
	return refuse("a text file", "'trace-cmd record' makes one.", err);
}

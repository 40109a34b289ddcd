#include "session/blk_format.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "base/io.h"
#include "base/text.h"

#define LARGEST_BTF (256 * TC_MIB)

/* The places in struct blk_io_trace, and in the blk_io_trace2 that replaced it in Linux 6.19. */
static const struct {
	const char *type, *name;
	struct {
		unsigned int offset, size;
	} in[2];
} fields[] = {
	{ "unsigned short", "common_type", { { 0, 2 }, { 0, 2 } } },
	{ "unsigned char", "common_flags", { { 2, 1 }, { 2, 1 } } },
	{ "unsigned char", "common_preempt_count", { { 3, 1 }, { 3, 1 } } },
	{ "int", "common_pid", { { 4, 4 }, { 4, 4 } } },
	{ "u64", "sector", { { 16, 8 }, { 16, 8 } } },
	{ "u32", "bytes", { { 24, 4 }, { 24, 4 } } },
	{ "unsigned", "action", { { 28, 4 }, { 32, 8 } } },
	{ "u32", "pid", { { 32, 4 }, { 28, 4 } } },
	{ "u32", "device", { { 36, 4 }, { 40, 4 } } },
	{ "u32", "cpu", { { 40, 4 }, { 44, 4 } } },
	{ "u16", "error", { { 44, 2 }, { 48, 2 } } },
	{ "u16", "pdu_len", { { 46, 2 }, { 50, 2 } } },
	{ "u8", "pdu[]", { { 48, 0 }, { 64, 0 } } },
};

static bool has_second_layout(void)
{
	static const char name[] = "blk_io_trace2";
	TC_AUTO_BUF struct tc_buf btf = { 0 };
	struct utsname system = { 0 };
	struct tc_error ignored;

	if (!tc_read_file(AT_FDCWD, "/sys/kernel/btf/vmlinux", LARGEST_BTF, &btf, &ignored))
		return memmem(tc_buf_text(&btf), btf.size, name, sizeof(name));
	uname(&system);
	return strverscmp(system.release, "6.19") >= 0;
}

/* 0 if the ftrace system has no such event. */
static unsigned long id_of(const struct tc_metadata *meta, const char *event)
{
	char start[64];

	snprintf(start, sizeof(start), "name: %s\nID: ", event);
	for (size_t i = 0; i < meta->formats.count; i++) {
		const char *text = tc_buf_text(&meta->formats.items[i].text);

		if (strcmp(meta->formats.items[i].system, "ftrace") == 0 &&
		    tc_starts_with(text, start))
			return strtoul(text + strlen(start), NULL, 10);
	}
	return 0;
}

int tc_add_blk_format(struct tc_metadata *meta, struct tc_error *err)
{
	/* In the kernel's list of types, TRACE_BLK has always followed this one. */
	const unsigned long before = id_of(meta, "user_stack");
	TC_AUTO_BUF struct tc_buf text = { 0 };
	bool layout;

	if (!before || id_of(meta, "blktrace"))
		return 0;
	layout = has_second_layout();
	tc_buf_printf(&text, "name: blktrace\nID: %lu\nformat:\n", before + 1);
	for (size_t i = 0; i < TC_COUNT(fields); i++)
		tc_buf_printf(&text, "\tfield:%s %s;\toffset:%u;\tsize:%u;\tsigned:%d;\n%s",
			      fields[i].type, fields[i].name, fields[i].in[layout].offset,
			      fields[i].in[layout].size, strcmp(fields[i].type, "int") == 0,
			      strcmp(fields[i].name, "common_pid") == 0 ? "\n" : "");
	tc_buf_add_text(&text,
			"\nprint fmt: \"%u,%u action=0x%llx sector=%llu bytes=%u error=%u\", "
			"REC->device >> 20, REC->device & 0xfffff, REC->action, "
			"REC->sector, REC->bytes, REC->error\n");
	if (tc_buf_check(&text, err))
		return -1;
	return tc_metadata_add_format(meta, "ftrace", text.data, text.size, err);
}

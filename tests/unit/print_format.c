/* Print formats on records of every byte order and size of long. The texts are the kernel's. */
#include <setjmp.h>
#include <stdio.h>

#include "event/needs.h"
#include "render/program.h"
#include "support/trace_kinds.h"

#include <cmocka.h>

#define FIELDS                                                                                     \
	"int x; u32 hi; u32 lo; s8 small; u16 half; u64 big; unsigned long ip; long wide; "        \
	"unsigned long fmt; char comm[16]; u8 bytes[28]; u32 words[2]; unsigned long mask[2]; "    \
	"__data_loc char[] name"

static struct shape {
	bool big_endian;
	uint8_t long_size;
} shapes[] = { { false, 8 }, { true, 8 }, { false, 4 }, { true, 4 } };

struct bench {
	struct shape shape;
	struct tc_metadata meta;
	struct trace_kind kind;
	struct tc_catalog *catalog;
	struct tc_format format;
	struct tc_buf record, text;
	struct tc_error err;
	enum tc_style style;
};

/* One enum {RED = 1, BLUE = -2, TWIN = 3}, and another {TWIN = 4}. */
static void add_btf(struct tc_buf *btf, bool big_endian)
{
	static const char names[] = "\0RED\0BLUE\0TWIN";
	const uint32_t types[] = { 0, 0x86000003, 4, 1, 1, 5, -2, 10, 3, 0, 0x06000001, 4, 10, 4 };
	const uint32_t header[] = { 24, 0, sizeof(types), sizeof(types), sizeof(names) };

	tc_buf_add_integer(btf, 0xeb9f, 2, big_endian);
	tc_buf_add(btf, "\1", 2);
	for (size_t i = 0; i < TC_COUNT(header); i++)
		tc_buf_add_integer(btf, header[i], 4, big_endian);
	for (size_t i = 0; i < TC_COUNT(types); i++)
		tc_buf_add_integer(btf, types[i], 4, big_endian);
	tc_buf_add(btf, names, sizeof(names));
}

#define fill(bench, ...)                                                                           \
	kind_encode(&(bench)->kind, (bench)->shape.big_endian, 77,                                 \
		    (const char *const[]){ __VA_ARGS__, NULL }, &(bench)->record)

static void define(struct bench *b, const char *name, const char *fields)
{
	free(b->kind.fields.items);
	b->kind = (struct trace_kind){ 0 };
	kind_define(&b->kind, &b->meta, "test", name, fields, "\"\"");
	tc_format_free(&b->format);
	assert_int_equal(
		tc_format_parse(&b->format, "test",
				tc_buf_text(&b->meta.formats.items[b->meta.formats.count - 1].text),
				b->shape.big_endian, b->shape.long_size, &b->err),
		0);
}

static int set_up(void **state)
{
	struct bench *b = calloc(1, sizeof(*b));

	b->shape = *(struct shape *)*state;
	b->meta.big_endian = b->shape.big_endian;
	b->meta.long_size = b->shape.long_size;
	tc_buf_add_text(&b->meta.parts[TC_PART_KALLSYMS],
			"c1000000 T start\nc1000100 t inside\t[mod]\nc1000180 T "
			"last\t[mod]\nf1000000 T far\n");
	tc_buf_add_text(&b->meta.parts[TC_PART_PRINTK],
			"0xc2000000 : \"constant\"\n"
			"0xc2000100 : \"%c %hd %s|%llx %*d %ps %pI4 %lu%%\\n\"\n");
	add_btf(&b->meta.parts[TC_PART_BTF], b->shape.big_endian);
	b->catalog = tc_catalog_new(&b->meta, NULL, &b->err);
	define(b, "event", FIELDS);
	fill(b, "x=1", "hi=2", "lo=4294967295", "small=-3", "half=65534", "big=0x123456789abcdef0",
	     "ip=0xc1000110", "wide=-2", "fmt=0xc2000000", "comm=a task",
	     "bytes=1,2,3,4,5,6,7,8,9,10,11,12,13,14,171,255", "words=7,4000000000",
	     "mask=0x8000000d,1", "name=text");
	*state = b;
	return 0;
}

static int tear_down(void **state)
{
	struct bench *b = *state;

	tc_catalog_free(b->catalog);
	tc_format_free(&b->format);
	tc_metadata_free(&b->meta);
	tc_buf_free(&b->record);
	tc_buf_free(&b->text);
	free(b->kind.fields.items);
	free(b);
	return 0;
}

/* The text, or the reason why there is none. The record is copied for the sanitizer's sake. */
static const char *print(struct bench *b, const char *print_fmt)
{
	struct tc_program *program =
		tc_program_compile_styled(b->catalog, &b->format, print_fmt, b->style, &b->err);
	TC_AUTO_FREE uint8_t *record = malloc(b->record.size + !b->record.size);

	if (!program)
		return b->err.message;
	memcpy(record, b->record.data, b->record.size);
	b->text.size = 0;
	tc_program_run(program, record, (uint32_t)b->record.size, &b->text);
	tc_program_free(program);
	return tc_buf_text(&b->text);
}

#define EXPECT(wanted, ...) assert_string_equal(print(*state, #__VA_ARGS__), wanted)
#define REFUSE(reason, text) assert_non_null(strstr(print(*state, text), reason))
#define BY_LONG(eight, four) (((struct bench *)*state)->shape.long_size == 8 ? (eight) : (four))
#define BY_ORDER(little, big) (((struct bench *)*state)->shape.big_endian ? (big) : (little))

/* clang-format off */
static void ordinary_c(void **state)
{
	EXPECT("12884901887", "%llu", ((u64)(REC)->hi << 32) + (REC)->lo);
	EXPECT("y 8 +1", "%c %zu %+d", REC->x ? 'y' : 'n', sizeof(u64), REC->x);
	EXPECT("b", "%s", REC->x == 0 ? "a" : REC->x < 2 ? REC->hi ? "b" : "c" : "d");
	EXPECT("14 1 0 0", "%d %d %d %d", 2 + 3 * 4, 1 || 1 / 0, REC->x && !REC->hi, 6 & 3 != 0);
	EXPECT("2 9", "%u %u", REC->hi ?: 9, (REC->hi - 2) ?: 9);
	EXPECT("A\t\"B", "\x41\t\"" "%c", '\102');
	EXPECT("16 2 8 77", "%zu %zu %zu %d", sizeof(REC->comm), sizeof REC->half, sizeof(typeof(REC->big)), REC->ent.pid);
	EXPECT("t task 4000000000 e", "%c %s %u %c", REC->comm[2], &REC->comm[2], REC->words[REC->x], *(__get_str(name) + 1));
	EXPECT("feff 102 201", "%x %x %x", __builtin_bswap16(REC->half), __be16_to_cpup(REC->bytes), __le16_to_cpup(REC->bytes));
	EXPECT(BY_ORDER("4030201", "1020304"), "%x", *(u32 *)REC->bytes);
}

static void signs_and_promotion(void **state)
{
	EXPECT("-3 4294967293 253 fffffffd", "%d %u %d %x", REC->small, REC->small, (u8)REC->small, REC->small);
	EXPECT("1 0 1", "%d %d %d", REC->small < REC->half, REC->small < REC->hi, -1 < 0x7fffffff);
	EXPECT("0 -2 -1 2147483647", "%llu %d %d %u", REC->lo + 1, REC->small >> 1, (int)REC->lo >> 9, REC->lo >> 1);
	EXPECT("-1 -1 -2 -17", "%d %d %d %d", REC->small / 2, REC->small % 2, (short)REC->half, (s8)(REC->big >> 4));
	EXPECT("-16 1 0", "%hhd %d %d", REC->big, (bool)REC->hi, 0x80000000 < 0);
	EXPECT(BY_LONG("8 fffffffffffffffe 1", "4 fffffffe 0"), "%zu %lx %d", sizeof(long), REC->wide, REC->wide < REC->hi);
	EXPECT("-9223372036854775808", "%lld", (s64)(1ULL << 63) / -REC->x);
}

static void statement_expressions(void **state)
{
	EXPECT("1", "%d", ({ int a = (REC->x); typeof(a) b = (128); ((a) < (b) ? (a) : (b)); }));
	EXPECT("10", "%d", ({ u8 a = 250, b; a += 10; if (a > 4) b = 1; else { b = a * 2; } do { b += 2; } while (0); b; }));
	EXPECT("two", "%s", ({ static const char *names[] = { "zero", "one", "two", }; names[REC->hi]; }));
	EXPECT("[l13 q0 bad!]", "[%s]", ({ const char *text = trace_seq_buffer_ptr(p); union kvm_mmu_page_role role; role.word = 0x80d;
		trace_seq_printf(p, "l%u q%u %s", role.level, role.quadrant, role.invalid ? "bad" : ""); trace_seq_printf(p, "!%c", 0); text; }));
	EXPECT("yes disk=a task, -", "%s %s-", str_yes_no(REC->x), nvme_trace_disk_name(p, REC->comm));
	EXPECT("(set_gdt) (arch_7) <> 8:1", "%s %s <%s> %s", xen_hypercall_name(REC->hi), xen_hypercall_name(55), xen_hypercall_name(99), jbd2_dev_to_name(0x800001));
	EXPECT(BY_ORDER("feff", "fffe"), "%x", ntohs(REC->half));
}

static void conversions_as_the_kernel_has_them(void **state)
{
	EXPECT("0x0 0X1F 017 0", "%#x %#X %#o %.0d", 0, 31, 15, 0);
	EXPECT("-0003|   -3|-3   |00001| 1|0x0001", "%05d|%5d|%-5d|%05.3d|% d|%#06x", REC->small, REC->small, REC->small, REC->x, REC->x, REC->x);
	EXPECT("    1|1  |a t|  text|text  |100%", "%*d|%*d|%.*s|%6s|%-6s|100%%", 5, 1, -3, 1, 3, REC->comm, __get_str(name), __get_str(name));
	EXPECT("", "");
	EXPECT("(null) constant", "%s %s", (char *)0, REC->fmt);
	EXPECT("name=text", "name=%.*s", __get_str(name));
	assert_string_equal(print(*state, "\"a=\"%s\", b=\"%d\"\", REC->comm, REC->x"), "a=\"a task\", b=\"1\"");
}

static void pointers_and_symbols(void **state)
{
	struct bench *b = *state;

	EXPECT(BY_LONG("00000000c1000110 0000000000000000", "c1000110 00000000"), "%p %p", REC->ip, NULL);
	EXPECT("inside+0x10/0x80 [mod] inside [mod] start+0x100/0x100", "%pS %ps %pB", REC->ip, REC->ip, REC->ip - 16);
	EXPECT("0x1 0xd0000000 -ENOENT -ENOTSUPP", "%pS %ps %pe %pe", REC->x, 0xd0000000, REC->wide, -524L);
	b->style = TC_STYLE_UPSTREAM;
	EXPECT("0xc1000110 (nil) inside+0x10 inside 0", "%p %p %pS %ps %#x", REC->ip, NULL, REC->ip, REC->ip, 0);
}

static void what_pointers_lead_to(void **state)
{
	EXPECT("01020304-0506-0708-090a-0b0c0d0eabff 04030201-0605-0807-090A-0B0C0D0EABFF", "%pU %pUL", REC->bytes, REC->bytes);
	EXPECT("01:02:03 01 02 0102 01-02|", "%*phC %2ph %*phN %2phD|%*ph", 3, REC->bytes, REC->bytes, 2, REC->bytes, REC->bytes, 0, REC->bytes);
	EXPECT("01-02-03-04-05-06 06:05:04:03:02:01 010203040506", "%pMF %pMR %pm", REC->bytes, REC->bytes, REC->bytes);
	EXPECT("1.2.3.4 001.002.003.004 4.3.2.1 0.0.0.2", "%pI4 %pi4 %pI4l %pI4h", REC->bytes, REC->bytes, REC->bytes, &REC->hi);
	EXPECT("0102:0304:0506:0708:090a:0b0c:0d0e:abff 102:304:506:708:90a:b0c:d0e:abff", "%pI6 %pI6c", REC->bytes, REC->bytes);
	EXPECT("1::1:0:0:1 :: ::ffff:1.2.3.4", "%pI6c %pI6c %pI6c", "\0\1\0\0\0\0\0\0\0\1\0\0\0\0\0\1", "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0", "\0\0\0\0\0\0\0\0\0\0\377\377\1\2\3\4");
	EXPECT("0x123456789abcdef0 00d 0,2-3,31", "%pad %*pb %*pbl", &REC->big, 12, REC->mask, 32, REC->mask);
	EXPECT("\\001\\002 a\\n", "%2pE %*pE", REC->bytes, 2, "a\n");
}

static void socket_addresses(void **state)
{
	struct bench *b = *state;

	fill(b, BY_ORDER("bytes=2,0,0,80,10,0,0,1", "bytes=0,2,0,80,10,0,0,1"));
	EXPECT("10.0.0.1:80 10.0.0.1", "%pISpc %pIS", __get_sockaddr(bytes), REC->bytes);
	fill(b, BY_ORDER("bytes=10,0,1,187,0,0,0,9,254,128,0,0,0,0,0,0,0,0,0,0,0,0,0,1,3,0,0,0",
			 "bytes=0,10,1,187,0,0,0,9,254,128,0,0,0,0,0,0,0,0,0,0,0,0,0,1,0,0,0,3"));
	EXPECT("[fe80::1]:443 [fe80::1]:443/9%3 fe80::1", "%pISpc %pISpsfc %pISc", REC->bytes, REC->bytes, REC->bytes);
	fill(b, "x=0");
	EXPECT("(einval)", "%pISpc", REC->bytes);
}

static void helpers(void **state)
{
	EXPECT("AB|D|0xfff0 <>", "%s <%s>", __print_flags(REC->half, "|", {1, "Z"}, {6, "AB"}, {2, "A"}, {8, "D"}), __print_flags(0, "|", {0, "NONE"}));
	EXPECT("one 0x2 minus", "%s %s %s", __print_symbolic(REC->x, {1, "one"}, {1, "again"}), __print_symbolic(REC->hi, {-1, ((void *)0)}, {2, "after"}), __print_symbolic(REC->small, {-3, "minus"}));
	EXPECT("01 02 0102 {0x7,0xee6b2800} {0x74,0x65,0x78,0x74,0x0}", "%s %s %s %s", __print_hex(REC->bytes, 2), __print_hex_str(REC->bytes, REC->hi), __print_array(REC->words, 2, sizeof(u32)), __print_dynamic_array(name, 1));
	EXPECT(BY_LONG("00000000,00000001,00000000,8000000d", "00000001,8000000d"), "%s", __get_bitmask(mask));
	EXPECT("5 4 {0x7,0xee6b2800}", "%u %zu %s", __get_dynamic_array_len(name), strlen(__get_str(name)), __print_array(REC->words, 1000, 4));
	EXPECT("\n>00000000: 61 20 74                                         a t\n", "%s", __print_hex_dump(">", 2, 16, 1, REC->comm, 3, true));
	EXPECT("lba=16909060 txlen=8 protect=1, -", "%s, %s", scsi_trace_parse_cdb(p, "\x28\x20\1\2\3\4\0\0\x08", 10), scsi_trace_parse_cdb(p, REC->bytes, 6));
}

static void enumerators_come_from_btf_or_not_at_all(void **state)
{
	EXPECT("red blue", "%s %s", __print_symbolic(REC->x, {RED, "red"}), __print_symbolic(REC->wide, {BLUE, "blue"}));
	EXPECT("0x0 0x3", "%s %s", __print_symbolic(0, {ABSENT, "wrong"}), __print_symbolic(3, {TWIN, "wrong"}));
	EXPECT("0x1 two", "%s %s", __print_symbolic(1, {RED, "namesake"}, {ABSENT, "a"}), __print_flags(2, "|", {1 << ABSENT, "a"}, {2, "two"}));
	EXPECT("?(x=1)", "%s", REC->x == ABSENT ? "is" : "is not");
}

static void what_no_file_holds_is_marked(void **state)
{
	EXPECT("page=? pfn=2", "page=%p pfn=%u", ((struct page *)vmemmap_base) + REC->hi, REC->x ? REC->hi : 0);
	EXPECT("?(hi=2) ?(name=text,small=-3)", "%lu %s", (jiffies - REC->hi) / 250, decode(p, __get_str(name), REC->small));
	EXPECT("fine ?(0xc1000110) ?(ip=3238002960)", "%s %s %pd", REC->x ? "fine" : decode(), REC->ip, REC->ip);
	EXPECT("?(x=1) ?(hi=2)", "%d %d", 1 / (REC->x - 1), "a"[REC->hi]);
}
/* clang-format on */

static void long_tables(void **state)
{
	TC_AUTO_BUF struct tc_buf table = { 0 }, format = { 0 };

	for (int i = 199; i >= 0; i--)
		tc_buf_printf(&table, ", { %dULL << 29, \"n%d\" }", i, i);
	tc_buf_printf(&format, "\"%%s %%s\", __print_symbolic_u64(9ULL << 29 %s),",
		      tc_buf_text(&table));
	tc_buf_printf(&format, "__print_flags_u64(255ULL << 29, \"+\" %s)", tc_buf_text(&table));
	assert_string_equal(print(*state, tc_buf_text(&format)), "n9 n199+n56");
}

static void relative_strings(void **state)
{
	struct bench *b = *state;

	define(b, "relative", "u32 text; char rest[8]");
	b->format.fields.items[b->format.common_count].kind = TC_FIELD_REL_LOC;
	fill(b, "text=0x40002", "rest=..abc");
	EXPECT("abc 4", "%s %u", __get_rel_str(text), __get_rel_dynamic_array_len(text));
}

static void add_number(struct bench *b, uint64_t value, size_t size)
{
	tc_buf_fill(&b->record, '\0', -b->record.size % TC_MIN(size, 4));
	tc_buf_add_integer(&b->record, value, size, b->shape.big_endian);
}

static void trace_printk_arguments(void **state)
{
	static const char format[] = "\"%ps: %s\", (void *)REC->ip, REC->fmt";
	struct bench *b = *state;

	define(b, "bprint", "unsigned long ip; unsigned long fmt; char buf[]");
	fill(b, "ip=0xc1000004", "fmt=0xc2000100");
	b->record.size = tc_format_field(&b->format, "buf")->offset;
	add_number(b, 'c', 1);
	add_number(b, -5, 2);
	tc_buf_add_string(&b->record, "word");
	add_number(b, 0x1122334455, 8);
	assert_string_equal(print(b, format), "start: c -5 word|1122334455 ? ? ? ?%\n");
	add_number(b, 3, 4);
	add_number(b, 9, 4);
	add_number(b, 0xc1000000, b->shape.long_size);
	tc_buf_add_string(&b->record, "1.2.3.4");
	add_number(b, 50, b->shape.long_size);
	assert_string_equal(print(b, format),
			    "start: c -5 word|1122334455   9 start 1.2.3.4 50%\n");
}

static void short_records_show_what_they_hold(void **state)
{
	struct bench *b = *state;

	b->record.size = 12;
	EXPECT("1 ? ?", "%d %llx %s", REC->x, REC->big, __get_str(name));
	b->record.size = 0;
	EXPECT("? ?", "%d %s", REC->common_type, REC->comm);
}

static void refuse_repeated(void **state, const char *reason, const char *start, const char *part)
{
	TC_AUTO_BUF struct tc_buf text = { 0 };

	tc_buf_add_text(&text, start);
	for (int i = 0; i < 20000; i++)
		tc_buf_add_text(&text, part);
	REFUSE(reason, tc_buf_text(&text));
}

static void bad_formats_are_refused_with_a_reason(void **state)
{
	REFUSE("a string is never closed", "\"x=%d\001, REC->x");
	REFUSE("has no field y", "\"%d\", REC->y");
	REFUSE("has no argument, at the format's end", "\"%d %d\", REC->x");
	REFUSE("expected ')', before `; 2)`", "\"%d\", (1; 2)");
	REFUSE("helper __print_novel is not known", "\"%s\", __print_novel(REC->x)");
	REFUSE("is not the kernel's", "\"%f\", REC->x");
	REFUSE("loops", "\"%d\", ({ do { } while (1); 0; })");
	REFUSE("expected a format string", "");
	refuse_repeated(state, "nesting is deeper", "\"%d\", ", "(");
	refuse_repeated(state, "nesting is deeper", "\"%d\", (", "{");
	refuse_repeated(state, "operators deep", "\"%d\", ", "REC->x+");
	refuse_repeated(state, "conversions and calls", "\"%d\", ", "f()+0,");
	refuse_repeated(state, "longer than 256 KiB", "\"", "a long, long string");
}

static void needs_are_seen_in_the_text(void **state TC_UNUSED)
{
	assert_int_equal(tc_format_needs("\nprint fmt: \"A_B %p\", REC->a_b, __get_str(c_d)"), 0);
	assert_int_equal(tc_format_needs("\nprint fmt: \"%-9ps\", (gfp_t)1UL"), TC_NEEDS_SYMBOLS);
	assert_int_equal(tc_format_needs("\nprint fmt: \"\", f(REC->a, {RED, \"\"})"),
			 TC_NEEDS_BTF);
}

#define ON_SHAPE(test, index)                                                                      \
	{                                                                                          \
#test " " #index, test, set_up, tear_down, &shapes[index]                          \
	}
#define ON_ALL(test) ON_SHAPE(test, 0), ON_SHAPE(test, 1), ON_SHAPE(test, 2), ON_SHAPE(test, 3)

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_ALL(ordinary_c),
		ON_ALL(signs_and_promotion),
		ON_ALL(statement_expressions),
		ON_ALL(conversions_as_the_kernel_has_them),
		ON_ALL(pointers_and_symbols),
		ON_ALL(what_pointers_lead_to),
		ON_ALL(socket_addresses),
		ON_ALL(helpers),
		ON_ALL(enumerators_come_from_btf_or_not_at_all),
		ON_ALL(what_no_file_holds_is_marked),
		ON_ALL(long_tables),
		ON_ALL(relative_strings),
		ON_ALL(trace_printk_arguments),
		ON_ALL(short_records_show_what_they_hold),
		ON_SHAPE(bad_formats_are_refused_with_a_reason, 0),
		cmocka_unit_test(needs_are_seen_in_the_text),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

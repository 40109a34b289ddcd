/* The function graph tracer's events, as nested calls with their durations. */
#include "support/print.h"

enum {
	OPTION_TAIL,
	OPTION_DEPTH,
	OPTION_NO_VALUE,
	OPTION_DECIMAL,
	OPTION_HEX
};
enum {
	FUNC,
	DEPTH,
	ARGS
};
enum {
	CALLTIME = ARGS,
	RETTIME,
	RETVAL
};
enum {
	NOTE_DURATION,
	NOTE_VALUE
};
enum {
	MARK_RETURNED = 1,
	MARK_HAS_VALUE = 2
};

#define DURATION_COLUMN 13
#define DEEPEST 1024
#define LAST_ERRNO 4095

/* The fields of a return, for the handler of calls. */
struct returns {
	const struct tc_format *format;
	struct tc_binding binding;
};

static const struct tc_handler handlers[];
enum {
	RETURN_HANDLER
};

static void note_return(const struct tc_binding *binding, const struct tc_record *ending,
			struct tc_record *noted)
{
	noted->notes[NOTE_DURATION] =
		number(binding, ending, RETTIME) - number(binding, ending, CALLTIME);
	noted->notes[NOTE_VALUE] = number(binding, ending, RETVAL);
	noted->mark = MARK_RETURNED | (binding->fields[RETVAL] ? MARK_HAS_VALUE : 0);
}

/* A call whose return comes next on its CPU shares one line with it. */
static void note_call(const struct tc_binding *binding, struct tc_record *record)
{
	struct returns *returns = binding->state;
	const bool big_endian = binding->format->big_endian;
	struct tc_bytes peeked;
	const struct tc_format *format = binding->host->peek(binding, &peeked);
	struct tc_record next;

	if (!format || format == binding->format)
		return;
	if (!returns->format &&
	    tc_binding_match(&returns->binding, &handlers[RETURN_HANDLER], format))
		returns->format = format;
	next = (struct tc_record){ .data = peeked.data, .size = peeked.size };
	if (format != returns->format ||
	    number(&returns->binding, &next, FUNC) != number(binding, record, FUNC) ||
	    tc_common_pid(next.data, big_endian) != tc_common_pid(record->data, big_endian))
		return;
	note_return(&returns->binding, &next, record);
	binding->host->drop_peeked(binding);
}

static char overhead_mark(uint64_t duration)
{
	if (duration > TC_NS_PER_SECOND)
		return '$';
	return " +!#"[(duration > 10 * TC_NS_PER_US) + (duration > 100 * TC_NS_PER_US) +
		      (duration > TC_NS_PER_MS)];
}

static char *put_duration(char *start, uint64_t duration)
{
	char *at = start + 2;

	start[0] = overhead_mark(duration);
	at = tc_put_unsigned(at, duration / TC_NS_PER_US);
	if (duration < TC_NS_PER_SECOND) {
		*at++ = '.';
		at = tc_put_digits(at, (uint32_t)(duration % TC_NS_PER_US), 3);
	}
	memcpy(at, " us    ", sizeof(" us    "));
	return TC_MAX(at + 4, start + DURATION_COLUMN);
}

/* Everything up to the function's name. */
static void add_margin(struct tc_buf *out, const struct tc_record *noted, int32_t depth)
{
	static const char blanks[] = "                                ";
	const size_t block = sizeof(blanks) - 1;
	const size_t indent = 2 + 2 * (size_t)TC_MIN(TC_MAX(depth, 0), DEEPEST);
	char *at = tc_buf_reserve(out, 2 * TC_NUMBER_ROOM + indent + block);

	if (!at)
		return;
	memcpy(at, blanks, DURATION_COLUMN);
	at = noted->mark ? put_duration(at, noted->notes[NOTE_DURATION]) : at + DURATION_COLUMN;
	*at++ = '|';
	for (size_t done = 0; done < indent; done += block)
		memcpy(at + done, blanks, block);
	tc_buf_commit(out, at + indent);
}

static void add_value(struct tc_buf *out, const struct tc_binding *binding, uint64_t value)
{
	const int64_t as_signed = tc_sign_extend(value, binding->format->long_size);
	const bool is_error = as_signed < 0 && as_signed >= -LAST_ERRNO;

	if (has_option(binding, OPTION_DECIMAL) || (is_error && !has_option(binding, OPTION_HEX)))
		add_signed(out, " (ret=", (uint64_t)as_signed);
	else
		add_hex(out, " (ret=0x", value);
	tc_buf_add_char(out, ')');
}

static void add_ending(struct tc_buf *out, const struct tc_binding *binding,
		       const struct tc_record *noted, int32_t depth)
{
	if (has_option(binding, OPTION_DEPTH)) {
		add_signed(out, " (", (uint64_t)(int64_t)depth);
		tc_buf_add_char(out, ')');
	}
	if (noted->mark & MARK_HAS_VALUE && !has_option(binding, OPTION_NO_VALUE))
		add_value(out, binding, noted->notes[NOTE_VALUE]);
}

static void print_call(const struct tc_binding *binding, const struct tc_record *record,
		       struct tc_buf *out)
{
	const struct tc_bytes arguments = bytes(binding, record, ARGS);
	const uint64_t function = number(binding, record, FUNC);
	const int32_t depth = (int32_t)number(binding, record, DEPTH);
	uint64_t offset;

	add_margin(out, record, depth);
	if (!add_symbol(out, binding, record, function, &offset))
		tc_add_hex(out, function);
	tc_buf_add_char(out, '(');
	if (arguments.size)
		binding->host->print_arguments(binding, record, function, arguments, out);
	if (record->mark)
		tc_buf_add_text(out, ");");
	else
		tc_buf_add_text(out, ") {");
	add_ending(out, binding, record, depth);
}

static void print_return(const struct tc_binding *binding, const struct tc_record *record,
			 struct tc_buf *out)
{
	const int32_t depth = (int32_t)number(binding, record, DEPTH);
	struct tc_symbol symbol;
	struct tc_record noted;

	note_return(binding, record, &noted);
	add_margin(out, &noted, depth);
	tc_buf_add_char(out, '}');
	if (has_option(binding, OPTION_TAIL) &&
	    binding->host->find_symbol(binding, record, number(binding, record, FUNC), &symbol)) {
		tc_buf_add_text(out, " /* ");
		tc_buf_add(out, symbol.name, symbol.name_size);
		tc_buf_add_text(out, " */");
	}
	add_ending(out, binding, &noted, depth);
}

static const struct tc_handler handlers[] = {
	[RETURN_HANDLER] = { "ftrace",
			     "funcgraph_exit",
			     { "func", "depth", "calltime", "rettime", "?retval" },
			     print_return },
	{ "ftrace",
	  "funcgraph_entry",
	  { "func", "depth", "?args" },
	  print_call,
	  .note = note_call,
	  .state_size = sizeof(struct returns) },
	{ 0 },
};

TC_PLUGIN = {
	.version = TC_PLUGIN_VERSION,
	.name = "function_graph",
	.alias = "fgraph",
	.core = true,
	.options = {
		[OPTION_TAIL] = { "tailprint", "Name the function at its closing brace" },
		[OPTION_DEPTH] = { "depth", "Show the depth of each call" },
		[OPTION_NO_VALUE] = { "retval-skip", "Leave out return values" },
		[OPTION_DECIMAL] = { "retval-dec", "Show every return value in decimal" },
		[OPTION_HEX] = { "retval-hex", "Show every return value in hex" },
	},
	.handlers = handlers,
};

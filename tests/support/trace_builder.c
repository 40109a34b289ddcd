#include "support/trace_builder.h"

#include <fcntl.h>
#include <inttypes.h>

#include "container/writer.h"
#include "ring/builder.h"
#include "support/trace_kinds.h"

#define MAX_BUFFERS 16

#define WAKEUP_FIELDS "char comm[16]; pid_t pid; int prio; int target_cpu"
#define WAKEUP_PRINT                                                                               \
	"\"comm=%s pid=%d prio=%d target_cpu=%03d\", REC->comm, REC->pid, REC->prio, "             \
	"REC->target_cpu"

static const struct {
	const char *system, *name, *fields, *print;
} standard_kinds[] = {
	{ "ftrace", "function", "unsigned long ip; unsigned long parent_ip",
	  "\" %ps <-- %ps\", (void *)REC->ip, (void *)REC->parent_ip" },
	{ "ftrace", "funcgraph_entry", "unsigned long func; int depth",
	  "\"--> %ps (%d)\", (void *)REC->func, REC->depth" },
	{ "ftrace", "funcgraph_exit",
	  "unsigned long func; int depth; unsigned int overrun; unsigned long long calltime; "
	  "unsigned long long rettime",
	  "\"<-- %ps (%d)\", (void *)REC->func, REC->depth" },
	{ "ftrace", "kernel_stack", "int size; unsigned long caller[]",
	  "\"\\t=> %ps\\n\", (void *)REC->caller[0]" },
	{ "ftrace", "print", "unsigned long ip; char buf[]",
	  "\"%ps: %s\", (void *)REC->ip, REC->buf" },
	{ "ftrace", "bputs", "unsigned long ip; const char * str",
	  "\"%ps: %s\", (void *)REC->ip, REC->str" },
	{ "sched", "sched_switch",
	  "char prev_comm[16]; pid_t prev_pid; int prev_prio; long prev_state; char next_comm[16]; "
	  "pid_t next_pid; int next_prio",
	  "\"prev_comm=%s prev_pid=%d prev_prio=%d prev_state=%s ==> next_comm=%s next_pid=%d "
	  "next_prio=%d\", REC->prev_comm, REC->prev_pid, REC->prev_prio, REC->prev_state ? "
	  "__print_flags(REC->prev_state, \"|\", { 1, \"S\" }, { 2, \"D\" }, "
	  "{ 16, \"X\" }, { 128, \"I\" }) : \"R\", "
	  "REC->next_comm, REC->next_pid, REC->next_prio" },
	{ "sched", "sched_waking", WAKEUP_FIELDS, WAKEUP_PRINT },
	{ "sched", "sched_wakeup", WAKEUP_FIELDS, WAKEUP_PRINT },
	{ "test", "number", "u64 seq; u32 cpu", "\"cpu=%u seq=%llu\", REC->cpu, REC->seq" },
};

struct cpu {
	struct tc_buf pages;
	struct tc_page_builder builder; /* its page is NULL between pages */
	int64_t lost;
};

struct trace_builder {
	struct tc_metadata meta;
	TC_ARRAY(struct trace_kind) kinds;
	struct tc_buffer_info buffers[MAX_BUFFERS];
	struct tc_buf texts[MAX_BUFFERS];
	struct cpu *cpus[MAX_BUFFERS];
	size_t buffer_count, current;
	struct tc_strings names;
	uint64_t numbers;
};

static void *allocated(void *memory)
{
	if (!memory)
		trace_abort("out of memory");
	return memory;
}

static void describe_pages(struct tc_metadata *meta)
{
	tc_buf_printf(&meta->parts[TC_PART_HEADER_PAGE],
		      "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
		      "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
		      "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
		      "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:0;\n",
		      meta->long_size, 8 + meta->long_size, meta->page_size - 8 - meta->long_size);
	tc_buf_add_text(&meta->parts[TC_PART_HEADER_EVENT],
			"\ttype_len    :    5 bits\n\ttime_delta  :   27 bits\n");
}

struct trace_builder *trace_new(struct trace_shape shape)
{
	struct trace_builder *trace = allocated(calloc(1, sizeof(*trace)));

	trace->meta = (struct tc_metadata){
		.big_endian = shape.big_endian,
		.long_size = shape.long_size ? shape.long_size : 8,
		.page_size = shape.page_size ? shape.page_size : 4096,
		.cpus = shape.cpus ? shape.cpus : 2,
	};
	describe_pages(&trace->meta);
	for (size_t i = 0; i < TC_COUNT(standard_kinds); i++)
		trace_define(trace, standard_kinds[i].system, standard_kinds[i].name,
			     standard_kinds[i].fields, standard_kinds[i].print);
	trace_buffer(trace, "", NULL);
	return trace;
}

void trace_free(struct trace_builder *trace)
{
	for (size_t i = 0; i < trace->buffer_count; i++) {
		for (uint32_t cpu = 0; cpu < trace->buffers[i].cpus; cpu++)
			tc_buf_free(&trace->cpus[i][cpu].pages);
		free(trace->cpus[i]);
		tc_buf_free(&trace->texts[i]);
	}
	for (size_t i = 0; i < trace->kinds.count; i++)
		free(trace->kinds.items[i].fields.items);
	free(trace->kinds.items);
	tc_strings_free(&trace->names);
	tc_metadata_free(&trace->meta);
	free(trace);
}

struct tc_metadata *trace_metadata(struct trace_builder *trace)
{
	return &trace->meta;
}

void trace_task(struct trace_builder *trace, int pid, const char *name)
{
	tc_buf_printf(&trace->meta.parts[TC_PART_CMDLINES], "%d %s\n", pid, name);
}

void trace_symbol(struct trace_builder *trace, uint64_t address, const char *name)
{
	tc_buf_printf(&trace->meta.parts[TC_PART_KALLSYMS], "%0*" PRIx64 " T %s\n",
		      2 * trace->meta.long_size, address, name);
}

void trace_printk_format(struct trace_builder *trace, uint64_t address, const char *text)
{
	tc_buf_printf(&trace->meta.parts[TC_PART_PRINTK], "0x%" PRIx64 " : \"%s\"\n", address,
		      text);
}

void trace_define(struct trace_builder *trace, const char *system, const char *name,
		  const char *fields, const char *print)
{
	kind_define(allocated(TC_PUSH(&trace->kinds)), &trace->meta, system, name, fields, print);
}

static const char *keep(struct trace_builder *trace, const char *text)
{
	struct tc_error err;

	if (tc_strings_add(&trace->names, text, &err))
		trace_abort("%s", err.message);
	return trace->names.items[trace->names.count - 1];
}

void trace_buffer(struct trace_builder *trace, const char *name, const char *clock)
{
	size_t index = 0;

	while (index < trace->buffer_count && strcmp(trace->buffers[index].name, name) != 0)
		index++;
	if (index == MAX_BUFFERS)
		trace_abort("more than %d buffers", MAX_BUFFERS);
	if (index == trace->buffer_count) {
		trace->buffers[index] =
			(struct tc_buffer_info){ keep(trace, name), "local", trace->meta.page_size,
						 trace->meta.cpus };
		trace->cpus[index] = allocated(calloc(trace->meta.cpus, sizeof(struct cpu)));
		trace->buffer_count++;
	}
	if (clock)
		trace->buffers[index].clock = keep(trace, clock);
	trace->current = index;
}

static struct cpu *cpu_of(struct trace_builder *trace, size_t buffer, uint32_t cpu)
{
	if (buffer >= trace->buffer_count || cpu >= trace->buffers[buffer].cpus)
		trace_abort("there is no CPU %u", cpu);
	return &trace->cpus[buffer][cpu];
}

static void end_page(struct cpu *cpu)
{
	if (!cpu->builder.page)
		return;
	tc_page_builder_end(&cpu->builder);
	cpu->pages.size += cpu->builder.layout.page_size;
	cpu->builder.page = NULL;
}

void trace_record(struct trace_builder *trace, uint32_t cpu, uint64_t time, const void *data,
		  uint32_t size)
{
	const struct tc_page_layout layout = { trace->meta.page_size, trace->meta.long_size,
					       trace->meta.big_endian };
	struct cpu *state = cpu_of(trace, trace->current, cpu);

	if (state->builder.page && tc_page_builder_add(&state->builder, time, data, size))
		return;
	end_page(state);
	tc_page_builder_start(&state->builder, &layout,
			      allocated(tc_buf_reserve(&state->pages, layout.page_size)),
			      state->lost);
	state->lost = 0;
	if (!tc_page_builder_add(&state->builder, time, data, size))
		trace_abort("a record of %u bytes fits no page", size);
}

static const struct trace_kind *kind_named(const struct trace_builder *trace, const char *name)
{
	for (size_t i = trace->kinds.count; i--;)
		if (strcmp(trace->kinds.items[i].name, name) == 0)
			return &trace->kinds.items[i];
	trace_abort("there is no event '%s'", name);
}

void trace_event_list(struct trace_builder *trace, struct trace_when when, const char *name,
		      const char *const *values)
{
	TC_AUTO_BUF struct tc_buf record = { 0 };

	kind_encode(kind_named(trace, name), trace->meta.big_endian, when.pid, values, &record);
	trace_record(trace, when.cpu, when.time, record.data, (uint32_t)record.size);
}

void trace_numbers(struct trace_builder *trace, uint64_t count)
{
	const bool big_endian = trace->meta.big_endian;
	TC_AUTO_BUF struct tc_buf record = { 0 };

	kind_encode(kind_named(trace, "number"), big_endian, 1, (const char *[]){ NULL }, &record);
	for (; count; count--, trace->numbers++) {
		const uint32_t cpu = (uint32_t)(trace->numbers % trace->meta.cpus);

		tc_store(record.data + 8, 8, big_endian, trace->numbers);
		tc_store(record.data + 16, 4, big_endian, cpu);
		trace_record(trace, cpu, TC_NS_PER_SECOND + trace->numbers * TC_NS_PER_US,
			     record.data, (uint32_t)record.size);
	}
}

void trace_lose(struct trace_builder *trace, uint32_t cpu, int64_t count)
{
	struct cpu *state = cpu_of(trace, trace->current, cpu);

	end_page(state);
	state->lost = count;
}

void trace_text(struct trace_builder *trace, const char *text)
{
	tc_buf_add_text(&trace->texts[trace->current], text);
}

size_t trace_buffer_count(const struct trace_builder *trace)
{
	return trace->buffer_count;
}

const struct tc_buffer_info *trace_buffers(const struct trace_builder *trace)
{
	return trace->buffers;
}

const struct tc_buf *trace_pages(struct trace_builder *trace, size_t buffer, uint32_t cpu)
{
	struct cpu *state = cpu_of(trace, buffer, cpu);

	end_page(state);
	return &state->pages;
}

void trace_write_fd(struct trace_builder *trace, int fd, struct tc_file_format format)
{
	const struct tc_writer_plan plan = {
		.format = format,
		.meta = &trace->meta,
		.buffers = trace->buffers,
		.buffer_count = trace->buffer_count,
		.texts = trace->texts,
	};
	struct tc_error err;
	struct tc_writer *writer = tc_writer_start(fd, "the test's trace", &plan, &err);

	for (size_t buffer = 0; writer && buffer < trace->buffer_count; buffer++) {
		for (uint32_t cpu = 0; cpu < trace->buffers[buffer].cpus; cpu++) {
			const struct tc_buf *pages = trace_pages(trace, buffer, cpu);

			if (tc_writer_add_pages(writer, buffer, cpu, pages->data, pages->size,
						&err))
				trace_abort("%s", err.message);
		}
	}
	if (!writer || tc_writer_end(writer, NULL, &err))
		trace_abort("%s", err.message);
	tc_writer_free(writer);
}

void trace_write(struct trace_builder *trace, const char *path, struct tc_file_format format)
{
	TC_AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);

	if (fd < 0)
		trace_abort("cannot create %s: %s", path, strerror(errno));
	trace_write_fd(trace, fd, format);
}

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <stdio.h>
#include <sys/mman.h>

#include "support/syscall_trace.h"

/* Numbers on x86-64. */
enum {
	READ = 0,
	CLOSE = 3,
	LSEEK = 8,
	DUP = 32,
	DUP2 = 33,
	FORK = 57,
	EXECVE = 59,
	FSYNC = 74,
	CHDIR = 80,
	RENAME = 82
};
enum {
	UNLINK = 87,
	OPENAT = 257,
	SETNS = 308,
	CLOSE_RANGE = 436
};

static struct trace_builder *trace;
static struct trace_when now;
static struct tc_view_options options;
static struct tc_error err;

static void begin(const char *machine)
{
	trace = syscall_trace_new((struct trace_shape){ .big_endian = machine && *machine == 's' },
				  "raw_syscalls", machine);
	now = (struct trace_when){ 0, TC_NS_PER_SECOND, 10 };
	options.abi = tc_abi_of_machine(machine);
}

static struct trace_when next(void)
{
	now.time += TC_NS_PER_MS;
	return now;
}

static void enter(long number, const char *arguments)
{
	char id[32], args[160];

	snprintf(id, sizeof(id), "id=%ld", number);
	snprintf(args, sizeof(args), "args=%s", arguments);
	trace_event(trace, next(), "sys_enter", id, args);
}

static void leave(long number, long result)
{
	char id[32], ret[32];

	snprintf(id, sizeof(id), "id=%ld", number);
	snprintf(ret, sizeof(ret), "ret=%ld", result);
	trace_event(trace, next(), "sys_exit", id, ret);
}

static void call(long number, const char *arguments, long result)
{
	enter(number, arguments);
	leave(number, result);
}

static void copy_path(const char *address, const char *path)
{
	trace_event(trace, next(), "path0", "result=4096", address, path);
}

static void open_file(const char *arguments, const char *path, int fd)
{
	enter(OPENAT, arguments);
	copy_path("address=1", path);
	leave(OPENAT, fd);
}

static void select_calls(const char *list)
{
	assert_int_equal(tc_call_selection_add(&options.selection, list, &err), 0);
}

static void view(struct tc_buf *out)
{
	TC_AUTO_CLOSE int fd = memfd_create("trace", 0);

	trace_write_fd(trace, fd, (struct tc_file_format){ .version = 6 });
	assert_true(syscall_view_of(fd, &options, out));
	trace_free(trace);
	tc_call_selection_free(&options.selection);
	options = (struct tc_view_options){ 0 };
}

static void expect_exactly(const char *wanted)
{
	TC_AUTO_BUF struct tc_buf out = { 0 };

	view(&out);
	assert_string_equal(tc_buf_text(&out), wanted);
}

/* Compares what follows each line's task, with runs of spaces as one. */
static void expect(const char *wanted)
{
	TC_AUTO_BUF struct tc_buf out = { 0 }, brief = { 0 };

	view(&out);
	for (const char *at = tc_buf_text(&out), *end; (end = strchr(at, '\n')); at = end + 1) {
		const char *task = memmem(at, end - at, "): ", 3);

		for (at = task ? strchr(task + 3, ' ') + 1 : strstr(at, "LOST"); at <= end; at++)
			if (*at != ' ' || at[-1] != ' ')
				tc_buf_add_char(&brief, *at);
	}
	assert_string_equal(tc_buf_text(&brief), wanted);
}

static void lays_out_lines_as_perf_does(TC_UNUSED void **state)
{
	begin("x86_64");
	enter(READ, "0,0x1000,5");
	now.pid = 11;
	call(CLOSE, "7", -9);
	now.pid = 10;
	leave(READ, 5);
	leave(DUP, 4);
	enter(231, "1");
	expect_exactly("     0.000 (         ): app/10 read(fd: 0, buf: 0x1000, count: 5)          "
		       "                       ...\n"
		       "     1.000 ( 1.000 ms): :11/11 close(fd: 7)                                "
		       "                          = -1 EBADF (Bad file descriptor)\n"
		       "     0.000 ( 3.000 ms): app/10  ... [continued]: read())                   "
		       "                          = 5\n"
		       "         ? (         ): app/10  ... [continued]: dup())                    "
		       "                          = 4\n"
		       "     5.000 (         ): app/10 exit_group(error_code: 1)                   "
		       "                          = ?\n");
}

static void decodes_arguments(TC_UNUSED void **state)
{
	begin("x86_64");
	call(9, "0,4096,0,0x4022,-1,0", 0x7f0000);
	call(202, "0x10,0x189,2,0x20,0x30,0xffffffff", -516);
	call(202, "0x10,0x81,1,0x20,0x30,7", 1);
	call(41, "10,0x80801,6", 3);
	call(54, "3,6,1,0x10,4", 0);
	call(72, "3,4,0x40000802", 0);
	call(16, "3,0xc0184101,0", -4000);
	call(62, "10,15", 0);
	call(95, "18", 63);
	expect("mmap(len: 4096, prot: NONE, flags: PRIVATE|ANONYMOUS|NORESERVE) = 0x7f0000\n"
	       "futex(uaddr: 0x10, op: WAIT_BITSET|PRIVATE_FLAG|CLOCK_REALTIME, val: 2, utime: "
	       "0x20, "
	       "val3: MATCH_ANY) = -1 ERESTART_RESTARTBLOCK (To be resumed by restart_syscall)\n"
	       "futex(uaddr: 0x10, op: WAKE|PRIVATE_FLAG, val: 1) = 1\n"
	       "socket(family: INET6, type: STREAM|CLOEXEC|NONBLOCK, protocol: TCP) = 3\n"
	       "setsockopt(fd: 3<socket>, level: TCP, optname: NODELAY, optval: 0x10, optlen: 4) = "
	       "0\n"
	       "fcntl(fd: 3<socket>, cmd: SETFL, arg: RDWR|NONBLOCK|0x40000000) = 0\n"
	       "ioctl(fd: 3<socket>, cmd: _IOC(READ|WRITE, 0x41, 0x1, 24)) = -1 E4000\n"
	       "kill(pid: 10 (app), sig: TERM) = 0\n"
	       "umask(mask: 0022) = 0077\n");
}

static void prints_unknown_calls_by_number(TC_UNUSED void **state)
{
	static const long numbers[] = { -1, 250, 9999 };
	TC_AUTO_BUF struct tc_buf wanted = { 0 };

	begin("aarch64");
	for (size_t i = 0; i < TC_COUNT(numbers); i++) {
		call(numbers[i], "1", -38);
		tc_buf_printf(&wanted,
			      "syscall_%ld(arg0: 0x1, arg1: 0x0, arg2: 0x0, arg3: 0x0, arg4: 0x0, "
			      "arg5: 0x0) = -1 ENOSYS (Function not implemented)\n",
			      numbers[i]);
	}
	expect(tc_buf_text(&wanted));
}

static void follows_the_task_between_abis(TC_UNUSED void **state)
{
	begin("x86_64");
	select_calls("write,stat,pread64");
	enter(EXECVE, "1");
	leave(11, 0);
	call(4, "1,0xffff0000,3", 3);
	call(180, "1,2,3,5,1", 0xfffffffe);
	enter(11, "1");
	leave(EXECVE, 0);
	call(4, "0,2", 0);
	expect("write(fd: 1, buf: 0xffff0000, count: 3) = 3\n"
	       "pread64(fd: 1, buf: 0x2, count: 3, pos: 4294967301) = -1 ENOENT (No such file or "
	       "directory)\n"
	       "stat(statbuf: 0x2) = 0\n");

	begin("aarch64");
	select_calls("!execve");
	call(56, "-100,0,0x4000", 3);
	enter(221, "1");
	trace_event(trace, next(), "exec_32_bit", "ip=1");
	leave(221, 0);
	call(180, "1,2,3,99,5,1", 3);
	expect("openat(dfd: CWD, flags: RDONLY|DIRECTORY) = 3\n"
	       "pread64(fd: 1, buf: 0x2, count: 3, pos: 4294967301) = 3\n");

	begin("s390x");
	call(120, "0x10,17", 12);
	enter(119, "0");
	leave(0xffffffff, 95);
	expect("clone(newsp: 0x10, clone_flags: SIGCHLD) = 12\nsigreturn() = 95\n");

	begin("ppc64le");
	call(286, "-100,0,0x24000", 3);
	call(152, "0x2000", 0);
	call(54, "0,0x402c7413,1", 0);
	call(54, "0,0x80081234,1", 0);
	expect("openat(dfd: CWD, flags: RDONLY|DIRECT|DIRECTORY) = 3\n"
	       "mlockall(flags: CURRENT) = 0\n"
	       "ioctl(fd: 0, cmd: TCGETS, arg: 0x1) = 0\n"
	       "ioctl(fd: 0, cmd: _IOC(WRITE, 0x12, 0x34, 8), arg: 0x1) = 0\n");
}

/* 3 is close, or a 32-bit read; 4 is stat, or write. */
static void tells_the_abi_of_tasks_that_ran_before(TC_UNUSED void **state)
{
	begin("x86_64");
	options.abi = TC_ABI_UNKNOWN;
	trace_define(trace, "syscalls", "sys_enter_close", "int __syscall_nr; unsigned long fd",
		     "\"\"");
	leave(4, 1);
	call(3, "0,0x1000,1", 1);
	now.pid = 11;
	enter(3, "7");
	trace_event(trace, next(), "sys_enter_close", "__syscall_nr=3", "fd=7");
	leave(3, 0);
	now.pid = 12;
	leave(4, 0);
	call(4, "0,0x7ffc00000000", 0);
	now.pid = 13;
	leave(4, 0);
	expect("... [continued]: write()) = 1\nread(fd: 0, buf: 0x1000, count: 1) = 1\n"
	       "close(fd: 7) = 0\n... [continued]: stat()) = 0\nstat(statbuf: 0x7ffc00000000) = 0\n"
	       "... [continued]: syscall_4()) = 0\n");
}

static void gives_a_thread_that_execs_its_leader_s_id(TC_UNUSED void **state)
{
	TC_AUTO_BUF struct tc_buf out = { 0 };

	begin("aarch64");
	trace_event(trace, next(), "task_newtask", "pid=11", "comm=app", "clone_flags=0x10600");
	now.pid = 11;
	enter(221, "1");
	now.pid = 10;
	trace_event(trace, next(), "sched_process_exit", "pid=10");
	trace_event(trace, next(), "exec_32_bit", "ip=1");
	trace_event(trace, next(), "sched_process_exec", "filename=/bin/old", "old_pid=11");
	leave(221, 0);
	call(118, "1", 0);
	view(&out);
	assert_non_null(
		strstr(tc_buf_text(&out), "4.000 ms): old/10 execve(filename: \"/bin/old\")"));
	assert_non_null(strstr(tc_buf_text(&out), "old/10 fsync(fd: 1)"));
}

static void matches_paths_by_address_and_escapes_them(TC_UNUSED void **state)
{
	begin("x86_64");
	enter(RENAME, "1,2");
	now.pid = 11;
	call(FSYNC, "1", 0);
	now.pid = 10;
	copy_path("address=2", "path=new \"\n\033[2J\xff");
	copy_path("address=1", "path=old");
	leave(RENAME, 0);
	enter(RENAME, "1,2");
	trace_event(trace, next(), "vfs_getname", "pathname=either");
	leave(RENAME, 0);
	expect("fsync(fd: 1) = 0\n"
	       "rename(oldname: \"old\", newname: \"new \\\"\\n\\x1b[2J\\xff\") = 0\n"
	       "rename(oldname: 0x1, newname: 0x2) = 0\n");
}

static void cuts_a_string_that_claims_too_much(TC_UNUSED void **state)
{
	struct {
		uint16_t id, flags;
		uint32_t pid, place;
		char text[4];
	} record = { 0, 0, 10, 0xffff000c, { 'a', 'b', 'c', 'd' } };
	const struct tc_metadata *meta;

	begin("x86_64");
	meta = trace_metadata(trace);
	for (size_t i = 0; i < meta->formats.count; i++)
		if (strcmp(meta->formats.items[i].system, "probe") == 0)
			record.id = strtol(strstr(meta->formats.items[i].text.data, "ID:") + 3,
					   NULL, 10);
	enter(UNLINK, "1");
	trace_record(trace, 0, next().time, &record, sizeof(record));
	leave(UNLINK, 0);
	expect("unlink(pathname: \"abcd\") = 0\n");
}

static void follows_descriptors(TC_UNUSED void **state)
{
	begin("x86_64");
	select_calls("fsync");
	enter(CHDIR, "1");
	copy_path("address=1", "path=/srv//./www/");
	leave(CHDIR, 0);
	open_file("-100,1,0x80000", "path=logs", 3);
	open_file("3,1,0", "path=../a", 4);
	call(DUP, "3", 5);
	trace_event(trace, next(), "task_newtask", "pid=11", "clone_flags=0");
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0x10600");
	now.pid = 12;
	call(CLOSE, "4", 0);
	now.pid = 10;
	call(FSYNC, "4", -1);
	now.pid = 11;
	call(FSYNC, "4", 0);
	call(EXECVE, "1", 0);
	call(FSYNC, "3", 1);
	call(FSYNC, "5", 2);
	call(CLOSE_RANGE, "5,0xffffffff,0", 0);
	call(FSYNC, "5", 3);
	call(FSYNC, "4", 4);
	expect("fsync(fd: 4) = -1 EPERM (Operation not permitted)\n"
	       "fsync(fd: 4</srv/www/logs/../a>) = 0\nfsync(fd: 3) = 1\n"
	       "fsync(fd: 5</srv/www/logs>) = 2\nfsync(fd: 5) = 3\n"
	       "fsync(fd: 4</srv/www/logs/../a>) = 4\n");
}

/* A trace of our own, in which only fsync is shown. */
static void begin_with_notes(void)
{
	begin("x86_64");
	select_calls("fsync");
	trace_define(trace, "trace_cmd", "survey", "int done; int inherit", "\"\"");
	trace_define(trace, "trace_cmd", "task",
		     "__data_loc char[] comm; int bits; int role; int files_of; int folder_of",
		     "\"\"");
	trace_define(trace, "trace_cmd", "descriptor",
		     "int fd; __data_loc char[] path; int close_on_exec", "\"\"");
}

static void sync_as(int32_t tid, const char *fd)
{
	now.pid = tid;
	call(FSYNC, fd, 0);
}

static void drops_what_proc_said_during_a_close(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_event(trace, next(), "task_newtask", "pid=11", "clone_flags=0x10600");
	enter(CLOSE, "3");
	trace_event(trace, next(), "descriptor", "fd=3", "path=/closing");
	leave(CLOSE, 0);
	sync_as(10, "3");
	enter(CLOSE, "4");
	now.pid = 11;
	open_file("-100,1,0", "path=/reused", 4);
	now.pid = 10;
	leave(CLOSE, 0);
	sync_as(10, "4");
	expect("fsync(fd: 3) = 0\nfsync(fd: 4</reused>) = 0\n");
}

/* What /proc said of 3, 4 and the folder may be of the time before or after what befell them. */
static void takes_from_proc_only_what_held_while_it_was_asked(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_define(trace, "trace_cmd", "lookup", "int fd", "\"\"");
	trace_event(trace, next(), "lookup", "fd=3");
	call(DUP2, "9,3", 3);
	trace_event(trace, next(), "descriptor", "fd=3", "path=/replaced");
	sync_as(10, "3");
	trace_event(trace, next(), "lookup", "fd=4");
	trace_lose(trace, 0, 1);
	trace_event(trace, next(), "descriptor", "fd=4", "path=/unsure");
	sync_as(10, "4");
	trace_event(trace, next(), "lookup", "fd=-100");
	call(CHDIR, "1", 0);
	trace_event(trace, next(), "descriptor", "fd=-100", "path=/left");
	open_file("-100,1,0", "path=a", 5);
	sync_as(10, "5");
	trace_event(trace, next(), "lookup", "fd=3");
	call(CLOSE, "4", 0);
	trace_event(trace, next(), "descriptor", "fd=3", "path=/steady");
	sync_as(10, "3");
	expect("fsync(fd: 3) = 0\nLOST 1 events on CPU 0!\nfsync(fd: 4) = 0\nfsync(fd: 5<a>) = 0\n"
	       "fsync(fd: 3</steady>) = 0\n");
}

static void takes_nothing_from_proc_during_a_dup2(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_event(trace, next(), "task_newtask", "pid=11", "clone_flags=0x10600");
	enter(DUP2, "3,4");
	trace_event(trace, next(), "descriptor", "fd=4", "path=/old");
	sync_as(11, "4");
	now.pid = 10;
	leave(DUP2, -9);
	trace_event(trace, next(), "descriptor", "fd=4", "path=/old");
	sync_as(11, "4");
	expect("fsync(fd: 4) = 0\nfsync(fd: 4</old>) = 0\n");
}

/* The kernel copies the table long before it announces the child. */
static void gives_a_child_nothing_that_changed_during_the_fork(TC_UNUSED void **state)
{
	begin_with_notes();
	open_file("-100,1,0", "path=/kept", 3);
	open_file("-100,1,0", "path=/old", 4);
	trace_event(trace, next(), "task_newtask", "pid=11", "clone_flags=0x10600");
	enter(FORK, "0");
	now.pid = 11;
	call(CLOSE, "4", 0);
	open_file("-100,1,0", "path=/new", 4);
	now.pid = 10;
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0");
	leave(FORK, 12);
	sync_as(12, "3");
	sync_as(12, "4");
	/* The entry to this fork is missing, so it may have begun before the open. */
	now.pid = 11;
	call(CLOSE, "9", 0);
	now.pid = 10;
	open_file("-100,1,0", "path=/late", 5);
	now.pid = 11;
	trace_event(trace, next(), "task_newtask", "pid=13", "clone_flags=0");
	sync_as(13, "5");
	expect("fsync(fd: 3</kept>) = 0\nfsync(fd: 4) = 0\nfsync(fd: 5) = 0\n");
}

static void gives_a_child_no_path_that_a_dup2_is_replacing(TC_UNUSED void **state)
{
	begin_with_notes();
	open_file("-100,1,0", "path=/new", 3);
	open_file("-100,1,0", "path=/old", 4);
	trace_event(trace, next(), "task_newtask", "pid=11", "clone_flags=0x10600");
	now.pid = 11;
	enter(DUP2, "3,4");
	now.pid = 10;
	enter(FORK, "0");
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0");
	leave(FORK, 12);
	now.pid = 11;
	leave(DUP2, 4);
	sync_as(12, "4");
	sync_as(10, "4");
	expect("fsync(fd: 4) = 0\nfsync(fd: 4</new>) = 0\n");
}

static void joins_no_path_to_a_doubtful_folder(TC_UNUSED void **state)
{
	begin_with_notes();
	enter(CHDIR, "1");
	copy_path("address=1", "path=sub");
	trace_event(trace, next(), "descriptor", "fd=-100", "path=/srv/sub");
	leave(CHDIR, 0);
	open_file("-100,1,0", "path=a", 3);
	sync_as(10, "3");
	enter(CHDIR, "1");
	copy_path("address=1", "path=/srv");
	leave(CHDIR, 0);
	call(SETNS, "9,0x40000000", 0);
	open_file("-100,1,0", "path=b", 3);
	sync_as(10, "3");
	call(SETNS, "9,0x20000", 0);
	open_file("-100,1,0", "path=c", 3);
	sync_as(10, "3");
	expect("fsync(fd: 3<a>) = 0\nfsync(fd: 3</srv/b>) = 0\nfsync(fd: 3<c>) = 0\n");
}

/* Until the survey reaches them, 10 and 11 seem to have a table each. 12 has 11's. */
static void forgets_what_threads_did_before_they_were_known_to_share(TC_UNUSED void **state)
{
	begin_with_notes();
	open_file("-100,1,0", "path=/old", 3);
	now.pid = 11;
	call(CLOSE, "3", 0);
	open_file("-100,1,0", "path=/new", 3);
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0x10600");
	for (now.pid = 10; now.pid <= 12; now.pid++)
		trace_event(trace, next(), "task", "files_of=10", "folder_of=10");
	now.pid = 10;
	trace_event(trace, next(), "descriptor", "fd=3", "path=/new");
	sync_as(10, "3");
	call(CLOSE, "3", 0);
	sync_as(12, "3");
	expect("fsync(fd: 3</new>) = 0\nfsync(fd: 3) = 0\n");
}

/* 11 shares with 10, and is not traced until the survey comes to it. */
static void learns_no_path_before_the_survey(TC_UNUSED void **state)
{
	begin_with_notes();
	now.pid = 1;
	trace_event(trace, next(), "survey", "done=0", "inherit=1");
	now.pid = 10;
	open_file("-100,1,0", "path=/stale", 3);
	enter(FORK, "0");
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0");
	leave(FORK, 12);
	for (now.pid = 10; now.pid <= 11; now.pid++)
		trace_event(trace, next(), "task", "files_of=10", "folder_of=10");
	now.pid = 11;
	open_file("-100,1,0", "path=/fresh", 4);
	trace_event(trace, next(), "survey", "done=1", "inherit=1");
	sync_as(12, "3");
	sync_as(10, "3");
	sync_as(10, "4");
	expect("fsync(fd: 3) = 0\nfsync(fd: 3) = 0\nfsync(fd: 4</fresh>) = 0\n");
}

static void doubts_what_a_thread_changes_that_the_survey_missed(TC_UNUSED void **state)
{
	begin_with_notes();
	now.pid = 1;
	trace_event(trace, next(), "survey", "done=0", "inherit=1");
	now.pid = 11;
	call(CLOSE, "9", 0);
	now.pid = 10;
	trace_event(trace, next(), "task", "files_of=10", "folder_of=10");
	trace_event(trace, next(), "survey", "done=1", "inherit=1");
	open_file("-100,1,0", "path=/old", 3);
	open_file("-100,1,0", "path=/kept", 4);
	now.pid = 11;
	call(DUP2, "5,3", 3);
	sync_as(10, "3");
	sync_as(10, "4");
	expect("fsync(fd: 3) = 0\nfsync(fd: 4</kept>) = 0\n");
}

static void takes_back_what_a_child_got_during_a_dup2_without_entry(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_event(trace, next(), "task_newtask", "pid=11", "clone_flags=0x10600");
	trace_event(trace, next(), "descriptor", "fd=4", "path=/old");
	enter(FORK, "0");
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0");
	now.pid = 11;
	leave(DUP2, 4);
	sync_as(12, "4");
	expect("fsync(fd: 4) = 0\n");
}

/* A file that continues a rotated one shows calls at once, and notes the threads later. */
static void doubts_what_unnoted_threads_may_share(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_event(trace, next(), "survey", "done=1", "inherit=1");
	open_file("-100,1,0", "path=/old", 3);
	open_file("-100,1,0", "path=/kept", 4);
	now.pid = 11;
	call(CLOSE, "3", 0);
	sync_as(10, "3");
	sync_as(10, "4");
	expect("fsync(fd: 3) = 0\nfsync(fd: 4</kept>) = 0\n");
}

/* 12 is born between the listing of the threads and their notes. */
static void joins_a_thread_that_the_survey_missed(TC_UNUSED void **state)
{
	begin_with_notes();
	now.pid = 11;
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0x10600");
	trace_event(trace, next(), "task", "files_of=10", "folder_of=10");
	open_file("-100,1,0", "path=/a", 3);
	sync_as(12, "3");
	expect("fsync(fd: 3</a>) = 0\n");
}

/* The birth of 11 is lost, so until it is surveyed, its descriptors may be anyone's. */
static void doubts_what_a_thread_of_unknown_origin_changes(TC_UNUSED void **state)
{
	begin_with_notes();
	call(CLOSE, "9", 0);
	trace_lose(trace, 0, 1);
	open_file("-100,1,0", "path=/a", 3);
	open_file("-100,1,0", "path=/b", 4);
	now.pid = 11;
	call(CLOSE, "3", 0);
	open_file("-100,1,0", "path=/c", 5);
	now.pid = 10;
	call(CLOSE, "5", 0);
	sync_as(10, "3");
	sync_as(10, "4");
	sync_as(11, "5");
	trace_event(trace, next(), "task", "files_of=11", "folder_of=11");
	open_file("-100,1,0", "path=/d", 4);
	sync_as(11, "4");
	sync_as(10, "4");
	expect("LOST 1 events on CPU 0!\nfsync(fd: 3) = 0\nfsync(fd: 4</b>) = 0\nfsync(fd: 5) = 0\n"
	       "fsync(fd: 4</d>) = 0\nfsync(fd: 4</b>) = 0\n");
}

static void forgets_the_target_of_a_dup_whose_entry_was_missed(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_event(trace, next(), "descriptor", "fd=3", "path=/replaced");
	leave(DUP2, 3);
	sync_as(10, "3");
	expect("fsync(fd: 3) = 0\n");
}

static void takes_no_temporary_file_for_its_folder(TC_UNUSED void **state)
{
	begin_with_notes();
	open_file("-100,1,0x410002", "path=/tmp", 3);
	sync_as(10, "3");
	expect("fsync(fd: 3<tmpfile in /tmp>) = 0\n");
}

static void takes_either_abi_from_the_survey(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_event(trace, next(), "task", "bits=32", "files_of=10", "folder_of=10");
	call(118, "1", 0);
	trace_event(trace, next(), "task", "bits=64", "files_of=10", "folder_of=10");
	sync_as(10, "2");
	expect("fsync(fd: 1) = 0\nfsync(fd: 2) = 0\n");
}

static void names_nothing_that_an_untraced_thread_shares(TC_UNUSED void **state)
{
	begin_with_notes();
	trace_event(trace, next(), "survey", "done=1", "inherit=0");
	open_file("-100,1,0", "path=/a", 3);
	trace_event(trace, next(), "task_newtask", "pid=11", "clone_flags=0");
	sync_as(10, "3");
	trace_event(trace, next(), "task_newtask", "pid=12", "clone_flags=0x10600");
	open_file("-100,1,0", "path=/b", 4);
	sync_as(10, "3");
	sync_as(10, "4");
	call(EXECVE, "1", 0);
	open_file("-100,1,0", "path=/c", 5);
	sync_as(10, "5");
	expect("fsync(fd: 3</a>) = 0\nfsync(fd: 3) = 0\nfsync(fd: 4) = 0\nfsync(fd: 5</c>) = 0\n");
}

/* The loss is marked only later, on the other CPU, but its gap is open already. */
static void pairs_nothing_across_a_gap(TC_UNUSED void **state)
{
	begin("x86_64");
	select_calls("lseek");
	open_file("-100,1,0", "path=/a", 3);
	enter(LSEEK, "3,1,0");
	now.cpu = 1, now.pid = 11;
	call(FSYNC, "1", 0);
	trace_lose(trace, 1, 2);
	now.cpu = 0, now.pid = 10;
	leave(LSEEK, 2);
	now.cpu = 1;
	call(LSEEK, "3,3,0", 3);
	expect("lseek(fd: 3</a>, offset: 1, whence: SET) ...\n... [continued]: lseek()) = 2\n"
	       "LOST 2 events on CPU 1!\nlseek(fd: 3, offset: 3, whence: SET) = 3\n");
}

static void doubts_the_abi_after_a_loss(TC_UNUSED void **state)
{
	begin("x86_64");
	options.abi = TC_ABI_UNKNOWN;
	call(FSYNC, "1,0x7ffc00000000", 0);
	trace_lose(trace, 0, 2);
	call(FSYNC, "2", 0);
	expect("fsync(fd: 1) = 0\nLOST 2 events on CPU 0!\n"
	       "syscall_74(arg0: 0x2, arg1: 0x0, arg2: 0x0, arg3: 0x0, arg4: 0x0, arg5: 0x0) = "
	       "0\n");
}

/* Without notes, nothing tells whether 10 and 11 are threads of one process. */
static void doubts_a_path_that_another_old_task_may_have_closed(TC_UNUSED void **state)
{
	begin("x86_64");
	select_calls("fsync");
	open_file("-100,1,0", "path=/a", 3);
	open_file("-100,1,0", "path=/b", 4);
	now.pid = 11;
	call(CLOSE, "3", 0);
	now.pid = 10;
	call(FSYNC, "3", 0);
	call(FSYNC, "4", 0);
	expect("fsync(fd: 3) = 0\nfsync(fd: 4</b>) = 0\n");
}

static void shows_no_bytes_beyond_the_result_or_the_event(TC_UNUSED void **state)
{
	static const char *const moves[][3] = {
		{ "address=4096", "result=2", "size=4" },
		{ "address=4096", "result=9", "size=60000" },
		{ "address=4096", "result=-11", "size=4" },
		{ "address=8192", "result=2", "size=4" },
	};

	begin("x86_64");
	trace_define(trace, "trace_cmd_1", "moved_read",
		     "unsigned long address; int result; unsigned int size; unsigned long bytes",
		     "\"\"");
	for (size_t i = 0; i < TC_COUNT(moves); i++) {
		enter(READ, "0,4096,9");
		trace_event(trace, next(), "moved_read", moves[i][0], moves[i][1], moves[i][2],
			    "bytes=0x6867666564631b61");
		leave(READ, 2);
	}
	expect("read(fd: 0, buf: \"a\\x1b\", count: 9) = 2\n"
	       "read(fd: 0, buf: \"a\\x1bcdefgh\"..., count: 9) = 2\n"
	       "read(fd: 0, buf: 0x1000, count: 9) = 2\nread(fd: 0, buf: 0x1000, count: 9) = 2\n");
}

static void shows_a_call_once_that_two_events_report(TC_UNUSED void **state)
{
	begin("x86_64");
	for (int raw = 0; raw < 2; raw++) {
		if (raw)
			enter(UNLINK, "1");
		trace_event(trace, next(), "sys_enter_unlink", "__syscall_nr=87", "pathname=1",
			    "__pathname_val=/x");
		if (raw)
			leave(UNLINK, 0);
		trace_event(trace, next(), "sys_exit_unlink", "__syscall_nr=87", "ret=0");
	}
	expect("unlink(pathname: \"/x\") = 0\nunlink(pathname: \"/x\") = 0\n");
}

static void reads_the_older_pair_of_events(TC_UNUSED void **state)
{
	trace = syscall_trace_new((struct trace_shape){ .long_size = 4 }, "syscalls", "i686");
	now = (struct trace_when){ 0, TC_NS_PER_SECOND, 10 };
	call(6, "3", 0);
	expect("close(fd: 3) = 0\n");
}

static void three_closes(void)
{
	begin("x86_64");
	call(CLOSE, "1", 0);
	call(CLOSE, "2", -9);
	enter(CLOSE, "3");
	now.time += 3 * TC_NS_PER_MS;
	leave(CLOSE, 0);
}

static void filters_by_outcome(TC_UNUSED void **state)
{
	three_closes();
	options.only_failures = true;
	expect("close(fd: 2) = -1 EBADF (Bad file descriptor)\n");
	three_closes();
	options.least_duration = 2 * TC_NS_PER_MS;
	expect("close(fd: 3) = 0\n");
	three_closes();
	options.max_lines = 1;
	expect("close(fd: 1) = 0\n");
}

static void widens_the_columns_for_long_times(TC_UNUSED void **state)
{
	const uint64_t durations[] = { 0, 499, 500, 9999500, 99999499, 99999500, 123456789012345 };

	for (size_t i = 0; i < TC_COUNT(durations); i++) {
		const uint64_t rounded = (durations[i] + 500) / 1000;
		TC_AUTO_BUF struct tc_buf out = { 0 };
		char wanted[64];

		begin("x86_64");
		now.time += rounded * 1000;
		enter(CLOSE, "1");
		now.time += durations[i] - TC_NS_PER_MS;
		leave(CLOSE, 0);
		options.full_time = true;
		view(&out);
		snprintf(wanted, sizeof(wanted), "%10.3f (%6.3f ms): app/10 close",
			 1001 + rounded / 1e3, rounded / 1e3);
		assert_memory_equal(tc_buf_text(&out), wanted, strlen(wanted));
	}
}

static void summarizes(TC_UNUSED void **state)
{
	three_closes();
	call(CLOSE, "4", 0);
	options.max_lines = 3;
	options.summary = options.no_lines = options.summary_by_errno = true;
	expect_exactly("\n Summary of events:\n\n app (10), 6 events, 100.0%\n\n"
		       "   syscall            calls  errors  total       min       avg       max   "
		       "    stddev\n"
		       "                                     (msec)    (msec)    (msec)    (msec)  "
		       "      (%)\n"
		       "   --------------- --------  ------ -------- --------- --------- --------- "
		       "    ------\n"
		       "   close                  3      1     6.000     1.000     2.000     4.000 "
		       "    50.00%\n"
		       "\t\t\t\tEBADF: 1\n\n\n");
}

static void kernel_filter_spares_what_any_abi_needs(TC_UNUSED void **state)
{
	struct tc_call_selection selection = { 0 };
	TC_AUTO_BUF struct tc_buf filter = { 0 };

	tc_call_selection_filter(&selection, TC_ABI_X86_64, &filter);
	assert_int_equal(filter.size, 0);
	/* 63 is read on arm64, but dup2 for its 32-bit tasks; 64 is write, and getppid. */
	assert_int_equal(tc_call_selection_add(&selection, "!read, WRITE,getppid", &err), 0);
	tc_call_selection_filter(&selection, TC_ABI_ARM64, &filter);
	assert_string_equal(tc_buf_text(&filter), "id!=64");
}

static void selects_no_call_with_none(TC_UNUSED void **state)
{
	begin("x86_64");
	select_calls("trace=none");
	select_calls("close");
	call(FSYNC, "1", 0);
	call(CLOSE, "1", 0);
	expect("close(fd: 1) = 0\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lays_out_lines_as_perf_does),
		cmocka_unit_test(decodes_arguments),
		cmocka_unit_test(prints_unknown_calls_by_number),
		cmocka_unit_test(follows_the_task_between_abis),
		cmocka_unit_test(tells_the_abi_of_tasks_that_ran_before),
		cmocka_unit_test(gives_a_thread_that_execs_its_leader_s_id),
		cmocka_unit_test(matches_paths_by_address_and_escapes_them),
		cmocka_unit_test(cuts_a_string_that_claims_too_much),
		cmocka_unit_test(follows_descriptors),
		cmocka_unit_test(drops_what_proc_said_during_a_close),
		cmocka_unit_test(takes_from_proc_only_what_held_while_it_was_asked),
		cmocka_unit_test(takes_nothing_from_proc_during_a_dup2),
		cmocka_unit_test(gives_a_child_nothing_that_changed_during_the_fork),
		cmocka_unit_test(gives_a_child_no_path_that_a_dup2_is_replacing),
		cmocka_unit_test(joins_no_path_to_a_doubtful_folder),
		cmocka_unit_test(forgets_what_threads_did_before_they_were_known_to_share),
		cmocka_unit_test(learns_no_path_before_the_survey),
		cmocka_unit_test(doubts_what_a_thread_changes_that_the_survey_missed),
		cmocka_unit_test(takes_back_what_a_child_got_during_a_dup2_without_entry),
		cmocka_unit_test(doubts_what_unnoted_threads_may_share),
		cmocka_unit_test(joins_a_thread_that_the_survey_missed),
		cmocka_unit_test(doubts_what_a_thread_of_unknown_origin_changes),
		cmocka_unit_test(forgets_the_target_of_a_dup_whose_entry_was_missed),
		cmocka_unit_test(takes_no_temporary_file_for_its_folder),
		cmocka_unit_test(takes_either_abi_from_the_survey),
		cmocka_unit_test(names_nothing_that_an_untraced_thread_shares),
		cmocka_unit_test(pairs_nothing_across_a_gap),
		cmocka_unit_test(doubts_the_abi_after_a_loss),
		cmocka_unit_test(doubts_a_path_that_another_old_task_may_have_closed),
		cmocka_unit_test(shows_no_bytes_beyond_the_result_or_the_event),
		cmocka_unit_test(shows_a_call_once_that_two_events_report),
		cmocka_unit_test(reads_the_older_pair_of_events),
		cmocka_unit_test(filters_by_outcome),
		cmocka_unit_test(widens_the_columns_for_long_times),
		cmocka_unit_test(summarizes),
		cmocka_unit_test(kernel_filter_spares_what_any_abi_needs),
		cmocka_unit_test(selects_no_call_with_none),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}

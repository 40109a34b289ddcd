# shellcheck shell=bash
# kernels: 6.12
# slow kernels: 6.1 newest
# Tasks that were there before a trace, and those that join or leave a cgroup or a user during it.

make_cgroups() {
	mkdir groups
	mount -t cgroup2 none groups
	# As systemd does. Until some controller is on, perf knows no cgroups.
	echo +pids >groups/cgroup.subtree_control
	mkdir -p groups/job/below groups/jobless
	trap 'kill $(jobs -p) 2>/dev/null || true; wait; rmdir groups/job/below groups/job groups/jobless; umount groups' EXIT
}

# run_in CGROUP COMMAND...
run_in() {
	(echo 0 >"groups/$1/cgroup.procs" && exec "${@:2}")
}

# Takes orders to write a word to a file, so that it makes no call in between.
start_writer() {
	mkfifo orders
	exec 7<>orders
	sh -c 'while read -r word; do echo "$word" >"$word"; done' <&7 &
	writer=$!
}

order() {
	echo "$1" >&7
	wait_for test -s "$1"
}

is_listed() {
	grep -qsx "$2" "$1"
}

test_record_takes_the_threads_and_descendants_that_exist() {
	local parent threads
	: >held
	sh -c 'sh -c "syscall-load idle held >second; :"; :' &
	parent=$!
	syscall-load idle held >stranger &
	trap 'kill $(jobs -p) $(<first)' EXIT
	wait_for test -s second -a -s stranger
	awk '/^Tgid/ { print $2 }' "/proc/$(<second)/status" >first
	trace-cmd record -q -e sys_enter_lseek -P "$parent" -c sleep 0.5
	threads=$(trace-cmd report | sed -n 's/^ *syscall-load-\([0-9]*\) .*/\1/p' | sort -nu | xargs)
	expect_equal "$threads" "$(<first) $(<second)"
	expect_equal "$(<"$TRACING/set_event_pid")" ''
}

# start ARGUMENT...: of a trace-cmd that runs until `stop`.
start() {
	trace-cmd "$@" sh -c ': >ready; exec sleep 600' &
	tracer=$!
	wait_for test -e ready
}

stop() {
	kill -CONT "$tracer"
	kill "$tracer"
	wait "$tracer" || true
}

written() {
	sed -n 's/.*write(.*buf: "\([a-z]*\).*/\1/p' out | xargs
}

# The tracer is stopped, so it cannot be its quickness that catches them.
come_and_go() {
	kill -STOP "$tracer"
	run_in job/below /bin/echo brief
	run_in jobless /bin/echo outsiders
	order ab
	echo "$writer" >groups/job/cgroup.procs
	order within
	echo "$writer" >groups/jobless/cgroup.procs
	order abandonment
	daily-load into groups/job </dev/null
	daily-load into groups/jobless </dev/null
}

test_record_has_all_of_a_cgroup_and_nothing_else() {
	make_cgroups
	start_writer
	start record -q --cgroup job -e sched_process_exec -e sched_waking -e sys_enter_write -p function -l ksys_write
	come_and_go
	stop
	trace-cmd report >out
	expect_equal "$(sed -n 's/.*sys_enter_write.*count: 0x0*//p' out | xargs)" '6 7 4' 'sizes written'
	expect_equal "$(grep -c ' function: ' out)" 3 functions
	expect_equal "$(grep -o 'filename=[^ ]*' out | xargs)" 'filename=/bin/echo filename=/usr/bin/cat'
	expect_equal "$(grep -c "sched_waking: .*\\b$writer\\b" out)" 1 'wakeups by others'
	expect_equal "$(cat "$TRACING"/set_{event,ftrace}_{,notrace_}pid "$TRACING/options/event-fork" | grep -v 'no pid' | xargs)" 0
	expect_failure "there is no cgroup 'absent'" trace-cmd record --cgroup absent -e sched true
}

test_record_leaves_a_cgroup_to_the_kernel_where_it_cannot_sift() {
	make_cgroups
	start_writer
	echo "$writer" >groups/job/below/cgroup.procs
	start record --cgroup job -C local -e sys_enter_write 2>said
	order a
	echo "$writer" >groups/jobless/cgroup.procs
	wait_for is_listed "$TRACING/set_event_notrace_pid" "$writer"
	order bb
	echo "$writer" >groups/job/cgroup.procs
	wait_for eval "! is_listed $TRACING/set_event_notrace_pid $writer"
	order ccc
	stop
	expect_equal "$(trace-cmd report | sed -n 's/.*count: 0x0*//p' | xargs)" '2 4' 'sizes written'
	expect_match "$(<said)" 'will lack its first moments: perf cannot follow the clock local'
}

test_trace_misses_no_process_that_joins_a_cgroup_and_ends() {
	make_cgroups
	start_writer
	start trace -o out -e write -G job
	come_and_go
	stop
	expect_equal "$(written)" 'brief within born'
	expect_match "$(<out)" " sh/$writer write.*within"
}

test_trace_record_has_the_calls_faults_and_stacks_of_members_only() {
	make_cgroups
	start_writer
	start trace record -G job -u 4242 -F all -e write/max-stack=2/ --string-size 16 2>said
	come_and_go
	setpriv --reuid 4242 /bin/echo user
	stop
	trace-cmd trace -i trace.dat -o out
	expect_equal "$(written)" 'brief within born user'
	expect_equal "$(grep -A 1 ' write(.*buf: "' out | grep -c 'write (libc')" 4 stacks
	expect_equal "$(sed -n 's|.* echo/\([0-9]*\) minfault .*=> /usr/bin/echo.*|\1|p' out | sort -u | wc -l)" 2 'those with faults'
	trace-cmd convert --compression none -i trace.dat -o plain.dat
	grep -qa within plain.dat
	! grep -qaE 'outsiders|abandonment' plain.dat || fail 'the file has what others wrote'
}

test_a_task_that_comes_back_has_no_old_path() {
	make_cgroups
	start trace -o out -e write -G job
	kill -STOP "$tracer"
	sh -c 'echo 0 >groups/job/cgroup.procs; exec >first; echo one
		echo 0 >groups/jobless/cgroup.procs; exec >second
		/bin/echo $$ >groups/job/cgroup.procs; echo two'
	stop
	expect_match "$(<out)" 'write\(fd: 1<[^>]*first>, buf: "one.*write\(fd: 1, buf: "two'
}

test_trace_misses_no_process_that_becomes_a_user_and_ends() {
	start trace -o out -e write,execve -u 4242
	kill -STOP "$tracer"
	setpriv --reuid 4242 /bin/echo brief
	setpriv --reuid 4243 /bin/echo other
	setpriv --euid 4242 sh -c 'echo back'
	stop
	expect_equal "$(written)" brief
	expect_equal "$(grep -c 'execve(filename' out)" "$(grep -cE 'execve\(filename: "(/bin/echo|[^"]*/sh)", argv: \[[^]]*(brief|back)' out)"
}

test_trace_leaves_out_a_busy_stranger_until_it_joins() {
	local untraced
	make_cgroups
	start_writer
	start trace -o out -e write -G job 2>said
	untraced=$TRACING/instances/trace-$tracer/set_event_notrace_pid
	wait_for eval "printf 'flood\n%.0s' {1..100} >&7; is_listed $untraced $writer"
	order before
	echo "$writer" >groups/job/cgroup.procs
	wait_for eval "! is_listed $untraced $writer"
	order within
	stop
	expect_equal "$(written)" within
	expect_match "$(<said)" "task $writer lacks its first moments"
}

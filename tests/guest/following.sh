# shellcheck shell=bash
# kernels: 6.12
# Tasks that were there before a trace, and those that join or leave a cgroup or a user during it.

make_cgroups() {
	mkdir groups
	mount -t cgroup2 none groups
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

test_record_follows_a_cgroup() {
	local recorder list=$TRACING/set_event_pid
	make_cgroups
	start_writer
	echo "$writer" >groups/job/below/cgroup.procs
	trace-cmd record -q --cgroup job -e sched_process_exec -e sys_enter_write -p function -l ksys_write \
		sh -c ': >ready; exec sleep 600' &
	recorder=$!
	wait_for test -e ready
	order a
	run_in jobless /bin/echo outside
	echo "$writer" >groups/jobless/cgroup.procs
	wait_for is_listed "$TRACING/set_ftrace_notrace_pid" "$writer"
	order bb
	echo "$writer" >groups/job/cgroup.procs
	wait_for eval "! is_listed $TRACING/set_ftrace_notrace_pid $writer"
	order ccc
	# shellcheck disable=SC2016
	run_in job sh -c 'until grep -qx $$ "$0"; do :; done; /bin/true; :' "$list"
	kill -INT "$recorder"
	wait "$recorder" || true
	trace-cmd report >out
	expect_equal "$(sed -n "s/.*-$writer .*sys_enter_write.*count: 0x0*//p" out | xargs)" '2 4' 'sizes written'
	expect_equal "$(grep -c -- "-$writer .* function: " out)" 2 functions
	expect_equal "$(grep -c filename=/bin/true out)" 1
	expect_equal "$(grep -E 'echo|sleep|trace-cmd' out || true)" '' 'events of others'
	expect_equal "$(cat "$list" "$TRACING"/set_{event,ftrace}_notrace_pid "$TRACING/options/event-fork" | grep -v 'no pid' | xargs)" 0
	expect_failure "there is no cgroup 'absent'" trace-cmd record --cgroup absent -e sched true
}

start_tracer() {
	trace-cmd trace -o out -e write,execve "$@" sh -c ': >ready; exec sleep 600' &
	tracer=$!
	wait_for test -e ready
}

stop_tracer() {
	kill "$tracer"
	wait "$tracer" || true
}

written() {
	sed -n 's/.*buf: "\([a-z]*\).*/\1/p' out | xargs
}

# The tracer is stopped, so it cannot be its quickness that catches them.
test_trace_misses_no_process_that_joins_a_cgroup_and_ends() {
	make_cgroups
	start_writer
	start_tracer -G job
	kill -STOP "$tracer"
	run_in job/below /bin/echo brief
	run_in jobless /bin/echo outside
	order before
	echo "$writer" >groups/job/cgroup.procs
	order within
	echo "$writer" >groups/jobless/cgroup.procs
	order after
	kill -CONT "$tracer"
	wait_for grep -q '"within' out
	# It ends at the end of its input.
	wait_for grep -q '"born' out | daily-load into groups/job
	stop_tracer
	expect_equal "$(written)" 'brief within born'
}

test_trace_misses_no_process_that_becomes_a_user_and_ends() {
	start_tracer -u 4242
	kill -STOP "$tracer"
	setpriv --reuid 4242 /bin/echo brief
	setpriv --reuid 4243 /bin/echo other
	setpriv --euid 4242 sh -c 'echo back'
	kill -CONT "$tracer"
	stop_tracer
	expect_equal "$(written)" brief
	expect_equal "$(grep -c 'execve(filename' out)" "$(grep -cE 'execve\(filename: "(/bin/echo|[^"]*/sh)", argv: \[[^]]*(brief|back)' out)"
}

test_trace_leaves_out_a_busy_stranger_until_it_joins() {
	local untraced
	make_cgroups
	start_writer
	start_tracer -G job
	untraced=$TRACING/instances/trace-$tracer/set_event_notrace_pid
	printf 'flood\n%.0s' {1..300} >&7
	order before
	wait_for is_listed "$untraced" "$writer"
	echo "$writer" >groups/job/cgroup.procs
	wait_for eval "! is_listed $untraced $writer"
	order within
	stop_tracer
	expect_equal "$(written)" within
}

# shellcheck shell=bash
# kernels: 6.12
# slow kernels: 6.1 newest
# `trace`: choosing tasks, and kernels that lack something.

start_idler() {
	: >held
	"$@" syscall-load idle held >second &
	idler=$!
	trap 'kill "$idler"' EXIT
	wait_for test -s second
	second=$(<second)
}

# Prints who sought in the idler's file, with the file's path known.
seekers() {
	sed -n "s|.*/\\([0-9]*\\) lseek(fd: 3<$PWD/held>.*|\\1|p" "$1" | sort -nu | xargs
}

test_running_process_and_thread() {
	start_idler
	trace-cmd trace -o out -p "$idler" -e lseek --max-events 12
	expect_equal "$(seekers out) $(wc -l <out)" "$idler $second 12"
	trace-cmd trace -o out -t "$second" -e lseek --max-events 4
	expect_equal "$(seekers out)" "$second"
}

test_thread_with_descriptors_of_its_own() {
	syscall-load apart >second &
	idler=$!
	trap 'kill "$idler"' EXIT
	wait_for test -s second
	wait_for grep -q zombie "/proc/$idler/status"
	trace-cmd trace -o out -p "$idler" -e lseek,fsync --max-events 12
	expect_equal "$(grep -oE '(lseek|fsync)\(fd: [^,)]*' out | sort -u | xargs)" \
		"fsync(fd: 3<$PWD/shared> lseek(fd: 3<$PWD/own>"
}

test_user_and_cpu() {
	start_idler taskset 2 setpriv --reuid 4242
	trace-cmd trace -o out -u 4242 -C 1 --show-cpu --max-events 20
	expect_equal "$(seekers out)" "$idler $second"
	expect_equal "$(grep -vc '^\[001\] .* syscall-load/' out || true)" 0 'lines of others'
	expect_failure '-C names no CPU of this machine' trace-cmd trace -C 70-71 true
}

test_task_that_joins_a_cgroup_is_seen_live() {
	local tracer
	start_idler
	mkdir groups
	mount -t cgroup2 none groups
	mkdir -p groups/job/below
	trace-cmd trace -o out -G job -e lseek &
	tracer=$!
	wait_for grep -qsx "$tracer" "$TRACING/instances/trace-$tracer/set_event_notrace_pid"
	echo "$idler" >groups/job/below/cgroup.procs
	wait_for grep -q "/$second lseek(fd: 3<" out
	kill -TERM "$tracer"
	wait "$tracer"
	echo "$idler" >groups/cgroup.procs
	rmdir groups/job/below groups/job
	umount groups
	expect_equal "$(grep -vc ' syscall-load/' out || true)" 0 'lines of others'
}

test_users_vfs_getname_probe_is_used() {
	local function
	function=$(grep -owm 1 -e do_getname -e getname_flags.part.0 /proc/kallsyms)
	echo "r:probe/vfs_getname $function pathname=+0(+0(\$retval)):string" >>"$TRACING/kprobe_events"
	trap 'echo -:probe/vfs_getname >>"$TRACING/kprobe_events"' EXIT
	expect_equal "$(trace-cmd trace -o out sh -c "cat $TRACING/instances/trace-*/events/probe/vfs_getname/enable")" 1
	trace-cmd record -o t.dat -e raw_syscalls -e probe:vfs_getname -F syscall-load i386 hi32
	expect_match "$(trace-cmd trace -i t.dat -e write)" 'write\(fd: 3<hi32>, buf: 0x[0-9a-f]+, count: 52\)'
}

test_kernel_without_syscall_events_says_so() {
	expect_failure 'neither raw_syscalls:sys_enter nor syscalls:sys_enter' \
		unshare -m sh -c "mount -t tmpfs none $TRACING/events/raw_syscalls && trace-cmd trace true"
}

# Event probes stand in for the pair. Older kernels do not let them copy the arguments.
test_older_pair_of_events_serves_in_place_of_raw_syscalls() {
	grep -q attached-event "$TRACING/README" || skip 'this kernel has no event probes'
	# shellcheck disable=SC2016
	printf '%s\n' 'e:syscalls/sys_enter raw_syscalls/sys_enter id=$id:s64 args=+0($args):x64[6]' \
		'e:syscalls/sys_exit raw_syscalls/sys_exit id=$id:s64 ret=$ret:s64' >>"$TRACING/dynamic_events"
	trap 'printf -- "-:syscalls/sys_%s\n" enter exit >>"$TRACING/dynamic_events"' EXIT
	unshare -m sh -c "mount -t tmpfs none $TRACING/events/raw_syscalls &&
		trace-cmd trace -o out -e write sh -c 'cat $TRACING/instances/trace-*/set_event >events; printf abc >said'"
	grep -qx syscalls:sys_enter events
	expect_match "$(<out)" 'sh/[0-9]+ write\(fd: [^)]*\) += 3'
}

test_ids_of_a_pid_namespace_are_not_taken_for_the_hosts() {
	local contained=(unshare --pid --fork --mount-proc trace-cmd)
	expect_failure 'this is a PID namespace' "${contained[@]}" trace -a touch ran
	expect_failure 'this is a PID namespace' "${contained[@]}" record -e sched_switch -F touch ran
	[[ ! -e ran ]]
}

test_kernel_without_kprobes_says_why_paths_are_addresses() {
	expect_match "$(unshare -m sh -c "mount --bind -o ro /dev/full $TRACING/kprobe_events &&
		trace-cmd trace -e openat syscall-load i386 hi32" 2>&1)" \
		'paths are shown as addresses.*CONFIG_KPROBE_EVENTS.*filename: 0x[0-9a-f]+, flags: WRONLY'
}

test_filter_pids_leaves_out_only_those() {
	start_idler
	hidden=$idler
	syscall-load idle held >third &
	idler=$!
	trap 'kill "$hidden" "$idler"' EXIT
	wait_for test -s third
	trace-cmd trace -o out -a --filter-pids "$hidden" -e lseek,sched:sched_switch sleep 1
	expect_equal "$(seekers out)" "$idler $(<third)"
	expect_equal "$(grep -cE "/($hidden|$second) " out || true)" 0 'lines of those left out'
}

test_delay_filter_and_no_inherit() {
	trace-cmd trace -o out -D 60000 true
	expect_equal "$(<out)" ''
	trace-cmd trace -o out --no-inherit -e 'exit*' -e task:task_newtask --filter 'clone_flags & 0x10000' \
		sh -c '(:); exec syscall-load threads' 2>said
	expect_match "$(<said)" 'tasks are followed by task:task_newtask'
	expect_equal "$(grep -c 'task:task_newtask(pid=' out) $(grep -c ' exit_' out)" '3 1'
}

test_no_inherit_names_nothing_that_new_threads_may_change() {
	: >held
	trace-cmd trace -o out --no-inherit -e lseek --max-events 2 syscall-load idle held >second
	expect_equal "$(grep -c ' lseek(fd: 3, ' out)" 2
}

test_faults_alone_of_every_task_and_their_summary() {
	local memory
	need /usr/bin/strace
	start_idler
	trace-cmd trace record --no-syscalls -F all -a --filter-pids "$idler" -e sched:sched_switch \
		syscall-load faults /usr/bin/strace >counts
	read -r memory _ <counts
	trace-cmd trace -i trace.dat -v -F min >out
	grep -q "minfault \[touch_pages+0x[0-9a-f]*\] => //anon+$memory (d.) ip: 0x.*, address: $memory$" out
	expect_equal "$(grep -cE "majfault|/$second " out || true)" 0
	expect_match "$(trace-cmd trace -i trace.dat --summary-mode total)" \
		' total, [0-9]+ events, 100.0%, (1[6-9]|[2-9][0-9]) majfaults, [0-9]+ minfaults'
}

test_running_time_and_statistics() {
	trace-cmd trace -o out -s --sched --tool_stats syscall-load i386 hi32
	expect_match "$(<out)" 'syscall-load \([0-9]+\), [0-9]+ events, 100.0%, [0-9.]+ msec.* write +3 +0 .*vfs_getname : [1-9]'
	# The one more that ls sees is its own folder.
	trace-cmd trace -o out -s --tool_stats ls /proc/self/fd >descriptors
	expect_equal "$(sed -n 's/ proc_getname: //p' out)" $(($(wc -l <descriptors) - 1)) 'paths from /proc'
}

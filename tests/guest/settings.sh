# shellcheck shell=bash
# kernels: 6.12
# What each option puts into the kernel, and that a recording takes it out again.

# shellcheck source=tests/guest/settings.bash
source "$ROOT/tests/guest/settings.bash"

test_start_sets_what_was_asked() {
	# Neither this nor init starts a child, which would join the lists.
	sleep 600 &
	sleeper=$!
	trap 'clean_up; kill "$sleeper"' EXIT
	trace-cmd start -e 'sched:sched_wak*' -f 'pid > 1' -f 'prio < 140' -e irq_handler_entry \
		-R 'stacktrace:5 if irq == 4' -v -e sched_waking -e sched_wake_idle_without_ipi \
		-p function -l 'vfs_(read|write)' -n vfs_write -P "1,$sleeper" -c -M 0x2 -b 64 -C mono -T \
		-B one -e timer:hrtimer_start
	expect_setting set_event 'irq:irq_handler_entry sched:sched_wakeup sched:sched_wakeup_new'
	expect_setting events/sched/sched_wakeup/filter '(pid > 1)&&(prio < 140)'
	expect_setting events/irq/irq_handler_entry/trigger 'stacktrace:count=5 if irq == 4'
	expect_setting current_tracer function
	expect_setting set_ftrace_filter 'vfs_read vfs_write'
	expect_setting set_ftrace_notrace vfs_write
	expect_setting set_event_pid "1 $sleeper"
	expect_setting set_ftrace_pid "1 $sleeper"
	expect_setting options/event-fork 1
	expect_setting options/function-fork 1
	expect_setting options/stacktrace 1
	expect_setting tracing_cpumask 2
	expect_match "$(<"$TRACING/buffer_size_kb")" '^6[4-7]$'
	expect_setting instances/one/set_event timer:hrtimer_start
	expect_match "$(<"$TRACING/instances/one/trace_clock")" '\[mono\]'
	expect_setting tracing_on 1
	expect_setting instances/one/tracing_on 1
}

test_a_bad_request_is_named_and_changes_nothing() {
	set_up_other_user
	echo precious >"$TRACING/trace_marker"
	echo 0 >"$TRACING/tracing_on"
	dump >before
	local good=(trace-cmd record -M 1 -C mono -e sched_switch -f 'next_pid > 1')
	expect_failure "no event matches 'sched_wakup'.*Did you mean sched_wakeup" \
		"${good[@]}" -b 4096 -e sched_wakup true
	expect_failure 'bad filter for irq_handler_entry.*Field not found.*Command: \(irk == 1\)' \
		"${good[@]}" -e irq_handler_entry -f 'irk == 1' true
	expect_failure "bad trigger for sched/sched_switch.*'explode'" "${good[@]}" -R explode true
	expect_failure 'sched/sched_switch has a histogram' "${good[@]}" -R hist:keys=next_pid:pause true
	expect_failure "no trace option 'no_such_option'" "${good[@]}" -O no_such_option true
	expect_failure "no tracer 'functoin'.*Did you mean function" \
		"${good[@]}" -B new -p functoin true
	expect_failure "no traceable function matches 'vfs_raed'.*Did you mean vfs_read" \
		"${good[@]}" -p function -l vfs_raed true
	expect_unchanged
	grep -q precious "$TRACING/trace" || fail "the buffer was emptied"
}

test_kill_then_recover_puts_everything_back() {
	set_up_other_user
	# shellcheck disable=SC2016 # the command kills its parent
	trace-cmd record "${busy_options[@]}" -- sh -c 'kill -9 $PPID' || true
	expect_setting current_tracer function_graph
	trace-cmd recover || true
	expect_unchanged
	expect_equal "$(ls /run/trace-cmd)" '' 'journals left'
}

test_two_recordings_share_no_buffer() {
	trap clean_up EXIT
	dump >before
	mkfifo end_first end_second
	exec 3<>end_first 4<>end_second
	trap 'echo >&3; echo >&4; wait; clean_up' EXIT
	trace-cmd record -o first.dat -e sched_switch --cmdlines-size 9000 \
		sh -c ': >first; read -r _ <end_first' &
	local first=$!
	wait_for test -e first
	expect_failure "top buffer is in use by pid $first \(trace-cmd record -o first.dat.*-B NAME" \
		trace-cmd record -o second.dat -e irq true
	expect_failure "saved_cmdlines_size serves all buffers, and pid $first" \
		trace-cmd record -o second.dat --cmdlines-size 30000 -B mine -e irq true
	local size
	size=$(<"$TRACING/saved_cmdlines_size")
	trace-cmd record -o second.dat --cmdlines-size 9000 -B mine -e irq \
		sh -c ': >second; read -r _ <end_second' &
	local second=$!
	wait_for test -e second
	expect_setting set_event sched:sched_switch
	echo >end_first
	wait "$first"
	expect_setting saved_cmdlines_size "$size"
	echo >end_second
	wait "$second"
	expect_unchanged
}

test_a_long_function_list_comes_back() {
	trap clean_up EXIT
	echo 'tcp_*' '*:mod:[9]pnet' >"$TRACING/set_ftrace_filter"
	echo 'vfs_truncate:traceoff:5' >>"$TRACING/set_ftrace_filter"
	dump >before
	(($(grep -c ^set_ftrace_filter before) > 300)) || fail "the list is too short to tell"
	trace-cmd record -p function -l vfs_read:stacktrace:2 --module 9p -l v9fs_vfs_mkdir \
		cp "$TRACING/set_ftrace_filter" during
	expect_line during 'v9fs_vfs_mkdir [9p]'
	expect_unchanged
}

test_a_module_narrows_the_graph_lists() {
	trap clean_up EXIT
	trace-cmd set --module 9p -g '*_vfs_mkdir'
	expect_setting set_graph_function 'v9fs_vfs_mkdir [9p]'
	expect_setting set_ftrace_filter ''
	expect_failure "no traceable function matches 'vfs_read:mod:9p'" trace-cmd set --module 9p -g vfs_read
}

test_keep_leaves_the_settings_but_not_the_recorders() {
	trap clean_up EXIT
	trace-cmd record -k -e mark_victim -M 1 cp "$TRACING/set_event_notrace_pid" hidden
	(($(wc -l <hidden) >= $(nproc))) || fail "too few hidden recorders: $(<hidden)"
	expect_setting set_event oom:mark_victim
	expect_setting tracing_cpumask 1
	expect_setting set_event_notrace_pid ''
	trace-cmd record -K -e sched_wakeup true
	expect_setting set_event 'oom:mark_victim sched:sched_wakeup'
}

test_reset_spares_what_it_is_told_to() {
	set_up_other_user
	echo 'r:theirs/done vfs_read' >>"$TRACING/kprobe_events"
	dump >before
	expect_failure 'reset has no option -x' trace-cmd reset -x
	expect_unchanged
	trace-cmd reset -k kprobe
	expect_setting dynamic_events 'p:theirs/read vfs_read'
	expect_setting set_event ''
	expect_setting current_tracer nop
	expect_setting events/sched/sched_switch/filter none
	expect_setting events/sched/sched_switch/trigger ''
	expect_setting set_ftrace_filter ''
	expect_setting instances/theirs/events/irq/enable 1
	trace-cmd reset -B theirs -d -t
	expect_setting dynamic_events ''
	expect_equal "$(ls "$TRACING/instances")" '' instances
}

test_without_rights_it_says_what_to_do() {
	cp -r "$BUILD"/{trace-cmd,libtracecmd.so.1} .
	chmod a+rx /run/test .
	expect_failure 'Permission denied.*Run trace-cmd as root' \
		setpriv --reuid=65534 --regid=65534 --clear-groups ./trace-cmd start -e sched
}

test_tracefs_is_mounted_if_need_be() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare -m sh -ec 'umount -a -t tracefs; ! test -e $TRACING/trace; trace-cmd list -t >tracers'
	expect_match "$(<tracers)" 'function nop$'
}

test_pid_lists_work_at_any_length() {
	trap clean_up EXIT
	expect_equal "$(hide-pids 8192 | wc -l)" 8192 'hidden tasks'
	expect_setting set_event_notrace_pid ''
	trace-cmd start -e 'irq:*' -e 'sched:*' -P 1
	expect_setting events/sched/enable 1
	expect_setting set_event_pid 1
}

# Prints how many of one exec the kernel traces, as things stand.
traced_execs() {
	: >"$TRACING/trace"
	echo 1 >"$TRACING/events/sched/sched_process_exec/enable"
	/bin/true
	echo 0 >"$TRACING/events/sched/sched_process_exec/enable"
	grep -c filename=/bin/true "$TRACING/trace" || true
}

# With -c the kernel takes a task off the list when it ends. The list then reads as empty.
test_a_pid_list_that_outlives_its_tasks_is_removed() {
	local gone="while grep -q . $TRACING/set_event_pid; do sleep 0.1; done"
	trap clean_up EXIT
	sleep 600 &
	trace-cmd record -e sched_waking -c -P $! sh -c "kill $!; $gone"
	expect_equal "$(traced_execs)" 1 'after record'

	trace-cmd start -e sched_waking -F -c true
	eval "$gone"
	expect_equal "$(traced_execs)" 0 'under the empty list'
	trace-cmd reset
	expect_equal "$(traced_execs)" 1 'after reset'

	trace-cmd start -e sched_waking -F -c true
	eval "$gone"
	trace-cmd record -e sched_process_exec /bin/true
	expect_match "$(trace-cmd report)" filename=/bin/true
}

test_recorders_are_hidden_unless_asked_for() {
	local calls=(-e sys_enter_splice -e sys_enter_execve sh -c 'sleep 0.3')
	trace-cmd record -s 1000 --poll "${calls[@]}"
	trace-cmd report >hidden
	trace-cmd record -s 1000 --poll --no-filter "${calls[@]}"
	trace-cmd report >shown
	grep -q sys_enter_execve hidden
	grep -q sys_enter_splice shown
	if grep sys_enter_splice hidden; then fail "a recorder shows"; fi
}

test_a_clock_that_a_histogram_changes_is_put_back() {
	trace-cmd record -e sched_waking -R 'hist:keys=pid:start=common_timestamp' \
		cp "$TRACING/trace_clock" during
	expect_match "$(<during)" '\[global\]'
	expect_match "$(<"$TRACING/trace_clock")" '\[local\]'
}

test_what_a_trigger_switches_is_put_back() {
	trap clean_up EXIT
	echo 0 >"$TRACING/tracing_on"
	echo 1 >"$TRACING/events/timer/timer_init/enable"
	dump >before
	trace-cmd record -e sched_switch -R traceon -e timer_init \
		-e sched_process_exec -R enable_event:irq:irq_handler_exit -R disable_event:timer:timer_init \
		-p function -l vfs_truncate -l do_sys_openat2:enable_event:irq:softirq_exit \
		cat "$TRACING"/events/{irq/irq_handler_exit,timer/timer_init,irq/softirq_exit}/enable >during
	expect_equal "$(xargs <during)" '1* 0* 1*'
	expect_unchanged
}

test_a_killed_recording_of_another_buffer_is_mentioned() {
	trap 'trace-cmd recover' EXIT
	mkdir elsewhere
	# shellcheck disable=SC2016 # the command kills its parent
	trace-cmd record -o elsewhere/trace.dat -B dead -e sched_process_fork sh -c 'kill -9 $PPID' || true
	expect_match "$(trace-cmd record -e sched_process_fork true 2>&1)" \
		"-B dead .* left tracing settings changed: 'trace-cmd recover'"
}

test_what_is_busy_at_the_end_waits_for_recover() {
	trap clean_up EXIT
	mkfifo gate
	expect_failure "could not be put back.*instances/held.*trace-cmd recover" \
		trace-cmd record -B held -e sched_waking sh -c \
		"exec 3<$TRACING/instances/held/trace_pipe; cat gate >/dev/null 2>&1 & echo \$! >holder"
	expect_setting instances/held/set_event ''
	echo >gate
	wait_for test ! -e "/proc/$(<holder)/fd/3"
	trace-cmd recover
	expect_equal "$(ls "$TRACING/instances")" '' instances
}

test_a_probe_lasts_as_long_as_its_recording() {
	trap clean_up EXIT
	trace-cmd record -B new --probe 'vfs_write count' -f 'count == 7' sh -c 'echo 123456; echo 1'
	expect_equal "$(trace-cmd report | grep -o 'count=.*')" 'count=0x7'
	expect_setting dynamic_events ''
	expect_failure 'bad filter' trace-cmd start --probe vfs_write -f 'absent == 1'
	expect_setting dynamic_events ''
}

# shellcheck shell=bash
# kernels: 6.12
# The commands that work on the kernel's own buffers.

# shellcheck source=tests/guest/settings.bash
source "$ROOT/tests/guest/settings.bash"

markers() {
	trace-cmd "$@" | sed -n 's/.*tracing_mark_write: //p' | xargs
}

test_snapshot_keeps_events_that_clear_discards() {
	trap clean_up EXIT
	trace-cmd start -B one -e cpuhp_enter
	echo first >"$TRACING/instances/one/trace_marker"
	trace-cmd snapshot -B one -s
	echo second >"$TRACING/instances/one/trace_marker"
	expect_equal "$(markers show -B one)" second
	trace-cmd clear -B one
	expect_equal "$(markers show -B one)" ''
	expect_equal "$(markers show -B one -s)" first
	trace-cmd snapshot -B one -r
	expect_equal "$(markers snapshot -B one)" ''
	trace-cmd snapshot -B one -f
	expect_match "$(trace-cmd snapshot -B one)" 'Snapshot is freed'
}

test_show_p_prints_a_lone_event_at_once() {
	trap clean_up EXIT
	trace-cmd start -e cpuhp_enter
	trace-cmd show -p >shown &
	echo lonely >"$TRACING/trace_marker"
	wait_for grep -q lonely shown
	kill $!
	wait $! || true
	expect_equal "$(markers show)" '' 'events left'
}

test_the_stack_tracer_finds_a_stack() {
	trap 'trace-cmd stack --stop; : >"$TRACING/stack_trace_filter"' EXIT
	echo vfs_read >"$TRACING/stack_trace_filter"
	trace-cmd stack --start
	expect_match "$(trace-cmd stack)" '^\(stack tracer running\).*vfs_read'
	trace-cmd stack --stop --reset
	expect_match "$(trace-cmd stack)" '^\(stack tracer not running\)'
	expect_equal "$(<"$TRACING/stack_max_size")" 0
}

test_sqlhist_makes_an_event_and_a_histogram_that_reset_removes() {
	trap clean_up EXIT
	printf '%s\r\n' 'SELECT w.pid, (s.TIMESTAMP_USECS - w.TIMESTAMP_USECS) AS delay' \
		'FROM sched_waking AS w JOIN sched_switch AS s ON w.pid = s.next_pid' |
		trace-cmd sqlhist -e -n woken -c delay -f - >commands
	expect_match "$(<commands)" "s:woken pid_t pid; u64 delay;.*sched_waking/trigger.*onchange"
	trace-cmd set -e woken
	trace-cmd sqlhist -e -B one SELECT next_pid FROM sched_switch
	sleep 0.2
	trace-cmd stop
	expect_match "$(trace-cmd show)" 'woken: pid=[0-9]+ delay=[0-9]+'
	expect_match "$(trace-cmd show -B one --hist sched_switch)" '\{ next_pid: +0 \} hitcount'
	clean_up
	expect_equal "$(cat "$TRACING"/{dynamic_events,set_event})" ''
}

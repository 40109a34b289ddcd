# shellcheck shell=bash
# kernels: 6.1 6.12 newest
# When the recorders move pages, and when they sleep.

QUIET=(-e sched_process_exec -f 'pid == 1')

# Sets `recorder` once tracing is on.
record_in_background() {
	trace-cmd record "$@" >said 2>&1 &
	recorder=$!
	trap 'kill "$recorder" 2>/dev/null && wait "$recorder"; true' EXIT
	wait_for grep -q 'Hit Ctrl' said
}

stop_recording() {
	kill -INT "$recorder"
	wait "$recorder"
}

spooled() {
	grep -qa "$1" trace.dat.spool-*/pages.*
}

test_single_events_reach_the_spool_and_share_a_page() {
	local i
	record_in_background "${QUIET[@]}" -M 1
	for i in 1 2 3; do
		taskset 1 bash -c "echo 'number $i' >$TRACING/trace_marker"
		wait_for spooled "number $i"
	done
	expect_equal "$(cat trace.dat.spool-*/pages.* | wc -c)" 4096 'bytes of pages'
	expect_equal "$(stat -c %a trace.dat.spool-* trace.dat.spool-*/* | sort -u | xargs)" '600 700' modes
	stop_recording
	expect_match "$(<said)" '3 events, 0 lost'
	expect_match "$(trace-cmd report)" 'number 1.*number 2.*number 3$'
}

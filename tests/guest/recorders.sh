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
	expect_equal "$(cat trace.dat.spool-*/pages.* | wc -c)" "$PAGE_SIZE" 'bytes of pages'
	expect_equal "$(stat -c %a trace.dat.spool-* trace.dat.spool-*/* | sort -u | xargs)" '600 700' modes
	stop_recording
	expect_match "$(<said)" '3 events, 0 lost'
	expect_match "$(trace-cmd report)" 'number 1.*number 2.*number 3$'
}

recorder_switches() {
	local pid total=0
	for pid in $(<"/proc/$recorder/task/$recorder/children"); do
		total=$((total + $(sed -n 's/^voluntary_ctxt_switches:\s*//p' "/proc/$pid/status")))
	done
	echo "$total"
}

recorders_sleep() {
	local before
	before=$(recorder_switches)
	sleep 2
	(($(recorder_switches) == before))
}

test_idle_recorders_sleep_until_an_event_or_a_stop() {
	record_in_background "${QUIET[@]}"
	wait_for recorders_sleep
	markers write -n 3000
	stop_recording
	trace-cmd report | markers check -n 3000
}

test_what_others_erase_counts_as_lost() {
	local erase
	trap 'echo 0 >"$TRACING/snapshot"; echo local >"$TRACING/trace_clock"' EXIT
	for erase in ': >trace' ': >per_cpu/cpu1/trace' 'echo 1 >snapshot' 'echo mono >trace_clock'; do
		trace-cmd record "${QUIET[@]}" sh -c "cd $TRACING; $erase" 2>said
		expect_match "$(<said)" "another program wrote to '[a-z_]+' of the top buffer.*an unknown number lost"
	done
	expect_match "$(trace-cmd report 2>&1)" 'lost'
}

test_a_module_that_takes_its_events_away_counts_as_a_loss() {
	modprobe -a dummy sunrpc
	trace-cmd record -e sunrpc:rpc_request sh -c "echo kept >$TRACING/trace_marker; rmmod dummy" 2>said
	expect_match "$(<said)" '1 event, 0 lost'
	trace-cmd record -e sunrpc:rpc_request sh -c "echo gone >$TRACING/trace_marker; rmmod sunrpc" 2>said
	expect_match "$(<said)" 'the kernel emptied the top buffer.*an unknown number lost'
}

# Nothing announces this swap: only the kernel's counts give it away.
test_a_swap_by_a_trigger_counts_as_lost() {
	trap 'echo 0 >"$TRACING/snapshot"' EXIT
	trace-cmd record -e sys_enter_syncfs -R snapshot:1 -M 1 \
		taskset 1 bash -c 'markers write -C 1 -n 500; until grep -qa "marker 0 499" trace.dat.spool-*/pages.*; do sleep 0.1; done
			sync -f .; markers write -C 1 -n 5' 2>said
	expect_match "$(<said)" 'an unknown number lost'
}

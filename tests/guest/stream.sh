# shellcheck shell=bash
# kernels: 6.12
# stream and profile, which read events as they happen.

QUIET=(-e sched_process_exec -f 'pid == 1')

test_stream_prints_every_marker_in_time_order() {
	trace-cmd stream "${QUIET[@]}" markers write -n 1500 >text
	markers check -n 1500 <text
	grep -qE '^ +markers-[0-9]+ +\[001\] .* print: +tracing_mark_write: marker 1 1499$' text
	sort -c -s -n -k 4,4 text
}

test_a_rare_event_shows_while_tracing_goes_on() {
	local from=$EPOCHSECONDS
	trace-cmd stream "${QUIET[@]}" --date >text 2>said &
	wait_for grep -q 'Hit Ctrl' said
	echo 'only this' >"$TRACING/trace_marker"
	wait_for grep -q 'only this' text
	kill -INT $!
	wait $!
	(($(sed -E 's/.* ([0-9]+)\.[0-9]+: print.*/\1/' text) >= from)) || fail "not a date: $(<text)"
}

test_a_slow_reader_sees_each_loss_and_the_tail() {
	local missing
	mkfifo written
	trace-cmd stream "${QUIET[@]}" -b 8 bash -c 'markers write -n 4000; echo >written' 2>said |
		{ read -r <written && markers check -l -n 4000; } >verdict
	read -r _ _ _ missing <verdict
	expect_match "$(<said)" "warning: $missing events were lost"
}

test_a_call_shares_a_line_with_its_return() {
	expect_match "$(trace-cmd stream -p function_graph -l vfs_read -F cat /dev/null)" 'us +\|  vfs_read\(\);'
}

test_a_closed_output_ends_the_stream() {
	local before
	before=$(dump-tracefs sched)
	set -o pipefail
	timeout 100 trace-cmd stream -q -e sched_switch | head -n 1 >text
	grep -q sched_switch: text
	expect_equal "$(dump-tracefs sched)" "$before"
}

test_profile_times_a_sleep() {
	local total
	expect_equal "$(trace-cmd profile -F -S -e sched_switch -o text sleep 0.3)" ''
	total=$(sed -nE '/^task: sleep-/,/^$/s/.*Event: sched_switch:S \(1\) Total: ([0-9]+) .*/\1/p' text)
	((total > 250000000)) || fail "no sleep of 0.3 s in: $(<text)"
}

test_profile_of_a_busy_tracer_ends() {
	trace-cmd profile --stderr -p function -l 'vfs_*' -F sleep 0.1 2>text
	grep -q 'Event: func: vfs_read()' text
}

test_hooks_and_grouping_are_stored_for_report() {
	trace-cmd record --profile -S -H sched_process_exec,pid/sched_process_exit,pid --by-comm \
		bash -c 'sleep 0; sleep 0; true'
	expect_match "$(trace-cmd report --profile)" $'group: sleep\n[^\n]*sched_process_exec[^\n]*Total'
}

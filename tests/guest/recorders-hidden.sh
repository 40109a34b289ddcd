# shellcheck shell=bash
# kernels: 6.12
# What a trace shows of the processes that record it, and what they leave for scripts.

test_system_calls_are_recorded_without_a_pid_filter_or_the_recorders() {
	trace-cmd record -e raw_syscalls -e sched_switch \
		sh -c "cat $TRACING/set_event_notrace_pid >hidden; dd if=/dev/zero of=/dev/null bs=1 count=6000 status=none" 2>said
	expect_equal "$(<hidden)" '' 'hidden tasks'
	trace-cmd report -R >text
	expect_match "$(<said)" "(^|[^0-9])$(grep -c '^ ' text) events, 0 lost"
	expect_equal "$(grep -cE ' dd-.* sys_enter: +id=1 ' text)" 6000 'writes'
	# Call 275 is splice, and 271 ppoll.
	expect_equal "$(grep -cE 'sys_(enter|exit): +id=27[15] ' text || true)" 0 'calls of the recorders'
	# Each task that is switched out was the last to be switched in on its CPU.
	awk '/ sched_switch: / {
		match($0, /\[[0-9]+\]/); cpu = substr($0, RSTART, RLENGTH)
		match($0, /prev_pid=[0-9]+/); from = substr($0, RSTART + 9, RLENGTH - 9)
		if (cpu in running && running[cpu] != from) { print; broken = 1 }
		match($0, /next_pid=[0-9]+/); running[cpu] = substr($0, RSTART + 9, RLENGTH - 9)
		switches++
	} END { exit broken || switches < 10 }' text
}

test_events_that_come_for_each_page_keep_the_pid_filter() {
	trace-cmd record -e kmem:mm_page_alloc sh -c "cat $TRACING/set_event_notrace_pid >hidden"
	expect_equal "$(wc -l <hidden)" $(($(nproc) + 1)) 'hidden tasks'
	trace-cmd report >text
	if grep -E -- "-($(paste -sd '|' hidden)) +\[" text; then fail 'a recorder shows'; fi
}

test_polling_recorders_keep_the_pid_filter() {
	trace-cmd record -e sched_switch --poll sh -c "cat $TRACING/set_event_notrace_pid >hidden"
	expect_equal "$(wc -l <hidden)" $(($(nproc) + 1)) 'hidden tasks'
}

test_a_script_can_wait_for_the_first_file_of_pages() {
	trace-cmd record -e sched_process_exec -o t.dat &
	recorder=$!
	trap 'kill "$recorder" 2>/dev/null && wait "$recorder"; true' EXIT
	wait_for test -e t.dat.cpu0
	/bin/true
	kill -INT "$recorder"
	wait "$recorder"
	expect_equal "$(ls)" t.dat
	expect_match "$(trace-cmd report -i t.dat)" filename=/bin/true
}

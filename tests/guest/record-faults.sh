# shellcheck shell=bash
# kernels: 6.12
# Recordings that are killed, starved or meant to run for ever.

QUIET=(-e sched_process_exec -f 'pid == 1')

# Sets `recorder` once tracing is on.
record_in_background() {
	trace-cmd record "${QUIET[@]}" "$@" >said 2>&1 &
	recorder=$!
	trap 'kill "$recorder" 2>/dev/null && wait "$recorder"; true' EXIT
	wait_for grep -q 'Hit Ctrl' said
}

stop_recording() {
	kill -INT "$recorder"
	wait "$recorder"
}

test_a_cut_of_the_campaign() {
	# shellcheck source=tests/campaign/recording.bash
	source "$ROOT/tests/campaign/recording.bash"
	# shellcheck disable=SC2034
	DUMPED_SYSTEMS=(sched theirs)
	campaign trace-cmd 1 4
}

test_a_killed_recording_is_noticed_and_recovered_elsewhere() {
	local before
	before=$(dump-tracefs sched)
	record_in_background -b 512
	markers write -n 777
	kill -KILL "$recorder"
	wait "$recorder" || true
	wait_for flock -n trace.dat.spool-* true
	mkdir elsewhere
	cp -r trace.dat.spool-* elsewhere
	expect_match "$(trace-cmd record "${QUIET[@]}" true 2>&1)" "trace-cmd recover .*trace.dat.spool-"
	expect_equal "$(dump-tracefs sched)" "$before"

	# The journal is gone, so this has nothing but the spool to go by.
	expect_match "$(trace-cmd recover elsewhere 2>&1)" '^1554 events.* elsewhere/trace.dat'
	trace-cmd report -i elsewhere/trace.dat >text 2>said || true
	grep 'tracing_mark_write: ' text | markers check -n 777
	grep -q 'cut short' said

	cp trace.dat newer
	trace-cmd recover
	cmp trace.dat newer
}

test_a_second_recording_of_one_buffer_is_refused() {
	record_in_background
	expect_failure "$recorder.*-B" trace-cmd record -e irq -o second.dat true
	expect_failure "$recorder" trace-cmd extract -o second.dat
	markers write -n 10
	stop_recording
	trace-cmd report | markers check -n 10
	expect_equal "$(echo second.*)" 'second.*'
}

test_the_command_ends_with_the_recording() {
	expect_equal "$(interrupt TERM 1500 trace-cmd record "${QUIET[@]}" sleep 1000)" '0 0'
}

test_only_the_newest_pages_are_kept() {
	local received
	trace-cmd record "${QUIET[@]}" -m 128 markers write -n 8000
	read -r _ received _ < <(trace-cmd report 2>/dev/null | markers check -t -n 8000)
	# A marker takes about 36 bytes.
	((received > 2 * 64 * 1024 / 36 && received < 2 * 140 * 1024 / 36)) || fail "$received are kept"
}

test_rotated_files_stand_alone_and_lose_nothing() {
	local file
	trace-cmd record "${QUIET[@]}" --rotate-size 64 -s 1000 timeout 60 sh -c \
		'markers write -n 2500 -p 100; until [ -e trace.dat.1 ]; do sleep 0.1; done'
	[[ -e trace.dat.1 ]] || fail "no rotation: $(ls)"
	for file in $(ls -v trace.dat.*) trace.dat; do trace-cmd report -i "$file"; done >text
	grep 'tracing_mark_write: ' text | markers check -n 2500
}

test_rotation_by_time_keeps_the_newest_files() {
	echo 'not ours' >trace.dat.1
	record_in_background --rotate-time 0.2 --keep-files 1
	wait_for grep -q 'trace.dat.4$' said
	stop_recording
	expect_match "$(echo trace.dat.*)" '^trace.dat.1 trace.dat.[0-9]+$'
	expect_equal "$(<trace.dat.1)" 'not ours'
}

test_snapshots_on_a_signal_and_an_event() {
	record_in_background --snapshot-on sched_process_exec --snapshot-if 'filename == "/bin/true"'
	markers write -n 123
	kill -USR1 "$recorder"
	wait_for grep -q 'snapshot.1$' said
	echo 'just before' >"$TRACING/trace_marker"
	/bin/true
	wait_for grep -q 'snapshot.2$' said
	echo 'afterwards' >"$TRACING/trace_marker"
	stop_recording
	trace-cmd report -i trace.dat.snapshot.1 | markers check -n 123
	expect_match "$(trace-cmd report -i trace.dat.snapshot.2)" 'marker 1 122.*just before$'
	expect_match "$(trace-cmd report)" 'marker 1 122.*just before.*afterwards$'
	expect_equal "$(echo trace.dat.*) $(ls "$TRACING/instances")" 'trace.dat.snapshot.1 trace.dat.snapshot.2 '
}

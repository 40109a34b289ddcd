# shellcheck shell=bash
# kernels: 6.1 newest
# The task log: every event bears the name that its task had then, whichever events were recorded.
# Each marker in these tests says "by NAME", with the name that its writer has at that moment.

MARKERS=(-q -e ftrace:print)
BEFORE_EXEC="echo by sh >$TRACING/trace_marker; exec sleep 0"

# Prints how many markers the text on standard input has, and how many bear another task's name.
count_misnamed() {
	awk '/ by / { markers++; sub(/-[0-9]+$/, "", $1); wrong += $1 != $NF }
		END { print markers + 0, wrong + 0 }'
}

test_a_write_before_an_exec_is_the_shell_s() {
	expect_equal "$(trace-cmd record "${MARKERS[@]}" sh -c "$BEFORE_EXEC" 2>&1)" '' warnings
	expect_equal "$(trace-cmd report | count_misnamed)" '1 0'
	expect_equal "$(trace-cmd report | wc -l)" 2 'lines of the report'
	expect_equal "$(ls "$TRACING/instances")" '' 'instances left'
	expect_equal "$(trace-cmd stream "${MARKERS[@]}" sh -c "$BEFORE_EXEC" | count_misnamed)" '1 0'
}

# FORKS=34000 PID_MAX=32768 does the same at the kernel's usual limit.
test_reused_pids_keep_their_names_apart() {
	local forks=${FORKS:-600}
	limit=$(</proc/sys/kernel/pid_max)
	trap 'echo "$limit" >/proc/sys/kernel/pid_max' EXIT
	echo "${PID_MAX:-500}" >/proc/sys/kernel/pid_max
	trace-cmd record "${MARKERS[@]}" syscall-load forks "$forks"
	expect_equal "$(trace-cmd report | count_misnamed)" "$forks 0"
}

test_a_thread_that_another_named_and_a_killed_recorder() {
	local recorder
	trace-cmd record -e ftrace:print >said &
	recorder=$!
	wait_for grep -q 'Hit Ctrl' said
	syscall-load rename &
	load=$!
	trap 'kill "$load"' EXIT
	wait_for grep -rqa 'by worker' trace.dat.*
	# The log's record of the rename: kind 3, no bits, and the name.
	wait_for grep -rqaP '\x03\x00worker\x00' trace.dat.*
	kill -KILL "$recorder"
	wait "$recorder" || true
	trace-cmd recover
	expect_equal "$(trace-cmd report | count_misnamed)" '2 0'
	expect_equal "$(ls "$TRACING/instances")" '' 'instances left'
}

test_each_rotated_file_names_its_tasks() {
	local file
	trace-cmd record "${MARKERS[@]}" --rotate-time 0.5 sh -c \
		"until [ -e trace.dat.2 ]; do syscall-load forks 5; done; $BEFORE_EXEC"
	for file in trace.dat*; do trace-cmd report -i "$file"; done | count_misnamed >counts
	expect_match "$(<counts)" '^[1-9][0-9]* 0$'
}

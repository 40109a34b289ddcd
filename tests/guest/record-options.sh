# shellcheck shell=bash
# kernels: 6.12
# The options of record and extract that are about reading, time, the command and the file.

QUIET=(-e sched_process_exec -f 'pid == 1')

test_both_peers_read_every_kind_of_file() {
	local kind peer
	need "$UPSTREAM" "$OLD_UPSTREAM"
	for kind in 6:none 7:none 7:zlib 7:zstd; do
		trace-cmd record "${QUIET[@]}" --file-version "${kind%:*}" --compression "${kind#*:}" \
			markers write -n 300
		expect_match "$(head -c 24 trace.dat | tr -cd '[:alnum:]')" "tracing${kind%:*}"
		[[ $kind == 6:* ]] || expect_match "$(head -c 24 trace.dat | tr -cd '[:alnum:]')" "${kind#*:}"
		for peer in "$UPSTREAM" "$OLD_UPSTREAM"; do
			# Debian builds the older one without zlib.
			[[ $kind != *zlib ]] || "$peer" list -c | grep -q zlib || continue
			"$peer" report | grep -E 'tracing_mark_write: ' | markers check -n 300
		done
	done
}

test_pages_are_copied_where_splice_fails() {
	local when
	need /usr/bin/strace
	# From the first call on, the kernel's side refuses; from the second, perhaps the file's.
	for when in 1+ 2+2; do
		strace -f --seccomp-bpf -o calls -e trace=splice -e "inject=splice:error=EINVAL:when=$when" \
			trace-cmd record "${QUIET[@]}" markers write -n 500
		grep -q INJECTED calls
		trace-cmd report | markers check -n 500
	done
}

test_reader_options() {
	need /usr/bin/strace
	strace -f --seccomp-bpf -y -o calls -e trace=splice,ppoll,sched_setscheduler \
		trace-cmd record "${QUIET[@]}" --nosplice --poll -s 70000 -r 5 markers write -n 500
	trace-cmd report | markers check -n 500
	expect_equal "$(grep -cE 'splice\(|trace_pipe_raw' calls || true)" 0 'splices and waits in the buffer'
	expect_equal "$(grep -c 'SCHED_FIFO, \[5\]' calls)" 2
	grep -q 'tv_nsec=70000000' calls
}

test_symbols_are_stored_when_something_needs_them() {
	trace-cmd record -e sched_switch true
	(($(stat -c %s trace.dat) < 100000)) || fail "a file without addresses holds the symbols"
	# Nothing tells of these stack traces beforehand.
	trace-cmd record -e sched_process_exec -R stacktrace true
	trace-cmd report | grep -q '=> .*bprm_execve'
}

test_symbols_that_the_kernel_hides() {
	trap 'echo 0 >/proc/sys/kernel/kptr_restrict' EXIT
	echo 2 >/proc/sys/kernel/kptr_restrict
	trace-cmd record -p function -l vfs_write -F -c markers write -n 1
	expect_equal "$(</proc/sys/kernel/kptr_restrict)" 2
	trace-cmd report | grep -q 'function: .*vfs_write'
}

marker_second() {
	trace-cmd report | sed -nE 's/.* ([0-9]+)\.[0-9]+: print: .*marker 0 0$/\1/p'
}

test_date_is_the_time_of_day() {
	local clock from second
	for clock in '-C mono' --tsc2nsec; do
		from=$EPOCHSECONDS
		# shellcheck disable=SC2086
		trace-cmd record "${QUIET[@]}" $clock --date markers write -n 1
		second=$(marker_second)
		((from <= second && second <= EPOCHSECONDS)) || fail "$clock: $second is not from $from on"
	done
	trace-cmd record "${QUIET[@]}" --ts-offset 7000000000000000 markers write -n 1
	expect_match "$(marker_second)" '^700[0-9]{4}$'
}

test_command_as_another_user_with_its_maps() {
	expect_equal "$(trace-cmd record -q -e sched_process_exec --file-version 6 -F -c --proc-map \
		--user nobody bash -c 'sleep 0; id -un')" nobody
	grep -aqE '^[0-9a-f]+ [0-9a-f]+ /usr/bin/sleep$' trace.dat
	grep -aq 'libc\.so' trace.dat
	trace-cmd report | grep -q 'filename=/usr/bin/sleep'
}

test_a_command_that_cannot_run_replaces_no_file() {
	echo earlier >trace.dat
	echo 'not a program' >text
	expect_failure 'no such program' trace-cmd record "${QUIET[@]}" no-such-program
	expect_failure "no user 'no-one'" trace-cmd record "${QUIET[@]}" --user no-one true
	expect_failure 'cannot run /run: Permission' trace-cmd record "${QUIET[@]}" /run
	expect_equal "$(echo trace.*) $(<trace.dat)" 'trace.dat earlier'
	trace-cmd record "${QUIET[@]}" false
}

test_recording_ends_with_the_last_followed_task() {
	mkfifo go
	# shellcheck disable=SC2016
	bash -c 'read -r <go; (sleep 0.5; exec /bin/true) & exit' &
	timeout 60 trace-cmd record -e sched_process_exec -c -P $! >said &
	wait_for grep -q 'Hit Ctrl' said
	echo >go
	wait $!
	trace-cmd report | grep -q 'filename=/bin/true'
}

test_daemon_ends_on_sigterm() {
	local pid
	expect_failure no_such_event trace-cmd record --daemonize -e no_such_event
	expect_equal "$(trace-cmd record --daemonize "${QUIET[@]}" 2>&1)" ''
	pid=$(</var/run/trace-cmd-record.pid)
	markers write -n 100
	kill "$pid"
	wait_for test ! -e /var/run/trace-cmd-record.pid
	trace-cmd report | markers check -n 100
	expect_equal "$(echo trace.*)" trace.dat
}

test_extracting_a_snapshot_leaves_the_live_buffer() {
	trap 'echo 0 >"$TRACING/snapshot"; echo 1 >"$TRACING/tracing_on"' EXIT
	: >"$TRACING/trace"
	echo 1 >"$TRACING/tracing_on"
	markers write -n 200
	echo 1 >"$TRACING/snapshot"
	echo 'after the snapshot' >"$TRACING/trace_marker"
	trace-cmd extract -s
	trace-cmd report | markers check -n 200
	expect_equal "$(<"$TRACING/tracing_on")" 1
	grep -q 'after the snapshot' "$TRACING/trace"
}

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

test_sqlhist_passes_on_a_stack_and_the_time_between_two_events() {
	trap clean_up EXIT
	trace-cmd sqlhist -e -n blocked 'SELECT start.prev_comm, TIMESTAMP_DELTA_USECS AS lat, start.STACKTRACE
		FROM sched_switch AS start JOIN sched_switch AS end ON start.prev_pid = end.next_pid
		WHERE start.prev_comm == "sleep" AND start.prev_state == 1'
	trace-cmd sqlhist -e 'SELECT CAST(common_pid AS COMM), CPU, CAST(prio AS COUNTER) FROM sched_waking WHERE NOT CPU == 9'
	trace-cmd start -e blocked sleep 0.2
	expect_match "$(trace-cmd show)" 'blocked: prev_comm=sleep lat=[0-9]{6,} stack=.*do_nanosleep'
	expect_match "$(trace-cmd show --hist sched_waking)" 'common_pid: [a-z].*hitcount: +[0-9]+ +prio: +[0-9]+'
}

test_a_running_recording_is_not_erased() {
	local command
	trap 'kill "$recording" 2>/dev/null && wait; clean_up' EXIT
	trace-cmd record -e cpuhp_enter -B one -e cpuhp_enter sh -c ': >started; exec sleep 600' &
	recording=$!
	wait_for test -e started
	echo top >"$TRACING/trace_marker"
	echo inner >"$TRACING/instances/one/trace_marker"
	for command in clear 'clear -B one' 'reset -B one -d' 'snapshot -s' 'show -p' extract \
		'set -C mono' 'set -p function' 'set -b 4' 'set -v -B one'; do
		# shellcheck disable=SC2086
		expect_failure "is in use by pid $recording" timeout 60 trace-cmd $command
	done
	# As in another container, whose /run is its own.
	expect_failure 'in use by the recording of another' \
		unshare -m sh -c 'mount -t tmpfs none /run/trace-cmd -o mode=700 && trace-cmd clear'
	trace-cmd set -e cpuhp_exit
	kill -TERM "$recording"
	wait "$recording"
	expect_equal "$(markers report)" 'top inner'
}

test_an_unknown_function_is_passed_over_while_another_matches() {
	trap clean_up EXIT
	expect_match "$(trace-cmd start -p function -l no_such_one -l 'vfs_trunc*' -n nor_this 2>&1)" \
		"matches 'no_such_one'.*matches 'nor_this'.*  plugin 'function'"
	expect_setting set_ftrace_filter vfs_truncate
	expect_setting current_tracer function
	expect_failure "matches 'no_such_one'" trace-cmd start -p function -l no_such_one
}

test_record_prints_the_losses_of_each_cpu() {
	local lost
	trace-cmd record -e cpuhp_enter -b 8 -s 5000000 markers write -n 1000 >out 2>said
	lost=$(sed -n 's/^CPU [01]: \([0-9]*\) events lost$/\1/p' out | paste -sd+)
	((lost > 0)) || fail "no loss in: $(cat out said)"
	expect_match "$(<said)" " $((lost)) lost"
}

# The loader takes a setuid program's libraries only from the system's list.
install_setuid_copy() {
	mkdir -p /run/setuid root/{etc,run/setuid}
	mount -t tmpfs none /run/setuid
	cp "$BUILD"/{trace-cmd,libtracecmd.so.1} /run/setuid
	cp "$BUILD/libtracecmd.so.1" root/run/setuid
	chmod 755 /run/setuid/*
	chmod u+s /run/setuid/trace-cmd
	ldconfig -r root /run/setuid
	mount --bind root/etc/ld.so.cache /etc/ld.so.cache
	trap 'umount -l /etc/ld.so.cache /run/setuid; clean_up' EXIT
}

test_a_setuid_copy_traces_as_root_and_does_the_rest_as_its_user() {
	local copy=(setpriv --reuid 65534 --regid 65534 --clear-groups /run/setuid/trace-cmd)
	install_setuid_copy
	install -d -o 65534 mine
	cd mine || return
	expect_equal "$("${copy[@]}" record -e sched_process_exec id -u)" 65534 "the command's user"
	"${copy[@]}" start -e sched_process_exec
	echo kept >"$TRACING/trace_marker"
	expect_failure 'cannot create ../theirs.dat' "${copy[@]}" extract -o ../theirs.dat
	"${copy[@]}" extract -o extracted.dat
	expect_equal "$(stat -c '%n %u %a' -- * | xargs)" 'extracted.dat 65534 600 trace.dat 65534 600'
	expect_match "$(trace-cmd report extracted.dat)" ': kept'
	expect_match "$(trace-cmd report)" 'sched_process_exec: .*/id'
	install -D /dev/null .local/lib/traceevent/plugins/mine.so
	expect_match "$(HOME=$PWD "${copy[@]}" stream -e cpuhp_enter true 2>&1)" 'mine.so is not loaded'
	install -m 600 trace.dat ../private.dat
	expect_failure 'Permission denied' "${copy[@]}" report ../private.dat
}

# As in a small container or an initramfs.
test_a_recording_needs_neither_run_nor_dev_shm() {
	trap clean_up EXIT
	# shellcheck disable=SC2016
	unshare -m bash -ec 'mkdir build && mount --bind "$BUILD" build && mount --rbind . /srv
		cd /srv && PATH=/srv/build:$PATH
		mount -t tmpfs none /tmp
		mount -t tmpfs -o ro none /run
		[[ ! -e /dev/shm ]] || mount -t tmpfs -o ro none /dev/shm
		trace-cmd record -C mono -e cpuhp_enter sh -c "ls /tmp/trace-cmd-0"
		mount -t tmpfs -o ro none /tmp
		trace-cmd record -C mono -e cpuhp_enter sh -c "echo kept >$TRACING/trace_marker"
		trace-cmd report' >said 2>&1 || fail "$(<said)"
	expect_match "$(<said)" "[0-9]\.journal.*only 'trace-cmd reset' clears.*: kept"
	expect_match "$(<"$TRACING/trace_clock")" '\[local\]'
}

# shellcheck shell=bash
# Shared by the tests of tracing settings.

# expect_setting FILE VALUE: lines count as words, in any order.
expect_setting() {
	local lines
	mapfile -t lines < <(grep -v '^#' "$TRACING/$1" | sort)
	expect_equal "${lines[*]}" "$2" "$1"
}

expect_line() {
	grep -qxF -- "$2" "$1" || fail "no line '$2' in: $(<"$1")"
}

dump() {
	dump-tracefs sched irq timer theirs
}

expect_unchanged() {
	dump | diff before - || fail "the settings changed"
}

# Also undoes what reset leaves.
clean_up() {
	local file
	trace-cmd reset -a -d -t -b 1408
	for file in options/{event-fork,function-fork,stacktrace,sym-addr} max_graph_depth; do
		echo 0 >"$TRACING/$file"
	done
	echo 1 >"$TRACING/options/function-trace"
}

# Another user's work, in the top buffer and in an instance.
set_up_other_user() {
	trap clean_up EXIT
	cd "$TRACING" || return
	echo 'p:theirs/read vfs_read' >>kprobe_events
	mkdir instances/theirs
	echo 1 >instances/theirs/events/irq/enable
	echo 1 >events/theirs/read/enable
	echo 1 >events/sched/sched_wakeup/enable
	echo 'prev_pid == 7' >events/sched/sched_switch/filter
	echo 'irq == 3' >events/irq/irq_handler_entry/filter
	echo 'stacktrace if prev_pid == 9' >events/sched/sched_switch/trigger
	[[ ! -e events/sched/sched_switch/hist ]] || echo 'hist:keys=next_pid' >>events/sched/sched_switch/trigger
	echo 'vfs_truncate' >set_ftrace_filter
	echo 1 >set_ftrace_pid
	echo 1 >set_event_notrace_pid
	echo function >current_tracer
	echo global >trace_clock
	echo 200 >per_cpu/cpu1/buffer_size_kb
	cd - >/dev/null || return
	dump >before
}

# shellcheck disable=SC2034 # used by the tests
busy_options=(-e sched -f 'common_pid > 0' -v -e sched_stat_runtime -e sched_switch -f 'next_pid > 1'
	-R 'stacktrace:3' -p function_graph -l vfs_write -n vfs_read -g vfs_write --max-graph-depth 2
	-M 1 -b 64 -C mono -O sym-addr -O nofuncgraph-irqs --cmdlines-size 9000
	-B theirs -e timer:hrtimer_start -B ours -e irq)
if [[ -e $TRACING/events/sched/sched_switch/hist ]]; then
	busy_options+=(-R 'hist:keys=common_pid')
else
	busy_options+=(-R 'stacktrace:1')
fi

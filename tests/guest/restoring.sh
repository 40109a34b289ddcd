# shellcheck shell=bash
# kernels: 6.1 6.12 newest
# A recording that changes nearly every setting, among the work of another user.

# shellcheck source=tests/guest/settings.bash
source "$ROOT/tests/guest/settings.bash"

test_a_recording_puts_everything_back() {
	set_up_other_user
	trace-cmd record "${busy_options[@]}" -- sh -c 'dump-tracefs sched irq >during'
	expect_line during 'current_tracer: function_graph'
	expect_line during 'set_graph_notrace: vfs_read'
	expect_line during 'set_graph_function: vfs_write'
	expect_line during 'max_graph_depth: 2'
	expect_line during 'options/funcgraph-irqs: 0'
	expect_line during 'events/sched/sched_switch/filter: (next_pid > 1)'
	expect_line during 'events/sched/sched_waking/filter: (common_pid > 0)'
	expect_line during 'instances/theirs/set_event: timer:hrtimer_start'
	expect_line during 'instances/ours/events/irq/softirq_entry/enable: 1*'
	if grep -E '^set_event: (theirs|sched:sched_stat_runtime)' during; then
		fail "an unwanted event was on"
	fi
	expect_unchanged
}

# shellcheck shell=bash
# A stand-in for tracefs, made of ordinary files. Unlike the kernel's, no file affects another.

# fill_buffer_dir DIR CPUS: the files that the top buffer and each instance have.
fill_buffer_dir() (
	local name cpu events=(sched/sched_{switch,wakeup,waking} irq/irq_handler_{entry,exit})
	mkdir -p "$1" && cd "$1" || return
	# shellcheck disable=SC2046 # one word for each CPU
	mkdir -p options "${events[@]/#/events/}" $(seq -f per_cpu/cpu%g 0 $(($2 - 1)))
	for name in "${events[@]}"; do
		echo 0 >"events/$name/enable"
		echo none >"events/$name/filter"
		echo '# Available triggers:' >"events/$name/trigger"
	done
	for name in sched irq; do echo '### global filter ###' >"events/$name/filter"; done
	for name in events/{,sched/,irq/}enable options/{stacktrace,event-fork,function-fork,func_stack_trace}; do
		echo 0 >"$name"
	done
	for name in tracing_on options/{function-trace,overwrite}; do echo 1 >"$name"; done
	for name in trace error_log set_event set_event{,_notrace}_pid \
		set_ftrace_{filter,notrace,pid,notrace_pid}; do : >"$name"; done
	for cpu in per_cpu/*; do : >"$cpu/trace_pipe_raw"; done
	echo nop >current_tracer
	echo 'irqsoff wakeup function_graph function nop' >available_tracers
	echo '[local] global mono' >trace_clock
	echo '7 (expanded: 1408)' >buffer_size_kb
	echo 3 >tracing_cpumask
)

# make_tracing_dir [CPUS]: makes ./tracing, and points trace-cmd at it.
make_tracing_dir() {
	export TRACE_CMD_TRACING_DIR=$PWD/tracing
	fill_buffer_dir tracing "${1:-2}"
	mkdir tracing/{instances,sysctl}
	printf '%s\n' sched:sched_{switch,wakeup,waking} irq:irq_handler_{entry,exit} \
		>tracing/available_events
	printf '%s\n' schedule vfs_read vfs_write 'kvm_exit_hook [kvm]' >tracing/available_filter_functions
	touch tracing/{dynamic_events,set_graph_function,set_graph_notrace}
	echo 0 >tracing/max_graph_depth
	echo 128 >tracing/saved_cmdlines_size
	echo 1 >tracing/sysctl/ftrace_enabled
}

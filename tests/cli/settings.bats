#!/usr/bin/env bats
# The commands that set up tracing, on a stand-in tracing directory: for what no test kernel has,
# and for mistakes that are caught before the kernel is asked.

load helpers
load tracing-dir

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	make_tracing_dir
}

enabled() {
	(cd tracing/events && grep -l 1 -- */*/enable | cut -d/ -f2 | xargs)
}

# refused REGEX ARGUMENT...: trace-cmd fails with these words, and changes nothing.
refused() {
	dump-tracefs >before
	run ! trace-cmd "${@:2}"
	[[ $output =~ $1 ]]
	dump-tracefs | diff before -
	[[ -z $(ls tracing/journal 2>/dev/null) ]]
}

@test "every way to name events" {
	local pattern wanted
	while read -r pattern wanted; do
		echo 0 | tee tracing/events/*/*/enable >/dev/null
		trace-cmd start -e "$pattern"
		[[ $(enabled) == "$wanted" ]]
	done <<-END
		sched_switch sched_switch
		sched:sched_switch sched_switch
		sched/sched_switch sched_switch
		SCHED_Switch sched_switch
		irq irq_handler_entry irq_handler_exit
		sched_switch,irq:*_exit irq_handler_exit sched_switch
		irq: irq_handler_entry irq_handler_exit
		*:*_wak* sched_wakeup sched_waking
		*_e[xn]* irq_handler_entry irq_handler_exit
		all irq_handler_entry irq_handler_exit sched_switch sched_wakeup sched_waking
	END
}

@test "-v excludes until the next -B, and -i passes over what is missing" {
	fill_buffer_dir tracing/instances/a 2
	trace-cmd start -i -e missing -e sched -v -e sched_wakeup -B a -e sched_wakeup
	[[ $(enabled) == 'sched_switch sched_waking' ]]
	[[ $(<tracing/instances/a/events/sched/sched_wakeup/enable) == 1 ]]
}

@test "a filter from a file with CRLF line ends is the same filter" {
	trace-cmd start -e sched_switch -f $'\r\nprev_pid == 1 &&\r\nnext_pid == 2\r'
	[[ $(<tracing/events/sched/sched_switch/filter) == '(prev_pid == 1 &&  next_pid == 2)' ]]
}

@test "mistakes are named, with a suggestion, and change nothing" {
	refused "no event matches 'irq:sched_switch'.*Did you mean sched:sched_switch" \
		start -M 1 -e irq:sched_switch
	refused "no event matches 'shced'.*Did you mean sched\?" start -e shced
	refused "no clock 'moon'.*Did you mean mono" start -e irq -C moon
	refused "no trace option 'stacktrase'.*Did you mean stacktrace" start -e irq -O stacktrase
	refused 'selects none of the CPUs 0 to 1' start -e irq -O nooverwrite -M 4
	refused 'hexadecimal mask' start -e irq -M 0-1
	refused 'stall the machine.*-l' start -p function --func-stack
	refused 'needs Linux 6.8' start -e irq --subbuf-size 16
	refused '-f must come after the -e' start -f 'pid == 1' -e irq
	refused '-c needs -F or -P' start -e irq -c
	refused '--cgroup needs a command that stays' start -e irq --cgroup job
	refused 'excludes -F and -P' record -e irq --cgroup job -P 1
	refused '-F needs a command' start -e irq -F
	refused 'process ids' start -e irq -P 1,x
	refused 'one tracer' start -p function -p nop
	refused 'cannot name an instance' start -B ../x -e irq
	refused 'nothing to trace' start
	refused '-H cannot use' start -H irq_handler_entry,irq
	refused 'no-such-program' start -e irq no-such-program
	refused "no instance 'a'" stop -t -B a
	refused 'top buffer cannot go' reset -d
	refused 'kprobe, kretprobe' reset -k kprobes
}

@test "a latency tracer starts from zero, and -D reaches the sysctl" {
	echo 950 >tracing/tracing_max_latency
	trace-cmd start -p irqsoff -D
	[[ $(<tracing/current_tracer) == irqsoff ]]
	[[ $(<tracing/tracing_max_latency) == 0 ]]
	[[ $(<tracing/options/function-trace) == 0 ]]
	[[ $(<tracing/sysctl/ftrace_enabled) == 0 ]]
}

@test "the CPU mask is grouped as the kernel wants it, and cut to the CPUs there are" {
	mkdir tracing/per_cpu/cpu{2..69}
	trace-cmd start -e irq -M -1
	[[ $(<tracing/tracing_cpumask) == 3f,ffffffff,ffffffff ]]
	trace-cmd start -e irq -M 0xF00000000000000000A1
	[[ $(<tracing/tracing_cpumask) == 00,00000000,000000a1 ]]
}

@test "--module narrows -l, or stands for the whole module" {
	trace-cmd start -p function --module kvm
	[[ $(<tracing/set_ftrace_filter) == '*:mod:kvm' ]]
	trace-cmd start -p function -l schedule --module kvm -l '.*_hook'
	[[ $(xargs <tracing/set_ftrace_filter) == 'schedule kvm_exit_hook:mod:kvm' ]]
}

@test "start -F follows the command, and waits for it unless told not to" {
	# shellcheck disable=SC2016 # for the inner shell
	trace-cmd start -e irq -F -c sh -c 'sleep 0.1; echo $$ >pid'
	[[ $(<tracing/set_event_pid) == "$(<pid)" ]]
	[[ $(<tracing/options/event-fork) == 1 ]]
	mkfifo gate
	trace-cmd start -e irq --fork cat gate 3>&- >/dev/null
	echo >gate
}

@test "start warns of an option that only a recording can use" {
	run -0 --separate-stderr trace-cmd start -e irq -r 5 --date --tsc2nsec --stderr
	# shellcheck disable=SC2154 # set by run
	[[ -z $output && $stderr == *'-r has no effect'*'--date has no effect'* ]]
}

@test "a buffer that will hold only markers gets its full size" {
	trace-cmd start -p nop
	[[ $(<tracing/buffer_size_kb) == 1408 ]]
}

@test "a buffer at the least size gets the usual one, unless a size is given" {
	echo 7 >tracing/buffer_size_kb
	trace-cmd set -e irq
	[[ $(<tracing/buffer_size_kb) == 7 ]]
	trace-cmd start -e irq -b 7
	[[ $(<tracing/buffer_size_kb) == 7 ]]
	trace-cmd start -e irq
	[[ $(<tracing/buffer_size_kb) == 1408 ]]
}

@test "set leaves the rest alone" {
	echo 0 >tracing/tracing_on
	echo function >tracing/current_tracer
	echo kept >tracing/trace
	trace-cmd set -e sched_switch
	[[ $(enabled) == sched_switch ]]
	[[ $(cat tracing/{tracing_on,current_tracer,trace} | xargs) == '0 function kept' ]]
}

@test "set removes an instance only for a -v of its own" {
	mkdir tracing/instances/doomed
	fill_buffer_dir tracing/instances/spared 2
	trace-cmd set -v -e sched_switch -B spared -v -B doomed
	[[ $(ls tracing/instances) == spared ]]
}

@test "stop, restart and clear choose their buffers" {
	fill_buffer_dir tracing/instances/a 2
	fill_buffer_dir tracing/instances/b 2
	states() { cat tracing/{.,instances/a,instances/b}/"$1" | xargs; }
	trace-cmd stop -a
	[[ $(states tracing_on) == '0 0 0' ]]
	trace-cmd restart -B b
	[[ $(states tracing_on) == '0 0 1' ]]
	trace-cmd restart -t -B a
	[[ $(states tracing_on) == '1 1 1' ]]
	trace-cmd stop
	[[ $(states tracing_on) == '0 1 1' ]]
	echo x | tee tracing/{.,instances/a,instances/b}/trace
	trace-cmd clear -B a
	[[ $(states trace) == 'x x' ]]
	trace-cmd clear --all
	[[ $(states trace) == '' ]]
}

@test "reset passes over files that this kernel lacks" {
	[[ ! -e tracing/tracing_max_latency ]]
	rm tracing/{error_log,set_ftrace_*,set_graph_*,dynamic_events}
	trace-cmd start -e irq -p function -C mono -M 1
	trace-cmd stop
	trace-cmd reset
	[[ $(cat tracing/{current_tracer,trace_clock,tracing_cpumask,tracing_on} | xargs) == 'nop local 3 1' ]]
}

@test "show escapes traced text on a terminal, and only there" {
	printf 'marker \033[2J\n' >tracing/trace
	trace-cmd show | cmp - tracing/trace
	[[ $(script -qec 'trace-cmd show' /dev/null </dev/null) == 'marker \x1b[2J'* ]]
}

@test "a missing tracing directory is explained, and not needed for list -c" {
	export TRACE_CMD_TRACING_DIR=$PWD/absent
	run ! trace-cmd list -e
	[[ $output == *'absent: No such file'*TRACE_CMD_TRACING_DIR* ]]
	run -0 trace-cmd list -c
	[[ $output == *zstd*zlib* ]]
}

# The recorders, against a stand-in for tracefs and in a guest with many CPUs.

load helpers
load stand-in

LATENCY='# latency: 42 us, #37/40, CPU#0 | (M:preempt VP:0, KP:0, SP:0 HP:0 #P:2)'

@test "the numbers of the possible CPUs may have a hole" {
	stand_in 4
	rm -r tracing/per_cpu/cpu2
	run -0 trace-cmd record -e sched_switch true
	[[ $output == '3 events, 0 lost, '* ]]
	[ "$(trace-cmd report | grep -o 'marker [0-9]' | xargs)" = 'marker 0 marker 1 marker 3' ]
	run -0 trace-cmd stream -e sched_switch true
	[ "$(grep -o 'marker [0-9]' <<<"$output" | xargs)" = 'marker 0 marker 1 marker 3' ]
}

@test "a latency tracer's entries are counted" {
	stand_in
	echo 0 >tracing/tracing_max_latency
	run -0 trace-cmd record -p irqsoff sh -c "echo '$LATENCY' >tracing/trace"
	[[ ${lines[-1]} == '37 events, 3 lost, '* ]]
}

@test "a latency tracer's text outlives a kill, and the next recording" {
	stand_in
	echo 0 >tracing/tracing_max_latency
	run -137 trace-cmd record -p irqsoff sh -c "echo '$LATENCY' >tracing/trace; kill -KILL \$PPID"
	flock trace.dat.spool-* true
	trace-cmd record -e sched_switch -o other.dat true
	: >tracing/trace
	run -0 trace-cmd recover
	[[ $output == '37 events, '* ]]
	[ "$(echo trace.*)" = trace.dat ]
	run trace-cmd report
	[[ $output == *"$LATENCY"* ]]
}

@test "a latency tracer's text outlives the killing of every process" {
	stand_in
	echo 0 >tracing/tracing_max_latency
	mkdir tracing/sysctl/random
	echo this-boot >tracing/sysctl/random/boot_id
	run -137 trace-cmd record -p irqsoff bash -c "echo '$LATENCY' >tracing/trace
		kill -STOP \$PPID
		for pid in \$(</proc/\$PPID/task/\$PPID/children) \$PPID; do ((pid == \$\$)) || kill -KILL \$pid; done"
	trace-cmd recover
	run trace-cmd report
	[[ $output == *"$LATENCY"* ]]
}

@test "a file of upstream's pages is left alone" {
	stand_in
	echo pages >trace.dat.cpu0
	trace-cmd record -e sched_switch true
	[ "$(<trace.dat.cpu0)" = pages ]
}

@test "no controller of a large guest gets over 15 ports" {
	local format
	for format in qemu libvirt; do
		trace-cmd virt-server --channels channels --dom vm -c 64 --print "$format" >definition
		[ "$(grep -oE "bus=trace-bus[0-9]+|controller='[0-9]+'" definition | uniq -c | awk '{ print $1 }' | xargs)" = '15 15 15 15 5' ]
	done
}

@test "many CPUs, of which some are isolated and most are offline" {
	KERNEL_ARGUMENTS='maxcpus=2 isolcpus=2 nohz_full=3' \
		run -0 "$ROOT/tests/guest/boot" -c 64 -t 600 "$ROOT/tests/guest/runner" "$ROOT/tests/guest/many-cpus.bash"
	[ "$(grep -c '^ok' <<<"$output")" = 1 ]
}

# shellcheck shell=bash
# kernels: rt
# The latency tracers, whose result is the kernel's text. No Debian kernel has irqsoff or preemptoff.

# Tracing every function would leave an emulated CPU no time for anything else. The task that
# yields to a real-time one always calls one of these, and that task may be trace-cmd.
FEW_FUNCTIONS=(-l 'put_prev_task_*' --no-filter)

# The kernel's latency format gives a function as "callee <-caller".
count_calls() {
	trace-cmd report "$1" | grep -c ' <-[a-z_]' || true
}

test_each_wakeup_tracer_reports_a_task_of_its_class() {
	local tracer
	local -A wakers=([wakeup]='chrt -f 99' [wakeup_rt]='chrt -f 99' [wakeup_dl]='chrt -d -T 5000000 -P 50000000 0')
	local -A policies=([wakeup]='[0-9]' [wakeup_rt]='[126]' [wakeup_dl]=6)
	dump-tracefs sched >before
	for tracer in "${!wakers[@]}"; do
		# shellcheck disable=SC2086 # a command and its options
		trace-cmd record -p "$tracer" -d ${wakers[$tracer]} sleep 0.1
		expect_match "$(trace-cmd report)" \
			"# tracer: $tracer.*# latency: [1-9][0-9]* us.* policy:${policies[$tracer]} .* ==> "
	done
	dump-tracefs sched | diff before -
}

test_extract_saves_the_kernels_text_in_both_versions() {
	local version
	trap 'trace-cmd reset; echo 1 >"$TRACING/options/function-trace"' EXIT
	trace-cmd start -p wakeup -d
	sleep 0.1
	trace-cmd stop
	cat "$TRACING/trace" >kernel
	grep -q ' ==> ' kernel
	for version in 6 7; do
		trace-cmd extract -k --file-version "$version"
		trace-cmd report | sed -n '/^# tracer/,$p' | diff -B kernel -
	done
}

test_d_leaves_out_the_functions() {
	trace-cmd record -p wakeup_rt "${FEW_FUNCTIONS[@]}" -o with.dat chrt -f 99 sleep 0.1
	trace-cmd record -p wakeup_rt "${FEW_FUNCTIONS[@]}" -d -o without.dat chrt -f 99 sleep 0.1
	(($(count_calls with.dat) > 0))
	expect_equal "$(count_calls without.dat)" 0 'functions'
}

test_an_earlier_maximum_hides_nothing_and_comes_back() {
	trap 'echo 0 >"$TRACING/tracing_max_latency"' EXIT
	echo 900000000 >"$TRACING/tracing_max_latency"
	trace-cmd record -p wakeup -d sleep 0.1
	trace-cmd report | grep -q ' ==> '
	expect_equal "$(<"$TRACING/tracing_max_latency")" 900000000
}

# While the top buffer is on, the kernel measures before the instance can record.
test_an_instance_has_the_text_of_its_maximum() {
	echo 1 >"$TRACING/tracing_on"
	trace-cmd record -B late -p wakeup -d \
		sh -c "sleep 0.1; echo 0 >$TRACING/instances/late/tracing_on; cat $TRACING/instances/late/tracing_max_latency >most"
	expect_match "$(trace-cmd report)" "# tracer: wakeup.*# latency: $(<most) us.* ==> "
	[[ ! -e $TRACING/instances/late ]]
}

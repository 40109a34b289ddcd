# shellcheck shell=bash disable=SC2016
# kernels: 6.12
# clock: counted
# explain and record --catch, on delays whose causes tests/tools/plant-delay.c has planted.
# WAKEUPS is the number among which one is late, and TASKS how many pids are used up before that.

KEPT=/run/planted

# One recording holds every scenario, each after a marker with its name.
record_scenarios() {
	local group=/sys/fs/cgroup/quota
	[[ ! -e $KEPT/$1.dat ]] || return 0
	if [[ ! -e $KEPT ]]; then
		mkdir $KEPT
		modprobe -a dm-delay null_blk
		dmsetup create slow --noudevsync --table '0 2048 delay /dev/nullb0 0 0 /dev/nullb0 0 200'
		mountpoint -q /sys/fs/cgroup || mount -t cgroup2 none /sys/fs/cgroup
		echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
		mkdir $group
		echo '20000 200000' >$group/cpu.max
		# So that no scenario waits for its program to be read.
		plant-delay calm 1
	fi
	trace-cmd record -q -o "$KEPT/$1.dat" "${@:2}" sh -c 'for scenario; do
		echo "scenario $scenario" >$TRACING/trace_marker; plant-delay $scenario || exit; done
		echo "scenario end" >$TRACING/trace_marker' sh calm hog inversion pipeline \
		"pipeline /dev/$(dmsetup info -c --noheadings -o blkdevname slow)" timer \
		"quota $group/cgroup.procs" schedstat >"$KEPT/$1.said"
	trace-cmd report -t -F print "$KEPT/$1.dat" | sed -nE 's/.* ([0-9]+\.[0-9]+): print: .*: /\1 /p' >"$KEPT/$1.marks"
}

# explained full|plain SCENARIO [OPTION...]
explained() {
	local from to
	if [[ $1 == full ]]; then record_scenarios full --for latency; else record_scenarios plain -e sched; fi >&2
	{ read -r from _ && read -r to _; } < <(grep ' scenario ' "$KEPT/$1.marks" | grep -A1 -E " scenario $2\$")
	trace-cmd explain --top 1 --from "$from" --to "$to" "${@:3}" "$KEPT/$1.dat"
}

# expect_cause full|plain SCENARIO REGEX [OPTION...]: sets `said`.
expect_cause() {
	said=$(explained "$1" "$2" "${@:4}")
	expect_match "${said%%$'\n'*}" "^control-[0-9]+ took [0-9]{3}\.[0-9] ms: [0-9.]+ ms $3"
}

test_a_more_urgent_hog() {
	for events in full plain; do
		expect_cause $events hog 'runnable behind hog-[0-9]+ on CPU [0-9]+$'
		[[ $said != *inversion* ]]
	done
}

test_an_inversion_through_a_mutex() {
	for events in plain full; do
		expect_cause $events inversion 'waiting for logger-[0-9]+, which was runnable behind hog-[0-9]+ on CPU [0-9]+$'
		expect_match "$said" 'Priority inversion: control-'
	done
	expect_match "$said" 'asleep in futex, woken by logger'
}

test_a_pipeline_whose_second_stage_sleeps() {
	local chain='waiting for writer-[0-9]+, which was waiting for decoder-[0-9]+, which was asleep'
	expect_cause full pipeline "$chain in clock_nanosleep until its own timer"
	expect_cause plain pipeline "$chain"
	expect_cause full pipeline "$chain" --begin 'frame start' --end 'frame done'
}

test_a_pipeline_whose_last_stage_syncs_a_slow_disk() {
	expect_cause full 'pipeline /dev/.*' 'waiting for writer-[0-9]+, which was blocked in fsync'
	[[ $said != *'cannot tell'* ]]
	expect_cause plain 'pipeline /dev/.*' 'waiting for writer-[0-9]+, which was blocked'
}

test_a_timer_is_not_put_down_to_the_task_that_it_interrupts() {
	expect_cause full timer 'asleep until timer timerfd_tmrproc$'
	[[ $said != *innocent* ]] || fail "$said"
	# Without timers' events, only markers can tell this sleep from the task's rest.
	expect_cause plain timer 'asleep, woken by an interrupt$' --begin 'wait start' --end 'wait done'
	[[ $said != *innocent* ]] || fail "$said"
}

test_a_cpu_quota() {
	for events in full plain; do
		expect_cause $events 'quota .*' 'throttled'
		expect_match "$said" 'Throttling: control-'
	done
}

# An emulator's timers can be late, which is then told, but no task may be blamed.
test_nothing_is_blamed_in_a_calm_run() {
	for events in full plain; do
		said=$(explained $events calm --min 50ms --top 20)
		expect_match "$said" '^No delay| took '
		# The shell may truly wait for the program to be read, and the emulator's timers may be late.
		if grep -E '^[^ ]+ took ' <<<"$said" | grep -vE '^(sh|plant-delay)-.*(vfork|execve|virtio)|after its timer was due$'; then
			fail "$said"
		fi
	done
}

test_run_and_wait_times_are_those_of_schedstat() {
	local pid ran waited until
	explained plain calm >/dev/null
	read -r pid ran waited _ <$KEPT/plain.said
	until=$(awk '/schedstat read/ { print $1 }' $KEPT/plain.marks)
	trace-cmd explain --pid "$pid" --to "$until" --json $KEPT/plain.dat >json
	python3 - "$ran" "$waited" <<-'EOF'
		import json, sys
		parts = json.load(open("json"))[0]["parts"]
		for state, kernel in zip(("running", "runnable"), map(int, sys.argv[1:])):
		    ours = sum(part["ns"] for part in parts if part["state"] == state)
		    print(state, ours, kernel)
		    assert kernel > 50e6 and abs(ours - kernel) < 0.05 * kernel
	EOF
}

tracing_state() {
	cat "$TRACING"/{dynamic_events,trace_clock,current_tracer,events/sched/sched_switch/trigger}
	ls "$TRACING/instances"
}

# catch WHAT [OPTION...] COMMAND...: sets `said` to its explanations, and checks that it cleans up.
catch() {
	local before
	before=$(tracing_state)
	said=$(trace-cmd record --catch "$@" 2>errors) || fail "$(<errors)"
	cat errors
	expect_equal "$(tracing_state)" "$before"
	[[ $(<errors) != *kernel* ]]
}

test_catch_one_spike_among_many_wakeups() {
	catch 'wakeup:control*>150ms' -m 1M -b 8192 sh -c "plant-delay churn ${TASKS:-0}; plant-delay spike ${WAKEUPS:-10000}"
	expect_match "$said" '^control-[0-9]+ took 2[0-9]{2}\.[0-9] ms: [0-9.]+ ms runnable behind hog-'
	expect_equal "$(echo trace.dat.*)" trace.dat.incident.1
	expect_match "$(trace-cmd explain --comm control trace.dat.incident.1)" '^control-[0-9]+ took 2[0-9.]+ ms: [0-9.]+ ms runnable behind hog-'
}

test_catch_keeps_the_worst_system_calls() {
	catch 'syscall:clock_nanosleep>100ms' --keep-files 2 sh -c 'for s in 0.01 0.3 1.1 0.2 2.1; do sleep $s; done'
	expect_equal "$(grep -oE '^sleep-[0-9]+ took [12]\.' <<<"$said" | cut -d' ' -f3 | xargs)" '2. 1.'
	# Two incidents may share a file.
	expect_equal "$(echo trace.dat.incident.*)" "$(grep -oE 'trace\.dat\.incident\.[0-9]+' <<<"$said" | sort -u | xargs)"
}

test_catch_tells_of_what_only_the_kernel_saw() {
	trace-cmd record --catch 'syscall:clock_nanosleep>100ms' -e raw_syscalls:sys_exit sleep 0.3 2>errors
	expect_match "$(<errors)" 'the kernel measured [0-9]{3,4}\.[0-9]+ ms, which the trace does not show'
}

test_catch_a_function() {
	catch 'function:__x64_sys_clock_nanosleep>150ms' sh -c 'sleep 0.01; sleep 0.3'
	expect_equal "$(grep -c '^sleep-[0-9]* took ' <<<"$said")" 1
}

test_catch_a_span_between_markers() {
	catch 'span:frame start..frame done>150ms' plant-delay pipeline
	expect_match "$said" '^control-[0-9]+ took 2[0-9.]+ ms: [0-9.]+ ms waiting for writer-'
}

test_latency_live() {
	local before
	before=$(tracing_state)
	expect_match "$(trace-cmd latency wakeup --live --comm control --list --min 150ms -- plant-delay hog)" ' (1[5-9]|2[0-9])[0-9]\.[0-9]+ .*control-'
	expect_match "$(trace-cmd latency --live --json --begin 'frame start' --end 'frame done' plant-delay pipeline)" '"count": ?16,'
	expect_match "$(trace-cmd latency function --live --key __x64_sys_clock_nanosleep --comm control --json plant-delay calm 3)" '"count": ?4,'
	expect_equal "$(tracing_state)" "$before"
}

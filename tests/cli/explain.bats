#!/usr/bin/env bats
# explain, on traces with one planted cause each.
# shellcheck disable=SC2034
load helpers
load scenes

# says LINE ARGUMENT...: that is the first line, and the parts add up at each level.
says() {
	trace-cmd explain "${@:2}" >text
	cat text
	[[ $(head -n 1 text) == "$1" ]]
	trace-cmd explain --json "${@:2}" >json
	python3 "$ROOT/tests/export/check_explanation.py" json "$1"
}

# tick MS [LATE_MS]: control's timer, which it armed when it last slept, wakes it on CPU 0.
tick() {
	at 0 "$1" 0 hrtimer_expire_entry hrtimer=1 "now=$((${2:-0} * 1000000))" function=0x1000 "$HARD"
	wake 0 "$1" 0 5 0 "$HARD"
	at 0 "$1" 0 hrtimer_expire_exit hrtimer=1 "$HARD"
	switch 0 "$1" 0 R 5
}

rest() {
	at 0 "$1" 5 hrtimer_start hrtimer=1 expires=0
	switch 0 "$1" 5 S 0
}

periods() {
	rest 0
	tick 100
	rest 101
	tick 200
	rest 201
}

inversion() {
	periods
	tick 300
	at 0 300.2 5 sys_enter id=202
	switch 0 300.2 5 S 0
	at 0 300.2 5 kernel_stack size=1 caller=0x5004
	switch 1 290 0 R 6
	wake 1 301 6 7 1 "$HARD"
	switch 1 301 6 R 7
	switch 1 361 7 S 6
	wake 1 362.7 6 5 0
	switch 0 362.701 0 R 5
	at 0 362.8 5 sys_exit id=202
	rest 363
	tick 400
}

@test "an inversion is followed through the lock's holder, and named" {
	inversion | scene
	says 'control-5 took 63.0 ms: 60.0 ms waiting for logger-6, which was runnable behind hog-7 on CPU 1'
	grep -F 'Priority inversion: control-5 [19] waited for logger-6 [120], which the less urgent hog-7 [49]' text
	grep -A1 '62.500 ms  asleep in futex, woken by logger-6  (at 1.300200)' text | grep -x ' *futex_wait'
	[[ $(grep -c ' took ' text) == 1 ]]
	python3 -c 'import json; [d] = json.load(open("json")); p = d["parts"][0]
assert (d["pid"], d["task"], d["start"], d["end"], d["findings"]) == (5, "control", 1300000000, 1363000000, ["priority inversion"])
assert (p["state"], p["ns"], p["by"]) == ("sleeping", 62500000, {"pid": 6, "task": "logger"})
assert [(q["state"], q["ns"]) for q in p["parts"]] == [("runnable", 60000000), ("running", 2500000)]'
	eval "$(grep -o 'trace-cmd report.*' text)" >events
	grep -q '1.301000: sched_switch' events && [[ $(grep -c 1.400000 events) == 0 ]]
}

@test "the scheduler's events alone are enough for that" {
	inversion | grep -v 'hrtimer\|sys_e\|kernel_stack' | scene
	says 'control-5 took 63.0 ms: 60.0 ms waiting for logger-6, which was runnable behind hog-7 on CPU 1'
	grep 'in which call it slept' text
}

@test "a client that ends a server's timed wait early is no delay" {
	{ periods && switch 1 200 0 R 6 && wake 1 260 6 5 0 && switch 0 260.01 0 R 5 && rest 261 && tick 360; } | scene
	[[ $(trace-cmd explain) == 'No delay of 1.0 ms or more. '* ]]
}

@test "behind a more urgent task there is no inversion" {
	PRIORITIES[7]=9
	inversion | scene
	says 'control-5 took 63.0 ms: 60.0 ms waiting for logger-6, which was runnable behind hog-7 on CPU 1'
	run ! grep inversion text
}

@test "a wait for its own timer is no delay, but a late timer is" {
	{ periods && tick 300 && rest 301; } | scene
	[[ $(trace-cmd explain) == 'No delay was found.' && $(trace-cmd explain --json) == '[]' ]]
	says 'control-5 took 100.0 ms: 99.0 ms asleep until its own timer, which is no delay' --pid 5 --from 1.1 --to 1.2
	{ periods && tick 320 20 && rest 321; } | scene
	says 'control-5 took 21.0 ms: 20.0 ms asleep after its timer was due'
}

@test "a worker's wait for work is no delay" {
	{
		switch 0 0 6 S 8
		for time in 100 500 900; do
			wake 0 $time 8 6 0
			switch 0 $time.01 8 R 6
			switch 0 $time.5 6 S 8
		done
	} | scene
	[[ $(trace-cmd explain) == 'No delay of 1.0 ms or more. The longest was 490.0 us; --min 0 explains it.' ]]
	says 'innocent-8 took 490.0 us: 490.0 us runnable behind logger-6 on CPU 0' --min 0
}

@test "a timer is followed to who armed it, and not to the task that it interrupts" {
	{
		at 0 0 5 print buf=start
		switch 0 0 5 S 8
		switch 1 0 0 R 6
		at 1 40 6 hrtimer_start hrtimer=2 expires=0
		at 0 50 8 hrtimer_expire_entry hrtimer=9 function=0x3000 "$HARD"
		at 0 50 8 hrtimer_expire_exit hrtimer=9 "$HARD"
		at 0 50 8 hrtimer_expire_entry hrtimer=2 function=0x2000 "$HARD"
		wake 0 50 8 5 0 "$HARD"
		switch 0 50 8 R 5
		at 0 51 5 print buf=done
	} | scene
	says 'control-5 took 51.0 ms: 40.0 ms waiting for logger-6, which was running' --begin start --end 'done'
	grep -F '40.000 ms  waiting for logger-6 to arm timer watchdog_fn' text
	grep -F '10.000 ms  asleep until timer watchdog_fn' text
	run ! grep innocent text json
}

@test "a pipeline is followed through a work item and a block request" {
	{
		switch 0 0 9 S 5
		at 0 1 5 print buf=submit
		switch 0 1 5 S 6
		at 0 2 6 sys_enter id=74
		at 0 2 6 block_rq_issue dev=$((254 << 20)) sector=0 rwbs=FF
		switch 0 2 6 D 8
		at 0 82 8 block_rq_complete dev=$((254 << 20)) sector=18446744073709551615 rwbs=FF "$HARD"
		wake 0 82 8 6 0 "$HARD"
		switch 0 82 8 R 6
		at 0 83 6 workqueue_queue_work work=1 function=0x3000
		wake 0 83 6 9 0
		switch 0 83 6 S 9
		at 0 83 9 workqueue_execute_start work=1 function=0x3000
		wake 0 85 9 5 0
		switch 0 85 9 S 5
		at 0 86 5 print buf=finished
	} | scene
	says 'control-5 took 85.0 ms: 80.0 ms waiting for logger-6, which was blocked in fsync until block device 254,0 answered' \
		--begin submit --end finished
	grep -F '84.000 ms  asleep, woken by kworker/0:1-9 in flush_fn' text
	grep -F '82.000 ms  waiting for logger-6 to queue flush_fn' text
	run ! grep innocent text
}

@test "each CPU's occupant answers for its own part of a wait" {
	events() {
		switch 1 0 0 R 8
		switch 0 0 6 R 7
		"$@"
		switch 1 50 8 S 6
		at 0 60 7 print buf=end
	}
	events at 1 40 8 sched_migrate_task pid=6 dest_cpu=1 | scene
	says 'logger-6 took 50.0 ms: 40.0 ms runnable behind hog-7 on CPU 0'
	grep -F '10.000 ms  runnable behind innocent-8 on CPU 1' text
	events true | scene
	says 'logger-6 took 50.0 ms: 50.0 ms runnable on an unknown CPU'
	grep 'record -e sched_migrate_task' text
}

@test "a task that waits for another in every cycle is periodic all the same" {
	# cycle MS ANSWER_MS
	cycle() {
		tick "$1"
		switch 0 "$1.1" 5 S 0
		wake 1 "$2" 6 5 0
		switch 0 "$2.1" 0 R 5
		rest "$2.2"
	}
	{ rest 0 && switch 1 0 0 R 6 && cycle 100 101 && cycle 200 201 && cycle 300 301 && cycle 400 900; } | scene
	says 'control-5 took 500.2 ms: 499.9 ms waiting for logger-6, which was running'
}

@test "a wake-up that is slow to reach its CPU is not put down to the waker" {
	{
		switch 1 0 6 S 0
		switch 0 0 0 R 5
		at 0 1 5 sched_waking pid=6 comm=logger target_cpu=1
		switch 0 1.1 5 D 0
		at 1 9 0 sched_wakeup pid=6 comm=logger target_cpu=1 "$HARD"
		switch 1 9 0 R 6
		wake 1 9.1 6 5 0
		switch 0 9.2 0 R 5
	} | scene
	says 'control-5 took 8.1 ms: 7.9 ms blocked waiting for logger-6, which was being woken, until CPU 1 took the wake-up' --comm control
}

@test "throttling and noise are named" {
	{ switch 0 0 6 R 0 && switch 0 90 0 R 6; } | scene
	says 'logger-6 took 90.0 ms: 90.0 ms throttled, and runnable while CPU 0 was idle'
	grep '^  Throttling: logger-6' text
	{
		switch 0 0 0 R 5
		at 0 1 5 softirq_entry vec=3
		at 0 2 5 irq_handler_entry irq=9 name=eth0 "$HARD"
		at 0 3 5 irq_handler_exit irq=9 "$HARD"
		at 0 9 5 softirq_exit vec=3
	} | scene
	says 'control-5 took 8.0 ms: 7.0 ms interrupted by softirq NET_RX on CPU 0'
	grep -F '1.000 ms  interrupted by irq 9 eth0' text
	grep '^  Noise: .* 8.0 ms' text
}

@test "what a loss hides is unknown, and missing events are asked for" {
	{ switch 1 0 0 R 8 && switch 0 1 5 D 7 && echo 'lost 1 9' && at 1 30 8 print buf=x && wake 0 40 7 5 0 && switch 0 41 7 S 5; } | scene
	says 'control-5 took 40.0 ms: 39.0 ms in an unknown state' --pid 5 --from 1.001 --to 1.041
	grep 'loses nothing' text
	{ switch 0 1 5 D 0 && switch 0 41 0 R 5; } | scene
	says 'control-5 took 40.0 ms: 40.0 ms blocked, with no known waker'
	grep 'record -e sched_waking' text
}

@test "a guest's delay is followed into the host, and on into another guest" {
	{
		switch 0 0 0 R 10
		at 0 0 10 kvm_entry
		at 0 10 10 kvm_exit exit_reason=2
		switch 0 11 10 R 7
		switch 0 31 7 S 11
		at 0 31 11 kvm_entry
		at 0 81 11 kvm_exit exit_reason=1
		switch 0 81 11 S 10
		at 0 82 10 kvm_entry
		at 0 99 10 kvm_exit exit_reason=1
	} | scene -o host.dat
	{ switch 0 1 0 R 5 && switch 0 90 5 S 0; } | scene -o one.dat --cpus 1
	{ switch 0 32 0 R 6 && switch 0 80 6 S 0; } | scene -o two.dat --cpus 1
	trace-cmd attach -s 0 host.dat one.dat 10
	says 'control-5 took 72.0 ms: 50.0 ms stolen by the host'"'"'s vcpu2-11' -i host.dat -i one.dat --comm control
	grep -F "20.000 ms  stolen by the host's hog-7" text
	grep -F '2.000 ms  out of the guest for exit IO' text
	trace-cmd attach -s 0 host.dat two.dat 11
	trace-cmd explain -i host.dat -i one.dat -i two.dat --comm control |
		grep -x "control-5 took 72.0 ms: 48.0 ms stolen by the host's vcpu2-11, which was running logger-6 of guest .*"
}

@test "a name stays text" {
	NAMES[7]='a\e[2J\n"b'
	{ switch 0 0 6 R 7 && switch 0 9 7 S 6; } | scene
	says 'logger-6 took 9.0 ms: 9.0 ms runnable behind a\x1b[2J "b-7 on CPU 0'
}

@test "what cannot be answered is refused, with what to do" {
	refused() {
		run ! trace-cmd explain "${@:2}"
		[[ $output == *"$1"* ]]
	}
	make-trace 'numbers 3'
	refused 'record --for latency'
	inversion | scene
	refused "did you mean 'control'?" --comm contorl
	refused 'no such task was scheduled in that span' --pid 5 --from 9
	refused 'both --begin and --end' --begin x
	refused "no span from 'x' to 'y'" --begin x --end y
	refused 'Did you mean next_pid?' --begin sched_waking.pid --end sched_switch.nextpid
	refused 'in both' --begin sched_waking.pid --end sched_switch
}

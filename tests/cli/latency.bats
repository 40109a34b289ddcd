#!/usr/bin/env bats
# latency, on traces whose answers are known.
load helpers
load scenes

# rows ARGUMENT...: the list, with single spaces and no heading.
rows() {
	trace-cmd latency --list "$@" | tail -n +2 | tr -s ' ' | cut -c2-
}

every_kind() {
	switch 0 0 6 S 5
	wake 0 1 5 6 0
	switch 0 3 5 R 6
	at 0 4 6 sys_enter id=0
	at 0 4 6 funcgraph_entry func=0x2000 depth=0
	at 0 5 6 funcgraph_entry func=0x3000 depth=1
	at 0 8 6 funcgraph_exit func=0x3000 depth=1
	at 0 9 6 funcgraph_exit func=0x2000 depth=0
	at 0 9 6 contention_begin lock_addr=0x4000 flags=33
	at 0 10 6 contention_begin lock_addr=0x4000 flags=32
	at 0 13 6 contention_end lock_addr=0x4000
	at 0 13 6 block_rq_issue dev=$((8 << 20 | 1)) sector=64 rwbs=WS
	at 0 14 6 block_rq_issue dev=$((8 << 20 | 2)) sector=64 rwbs=R
	at 0 14 6 workqueue_queue_work work=1 function=0x3000
	at 0 15 6 sys_exit id=0
	switch 0 15 6 S 9
	at 0 16 9 workqueue_execute_start work=1 function=0x3000
	at 0 17 9 softirq_raise vec=4
	at 0 18 9 softirq_raise vec=4
	at 0 20 9 softirq_entry vec=4
	at 0 21 9 irq_handler_entry irq=9 name=disk "$HARD"
	at 0 22 9 irq_handler_exit irq=9 "$HARD"
	at 0 23 9 block_rq_complete dev=$((8 << 20 | 1)) sector=64 rwbs=WS
	at 0 24 9 softirq_exit vec=4
	at 0 25 9 workqueue_execute_end work=1 function=0x3000
	switch 0 25 9 S 5
	at 0 26 5 timerlat context=1 timer_latency=7000
	at 0 27 5 irq_noise duration=3000 desc=local_timer
	at 0 28 5 kvm_exit exit_reason=2
	switch 0 29 5 R 7
	switch 0 39 7 S 5
	at 0 40 5 kvm_entry
}

@test "each kind has its known interval" {
	every_kind | scene
	for kind in wakeup runqueue irq softirq softirq-wait workqueue workqueue-wait syscall function block lock KVM timerlat osnoise; do
		rows $kind | sed "s/^/$kind: /"
	done >seen
	diff - seen <<-END
		wakeup: 1.001000 0 2.000 ms logger-6
		runqueue: 1.001000 0 2.000 ms logger-6 wake-up
		runqueue: 1.003000 0 22.000 ms control-5 preemption
		runqueue: 1.029000 0 10.000 ms control-5 preemption
		irq: 1.021000 0 1.000 ms 1.000 ms kworker/0:1-9 irq 9 disk
		softirq: 1.020000 0 4.000 ms 3.000 ms kworker/0:1-9 softirq BLOCK
		softirq-wait: 1.017000 0 3.000 ms kworker/0:1-9 softirq BLOCK
		workqueue: 1.016000 0 9.000 ms kworker/0:1-9 flush_fn
		workqueue-wait: 1.014000 0 2.000 ms kworker/0:1-9 flush_fn
		syscall: 1.004000 0 11.000 ms logger-6 read
		function: 1.005000 0 3.000 ms 3.000 ms logger-6 flush_fn
		function: 1.004000 0 5.000 ms 2.000 ms logger-6 watchdog_fn
		block: 1.013000 0 10.000 ms logger-6 8,1 write
		lock: 1.009000 0 4.000 ms logger-6 mutex big_lock
		KVM: 1.028000 0 2.000 ms control-5 IO
		timerlat: 1.025993 0 7.000 us control-5 thread
		osnoise: 1.026997 0 3.000 us control-5 irq local_timer
	END
	trace-cmd summary | sed -n '/^Other latencies/,/^$/p' | tr -s ' ' >others
	grep -x ' runqueue 3 11.333 ms 22.000 ms 1.003000 control-5 preemption' others
	grep -x ' block 1 10.000 ms 10.000 ms 1.013000 logger-6 8,1 write' others
}

@test "choices narrow the result, and a block request belongs to its issuer" {
	every_kind | scene
	[[ $(rows block --pid 6 | wc -l) == 1 && -z $(rows block --pid 9) ]]
	[[ $(rows runqueue --min 10ms | wc -l) == 2 && $(rows runqueue --key 'wake*' | wc -l) == 1 ]]
	[[ $(rows runqueue --from 1.03 | cut -d' ' -f1) == 1.029000 ]]
	[[ $(trace-cmd latency runqueue --cpu 1) == *'None is among what was chosen.' ]]
	[[ $(trace-cmd latency function --sort self --top 1 | grep -A3 '^By') == *flush_fn*'(1 more'* ]]
	[[ $(trace-cmd latency function --top 1 | grep -A2 '^By') == *watchdog_fn* ]]
	[[ $(trace-cmd latency runqueue --by cpu | grep -A2 '^By CPU' | tail -n 1 | xargs) == '0 3 34.000 ms '* ]]
	[[ $(trace-cmd latency runqueue --by comm | grep -A2 '^By name' | tail -n 1 | xargs) == 'control 2 32.000 ms '* ]]
}

@test "spans match by field, by task, or across tasks" {
	{ at 0 1 5 print buf=in && at 1 2 6 print buf=in && at 0 4 5 print "'buf=is out'" && at 1 9 8 print buf=out && wake 1 10 8 7 1 && switch 1 15 8 R 7; } | scene
	[[ $(rows --begin in --end out) == '1.001000 0 3.000 ms <...>-5' ]]
	[[ $(rows span --begin marker:in --end out --across-tasks | cut -d' ' -f1-4) == '1.002000 0 2.000 ms' ]]
	[[ $(rows --begin sched:sched_waking.pid --end sched_switch.next_pid | cut -d' ' -f3,4) == '5.000 ms' ]]
}

@test "the figures of a real trace are those of its list" {
	for kind in wakeup runqueue syscall softirq; do
		trace-cmd latency $kind --json "$SAMPLES/bench-mixed.dat" >all
		trace-cmd latency $kind --json --list "$SAMPLES/bench-mixed.dat" >list
		python3 -c 'import json
[all] = json.load(open("all"))
times = sorted(json.loads(line)["ns"] for line in open("list"))
assert len(times) > 100 and [all[k] for k in ("count", "total", "min", "max")] == [len(times), sum(times), times[0], times[-1]]
for name, permille in ("p50", 500), ("p90", 900), ("p99", 990), ("p999", 999):
    assert abs(all[name] / times[-(-len(times) * permille // 1000) - 1] - 1) <= 0.016, name
assert [case["ns"] for case in all["worst"]] == times[:-11:-1]
assert sum(bin["count"] for bin in all["histogram"]) == sum(group["count"] for group in all["groups"]) == len(times)'
	done
}

@test "a wrong request is refused, with what to do" {
	refused() {
		run ! trace-cmd latency "${@:2}"
		[[ $output == *"$1"* ]]
	}
	make-trace 'numbers 3'
	refused 'name a kind'
	refused 'Did you mean syscall?' syscalls
	refused 'trace-cmd record -e block_rq_issue' block
	refused 'has no key' wakeup --by key
	refused 'self time' wakeup --sort self
	refused 'has no groups' irq --list --by cpu
	refused 'kind span' irq --begin a --end b
}

@test "a function's duration is the one that report prints" {
	local file=$SAMPLES/function-graph.dat
	trace-cmd report "$file" | sed -nE 's/.* ([0-9]{1,3}\.[0-9]{3}) us +\|.*/\1/p' | sort >printed
	trace-cmd latency function --list "$file" | awk '$4 == "us" { print $3 }' | sort >listed
	(($(wc -l <listed) > 100))
	[ -z "$(comm -13 printed listed)" ]
}

@test "a kind that was not recorded is an error, whatever is chosen" {
	for choice in --cpu=0 --from=0 --to=1000000 --comm=load; do
		run ! trace-cmd latency block "$choice" "$SAMPLES/bench-mixed.dat"
		[[ $output == *'holds no block latency'*'-e block_rq_issue'* ]]
	done
}

@test "named system calls in text are timed, and only once beside the raw events" {
	cat >text <<-'END'
		load-191 [001] ..... 59.750000: sys_read(fd: 3, buf: 7ffc1c302f43, count: 10)
		load-191 [001] ..... 59.751000: sys_read -> 0x10
		load-191 [001] ..... 59.752000: sys_write(fd: 3, buf: 7ffc1c302f43, count: 10)
		load-191 [001] ..... 59.753000: sys_read -> 0x10
	END
	[ "$(trace-cmd latency syscall --list text | tail -n +2 | xargs)" = '59.750000 1 1.000 ms load-191 read' ]
	sed -i '1i load-191 [001] ..... 59.749000: sys_enter: NR 0 (3, 0, 10, 0, 0, 0)
		2i load-191 [001] ..... 59.751000: sys_exit: NR 0 = 16' text
	[ "$(trace-cmd latency syscall --list text | tail -n +2 | awk '{ print $3 }')" = 2.000 ]
}

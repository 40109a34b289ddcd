#!/usr/bin/env bats
# diff, on real runs from one boot and on traces whose answers are known.
load helpers
load scenes

RUNS=$ROOT/tests/samples/runs

# rows ARRAY FIELDS ARGUMENT...: those fields of each row of the JSON.
rows() {
	trace-cmd diff --json "${@:3}" | python3 -c '
import json, sys
for row in json.load(sys.stdin)[sys.argv[1]]:
    print(*(row[field] for field in sys.argv[2].split()))' "$1" "$2"
}

# rounds COUNT CALL_US [SEED]: each millisecond, logger wakes, runs for 500 us and makes one read.
# SEED adds up to 100 us to each call. SLOW_EVERY makes so rare a call 200 us longer, CALLEE nests
# a function in the call, and LOSE names a round that loses the 200 before it.
rounds() {
	awk -v rounds="$1" -v call="$2" -v seed="${3-0}" -v every="${SLOW_EVERY-0}" -v callee="${CALLEE-}" \
		-v lose="${LOSE--1}" -v name="${NAME-logger}" '
		function at(us, text) { printf "0 %.6f %s\n", 1 + round / 1000 + us / 1e6, text }
		BEGIN {
			srand(seed)
			for (round = 0; round < rounds; round++) {
				if (round < lose && round >= lose - 200) continue
				if (round == lose) print "lost 0 1000"
				took = call + (seed ? int(rand() * 100) : 0) + (every && round % every == 0 ? 200 : 0)
				at(0, "0 sched_wakeup pid=6 comm=" name " target_cpu=0")
				at(10, "0 sched_switch prev_pid=0 prev_comm=swapper prev_state=0 next_pid=6 next_comm=" name)
				at(20, "6 sys_enter id=0")
				if (callee != "") at(20, "6 funcgraph_entry func=0x2000 depth=0")
				if (callee == "yes") at(30, "6 funcgraph_entry func=0x3000 depth=1")
				if (callee == "yes") at(20 + took, "6 funcgraph_exit func=0x3000 depth=1")
				if (callee != "") at(20 + took, "6 funcgraph_exit func=0x2000 depth=0")
				at(20 + took, "6 sys_exit id=0")
				at(510, "6 sched_switch prev_pid=6 prev_comm=" name " prev_state=1 next_pid=0 next_comm=swapper")
			}
		}'
}

@test "two like runs in a guest give nothing" {
	run -0 trace-cmd diff --fail-over 10 "$RUNS/first.dat" "$RUNS/second.dat"
	[[ $output =~ $'\n'0\ of\ [0-9]{2,}\ measures\ changed ]]
	[[ -z $(rows changed name --totals "$RUNS/second.dat" "$RUNS/first.dat") ]]
}

@test "a slowdown planted in a guest comes first, and before its callers" {
	rows changed 'what name' "$RUNS/first.dat" "$RUNS/slow.dat" >seen
	head -4 seen | sort | diff - <(printf '%s\n' 'function read_zero' 'self-time read_zero' 'syscall read' 'task dd')
	grep -qx 'function vfs_read' seen
}

@test "--fail-over fails on growth beyond the limit, and on nothing else" {
	rounds 200 100 | scene -o a.dat
	rounds 200 105 | scene -o b.dat
	run -1 --separate-stderr trace-cmd diff --fail-over 4% a.dat b.dat
	# shellcheck disable=SC2154 # run sets it
	[[ $stderr == 'trace-cmd: over the limit of 4%: syscall read (mean) changed by +5.0%' ]]
	trace-cmd diff --fail-over 6 a.dat b.dat
	trace-cmd diff --fail-over 4 b.dat a.dat
	[[ -z $(rows changed name a.dat b.dat) ]]
	[[ $(rows changed 'name before after percent' --min-change 2.5 a.dat b.dat) == 'read 100000.0 105000.0 5.0' ]]
}

@test "the text has the values, the noise and the effect" {
	rounds 1000 100 | scene -o a.dat
	rounds 1000 300 | scene -o b.dat
	trace-cmd diff a.dat b.dat | tr -s ' ' | diff - <(
		cat <<-END
			before a.dat, 999.510 ms
			after b.dat, 999.510 ms

			Times that changed
			 what name before after change noise effect
			 syscall mean read 100.000 us 300.000 us +200.0% 0.0% +200.098 ms/s

			1 of 7 measures changed by 10% or more, beyond noise.
		END
	)
	trace-cmd diff --all a.dat b.dat | grep -E 'task +logger +500\.[0-9]+ ms/s'
}

@test "a longer run of the same load is alike, but for its totals" {
	rounds 300 100 1 | scene -o a.dat
	rounds 900 100 2 | scene -o b.dat
	[[ -z $(rows changed name a.dat b.dat) ]]
	[[ $(rows changed 'name before after' --totals a.dat b.dat | head -1) == 'logger 150000000.0 450000000.0' ]]
	[[ -z $(rows changed name --totals --from 0.1 --to 0.29 a.dat b.dat) ]]
}

@test "chance is not change, however small the least change" {
	rounds 40 10 1 | scene -o a.dat
	for seed in 2 3 4 5 6 7; do
		rounds 40 10 $seed | scene -o b.dat
		[[ -z $(rows changed name --min-change 0 a.dat b.dat) ]]
	done
}

@test "a slower tail is found though the mean hardly moves" {
	rounds 2000 100 | scene -o a.dat
	SLOW_EVERY=30 rounds 2000 100 | scene -o b.dat
	[[ $(rows changed 'name statistic' a.dat b.dat) == 'read p99' ]]
}

@test "what only one run recorded is named and not compared" {
	CALLEE=yes rounds 100 100 | scene -o a.dat
	CALLEE=no rounds 100 100 | grep -v sched_ | scene -o b.dat
	[[ $(rows changed what a.dat b.dat | sort -u) == event ]]
	rows not_compared 'why what name' a.dat b.dat | diff - <(
		cat <<-END
			only_before wakeup logger
			only_before function flush_fn
			only_before task logger
			only_before self-time flush_fn
			only_before event sched:sched_switch
			only_before event sched:sched_wakeup
			other_callees self-time watchdog_fn
		END
	)
	trace-cmd diff b.dat a.dat | grep -E 'only after +event +sched:sched_switch, sched:sched_wakeup'
}

@test "a task that is new is a change, but not if the other run traced chosen tasks" {
	rounds 100 100 | scene -o a.dat
	NAME=$'ho\eg' rounds 100 100 | scene -o b.dat
	run -1 trace-cmd diff --fail-over 1000 a.dat b.dat
	[[ $output == *' new '* && $output != *$'\e'* ]]
	{ rounds 100 100 && echo "option $((0x7413)) ''"; } | scene -o chosen.dat
	run ! trace-cmd diff chosen.dat b.dat
	[[ $output == *'one run traced chosen tasks'*'nothing that can be compared'* ]]
}

@test "lost events do not pass for a lower rate" {
	rounds 600 100 | scene -o a.dat
	LOSE=400 rounds 600 100 | scene -o b.dat
	[[ -z $(rows changed name a.dat b.dat) ]]
	rows alike name a.dat b.dat | grep -x sched:sched_switch
	rows not_compared 'why name' --totals a.dat b.dat | grep -x 'lost_events sched:sched_switch'
}

@test "CPU samples are compared by function" {
	for run in a:2 b:10; do
		awk -v every="${run#*:}" 'BEGIN {
			print "define trace_cmd sample \047u64 period; char event[16]; char symbol[16]; long ip\047 \047\"\"\047"
			for (i = 0; i < 1000; i++)
				printf "0 %.3f 6 sample period=1000000 event=cpu-clock symbol=%s\n", 1 + i / 1000, i % every ? "parse" : "send"
		}' | make-trace -o "${run%:*}.dat"
	done
	[[ $(rows changed 'what name percent' a.dat b.dat | sort | xargs) == 'samples parse 80.0 samples send -80.0' ]]
}

@test "the flame graph shows what grew in red, and what shrank in blue" {
	CALLEE=yes rounds 100 110 | scene -o a.dat
	CALLEE=yes rounds 100 310 | scene -o b.dat
	trace-cmd diff --flamegraph d.svg a.dat b.dat
	python3 -c 'import xml.dom.minidom as dom; dom.parse("d.svg")'
	grep -F 'flush_fn (10000000 before, 30000000 ns after, +200.0%)' d.svg | grep -F 'hsl(0,90%'
	trace-cmd diff --flamegraph - b.dat a.dat | grep 'data-weight="30000000" data-name="flush_fn"' | grep -F 'hsl(215,'
	trace-cmd diff --flamegraph - a.dat a.dat | grep flush_fn | grep -F 'hsl(0,0%'
	run ! trace-cmd diff --flamegraph b.dat a.dat b.dat
	[[ $output == *'would be overwritten'* ]]
}

@test "wrong use is refused, and a limit that nothing can pass is no success" {
	rounds 100 100 | scene -o a.dat
	make-trace -o numbers.dat 'numbers 100'
	run ! trace-cmd diff a.dat
	[[ $output == *'name two traces'* ]]
	run ! trace-cmd diff - - <a.dat
	[[ $output == *'only one of the traces'* ]]
	run ! trace-cmd diff --json --flamegraph - a.dat a.dat
	[[ $output == *'both write to standard output'* ]]
	run ! trace-cmd diff --fail-over ten a.dat a.dat
	[[ $output == *'a percentage'* ]]
	run ! trace-cmd diff --weight off-cpu a.dat a.dat
	[[ $output == *'need --flamegraph'* ]]
	run ! trace-cmd diff --from 5 a.dat a.dat
	[[ $output == *"count from each run's first event"* ]]
	run ! trace-cmd diff --fail-over 10 numbers.dat numbers.dat
	[[ $output == *'no times that can be compared'* ]]
}

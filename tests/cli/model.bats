#!/usr/bin/env bats
# What the commands that stand on the model must not invent.
# shellcheck disable=SC2034
load helpers
load scenes

table() {
	trace-cmd summary "${@:2}" | sed -n "/^$1/,/^\$/p" | tail -n +3 | tr -s ' ' | sed '/^$/d; s/^ //'
}

@test "a selection keeps some of the wake-ups, and makes up none" {
	local file=$SAMPLES/bench-mixed.dat options
	trace-cmd latency wakeup --list "$file" | sort >all
	for options in '--cpu 1' -I -S '-F sched_switch' '--comm load'; do
		# shellcheck disable=SC2086
		table 'Worst wake' $options "$file" >worst
		[[ -s worst ]]
		while read -r latency unit time _; do grep -q " $time .* $latency $unit " all; done <worst
	done
	trace-cmd report -w "$file" | grep -o '\[00.\].*Latency.*' | sort >all
	trace-cmd report -w --cpu 0 "$file" | grep -o '\[00.\].*Latency.*' | sort >some
	[[ -s some && -z $(comm -13 all some) ]]
}

@test "a task that runs on another CPU is not asleep on the chosen one" {
	{ switch 0 0 5 S 0 && switch 1 2 0 R 5 && switch 1 9000 5 S 0 && switch 0 9001 0 R 5; } | scene
	[[ $(trace-cmd export --format folded --weight off-cpu --cpu 0) == 'control 2000000' ]]
	[[ $(trace-cmd export --format folded --weight off-cpu --comm control) == 'control 3000000' ]]
	[[ $(trace-cmd report --profile --cpu 0) == *'sched_switch:S (1) Total: 2000000 '* ]]
}

@test "a CPU without a switch is busy, also in a span that holds no event" {
	{ switch 0 0 0 R 5 && at 1 500 7 print buf=x && switch 0 1000 5 S 0; } | scene
	[[ $(table 'Events by CPU') == $'0 2 0 100.0%\n1 1 0 100.0%' ]]
	[[ $(table 'Events by CPU' --from 1.1 --to 1.2) == $'0 0 0 100.0%\n1 0 0 100.0%' ]]
}

@test "a pid that is used again is another task" {
	{
		NAMES[5]=postgres && switch 0 0 0 R 5 && switch 0 8000 5 X 0
		NAMES[5]=gcc && switch 0 19000 0 R 5 && switch 0 20000 5 S 0
	} | scene
	[[ $(table Busiest) == $'postgres-5 1 8.000 s\ngcc-5 1 1.000 s' ]]
	[[ $(trace-cmd summary) != *runqueue* ]]
	[[ $(trace-cmd hist | awk '/ \(5\) / { print $3 }' | sort | xargs) == 'gcc postgres' ]]
	[[ $(trace-cmd report --profile | awk '/^task: .*-5$/ { print $2 }' | sort | xargs) == 'gcc-5 postgres-5' ]]
	[[ $(trace-cmd report | awk '/-5 / { print $1 }' | xargs) == 'postgres-5 gcc-5' ]]
	need "$DUCKDB"
	[[ $(TRACE_CMD_DUCKDB=$DUCKDB trace-cmd query --csv 'select * from tasks where pid = 5' | grep -oE 'postgres|gcc' | xargs) == 'postgres gcc' ]]
}

@test "steal is no part of an exit's cost" {
	{ switch 0 0 0 R 10 && at 0 1 10 kvm_exit exit_reason=2 && switch 0 6 10 R 7 && switch 0 179 7 S 10 && at 0 181 10 kvm_entry; } | scene
	[[ $(table 'KVM exits') == 'IO 1 7.000 ms 7.000 ms 7.000 ms 1.001000 0.000 us 173.000 ms' ]]
	[[ $(table 'Longest times out') == '180.000 ms 1.001000 0 IO vcpu-10 173.000 ms hog-7' ]]
}

@test "a task that went to a CPU that is not traced was not waiting" {
	{ switch 0 0 5 S 8 && wake 0 1 8 5 1 && switch 0 900 8 R 5; } | scene
	[[ -z $(table 'Worst wake') ]]
}

@test "every analysis takes several files" {
	local both=(-i "$SAMPLES/kvm.dat" -i "$SAMPLES/stacks.dat")
	[[ $(trace-cmd summary "${both[@]}" | grep -c '^File ') == 2 ]]
	(($(trace-cmd hist "${both[@]}" | wc -l) > $(trace-cmd hist "$SAMPLES/stacks.dat" | wc -l)))
	trace-cmd flamegraph "${both[@]}"
	grep -q '</svg>' flame.svg
}

@test "hist and mem forget what a loss may have ended" {
	events() {
		echo "define kmem kmalloc 'long call_site; long ptr; u64 bytes_req; u64 bytes_alloc' '\"\"'"
		at 0 0 5 funcgraph_entry func=0x2000 depth=0
		at 0 1 5 kmalloc call_site=0x3004 ptr=64 bytes_req=20 bytes_alloc=32
		echo "$1"
		at 0 2 5 print buf=x
	}
	events 'task 5 sh' | scene
	[[ $(trace-cmd hist | grep -A3 " print #" | grep -c watchdog_fn) == 1 && $(trace-cmd mem | grep flush_fn | xargs) == 'flush_fn 12 32 20 '* ]]
	events 'lost 0 5' | scene
	[[ $(trace-cmd hist | grep -A3 " print #" | grep -c watchdog_fn) == 0 && $(trace-cmd mem | grep flush_fn | xargs) == 'flush_fn 0 0 0 32 20 '* ]]
}

@test "switches that our own recorders hid are no cause for a warning" {
	NAMES[6]=trace-cmd NAMES[7]=trace-cmd
	{ switch 0 0 5 S 6 && switch 0 2 7 S 5; } | scene
	[[ $(trace-cmd summary) != *Switches* ]]
	NAMES[6]=first NAMES[7]=second
	{ switch 0 0 5 S 6 && switch 0 2 7 S 5; } | scene
	[[ $(trace-cmd summary) == *Switches* ]]
}

@test "the parts before and after a time add up, and what follows --to changes nothing" {
	{
		echo "define kmem kmalloc 'long call_site; long ptr; u64 bytes_req; u64 bytes_alloc' '\"\"'"
		echo "define kmem kfree 'long ptr' '\"\"'"
		at 0 0 5 funcgraph_entry func=0x2000 depth=0
		at 0 1 5 kmalloc call_site=0x3004 ptr=64 bytes_req=20 bytes_alloc=32
		at 0 60 5 kfree ptr=64
		at 0 100 5 funcgraph_exit func=0x2000 depth=0
	} | scene
	[[ $(trace-cmd export --format folded --weight graph --to 1.04) == *'watchdog_fn 40000000' ]]
	[[ $(trace-cmd export --format folded --weight graph --from 1.04) == *'watchdog_fn 60000000' ]]
	[[ $(trace-cmd mem --to 1.04 | grep flush_fn | xargs) == 'flush_fn 12 32 20 '* ]]
	# The return is too far away to be read.
	{
		at 0 0 5 funcgraph_entry func=0x2000 depth=0
		yes "$(at 1 50 6 print buf=x)" | head -n 300000
		at 0 100 5 funcgraph_exit func=0x2000 depth=0
	} | scene
	[[ $(trace-cmd export --format folded --weight graph --to 1.04) == *'watchdog_fn 40000000' ]]
}

@test "a child is not named after its parent only because execs have a format" {
	{
		echo "define sched sched_process_exec '__data_loc char[] filename' '\"\"'"
		echo "define sched sched_process_fork 'char parent_comm[16]; pid_t parent_pid; char child_comm[16]; pid_t child_pid' '\"\"'"
		at 0 0 5 sched_process_fork parent_comm=control parent_pid=5 child_comm=control child_pid=6
		NAMES[6]=control && switch 0 1 5 S 6 && at 0 2 6 print buf=x
		NAMES[6]=worker && switch 0 3 6 S 0
	} | scene
	[[ $(trace-cmd report -F print) == *' worker-6 '* ]]
}

@test "a run bears the name that its end tells, unless an exec has an event" {
	local define="define sched sched_process_exec '__data_loc char[] filename' '\"\"'" packing
	{
		echo "$define" && echo 'task 6 renamed'
		switch 0 0 0 R 5 && at 0 1 5 print buf=a && NAMES[5]=gcc && switch 0 2 5 S 6
		at 0 3 6 print buf=b && at 0 4 6 sched_process_exec filename=/bin/sleep && at 0 5 6 print buf=c
		NAMES[6]='sleep' && switch 0 6 6 S 0 && switch 0 7 0 R 6
		for ms in {100..700}; do at 0 "$ms" 6 print buf=d; done
		NAMES[6]=renamed && switch 0 800 6 S 0
	} | scene
	for packing in none zstd; do
		trace-cmd convert --file-version 7 --compression "$packing" -o "$packing.dat"
		[[ $(trace-cmd report -F print "$packing.dat" | awk 'NR > 1 { print $1, $NF }' | uniq | xargs) == \
			'gcc-5 a logger-6 b sleep-6 c renamed-6 d' ]]
	done
}

@test "an unknown --comm is named, with the nearest name that was seen" {
	local command
	{ NAMES[6]=a-very-long-nam && switch 0 0 5 S 6 && switch 0 1 6 S 5; } | scene
	for command in report summary hist; do
		[[ $(trace-cmd $command --comm contrl 2>&1) == *"no task named 'contrl' was seen: did you mean 'control'?"* ]]
	done
	[[ $(trace-cmd report --comm a-very-long-name-indeed 2>&1) == *"did you mean 'a-very-long-nam'?"* ]]
	[[ $(trace-cmd report --comm zzzz 2>&1) == *"no task named 'zzzz' was seen" ]]
	[[ $(trace-cmd report --comm control 2>&1) != *'no task named'* ]]
}

@test "summary writes a page to a file that is named like one, and text to any other" {
	switch 0 0 5 S 6 | scene
	trace-cmd summary --html -o - >page
	trace-cmd summary -o x.html
	cmp page x.html
	trace-cmd summary -o X.HTM
	cmp page X.HTM
	trace-cmd summary -o x.html.txt
	trace-cmd summary | cmp - x.html.txt
	grep -qi '<!doctype html' page
}

@test "report --no-flags leaves out that column and nothing else" {
	local file=$SAMPLES/kprobes-marker.dat
	trace-cmd report "$file" >with
	trace-cmd report --no-flags "$file" >without
	run ! cmp -s with without
	sed -E 's/(\[[0-9]{3}\]) [^ ]{5} /\1 /' with | tr -s ' ' | diff - <(tr -s ' ' <without)
}

@test "mem and report -w say so when the trace has nothing for them" {
	{ switch 0 0 5 S 6 && at 0 1 6 sched_waking pid=5 && switch 0 2 6 S 5; } | scene
	[[ $(trace-cmd mem 2>&1) == *'hold no allocations'* && $(trace-cmd report -w 2>&1) == *'timed no wake-up'* ]]
	[[ $(trace-cmd report -w "$SAMPLES/bench-mixed.dat" 2>&1 >/dev/null) == '' ]]
}

@test "a system call and a soft interrupt never get each other's name" {
	{
		at 0 0 5 softirq_raise vec=9 && at 0 1 5 softirq_entry vec=9 && at 0 2 5 softirq_exit vec=9
		at 0 3 5 sys_enter id=10 && at 0 4 5 sys_exit id=10
	} | scene
	[[ $(table 'Other latencies' | awk '{ print $1, $NF }' | xargs) == 'softirq-wait RCU syscall mprotect' ]]
}

@test "a task is dead though the format names only the first states" {
	{ switch 0 0 5 X 0 && switch 0 8000 0 R 5 && switch 0 9000 5 R 0 && switch 0 11000 0 R 5; } | scene --compression none
	LC_ALL=C sed -i 's/, { 16, "X" }, { 128, "I" }/                           /' trace.dat
	[[ $(trace-cmd report --events) == *'{ 2, "D" }   '* && $(table 'Other latencies') == 'runqueue 1 2.000 s '* ]]
}

#!/usr/bin/env bats
# export --format perfetto, as Perfetto's own schema and trace processor see it.
load helpers
load scenes

# ask SQL...: the rows that the trace processor gives for trace.pftrace, then its complaints.
ask() {
	node "$ROOT/tests/export/ask_perfetto.js" "$PERFETTO" trace.pftrace "$@" \
		"select name from stats where value and severity = 'error'" 2>log || cat log
}

# protoc shows a field by its number if the schema lacks it, or gives it another type.
check_schema() {
	[[ -s schema ]] || python3 "$ROOT/tests/export/perfetto_schema.py" "$PERFETTO/traceconv.wasm" >schema
	protoc --descriptor_set_in=schema --decode=perfetto.protos.Trace <trace.pftrace >decoded
	grep -q '^packet {' decoded
	# SystemInfo's machine_name is younger than this schema.
	awk '/^  [a-z]/ { message = $1 } /^ *[0-9]+[: ]/ && !(message == "system_info" && $1 == "17:")' \
		decoded | diff /dev/null -
}

known_trace() {
	make-trace "task 5 '\"<script>'" 'task 6 cat' "option 5 'Linux box 6.1.0 x86_64'" \
		'symbol 0x1000 outer' 'symbol 0x2000 inner' 'symbol 0x3000 end' \
		"define raw_syscalls sys_enter 'long id' '\"\"'" "define raw_syscalls sys_exit 'long id; long ret' '\"\"'" \
		"define power cpu_frequency 'u32 state; u32 cpu_id' '\"\"'" \
		"define irq irq_handler_entry 'int irq; __data_loc char[] name' '\"\"'" \
		"define irq irq_handler_exit 'int irq; int ret' '\"\"'" \
		"define app typed 's8 small; u32 big; u16 list[2]' '\"\"'" \
		'0 1 0 sched_switch prev_comm=swapper next_comm=cat next_pid=6 next_prio=120' \
		'0 2 6 sched_switch prev_comm=cat prev_pid=6 prev_state=2 next_comm=swapper' \
		'0 3 0 irq_handler_entry irq=9 name=disk' '0 4 0 sched_waking comm=cat pid=6' '0 5 0 irq_handler_exit irq=9 ret=1' \
		'0 7 0 sched_switch prev_comm=swapper next_comm=cat next_pid=6 next_prio=120' \
		'0 8 6 cpu_frequency state=2400000 cpu_id=0' \
		'0 9 6 sched_switch prev_comm=cat prev_pid=6 prev_state=1 next_comm=swapper' \
		'1 1 5 sys_enter id=257' '1 2 5 funcgraph_entry func=0x1000 depth=0' '1 3 5 funcgraph_entry func=0x2000 depth=1' \
		'1 4 5 funcgraph_exit func=0x2000 depth=1' '1 6 5 funcgraph_exit func=0x1000 depth=0' '1 7 5 sys_exit id=257 ret=-2' \
		'1 8 5 print buf=B|5|=cmd()' '1 9 5 print buf=C|5|queue|-4' '1 10 5 print buf=E' $'1 11 5 print buf=two\\ncaf\xe9' \
		'lost 1 7' '1 12 5 typed small=-3 big=4294967295 list=1,65535'
	trace-cmd export --format perfetto 2>/dev/null
}

@test "a Perfetto file has only fields of Perfetto's schema" {
	need "$PERFETTO"
	known_trace
	check_schema
	grep -q 'lost_events: true' decoded
	printf '\012\002\170\001' >>trace.pftrace # a packet whose field 15 is a number
	run ! check_schema
}

@test "Perfetto's trace processor finds the states, slices, counters and fields" {
	need "$PERFETTO"
	known_trace
	ask "select printf('%s at %d for %d', state, ts / 1e9, dur / 1e9) from thread_state
		join thread using (utid) where tid = 6 and dur > 0 order by ts" \
		"select printf('%s at %d for %d, depth %d', replace(name, char(10), '|'), ts / 1e9, dur / 1e9, depth)
		from slice order by ts, name" \
		"select printf('%s %d', name, value) from counter join track on track_id = track.id order by ts" \
		"select printf('%s %d', key, int_value) from slice join args using (arg_set_id)
		where name in ('typed', 'openat') and key like 'debug.%' order by key" \
		"select name from thread where tid = 5" \
		"select printf('%s %d', name, idx) from stats where value and severity = 'data_loss'" | diff - <(
		cat <<-'END'
			Running at 1 for 1
			D at 2 for 2
			R at 4 for 3
			Running at 7 for 2
			openat at 1 for 6, depth 0
			outer at 2 for 4, depth 0
			IRQ (disk) at 3 for 2, depth 0
			inner at 3 for 1, depth 1
			=cmd() at 8 for 2, depth 0
			two|caf\xe9 at 11 for 0, depth 0
			lost at 12 for 0, depth 0
			typed at 12 for 0, depth 0
			cpufreq 2400000
			queue -4
			debug.big 4294967295
			debug.id 257
			debug.list[0] 1
			debug.list[1] 65535
			debug.ret -2
			debug.small -3
			"<script>
			ftrace_cpu_has_data_loss 1
		END
	)
}

@test "Perfetto keeps the threads of a host and its guest apart" {
	need "$PERFETTO"
	make-trace -o host.dat 'task 5 qemu' '0 1 5 print buf=outside'
	make-trace -o guest.dat 'task 5 sh' '0 2 5 print buf=inside'
	trace-cmd export --format perfetto host.dat guest.dat
	check_schema
	run -0 ask "select printf('%s %s %d', slice.name, thread.name, thread.tid) from slice
		join thread_track on track_id = thread_track.id join thread using (utid) order by ts"
	[[ $output == $'outside qemu 5\ninside sh 10000005' ]]
}

@test "with two files, each event has its own name, arguments and CPU" {
	need "$PERFETTO"
	local kinds=("define kvm kvm_exit 'int why' '\"\"'" "define app own 'int mine' '\"\"'")
	make-trace -o host.dat --cpus 2 "${kinds[@]}" '0 1 5 kvm_exit why=1' '0 3 5 kvm_exit why=2' '0 5 5 kvm_exit why=3' \
		'0 6 5 own mine=6' '1 7 5 sched_switch prev_pid=5 next_pid=6'
	make-trace -o guest.dat --cpus 2 "${kinds[@]}" '0 2 5 own mine=7' '0 4 5 own mine=8' \
		'1 8 5 sched_switch prev_pid=5 next_pid=6'
	trace-cmd export --format perfetto host.dat guest.dat
	ask "select printf('%s %s=%d', name, key, int_value) from slice join args using (arg_set_id)
		where key like 'debug.%' order by ts" \
		"select printf('%d on CPU %d', tid, cpu) from sched join thread using (utid) order by ts" \
		"select name from slice where name like 'guest%'" | diff - <(
		cat <<-'END'
			kvm_exit debug.why=1
			own debug.mine=7
			kvm_exit debug.why=2
			own debug.mine=8
			kvm_exit debug.why=3
			own debug.mine=6
			6 on CPU 1
			10000006 on CPU 3
			guest.dat: CPUs from 2, pids from 10000000
		END
	)
}

@test "a vCPU has a track with its named exits, and who stole its time" {
	need "$PERFETTO"
	{
		switch 0 0 0 R 10 && at 0 1 10 kvm_entry && at 0 3 10 kvm_exit exit_reason=2 && switch 0 4 10 R 7
		switch 0 9 7 S 10 && at 0 10 10 kvm_entry && at 0 12 10 kvm_exit exit_reason=1 && switch 0 13 10 S 0 && at 0 20 0 print buf=end
	} | scene
	trace-cmd export --format perfetto
	run -0 ask "select printf('%s %d', slice.name, dur / 1e6) from slice join track on track_id = track.id
		where track.name = 'vCPU vcpu-10' order by ts"
	[[ $(paste -sd, <<<"$output") == 'guest 2,exit IO 1,stolen by hog-7 5,exit IO 1,guest 2,exit HLT 1,halted 7' ]]
}

# Perfetto starts a wait for a CPU at sched_waking, as we do where there is no sched_wakeup. It misses
# a waking that comes just before the switch-out that it answers, so those are taken out.
@test "each thread's states agree with Perfetto's on a real trace" {
	need "$PERFETTO"
	local tid from to theirs compared=0
	trace-cmd report -t -N -F sched_switch,sched_waking,sched_wakeup_new "$SAMPLES/bench-mixed.dat" | awk '
		function field(name) { match($0, " " name "=[0-9]+"); return substr($0, RSTART + length(name) + 2, RLENGTH - length(name) - 2) }
		/ sched_switch: / { running[field("prev_pid")] = 0; running[field("next_pid")] = 1 }
		!/ sched_waking: / || !running[field("pid")]' >trace.txt
	trace-cmd export --format perfetto trace.txt
	while read -r tid from to theirs; do
		trace-cmd explain --json --pid "$tid" --from "$from" --to "$to" trace.txt | python3 -c 'import json, sys
parts = json.load(sys.stdin)[0]["parts"]
print(*(sum(p["ns"] for p in parts if p["state"] == s) for s in ("running", "runnable", "sleeping", "blocked")))' | diff - <(echo "$theirs")
		compared=$((compared + 1))
	done < <(ask "with runs as (select utid, min(ts) first, max(ts + dur) last, count(*) n from thread_state
			where state = 'Running' and dur > 0 group by utid)
		select printf('%d %d.%09d %d.%09d %d %d %d %d', tid, first / 1000000000, first % 1000000000, last / 1000000000, last % 1000000000,
			sum(dur * (state = 'Running')), sum(dur * (state in ('R', 'R+'))), sum(dur * (state in ('S', 'I'))), sum(dur * (state = 'D')))
		from thread_state join runs using (utid) join thread using (utid)
		where ts >= first and ts < last and tid and n > 3 and name != 'trace-cmd' group by utid order by n desc limit 20")
	((compared >= 10))
}

# switches UNAME LETTERS STATE...: a trace in which a task leaves its CPU in each of the states.
switches() {
	local script=() table='' bit state pid=10
	for ((bit = 0; bit < ${#2}; bit++)); do table+=", { $((1 << bit)), \"${2:bit:1}\" }"; done
	[[ -z $1 ]] || script+=("option 5 '$1'")
	script+=("define sched sched_switch 'char prev_comm[16]; int prev_pid; long prev_state; char next_comm[16]; int next_pid' '\"%s\", __print_flags(REC->prev_state, \"|\"$table)'")
	for state in "${@:3}"; do
		script+=("0 $pid $pid sched_switch prev_pid=$pid prev_state=$state next_pid=$((++pid))")
	done
	make-trace "${script[@]}"
}

# bats test_tags=slow
@test "Perfetto shows the states that the file's own format gives, whatever its kernel is said to be" {
	need "$PERFETTO"
	local uname row letters states
	for row in 'SDTtZXxKWP 1024 0 1 2 16 32 1:R+ R S D Z X S' 'SDTtXZxKWPNn 4096 0 1 2 32 16 1026:R+ R S D Z X I' \
		'SDTtXZPI 256 0 1 2 32 16 128:R+ R S D Z X I'; do
		read -r letters states <<<"${row%:*}"
		for uname in '' 'Linux box 4.9.0 x86_64' 'Linux box 6.1.0 x86_64'; do
			# shellcheck disable=SC2086
			switches "$uname" "$letters" 1 $states
			trace-cmd export --format perfetto
			[[ $(ask "select end_state from sched where end_state is not null order by ts" | xargs) == "${row#*:}" ]]
		done
	done
}

@test "every sample fits Perfetto's schema, and loads with the switches and interrupts of report" {
	need "$PERFETTO"
	for sample in "$SAMPLES"/*.dat; do
		[[ $sample != */bench-* ]] || continue
		trace-cmd export --format perfetto "$sample" 2>/dev/null
		check_schema
		trace-cmd report "$sample" >text 2>/dev/null
		run -0 ask "select printf('%d', count(*)) from sched" \
			"select printf('%d', count(*)) from slice where name like 'IRQ (%'"
		[[ $output == "$(grep -c ' sched_switch: ' text)"$'\n'"$(grep -c ' irq_handler_entry: ' text)" ]]
	done
}

# shellcheck disable=SC2034 # switch reads NAMES
@test "Perfetto keeps two tasks of one pid apart" {
	need "$PERFETTO"
	{
		NAMES[5]=postgres && switch 0 0 0 R 5 && at 0 1 5 print buf=old && switch 0 8000 5 X 0
		NAMES[5]=gcc && switch 1 19000 0 R 5 && at 1 19001 5 print buf=new && switch 1 20000 5 S 0
	} | scene
	trace-cmd export --format perfetto
	[[ $(ask "select name || ':' || (dur / 1000000000) from sched join thread using (utid) where tid = 5 order by ts" \
		"select thread.name || ':' || slice.name from slice join thread_track on track_id = thread_track.id
			join thread using (utid) order by ts" | xargs) == 'postgres:8 gcc:1 postgres:old gcc:new' ]]
}

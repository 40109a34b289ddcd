#!/usr/bin/env bats
# hist, mem and report --profile.
load helpers

@test "hist counts each event once, under the callers in its stack trace or call graph" {
	make-trace 'task 5 sh' 'symbol 0x1000 outer' 'symbol 0x2000 inner' 'symbol 0x3000 other' \
		'symbol 0x4000 end' \
		'0 1 5 funcgraph_entry func=0x1000 depth=0' '0 2 5 funcgraph_entry func=0x2000 depth=1' \
		'0 3 5 funcgraph_exit func=0x2000 depth=1' '0 4 5 sched_waking pid=7' \
		'0 5 5 sched_waking pid=7' '0 6 5 kernel_stack size=2 caller=0x3004,0x1008'
	run -0 trace-cmd hist
	diff - <(echo "$output") <<-'END'
		  %50.00  (5) sh                   sched_waking #2
		         |
		         --- *sched_waking*
		            |
		            |--%50.00-- other  # 1
		            |          outer
		            |
		            |--%50.00-- outer  # 1

		  %25.00  (5) sh                          outer #1
		         |
		         --- outer

		  %25.00  (5) sh                          inner #1
		         |
		         --- inner
		          outer
	END
}

@test "mem tells what is held from what was freed" {
	make-trace 'symbol 0x1000 caller' 'symbol 0x2000 end' \
		"define kmem kmalloc 'unsigned long call_site; void * ptr; u64 bytes_req; u64 bytes_alloc' '\"\"'" \
		"define kmem kfree 'unsigned long call_site; void * ptr' '\"\"'" \
		'0 1 5 kmalloc call_site=0x1004 ptr=64 bytes_req=20 bytes_alloc=32' \
		'0 2 5 kmalloc call_site=0x1008 ptr=128 bytes_req=60 bytes_alloc=64' '1 3 5 kfree ptr=128'
	run -0 trace-cmd mem
	[[ $(xargs <<<"${lines[2]}") == 'caller 12 32 20 96 80 96 80 16' && ${#lines[@]} == 3 ]]
}

sleep_and_wake() {
	make-trace 'task 5 sh' 'task 6 sh' \
		'0 1 5 sched_switch prev_pid=5 prev_state=2 next_pid=6' '0 3 6 sched_wakeup pid=5' "$@" \
		'0 3.5 6 sched_switch prev_pid=6 prev_state=256 next_pid=5'
}

@test "a profile times the sleep and the wait to run, but not across a loss" {
	sleep_and_wake
	run -0 trace-cmd report --profile
	[[ ${lines[1]} == 'task: sh-5' ]]
	[[ ${lines[2]} == '  Event: sched_switch:D (1) Total: 2000000000 '* ]]
	[[ ${lines[3]} == '  Event: sched_wakeup:0x5 (1) Total: 500000000 '* ]]
	run -0 trace-cmd report --profile --by-comm
	[[ ${lines[1]} == 'group: sh' && ${#lines[@]} == 4 ]]
	sleep_and_wake 'lost 0 9'
	run -0 trace-cmd report --profile
	[[ $output == *'sched_switch:D (1) Total: 2000000000 '* && $output != *sched_wakeup* && $output == *'9 events'* ]]
}

@test "a profile times no sleep while another CPU loses events, and counts an instance's copy once" {
	make-trace 'task 5 sh' '1 0.5 9 number' '0 1 5 sched_switch prev_pid=5 prev_state=2' \
		'0 3 0 sched_switch next_pid=5' 'lost 1 2' '1 4 9 number' \
		'0 5 5 sched_switch prev_pid=5 prev_state=2' '0 6 0 sched_switch next_pid=5' '0 7 5 sched_waking pid=3' \
		'buffer other' '0 7.000001 5 sched_waking pid=3'
	run -0 trace-cmd report --profile
	[[ $output == *'sched_switch:D (1) Total: 1000000000 '* && $output == *'sched_waking:0x0 (1)'* ]]
}

@test "a hook times its own pair, and a wrong one is named" {
	make-trace 'task 5 sh' "define app ask 'int job' '\"\"'" "define app answer 'int job' '\"\"'" \
		'0 1 5 ask job=1' '0 2 5 ask job=2' '1 4 6 answer job=1'
	run -0 trace-cmd report --profile -H app:ask,job/answer,job,g
	[[ ${lines[1]} == 'Global Events' && ${lines[2]} == '  Event: ask:0x1 (1) Total: 3000000000 '* ]]
	run ! trace-cmd report --profile -H ask,jib/answer,job
	[[ $output == *'ask has no numeric field jib'* ]]
}

@test "hist prints upstream's text where that counts rightly" {
	local name
	need "$UPSTREAM"
	for name in kprobes-marker kvm syscalls; do
		diff <("$UPSTREAM" hist -i "$SAMPLES/$name.dat") <(trace-cmd hist "$SAMPLES/$name.dat")
	done
	# Here the names of tasks differ, and in a call graph the total that the shares are taken from.
	unnamed() { sed -E 's/^(  %[0-9.]+  \([0-9]+\)) [^ ]+ +/\1 /'; }
	for name in all-events bench-mixed lost-events; do
		diff <("$UPSTREAM" hist -i "$SAMPLES/$name.dat" | unnamed) <(trace-cmd hist "$SAMPLES/$name.dat" | unnamed)
		diff <("$UPSTREAM" hist -P -i "$SAMPLES/$name.dat") <(trace-cmd hist -P "$SAMPLES/$name.dat")
	done
	ranking() { sed -nE 's/^  %[0-9.]+ +//p'; }
	diff <("$UPSTREAM" hist -i "$SAMPLES/function-graph.dat" | ranking) <(trace-cmd hist "$SAMPLES/function-graph.dat" | ranking)
}

# counts_of_hist PROGRAM FILE
counts_of_hist() {
	"$1" hist -P -i "$2" | awk '/^  %/ { n[$(NF - 1)] += substr($NF, 2) } END { for (k in n) print k, n[k] }' | sort
}

# The same, from the lines of upstream's report.
counts_of_report() {
	"$UPSTREAM" report -R "$1" | sed -nE 's/^.* \[[0-9]+\]-0x[0-9a-f]+ +[0-9.]+: +([a-zA-Z0-9_]+): *(ip=|func=)?([^ +]*).*/\1 \3/p' |
		awk '$1 !~ /^(kernel_stack|funcgraph_exit)$/ { n[$1 ~ /^(function|funcgraph_entry)$/ ? $2 : $1]++ }
			END { for (k in n) print k, n[k] }' | sort
}

@test "where hist's counts are not upstream's, upstream's own report bears ours out" {
	local name
	need "$UPSTREAM"
	for name in function-graph function-stack instances profile s390x stacks; do
		counts_of_report "$SAMPLES/$name.dat" >wanted
		counts_of_hist trace-cmd "$SAMPLES/$name.dat" | diff wanted -
		[[ $name == @(function-graph|profile|s390x) || $(counts_of_hist "$UPSTREAM" "$SAMPLES/$name.dat") != "$(<wanted)" ]]
	done
}

# held REUSED: the bytes still held, by a report. With REUSED=1, an address that comes again was freed.
held() {
	awk -v reused="$1" '{ match($0, / ptr=[^ ]+/); address = substr($0, RSTART, RLENGTH) }
		/ (kfree|kmem_cache_free): / { bytes -= size[address]; size[address] = 0 }
		/ (kmalloc|kmem_cache_alloc)(_node)?: / {
			match($0, /bytes_alloc=[0-9]+/)
			bytes -= reused * size[address]
			bytes += size[address] = substr($0, RSTART + 12, RLENGTH - 12)
		} END { print bytes }' events
}

@test "mem prints upstream's rows, but that it does not hold one address twice" {
	local file=$SAMPLES/all-events.dat
	need "$UPSTREAM"
	diff <("$UPSTREAM" mem -i "$SAMPLES/s390x.dat" | sort) <(trace-cmd mem "$SAMPLES/s390x.dat" | sort)
	"$UPSTREAM" report -R "$file" >events
	"$UPSTREAM" mem -i "$file" | sort >theirs
	trace-cmd mem "$file" | sort >ours
	[[ $(awk '{ n += $3 } END { print n }' theirs) == "$(held 0)" ]]
	[[ $(awk '{ n += $3 } END { print n }' ours) == "$(held 1)" ]]
	[[ $(comm -13 theirs ours | wc -l) == 1 ]]
}

@test "a profile has upstream's lines, in a steady order" {
	need "$UPSTREAM"
	for name in function-graph function-stack kprobes-marker kvm syscalls; do
		trace-cmd report --profile "$SAMPLES/$name.dat" >ours
		trace-cmd report --profile "$SAMPLES/$name.dat" | cmp - ours
		"$UPSTREAM" report --profile -i "$SAMPLES/$name.dat" | sed 's/switch:W/switch:R+/; s/switch:K/switch:I/' | sort | diff - <(sort ours)
	done
}

@test "a busier profile differs from upstream's only in soft interrupts' waits, first wake-ups and the idle tasks" {
	local name longest
	need "$UPSTREAM"
	the_rest() {
		sed -E 's/switch:W/switch:R+/; s/switch:K/switch:I/; /softirq_raise/d; /^task: .*-0$/,/^$/{/switch:R /d}' |
			awk '/Event: |^task: / { woken = /sched_wakeup:/ } !woken && NF' | sort
	}
	wakeups() { sed -n 's/.*Event: sched_wakeup:\(0x[0-9a-f]*\) (\([0-9]*\)).*/\1 \2/p' | sort; }
	for name in all-events profile s390x; do
		trace-cmd report --profile "$SAMPLES/$name.dat" >ours
		diff <("$UPSTREAM" report --profile "$SAMPLES/$name.dat" | the_rest) <(the_rest <ours)
		# Upstream leaves out the wake-up that ends a sleep from before the trace.
		join -a 1 -a 2 -e 0 -o 1.2,2.2 <(wakeups <ours) <("$UPSTREAM" report --profile "$SAMPLES/$name.dat" | wakeups) |
			awk '$1 < $2 || $1 > $2 + 1 { wrong = 1 } END { exit wrong || !NR }'
		# Each CPU has an idle task of its own, which upstream pairs with another CPU's.
		longest=$("$UPSTREAM" report -R -t "$SAMPLES/$name.dat" | awk '/ sched_switch: / {
			cpu = substr($2, 1, 5); now = $3; gsub(/[.:]/, "", now)
			if (/ prev_pid=0 /) left[cpu] = now
			if (/ next_pid=0 / && cpu in left && now - left[cpu] > most) most = now - left[cpu]
		} END { print most }')
		sed -n '/^task: .*-0$/,/^$/p' ours | grep "sched_switch:R .* Max: $longest("
	done
}

@test "hist gives its share to a caller that is known for only some" {
	{
		for time in 1 2 3; do echo "a-5 [000] ..... $time.000000: kfree: call_site=f+0x1/0x10 ptr=00000000000000a0"; done
		echo 'a-5 [000] ..... 4.000000: rare <-caller'
		echo 'a-5 [000] ..... 4.000001: kfree: call_site=f+0x1/0x10 ptr=00000000000000a0'
	} >text
	[[ $(trace-cmd hist text) == *'kfree #4'*'%25.00-- rare  # 1'* ]]
}

# A shell takes a vCPU's CPU for 1 s, becomes another program, and later takes it for 2 s.
thief_with_two_names() {
	local to_shell='sched_switch: prev_comm=vcpu prev_pid=5 prev_prio=120 prev_state=R ==> next_comm=NAME next_pid=6 next_prio=120'
	local to_vcpu='sched_switch: prev_comm=NAME prev_pid=6 prev_prio=120 prev_state=R ==> next_comm=vcpu next_pid=5 next_prio=120'
	local line='%s [000] ..... %s.000000: %s\n'
	# shellcheck disable=SC2059
	printf "$line" vcpu-5 1 'kvm_entry: vcpu 0' vcpu-5 2 'kvm_exit: reason EXTERNAL_INTERRUPT rip 0x1 info 0 0' \
		vcpu-5 2 "${to_shell/NAME/sh}" sh-6 3 "${to_vcpu/NAME/sh}" vcpu-5 4 "${to_shell/NAME/hog}" \
		hog-6 6 "${to_vcpu/NAME/hog}" vcpu-5 7 'kvm_entry: vcpu 0'
}

@test "stolen time goes to the name that the thief had then" {
	thief_with_two_names >text
	[ "$(trace-cmd summary text | tail -n 2 | awk '{ print $1, $2 }' | xargs)" = 'hog-6 2.000 sh-6 1.000' ]
}

@test "a summary of chosen events tells the time that its shares are of" {
	thief_with_two_names >text
	trace-cmd summary --pid 6 text | grep -x 'Measured  6.000 s'
	[[ $(trace-cmd summary text) != *Measured* ]]
}

@test "a span is explained under its task's last name, unless --min passes over it" {
	thief_with_two_names >text
	[[ $(trace-cmd explain --pid 6 --from 2 --to 6 text) == 'hog-6 took 4.0 s'* ]]
	[[ $(trace-cmd explain --pid 6 --from 2 --to 6 --min 2s text) == 'No delay of 2.0 s or more. The longest was 1.0 s'* ]]
}

@test "hist and mem take symbols from a file" {
	for command in hist mem; do
		run ! trace-cmd $command --kallsyms absent "$SAMPLES/bench-mixed.dat"
		[[ $output == *absent*'No such file'* ]]
	done
}

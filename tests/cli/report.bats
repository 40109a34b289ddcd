#!/usr/bin/env bats
# report: the layout of lines, choosing events, losses and damage, and where the text goes.
load helpers
load report

scheduler_trace() {
	make-trace "$@" <<-'EOF'
		task 7 'a b'
		0 1.0000004 7 sched_wakeup comm=late pid=9 prio=98 target_cpu=1 common_flags=0x0d common_preempt_count=0x12
		1 1.0000015 0 sched_switch prev_comm=swapper/1 prev_prio=120 next_comm=late next_pid=9 next_prio=98
		1 2.5 9 number cpu=1 seq=1 common_flags=0x10
		0 3 8 number seq=2
	EOF
}

@test "the default layout" {
	scheduler_trace
	gives trace-cmd report <<'EOF'
cpus=2
             a b-7     [000] dNh21     1.000000: sched_wakeup:         late:9 [98] CPU:001
          <idle>-0     [001] .....     1.000002: sched_switch:         swapper/1:0 [120] R ==> late:9 [98]
            late-9     [001] ..s..     2.500000: number:               cpu=1 seq=1
           <...>-8     [000] .....     3.000000: number:               cpu=0 seq=2
EOF
}

@test "the other layouts" {
	scheduler_trace
	second() { trace-cmd report "$@" | sed -n 3p | cut -d: -f1-2; }
	[[ $(second -l) == '  <idle>-0       1.....     1.000002: sched_switch' ]]
	[[ $(second -t) == '          <idle>-0     [001] .....     1.000001500: sched_switch' ]]
	[[ $(second -R) == '          <idle>-0     [001]-0x0     1.000002: sched_switch' ]]
	[[ $(second --raw-ts) == '          <idle>-0     [001] .....  1000001500: sched_switch' ]]
	[[ $(second --ts-diff) == *' 1.000002: (+2)     sched_switch' ]]
	[[ $(second --ts-diff -t) == *' 1.000001500: (+1100)  sched_switch' ]]
	[[ $(second --align-ts -t) == *'     0.000001100: sched_switch' ]]
	[[ $(second --ts2secs 1000) == *'..... 1000001.500000: sched_switch' ]]
	[[ $(second -i trace.dat --ts-offset -1000000000) == *'     0.000002: sched_switch' ]]
	[[ $(trace-cmd report --boundary | grep -c '^CPU:[01] \[SUBBUFFER START\]$') == 2 ]]
	[[ $(trace-cmd report --debug | sed -n 3p) == *'CPU:001 [0:0x10:'??']' ]]
}

@test "wide values push the line right" {
	make-trace --cpus 1200 'task 4194303 a-name-longer-than-sixteen' '1199 99999.9999996 4194303 number'
	[[ $(trace-cmd report | tail -1) == 'a-name-longer-than-sixteen-4194303 [1199] ..... 100000.000000: number: '* ]]
}

@test "names with spaces, and names that only events tell, show in every mode" {
	scheduler_trace
	local mode
	for mode in -t -R -N -l; do
		run -0 trace-cmd report "$mode"
		[[ ${lines[1]} == *' a b-7 '* && ${lines[3]} == *' late-9 '* ]]
	done
}

@test "-w gives each wait and a summary" {
	scheduler_trace
	run -0 trace-cmd report -w
	[[ ${lines[2]} == *'late:9 [98] Latency: 1.100 usecs' ]]
	[[ ${lines[5]} == 'Average wakeup latency: 1.100 usecs' ]]
	[[ ${lines[6]} == 'Maximum Latency: 1.100 usecs at timestamp: 1.000002' ]]
	[[ ${lines[8]} == 'RT task timings:' ]]
}

@test "-w times no wait across a loss" {
	make-trace '0 1 7 sched_wakeup pid=9' 'lost 0 5' '0 60 7 sched_switch next_pid=9'
	run -0 trace-cmd report -w
	[[ $output == *sched_switch* && $output != *Latency* ]]
	# CPU 1 may have run task 9 at any time from 0.5 to 70.
	make-trace '1 0.5 8 number' '0 1 7 sched_wakeup pid=9' '0 60 7 sched_switch next_pid=9' 'lost 1 5' \
		'0 61 9 sched_switch prev_state=1 next_pid=7' '1 70 8 number' '0 80 7 sched_wakeup pid=9' '0 82 7 sched_switch next_pid=9'
	[[ $(trace-cmd report -w | grep -o '] Latency.*') == '] Latency: 2000000.000 usecs' ]]
}

@test "an offset takes no time below zero" {
	make-trace '0 1 7 number seq=1' '1 3 7 number seq=2'
	[[ $(trace-cmd report -i trace.dat --ts-offset -2000000000 | grep -o '[0-9.]*: number' | xargs) == \
		'0.000000: number 1.000000: number' ]]
}

@test "-R, -r, -N and -n choose each event's text" {
	scheduler_trace
	gives bodies -r 'sched:.*wakeup' -n switch <<'EOF'
 comm=late pid=9 prio=98 target_cpu=001
prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=late next_pid=9 next_prio=98
cpu=1 seq=1
cpu=0 seq=2
EOF
	[[ $(bodies -R | tail -1) == ' seq=2 cpu=0' ]]
	[[ $(bodies -N | head -1) == 'comm=late pid=9 prio=98 target_cpu=001' ]]
	run ! trace-cmd report -r '('
	[[ $output == *"'(' is not a regular expression"* ]]
}

@test "-N spells pointers as the kernel does, and the default as upstream does" {
	make-trace 'symbol 0x1000 f' 'symbol 0x1100 g' \
		"define t p 'void * a' '\"%p %pS\", REC->a, REC->a'" '0 1 1 p a=0x1004'
	[[ $(bodies) == '0x1004 f+0x4' && $(bodies -N) == '0000000000001004 f+0x4/0x100' ]]
}

@test "a filter works before or after its file" {
	scheduler_trace -o a.dat
	[[ $(events -F sched_switch -i a.dat | cut -d: -f1) == sched_switch ]]
	[[ $(events -i a.dat -F sched_switch | cut -d: -f1) == sched_switch ]]
	[[ $(events a.dat -F SCHED_switch | cut -d: -f1) == sched_switch ]]
}

@test "each kind of choice, alone and together" {
	scheduler_trace
	names() { events "$@" | sed 's/: .*seq=//; s/:.*//' | xargs; }
	[[ $(names -F 'number: seq > 1' -F sched_wakeup) == 'sched_wakeup number2' ]]
	[[ $(names -F 'test,sched' -v -F 'number: seq == 1' -F sched_wakeup) == 'sched_switch number2' ]]
	[[ $(names --cpu 1) == 'sched_switch number1' && $(names --cpu 0-1:5) == "$(names)" ]]
	[[ $(names --pid 9) == 'sched_wakeup sched_switch number1' ]]
	[[ $(names --comm 'a b,late' -F number) == number1 ]]
	[[ $(names --pid 8,9 --cpu 0 -F number) == number2 ]]
	[[ $(names -I) == 'sched_switch number1 number2' ]]
	[[ $(names -S) == 'sched_wakeup sched_switch number2' ]]
	[[ $(trace-cmd report -T -F 'number: seq>1') == " 'number: seq > 1'" ]]
}

@test "a wrong choice is refused, with what to do" {
	scheduler_trace
	refused() {
		run ! trace-cmd report "${@:2}"
		[[ $output == *"$1"* && $output != *cpus=* ]]
	}
	refused 'Did you mean sched_switch?' -F sched_swtich
	refused 'Did you mean next_pid?' -F 'sched_switch: nxt_pid == 1'
	refused 'a list of CPUs' --cpu 3-1
	refused 'which are 0 to 1' --cpu 2
	refused 'a list of pids' --pid bash
	refused 'a time in seconds' --from soon
	refused '--from 3 is later than --to 2' --from 3 --to 2
	refused 'must follow the -i' --ts-offset 1
	refused 'only once' -v -v
	refused 'has no -i' -i trace.dat trace.dat
	refused 'takes 1 or 0' -O parent=maybe
}

@test "a stack goes with its event" {
	make-trace 'symbol 0x1000 f' 'symbol 0x2000 g' \
		'0 1 1 number seq=1' '0 2 1 kernel_stack size=1 caller=0x1001' \
		'0 3 1 sched_waking' '0 4 1 kernel_stack size=1 caller=0x1002' \
		'0 5 1 number seq=3' '0 6 1 kernel_stack size=1 caller=0x1003'
	frames() { trace-cmd report "$@" | sed -n 's/^=> f (\(.*\))/\1/p' | xargs; }
	[[ $(frames -F number) == '1001 1003' && $(frames -F 'number: seq == 3') == 1003 ]]
	[[ $(frames -F sched_waking) == 1002 && $(frames -F kernel_stack) == '1001 1002 1003' ]]
	[[ $(frames -F number -v -F kernel_stack) == '' ]]
}

@test "a filter on names sees those that only events tell, on any number of threads" {
	make-trace '0 1 9 number seq=1' '1 2 0 sched_wakeup comm=late pid=9' '0 3 9 number seq=2' '0 4 8 number seq=3'
	[[ $(seqs --threads 1 -F 'number: COMM == "late"') == 2 && $(seqs --threads 4 -F 'number: COMM == "late"') == 2 ]]
	make-trace --cpus 3 'numbers 60000'
	[[ $(seqs --threads 4 -F 'number: seq % 1000 == 7') == "$(seq -s ' ' 7 1000 59999)" ]]
}

@test "--from and --to give exactly the events between them, plain or compressed" {
	local compression
	for compression in none zstd; do
		make-trace --cpus 3 --compression "$compression" 'numbers 60000'
		[[ $(seqs --from 1.041234 --to 1.041237) == '41234 41235 41236 41237' ]]
		[[ $(seqs --from 1.059998) == '59998 59999' && $(seqs --to 1.000001) == '0 1' ]]
		[[ $(seqs --align-ts --from 0.000005 --to 0.000005) == 5 && $(seqs --from 2) == '' ]]
		[[ $(seqs --raw-ts --from 1000007000 --to 1000008000) == '7 8' ]]
	done
}

@test "a time copied from a report finds its event, though it was rounded" {
	make-trace '0 1.0000004 1 number seq=1' '0 1.0000016 1 number seq=2' '0 1.0000026 1 number seq=3'
	[[ $(seqs --from 1.000002 --to 1.000002) == 2 && $(seqs --to 1) == 1 ]]
	[[ $(seqs --from 1.000001700) == 3 ]]
}

@test "files and instances merge by time, each under its name and with its own filters" {
	make-trace -o a.dat '0 1 1 number seq=1' '0 4 1 number seq=4' 'buffer io' '0 2 1 number seq=2'
	make-trace -o other.dat --cpus 1 '0 3 1 number seq=3' '0 5 1 number seq=5'
	starts() { trace-cmd report "$@" | sed 's/ *<\.\.\.>.*seq=/ /'; }
	gives starts a.dat other.dat <<'EOF'
    a.dat: cpus=2
other.dat: cpus=1
    a.dat: 1
       io: 2
other.dat: 3
    a.dat: 4
other.dat: 5
EOF
	[[ $(seqs -i a.dat -F 'number: seq == 4' -i other.dat) == '3 4 5' ]]
	[[ $(seqs -F 'number: seq != 3' -i a.dat -i other.dat --ts-offset -2500000000) == '1 2 5 4' ]]
}

@test "every byte order, word size, version and compression gives the same text" {
	local shape script=('symbol 0x1000 f' 'symbol 0x2000 g' 'symbol 0x3000 end' 'printk 0x9000 hello'
		'0 1 1 bputs ip=0x1000 str=0x9000' '1 2 1 function ip=0x1000 parent_ip=0x2004'
		'1 3 1 kernel_stack size=2 caller=0x1000,0x2004' '0 4 1 sched_switch prev_comm=a prev_state=2 next_pid=3')
	for shape in {,--big-endian\ }--long\ {4,8}\ {--file-version\ 6,--compression\ {none,zlib,zstd}} '--page-size 16384'; do
		# shellcheck disable=SC2086
		make-trace $shape "${script[@]}" 'option 999 unknown'
		gives bodies <<-'EOF'
			f: hello
			f
			<stack trace >
			=> f (1000)
			=> g (2004)
			a:0 [0] D ==> :3 [0]
		EOF
	done
}

@test "the text is the same for any number of threads" {
	{
		echo 'numbers 30000'
		echo 'lost 1 5'
		echo 'numbers 30000'
	} | make-trace --cpus 5 --compression zstd
	trace-cmd report --threads 1 --ts-diff --boundary >one
	diff <(sed -n 's/.* seq=//p' one) <(seq 0 59999)
	local threads
	for threads in 2 3 64; do
		trace-cmd report --threads "$threads" --ts-diff --boundary | cmp - one
	done
}

@test "512 CPUs need no more descriptors, and memory does not grow with the file" {
	make-trace --cpus 512 'numbers 512'
	[[ $(ulimit -n 32 && seqs) == "$(seq -s ' ' 0 511)" ]]
	make-trace --cpus 1001 'numbers 1001'
	diff <(trace-cmd report | sed -n 's/.* \[\(.*\)\] .*/\1/p') <(seq -f %03g 0 1000)
	make-trace -o small.dat --compression zstd 'numbers 200000'
	make-trace -o large.dat --compression zstd 'numbers 2000000'
	peak() { /usr/bin/time -f %M -o peak trace-cmd report --threads 2 "$1" >/dev/null && cat peak; }
	(($(peak large.dat) < $(peak small.dat) + 2048))
}

@test "losses show whatever is filtered, with totals on standard error" {
	make-trace '0 1 1 number' 'lost 0 12' '0 2 1 number' 'lost 1 -1' '1 3 1 number' \
		'losses 0 12 0' 'losses 1 30 4' 'option 0x7401 the-disk-was-full'
	run -0 --separate-stderr trace-cmd report -F sched_switch
	[[ $output == $'cpus=2\nCPU:0 [12 EVENTS DROPPED]\nCPU:1 [EVENTS DROPPED]' ]]
	# shellcheck disable=SC2154
	[[ $stderr == *'46 events were lost: 12 on CPU 0, 34 on CPU 1'*'cut short: the-disk-was-full' ]]
	run -0 trace-cmd report -q --pid 5
	[[ $output == *'12 EVENTS DROPPED'* && $output != *warning* ]]
}

@test "a bad format or an unknown id harms no other event" {
	make-trace "define t bad 'int x; char s[4]' '\"%d"$'\001'", REC->x'" \
		'0 1 1 bad x=-5 s=ab' '0 2 1 number seq=1' '0 3 1 number common_type=999 seq=255' '0 4 1 number seq=2'
	run -0 --separate-stderr bodies
	[[ ${lines[0]} == '[FAILED TO PARSE] x=-5 s=ab' && ${lines[1]} == 'cpu=0 seq=1' ]]
	[[ ${lines[2]} == '[UNKNOWN EVENT] id=999 data='*ff00* && ${lines[3]} == 'cpu=0 seq=2' ]]
	[[ $stderr == *'t:bad is shown as a list of fields'*'no format, the first with id 999' ]]
	run -22 trace-cmd report --check-events
	[[ $output == *t:bad* ]]
}

@test "a cut file gives its events, then one message and a failure" {
	make-trace --cpus 1 --file-version 6 'numbers 5000'
	truncate -s -10000 trace.dat
	run ! --separate-stderr trace-cmd report
	((${#lines[@]} > 4000))
	diff <(sed -n 's/.* seq=//p' <<<"$output") <(seq 0 $((${#lines[@]} - 2)))
	[[ $(grep -c '^trace-cmd:' <<<"$stderr") == 1 && $stderr == *trace.dat*offset* ]]
	run ! trace-cmd report --cpus
	[[ $output == 'List of CPUs'*offset* ]]
}

@test "facts about a file" {
	make-trace --big-endian --cpus 3 --page-size 8192 'symbol 0x1000 f' 'printk 0x9000 hello' \
		'option 5 Linux-box' 'option 9 1.2.3' 'option 2 overrun:0' '2 1.5 1 number' '2 2.5 1 number'
	[[ $(trace-cmd report -e) == 'file is big endian and host is '* ]]
	[[ $(trace-cmd report -p) == 'file page size is 8192, '* ]]
	[[ $(trace-cmd report -f) == '0000000000001000 f' && $(trace-cmd report -P) == '0000000000009000 hello' ]]
	[[ $(trace-cmd report -E | tail -2 | xargs) == 'sched:sched_waking test:number' ]]
	[[ $(trace-cmd report --event 'test:num' | grep -E '^(system|name):' | xargs) == 'system: test name: number' ]]
	[[ $(trace-cmd report --events | grep -c '^name:') == "$(trace-cmd report -E | wc -l)" ]]
	[[ $(trace-cmd report --uname | xargs) == 'cpus=3 Linux-box 1.2.3' && $(trace-cmd report --version | xargs) == 'cpus=3 1.2.3' ]]
	[[ $(trace-cmd report --stat) == *overrun:0*'CPU2 data recorded at offset='* ]]
	[[ $(trace-cmd report --cpus) == $'List of CPUs in trace.dat with data:\n  2' ]]
	[[ $(trace-cmd report --first-event --last-event) == *$'  2\tFirst event:    1.500000\tLast event:    2.500000' ]]
	run -0 trace-cmd report --check-events
}

@test "stored offsets, extra symbols and latency text" {
	make-trace 'option 1 0x1e8480' '0 1 1 function ip=0x5004'
	[[ $(trace-cmd report) == *' 3.000000: '*0x5004 && $(trace-cmd report --nodate) == *' 1.000000: '* ]]
	printf '0000000000005000 T extra\r\n\r\n0000000000006000 T end\r\n' >symbols
	[[ $(bodies --kallsyms symbols) == extra ]]
	make-trace 'latency tracer:wakeup\n'
	[[ $(trace-cmd report) == $'cpus=2\n'*tracer:wakeup ]]
}

@test "--ts-check names a CPU whose time runs backwards" {
	make-trace --cpus 1 --file-version 6 'numbers 400'
	run -0 --separate-stderr trace-cmd report --ts-check
	[[ -z $stderr ]]
	head -c 8 /dev/zero | dd of=trace.dat bs=1 seek=$(($(stat -c %s trace.dat) - 4096)) conv=notrunc status=none
	run -0 --separate-stderr trace-cmd report --ts-check
	[[ $stderr == *'time runs backwards on CPU 0'* ]]
}

@test "a closed pipe is a quiet end, and a failed write is an error" {
	make-trace 'numbers 100000'
	local threads
	for threads in 1 3; do
		run -0 bash -o pipefail -c "trace-cmd report --threads $threads | head -1"
		[[ $output == cpus=2 ]]
		run ! bash -c "trap '' XFSZ; ulimit -f 100; trace-cmd report --threads $threads >out"
		[[ $output == 'trace-cmd: cannot write the output: File too large' ]]
	done
	run -28 bash -c 'trace-cmd report -E >/dev/full'
}

# on_terminal COMMAND: what it puts on a terminal.
on_terminal() {
	TERM=xterm script -qec "$1" /dev/null </dev/null | tr -d '\r'
}

@test "control characters reach a pipe as they are, and a terminal escaped" {
	make-trace 'task 1 t\e[1A' 'symbol 0x1000 f\e[3J' 'symbol 0x2000 g' 'option 5 u\e[4J' 'buffer b\e[5J' \
		'0 1 1 print ip=0x1000 buf=é\e[2J'$'\x9b\r'
	[[ $(trace-cmd report) == *$'f\e[3J: é\e[2J\x9b\r' ]]
	local options
	for options in '' -R -N -l -f --uname; do
		run -0 on_terminal "NO_COLOR=1 trace-cmd report --no-pager $options"
		[[ $output == *'\x1b['* && $output != *$'\e'* ]]
	done
	[[ $(on_terminal 'PAGER=cat trace-cmd report') == *'f\x1b[3J: é\x1b[2J\x9b\x0d' ]]
}

@test "the pager and colour are for terminals only" {
	make-trace '0 1 1 number'
	export PAGER='sed s/^/paged:/'
	[[ $(on_terminal 'trace-cmd report') == $'paged:cpus=2\npaged:\e[36m'*$'\e[33mnumber:\e[m'* ]]
	[[ $(on_terminal 'NO_COLOR=1 trace-cmd report --no-pager') == "$(trace-cmd report)" ]]
	[[ $(on_terminal 'TERM=dumb trace-cmd report') == "$(trace-cmd report)" ]]
	[[ $(on_terminal 'TRACE_CMD_PAGER=no-such-pager trace-cmd report --color never') == "$(trace-cmd report)" ]]
	[[ $(trace-cmd report --color Always | sed $'s/\e\\[[0-9;]*m//g') == "$(trace-cmd report)" ]]
	[[ $(trace-cmd report --color always) == *$'\e[33m'* && $(trace-cmd report) == cpus=2* ]]
}

@test "long output to a file shows its progress on a terminal" {
	make-trace 'numbers 1000000'
	# It is stopped as soon as it writes, so that the wait is not left to the machine's speed.
	cat >slow <<-'EOF'
		trace-cmd report --threads 1 >out &
		until [[ -s out ]]; do :; done
		kill -STOP $! && sleep 1.1 && kill -CONT $!
		wait
	EOF
	[[ $(on_terminal 'bash slow') == *'% written'*$'\e[K' ]]
	[[ $(wc -l <out) == 1000001 ]]
}

@test "a page of zeros is damage, and the other pages are still read" {
	make-trace --cpus 1 --compression none 'numbers 1000'
	local page=$(($(stat -c %s trace.dat) / 4096 - 2))
	dd if=/dev/zero of=trace.dat bs=4096 seek="$page" count=1 conv=notrunc status=none
	run ! --separate-stderr trace-cmd report
	[[ $stderr == *"damaged at offset $((page * 4096 + 16)) "*'the page is blank'* ]]
	[[ $output == *' seq=0'$'\n'* && $output == *' seq=999' ]]
}

@test "--no-flags gives the lines of trace-cmd 3.1" {
	need "$OLD_UPSTREAM"
	make-trace 'task 7 control' '0 1 7 number seq=3'
	diff <("$OLD_UPSTREAM" report) <(trace-cmd report --no-flags)
	[[ $(trace-cmd report) == *'[000] ..... '* ]]
}

@test "--comm with a name that no task has suggests one" {
	local command
	make-trace 'task 7 control' '0 1 7 number'
	for command in report summary export hist; do
		run trace-cmd "$command" --comm contorl
		[[ $output == *"no task named 'contorl'"*"did you mean 'control'?"* ]]
	done
}

@test "hist and --profile take under 3 KiB for a task that makes one call" {
	local tasks=20000
	seq $tasks | awk '{
		print 0, $1, $1, "funcgraph_entry func=0x81000100"
		print 0, $1 ".5", $1, "funcgraph_exit func=0x81000100"
	}' | make-trace
	peak() { /usr/bin/time -f %M -o peak trace-cmd "$@" >/dev/null && cat peak; }
	(($(peak report --profile) < $(peak report) + 3 * tasks))
	(($(peak hist) < $(peak report) + 3 * tasks))
}

#!/usr/bin/env bats
# Packed files, standard input, the kernel's text and perf.data.

load helpers

SAMPLES=$ROOT/tests/samples
PATH=$ROOT/tests/import:$PATH

unpack() {
	tar -xf "$SAMPLES/foreign/$1.tar.xz"
}

# report's lines, without what text cannot hold: real pointers, and named system calls' formats.
# The samples have no BTF, which names a timer's mode.
comparable() {
	trace-cmd report -N "$@" | sed -E 's/[0-9a-f]{16}/POINTER/g; s/ \(POINTER\)$//; s/(_openat:| mode=).*/\1/; s/ +$//'
}

# fields FILE FILTER: the events that FILTER keeps, as their fields.
fields() {
	trace-cmd report -R -F "$2" "$1" | sed -nE 's/^.*[0-9]: [a-z_]+: +//p'
}

line() {
	printf '%16s-%-7s [%03d] d..2. %12s: %s\n' "$@"
}

SWITCH='sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=D ==> next_comm=b next_pid=2 next_prio=9'

@test "a packed trace, and one on standard input, read as the plain one" {
	local file
	make-trace 'numbers 500'
	trace-cmd report >expected
	gzip -k trace.dat && xz -k trace.dat && zstd -q trace.dat
	echo 'Steps to reproduce' >README
	python3 -m zipfile -c bug.zip README trace.dat
	python3 -m zipfile -c twice.zip trace.dat.gz
	tar -czf bug.tgz trace.dat README
	for file in trace.dat{,.gz,.xz,.zst} bug.zip twice.zip bug.tgz; do
		trace-cmd report "$file" | cmp - expected
		trace-cmd report -i - <"$file" | cmp - expected
		trace-cmd report -i <(cat "$file") | cmp - expected
	done
}

@test "every reading command takes a packed text, and convert keeps it" {
	local command
	unpack text-new
	gzip events.txt
	trace-cmd convert -i - -o kept.dat <events.txt.gz
	for command in report hist mem summary 'report --profile' 'export --format json -o -' 'trace -s -i'; do
		# shellcheck disable=SC2086
		trace-cmd $command events.txt.gz >direct && trace-cmd $command kept.dat >kept
		(($(wc -l <direct) > 5))
		diff -b <(grep -v events.txt.gz direct) <(grep -v kept.dat kept)
	done
	trace-cmd dump -v events.txt.gz
	trace-cmd split -i events.txt.gz -o piece.dat -e 10
	[[ $(trace-cmd report piece.dat | grep -c '\] ') == 10 ]]
	run ! trace-cmd split -i - <events.txt.gz
	[[ $output == *'-o'* ]]
}

@test "convert never overwrites a foreign trace" {
	local file
	make-trace 'numbers 5'
	line a 1 0 1.000000 "$SWITCH" >kernel.txt
	echo 'sample 1 0 1 0x10' | make-perf-data >perf.data
	gzip -k trace.dat
	for file in kernel.txt perf.data trace.dat.gz; do
		cp "$file" before
		run ! trace-cmd convert -i "$file" -o "$file"
		run ! trace-cmd convert "$file"
		[[ $output == *'would be overwritten'* ]]
		cmp "$file" before
	done
}

@test "archives without one trace, bombs and cut files get a message" {
	make-trace 'numbers 20000' --compression none
	cp trace.dat other.dat
	tar -cf two.tar trace.dat other.dat
	run ! trace-cmd report two.tar
	[[ $output == *"several traces, such as 'trace.dat' and 'other.dat'"* ]]
	tar -cf none.tar -C "$BUILD" trace-cmd
	run ! trace-cmd report none.tar
	[[ $output == *'no trace packed in it'* ]]
	yes | head -c 300M | zstd -q >bomb.zst
	run ! trace-cmd report bomb.zst
	[[ $output == *'more than 1000 times'* ]]
	run ! trace-cmd report -i - < <(cat /dev/zero)
	gzip -k trace.dat && truncate -s -2000 trace.dat.gz
	run ! --separate-stderr trace-cmd report trace.dat.gz
	# shellcheck disable=SC2154
	[[ $stderr == *'cannot unpack it past byte'* && ${#lines[@]} -gt 1000 ]]
	TMPDIR=absent run ! trace-cmd report trace.dat.gz
	[[ $output == *'temporary file in absent'*TMPDIR* ]]
}

@test "one buffer, as the kernel's text and as a trace.dat, has the same events" {
	local kernel text
	for kernel in old new; do
		unpack "text-$kernel"
		comparable events.dat >expected
		(($(wc -l <expected) > 1000))
		comparable events.txt 2>warnings | diff - expected
		[[ ! -s warnings ]]
		for text in sched_switch sched_waking 'irq_handler_e.*' softirq_entry local_timer_entry sys_enter; do
			diff <(fields events.txt "^$text\$") <(fields events.dat "^$text\$")
		done
	done
	comparable events-tgid.txt | diff - expected
	diff <(comparable --no-flags events-bare.txt) <(comparable --no-flags events.dat)
	# This layout cuts names, and counts time from the buffer's start.
	diff <(comparable events-latency.txt | sed -E 's/^.*-([0-9]+ +\[...\] .....) +[0-9.]+:/\1/') \
		<(sed -E 's/^.*-([0-9]+ +\[...\] .....) +[0-9.]+:/\1/' expected)
}

@test "the text and the trace.dat of one buffer give the same answers, but for rounding" {
	local kernel
	# answers FILE: a word a line, and each duration as its microseconds after a tilde.
	answers() {
		cp "$1" input
		{
			trace-cmd summary input | sed -n '/^Events by CPU/,/^Longest interrupts/p'
			# A text does not tell of events that were recorded but never came.
			trace-cmd explain --top 5 input | sed '/^This trace cannot tell/,$d'
		} | awk '{ for (i = 1; i <= NF; i++) print $(i + 1) ~ /^[mu]s/ && $i ~ /^[0-9.]+$/ ? "~" $i * ($(++i) ~ /^m/ ? 1000 : 1) : $i }'
	}
	for kernel in old new; do
		unpack "text-$kernel"
		answers events.txt >from-text && answers events.dat >from-pages
		grep -qx vfork, from-text
		paste from-text from-pages | awk '$1 != $2 && !(/^~.*~/ && (substr($1, 2) - substr($2, 2)) ^ 2 < 400) { print; wrong = 1 }
			END { exit wrong }'
	done
}

@test "a function graph's text has the calls and durations of its trace.dat" {
	local kernel text
	calls() {
		trace-cmd report -F 'funcgraph_.*' "$1" 2>/dev/null | sed -nE 's/^.*-([0-9]+ +\[...\]).* funcgraph_[a-z]+: +/\1 /p' |
			sed -E 's/\(.*\)/()/; s/[$@*#!+]? *([0-9]{1,4}\.[0-9]+ us)/\1/; s/[$@*#!+]? *[0-9]{5,}[.0-9]* us +/LONG/' | sort -s -k 2,2
	}
	for kernel in old new; do
		unpack "text-$kernel"
		calls graph.dat >expected
		(($(wc -l <expected) > 500))
		for text in graph graph-full; do calls "$text.txt" | diff - expected; done
	done
	sed 's/^/[  12.345678] /' graph-full.txt >console
	calls console | diff - expected
	run trace-cmd report graph.txt
	[[ $output == *'has no times'* && $output == *' 0: '* ]]
	trace-cmd flamegraph graph-full.txt -o - | grep -q vfs_read
}

@test "a console log gives the dump's events, whatever is before its lines" {
	local prefix
	unpack text-new
	trace-cmd report -O parent function.txt | grep -o 'vfs_.*' >expected
	grep -qx 'vfs_read <-- ksys_read' expected
	trace-cmd report -O parent function-offsets.txt | grep -o 'vfs_.*' | diff - expected
	for prefix in '&' '<0>&' '&[    T1]' 'Dec 29 16:00:00 box kernel: &' '2026-12-29T16:00:00+0000 box kernel:' \
		'0,812,465808078,-;' 'kern  :emerg : &' '[Tue Dec 29 16:18:04 2026]' '> &'; do
		sed -E "s/^\[[ 0-9.]+\]/$prefix/; s/\$/\r/" console.txt >log
		trace-cmd report -O parent log 2>warnings | grep -o 'vfs_.*' | diff - expected
		grep -q '1 of [0-9]* lines was not understood' warnings
		grep -q 'line 1: .*sysrq' warnings
	done
}

@test "report's own text, and upstream's, reads back" {
	local name
	for name in function-graph function-stack instances kprobes-marker kvm lost-events stacks s390x; do
		trace-cmd report -t "$SAMPLES/$name.dat" >text 2>/dev/null
		trace-cmd report -t text 2>/dev/null | diff - <(sed -E 's/ \([0-9a-f]{16}\)$//; s/ +$//' text)
		trace-cmd report "$SAMPLES/$name.txt.xz" 2>warnings >/dev/null
		[[ $(<warnings) != *'not understood'* ]]
	done
	trace-cmd report -t "$SAMPLES/profile.dat" >text
	diff <(trace-cmd hist text) <(trace-cmd hist "$SAMPLES/profile.dat")
	trace-cmd report -t "$SAMPLES/kvm.dat" | trace-cmd summary -i - | grep -q EXIT_NPF
}

@test "systrace's page, and a text as people save it, read as the clean one" {
	local file
	{
		echo '# tracer: nop'
		line 'Web Content' 1 0 1.000000 "$SWITCH"
		line b 2 0 1.000010 'tracing_mark_write: B|2|<b>draw</b>'
	} >clean
	trace-cmd report clean >expected
	grep -q 'print: *tracing_mark_write: B|2|<b>draw</b>$' expected
	{
		printf '%s\n' '<!DOCTYPE html>' '<script>var a;</script>' '<script class="trace-data" type="application/text">'
		cat clean
		printf '%s\n' '  </script>' '<script class="trace-data">' '{}' '</script>'
	} >page
	{ printf 'capturing trace... done\nTRACE:\n' && cat clean; } >atrace
	{ printf '\xef\xbb\xbf' && sed 's/$/  \r\n\r/' clean; } >windows
	sed 's/^ *//' clean | head -c -1 >pasted
	tr '\n' '\r' <clean >returns
	for file in page atrace windows pasted returns; do trace-cmd report "$file" 2>&1 | diff - expected; done
}

@test "a task's name cannot pass for columns or fields" {
	line 'a-9 [001] 7.0:' 1 0 1.000000 \
		'sched_switch: prev_comm=x prev_pid=7 prev_pid=1 prev_prio=120 prev_state=S ==> next_comm=b next_pid=2 next_prio=9' >text
	trace-cmd report text | grep -qF -- '-1     [000] d..2.     1.000000: sched_switch:         x prev_pid=7:1 [120] S'
}

@test "block requests and locks are timed from an older and a newer kernel's text" {
	local priority
	for priority in '' ' be,0,4'; do
		{
			line a 1 0 1.000000 "block_rq_issue: 254,16 WS 4096 () 2048 + 8$priority [Web Content]"
			line a 1 0 1.000100 'contention_begin: 00000000deadbeef (flags=SPIN|MUTEX)'
			line a 1 0 1.000350 'contention_end: 00000000deadbeef (ret=0)'
			line '<idle>' 0 1 1.002000 "block_rq_complete: 254,16 WS () 2048 + 8$priority [0]"
		} >text
		trace-cmd report text | sed -n 's/^.*[0-9]: [a-z_]*: *//p' | diff - <(sed 's/^.*[0-9]: [a-z_]*: //; s/00000000dead/0xdead/' text)
		trace-cmd latency block -i text | grep -qE '^ +1 +2\.000 ms'
		trace-cmd latency lock -i text | grep -qE '^ +1 +250\.000 us'
	done
}

@test "other events keep their text, and their pairs are fields" {
	{
		line a 1 0 1.000000 'mine: comm=Web Content size=-5 [ns] at=0x10 path="a b=c" mode=0644 only=1'
		line a 1 0 1.000001 'mine: comm=x size=7 [ns] at=0x20 path="" mode=0600'
		line a 1 0 1.000002 '#1 inner/outer(us): 5/6'
		line a 1 0 1.000003 'sys_read(fd: 10, buf: 7ffc0000, count: 1)'
	} >text
	trace-cmd report text | grep -q 'mine: *comm=x size=7 \[ns\] at=0x20 path="" mode=0600$'
	[[ $(fields text 'mine: size < 0 && at == 16') == 'comm=Web Content size=-5 at=16 path=a b=c mode=0644 only=1 text='* ]]
	[[ $(fields text 'mine: only == ""') == 'comm=x size=7 '* ]]
	[[ $(fields text unnamed) == 'text=#1 inner/outer(us): 5/6' ]]
	[[ $(fields text sys_enter_read) == 'fd=16 buf='* ]]
	line a 1 0 1.000003 'sys_read(fd: 10, buf: 94552310957392, count: 1)' >text
	[[ $(fields text sys_enter_read) == 'fd=10 buf='* ]]
}

@test "losses, garbled lines and a second trace are told, also after convert" {
	{
		echo '# entries-in-buffer/entries-written: 4/10   #P:4'
		line a 1 0 5.000000 "$SWITCH"
		echo 'CPU:0 [LOST 12 EVENTS]'
		line b 2 0 5.000010 "${SWITCH% next_prio*}"
		printf 'BUG: \033[2Jscheduling while atomic\n'
		line b 2 0 0.500020 "$SWITCH"
		line b 2 0 5.000030 "$SWITCH"
		echo '# tracer: nop'
		line a 1 1 1.000000 "$SWITCH"
	} >text
	trace-cmd convert -i text -o kept.dat
	run trace-cmd report kept.dat
	[[ $output == *'3 of 9 lines were not understood'*'line 5: BUG: \x1b[2J'* && $output == *'cpus=4'* ]]
	[[ $output == *'another trace begins at line 8'* && $output == *'6 earlier events had been overwritten'* ]]
	[[ $output == *'CPU:0 [13 EVENTS DROPPED]'* && $(grep -c 'a:1 \[120\] D ==> b:2' <<<"$output") == 2 ]]
}

@test "perf.data from perf 6.1 and 7.2 agrees with perf script" {
	local perf name
	for perf in old new; do
		rm -rf ./*.data && unpack "perf-$perf"
		for name in sched trace cpu faults pipe lost threads zstd; do
			trace-cmd report -N -t --kallsyms kallsyms -i "$name.data" >ours
			same-as-perf-script "$name.script" ours
		done
		trace-cmd report -N -t --kallsyms kallsyms -i - <group.data >ours 2>warnings
		same-as-perf-script group.script ours --kernel-frames
		grep -q 'passed over: .*--call-graph dwarf.* context switches' warnings
	done
	# Where the program's frames came in a later record, perf 7.2 prints that record's cookie.
	trace-cmd report --kallsyms kallsyms deferred.data >ours
	[[ $(grep -c ' sample: ' ours) == $(grep -c ' cpu-clock: ' deferred.script) ]]
	grep -A 1 '^=> asm_sysvec_apic_timer_interrupt' ours | grep -q ld-linux
}

@test "the folder of perf record --threads is read from an archive, and its head alone is refused" {
	local perf input
	for perf in old new; do
		rm -rf ./*.data && unpack "perf-$perf"
		trace-cmd report threads.data >expected
		(($(wc -l <expected) > 100))
		tar -czf all.tgz threads.data/data.1 threads.data/data threads.data/data.0
		trace-cmd report all.tgz | diff - expected
		tar -cf head.tar threads.data/data
		for input in head.tar threads.data/data; do
			run ! trace-cmd report "$input"
			[[ $output == *'its events are in the files data.0'* ]]
		done
	done
}

@test "trace, summary, explain and flamegraph answer from a perf.data" {
	unpack perf-old
	trace-cmd trace -i trace.data | grep -q 'ls/[0-9]* getdents64(fd: 3'
	[[ $(trace-cmd trace -i faults.data -F all | grep -cE '(min|maj)fault') == $(wc -l <faults.script) ]]
	trace-cmd summary sched.data | grep -qw sleep
	trace-cmd explain --comm sleep --top 20 sched.data | grep -q '^sleep-[0-9]* took'
	trace-cmd convert --kallsyms kallsyms -i cpu.data -o kept.dat
	trace-cmd flamegraph kept.dat -o - | grep -q entry_SYSCALL_64
	# A chain goes with its event.
	[[ $(trace-cmd report -F sched_switch zstd.data | grep -c ' call_chain: ') == $(grep -c sched_switch: zstd.script) ]]
}

@test "a program's frames are named only from the same build, at the time, in either byte order" {
	local inner outer order id=00112233445566778899aabbccddeeff00112233
	echo 'void inner(void) {} void outer(void) { inner(); }' >chain.c
	cc -shared -fPIC -Wl,--build-id=0x$id -o chain.so chain.c
	inner=$((0x10000 + 0x$(nm chain.so | awk '$3 == "inner" { print $1 }') + 1))
	outer=$((0x10000 + 0x$(nm chain.so | awk '$3 == "outer" { print $1 }') + 4))
	# The other CPU's records come later in the file, and earlier in time.
	cat >script <<-EOF
		sample 3000 0 8 $inner $outer
		lost 3500 0 7
		exec 4000 8 other
		sample 5000 0 8 $inner
		comm 0 7 parent
		map 1000 7 0x10000 0x4000 0 $PWD/chain.so $id
		fork 2000 8 7
		other 60
	EOF
	for order in '' --big-endian; do
		make-perf-data $order <script >perf.data
		run trace-cmd report perf.data
		[[ $output == *"parent-8 "*"symbol=inner offset=0x1 object=$PWD/chain.so"* ]]
		[[ $output == *$'=> inner+0x1 [chain.so]\n=> outer+0x4 [chain.so]\nCPU:0 [7 EVENTS DROPPED]'* ]]
		[[ $output == *'other-8 '*'symbol= '* && $output == *'1 records of kinds that this release does not know'* ]]
	done
	trace-cmd convert -i perf.data -o kept.dat
	mkdir -p ".debug/.build-id/00/${id#00}" && mv chain.so ".debug/.build-id/00/${id#00}/elf"
	cc -shared -fPIC -Wl,--build-id=0xabcd -o chain.so chain.c
	run trace-cmd report perf.data
	[[ $output == *"no names in $PWD/chain.so"* && $output == *'=> chain.so+0x'* && $output != *inner* ]]
	HOME=$PWD trace-cmd report perf.data | grep -qF '=> outer+0x4'
	trace-cmd flamegraph kept.dat -o - | grep -q outer
}

@test "of a perf.data that is cut or was never finished, the events before are shown" {
	unpack perf-old
	head -c 20000 cpu.data >cut.data
	run ! trace-cmd report cut.data
	[[ $output == *' sample: '* && $output == *'cut short at offset 20000'* ]]
	dd if=/dev/zero of=cut.data bs=1 seek=48 count=8 conv=notrunc status=none
	run ! trace-cmd report cut.data
	[[ $output == *' sample: '* && $output == *'perf did not finish it'* ]]
	head -c 100000 sched.data >cut.data
	run ! trace-cmd report cut.data
	[[ $output == *'tracepoint events whose format or data is missing'* ]]
}

@test "an input with more pages than are held in memory loses none" {
	unpack perf-old
	enlarge-perf-data sched.data big.data 450
	trace-cmd convert --compression none -i big.data -o big.dat
	(($(stat -c %s big.dat) > 32 << 20))
	trace-cmd report -t big.dat | awk 'NR > 1 { $0 = substr($0, index($0, "] ") + 7); if ($1 + 0 < last) exit 1; last = $1 + 0 } END { print NR - 1 }' >count
	[[ $(<count) == $((450 * $(wc -l <sched.script))) ]]
}

@test "upstream reads what convert keeps" {
	need "$UPSTREAM"
	unpack perf-old && unpack text-new
	trace-cmd convert -i sched.data -o perf.dat
	[[ $("$UPSTREAM" report perf.dat | grep -c ' sched_') == $(wc -l <sched.script) ]]
	trace-cmd convert -i events.txt -o text.dat
	diff <("$UPSTREAM" report -F sched_switch text.dat | grep -o 'sched_switch: .*') \
		<("$UPSTREAM" report -F sched_switch events.dat | grep -o 'sched_switch: .*')
}

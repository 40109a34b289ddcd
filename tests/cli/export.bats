#!/usr/bin/env bats
# export, flamegraph and summary.
load helpers

export TRACE_CMD_DUCKDB=$DUCKDB

check_tables() {
	rm -rf csv parquet
	trace-cmd report -R -t "$1" >raw.txt
	trace-cmd export "$1" >events.json
	trace-cmd export --format csv -o csv "$1"
	trace-cmd export --format parquet -o parquet "$1"
	"$PYARROW_PYTHON" "$ROOT/tests/export/check_tables.py" .
}

in_browser() {
	local options=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
		--disable-component-update --disable-sync --allow-file-access-from-files --user-data-dir="$PWD/profile")
	((EUID)) || options+=(--no-sandbox)
	chromium "${options[@]}" --dump-dom "file://$ROOT/tests/export/drive.html${2:-}#file://$PWD/$1" 2>/dev/null |
		sed -n '/<pre id="seen">/,/<\/pre>/p' | sed 's/.*<pre id="seen">//; /<\/pre>/d'
}

# A task and markers with every kind of trouble in their text.
awkward_trace() {
	make-trace "task 5 '\"</script>;x'" 'symbol 0x1000 outer' 'symbol 0x2000 inner' 'symbol 0x3000 end' \
		"define app typed 's8 small; u64 big; s64 low; u16 list[3]; int pid' '\"\"'" \
		'0 1 5 funcgraph_entry func=0x1000 depth=0' '0 2 5 funcgraph_entry func=0x2000 depth=1' \
		'0 3 5 funcgraph_exit func=0x2000 depth=1' '0 5 5 funcgraph_exit func=0x1000 depth=0' \
		"0 6 5 print 'buf==cmd(\"a\",b)'" '0 7 5 print buf=two\nlines\e[0m' $'0 8 5 print buf=caf\xe9' \
		'lost 1 7' '1 9 5 typed small=-3 big=18446744073709551615 low=-9223372036854775808 list=1,2,65535 pid=9'
}

@test "JSON keeps types, losses and awkward text" {
	awkward_trace
	run -0 --separate-stderr trace-cmd export
	[[ ${lines[0]} == '{"time":1000000000,"cpu":0,"pid":5,"task":"\"</script>;x","instance":"","trace":0,'* ]]
	[[ ${lines[0]} == *'"funcgraph_entry":{"func":4096,"func_symbol":"outer","depth":0}}' ]]
	[[ ${lines[5]} == *'"buf":"two\nlines\\x1b[0m"}}' && ${lines[6]} == *'"buf":"caf\\xe9"}}' ]]
	[[ ${lines[7]} == *'"cpu":1,"pid":-1,'*'"lost":{"count":7}}' ]]
	[[ ${lines[8]} == *'{"small":-3,"big":18446744073709551615,"low":-9223372036854775808,"list":[1,2,65535],"pid":9}}' ]]
	[[ $(trace-cmd export -F print --from 7 2>/dev/null | grep -c '"print"') == 2 ]]
}

@test "CSV gives a spreadsheet no formula, and an old folder is never mixed into" {
	awkward_trace
	trace-cmd export --format CSV
	grep -qF "\"'=cmd(\"\"a\"\",b)\"" trace-csv/print.csv
	run ! trace-cmd export --format csv
	[[ $output == *'trace-csv exists'* && $(echo *) == 'trace-csv trace.dat' ]]
}

@test "CSV guards a formula behind blanks, and leaves other text alone" {
	make-trace "0 1 5 print 'buf= =a()'" '0 2 5 print buf=\n=b()' $'0 3 5 print buf=\xc2\xa0\xef\xbc\x9dc()' "0 4 5 print 'buf= d=e'"
	trace-cmd export --format csv
	python3 -c 'import csv
cells = [row["buf"] for row in csv.DictReader(open("trace-csv/print.csv", encoding="utf-8"))]
assert cells == ["\x27 =a()", "\x27\n=b()", "\x27\xa0\uff1dc()", " d=e"], ascii(cells)'
}

@test "the ending of -o chooses the format, unless --format does" {
	awkward_trace
	trace-cmd export -o a.pftrace
	trace-cmd export --format perfetto -o - | cmp - a.pftrace
	trace-cmd export -o a.FOLDED
	trace-cmd export --format folded | cmp - a.FOLDED
	trace-cmd export --format json -o json.csv
	trace-cmd export | cmp - json.csv
	trace-cmd export -o tables.csv/
	[[ -s tables.csv/print.csv ]]
	need "$DUCKDB"
	trace-cmd export -o a.parquet
	[[ -s a.parquet/print.parquet ]]
}

@test "NAME.csv is one file, in time order, with a column for each field" {
	make-trace 'task 5 sh' "define app one 'int a; int b' '\"\"'" "define app two 'int c; int a' '\"\"'" \
		'0 1 5 one a=1 b=2' '1 2 5 two c=3 a=4' '0 3 5 print buf==x\ny' '0 4 5 one a=5 b=6'
	trace-cmd export -o x.csv
	diff - x.csv <<-'END'
		common_time,common_cpu,common_pid,common_task,common_instance,common_trace,common_flags,common_preempt_count,common_event,a,b,c,ip,ip_symbol,buf
		1000000000,0,5,"sh","",0,0,0,"one",1,2,,,,
		2000000000,1,5,"sh","",0,0,0,"two",4,,3,,,
		3000000000,0,5,"sh","",0,0,0,"print",,,,0,"","'=x
		y"
		4000000000,0,5,"sh","",0,0,0,"one",5,6,,,,
	END
	[[ $(echo *) == 'trace.dat x.csv' ]]
	seq 2001 | awk '{ print "define app e" $1 " \047int f" $1 "\047 \047\"\"\047\n0 " $1 " 5 e" $1 }' | make-trace
	run ! trace-cmd export -o wide.csv
	[[ $output == *'over 2000 different fields'* && ! -e wide.csv ]]
}

@test "thousands of kinds whose names differ only in signs each get a table" {
	seq -w 5000 | tr 0-9 '.+:,~^%#@!' |
		awk '{ print "define app e" $1 " \047int a\047 \047\"\"\047\n0 " NR " 5 e" $1 }' | make-trace
	# The limit is on CPU time, and is a hundred times the need: it stops only a cost that explodes.
	(ulimit -t 20 && trace-cmd export --schema schema >events)
	[[ $(grep -c '"name":' schema) == 5000 && $(tail -n 1 events) == *'"e_____5000":{"a":0}}' ]]
}

@test "every export of a cut or damaged file says so itself, and none of a whole file does" {
	local name
	make-trace -o whole --compression none --file-version 6 --cpus 1 'numbers 1000' '0 9 5 kernel_stack size=1 caller=1'
	head -c -3000 whole >./cut
	cp whole damaged
	printf '\xff\xff' | dd of=damaged bs=1 seek=$(($(stat -c %s whole) - 2 * 4096 + 8)) conv=notrunc
	for name in whole cut damaged; do
		for line in "export --format csv -o $name.tables" "export -o $name.csv" "export -o $name.pftrace" \
			"summary --html -o $name.html"; do
			# shellcheck disable=SC2086
			trace-cmd $line $name || [[ $name != whole ]]
		done
		grep -l '"cut_short":true' $name.tables/schema.json >>said || true
		grep -l -e '^,*0,*"cut_short",*$' -e 'is cut short' -e '"Cut short"' $name.{csv,pftrace,html} >>said || true
	done
	[[ $(xargs <said) == "$(echo {cut,damaged}.{tables/schema.json,csv,pftrace,html})" ]]
	[[ $(trace-cmd flamegraph -o - damaged) == *'damaged (cut short)'* ]]
	[[ $(trace-cmd flamegraph -o - whole) == *'>whole: '* ]]
	need "$DUCKDB" "$PYARROW_PYTHON"
	trace-cmd export -o whole.parquet whole
	run ! trace-cmd export -o cut.parquet cut
	"$PYARROW_PYTHON" -c 'import pyarrow.parquet as parquet
said = [(parquet.read_metadata(f"{name}.parquet/number.parquet").metadata or {}).get(b"cut_short") for name in ("whole", "cut")]
assert said == [None, b"true"], said'
}

@test "an event's name cannot lead out of the folder" {
	make-trace "define app ../../x 'int a' '\"\"'" '0 1 5 ../../x a=1'
	trace-cmd export --format csv -o out
	[[ $(echo out/*) == 'out/______x.csv out/schema.json' ]]
}

@test "without DuckDB, Parquet says what to install and leaves nothing behind" {
	awkward_trace
	TRACE_CMD_DUCKDB=./absent.so run ! trace-cmd export --format parquet
	[[ $output == *libduckdb* && $(echo *) == trace.dat ]]
}

@test "pyarrow reads the same values from JSON, CSV and Parquet" {
	need "$DUCKDB" "$PYARROW_PYTHON"
	awkward_trace
	check_tables trace.dat
	make-trace --big-endian --long 4 'numbers 30000' 'buffer other' '0 5 1 sched_waking comm=a_name_of_15_ch pid=-1'
	check_tables trace.dat
}

@test "the tables of every sample have the counts and sums of report -R" {
	need "$DUCKDB" "$PYARROW_PYTHON"
	for sample in "$SAMPLES"/*.dat; do check_tables "$sample"; done
}

@test "Perfetto gets scheduling, slices, counters and instants" {
	awkward_trace
	run -0 trace-cmd export --format perfetto
	python3 "$ROOT/tests/export/list_perfetto.py" trace.pftrace | diff - <(
		cat <<-'END'
			1000000000 begin "</script>;x-5/functions outer
			2000000000 begin "</script>;x-5/functions inner
			3000000000 end "</script>;x-5/functions
			5000000000 end "</script>;x-5/functions
			6000000000 instant "</script>;x-5 '=cmd("a",b)'
			7000000000 instant "</script>;x-5 'two\nlines\\x1b[0m'
			8000000000 instant "</script>;x-5 'caf\\xe9'
			9000000000 instant Lost events lost count=7
			9000000000 instant "</script>;x-5 typed small=-3 big=18446744073709551615 low=-9223372036854775808 list=[1,2,65535] pid=9
		END
	)
	make-trace 'task 5 sh' "option 5 'Linux box 6.1.0 x86_64'" "define raw_syscalls sys_enter 'long id' '\"\"'" \
		"define raw_syscalls sys_exit 'long id; long ret' '\"\"'" '0 1 5 sys_exit id=0' '0 2 5 sys_enter id=257' \
		'0 3 5 sys_exit id=257 ret=-2' '0 4 5 print buf=B|5|draw' '0 5 5 print buf=C|5|queue|-4' '0 6 5 print buf=E' \
		'1 7 5 sched_switch prev_comm=sh prev_pid=5 prev_prio=120 prev_state=1 next_comm=cat next_pid=6 next_prio=-1'
	trace-cmd export --format perfetto -o second
	python3 "$ROOT/tests/export/list_perfetto.py" second | diff - <(
		cat <<-'END'
			1000000000 instant sh-5 sys_exit id=0 ret=0
			2000000000 begin sh-5/system calls openat id=257
			3000000000 end sh-5/system calls id=257 ret=-2
			4000000000 begin sh-5/markers 'draw'
			5000000000 counter queue -4
			6000000000 end sh-5/markers
			7000000000 cpu 1 ftrace 4 'sh' 5 120 1 'cat' 6 -1
		END
	)
}

@test "in Perfetto a system call needs both its ends" {
	make-trace 'task 5 sh' "option 5 'Linux box 6.1.0 x86_64'" \
		"define syscalls sys_enter_quotactl 'int __syscall_nr; long id' '\"\"'" \
		"define syscalls sys_exit_quotactl 'int __syscall_nr' '\"\"'" \
		'0 1 5 sys_enter_quotactl __syscall_nr=179 id=7' '0 2 5 sys_enter_quotactl __syscall_nr=179 id=8' \
		'0 3 5 sys_exit_quotactl __syscall_nr=179' '0 4 5 sys_enter_quotactl __syscall_nr=179 id=9'
	trace-cmd export --format perfetto
	python3 "$ROOT/tests/export/list_perfetto.py" trace.pftrace | diff - <(
		cat <<-'END'
			1000000000 instant sh-5 sys_enter_quotactl __syscall_nr=179 id=7
			2000000000 begin sh-5/system calls quotactl __syscall_nr=179 id=8
			3000000000 end sh-5/system calls __syscall_nr=179
			4000000000 instant sh-5 sys_enter_quotactl __syscall_nr=179 id=9
		END
	)
}

@test "no output takes the place of its trace, and a terminal gets no binary" {
	awkward_trace
	cp trace.dat before
	for line in 'export -o' 'export --schema' 'export --format folded -o' 'summary -o' 'flamegraph -o'; do
		# shellcheck disable=SC2086
		run ! trace-cmd $line ./trace.dat
		[[ $output == *'is the trace being read'* ]]
		cmp trace.dat before
	done
	run ! script -qec 'trace-cmd export --format perfetto -o -' /dev/null </dev/null
	[[ $output == *'is binary'* ]]
}

@test "an output that cannot be written is refused before any event is read" {
	local line path
	make-trace --compression none --cpus 1 'numbers 5'
	# Reading the page would give a warning.
	printf '\xff\xff' | dd of=trace.dat bs=1 seek=$(($(stat -c %s trace.dat) - 4096 + 8)) conv=notrunc
	for line in 'export -o' 'export --schema' 'export --format folded -o' 'summary -o' 'flamegraph -o'; do
		for path in . absent/file ''; do
			# shellcheck disable=SC2086
			run ! trace-cmd $line "$path"
			[[ $output == *@('is a folder'|'cannot create absent/file'|'is empty')* && $output != *damaged* ]]
		done
	done
	mkdir empty other
	ln -s other link
	cd empty
	for path in . "$PWD" ../other/. ../link; do
		run ! trace-cmd export --format csv -o "$path" ../trace.dat
		[[ $output == *"cannot replace $path"*'Name a new folder'* && $output != *damaged* ]]
	done
	[[ -z $(find .. -name '*partial*') ]]
}

@test "no command that reads a trace sends its control characters to a terminal" {
	make-trace 'task 5 a\e[2Jb' 'symbol 0x1000 s\e[2Jt' 'symbol 0x2000 end' \
		"define kmem kmalloc 'long call_site; long ptr; long bytes_req; long bytes_alloc' '\"\"'" \
		'0 1 5 kmalloc call_site=0x1004 ptr=8' '0 2 5 kernel_stack size=1 caller=0x1004'
	for line in hist mem summary export 'export --format folded' 'flamegraph -o -' 'report --profile'; do
		PAGER='cat' run -0 script -qec "trace-cmd $line" /dev/null </dev/null
		[[ $output == *'x1b[2J'* && $output != *$'\e[2J'* ]]
	done
}

@test "a right-to-left override in a name reaches no terminal or spreadsheet" {
	make-trace $'task 5 a\xe2\x80\xaeb' '0 1 5 kernel_stack size=1 caller=1' '0 2 5 number'
	for line in report hist summary export 'export --format folded'; do
		PAGER='cat' run -0 script -qec "trace-cmd $line" /dev/null </dev/null
		[[ $output == *'xe2'*'xaeb'* && $output != *$'\xe2\x80\xae'* ]]
	done
	trace-cmd export -o x.csv
	grep -qF 'a\xe2\x80\xaeb' x.csv
}

@test "a latency tracer's text is not left out in silence" {
	make-trace 'latency tracer:wakeup'
	for command in export summary hist; do
		run -0 trace-cmd $command
		[[ $output == *'only report shows'* ]]
	done
	run -0 trace-cmd report
	[[ $output != *warning* ]]
}

@test "time off CPU is not counted while another CPU is losing events" {
	make-trace 'task 5 sh' '1 0.5 9 number' '0 1 5 sched_switch next_pid=0' '0 3 0 sched_switch next_pid=5' \
		'lost 1 2' '1 4 9 number' '0 5 5 sched_switch next_pid=0' '0 6 0 sched_switch next_pid=5'
	[[ $(trace-cmd export --format folded --weight off-cpu) == 'sh 1000000000' ]]
}

@test "folded stacks weigh time in functions, stack traces and time off CPU" {
	awkward_trace
	run -0 --separate-stderr trace-cmd export --format folded
	[[ $output == '"</script>\x3bx;outer 3000000000'$'\n''"</script>\x3bx;outer;inner 1000000000' ]]
	make-trace 'task 5 sh' 'symbol 0x1000 outer' 'symbol 0x2000 inner' 'symbol 0x3000 end' \
		'0 1 5 sched_switch prev_pid=5 next_pid=0' '0 1.1 5 kernel_stack size=2 caller=0x2004,0x1008' \
		'1 3.5 0 sched_switch prev_pid=0 next_pid=5'
	[[ $(trace-cmd export --format folded) == 'sh;outer;inner 1' ]]
	[[ $(trace-cmd export --format folded --weight off-cpu) == 'sh;outer;inner 2500000000' ]]
	run ! trace-cmd flamegraph --weight graph
	[[ $output == *'Record with -p function_graph'* && ! -e flame.svg ]]
}

# Task 6 waits 250 us and then 4 ms; a wake-up before the loss must not count.
known_answers() {
	make-trace 'task 5 sh' "task 6 '</script>'" "define irq irq_handler_entry 'int irq; __data_loc char[] name' '\"\"'" \
		"define irq irq_handler_exit 'int irq' '\"\"'" "define kvm kvm_entry 'int vcpu' '\"\"'" \
		"define kvm kvm_exit 'unsigned int exit_reason' '\"reason %s rip 0\", __print_symbolic(REC->exit_reason, { 1, \"HLT\" })'" \
		'0 1 5 sched_waking pid=6' '0 1.00025 5 sched_switch prev_pid=5 prev_state=1 next_pid=6' \
		'0 2 6 sched_switch prev_pid=6 prev_state=1 next_pid=0' '1 2.5 5 sched_waking pid=6' \
		'1 2.501 5 sched_wakeup pid=6' '0 2.505 0 sched_switch prev_pid=0 next_pid=6' \
		'1 3 5 irq_handler_entry irq=9 name=disk' '1 3.00007 5 irq_handler_exit irq=9' \
		'1 3.1 5 kvm_exit exit_reason=1' '1 3.102 5 kvm_entry' '1 3.2 5 kvm_exit exit_reason=1' '1 3.204 5 kvm_entry' \
		'1 3.5 5 sched_waking pid=7' 'lost 1 12' '1 4 5 sched_switch prev_pid=5 next_pid=7' '0 9 6 print buf=end'
}

@test "the summary has the known answers" {
	known_answers
	trace-cmd summary 2>/dev/null | tr -s ' ' >seen
	cat seen
	grep -qx 'Span 8.000 s' seen
	grep -qx 'Lost 12' seen
	run ! grep '^Switches' seen
	grep -qx ' </script>-6 2 7.495 s' seen
	[[ $(grep -A4 '^Worst' seen | tail -n 3) == $' 4.000 ms 2.501000 0 </script>-6\n 250.000 us 1.000000 0 </script>-6' ]]
	grep -qx ' 70.000 us 3.000000 1 irq 9 disk sh-5' seen
	grep -qx ' HLT 2 6.000 ms 3.000 ms 4.000 ms 3.200000 0.000 us 0.000 us' seen
}

@test "in a trace of one task, the summary invents no time for the others" {
	make-trace 'task 5 sh' 'task 6 first' 'task 7 second' '0 1 0 sched_switch next_pid=5' \
		'0 2 5 sched_switch next_pid=6' '0 2.5 6 sched_waking pid=5' '0 7 7 sched_switch next_pid=5' \
		'0 8 5 sched_switch next_pid=7' '1 20 5 number'
	trace-cmd summary | tr -s ' ' >seen
	[[ $(grep -A4 '^Busiest' seen | tail -n 3) == $' sh-5 3 2.000 s\n first-6 1 500.000 ms' ]]
	grep -q '^Switches not all are here' seen
	make-trace 'task 5 sh' "option $((0x7413)) ''" '0 1 5 sched_switch next_pid=6' '1 2 0 sched_switch next_pid=5' '1 9 5 number'
	[[ $(trace-cmd summary | tr -s ' ' | grep -A3 '^Busiest' | tail -n +3) == ' sh-5 2 7.000 s' ]]
}

@test "what two instances both recorded happened once" {
	local kinds=('task 5 sh' 'task 6 cat' 'symbol 0x1000 caller' 'symbol 0x2000 end'
		"define kmem kmalloc 'long call_site; long ptr; u64 bytes_req; u64 bytes_alloc' '\"\"'")
	local both=('0 1 5 kmalloc call_site=0x1004 ptr=64 bytes_req=20 bytes_alloc=32' '0 2 5 sched_waking pid=6'
		'0 3 5 sched_switch prev_pid=5 prev_comm=sh prev_state=1 next_pid=6 next_comm=cat' '0 3.1 5 kernel_stack size=1 caller=0x1004'
		'0 4 6 print buf=B|6|draw' '0 5 6 print buf=E' '0 6 6 funcgraph_entry func=0x1000 depth=0'
		'0 7 6 funcgraph_exit func=0x1000 depth=0' '0 8 6 sched_switch prev_pid=6 prev_comm=cat next_pid=5 next_comm=sh')
	# Only the second instance has this one, as when their filters differ.
	local own='0 9 5 kmalloc call_site=0x1004 ptr=128 bytes_req=60 bytes_alloc=64'
	views() {
		trace-cmd mem
		for weight in graph stacks off-cpu; do trace-cmd export --format folded --weight $weight; done
		trace-cmd summary | sed -n '/^Worst/,$p'
		trace-cmd export --format perfetto -o - | python3 "$ROOT/tests/export/list_perfetto.py" /dev/stdin
	}
	make-trace "${kinds[@]}" "${both[@]}" "$own"
	views >once
	[[ $(grep -m1 caller once | xargs) == 'caller 16 96 80 96 80 96 80 16' ]]
	make-trace "${kinds[@]}" "${both[@]}" 'buffer second' "${both[@]}" "$own"
	views | diff once -
}

# Each text names a task, which is woken, runs, calls a function and writes the text as a marker.
awkward_names() {
	local text pid=10 script=('symbol 0x1000 f' 'symbol 0x2000 end')
	for text in "a\"b" '<script>a()' '</script>]]>&' '=cmd()' 'two\nlines' $'caf\xe9'; do
		((++pid))
		script+=("task $pid $text" "0 $pid.1 $((pid - 1)) sched_waking pid=$pid"
			"0 $pid.2 $((pid - 1)) sched_switch next_pid=$pid" "0 $pid.3 $pid funcgraph_entry func=0x1000"
			"0 $pid.4 $pid funcgraph_exit func=0x1000" "0 $pid.5 $pid print buf=$text")
	done
	make-trace "${script[@]}"
}

@test "awkward names and markers stay text in JSON, Perfetto, folded stacks and the summary" {
	awkward_names
	trace-cmd export -F print | python3 -c 'import json, sys
rows = [(row["task"], row["print"]["buf"]) for row in map(json.loads, sys.stdin)]
texts = ["a\"b", "<script>a()", "</script>]]>&", "=cmd()", "two\nlines", "caf\\xe9"]
assert rows == list(zip(texts, texts)), rows'
	trace-cmd export --format perfetto -F print
	python3 "$ROOT/tests/export/list_perfetto.py" trace.pftrace | sed 's|^[0-9]* instant ||' | diff - <(
		cat <<-'END'
			a"b-11 'a"b'
			<script>a()-12 '<script>a()'
			</script>]]>&-13 '</script>]]>&'
			=cmd()-14 '=cmd()'
			two
			lines-15 'two\nlines'
			caf\xe9-16 'caf\\xe9'
		END
	)
	trace-cmd export --format folded | diff - <(
		printf '%s;f 100000000\n' '</script>]]>&' '<script>a()' '=cmd()' 'a"b' 'caf\xe9' 'two\x0alines'
	)
	trace-cmd summary | sed -n '/^Worst/,$s/.* 0  //p' | diff - <(
		printf '%s\n' 'a"b-11' '<script>a()-12' '</script>]]>&-13' '=cmd()-14' 'two lines-15' 'caf\xe9-16'
	)
}

@test "awkward names and markers read the same from CSV and Parquet, and are no formulas" {
	need "$DUCKDB" "$PYARROW_PYTHON"
	awkward_names
	check_tables trace.dat
}

@test "in a browser, awkward names stay text in the flame graph" {
	awkward_names
	trace-cmd flamegraph
	names() { in_browser "$1" '?names' | sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g' | grep -vx 'shown "\(all\|f\)"'; }
	names flame.svg | diff - <(
		echo 'scripts 1'
		printf 'shown "%s"\n' '</script>]]>&' '<script>a()' '=cmd()' 'a\"b' 'caf\\xe9' 'two\\nlines'
	)
}

@test "the page stays under 5 MB with 4096 busy CPUs" {
	make-trace --cpus 4096 --page-size 256 'numbers 300000'
	trace-cmd summary --html
	(($(stat -c %s summary.html) < 5000000))
}

@test "in a browser, the flame graph zooms and searches" {
	awkward_trace
	trace-cmd flamegraph
	in_browser flame.svg | diff - <(printf '%s\n' 'scripts 1' 'task "&lt;/script&gt;;x' 'before 295' 'zoomed 1180' \
		'reset 295' 'found 1 ^inn: 25.00%')
}

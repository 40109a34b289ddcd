#!/usr/bin/env bats
# query.
load helpers
load scenes

export TRACE_CMD_DUCKDB=$DUCKDB

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need "$DUCKDB"
}

# ask ARGUMENT...: the rows as CSV, without headings and quotes.
ask() {
	trace-cmd query --csv "$@" | tail -n +2 | tr -d '"'
}

# From now on, trace-cmd uses Debian unstable's DuckDB.
use_newest() {
	need "$NEWEST_DUCKDB/libduckdb.so"
	mkdir bin
	cp "$BUILD"/trace-cmd "$BUILD"/libtracecmd.so.1 .
	cat >bin/trace-cmd <<-END
		#!/bin/sh
		[ "\$1" != latency ] || exec '$BUILD/trace-cmd' "\$@"
		unset TRACE_CMD_DUCKDB
		exec '$NEWEST_DUCKDB/ld-linux-x86-64.so.2' --library-path '$NEWEST_DUCKDB' '$PWD/trace-cmd' "\$@"
	END
	chmod +x bin/trace-cmd
	PATH=$PWD/bin:$PATH
}

busy_scene() {
	{
		switch 0 0 6 D 5
		wake 0 1 5 6 0
		switch 0 3 5 R 6
		at 0 4 6 sys_enter id=0
		at 0 5 6 block_rq_issue dev=$((8 << 20 | 1)) sector=64 rwbs=WS
		at 0 6 6 sys_exit id=0 ret=-2
		at 0 7 6 sys_enter id=1
		switch 0 8 6 S 5
		at 0 9 5 irq_handler_entry irq=9 name=disk "$HARD"
		at 0 10 5 block_rq_complete dev=$((8 << 20 | 1)) sector=64 rwbs=WS "$HARD"
		wake 0 10 5 6 0 "$HARD"
		at 0 11 5 irq_handler_exit irq=9 "$HARD"
		at 0 12 5 kvm_exit exit_reason=2
		switch 0 13 5 R 6
		switch 0 15 6 S 5
		at 0 16 5 kvm_entry
	} | scene -o trace.dat
}

check_guide() {
	busy_scene
	python3 "$ROOT/tests/export/check_queries.py" "$ROOT/Documentation/queries.md" trace.dat \
		"$SAMPLES"/{bench-mixed,function-graph,stacks,lost-events}.dat
}

check_statements() {
	busy_scene
	trace-cmd query --json "-- a comment; with a semicolon
		CREATE TABLE t AS SELECT ';' AS a, \$\$;'\$\$ AS b, /* ; */ [1, 2] AS c, 'nan'::DOUBLE AS d, NULL AS e;
		FROM t; PIVOT syscalls ON name USING count(*) GROUP BY pid;
		SELECT duration // 1000000 AS ms FROM cpu_runs WHERE whole ORDER BY duration DESC, start_time" >seen
	diff - seen <<-'END'
		{"a":";","b":";'","c":[1,2],"d":"nan","e":null}
		{"pid":6,"read":1,"write":1}
		{"ms":5}
		{"ms":5}
		{"ms":3}
		{"ms":2}
	END
	trace-cmd query 'EXPLAIN FROM tasks' | grep -qi trace_table
}

check_no_network() {
	busy_scene
	export HOME=$PWD/home
	mkdir home
	for sql in 'INSTALL httpfs' 'LOAD httpfs' "FROM 'http://127.0.0.1:9/a.csv'" \
		'SET autoinstall_known_extensions = true' "ATTACH 'a.db' (TYPE sqlite)" "SELECT '::1'::INET"; do
		run ! trace-cmd query "$sql"
		[[ $output == *extension* ]]
	done
	[[ -z $(ls -A home) ]]
}

@test "the guide's ten queries agree with latency" { check_guide; }
@test "statements are split, and every type is printed" { check_statements; }
@test "no extension is installed or loaded" { check_no_network; }

@test "the same holds with DuckDB 2" {
	use_newest
	[[ $(ask 'SELECT version()' "$SAMPLES/kvm.dat") == v2.* ]]
	check_guide
	check_statements
	check_no_network
}

@test "the model's tables hold the known intervals, and NULL for what is not known" {
	busy_scene
	diff - <(ask "SELECT start_time // 1000000 - 1000, duration // 1000000, whole, state, woken, waker
		FROM task_states WHERE pid = 6 AND duration > 0 ORDER BY 1") <<-END
			0,1,true,blocked,false,control
			1,2,true,runnable,true,control
			3,5,true,running,false,
			8,2,true,sleeping,false,irq 9 disk
			10,3,true,runnable,true,irq 9 disk
			13,2,true,running,false,
			15,1,false,sleeping,false,
		END
	[[ $(ask 'SELECT name, whole, result FROM syscalls' | xargs) == 'read,true,-2 write,false,' ]]
	[[ $(ask 'SELECT task, duration, device, rwbs, sector, bytes FROM block_requests') == logger,5000000,8,1,WS,64, ]]
	[[ $(ask "SELECT duration, reason, stolen_by FROM vcpu_states WHERE state = 'stolen'") == 2000000,IO,logger ]]
	[[ $(ask 'SELECT DISTINCT t.pid FROM syscalls JOIN tasks t USING (task_id)') == 6 ]]
	[[ $(ask 'SELECT hostname, unit, lost, cut_short FROM traces') == host,ns,0,false ]]
	[[ $(ask 'SELECT count(*) FROM stacks' "$SAMPLES/stacks.dat") == $(trace-cmd report "$SAMPLES/stacks.dat" | grep -c kernel_stack:) ]]
	[[ $(ask 'SELECT count(*) FROM tasks WHERE start_time IS NOT NULL' "$SAMPLES/bench-mixed.dat") == \
		$(trace-cmd report "$SAMPLES/bench-mixed.dat" | grep -c sched_process_fork:) ]]
}

@test "tables of events equal the Parquet export's, which can be queried too" {
	for name in bench-mixed stacks lost-events s390x kprobes-marker; do
		trace-cmd export --format parquet -o $name "$SAMPLES/$name.dat"
		for file in "$name"/*.parquet; do
			table=$(basename "$file" .parquet)
			echo "SELECT count(*) FROM ((FROM \"$table\" EXCEPT ALL FROM '$file') UNION ALL (FROM '$file' EXCEPT ALL FROM \"$table\"));"
		done | trace-cmd query --json "$SAMPLES/$name.dat" | sort -u >seen
		[[ $(<seen) == '{"count_star()":0}' ]]
	done
	[[ $(ask 'SELECT count(*) FROM sys_enter' bench-mixed) == $(ask 'SELECT count(*) FROM sys_enter' "$SAMPLES/bench-mixed.dat") ]]
}

@test "only the tables and columns that are named are read, and only once" {
	busy_scene
	trace-cmd query --verbose=info 'SELECT next_comm, max(next_pid) FROM sched_switch GROUP BY 1;
		SELECT next_pid FROM sched_switch' 2>told
	[[ $(<told) == 'trace-cmd: reading 2 of the 15 columns of sched_switch' ]]
}

@test "several files share tables, whose columns hold every kernel's fields" {
	make-trace -o a.dat "define app step 'u8 size; int old' '\"\"'" '0 1 5 step size=200 old=1'
	make-trace -o b.dat "define app step 's32 size; char new[4]' '\"\"'" '0 2 5 step size=-1 new=x'
	[[ $(ask 'SELECT common_trace, size, "old", "new" FROM Step' a.dat b.dat | xargs) == '0,200,1, 1,-1,,x' ]]
}

@test "choices apply to each table, and one table's pass does not narrow the next" {
	local file=$SAMPLES/bench-mixed.dat
	trace-cmd query --json --cpu 1 "SELECT count(*) AS n FROM sched_switch;
		SELECT count(*) AS n FROM task_states WHERE state = 'runnable' AND whole" "$file" | tr -dc '0-9\n' >seen
	{
		trace-cmd report --cpu 1 "$file" | grep -c sched_switch:
		trace-cmd latency runqueue --list --json --cpu 1 "$file" | wc -l
	} | diff - seen
	[[ $(ask --pid 1 'SELECT count(*) FROM sys_enter WHERE common_pid <> 1' "$file") == 0 ]]
}

@test "text is aligned, and traced text stays text" {
	make-trace '0 1 5 print buf==cmd()' '0 2 500 print buf=two\nlines\e[0m'
	diff - <(trace-cmd query 'SELECT common_pid AS pid, buf, chr(27) AS e, NULL::TEXT AS n FROM print') <<-'END'
		pid  buf                e     n
		  5  =cmd()             \x1b  NULL
		500  two\nlines\x1b[0m  \x1b  NULL
	END
	[[ $(trace-cmd query --csv 'SELECT buf, -1 AS n FROM print LIMIT 1') == $'"buf","n"\n"\'=cmd()",-1' ]]
	trace-cmd query "COPY print TO 'out.csv'"
	[[ $(stat -c %a out.csv) == 600 ]]
}

@test "--tables, a script as an editor saves it, and a trace on standard input" {
	busy_scene
	trace-cmd query --tables | tr -s ' ' >seen
	grep -q '^sys_exit 1 an event common_time UBIGINT, .*, ret BIGINT$' seen
	grep -q '^syscalls 2 a system call start_time BIGINT, ' seen
	run ! grep -q ^softirq_entry seen
	[[ $(printf '\xef\xbb\xbf-- calls\r\n\r\nselect count(*)\r\nfrom SYSCALLS;\r\n' | ask) == 2 ]]
	[[ $(gzip <trace.dat | ask 'SELECT count(*) FROM syscalls, sys_enter' -) == 4 ]]
}

@test "the prompt outlives a mistake" {
	busy_scene
	printf '%s\n' 'FROM nothing;' 'SELECT 6 * 7 AS answer' 'FROM traces;' .tables .quit |
		script -qec 'trace-cmd query' /dev/null >seen
	grep -q 'there is no table nothing' seen
	grep -q '\.\.\.> ' seen
	grep -q ' 42' seen
	grep -q ^block_requests seen
}

@test "at the prompt, Ctrl-C drops a statement and no more" {
	busy_scene
	python3 - <<-'END'
		import os, pty, select, signal
		signal.alarm(120)
		pid, terminal = pty.fork()
		if not pid:
		    os.execvp("trace-cmd", ["trace-cmd", "query"])
		def until(text, keys, repeated=b""):
		    os.write(terminal, keys)
		    seen = b""
		    while text not in seen:
		        if select.select([terminal], [], [], 0.2)[0]:
		            seen += os.read(terminal, 4096)
		        else:
		            os.write(terminal, repeated)
		until(b"sql> ", b"")
		until(b"...> ", b"SELECT half\n")
		until(b"sql> ", b"", b"\3")
		until(b"42", b"SELECT 6 * 7; SELECT sum(hash(range)) FROM range(1000000000000);\n")
		until(b"Interrupted", b"", b"\3")
		until(b"56", b"SELECT 7 * 8;\n")
		os.write(terminal, b".quit\n")
		assert os.waitpid(pid, 0)[1] == 0
	END
}

@test "SQL may follow the files, one of which may be perf's folder" {
	tar -xf "$SAMPLES/foreign/perf-new.tar.xz" threads.data
	[[ $(ask threads.data 'SELECT count(*) FROM sched_switch') == $(trace-cmd report threads.data | grep -c ' sched_switch:') ]]
}

@test "no column is lost in JSON, and COPY spares the trace" {
	busy_scene
	[[ $(trace-cmd query --json 'SELECT 1 AS a, 2 AS a_2, 3 AS a') == '{"a":1,"a_2":2,"a_3":3}' ]]
	cp trace.dat "it's.dat"
	run ! trace-cmd query "copy (SELECT 'to' AS \"to\") /* */ To './it''s.dat' (FORMAT csv)" "it's.dat"
	[[ $output == *'would be overwritten'* ]]
	cmp trace.dat "it's.dat"
}

@test "mistakes are named" {
	busy_scene
	run ! trace-cmd query 'FROM sched_swich'
	[[ $output == *'there is no table sched_swich'*'Did you mean sched_switch?' ]]
	run ! trace-cmd query 'SELECT task::INT FROM tasks'
	[[ $output == *'Could not convert'* ]]
	run ! trace-cmd query "SELECT CASE WHEN range < 900000 THEN 1 ELSE error('late') END FROM range(1000000)"
	[[ ${lines[-1]} == *late ]]
	run ! trace-cmd query </dev/null
	[[ $output == *'no SQL'* ]]
	run ! trace-cmd query 'FROM tasks' .
	[[ $output == *'holds no Parquet tables'* ]]
	TMPDIR=$PWD/absent run ! trace-cmd query 'FROM tasks'
	[[ $output == *"cannot make a temporary file in $PWD/absent"* ]]
	run trace-cmd query 'SELECT count(*) FROM softirq_entry'
	[[ $output == *'warning: softirq_entry is empty'* ]]
}

@test "after make duckdb, the library is found with no variable" {
	busy_scene
	cp -P "$BUILD"/trace-cmd "$BUILD"/libtracecmd.so.1 .
	"$ROOT/scripts/get-duckdb" trace-cmd-duckdb
	unset TRACE_CMD_DUCKDB
	gzip trace.dat
	./trace-cmd export --format parquet trace.dat.gz
	[[ $(./trace-cmd query --json 'SELECT count(*) AS n FROM sys_enter' trace-parquet) == '{"n":2}' ]]
}

@test "damage that is found late marks every Parquet file, also those begun before" {
	enlarge "$SAMPLES/bench-mixed.dat" trace.dat 1 4
	head -c 4096 /dev/zero | dd of=trace.dat bs=4096 seek=$(($(stat -c %s trace.dat) / 4096 - 3)) conv=notrunc
	run ! trace-cmd export --format parquet
	[[ $output == *damaged* ]]
	files=(trace-parquet/*.parquet)
	[[ $(ask "SELECT count(*) FROM parquet_kv_metadata('trace-parquet/*.parquet') WHERE key = 'cut_short'" trace-parquet) == "${#files[@]}" ]]
	[[ $(ask 'SELECT count(*) FROM sys_enter' trace-parquet) == $(trace-cmd report 2>/dev/null | grep -c ' sys_enter:') ]]
}

@test "two forms of output are refused" {
	run ! trace-cmd query --csv --json 'SELECT 1' "$SAMPLES/kvm.dat"
	[[ $output == *'--csv and --json do not go together'* ]]
}

#!/usr/bin/env bats
# export --dataset. `make test-spark` reads one with Spark.
load helpers

export TRACE_CMD_DUCKDB=$DUCKDB

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	need "$DUCKDB"
}

ask() {
	trace-cmd query --csv "$@" | tail -n +2 | tr -d '"' | xargs
}

# recording FILE HOST SECONDS
recording() {
	make-trace -o "$1" "option 5 'Linux $2 6.12 x86_64'" "define app step 'int host' '\"\"'" "0 $3 5 step host=7"
}

@test "many writers add at once, and each recording is there once" {
	local pids=() pid
	recording a.dat one 1
	recording b.dat one 2
	recording c.dat two 3
	for name in a a a b b c; do
		trace-cmd export --format parquet --dataset 'all[1]' $name.dat 2>>told &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	[[ $(grep -c ^Added told) == 3 && $(grep -c 'is already in' told) == 3 ]]
	[[ $(ask 'SELECT host, count(*), count(DISTINCT run), max(host_2) FROM step GROUP BY 1 ORDER BY 1' 'all[1]') == 'one,2,2,7 two,1,1,7' ]]
	[[ $(ask 'SELECT host, count(DISTINCT run) FROM step GROUP BY 1' 'all[1]/host=one') == one,2 ]]
	[[ -z $(find 'all[1]' -name '.*') ]]
}

@test "a packed or converted copy adds nothing, whatever host it is given" {
	cp "$SAMPLES/bench-mixed.dat" trace.dat
	chmod 600 trace.dat
	trace-cmd export --dataset all
	[[ $(stat -c %a all/*/run=*) == 700 ]]
	trace-cmd convert --file-version 6 -i trace.dat -o old.dat
	gzip trace.dat
	run trace-cmd export --dataset all --host other old.dat trace.dat.gz
	[[ $status == 0 && $(grep -c 'is already in' <<<"$output") == 2 ]]
	sql='SELECT (SELECT count(*) FROM sched_switch), count(*), sum(duration) FROM syscalls JOIN tasks USING (task_id)'
	[[ $(ask "$sql" all) == $(ask "$sql" old.dat) ]]
}

@test "writers that give one recording different hosts at once add it once" {
	printf '%s\n' a b c d | xargs -P 4 -I HOST trace-cmd export --dataset all --host HOST "$SAMPLES/kvm.dat" 2>told
	[[ $(grep -c 'is already in' told) == 3 && $(ask 'SELECT count(*) FROM traces' all) == 1 ]]
}

@test "a perf.data is one recording, whatever symbols are found for it" {
	tar -xf "$SAMPLES/foreign/perf-new.tar.xz" cpu.data kallsyms
	trace-cmd export --dataset all --kallsyms kallsyms cpu.data
	[[ $(ask "SELECT count(*) > 0 FROM stacks WHERE stack LIKE '%do_syscall_64%'" all) == true ]]
	run trace-cmd export --dataset all cpu.data
	[[ $output == *'is already in'* ]]
}

@test "a run keeps the name that earlier releases gave it" {
	trace-cmd export --dataset all "$SAMPLES/kvm.dat"
	[[ $(echo all/*/*) == all/host=guest/run=re496669010a4dd0e ]]
}

@test "a host's name cannot lead out of the folder, and an unknown one is NULL" {
	recording a.dat ../../x=1 1
	make-trace -o b.dat '0 1 5 print buf=x'
	trace-cmd export --dataset all a.dat b.dat
	[[ $(find all -mindepth 2 -maxdepth 2 -name 'run=*' | wc -l) == 2 ]]
	[[ $(ask "SELECT coalesce(host, 'none') FROM traces ORDER BY 1" all) == '../../x=1 none' ]]
}

@test "losses are told, and what is damaged or chosen is refused" {
	head -c -5000 "$SAMPLES/bench-mixed.dat" >cut.dat
	run ! trace-cmd export --dataset all cut.dat "$SAMPLES/lost-events.dat"
	[[ $output == *cut.dat*'It was not added'*'Added '*lost-events.dat* ]]
	run trace-cmd query 'SELECT count(*) FROM traces' all
	[[ $output == *'1 of the runs lost events'* && ${lines[-1]} == *' 1' ]]
	run ! trace-cmd export --dataset all --cpu 0 "$SAMPLES/kvm.dat"
	[[ $output == *'whole recordings'* ]]
	run ! trace-cmd export --dataset all --format csv "$SAMPLES/kvm.dat"
	[[ $output == *'writes Parquet'* ]]
}

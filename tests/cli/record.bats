# record and recover against a stand-in for tracefs, whose trace_pipe_raw files hold known pages.

load helpers
load tracing-dir

# stand_in [CPUS]: each CPU holds one page with one event, a marker that names the CPU.
stand_in() {
	local cpu folder
	make_tracing_dir "$@"
	mkdir -p tracing/events/ftrace/print
	printf '\tfield: %s;\toffset:%s;\tsize:%s;\tsigned:%s;\n' 'u64 timestamp' 0 8 0 \
		'local_t commit' 8 8 1 'int overwrite' 8 1 1 'char data' 16 4080 0 >tracing/events/header_page
	{
		printf 'name: print\nID: 5\nformat:\n'
		printf '\tfield:%s;\toffset:%s;\tsize:%s;\tsigned:0;\n' 'unsigned short common_type' 0 2 \
			'unsigned char common_flags' 2 1 'unsigned char common_preempt_count' 3 1 \
			'int common_pid' 4 4 'unsigned long ip' 8 8 'char buf[]' 16 0
		printf '\nprint fmt: "%%ps: %%s", (void *)REC->ip, REC->buf\n'
	} >tracing/events/ftrace/print/format
	[[ $(printf '\1\0' | od -An -d) -eq 1 ]] || skip 'the pages here are little-endian'
	for folder in tracing/per_cpu/*; do
		cpu=${folder##*cpu}
		printf 'entries: 0\noverrun: 0\ncommit overrun: 0\ndropped events: 0\nread events: 0\n' >"$folder/stats"
		printf '\1\0\0\0\0\0\0\0\44\0\0\0\0\0\0\0\10\0\0\0\5\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0marker %-4s 0\n\0\0%4044s' \
			"$cpu" '' >"$folder/trace_pipe_raw"
	done
}

@test "512 CPUs are recorded with few descriptors" {
	stand_in 512
	ulimit -n 64
	run -0 trace-cmd record -e sched_switch true
	[[ $output == '512 events, 0 lost, '* ]]
	trace-cmd report | markers check -n 1 -C 512
}

@test "a latency tracer's text is what the file holds" {
	stand_in
	echo 99 >tracing/tracing_max_latency
	trace-cmd record -p irqsoff sh -c 'echo "# latency: 42 us" >tracing/trace'
	run -0 trace-cmd report
	[[ $output == *'# latency: 42 us'* && $output != *marker* ]]
	[ "$(<tracing/current_tracer)" = nop ]
}

@test "a recorder that cannot start leaves no file and no change" {
	stand_in
	rm tracing/per_cpu/cpu1/trace_pipe_raw
	run ! trace-cmd record -e sched_switch touch ran
	[[ $output == *'recorder of CPU 1'*'trace_pipe_raw: No such file'* ]]
	[ "$(ls)" = tracing ]
	[ "$(<tracing/events/sched/sched_switch/enable)" = 0 ]
}

@test "wrong requests are named before anything is changed" {
	stand_in
	cp -r tracing before
	while IFS='|' read -r options said; do
		# shellcheck disable=SC2086
		run ! trace-cmd record $options true
		[[ $output == *"$said"* ]] || { echo "$options: $output" && false; }
	done <<-'END'
		-b 100|nothing to record
		-e sched -o nowhere/trace.dat|nowhere
		-e sched --temp nowhere|nowhere
		-e sched --compression lz9|lz9
		-e sched -m 0|-m
		-e sched --rotate-time 0.01|at least 0.1
		-e sched --snapshot-if pid==1|after --snapshot-on
		-e sched --snapshot-on no_such_event|no_such_event
		-e sched --rotate-size 10 -N localhost:1|--rotate-size needs a local file
	END
	diff -r -x journal before tracing
	[ "$(echo trace.*)" = 'trace.*' ]
}

@test "-q hides the closing line, and stdout is the command's alone" {
	stand_in
	run -0 trace-cmd record -q -e sched_switch true
	[ -z "$output" ]
	run -0 --separate-stderr trace-cmd record -e sched_switch echo mine
	[ "$output" = mine ]
}

@test "recover finishes a killed recording, once, and replaces nothing" {
	stand_in
	echo earlier >trace.dat
	# shellcheck disable=SC2016
	run -137 trace-cmd record -e sched_switch sh -c 'kill -KILL $PPID'
	[ "$(<tracing/events/sched/sched_switch/enable)" = 1 ]
	run -0 trace-cmd recover
	[[ ${lines[0]} == '2 events, '* && ${lines[-1]} == *'back as they were' ]]
	[ "$(<tracing/events/sched/sched_switch/enable)" = 0 ]
	[ "$(<trace.dat)" = earlier ]
	trace-cmd report -i trace.1.dat | markers check -n 1 -C 2
	run -0 trace-cmd recover
	[ "$output" = 'There is nothing to recover' ]
}

@test "recover names what it cannot use, and keeps it" {
	stand_in
	mkdir a.dat.spool-abcdef b.dat.spool-abcdef
	echo mine | tee {a,b}.dat.spool-abcdef/notes
	run ! trace-cmd recover nowhere
	[[ $output == *'nowhere: No such file'* ]]
	run ! trace-cmd recover -o one.dat
	[[ $output == *'there are 2'* ]]
	run ! trace-cmd recover
	[[ $output == *a.dat.spool-abcdef*b.dat.spool-abcdef* ]]
	[ "$(cat ./*/notes)" = $'mine\nmine' ]
}

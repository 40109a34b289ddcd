# record and recover against a stand-in for tracefs.

load helpers
load stand-in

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
	echo "an earlier event" >tracing/trace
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
		-e sched --date -C counter|clock that tells time
		-e sched /etc|cannot run /etc
		-e sched --rotate-time 0.01|at least 0.1
		-e sched --snapshot-if pid==1|after --snapshot-on
		-e sched --snapshot-on no_such_event|no_such_event
		--catch wakeup|Write it in quotes
		--catch wakeup>soon|no duration
		--catch block>5ms|cannot be caught
		--catch syscall:fsinc>5ms|Did you mean fsync
		--catch function:a;b>5ms|name one kernel function
		--catch wakeup:a"b>5ms|no quote
		--catch span:start>5ms|a beginning and an end
		--catch wakeup>5ms -C counter|clock in nanoseconds
		--catch wakeup>5ms --rotate-time 1|neither --snapshot-on nor rotation
		--catch wakeup>5ms -N localhost:1|--catch needs a local file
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

@test "extract reads a latency tracer's text under the options given, and puts them back" {
	stand_in
	echo '# latency: 7 us' >tracing/trace
	run ! trace-cmd extract -p wakeup -O no_such_option
	[[ $output == *"no trace option 'no_such_option'"* ]]
	run -0 strace -o calls -y -e trace=write trace-cmd extract -k -p wakeup -O nooverwrite
	grep -q 'options/overwrite>, "0' calls
	[ "$(<tracing/options/overwrite)" = 1 ]
	run -0 trace-cmd report
	[[ $output == *'# latency: 7 us'* && $output != *marker* ]]
}

@test "stream --stderr leaves stdout to the command" {
	stand_in
	run -0 --separate-stderr trace-cmd stream --stderr -a -e sched_switch echo mine
	[ "$output" = mine ]
	# shellcheck disable=SC2154
	[[ $stderr == *'-a has no effect'*'marker 0 '*'marker 1 '* ]]
}

@test "recover passes over a recording that still runs, unless it is named" {
	stand_in
	run -0 trace-cmd record -e sched_switch sh -c 'trace-cmd recover; echo "=$?"; trace-cmd recover ./*.spool-* || echo refused'
	[[ $output == *'still runs'*'=0'*refused*'2 events'* ]]
}

@test "extract -s leaves the live buffer" {
	stand_in
	echo 'a live event' | tee tracing/trace tracing/snapshot
	for folder in tracing/per_cpu/*; do cp "$folder"/{trace_pipe_raw,snapshot_raw}; done
	trace-cmd extract -s
	trace-cmd report | markers check -n 1 -C 2
	[ "$(<tracing/trace) $(<tracing/tracing_on)" = 'a live event 1' ]
}

#!/usr/bin/env bats
# What holds for every file that a command makes: who may read it, and what it may replace.
load helpers
load stand-in

modes() {
	stat -c %a "$@" | xargs
}

events_in() {
	trace-cmd report "$1" | grep -c seq=
}

@test "recordings are private, whatever the umask and the older file" {
	umask 0
	stand_in
	touch trace.dat
	trace-cmd record -e sched true
	trace-cmd extract -o extracted.dat
	trace-cmd restore -t tracing -k /dev/null -o restored.dat tracing/per_cpu/cpu0/trace_pipe_raw
	[[ $(modes trace.dat extracted.dat restored.dat) == '600 600 600' ]]
}

@test "--mode widens a recording, and sudo's user owns it" {
	umask 077
	stand_in
	trace-cmd record --mode 0640 -e sched true
	trace-cmd extract --mode 644 -o extracted.dat
	[[ $(modes trace.dat extracted.dat) == '640 644' ]]
	run ! trace-cmd record --mode rw -e sched true
	[[ $output == *'--mode needs a mode in octal'* ]]
	((EUID == 0)) || skip 'only root can give a file away'
	SUDO_UID=1234 SUDO_GID=567 trace-cmd record -e sched true
	[[ $(stat -c '%u:%g %a' trace.dat) == '1234:567 600' ]]
}

@test "record takes sizes and times with units, and names its tracer" {
	stand_in
	run -0 trace-cmd record -p function -b 10M --rotate-size 1G --rotate-time 1h cat tracing/buffer_size_kb
	[[ $output == *10240* && $output == *"  plugin 'function'"* ]]
}

@test "a copy or a piece is no more open than its source, or than the umask allows" {
	local row source mask wanted
	make-trace 'numbers 10'
	for row in '600 0 600' '640 0 640' '644 022 644' '644 077 600' '444 022 644'; do
		read -r source mask wanted <<<"$row"
		chmod "$source" trace.dat
		rm -f copy piece
		(umask "$mask" && trace-cmd convert -o copy && trace-cmd split -o piece)
		[[ $(modes copy piece) == "$wanted $wanted" ]]
	done
}

@test "no export, page or picture is more open than any trace that it shows" {
	local row
	umask 022
	make-trace -o open.dat '0 1 5 kernel_stack size=1 caller=1'
	cp open.dat other.dat
	for row in '600:600 600 600 600 600 700' '644:644 644 644 644 644 755'; do
		chmod 644 open.dat
		chmod "${row%:*}" other.dat
		rm -rf out && mkdir out
		trace-cmd export -o out/a.json --schema out/b.json open.dat other.dat
		trace-cmd export -o out/c.csv open.dat other.dat
		trace-cmd summary --html -o out/d.html other.dat
		trace-cmd flamegraph -o out/e.svg other.dat
		trace-cmd export --format csv -o out/f open.dat other.dat
		[[ $(modes out/*) == "${row#*:}" ]]
	done
	chmod 600 other.dat
	trace-cmd export --format csv -o tables other.dat
	[[ $(modes tables/*) == '600 600' ]]
}

@test "convert keeps a trace that it did not make, however often it is run" {
	make-trace 'numbers 10'
	make-trace -o mine.dat 'numbers 3'
	make-trace -o mine.dat.old 'numbers 2'
	run -0 trace-cmd convert --file-version 6 mine.dat
	[[ $output == *'the trace that was in mine.dat is kept as mine.dat.old.1'* ]]
	for _ in 1 2 3; do trace-cmd convert --file-version 6 mine.dat; done
	[[ $(events_in mine.dat) == 10 && $(events_in mine.dat.old) == 2 && $(events_in mine.dat.old.1) == 3 ]]
}

@test "convert replaces its own copy of a trace, and keeps one copy of an earlier trace" {
	local night
	stand_in
	for night in 1 2 3; do
		trace-cmd record -e sched true
		trace-cmd convert -o copy.dat
		trace-cmd convert -o copy.dat --file-version 6
		[[ $(echo copy.dat*) == "copy.dat$( ((night == 1)) || echo ' copy.dat.old')" ]]
	done
}

@test "convert in place keeps the original only if something of it is dropped" {
	make-trace 'numbers 10'
	trace-cmd convert --file-version 6 trace.dat
	[[ $(echo trace.dat*) == trace.dat ]]
	echo 'some types' >types
	make-trace -o typed.dat 'btf types' 'numbers 10'
	trace-cmd convert -i typed.dat -o typed.dat
	cp typed.dat before
	trace-cmd convert --file-version 6 -i typed.dat -o typed.dat
	cmp before typed.dat.old
}

@test "split keeps a rotated file that has its output's name, and replaces its own piece" {
	make-trace 'numbers 10'
	make-trace -o trace.dat.1 'numbers 3'
	trace-cmd split -e 1
	trace-cmd split -e 2
	[[ $(echo trace.dat.*) == 'trace.dat.1 trace.dat.1.old' ]]
	[[ $(events_in trace.dat.1) == 2 && $(events_in trace.dat.1.old) == 3 ]]
}

@test "a second, coarser split leaves no old pieces among its own" {
	make-trace 'numbers 12'
	trace-cmd split -r -e 2
	rm trace.dat.0004
	make-trace -o trace.dat.0009 'numbers 3'
	echo notes >trace.dat.0010
	trace-cmd split -r -e 6
	[[ $(echo trace.dat.*) == 'trace.dat.0001 trace.dat.0002 trace.dat.0009.old trace.dat.0010' ]]
	[[ $(events_in trace.dat.0009.old) == 3 ]]
}

@test "text that is sent to the name of another trace does not destroy it" {
	local command
	make-trace 'numbers 10'
	make-trace -o first 'numbers 3'
	for command in export summary; do
		cp first "$command.dat"
		trace-cmd "$command" -o "$command.dat"
		cmp first "$command.dat.old"
	done
}

# interrupt_writing SIGNAL ARGUMENT...: signals the command once it has an output open in out/.
interrupt_writing() {
	local pid status=0
	env --default-signal=INT trace-cmd "${@:2}" &
	pid=$!
	until [[ $(readlink /proc/$pid/fd/* 2>/dev/null; ls out) == *@(/out/|part)* ]]; do kill -0 $pid; done
	kill -"$1" $pid
	wait $pid || status=$?
	((status > 128))
}

wait_until_out_is_empty() {
	# shellcheck disable=SC2016
	timeout 60 bash -c 'while [[ $(ls -A out) ]]; do sleep 0.05; done'
}

@test "an interrupted command leaves no partial file or folder" {
	make-trace 'numbers 1500000'
	mkdir out
	interrupt_writing INT convert --compression zlib -o out/copy
	interrupt_writing KILL export -o out/events
	interrupt_writing INT export -o out/events.csv
	interrupt_writing INT export --format csv -o out/tables
	[[ -z $(ls -A out) ]]
	interrupt_writing KILL export --format csv -o out/tables
	wait_until_out_is_empty
}

@test "a kill in the moment that a folder is made leaves none" {
	make-trace 'numbers 10'
	mkdir out
	strace -D -o calls -e trace=/^mkdir -e inject=/^mkdir:delay_exit=2s \
		trace-cmd export --format csv -o out/tables 3>&- &
	until [[ $(ls out) ]]; do kill -0 $!; done
	kill -KILL $!
	wait_until_out_is_empty
}

@test "split takes fractions and units of time" {
	make-trace 'numbers 10'
	trace-cmd split -u 2500000 -o plain
	trace-cmd split -s 2.5 -o fraction
	trace-cmd split -s 2500ms -o unit
	cmp plain fraction
	cmp plain unit
	run ! trace-cmd split -s 1fortnight
	[[ $output == *"-s needs a duration, such as 250ms, 1.5s or 1h, not '1fortnight'"* ]]
}

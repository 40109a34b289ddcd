#!/usr/bin/env bats
# `record -A` and `agent` on the loopback, each with a stand-in for tracefs; and `setup-guest`.

load helpers
load servers
load stand-in

# machine FOLDER SECONDS: its trace clock stands still at that time.
machine() {
	mkdir "$1" && cd "$1" || return
	stand_in
	echo "now ts: $2.000000" >>tracing/per_cpu/cpu0/stats
	cd .. || return
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	machine guest 100
	machine host 105
	export TRACE_CMD_FIFO_DIR=$PWD/fifos
}

teardown() {
	kill_server
	cat server.log 2>/dev/null || true
}

start_agent() {
	TRACE_CMD_TRACING_DIR=$PWD/guest/tracing start_server \
		trace-cmd agent -N "${1:-127.0.0.1}" --bind 127.0.0.1 -p 0 --debug
	AGENT=127.0.0.1:$PORT
}

record() {
	timeout 120 trace-cmd record "$@" 3>&-
}

first_time() {
	trace-cmd report "$1" | grep -m1 -oE '[0-9]+\.[0-9]{6}'
}

@test "the guest's file is on the host's clock, and the host's file names the guest" {
	start_agent
	run -0 record -e sched_switch -A "$AGENT" --name vm -e sched_wakeup true
	[[ $output == "2 events, 0 lost, "*" in trace-vm.dat"$'\n'"2 events, 0 lost, "*" in trace.dat" ]]
	trace-cmd report trace-vm.dat | markers check -n 1 -C 2
	[ "$(first_time trace.dat) $(first_time trace-vm.dat)" = '0.000000 5.000000' ]
	trace-cmd dump --options trace.dat | grep -A3 GUEST | grep -w vm
	record -e sched_switch --tsync-interval -1 -o second.bin -A "vm@$AGENT" -e sched_wakeup true
	[ "$(first_time second-vm.bin)" = 0.000000 ]
	[ "$(<guest/tracing/events/sched/sched_wakeup/enable)" = 0 ]
}

@test "with only an agent tracing, the host writes no file of its own" {
	start_agent
	record -A "vm@$AGENT" -e sched_wakeup cp guest/tracing/events/sched/sched_wakeup/enable seen
	[ "$(echo ./*.dat) $(<seen)" = './trace-vm.dat 1' ]
}

@test "options reach the agent intact, short and long, up to the next -B" {
	start_agent
	mkdir host/tracing/instances/own
	fill_buffer_dir host/tracing/instances/own 2
	cp -r host/tracing/per_cpu host/tracing/instances/own
	record -C mono -e sched_switch -A "vm@$AGENT" -esched_wakeup -f 'pid > 1' --cmdlines-size=256 \
		--nosplice -o x.dat -B own -e sched_waking true
	[ "$(sed -n 's/^argument: //p' server.log | paste -sd,)" = \
		'-C,mono,-e,sched_wakeup,-f,pid > 1,--cmdlines-size,256,--nosplice' ]
	[ -e x-vm.dat ]
}

@test "the agent's refusal is the host's error, and nothing runs" {
	start_agent
	run ! record -A "vm@$AGENT" -e no_such_event touch ran
	[[ $output == *"vm: the agent says: "*no_such_event* && ! -e ran ]]
	run ! record --proxy "vm@$AGENT" -e sched_wakeup true
	[[ $output == *"this agent is not a proxy"* ]]
	kill_server
	start_agent 127.0.0.2
	run ! record -A "vm@$AGENT" -e sched_wakeup true
	grep 'refused 127.0.0.1' server.log
	run ! compgen -G 'trace*'
}

@test "an agent runs no command and writes no file, whoever asks" {
	start_agent
	for words in '-o x' 'touch x'; do
		# shellcheck disable=SC2086
		"$ROOT/tests/mock/requester" "$PORT" -e sched_wakeup $words
	done
	grep 'an agent takes no -o' server.log
	grep 'an agent runs no command' server.log
	[ ! -e x ]
}

@test "an agent that dies ends the recording, and both files are kept" {
	start_agent
	run ! record -e sched_switch -A "vm@$AGENT" -e sched_wakeup sh -c "kill -KILL -$SERVER; exec sleep 600"
	[[ $output == *"cut short: vm: "*"went away"* ]]
	cut_short trace-vm.dat 'went away'
	cut_short trace.dat 'went away'
}

@test "-A names what it does not go with" {
	run ! record -A 3 -e sched -N 9 true
	[[ $output == *"-A incompatible with -N"* ]]
	run ! record --name x -e sched true
	[[ $output == *"--name needs a -A before it"* ]]
	run ! record -A "../x@127.0.0.1:9" -e sched true
	[[ $output == *"cannot be a guest's name"* ]]
}

@test "setup-guest makes the FIFOs, and has virsh count the CPUs and attach the channels" {
	mkdir bin
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nif [ "$1" = vcpucount ]; then echo 2; else echo "$@"; cat; fi\n' >bin/virsh
	chmod +x bin/virsh
	PATH=$PWD/bin:$PATH run -0 trace-cmd setup-guest -a -p 600 -g "$(id -g)" vm
	[ "$(find fifos/vm -type p -perm 600 | wc -l) $(stat -c %a fifos/vm)" = '4 750' ]
	[ "$(grep -c '^attach-device --config --domain vm' <<<"$output")" = 2 ]
	[[ $output == *"path='$PWD/fifos/vm/trace-pipe-cpu1'"*"name='trace-pipe-cpu1'"* ]]
	trace-cmd setup-guest -c 1 other
	[ "$(echo fifos/other/*)" = 'fifos/other/trace-pipe-cpu0.in fifos/other/trace-pipe-cpu0.out' ]
}

#!/usr/bin/env bats
# `record` to a server, from a stand-in for tracefs.

load helpers
load servers
load stand-in

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	stand_in
}

teardown() {
	kill_server
	cat server.log 2>/dev/null || true
}

record() {
	timeout 120 trace-cmd record -N "127.0.0.1:$PORT" -e sched_switch "$@" 3>&-
}

refused() {
	# shellcheck disable=SC2086
	run ! trace-cmd record $2 -e sched true
	[[ $output == *"$1"* ]]
}

@test "--virt names what it does not go with, in either order" {
	for other in '-N 9' '-V 1:9' '-o file' -t '-B name' '-p irqsoff' '-m 100'; do
		name=${other% *}
		[[ $name != -p ]] || name=$other
		refused "$name incompatible with --virt" "--virt $other"
		refused "$name incompatible with --virt" "$other --virt"
	done
}

@test "a client that falls silent gets an interim file, which gives way if it goes on" {
	start_listen
	# shellcheck disable=SC2016
	record sh -c 'echo $PPID >client.pid; until [ -e done ]; do sleep 0.2; done' &
	wait_for test -s client.pid
	wait_for spooled 8192
	kill -STOP "$(<client.pid)"
	wait_for grep -q 'so far' server.log
	cut_short out/*.dat 'fell silent'
	{ trace-cmd report out/*.dat || true; } | markers check -n 1 -C 2
	kill -CONT "$(<client.pid)"
	wait_for has_files 0
	touch 'done'
	wait $!
	has_files 1
	trace-cmd report out/*.dat | markers check -n 1 -C 2
}

# bats test_tags=slow
@test "a client that has no events outlasts a short --max-idle" {
	start_listen --max-idle 5
	record sleep 11
}

@test "--virt is only for record" {
	for command in start set extract report listen; do
		run ! trace-cmd "$command" --virt
		[[ $output == *"--virt only available with record"* ]]
	done
}

@test "a wrong server or a conflict with -N is named" {
	refused '-o incompatible with -N' '-N 9 -o file'
	refused '-p wakeup incompatible with -V' '-p wakeup -V 1:9'
	refused '-t only available with -N' -t
	refused '--udp only available with -N' '--virt --udp'
	refused '--udp incompatible with -t' '-N 9 -t --udp'
	refused "'localhost' does not end in a port" '-N localhost'
	refused "'localhost:65536' does not end in a port" '-N localhost:65536'
	refused "'host' is not a vsock CID" '-V host:9'
}

@test "a server of protocol 1 or 2 gets its own protocol, and an offset is refused aloud" {
	for protocol in 1 2; do
		start_server "$MOCK/server" $protocol old.dat
		run -0 record -t true
		[[ $output == *"speaks protocol $protocol: its file will not name the clock"* ]]
		wait "$SERVER"
		trace-cmd report old.dat | markers check -n 1 -C 2

		start_server "$MOCK/server" $protocol old.dat
		run ! record -t --ts-offset 5 touch ran
		[[ $output == *"protocol $protocol, which cannot carry --date, --ts-offset"* && ! -e ran ]]
		kill_server
	done
}

@test "record ends only when the server's file is whole, and names it" {
	start_listen
	for transport in -t --udp; do
		run -0 record $transport --ts-offset 2000000000 --compression zlib true
		[[ $output == *"2 events, 0 lost, "*" in $(basename out/*.dat) at 127.0.0.1:$PORT" ]]
		trace-cmd report out/*.dat | markers check -n 1 -C 2
		trace-cmd report out/*.dat | grep -m1 ' 2.000000: '
		head -c 30 out/*.dat | grep -aq zlib
		rm out/*.dat
	done
}

@test "pages go by TCP unless --udp is given" {
	start_listen
	strace -f -o default -e trace=socket trace-cmd record -N "127.0.0.1:$PORT" -e sched_switch true 3>&-
	run -1 grep 'AF_INET, SOCK_DGRAM' default
	strace -f -o udp -e trace=socket trace-cmd record -N "127.0.0.1:$PORT" --udp -e sched_switch true 3>&-
	[ "$(grep -c 'AF_INET, SOCK_DGRAM' udp)" = 2 ]
}

@test "the server's refusal is the client's error, and the command is not run" {
	start_listen --max-cpus 1
	run ! record touch ran
	[[ $output == *"the server says: 2 CPUs are over the server's limit of 1"* && ! -e ran ]]
}

@test "a server that is stopped or killed ends the recording with a failure" {
	start_listen
	run ! record -t sh -c "kill -INT $SERVER; exec sleep 600"
	[[ $output == *"the server says: the server was stopped"* ]]
	cut_short out/*.dat 'the server was stopped'
	start_listen
	run ! record -t sh -c "kill -KILL -$SERVER; exec sleep 600"
	[[ $output == *"the server went away"* ]]
	[ "$(<tracing/events/sched/sched_switch/enable)" = 0 ]
}

@test "a server that is not there is found out before the buffer is touched" {
	start_listen
	stop_server
	echo kept >tracing/trace
	run ! record true
	[[ $output == *"Connection refused"* && $(<tracing/trace) == kept ]]
}

@test "one signal ends the wait for a server that never answers" {
	start_listen
	kill -STOP "$SERVER"
	trace-cmd record -N "127.0.0.1:$PORT" --notimeout -e sched_switch true 2>said 3>&- &
	wait_for grep -qx 1 tracing/events/sched/sched_switch/enable
	kill -TERM $!
	if wait $!; then false; fi
	grep 'waiting for the greeting: stopped by a signal' said
}

@test "a server that freezes is named while record waits for it, and a signal gives up" {
	start_listen
	trace-cmd record -N "127.0.0.1:$PORT" -t --notimeout -e sched_switch kill -STOP -- "-$SERVER" 2>said 3>&- &
	wait_for grep "still waiting for 127.0.0.1:$PORT; Ctrl-C gives up" said
	[ "$(<tracing/events/sched/sched_switch/enable)" = 0 ]
	kill -TERM $!
	if wait $!; then false; fi
	grep 'not acknowledged: stopped by a signal' said
}

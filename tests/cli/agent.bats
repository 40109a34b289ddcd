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
	for SERVER in "${OTHERS[@]}"; do kill_server; done
	cat said server.log 2>/dev/null || true
}

# start_agent [OPTION...]: of the machine $GUEST, for the requester $REQUESTER.
start_agent() {
	[[ -z ${SERVER:-} ]] || { OTHERS+=("$SERVER") && rm server.log; }
	TRACE_CMD_TRACING_DIR=$PWD/${GUEST:-guest}/tracing start_server \
		trace-cmd agent -N "${REQUESTER:-127.0.0.1}" --bind 127.0.0.1 -p 0 --debug "$@"
	AGENT=127.0.0.1:$PORT
}

# in_background COMMAND...: sets JOB, and keeps its messages in `said`.
in_background() {
	setsid "$@" >said 2>&1 3>&- &
	JOB=$!
	OTHERS+=("$JOB")
}

# wakeups MACHINE 0|1: whether that event is enabled there.
wakeups() {
	[[ $(<"$1/tracing/events/sched/sched_wakeup/enable") == "$2" ]]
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
	[[ $output == *"2 events, 0 lost, "*" in trace-vm.dat"$'\n'"2 events, 0 lost, "*" in trace.dat" ]]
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
	REQUESTER=127.0.0.2 start_agent
	run ! record -A "vm@$AGENT" -e sched_wakeup true
	grep 'refused 127.0.0.1' server.log
	run ! compgen -G 'trace*'
}

@test "an agent runs no command and writes no file, whoever asks" {
	start_agent
	for words in '-o x' 'touch x'; do
		# shellcheck disable=SC2086
		"$MOCK/requester" "$PORT" refused -e sched_wakeup $words
	done
	grep 'an agent takes no -o' server.log
	grep 'an agent runs no command' server.log
	[ ! -e x ]
}

@test "an agent that dies ends the recording, and both files are kept" {
	start_agent
	run ! record -e sched_switch -A "vm@$AGENT" -e sched_wakeup sh -c "kill -KILL -$SERVER; exec sleep 600"
	[[ $output == *"cut short: vm: the agent went away"* ]]
	cut_short trace-vm.dat 'went away'
	cut_short trace.dat 'went away'
}

@test "an agent passes over a stock requester's own options, and extensions that it does not know" {
	start_agent
	"$MOCK/requester" "$PORT" records -e sched_wakeup --nofifos --tsync-interval 5 --notimeout \
		--temp nowhere --stderr --daemonize -G --by-comm -t
	run ! grep '^trace-cmd:' server.log
}

@test "CPUs whose offsets agree share one, and the command waits for READY" {
	start_server "$MOCK/agent" 5000000000 5000000700 7000000000
	record -C mono -e sched_switch -A "vm@127.0.0.1:$PORT" -e mark cp server.log seen
	grep ready seen
	mapfile -t times < <(trace-cmd report -t trace-vm.dat | awk '/number 0$/ { print $(NF - 7) }')
	[[ ${times[0]} == 6.000000* && ${times[0]} == "${times[1]}" && ${times[2]} == 8.000000001: ]]
}

@test "a pause of the guest is a step in a measured offset, and its bound covers it" {
	PAUSE=4 start_server "$MOCK/agent" 1000000000
	record -C mono --verbose=info -e sched_switch -A "vm@127.0.0.1:$PORT" -e mark \
		sh -c 'until grep -q "went on" server.log; do sleep 0.1; done' 2>said
	[[ $(<said) =~ each\ within\ ([0-9]+)\ ns ]]
	((BASH_REMATCH[1] > 3000000000))
	trace-cmd report trace-vm.dat | grep -m1 ' 2\.000000: '
}

@test "guests share a timeline even if their host traces nothing" {
	machine other 900
	start_agent
	first=$AGENT
	GUEST=other start_agent
	record -A "a@$first" -e sched_wakeup -A "b@$AGENT" -e sched_wakeup true
	a=$(first_time trace-a.dat) b=$(first_time trace-b.dat)
	((${a%.*} - ${b%.*} > 790 && ${a%.*} - ${b%.*} < 810))
}

@test "a guest on a clock that cannot be compared keeps its own times" {
	start_agent
	run record -e sched_switch -A "vm@$AGENT" --tsc2nsec -e sched_wakeup true
	[[ $output == *"vm keeps its own times: the clocks x86-tsc and local cannot be compared"* ]]
}

@test "when one agent refuses, the other's last file stays" {
	machine other 900
	start_agent
	first=$AGENT
	GUEST=other start_agent
	echo precious >trace-a.dat
	run ! record -A "a@$first" -e sched_wakeup -A "b@$AGENT" -e no_such_event true
	[ "$(echo trace*) $(<trace-a.dat)" = 'trace-a.dat precious' ]
	wait_for wakeups guest 0
}

@test "--temp holds an agent's pages" {
	start_agent
	mkdir temp
	record --temp temp -A "vm@$AGENT" -e sched_wakeup sh -c 'ls temp >seen'
	grep trace-vm.dat.spool- seen
}

@test "a second recording of a guest leaves the first one's FIFOs alone" {
	start_agent
	trace-cmd setup-guest -c 1 vm
	in_background trace-cmd record -A "vm@$AGENT" -e sched_wakeup
	wait_for grep -q Ctrl said
	exec 5<>fifos/vm/trace-pipe-cpu0.out
	echo page >&5
	run ! record -o second.dat -A "vm@$AGENT" -e sched_wakeup true
	[[ $output == *"another recording is using the FIFOs in $PWD/fifos/vm"* ]]
	read -r -t 60 left <&5
	[ "$left" = page ]
	run ! record -o second.dat --nofifos -A "vm@$AGENT" -e sched_wakeup true
	[[ $output == *"The agent is busy"* ]]
	kill -TERM "$JOB"
	wait "$JOB"
}

@test "an agent that freezes is named, a signal gives up on it, and its file keeps the offset" {
	start_agent
	in_background trace-cmd record --notimeout -e sched_wakeup -A "vm@$AGENT" -e sched_wakeup \
		kill -STOP -- "-$SERVER"
	wait_for grep 'still waiting for vm; Ctrl-C gives up' said
	kill -TERM "$JOB"
	if wait "$JOB"; then false; fi
	cut_short trace-vm.dat 'a signal ended the wait for the agent'
	[ "$(first_time trace.dat) $(first_time trace-vm.dat)" = '0.000000 5.000000' ]
	wakeups host 0
	kill -CONT -- "-$SERVER"
	wait_for wakeups guest 0
}

@test "one signal ends the wait for an agent that is silent about its clock" {
	start_server "$MOCK/agent"
	in_background trace-cmd record --notimeout -e sched_wakeup -A "vm@127.0.0.1:$PORT" -e mark touch ran
	wait_for grep -q silent server.log
	kill -TERM "$JOB"
	wait_for grep 'waiting for vm: stopped by a signal' said
	wakeups host 0
	[ "$(echo ran* trace*)" = 'ran* trace*' ]
}

@test "an agent's wait for a requester ends when that leaves, or with one signal" {
	start_agent --notimeout
	"$MOCK/requester" "$PORT" leaves -e sched_wakeup
	wait_for grep 'waiting for the requester to connect: it went away' server.log
	wakeups guest 0
	in_background "$MOCK/requester" "$PORT" stalls -e sched_wakeup
	wait_for grep -q answered said
	wakeups guest 1
	kill -TERM "$SERVER"
	wait_for wakeups guest 0
}

@test "an agent whose recording is killed puts the kernel back, and serves the next" {
	start_agent
	run ! record -A "vm@$AGENT" -e sched_wakeup sh -c "pkill -KILL -P $SERVER; exec sleep 600"
	wait_for wakeups guest 0
	record -A "vm@$AGENT" -e sched_wakeup true
}

@test "a requester that is killed still leaves the guest's file, and its kernel as it was" {
	start_agent
	# shellcheck disable=SC2016
	run ! record -A "vm@$AGENT" -e sched_wakeup sh -c 'kill -KILL $PPID'
	wait_for test -e trace-vm.dat
	trace-cmd report trace-vm.dat | markers check -n 1 -C 2
	wakeups guest 0
}

@test "-A to a server of another kind says so" {
	start_listen
	run ! record -A "127.0.0.1:$PORT" -e sched_wakeup true
	[[ $output == *"What answers on that port is not 'trace-cmd agent'"* ]]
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
	stand_in_virsh
	run -0 trace-cmd setup-guest -a -p 600 -g "$(id -g)" vm
	[ "$(find fifos/vm -type p -perm 600 | wc -l) $(stat -c %a fifos/vm)" = '4 750' ]
	[ "$(grep -c '^attach-device --config --domain vm' <<<"$output")" = 2 ]
	[[ $output == *"path='$PWD/fifos/vm/trace-pipe-cpu1'"*"name='trace-pipe-cpu1'"* ]]
	trace-cmd setup-guest -c 1 other
	[ "$(echo fifos/other/*)" = 'fifos/other/trace-pipe-cpu0.in fifos/other/trace-pipe-cpu0.out' ]
}

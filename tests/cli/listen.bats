#!/usr/bin/env bats
# `listen`, against a mock client.

load helpers
load servers

teardown() {
	kill_server
	cat server.log 2>/dev/null || true
}

@test "listen takes protocols 1, 2 and 3, by TCP and by UDP" {
	start_listen
	for protocol in 1 2 3; do
		client --protocol $protocol --run $protocol &
		clients+=($!)
		client --protocol $protocol --run 1$protocol --udp &
		clients+=($!)
	done
	for pid in "${clients[@]}"; do wait "$pid"; done
	stop_server
	[ "$(all_marks)" = "1: 2 x 3,2: 2 x 3,3: 2 x 3,11: 2 x 3,12: 2 x 3,13: 2 x 3" ]
	[ "$(find out -mindepth 1 | grep -cvE '^out/trace\.(localhost|127.0.0.1):[0-9]+\.dat$')" = 0 ]
	[ "$(grep -cE '^(Connected with .*:[0-9]+|cpus=2|pagesize=4096)$' server.log)" = 18 ]
	[ "$(grep -c '^Using TCP for live connection$' server.log)" = 3 ]
	run ! grep -P 'trace-cmd: (?!.* sends by UDP)' server.log
}

@test "a byte at a time, or a large last burst, is stored as it was sent" {
	start_listen
	for protocol in 1 2 3; do client --protocol $protocol --run $protocol --trickle --pages 1; done
	client --run 4 --pages 1000 --endings overtake
	[ "$(all_marks)" = "1: 2 x 1,2: 2 x 1,3: 2 x 1,4: 2 x 1000" ]
}

@test "listen copes with an unknown version, a newer extension and missing task names" {
	start_listen
	client --first-word=-1V9 --run 1
	client --protocol 1 --no-tasks --run 2
	client --extension 9 --run 3
	[ "$(all_marks)" = "1: 2 x 3,2: 2 x 3,3: 2 x 3" ]
}

@test "an offset survives the way" {
	start_listen
	client --date
	client --date --extension 1
	for file in out/*.dat; do trace-cmd report "$file" | grep -m1 mark: | grep ' 2.000000: '; done
}

@test "the extended ending waits for the counted bytes, and brings the clock and final names" {
	start_listen
	run -0 client --extension 1 --endings overtake --delay 1.5
	[[ $output == "receipt: 468 events, 0 lost, file '$(basename out/*.dat)'" ]]
	[ "$(all_marks)" = "0: 2 x 3" ]
	trace-cmd report out/*.dat | grep -m1 'final-7 '
	grep -aq boot out/*.dat
	grep -aq zstd out/*.dat
}

@test "pages that are counted and never come are reported at both ends" {
	start_listen
	run -1 client --extension 1 --owed 1
	[[ $output == *"trouble: only 12288 of 16384 bytes of CPU "?" arrived"* ]]
	cut_short out/*.dat 'only 12288 of 16384'
	[ "$(all_marks)" = "0: 2 x 3" ]
}

@test "UDP losses are counted exactly and shown in place, whatever comes late or twice" {
	start_listen
	run -0 client --extension 1 --udp --cpus 1 --pages 9 --order 1 2 2 5 3 6
	[[ $output == "receipt: $((4 * 78)) events, $((5 * 78)) lost,"* ]]
	run -0 trace-cmd report out/*.dat
	[ "$(grep -A1 -m2 'EVENTS DROPPED' <<<"$output" | grep -oE '[0-9]+ EVENTS|number [0-9]+' |
		paste -sd,)" = "78 EVENTS,number 78,156 EVENTS,number 390" ]
}

@test "a client that dies leaves every whole page, in a file marked as cut short" {
	start_listen
	client --endings die --fragment 100
	wait_for has_files 1
	[ "$(all_marks)" = "0: 2 x 3" ]
	cut_short out/*.dat 'the client went away'
	stop_server
}

@test "a stopped server finishes its files, and tells the client" {
	start_listen
	client --extension 1 --endings hang >said 2>&1 &
	wait_for grep -q sent said
	stop_server
	wait $! || true
	grep 'trouble: the server was stopped' said
	[ "$(all_marks)" = "0: 2 x 3" ]
	cut_short out/*.dat 'the server was stopped'
}

@test "SIGQUIT stops a server as it stops a recording" {
	start_listen
	client --endings hang >said 2>&1 &
	wait_for spooled $((6 * 4096))
	stop_server QUIT
	wait $! || true
	cut_short out/*.dat 'the server was stopped'
}

@test "when only the server's first process is killed, the file is still finished" {
	start_listen
	client --endings hang >said &
	wait_for spooled $((6 * 4096))
	kill -KILL "$SERVER"
	wait $!
	[ "$(all_marks)" = "0: 2 x 3" ]
}

@test "recover makes a file of what a killed server had received" {
	start_listen
	client --endings hang >said &
	wait_for spooled $((6 * 4096))
	kill_server
	wait $!
	has_files 0
	recover
	[ "$(all_marks)" = "0: 2 x 3" ]
	cut_short out/*.dat .
}

@test "50 clients at once are not held up by a silent one and a slow one" {
	start_listen --timeout 600
	exec {silent}<>"/dev/tcp/127.0.0.1/$PORT" {slow}<>"/dev/tcp/127.0.0.1/$PORT"
	printf -- '-1' >&$slow
	client --run 49 --trickle --pages 3 &
	client --clients 49 --extension 1 >receipts
	wait $!
	[ "$(all_marks)" = "$(seq -f '%g: 2 x 3' -s, 0 49)" ]
	printf 'V3\0' >&$slow
	[ "$(head -c 10 <&$slow)" = tracecmdV3 ]
	stop_server
	exec {silent}>&- {slow}>&-
}

@test "512 CPUs fit ulimit -n 1024" {
	start_server prlimit --nofile=1024 trace-cmd listen --bind 127.0.0.1 -p 0 --data-port 23000 -d out
	client --cpus 512 --pages 2 --extension 1
	[ "$(all_marks)" = "0: 512 x 2" ]
}

@test "what is over a limit is refused by name, and leaves nothing behind" {
	start_listen --max-cpus 8
	run -1 client --extension 1 --cpus 9
	[[ $output == *"9 CPUs are over the server's limit of 8"* ]]
	run -1 client --extension 1 --cpus 0
	[[ $output == *"cannot have 0 CPUs"* ]]
	run -1 client --extension 1 --page-size 4097
	[[ $output == *"a page cannot have 4097 bytes"* ]]
	run -1 client --raw 7fffffff
	grep 'a message claims 2147483647 bytes' server.log
	run -1 client --padding $((65 << 20))
	grep 'the metadata is over the limit of 64 MiB' server.log
	# In one write, since the server may hang up after the first line.
	cat <<<$'GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r' >"/dev/tcp/127.0.0.1/$PORT"
	wait_for grep 'in the handshake' server.log
	stop_server
	[ -z "$(ls -A out)" ]
}

@test "silent clients are dropped in time, and surplus ones are refused" {
	# The timeout must outlast the two seconds that the server waits for its one client to end.
	start_listen --max-clients 1 --timeout 5 --max-idle 1
	exec {first}<>"/dev/tcp/127.0.0.1/$PORT" {second}<>"/dev/tcp/127.0.0.1/$PORT"
	[ "$(cat <&$second)" = "" ]
	[ "$(cat <&$first)" = tracecmd ]
	grep 'refused a client: 1 are connected' server.log
	grep 'in the handshake: the other end was silent for 5 s' server.log
	wait_for client --endings hang
	cut_short out/*.dat 'the client was silent for 1 s'
}

@test "--max-size ends a recording and keeps what fits, before or after the client's ending" {
	start_listen --max-size 1
	for ending in close overtake; do
		run -1 client --extension 1 --cpus 1 --pages 300 --endings $ending --delay 0.2
		[[ $output == *"trouble: the server takes at most 1 MiB"* ]]
	done
	[ "$(all_marks)" = "0: 1 x 256,0: 1 x 256" ]
	stop_server
}

@test "too little free space refuses a recording, and the server ends with a failure" {
	start_listen --min-free 4000000000
	run -1 client --extension 1
	[[ $output == *"trouble: the server's disk has less than"* ]]
	[ -z "$(ls -A out)" ]
	if stop_server; then false; fi
}

@test "-o and -l name the files and the log, and --debug adds the protocol" {
	trace-cmd listen --bind 127.0.0.1 -p 0 -o stem -l log --debug >said 2>&1 3>&- &
	wait_for grep -qs listening log
	PORT=$(awk '{ print $NF }' log) client --protocol 2
	kill $! && wait $!
	[ "$(marks stem.*.dat)" = "0: 2 x 3" ]
	grep 'protocol 2, extension 0' log
	[ ! -s said ]
}

@test "listen explains a wrong command line" {
	run ! trace-cmd listen
	[[ $output == *"listen needs a port"* ]]
	run ! trace-cmd listen -p 70000
	[[ $output == *"from 0 to 65535"* ]]
	run ! trace-cmd listen --bind 127.0.0.1 -p 0 -d absent
	[[ $output == *absent* ]]
	start_listen
	run ! trace-cmd listen --bind 127.0.0.1 -p "$PORT"
	[[ $output == *"cannot listen on 127.0.0.1 port $PORT: Address already in use"* ]]
}

#!/usr/bin/env bats
# What the servers refuse, and what powers they keep. tests/guest/server-defaults.sh has the rest.

load helpers
load servers
load stand-in

teardown() {
	kill_server
	cat server.log 2>/dev/null || true
}

start_agent() {
	stand_in
	start_server trace-cmd agent -N 127.0.0.1 --bind 127.0.0.1 -p 0
}

# ask WORD...: prints the reason with which the agent refuses a requester of ours.
ask() {
	PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$MOCK python3 - "$PORT" "$@" <<-'END'
		import socket, sys, wire
		words = wire.be32(len(sys.argv) - 2) + b"".join(word.encode() + b"\0" for word in sys.argv[2:])
		terms = b"tcxt" + wire.be32(1, 0) + bytes(8) + wire.be32(7) + b"\0\0"
		control = wire.Control(socket.create_connection(("127.0.0.1", int(sys.argv[1]))), 3)
		control.send("TRACE_REQ", bytes(16), wire.be32(0, len(words)) + words + wire.be32(0x7463, len(terms)) + terms)
		name, fixed, rest = control.receive()
		print((fixed + rest)[32:].decode().split("\0")[1])
	END
}

@test "an agent opens no file that a requester names" {
	echo 'a secret line' >secret.probes
	start_agent
	for probe in secret.probes "-x $PWD/secret.probes main" '-k secret.probes f' '-m ./secret.probes f'; do
		run ! trace-cmd record -A "vm@127.0.0.1:$PORT" --probe "$probe" true
		[[ $output == *"the agent says: an agent opens no file"* && $output != *"secret line"* ]]
	done
}

@test "an agent tells a requester which option it cannot take" {
	start_agent
	[[ $(ask --no-such-option) == *"has no option --no-such-option"* ]]
	[[ $(ask -e) == *"-e needs a value"* ]]
	[[ $(ask --verbose=loud) == *"--verbose needs"* ]]
	[[ $(ask --help) == *help* ]]
	run ! grep usage: server.log
}

@test "--allow takes networks, addresses and names, and names what it cannot read" {
	stand_in
	for peers in 127.0.0.0/31 127.0.0.1 'ANY' $'10.0.0.0/8, 127.0.0.1\r'; do
		start_server trace-cmd agent -N 127.0.0.9 --allow "$peers" --bind 127.0.0.1 -p 0
		[[ $(ask -o x) == *"takes no -o"* ]]
		kill_server
	done
	start_server trace-cmd agent -N 127.0.0.9 --allow 127.0.0.2/31,::/0 --bind 127.0.0.1 -p 0
	run ! ask -o x
	grep 'refused 127.0.0.1: --allow 127.0.0.1 would let it in' server.log
	for peers in 10/8 10.0.0.0/33 ::/129 10.0.0.0/; do
		run ! trace-cmd listen --bind 127.0.0.1 -p 0 --allow "$peers"
		[[ $output == *"--allow: '$peers' is not a network"* ]]
	done
}

@test "each server tells systemd when it listens" {
	stand_in
	for server in 'listen --bind 127.0.0.1 -p 0' 'agent -N 127.0.0.1 --bind 127.0.0.1 -p 0' \
		'virt-server --channels channels'; do
		rm -f notify
		timeout 240 socat -u UNIX-RECVFROM:notify - >said 3>&- &
		local reader=$!
		wait_for test -S notify
		# shellcheck disable=SC2086
		NOTIFY_SOCKET=$PWD/notify start_server trace-cmd $server
		wait $reader
		[ "$(<said)" = READY=1 ]
		stop_server
	done
}

@test "a client that cannot count what UDP loses is named in the log" {
	start_listen
	client --udp --extension 1
	run ! grep UDP server.log
	client --udp
	grep 'sends by UDP, and pages lost on the way cannot be counted' server.log
}

@test "setup-guest -a adds only the ports that the guest lacks" {
	stand_in_virsh
	sed -i "2i [ \$1 != dumpxml ] || exec echo \"<target type='virtio' name='trace-pipe-cpu0'/>\"" bin/virsh
	run -0 trace-cmd setup-guest -a vm
	[[ $output == *trace-pipe-cpu1* && $output != *trace-pipe-cpu0* ]]
}

@test "received files are private unless --mode widens that" {
	start_listen
	client
	stop_server
	[ "$(stat -c %a out/*.dat)" = 600 ]
	rm out/*
	start_listen --mode 640
	client
	stop_server
	[ "$(stat -c %a out/*.dat)" = 640 ]
}

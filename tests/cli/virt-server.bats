#!/usr/bin/env bats
# `virt-server`, against a mock of QEMU and its guest.

load helpers
load servers
load stand-in

teardown() {
	kill_server
	cat server.log 2>/dev/null || true
}

@test "a client of the old protocol ends on idle, and no recording overwrites another" {
	start_virt_server --dom one -c 2
	guest one --endings close overtake close --delay 0.05
	wait_for has_files 3
	stop_server
	[ "$(all_marks)" = "0: 2 x 3,1: 2 x 3,2: 2 x 3" ]
	[ "$(find out -mindepth 1 | grep -cvE '^out/trace\.one:[0-9]+(\.[12])?\.dat$')" = 0 ]
	run ! grep trace-cmd: server.log
	[ ! -e channels/agent-ctl-path ]
}

@test "the extended ending waits for pages that come long after it" {
	start_virt_server --dom one -c 2
	run -0 guest one --extension 1 --endings overtake --delay 1.5
	[[ $output == "receipt: 468 events, 0 lost,"* ]]
	[ "$(all_marks)" = "0: 2 x 3" ]
}

@test "stale bytes in a FIFO or on the control port never enter a recording" {
	start_virt_server --dom one -c 2
	exec {fifo}<>channels/one/trace-path-cpu0.out
	for extension in 0 1; do
		{ printf 'tcxstart12345678' && head -c 5000 /dev/urandom; } >&$fifo
		guest one --extension $extension --run $extension --raw 000010000000000673746100
		wait_for has_files $((extension + 1))
	done
	[ "$(all_marks)" = "0: 2 x 3,1: 2 x 3" ]
}

@test "a client that dies at any point does not harm the next" {
	start_virt_server --dom one -c 2 --timeout 600
	guest one --extension 1 --fragment 100 --endings die mid-message close
	[ "$(all_marks)" = "0: 2 x 3,2: 2 x 3" ]
	cut_short out/trace.one:*[0-9][0-9].dat 'another took its place'
}

first_time() {
	trace-cmd report "$@" out/*.dat | awk '/ mark: / && !seen++ { print $(NF - 7) }'
}

@test "clock samples move a guest's times, but not a loose one that tight ones agree with" {
	start_virt_server --dom one -c 2
	guest one --extension 1 --samples 0,2000000000,10 1000000000,2005000000,5000000 2000000000,2002000000,10
	[ "$(first_time)" = 3.001000: ]
	[ "$(first_time --raw-ts)" = 1000000001: ]
	grep "times are on the host's clock mono, from 3 samples, each within 10 ns" server.log
	rm out/*.dat
	guest one --extension 1 --samples 0,2000000000,10 1000000000,2005000000,3000000 2000000000,2002000000,10
	[ "$(first_time)" = 3.005000: ]
}

@test "a jump in the offset is put at the answer that took longest" {
	start_virt_server --dom one -c 2
	guest one --extension 1 --samples 0,2000000000,10 pong,500000000,0.1 pong,1500000000,3 \
		1400000000,2000000000,10 pong,2500000000,0.1 3000000000,7000000000,10
	[ "$(first_time)" = 3.000000: ]
	trace-cmd dump --options out/*.dat | grep '7000000000 1 0 1500000000'
	trace-cmd dump --options out/*.dat | grep -A1 SHIFT_BOUND | grep '^50000000[0-9][0-9] '
}

@test "a jump in the offset that cannot be placed is part of the bound" {
	start_virt_server --dom one -c 2
	guest one --extension 1 --samples 0,2000000000,10 2000000000,7000000000,10
	grep -E "each within 5[0-9]{9} ns" server.log
}

@test "a guest keeps its own times with -C none, or when the host's clock is of another kind" {
	start_virt_server --dom one -c 2 -C none
	guest one --extension 1 --samples 0,2000000000,10
	[ "$(first_time)" = 1.000000: ]
	stop_server
	rm out/*.dat
	stand_in
	echo 'local [counter]' >tracing/trace_clock
	start_server trace-cmd virt-server --channels channels -d out
	guest one --extension 1 --samples 0,2000000000,10
	[ "$(first_time)" = 1.000000: ]
	grep "the guest's clock boot cannot be moved to the host's clock counter" server.log
}

@test "a guest's FIFOs take one descriptor each where those are short" {
	start_server prlimit --nofile=200 trace-cmd virt-server --channels channels --dom big -c 100 -d out
	guest big --cpus 100 --pages 2 --extension 1 --endings close close
	has_files 2
}

@test "eight guests record at once" {
	for n in {0..7}; do domains+=(--dom "guest$n" -c 4); done
	start_virt_server "${domains[@]}"
	for n in {0..7}; do
		guest "guest$n" --run "$n" --cpus 4 --pages 40 --extension $((n % 2)) &
		guests+=($!)
	done
	for pid in "${guests[@]}"; do wait "$pid"; done
	wait_for has_files 8
	for n in {0..7}; do [ "$(marks out/trace.guest"$n":*.dat)" = "$n: 4 x 40" ]; done
}

@test "a guest's name is never a path" {
	start_virt_server --dom 'a b$' -c 2
	run -1 guest ../out --extension 1
	[[ $output == *"'../out' cannot be a guest's name"* ]]
	guest 'a b$' --extension 1
	[[ $(ls out) =~ ^trace\.a_b_:[0-9]+\.dat$ ]]
}

@test "a guest without a name or without FIFOs is told so" {
	start_virt_server --dom one -c 1
	run -1 guest process=x --extension 1
	[[ $output == *"start QEMU with -name NAME"* ]]
	run -1 guest guest=one,debug-threads=on --extension 1
	[[ $output == *"cannot open the FIFO "*"/one/trace-path-cpu1.out"* ]]
	grep -F "'virt-server --dom one -c 2' makes the FIFOs" server.log
}

@test "two guests of one name do not share the FIFOs" {
	start_virt_server --dom one -c 2
	guest one --endings hang >said &
	wait_for grep -q sent said
	run -1 guest one --extension 1
	[[ $output == *"another guest named 'one' is recording"* ]]
	stop_server
	wait $!
	[ "$(all_marks)" = "0: 2 x 3" ]
}

@test "a second server is refused, and a dead one's socket is replaced" {
	start_virt_server
	run ! trace-cmd virt-server --channels channels
	[[ $output == *"another virt-server is listening"* ]]
	kill -KILL "$SERVER" && wait "$SERVER" || true
	start_virt_server --dom one -c 2
	guest one --extension 1
}

@test "-D detaches, and leaves its pid in the folder" {
	mkdir out
	trace-cmd virt-server --channels channels --dom one -c 2 -C mono -d out -D -l server.log 3>&-
	wait_for test -s channels/virt-server.pid
	SERVER=$(<channels/virt-server.pid)
	guest one --extension 1
	kill "$SERVER"
	wait_for test ! -e channels/virt-server.pid
	[ "$(all_marks)" = "0: 2 x 3" ]
}

@test "--dom makes the folder and FIFOs with the mode and group asked for" {
	trace-cmd virt-server --channels a/b --dom one -m 750 -g "$(id -gn)" -c 2 --print qemu
	[ "$(stat -c '%a %g' a/b a/b/one | paste -sd,)" = "710 $(id -g),750 $(id -g)" ]
	[ "$(find a/b/one -type p -perm 660 -printf '%f\n' | sort | paste -sd,)" = \
		trace-path-cpu0.in,trace-path-cpu0.out,trace-path-cpu1.in,trace-path-cpu1.out ]
	run ! trace-cmd virt-server --channels a/b -c 2
	[[ $output == *"-c needs a --dom before it"* ]]
	mkdir -m 755 mine
	trace-cmd virt-server --channels mine --dom one -c 1 --print qemu
	[ "$(stat -c %a mine)" = 755 ]
	ln -s b a/link
	run ! trace-cmd virt-server --channels a/link
	[[ $output == *"cannot open the folder a/link"* ]]
}

@test "QEMU accepts the printed arguments, for 40 CPUs and an awkward name" {
	need /usr/bin/qemu-system-x86_64
	local arguments
	eval "arguments=($(trace-cmd virt-server --channels channels --dom 'a b,c' -c 40 --print qemu))"
	run -0 qemu-system-x86_64 -accel tcg -nodefaults -display none -S -monitor stdio \
		"${arguments[@]}" <<<$'info name\ninfo qtree\nquit'
	[[ $output == *"a b,c"* ]]
	[ "$(grep -cE 'name = "(trace-path-cpu[0-9]+|agent-ctl-path)"' <<<"$output")" = 41 ]
}

@test "QEMU is told to reconnect in the words of its release" {
	mkdir bin
	for pair in 9.1.3:reconnect=1 9.2.0:reconnect-ms=1000 10.2.0:reconnect-ms=1000; do
		printf '#!/bin/sh\necho QEMU emulator version %s\n' "${pair%:*}" >"bin/qemu-system-$(uname -m)"
		chmod +x bin/*
		PATH=$PWD/bin:$PATH trace-cmd virt-server --channels channels --dom one -c 2 --print qemu >printed
		[ "$(grep -c ",${pair#*:}$" printed)" = 3 ]
	done
}

@test "the printed XML fits libvirt's schema" {
	need /usr/share/libvirt/schemas/domain.rng /usr/bin/xmllint
	{
		echo "<domain type='qemu'><name>x</name><memory>1</memory><os><type>hvm</type></os><devices>"
		trace-cmd virt-server --channels channels --dom "it's" -c 2 --print libvirt
		echo '</devices></domain>'
	} >domain.xml
	xmllint --noout --relaxng /usr/share/libvirt/schemas/domain.rng domain.xml
	[ "$(xmllint --xpath 'string(//channel[3]/source/@path)' domain.xml)" = \
		"$(pwd -P)/channels/it's/trace-path-cpu1" ]
}

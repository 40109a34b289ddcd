#!/usr/bin/env bats
# `record --virt` in real guests, into `virt-server`.

load helpers
load servers

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir shared
	PORTS=$(trace-cmd virt-server --channels channels --dom vm -c 2 --print qemu)
	start_virt_server
}

teardown() {
	kill_server
	[[ ! -s qemu.pid ]] || kill "$(<qemu.pid)"
	tail -n 30 server.log guest.log 2>/dev/null || true
}

# boot KERNEL COMMANDS, in which `record` records markers.
boot() {
	"$ROOT/tests/guest/boot" -k "$1" -w shared -p qemu.pid -q "$PORTS" \
		"set -ex; RECORD='trace-cmd record --virt -b 512 -e ftrace:print'; $2" >guest.log 2>&1 3>&-
}

# The report of the guest's Nth recording, from 0.
report() {
	local files=(out/trace.vm:*[0-9][0-9].dat)
	local file=${files[0]}
	(($1 == 0)) || file=${file%.dat}.$1.dat
	trace-cmd report "$file" 2>&1 || true
}

# shellcheck disable=SC2016
check_markers() {
	boot "$1" '
		strace -f -y -o /mnt/calls -e trace=splice --seccomp-bpf $RECORD -e signal:signal_generate -C boot markers write -n 3000
		rm /dev/virtio-ports/*
		$RECORD -b 8 -s 200000 markers write -n 20000 2>/mnt/said >&2'
	stop_server
	report 0 | markers check -C 2 -n 3000
	report 0 | grep -m1 ' markers-[0-9]'
	grep -m1 -E 'splice\([0-9]+<pipe:[^>]*>, NULL, [0-9]+</dev/vport' shared/calls
	[[ $(report 1 | markers check -C 2 -n 20000 -l) =~ ^received\ ([0-9]+)\ missing\ ([1-9][0-9]*)$ ]]
	((BASH_REMATCH[1] + BASH_REMATCH[2] == 40000))
	tr -d , <shared/said | grep -E "(^| )${BASH_REMATCH[1]} events.* ${BASH_REMATCH[2]} lost"
}

@test "6.1: markers leave by splice and arrive once and in order, or are counted as lost" {
	check_markers 6.1
}

# bats test_tags=matrix
@test "${KERNEL:-6.12}: markers leave by splice and arrive once and in order, or are counted as lost" {
	check_markers "${KERNEL:-6.12}"
}

# shellcheck disable=SC2016
@test "a killed or refused client harms no later recording, and a guest that loses power keeps what it sent" {
	stop_server
	start_virt_server --max-size 3
	boot 6.12 '
		setsid $RECORD sh -c "markers write -n 5000; kill -KILL 0" || true
		until $RECORD markers write -n 700; do sleep 0.2; done
		if $RECORD -b 8192  markers write -n 0; then exit 1; fi
		$RECORD -b 4096 sh -c "markers write -n 20000; touch /mnt/written; exec sleep 600"' &
	wait_for test -e shared/written
	wait_for spooled $((100 * 4096))
	kill -KILL "$(<qemu.pid)"
	rm qemu.pid
	wait $! || true
	wait_for has_files 4
	report 0 | grep 'cut short.*another took its place'
	report 1 | markers check -C 2 -n 700
	grep 'the server says: the server takes at most 3 MiB' guest.log
	report 3 | grep 'cut short.*the client went away'
	[[ $(report 3 | markers check -C 2) =~ ^received\ [0-9]{4,}\ missing\ 0$ ]]
}

# shellcheck disable=SC2016
@test "when the server is killed, the guest's recording ends and recover keeps what had arrived" {
	boot 6.12 '
		dump-tracefs >before
		if $RECORD markers write -n 0; then exit 1; fi
		dump-tracefs | diff before -
		if $RECORD true; then exit 1; fi' &
	wait_for spooled $((100 * 4096))
	kill_server
	wait $!
	grep 'virt-server: the server went away' guest.log
	grep "Start 'trace-cmd virt-server' on the host" guest.log
	recover
	[[ $(report 0 | markers check -C 2 -l) =~ ^received\ [0-9]{4,}\  ]]
}

@test "a guest's samples and user stacks reach the host with their names" {
	boot 6.12 "trace-cmd record --virt --sample 199 --user-stacks -F $BUILD/tests/stacks/chain-nofp 50 work nap"
	stop_server
	trace-cmd export --format folded --weight wall out/trace.vm:*.dat >stacks
	grep ';main;outer;middle;heavy ' stacks
	grep ';main;nap;.*;do_nanosleep;' stacks
}

tell_qemu() {
	socat -t 1 - UNIX-CONNECT:monitor <<<"$1" >/dev/null
}

# bats test_tags=slow
@test "a guest that has no events is followed through a pause, and leaves its file when it hangs" {
	local resumed hung shown
	need /usr/bin/socat
	PORTS+=' -monitor unix:monitor,server=on,wait=off'
	# shellcheck disable=SC2016
	ICOUNT='' boot 6.12 '$RECORD sh -c "cd /mnt; echo one >/sys/kernel/tracing/trace_marker; : >first
		until [ -e go ]; do sleep 0.1; done; echo two >/sys/kernel/tracing/trace_marker; : >second; exec sleep 600"' &
	wait_for test -e shared/first
	# The pause falls between two pings.
	sleep 4.5
	tell_qemu stop
	sleep 2
	resumed=$(python3 -c 'import time; print(time.monotonic())')
	touch shared/go
	tell_qemu cont
	wait_for test -e shared/second
	sleep 5
	tell_qemu stop
	hung=$SECONDS
	wait_for grep -q 'so far' server.log
	shown=$(report 0 | sed -nE 's/.* ([0-9.]+): .*: two$/\1/p')
	echo "# resumed at $resumed, marker at $shown; the file took $((SECONDS - hung)) s" >&3
	awk "BEGIN { exit !($shown > $resumed - 0.1) }"
}

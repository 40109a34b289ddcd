# shellcheck shell=bash
# kernels: 6.12
# `record -N` over its other transports, and when the server fails.

# shellcheck source=tests/guest/listener.bash
source "${BASH_SOURCE[0]%/*}/listener.bash"

test_each_instance_becomes_a_file_by_vsock() {
	modprobe vsock_loopback
	start_listener trace-cmd -V -p 7000
	trace-cmd record -V 1:7000 --file-version 6 -b 512 -e ftrace:print -B second -b 512 -e ftrace:print \
		sh -c 'markers write -n 100; markers write -n 200 -B second'
	for file in out/trace.V1:*.dat; do trace-cmd report "$file" | markers check; done | sort >counts
	expect_equal "$(<counts)" $'received 200 missing 0\nreceived 400 missing 0'
}

# shellcheck disable=SC2016
test_udp_losses_are_counted_exactly() {
	modprobe sch_netem
	start_listener trace-cmd -p 7000
	# The last pages get through, so that every loss has a page to be marked on.
	said=$(trace-cmd record -N '[::1]:7000' --udp -b 512 -e ftrace:print --file-version 6 sh -c '
		tc qdisc add dev lo root netem loss 20%
		markers write -n 5000
		tc qdisc del dev lo root
		for cpu in 0 1; do taskset -c $cpu echo end >"$TRACING/trace_marker"; done' 2>&1)
	expect_match "$(trace-cmd report --stat out/*.dat)" 'overrun: 0.*overrun: 0'
	expect_accounted 10000 "$(check_file trace-cmd -n 5000 -l)" "$said" 2
}

test_a_vanished_server_ends_the_recording() {
	dump-tracefs >before
	start_listener trace-cmd -p 7000
	expect_failure 'localhost:7000: the server went away|cannot .* CPU' \
		trace-cmd record -N 7000 -t -e ftrace:print sh -c "kill -KILL -$LISTENER; exec sleep 600"
	dump-tracefs | diff before -
}

# shellcheck disable=SC2016
test_a_full_disk_at_the_server_is_reported_at_both_ends() {
	mkdir out
	mount -t tmpfs -o size=64m small out
	start_listener trace-cmd -p 7000 --min-free 0
	expect_failure 'the server says: .*No space left' trace-cmd record -N 7000 -t -b 8192 \
		-e ftrace:print sh -c 'head -c $(($(stat -f -c %a out) * 4096 - 99999)) /dev/zero >out/filler
			exec markers write -n 0'
	if stop_listener; then fail 'the server ended with success'; fi
	rm out/filler
	compgen -G 'out/*.dat' || trace-cmd recover out/*.spool-* || true
	expect_match "$({ trace-cmd report out/*.dat || true; } | markers check)" '^received [1-9]'
	umount out
}

test_a_daemon_leaves_its_pid() {
	trace-cmd listen -p 7000 -D
	wait_for test -s /var/run/trace-cmd-net.pid
	is_listening
	kill "$(</var/run/trace-cmd-net.pid)"
	wait_for test ! -e /var/run/trace-cmd-net.pid
}

test_a_missing_server_or_port_is_explained() {
	expect_failure "Connection refused.*Start 'trace-cmd listen -p 7000'" \
		trace-cmd record -N 7000 -e ftrace:print true
	expect_failure 'Cannot open /dev/virtio-ports/agent-ctl-path.*--print qemu' \
		trace-cmd record --virt -e ftrace:print true
}

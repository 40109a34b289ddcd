# shellcheck shell=bash
# kernels: 6.12
# Whom the servers let in, and what they keep safe, when no option says otherwise.

# shellcheck source=tests/guest/listener.bash
source "$ROOT/tests/guest/listener.bash"

NOBODY=65534
QUIET=(-b 64 -e signal:signal_generate)

# is_greeted ADDRESS: this guest takes that address itself, and so connects from it.
is_greeted() {
	local greeting=''
	ip address replace "$1" dev lo
	read -r -N 8 -t 60 greeting <"/dev/tcp/$1/7000" || true
	ip address delete "$1" dev lo 2>/dev/null
	[[ $greeting == tracecmd ]]
}

test_listen_lets_in_only_local_networks_and_those_of_allow() {
	local address
	start_listener trace-cmd -p 7000
	! is_greeted 192.0.2.1 || fail 'a public address was let in by default'
	expect_match "$(<listener.log)" 'refused 192.0.2.1: --allow'
	stop_listener
	start_listener trace-cmd -p 7000 --allow 198.51.100.0/25,2001:db8:1::/48
	for address in 127.0.0.2 10.1.2.3 172.31.0.1 192.168.9.9 169.254.1.1 fd00::1 \
		198.51.100.127 2001:db8:1::1; do
		is_greeted "$address" || fail "$address was refused"
	done
	for address in 192.0.2.1 172.32.0.1 198.51.100.128 2001:db8:2::1; do
		! is_greeted "$address" || fail "$address was let in"
	done
}

free_percent() {
	echo $(($(stat -f -c '100 * %a / %b' out)))
}

test_listen_leaves_a_tenth_of_the_disk() {
	mkdir out
	mount -t tmpfs -o size=400m small out
	start_listener trace-cmd -p 7000
	fallocate -l 345m out/filler
	expect_failure 'the server says: .*less than 40 MiB free, a tenth' \
		trace-cmd record -N 7000 -t -b 4096 -e ftrace:print markers write -n 0
	expect_match "$({ trace-cmd report --first-event out/*.dat 2>&1 || true; })" 'First event'
	(($(free_percent) >= 9))
	fallocate -l 362m out/filler
	expect_failure 'the server says: .*a tenth' trace-cmd record -N 7000 -t "${QUIET[@]}" true
	stop_listener || true
	umount out
}

# Prints what /proc says of the process that takes a recording's pages.
worker_status() {
	trace-cmd record -N 7000 -t "${QUIET[@]}" \
		sh -c "cat /proc/\$(pgrep -n -P $LISTENER)/status" | tr -s '\t\n' '  '
}

test_a_clients_process_has_none_of_roots_powers() {
	mkdir -m 755 out
	start_listener trace-cmd -p 7000
	expect_match "$(worker_status)" 'Uid: 0 .*CapPrm: 0+ CapEff: 0+ .*NoNewPrivs: 1'
	stop_listener
	rm out/*

	# Only CAP_DAC_OVERRIDE lets this user write in root's folder.
	SUDO_UID=$NOBODY SUDO_GID=$NOBODY start_listener trace-cmd -p 7000
	expect_match "$(worker_status)" "Uid: ($NOBODY ){4}Gid: ($NOBODY ){4}.*CapPrm: 0+2 "
	stop_listener
	expect_equal "$(stat -c %u out/*.dat)" $NOBODY 'the owner under sudo'
	rm out/*

	chown 1234:1234 out
	start_listener trace-cmd -p 7000 --as-owner
	expect_match "$(worker_status)" 'Uid: (1234 ){4}Gid: (1234 ){4}.*Groups: NS.*CapPrm: 0+ '
	stop_listener
	expect_equal "$(stat -c %u out/*.dat)" 1234 'the owner with --as-owner'
}

start_agent() {
	modprobe vsock_loopback
	setsid trace-cmd agent "$@" >agent.log 2>&1 &
	AGENT=$!
	trap 'kill -KILL -- -$AGENT 2>/dev/null || true; cat agent.log' EXIT
	wait_for grep -q listening agent.log
}

# With no vsock device, the loopback also takes what is sent to the host's CID, 2.
test_the_agent_refuses_this_guests_own_users() {
	local cid
	start_agent -p 7010
	for cid in 1 2; do
		expect_failure 'vm: ' trace-cmd record -A "vm@$cid:7010" "${QUIET[@]}" touch ran
	done
	[[ ! -e ran ]]
	expect_match "$(<agent.log)" 'refused V1: --allow 1 would'
}

test_the_agent_puts_back_what_k_would_keep() {
	local keep
	start_agent -N 127.0.0.1 --bind 127.0.0.1 -p 7011
	trace-cmd record -A vm@127.0.0.1:7011 "${QUIET[@]}" true
	dump-tracefs >before
	for keep in -k -K; do
		trace-cmd record -A vm@127.0.0.1:7011 "${QUIET[@]}" -f 'sig == 9' -C mono "$keep" -D true
		wait_for agent_is_idle
		dump-tracefs | diff before -
		expect_equal "$(</proc/sys/kernel/ftrace_enabled)" 1 ftrace_enabled
	done
}

agent_is_idle() {
	! pgrep -P "$AGENT"
}

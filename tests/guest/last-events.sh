# shellcheck shell=bash
# kernels: 6.12
# A lone event reaches the other machine's disk while the recording goes on, long before its page
# is full. On a guest whose clock counts instructions, FLUSH_LIMIT_MS=250 also checks how soon.

# shellcheck source=tests/guest/listener.bash
source "${BASH_SOURCE[0]%/*}/listener.bash"

RECORD=(trace-cmd record --notimeout)

# expect_prompt_markers FOLDER: RECORDER is starting, and its pages go to a spool in FOLDER.
expect_prompt_markers() {
	local n since took
	wait_for grep -qs Ctrl said
	for n in 1 2 3 4 5; do
		sleep "0.${n}3"
		since=${EPOCHREALTIME/./}
		echo "lone marker $n" >"$TRACING/trace_marker"
		until grep -rqsF "lone marker $n" "$1"/*.spool-*; do
			took=$(((${EPOCHREALTIME/./} - since) / 1000))
			((took < ${FLUSH_LIMIT_MS:-60000})) || fail "marker $n has not arrived after $took ms"
			sleep 0.01
		done
	done
	kill "$RECORDER"
	wait "$RECORDER"
}

test_a_lone_event_reaches_a_listener() {
	start_listener trace-cmd -p 7000
	"${RECORD[@]}" -N 127.0.0.1:7000 -b 64 -e ftrace:print >said &
	RECORDER=$!
	expect_prompt_markers out
}

test_a_lone_event_of_an_agent_reaches_its_requester() {
	setsid stdbuf -oL trace-cmd agent -N 127.0.0.1 --bind 127.0.0.1 --notimeout >agent.log 2>&1 &
	AGENT=$!
	trap 'kill -KILL -- -$AGENT 2>/dev/null || true; cat agent.log' EXIT
	wait_for grep -q listening agent.log
	"${RECORD[@]}" -A vm@127.0.0.1 -b 64 -e ftrace:print >said &
	RECORDER=$!
	expect_prompt_markers .
}

has_three_pages() {
	[[ $(find out -path 'out/trace.vm:*.spool-*' -size $((3 * 4096))c) ]]
}

host_is_at_rest() {
	! compgen -G 'out/trace-host.*.spool-*' && ! compgen -G "$TRACING/instances/*-host"
}

# To the server, a guest that has rebooted is as silent as this stopped mock.
test_the_host_is_not_recorded_for_ever_beside_a_silent_guest() {
	mkdir out
	setsid trace-cmd virt-server --channels channels --dom vm -c 2 -d out --record-host --timeout 8 >log 2>&1 &
	SERVER=$!
	trap 'kill -KILL -- -$SERVER $CLIENT 2>/dev/null || true; cat log' EXIT
	wait_for grep -q '^listening' log
	"$ROOT/tests/mock/client" --virt channels -name vm --extension 1 --samples pong,0,2 pong,0,2 pong,0,2 &
	CLIENT=$!
	wait_for has_three_pages
	kill -STOP "$CLIENT"
	wait_for grep -q 'the host is not recorded until vm goes on' log
	wait_for host_is_at_rest
	trace-cmd report out/trace-host.vm:*.dat | grep -m1 sched_switch
	kill -CONT "$CLIENT"
	wait "$CLIENT"
	wait_for grep -q 'lost, .* in out/trace-host.vm:.*\.1\.dat' log
	trace-cmd report out/trace-host.vm:*.1.dat | grep -m1 sched_switch
	expect_equal "$(trace-cmd report out/trace.vm:*.dat | grep -c ' mark: ')" 468
}

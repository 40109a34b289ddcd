#!/usr/bin/env bats
# A guest that has the printed ports does not depend on `virt-server`.

load helpers
load servers

teardown() {
	kill_server
	[[ ! -s qemu.pid ]] || kill "$(<qemu.pid)"
	tail -n 30 server.log guest.log 2>/dev/null || true
}

# shellcheck disable=SC2016
@test "a guest starts with no server and no channels, and records whenever a server runs" {
	local ports
	ports=$(trace-cmd virt-server --channels channels --dom vm -c 2 --print qemu)
	rm -r channels
	mkdir shared
	"$ROOT/tests/guest/boot" -w shared -p qemu.pid -q "$ports" 'set -ex
		RECORD="trace-cmd record --virt -b 512 -e ftrace:print"
		if $RECORD true; then exit 1; fi
		for round in 1 2; do
			touch /mnt/wants-$round
			until [[ -e /mnt/up-$round ]]; do sleep 0.1; done
			$RECORD markers write -n ${round}00
		done' >guest.log 2>&1 3>&- &
	local guest=$!
	for round in 1 2; do
		wait_for test -e shared/wants-$round
		kill_server
		start_virt_server -o "round$round"
		touch shared/up-$round
	done
	wait $guest
	grep "Start 'trace-cmd virt-server' on the host" guest.log
	for round in 1 2; do trace-cmd report out/round$round.vm:*.dat | markers check -C 2 -n ${round}00; done
}

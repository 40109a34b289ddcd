#!/usr/bin/env bats
# A guest that has the printed ports does not depend on `virt-server`, nor its recording on an orderly end.

load helpers
load servers

teardown() {
	kill_server
	[[ ! -s qemu.pid ]] || kill "$(<qemu.pid)"
	tail -n 30 server.log guest.log 2>/dev/null || true
}

check_rebooted() {
	cut_short out/round2.vm:*.1.dat "$1"
	trace-cmd report out/round2.vm:*.1.dat | markers check -C 2 -n 300
}

# shellcheck disable=SC2016
@test "a guest starts with no server and no channels, records whenever a server runs, and leaves its file at a reboot" {
	local ports
	ports=$(trace-cmd virt-server --channels channels --dom vm -c 2 --print qemu)
	rm -r channels
	mkdir shared
	"$ROOT/tests/guest/boot" -w shared -p qemu.pid -q "$ports -action reboot=reset" 'set -ex
		RECORD="trace-cmd record --virt -b 512 -e ftrace:print"
		if [[ -e /mnt/rebooting ]]; then
			until [[ -e /mnt/seen ]]; do sleep 0.1; done
			exec $RECORD markers write -n 400
		fi
		if $RECORD true; then exit 1; fi
		for round in 1 2; do
			touch /mnt/wants-$round
			until [[ -e /mnt/up-$round ]]; do sleep 0.1; done
			$RECORD markers write -n ${round}00
		done
		$RECORD sh -c "markers write -n 300; sleep 2; touch /mnt/rebooting; echo b >/proc/sysrq-trigger"' >guest.log 2>&1 3>&- &
	local guest=$!
	for round in 1 2; do
		wait_for test -e shared/wants-$round
		kill_server
		start_virt_server -o "round$round"
		touch shared/up-$round
	done
	wait_for test -e shared/rebooting
	wait_for has_files 3
	check_rebooted 'fell silent'
	touch shared/seen
	wait $guest
	check_rebooted 'another took its place'
	trace-cmd report out/round2.vm:*.2.dat | markers check -C 2 -n 400
	grep "Start 'trace-cmd virt-server' on the host" guest.log
	for round in 1 2; do trace-cmd report out/round$round.vm:*[0-9][0-9].dat | markers check -C 2 -n ${round}00; done
}

#!/usr/bin/env bats
# Two real guests, booted apart and joined by sockets. One acts as the host of the other: it relays
# its ports to virt-server's socket and FIFOs, as QEMU would, and is known the way libvirt knows one.
# It then records the other through an agent, with a network between them and the pages in FIFOs.

load helpers
load servers

teardown() {
	for pid_file in *.pid; do [[ ! -s $pid_file ]] || kill "$(<"$pid_file")"; done
	tail -n 30 ./*.log 2>/dev/null || true
}

# boot ROLE SOCKET_OPTIONS
boot() {
	local ports='-device virtio-serial-pci' name
	for name in agent-ctl-path trace-{path,pipe}-cpu{0,1} talk; do
		ports+=" -chardev socket,id=$name,path=$name$2 -device virtserialport,chardev=$name,name=$name"
	done
	ports+=" -netdev stream,id=net,addr.type=unix,addr.path=net${2%,wait=off}"
	ports+=" -device virtio-net-pci,netdev=net,mac=02:00:00:00:00:0${#1},romfile="
	# Clocks that count instructions would run at unrelated, changing rates.
	ICOUNT='' "$ROOT/tests/guest/boot" -w shared -p "$1.pid" -q "$ports" \
		"$ROOT/tests/mock/two-machines $1" >"$1.log" 2>&1 3>&-
}

# Prints the messages seen, those shown as received before they were sent, and the clock error in
# microseconds: half the difference between the quickest message in each direction.
judge() {
	"$1" report -t -i shared/host.dat -i "$2" | awk '
	$(NF - 2) == "message" {
		match($0, /[0-9]+\.[0-9]+: /)
		time[$NF, $(NF - 1)] = substr($0, RSTART, RLENGTH - 2)
		early += $NF == "received" && !(("sent", $(NF - 1)) in time)
	}
	END {
		for (n = 0; ("sent", n) in time && ("received", n) in time; n++) {
			took = time["received", n] - time["sent", n]
			if (n < 2 || took < quickest[n % 2])
				quickest[n % 2] = took
		}
		printf "%d %d %.0f\n", n, early, (quickest[1] - quickest[0]) / 2 * 1e6
	}'
}

@test "of 1,000 messages between host and guest none arrives before it is sent, unless clocks are left apart" {
	need /usr/bin/socat /usr/sbin/ip
	mkdir shared
	boot host ,server=on,wait=off &
	wait_for test -S talk
	sleep 3
	boot guest ''
	wait $!

	for run in synchronised agent apart; do
		mv "shared/host-$run.dat" shared/host.dat
		read -r messages early error < <(judge trace-cmd "shared/guest-$run.dat")
		echo "# $run: $early of $messages early, clock error $error us" >&3
		((messages == 1000))
		[[ $run != apart ]] || break
		((early == 0))
		[[ ! -x $UPSTREAM ]] || [[ $(judge "$UPSTREAM" "shared/guest-$run.dat") == '1000 0 '* ]]
	done
	((early == 500))
	(($(grep -c '^clock sample' host.log) > 2))
	[ "$(grep -c "times are on the host's clock local" host.log)" = 2 ]
	sed -n "s/.*times are on/# times are on/p" host.log >&3
}

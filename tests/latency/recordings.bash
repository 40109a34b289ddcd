# shellcheck shell=bash disable=SC2016
# Sourced in a guest: each function records one load with us and a peer at once, into /mnt.
set -eE
trap 'echo "recordings.bash:$LINENO: failed: $BASH_COMMAND"' ERR
# shellcheck source=tests/environment.sh
source "${BASH_SOURCE[0]%/*}/../environment.sh"

record_perf() {
	trace-cmd record -b 8192 -o sched.dat -e sched_switch -e 'sched_wak*' \
		"$PERF" sched record -o sched.data plant-delay schedstat >sched.said
	"$PERF" sched latency -p -i sched.data >sched.perf

	# Writers of one file contend for its inode's lock.
	cp /bin/dd writer
	trace-cmd record -b 8192 -o lock.dat -e contention_begin -e contention_end \
		"$PERF" lock record -m 1024 -a -o lock.data -- \
		sh -c 'for n in 1 2 3 4; do ./writer if=/dev/zero of=shared bs=256k count=200 conv=notrunc status=none & done; wait'
	"$PERF" lock contention -t -x ';' -i lock.data 2>lock.perf
	cp ./*.dat ./*.perf ./*.said /mnt
}

record_rtla() {
	trace-cmd record -o timerlat.dat -p timerlat rtla timerlat top -q -n -d 2 >/mnt/timerlat.rtla
	cp timerlat.dat /mnt
}

await() {
	until "$@"; do sleep 0.2; done
}

# stolen NAME HOST_OPTIONS GUEST_OPTIONS: a hog on the host runs while the guest's task is periodic.
stolen() {
	# shellcheck disable=SC2086
	trace-cmd record -b 16384 -o "$1-host.dat" $2 >started &
	local recorder=$!
	await grep -qs Ctrl started
	vm "{ trace-cmd record --virt --notimeout -b 512 $3 sh -c 'plant-delay calm 1000000 & read -t 2 <>quiet; echo >up; read x <go; kill \$!';" \
		'status=$?; : <>up; echo $status >ended; } & read x <up'
	plant-delay steal
	vm 'read -t 1 <>quiet; echo >go; read status <ended; exit $status'
	kill "$recorder"
	wait "$recorder"
	rm started
	mv "$1-host.dat" /mnt/
	mv traces/trace.vm:*.dat "/mnt/$1-guest.dat"
}

record_kvm() {
	local both
	mkdir traces
	# shellcheck disable=SC2046
	vm_start $(trace-cmd virt-server --dom vm -c 1 --print qemu)
	trace-cmd virt-server -d traces --timeout 300 >server.log 2>&1 &
	await grep -qs '^listening' server.log
	vm 'mkfifo quiet up go ended'
	stolen full '--for kvm' '--for latency'
	stolen plain '-e sched -e kvm_entry -e kvm_exit' '-e sched'

	# The machine stands still while the two start and end, so that they see the same exits.
	vm_monitor stop
	mkfifo over
	trace-cmd record -b 16384 -o kvm.dat --for kvm \
		"$PERF" kvm -o kvm.data stat record -m 2048 -a -- sh -c 'touch ready; read x <over' &
	both=$!
	await test -e ready
	vm_monitor cont
	vm 'plant-delay calm 50'
	vm_monitor stop
	sleep 2
	echo >over
	wait $both
	"$PERF" kvm -i kvm.data stat report --stdio >/mnt/kvm.perf 2>&1
	cp kvm.dat /mnt
	vm_stop
}

#!/usr/bin/env bats
# A guest whose ports are all on one controller, as release 1.0.0 printed them.

load helpers
load servers

CPUS=29

teardown() {
	kill_server
	tail -n 30 server.log guest.log 2>/dev/null || true
}

# bats test_tags=slow
@test "a guest that has missed its ports' host ends is told how to define them" {
	cd "$BATS_TEST_TMPDIR"
	local cpu ports='-name guest=vm -device virtio-serial-pci,id=bus'
	ports+=' -chardev socket,id=ctl,path=channels/agent-ctl-path'
	ports+=' -device virtserialport,bus=bus.0,chardev=ctl,name=agent-ctl-path'
	for ((cpu = 0; cpu < CPUS; cpu++)); do
		ports+=" -chardev pipe,id=cpu$cpu,path=channels/vm/trace-path-cpu$cpu"
		ports+=" -device virtserialport,bus=bus.0,chardev=cpu$cpu,name=trace-path-cpu$cpu"
	done
	start_virt_server --dom vm -c $CPUS
	KERNEL_ARGUMENTS=maxcpus=1 "$ROOT/tests/guest/boot" -c $CPUS -t 300 -q "$ports" '
		dump-tracefs ftrace >before
		trace-cmd record --virt -b 64 -e ftrace:print true && exit 1
		dump-tracefs ftrace | diff before -' >guest.log 2>&1 3>&-
	grep "over 15 ports.*--print qemu.*start the guest again" guest.log
}

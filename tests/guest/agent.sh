# shellcheck shell=bash
# kernels: 6.12
# Agents over the guest's vsock loopback. The "host" traces an instance, and the agent the top buffer.

# start_agent PROGRAM OPTION...
start_agent() {
	modprobe vsock_loopback
	local allow=()
	[[ $1 != trace-cmd || -n ${HOST_ONLY:-} ]] || allow=(--allow 1)
	setsid stdbuf -oL "$1" agent "${@:2}" "${allow[@]}" >agent.log 2>&1 &
	AGENT=$!
	trap 'kill -KILL -- -$AGENT 2>/dev/null || true; cat agent.log' EXIT
	wait_for grep -q listening agent.log
}

EVENT=(-e signal:signal_generate)
# A stock agent does not say when it has begun to trace.
WRITE=(sh -c 'until grep -qx 1 /sys/kernel/tracing/events/signal/signal_generate/enable &&
	grep -qx 1 /sys/kernel/tracing/tracing_on; do sleep 0.1; done; exec markers write -n 300')

# expect_shift FILE NANOSECONDS: its times are moved by so much, to within 20 ms.
expect_shift() {
	local raw moved
	raw=$(trace-cmd report --raw-ts "$1" | grep -m1 ' marker ' | grep -oE '[0-9]+: ')
	moved=$(trace-cmd report -t "$1" | grep -m1 ' marker ' | grep -oE '[0-9.]+: ')
	moved=$((10#${moved//[^0-9]/} - ${raw%: }))
	trace-cmd dump --options "$1" | grep -q TimeShift
	echo "moved by $moved"
	((moved - $2 < 20000000 && $2 - moved < 20000000))
}

test_their_record_uses_our_agent() {
	need "$UPSTREAM"
	start_agent trace-cmd
	"$UPSTREAM" record --compression none -B host "${EVENT[@]}" -A vm@1 --nofifos "${EVENT[@]}" "${WRITE[@]}"
	"$UPSTREAM" report trace-vm.dat | markers check -n 300
	expect_shift trace-vm.dat 0
}

test_our_record_uses_their_agent() {
	need "$UPSTREAM"
	start_agent "$UPSTREAM" -p 824
	trace-cmd record --notimeout -B host "${EVENT[@]}" -A vm@1:824 "${EVENT[@]}" "${WRITE[@]}"
	"$UPSTREAM" report trace-vm.dat | markers check -n 300
	expect_shift trace-vm.dat 0
}

test_their_guest_uses_our_proxy() {
	need "$UPSTREAM"
	start_agent trace-cmd -p 828 -P 1
	"$UPSTREAM" record --compression none -B own "${EVENT[@]}" --proxy 1:828 "${EVENT[@]}" "${WRITE[@]}"
	"$UPSTREAM" report trace-1.dat | markers check -n 300
	trace-cmd dump --options trace.dat | grep -q TimeShift
}

test_our_guest_uses_their_proxy() {
	need "$UPSTREAM"
	start_agent "$UPSTREAM" -p 829 -P 1
	trace-cmd record --notimeout -B own "${EVENT[@]}" --proxy 1:829 "${EVENT[@]}" "${WRITE[@]}"
	trace-cmd report trace-1.dat | markers check -n 300
	trace-cmd dump --options trace.dat | grep -q TimeShift
}

# A process that passes for the QEMU of CID 1, and a debugfs in which its vCPUs are 0 and 8.
fake_kvm() {
	local vcpu
	(exec -a qemu-system-fake sh -c 'sleep 300; :' -name guest=vm guest-cid=1) >/dev/null 2>&1 &
	QEMU=$!
	export TRACE_CMD_KVM_DIR=$PWD/kvm
	for vcpu in 0 8; do
		mkdir -p "kvm/$QEMU-4/vcpu$vcpu"
		echo "-$((vcpu + 1))000" >"kvm/$QEMU-4/vcpu$vcpu/tsc-offset"
		echo "700$vcpu" >"kvm/$QEMU-4/vcpu$vcpu/pid"
	done
}

# tick_shifts FILE: by how much each CPU's first marker is moved.
tick_shifts() {
	local cpu raw moved
	trace-cmd report --raw-ts "$1" >raw
	trace-cmd report "$1" >moved
	for cpu in 0 1; do
		raw=$(grep -m1 " marker $cpu " raw | grep -oE '[0-9]+: ')
		moved=$(grep -m1 " marker $cpu " moved | grep -oE '[0-9]+: ')
		printf '%d ' $((${moved%: } - ${raw%: }))
	done
}

test_kvm_gives_each_cpu_its_vcpus_offset_and_thread() {
	fake_kvm
	start_agent trace-cmd -p 825
	trace-cmd record -B host -C x86-tsc "${EVENT[@]}" -A vm:825 "${EVENT[@]}" markers write -n 300
	pkill -P "$QEMU"
	trace-cmd report trace-vm.dat | markers check -n 300
	expect_equal "$(tick_shifts trace-vm.dat)" '1000 9000 '
	expect_match "$(trace-cmd dump --options trace.dat)" 'GUEST.*vm.*7000.*7008'
}

# What a user of KVM gets without asking. The second CPU has no vCPU, as if not plugged in.
test_a_kvm_guest_is_moved_to_the_hosts_tsc_in_nanoseconds() {
	local times
	fake_kvm
	rm -r kvm/*/vcpu8
	start_agent trace-cmd -p 830
	trace-cmd record -B host "${EVENT[@]}" -A vm:830 "${EVENT[@]}" markers write -n 300
	pkill -P "$QEMU"
	expect_match "$(trace-cmd dump --options trace-vm.dat)" 'TimeShift.*TSC2NSEC'
	# Both files have the signal of the command's end.
	mapfile -t times < <(trace-cmd report -t -i trace.dat -i trace-vm.dat |
		grep 'markers.* signal_generate' | grep -oE '[0-9]+\.[0-9]{9}')
	expect_equal "${#times[@]}" 2 'signals'
	((10#${times[1]/./} - 10#${times[0]/./} < 20000000))
}

test_a_proxy_records_the_host_and_moves_the_guests_times() {
	fake_kvm
	start_agent trace-cmd -p 826 -P 1
	trace-cmd record -B own -C x86-tsc "${EVENT[@]}" --proxy host@1:826 "${EVENT[@]}" \
		--tsync-interval 50 sh -c 'markers write -n 300; markers write -n 100 -B own; sleep 0.5'
	pkill -P "$QEMU"
	trace-cmd report trace-host.dat | markers check -n 300
	expect_equal "$(tick_shifts trace.dat)" '1000 9000 '
	expect_match "$(trace-cmd dump --options trace-host.dat)" 'GUEST.*7000.*7008'
	expect_match "$(<agent.log)" 'clock x86-tsc, exactly'
}

test_an_agent_that_stops_costs_neither_file_a_page() {
	start_agent trace-cmd -p 831
	expect_failure 'cut short: vm: the agent ended its recording' \
		trace-cmd record -B host "${EVENT[@]}" -A vm@1:831 "${EVENT[@]}" \
		sh -c "markers write -n 20; markers write -n 20 -B host; kill $AGENT; exec sleep 600"
	for file in trace.dat trace-vm.dat; do trace-cmd report $file 2>/dev/null | markers check -n 20; done
}

test_the_end_of_a_guests_followed_task_is_no_failure() {
	start_agent trace-cmd -p 832
	sleep 600 &
	trace-cmd record -A vm@1:832 "${EVENT[@]}" -P $! \
		sh -c "kill $!; until grep -qx 0 $TRACING/tracing_on; do sleep 0.1; done; sleep 1; touch ran"
	[[ -e ran ]]
}

# A CID that vhost has and nothing runs, like that of a paused guest.
test_a_guest_that_is_slow_to_accept_is_waited_for() {
	modprobe vhost_vsock || skip 'this kernel has no vhost_vsock'
	perl -e 'open my $vm, "+<", "/dev/vhost-vsock" or die; ioctl $vm, 0x4008af60, $cid = pack "Q", 77 or die;
		exec { $ARGV[0] } @ARGV unless fork; wait' trace-cmd record -A 77 "${EVENT[@]}" true 2>said &
	wait_for test -s said
	pkill -P $!
	wait $!
	expect_match "$(<said)" 'still waiting for 77.*stopped by a signal'
}

# Links to the FIFOs stand in for the ports that QEMU would put between.
test_pages_go_through_fifos_unless_told_not_to() {
	export TRACE_CMD_FIFO_DIR=$PWD/fifos
	trace-cmd setup-guest -c 2 vm
	exec 5<>fifos/vm/trace-pipe-cpu0.out
	sleep 600 <>fifos/vm/trace-pipe-cpu1.out >/dev/null 2>&1 &
	holder=$!
	for cpu in 0 1; do ln -s "$PWD/fifos/vm/trace-pipe-cpu$cpu.out" "/dev/virtio-ports/trace-pipe-cpu$cpu"; done
	start_agent trace-cmd -p 827
	for run in --nofifos ''; do
		echo stale >&5
		# shellcheck disable=SC2086
		trace-cmd record $run -A vm@1:827 "${EVENT[@]}" \
			sh -c 'ls -l /proc/[0-9]*/fd 2>/dev/null | grep -c cpu1.out >users; markers write -n 300'
		trace-cmd report trace-vm.dat | markers check -n 300
		expect_equal "$(<users)" "$([[ $run ]] && echo 1 || echo 3)" 'processes on a FIFO'
	done
	kill "$holder"
	rm /dev/virtio-ports/trace-pipe-cpu*
}

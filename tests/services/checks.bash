# shellcheck shell=bash disable=SC2317,SC2034
# Run by systemd in the KVM host, with `first` or `second` for the boot. Prints TAP, and stops at
# the first failure, since each check builds on those before it.
cd /run/rig || exit
# shellcheck source=tests/guest/nested.bash
source nested.bash

SERVER=trace-cmd-virt-server
FILES=/var/lib/trace-cmd-guests

check() {
	local started=$SECONDS
	(set -ex && "${@:2}") >log 2>&1
	# shellcheck disable=SC2181 # a condition would turn set -e off
	if (($? == 0)); then
		echo "ok - $1 ($((SECONDS - started)) s)"
		return
	fi
	echo "not ok - $1"
	{ tail -n 30 log && journalctl -n 40 -u 'trace-cmd-*' -u libvirtd; } | sed 's/^/# /'
	exit 1
}

main_pid() {
	systemctl show --value -p MainPID "$1"
}

# Compiling a profile is slow under emulation, so only the one that libvirt asks for is loaded.
start_libvirt() {
	apparmor_parser --replace /etc/apparmor.d/usr.sbin.libvirtd
	systemctl start libvirtd
	virsh capabilities | grep '<model>apparmor'
}

define_vm() {
	trace-cmd virt-server --dom vm -c 2 --print libvirt >channels.xml
	sed '/<devices>/r channels.xml' domain.xml >vm.xml
	virsh define vm.xml
	rm -r /run/trace-cmd-virt
}

start_vm() {
	[[ ! -e /run/trace-cmd-virt ]]
	touch /mnt/.vm-is-booting
	virsh start vm
	VM_PID=$(</run/libvirt/qemu/vm.pid)
	vm_wait
	rm /mnt/.vm-is-booting
	grep enforce "/proc/$VM_PID/attr/current"
	if vm 'trace-cmd record --virt -e sched_switch true' >said; then return 1; fi
	grep "Start 'trace-cmd virt-server' on the host" said
}

# record_after COMMAND...: no pause follows it, since a unit that has started is ready.
record_after() {
	local VM_PID file
	VM_PID=$(</run/libvirt/qemu/vm.pid)
	rm -f "$FILES"/*.dat
	"$@"
	vm "echo 'echo hello from \$1 >/sys/kernel/tracing/trace_marker' >mark;" \
		"trace-cmd record --virt -b 256 -e ftrace:print sh -c 'taskset 1 sh mark 0; taskset 2 sh mark 1'"
	file=$(echo "$FILES"/trace.vm:*.dat)
	[[ $(trace-cmd report "$file" | grep -cE '\[00([01])\].* hello from \1$') == 2 ]]
	[[ $(stat -c %a "$file") == 600 ]]
}

kill_server() {
	local old
	old=$(main_pid $SERVER)
	systemctl kill --signal=KILL $SERVER
	until [[ $(main_pid $SERVER) != @(0|"$old") ]] && systemctl is-active $SERVER; do sleep 0.5; done
}

# The process that holds the guest's control connection, and no other, is the folder's owner.
guest_is_served_without_powers() {
	local owner worker
	owner=$(stat -L -c %u $FILES)
	((owner != 0))
	worker=$(pgrep -U "$owner" -P "$(main_pid $SERVER)")
	grep -E '^CapPrm:\s0+$' "/proc/$worker/status"
	grep -E '^Seccomp:\s2$' "/proc/$worker/status"
	[[ $(stat -c %u "$FILES"/trace.vm:*.dat) == "$owner" ]]
}

restart_with_host_recording() {
	echo 'VIRT_SERVER_OPTIONS=--record-host' >/etc/default/trace-cmd
	systemctl restart $SERVER
}

# The unit must leave the server what it needs for tracefs, and for KVM's offsets in debugfs.
host_is_recorded_too() {
	local said
	record_after restart_with_host_recording
	said=$(journalctl -o cat "_SYSTEMD_INVOCATION_ID=$(systemctl show --value -p InvocationID $SERVER)")
	[[ $said == *"times are on the host's clock"*exactly* && $said != *trace-cmd:* ]]
	trace-cmd report -F kvm_exit "$FILES"/trace-host.vm:*.dat >text
	grep -m1 kvm_exit: text
	[[ -z $(ls /sys/kernel/tracing/instances) ]]
}

listen_receives() {
	systemctl start trace-cmd-listen
	trace-cmd record -N 127.0.0.1:8809 -t -e ftrace:print sh -c 'echo hello >/sys/kernel/tracing/trace_marker'
	trace-cmd report /var/lib/trace-cmd-listen/*.dat | grep hello
	grep -E '^CapBnd:\s0+$' "/proc/$(main_pid trace-cmd-listen)/status"
	if grep -E '^Uid:\s0' "/proc/$(main_pid trace-cmd-listen)/status"; then return 1; fi
}

agent_records() {
	echo 'AGENT_OPTIONS="--allow 1"' >/etc/default/trace-cmd
	systemctl start trace-cmd-agent
	trace-cmd record -A self@1 -p function -l do_sys_openat2 -r 1 --probe 'vfs_read count' cat /etc/hosts
	trace-cmd report trace-self.dat >text
	grep -m1 'cat-.* function: *do_sys_openat2' text
	grep -m1 'cat-.* vfs_read: .*count=' text
	[[ $(</sys/kernel/tracing/current_tracer) == nop && -z $(</sys/kernel/tracing/kprobe_events) ]]
	if journalctl -u trace-cmd-agent -o cat | grep '^trace-cmd:'; then return 1; fi
}

keep_definition() {
	mkdir -p /mnt/disk/etc/libvirt/qemu
	cp /etc/libvirt/qemu/vm.xml /mnt/disk/etc/libvirt/qemu/
}

mkfifo /run/vm.commands.{in,out}
exec {VM_IN}<>/run/vm.commands.in {VM_OUT}<>/run/vm.commands.out

if [[ $1 == first ]]; then
	check 'the unit of listen receives a recording, with no root' listen_receives
	check 'the unit of the agent traces functions and probes' agent_records
	check 'libvirt starts, with AppArmor' start_libvirt
	check 'libvirt takes the printed XML' define_vm
	check 'the guest starts with no server' start_vm
	check 'it records once the server has started' record_after systemctl start $SERVER
	check 'it records after the server has restarted' record_after systemctl restart $SERVER
	check 'it records after the server was killed' record_after kill_server
	check 'with --record-host the unit records the host, on the same timeline' host_is_recorded_too
	keep_definition
else
	check 'after a reboot, libvirt starts' start_libvirt
	check 'the guest starts with an empty /run' start_vm
	check 'it records once the server has started' record_after systemctl start $SERVER
fi
check "the process that reads from the guest has none of root's powers" guest_is_served_without_powers

# shellcheck shell=bash
# What the command of `nested` can call, in the KVM host. One virtual machine runs at a time.

if ! modprobe -a kvm_amd vhost_vsock || [[ ! -c /dev/kvm ]]; then
	echo 'nested: this kernel gives no KVM' >&2
	exit 125
fi

# vm_start [QEMU ARGUMENT...]: boots it with VM_CPUS CPUs, and sets VM_PID. VM_QEMU replaces the
# program, and VM_ARGUMENTS is added to the kernel's command line. A panic leaves it hanging.
vm_start() {
	rm -f /run/vm.{commands,monitor}.{in,out}
	mkfifo /run/vm.{commands,monitor}.{in,out}
	exec {VM_IN}<>/run/vm.commands.in {VM_OUT}<>/run/vm.commands.out
	touch /mnt/.vm-is-booting
	"${VM_QEMU:-qemu-system-x86_64}" -accel kvm -cpu host -smp "${VM_CPUS:-1}" -m 256 \
		-nodefaults -display none -no-hpet -serial file:/run/vm.console \
		-monitor pipe:/run/vm.monitor -kernel "$VM_KERNEL" -initrd "$VM_INITRD" \
		-append "console=ttyS0 quiet mitigations=off no_timer_check cryptomgr.notests init_on_alloc=0 ${VM_ARGUMENTS:-}" \
		-device virtio-serial-pci,id=commands -chardev pipe,id=commands,path=/run/vm.commands \
		-device virtserialport,bus=commands.0,chardev=commands,name=commands \
		"$@" </dev/null {VM_IN}>&- {VM_OUT}>&- &
	VM_PID=$!
	vm_wait
	local status=$?
	rm /mnt/.vm-is-booting
	return "$status"
}

# vm_send 'ONE LINE': starts a shell command there.
vm_send() {
	printf '%s\n' "$*" >&"$VM_IN"
}

# Prints that command's output as it comes, and returns its status.
vm_wait() {
	local line='' part
	while kill -0 "$VM_PID" 2>/dev/null; do
		if ! IFS= read -r -t 5 -u "$VM_OUT" part; then
			line+=$part
		elif [[ $line$part =~ (.*)vm-status:\ ([0-9]+)$ ]]; then
			printf %s "${BASH_REMATCH[1]}"
			return "${BASH_REMATCH[2]}"
		else
			printf '%s\n' "$line$part"
			line=''
		fi
	done
	echo 'nested: the virtual machine has ended. Its console:' >&2
	tail -n 30 /run/vm.console >&2
	return 125
}

# vm 'ONE LINE': both.
vm() {
	vm_send "$@"
	vm_wait
}

# vm_monitor COMMAND: such as stop, cont or system_reset. It does not wait for the effect.
vm_monitor() {
	printf '%s\n' "$*" >/run/vm.monitor.in
}

vm_stop() {
	kill "$VM_PID"
	wait "$VM_PID" || true
	exec {VM_IN}>&- {VM_OUT}>&-
}

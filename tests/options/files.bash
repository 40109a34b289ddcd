# shellcheck shell=bash
# For files.cases. Plugins of whoever runs them stay out.

unset TRACEEVENT_PLUGIN_DIR
export HOME=/nonexistent TRACE_CMD_TRACING_DIR=/nonexistent

# A trace with a little of everything.
mixed() {
	make-trace --compression none "$@" 'task 5 sh' 'task 6 cat' 'symbol 0x1000 outer' 'symbol 0x2000 inner' \
		'symbol 0x3000 end' 'printk 0x4000 hello' "option 5 'Linux somewhere'" 'option 9 1.2.3' \
		'0 1.000000123 5 sched_switch prev_comm=sh prev_pid=5 prev_state=1 next_comm=cat next_pid=6' \
		'0 2 6 sched_wakeup comm=sh pid=5' '1 3 6 function ip=0x2000 parent_ip=0x1000' \
		'0 4 6 sched_switch prev_comm=cat prev_pid=6 next_comm=sh next_pid=5' \
		'1 5 6 number seq=1 common_flags=8' '1 6 5 number seq=2 common_flags=16'
}

# Seven events on two CPUs, and two in an instance.
numbered() {
	make-trace "$@" '0 1 1 number seq=0' '1 1.0001 1 number seq=1' '0 1.002 1 number seq=2' \
		'1 1.5 1 number seq=3' '0 3 1 number seq=4' '1 4 1 number seq=5' '0 9 1 number seq=6'
}

# The numbers in each file, each after its instance's name if it has one.
pieces() {
	local file
	for file; do
		trace-cmd report "$file" | sed -nE 's/^ *([a-z]+:)? .* seq=/\1/p' | xargs echo "$file:"
	done
}

# The version and the compression of a file.
form() {
	head -c 24 "$1" | tr -cd '[:alnum:]'
}

# Makes a copy of tracefs, a file of symbols and a file of pages.
parts() {
	make-trace -o whole.dat --file-version 6 --cpus 1 'numbers 3'
	mkdir -p copy/events/test/number
	trace-cmd dump --head-page whole.dat | tail -n +2 >copy/events/header_page
	trace-cmd dump --head-event whole.dat | tail -n +2 >copy/events/header_event
	trace-cmd dump --events whole.dat | sed -n '/^name: number/,/^print fmt/p' >copy/events/test/number/format
	echo '1000 T only_symbol' >symbols
	tail -c 4096 whole.dat >raw.cpu0
}

# Upstream gives the guest a time shift only if the host has a TSC rate: here, two ticks to the ns.
host_and_guest() {
	make-trace -o host.dat --compression none 'option 14 rate-goes-here.' "buffer '' x86-tsc" \
		'option 11 host-id' "define kvm kvm_entry 'unsigned int vcpu_id' '\"vcpu %u\", REC->vcpu_id'" \
		"define kvm kvm_exit 'unsigned int vcpu_id' '\"vcpu %u\", REC->vcpu_id'" \
		'0 4 100 kvm_entry vcpu_id=0' '0 4.5 100 kvm_exit vcpu_id=0' '0 5.5 101 kvm_entry vcpu_id=1' \
		'0 7 101 kvm_exit vcpu_id=1'
	LC_ALL=C sed -i 's/rate-goes-here\./\x01\x00\x00\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00/' host.dat
	make-trace -o guest.dat 'option 11 guestid' "buffer '' x86-tsc" 'numbers 2'
}

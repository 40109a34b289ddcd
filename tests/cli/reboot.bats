#!/usr/bin/env bats
# Buffers that outlive a panic, in a guest that comes back with its kernel and modules elsewhere.
load helpers

# calls: each function of a listing with its caller, whichever way the arrow is written.
calls() {
	sed -nE 's/.* ([a-z_0-9.]+|0x[0-9a-f]+) <--? ?([a-z_0-9.]+|0x[0-9a-f]+)$/\1 \2/p'
}

crash_and_come_back() {
	local image instances
	image=$("$ROOT/tests/guest/prepare-kernel" "$1")
	instances=(armed^traceoff@0x20000000:2M bare^traceoff@0x20200000:2M stale^traceoff@0x20400000:2M
		theirs^traceoff@0x20600000:2M)
	# The kernel is placed at random only if it unpacks itself.
	KERNEL_ARGUMENTS="memmap=8M\$0x20000000 ${instances[*]/#/trace_instance=}" \
		"$ROOT/tests/guest/boot" -k "$1" -w "$PWD" -t 900 \
		-q "-action reboot=reset -kernel $(find "$image/root" -type f -name 'vmlinuz*' -size +1M)" \
		"$ROOT/tests/guest/reboot" "$PEERS/bin/trace-cmd"

	calls <kernel.txt >wanted
	grep -q '^dummy_' wanted
	grep -q '^ifb_' wanted
	trace-cmd report -N armed.last-boot.dat >armed.txt
	calls <armed.txt | diff wanted -
	[[ $(tail -n 1 armed.txt) == *' reboot-'*'tracing_mark_write: last words' ]]
	diff <(grep -o '(register_netdevice+.*' kernel.txt) <(grep -o '(register_netdevice+.*' armed.txt)
	[[ $(grep -c 'holds the trace of an earlier boot' refusals) == 3 && $(<refusals) != *'went on'* ]]
	[[ $(trace-cmd report new.dat) == *'tracing_mark_write: new words'* ]]
	[[ ! -e stale.last-boot.dat && $(stat -c %a lib/trace-cmd/armed.boot) == 600 ]]

	trace-cmd report -N bare.last-boot.dat >bare.txt
	grep -q 'tracing_mark_write: last words$' bare.txt
	[[ $(trace-cmd report top.dat) != *'last words'* ]]

	# Upstream puts both boots into one file.
	trace-cmd report -N theirs.dat >theirs.txt 2>warnings
	grep -q '^theirs: .* tracing_mark_write: last words$' theirs.txt
	grep -q '^ .* tracing_mark_write: first words$' theirs.txt
	grep -q 'different boots' warnings
}

# bats test_tags=slow
@test "on kernel ${KERNEL:-newest}, the last marker and every symbol are right" {
	crash_and_come_back "${KERNEL:-newest}"
	# This kernel does not note where modules were, so without what was saved they have no names.
	[[ ${KERNEL:-} != 6.12 ]] || sed -i -E 's/\b(dummy|ifb)_[a-z_0-9.]+/?/g' wanted
	for listing in bare.txt theirs.txt; do
		calls <$listing | sed -E 's/0x[0-9a-f]+/?/g' | diff wanted -
	done
}

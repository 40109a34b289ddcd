#!/usr/bin/env bats
# The options for samples and user stacks. tests/guest/stacks.sh records with them.

load helpers
load stand-in

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	stand_in
	export TRACE_CMD_TRACING_DIR=$PWD/tracing
}

# refused TEXT ARGUMENT...
refused() {
	run ! trace-cmd "${@:2}"
	[[ $output == *"$1"* && ! -e trace.dat ]]
}

@test "a bad value, or an option with nothing to act on, is refused" {
	refused '--sample' record --sample 0 true
	refused '--sample' stream --sample=fast true
	refused 'fp, dwarf, or dwarf,BYTES' record --sample --call-graph lbr true
	refused 'fp, dwarf, or dwarf,BYTES' trace --call-graph dwarf,1M true
	refused '--max-stack' trace --max-stack 257 true
	refused 'needs --sample, --user-stacks' record -e sched_switch --call-graph fp true
	refused 'EVENT/max-stack=N/' record -e sched_switch/max-stack=0/ true
	refused 'EVENT/max-stack=N/' trace -e openat/period=3/ true
	refused 'an -e of its own' record -e sched_waking,sched_switch/max-stack=4/ true
	refused 'is for tracing' trace --call-graph -i some.dat
}

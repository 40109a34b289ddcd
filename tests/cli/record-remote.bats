#!/usr/bin/env bats
# The remote options of `record` that are refused before anything is touched.

load helpers

setup() {
	export TRACE_CMD_TRACING_DIR=$BATS_TEST_TMPDIR/no-tracefs
}

refused() {
	# shellcheck disable=SC2086
	run ! trace-cmd record $2 -e sched true
	[[ $output == *"$1"* ]]
}

@test "--virt names what it does not go with, in either order" {
	for other in '-N 9' '-V 1:9' '-o file' -t '-B name' '-p irqsoff' '-m 100'; do
		name=${other% *}
		[[ $name != -p ]] || name=$other
		refused "$name incompatible with --virt" "--virt $other"
		refused "$name incompatible with --virt" "$other --virt"
	done
}

@test "--virt is only for record" {
	for command in start set extract report listen; do
		run ! trace-cmd "$command" --virt
		[[ $output == *"--virt only available with record"* ]]
	done
}

@test "a wrong server or a conflict with -N is named" {
	refused '-o incompatible with -N' '-N 9 -o file'
	refused '-p wakeup incompatible with -V' '-p wakeup -V 1:9'
	refused '-t only available with -N' -t
	refused "'localhost' does not end in a port" '-N localhost'
	refused "'localhost:65536' does not end in a port" '-N localhost:65536'
	refused "'host' is not a vsock CID" '-V host:9'
}

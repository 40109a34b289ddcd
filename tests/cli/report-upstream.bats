#!/usr/bin/env bats
# On real traces, report prints what upstream does, but for the differences that its manual lists.
load helpers
load report

# Blanks out the values that upstream gets wrong, and nothing else on their lines.
without_wrong_values() {
	sed -E '/ mm_page_[a-z_]+: /s/page=[^ ]+/page=/
		/ timer_start: /s/flags=.*/flags=/
		/ kvm_apicv_inhibit_changed: /s/(inhibits=0x[0-9a-f]+).*/\1/
		/ tlb_flush: /s/reason=.* \(4\)/reason=(4)/'
}

same() {
	"$UPSTREAM" report "$@" | without_wrong_values >theirs
	trace-cmd report -q "$@" | without_wrong_values >ours
	echo "report $*"
	diff theirs ours | head -6
	[[ -s ours ]] && cmp theirs ours
}

@test "every sample" {
	need "$UPSTREAM" "$SAMPLES"
	local sample
	for sample in "$SAMPLES"/*.dat; do same "$sample"; done
}

@test "the options that change the layout or choose events" {
	need "$UPSTREAM" "$SAMPLES"
	local options
	for options in '-l -t --ts-diff' '--ts-diff -I' '-w -S' '--raw-ts --cpu 1' '--align-ts -n sched' \
		'--ts2secs 1000 --comm load' '-F sched_switch' '-F funcgraph_entry -v -F kernel_stack' '-v -F sched_wakeup -r sched_switch' \
		'-O tailprint -O depth --boundary'; do
		# shellcheck disable=SC2086
		same $options "$SAMPLES/profile.dat"
	done
	same -O parent -O offset "$SAMPLES/function-stack.dat"
	same -i "$SAMPLES/kvm.dat" -i "$SAMPLES/instances.dat"
}

@test "lists of fields, and facts about a file" {
	need "$UPSTREAM" "$SAMPLES"
	local sample options
	for sample in function-graph instances kprobes-marker kvm syscalls; do same -R "$SAMPLES/$sample.dat"; done
	for options in -e -p -P -E --uname --version --cpus '--first-event --last-event'; do
		# shellcheck disable=SC2086
		same $options "$SAMPLES/kvm.dat"
	done
}

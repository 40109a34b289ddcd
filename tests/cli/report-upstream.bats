#!/usr/bin/env bats
# On real traces, report prints what upstream does, but for the differences that its manual lists.
load helpers
load report

# Blanks out the values that upstream gets wrong, and nothing else on their lines.
without_wrong_values() {
	sed -E '/ mm_page_[a-z_]+: /s/page=[^ ]+/page=/
		/ mm_page_alloc_extfrag: /s/fragmenting=[0-9]+/fragmenting=/
		/ timer_start: /s/flags=.*/flags=/
		/ kvm_apicv_inhibit_changed: /s/(inhibits=0x[0-9a-f]+).*/\1/
		/ tlb_flush: /s/reason=.* \(4\)/reason=(4)/'
}

same() {
	"$UPSTREAM" report "$@" | without_wrong_values | without_old_names "$@" >theirs
	trace-cmd report -q "$@" | without_wrong_values | without_old_names "$@" >ours
	echo "report $*"
	diff theirs ours | head -6
	[[ -s ours ]] && cmp theirs ours
}

@test "every sample gives the text that is kept beside it" {
	local text compared=0
	for text in "$SAMPLES"/*.txt.xz; do
		[[ $text != *.kernel.txt.xz ]] || continue
		xz -dc "$text" | without_wrong_values | without_old_names "${text%.txt.xz}.dat" >wanted
		trace-cmd report -q "${text%.txt.xz}.dat" | without_wrong_values | without_old_names "${text%.txt.xz}.dat" >ours
		diff wanted ours | head -6
		cmp wanted ours
		compared=$((compared + 1))
	done
	((compared > 10))
}

@test "the benchmarks' seeds, and a big trace made from one" {
	need "$UPSTREAM"
	same -R "$SAMPLES/bench-graph.dat"
	enlarge "$SAMPLES/bench-mixed.dat" big.dat 2 4
	same big.dat
	(($(wc -l <ours) - 1 == 4 * ($(trace-cmd report "$SAMPLES/bench-mixed.dat" | wc -l) - 1)))
}

@test "the options that change the layout or choose events" {
	need "$UPSTREAM"
	local options
	for options in '-l -t --ts-diff' '--ts-diff -I' -w -S '--raw-ts --cpu 1' '--align-ts -n sched' \
		'--ts2secs 1000' '-F sched_switch' '-F funcgraph_entry -v -F kernel_stack' '-v -F sched_wakeup -r sched_switch' \
		'-O tailprint -O depth --boundary'; do
		# shellcheck disable=SC2086
		same $options "$SAMPLES/profile.dat"
	done
	# Upstream also takes the events from before the task had that name.
	"$UPSTREAM" report --comm dd "$SAMPLES/lost-events.dat" | sed -n '1p; / sched_process_exec: /,$p' |
		without_old_names "$SAMPLES/lost-events.dat" >theirs
	trace-cmd report -q --comm dd "$SAMPLES/lost-events.dat" | without_old_names "$SAMPLES/lost-events.dat" | cmp - theirs
	same -O parent -O offset "$SAMPLES/function-stack.dat"
	same -i "$SAMPLES/kvm.dat" -i "$SAMPLES/instances.dat"
}

@test "lists of fields, and facts about a file" {
	need "$UPSTREAM"
	local sample options
	for sample in function-graph instances kprobes-marker kvm syscalls; do same -R "$SAMPLES/$sample.dat"; done
	for options in -e -p -P -E --uname --version --cpus '--first-event --last-event'; do
		# shellcheck disable=SC2086
		same $options "$SAMPLES/kvm.dat"
	done
}

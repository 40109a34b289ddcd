# shellcheck shell=bash
# kernels: 6.1 6.12 newest
# Pages get from the kernel into the file, whatever the kernel.

# An event that never fires here, so that the markers are all there is.
QUIET=(-e sched_process_exec -f 'pid == 1')

# This comes first, while the top buffer may still be unused.
test_sizing_an_instance_does_not_leave_the_top_buffer_tiny() {
	trace-cmd start -B sized -b 64 -p nop
	rmdir "$TRACING/instances/sized"
	expect_match "$(<"$TRACING/buffer_size_kb")" '[0-9]{4}'
}

test_markers_come_back_once_and_in_order() {
	expect_match "$(trace-cmd record "${QUIET[@]}" markers write -n 2000 2>&1)" '^4000 events, 0 lost, .* in trace.dat$'
	trace-cmd report >text
	expect_equal "$(markers check -n 2000 <text)" 'received 4000 missing 0'
	grep -q 'tracing_mark_write: marker 1 1999$' text
	expect_equal "$(echo trace.*)" trace.dat
}

test_received_plus_lost_is_written() {
	local said received missing
	said=$(trace-cmd record "${QUIET[@]}" -b 8 -s 2000000 markers write -n 4000 2>&1)
	read -r _ received _ missing < <(trace-cmd report 2>/dev/null | markers check -l -n 4000)
	((missing > 0)) || fail "nothing was lost: $said"
	expect_match "$said" $'(^|\n)'"$received events, $missing lost"
}

test_pages_leave_by_splice() {
	local spliced
	need /usr/bin/strace
	strace -ff --seccomp-bpf -o calls -e trace=splice -y trace-cmd record "${QUIET[@]}" markers write -n 2000
	spliced=$(awk '/^splice\([0-9]+<pipe.*spool/ { sum += $NF } END { print sum + 0 }' calls.*)
	# The markers fill about 140,000 bytes; only the last page of each CPU is read.
	((spliced > 120000)) || fail "only $spliced bytes were spliced"
}

test_pages_are_read_while_the_kernel_has_no_memory_to_splice_them() {
	local folder=$TRACING/per_cpu
	need /usr/bin/strace
	strace -f -o calls -e trace=splice -e inject=splice:error=ENOMEM -P "$folder/cpu0/trace_pipe_raw" \
		-P "$folder/cpu1/trace_pipe_raw" trace-cmd record "${QUIET[@]}" markers write -n 1000
	grep -q INJECTED calls
	trace-cmd report | markers check -n 1000
}

test_big_sub_buffers() {
	[[ -e $TRACING/buffer_subbuf_size_kb ]] || skip "this kernel's sub-buffers are pages"
	trace-cmd record "${QUIET[@]}" -B big --subbuf-size 16 "${QUIET[@]}" \
		bash -c 'markers write -n 3000 -B big; markers write -n 500'
	trace-cmd report >text
	grep '^ *big:' text | markers check -n 3000
	grep -v '^ *big:' text | markers check -n 500
}

test_extract_takes_only_the_buffer_named() {
	trap 'rmdir "$TRACING/instances/a"; echo 1 >"$TRACING/tracing_on"' EXIT
	mkdir "$TRACING/instances/a"
	: >"$TRACING/trace"
	echo 1 >"$TRACING/tracing_on"
	echo 'in the top' >"$TRACING/trace_marker"
	markers write -n 300 -B a
	trace-cmd extract -B a
	trace-cmd report >text
	markers check -n 300 <text
	expect_equal "$(grep -c 'in the top' text || true)" 0
	grep -q 'in the top' "$TRACING/trace"
}

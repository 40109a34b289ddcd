# shellcheck shell=bash
# kernels: 6.12
# What importing takes from the machine that was traced: its symbols, its pids and its own text.

test_the_kernels_symbols_come_from_this_machine_or_from_perfs_cache() {
	local theirs copy
	need "$PERF"
	export HOME=$PWD/home
	mkdir "$HOME"
	"$PERF" record --no-buildid-mmap -g -e cpu-clock -F 99 dd if=/dev/zero of=/dev/null bs=1M count=300 status=none
	theirs=$("$PERF" script -F ip,sym | grep -c ' read_zero$')
	expect_equal "$(HOME=/absent trace-cmd report perf.data | grep -c '^=> read_zero')" "$theirs" 'frames named from /proc'
	copy=$HOME/.debug/.build-id/$("$PERF" buildid-list -k | sed 's|..|&/|')/kallsyms
	# perf saves none if a sample fell in a module whose file it cannot find.
	[[ -e $copy ]] || { mkdir -p "${copy%/*}" && cat /proc/kallsyms >"$copy"; }
	# As if the copy were of a boot that put the kernel elsewhere. The new name shows that it is used.
	sed -i 's/^ffffffff\([89ab]\)/fffffffe\1/; s/ read_zero$/ from_the_copy/' "$copy"
	expect_equal "$(trace-cmd report perf.data | grep -c '^=> from_the_copy')" "$theirs" 'frames named from the cache'
}

test_a_recording_in_a_pid_namespace_names_the_right_tasks() {
	local report
	need "$PERF"
	HOME=$PWD unshare -pf --mount-proc "$PERF" record -q -N -e raw_syscalls:sys_enter sh -c 'sleep 0.01; true'
	report=$(trace-cmd report perf.data)
	expect_match "$report" ' sleep-[0-9]{2,} '
	[[ $report != *'<...>'* ]] || fail "a task has no name: $report"
}

test_the_kernels_own_file_is_read_in_place() {
	echo 1 >"$TRACING/tracing_on"
	echo 'read in place' >"$TRACING/trace_marker"
	expect_match "$(trace-cmd report -i "$TRACING/trace")" 'print: +tracing_mark_write: read in place'
}

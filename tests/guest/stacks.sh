# shellcheck shell=bash
# kernels: 6.12
# User stacks and their names, of a program whose call chains are known.

# shellcheck source=tests/guest/stacks.bash
source "${BASH_SOURCE[0]%/*}/stacks.bash"

MARKS=(-q -e sys_enter_getppid/max-stack=64/)

# once_named NAME...: as the recorder stores each, prints the byte that ends the program's `stay`.
once_named() {
	local name
	for name; do
		wait_for grep -rqsaF " t $name"$'\t' . >&2
		echo
	done
}

test_frame_pointers_alone() {
	trace-cmd record "${MARKS[@]}" --call-graph fp -F "$CHAIN-fp" 0 deep
	expect_match "$(folded)" ';main;(deep;){30,31}(mark;)?(__)?getppid '
}

test_a_file_has_only_the_kernel_symbols_that_its_stacks_need() {
	local address name
	trace-cmd record -q --user-stacks --call-graph fp -F "$CHAIN-fp" 0 nap
	expect_match "$(folded --weight off-cpu)" ';do_nanosleep;schedule;__schedule '
	trace-cmd dump --kallsyms | grep -E '^[0-9a-f]{8,} ' >symbols
	(($(wc -l <symbols) < 2000)) || fail 'it has the whole table'
	! trace-cmd report | grep -E '=> (0x)?ffff' || fail 'those have no name'
	read -r address _ name < <(grep -w do_nanosleep symbols)
	grep -q "^$address . $name" /proc/kallsyms
}

test_through_exec_dlopen_signals_and_compiled_code() {
	# The build may be in the /tmp that is about to be covered.
	cp "$CHAIN-nofp" "$CHAIN.so" .
	set -o pipefail
	once_named 'JS:*compiled app.js:1' | trace-cmd record "${MARKS[@]}" -F -c unshare -m sh -c \
		"mount -t tmpfs none /tmp; exec ./chain-nofp 0 names $PWD/chain.so signal jit stay"
	folded >stacks
	expect_match "$(<stacks)" ';main;shelf::Book::find\(int\);shelf::Box<T>::open;shelf::book::read;mark;'
	expect_match "$(<stacks)" ';main;load;plugin_entry;mark;'
	expect_match "$(<stacks)" ';main;interrupted;raise;[^ ]*;handler;mark;'
	expect_match "$(<stacks)" ';main;compile;JS:\*compiled app.js:1;mark;'
}

test_a_program_that_only_its_mount_namespace_has() {
	mkdir private
	set -o pipefail
	once_named shelf::book::read | trace-cmd record "${MARKS[@]}" unshare -m sh -c \
		"mount -t tmpfs none private; cp $CHAIN-nofp private/p; private/p 0 names; read -r line"
	expect_match "$(folded)" ';main;shelf::Book::find'
}

test_a_program_that_is_written_over_lends_its_names_to_no_other() {
	objcopy --redefine-sym mark=other "$CHAIN-fp" second
	set -o pipefail
	once_named shelf::book::read handler | trace-cmd record "${MARKS[@]}" -F -c sh -c \
		"cp $CHAIN-nofp p; ./p 0 names stay; cp second p; ./p 0 signal stay; : >p; sleep 0.3"
	expect_match "$(folded)" 'shelf::book::read;mark;'
	expect_match "$(folded)" ';handler;other;'
}

test_a_32_bit_program() {
	[[ $HOSTTYPE == x86_64 ]] || skip 'it is for x86'
	trace-cmd record -q -e sys_enter/max-stack=9/ -f 'id == 64' -F "$CHAIN-32"
	expect_match "$(folded)" ';start;outer;inner;'
}

test_a_stripped_program_and_a_stack_deeper_than_the_copy() {
	strip -o bare "$CHAIN-nofp"
	trace-cmd record "${MARKS[@]}" -F ./bare 0 names
	expect_match "$(folded)" '__libc_start_main[^ ]*(;bare\+0x[0-9a-f]+){5};(__)?getppid '
	expect_match "$(trace-cmd record "${MARKS[@]:1}" -F "$CHAIN-nofp" 0 deep 2>&1)" '1 of 1 user stacks lack'
	expect_match "$(folded)" '^chain-nofp;\(truncated\);deep;'
	trace-cmd record "${MARKS[@]}" --call-graph dwarf,64K -F "$CHAIN-nofp" 0 deep
	expect_match "$(folded)" ';main;(deep;){31}mark;'
}

test_stacks_stay_with_their_events_on_other_clocks() {
	local clock
	for clock in perf boot x86-tsc; do
		grep -qw "$clock" "$TRACING/trace_clock" || continue
		trace-cmd record -q -C "$clock" --user-stacks -T -F "$CHAIN-nofp" 0 nap
		expect_match "$(folded --weight off-cpu)" ';main;nap;'
	done
	expect_failure 'cannot be timed by the clock local.*Leave out -C' trace-cmd record -C local --sample true
}

test_stream_and_trace_name_frames_as_they_come() {
	expect_match "$(trace-cmd stream "${MARKS[@]}" -F "$CHAIN-nofp" 0 names nap "$CHAIN.so")" \
		'=> shelf::book::read\+0x[0-9a-f]+ \[chain-nofp\].*=> plugin_entry\+0x[0-9a-f]+ \[chain.so\]'
	trace-cmd trace -o lines -e getppid/max-stack=3/,clock_nanosleep "$CHAIN-nofp" 0 names nap
	expect_match "$(<lines)" $'getppid\\(\\) += [0-9][^\n]*\n +_*getppid \\(libc.so.6\\)\n +mark \\(chain-nofp\\)\n +shelf::book::read \\(chain-nofp\\)\n[^\n]*clock_nanosleep[^\n]*$'
	trace-cmd trace record --call-graph dwarf,4096 -m 32M -F all -e exit_group,sched:sched_switch "$CHAIN-nofp" 0 touch nap
	trace-cmd trace -i trace.dat -o lines
	expect_match "$(<lines)" $'minfault \\[touch[^\n]*\n +touch \\(chain-nofp\\)\n +main '
	expect_match "$(<lines)" $'sched_switch[^\n]*\n +__schedule \\(\\[kernel\\]\\)\n'
	expect_match "$(<lines)" $'exit_group[^\n]*\n +_[eE]xit \\(libc'
}

test_the_threads_of_a_running_program() {
	"$CHAIN-nofp" 0 thread &
	load=$!
	trap 'kill "$load"' EXIT
	wait_for grep -q $'^Threads:\t2' "/proc/$load/status"
	trace-cmd trace -p "$load" -e getppid --max-stack 3 --max-events 20 -o lines
	expect_match "$(<lines)" $'mark \\(chain-nofp\\)\n +worker '
	expect_match "$(trace-cmd record --sample -P "$load" true 2>&1)" 'only one thread of its process: -c'
}

test_only_the_tasks_of_a_cgroup_leave_their_stacks() {
	local group=/run/groups/chosen
	mkdir -p /run/groups
	mount -t cgroup2 none /run/groups
	mkdir "$group"
	"$CHAIN-fp" 0 thread &
	other=$!
	(echo 0 >"$group/cgroup.procs" && exec "$CHAIN-nofp" 0 thread) &
	load=$!
	trap 'kill "$load" "$other"' EXIT
	wait_for grep -q $'^Threads:\t2' "/proc/$load/status"
	trace-cmd trace record -G "$group" -e getppid --call-graph sleep 1
	expect_match "$(folded)" 'chain-nofp;.*;worker;mark;'
	! folded | grep chain-fp || fail 'that task is not in the cgroup'
}

test_rotated_and_recovered_files_have_their_names() {
	local recorder
	trace-cmd record -q --sample --rotate-time 0.5 sh -c "until [ -e trace.dat.2 ]; do $CHAIN-nofp 30 work; done"
	expect_match "$(folded -i trace.dat.2)" ';main;outer;middle;heavy'
	expect_match "$(folded trace.dat.1 trace.dat.2)" $'(^|\n)chain-nofp;'
	rm trace.dat*
	trace-cmd record --sample >said &
	recorder=$!
	wait_for grep -q 'Hit Ctrl' said
	"$CHAIN-nofp" 50 work
	wait_for grep -rqaP ' t heavy\t' trace.dat.*
	kill -KILL "$recorder"
	wait "$recorder" || true
	trace-cmd recover
	expect_match "$(folded)" ';main;outer;middle;heavy'
}

test_the_places_in_a_stripped_function_add_up() {
	local start
	strip -o bare "$CHAIN-nofp"
	start=$(nm "$CHAIN-nofp" | sed -n 's/^0*\([0-9a-f]*\) t heavy$/\1/p')
	trace-cmd record -q --sample -F ./bare 50 work
	expect_match "$(folded | sort -nk2 | tail -n 1)" ";bare\\+0x$start [0-9]+\$"
}

test_a_sleep_that_outlasts_the_recording_counts() {
	trace-cmd record -q --user-stacks -F -c sh -c "sleep 600 & echo \$! >pid; $CHAIN-nofp 0 nap nap nap nap nap nap"
	kill "$(<pid)"
	(($(folded --weight off-cpu | weight '^sleep;.*nanosleep') > 300000000))
}

test_a_cpu_that_comes_online_is_sampled() {
	local choice
	online=/sys/devices/system/cpu/cpu1/online
	trap 'echo 1 >$online' EXIT
	for choice in -q -Fc; do
		echo 0 >$online
		trace-cmd record -q --sample $choice sh -c "echo 1 >$online; sleep 1; taskset 2 $CHAIN-nofp 20 work
			echo 0 >$online; echo 1 >$online; sleep 1; taskset 2 $CHAIN-fp 20 work"
		expect_match "$(folded --cpu 1)" 'chain-fp;[^ ]*;middle;heavy.*chain-nofp;[^ ]*;middle;heavy'
	done
}

test_a_cpu_whose_announcement_was_dropped_is_sampled() {
	online=/sys/devices/system/cpu/cpu1/online
	trap 'echo 1 >$online' EXIT
	echo 0 >$online
	cat >flood <<-END
		kill -STOP \$PPID
		for _ in {1..1000}; do echo online >/sys/class/mem/null/uevent; done
		echo 1 >$online
		kill -CONT \$PPID
		sleep 1
		taskset 2 $CHAIN-fp 20 work
	END
	trace-cmd record -q --sample bash flood
	expect_match "$(folded --cpu 1)" 'chain-fp;[^ ]*;middle;heavy'
}

test_a_recording_without_stacks_uses_neither_perf_nor_libdw() {
	strace -o calls -e trace=perf_event_open,openat trace-cmd record -q -e sched_switch true
	grep -q sched_switch calls
	! grep -E 'perf_event_open|libdw|libelf' calls || fail 'it pays for stacks'
}

test_what_is_missing_gets_one_message() {
	expect_failure 'cannot take samples.*Permission denied.*CAP_PERFMON' \
		setpriv --bounding-set -perfmon,-sys_admin trace-cmd record --sample true
	: >libdw.so.1
	LD_LIBRARY_PATH=$PWD expect_failure 'needs libdw.so.1.*Install the package libdw1' trace-cmd record --sample true
	trap 'echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate' EXIT
	echo 1000 >/proc/sys/kernel/perf_event_max_sample_rate
	expect_failure 'refuses 5000 samples a second.*perf_event_max_sample_rate' trace-cmd record --sample 5000 true
	expect_equal "$(ls)" libdw.so.1 'files left'
	echo 500 >/proc/sys/kernel/perf_event_max_sample_rate
	expect_match "$(trace-cmd record --sample true 2>&1)" 'taking 500 samples a second'
}

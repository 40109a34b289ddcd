# shellcheck shell=bash
# kernels: 6.12 newest
# slow kernels: 6.1
# What `trace` takes from the kernel: calls, paths, ABIs, page faults and losses.

expect_line() {
	grep -qE -- "$2" "$1" || fail "no line matches '$2' in: $(tail -n 30 "$1")"
}

# Both tracers watch the same run, so even pids and addresses must agree.
test_agrees_with_strace() {
	local calls
	need /usr/bin/strace
	mkdir -p tree/a/b
	echo one >tree/a/one
	echo two >'tree/a/b/with space'
	ln -s one tree/a/link
	trace-cmd trace --string-size 0 -o ours strace -ff -y -qq -s 0 -e verbose=none -e signal=none -o theirs sh -c \
		'ls -lRn tree; tar --numeric-owner -cf tree.tar tree; cat tree/a/one | wc; syscall-load threads'
	calls=$(awk -f "$ROOT/tests/guest/same-as-strace.awk" ours theirs.*) || fail "$calls"
	((calls > 400)) || fail "only $calls calls were compared"
	echo "$calls calls agree"
}

test_paths_and_abi_follow_the_task() {
	local status=0
	syscall-load i386 hi32
	trace-cmd trace -o out --string-size 0 -e 'open*,rename*,*access*,connect,pipe*,f*sync,exec*,write,exit' \
		sh -c "$BUILD/tests/tools/syscall-load descriptors; exec ./hi32 </dev/null >said" || status=$?
	expect_equal "$status" 7 "the command's status"
	expect_line out 'openat\(dfd: CWD, filename: "untouched", flags: RDONLY\|CREAT, mode: 0600\) += 4$'
	expect_line out 'rename(at)?\((olddfd: CWD, )?oldname: "name", (newdfd: CWD, )?newname: "renamed"\) += 0$'
	expect_line out 'access(at)?\((dfd: CWD, )?filename: "", mode: F\) += -1 ENOENT'
	expect_line out 'pipe2\(fildes: \[5, 6\]\)'
	expect_line out 'connect\(fd: 24<socket>, uservaddr: \{127.0.0.1:9\}, addrlen: 16\) += 0'
	expect_line out 'uservaddr: \{/no/socket\}, addrlen: 110\) += -1 ENOENT'
	expect_line out "fdatasync\\(fd: 21<$PWD/untouched>\\)"
	expect_equal "$(grep -o ' fsync([^)]*)' out | tr -d '\n')" \
		" fsync(fd: 20) fsync(fd: 21) fsync(fd: 22<$PWD/untouched>) fsync(fd: 23<pipe>) fsync(fd: 24<socket to 127.0.0.1:9>)"
	expect_line out "hi32/[0-9]+ write\\(fd: 1<$PWD/said>, buf: 0x[0-9a-f]{8}, count: 3\\) += 3$"
	expect_line out 'hi32/[0-9]+ exit\(error_code: 7\) += \?$'
	expect_equal "$(grep -c '^ *? ' out || true)" 0 'exits without an entry'
	expect_equal "$(<"$TRACING/kprobe_events")$(echo "$TRACING"/instances/trace-*)" \
		"$TRACING/instances/trace-*" 'what is left in the kernel'
}

test_faults_agree_with_getrusage() {
	local memory major minor page wanted='' file=/usr/bin/strace
	need "$file"
	trace-cmd trace -o out -F all -e getrusage syscall-load faults "$file" >counts
	read -r memory major minor <counts
	sed -n '/getrusage(/,/getrusage(/p' out >loop
	expect_equal "$major" 16 'major faults by getrusage'
	expect_equal "$(grep -c majfault loop) $(grep -c minfault loop)" "$major $minor" counts
	for ((page = 0; page < 16; page++)); do
		printf -v wanted '%smajfault %s+0x%x (d.)\nminfault //anon+0x%x (d.)\n' "$wanted" "$file" \
			$((2 * page * PAGE_SIZE)) $((memory + page * PAGE_SIZE))
	done
	expect_equal "$(sed -n 's/.* \(m..fault\) \[touch_pages+0x[0-9a-f]*\] =>\(.*(d.)\)/\1\2/p' loop)" \
		"${wanted%$'\n'}" addresses
}

test_faults_follow_the_exec_of_another_users_program() {
	local shell
	mkfifo go
	sh -c 'read -r _ <go; exec setpriv --euid 4242 /bin/true' &
	shell=$!
	trace-cmd trace -o out -p "$shell" --no-syscalls -F all sh -c "echo >go; tail -s 0.1 --pid $shell -f /dev/null"
	grep -q "true/$shell m..fault .*=> /usr/bin/true" out
}

test_faults_follow_mremap() {
	local file=/usr/bin/strace memory
	need "$file"
	memory=$(trace-cmd trace -o out -F all --no-syscalls syscall-load remap "$file")
	expect_equal "$(sed -n 's/.*\[touch_pages+0x[0-9a-f]*\] => \(.*\) (d.)/\1/p' out | head -n 2 | xargs)" \
		"$file+$(printf %#x "$PAGE_SIZE") //anon+$memory"
}

test_faults_follow_mremap_in_a_32_bit_task() {
	syscall-load i386 hi32
	trace-cmd trace -o out -F all --no-syscalls ./hi32 </dev/null >said || true
	expect_line out 'minfault .* => //anon\+0x50000000 \([dx]\.\)$'
}

test_a_descriptor_that_io_uring_closed_has_no_path() {
	trace-cmd trace -o out -e fsync syscall-load uring
	expect_equal "$(grep -o 'fsync([^)]*)' out | xargs)" "fsync(fd: 3<$PWD/closed>) fsync(fd: 3)"
}

test_output_through_a_terminal_does_not_feed_itself() {
	syscall-load relay trace-cmd trace -a sleep 0.5 >out
	expect_match "$(head -n 1 out)" 'leaving out the processes that carry this output: syscall-load/'
	expect_equal "$(grep -cE ': (syscall-load|trace-cmd)/[0-9]+ (read|write)' out || true)" 0
	grep -q 'sleep/[0-9]* exit_group' out
}

test_losses_show_and_never_pair_wrongly() {
	trace-cmd trace -o out -m 16K -e lseek syscall-load flood 2>said
	expect_match "$(<said)" '[0-9]+ events were lost'
	grep -qE 'LOST ([0-9]+ )?events on CPU 1' out
	expect_equal "$(awk '/offset:.* = / { pairs++; wrong += $(NF - 4) + 0 != $NF }
		END { print (pairs > 50), wrong }' out)" '1 0'
}

# The small buffer loses events, and with them the births of threads.
test_threads_that_churn_descriptors_get_no_wrong_path() {
	local size
	churn-descriptors &
	churner=$!
	trap 'kill "$churner"' EXIT
	for size in 4M 16K; do
		trace-cmd trace -o out -m "$size" -e lseek -p "$churner" --max-events 10000
		sed -n 's|.* lseek(fd: [0-9]*<\(.*/\)\?\([0-9]*\)>, offset: \([0-9]*\),.*|\2 \3|p' out >seeks
		expect_equal "$(awk '{ wrong += $1 != $2 } END { print (NR > 100), wrong }' seeks)" '1 0' "with $size"
	done
}

test_proc_names_the_descriptors_that_the_trace_cannot() {
	local tracer
	trace-cmd trace -o out -m 16K -e fsync,lseek syscall-load hidden 2>said &
	tracer=$!
	wait_for grep -qs "fsync(fd: 3<$PWD/early>)" out
	wait_for grep -q "fsync(fd: [0-9]*<$PWD/copied>)" out
	kill "$tracer"
	wait "$tracer" || true
	expect_line out 'LOST '
	expect_line out 'lseek\(fd: 4, '
}

# Both tracers watch the same run, so all but the times must agree.
test_replay_reads_like_the_live_trace() {
	local task options=(--string-size 32 -e 'open*,close,rename,getrusage,sched:sched_process_exec' -F all)
	local from_exec='/sched_process_exec(/,$ s/^[^:]*: //p'
	need /usr/bin/strace
	mkfifo go counts
	sh -c 'read -r line <go; exec syscall-load faults /usr/bin/strace >counts' &
	task=$!
	trace-cmd trace -o live "${options[@]}" -p "$task" \
		trace-cmd trace "${options[@]}" record -o t.dat -p "$task" sh -c 'echo >go; cat counts'
	trace-cmd trace -i t.dat >replayed
	expect_equal "$(grep -c 'majfault \[touch_pages+0x[0-9a-f]*\] => /usr/bin/strace+0x' replayed)" 16
	expect_line replayed 'openat\(dfd: CWD, filename: "/usr/bin/strace", flags: RDONLY\) += 3$'
	diff <(sed -n "$from_exec" live) <(sed -n "$from_exec" replayed)
	expect_equal "$(trace-cmd report -i t.dat | grep -c ' fault: ')" "$(grep -c 'fault \[' replayed)"
	expect_equal "$(trace-cmd trace -i t.dat -e dup2,openat -F min -o out 2>&1)" '' 'warnings'
	expect_match "$(trace-cmd trace -i t.dat -e openat,write -o out 2>&1)" 'own -e left out write$'
	need "$BUILD/tests/api/kernelshark"
	expect_equal "$("$BUILD/tests/api/kernelshark" t.dat 2>/dev/null | grep -c trace_cmd/fault)" "$(grep -c 'fault \[' replayed)"
	need "$UPSTREAM"
	expect_equal "$("$UPSTREAM" report -i t.dat | grep -c ' fault: .*kind=')" "$(grep -c 'fault \[' replayed)"
}

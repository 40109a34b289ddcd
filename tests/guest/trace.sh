# shellcheck shell=bash
# kernels: 6.1 6.12 newest
# What `trace` takes from the kernel: calls, paths, ABIs and page faults.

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
	trace-cmd trace -o ours strace -ff -y -qq -s 0 -e verbose=none -e signal=none -o theirs sh -c \
		'ls -lRn tree; tar --numeric-owner -cf tree.tar tree; cat tree/a/one | wc; syscall-load threads'
	calls=$(awk -f "$ROOT/tests/guest/same-as-strace.awk" ours theirs.*) || fail "$calls"
	((calls > 400)) || fail "only $calls calls were compared"
	echo "$calls calls agree"
}

test_paths_and_abi_follow_the_task() {
	local status=0
	syscall-load i386 hi32
	trace-cmd trace -o out -e 'open*,rename*,connect,pipe*,f*sync,exec*,write,exit' \
		sh -c "$BUILD/tests/tools/syscall-load descriptors; exec ./hi32 >said" || status=$?
	expect_equal "$status" 7 "the command's status"
	expect_line out 'openat\(dfd: CWD, filename: "untouched", flags: RDONLY\|CREAT, mode: 0600\) += 4$'
	expect_line out 'rename\(oldname: "name", newname: "renamed"\) += 0$'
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
			$((page * 8192)) $((memory + page * 4096))
	done
	expect_equal "$(sed -n 's/.* \(m..fault\) \[touch_pages+0x[0-9a-f]*\] =>\(.*(d.)\)/\1\2/p' loop)" \
		"${wanted%$'\n'}" addresses
}

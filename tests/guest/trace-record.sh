# shellcheck shell=bash
# kernels: 6.12
# `trace record` with what a session offers: rotation and a server.

expect_line() {
	grep -qE -- "$2" "$1" || fail "no line matches '$2' in: $(tail -n 30 "$1")"
}

test_each_rotated_file_replays_alone() {
	# shellcheck disable=SC2016
	trace-cmd trace record -e write --rotate-time 0.3 --mode 640 bash -c \
		'exec >held; until [ -e trace.dat.3 ]; do echo $((++lines)); sleep 0.05; done'
	expect_equal "$(stat -c %a trace.dat{,.2} | xargs)" '640 640' modes
	for file in trace.dat.[2-9] trace.dat; do trace-cmd trace -i "$file"; done >out
	expect_line out 'bash/[0-9]+ write\(fd: 1'
	for file in trace.dat*; do trace-cmd trace -i "$file"; done >out
	expect_equal "$(grep -c ' write(fd: 1' out)" "$(wc -l <held)"
}

test_a_server_stores_the_notes_and_faults() {
	trace-cmd listen -p 7458 -d . >heard 2>&1 &
	server=$!
	trap 'kill "$server"' EXIT
	wait_for grep -qi ':1D22 .* 0A ' /proc/net/tcp /proc/net/tcp6
	trace-cmd trace record -N 127.0.0.1:7458 -F all cat /etc/passwd >copy
	trace-cmd trace -i trace.*.dat -o out
	expect_line out "cat/[0-9]+ (write\(fd: 1|copy_file_range.*)<$PWD/copy>"
	expect_line out 'minfault .* => \[stack\]'
}

# Only the task log tells its bits, since all that it calls has small arguments.
test_a_32_bit_task_that_ran_before_a_plain_recording() {
	local task
	syscall-load i386 hi32
	mkfifo go
	./hi32 <>go >said &
	task=$!
	wait_for grep -q '^3 ' "/proc/$task/syscall"
	trace-cmd record -q -e raw_syscalls -P "$task" sh -c 'echo >go; until [ -s said ]; do sleep 0.1; done'
	trace-cmd trace -i trace.dat -o out
	expect_line out "hi32/$task  \.\.\. \[continued\]: read\(\)\) += 1$"
	expect_line out "hi32/$task write\(fd: 1, buf: 0x[0-9a-f]{8}, count: 3\) += 3$"
}

test_a_file_has_buffers_and_arguments_only_on_request() {
	local program
	# shellcheck disable=SC2016
	program='/bin/echo "$SECRET" >said'
	export SECRET=open-sesame-and-then-some-more-than-thirty-two
	trace-cmd trace record sh -c "$program; exit 0"
	trace-cmd convert --compression none -i trace.dat -o plain.dat
	expect_equal "$(grep -c open-ses plain.dat || true)" 0 'secrets in the file'
	trace-cmd trace -i trace.dat >out
	expect_line out 'write\(fd: 1<[^>]*>, buf: 0x'
	expect_line out 'stat_addr: \[exited with 0\]'
	trace-cmd trace record --string-size 509 -e write,execve sh -c "$program"
	trace-cmd trace -i trace.dat >out
	expect_line out "buf: \"$SECRET\\\\n\", count"
	expect_line out "argv: \\[\"/bin/echo\", \"$SECRET\"\\]"
	expect_match "$(trace-cmd trace -i trace.dat --string-size 4)" 'buf: "open"\.\.\., count'
	expect_equal "$(trace-cmd report 2>&1 >out)" '' 'warnings'
	expect_line out 'argv: .*open-sesame'
}

test_what_lies_after_a_buffer_or_the_arguments_is_not_stored() {
	cat >program.py <<-'END'
		import ctypes, os
		ctypes.CDLL(None).poll(b"\xff" * 8 + b"hunter2", 1, 0)
		ctypes.CDLL(None).connect(os.dup(2), b"\xff\xffhunter2", 2)
		data = b"shown" + bytes([45, 104]) + b"unter2"
		os.write(os.open("out", os.O_WRONLY | os.O_CREAT), memoryview(data)[:5])
		os.execv("/usr/bin/env", ["env", "/bin/echo", "argument"])
	END
	SECRET=hunter2 trace-cmd trace record --string-size 32 python3 -IS program.py >/dev/null
	trace-cmd convert --compression none -i trace.dat -o plain.dat
	trace-cmd trace -i plain.dat -o lines
	expect_match "$(<lines)" '"shown".*\["/bin/echo", "argument"\]'
	! grep -a -o '.\{0,20\}hunter2' plain.dat || fail 'the file has that'
}

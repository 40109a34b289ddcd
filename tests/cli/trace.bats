#!/usr/bin/env bats
# The options of `trace`, and its replay. Live tracing is tested in guests.

load helpers

# refused REGEX ARGUMENT...: the stand-in keeps a mistake from tracing this machine.
refused() {
	TRACE_CMD_TRACING_DIR=$PWD/absent run ! trace-cmd trace "${@:2}"
	[[ $output =~ $1 ]]
}

@test "trace: wrong options get a message that names the cause" {
	refused "no system call matches 'opnat'.*Did you mean 'openat'" -e read,opnat true
	refused "'3-1' is not a list of CPUs" -C 3-1
	refused 'maj, min or all' --pf=some true
	refused 'leaves nothing to trace' --no-syscalls true
	refused "give it to 'trace -i'" record --failure true
	refused "--mode is only for 'trace record'" --mode 644 true
	refused '-p is for tracing' -i t.dat -p 1
	refused 'excludes -p' -a -p 1
	refused 'no process or thread 2147483647' -p 2147483647
	refused "no user 'no such'" -u 'no such'
	refused "no cgroup 'no such'" -G 'no such'
	refused '--filter follows an -e' -e read --filter 'id==1' true
	refused "no class of system calls '%flie'.*%file" -e trace=%flie true
	refused 'string-size.* 512' --string-size 513 true
	refused '-m needs a size' -m 8X true
}

@test "trace -i: a trace without system calls is refused, and never overwritten" {
	make-trace -o t.dat 'numbers 3'
	refused 't.dat holds no system calls' -i t.dat
	refused 'would overwrite the trace' -i t.dat -o ./t.dat
	[ "$(trace-cmd report t.dat | grep -c seq=)" = 3 ]
}

@test "trace -i: upstream's recording gives one result for each exit in it" {
	trace-cmd trace -i "$SAMPLES/syscalls.dat" -o all
	[ "$(grep -c '= [^?]' all)" = "$(trace-cmd report "$SAMPLES/syscalls.dat" | grep -c ' sys_exit_')" ]
	run -0 trace-cmd trace -i "$SAMPLES/syscalls.dat" -e $' ACCESS,mprot*\r' --failure --no-comm -T
	[[ $output =~ ^\ *[0-9.]+\ \(\ 1.066\ ms\):\ 296\ access.*ENOENT ]]
	[[ $output != *mprotect* ]]
	run -0 trace-cmd trace -i "$SAMPLES/syscalls.dat" -F --sched -o some
	[[ $output == *'holds no such page faults'*'holds no running times'* ]]
	run ! trace-cmd trace -i "$SAMPLES/syscalls.dat" -o /dev/full
	[[ $output == *'cannot write /dev/full: No space'* ]]
}

#!/usr/bin/env bats
# The public library: its own promises, and the same results as Debian's under the same programs.
load helpers

PATH=$BUILD/tests/api:$PATH

ours() {
	LD_LIBRARY_PATH=$BUILD "$@"
}

# Debian's library is older than the calls that go backward, which are bound only when used.
debians() {
	LD_LIBRARY_PATH='' "$@"
}

sample() {
	make-trace --cpus 3 --compression "$1" 'task 5 sh' 'numbers 4000' 'lost 1 7' \
		'1 900 5 sched_switch prev_comm=sh prev_pid=5 next_pid=1' '2 901 5 sched_waking pid=3' \
		'buffer extra' '0 900.5 5 sched_waking pid=4'
}

@test "each way of reading gives what Debian's library gives" {
	for compression in none zstd; do
		sample $compression
		for how in all cpus instances one-cpu 'filter sched_waking:pid==3' 'follow sched_switch'; do
			read -r -a words <<<"$how"
			ours walk "${words[0]}" trace.dat "${words[@]:1}" >got
			debians walk "${words[0]}" trace.dat "${words[@]:1}" >wanted
			[[ -s got ]]
			diff wanted got | head
			cmp wanted got
		done
	done
}

@test "a walk can be reset, stopped and resumed, and run backward" {
	for compression in none zstd; do
		sample $compression
		ours walk all trace.dat >forward
		(($(wc -l <forward) > 4000))
		ours walk steps trace.dat | cmp - forward
		ours walk reverse trace.dat | tac | cmp - forward
	done
}

@test "a file that cannot be opened sets errno" {
	run -2 ours walk all absent.dat
	[[ $output == *'No such file or directory'* ]]
}

@test "a guest's CPUs lead to their host threads" {
	make-trace -o host.dat "define kvm kvm_entry 'unsigned int vcpu_id' '\"\"'" \
		'0 4 701 kvm_entry vcpu_id=0' '0 5 709 kvm_entry vcpu_id=1'
	make-trace -o guest.dat 'numbers 1'
	trace-cmd attach -s 0 host.dat guest.dat 701 709
	run -0 ours walk guests host.dat guest.dat
	[[ $output == $'1 guest\ncpu 0 pid 701 mapped 1\ncpu 1 pid 709 mapped 1' ]]
}

@test "KernelShark's library sees the same events through ours" {
	sample zstd
	ours ldd "$BUILD/tests/api/kernelshark" | grep -q "$BUILD/libtracecmd.so.1"
	ours kernelshark trace.dat >got
	debians kernelshark trace.dat >wanted
	(($(wc -l <got) > 4000))
	diff wanted got
}

@test "KernelShark's library sees the same events in real traces" {
	for name in instances kvm lost-events stacks syscalls; do
		ours kernelshark "$SAMPLES/$name.dat" | cut -f 1-5 >got
		[[ -s got ]]
		debians kernelshark "$SAMPLES/$name.dat" | cut -f 1-5 | cmp - got
	done
}

@test "the example builds against an installed copy, through pkg-config" {
	make -s -C "$ROOT" BUILD="$BUILD" PREFIX="$PWD/prefix" install
	read -r -a flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs libtracecmd)
	cc "$ROOT/examples/count-events.c" "${flags[@]}" -o count-events
	sample none
	LD_LIBRARY_PATH=prefix/lib run -0 --separate-stderr ./count-events
	[[ $output == *' 1 sched_switch'* && $output == *'000 number'* ]]
}

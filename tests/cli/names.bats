#!/usr/bin/env bats
# An address, a constant or an id is named as it was when its event happened, or not at all.
load helpers
load report

T=$'\t'
KERNEL=('symbol 0x81000000 _text' 'symbol 0x81000000 _stext' 'symbol 0x81000100 schedule'
	'symbol 0x81000200 vfs_read' 'symbol 0x81800000 _end')
CALL="define test call 'unsigned long ip' '\"%pS\", REC->ip'"

# in_module MODULE ADDRESS NAME: a line for make-trace.
in_module() {
	echo "symbol $2 '$3${T}[$1]'"
}

@test "a module's last symbol ends with its module, and has no size" {
	printf '%s 16384 0 - Live %s\n' first 0xc0000000 second 0xc0100000 >modules
	make-trace "${KERNEL[@]}" "$CALL" 'modules modules' \
		"$(in_module first 0xc0000010 first_open)" "$(in_module first 0xc0000080 first_exit)" \
		"$(in_module second 0xc0080010 second_data)" "$(in_module first 0xc0090000 first_data)" \
		"$(in_module second 0xc0100010 second_exit)" \
		'0 1 7 call ip='{0xc0000014,0xc0003fff,0xc0004000,0xc0080fff,0xc0081000,0xc0103fff,0xc0104000}
	gives bodies -N <<-'EOF'
		first_open+0x4/0x70 [first]
		first_exit+0x3f7f [first]
		0xc0004000
		second_data+0xfef [second]
		0xc0081000
		second_exit+0x3fef [second]
		0xc0104000
	EOF
}

# After the reboot the kernel lies at 0x81000000, and the modules have changed places.
earlier_boot() {
	printf '%s 16384 0 - Live %s\n' first 0xc0004000 second 0xc0000000 >modules
	make-trace "${KERNEL[@]}" "$CALL" 'modules modules' 'task 7 of-the-next-boot' \
		"$(in_module first 0xc0004010 first_open)" "$(in_module first 0xc0004080 first_exit)" \
		"$(in_module second 0xc0000010 second_open)" 'printk 0x81700000 words' \
		"option 24 crash:$1" 'buffer crash' '0 1 7 bputs ip=0x92000104 str=0x92700000' \
		'0 2 7 call ip=0xc0000014' '0 3 7 call ip=0xc0004014' '0 4 7 call ip=0xc0008014' "${@:2}"
}

PLACES="92000000${T}[kernel]\nc0000000${T}first\nc0004000${T}second\nc0008000${T}absent\n"

@test "an earlier boot: the kernel and each module move by their own distance" {
	earlier_boot "$PLACES"
	gives bodies -N <<-'EOF'
		schedule: words
		first_open+0x4/0x70 [first]
		second_open+0x4 [second]
		0xc0008014
	EOF
	[[ $(trace-cmd report) == *'<...>-7 '* && $(trace-cmd report) != *of-the-next-boot* ]]
}

@test "an earlier boot: where the kernel tells only its own distance, modules have no names" {
	earlier_boot "'text delta:$T-285212672'\n'data delta:$T-285212672'\n"
	gives bodies -N <<-'EOF'
		schedule: words
		0xc0000014
		0xc0004014
		0xc0008014
	EOF
}

@test "an earlier boot: modules that took turns at one place have no names" {
	earlier_boot "92000000${T}[kernel]\nc0000000${T}first\nc0000000${T}second\n"
	[[ $(bodies -N | sed -n 2p) == 0xc0000014 ]]
}

@test "an earlier boot: an id that a module or a probe has now is not trusted" {
	local events=("define mod fired 'int x' '\"x=%d\", REC->x'" '0 5 7 fired x=1'
		"$(in_module first 0xc0004100 __traceiter_fired)")
	earlier_boot "$PLACES" "${events[@]}"
	[[ $(bodies -q | tail -n 1) == '[UNKNOWN EVENT]'* ]]
	earlier_boot "92000000${T}[kernel]\nc0010000${T}second\nc0014000${T}first\n" "${events[@]}"
	[[ $(bodies | tail -n 1) == x=1 ]]
}

@test "a buffer of the present boot is not moved" {
	make-trace "${KERNEL[@]}" "$CALL" "option 24 'crash:# Current'" 'buffer crash' '0 1 7 call ip=0x81000104'
	[[ $(bodies) == schedule+0x4 ]]
}

# `dummy` leaves by 2 s and `ifb` comes after 3 s, at the same place. From 8 to 9 s, one went unseen.
changing_modules() {
	local history
	history="'@0 2000000000'\n'c0000010 t dummy_init${T}[dummy]'\n'c0000080 t dummy_exit${T}[dummy]'\n"
	history+="'@3000000000 18446744073709551615'\n'c0000000 t ifb_open${T}[ifb]'\n'c0000090 t ifb_exit${T}[ifb]'\n"
	history+="'@8000000000 9000000000'\n"
	make-trace "${KERNEL[@]}" "$CALL" "$(in_module ifb 0xc0000000 ifb_open)" \
		"$(in_module ifb 0xc0000090 ifb_exit)" "option 0x7440 $history" "$@"
}

@test "an address has the name of the module that held it then" {
	changing_modules '0 1 1 call ip=0xc0000014' '0 2.5 1 call ip=0xc0000014' '0 4 1 call ip=0xc0000014' \
		'0 8.5 1 call ip=0xc0000014' '0 8.6 1 call ip=0x81000104' '0 10 1 call ip=0xc0001014'
	printf '%s\n' dummy_init+0x4 0xc0000014 ifb_open+0x14 0xc0000014 schedule+0x4 0xc0001014 >wanted
	bodies | diff wanted -
	bodies --align-ts | diff wanted -
	[[ $(bodies -R | head -n 1) == ' ip=dummy_init+0x4 (0xc0000014)' ]]
}

@test "so it has in functions, graphs and stacks" {
	changing_modules '0 1 1 function ip=0xc0000014' '0 1.1 1 funcgraph_entry func=0xc0000014' \
		'0 1.2 1 kernel_stack size=1 caller=0xc0000014' '0 4 1 function ip=0xc0000014'
	for options in -q -N; do
		[[ $(trace-cmd report "$options" | grep -oE 'dummy_init|ifb_open' | xargs) == \
			'dummy_init dummy_init dummy_init ifb_open' ]]
	done
}

@test "a format may name symbols, and divide" {
	make-trace "${KERNEL[@]}" \
		"define test offset 's32 at' '\"%pS %ps %p\", (void *)((unsigned long)(_stext) + REC->at), vfs_read, &schedule'" \
		"define test divide 's64 x' '\"%lld %llu %lld\", div_s64(REC->x, 1000), div_u64(REC->x, 2), div64_s64(REC->x, -5)'" \
		'0 1 1 offset at=0x104' '0 2 1 divide x=-5000'
	gives bodies <<-'EOF'
		schedule+0x4 vfs_read 0x81000100
		-5 9223372036854773308 1000
	EOF
}

@test "constants that the recorder saved" {
	local page="define kmem page 'unsigned long pfn' '\"page=%p %u\", ((struct page *)vmemmap_base) + REC->pfn, jiffies_to_msecs(REC->pfn)'"
	local state="'int s' '\"%s\", __print_symbolic(REC->s, { OPEN, \"open\" }, { SHUT, \"shut\" })'"
	local events=("$page" "define one mine $state" "define other theirs $state" '0 1 1 page pfn=2'
		'0 2 1 mine s=5' '0 3 1 theirs s=5')
	make-trace "${events[@]}" "option 0x7442 '* vmemmap_base -4096'\n'* sizeof:page 64'\n'* HZ 250'\n'one SHUT 5'\n"
	gives bodies <<-'EOF'
		page=0xfffffffffffff080 8
		shut
		0x5
	EOF
	make-trace "${events[@]}"
	[[ $(bodies | head -n 1) == 'page=?(pfn=2) ?(pfn=2)' ]]
}

@test "a return probe names its function and its caller" {
	make-trace "${KERNEL[@]}" "define probe back 'unsigned long __probe_func; unsigned long __probe_ret_ip; int r' \
		'\"(%lx <- %lx) r=%d\", REC->__probe_func, REC->__probe_ret_ip, REC->r'" \
		'0 1 1 back __probe_func=0x81000200 __probe_ret_ip=0x81000108 r=3' \
		'0 2 1 back __probe_func=0x401000 __probe_ret_ip=0x402008 r=4'
	gives bodies <<-'EOF'
		(vfs_read <- schedule+0x8) r=3
		(401000 <- 402008) r=4
	EOF
	gives bodies -N <<-'EOF'
		(schedule+0x8/0x100 <- vfs_read) r=3
		(0x402008 <- 0x401000) r=4
	EOF
}

@test "a synthetic event's stack does not show its length as a frame" {
	make-trace "${KERNEL[@]}" \
		"define synthetic waited '__data_loc unsigned long[] stack' '\"%s\", __get_stacktrace(stack)'" \
		'0 1 1 waited stack=1,0x81000104' '0 2 1 waited stack=0x81000104'
	gives bodies <<-'EOF'
		STACK:
		=> schedule+0x4
		STACK:
		=> schedule+0x4
	EOF
}

@test "a guest's symbols name the addresses in its host's KVM events" {
	make-trace -o guest.dat 'option 11 GUESTID' 'symbol 0x1000 in_guest' 'symbol 0x2000 end'
	# The option gives the guest's name and id, and thread 65 for its one CPU; ~ and ^ stand for 0 and 1.
	make-trace -o host.dat 'option 13 vm~GUESTID~^~~~~~~~A~~' 'symbol 0x1000 in_host' 'symbol 0x2000 end' \
		"define kvm kvm_entry 'u32 vcpu_id; unsigned long rip' '\"\"'" \
		"define kvm kvm_exit 'u32 exit_reason; unsigned long guest_rip' '\"\"'" \
		'0 1 65 kvm_entry rip=0x1000' '0 2 65 kvm_exit exit_reason=12 guest_rip=0x1008' '0 3 66 kvm_entry rip=0x1000'
	perl -0777 -pi -e 's/vm~GUESTID[~^A]+/$& =~ tr|~^|\0\1|r/e' host.dat
	gives bodies -q -i host.dat -i guest.dat <<-'EOF'
		 vcpu 0 rip 0x1000 in_guest
		reason HLT rip 0x1008 in_guest+0x8
		 vcpu 0 rip 0x1000
	EOF
}

@test "-R shows a long of four bytes in hexadecimal, as upstream does" {
	make-trace --long 4 '0 1 1 sched_switch prev_state=2'
	[[ $(bodies -R) == *' prev_prio=0 prev_state=0x2 '* ]]
}

@test "the count that older PREEMPT_RT kernels keep apart follows the flags, as upstream shows it" {
	make-trace "define test rt 'unsigned char common_migrate_disable; int x' '\"x=%d\", REC->x'" \
		'0 1 1 rt common_migrate_disable=2 x=1'
	[[ $(trace-cmd report) == *'[000] .....2 '* ]]
}

@test "filters, analyses and exports use the name that an address had then" {
	local calls=("define kmem kmalloc 'unsigned long call_site; void *ptr; size_t bytes_req; size_t bytes_alloc' '\"\"'")
	for time in 1 4; do
		calls+=("0 $time 1 funcgraph_entry func=0xc0000014" "0 $time.5 1 funcgraph_exit func=0xc0000014"
			"0 $time.6 1 call ip=0xc0000014" "0 $time.7 1 kmalloc call_site=0xc0000014 ptr=$time bytes_req=8 bytes_alloc=8")
	done
	changing_modules "${calls[@]}"
	names() { grep -aoE 'dummy_init|ifb_open' | sort -u | xargs; }
	[[ $(bodies -F 'call: ip == "dummy_init"') == dummy_init+0x4 ]]
	for command in hist mem 'flamegraph -o -' 'export --format json' 'export --format perfetto -o -'; do
		echo "$command"
		# shellcheck disable=SC2086 # a command and its options
		[[ $(trace-cmd $command | names) == 'dummy_init ifb_open' ]]
	done
}

# The kernel moved by 256 bytes, so a lookup in the wrong boot's table finds the wrong name.
two_boots() {
	make-trace "${KERNEL[@]}" "$CALL" 'task 7 of-the-next-boot' "option 24 crash:81000100${T}[kernel]" \
		'0 1 7 call ip=0x81000204' '0 3 7 call ip=0x81000208' 'buffer crash' 'lost 0 5' '0 2 7 call ip=0x81000204'
}

@test "a file of two boots has the symbols and tasks of each" {
	two_boots
	run --separate-stderr trace-cmd report
	diff -b - <(echo "$output") <<-'EOF'
		cpus=2
		 of-the-next-boot-7 [000] ..... 1.000000: call: vfs_read+0x4
		crash: CPU:0 [5 EVENTS DROPPED]
		crash: <...>-7 [000] ..... 2.000000: call: schedule+0x4
		 of-the-next-boot-7 [000] ..... 3.000000: call: vfs_read+0x8
	EOF
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *'trace.dat has buffers from different boots'* ]]
	[[ $(trace-cmd export --format json 2>warnings | grep -oE 'vfs_read|schedule' | xargs) == 'vfs_read schedule vfs_read' ]]
	grep -q ' 5 events were lost' warnings
}

@test "a filter after -i belongs to that file, however many boots those before it hold" {
	two_boots
	make-trace -o other.dat 'numbers 2'
	[[ $(seqs -q -i trace.dat -i other.dat -F 'number: seq == 1') == 1 ]]
	[[ $(bodies -q -i trace.dat -F 'call: ip == "schedule"' | grep -v DROPPED) == schedule+0x4 ]]
}

@test "a file of too many boots is refused" {
	local lines=()
	for boot in {1..9}; do lines+=("option 24 b$boot:8${boot}000000${T}[kernel]" "buffer b$boot" '0 1 1 call'); done
	make-trace "${KERNEL[@]}" "$CALL" "${lines[@]}"
	run ! trace-cmd report
	[[ $output == *'trace.dat: its buffers come from more than 8 boots'* ]]
}

@test "the times of modules are corrected like those of events" {
	changing_modules 'option 7 3000000000' '0 1 1 call ip=0xc0000014' '0 4 1 call ip=0xc0000014'
	[[ $(bodies | xargs) == 'dummy_init+0x4 ifb_open+0x14' ]]
	[[ $(bodies -i trace.dat --ts-offset 5000000000 -F 'call: ip == "dummy_init"') == dummy_init+0x4 ]]
}

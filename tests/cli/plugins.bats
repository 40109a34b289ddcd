#!/usr/bin/env bats
# What each plugin prints, and how plugins are found: ours, and other people's.
load helpers
load report

SYMBOLS=('symbol 0x1000 outer' 'symbol 0x2000 inner' 'symbol 0x3000 leaf' 'symbol 0x4000 end')

# define SYSTEM NAME FIELDS [PRINT_FMT]: a line for make-trace.
define() {
	echo "define $1 $2 '$3' '${4:-\"plain\"}'"
}

kvm_exit=$(define kvm kvm_exit 'u32 exit_reason; unsigned long guest_rip; u32 isa; u64 info1; u64 info2')
kvm_insn=$(define kvm kvm_emulate_insn 'u64 rip; u32 csbase; u8 len; u8 insn[15]; u8 flags; u8 failed')

@test "function: indented under callers, with parents and offsets on request" {
	make-trace "${SYMBOLS[@]}" '0 1 1 function ip=0x2000 parent_ip=0x1010' \
		'1 2 2 function ip=0x3000 parent_ip=0x2010' '0 3 1 function ip=0x3004 parent_ip=0x2010' \
		'0 4 1 function ip=0x77 parent_ip=0x1020' "$(define ftrace raw_data 'u32 id; char buf[]')" \
		'0 5 1 raw_data id=0xbeef buf=abc'
	gives bodies <<-'EOF'
		inner
		leaf
		   leaf
		0x77
		# beef 61 62 63 00
	EOF
	[[ $(bodies -O parent -O function:indent=0 | sed -n 3p) == 'leaf <-- inner' ]]
	[[ $(bodies -O FTRACE:offset=on | sed -n 3p) == '   leaf+0x4 ' ]]
	run -0 trace-cmd report -O parnet
	[[ $output == *'Did you mean parent?'* ]]
}

@test "function_graph: nesting, durations, and calls that share a line with their return" {
	make-trace "${SYMBOLS[@]}" '0 1 1 funcgraph_entry func=0x1000' \
		'0 2 1 funcgraph_entry func=0x3000 depth=1' '1 3 2 number' \
		'0 4 1 funcgraph_exit func=0x3000 depth=1 calltime=5 rettime=10006' \
		'0 5 1 funcgraph_entry func=0x2000 depth=1' 'lost 0 3' \
		'0 6 1 funcgraph_exit func=0x2000 depth=1 rettime=999' \
		'0 7 1 funcgraph_exit func=0x1000 rettime=2000000001'
	gives bodies <<-'EOF'
		             |  outer() {
		+ 10.001 us  |    leaf();
		cpu=0 seq=0
		             |    inner() {
		CPU:0 [3 EVENTS DROPPED]
		  0.999 us   |    }
		$ 2000000 us |  }
	EOF
	[[ $(bodies -O tailprint -O fgraph:depth | tail -1) == *'|  } /* outer */ (0)' ]]
	[[ $(bodies -F funcgraph_entry | sed -n 2p) == '+ 10.001 us  |    leaf();' ]]
}

@test "kvm: exit reasons of VMX and SVM" {
	make-trace "$kvm_exit" '0 1 1 kvm_exit isa=1 exit_reason=30 guest_rip=0xffff357a info1=0xcfc0008' \
		'0 2 1 kvm_exit isa=1 exit_reason=0x80000021' '0 3 1 kvm_exit isa=2 exit_reason=0x400 info2=1' \
		'0 4 1 kvm_exit isa=2 exit_reason=0x13' '0 5 1 kvm_exit isa=2 exit_reason=0x42' '0 6 1 kvm_exit isa=3'
	gives events <<-'EOF'
		kvm_exit: reason IO_INSTRUCTION rip 0xffff357a info cfc0008 0
		kvm_exit: reason INVALID_STATE FAILED_VMENTRY rip 0x0 info 0 0
		kvm_exit: reason EXIT_NPF rip 0x0 info 0 1
		kvm_exit: reason EXIT_WRITE_CR3 rip 0x0 info 0 0
		kvm_exit: reason UNKNOWN (66) rip 0x0 info 0 0
		kvm_exit: reason UNKNOWN-ISA (0) rip 0x0 info 0 0
	EOF
}

@test "kvm: page roles, by the traced kernel's layout" {
	local fields='u64 gfn; u32 role; u32 root_count; bool unsync; bool created'
	role() {
		make-trace "$(define kvmmmu kvm_mmu_get_page "$fields" "$1")" "0 1 1 kvm_mmu_get_page gfn=0xab root_count=2 created=1 role=$2"
		bodies
	}
	[[ $(role '"cr4_pae"' 0x3784) == 'new sp gfn ab 4 q0 direct wux !pae nxe wp root 2 sync' ]]
	[[ $(role '"cr4_pae"' 0x100c932) == 'new sp gfn ab 2 q1 --x invalid pae !nxe !wp smep smap smm root 2 sync' ]]
	[[ $(role '"has_4_byte_gpte"' 0x12) == *' 2 q0 --- !pae '* ]]
	[[ $(role '"access_str of another width"' 0x12) == 'access_str of another width' ]]
}

@test "kvm: an instruction's bytes, or its disassembly in the guest's mode" {
	make-trace "$kvm_insn" '0 1 1 kvm_emulate_insn rip=0x10 csbase=0xf0 len=2 insn=0x89,0xd8,0x90' \
		'0 2 1 kvm_emulate_insn len=2 insn=0x89,0xd8 flags=5' '0 3 1 kvm_emulate_insn len=3 insn=0x48,0x89,0xd8 flags=9' \
		'0 4 1 kvm_emulate_insn len=1 insn=0x0f flags=9 failed=1'
	[[ $(bodies | head -1) == 'f0:10: 89 d8' ]]
	[[ $(LD_DEBUG=files trace-cmd report 2>&1) != *capstone* ]]
	pkg-config --exists capstone || skip 'libcapstone-dev is absent'
	gives bodies -O kvm:disasm <<-'EOF'
		f0:10: movw %bx, %ax
		0:0: movl %ebx, %eax
		0:0: movq %rbx, %rax
		0:0: 0f FAIL
	EOF
}

small_plugins_trace() {
	make-trace "${SYMBOLS[@]}" "$kvm_exit" "$kvm_insn" "$(define kmem kfree 'unsigned long call_site')" \
		"$(define timer hrtimer_start 'void * hrtimer; void * function; s64 expires; s64 softexpires')" \
		"$(define timer hrtimer_expire_entry 'void * hrtimer; s64 now; void * function')" \
		"$(define tlb tlb_flush 'int reason; unsigned long pages')" \
		"$(define syscalls sys_enter_futex 'u64 uaddr; u64 op; u64 val; u64 utime; u64 uaddr2; u64 val3')" \
		'0 1 1 kfree call_site=0x101f' '0 2 1 hrtimer_start hrtimer=0xa0 function=0x3000 expires=9 softexpires=8' \
		'0 3 1 hrtimer_expire_entry hrtimer=0xa0 function=5 now=7' '0 4 1 tlb_flush reason=1 pages=-1' \
		'0 5 1 sys_enter_futex uaddr=0xa1 op=132 val=2 utime=3 uaddr2=0xd4 val3=0xe5' '0 6 1 sys_enter_futex op=99' \
		'0 7 1 sched_switch prev_comm=a prev_pid=5 prev_prio=-1 prev_state=3 next_comm=0123456789abcdef' \
		'0 8 1 kvm_exit isa=1 exit_reason=48' '0 9 1 kvm_emulate_insn len=1 insn=0x90' \
		'0 10 1 function ip=0x2000 parent_ip=0x1010' '0 11 1 kernel_stack size=2 caller=0x1001,7'
}

small_plugins_text() {
	cat <<-'EOF'
		(outer+0x1f) plain
		hrtimer=0xa0 function=leaf/0x0 expires=9 softexpires=8
		hrtimer=0xa0 now=7 function=0x00000005
		pages=-1 reason=remote shootdown (1)
		op=FUTEX_CMP_REQUEUE|FUTEX_PRIVATE_FLAG uaddr=0x000000a1 val=2 val2=3 uaddr2=0x000000d4 val3=0x000000e5
		plain
		a:5 [-1] S|D ==> 0123456789abcdef:0 [0]
		reason EPT_VIOLATION rip 0x0 info 0 0
		0:0: 90
		inner
		<stack trace >
		=> outer (1001)
		=> 7
	EOF
}

@test "futex, hrtimer, kmem, sched_switch, stack and tlb" {
	small_plugins_trace
	small_plugins_text | gives bodies
	[[ $(bodies -L | sed -n '1p;11p' | xargs) == 'plain <stack trace >' ]]
	[[ $(bodies -N | tail -2) == $'\t=> outer\n\t=> 0x7' ]]
}

@test "mac80211 prints what upstream's does" {
	need "$UPSTREAM"
	make-trace "$(define mac80211 drv_bss_info_changed 'char wiphy_name[32]; int vif_type; __data_loc char[] vif_name; u8 assoc; u16 aid; u8 cts; u8 shortpre; u8 shortslot; u8 enable_beacon; u8 dtimper; u16 bcnint; u16 assoc_cap; u32 basic_rates; u16 ht_operation_mode')" \
		'0 1 1 drv_bss_info_changed wiphy_name=phy0 vif_name=wlan0 vif_type=2 aid=11 dtimper=16 assoc_cap=18 ht_operation_mode=20'
	"$UPSTREAM" report | gives trace-cmd report
	grep -q 'assoc_cap:0x12' actual
}

@test "an event that lacks a handler's fields keeps its own text" {
	make-trace "$(define kvm kvm_exit 'int ret; unsigned long vcpu_pc' '"pc %lx", REC->vcpu_pc')" '0 1 1 kvm_exit vcpu_pc=0xab'
	[[ $(bodies) == 'pc ab' ]]
}

@test "another program gets the same text from our plugins, through libtraceevent" {
	need "$OLD_UPSTREAM"
	small_plugins_trace
	trace-cmd() { TRACEEVENT_PLUGIN_DIR=$BUILD/plugins "$OLD_UPSTREAM" "$1" -L; }
	small_plugins_text | gives bodies
}

build_third_party() {
	mkdir -p "$1"
	# shellcheck disable=SC2046
	cc -shared -fPIC -o "$1/$2" "$ROOT/tests/data/third-party-plugin.c" $(pkg-config --cflags --libs libtraceevent)
}

@test "a third party's plugin: handlers in order, options, functions, and its place above ours" {
	build_third_party "$HOME/.local/lib/traceevent/plugins" plugin_function.so
	make-trace "${SYMBOLS[@]}" 'task 1 init' 'numbers 3000' '0 2 1 function ip=0x1000' '0 3 1 sched_wakeup comm=a pid=2' \
		"$(define t doubled 'int x' '"%d", twice(REC->x)')" '0 4 1 doubled x=21'
	{
		seq 0 2999 | sed 's/.*/call & has & from init/'
		printf '%s\n' 'theirs: outer/0x0' 'a:2 [0] CPU:000' 42
	} | gives bodies --threads 3
	[[ $(bodies -O third:shout | head -1) == 'CALL 0 has 0 from init' ]]
	[[ $(bodies -n number | head -1) == 'cpu=0 seq=0' && $(bodies -N | head -1) == 'cpu=0 seq=0' ]]
	[[ $(bodies -L | head -1) == 'call 0 '* ]]
	[[ $(trace-cmd options | xargs) == *'plugin: third option: shout desc: Use capitals set: 0'* ]]
}

@test "a plugin that cannot be loaded is named, and the rest go on" {
	build_third_party folder good.so
	echo nonsense >folder/bad.so
	make-trace '0 1 1 number'
	TRACEEVENT_PLUGIN_DIR=$PWD/folder run -0 trace-cmd report
	[[ $output == *'cannot load a plugin: '*bad.so*'call 0 has 0'* ]]
}

@test "options lists ours, and the distribution's plugins are not loaded beside them" {
	[[ $(trace-cmd options | xargs) == *'plugin: ftrace option: indent desc: '*' set: 1'* ]]
	make-trace '0 1 1 number'
	run -0 trace-cmd report -V
	[[ $output == *"$BUILD/plugins/plugin_kvm.so"* && $output != *traceevent/plugins/plugin_kvm.so* ]]
}

@test "once installed, the plugins are found from the library" {
	make -s -C "$ROOT" BUILD="$BUILD" DESTDIR="$PWD/root" install-plugins
	install -D -t root/usr/local/bin "$BUILD/trace-cmd"
	install -D -t root/usr/local/lib "$BUILD/libtracecmd.so.1"
	export LD_LIBRARY_PATH=$PWD/root/usr/local/lib
	make-trace '0 1 1 sched_wakeup comm=a pid=2'
	[[ $(root/usr/local/bin/trace-cmd report) == *'a:2 [0] CPU:000' ]]
	rm -r root/usr/local/lib/trace-cmd
	run -0 root/usr/local/bin/trace-cmd report -L
	[[ $output == *'plugins are missing'*'comm=a pid=2'* ]]
}

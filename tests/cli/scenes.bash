# shellcheck shell=bash disable=SC2034
# Short ways to write a scheduler's events for make-trace. Times are in milliseconds after 1 s.

declare -gA NAMES=([0]=swapper [5]=control [6]=logger [7]=hog [8]=innocent [9]=kworker/0:1 [10]=vcpu [11]=vcpu2)
declare -gA PRIORITIES=([0]=120 [5]=19 [6]=120 [7]=49 [8]=120 [9]=120 [10]=120 [11]=120)
declare -gA STATES=([R]=256 [S]=1 [D]=2 [X]=16 [Z]=32)

# at CPU MS PID EVENT FIELD=VALUE...
at() {
	local whole=${2%.*} part=000
	[[ $2 != *.* ]] || part=${2#*.}000
	printf '%s %d.%03d%s %s\n' "$1" $((1 + whole / 1000)) $((whole % 1000)) "${part:0:3}" "${*:3}"
}

# switch CPU MS PREV STATE NEXT
switch() {
	at "$1" "$2" "$3" sched_switch "prev_pid=$3 prev_comm=${NAMES[$3]} prev_prio=${PRIORITIES[$3]} prev_state=${STATES[$4]}" \
		"next_pid=$5 next_comm=${NAMES[$5]} next_prio=${PRIORITIES[$5]}"
}

# wake CPU MS WAKER PID TARGET_CPU [FIELD=VALUE]
wake() {
	at "$1" "$2" "$3" sched_waking "pid=$4 comm=${NAMES[$4]} target_cpu=$5 ${6-}"
	at "$1" "$2" "$3" sched_wakeup "pid=$4 comm=${NAMES[$4]} target_cpu=$5 ${6-}"
}

HARD=common_flags=8

# scene [OPTION...]: makes a trace of the events on standard input, with the kinds that they may use.
scene() {
	{
		while read -r system name fields; do echo "define $system $name '$fields' '\"\"'"; done <<-END
			sched sched_migrate_task pid_t pid; int dest_cpu
			sched sched_wakeup_new pid_t pid; int target_cpu
			irq irq_handler_entry int irq; __data_loc char[] name
			irq irq_handler_exit int irq
			irq softirq_raise int vec
			irq softirq_entry int vec
			irq softirq_exit int vec
			timer hrtimer_start long hrtimer; s64 expires
			timer hrtimer_expire_entry long hrtimer; s64 now; long function
			timer hrtimer_expire_exit long hrtimer
			block block_rq_issue unsigned int dev; u64 sector; char rwbs[8]
			block block_rq_complete unsigned int dev; u64 sector; char rwbs[8]
			workqueue workqueue_queue_work long work; long function
			workqueue workqueue_execute_start long work; long function
			workqueue workqueue_execute_end long work; long function
			lock contention_begin long lock_addr; unsigned int flags
			lock contention_end long lock_addr
			raw_syscalls sys_enter long id
			raw_syscalls sys_exit long id; long ret
			ftrace timerlat int context; u64 timer_latency
			osnoise irq_noise u64 duration; __data_loc char[] desc
			kvm kvm_entry unsigned int vcpu_id
		END
		echo "define kvm kvm_exit 'unsigned int exit_reason' '\"reason %s rip 0\", __print_symbolic(REC->exit_reason, { 1, \"HLT\" }, { 2, \"IO\" })'"
		printf 'symbol %s\n' '0x1000 hrtimer_wakeup' '0x2000 watchdog_fn' '0x3000 flush_fn' '0x4000 big_lock' '0x5000 futex_wait' '0x6000 end'
		echo "option 5 'Linux host 6.12 x86_64'"
		cat
	} | make-trace "$@"
}

# shellcheck shell=bash
# kernels: 6.12
# clock: counted
# CPU samples and off-CPU time, of a program whose shares of time are known.

# shellcheck source=tests/guest/stacks.bash
source "${BASH_SOURCE[0]%/*}/stacks.bash"

# expect_near GOT WANTED MARGIN WHAT
expect_near() {
	(($1 >= $2 - $3 && $1 <= $2 + $3)) || fail "$4: got $1, wanted $2, give or take $3"
}

# The share of heavy in the time of heavy and light, in percent, if their whole chains are right.
heavy_share() {
	local heavy light
	heavy=$(weight ';_start;.*;main;outer;middle;heavy[; ]' <"$1")
	light=$(weight ';_start;.*;main;outer;middle;light[; ]' <"$1")
	((heavy + light == $(weight ';(heavy|light)[; ]' <"$1"))) || fail "wrong chains in: $(<"$1")" >&2
	echo $((100 * heavy / (heavy + light)))
}

test_samples_have_the_known_chains_and_shares_after_the_program_is_gone() {
	local kind
	for kind in fp nofp; do
		cp "$CHAIN-$kind" program
		SECRET=hunter2 trace-cmd record -q --sample --compression none -F ./program 60 work
		rm program
		folded >stacks
		expect_near "$(heavy_share stacks)" 75 5 "the share of heavy, $kind"
		! grep -qa password-hunter2 trace.dat || fail 'the file has stack memory'
	done
	! grep '(truncated);ld-linux' stacks || fail 'the dynamic linker has no caller'
	expect_failure 'hold no stack traces' folded --weight stacks
	expect_match "$(trace-cmd report)" 'sample: +event=(cpu-clock|cycles) .* symbol=heavy .*/program'
	"$PERF" record -q -F 999 "$CHAIN-nofp" 60 work
	expect_near "$(heavy_share stacks)" "$("$PERF" script -F ip,sym |
		awk '$2 == "heavy" { h++ } $2 == "light" { l++ } END { print int(100 * h / (h + l)) }')" 5 "perf's share"
}

test_off_cpu_and_wall_time_explain_and_latency() {
	local worked took
	trace-cmd record -q --sample --user-stacks -e 'sched_waking,sys_*_clock_nanosleep' "$CHAIN-nofp" 50 work time nap time >said
	read -r worked took < <(awk '{ print int($2 / 1000000) }' said | xargs)
	folded --weight off-cpu >off
	expect_near $(($(weight ';main;nap;.*nanosleep.*;__schedule ' <off) / 1000000)) $((took - worked)) 20 'ms of the nap'
	! grep -E '^trace-cmd|worker_thread;schedule;|perf_trace|trace_event' off || fail 'those should be left out'
	expect_match "$(folded --weight off-cpu --all-stacks)" 'kthread;'
	expect_near $(($(folded --weight wall | weight ';main;') / 1000000)) "$took" 60 'ms of wall time'
	expect_match "$(trace-cmd explain --begin sys_enter_clock_nanosleep --end sys_exit_clock_nanosleep)" \
		$'do_nanosleep\n.* nap\n +main\n'
	trace-cmd record -q --user-stacks -e raw_syscalls -F "$CHAIN-nofp" 0 nap
	expect_match "$(trace-cmd latency syscall)" $' nap\n +main\n'
}

test_no_sample_is_lost_among_many_busy_programs() {
	trace-cmd record --sample sh -c "for i in \$(seq 30); do $CHAIN-nofp 12 work & done; wait" 2>said
	expect_match "$(<said)" ' events, 0 lost'
}

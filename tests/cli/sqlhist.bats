#!/usr/bin/env bats
# Queries become the right triggers, from a copy of the formats. tests/guest/control.sh runs some.
load helpers

JOIN='FROM sched_waking AS start JOIN sched_switch AS end ON start.pid = end.next_pid'

setup() {
	local event
	cd "$BATS_TEST_TMPDIR" || return
	trace-cmd dump --events -i "$SAMPLES/bench-mixed.dat" >formats
	for event in sched_waking sched_switch; do
		mkdir -p "copy/events/sched/$event"
		sed -n "/^name: $event\$/,/^print fmt/p" formats >"copy/events/sched/$event/format"
	done
}

# Runs the printed commands through a shell, to show only the texts that they write.
texts() {
	timeout 60 trace-cmd sqlhist -t copy "$@" | sed -E 's/ >>? [^ ]*$//' | sh
}

@test "a join passes the start event's fields, time and stack on in variables" {
	texts -n late "SELECT start.pid, comm, TIMESTAMP_DELTA_USECS AS lat, start.STACKTRACE, next_prio $JOIN" >got
	diff - got <<-'END'
		s:late pid_t pid; char comm[16]; u64 lat; unsigned long[] stack; int next_prio;
		hist:keys=pid:__late_1=pid,__late_2=comm,__late_3=common_timestamp.usecs,__late_4=stacktrace
		hist:keys=next_pid:__late_pid=$__late_1,__late_comm=$__late_2,__late_lat=common_timestamp.usecs-$__late_3,__late_stack=$__late_4,__late_next_prio=next_prio:onmatch(sched.sched_waking).trace(late,$__late_pid,$__late_comm,$__late_lat,$__late_stack,$__late_next_prio)
	END
}

@test "the ways to spell one query agree" {
	local query
	texts "SELECT start.pid, (end.TIMESTAMP - start.TIMESTAMP) AS gap $JOIN" >wanted
	[[ -s wanted ]]
	for query in "select pid, timestamp_delta gap $JOIN;" \
		$'SELECT\r\n\tsched_waking.pid, TIMESTAMP_DELTA AS gap\r\nFROM sched.sched_waking JOIN sched_switch b ON b.next_pid == pid\r\n'; do
		texts "$query" | diff wanted -
	done
	[[ $(texts "SELECT pid, pid AS again $JOIN") == 's:Anonymous pid_t pid; pid_t again;'* ]]
}

@test "each event gets its own part of the filter" {
	texts "SELECT pid $JOIN WHERE prio > -1 AND (prev_state = 1 OR NOT next_comm ~ 'k*') && comm != \"it's\"" >got
	[[ $(sed -n 2p got) == *" if prio > -1 && comm != \"it's\"" ]]
	[[ $(sed -n 3p got) == *" if (prev_state == 1 || !(next_comm ~ 'k*'))" ]]
}

@test "without a join it is a histogram" {
	[[ $(trace-cmd sqlhist -t copy -B b 'SELECT pid FROM sched_waking') == "echo 'hist:keys=pid' > /sys/kernel/tracing/instances/b/events/sched/sched_waking/trigger" ]]
	[[ $(texts 'SELECT CAST(common_pid AS comm), STACKTRACE, CAST(prio AS COUNTER), CAST(pid AS SYM-OFFSET) FROM sched_waking WHERE CPU == 1') == 'hist:keys=common_pid.execname,stacktrace,pid.sym-offset:vals=prio if CPU == 1' ]]
}

# shellcheck disable=SC2016
@test "each action is worded" {
	local query="SELECT TIMESTAMP_DELTA AS gap $JOIN"
	[[ $(texts -n e -m gap "$query") == *'_1:onmax($__e_gap).trace(e,$__e_gap)' ]]
	[[ $(texts -n e -c gap -s "$query") == *'_1:onchange($__e_gap).snapshot()' ]]
	[[ $(texts -n e -m gap -T "$query") == *'.trace(e,$__e_gap):onmax($__e_gap).snapshot()' ]]
	[[ $(texts -n e -m gap -S prev_pid,next_comm "$query") == *'_1:onmax($__e_gap).save(prev_pid,next_comm)' ]]
	run ! trace-cmd sqlhist -t copy -s "$query"
	[[ $output == *'need -m or -c'* ]]
	run ! trace-cmd sqlhist -t copy -m gaps "$query"
	[[ $output == *"no variable 'gaps'"* ]]
	run ! trace-cmd sqlhist -t copy -m gap -S pid "$query"
	[[ $output == *"'pid', which is no field of sched_switch"* ]]
}

@test "a bad query names its cause" {
	local cause query
	while IFS='#' read -r cause query; do
		run -22 timeout 60 trace-cmd sqlhist -t copy "$query"
		[[ $output =~ 'bad query: '.*$cause ]]
	done <<-END
		no event 'nope'#SELECT pid FROM nope
		no field 'pod' in sched_waking.*Did you mean pid#SELECT pod FROM sched_waking
		no field 'bogus' in sched_waking or sched_switch#SELECT bogus $JOIN
		'x' is no event or label#SELECT x.pid $JOIN
		'common_pid' could be a field of either#SELECT common_pid $JOIN
		two columns are named 'pid'#SELECT pid, pid $JOIN
		next_comm is no number#SELECT (next_comm - comm) AS d $JOIN
		a name for the result, not 'FROM'#SELECT (next_prio - prio) $JOIN
		needs a JOIN#SELECT TIMESTAMP_DELTA FROM sched_waking
		a number and a string#SELECT pid ${JOIN%pid}comm
		outermost AND#SELECT pid $JOIN WHERE pid == 1 || next_pid == 2
		a string in quotes, not '3'#SELECT pid $JOIN WHERE comm == 3
		no closing quote#SELECT pid $JOIN WHERE comm == "a
		not 'bogus'#SELECT CAST(pid AS bogus) FROM sched_waking
		ends where an event should follow#SELECT pid FROM
		a comma or FROM, not 'c'#SELECT pid b c FROM sched_waking
		nests over#SELECT pid $JOIN WHERE $(printf '(%.0s' {1..9999})
	END
}

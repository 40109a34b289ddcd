#!/usr/bin/env bats
# Print formats as a user meets them: through report and check-events.

load helpers

bodies() {
	trace-cmd report "$@" | sed -n 's/^.*[0-9]: [a-z_]*: *//p'
}

@test "a bad format harms only its own event" {
	make-trace -o trace.dat \
		"define t good 'u32 hi; u32 lo' '\"%llu\", ((u64)(REC)->hi << 32) + (REC)->lo'" \
		"define t damaged 'int x' '\"x=%d"$'\x01'", REC->x'" \
		"define t novel 'int x' '\"%s\", __print_novel(REC->x)'" \
		'0 1 1 damaged x=5' '0 2 1 novel x=6' '0 3 1 good hi=1 lo=2'
	run -0 --separate-stderr bodies
	[[ $output == $'[FAILED TO PARSE] x=5\n[FAILED TO PARSE] x=6\n4294967298' ]]
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == *'t:damaged'*'string is never closed'*'t:novel'*'__print_novel is not known'* ]]
}

@test "constant strings read the same from every kind of machine and file" {
	for order in '' --big-endian; do
		for long in 4 8; do
			for compression in none zlib zstd; do
				make-trace -o trace.dat $order --long $long --compression $compression \
					'symbol 0xc1000000 caller' 'symbol 0xc1000100 next' \
					"printk 0xc2000000 'a constant'" \
					"define t kept 'unsigned long text; long n' '\"%s %ld\", REC->text, REC->n'" \
					'0 1 1 bputs ip=0xc1000010 str=0xc2000000' '0 2 1 kept text=0xc2000000 n=-7'
				[[ $(bodies) == $'caller: a constant\na constant -7' ]]
				[[ $(bodies -N) == $'caller: a constant\na constant -7' ]]
			done
		done
	done
}

add_event() {
	mkdir -p "tracing/events/test/$1"
	echo 0 >"tracing/events/test/$1/enable"
	echo "test:$1" >>tracing/available_events
	printf 'name: %s\nID: %s\nformat:\n\tfield:int x;\toffset:8;\tsize:4;\tsigned:1;\n\nprint fmt: %s\n' \
		"$@" >"tracing/events/test/$1/format"
}

@test "check-events names what cannot be printed, and on request what no file holds" {
	add_event good 1 '"%d", REC->x'
	add_event bad 2 '"%d", REC->y'
	add_event aged 3 '"%d %s", jiffies - REC->x, decode(REC->x)'
	touch tracing/{events/header_page,trace,tracing_on}
	summary='3 formats: 1 cannot be printed, 1 use something that no trace file holds'
	export TRACE_CMD_TRACING_DIR=$PWD/tracing

	run -0 --separate-stderr trace-cmd check-events -N
	[[ $output == "$summary" && $stderr == *'test:bad: the event has no field y'* ]]
	run -0 --separate-stderr trace-cmd check-events --gaps
	[[ $output == $'test:aged needs jiffies, decode()\n'"$summary" ]]
}

#!/usr/bin/env bats
# Trace files as other programs and accidents leave them, and as the peers see ours.
# shellcheck disable=SC2154 # bats sets stderr
load helpers

FORMS=('--file-version 6' '--compression none' '--compression zlib' '--compression zstd')

make_rich_trace() {
	printf '\x9f\xeb\x01\x00' >types
	echo 'kvm 4096 0 - Live 0xffffffffc0000000' >modules
	make-trace --cpus 3 "$@" 'task 1 init' 'symbol 0x1000 f' 'symbol 0x2000 g' 'printk 0x3000 hello' \
		'0 0.5 1 bputs ip=0x1000 str=0x3000' 'lost 0 7' 'numbers 9000' 'losses 0 7 0' 'btf types' \
		'modules modules' 'option 999 unknown' 'option 0x7402 command' 'buffer empty' 'buffer b' 'numbers 50'
}

check_peer() {
	local form machine
	need "$1"
	for form in "${FORMS[@]}"; do
		[[ $form != *zlib ]] || "$1" list -c | grep -q zlib || continue
		for machine in '' '--big-endian --long 4 --page-size 16384'; do
			# shellcheck disable=SC2086
			make_rich_trace $form $machine
			"$1" report >theirs 2>errors
			[[ ! -s errors && $(grep -c ' number: ' theirs) == 9050 ]]
			grep -q '\[7 EVENTS DROPPED\]' theirs
		done
		# shellcheck disable=SC2086
		make-trace $form 'latency first\nsecond\n'
		"$1" report | grep -qx first
	done
}

@test "upstream reads every form that we write, in silence" {
	check_peer "$UPSTREAM"
}

@test "the older upstream reads every form that we write, in silence" {
	check_peer "$OLD_UPSTREAM"
}

@test "the same events read the same in any byte order, long size and form" {
	local form machine
	make_rich_trace -o first.dat
	trace-cmd report first.dat >expected
	grep -q 'f: hello' expected
	for form in "${FORMS[@]}"; do
		for machine in '--long 4' '--big-endian' '--big-endian --long 4'; do
			# shellcheck disable=SC2086
			make_rich_trace $form $machine
			trace-cmd report | cmp - expected
		done
	done
}

@test "we read the pages of every form that the peers write" {
	local peer form
	need "$UPSTREAM" "$OLD_UPSTREAM"
	make-trace -o ours.dat 'numbers 9000' 'buffer b' 'numbers 50'
	for peer in "$UPSTREAM" "$OLD_UPSTREAM"; do
		for form in "${FORMS[@]}"; do
			[[ $form != *zlib ]] || "$peer" list -c | grep -q zlib || continue
			# shellcheck disable=SC2086
			"$peer" convert -i ours.dat -o theirs.dat $form
			run -0 dat-pages theirs.dat
			[[ $output == "$(dat-pages ours.dat)" ]]
		done
	done
}

@test "a file of upstream's that lost its tables of CPUs gives its events, and says what was guessed" {
	local compression
	need "$UPSTREAM"
	make-trace -o ours.dat 'numbers 9000'
	for compression in none zstd; do
		"$UPSTREAM" convert -i ours.dat -o trace.dat --compression "$compression"
		truncate -s "$(trace-cmd dump --sections | awk '/"options"/ { at = $4 } END { print at }')" trace.dat
		run ! --separate-stderr trace-cmd report
		[[ $output == "$(trace-cmd report ours.dat)" ]]
		[[ $stderr == *"cut short at offset $(stat -c %s trace.dat)"*'numbered in the order found'* ]]
	done
}

@test "a cut file gives its events, one message and a failure; convert makes it sound" {
	make-trace --cpus 1 --compression none 'numbers 340'
	truncate -s -240 trace.dat
	run ! --separate-stderr trace-cmd report
	[[ $(grep -c ' number: ' <<<"$output") == 330 && $(grep -c offset <<<"$stderr") == 1 ]]
	run ! trace-cmd dump -v
	[[ $output == *'cut short at offset'* ]]

	cp trace.dat cut.dat
	run ! trace-cmd convert trace.dat
	cmp trace.dat.old cut.dat
	run -0 trace-cmd dump --options
	[[ $output == *CUT_SHORT*'damaged file'* ]]
	[[ $(trace-cmd report | grep -c ' number: ') == 330 ]]
}

@test "other kinds of file are named for what they are" {
	local pair
	echo 'Dear all,' >letter.txt
	echo '# tracer: nop' | iconv -t UTF-16 >wide.txt
	printf 'PERFILE2\x68\0\0\0' >perf.data
	printf '\x17\x08Dtracing9\0' >future
	: >empty
	mkdir folder
	for pair in 'letter.txt:a text file' 'wide.txt:text in UTF-16' 'perf.data:perf.data is cut short' \
		'empty:an empty file' 'folder:a folder' '/dev/zero:a device' "future:version '9'"; do
		run ! trace-cmd report "${pair%%:*}"
		[[ $output == *"${pair%%:*}"*"${pair#*:}"* ]]
	done
}

@test "512 CPUs are finished, read, converted and split with few descriptors and little memory" {
	ulimit -n 64
	spool-numbers trace.dat zstd 512 8 >written
	dat-pages | cmp - written
	/usr/bin/time -f %M -o peak trace-cmd report | grep -c ' number: ' | grep -qx 16384
	(($(<peak) < 64 * 1024))
	trace-cmd convert --file-version 6 plain.dat 2>/dev/null
	dat-pages plain.dat | cmp - written
	trace-cmd split -r -e 8192 2>/dev/null
	[[ $(dat-pages trace.dat.0002 | grep -c ' events=16 ') == 512 ]]
}

@test "a recording whose pages were deleted says so, and promises no recovery" {
	load stand-in
	stand_in
	echo earlier >trace.dat
	run ! trace-cmd record -e sched_switch sh -c 'rm -r trace.dat.spool-*'
	[[ $output == *'has been removed'* && $output != *recover* && $(<trace.dat) == earlier ]]
}

@test "dump and the format's manual name each option of our own" {
	local name id ids=0
	while read -r name id; do
		grep -E "^\|[^|]*${id}[^|]*\|[^|]*\b$name\b" "$ROOT/Documentation/man/trace-cmd.dat.5.adoc"
		((++ids))
		# These describe a file's layout, so they cannot be given to a writer.
		[[ $name != @(PADDING|PLAIN_*) ]] || continue
		make-trace "option $id x"
		trace-cmd dump --options | grep -F "[Option $name,"
	done < <(sed -n 's/.*TC_OPTION_\([A-Z_]*\) = \(0x74..\),.*/\1 \2/p' "$ROOT/lib/trace-cmd/base/metadata.h")
	((ids >= 9))
}

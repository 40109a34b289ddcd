#!/usr/bin/env bats
# convert, split, dump, restore and attach.
load helpers

# numbers FILE...: each file's events as their numbers, with an instance's name in front.
numbers() {
	local file
	for file; do
		trace-cmd report "$file" | awk '/ seq=/ {
			printf "%s%s%s", n++ ? " " : "", $1 ~ /:$/ ? $1 : "", substr($NF, 5) } END { printf ";" }'
	done
}

# splits_into EXPECTED ARGUMENT...
splits_into() {
	rm -f out*
	trace-cmd split -o out "${@:2}" 2>/dev/null
	run -0 numbers out*
	[[ $output == "$1" ]]
}

# The options that describe the trace, and not the file.
options_of() {
	trace-cmd dump --options "$1" | awk '/\[(Option|Section|Unknown|[0-9]+ options)/ {
		keep = /Option (DATE|CPUSTAT|UNAME|VERSION|TRACEID|LOSSES)|Unknown/ } keep && NF'
}

@test "convert keeps every page, instance, option and loss through every form" {
	local form
	make-trace -o first.dat --big-endian --long 4 'numbers 500' 'lost 1 7' 'numbers 500' 'losses 1 7 2' \
		'option 1 0x10' 'option 999 unknown' 'buffer b counter' 'numbers 5'
	cp first.dat trace.dat
	chmod 600 trace.dat
	for form in '--file-version 6' '--compression ZLIB' '--compression none' ''; do
		# shellcheck disable=SC2086
		trace-cmd convert $form trace.dat
		[[ $(dat-pages) == "$(dat-pages first.dat)" && $(options_of trace.dat) == "$(options_of first.dat)" ]]
	done
	[[ $(options_of trace.dat) == *' 999 8'*'"" 1 7 2 '* && $(stat -c %a trace.dat) == 600 ]]
	trace-cmd dump | grep -q 'zstd.*Compression'
}

@test "a convert that fails leaves the older output alone" {
	make-trace --compression none 'numbers 9000'
	echo earlier >out
	run ! trace-cmd convert --file-version 6 --compression zstd out
	[[ $output == *'version 6 cannot be compressed'* ]]
	run ! trace-cmd convert
	[[ $output == *'-o'* ]]
	run ! bash -c 'trap "" XFSZ; ulimit -f 64; trace-cmd convert --compression none out'
	[[ $output == *'cannot write out: File too large'* && $(<out) == earlier && $(echo out*) == out ]]
}

@test "a link to standard output is refused, and not replaced" {
	make-trace 'numbers 5'
	ln -s /proc/self/fd/1 stdout
	run ! bash -c 'trace-cmd convert stdout >redirected'
	[[ $output == *'not a regular file'* && -L stdout ]]
}

@test "upstream reports the same for each sample after convert and after split" {
	local name
	need "$UPSTREAM"
	for name in instances lost-events s390x; do
		"$UPSTREAM" report -N "$SAMPLES/$name.dat" >expected
		trace-cmd convert -i "$SAMPLES/$name.dat" --file-version 6 six.dat
		"$UPSTREAM" report -N six.dat | cmp - expected
		rm -f piece*
		trace-cmd split -i "$SAMPLES/$name.dat" -o piece -r -e 700
		cmp <(grep -o '\[0.*\|CPU:.*' expected | cut -c -45 | sort) \
			<(for f in piece*; do "$UPSTREAM" report -N "$f"; done | grep -o '\[0.*\|CPU:.*' | cut -c -45 | sort)
	done
}

@test "split cuts by time, events and CPU" {
	make-trace 'numbers 12'
	splits_into '2 3 4 5 6;' 1.000002 1.000006
	splits_into '0 1 2 3;' -u 3
	splits_into '0;' -u 3 0.5
	splits_into '2 3 4 5;6 7 8 9;' -u 3 -r 1.000002 1.000009
	splits_into '0 1 2 3 4 5 6 7 8 9 10 11;' -m 1 -r
	splits_into '0 1 2 3 4;5 6 7 8 9;10 11;' -e 5 -r
	splits_into '2 3 4;' -e 3 1.000002
	splits_into '0 1 2 3 4 5 6 7;8 9 10 11;' -e 4 -c -r
	splits_into '0 1 2 3 4 5;6 7 8 9 10 11;' -u 4 -c -r
	splits_into '1 3 5 7;9 11;' -C 1 -e 4 -r
	splits_into ';' 5
	make-trace 'option 7 1000000000' 'numbers 4'
	splits_into '1 2;' 2.000001 2.000002
	trace-cmd split
	trace-cmd split -r -s 1
	[[ -f trace.dat.1 && -f trace.dat.0001 ]]
}

@test "split chooses and renames buffers" {
	make-trace 'numbers 3' 'buffer b mono' 'numbers 2' 'buffer c' 'numbers 1'
	splits_into '0 1 b:3 b:4 c:5;2;' -e 2 -r
	splits_into '0 1 2 b:3;b:4 c:5;' -u 3 -r
	splits_into 'b:3 b:4;' -B b
	splits_into '0 1 2;' --top
	splits_into 'x:0 x:1 x:2 3 4;' --top -b x -B b -t
	[[ $(trace-cmd dump --clock out) == '[mono]' ]]
}

@test "the pieces together hold every event and every loss, once" {
	local limit
	make-trace --compression none 'numbers 3000' 'lost 1 7' 'numbers 3000' 'losses 1 7 5' \
		'buffer b' 'lost 0 -1' 'numbers 900'
	for limit in '-e 777' '-p 3' '-u 1500'; do
		rm -f out*
		# shellcheck disable=SC2086
		trace-cmd split -r -o out $limit
		for f in out*; do trace-cmd report "$f"; done >pieces
		cmp <(grep -o 'seq=.*' pieces | sort) <(seq -f seq=%g 0 6899 | sort)
		[[ $(grep -c '\[7 EVENTS DROPPED' pieces) == 1 && $(grep -c '\[EVENTS DROPPED' pieces) == 1 ]]
		[[ $(for f in out*; do options_of "$f"; done | awk '/^"" 1 / { n += $3 + $4 } END { print n }') == 12 ]]
	done
}

@test "split names what is wrong with a request, and writes nothing" {
	local pair
	make-trace 'numbers 3' 'buffer block' 'numbers 1'
	for pair in '-B blok:Did you mean' '-e 1 -s 1:only one of' '-t:must follow -B' '-e 0:-e' \
		'-b x:must follow --top' '-C 2:no CPU 2' '2 1:end comes before' "trace.dat:with -i" \
		'--top -B block -t:only one buffer' '-B block -B block:twice'; do
		# shellcheck disable=SC2086
		run ! trace-cmd split ${pair%%:*}
		[[ $output == *"${pair#*:}"* && ! -e trace.dat.1 ]]
	done
}

@test "dump prints upstream's text" {
	local file part
	need "$UPSTREAM"
	"$UPSTREAM" convert -i "$SAMPLES/s390x.dat" --file-version 6 -o six.dat
	for file in "$SAMPLES"/{instances,s390x}.dat six.dat; do
		for part in summary all head-page head-event ftrace-events systems events kallsyms printk \
			cmd-lines options flyrecord clock strings sections modules validate; do
			cmp <("$UPSTREAM" dump "--$part" "$file") <(trace-cmd dump "--$part" "$file")
		done
	done
}

@test "dump keeps text as text, and -v reads the pages too" {
	echo 'kvm 4096 0' >modules
	make-trace --compression none --cpus 1 'task 5 \e[2J' 'modules modules' 'numbers 5'
	run -0 trace-cmd dump --cmd-lines --modules -v
	[[ $output == *'kvm 4096 0'*'5 \x1b[2J'*'is a valid trace-cmd file' ]]
	printf '\xff\xff' | dd of=trace.dat bs=1 seek=$(($(stat -c %s trace.dat) - 4096 + 8)) conv=notrunc
	run ! trace-cmd dump -v
	[[ $output == *"damaged at offset $(($(stat -c %s trace.dat) - 4096))"* ]]
}

# Takes a trace of 11 CPUs apart, into a copy of tracefs and raw.cpuN.
take_apart() {
	local cpu
	make-trace -o whole.dat --file-version 6 --cpus 11 "$@" 'task 1 init' 'numbers 33'
	mkdir -p copy/events/{test/number,ftrace/function}
	trace-cmd dump --head-page whole.dat | tail -n +2 >copy/events/header_page
	trace-cmd dump --head-event whole.dat | tail -n +2 >copy/events/header_event
	trace-cmd dump --events whole.dat | sed -n '/^name: number/,/^print fmt/p' >copy/events/test/number/format
	trace-cmd dump --ftrace-events whole.dat | sed -n '/^name: function/,/^print fmt/p' >copy/events/ftrace/function/format
	echo '1 init' >copy/saved_cmdlines
	echo '1000 T only_symbol' >symbols
	for cpu in {0..10}; do tail -c $(((11 - cpu) * 4096)) whole.dat | head -c 4096 >"raw.cpu$cpu"; done
}

@test "restore builds a trace from raw pages and a folder, of any machine" {
	take_apart --big-endian --long 4
	echo torn >>raw.cpu3
	run -0 trace-cmd restore -t copy -k symbols raw.cpu*
	[[ $output == *'raw.cpu3 ends within a page'* ]]
	[[ $(trace-cmd report) == "$(trace-cmd report whole.dat)" ]]
	trace-cmd dump --kallsyms | grep -q only_symbol
	run ! trace-cmd restore -t copy -k symbols -o other.dat whole.dat
	[[ $output == *'whole.dat does not start with a ring-buffer page'* && ! -e other.dat ]]
}

@test "restore takes a head of ours or upstream's, and upstream takes ours" {
	take_apart
	trace-cmd restore -c -t copy -k symbols
	trace-cmd restore -i trace-partial.dat raw.cpu*
	[[ $(trace-cmd report) == "$(trace-cmd report whole.dat)" ]]
	need "$UPSTREAM"
	"$UPSTREAM" restore -i trace-partial.dat -o theirs.dat raw.cpu{0..10}
	[[ $(numbers theirs.dat) == "$(numbers whole.dat)" ]]
	"$UPSTREAM" restore -c -t copy -k symbols -o their.head
	trace-cmd restore -i their.head -o ours.dat raw.cpu*
	[[ $(numbers ours.dat) == "$(numbers whole.dat)" ]]
}

@test "attach puts a guest on its host's timeline, and finds its threads" {
	make-trace -o host.dat "define kvm kvm_entry 'unsigned int vcpu_id' '\"vcpu %u\", REC->vcpu_id'" \
		'0 4 50 kvm_entry vcpu_id=0' '0 5.5 101 kvm_entry vcpu_id=1' '0 7 100 kvm_entry vcpu_id=0'
	make-trace -o guest.dat --file-version 6 'numbers 2'
	cp host.dat before.dat
	run ! trace-cmd attach host.dat guest.dat 99
	[[ $output == *'no kvm_entry or kvm_exit event of these PIDs'* ]]
	cmp host.dat before.dat

	run -0 trace-cmd attach -c 3 host.dat guest.dat 100 101
	[[ $output == *'only 2 of the guest'*'3 CPUs'* ]]
	trace-cmd attach -s 4000000000 -s 4000000000,4,1 host.dat guest.dat 99,100 101
	[[ $(trace-cmd dump --options host.dat | grep 'host pid' | cut -d[ -f1 | xargs) == '0 100 1 101' ]]
	times() { "$1" report -i host.dat -i guest.dat | grep -o '[0-9.]*: [kn]' | cut -d: -f1 | xargs; }
	[[ $(times trace-cmd) == '4.000000 5.000000 5.500000 6.000002 7.000000' ]]
	need "$UPSTREAM"
	trace-cmd attach -s 4000000000 -s 5000000000 host.dat guest.dat 100 101 # it ignores a lone sample's scale
	[[ $(times "$UPSTREAM") == '4.000000 5.000000 5.500000 6.000001 7.000000' ]]
}

# shellcheck shell=bash
# kernels: 6.1 6.12 newest
# What `trace` shows beyond the registers: buffers, structures, signals and the ends of tasks.

expect_line() {
	grep -qE -- "$2" "$1" || fail "no line matches '$2' in: $(tail -n 30 "$1")"
}

return_probes_see_arguments() {
	[[ $(printf '%s\n' 6.9 "$(uname -r)" | sort -V | head -n 1) == 6.9 ]]
}

facts() {
	local older=1
	! return_probes_see_arguments || older=''
	sed -E 's/\{fd: ([0-9]+), events: ([A-Z|]+), revents: ([A-Z|]+)/{fd: \1, events: \2, ready \1 \3/g' |
		LC_ALL=C awk -v older="$older" -f "$ROOT/tests/guest/contents.awk" | sort -n -k 1,1 -k 2,2
}

# Puts the lines of `strace -ff -xx` into our words.
translate() {
	grep -H '' theirs.* | sed -E -e '/--- stopped by/d; s/^theirs\.([0-9]+):/\/\1 /; s/, left \{[^}]*\}//' \
		-e 's/\{si_signo=\w+, si_code=(\w+), si_addr=(\w+).*/{code: \1, address: \2} ---/' \
		-e 's/\{si_signo=\w+, si_code=(\w+).*/{code: \1} ---/' \
		-e 's/\{WIFEXITED\(s\) && WEXITSTATUS\(s\) == ([0-9]+)\}/exited with \1/' \
		-e 's/ && WCOREDUMP\(s\)/ (core dumped)/; s/\{WIFSIGNALED\(s\) && WTERMSIG\(s\) == ([^}]+)\}/killed by \1/' \
		-e 's/\{WIFSTOPPED\(s\) && WSTOPSIG\(s\) == (\w+)\}/stopped by \1/' \
		-e 's/S_IFIFO/S_IFFIFO/; s/stx?_mode=S_IF/mode: /; /mode: CHR/s/stx_size=[0-9]+//; s/stx?_size=([0-9]+)/size: \1}/' \
		-e 's/POLL//g; s/\{fd=([0-9]+), revents=/ready \1 /g; s/(fd|events|tv_sec|tv_nsec)=/\1: /g' \
		-e 's/sin_port=htons\(([0-9]+)\), sin_addr=inet_addr\("\\x31\\x32\\x37\\x2e\\x30\\x2e\\x30\\x2e\\x31"\)/{127.0.0.1:\1}/'
}

# Both tracers watch the same run.
test_script_server_and_crashes_agree_with_strace() {
	local fact
	need /usr/bin/strace
	cat >script <<-'EOF'
		#!/bin/sh
		printf 'one\ntwo, and more than thirty-two bytes of it\n' >file
		env cat file 'no such file, with a name that is cut' 2>complaint | wc -l >count
		stat -c %s file >size
		sleep 0.01
		daily-load serve
		ulimit -c 1
		daily-load crash
		exit 3
	EOF
	chmod +x script
	trace-cmd trace -o ours strace -ff -xx -o theirs ./script first 'second one' || expect_equal $? 3
	translate | facts >wanted
	facts <ours | awk 'NR == FNR { traced[$1]; next } $1 in traced' wanted - >got
	# strace's first child prepares itself before strace shows it.
	for fact in wanted got; do
		awk 'NR == 1 { first = $1 } $3 == "execve" { begun = 1 } begun || $1 != first { $2 = ""; print }' "$fact" >"$fact.cut"
	done
	diff wanted.cut got.cut
	for fact in 'execve( \w+){4}$' 'SIGSEGV \{code: SEGV_MAPERR, address: 0x10\}' 'wait4 \[killed by SIGABRT' \
		'\[stopped by SIGSTOP\]' '\+ exited with 3' 'accept \{127' 'statx? mode: REG' 'tv_sec: 50, tv_nsec: 7' \
		'poll fd: 3, events: PRI\|OUT' 'recvfrom 22474554' 'write 226f6e650a'; do
		expect_line got.cut "$fact"
	done
	expect_line ours 'close\(fd: 4<socket from 127.0.0.1:[0-9]+>'
	echo "$(wc -l <got.cut) facts agree"
}

test_what_lay_in_an_absent_page_is_right_or_an_address() {
	trace-cmd trace -o out -e 'write,*sleep,execve' daily-load absent page >said
	expect_equal "$(grep -oE 'rqtp: (\{.*\}|0x)' out | xargs)" 'rqtp: {tv_sec: 0, tv_nsec: 1234} rqtp: 0x'
	expect_line out 'buf: "hidden", count: 6'
	expect_line out 'null>, buf: 0x[0-9a-f]+, count: 5'
	expect_line out 'argv: \["true", ("hidden"|\?)\]'
	[[ $(uname -m) != x86_64 ]] || expect_line out 'argv: \["true", "hidden"\]'
}

# The kernel changes a script's arguments, so only the caller's list tells what they were.
test_arguments_are_whole_wherever_a_page_ends() {
	echo '#!/bin/true' >script
	chmod +x script
	trace-cmd trace -o out -e execve daily-load astride ./script
	expect_equal "$(grep -oE '\["\./script"[^]]*\]' out | uniq -c | sed 's/^ *//')" \
		'4 ["./script", "first", "second"]
1 ["./script", "first", ...]'
}

#!/usr/bin/env bats
# What every command shares: help, manual pages and usage errors.
load helpers

commands() {
	trace-cmd --help | sed -n 's/^  \([a-z][a-z-]*\)  .*/\1/p'
}

# The option names on standard input's lines, sorted.
option_names() {
	grep -oE '(^|[ *,])--?[A-Za-z0-9][A-Za-z0-9_-]*' | tr -d ' *,' | sort -u
}

# The terms of a built page's definition lists that start with a dash.
man_terms() {
	grep -B1 '^\.RS 4' "$1" | sed 's/\\f[BIPR]/ /g; s/\\-/-/g' | grep '^ *-'
}

@test "the overview starts as upstream's does, and only --help succeeds" {
	run -255 --keep-empty-lines trace-cmd
	[[ ${lines[0]} == '' && ${lines[1]} == 'trace-cmd version 3.4.0 ('* ]]
	run -0 trace-cmd --help
	run -255 trace-cmd report -h
	[[ $output == *'usage: trace-cmd report'* ]]
}

@test "each command has a manual page that lists the options of its --help" {
	make -s -C "$ROOT" BUILD="$BUILD" manual
	local command wrong=''
	for command in $(commands); do
		trace-cmd "$command" --help | sed -n 's/^  \(-[^ ]*\( --[^ ]*\)\?\).*/\1/p' | option_names >help || true
		man_terms "$BUILD/man/trace-cmd-$command.1" | option_names >page || true
		[[ -s $BUILD/man/trace-cmd-$command.1 ]] && diff help page || wrong+=" $command"
		grep -q "trace-cmd-$command" "$ROOT/Documentation/man/trace-cmd.1.adoc" || wrong+=" $command(overview)"
	done
	echo "differ:$wrong"
	[[ -z $wrong && $(commands | wc -l) -gt 5 ]]
}

@test "a mistyped command or option gets a suggestion" {
	run -255 trace-cmd reprot
	[[ $output == *"Did you mean 'report'?"* ]]
	run -255 trace-cmd report --ts-dif1
	[[ $output == *'Did you mean --ts-diff?'* ]]
	run -255 trace-cmd report -i
	[[ $output == *'-i needs a value'* ]]
}

@test "control characters in a message are escaped" {
	run ! trace-cmd report -i $'no\e[2Jfile'
	[[ $output == *'no\x1b[2Jfile'* ]]
}

@test "the layer check catches an include from a lower row" {
	mkdir -p lib/ring
	echo '#include "base/error.h"' >lib/ring/good.c
	"$ROOT/scripts/check-layers" lib
	echo '#include "event/format.h"' >lib/ring/bad.c
	run -123 "$ROOT/scripts/check-layers" lib
	[[ $output == 'ring/bad.c:1: ring may not include from event' ]]
}

@test "no file or socket takes the number of a closed standard stream" {
	load stand-in
	stand_in
	# shellcheck disable=SC2016
	trace-cmd record -e sched_switch sh -c 'readlink /proc/$PPID/fd/[012] >streams' <&- >&- 2>&-
	[ "$(xargs <streams)" = '/dev/null /dev/null /dev/null' ]
}

#!/usr/bin/env bats
# What each release stored opens whole. tests/releases/keep made the files.

load helpers

# for_each_release COMMAND: in a folder with that release's files.
for_each_release() {
	local stored
	for stored in "$ROOT"/tests/releases/*/stored.tar.xz; do
		cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
		tar -xf "$stored"
		"$1"
	done
}

# same_events FILE: as the report on standard input. Release 1.0.0 gave a task its last name throughout.
same_events() {
	local without_name='s/ *[^ ]*-([0-9]+ +\[)/ \1/'
	diff <(sed -E "$without_name" "$1") <(sed -E "$without_name")
}

read_traces() {
	local version
	for version in 6 7; do
		trace-cmd report "v$version.dat" 2>warnings >now.txt
		same_events "v$version.txt" <now.txt
		grep -q ' markers-[0-9]' now.txt
		grep -F "$(grep -o '[0-9]* events were lost.*' "v$version.warnings.txt")" warnings
		trace-cmd convert --file-version $((13 - version)) -i "v$version.dat" -o "from$version.dat"
		trace-cmd report "from$version.dat" | diff now.txt -
	done
}

@test "traces of versions 6 and 7 read as they did, with their losses, and convert" {
	for_each_release read_traces
}

replay_calls() {
	trace-cmd trace -i calls.dat | diff calls.trace.txt -
	[[ $(grep -c 'majfault \[touch_pages+0x[0-9a-f]*\] => /usr/bin/strace+0x' calls.trace.txt) == 16 ]]
}

@test "a recording of system calls and page faults replays as it did" {
	for_each_release replay_calls
}

recover_spool() {
	mkdir tracing
	TRACE_CMD_TRACING_DIR=$PWD/tracing trace-cmd recover killed.dat.spool-*
	trace-cmd report killed.dat >now.txt 2>warnings || true
	same_events recovered.txt <now.txt
	grep 'cut short' warnings
	[[ $(markers check -C 2 -n 500 <now.txt) == 'received 1000 missing 0' ]]
	[[ $(echo killed.dat*) == killed.dat ]]
}

@test "the spool of a killed recording is recovered" {
	for_each_release recover_spool
}

export_again() {
	trace-cmd export --format json -o now.json v7.dat
	trace-cmd export --format csv -o now-csv v7.dat
	"$ROOT/tests/releases/still-holds" v7.json now.json
	for file in v7-csv/*; do "$ROOT/tests/releases/still-holds" "$file" "now-csv/${file##*/}"; done
	sed '9s/"cpu":/"cpu":1/' now.json >wrong.json
	run -1 "$ROOT/tests/releases/still-holds" v7.json wrong.json
}

@test "exports still have every table, column, type and value that they had" {
	for_each_release export_again
}

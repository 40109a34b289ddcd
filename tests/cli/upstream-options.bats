#!/usr/bin/env bats
# tests/options/README.md explains the cases. tests/guest/options.sh runs those that need a kernel.
load helpers

OPTIONS=$ROOT/tests/options
MANUAL=$CACHE/peers/root/usr/share/man/man1

@test "every command and option of upstream's manual is here and has a case, and the table says so" {
	local page=Documentation/upstream-options.md
	need "$MANUAL/trace-cmd-record.1.gz"
	"$ROOT/tests/tools/upstream-options" "$MANUAL" "$BUILD/trace-cmd" >table
	echo "To renew the page: tests/tools/upstream-options $MANUAL build/trace-cmd >$page"
	diff "$ROOT/$page" table
}

@test "an option without a case fails the table" {
	need "$MANUAL/trace-cmd-record.1.gz"
	mkdir tools options
	cp "$ROOT/tests/tools/upstream-options" tools
	cp "$OPTIONS"/*.cases options
	sed -i '/^--nodate/d' options/files.cases
	run -1 --separate-stderr tools/upstream-options "$MANUAL" "$BUILD/trace-cmd"
	# shellcheck disable=SC2154 # set by run
	[[ $stderr == 'report --nodate has no case' ]]
}

@test "a case fails if its option is not what makes the difference" {
	cp "$OPTIONS/files.bash" wrong.bash
	printf '%s\n' '[report]' $'\tnumbered' $'\ttry @@' $'-q\t=> seq=1' $'-t\t=> absent' $'-t\t=! seq=1' \
		$'-t\t== no reason' $'--absent\t=! seq=1' >wrong.cases
	run -1 "$OPTIONS/run" "$PWD/wrong.cases"
	[[ ${lines[-1]} == *', 5 failures' ]]
}

@test "each option of the file commands acts" {
	"$OPTIONS/run" "$OPTIONS/files.cases"
}

@test "with each option, the file commands print what upstream's do" {
	need "$UPSTREAM"
	"$OPTIONS/run" --peer "$UPSTREAM" "$OPTIONS/files.cases"
}

@test "each option that needs no kernel acts on a stand-in" {
	need /usr/bin/strace
	"$OPTIONS/run" "$OPTIONS/stand-in.cases" 3>&-
}

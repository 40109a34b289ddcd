#!/usr/bin/env bats
load helpers

@test "every command and option of upstream's manual is here, and the table says so" {
	local manual=$CACHE/peers/root/usr/share/man/man1 page=Documentation/upstream-options.md
	need "$manual/trace-cmd-record.1.gz"
	"$ROOT/tests/tools/upstream-options" "$manual" "$BUILD/trace-cmd" >table
	echo "To renew the page: tests/tools/upstream-options $manual build/trace-cmd >$page"
	diff "$ROOT/$page" table
}

# shellcheck shell=bash
# For guest tests of `listen`. Its files go to out/.

# start_listener PROGRAM OPTION...: sets LISTENER. It is killed when the test ends.
start_listener() {
	mkdir -p out
	setsid "$1" listen -d out "${@:2}" >>listener.log 2>&1 &
	LISTENER=$!
	trap 'kill -KILL -- -$LISTENER 2>/dev/null || true; cat listener.log' EXIT
	if [[ " $* " == *" -V "* ]]; then sleep 1; else wait_for is_listening; fi
}

# Servers take port 7000, unless a test sets PORT.
is_listening() {
	grep -qE ":$(printf %04X "${PORT:-7000}") 0+:0000 0A" /proc/net/tcp /proc/net/tcp6
}

stop_listener() {
	kill -INT "$LISTENER"
	wait "$LISTENER"
}

# check_file PROGRAM OPTION...: passes the only file's report to `markers check`, and removes it.
check_file() {
	local files=(out/*.dat)
	expect_equal "${#files[@]}" 1 'files at the server'
	"$1" report "${files[0]}" >report.txt
	markers check "${@:2}" <report.txt
	rm "${files[0]}"
}

# expect_accounted WRITTEN CHECKED SAID [OTHER_EVENTS]: some were lost, and the closing line counts them exactly.
expect_accounted() {
	expect_match "$2" '^received ([0-9]+) missing ([1-9][0-9]*)$'
	local received=${BASH_REMATCH[1]} missing=${BASH_REMATCH[2]}
	expect_equal $((received + missing)) "$1" 'received and missing'
	expect_match "${3//,/}" "(^|[^0-9])$((received + ${4:-0})) events.*[^0-9]$missing lost"
}

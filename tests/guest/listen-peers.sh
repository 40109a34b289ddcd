# shellcheck shell=bash
# kernels: 6.12
# Upstream's client with our `listen`, and ours with theirs.

# shellcheck source=tests/guest/listener.bash
source "${BASH_SOURCE[0]%/*}/listener.bash"

# their_client PROGRAM OPTION...
their_client() {
	"$1" record "${@:2}" -N localhost:7000 -e sched:sched_process_exit markers write -n 500
	wait_for compgen -G 'out/*.dat'
	"$1" report out/*.dat | markers check -n 500
	check_file trace-cmd -n 500
}

serve_their_client() {
	need "$1"
	start_listener trace-cmd -p 7000
	their_client "$1" -t
	their_client "$1" --file-version 6
	stop_listener
	expect_match "$(grep trace-cmd: listener.log)" '^trace-cmd: [^ ]* sends by UDP, [^:]*: give its record -t$'
	trace-cmd reset
}

has_no_child() {
	! pgrep -P "$1"
}

# our_client PROGRAM OPTION...
our_client() {
	trace-cmd record "${@:2}" -N "localhost:$PORT" -b 512 -e ftrace:print markers write -n 500
	wait_for has_no_child "$LISTENER"
	"$1" report out/*.dat | markers check -n 500
	check_file trace-cmd -n 500
}

# Each gets a port of its own: upstream cannot bind one that a closed connection still holds.
use_their_server() {
	need "$1"
	PORT=$2
	start_listener "$1" -p "$PORT"
	our_client "$1" -t --date
	expect_match "$(tail -n 1 report.txt)" ' [0-9]{10}\.[0-9]+: '
	our_client "$1" --file-version 7
	# Our offer of the extension leaves no trace in their log.
	if grep -iE 'understand|unknown option [0-9]{3}' listener.log; then false; fi
}

test_the_newest_client() {
	serve_their_client "$UPSTREAM"
}

test_the_older_client() {
	serve_their_client "$OLD_UPSTREAM"
}

test_the_newest_server() {
	use_their_server "$UPSTREAM" 7001
}

test_the_older_server() {
	use_their_server "$OLD_UPSTREAM" 7002
}

# shellcheck shell=bash disable=SC2034
# For stand-in.cases. A script that does not call stand_in finds no tracefs at all.

# shellcheck source=tests/cli/stand-in.bash
load() { source "$ROOT/tests/cli/$1.bash"; }
load stand-in
load servers

unset TRACEEVENT_PLUGIN_DIR
export HOME=/nonexistent TRACE_CMD_TRACING_DIR=/nonexistent

# Made once: each script gets a copy.
machine() {
	[[ -d ../machine ]] || (mkdir ../machine && cd ../machine && stand_in 2)
	cp -r ../machine/tracing "${1:-tracing}"
	export TRACE_CMD_TRACING_DIR=$PWD/${1:-tracing}
}

# calls SYSTEM_CALLS ARGUMENT...: tries the command under strace.
calls() {
	strace -f -y -o calls -e "trace=$1" "$TOOL" "$COMMAND" "${@:2}" >&2
	cat calls
}

# The name, version, compression and events of the only trace file.
describe_file() {
	ls -- *.dat
	head -c 24 ./*.dat | tr -cd '[:alnum:]'
	trace-cmd report ./*.dat
}

# format SYSTEM/EVENT ID FIELD PRINT_FMT
format() {
	printf 'name: %s\nID: %s\nformat:\n\t%s\n\n\t%s\n\nprint fmt: %s\n' "${1#*/}" "$2" \
		$'field:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;' \
		"field:int $3;"$'\toffset:8;\tsize:4;\tsigned:1;' "$4" >"tracing/events/$1/format"
}

two_events() {
	machine
	format sched/sched_waking 8 pid '"%d", REC->pid'
	format sched/sched_wakeup 9 pid '"%d", REC->pid'
}

GAP='SELECT a.pid, (b.TIMESTAMP - a.TIMESTAMP) AS gap FROM sched_waking AS a
	JOIN sched_wakeup AS b ON a.pid = b.pid'

# serve COMMAND ARGUMENT...: on the loopback, until the script ends.
serve() {
	trap kill_server EXIT
	start_server trace-cmd "$1" --bind 127.0.0.1 "${@:2}"
}

# An agent whose clock is five seconds behind the host's.
serve_guest() {
	machine guest
	echo 'now ts: 100.000000' >>guest/per_cpu/cpu0/stats
	serve agent -N 127.0.0.1 -p 0 "$@"
	machine
	echo 'now ts: 105.000000' >>tracing/per_cpu/cpu0/stats
}

# shellcheck shell=bash disable=SC2034
# For the tests of `listen` and `virt-server`. Servers write to out/ and log to server.log.

MOCK=$ROOT/tests/mock
MARKS_PER_PAGE=78
# Keeps a server away from this machine's tracefs, unless a test gives it a stand-in.
export TRACE_CMD_TRACING_DIR=${TRACE_CMD_TRACING_DIR:-/nonexistent}

wait_for() {
	local deadline=$((SECONDS + 240))
	until "$@"; do
		((SECONDS < deadline)) || { echo "timed out waiting for: $*" && return 1; }
		sleep 0.05
	done
}

# start_server COMMAND...: sets SERVER, which leads a process group, and PORT.
start_server() {
	mkdir -p out
	: >server.log
	setsid "$@" >>server.log 2>&1 3>&- &
	SERVER=$!
	wait_for grep -q '^listening on' server.log
	PORT=$(awk '/^listening on/ { print $NF }' server.log)
}

start_listen() {
	start_server trace-cmd listen --bind 127.0.0.1 -p 0 --data-port 21500 -d out "$@"
}

start_virt_server() {
	start_server trace-cmd virt-server --channels channels -C mono -d out "$@"
}

# stop_server [SIGNAL]: its status is the server's.
stop_server() {
	local server=$SERVER
	SERVER=
	kill -"${1:-INT}" "$server"
	wait "$server"
}

kill_server() {
	[[ -z ${SERVER:-} ]] || { kill -KILL -- "-$SERVER" && wait "$SERVER"; } 2>/dev/null || true
	SERVER=
}

client() {
	timeout 600 "$MOCK/client" --port "$PORT" "$@" 3>&-
}

guest() {
	timeout 600 "$MOCK/client" --virt channels -name "$@" 3>&-
}

has_files() {
	(($(find out -maxdepth 1 -name '*.dat' | wc -l) == $1))
}

# spooled BYTES: at least so many bytes of pages are on the server's disk.
spooled() {
	(($(find out -path '*.spool-*' -type f -size +3k -printf '%s\n' |
		awk '$1 % 4096 == 0 { sum += $1 } END { print sum + 0 }') >= $1))
}

# marks FILE: prints "RUN: CPUS x PAGES" if each CPU has that run's marks once each and in order.
marks() {
	{ trace-cmd report "$1" || true; } | awk -v per_page="$MARKS_PER_PAGE" '
	/ mark: / {
		if (total++ && $(NF - 4) != run || $NF != next_number[$(NF - 2)]++)
			wrong = wrong ? wrong : $0
		run = $(NF - 4)
	}
	END {
		for (cpu in next_number)
			cpus++
		print wrong ? "out of place: " wrong : total ? run ": " cpus " x " total / cpus / per_page : "none"
	}'
}

# The marks of every file, by run.
all_marks() {
	local file
	for file in out/*.dat; do marks "$file"; done | sort -n | paste -sd,
}

# cut_short FILE REGEX: reading it says that it was cut short, and why.
cut_short() {
	trace-cmd report "$1" 2>&1 | grep -E "cut short.*$2"
}

# The stand-in folder keeps it from looking at this machine's tracefs.
recover() {
	local spools=(out/*.spool-*)
	wait_for flock -n "${spools[0]}" true
	TRACE_CMD_TRACING_DIR=$PWD/no-tracefs trace-cmd recover "${spools[@]}"
}

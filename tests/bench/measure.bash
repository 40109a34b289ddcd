# shellcheck shell=bash
# Sourced by benchmarks that time commands on this machine.

calculate() {
	awk "BEGIN { printf \"%.4f\\n\", $1 }"
}

# seconds COMMAND...: how long it takes, with its output read. A failure ends the benchmark.
seconds() {
	local start=$EPOCHREALTIME
	"$@" 2>"$BENCH_DIR/errors" | cat >/dev/null || { cat "$BENCH_DIR/errors" >&2 && kill $$; }
	calculate "$EPOCHREALTIME - $start"
}

# best RUNS COMMAND...: the shortest of several runs, for work short enough to be noisy.
best() {
	local i
	for ((i = 0; i < $1; i++)); do seconds "${@:2}"; done | sort -g | sed -n 1p
}

# peak_mib COMMAND...: the most memory that it has in use.
peak_mib() {
	/usr/bin/time -f %M -o "$BENCH_DIR/peak" "$@" 2>/dev/null | cat >/dev/null
	calculate "$(<"$BENCH_DIR/peak") / 1024"
}

heading() {
	printf '| Work | Ours | Upstream | Times as fast | Target |\n|---|---|---|---|---|\n'
}

# row WORK OURS PEER TARGET
row() {
	printf '| %s | %.3f s | %.3f s | %.1f | %s |\n' "$1" "$2" "$3" "$(calculate "$3 / $2")" "$4"
}

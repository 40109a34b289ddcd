# shellcheck shell=bash
# Sourced by benchmarks that read big traces. Each trace is made once, and kept in $BENCH_DIR.
#
#	need_big_traces                  ends the benchmark, saying why, if they cannot be made
#	big_trace mixed|graph [zstd] [MILLIONS=n] [CPUS=n]    prints the path of one
#
# BENCH_MILLIONS (default 10) sets the usual number of events, for a quick trial.

# shellcheck source=tests/environment.sh
source "${BASH_SOURCE[0]%/*}/../environment.sh"
: "${BENCH_DIR:=$BUILD/bench}" "${BENCH_MILLIONS:=10}"

need_big_traces() {
	[[ -e $UPSTREAM ]] || {
		echo "SKIPPED: ${0##*/} needs $UPSTREAM"
		exit 0
	}
	mkdir -p "$BENCH_DIR"
}

# sample_events KIND: how many events its sample holds.
sample_events() {
	echo $(($("$BUILD/trace-cmd" report -N "$SAMPLES/bench-$1.dat" | wc -l) - 1))
}

# big_trace_events KIND [MILLIONS] [CPUS]: how many events that big trace holds.
big_trace_events() {
	local round=$(($(sample_events "$1") * ${3:-4} / 2)) wanted=$((${2:-$BENCH_MILLIONS} * 1000000))
	echo $(((wanted + round - 1) / round * round))
}

big_trace() {
	local kind=$1 word packing=plain MILLIONS=$BENCH_MILLIONS CPUS=4
	for word in "${@:2}"; do
		if [[ $word == zstd ]]; then packing=zstd; else local "$word"; fi
	done
	local path=$BENCH_DIR/$kind-${MILLIONS}m-${CPUS}cpus-$packing.dat

	[[ -e $path ]] || {
		if [[ $packing == zstd ]]; then
			# It mounts tracefs if it may.
			"$ROOT/tests/own-mounts" "$UPSTREAM" convert --file-version 7 --compression zstd -o "$path.new" \
				-i "$(big_trace "$kind" "MILLIONS=$MILLIONS" "CPUS=$CPUS")"
		else
			# The samples have two CPUs, whose events are dealt out in turn.
			local times=$(($(big_trace_events "$kind" "$MILLIONS" "$CPUS") * 2 / CPUS / $(sample_events "$kind")))
			"$BUILD/tests/tools/enlarge" "$SAMPLES/bench-$kind.dat" "$path.new" "$times" "$CPUS"
		fi >/dev/null 2>&1 && mv "$path.new" "$path"
	} || {
		echo "cannot make $path" >&2
		return 1
	}
	echo "$path"
}

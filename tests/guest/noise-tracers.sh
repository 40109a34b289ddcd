# shellcheck shell=bash
# kernels: rt
# The tracers whose events the kernel prints by hand.

# shellcheck source=tests/guest/kernel-text.bash
source "${BASH_SOURCE[0]%/*}/kernel-text.bash"

has_events() {
	(($(grep -vc '^#' "$TRACING/trace") >= 2))
}

# prints_as_kernel TRACER: with plugins too.
prints_as_kernel() {
	start_quietly -p "$1"
	wait_for has_events
	same_as_kernel "$1"
	trace-cmd report | bodies_of "$1" | diff kernel -
}

test_timerlat() {
	echo 100000 >"$TRACING/osnoise/timerlat_period_us"
	prints_as_kernel timerlat
	grep -q 'context thread timer_latency' ours
}

test_osnoise() {
	echo 20000 >"$TRACING/osnoise/runtime_us"
	prints_as_kernel osnoise
}

test_hwlat() {
	echo 20000 >"$TRACING/hwlat_detector/width"
	echo 1 >"$TRACING/tracing_thresh"
	prints_as_kernel hwlat
	echo 0 >"$TRACING/tracing_thresh"
}

# -p nop saves pages. Those hold all measures, and the kernel's text only the longest.
test_wakeup_as_pages() {
	local task=' +[0-9]+:[ 0-9-]{3}:[A-Z] ' arrow
	trap 'trace-cmd reset' EXIT
	trace-cmd start -p wakeup -O nofunction-trace
	sleep 0.2
	trace-cmd stop
	cat "$TRACING/trace" >kernel
	trace-cmd extract -p nop
	trace-cmd report >ours
	expect_equal "$(sed -n '/^# tracer/p' ours)" '' "the kernel's text"
	for arrow in '  \+' '==>'; do
		grep -qE "$task$arrow \[[0-9]{3}\]${task}[a-z]" kernel
		grep -qE "$task$arrow \[[0-9]{3}\]${task}[a-z]" ours
	done
}

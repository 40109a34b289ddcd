# shellcheck shell=bash
# The guest's side of the campaign on local recordings. Markers are written on every CPU for as long
# as tracing is on, so each that the kernel took belongs in the file.

TRACING=/sys/kernel/tracing
RECORD=(record -e sched_process_exec -f 'pid == 1' -C mono -b 2048 -O sym-addr)
FAULTS=(hung children status file markers kernel)
DUMPED_SYSTEMS=() # all
WINDOW=$((128 * 1024 / 36)) # the markers of one CPU that -m 128 keeps
declare -gA runs=() faults=()

dump_settings() {
	dump-tracefs "${DUMPED_SYSTEMS[@]}"
}

# Somebody else's work, which a recording must leave as it is.
set_scene() {
	echo 0 >"$TRACING/tracing_on"
	echo 1408 >"$TRACING/buffer_size_kb"
	echo local >"$TRACING/trace_clock"
	echo 0 >"$TRACING/options/sym-addr"
	echo 50 >"$TRACING/buffer_percent"
	: >"$TRACING/set_event"
	: >"$TRACING/set_event_notrace_pid"
	: >"$TRACING/set_ftrace_notrace_pid"
	echo 0 >"$TRACING/events/sched/sched_process_exec/filter"
	[[ -d $TRACING/events/theirs ]] || echo 'p:theirs/read vfs_read' >>"$TRACING/kprobe_events"
	mkdir -p "$TRACING/instances/theirs"
	echo 1 >"$TRACING/instances/theirs/events/sched/sched_process_fork/enable"
	before=$(dump_settings)
}

clear_scene() {
	rmdir "$TRACING/instances/theirs"
	echo '-:theirs/read' >>"$TRACING/kprobe_events"
	echo 1 >"$TRACING/tracing_on"
}

note_fault() {
	[[ $noted == *"<$1>"* ]] || faults[$kind.$1]=$((${faults[$kind.$1]:-0} + 1))
	noted+="<$1>"
	[[ $tool != trace-cmd ]] || { echo "$kind, $what: $1: ${2:-}" && cat log; } >&2
}

begin_run() {
	kind=$1 what=$2 noted=''
	runs[$kind]=$((${runs[$kind]:-0} + 1))
	rm -rf trace.* counts
}

judge_kernel() {
	local after
	after=$(dump_settings)
	[[ $after != "$before" ]] || return 0
	note_fault kernel "$(diff <(echo "$before") <(echo "$after"))"
	set_scene
}

# judge_file FILE [CHECK OPTION...]. Our report reads both tools' files, and fails on one cut short.
judge_file() {
	local verdict
	if ! verdict=$(trace-cmd report -i "$1" 2>&1 >listing) && [[ $verdict != *'recording was cut short'* ]]; then
		note_fault file "$verdict"
		note_fault markers
	elif ! verdict=$(markers check "${@:2}" <listing); then
		note_fault markers "$verdict"
	fi
}

# stop_once KIND MILLISECONDS, where KIND is one that `interrupt` takes.
stop_once() {
	local writer status left
	begin_run "$1" "after $2 ms"
	markers write -w -n 0 -p 1000 -c counts &
	writer=$!
	read -r status left < <(interrupt "$1" "$2" "$tool" "${RECORD[@]}" 2>log)
	kill "$writer" 2>/dev/null || true
	wait "$writer" || true
	[[ $status != hung ]] || note_fault hung
	((left == 0)) || note_fault children
	[[ $1 != *KILL || $tool != trace-cmd ]] || trace-cmd recover 2>>log || note_fault status
	if [[ -e counts && -n $(tr -d '\0' <counts) ]]; then
		case $1 in
		recorder)
			[[ $status != 0 && $status != hung ]] || note_fault status "$status"
			judge_file trace.dat -c counts -g
			;;
		*KILL) judge_file trace.dat -c counts ;;
		*)
			[[ $status == 0 ]] || note_fault status "$status"
			judge_file trace.dat -c counts
			;;
		esac
	elif [[ -e trace.dat ]]; then
		judge_file trace.dat
	fi
	judge_kernel
}

fill_disk() {
	cat /dev/zero >"$1/filler" 2>/dev/null || true
}

# starve_once STAGE: the disk fills there. An earlier recording is on it, and must come to no harm.
starve_once() {
	local status=0 size=24m command=(markers write -n 2000)
	begin_run disk "full at $1"
	[[ $1 != recording ]] || size=8m command=(markers write -n 0 -p 0)
	# Reading takes the last, partly filled pages too, so all are on the disk before it fills.
	[[ $1 != finishing ]] || command=(--nosplice bash -c 'markers write -n 2000; sleep 2; cat /dev/zero >disk/filler')
	[[ $1 != metadata ]] || size=64k
	mkdir -p disk
	mount -t tmpfs -o "size=$size" disk disk
	echo 'an earlier recording' >disk/trace.dat
	[[ $1 != start ]] || fill_disk disk
	timeout 120 "$tool" "${RECORD[@]}" -o disk/trace.dat "${command[@]}" >log 2>&1 || status=$?
	((status != 124)) || note_fault hung
	grep -qs 'an earlier recording' disk/trace.dat disk/trace.dat.old || note_fault file 'the old one'
	case $1 in
	finishing)
		((status == 0)) || note_fault status "$status"
		judge_file disk/trace.dat -n 2000
		;;
	recording)
		((status != 0)) || note_fault status "$status"
		judge_file disk/trace.dat -l
		;;
	*) ((status != 0)) || note_fault status "$status" ;;
	esac
	umount -l disk
	judge_kernel
}

# await COMMAND...: until it succeeds. After two minutes the run counts as hung.
await() {
	local deadline=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < deadline)) || { note_fault hung "$*" && return; }
		sleep 0.1
	done
}

read_counts() {
	read -r -a written < <(od -An -tu8 -N16 counts 2>/dev/null)
}

have_written() {
	local written=()
	read_counts
	((${written[0]:-0} >= $1 && ${written[1]:-0} >= $1))
}

# judge_window FILE: it holds, on each CPU and with no gap, what -m kept when `written` was read.
judge_window() {
	local cpu numbers
	judge_file "$1" -t
	for cpu in 0 1; do
		mapfile -t numbers < <(grep -o ": marker $cpu .*" listing | sed -n 's/.* //; 1p; $p')
		((${#numbers[@]} && numbers[1] + 1 >= written[cpu] && numbers[1] - numbers[0] >= WINDOW / 2)) ||
			note_fault markers "CPU $cpu was at ${written[cpu]}, and $1 has: ${numbers[*]}"
	done
}

# flood_once KIND: files are made while markers come as fast as they can.
flood_once() {
	local recorder writer status=0 written=(0 0) file
	local -A options=([snapshot]='-m 128' [snapshot-on]='-m 128 --snapshot-on sys_enter_syncfs'
		[rotation]='--rotate-size 512' [bounded-rotation]='-m 128 --rotate-size 1024')
	begin_run "${1%-on}" "$1 under a flood"
	# shellcheck disable=SC2086
	"$tool" "${RECORD[@]}" ${options[$1]} >log 2>&1 &
	recorder=$!
	markers write -w -n 0 -c counts &
	writer=$!
	await have_written $((2 * WINDOW + RANDOM % WINDOW))
	[[ $1 != snapshot* ]] || read_counts
	case $1 in
	snapshot) kill -USR1 "$recorder" ;;
	snapshot-on) sync -f . ;;
	esac
	await grep -qE 'in trace.dat(.snapshot)?.1$' log
	kill "$writer"
	wait "$writer" || true
	kill -INT "$recorder"
	wait "$recorder" || status=$?
	((status == 0)) || note_fault status "$status"
	case $1 in
	snapshot*) judge_window trace.dat.snapshot.1 ;;
	bounded-rotation) judge_window trace.dat.1 ;;
	rotation)
		for file in $(printf '%s\n' trace.dat.* | sort -V) trace.dat; do
			trace-cmd report -i "$file" || note_fault file "$file"
		done >listing
		markers check -c counts <listing >>log || note_fault markers
		;;
	esac
	judge_kernel
}

print_figures() {
	local kind fault
	echo '| Fault | Runs | Hung | Left processes | Wrong status | File lost | Markers lost | Kernel changed |'
	echo '|---|---|---|---|---|---|---|---|'
	for kind in INT TERM HUP KILL INT+KILL recorder disk snapshot rotation bounded-rotation; do
		printf '| %s | %s |' "$kind" "${runs[$kind]:-0}"
		for fault in "${FAULTS[@]}"; do printf ' %s |' "${faults[$kind.$fault]:-0}"; done
		echo
	done
	echo
}

# Sets `startup` to the milliseconds until tracing is on.
measure_startup() {
	local from to
	"$tool" "${RECORD[@]}" true >log 2>&1
	from=${EPOCHREALTIME/./}
	to=$("$tool" "${RECORD[@]}" date +%s%6N 2>log | grep -xE '[0-9]+')
	startup=$(((to - from) / 1000))
}

# campaign PROGRAM SEED STOPS [FLOODS]: prints the figures, and fails if there was any fault.
campaign() {
	local tool=$1 stops=$3 signals=(INT TERM HUP KILL) before kind what noted startup stage i
	measure_startup
	set_scene
	RANDOM=$2
	# A third of the stops fall within the start-up.
	for ((i = 0; i < stops; i++)); do
		stop_once "${signals[i % 4]}" $((RANDOM % 3 ? startup + RANDOM % 1500 : RANDOM % startup))
		((i % 20 != 19)) || echo "$((i + 1)) stops in $SECONDS s" >&2
	done
	for ((i = 0; i < (stops + 9) / 10; i++)); do
		stop_once INT+KILL $((2 * startup + RANDOM % 500))
		stop_once recorder $((2 * startup + RANDOM % 500))
	done
	for stage in start metadata recording finishing; do starve_once "$stage"; done
	for ((i = 0; i < ${4:-(stops + 39) / 40}; i++)); do
		[[ $tool == trace-cmd ]] || break
		for stage in snapshot snapshot-on rotation bounded-rotation; do flood_once "$stage"; done
		echo "$((i + 1)) rounds of floods by $SECONDS s" >&2
	done
	clear_scene
	print_figures
	((${#faults[@]} == 0))
}

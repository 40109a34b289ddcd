# shellcheck shell=bash disable=SC2034
# For guest.cases.

TRACING=/sys/kernel/tracing
# Enables an event that never comes.
QUIET=(-e sched_kthread_stop)

state() {
	dump-tracefs sched irq
}

SAVE_STATE=(sh -c 'exec dump-tracefs sched irq >state')

# Keeps a profile from adding events of its own.
only_named() {
	[[ $COMMAND != profile ]] || echo -S
}

# traced_state ARGUMENT...: the settings while the command runs. How recorders are hidden and how
# early they wake differ from upstream's ways, so they are left out, as is the task log's instance.
traced_state() {
	local shown=(--no-filter)
	[[ $COMMAND != @(start|set) ]] || shown=()
	dirty
	# shellcheck disable=SC2046
	try "${shown[@]}" $(only_named) "$@" "${SAVE_STATE[@]}" >&2
	grep -v -e buffer_percent: -e '^instances/trace-cmd-[0-9]*-tasks' state
}

# put VALUE FILE...
put() {
	local file
	for file in "${@:2}"; do echo "$1" >"$TRACING/$file"; done
}

clean_up() {
	trace-cmd reset -a -d -t
	put 0 options/{event-fork,function-fork,stacktrace,sym-addr} max_graph_depth snapshot
	put 1 options/function-trace
	put 4 buffer_subbuf_size_kb
	put 1408 buffer_size_kb
	put 128 saved_cmdlines_size
	echo 1 >/proc/sys/kernel/ftrace_enabled
}

# The script changes the kernel for good.
dirty() {
	trap clean_up EXIT
}

# Two instances, and in each buffer a marker with its name.
three_buffers() {
	trap 'rmdir "$TRACING"/instances/*; put 1 tracing_on; put 0 snapshot; put "" trace' EXIT
	mkdir "$TRACING"/instances/{one,two}
	put 1 tracing_on
	put in-top trace_marker
	put in-one instances/one/trace_marker
	put in-two instances/two/trace_marker
}

marker_and_snapshot() {
	three_buffers
	put '' trace
	put in-earlier trace_marker
	put 1 snapshot
	put in-top trace_marker
}

# show FILE: its text in each buffer, as "top: ...", "one: ...".
show() {
	local file name text
	for file in "$TRACING"/{,instances/*/}"$1"; do
		[[ -e $file ]] || continue
		name=${file%"/$1"} text=$(<"$file")
		[[ $1 != @(trace|snapshot) ]] || { [[ $text =~ \ (in-[a-z]+) ]] && text=${BASH_REMATCH[1]} || text=empty; }
		[[ $name != "$TRACING" ]] || name=top
		echo "${name##*/}: $text"
	done
}

make_dynamic_events() {
	printf '%s\n' 'p:mine/in vfs_truncate' 'r:mine/out vfs_truncate' 's:made u64 value' \
		'p:mine/user /usr/bin/true:0x2400' 'e:mine/on sched.sched_kthread_stop' >>"$TRACING/dynamic_events"
}

marks() {
	trace-cmd report "$@" | grep -oE 'in-[a-z]+' | sort
}

# serve ARGUMENT...: a server of ours, until the script ends.
serve() {
	modprobe vsock_loopback
	trace-cmd "$@" >server.log 2>&1 &
	trap 'kill $! 2>/dev/null; wait' EXIT
	until grep -qs listening ./*.log || ! kill -0 $!; do sleep 0.1; done
}

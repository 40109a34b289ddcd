# shellcheck shell=bash
# For the tests of report. Plugins of whoever runs them stay out.

unset TRACEEVENT_PLUGIN_DIR
export TRACE_CMD_TEST_CACHE=$CACHE HOME=${BATS_TEST_TMPDIR:-$HOME}

# events ARGUMENT...: the report, with each event cut down to its name and text.
events() {
	trace-cmd report "$@" | sed -E '/cpus=[0-9]+$/d; s/^.*[0-9]\.[0-9]{6}: ([a-z_0-9]+): {1,21}/\1: /'
}

# bodies ARGUMENT...: the same, with only the text, indented as it was.
bodies() {
	trace-cmd report "$@" | awk '/cpus=[0-9]+$/ { next }
		match($0, /[0-9]\.[0-9]+: [a-z_0-9]+:/) {
			name = RLENGTH - 11
			$0 = substr($0, RSTART + RLENGTH + 1 + (name < 20 ? 20 - name : 0))
		} 1'
}

# gives COMMAND...: its output must be our standard input.
gives() {
	"$@" >actual </dev/null
	diff -u - actual
}

# seqs ARGUMENT...: the numbers of the `number` events, on one line.
seqs() {
	trace-cmd report "$@" | sed -n 's/.* seq=//p' | xargs
}

# without_old_names ARGUMENT...: a filter that drops the name from each line of a task that was renamed
# in one of the traces among the arguments. Upstream gives all its events the last name.
without_old_names() {
	local argument pids
	pids=$(for argument; do [[ $argument != *.dat ]] || trace-cmd report -q "$argument" </dev/null; done |
		sed -nE 's/^(.*: )? *([^[]*)-([0-9]+) +\[[0-9]{3}\] .*/\3 \2/p' | sort -u | cut -d' ' -f1 | uniq -d | paste -sd'|')
	awk -v task="-(${pids:-none}) +[[0-9]" 'match($0, task) && RSTART < 60 { $0 = substr($0, RSTART) } 1'
}

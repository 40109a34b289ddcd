# shellcheck shell=bash
# Compares the text of events with the kernel's own.

# start_quietly OPTION...: starts tracing, with true addresses in the kernel's text.
start_quietly() {
	trace-cmd start "$@"
	echo 0 >"$TRACING/options/hash-ptr"
}

# bodies_of EVENT: the text of each event in a listing, without the name that only some lines have.
bodies_of() {
	sed -nE "s/^[^#]*[0-9]\.[0-9]{6}: ($1: )? *//p"
}

# same_as_kernel EVENT: ends tracing. The files `kernel` and `ours` get the texts, which must agree.
same_as_kernel() {
	trace-cmd stop
	bodies_of "$1" <"$TRACING/trace" >kernel
	trace-cmd extract -q
	echo 1 >"$TRACING/options/hash-ptr"
	trace-cmd report -N | bodies_of "$1" >ours
	[[ -s kernel ]] || fail "no $1 event happened"
	diff kernel ours
}

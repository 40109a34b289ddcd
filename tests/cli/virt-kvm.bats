#!/usr/bin/env bats
# A host and its guest under real KVM. One boot makes all the files, which are judged out here.
# KVM_CASES=all adds the slower cases; `make test-kvm` sets it.

load helpers

setup_file() {
	local cases='paused panic'
	[[ ${KVM_CASES:-} != all ]] || cases='paused clocks measured agent panic'
	export FILES=${KVM_FILES:-$BATS_FILE_TMPDIR}
	[[ -e $FILES/panic-left ]] ||
		"$BATS_TEST_DIRNAME/../guest/nested" -w "$FILES" -t 1100 \
			"source $BATS_TEST_DIRNAME/../mock/kvm-host $cases" 3>&-
}

setup() {
	cd "$FILES" || return
}

slow() {
	[[ ${KVM_CASES:-} == all ]] || skip "make test-kvm runs this"
}

# inside NAME [PROGRAM]: the guest's events, and those not between a kvm_entry and the next kvm_exit
# of the thread that the host's file gives for their CPU.
inside() {
	{
		trace-cmd dump --options "$1-host.dat" | sed -n '/GUEST/,/\[Option/s/^/map /p'
		"${2:-trace-cmd}" report -t -i "$1-host.dat" -i "$1-guest.dat" 2>"$1.said" || true
	} | awk -v overlap="${ONLY_OVERLAP:-}" '
	$1 == "map" { if (/host pid/) thread[$2 + 0] = $3; next }
	!match($0, /-[0-9]+ +\[[0-9]+\]/) { next }
	{ split(substr($0, RSTART + 1, RLENGTH - 2), place, / +\[/) }
	/ kvm_entry: / { running[place[1]] = 1 }
	/ kvm_exit: / { running[place[1]] = 0 }
	$1 ~ /host.dat:$/ { outside_before_host = outside }
	$1 ~ /guest.dat:$/ && (!overlap || thread[place[2] + 0] in running) {
		events++
		outside += !running[thread[place[2] + 0]]
	}
	END { print events + 0, (overlap ? outside_before_host : outside) + 0 }'
}

all_inside() {
	local events outside
	read -r events outside < <(inside "$@")
	echo "# $*: $outside of $events events outside" >&3
	((events > 100 && outside == 0))
}

marks() {
	{ trace-cmd report "$1" || true; } | sed -n 's/.* mark //p' | xargs
}

@test "with no clock options and no debugfs, every event of a guest is inside its vCPU's time, across a pause" {
	all_inside paused
	[ ! -s paused.said ]
}

@test "upstream reads the same timeline" {
	need "$UPSTREAM"
	all_inside paused "$UPSTREAM"
}

@test "KernelShark finds the guest and the threads of its vCPUs" {
	for name in paused panic; do
		threads=$({ trace-cmd report $name-host.dat || true; } |
			sed -nE 's/.*-([0-9]+) +\[.* kvm_entry: +vcpu ([0-9]+).*/\2 \1/p' | sort -u | cut -d' ' -f2 | xargs)
		[ "$("$BUILD/tests/api/kernelshark-guests" $name-{host,guest}.dat 2>/dev/null)" = "vm $threads" ]
	done
}

@test "a guest that was paused for long enough to get an interim file loses nothing" {
	grep 'so far' paused.log
	[ "$(marks paused-guest.dat)" = "$(seq 5 | xargs) $(seq 15 | xargs)" ]
	trace-cmd report paused-guest.dat 2>&1 >/dev/null | diff /dev/null -
}

@test "a panicked guest's last second is on the host, beside the host's own recording" {
	echo "# marks of 20: $(marks panic-guest.dat); the file took $(<panic-seconds) s" >&3
	# They are 0.1 s apart or more.
	[[ "$(marks panic-guest.dat) " == "$(seq 17 | xargs) "* ]]
	grep 'has been silent for' panic.log
	all_inside panic
	[ "$(grep -c '\.dat$' panic-left)" = 2 ]
	[[ $(<panic-left) != *trace-cmd-* ]]
}

@test "--tsc2nsec at either end, and other clocks of the host, are as exact" {
	slow
	for name in host_tsc2nsec guest_tsc2nsec host_ticks host_mono; do all_inside $name; done
}

@test "a guest on its own clock gets a step at a pause, and its bound is told" {
	slow
	inside measured
	grep 'only roughly aligned' measured.said
	# Events just after the pause of 5 s may show at its start.
	[[ $(<measured.said) =~ less\ than\ ([0-9]+)\ us ]]
	((BASH_REMATCH[1] >= 4000000))
}

@test "record -A finds a monitor of any name, and keeps a silent guest's events" {
	slow
	# An agent starts to trace before its requester, and stops after it.
	ONLY_OVERLAP=1 all_inside agent
	[ "$(marks agent-interim.dat)" = "$(seq 20 | xargs)" ]
	trace-cmd report agent-guest.dat | grep after
}

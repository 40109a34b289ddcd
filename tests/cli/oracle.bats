#!/usr/bin/env bats
# The kernel's own text of a buffer is what `report -N` must print.

load helpers

# bats test_tags=matrix
@test "every event reads as kernel ${KERNEL:-6.12} prints it" {
	run "$ROOT/tests/oracle/run" "${KERNEL:-6.12}"
	echo "$output"
	[[ $status == 0 ]]
	grep -E '^[0-9]{4} formats: 0 cannot be printed' check.txt
	printf '# %s\n' "$(grep ' events of ' <<<"$output")" >&3
}

@test "a big-endian trace reads as its kernel printed it" {
	xz -dc "$SAMPLES/s390x.kernel.txt.xz" >kernel.txt
	trace-cmd report -N -i "$SAMPLES/s390x.dat" >report.txt
	printf 'kmem:mm_page_%s needs vmemmap\n' alloc alloc_extfrag alloc_zone_locked free free_batched >gaps.txt
	printf 'timer:hrtimer_%s needs HRTIMER_MODE_ABS\n' init start >>gaps.txt
	FIRST_STRING_LOST=1 "$ROOT/tests/oracle/compare" kernel.txt report.txt 55 gaps.txt
}

@test "the comparison notices a wrong value, a stray ? and a missing event" {
	line() { printf '            task-1     [000] .....     1.000000: %s\n' "$@"; }
	line 'one: a=1' 'two: b=2' >kernel.txt
	line 'one:   a=1' 'two:   b=2' >report.txt
	"$ROOT/tests/oracle/compare" kernel.txt report.txt 2
	run -1 "$ROOT/tests/oracle/compare" kernel.txt report.txt 3
	for wrong in 's/b=2/b=3/' 's/b=2/b=?/' '/two/d'; do
		sed "$wrong" report.txt >wrong.txt
		run -1 "$ROOT/tests/oracle/compare" kernel.txt wrong.txt 1
	done
}

#!/usr/bin/env bats
# What keeps the tests themselves honest.

load helpers

@test "in CI, a skip fails unless it is expected in that job" {
	printf '%s\n' 'ok 1 passes' 'ok 2 peer # skip /peer is absent' 'ok - sizes # skip this kernel has none' |
		tee guest-6.1-1.tap >guest-newest-1.tap
	"$ROOT/tests/refuse-skips" guest-6.1-1.tap
	"$ROOT/tests/refuse-skips" guest-newest-1.tap
	[[ $(cut -c 1-3 guest-6.1-1.tap | xargs) == 'ok not ok' ]]
	[[ $(cut -c 1-3 guest-newest-1.tap | xargs) == 'ok not not' ]]
}

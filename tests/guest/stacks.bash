# shellcheck shell=bash disable=SC2034
# For the tests of samples and user stacks.

CHAIN=$BUILD/tests/stacks/chain

folded() {
	trace-cmd export --format folded "$@"
}

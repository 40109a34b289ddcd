# shellcheck shell=bash disable=SC2034
# For the tests of samples and user stacks.

CHAIN=$BUILD/tests/stacks/chain

folded() {
	trace-cmd export --format folded "$@"
}

# weight REGEX: the sum over the folded stacks on standard input that match.
weight() {
	awk -v pattern="$1" '$0 ~ pattern { sum += $NF } END { printf "%.0f\n", sum }'
}

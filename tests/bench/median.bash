# shellcheck shell=bash

# Of the numbers on standard input, one a line.
median() {
	sort -g | awk '{ value[NR] = $1 } END { print value[int((NR + 1) / 2)] }'
}

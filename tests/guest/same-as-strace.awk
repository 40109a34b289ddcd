# Compares the lines of `trace` (the first file) with those of `strace -ff -y` (the others, NAME.TID)
# from the same run: each thread's calls in order, with their paths and results. Descriptors' paths
# are compared below /run, where no symbolic link lies on the way. Prints the number of calls.

function decimal(text,   value, i) {
	if (text !~ /^0x/ || length(text) > 10)
		return text
	for (i = 3; i <= length(text); i++)
		value = 16 * value + index("0123456789abcdef", substr(text, i, 1)) - 1
	return sprintf("%.0f", value)
}

function describe(call,   name, rest) {
	name = substr(call, 1, index(call, "(") - 1)
	gsub(/"[^"]*"\.\.\.|AT_FDCWD<[^>]*>/, "", call)
	if (name ~ /^(getcwd|read|write)$/) # strace shows their data
		gsub(/"[^"]*"/, "", call)
	for (rest = call; match(rest, /"[^"]*"|[0-9]+<\/run\/[^>]*>/);
	     rest = substr(rest, RSTART + RLENGTH))
		name = name " " substr(rest, RSTART, RLENGTH)
	return name
}

function outcome(text,   words) {
	split(text, words, /[ <]/)
	return words[1] == "-1" || words[2] ~ /^E[A-Z]/ ? words[2] : decimal(words[1])
}

# Sets `call` and `result`.
function part(line) {
	result = ""
	call = line
	if (match(line, /\) += [^=]*$/)) {
		call = substr(line, 1, RSTART)
		result = outcome(substr(line, RSTART + index(substr(line, RSTART), "=") + 1))
	}
}

NR == FNR {
	if (/(\+\+\+|---)$/ || !match($0, /\/[0-9]+ /))
		next
	tid = substr($0, RSTART + 1, RLENGTH - 2)
	part(substr($0, RSTART + RLENGTH))
	if (call !~ /^ \.\.\. \[continued/)
		ours[tid, ++count[tid]] = describe(call)
	if ($1 != "?")
		results[tid, count[tid]] = result
	next
}

FNR == 1 {
	tid = FILENAME
	sub(/.*\./, "", tid)
	at[tid] = 0
	# strace's first child prepares itself before strace shows it.
	if ($0 ~ /^execve/)
		while (at[tid] < count[tid] && ours[tid, at[tid] + 1] !~ /^execve/)
			at[tid]++
}

{
	part($0)
	wanted = describe(call) " = " result
	at[tid]++
	got = ours[tid, at[tid]] " = " results[tid, at[tid]]
	if (got != wanted && ++wrong <= 10)
		printf "%s:%d: strace has %s, we have %s\n", FILENAME, FNR, wanted, got
	calls++
}

END {
	for (tid in at)
		if (at[tid] != count[tid] && ++wrong)
			printf "thread %d: strace has %d calls, we have %d\n", tid, at[tid], count[tid]
	print calls + 0
	exit wrong > 0
}

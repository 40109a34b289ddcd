# Prints the buffers, structures, signals and ends in the lines of `trace`, as "TID NUMBER FACTS".
# Strings come out in hexadecimal. With `older` set, what needs Linux 6.9 is left out.

function hexadecimal(text,   out, c, i) {
	for (i = 1; i <= length(text); i++) {
		c = substr(text, i, 1)
		if (c == "\\" && substr(text, i + 1, 1) == "x") {
			out = out substr(text, i + 2, 2)
			i += 3
			continue
		}
		if (c == "\\") {
			c = substr(text, ++i, 1)
			c = c == "n" ? "\n" : c == "t" ? "\t" : c
		}
		out = out code[c]
	}
	return out
}

# Each match of PATTERN once, since the second part of a line may repeat the first.
function matches(text, pattern, most,   out, one, seen) {
	for (; most-- && match(text, pattern); text = substr(text, RSTART + RLENGTH)) {
		one = substr(text, RSTART, RLENGTH)
		if (one != "\"\"" && !seen[one]++)
			out = out " " (one ~ /^"/ ? hexadecimal(one) : one)
	}
	return out
}

function describe(call,   name, piece, facts) {
	name = substr(call, 1, index(call, "(") - 1)
	piece = name ~ /^(readv|writev|sendmsg|recvmsg)$/
	if (call ~ / = -1 / || (piece && older))
		return ""
	if (piece || name ~ /^(p?read(64)?|p?write(64)?|sendto|recvfrom|execve)$/)
		facts = matches(call, "\"([^\"\\\\]|\\\\.)*\"(\\.\\.\\.)?", piece ? 1 : 99)
	if (name ~ /stat|sleep|poll|wait4|accept|getsockname/)
		facts = matches(call, "mode: [A-Z]+\\|[0-7]+|size: [0-9]+}|tv_sec: [0-9]+, tv_nsec: [0-9]+", 9) \
			matches(call, "fd: [0-9]+, events: [A-Z|]+|{[0-9.]+:[0-9]+}|\\[[a-z]+ (with|by) [^]]*\\]", 9) \
			(older ? "" : matches(call, "ready [0-9]+ [A-Z|]+", 9))
	return facts == "" ? "" : name facts
}

function emit(tid, facts) {
	if (facts != "")
		print tid, ++count[tid], facts
}

BEGIN {
	for (i = 1; i < 256; i++)
		code[sprintf("%c", i)] = sprintf("%02x", i)
}

match($0, /\/[0-9]+ /) {
	tid = substr($0, RSTART + 1, RLENGTH - 2)
	text = substr($0, RSTART + RLENGTH)
	if (text ~ /^(---|\+\+\+)/)
		emit(tid, text)
	else if (text ~ / \.\.\.$/)
		begun[tid] = text
	else
		emit(tid, describe(text ~ /^ \.\.\. \[continued/ ? begun[tid] text : text))
}

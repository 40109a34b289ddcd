#!/usr/bin/env bats
# view: its server, its cache, and its page in a browser.
# shellcheck disable=SC2034,SC2016
load helpers
load scenes
load report

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	export XDG_CACHE_HOME=$PWD/cache
	unset DISPLAY WAYLAND_DISPLAY BROWSER
}

teardown() {
	[[ -z ${server-} ]] || kill "$server"
}

# serve ARGUMENT...: sets `url`, and waits until the index is whole.
serve() {
	[[ -z ${server-} ]] || kill "$server"
	rm -f address && mkfifo address
	trace-cmd view "$@" >address 3>&- &
	server=$!
	read -r url <address
	until get about | grep -q '"whole":true'; do kill -0 "$server" && sleep 0.1; done
}

get() {
	curl -sS --noproxy '*' "$url$1" "${@:2}"
}

status_of() {
	curl -s --noproxy '*' -o /dev/null -w '%{http_code}' "$@"
}

known_trace() {
	NAMES[8]='<b>x</b>'
	{
		switch 0 0 5 S 0
		wake 0 299 0 5 0 "$HARD" && switch 0 300 0 R 5
		at 0 300.2 5 sys_enter id=202 && switch 0 300.2 5 S 0 && at 0 300.2 5 kernel_stack size=1 caller=0x5004
		switch 1 290 0 R 6
		at 1 300.9 6 irq_handler_entry irq=9 name=disk "$HARD" && wake 1 300.95 6 7 1 "$HARD" && at 1 300.99 6 irq_handler_exit irq=9 "$HARD"
		switch 1 301 6 R 7
		at 1 310 7 funcgraph_entry func=0x3000 depth=0 && at 1 311 7 print 'buf=C|7|queue|4' && at 1 320 7 funcgraph_exit func=0x3000 depth=0
		switch 1 361 7 S 6
		wake 1 362.7 6 5 0 && switch 0 362.701 0 R 5 && at 0 362.8 5 sys_exit id=202
		switch 0 363 5 S 8
		at 0 370 8 print "'buf=</script><img src=x onerror=alert(1)>'"
		switch 1 380 6 S 0 && at 0 410 8 print buf=before && echo 'lost 0 9' && at 0 420 8 print buf=after
	} | scene
}

@test "in a browser, each feature works, and a span can be saved" {
	known_trace
	trace-cmd report -t 2>/dev/null | tail -n +2 >report.txt
	serve
	node "$ROOT/tests/view/features.js" "$url"
	mapfile -t links <links
	curl -sS --noproxy '*' -o span.dat "${links[0]}"
	diff <(trace-cmd report -q --from 1.295 --to 1.405 | grep -v DROPPED) <(trace-cmd report -q span.dat)
	curl -sS --noproxy '*' -o span.html "${links[1]}"
	grep -q '1.361000000: sched_switch' span.html
	run ! grep -q '1.290000000: sched_switch' span.html
}

@test "in a browser, many CPUs, tasks and events can all be reached" {
	python3 - >many.txt <<-'END'
		for n in range(6000):
		    pid = 1000 + n % 200
		    tgid = 1000 if pid < 1040 else pid
		    print(f"t-{pid} ({tgid}) [{pid % 40:03}] d..2. {1 + n // 2 / 1000:.6f}: tracing_mark_write: line {n}")
	END
	serve many.txt
	node "$ROOT/tests/view/many.js" "$url"
}

@test "in a browser, a guest's CPU lies under its thread, and steal is explained" {
	{
		switch 0 0 0 R 10 && at 0 0 10 kvm_entry && at 0 10 10 kvm_exit exit_reason=2
		switch 0 11 10 R 7 && switch 0 31 7 S 10
		at 0 32 10 kvm_entry && at 0 99 10 kvm_exit exit_reason=1
	} | scene -o host.dat
	{ switch 0 1 0 R 5 && switch 0 90 5 S 0; } | scene -o guest.dat --cpus 1
	trace-cmd attach -s 0 host.dat guest.dat 10
	serve host.dat guest.dat
	node "$ROOT/tests/view/guest.js" "$url"
}

@test "in a browser, the page of summary works offline, and times keep their last digit" {
	known_trace
	trace-cmd summary -o page.html
	make-trace -o late.dat '0 1798502400.000000001 0 sched_switch next_pid=5' '0 1798502400.000000004 5 sched_switch prev_pid=5'
	trace-cmd summary -o late.html late.dat
	trace-cmd summary -o graph.html "$SAMPLES/function-graph.dat"
	node "$ROOT/tests/view/offline.js" "$PWD/page.html" "$PWD/late.html" "$PWD/graph.html"
}

@test "a saved page holds only what its filters and its span keep" {
	known_trace
	trace-cmd summary --pid 7 -o page.html
	grep -q '"hog"' page.html
	run ! grep -E 'onerror=alert|sys_enter|"control"' page.html
	trace-cmd summary --to 1.362 -o page.html
	grep -q sys_enter page.html
	run ! grep -E 'onerror=alert|sys_exit' page.html
	serve
	get 'span.html?from=400000000' >page.html
	grep -q '1.420000000: print' page.html
	run ! grep -E 'C\|7\|queue|"preemption"|flush_fn' page.html
}

@test "the page of summary has the same tables as its text" {
	for name in bench-mixed kvm lost-events profile; do
		trace-cmd summary -o page.html "$SAMPLES/$name.dat"
		sed -n 's/^"sheets":\(.*\),$/\1/p' page.html | python3 -c 'import json, sys
for sheet in json.load(sys.stdin):
    print(*[sheet["title"]] + [word.lstrip(">") for word in sheet["headings"]] + sheet["cells"])' | tr -s ' ' '\n' | grep . >got
		trace-cmd summary "$SAMPLES/$name.dat" | tr -s ' ' '\n' | grep . | diff - got
	done
}

@test "events are chosen by lists of CPUs and pids" {
	known_trace
	serve
	for choice in 'cpu=0-1' 'cpu=1' 'pid=7,8'; do
		get "events?$choice" | python3 -c 'import json, sys
print("\n".join(line[4] for line in json.load(sys.stdin)["events"]))' | diff - <(trace-cmd report -t "--$choice" 2>/dev/null | tail -n +2)
	done
	[[ $(get 'events?cpu=one') == *'list of CPUs'* ]]
}

@test "nothing is served without the token, or to another site" {
	known_trace
	serve --no-browser
	[[ $url =~ ^(http://127\.0\.0\.1:([0-9]+))/[0-9a-f]{32}/$ ]]
	local site=${BASH_REMATCH[1]} port=${BASH_REMATCH[2]} header
	[[ $(status_of "$url") == 200 && $(status_of -H 'Host: localhost:8000' "${url}about") == 200 ]]
	for path in / /about "/$(printf '%032d' 0)/about"; do [[ $(status_of "$site$path") == 403 ]]; done
	for header in 'Host: example.com' 'Host: localhost.example.com' 'Origin: http://example.com' 'Sec-Fetch-Site: cross-site' 'Sec-Fetch-Site: same-site'; do
		[[ $(status_of -H "$header" "$url") == 403 && $(status_of -H "$header" "${url}about") == 403 ]]
	done
	[[ $(status_of -X POST "${url}about") == 403 ]]
	[[ $(get 'window?width=99999999') == *'must be a number'* && $(get 'events?filter=no_such_event') == *no_such_event* ]]
	grep -qi "0100007F:$(printf %04X "$port") 00000000:0000 0A" /proc/net/tcp
	run ! trace-cmd view --port "$port"
	[[ $output == *"cannot listen on port $port"* ]]
}

@test "the browser gets an address that works once" {
	known_trace
	printf '#!/bin/sh\necho "$1" >%s/opened\n' "$PWD" >browser && chmod +x browser
	BROWSER=$PWD/browser serve
	until [[ -s opened ]]; do sleep 0.1; done
	[[ $(<opened) != "$url" && $(curl -s --noproxy '*' -w '%{redirect_url}' "$(<opened)") == "$url" ]]
	[[ $(status_of "$(<opened)") == 403 ]]
}

@test "a big trace's index is cached in private, and made again if it is damaged" {
	local index
	enlarge "$SAMPLES/bench-mixed.dat" big.dat 22 2
	serve big.dat
	get about >first
	get 'events?from=15000000000&count=2000' | python3 -c 'import json, sys
print("\n".join(line[4] for line in json.load(sys.stdin)["events"]))' >listed
	trace-cmd report -t big.dat | grep -A $(($(wc -l <listed) - 1)) -F -m 1 "$(head -n 1 listed)" | diff - listed
	index=$(echo cache/trace-cmd-view/*)
	[[ $(stat -c %a "$index" "${index%/*}" | xargs) == '600 700' ]]
	stat -c %i "$index" >inode
	serve big.dat
	get about | cmp - first
	stat -c %i cache/trace-cmd-view/* | cmp - inode
	truncate -s -100 "$index"
	serve big.dat
	get about | cmp - first
}

@test "a cached index is not used once the file has changed, even in place and with its old date" {
	enlarge "$SAMPLES/bench-mixed.dat" big.dat 22 2
	serve big.dat
	[[ $(get about) == *'"rcu_preempt"'* && $(find cache -type f | wc -l) == 1 ]]
	touch -r big.dat date
	python3 -c '
with open("big.dat", "r+b") as file:
    data = file.read().replace(b"rcu_preempt", b"rcu_changed")
    file.seek(0)
    file.write(data)'
	touch -r date big.dat
	serve big.dat
	get about >second
	grep -q '"rcu_changed"' second
	run ! grep -q rcu_preempt second
}

# bats test_tags=slow
@test "the index holds no uninitialised bytes" {
	need /usr/bin/valgrind
	enlarge "$SAMPLES/bench-mixed.dat" big.dat 5 2
	valgrind -q --error-exitcode=1 trace-cmd summary -o page.html big.dat
}

@test "a damaged file shows what can be read, and says so" {
	make-trace --compression none --file-version 6 --cpus 1 'numbers 1000'
	truncate -s -3000 trace.dat
	serve 2>/dev/null
	[[ $(get about) == *'"damage":"trace.dat'* && $(get 'events?count=3') == *'seq=2'* ]]
}

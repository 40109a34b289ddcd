# shellcheck shell=bash disable=SC2016
# kernels: 6.12
# Probes in programs, the options of adding, probe files, and probes that last for one recording.

PROBED=$BUILD/tests/probe

remove_probes_at_exit() {
	trap 'echo 0 >"$TRACING/events/enable"; : >"$TRACING/dynamic_events"' EXIT
}

# trace_run GROUP PROGRAM...: leaves the events' text in $traced.
trace_run() {
	local program
	: >"$TRACING/trace"
	echo 1 >"$TRACING/events/$1/enable"
	echo 1 >"$TRACING/tracing_on"
	for program in "${@:2}"; do "$program" >/dev/null; done
	echo 0 >"$TRACING/events/$1/enable"
	traced=$(<"$TRACING/trace")
}

line_of() {
	grep -n "$1" "$ROOT/tests/probe/programs/values.c" | cut -d: -f1
}

check_values() {
	local variant wanted set folded
	remove_probes_at_exit
	set=$(line_of 'line is set') folded=$(line_of 'b is folded')
	for variant in 4.O2 5.O2 5.O0; do
		need "$PROBED/values.$1.$variant"
		cp "$PROBED/values.$1.$variant" "program$variant"
		trace-cmd probe -q -x "program$variant" \
			-a 't:entry=inspect count word:string a->x a->b.c[2] a->b.name:string a->b.low a->b.high a->b.number a->b.grid[1][2] a->next->x counter greeting:string calls' \
			-a "t:line=values.c:$set line:string sum" -a "t:folded=values.c:$folded b" \
			-a 't:pair=by_value pair.third' -a 't:result=following%return $retval->x' \
			-a 't:scaled=scaled factor' -a 't:marker=%sdt_demo:step'
		trace_run t "./program$variant"
		for wanted in \
			'count=2 word_string="word" x=-5 c=12 name="inner" low=5 high=1234 number=77 grid=6 x_2=99 counter=-7 greeting_string="hello" calls=40' \
			'line_string="word-52" sum=52' 'folded: .* b=1' 'pair: .* third=3' 'result: .* x=99' \
			'marker: .* arg1=52 arg2=[0-9]+ arg3=5' 'factor=21.*factor=22.*factor=23'; do
			expect_match "$variant $traced" "$wanted"
		done
		expect_equal "$(grep -c scaled: <<<"$traced")" 3 'hits of the inlined function'
		: >"$TRACING/uprobe_events"
	done
}

test_values_gcc() {
	check_values gcc
}

test_values_clang() {
	check_values clang
}

test_a_global_is_read_right_or_refused() {
	local place distance
	remove_probes_at_exit
	cp "$PROBED/values.gcc.5.O2" program
	read -r _ place distance < <(trace-cmd probe -x program -D 'inspect counter' | tail -n 1)
	distance=${distance#*=} distance=${distance%%\(*}
	echo "p:t/old $place counter=@+$((${place##*:} + distance)):s32" >old.probes
	trace-cmd record --probe old.probes ./program
	expect_match "$(trace-cmd report)" 'old: .* counter=-7'
	trace-cmd record --probe old.probes cp "$TRACING/uprobe_events" defined
	expect_match "$(<defined)" 'counter=\+[0-9]+\(%(ip|pc)\):s32'
	sed s/^p/r/ old.probes >return.probes
	expect_failure 'return probe cannot read @' trace-cmd record --probe return.probes ./program

	cp "$PROBED/passes.gcc.5.O0" fixed
	trace-cmd probe -q -x fixed -a 't:in=main twice_pointer' -a 't:out=main%return twice_pointer'
	trace_run t ./fixed
	[[ $traced =~ in:\ [^=]*=(0x4[0-9a-f]{5}) ]]
	expect_match "$traced" "out: [^=]*=${BASH_REMATCH[1]}"
}

test_signed_bit_fields_keep_their_sign() {
	local style
	cp "$PROBED/values.gcc.5.O2" program
	trace-cmd record -o t.dat --probe '-x program t:bits=inspect a->b.level a->b.gain a->b.low raw=a->b.level:u' \
		./program >/dev/null
	for style in '' -N -R; do
		expect_match "$(trace-cmd report $style t.dat)" ' level=-3 gain=63 low=5 raw=29$'
	done
	expect_match "$(trace-cmd report -F 'bits: level < 0 && gain > 0' t.dat)" 'level=-3'
	expect_match "$(trace-cmd export --format json -o - t.dat)" '"level": ?-3,'
}

# The kernel's help text is all that tells such a kernel apart.
test_a_kernel_before_5_4_gets_an_event_for_each_place() {
	sed 's|/append/|/|' "$TRACING/README" >old-help
	mount --bind old-help "$TRACING/README"
	trap 'umount "$TRACING/README"; : >"$TRACING/dynamic_events"' EXIT
	cp "$PROBED/values.gcc.5.O2" program
	trace-cmd record -o t.dat --probe '-x program t:scaled=scaled factor' ./program >/dev/null
	expect_equal "$(trace-cmd report t.dat | grep -oE 'scaled[_0-9]*:' | sort -u | xargs)" \
		'scaled: scaled__2: scaled__3:'
	trace-cmd probe -x program -D 't:scaled=scaled factor' >scaled.probes
	expect_match "$(trace-cmd probe --load scaled.probes 2>&1)" 'one place each'
	expect_match "$(trace-cmd probe --load scaled.probes 2>&1)" 'Already present'
	expect_equal "$(cut -d' ' -f1 "$TRACING/uprobe_events" | sort -u | wc -l)" 3 events
	trace-cmd probe -q --unload scaled.probes
	expect_equal "$(<"$TRACING/uprobe_events")" ''
}

check_passes() {
	local variant program line rest name hits
	local -A wanted got
	need "$PROBED/passes.$1".{4.O2,5.O2,5.O0}
	remove_probes_at_exit
	for variant in 4.O2 5.O2 5.O0; do
		program=passes${variant/./_}
		cp "$PROBED/passes.$1.$variant" "$program"
		while IFS=: read -r line rest; do
			[[ $rest != *unless\ "$1"* || $variant == *O0 ]] || continue
			rest=${rest##*passes: }
			wanted[${program}_$line]=${rest%%[ ,]*}
			echo "probe -x $program t:${program}_$line=passes.c:$line"
		done < <(grep -n 'passes: ' "$ROOT/tests/probe/programs/passes.c")
	done >all.probes
	trace-cmd probe -q --load all.probes
	trace_run t ./passes?_*
	while read -r _ name hits; do
		got[$name]=$((${got[$name]:-0} + hits))
	done <"$TRACING/uprobe_profile"
	((${#wanted[@]} > 60))
	for name in "${!wanted[@]}"; do expect_equal "${got[$name]}" "${wanted[$name]}" "hits of $name"; done
}

test_one_hit_a_pass_gcc() {
	check_passes gcc
}

test_one_hit_a_pass_clang() {
	check_passes clang
}

test_file_made_outside_the_guest() {
	remove_probes_at_exit
	expect_failure 'has no function inspect' trace-cmd probe -x "$PROBED/stripped" inspect
	trace-cmd probe -q --load "$PROBED/stripped.probes"
	trace_run made "$PROBED/stripped"
	expect_match "$traced" 'outside: .* c=12 text="outer"'
}

test_adding_listing_and_dry_runs() {
	local program=$PROBED/values.gcc.5.O2 before
	remove_probes_at_exit
	trace-cmd probe -q "$program" scaled:3 factor
	expect_failure 'probe_values:scaled_L3 already exists' trace-cmd probe -x "$program" scaled:3
	expect_match "$(trace-cmd probe -f -x "$program" scaled:3 2>&1)" '^Added new events:
  probe_values:scaled_L3_1 \(on scaled:3 in '
	expect_equal "$(trace-cmd probe --list='*L3' | uniq -c)" \
		"      3   probe_values:scaled_L3 (on scaled:3@$(trace-cmd probe -l | sed -n '1s/.*@\(.*values.c\) .*/\1/p') in $program with factor)"
	before=$(<"$TRACING/uprobe_events")
	expect_match "$(trace-cmd probe -n -d '*' -a "$program scaled:3" 2>&1)" \
		'Removed event: probe_values:scaled_L3_1.*Added new events.*dry run'
	expect_equal "$(<"$TRACING/uprobe_events")" "$before"
	expect_failure "no probe event matches 'nothing'" trace-cmd probe -d nothing
}

test_refusals_teach() {
	expect_failure "needs debug information.*linux-image-$(uname -r | sed 's/+/./')-dbg" \
		trace-cmd probe vfs_read:3
	expect_failure 'BTF knows only the parameters \(file, buf, count, pos\)' \
		trace-cmd probe vfs_read ret
	expect_failure 'is not the kernel that runs here' \
		trace-cmd probe -k "$PROBED/values.gcc.5.O2" inspect
}

test_record_defines_records_and_removes() {
	trace-cmd record -q --probe "-x $PROBED/values.gcc.5.O2 scaled factor" -f 'factor > 21' \
		-B own --probe 'do_sys_openat2 path=filename:ustring' \
		bash -c "$PROBED/values.gcc.5.O2 >/dev/null; : </etc/passwd" >/dev/null
	expect_equal "$(<"$TRACING/dynamic_events")" ''
	trace-cmd report >text
	expect_equal "$(grep -o 'factor=.*' text | xargs)" 'factor=22 factor=23'
	expect_match "$(<text)" 'own: .*do_sys_openat2: .*path="/etc/passwd"'
}

test_failed_and_killed_recordings_leave_no_probe() {
	local pid
	expect_failure 'no function no_such_thing' \
		trace-cmd record --probe "$PROBED/values.gcc.5.O2 main" \
		--probe "$PROBED/values.gcc.5.O2 no_such_thing" true
	expect_equal "$(<"$TRACING/dynamic_events")" ''

	trace-cmd record -q --probe "$PROBED/values.gcc.5.O2 main" >/dev/null &
	pid=$!
	wait_for grep -q probe_values:main "$TRACING/set_event"
	kill -9 "$pid"
	wait "$pid" || true
	wait_for trace-cmd record -q -o next.dat -e sched:sched_switch true
	expect_equal "$(<"$TRACING/dynamic_events")" ''
}

test_start_leaves_its_probe_running() {
	trap 'trace-cmd reset >/dev/null' EXIT
	trace-cmd start --probe "$PROBED/values.gcc.5.O2 inspect count"
	"$PROBED/values.gcc.5.O2" >/dev/null
	expect_match "$(<"$TRACING/trace")" 'inspect: .* count=2'
}

test_loading_is_all_or_nothing() {
	remove_probes_at_exit
	echo 'p:mine/old vfs_read $stack' >"$TRACING/kprobe_events"
	printf '%s\n' 'p:mine/old vfs_write' 'p:mine/new vfs_read' 'p:mine/bad vfs_read %nope' >bad.probes
	expect_failure 'bad.probes:1: the event mine:old already exists, and is not the same' \
		trace-cmd probe --load bad.probes
	expect_failure 'bad.probes:3: cannot add mine:bad.*Invalid register name' \
		trace-cmd probe -f --load bad.probes
	expect_equal "$(<"$TRACING/kprobe_events")" 'p:mine/old vfs_read arg1=$stack'

	printf '\xef\xbb\xbf# typed on Windows\r\n\r\n%s\r\n' 'p:mine/old vfs_read+0 $stack' \
		'p:mine/two no_such_function' 'OR p:mine/two vfs_write  # instead' 'r vfs_read' >good.probes
	expect_match "$(trace-cmd probe --load good.probes 2>&1)" 'Already present.*alternative 2 of 2 held'
	[[ $(trace-cmd probe --load good.probes 2>&1) != *Added* ]]
	expect_match "$(<"$TRACING/kprobe_events")" '^p:mine/old vfs_read arg1=\$stack
p:mine/two vfs_write
r[0-9]*:kprobes/r_vfs_read_0 vfs_read$'

	echo 1 >"$TRACING/events/mine/two/enable"
	expect_failure 'mine:two cannot be removed while it is in use' trace-cmd probe -d 'mine:*'
	expect_equal "$(grep -c mine/ "$TRACING/kprobe_events")" 2
}

test_build_id_must_match() {
	remove_probes_at_exit
	setpriv --reuid 65534 --inh-caps +dac_read_search --ambient-caps +dac_read_search \
		trace-cmd probe -D 'vfs_write count' >here.probes
	sed 's/build-id=..../build-id=0000/' here.probes >other.probes
	expect_failure 'was made for the build id 0000.* but this kernel has' \
		trace-cmd probe --load other.probes
	expect_equal "$(<"$TRACING/kprobe_events")" ''
	trace-cmd probe -q --load here.probes
	expect_equal "$(<"$TRACING/kprobe_events")" 'p:probe/vfs_write vfs_write count=$arg3:x64'
}

#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154
# The forms of `probe` that need no kernel, on the programs of tests/probe/programs.

load helpers

PROBED=$BUILD/tests/probe
VALUES=$PROBED/values.gcc.5.O2
export DEBUGINFOD_URLS=''

# define PROGRAM SPEC [OPTION...]: the definitions, without their header and the program's path.
define() {
	trace-cmd probe -x "$1" -D "$2" "${@:3}" | sed '/^#/d; s| /[^ ]*:0x| 0x|'
}

offset_of() {
	nm "$1" | awk -v name="$2" '$3 == name { sub(/^0*/, "0x", $1); print $1 }'
}

line_of() {
	grep -n "$1" "$ROOT/tests/probe/programs/values.c" | cut -d: -f1
}

# refused STATUS PATTERN OPTION...
refused() {
	run "-$1" --separate-stderr trace-cmd probe "${@:3}"
	[[ $stderr =~ $2 && -z $output ]]
}

@test "-L numbers the lines that have code, and ends with the function" {
	run -0 trace-cmd probe -x "$VALUES" -L inspect
	[[ ${lines[0]} == "<inspect@"*"/tests/probe/programs/values.c:0>" ]]
	[[ ${lines[1]} == '      0  KEEP int inspect('* ]]
	[[ ${lines[4]} == $'         \tchar line[16];' ]]
	[[ ${lines[8]} == $'      7  \tputs(line); /* line is set */' ]]
	[[ ${lines[-1]} == *' }' && ${#lines[@]} == 13 ]]
}

@test "-L takes ranges, in functions and in files" {
	run -0 trace-cmd probe -x "$VALUES" -L inspect:6-7
	[[ ${lines[0]} == *values.c:6\> && ${#lines[@]} == 3 && ${lines[2]} == '      7  '* ]]
	line=$(line_of 'line is set')
	run -0 trace-cmd probe -x "$VALUES" -L "programs/values.c:$line+2"
	[[ ${lines[0]} == "</"*"values.c:$line>" && ${#lines[@]} == 3 && ${lines[1]} == *" $line  "*puts* ]]
	refused 22 'ends before it starts' -x "$VALUES" -L inspect:7-6
	refused 34 'has only [0-9]+ lines' -x "$VALUES" -L values.c:9999
}

@test "-s finds moved sources, whatever their line ends, and shows control characters as text" {
	mkdir -p build/src moved/src
	printf 'int main(void)\r\n{\r\n\treturn 0; /* \033[2J */\r\n}\r\n' | tee build/src/a.c >moved/src/a.c
	gcc -g -o a "$PWD/build/src/a.c"
	rm -r build
	refused 2 'cannot find the source file.*-s' -x a -L main
	run -0 trace-cmd probe -x a -s moved -L main:2+1
	[[ $output == $'<main@moved/src/a.c:2>\n      2  \treturn 0; /* \\x1b[2J */' ]]
}

@test "-V lists variables with their types; --externs, --filter and --range" {
	run -0 trace-cmd probe -x "$VALUES" -V following
	[[ $output == $'Available variables at following\n\t@<following+0>\n\t\tstruct outer*\ta' ]]
	run -0 trace-cmd probe -x "$VALUES" -V following --externs --filter 'g* | (c* & !*x)'
	[[ ${lines[*]:2} == $'\t\tchar*\tgreeting \t\tint\tcounter' ]]
	run -0 trace-cmd probe -x "$VALUES" -V inspect:10 --range
	[[ $output == *$'[INV]\tint\tcount\t@<inspect+[0-'* && $output == *$'[VAL]\tint\tsum'* ]]
}

@test "-D gives members, elements, bit fields and casts alike in every build" {
	for program in "$PROBED"/values.{gcc,clang}.{4,5}.O2; do
		need "$program"
		run -0 define "$program" 'inspect a->b.c[2] a->b.high a->b.grid[1][2] n=a->b.number:u a->next->text:string count:x word[1]'
		[[ $output == "p:probe_values/inspect $(offset_of "$program" inspect) c=+16(%di):s32 high=+32(%di):b11@3/32 grid=+58(%di):s16 n=+40(%di):u64 text=+0(+72(+64(%di))):string count_x=%si:x32 word=+1(%dx):s8" ]]
	done
}

@test "-D agrees with perf on a program" {
	need "$PERF"
	for spec in 'inspect $params' 'inspect a->b.c[2] a->next->x word:string' 'inspect:7 sum line:string' \
		'following%return $retval' 'g:e=inspect+2' 'inspect;*puts*'; do
		theirs=$("$ROOT/tests/own-mounts" "$PERF" probe -x "$VALUES" -D "$spec")
		[[ $theirs == [pr]:* && $(trace-cmd probe -x "$VALUES" -D "$spec" | tail -n +2) == "$theirs" ]]
	done
}

@test "a pattern gives an event for each function, and inlined copies share one" {
	[[ $(define "$VALUES" 'fol*' | cut -d' ' -f1 | sort | xargs) == 'p:probe_values/folded p:probe_values/following' ]]
	[[ $(define "$VALUES" scaled | grep -c '^p:probe_values/scaled 0x') == 3 ]]
	[[ $(define "$VALUES" scaled --no-inlines) == "p:probe_values/scaled $(offset_of "$VALUES" scaled)" ]]
	refused 7 'scaled is at more than 2 places' -x "$VALUES" --max-probes 2 -D scaled
	run -0 trace-cmd probe -x "$VALUES" -D scaled%return
	[[ $output == *'misses the calls that are inlined, at 2 places'* ]]
}

@test "a line whose paths cannot be told apart says so" {
	line=$(grep -n 'paths are merged' "$ROOT/tests/probe/programs/passes.c" | cut -d: -f1)
	run -0 trace-cmd probe -x "$PROBED/passes.gcc.5.O2" -D "passes.c:$line"
	[[ $output == *'one pass may give two hits'* ]]
}

@test "a member of a structure that lies in a register is cut out of it" {
	[[ $(define "$VALUES" 'by_value pair.second pair.third') == *' second=%di:b32@32/64 second__sign32=%di:b1@63/64 third=%si:s64' ]]
}

@test "a function that a macro wraps around another has that one's lines" {
	printf '%s\n' '#define CALL(name) static inline int inner(int); int name(int a) { return inner(a); } static inline int inner(int a)' \
		'volatile int sink;' 'CALL(call)' '{' '	sink = a;' '	return sink;' '}' 'int main(void) { return 0; }' >m.c
	gcc -O2 -g -o m m.c
	[[ $(define m 'call:2 a') == "p:probe_m/call_L2 $(offset_of m call) a=%di:s32" ]]
}

@test "a variable that was folded to a constant is listed and recorded" {
	gcc -O -g -o folded "$ROOT/tests/probe/programs/values.c"
	point=values.c:$(line_of 'b is folded')
	trace-cmd probe -x folded -V "$point" | grep -x $'\t\tint\tb'
	[[ $(define folded "$point b") == *' b=\1:s32' ]]
}

@test "every listed C++ or versioned name can be probed, mangled or not" {
	for library in "$PROBED"/names.{gcc,clang}.5.O2; do
		need "$library"
		strip -o stripped.so "$library"
		for file in "$library" stripped.so; do
			for form in --demangle --no-demangle; do
				mapfile -t names < <(trace-cmd probe -x "$file" -F $form)
				((${#names[@]} >= 19))
				trace-cmd probe -x "$file" "${names[@]/#/--definition=}" | tail -n +2 >all
				run ! grep -Ev '^p:probe_[a-z]+/[A-Za-z_][A-Za-z0-9_]{0,62} ' all
				[[ $(cut -d' ' -f1 all | sort -u | wc -l) == "${#names[@]}" ]]
			done
			[[ $(define "$file" 'ns::f(char const*, double)') == *"/ns_f_char_const_double_"????" $(offset_of "$library" _ZN2ns1fEPKcd)" ]]
			[[ $(define "$file" ns::f | wc -l) == 4 ]]
			[[ $(define "$file" g@V0) == *"/g_V0 $(offset_of "$library" old_g)" ]]
			[[ $(define "$file" g) == *"/g $(offset_of "$library" new_g)" ]]
		done
		[[ $(define "$library" g@@V1) == *"/g_V1 $(offset_of "$library" new_g)" ]]
		[[ $(define "$library" 'ns::box::operator+= this->inherited other.size') == *' inherited=+0(%di):s64 size=+8(%si):s32' ]]
	done
}

@test "the 300th source file of a unit is the same in four builds" {
	for program in "$PROBED"/many.{gcc,clang}.{4,5}.O1; do
		need "$program"
		run -0 trace-cmd probe -x "$program" -L step300:3+1
		[[ $output == "<step300@"*$'/step300.h:3>\n      3  \tsink ^= 300;' ]]
		[[ $(define "$program" step300:3 | cut -d' ' -f2) == $(define "$program" step300.h:5 | cut -d' ' -f2) ]]
		[[ $(addr2line -e "$program" "$(define "$program" step300:3 | cut -d' ' -f2)") == */step300.h:5* ]]
	done
}

@test "link-time optimisation, compressed and split DWARF, and types from another unit" {
	echo 'struct s { long a, b; } v = { 1, 2 }; int far = 3; int get(struct s *p) { return p->b; }' >a.c
	echo 'struct s; extern struct s v; int get(struct s *); __attribute__((noipa)) int use(struct s *p)
		{ return get(p); } int main(void) { return use(&v); }' >b.c
	for flags in -O2 '-O2 -gz' '-O2 -gsplit-dwarf' '-O2 -gdwarf-4 -fdebug-types-section'; do
		# shellcheck disable=SC2086
		gcc -g $flags -o two a.c b.c
		[[ $(define two 'get p->b') == *' b=+8(%di):s64' ]]
		[[ $flags == *types* || $(define two 'use p->b far') == *' b=+8(%di):s64 far=+'*'(%ip):s32' ]]
	done
	gcc -g -O2 -flto -o two a.c b.c
	[[ $(define two 'get p->b') == "p:probe_two/get $(offset_of two use) b=+8(%di):s64" ]]
}

@test "a name out of scope is not taken for another unit's static variable" {
	echo 'int get(void); int main(int n, char **v) { if (n > 1) {
		int level = n; return level + get(); } return 0; }' >a.c
	echo 'static volatile int level = 77; int get(void) { return level; }' >b.c
	gcc -g -o two a.c b.c
	refused 2 'no variable level' -x two -D 'main level'
	[[ $(define two 'get level') == *' level=+'*'(%ip):s32' ]]
}

@test "a return probe reads a global at a fixed address, or is refused" {
	echo 'int level = 77; int get(void) { return level; } int main(void) { return get(); }' >a.c
	gcc -g -no-pie -o fixed a.c
	gcc -g -fPIE -pie -o moving a.c
	[[ $(define fixed 'get%return level') == *" level=@$(offset_of fixed level):s32" ]]
	refused 95 'return probe cannot read level.*last line' -x moving -D 'get%return level'
}

@test "a kernel of another architecture needs no root" {
	need /usr/bin/clang /usr/bin/ld.lld
	echo 'struct f { long a; unsigned x : 3, y : 5; }; long jiffies; int vfs_read(int n, struct f *f) { return f->y + n; }' >k.c
	while read -r target first second bits abi; do
		clang --target="$target" ${abi:+"-mabi=$abi"} -O2 -g -c k.c
		ld.lld --build-id -e vfs_read -o vmlinux k.o
		run -0 trace-cmd probe -k vmlinux -D 'vfs_read n f->y jiffies'
		[[ ${lines[0]} == "# trace-cmd-probes 1 build-id=$(readelf -n vmlinux | awk '/Build ID/ { print $3 }')" ]]
		[[ ${lines[1]} == "p:probe/vfs_read vfs_read+0 n=$first:s32 y=$second:b5@$bits/32 jiffies=@jiffies+0:s"* ]]
	done <<-'END'
		aarch64-linux-gnu %x0 +8(%x1) 3
		powerpc64-linux-gnu %gpr3 +8(%gpr4) 24 elfv2
		armv7-linux-gnueabi %r0 +4(%r1) 3
	END
}

# cross_link TARGET OUTPUT [OPTION...]: from k.c, with no library.
cross_link() {
	need /usr/bin/clang /usr/bin/ld.lld
	clang --target="$1" -O2 -nostdlib -static -fuse-ld=lld -Wl,--build-id,-e,f -o "$2" k.c "${@:3}"
}

@test "a place is counted from _stext where _text lies before it" {
	echo 'static __attribute__((used)) int twin(int n) { return n + 2; }' >other.c
	cat >k.c <<-'END'
		__asm__(".text; .globl _text, _stext; _text: .space 64; _stext:");
		static __attribute__((used)) int twin(int n) { return n + 1; }
		void f(void) {}
	END
	cross_link aarch64-linux-gnu vmlinux other.c
	run -0 trace-cmd probe -k vmlinux -D twin
	distance=$(($(offset_of vmlinux twin | sort | head -1) - $(offset_of vmlinux _stext)))
	[[ ${lines[1]} == "p:probe/twin _stext+$distance" && ${lines[2]} == 'p:probe/twin _stext+'* ]]
}

@test "32-bit ARM has its parameters in registers and on the stack, by its own size of word" {
	cat >k.c <<-'END'
		struct two { int a, b; };
		int f(int a, long long wide, int c, int d) { return a; }
		int g(int a, int b, int c, int d, int e) { return a; }
		struct two h(int a) { return (struct two){ a, a }; }
	END
	# Both machines have the same types, and clang writes BTF only for BPF.
	gcc -m32 -gbtf -c -o types.o k.c || skip 'this gcc writes no BTF for i386'
	objcopy --dump-section .BTF=btf types.o
	echo '__asm__(".section .BTF; .incbin \"btf\"");' >btf.c
	cross_link armv7-linux-gnueabi vmlinux btf.c
	kernel_place() { trace-cmd probe -k vmlinux -D "$1" | tail -1 | cut -d' ' -f3-; }
	[ "$(kernel_place 'g a d e')" = 'a=%r0:s32 d=%r3:s32 e=$stack0:s32' ]
	[ "$(kernel_place 'f a c d')" = 'a=%r0:s32 c=$stack0:s32 d=$stack1:s32' ]
	[ "$(kernel_place 'g $arg2 x=+4($arg6)')" = '%r1 x=+4($stack1)' ]
	refused 61 'wide is not kept' -k vmlinux -D 'f wide'
	refused 61 'a is not kept' -k vmlinux -D 'h a'
}

@test "a function of ppc64le is probed where every call enters it" {
	echo 'int total; int f(int n) { return total += n; } int leaf(int n) { return n; }' >k.c
	cross_link powerpc64le-linux-gnu program
	readelf -sW program | grep -E '<localentry>: 8.* f$'
	text=$(readelf -SW program | sed -nE 's/.* \.text +PROGBITS +([0-9a-f]+) ([0-9a-f]+) .*/0x\1 - 0x\2/p')
	for pair in f:8 leaf:0; do
		wanted=$(($(offset_of program "${pair%:*}") - (text) + ${pair#*:}))
		[[ $(define program "${pair%:*}") == *" $(printf 0x%x $wanted)" ]]
	done
	[[ $(trace-cmd probe -k program -D f) == *' f+0' ]]
	cross_link powerpc64le-linux-gnu program -g
	wanted=$(($(offset_of program total) - $(offset_of program f) - 8))
	[[ $(define program 'f total') == *" total=+$wanted(%nip):s32" ]]
}

split_debug_file() {
	cp "$VALUES" program
	objcopy --only-keep-debug program symbols
	strip program
	id=$(readelf -n program | awk '/Build ID/ { print $3 }')
	wanted="p:probe_program/inspect $(offset_of "$VALUES" inspect) count=%si:s32"
	refused 2 'no function inspect.*DEBUGINFOD_URLS' -x program -D 'inspect count'
}

@test "a separate debug file is found by build id or link, unless it is of another build" {
	split_debug_file
	install -D symbols "root/usr/lib/debug/.build-id/${id:0:2}/${id:2}.debug"
	[[ $(define program 'inspect count' --symfs root) == "$wanted" ]]
	objcopy --add-gnu-debuglink=symbols program
	[[ $(define program 'inspect count') == "$wanted" ]]
	cp "$PROBED/values.gcc.5.O0" symbols
	refused 2 'no function inspect' -x program -D 'inspect count'
}

@test "a debug file comes from a debuginfod server" {
	split_debug_file
	install -D symbols "served/buildid/$id/debuginfo"
	timeout 60 python3 -u -m http.server -b 127.0.0.1 -d served 0 >log 2>&1 3>&- &
	server=$!
	until grep -q port log; do sleep 0.1; done
	got=$(DEBUGINFOD_URLS=$(grep -o 'http://[0-9.:]*' log) DEBUGINFOD_CACHE_PATH=$PWD/cache no_proxy='*' \
		define program 'inspect count')
	kill "$server"
	[[ $got == "$wanted" ]]
}

@test "--target-ns follows links inside the root of the process" {
	((!EUID)) || skip 'only root may chroot'
	mkdir -p root/real root/bin
	cp "$VALUES" root/real/program
	ln -s /real/program root/bin/sh
	ln -s ../../../../real root/bin/up
	coproc python3 -c 'import os; os.chroot("root"); print(flush=True); input()' 3>&-
	local pid=$COPROC_PID name
	read -r <&"${COPROC[0]}"
	for name in /bin/sh bin/up/program; do
		trace-cmd probe --target-ns "$pid" -x "$name" -D main | grep -F " /proc/$pid/root/real/program:0x"
	done
	run ! trace-cmd probe --target-ns "$pid" -x /bin/cat -D main
	[[ $output == *"cannot find /bin/cat in the file system of process $pid"* ]]
	echo >&"${COPROC[1]}"
}

@test "--target-ns reaches the file through the process" {
	trace-cmd probe --target-ns $$ -x "$VALUES" -D main | grep -F " /proc/$$/root$VALUES:0x"
}

@test "refusals say what would work" {
	refused 2 'inspect:5 cannot be probed.*nearest lines that can be: .*4, 6, 7' -x "$VALUES" -D inspect:5
	refused 61 'count is optimised out here.*available at line .*4' -x "$VALUES" -D 'inspect:10 count'
	refused 2 'no variable wrod.*Did you mean word\? Available there: a, count, word' -x "$VALUES" -D 'inspect wrod'
	refused 2 'Did you mean inspect' -x "$VALUES" -D inspcet
	refused 22 'struct outer has no member nxet.*Did you mean next' -x "$VALUES" -D 'inspect a->nxet'
	refused 22 'a has the type struct outer\*, so write -> for \.' -x "$VALUES" -D 'inspect a.x'
	refused 22 'count has the type int, which is no string' -x "$VALUES" -D 'inspect count:string'
	refused 22 "'u7' is not a type" -x "$VALUES" -D 'inspect count:u7'
	refused 22 'needs a return probe' -x "$VALUES" -D 'inspect $retval'
	refused 34 'past the end of the function' -x "$VALUES" -D following+500
	refused 84 'inside an instruction.*starts at \+0' -x "$VALUES" -D following+1
	refused 2 'It has %sdt_demo:step' -x "$VALUES" -D %nothing
	refused 255 'cannot be used together' -x "$VALUES" -L main -V main
}

@test "files that are not whole programs are refused" {
	echo text >text
	head -c 5000 "$VALUES" >short
	objcopy --only-keep-debug "$VALUES" symbols
	refused 8 'text is not an ELF file' -x text -F
	refused 8 'short is cut short' -x short -F
	refused 8 'holds no code.*the program itself' -x symbols -D main
	refused 2 'cannot find the program absent' -x absent -F
}

@test "make installs the probe file and a unit that names the installed program" {
	make -s -C "$ROOT" BUILD="$BUILD" DESTDIR="$PWD/root" PREFIX=/opt/t install-probe
	cmp root/opt/t/share/trace-cmd/probes/vfs_getname.probes "$ROOT/share/probes/vfs_getname.probes"
	grep -x 'ExecStart=/opt/t/bin/trace-cmd probe --load /etc/trace-cmd/probes.d' \
		root/opt/t/lib/systemd/system/trace-cmd-probes.service
}

@test "other commands load none of the debug libraries" {
	local command libraries='file=lib(dw|elf|bpf|debuginfod|capstone)'
	for command in report hist summary; do
		LD_DEBUG=files trace-cmd "$command" "$SAMPLES/all-events.dat" >text 2>log
		[[ -s text ]]
		grep -q file=libtracecmd log
		run -1 grep -E "$libraries" log
	done
	LD_DEBUG=files trace-cmd probe -x "$VALUES" -D 'inspect a' 2>log
	grep -qE "$libraries" log
}

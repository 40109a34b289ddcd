/* Lines of many shapes, each marked with how often one run of the program passes through it. */
/* clang-format off */
#define KEEP __attribute__((noinline))
#define RARELY(x) __builtin_expect(!!(x), 0)
#define CHECK(x) do { int bad_ = (x); sink += bad_; if (RARELY(bad_)) { complain(bad_); sink++; } } while (0)
#define EITHER(x) do { if ((x) & 1) complain(1); else sink--; sink += 2; } while (0)

static volatile int sink;

static KEEP __attribute__((cold)) void complain(int what)
{
	sink += what;
}

static KEEP int add3(int a, int b, int c)
{
	return a + b + c + sink;
}

static inline __attribute__((always_inline)) int twice(int value)
{
	sink += value; /* passes: 3 */
	return 2 * sink; /* passes: 3 */
}

static int (*volatile twice_pointer)(int) = twice;

static KEEP int plain(int a, int b)
{
	int product = a * b + (a ^ sink) / (b | 1) - (sink << 2); /* passes: 1 */
	sink = product; /* passes: 1 */
	product += add3(a, /* passes: 1 */
			add3(b, sink, 1),
			sink);
	sink = product + add3(b, a, 7); /* passes: 1 */
	return product - sink; /* passes: 1 */
}

static KEEP void macros(int a)
{
	CHECK(a > 2); /* passes: 5 */
	EITHER(a); /* passes: 5 */
	sink = a > 1 && sink > 0 ? add3(a, a, a) : -1; /* passes: 5 */
	if (a == 1 || add3(a, 0, 0) == -77) /* paths are merged */
		complain(a); /* passes: 1 */
}

static KEEP void loops(int count)
{
	for (int i = 0; i < count; i++) { /* passes: 8 */
		sink += i; /* passes: 7 */
		if (i & 1) /* passes: 7 */
			complain(i); /* passes: 3 */
	}
	for (int i = 0; i < 3; i++)
		sink += add3(i, i, count); /* passes: 3, unless clang unrolls it */
	for (int i = 0; i < count; i++)
		sink ^= i; /* passes: 7, unless clang unrolls it */
}

static KEEP int threaded(int a)
{
	int flag = 0;

	if (a > 2) {
		complain(a);
		flag = 1;
	}
	sink += 5; /* passes: 5 */
	if (flag)
		return add3(a, 1, 2); /* passes: 2 */
	return sink; /* passes: 3 */
}

static KEEP int cases(int a)
{
	switch (a) { /* passes: 5 */
	case 0: sink += 3; break;
	case 1:
		CHECK(a); /* passes: 1 */
		break;
	case 2: sink -= add3(a, 1, 1); break;
	case 3: sink *= 7; break;
	case 4: sink ^= 9; break;
	case 5: sink |= 1; break;
	default: sink = 0; break;
	}
	return sink; /* passes: 5 */
}

int main(int argc, char **argv)
{
	(void)argv;
	plain(argc, argc + 2);
	for (volatile int i = 0; i < 5; i++) {
		macros(i);
		threaded(i);
		cases(i);
	}
	loops(argc + 6);
	sink += twice(argc); /* passes: 1 */
	twice(sink); /* passes: 1 */
	twice_pointer(3);
	return 0;
}

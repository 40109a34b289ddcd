/* Variables of many kinds, with values that the tests know. */
#define _SDT_HAS_SEMAPHORES 1
#include <stdio.h>
#include <sys/sdt.h>

/* Kept whole, so that its parameters arrive as the calling convention says. */
#define KEEP __attribute__((noinline, weak))

struct inner {
	int c[4];
	char name[8];
	unsigned low : 3, high : 11;
	int level : 5, gain : 7;
	union {
		long number;
		void *pointer;
	};
	short grid[2][3];
};

struct outer {
	long x;
	struct inner b;
	struct outer *next;
	const char *text;
};

struct pair {
	int first, second;
	long third;
};

int counter = -7;
char *greeting = "hello";
static struct outer tail = { .x = 99 };
__attribute__((section(".probes"))) volatile unsigned short demo_step_semaphore;

int inspect(struct outer *a, int count, const char *word);
long by_value(struct pair pair);
struct outer *following(struct outer *a);
int folded(int input);

static inline __attribute__((always_inline)) int scaled(int factor)
{
	counter += factor;
	return printf("%d %d\n", counter, factor);
}

static int (*volatile scaled_pointer)(int) = scaled;

KEEP int inspect(struct outer *a, int count, const char *word)
{
	static int calls = 40;
	char line[16];
	int sum = a->b.c[count] + calls++;

	snprintf(line, sizeof(line), "%s-%d", word, sum);
	puts(line); /* line is set */
	if (demo_step_semaphore)
		STAP_PROBE3(demo, step, sum, word, 5);
	return printf("%d\n", sum) ? sum : 0; /* count is gone */
}

KEEP long by_value(struct pair pair)
{
	return printf("%d %d %ld\n", pair.first, pair.second, pair.third);
}

KEEP struct outer *following(struct outer *a)
{
	return a->next;
}

KEEP int folded(int input)
{
	const int b = 1;

	counter += input;
	return printf("%d\n", counter + b); /* b is folded */
}

int main(int argc, char **argv)
{
	struct outer head = {
		-5,
		{ { 10, 11, 12, 13 },
		  "inner",
		  5,
		  1234,
		  -3,
		  63,
		  { 77 },
		  { { 1, 2, 3 }, { 4, 5, 6 } } },
		&tail,
		"outer",
	};
	volatile int factor = argc + 20;

	/* A probe cannot fault a page in. */
	printf("%s %s %s %ld\n", argv[0], greeting, head.text, tail.x);
	inspect(&head, 2, "word");
	by_value((struct pair){ 1, 2, 3 });
	following(&head);
	folded(argc);
	scaled(factor);
	scaled(factor + 1);
	scaled_pointer(23);
	return 0;
}

/* A known call chain for 32-bit x86, which needs no C library. */
#define GETPPID 64
#define EXIT 1

void start(void);

static inline __attribute__((always_inline)) void call(int number, const void *argument)
{
	__asm__ volatile("int $0x80" : "+a"(number) : "b"(argument), "c"(0) : "memory");
}

__attribute__((noinline)) static void inner(void)
{
	call(GETPPID, 0);
}

__attribute__((noinline)) static void outer(void)
{
	inner();
}

void start(void)
{
	outer();
	call(EXIT, 0);
}

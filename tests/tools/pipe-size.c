/* Prints the bytes that a new pipe of this process holds. */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
	int ends[2];

	return pipe(ends) || printf("%d\n", fcntl(ends[0], F_GETPIPE_SZ)) < 0;
}

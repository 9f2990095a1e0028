/* Runs the given number of instructions in user mode, and a few thousand more to start and to end. */
#include <stdlib.h>

int main(int argc, char **argv)
{
    unsigned long n_turns = argc == 2 ? strtoul(argv[1], NULL, 10) / 2 : 0;
    if (n_turns == 0)
        return EXIT_FAILURE;

#ifdef __aarch64__
    __asm__ volatile("1: subs %0, %0, #1\n b.ne 1b" : "+r"(n_turns) : : "cc");
    return EXIT_SUCCESS;
#else
    return EXIT_FAILURE;
#endif
}

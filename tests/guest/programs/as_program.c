/* Under LD_PRELOAD, makes the lab count a process at the rates of program $PROGRAM, as `load` does for
 * itself. */
#include <asm/prctl.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PROGRAM_BASE = 0x1ab000 }; /* as in tests/lab/model/model.h */

__attribute__((constructor)) static void become_program(void)
{
    const char *program = getenv("PROGRAM");

    if (!program || syscall(SYS_arch_prctl, ARCH_SET_GS, PROGRAM_BASE + strtol(program, NULL, 10)) < 0)
        abort();
}

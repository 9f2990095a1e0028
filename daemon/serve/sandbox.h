/* sandbox.h: what the HTTP process gives up, for good. Call both before any thread starts. */
#pragma once
#include "pmustatd/base/error.h"

/* Leaves no capability. Root becomes `nobody`, unless it lacks the right to; check geteuid(). */
int sandbox_drop_privileges(struct error *err);

/* Leaves the use of memory, threads and the fds that are open. Any other system call fails with EPERM, and
 * the standard streams lead to /dev/null. */
int sandbox_close(struct error *err);

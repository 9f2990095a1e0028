/* tracepoints.h: what tracefs says of the kernel's tracepoints. */
#pragma once
#include <stdint.h>

/* Returns 0, -ENOENT for no such tracepoint, -ENODEV without tracefs, or -EACCES. */
int tracepoint_id(const char *subsystem, const char *name, uint64_t *ret);

/* Visits those that match a shell's patterns and whose id can be read, in order of name. Stops at a negative
 * result and returns it. */
typedef int (*tracepoint_visitor)(const char *subsystem, const char *name, void *context);
int tracepoints_visit(const char *subsystems, const char *names, tracepoint_visitor visit, void *context);

/* error.h: a message for the operator. Inner code fills it; the caller that decides logs it, once. */
#pragma once
#include <errno.h>

#include "pmustatd/base/cleanup.h"

/* A place in a file, counted from 1. A line or column of 0 is unknown and is not printed. */
struct location {
    const char *file;
    unsigned line, column;
};

struct error {
    char message[1024];
};

/* The arguments may include err->message itself, so that a caller can add context. */
void error_format(struct error *err, struct location where, const char *format, ...) PRINTF_LIKE(3);

/* Each yields `code`, a negative errno. They are macros so that static analysis sees that. */
#define error_at(err, code, where, ...) (error_format(err, where, __VA_ARGS__), (code))
#define error_set(err, code, ...) error_at(err, code, (struct location){ 0 }, __VA_ARGS__)
#define error_oom(err) error_set(err, -ENOMEM, "out of memory")

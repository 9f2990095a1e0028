/* likwid_file.h: turns a LIKWID group file into a config. */
#pragma once
#include "pmustatd/base/buffer.h"
#include "pmustatd/event/event.h"

struct likwid_import {
    const char *path; /* for messages; its last part names the group */
    const struct resolver *resolver;
    const struct core_type *type;
    struct catalog_list catalogs; /* as the config is to name them */
};

bool likwid_file_recognise(const char *text);

/* Overwrites `text`, which ends with a NUL after `length`. What Linux cannot count is left out, and logged.
 */
int likwid_file_convert(char *text, size_t length, const struct likwid_import *import, struct buffer *out,
                        struct error *err);

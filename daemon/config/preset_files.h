/* preset_files.h: the files of conf/presets/, which cmake/presets.cmake embeds. Use config.h instead. */
#pragma once
#include <stddef.h>

struct preset_file {
    const char *preset; /* its directory's name */
    const char *path;   /* from the top of the source tree */
    const unsigned char *text;
    size_t length;
};

/* In the order of their paths. */
extern const struct preset_file preset_files[];
extern const size_t n_preset_files;

#include "catalog_paths.h"

#include <dirent.h>
#include <string.h>

#include "pmustatd/base/file.h"

enum { MAX_DEPTH = 4 };

bool path_has_type(const char *path, mode_t type)
{
    struct stat status;

    return path && stat(path, &status) == 0 && (status.st_mode & S_IFMT) == type;
}

bool path_ends_with(const char *path, const char *suffix)
{
    return strlen(path) >= strlen(suffix) && strcasecmp(path + strlen(path) - strlen(suffix), suffix) == 0;
}

const char *catalog_join(struct catalog_reader *reader, const char *directory, const char *name)
{
    const bool has_slash = *directory && directory[strlen(directory) - 1] == '/';

    return arena_printf(&reader->scratch, "%s%s%s", directory, has_slash ? "" : "/", name + (*name == '/'));
}

int catalog_visit_files(struct catalog_reader *reader, const char *directory,
                        int (*visit)(struct catalog_reader *reader, const char *path))
{
    struct dirent **entries = NULL;
    const int n = scandir(directory, &entries, NULL, alphasort);
    int r = n < 0 ? error_set(reader->err, -EIO, "%s: cannot list it: %s", directory, strerror(errno)) : 0;

    for (int i = 0; i < n; i++) {
        const char *path = catalog_join(reader, directory, entries[i]->d_name);

        if (r == 0 && !path)
            r = error_oom(reader->err);
        if (r == 0 && entries[i]->d_name[0] != '.' && !path_has_type(path, S_IFDIR))
            r = visit(reader, path);
        free(entries[i]);
    }
    free(entries);
    return r;
}

const char *catalog_find_root(struct catalog_reader *reader, const char *path)
{
    const char *directory = path_beside(&reader->scratch, path, ".");

    for (int i = 0; i < MAX_DEPTH && directory; i++, directory = catalog_join(reader, directory, "..")) {
        if (path_has_type(catalog_join(reader, directory, MAPFILE), S_IFREG))
            return directory;
    }
    return NULL;
}

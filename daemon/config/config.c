#include <string.h>
#include <sys/stat.h>

#include "pmustatd/base/file.h"
#include "reader.h"

/* Keys that start with x- are only there to hold anchors, as in Compose files. */
static int check_top_level_keys(struct arena *scratch, const struct tree_node *root, struct error *err)
{
    static const char *const keys[] = { "listen",    "cpus",    "aggregate",      "slice",  "window",
                                        "multiplex", "presets", "catalogs",       "groups", "metrics",
                                        "cgroups",   "define",  "match",          "when",   "adaptive",
                                        "yield",     "reserve", "vendor_metrics", NULL };
    struct tree_node ours = *root;

    if (root->kind == TREE_MAP) {
        struct tree_pair *pairs = ARENA_NEW(scratch, struct tree_pair, root->n);
        if (!pairs)
            return error_oom(err);
        ours.pairs = pairs;
        ours.n = 0;
        for (size_t i = 0; i < root->n; i++) {
            if (strncmp(root->pairs[i].key->text, "x-", 2) != 0)
                pairs[ours.n++] = root->pairs[i];
        }
    }
    return tree_check_keys(&ours, "the config", keys, err);
}

int config_parse(const char *text, size_t length, const char *path, struct config **ret, struct error *err)
{
    CLEANUP(config_freep) struct config *config = calloc(1, sizeof(*config));
    CLEANUP(arena_release) struct arena scratch = { 0 };
    const struct tree_node *root = NULL;

    if (!config || (path && !(config->path = arena_strdup(&config->arena, path))))
        return error_oom(err);

    struct reader reader = { config, &config->arena, .err = err };
    int r = tree_parse(&scratch, text, length, config->path, &root, err);
    if (r < 0 || (r = check_top_level_keys(&scratch, root, err)) < 0 ||
        (r = read_settings(&reader, root)) < 0 ||
        (r = read_presets(&reader, find_value(root, "presets"))) < 0 ||
        (r = read_rules(&reader, root, &config->rules)) < 0 || (r = read_cgroup_metrics(&reader, root)) < 0)
        return r;
    config->is_empty = root->kind == TREE_NULL;
    *ret = TAKE_PTR(config);
    return 0;
}

int config_load(const char *path, struct config **ret, struct error *err)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    struct stat status;

    /* A default file that is there but unreadable, or a dangling link, is an error and not the defaults. */
    if (!path && lstat(CONFIG_DEFAULT_PATH, &status) < 0 && errno == ENOENT)
        return config_parse("", 0, NULL, ret, err);
    if (!path)
        path = CONFIG_DEFAULT_PATH;

    int r = file_read(path, TREE_MAX_BYTES, &text, err);
    return r < 0 ? r : config_parse(buffer_text(&text), text.length, path, ret, err);
}

void config_free(struct config *config)
{
    if (config)
        arena_release(&config->arena);
    free(config);
}

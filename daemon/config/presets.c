/* The embedded presets, and the key `presets`. */
#include <string.h>

#include "preset_files.h"
#include "reader.h"

/* `requested` is the default here. */
static const struct config_preset known[] = {
    { "ipc", .requested = true, .automatic = true },
    { "flops", .requested = true, .automatic = true, .separable = true },
    { "topdown", .requested = true, .automatic = true },
    { "system", .requested = true },
    { "topdown2", .automatic = true },
    { "cache", .automatic = false },
    { "branch", .automatic = false },
    { "frequency", .automatic = false },
    { "power", .automatic = true, .separable = true },
    { "memory", .automatic = true },
    { "topdown_tree", .is_tree = true },
    { "bottleneck", .is_tree = true },
};

static int read_variant(const struct reader *outer, const struct preset_file *file,
                        struct config_rules *rules)
{
    static const char *const keys[] = { "match", "when", "define", "groups", "metrics", NULL };
    CLEANUP(arena_release) struct arena scratch = { 0 };
    struct reader reader = { outer->config, outer->arena, .is_preset = true, .err = outer->err };
    const struct tree_node *root = NULL;

    int r = tree_parse(&scratch, (const char *)file->text, file->length, file->path, &root, reader.err);
    if (r < 0 || (r = tree_check_keys(root, "a preset", keys, reader.err)) < 0)
        return r;
    return read_rules(&reader, root, rules);
}

static int read_variants(const struct reader *reader, struct config_preset *preset)
{
    struct config_rules *variants = NULL;

    for (size_t i = 0; i < n_preset_files; i++) {
        if (strcmp(preset_files[i].preset, preset->name) != 0)
            continue;

        struct config_rules *variant = ARENA_APPEND(reader->arena, variants, preset->n_variants);
        int r = variant ? read_variant(reader, &preset_files[i], variant) : error_oom(reader->err);
        if (r < 0)
            return r;
    }
    preset->variants = variants;
    return 0;
}

static int read_choice(struct reader *reader, const struct tree_node *node, struct config_preset *presets)
{
    const char *names[ARRAY_LEN(known) + 1] = { NULL };
    struct tree_node list;

    if (node->kind == TREE_NULL)
        return error_at(reader->err, -EINVAL, node->where,
                        "'presets' is empty; write [] for none, or remove it for the defaults");
    for (size_t i = 0; i < ARRAY_LEN(known); i++) {
        names[i] = presets[i].name;
        presets[i].requested = false;
    }

    int r = read_list(reader, &node, "'presets'", MAX_LIST_ENTRIES, &list);
    for (size_t i = 0; r == 0 && i < list.n; i++) {
        unsigned index = 0;

        if ((r = tree_to_choice(list.items[i], "'presets'", names, &index, reader->err)) == 0)
            presets[index].requested = true;
    }
    return r;
}

int read_presets(struct reader *reader, const struct tree_node *node)
{
    struct config_preset *presets = ARENA_NEW(reader->arena, struct config_preset, ARRAY_LEN(known));
    if (!presets)
        return error_oom(reader->err);
    memcpy(presets, known, sizeof(known));

    int r = node ? read_choice(reader, node, presets) : 0;
    for (size_t i = 0; r == 0 && i < ARRAY_LEN(known); i++)
        r = presets[i].is_tree ? 0 : read_variants(reader, &presets[i]);
    for (size_t i = 0; i < ARRAY_LEN(known); i++)
        presets[i].requested |= config_cgroups_have(&reader->config->cgroups, presets[i].name);
    reader->config->presets = presets;
    reader->config->n_presets = ARRAY_LEN(known);
    return r;
}

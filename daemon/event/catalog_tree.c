#include "catalog_tree.h"

#include <fnmatch.h>
#include <regex.h>
#include <stdio.h>
#include <string.h>

#include "catalog_file.h"
#include "catalog_paths.h"
#include "pmustatd/base/file.h"
#include "pmustatd/base/log.h"
#include "pmustatd/base/table.h"

enum { MAX_MAPFILE_BYTES = 1024 * 1024, MAX_PATTERN_LENGTH = 200 };

/* A directory also holds what came with its catalogs, whose content may be anything. */
static bool is_named_as_something_else(const char *path)
{
    static const char *const patterns[] = { "README*", "LICEN[CS]E*", "COPYING*", "NOTICE*",
                                            "CHANGES", "CHANGELOG*",  "*.md",     "*.rst",
                                            "*.html",  "*.pdf",       "*.py",     "*.sh",
                                            "*.tar",   "*.tar.*",     "*.t[gx]z", "*.zip" };

    for (size_t i = 0; i < ARRAY_LEN(patterns); i++) {
        if (fnmatch(patterns[i], basename(path), FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

/* In UTF-8 or UTF-16. */
static bool holds_codes(const struct buffer *text)
{
    return !memchr(text->data, '\0', text->length) ? strcasestr(text->data, "0x") != NULL
                                                   : memmem(text->data, text->length,
                                                            "\0"
                                                            "0\0x\0",
                                                            5) != NULL;
}

/* What may be a catalog gets what it would get alone. If it were skipped, its events would have the built-in
 * codes. */
static int read_if_catalog(struct catalog_reader *reader, const char *path)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };
    const bool claims = path_ends_with(path, ".json") || path_ends_with(path, ".tsv");

    if (!claims && !path_ends_with(path, ".csv") && is_named_as_something_else(path))
        return 0;
    int r = file_read(path, CATALOG_MAX_BYTES, &text, reader->err);
    if (r < 0)
        return r;
    const bool must_read = claims || holds_codes(&text);
    r = catalog_read_text(reader, text.data, text.length, path);
    if (r != -ENOMSG || must_read)
        return r;
    log_warn("%s is not a catalog, so it is left out", path);
    return 0;
}

static int read_file_or_directory(struct catalog_reader *reader, const char *path)
{
    return path_has_type(path, S_IFDIR) ? catalog_visit_files(reader, path, read_if_catalog)
                                        : catalog_read_file(reader, path);
}

/* regcomp() writes repeats out, so nested ones take memory without bound, as do anchors and back-references.
 * Mapfiles only repeat single characters, a few times. */
static bool is_plain_pattern(const char *pattern)
{
    for (const char *c = pattern; (c = strpbrk(c, "*+?{")); c++) {
        const char *end = *c == '{' ? c + 1 + strspn(c + 1, "0123456789,") : c;

        if (c > pattern && (strchr("*+?}", c[-1]) || (c[-1] == ')' && *c != '?')))
            return false;
        for (const char *digit = c; digit < end; digit++) {
            if (strspn(digit, "0123456789") > 1)
                return false;
        }
    }
    return strlen(pattern) <= MAX_PATTERN_LENGTH && !strchr(pattern, '\\') &&
           strchr(pattern, '^') == strrchr(pattern, '^') && strchr(pattern, '$') == strrchr(pattern, '$');
}

/* Returns 1, 0, or -EINVAL for a pattern that is no plain regular expression. */
static int matches_cpu(const char *pattern, const struct cpu_identity *cpu)
{
    char anchored[MAX_PATTERN_LENGTH + 8], ids[2][64];
    regex_t regex;

    if (cpu->arch == CPU_ARCH_ARM64)
        return ((strtoull(pattern, NULL, 16) ^ cpu->midr) & 0xff0ffff0) == 0; /* any variant and revision */
    if (cpu->arch == CPU_ARCH_POWER) {
        (void)snprintf(ids[0], sizeof(ids[0]), "0x%08x", cpu->pvr);
        (void)snprintf(ids[1], sizeof(ids[1]), "%08x", cpu->pvr);
    } else {
        (void)snprintf(ids[0], sizeof(ids[0]), "%s-%u-%X", cpu->vendor, cpu->family, cpu->model);
        (void)snprintf(ids[1], sizeof(ids[1]), "%s-%u-%X-%X", cpu->vendor, cpu->family, cpu->model,
                       cpu->stepping);
    }
    (void)snprintf(anchored, sizeof(anchored), "^(%s)$", pattern);
    if (!is_plain_pattern(pattern) || regcomp(&regex, anchored, REG_EXTENDED | REG_ICASE | REG_NOSUB) != 0)
        return -EINVAL;
    const bool matches = regexec(&regex, ids[0], 0, NULL, 0) == 0 || regexec(&regex, ids[1], 0, NULL, 0) == 0;
    regfree(&regex);
    return matches;
}

enum column { COLUMN_CPU, COLUMN_FILE, COLUMN_TYPE, COLUMN_ROLE, N_COLUMNS };

static const char *cell(const struct table_row *row, int index)
{
    return index >= 0 && (size_t)index < row->n ? row->cells[index] : "";
}

/* Intel's word for the cores of a hybrid's PMU. One that we do not know has no row. */
static const char *role_of(const char *pmu)
{
    static const struct {
        char pmu[16], role[16];
    } roles[] = { { "cpu_core", "Core" }, { "cpu_atom", "Atom" }, { "cpu_lowpower", "LowPower_Atom" } };

    for (size_t i = 0; i < ARRAY_LEN(roles); i++) {
        if (strcmp(roles[i].pmu, pmu) == 0)
            return roles[i].role;
    }
    return NULL;
}

static bool is_for_core(const struct table_row *row, const int *columns, const char *pmu)
{
    const char *type = cell(row, columns[COLUMN_TYPE]), *role = role_of(pmu);

    return strcasecmp(type, "core") == 0 || (strcasecmp(type, "hybridcore") == 0 && role &&
                                             strcasecmp(cell(row, columns[COLUMN_ROLE]), role) == 0);
}

/* Intel keeps uncore events and metrics in files of their own. */
static bool is_supplement(const struct table_row *row, const int *columns, const char *pmu)
{
    const char *type = cell(row, columns[COLUMN_TYPE]), *role = cell(row, columns[COLUMN_ROLE]);

    if (strcasecmp(type, "metrics") == 0)
        return !*role || (role_of(pmu) && strcasecmp(role, role_of(pmu)) == 0);
    return strcasecmp(type, "uncore") == 0 || strcasecmp(type, "uncore experimental") == 0;
}

static int read_mapped(struct catalog_reader *reader, const char *directory, const char *mapfile)
{
    static const char *const titles[N_COLUMNS] = { "Family-model", "Filename", "EventType",
                                                   "Core Role Name" };
    int columns[N_COLUMNS] = { 0, 2, 3, 6 }; /* Linux's Arm and POWER files have no header */
    CLEANUP(buffer_release) struct buffer text = { 0 };
    struct table_row row;
    struct table table;
    bool has_core = false;

    reader->mapped = true;
    int r = file_read(mapfile, MAX_MAPFILE_BYTES, &text, reader->err);
    if (r < 0 || (r = table_open(&table, text.data, text.length, mapfile, reader->err)) < 0)
        return r;
    for (char *line; (line = table_next_line(&table));) {
        table_split(line, ',', &row);
        for (size_t i = 0; i < N_COLUMNS && table_find(&row, titles[COLUMN_CPU]) >= 0; i++)
            columns[i] = table_find(&row, titles[i]);
        if (!*cell(&row, columns[COLUMN_FILE]) || !*cell(&row, columns[COLUMN_TYPE]))
            return error_at(reader->err, -EINVAL, table.where,
                            "a row needs Family-model, Version, Filename and EventType, parted by commas");
        for (size_t i = 0; i < N_COLUMNS; i++) {
            if (table_check_cell(cell(&row, columns[i]), reader->err) < 0)
                return error_at(reader->err, -EINVAL, table.where, "%s", reader->err->message);
        }
        const bool is_core = !has_core && is_for_core(&row, columns, reader->target->pmu);
        if (!is_core && !is_supplement(&row, columns, reader->target->pmu))
            continue;
        r = matches_cpu(cell(&row, columns[COLUMN_CPU]), reader->target->identity);
        if (r < 0)
            return error_at(reader->err, r, table.where,
                            "'%.60s' is not a pattern of CPUs, or is past the limit: 200 characters, and no "
                            "repeat of a group or more than 9 times",
                            cell(&row, columns[COLUMN_CPU]));
        if (r == 0)
            continue;

        const char *path = catalog_join(reader, directory, cell(&row, columns[COLUMN_FILE]));
        if (!path)
            return error_oom(reader->err);
        has_core |= is_core;
        /* A copy of the tree may well hold the core's events alone. */
        if ((is_core || path_has_type(path, S_IFREG)) && (r = read_file_or_directory(reader, path)) < 0)
            return r;
    }
    if (!has_core)
        log_warn("%s has no row for this CPU, so the tree is not used", mapfile);
    return 0;
}

int catalog_read_path(struct catalog_reader *reader, const char *path)
{
    static const char *const architectures[] = { [CPU_ARCH_UNKNOWN] = "arch",
                                                 [CPU_ARCH_X86] = "x86",
                                                 [CPU_ARCH_ARM64] = "arm64",
                                                 [CPU_ARCH_POWER] = "powerpc" };
    /* The way down from Linux's pmu-events, and from one CPU's directory of Intel's. */
    const char *const steps[] = { "arch", architectures[reader->target->identity->arch], "events" };
    const char *last_name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

    if (strcmp(last_name, MAPFILE) == 0)
        path = path_beside(&reader->scratch, path, ".");
    for (size_t i = 0; path && i <= ARRAY_LEN(steps); i++) {
        const char *mapfile = catalog_join(reader, path, MAPFILE),
                   *below = i < ARRAY_LEN(steps) ? catalog_join(reader, path, steps[i]) : path;

        if (path_has_type(mapfile, S_IFREG))
            return read_mapped(reader, path, mapfile);
        if (!mapfile || !below || path_has_type(below, S_IFDIR))
            path = mapfile ? below : NULL;
    }
    return path ? read_file_or_directory(reader, path) : error_oom(reader->err);
}

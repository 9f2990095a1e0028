#include "pmustatd/serve/web_config.h"

#include <string.h>

#include "pmustatd/base/terminal.h"
#include "pmustatd/base/units.h"
#include "tls_config.h"

/* Each step doubles the time of a check, and 18 takes half of the 30 s for which a client may wait. */
enum { BCRYPT_LENGTH = 60, BCRYPT_MIN_COST = 4, BCRYPT_MAX_COST = 18 };
enum { MAX_BURST = 1000 * 1000 * 1000, MAX_INTERVAL_HOURS = 24 };

/* A block scalar ends with a newline. */
static const char *without_final_space(struct arena *arena, const char *text)
{
    size_t length = strlen(text);

    while (length > 0 && strchr(" \t\r\n", text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
}

static int read_pairs(struct arena *arena, const struct tree_node *map, const char *what,
                      int (*check)(const struct tree_pair *pair, const char *value, struct error *err),
                      struct web_pair **ret, size_t *ret_n, struct error *err)
{
    int r = tree_expect(map, what, TREE_MAP, err);

    if (r < 0)
        return r;
    *ret = ARENA_NEW(arena, struct web_pair, map->n);
    if (!*ret)
        return error_oom(err);
    FOREACH(pair, map->pairs, map->n) {
        const char *value = without_final_space(arena, pair->value->text);

        if (!value)
            return error_oom(err);
        if ((r = check(pair, value, err)) < 0)
            return r;
        (*ret)[(*ret_n)++] = (struct web_pair){ pair->key->text, value };
    }
    return 0;
}

static int check_user(const struct tree_pair *pair, const char *hash, struct error *err)
{
    static const char digits[] = "0123456789";
    static const char alphabet[] = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

    if (strchr(pair->key->text, ':'))
        return error_at(err, -EINVAL, pair->key->where, "a user's name cannot hold a colon");
    /* The value is not quoted back, since it may be a password. */
    if (strlen(hash) != BCRYPT_LENGTH || strncmp(hash, "$2", 2) != 0 || !strchr("aby", hash[2]) ||
        hash[3] != '$' || strspn(hash + 4, digits) != 2 || hash[6] != '$' ||
        hash[7 + strspn(hash + 7, alphabet)] != '\0')
        return error_at(err, -EINVAL, pair->value->where,
                        "the password of '%.60s' is not a bcrypt hash; make one with 'htpasswd -nBC 10 USER'",
                        pair->key->text);
    const long cost = strtol(hash + 4, NULL, 10);
    if (cost < BCRYPT_MIN_COST || cost > BCRYPT_MAX_COST)
        return error_at(err, -EINVAL, pair->value->where,
                        "the bcrypt cost %ld is outside the limits of %d to %d", cost, BCRYPT_MIN_COST,
                        BCRYPT_MAX_COST);
    return 0;
}

static int check_header(const struct tree_pair *pair, const char *value, struct error *err)
{
    const char *name = pair->key->text, *end = value;

    while (*end == '\t' || (*end && !control_length(end)))
        end++;
    if (!*value || *end)
        return error_at(err, -EINVAL, pair->value->where,
                        "the header '%s' must be one line of text, without control characters", name);
    if (strcmp(name, "X-Content-Type-Options") == 0 && strcasecmp(value, "nosniff") != 0)
        return error_at(err, -EINVAL, pair->value->where, "'%s' is '%.60s'; it must be nosniff", name, value);
    if (strcmp(name, "X-Frame-Options") == 0 && strcasecmp(value, "deny") != 0 &&
        strcasecmp(value, "sameorigin") != 0)
        return error_at(err, -EINVAL, pair->value->where, "'%s' is '%.60s'; it must be deny or sameorigin",
                        name, value);
    return 0;
}

/* `http2` is a wish, which clients and we settle on HTTP/1.1. */
static int read_http(struct web_config *web, const struct tree_node *node, bool *wants_http2,
                     struct error *err)
{
    static const char *const keys[] = { "http2", "headers", NULL };
    static const char *const header_names[] = {
        "Strict-Transport-Security", "X-Content-Type-Options",  "X-Frame-Options",
        "X-XSS-Protection",          "Content-Security-Policy", NULL,
    };
    const struct tree_node *http2 = tree_get(node, "http2"), *headers = tree_get(node, "headers");

    int r = tree_check_keys(node, "'http_server_config'", keys, err);
    if (r < 0 || (http2 && (r = tree_to_bool(http2, "'http2'", wants_http2, err)) < 0))
        return r;
    if (!headers || (r = tree_check_keys(headers, "'headers'", header_names, err)) < 0 ||
        (r = read_pairs(&web->arena, headers, "'headers'", check_header, &web->headers, &web->n_headers,
                        err)) < 0)
        return r;
    FOREACH(header, web->headers, web->n_headers)
        web->n_header_bytes += strlen(header->name) + strlen(header->value);
    if (web->n_header_bytes > WEB_MAX_HEADER_BYTES)
        return error_at(err, -E2BIG, headers->where, "'headers' has %zu bytes, over the limit of %d KiB",
                        web->n_header_bytes, WEB_MAX_HEADER_BYTES / 1024);
    return 0;
}

/* Go's durations, such as 1m30s or 1.5ms. A bare number is nanoseconds. Negative for anything else. */
static double parse_go_duration_ns(const char *text)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = { { "ns", 1 },   { "us", 1e3 }, { "\u00b5s", 1e3 }, { "\u03bcs", 1e3 },
                  { "ms", 1e6 }, { "s", 1e9 },  { "m", 60e9 },      { "h", 3600e9 } };
    double total_ns = 0;

    if (*text && text[strspn(text, "0123456789")] == '\0')
        return strtod(text, NULL);
    do {
        char *unit = NULL;
        const double number = strtod(text, &unit);
        size_t i = 0;

        while (i < ARRAY_LEN(units) && strncmp(unit, units[i].name, strlen(units[i].name)) != 0)
            i++;
        if (unit == text || unit != text + strspn(text, "0123456789.") || i == ARRAY_LEN(units))
            return -1;
        total_ns += number * units[i].ns;
        text = unit + strlen(units[i].name);
    } while (*text);
    return total_ns;
}

static int read_rate_limit(const struct tree_node *node, const struct web_sources *sources,
                           struct rate_limit *limit, struct error *err)
{
    static const char *const keys[] = { "interval", "burst", NULL };
    const struct tree_node *interval = tree_get(node, "interval"), *burst = tree_get(node, "burst");

    int r = tree_check_keys(node, "'rate_limit'", keys, err);
    if (r < 0 || (burst && (r = tree_to_unsigned(burst, "'burst'", 0, MAX_BURST, &limit->burst, err)) < 0) ||
        !interval)
        return r;
    const double interval_ns = parse_go_duration_ns(interval->text);
    if (interval_ns < 0 || interval_ns > MAX_INTERVAL_HOURS * 3600.0 * NS_PER_SEC)
        return error_at(err, -EINVAL, interval->where,
                        "'interval' is '%.60s'; write it like 100ms or 1m30s, up to %dh", interval->text,
                        MAX_INTERVAL_HOURS);
    limit->interval_ns = (uint64_t)interval_ns;
    if (limit->interval_ns > 0 && limit->burst == 0)
        web_sources_warn(sources, node->where, "with a 'burst' of 0, every request is refused");
    return 0;
}

static int read_root(struct web_config *web, const struct tree_node *root, struct web_sources *sources,
                     struct error *err)
{
    static const char *const keys[] = { "tls_server_config", "http_server_config", "basic_auth_users",
                                        "rate_limit", NULL };
    const struct tree_node *tls = tree_get(root, keys[0]), *http = tree_get(root, keys[1]),
                           *users = tree_get(root, keys[2]), *rate = tree_get(root, keys[3]);
    bool http2 = true;

    int r = tree_check_keys(root, "the web config", keys, err);
    if (r < 0 || (http && (r = read_http(web, http, &http2, err)) < 0) ||
        (tls && (r = tls_config_read(tls, sources, http2, web, err)) < 0) ||
        (rate && (r = read_rate_limit(rate, sources, &web->rate_limit, err)) < 0))
        return r;
    return users ? read_pairs(&web->arena, users, "'basic_auth_users'", check_user, &web->users,
                              &web->n_users, err)
                 : 0;
}

static int build(const char *path, const struct buffer *replay, struct web_config **ret, struct error *err)
{
    CLEANUP(web_config_freep) struct web_config *web = calloc(1, sizeof(*web));
    CLEANUP(buffer_release) struct buffer text = { 0 };
    const struct tree_node *root = NULL;

    if (!web)
        return error_oom(err);
    web->n_references = 1;
    web->path = arena_strdup(&web->arena, path);
    if (!web->path)
        return error_oom(err);

    struct web_sources sources = { .record = replay ? NULL : &web->sources, .replay = replay };
    int r = web_sources_read(&sources, path, TREE_MAX_BYTES, &text, err);
    if (r < 0 || (r = tree_parse(&web->arena, buffer_text(&text), text.length, web->path, &root, err)) < 0 ||
        (r = read_root(web, root, &sources, err)) < 0)
        return r;
    *ret = TAKE_PTR(web);
    return 0;
}

int web_config_load(const char *path, struct web_config **ret, struct error *err)
{
    return build(path, NULL, ret, err);
}

int web_config_rebuild(const struct buffer *sources, struct web_config **ret, struct error *err)
{
    return build("the web config", sources, ret, err);
}

void web_config_free(struct web_config *web)
{
    if (!web || --web->n_references > 0)
        return;
    tls_config_release(&web->tls);
    buffer_release(&web->sources);
    arena_release(&web->arena);
    free(web);
}

static const char *change_for_a_restart(const struct web_config *running, const struct web_config *next)
{
    const struct web_tls *before = &running->tls, *after = &next->tls;

    if (!before->credentials != !after->credentials)
        return after->credentials ? "turning TLS on" : "turning TLS off";
    if (running->n_users > 0 && next->n_users == 0)
        return "removing all of 'basic_auth_users'";
    if (before->client_certificate == GNUTLS_CERT_REQUIRE && after->client_certificate != GNUTLS_CERT_REQUIRE)
        return "no longer requiring client certificates";
    if (before->verifies_clients && !after->verifies_clients)
        return "no longer verifying client certificates";
    if (before->n_allowed_names > 0 && after->n_allowed_names == 0)
        return "removing all of 'client_allowed_sans'";
    return NULL;
}

int web_config_check_change(const struct web_config *running, const struct web_config *next,
                            struct error *err)
{
    const char *change = change_for_a_restart(running, next);

    if (!change)
        return 0;
    return error_at(err, -EINVAL, (struct location){ .file = next->path },
                    "%s takes a restart and not a reload", change);
}

#include "pmustatd/serve/web_config.h"

#include <string.h>

#include "pmustatd/base/log.h"
#include "pmustatd/base/terminal.h"
#include "pmustatd/base/units.h"
#include "tls_config.h"
#include "tls_library.h"

/* Each step doubles the time of a check, and 18 takes half of the 30 s for which a client may wait. */
enum { BCRYPT_LENGTH = 60, BCRYPT_MIN_COST = 4, BCRYPT_MAX_COST = 18 };
enum { MAX_BURST = 1000 * 1000 * 1000, MAX_INTERVAL_HOURS = 24 };

/* A block scalar ends with a newline. Blank text keeps one character, since a header cannot be empty. */
static char *without_final_space(struct arena *arena, const char *text)
{
    size_t length = strlen(text);

    while (length > 1 && strchr(" \t\r\n", text[length - 1]))
        length--;
    return arena_strndup(arena, text, length);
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

static int read_users(struct web_config *web, const struct tree_node *map, struct error *err)
{
    int r = tree_expect(map, "'basic_auth_users'", TREE_MAP, err);

    if (r < 0)
        return r;
    if (!(web->users = ARENA_NEW(&web->arena, struct web_pair, map->n)))
        return error_oom(err);
    FOREACH(pair, map->pairs, map->n) {
        const char *hash = without_final_space(&web->arena, pair->value->text);

        if ((r = hash ? check_user(pair, hash, err) : error_oom(err)) < 0)
            return r;
        web->users[web->n_users++] = (struct web_pair){ pair->key->text, hash };
    }
    return 0;
}

/* RFC 9110, 5.5, forbids them, and a client may print them on a terminal. Returns whether there were any. */
static bool blank_control_characters(char *text)
{
    bool found = false;

    for (; *text; text++) {
        const size_t length = *text == '\t' ? 0 : control_length(text);

        memset(text, ' ', length);
        found |= length > 0;
    }
    return found;
}

/* NULL if the toolkit takes the value, in some letter case. */
static const char *values_obeyed_instead(const char *name, const char *value)
{
    if (strcmp(name, "X-Content-Type-Options") == 0 && strcasecmp(value, "nosniff") != 0)
        return "nosniff";
    if (strcmp(name, "X-Frame-Options") == 0 && strcasecmp(value, "deny") != 0 &&
        strcasecmp(value, "sameorigin") != 0)
        return "deny or sameorigin";
    return NULL;
}

static int add_header(struct web_config *web, const struct tree_pair *pair, const struct web_sources *sources,
                      struct error *err)
{
    const struct location where = pair->value->where;
    const char *name = pair->key->text;
    char *value = without_final_space(&web->arena, pair->value->text);
    int r = 0;

    if (!value)
        return error_oom(err);
    if (!*value || strpbrk(value, "\r\n"))
        return error_at(err, -EINVAL, where, "the header '%s' must be one line of text", name);
    if (blank_control_characters(value))
        r = error_at(err, -EINVAL, where, "the header '%s' must be text without control characters", name);
    else if (values_obeyed_instead(name, value))
        r = error_at(err, -EINVAL, where, "'%s' is '%.60s'; it must be %s", name, value,
                     values_obeyed_instead(name, value));
    web->headers[web->n_headers++] = (struct web_pair){ name, value };
    web->n_header_bytes += strlen(name) + strlen(value);
    /* Neither fault opens anything up, so neither is worth a host without metrics. */
    if (r < 0 && !sources->is_strict && !sources->replay)
        log_warn("%s", err->message);
    return sources->is_strict ? r : 0;
}

/* `http2` is a wish, which clients and we settle on HTTP/1.1. */
static int read_http(struct web_config *web, const struct tree_node *node, const struct web_sources *sources,
                     bool *wants_http2, struct error *err)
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
    if (!headers || (r = tree_check_keys(headers, "'headers'", header_names, err)) < 0)
        return r;
    if (!(web->headers = ARENA_NEW(&web->arena, struct web_pair, headers->n)))
        return error_oom(err);
    FOREACH(pair, headers->pairs, headers->n) {
        if ((r = add_header(web, pair, sources, err)) < 0)
            return r;
    }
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
    if (r < 0 || (http && (r = read_http(web, http, sources, &http2, err)) < 0) ||
        (tls && (r = tls_config_read(tls, sources, http2, web, err)) < 0) ||
        (rate && (r = read_rate_limit(rate, sources, &web->rate_limit, err)) < 0))
        return r;
    return users ? read_users(web, users, err) : 0;
}

static int build(const char *path, struct web_sources sources, struct web_config **ret, struct error *err)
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

    sources.record = sources.replay ? NULL : &web->sources;
    int r = tls_library_start(err);
    if (r < 0 || (r = web_sources_read(&sources, path, TREE_MAX_BYTES, &text, err)) < 0 ||
        (r = tree_parse(&web->arena, buffer_text(&text), text.length, web->path, &root, err)) < 0 ||
        (r = read_root(web, root, &sources, err)) < 0)
        return r;
    *ret = TAKE_PTR(web);
    return 0;
}

int web_config_load(const char *path, struct web_config **ret, struct error *err)
{
    return build(path, (struct web_sources){ 0 }, ret, err);
}

int web_config_check(const char *path, struct error *err)
{
    CLEANUP(web_config_freep) struct web_config *web = NULL;

    return build(path, (struct web_sources){ .is_strict = true }, &web, err);
}

int web_config_rebuild(const struct buffer *sources, struct web_config **ret, struct error *err)
{
    return build("the web config", (struct web_sources){ .replay = sources }, ret, err);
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

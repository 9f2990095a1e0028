#include "pmustatd/serve/web_config.h"

#include <string.h>

#include "pmustatd/base/file.h"
#include "tls.h"

/* Each step doubles the time of a check, and 16 takes seconds. */
enum { BCRYPT_LENGTH = 60, BCRYPT_MIN_COST = 4, BCRYPT_MAX_COST = 16 };

static int read_pairs(struct arena *arena, const struct tree_node *map, const char *what,
                      int (*check)(const struct tree_pair *pair, struct error *err), struct web_pair **ret,
                      size_t *ret_n, struct error *err)
{
    int r = tree_expect(map, what, TREE_MAP, err);

    if (r < 0)
        return r;
    *ret = ARENA_NEW(arena, struct web_pair, map->n);
    if (!*ret)
        return error_oom(err);
    FOREACH(pair, map->pairs, map->n) {
        if ((r = check(pair, err)) < 0)
            return r;
        (*ret)[(*ret_n)++] = (struct web_pair){ pair->key->text, pair->value->text };
    }
    return 0;
}

static int check_user(const struct tree_pair *pair, struct error *err)
{
    static const char digits[] = "0123456789";
    static const char alphabet[] = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
    const char *hash = pair->value->text;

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

static int check_header(const struct tree_pair *pair, struct error *err)
{
    const char *value = pair->value->text;

    if (!*value || strpbrk(value, "\r\n"))
        return error_at(err, -EINVAL, pair->value->where, "the header '%s' must be one line of text",
                        pair->key->text);
    return 0;
}

static int read_http(struct web_config *web, const struct tree_node *node, struct error *err)
{
    static const char *const keys[] = { "http2", "headers", NULL };
    static const char *const header_names[] = {
        "Strict-Transport-Security", "X-Content-Type-Options",  "X-Frame-Options",
        "X-XSS-Protection",          "Content-Security-Policy", NULL,
    };
    const struct tree_node *http2 = tree_get(node, "http2"), *headers = tree_get(node, "headers");
    bool wants_http2 = false;

    int r = tree_check_keys(node, "'http_server_config'", keys, err);
    if (r < 0 || (http2 && (r = tree_to_bool(http2, "'http2'", &wants_http2, err)) < 0))
        return r;
    if (http2 && wants_http2)
        return error_at(err, -EINVAL, http2->where,
                        "HTTP/2 is not supported; set 'http2: false', or remove it");
    if (!headers || (r = tree_check_keys(headers, "'headers'", header_names, err)) < 0)
        return r;
    return read_pairs(&web->arena, headers, "'headers'", check_header, &web->headers, &web->n_headers, err);
}

static int read_root(struct web_config *web, const struct tree_node *root, struct error *err)
{
    static const char *const keys[] = { "tls_server_config", "http_server_config", "basic_auth_users", NULL };
    const struct tree_node *tls = tree_get(root, keys[0]), *http = tree_get(root, keys[1]),
                           *users = tree_get(root, keys[2]);

    int r = tree_check_keys(root, "the web config", keys, err);
    if (r < 0 || (tls && (r = tls_read(tls, &web->tls, err)) < 0) ||
        (http && (r = read_http(web, http, err)) < 0))
        return r;
    return users ? read_pairs(&web->arena, users, "'basic_auth_users'", check_user, &web->users,
                              &web->n_users, err)
                 : 0;
}

int web_config_load(const char *path, struct web_config **ret, struct error *err)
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
    int r = file_read(path, TREE_MAX_BYTES, &text, err);
    if (r < 0 || (r = tree_parse(&web->arena, buffer_text(&text), text.length, web->path, &root, err)) < 0 ||
        (r = read_root(web, root, err)) < 0)
        return r;
    *ret = TAKE_PTR(web);
    return 0;
}

void web_config_free(struct web_config *web)
{
    if (!web || --web->n_references > 0)
        return;
    tls_release(&web->tls);
    arena_release(&web->arena);
    free(web);
}

#include "tls_priorities.h"

#include <stdio.h>
#include <string.h>

enum { MAX_CHOICES = 64 };
enum tls_version { TLS12, TLS13 };

/* By the end of a suite's name, in order of preference. All have forward secrecy. */
static const struct {
    const char *suffix, *priority;
} ciphers[] = {
    { "AES_128_GCM_SHA256", ":+AES-128-GCM" },
    { "AES_256_GCM_SHA384", ":+AES-256-GCM" },
    { "CHACHA20_POLY1305_SHA256", ":+CHACHA20-POLY1305" },
    { "AES_128_CBC_SHA", ":+AES-128-CBC:+SHA1" },
    { "AES_256_CBC_SHA", ":+AES-256-CBC:+SHA1" },
};
enum { N_DEFAULT_CIPHERS = 3 }; /* which are also those of TLS 1.3 */

enum suite_kind { SUITE_ECDSA, SUITE_RSA, SUITE_TLS13, N_SUITE_KINDS };
static const char *const suite_prefixes[] = { "TLS_ECDHE_ECDSA_WITH_", "TLS_ECDHE_RSA_WITH_", "TLS_" };

static bool find_suite(const char *name, enum suite_kind *ret_kind, size_t *ret_cipher)
{
    for (enum suite_kind kind = 0; kind < N_SUITE_KINDS; kind++) {
        const size_t length = strlen(suite_prefixes[kind]);

        if (strncmp(name, suite_prefixes[kind], length) != 0)
            continue;
        for (size_t i = 0; i < (kind == SUITE_TLS13 ? N_DEFAULT_CIPHERS : ARRAY_LEN(ciphers)); i++) {
            if (strcmp(name + length, ciphers[i].suffix) == 0) {
                *ret_kind = kind;
                *ret_cipher = i;
                return true;
            }
        }
    }
    return false;
}

/* An empty list stands for the defaults, and is given as NULL. */
static int find_list(const struct tree_node *map, const char *key, const struct tree_node **ret,
                     struct error *err)
{
    const struct tree_node *list = tree_get(map, key);
    char what[32];

    (void)snprintf(what, sizeof(what), "'%s'", key);
    int r = list ? tree_expect(list, what, TREE_LIST, err) : 0;
    if (r < 0)
        return r;
    if (list && list->n > MAX_CHOICES)
        return error_at(err, -E2BIG, list->where, "%s has more than the limit of %d entries", what,
                        MAX_CHOICES);
    *ret = list && list->n > 0 ? list : NULL;
    return 0;
}

/* GnuTLS offers each cipher with each key exchange. The certificate's key leaves one exchange, so listing the
 * ciphers of its suites gives exactly those suites. */
static int add_suites(const struct tree_node *list, enum suite_kind usable, bool http2, struct buffer *out,
                      struct error *err)
{
    bool suits_http2 = false;

    for (size_t i = 0; i < list->n; i++) {
        enum suite_kind kind = 0;
        size_t cipher = 0;

        if (!find_suite(list->items[i]->text, &kind, &cipher))
            return error_at(err, -EINVAL, list->items[i]->where,
                            "'%.100s' is not a cipher suite with forward secrecy that we know; write it like "
                            "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
                            list->items[i]->text);
        if (kind == usable)
            buffer_add(out, ciphers[cipher].priority);
        suits_http2 |= kind != SUITE_TLS13 && cipher == 0;
    }
    /* RFC 9113, 9.2.2. The toolkit refuses this, and one file often serves all of a host's exporters. */
    if (http2 && !suits_http2)
        return error_at(err, -EINVAL, list->where,
                        "HTTP/2 demands TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256 or "
                        "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256; add one, or set 'http2: false'");
    return 0;
}

static int add_curves(const struct tree_node *map, struct buffer *out, struct error *err)
{
    static const char *const names[] = { "X25519", "CurveP256", "CurveP384", "CurveP521", NULL };
    static const char *const groups[] = { "X25519", "SECP256R1", "SECP384R1", "SECP521R1" };
    const struct tree_node *list = NULL;

    int r = find_list(map, "curve_preferences", &list, err);
    for (unsigned i = 0; r >= 0 && i < (list ? list->n : ARRAY_LEN(groups)); i++) {
        unsigned curve = i;

        if (!list || (r = tree_to_choice(list->items[i], "a curve", names, &curve, err)) >= 0)
            buffer_printf(out, ":+GROUP-%s", groups[curve]);
    }
    return r;
}

static int read_version(const struct tree_node *map, const char *key, const char *what, unsigned *version,
                        struct error *err)
{
    static const char *const names[] = { "TLS12", "TLS13", NULL };
    const struct tree_node *node = tree_get(map, key);

    if (!node || (node->kind == TREE_SCALAR && !*node->text))
        return 0;
    return tree_to_choice(node, what, names, version, err);
}

static int compile(const struct buffer *common, const struct buffer *suites, gnutls_priority_t *ret,
                   struct error *err)
{
    CLEANUP(buffer_release) struct buffer text = { 0 };

    buffer_printf(&text, "%s%s", buffer_text(common), buffer_text(suites));
    if (common->failed || suites->failed || text.failed)
        return error_oom(err);
    int r = gnutls_priority_init(ret, text.data, NULL);
    return r < 0 ? error_set(err, -EINVAL, "cannot set up TLS: %s", gnutls_strerror(r)) : 0;
}

int tls_priorities_read(const struct tree_node *node, gnutls_pk_algorithm_t key, bool http2,
                        struct web_tls *tls, struct error *err)
{
    CLEANUP(buffer_release) struct buffer common = { 0 };
    CLEANUP(buffer_release) struct buffer defaults = { 0 };
    CLEANUP(buffer_release) struct buffer chosen = { 0 };
    const struct tree_node *order = tree_get(node, "prefer_server_cipher_suites"), *suites = NULL;
    const bool rsa = key == GNUTLS_PK_RSA || key == GNUTLS_PK_RSA_PSS;
    unsigned lowest = TLS12, highest = TLS13;
    bool our_order = true;
    int r = 0;

    if ((r = read_version(node, "min_version", "'min_version'", &lowest, err)) < 0 ||
        (r = read_version(node, "max_version", "'max_version'", &highest, err)) < 0 ||
        (order && (r = tree_to_bool(order, "'prefer_server_cipher_suites'", &our_order, err)) < 0) ||
        (r = find_list(node, "cipher_suites", &suites, err)) < 0 ||
        (suites &&
         (r = add_suites(suites, rsa ? SUITE_RSA : SUITE_ECDSA, http2 && lowest == TLS12, &chosen, err)) < 0))
        return r;
    if (lowest > highest)
        return error_at(err, -EINVAL, node->where, "'min_version' is above 'max_version'");
    if (suites && chosen.length == 0 && highest == TLS12)
        return error_at(err, -EINVAL, suites->where, "no suite fits the certificate's key; add a %s one",
                        rsa ? "TLS_ECDHE_RSA" : "TLS_ECDHE_ECDSA");

    /* Like the toolkit, we sign whatever the certificate's keyUsage says. Whether to mind is the client's
     * business. The keyword only lifts that check. */
    buffer_printf(&common,
                  "NORMAL:%%DEBUG_ALLOW_KEY_USAGE_VIOLATIONS%s:-VERS-ALL%s%s:-KX-ALL:+ECDHE-ECDSA:+ECDHE-RSA"
                  ":-SIGN-RSA-SHA1:-SIGN-ECDSA-SHA1:-MAC-ALL:+AEAD:-CIPHER-ALL:-GROUP-ALL",
                  our_order ? ":%SERVER_PRECEDENCE" : "", highest == TLS13 ? ":+VERS-TLS1.3" : "",
                  lowest == TLS12 ? ":+VERS-TLS1.2" : "");
    for (size_t i = 0; i < N_DEFAULT_CIPHERS; i++)
        buffer_add(&defaults, ciphers[i].priority);
    if ((r = add_curves(node, &common, err)) < 0 ||
        (r = compile(&common, &defaults, &tls->priorities, err)) < 0)
        return r;
    if (lowest > TLS12 || (suites && chosen.length == 0))
        return 0;
    return compile(&common, suites ? &chosen : &defaults, &tls->tls12_priorities, err);
}

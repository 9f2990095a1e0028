#include "pmustatd/event/spec.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_.-" DIGITS

enum { LEVELS = EXCLUDE_USER | EXCLUDE_KERNEL | EXCLUDE_HV, SIDES = EXCLUDE_HOST | EXCLUDE_GUEST };

struct parser {
    struct spec *spec;
    const struct spec_names *names;
    bool lone_capital_i;
    uint32_t wanted, unwanted; /* levels and sides, each as its EXCLUDE_* bit */
    struct error *err;
};

int parse_number(const char *text, uint64_t *ret)
{
    bool hex = strncasecmp(text, "0x", 2) == 0;
    const char *digits = hex ? text + 2 : text;

    if (!*digits || digits[strspn(digits, hex ? DIGITS "abcdefABCDEF" : DIGITS)])
        return -EINVAL;
    errno = 0;
    uint64_t value = strtoull(digits, NULL, hex ? 16 : 10);
    if (errno == ERANGE)
        return -ERANGE;
    *ret = value;
    return 0;
}

static bool is_name(const char *text)
{
    return *text && !text[strspn(text, NAME_CHARACTERS)];
}

bool spec_is_pattern(const char *text)
{
    return strpbrk(text, "*?[") != NULL;
}

static bool is_name_or_pattern(const char *text)
{
    return *text && !text[strspn(text, NAME_CHARACTERS "*?[]")];
}

bool spec_has_term(const struct spec *spec, const char *key)
{
    for (size_t i = 0; i < spec->n_terms; i++) {
        if (strcasecmp(spec->terms[i].key, key) == 0)
            return true;
    }
    return false;
}

/* The first of `separators` outside quotes, or the end of the text. */
static char *find_separator(char *text, const char *separators)
{
    for (char quote = '\0'; *text; text++) {
        if (*text == quote)
            quote = '\0';
        else if (!quote && (*text == '\'' || *text == '"'))
            quote = *text;
        else if (!quote && strchr(separators, *text))
            break;
    }
    return text;
}

/* Cuts off the next piece of *rest, which becomes NULL after the last. */
static char *take_piece(char **rest, const char *separators)
{
    char *piece = *rest, *end = find_separator(piece, separators);

    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return trim(piece);
}

static int set_label(struct parser *parser, char *value)
{
    size_t length = value ? strlen(value) : 0;

    if (length > 0 && strchr("'\"", value[0])) {
        if (length < 2 || strchr(value + 1, value[0]) != &value[length - 1])
            return error_set(parser->err, -EINVAL, "the quotes of name= do not match");
        value++;
        length -= 2;
        value[length] = '\0';
    }
    if (length == 0 || length >= EVENT_NAME_MAX)
        return error_set(parser->err, -EINVAL, "name= needs from 1 to %d characters", EVENT_NAME_MAX - 1);
    if (parser->spec->label)
        return error_set(parser->err, -EINVAL, "name= is given twice");
    parser->spec->label = value;
    return 0;
}

static int add_term(struct parser *parser, const char *key, char *value)
{
    struct spec *spec = parser->spec;

    if (strcasecmp(key, "name") == 0)
        return set_label(parser, value);
    if (!is_name(key))
        return error_set(parser->err, -EINVAL, "'%s' is not a term; write it like umask=0x1", key);
    if (value && !*value)
        return error_set(parser->err, -EINVAL, "%s= needs a value", key);
    if (spec_has_term(spec, key))
        return error_set(parser->err, -EINVAL, "%s is given twice", key);
    if (spec->n_terms == SPEC_MAX_TERMS)
        return error_set(parser->err, -EINVAL, "it has more than the limit of %d terms", SPEC_MAX_TERMS);
    spec->terms[spec->n_terms++] = (struct term){ key, value };
    return 0;
}

static int parse_terms(struct parser *parser, char *text)
{
    for (char *rest = *trim(text) ? text : NULL; rest;) {
        char *value = take_piece(&rest, ",");
        const char *key = take_piece(&value, "=");

        if (!*key && !value)
            return error_set(parser->err, -EINVAL, "a term is empty; remove the extra comma");
        int r = add_term(parser, key, value ? trim(value) : NULL);
        if (r < 0)
            return r;
    }
    return 0;
}

/* perf's letters. Those from p on change no count: they are about samples, about how perf shares the
 * counters, or (I) about idle time, which the kernel leaves out only from samples. */
static bool are_modifiers(const char *letters)
{
    return !letters[strspn(letters, "uUkKhHgGdDpPSWbeI")];
}

static bool apply_modifiers(struct parser *parser, const char *letters)
{
    if (!are_modifiers(letters))
        return false;
    parser->wanted |= (strpbrk(letters, "uU") ? EXCLUDE_USER : 0) |
                      (strpbrk(letters, "kK") ? EXCLUDE_KERNEL : 0) |
                      (strchr(letters, 'h') ? EXCLUDE_HV : 0) | (strchr(letters, 'H') ? EXCLUDE_HOST : 0) |
                      (strpbrk(letters, "gG") ? EXCLUDE_GUEST : 0);
    parser->spec->always |= strpbrk(letters, "dD") != NULL;
    return true;
}

/* The levels as FreeBSD, Intel and libpfm name them. 0 if `word` is none. */
static uint32_t level_named(const char *word)
{
    static const struct {
        char word[6];
        uint32_t level;
    } levels[] = {
        { "usr", EXCLUDE_USER },   { "user", EXCLUDE_USER }, { "u", EXCLUDE_USER }, { "os", EXCLUDE_KERNEL },
        { "sup", EXCLUDE_KERNEL }, { "k", EXCLUDE_KERNEL },  { "h", EXCLUDE_HV },
    };

    for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
        if (strcasecmp(levels[i].word, word) == 0)
            return levels[i].level;
    }
    return 0;
}

/* perf's name for a field that a qualifier sets. NULL if `word` is none. */
static const char *field_named(const char *word, size_t length)
{
    static const struct {
        char word[12], field[12];
    } fields[] = {
        { "c", "cmask" },
        { "cmask", "cmask" },
        { "i", "inv" },
        { "inv", "inv" },
        { "e", "edge" },
        { "edge", "edge" },
        { "t", "any" },
        { "any", "any" },
        { "amt", "any" },
        { "anythread", "any" },
        { "eq", "eq" },
        { "u", "umask" },
        { "intx", "in_tx" },
        { "intxcp", "in_tx_cp" },
        { "ldlat", "ldlat" },
        { "rsp", "offcore_rsp" },
        { "ocr_msr_val", "offcore_rsp" },
    };

    for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
        if (strlen(fields[i].word) == length && strncasecmp(fields[i].word, word, length) == 0)
            return fields[i].field;
    }
    return NULL;
}

/* libpfm's attributes for what perf writes as G, H, D and e. */
static bool is_switch(const char *word)
{
    return strcasecmp(word, "mg") == 0 || strcasecmp(word, "g") == 0 || strcasecmp(word, "mh") == 0 ||
           strcasecmp(word, "pinned") == 0 || strcasecmp(word, "excl") == 0;
}

static int set_switch(struct parser *parser, const char *key, bool on)
{
    uint32_t *choice = on ? &parser->wanted : &parser->unwanted;

    *choice |= level_named(key);
    /* AMD's g means "guests only", so g=0 leaves nothing out. */
    if (strcasecmp(key, "mg") == 0 || (strcasecmp(key, "g") == 0 && on))
        *choice |= EXCLUDE_GUEST;
    if (strcasecmp(key, "mh") == 0)
        *choice |= EXCLUDE_HOST;
    parser->spec->always |= on && strcasecmp(key, "pinned") == 0;
    return 0;
}

static bool is_flag(const char *field)
{
    return strcmp(field, "inv") == 0 || strcmp(field, "edge") == 0 || strcmp(field, "any") == 0 ||
           strncmp(field, "in_tx", strlen("in_tx")) == 0;
}

static int parse_assignment(struct parser *parser, const char *key, char *value)
{
    const char *field = field_named(key, strlen(key));
    const bool is_boolean = level_named(key) || is_switch(key);

    /* libpfm also takes y, t, n and f. */
    if ((is_boolean || (field && is_flag(field))) && *value && !value[1] && strchr("yYtTnNfF", *value))
        *value = strchr("yYtT", *value) ? '1' : '0';
    if (!is_boolean)
        return add_term(parser, field ? field : key, value);
    if (strcmp(value, "0") != 0 && strcmp(value, "1") != 0)
        return error_set(parser->err, -EINVAL, "%s= takes 0 or 1, not '%s'", key, value);
    return set_switch(parser, key, *value == '1');
}

bool spec_is_qualifier(const char *word)
{
    const size_t n_letters = strcspn(word, DIGITS);
    uint64_t number = 0;

    return word[strcspn(word, "=/:")] == '=' || level_named(word) ||
           (field_named(word, n_letters) &&
            (!word[n_letters] || parse_number(word + n_letters, &number) == 0));
}

static int add_to_tail(struct spec *spec, const char *word)
{
    const size_t length = strlen(spec->tail_storage);

    (void)snprintf(spec->tail_storage + length, sizeof(spec->tail_storage) - length, "%s%s",
                   length ? "." : "", word);
    spec->tail = spec->tail_storage;
    return 0;
}

static bool is_mask(const struct parser *parser, const char *word)
{
    /* No vendor has masks of these names, and asking would bring every CPU's names into memory. */
    return parser->names && word[strspn(word, "ukh")] && is_name(word) &&
           parser->names->is_mask(parser->spec->head, word, parser->names->context);
}

/* These two letters are perf's modifiers and libpfm's fields. The rest of the spec decides. */
static bool defer_letter(struct parser *parser, const char *word)
{
    parser->spec->lone_e |= strcmp(word, "e") == 0;
    parser->lone_capital_i |= strcmp(word, "I") == 0;
    return strcmp(word, "e") == 0 || strcmp(word, "I") == 0;
}

/* perf has no :c=N, and inverting needs one. */
static int settle_letters(struct parser *parser)
{
    struct spec *spec = parser->spec;

    if (!spec_has_term(spec, "cmask") && !spec_has_term(spec, "inv"))
        return 0;
    int r = spec->lone_e ? add_term(parser, "edge", NULL) : 0;
    spec->lone_e = false;
    return r == 0 && parser->lone_capital_i ? add_term(parser, "inv", NULL) : r;
}

static int parse_qualifier(struct parser *parser, char *word, bool after_colon)
{
    struct spec *spec = parser->spec;
    const size_t n_letters = strcspn(word, DIGITS);
    const char *field = field_named(word, n_letters);
    uint64_t number = 0;

    if (!*word)
        return error_set(parser->err, -EINVAL, "nothing follows a %s", after_colon ? "colon" : "comma");
    if (strchr(word, '=')) {
        const char *key = take_piece(&word, "=");
        return word ? parse_assignment(parser, key, trim(word)) : add_term(parser, key, NULL);
    }
    if (after_colon && (field || level_named(word) || are_modifiers(word) || is_switch(word)) &&
        is_mask(parser, word))
        return add_to_tail(spec, word);
    if (after_colon && (defer_letter(parser, word) || apply_modifiers(parser, word)))
        return 0;
    if (level_named(word) || (after_colon && is_switch(word)))
        return set_switch(parser, word, true);
    if (field && parse_number(word + n_letters, &number) != -EINVAL) /* Intel's c2, e1 and u0x3 */
        return add_term(parser, field, word + n_letters);
    /* After a colon, ANY is a unit mask, as in INST_RETIRED:ANY. */
    if (field && !word[n_letters] &&
        !(after_colon && !strchr(spec->head, '.') && strcasecmp(word, "any") == 0))
        return add_term(parser, field, NULL);
    /* Intel's marks on TOPDOWN.SLOTS. */
    if (after_colon && (strcasecmp(word, "perf_metrics") == 0 || strcasecmp(word, "percore") == 0))
        return 0;
    if (!after_colon || !is_name_or_pattern(word))
        return error_set(parser->err, -EINVAL,
                         "'%s' is not a qualifier; there are cmask=N, inv, edge, any, os, usr and rsp=. "
                         "Give each event on its own",
                         word);
    return add_to_tail(spec, word);
}

static int parse_qualifiers(struct parser *parser, char *rest, char separator)
{
    while (rest) {
        char next = *find_separator(rest, ":,");
        int r = parse_qualifier(parser, take_piece(&rest, ":,"), separator == ':');
        if (r < 0)
            return r;
        /* FreeBSD knows no third level, so its two together mean everything. */
        if (separator == ',' && (parser->wanted & LEVELS) == (EXCLUDE_USER | EXCLUDE_KERNEL))
            parser->wanted |= EXCLUDE_HV;
        separator = next;
    }
    return settle_letters(parser);
}

static int parse_slashes(struct parser *parser, char *rest)
{
    char *terms = take_piece(&rest, "/");

    parser->spec->has_slashes = true;
    if (!rest)
        return error_set(parser->err, -EINVAL,
                         "the closing / or a quote is missing; write it like cpu/event=0x3c,umask=0/, "
                         "and quote it inside a YAML [list]");
    rest = trim(rest);
    if (!apply_modifiers(parser, *rest == ':' ? rest + 1 : rest))
        return error_set(parser->err, -EINVAL, "'%s' are not modifiers; there are u, k, h, G, H and D", rest);
    return parse_terms(parser, terms);
}

static int start(const char *text, struct spec *spec, struct error *err)
{
    memset(spec, 0, sizeof(*spec));
    if (strlen(text) > SPEC_MAX)
        return error_set(err, -EINVAL, "it is longer than the limit of %d characters", SPEC_MAX);
    memcpy(spec->storage, text, strlen(text));
    return 0;
}

int spec_parse_terms(const char *text, struct spec *ret, struct error *err)
{
    int r = start(text, ret, err);

    return r < 0 ? r : parse_terms(&(struct parser){ .spec = ret, .err = err }, ret->storage);
}

/* The end of the longest start of `text` that is a catalog's name and no ordinary one, or NULL. */
static char *end_of_odd_name(const struct spec_names *names, char *text)
{
    const char *plain_end = text + strspn(text, NAME_CHARACTERS);

    for (char *end = text + strlen(text); names && end > plain_end; end--) {
        const char separator = *end;

        if (!strchr("/:,", separator))
            continue;
        *end = '\0';
        const bool found = names->is_odd_name(text, names->context);
        *end = separator;
        if (found)
            return end;
    }
    return NULL;
}

/* Leaves in *rest what follows the head, and in *ret_separator what parts the two. */
static int take_head(struct parser *parser, char **rest, char *ret_separator)
{
    struct spec *spec = parser->spec;
    char *text = trim(*rest), *colons = text + strspn(text, NAME_CHARACTERS);

    if (colons > text && strncmp(colons, "::", 2) == 0) {
        spec->prefix = text;
        *colons = '\0';
        text = colons + 2;
    }
    char *odd_end = end_of_odd_name(parser->names, text),
         *end = odd_end ? odd_end : find_separator(text, "/:,");
    *ret_separator = *end;
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    spec->head = trim(text);
    if (spec->head[0] == '{')
        return error_set(parser->err, -EINVAL, "only one event can stand here, and {...} is a group of them");
    if (!odd_end && !is_name_or_pattern(spec->head))
        return error_set(parser->err, -EINVAL,
                         "it must start with a name of letters, digits, '_', '.' and '-'");
    return 0;
}

int spec_parse(const char *text, const struct spec_names *names, struct spec *ret, struct error *err)
{
    struct parser parser = { .spec = ret, .names = names, .err = err };
    char *rest = ret->storage, separator = 0;

    int r = start(text, ret, err);
    if (r < 0 || (r = take_head(&parser, &rest, &separator)) < 0)
        return r;
    r = separator == '/' && rest ? parse_slashes(&parser, rest) : parse_qualifiers(&parser, rest, separator);
    if (r < 0)
        return r;

    ret->exclude = parser.unwanted | (parser.wanted & LEVELS ? LEVELS & ~parser.wanted : 0) |
                   (parser.wanted & SIDES ? SIDES & ~parser.wanted : 0);
    if ((ret->exclude & LEVELS) == LEVELS || (ret->exclude & SIDES) == SIDES ||
        (parser.wanted & parser.unwanted) ||
        (parser.unwanted == (EXCLUDE_USER | EXCLUDE_KERNEL) && !(parser.wanted & EXCLUDE_HV)))
        return error_set(err, -EINVAL, "its modifiers leave no privilege level to count");
    return 0;
}

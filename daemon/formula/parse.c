/* Recursive descent, from the loosest operators to the tightest, which are in perf's order. Each parse_
 * function returns the index of a node, or a negative errno. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "builder.h"
#include "pmustatd/base/suggest.h"
#include "token.h"

enum level { LEVEL_OR, LEVEL_XOR, LEVEL_AND, LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_OPERAND };

static const struct infix {
    const char *symbol;
    enum level level;
    enum operation operation;
} infixes[] = {
    { "|", LEVEL_OR, OP_OR },
    { "||", LEVEL_OR, OP_OR },
    { "^", LEVEL_XOR, OP_XOR },
    { "&", LEVEL_AND, OP_AND },
    { "&&", LEVEL_AND, OP_AND },
    { "<", LEVEL_COMPARISON, OP_LESS },
    { "<=", LEVEL_COMPARISON, OP_LESS_OR_EQUAL },
    { ">", LEVEL_COMPARISON, OP_GREATER },
    { ">=", LEVEL_COMPARISON, OP_GREATER_OR_EQUAL },
    { "==", LEVEL_COMPARISON, OP_EQUAL },
    { "!=", LEVEL_COMPARISON, OP_NOT_EQUAL },
    { "+", LEVEL_SUM, OP_ADD },
    { "-", LEVEL_SUM, OP_SUBTRACT },
    { "*", LEVEL_PRODUCT, OP_MULTIPLY },
    { "/", LEVEL_PRODUCT, OP_DIVIDE },
    { "%", LEVEL_PRODUCT, OP_REMAINDER },
};

static const struct literal {
    const char *word;
    enum formula_name_kind kind;
    const char *meaning; /* a formula, in place of a kind */
} literals[] = {
    { "#smt_on", .kind = FORMULA_SMT_ON },
    { "#has_pmem", .kind = FORMULA_HAS_PMEM },
    { "#slots", .kind = FORMULA_SLOTS },
    { "#num_cpus", .kind = FORMULA_NUM_CPUS },
    { "#num_cpus_online", .kind = FORMULA_NUM_CPUS },
    { "#num_cores", .kind = FORMULA_NUM_CORES },
    { "#num_dies", .kind = FORMULA_NUM_DIES },
    { "#num_packages", .kind = FORMULA_NUM_PACKAGES },
    /* Each thread is counted for itself, as under `perf stat -C N`. */
    { "#core_wide", .meaning = "1 - #smt_on" },
    { "#system_tsc_freq", .meaning = "msr@TSC@ / cpu\\-clock * 1e9" },
};

struct formula_parser {
    const char *text;
    struct location where;
    bool folded, hyphens_join;
    const struct formula_definition *definitions;
    size_t n_definitions;
    struct error *err;

    struct token token;
    unsigned depth;
    struct arena *scratch;
    struct builder *builder;
};

static int parse_choice(struct formula_parser *parser);
static int parse_level(struct formula_parser *parser, enum level level);

static struct location locate(const struct formula_parser *parser, struct token token)
{
    struct location where = parser->where;

    if (!parser->folded && where.column > 0)
        where.column += (unsigned)(token.start - parser->text);
    return where;
}

/* For "%.*s". */
static int shown_length(struct token token)
{
    return (int)MIN(token.length, 100);
}

static struct token peek(const struct formula_parser *parser)
{
    return token_read(parser->token.start + parser->token.length, parser->hyphens_join);
}

static void advance(struct formula_parser *parser)
{
    parser->builder->where = locate(parser, parser->token);
    parser->token = peek(parser);
}

static bool accept_token(struct formula_parser *parser, const char *text)
{
    if (!token_is(parser->token, text))
        return false;
    advance(parser);
    return true;
}

static int unexpected(const struct formula_parser *parser, const char *wanted)
{
    const struct token token = parser->token;
    const bool in_spec = token_is(token, "=") || (token.start > parser->text && token.start[-1] == '/') ||
                         (token_is(token, ",") && parser->depth == 0);
    const char *hint = in_spec ? "; an event with / , or = goes in quotes, like \"cpu/event=0x3c/\"" : "";

    if (token.kind == TOKEN_END)
        return error_at(
            parser->err, -EINVAL, locate(parser, token), "the formula '%.100s' ends where it needs %s%s",
            parser->text, wanted,
            in_spec ? hint : "; if a # follows, put the formula in quotes, or YAML takes it for a comment");
    if (token.kind == TOKEN_UNCLOSED_QUOTE)
        return error_at(parser->err, -EINVAL, locate(parser, token), "%.*s has no closing quote; add one",
                        shown_length(token), token.start);
    return error_at(parser->err, -EINVAL, locate(parser, token),
                    "found '%.*s' where the formula needs %s%s%s", shown_length(token), token.start, wanted,
                    hint, (unsigned char)token.start[0] >= 0x80 ? "; type it in plain ASCII" : "");
}

static int parse_deeper(struct formula_parser *parser, int (*parse)(struct formula_parser *parser))
{
    if (parser->depth == FORMULA_MAX_DEPTH)
        return error_at(parser->err, -E2BIG, locate(parser, parser->token),
                        "the formula is nested deeper than the limit of %d levels", FORMULA_MAX_DEPTH);
    parser->depth++;
    const int node = parse(parser);
    parser->depth--;
    return node;
}

enum formula_name_kind formula_word_kind(const char *word)
{
    if (strcasecmp(word, "seconds") == 0)
        return FORMULA_SECONDS;
    if (strcasecmp(word, "smt_on") == 0)
        return FORMULA_SMT_ON;
    return strcasecmp(word, "cpu_revision") == 0 ? FORMULA_CPU_REVISION : FORMULA_EVENT;
}

static enum formula_name_kind kind_of_word(const char *word)
{
    const char *modifiers = strrchr(word, strchr(word, '/') ? '/' : ':');

    if (modifiers && strcmp(modifiers + 1, "R") == 0)
        return FORMULA_LATENCY;
    return strcasecmp(word, "duration_time") == 0 ? FORMULA_SECONDS : formula_word_kind(word);
}

static const struct formula *find_definition(const struct formula_parser *parser, const char *word)
{
    for (size_t i = 0; i < parser->n_definitions; i++) {
        if (strcmp(parser->definitions[i].name, word) == 0)
            return parser->definitions[i].formula;
    }
    return NULL;
}

/* Takes the current token as a name, and leaves its kind to the caller. */
static int take_name(struct formula_parser *parser, struct formula_name *ret)
{
    const struct token token = parser->token;
    const bool quoted = token.kind == TOKEN_QUOTED;
    const size_t length = token.length - (quoted ? 2 : 0);
    const struct location where = locate(parser, token);

    if (length > FORMULA_MAX_NAME_BYTES)
        return error_at(parser->err, -E2BIG, where, "'%.*s...' is longer than the limit of %d bytes",
                        shown_length(token), token.start, FORMULA_MAX_NAME_BYTES);
    char *text = arena_strndup(parser->scratch, token.start + quoted, length);
    if (!text)
        return error_oom(parser->err);
    if (!quoted)
        token_unescape(token, text);
    *ret = (struct formula_name){ text, FORMULA_EVENT, .where = where };
    advance(parser);
    return 0;
}

static bool is_name(struct token token)
{
    return token.kind == TOKEN_WORD || (token.kind == TOKEN_QUOTED && token.length > 2);
}

static int parse_name(struct formula_parser *parser, bool optional)
{
    const bool quoted = parser->token.kind == TOKEN_QUOTED;
    struct formula_name name;

    if (!is_name(parser->token))
        return unexpected(parser, optional ? "an event" : "a number, a name or '('");
    int r = take_name(parser, &name);
    if (r < 0)
        return r;

    const struct formula *definition = quoted ? NULL : find_definition(parser, name.text);
    name.kind = quoted ? FORMULA_EVENT : kind_of_word(name.text);
    name.optional = optional;
    if (optional && (definition || name.kind != FORMULA_EVENT))
        return error_at(parser->err, -EINVAL, name.where,
                        "'%.100s' is not an event; optional() takes one event", name.text);
    return definition ? builder_import(parser->builder, definition, NULL)
                      : builder_name(parser->builder, name);
}

static int parse_literal(struct formula_parser *parser)
{
    const struct token token = parser->token;
    const struct location where = locate(parser, token);
    struct suggestions near = { .word = arena_strndup(parser->scratch, token.start, token.length) };

    if (!near.word)
        return error_oom(parser->err);
    advance(parser);
    FOREACH(literal, literals, ARRAY_LEN(literals)) {
        const struct formula *meaning = NULL;

        suggestions_offer(&near, literal->word);
        if (!token_is(token, literal->word))
            continue;
        if (!literal->meaning)
            return builder_name(parser->builder,
                                (struct formula_name){ literal->word, literal->kind, .where = where });
        int r =
            formula_parse_folded(parser->scratch, literal->meaning, where, NULL, 0, &meaning, parser->err);
        return r < 0 ? r : builder_import(parser->builder, meaning, NULL);
    }
    return error_at(parser->err, -EINVAL, where, "'%.*s' is none of perf's literals, such as %s",
                    shown_length(token), token.start, near.n > 0 ? near.nearest[0] : "#smt_on");
}

static int parse_number(struct formula_parser *parser)
{
    const struct token token = parser->token;
    char *end = NULL;
    const double number = strtod(token.start, &end);

    if (end != token.start + token.length || !isfinite(number))
        return error_at(parser->err, -EINVAL, locate(parser, token),
                        "'%.*s' is not a number; write it like 64, 0.5 or 1e9, with * before a name",
                        shown_length(token), token.start);
    advance(parser);
    return builder_number(parser->builder, number);
}

/* min() and max() take two arguments or more, and the others just two. */
static int parse_arguments(struct formula_parser *parser, enum operation operation)
{
    int node = parse_choice(parser);
    if (node < 0)
        return node;
    if (!accept_token(parser, ","))
        return unexpected(parser, "',' and a second argument");
    do
        node = builder_operation(parser->builder, operation, node, parse_choice(parser));
    while (node >= 0 && (operation == OP_MIN || operation == OP_MAX) && accept_token(parser, ","));
    return node;
}

/* The argument of a function that asks about the machine. A CPU's id can look like a number. */
static int parse_question(struct formula_parser *parser, enum formula_name_kind kind)
{
    struct formula_name name;

    if (!is_name(parser->token) && (kind != FORMULA_CPUID_IS || parser->token.kind != TOKEN_NUMBER))
        return unexpected(parser, kind == FORMULA_CPUID_IS ? "a CPU's id" : "an event");
    int r = take_name(parser, &name);
    name.kind = kind;
    return r < 0 ? r : builder_name(parser->builder, name);
}

static int parse_inside_call(struct formula_parser *parser, struct token function)
{
    if (token_is(function, "optional"))
        return parse_name(parser, true);
    if (token_is(function, "min"))
        return parse_arguments(parser, OP_MIN);
    if (token_is(function, "max"))
        return parse_arguments(parser, OP_MAX);
    if (token_is(function, "fraction"))
        return parse_arguments(parser, OP_FRACTION);
    if (token_is(function, "d_ratio"))
        return parse_arguments(parser, OP_D_RATIO);
    if (token_is(function, "share"))
        return parse_arguments(parser, OP_SHARE);
    if (token_is(function, "has_event"))
        return parse_question(parser, FORMULA_HAS_EVENT);
    if (token_is(function, "source_count"))
        return parse_question(parser, FORMULA_SOURCE_COUNT);
    if (token_is(function, "strcmp_cpuid_str"))
        return parse_question(parser, FORMULA_CPUID_IS);
    return error_at(parser->err, -EINVAL, locate(parser, function),
                    "unknown function '%.*s'; use min, max, fraction, d_ratio, share, optional, has_event or "
                    "source_count, or put spaces around a minus",
                    shown_length(function), function.start);
}

static int parse_nested(struct formula_parser *parser)
{
    const struct token first = parser->token;
    int node = 0;

    advance(parser);
    if (token_is(first, "-")) {
        node = parse_level(parser, LEVEL_OPERAND);
        return node < 0 ? node
                        : builder_operation(parser->builder, OP_SUBTRACT, builder_number(parser->builder, 0),
                                            node);
    }
    if (token_is(first, "(")) {
        node = parse_choice(parser);
    } else {
        advance(parser);
        node = parse_inside_call(parser, first);
    }
    return node < 0 || accept_token(parser, ")") ? node : unexpected(parser, "')'");
}

static int parse_operand(struct formula_parser *parser)
{
    const struct token token = parser->token;
    const bool is_call = token.kind == TOKEN_WORD && token_is(peek(parser), "(");

    if (token.kind == TOKEN_NUMBER)
        return parse_number(parser);
    if (token.kind == TOKEN_LITERAL)
        return parse_literal(parser);
    if (is_call || token_is(token, "(") || token_is(token, "-"))
        return parse_deeper(parser, parse_nested);
    return parse_name(parser, false);
}

static const struct infix *find_infix(struct token token, enum level level)
{
    for (size_t i = 0; token.kind == TOKEN_SYMBOL && i < ARRAY_LEN(infixes); i++) {
        if (infixes[i].level == level && token_is(token, infixes[i].symbol))
            return &infixes[i];
    }
    return NULL;
}

static bool is_number_above_one(const struct formula_parser *parser, int node)
{
    return node >= 0 && parser->builder->nodes[node].operation == OP_NUMBER &&
           fabs(parser->builder->nodes[node].number) > 1;
}

static int parse_level(struct formula_parser *parser, enum level level)
{
    if (level == LEVEL_OPERAND)
        return parse_operand(parser);

    int node = parse_level(parser, level + 1);
    for (size_t n = 0; node >= 0; n++) {
        const struct infix *infix = find_infix(parser->token, level);
        if (!infix)
            break;

        const struct location where = locate(parser, parser->token);
        if (level == LEVEL_COMPARISON && n > 0)
            return error_at(parser->err, -EINVAL, where,
                            "'%s' follows another comparison; write it like (a < b) & (b < c)",
                            infix->symbol);
        advance(parser);
        const int right = parse_level(parser, level + 1);
        /* Whoever writes bytes / 2^20 would get a 0 or a 1. */
        if (level <= LEVEL_AND && (is_number_above_one(parser, node) || is_number_above_one(parser, right)))
            return error_at(
                parser->err, -EINVAL, where,
                "'%s' joins conditions, as in perf, and is neither a power nor an operator on bits; "
                "write the number out",
                infix->symbol);
        node = builder_operation(parser->builder, infix->operation, node, right);
    }
    return node;
}

/* `if` and `else` are keywords only where an operator can stand. */
static int parse_choice(struct formula_parser *parser)
{
    const int if_true = parse_level(parser, LEVEL_OR);
    if (if_true < 0 || !accept_token(parser, "if"))
        return if_true;

    const int condition = parse_level(parser, LEVEL_OR);
    if (condition < 0)
        return condition;
    if (!accept_token(parser, "else"))
        return unexpected(parser, "'else'");
    return builder_choice(parser->builder, if_true, parse_deeper(parser, parse_choice), condition);
}

static int compile(struct formula_parser parser, struct arena *arena, const struct formula **ret)
{
    CLEANUP(arena_release) struct arena scratch = { 0 };
    struct builder builder;

    builder_start(&builder, parser.err);
    parser.builder = &builder;
    parser.scratch = &scratch;
    parser.token = token_read(parser.text, parser.hyphens_join);

    const int root = parse_choice(&parser);
    if (root >= 0 && parser.token.kind != TOKEN_END)
        return unexpected(&parser, "+, -, *, / or a comparison");
    return builder_finish(&builder, root, parser.text, arena, ret);
}

int formula_parse(struct arena *arena, const char *text, struct location where,
                  const struct formula_definition *definitions, size_t n_definitions,
                  const struct formula **ret, struct error *err)
{
    return compile(
        (struct formula_parser){ text, where, false, true, definitions, n_definitions, .err = err }, arena,
        ret);
}

int formula_parse_folded(struct arena *arena, const char *text, struct location where,
                         const struct formula_definition *definitions, size_t n_definitions,
                         const struct formula **ret, struct error *err)
{
    return compile((struct formula_parser){ text, where, true, true, definitions, n_definitions, .err = err },
                   arena, ret);
}

int formula_parse_vendors(struct arena *arena, const char *text, const struct formula **ret,
                          struct error *err)
{
    return compile((struct formula_parser){ text, .err = err }, arena, ret);
}

/* Recursive descent, from the loosest operators to the tightest: comparisons, + and -, * and /, signs. */
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "nodes.h"
#include "token.h"

enum level { LEVEL_COMPARISON, LEVEL_SUM, LEVEL_PRODUCT, LEVEL_OPERAND };

static const struct infix {
    const char *symbol;
    enum level level;
    enum operation operation;
} infixes[] = {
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
};

struct formula_parser {
    struct arena *arena;
    const char *text;
    struct location where;
    bool folded;
    const struct formula_definition *definitions;
    size_t n_definitions;
    struct error *err;

    struct token token;
    unsigned depth;
    struct node nodes[FORMULA_MAX_NODES];
    size_t n_nodes;
    struct formula_name names[FORMULA_MAX_NAMES];
    size_t n_names;
};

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

static void advance(struct formula_parser *parser)
{
    parser->token = token_read(parser->token.start + parser->token.length);
}

static bool accept_symbol(struct formula_parser *parser, const char *symbol)
{
    if (!token_is(parser->token, symbol))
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
        return error_at(parser->err, -EINVAL, locate(parser, token),
                        "the formula '%.100s' ends where it needs %s%s", parser->text, wanted, hint);
    if (token.kind == TOKEN_UNCLOSED_QUOTE)
        return error_at(parser->err, -EINVAL, locate(parser, token), "%.*s has no closing quote; add one",
                        shown_length(token), token.start);
    return error_at(parser->err, -EINVAL, locate(parser, token),
                    "found '%.*s' where the formula needs %s%s%s", shown_length(token), token.start, wanted,
                    hint, (unsigned char)token.start[0] >= 0x80 ? "; type it in plain ASCII" : "");
}

static int emit(struct formula_parser *parser, struct node node)
{
    if (parser->n_nodes == FORMULA_MAX_NODES)
        return error_at(parser->err, -E2BIG, locate(parser, parser->token),
                        "the formula has more than the limit of %d numbers, names and operators, with its "
                        "definitions written out",
                        FORMULA_MAX_NODES);
    parser->nodes[parser->n_nodes++] = node;
    return 0;
}

/* Parses the right operand, and joins it to the node that was emitted last. */
static int parse_right_operand(struct formula_parser *parser, enum operation operation, enum level level)
{
    const size_t left = parser->n_nodes - 1;

    int r = parse_level(parser, level);
    if (r < 0)
        return r;
    return emit(parser, (struct node){ operation, .left_distance = (uint16_t)(parser->n_nodes - left) });
}

/* Returns the name's index. Its text is not copied. */
static int add_name(struct formula_parser *parser, struct formula_name name)
{
    for (size_t i = 0; i < parser->n_names; i++) {
        if (parser->names[i].kind == name.kind && strcmp(parser->names[i].text, name.text) == 0) {
            parser->names[i].optional &= name.optional;
            return (int)i;
        }
    }
    if (parser->n_names == FORMULA_MAX_NAMES)
        return error_at(parser->err, -E2BIG, locate(parser, parser->token),
                        "the formula has more than the limit of %d different names", FORMULA_MAX_NAMES);
    parser->names[parser->n_names] = name;
    return (int)parser->n_names++;
}

static int expand(struct formula_parser *parser, const struct formula *definition)
{
    uint16_t indexes[FORMULA_MAX_NAMES] = { 0 };

    for (size_t i = 0; i < definition->n_names; i++) {
        int index = add_name(parser, definition->names[i]);
        if (index < 0)
            return index;
        indexes[i] = (uint16_t)index;
    }
    for (size_t i = 0; i < definition->n_nodes; i++) {
        struct node node = definition->nodes[i];

        node.name = indexes[node.name];
        int r = emit(parser, node);
        if (r < 0)
            return r;
    }
    return 0;
}

enum formula_name_kind formula_word_kind(const char *word)
{
    if (strcasecmp(word, "seconds") == 0)
        return FORMULA_SECONDS;
    if (strcasecmp(word, "smt_on") == 0)
        return FORMULA_SMT_ON;
    return strcasecmp(word, "cpu_revision") == 0 ? FORMULA_CPU_REVISION : FORMULA_EVENT;
}

static const struct formula *find_definition(const struct formula_parser *parser, const char *word)
{
    for (size_t i = 0; i < parser->n_definitions; i++) {
        if (strcmp(parser->definitions[i].name, word) == 0)
            return parser->definitions[i].formula;
    }
    return NULL;
}

static int parse_name(struct formula_parser *parser, bool optional)
{
    const struct token token = parser->token;
    const bool quoted = token.kind == TOKEN_QUOTED;
    const size_t length = token.length - (quoted ? 2 : 0);
    const struct location where = locate(parser, token);
    char text[FORMULA_MAX_NAME_BYTES + 1] = "";

    if ((!quoted && token.kind != TOKEN_WORD) || length == 0)
        return unexpected(parser, optional ? "an event" : "a number, a name or '('");
    if (length > FORMULA_MAX_NAME_BYTES)
        return error_at(parser->err, -E2BIG, where, "'%.*s...' is longer than the limit of %d bytes",
                        shown_length(token), token.start, FORMULA_MAX_NAME_BYTES);
    memcpy(text, token.start + quoted, length);

    const struct formula *definition = quoted ? NULL : find_definition(parser, text);
    const enum formula_name_kind kind = quoted ? FORMULA_EVENT : formula_word_kind(text);
    if (optional && (definition || kind != FORMULA_EVENT))
        return error_at(parser->err, -EINVAL, where, "'%.100s' is not an event; optional() takes one event",
                        text);
    advance(parser);
    if (definition)
        return expand(parser, definition);

    int index = add_name(parser, (struct formula_name){ text, kind, optional, where });
    if (index < 0)
        return index;
    struct formula_name *name = &parser->names[index];
    if (name->text == text && !(name->text = arena_strdup(parser->arena, text)))
        return error_oom(parser->err);
    return emit(parser, (struct node){ OP_NAME, .name = (uint16_t)index });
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
    return emit(parser, (struct node){ OP_NUMBER, .number = number });
}

/* min() and max() take two arguments or more, and fraction() just two. */
static int parse_arguments(struct formula_parser *parser, enum operation operation)
{
    int r = parse_level(parser, LEVEL_COMPARISON);
    if (r < 0)
        return r;
    if (!accept_symbol(parser, ","))
        return unexpected(parser, "',' and a second argument");
    do
        r = parse_right_operand(parser, operation, LEVEL_COMPARISON);
    while (r == 0 && operation != OP_FRACTION && accept_symbol(parser, ","));
    return r;
}

static int close_parenthesis(struct formula_parser *parser, int r)
{
    return r < 0 || accept_symbol(parser, ")") ? r : unexpected(parser, "')'");
}

static int parse_call(struct formula_parser *parser)
{
    const struct token function = parser->token;

    advance(parser);
    advance(parser);
    if (token_is(function, "optional"))
        return close_parenthesis(parser, parse_name(parser, true));
    if (token_is(function, "min"))
        return close_parenthesis(parser, parse_arguments(parser, OP_MIN));
    if (token_is(function, "max"))
        return close_parenthesis(parser, parse_arguments(parser, OP_MAX));
    if (token_is(function, "fraction"))
        return close_parenthesis(parser, parse_arguments(parser, OP_FRACTION));
    return error_at(
        parser->err, -EINVAL, locate(parser, function),
        "unknown function '%.*s'; use min, max, fraction or optional, or put spaces around a minus",
        shown_length(function), function.start);
}

static int parse_nested(struct formula_parser *parser)
{
    if (accept_symbol(parser, "("))
        return close_parenthesis(parser, parse_level(parser, LEVEL_COMPARISON));
    if (!accept_symbol(parser, "-"))
        return parse_call(parser);

    int r = emit(parser, (struct node){ OP_NUMBER, .number = 0 });
    return r < 0 ? r : parse_right_operand(parser, OP_SUBTRACT, LEVEL_OPERAND);
}

static int parse_operand(struct formula_parser *parser)
{
    const struct token token = parser->token;
    const bool is_call = token.kind == TOKEN_WORD && token_is(token_read(token.start + token.length), "(");

    if (token.kind == TOKEN_NUMBER)
        return parse_number(parser);
    if (!is_call && !token_is(token, "(") && !token_is(token, "-"))
        return parse_name(parser, false);
    if (parser->depth == FORMULA_MAX_DEPTH)
        return error_at(parser->err, -E2BIG, locate(parser, token),
                        "the formula is nested deeper than the limit of %d levels", FORMULA_MAX_DEPTH);
    parser->depth++;
    int r = parse_nested(parser);
    parser->depth--;
    return r;
}

static const struct infix *find_infix(struct token token, enum level level)
{
    for (size_t i = 0; token.kind == TOKEN_SYMBOL && i < ARRAY_LEN(infixes); i++) {
        if (infixes[i].level == level && token_is(token, infixes[i].symbol))
            return &infixes[i];
    }
    return NULL;
}

static int parse_level(struct formula_parser *parser, enum level level)
{
    if (level == LEVEL_OPERAND)
        return parse_operand(parser);

    int r = parse_level(parser, level + 1);
    for (size_t n = 0; r == 0; n++) {
        const struct infix *infix = find_infix(parser->token, level);
        if (!infix)
            break;
        if (level == LEVEL_COMPARISON && n > 0)
            return error_at(parser->err, -EINVAL, locate(parser, parser->token),
                            "'%s' follows another comparison; write it like (a < b) * (b < c)",
                            infix->symbol);
        advance(parser);
        r = parse_right_operand(parser, infix->operation, level + 1);
    }
    return r;
}

static int compile(struct formula_parser *parser, const struct formula **ret)
{
    parser->token = token_read(parser->text);
    int r = parse_level(parser, LEVEL_COMPARISON);
    if (r < 0)
        return r;
    if (parser->token.kind != TOKEN_END)
        return unexpected(parser, "+, -, *, / or a comparison");

    struct formula *formula = ARENA_NEW(parser->arena, struct formula, 1);
    struct node *nodes = ARENA_NEW(parser->arena, struct node, parser->n_nodes);
    struct formula_name *names = ARENA_NEW(parser->arena, struct formula_name, parser->n_names);
    const char *text = arena_strdup(parser->arena, parser->text);
    if (!formula || !nodes || !names || !text)
        return error_oom(parser->err);
    memcpy(nodes, parser->nodes, parser->n_nodes * sizeof(*nodes));
    memcpy(names, parser->names, parser->n_names * sizeof(*names));
    *formula = (struct formula){ text, nodes, parser->n_nodes, names, parser->n_names };
    *ret = formula;
    return 0;
}

int formula_parse(struct arena *arena, const char *text, struct location where,
                  const struct formula_definition *definitions, size_t n_definitions,
                  const struct formula **ret, struct error *err)
{
    return compile(
        &(struct formula_parser){ arena, text, where, false, definitions, n_definitions, .err = err }, ret);
}

int formula_parse_folded(struct arena *arena, const char *text, struct location where,
                         const struct formula_definition *definitions, size_t n_definitions,
                         const struct formula **ret, struct error *err)
{
    return compile(
        &(struct formula_parser){ arena, text, where, true, definitions, n_definitions, .err = err }, ret);
}

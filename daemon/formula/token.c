#include "token.h"

#include <ctype.h>
#include <string.h>

#include "pmustatd/formula/formula.h"

static bool is_word_character(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.';
}

static size_t piece_length(const char *text)
{
    size_t length = 0;

    while (is_word_character(text[length]))
        length++;
    return length;
}

/* A hyphen before a letter joins, as in page-faults. Vendors' dotted names never hold one, so next to
 * such a name it is a minus. A wrong guess makes a name that no CPU has, which is refused. */
static bool hyphen_joins(const char *word, size_t at)
{
    const char *next = word + at + 1;

    return isalpha((unsigned char)*next) && !memchr(word, '.', at) && !memchr(next, '.', piece_length(next));
}

/* perf's cpu@NAME\,cmask\=1@ and topdown\-retiring. A paste from JSON doubles the backslashes, and between
 * the two @ none is needed. */
static size_t escaped_length(const char *word)
{
    bool between = false;

    for (size_t length = 0;; length++) {
        const size_t n_backslashes = strspn(word + length, "\\");
        const char c = word[length + n_backslashes];

        if (c && strchr(",=-", c) && (n_backslashes > 0 || between))
            length += n_backslashes;
        else if (n_backslashes > 0 || !c || !(is_word_character(c) || strchr(":@?", c)))
            return length;
        between ^= c == '@';
    }
}

/* Covers cycles:u, sched:sched_switch and NAME:c=2:i=1. */
static size_t word_length(const char *word, bool hyphens_join)
{
    size_t length = piece_length(word);
    bool has_colon = false;

    while (length <= FORMULA_MAX_NAME_BYTES) {
        const char joint = word[length];

        has_colon |= joint == ':';
        if (!(joint == ':' || (joint == '=' && has_colon) ||
              (joint == '-' && hyphens_join && hyphen_joins(word, length))) ||
            !is_word_character(word[length + 1]))
            break;
        length += 1 + piece_length(word + length + 1);
    }
    return word[length] == '@' || word[length] == '\\' ? escaped_length(word) : length;
}

/* Takes in any letters that follow, so that 2cycles is one bad number. */
static size_t number_length(const char *text)
{
    char *end = NULL;

    (void)strtod(text, &end);
    return (size_t)(end - text) + piece_length(end);
}

static size_t symbol_length(const char *text)
{
    size_t length = 1;

    if ((strchr("<>=!", text[0]) && text[1] == '=') || (strchr("&|", text[0]) && text[1] == text[0]))
        return 2;
    while (((unsigned char)text[length] & 0xc0) == 0x80) /* the rest of a UTF-8 character */
        length++;
    return length;
}

struct token token_read(const char *text, bool hyphens_join)
{
    text += strspn(text, " \t\r\n");

    const unsigned char first = (unsigned char)text[0];
    if (first == '\0')
        return (struct token){ TOKEN_END, text, 0 };
    if (isdigit(first) || first == '.')
        return (struct token){ TOKEN_NUMBER, text, number_length(text) };
    if (isalpha(first) || first == '_')
        return (struct token){ TOKEN_WORD, text, word_length(text, hyphens_join) };
    if (first == '#' && isalpha((unsigned char)text[1]))
        return (struct token){ TOKEN_LITERAL, text, 1 + piece_length(text + 1) };
    if (first != '"' && first != '\'')
        return (struct token){ TOKEN_SYMBOL, text, symbol_length(text) };

    const char *close = strchr(text + 1, first);
    return close ? (struct token){ TOKEN_QUOTED, text, (size_t)(close - text) + 1 }
                 : (struct token){ TOKEN_UNCLOSED_QUOTE, text, strlen(text) };
}

void token_unescape(struct token token, char *ret)
{
    for (size_t i = 0; i < token.length; i++) {
        if (token.start[i] == '@')
            *ret++ = '/';
        else if (token.start[i] != '\\')
            *ret++ = token.start[i];
    }
    *ret = '\0';
}

bool token_is(struct token token, const char *text)
{
    return strlen(text) == token.length && strncasecmp(token.start, text, token.length) == 0;
}

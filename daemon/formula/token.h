/* token.h: splits a formula into words. Private to formula/. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_WORD,
    TOKEN_LITERAL, /* perf's #word */
    TOKEN_QUOTED,  /* the quotes are part of the token */
    TOKEN_UNCLOSED_QUOTE,
    TOKEN_SYMBOL, /* an operator, or a character that formulas do not have */
};

struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
};

/* The first token of `text`, after any white space. `hyphens_join` makes page-faults one word. */
struct token token_read(const char *text, bool hyphens_join);
/* Writes a word as perf's command line would have it: with / for @, and without backslashes. */
void token_unescape(struct token token, char *ret);
/* Letter case is ignored. */
bool token_is(struct token token, const char *text);

/* token.h: splits a formula into words. Private to formula/. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum token_kind {
    TOKEN_END,
    TOKEN_NUMBER,
    TOKEN_WORD,
    TOKEN_QUOTED, /* the quotes are part of the token */
    TOKEN_UNCLOSED_QUOTE,
    TOKEN_SYMBOL, /* an operator, or a character that formulas do not have */
};

struct token {
    enum token_kind kind;
    const char *start;
    size_t length;
};

/* The first token of `text`, after any white space. */
struct token token_read(const char *text);
/* Letter case is ignored. */
bool token_is(struct token token, const char *text);

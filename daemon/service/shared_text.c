#include "shared_text.h"

struct shared_text *shared_text_new(void)
{
    return shared_text_ref(calloc(1, sizeof(struct shared_text)));
}

struct shared_text *shared_text_ref(struct shared_text *text)
{
    if (text)
        text->n_references++;
    return text;
}

struct shared_text *shared_text_unref(struct shared_text *text)
{
    if (text && --text->n_references == 0) {
        buffer_release(&text->buffer);
        free(text);
    }
    return NULL;
}

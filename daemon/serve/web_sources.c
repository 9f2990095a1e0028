#include "web_sources.h"

#include <assert.h>
#include <string.h>

#include "pmustatd/base/file.h"
#include "pmustatd/base/log.h"

int web_sources_read(struct web_sources *sources, const char *path, size_t limit, struct buffer *out,
                     struct error *err)
{
    const struct buffer *replay = sources->replay;
    size_t length = 0;

    assert(out->length == 0);
    if (replay) {
        assert(sources->offset + sizeof(length) <= replay->length);
        memcpy(&length, replay->data + sources->offset, sizeof(length));
        buffer_append(out, replay->data + sources->offset + sizeof(length), length);
        sources->offset += sizeof(length) + length;
        return out->failed ? error_oom(err) : 0;
    }
    int r = file_read(path, limit, out, err);
    if (r < 0)
        return r;
    buffer_append(sources->record, &out->length, sizeof(out->length));
    buffer_append(sources->record, out->data, out->length);
    return sources->record->failed ? error_oom(err) : 0;
}

void web_sources_warn(const struct web_sources *sources, struct location where, const char *text)
{
    struct error note;

    if (sources->replay)
        return;
    error_format(&note, where, "%s", text);
    log_warn("%s", note.message);
}

#include "catalog_reader.h"

#include <jansson.h>

void catalog_reader_release(struct catalog_reader *reader)
{
    json_decref(reader->standard);
    arena_release(&reader->scratch);
}

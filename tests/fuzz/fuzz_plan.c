#include "fuzz/input.h"
#include "pmustatd/config/plan_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(freep) char *text = input_text(data, size);
    CLEANUP(buffer_release) struct buffer config = { 0 };
    struct error err = { "" };

    if (plan_file_convert(text, size, "plan", NULL, &config, &err) < 0)
        assert(strncmp(err.message, "plan:", strlen("plan:")) == 0);
    else
        assert(strstr(config.data, "event: "));
    return 0;
}

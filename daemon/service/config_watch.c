#include "config_watch.h"

#include <signal.h>
#include <string.h>

#include "pmustatd/config/config.h"

/* It looks, since inotify would miss what the kubelet does: it turns a link on the way to the file. */
enum { INTERVAL_USEC = 2 * 1000 * 1000 };

static bool look_for_changes(struct config_watch *watch)
{
    bool changed = false;

    FOREACH(file, watch->files, ARRAY_LEN(watch->files)) {
        const struct stat before = file->seen, *now = &file->seen;

        if (!file->path || stat(file->path, &file->seen) < 0)
            file->seen = (struct stat){ 0 };
        changed |= now->st_dev != before.st_dev || now->st_ino != before.st_ino ||
                   now->st_size != before.st_size || now->st_ctim.tv_sec != before.st_ctim.tv_sec ||
                   now->st_ctim.tv_nsec != before.st_ctim.tv_nsec;
    }
    return changed;
}

static int on_timer(sd_event_source *source, uint64_t due_us, void *context)
{
    struct config_watch *watch = context;
    const bool changed = look_for_changes(watch);

    (void)due_us;
    /* A file that is still being written may be a valid config, and the wrong one. */
    if (watch->changed && !changed)
        (void)raise(SIGHUP);
    watch->changed = changed;
    (void)sd_event_source_set_time_relative(source, INTERVAL_USEC);
    return sd_event_source_set_enabled(source, SD_EVENT_ONESHOT);
}

int config_watch_start(struct config_watch *watch, sd_event *loop, const struct service_options *options,
                       struct error *err)
{
    watch->files[0].path = options->config_file ? options->config_file : CONFIG_DEFAULT_PATH;
    watch->files[1].path = options->web_config_file;
    (void)look_for_changes(watch);

    const int r = sd_event_add_time_relative(loop, NULL, CLOCK_MONOTONIC, INTERVAL_USEC, 0, on_timer, watch);
    return r < 0 ? error_set(err, r, "cannot watch the config: %s", strerror(-r)) : 0;
}

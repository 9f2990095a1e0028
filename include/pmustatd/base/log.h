/* log.h: one line per message on stderr, with a journal priority when stderr is the journal. */
#pragma once
#include <stdint.h>

#include "pmustatd/base/cleanup.h"

enum log_level { LOG_LEVEL_DEBUG, LOG_LEVEL_INFO, LOG_LEVEL_WARN, LOG_LEVEL_ERROR, LOG_LEVEL_NONE };

/* Takes debug, info, warn or error. Returns 0 or -EINVAL. */
int log_level_parse(const char *text, enum log_level *ret);
/* Hides messages below `level`. Until it is called, the level is info and there are no priorities. */
void log_setup(enum log_level level);
/* From now on a line that stderr has no room for is dropped, so that a stalled reader cannot stop us. */
void log_never_wait(void);
uint64_t log_n_dropped(void);
/* Control characters are written as escapes, so users' text cannot forge a line. */
void log_message(enum log_level level, const char *format, ...) PRINTF_LIKE(2);
/* At the level info. The journal gets `fields` too, which are lines of KEY=value. */
void log_record(const char *message, const char *fields);

#define log_debug(...) log_message(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define log_info(...) log_message(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warn(...) log_message(LOG_LEVEL_WARN, __VA_ARGS__)
#define log_error(...) log_message(LOG_LEVEL_ERROR, __VA_ARGS__)

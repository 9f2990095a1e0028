/* channel.h: all that passes between the counting process and the HTTP process.
 *
 * The HTTP process starts with one end of a stream socket. The first byte on it brings the board's memfd and
 * the listening sockets. From then on it asks, and waits for each answer. The counting process never waits,
 * and ends an HTTP process that sends anything but a whole, valid question. */
#pragma once
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "pmustatd/base/units.h"

/* The counting process runs its own binary again, with this as the only word of the command line. */
#define HTTP_PROCESS_NAME "pmustatd-http"

enum { HTTP_PROCESS_UID = 65534 }; /* nobody, and its group, for a daemon that root has started */
enum { CHANNEL_FD = 3, CHANNEL_MAX_LISTENERS = 128 };

/* The longest that a healthy HTTP process leaves `alive_ns` alone. It is over a second, so that a scrape each
 * second leaves no need for another wake-up. */
#define CHANNEL_HEARTBEAT_NS (1100 * NS_PER_MSEC)

/* Shared memory, for news that must cost no wake-up. Times are those of kernel_now_ns(). */
struct channel_board {
    _Atomic uint64_t alive_ns; /* written by the HTTP process, and the only field that the other reads */
    _Atomic uint64_t settings_version; /* changes with the web config and the trusted users */
    _Atomic uint64_t answers_version;  /* changes when pages and readiness expire ahead of their time */
    bool has_web_config;               /* which no reload changes */
};

enum channel_topic {
    CHANNEL_WEB_CONFIG,    /* answered with a web_config's `sources`, or nothing if there is none */
    CHANNEL_TRUSTED_USERS, /* answered with the ranges of trusted_users.h */
    CHANNEL_READINESS,     /* answered with `ok` */
    CHANNEL_FRESH_PAGE,
    CHANNEL_PUBLIC_PAGE,
    CHANNEL_SERVING, /* it is in its sandbox, and accepts connections */
    CHANNEL_WARNING, /* `text` is for the log */
    CHANNEL_FAILURE, /* `text` says why it cannot go on */
};

struct channel_question {
    uint32_t topic;
    uint32_t page;
    char text[248];
};

struct channel_answer {
    uint64_t ok;
    uint64_t expires_ns; /* until then there is no point in asking again */
    uint64_t length;     /* of the bytes that follow */
};

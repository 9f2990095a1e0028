/* passwords.h: checks basic authentication. bcrypt is slow by design, so it runs in a thread, one check at a
 * time, and its verdicts are remembered. */
#pragma once
#include <microhttpd.h>
#include <pthread.h>
#include <stdint.h>

#include "pmustatd/serve/web_config.h"

enum password_verdict { PASSWORD_UNKNOWN, PASSWORD_RIGHT, PASSWORD_WRONG };
enum { PASSWORD_DIGEST_SIZE = 32, PASSWORDS_REMEMBERED = 64, CREDENTIALS_MAX_LENGTH = 512 };

/* Wrong ones have their own list, so that no number of them displaces a right one. */
struct password_memory {
    uint8_t digests[PASSWORDS_REMEMBERED][PASSWORD_DIGEST_SIZE];
    size_t n_added;
};

struct passwords {
    int done_fd; /* readable once a check has ended */
    bool checking;
    struct password_memory right, wrong;
    pthread_t thread;
    struct password_check {
        char password[CREDENTIALS_MAX_LENGTH + 1], hash[64];
        uint8_t digest[PASSWORD_DIGEST_SIZE];
        bool user_exists, matched;
    } check;
};

int passwords_open(struct passwords *passwords);

/* `web` has at least one user. */
enum password_verdict passwords_recall(const struct passwords *passwords, const struct web_config *web,
                                       struct MHD_Connection *request);
/* For a request whose verdict is unknown, while no check is running. Returns 0 or a negative errno. */
int passwords_start_check(struct passwords *passwords, const struct web_config *web,
                          struct MHD_Connection *request);
/* Waits for the check, and remembers its verdict. */
enum password_verdict passwords_end_check(struct passwords *passwords);

#include "passwords.h"

#include <crypt.h>
#include <gnutls/crypto.h>
#include <stdio.h>
#include <string.h>
#include <sys/eventfd.h>

int passwords_open(struct passwords *passwords)
{
    *passwords = (struct passwords){ .done_fd = eventfd(0, EFD_CLOEXEC) };
    return passwords->done_fd < 0 ? -errno : 0;
}

static void mhd_freep(char **text)
{
    MHD_free(*text);
}

/* The digest covers the hash, so a reload that changes a password voids what was remembered of it. An unknown
 * user is checked against someone else's hash, so that the time taken does not tell who exists. */
static bool describe_check(const struct web_config *web, struct MHD_Connection *request,
                           struct password_check *check)
{
    CLEANUP(mhd_freep) char *password = NULL;
    CLEANUP(mhd_freep) char *user = MHD_basic_auth_get_username_password(request, &password);
    char both[CREDENTIALS_MAX_LENGTH + 1], key[sizeof(check->hash) + 2];
    const struct web_pair *found = NULL;

    if (!user || (size_t)snprintf(both, sizeof(both), "%s:%s", user, password) >= sizeof(both))
        return false;
    for (size_t i = 0; i < web->n_users; i++) {
        if (strcmp(web->users[i].name, user) == 0)
            found = &web->users[i];
    }
    *check = (struct password_check){ .user_exists = found };
    (void)snprintf(check->password, sizeof(check->password), "%s", password);
    (void)snprintf(check->hash, sizeof(check->hash), "%s", (found ? found : web->users)->value);
    (void)snprintf(key, sizeof(key), "%s%d", check->hash, check->user_exists);
    return gnutls_hmac_fast(GNUTLS_MAC_SHA256, key, strlen(key), both, strlen(both), check->digest) == 0;
}

static bool remembers(const struct password_memory *memory, const uint8_t *digest)
{
    for (size_t i = 0; i < memory->n_added && i < PASSWORDS_REMEMBERED; i++) {
        if (gnutls_memcmp(memory->digests[i], digest, PASSWORD_DIGEST_SIZE) == 0)
            return true;
    }
    return false;
}

enum password_verdict passwords_recall(const struct passwords *passwords, const struct web_config *web,
                                       struct MHD_Connection *request)
{
    struct password_check check;

    if (!describe_check(web, request, &check) || remembers(&passwords->wrong, check.digest))
        return PASSWORD_WRONG;
    return remembers(&passwords->right, check.digest) ? PASSWORD_RIGHT : PASSWORD_UNKNOWN;
}

static void *run_check(void *context)
{
    struct passwords *passwords = context;
    struct password_check *check = &passwords->check;
    struct crypt_data work = { 0 };

    const char *hash = crypt_rn(check->password, check->hash, &work, sizeof(work));
    check->matched = hash && gnutls_memcmp(hash, check->hash, strlen(check->hash) + 1) == 0;
    (void)eventfd_write(passwords->done_fd, 1);
    return NULL;
}

int passwords_start_check(struct passwords *passwords, const struct web_config *web,
                          struct MHD_Connection *request)
{
    if (!describe_check(web, request, &passwords->check))
        return -EINVAL;
    int r = pthread_create(&passwords->thread, NULL, run_check, passwords);
    passwords->checking = r == 0;
    return -r;
}

enum password_verdict passwords_end_check(struct passwords *passwords)
{
    struct password_check *check = &passwords->check;
    eventfd_t n_ended = 0;

    (void)pthread_join(passwords->thread, NULL);
    (void)eventfd_read(passwords->done_fd, &n_ended);
    passwords->checking = false;

    const bool right = check->user_exists && check->matched;
    struct password_memory *memory = right ? &passwords->right : &passwords->wrong;
    memcpy(memory->digests[memory->n_added++ % PASSWORDS_REMEMBERED], check->digest, PASSWORD_DIGEST_SIZE);
    explicit_bzero(check, sizeof(*check));
    return right ? PASSWORD_RIGHT : PASSWORD_WRONG;
}

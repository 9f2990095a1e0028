/* trusted_users.h: the local users who get fresh counts. */
#pragma once
#include <sys/types.h>

#include "pmustatd/base/buffer.h"

/* A zeroed struct trusts nobody. */
struct trusted_users {
    struct buffer ranges; /* pairs of uid_t: the first and the last. Check `failed`. */
};

/* Adds root, the system accounts and whoever started this process. */
void trusted_users_add_defaults(struct trusted_users *users);
/* Adds the members of a group, as the user database has them now. */
void trusted_users_add_group(struct trusted_users *users, gid_t gid);
bool trusted_users_include(const struct trusted_users *users, uid_t uid);
void trusted_users_release(struct trusted_users *users);

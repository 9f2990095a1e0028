#include "pmustatd/serve/trusted_users.h"

#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

enum { USUAL_UID_MIN = 1000 };

struct uid_range {
    uid_t first, last;
};

static void add_range(struct trusted_users *users, uid_t first, uid_t last)
{
    buffer_append(&users->ranges, &(struct uid_range){ first, last }, sizeof(struct uid_range));
}

/* Sites that are old enough have people from 500 up. One that starts higher may have directory users below
 * that, so the setting can only lower the bound. */
static uid_t first_ordinary_uid(void)
{
    static const char key[] = "UID_MIN";
    FILE *file = fopen("/etc/login.defs", "re");
    unsigned long first = USUAL_UID_MIN;
    char line[256];

    while (file && fgets(line, sizeof(line), file)) {
        const char *word = line + strspn(line, " \t");

        if (strncmp(word, key, strlen(key)) == 0)
            first = strtoul(word + strlen(key), NULL, 0);
    }
    if (file)
        (void)fclose(file);
    return first > 0 && first < USUAL_UID_MIN ? (uid_t)first : USUAL_UID_MIN;
}

void trusted_users_add_defaults(struct trusted_users *users)
{
    const char *sudoer = getenv("SUDO_UID");

    add_range(users, 0, first_ordinary_uid() - 1);
    add_range(users, getuid(), getuid());
    if (sudoer) {
        const uid_t uid = (uid_t)strtoul(sudoer, NULL, 10);
        add_range(users, uid, uid);
    }
}

void trusted_users_add_group(struct trusted_users *users, gid_t gid)
{
    const struct group *group = getgrgid(gid);
    const struct passwd *user = NULL;

    for (size_t i = 0; group && group->gr_mem[i]; i++) {
        if ((user = getpwnam(group->gr_mem[i])))
            add_range(users, user->pw_uid, user->pw_uid);
    }
    /* A group does not list those whose primary group it is. */
    setpwent();
    while ((user = getpwent())) {
        if (user->pw_gid == gid)
            add_range(users, user->pw_uid, user->pw_uid);
    }
    endpwent();
}

bool trusted_users_include(const struct trusted_users *users, uid_t uid)
{
    FOREACH(range, (const struct uid_range *)users->ranges.data, users->ranges.length / sizeof(*range)) {
        if (uid >= range->first && uid <= range->last)
            return true;
    }
    return false;
}

void trusted_users_release(struct trusted_users *users)
{
    buffer_release(&users->ranges);
}

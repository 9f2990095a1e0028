#include "pmustatd/serve/http_process.h"

#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "sandbox.h"
#include "server.h"
#include "tls_library.h"

/* Whatever needs a privilege or opens a file is done here, before the first byte comes from the network. */
static int confine(struct upstream *upstream, struct peers *peers, struct error *err)
{
    int r = upstream->board->has_web_config ? tls_library_start(err) : 0;

    if (r < 0 || (r = sandbox_drop_privileges(err)) < 0)
        return r;
    if (geteuid() == 0)
        upstream_warn(upstream, "it stays user 0, though with no capability and no way to open a file; start "
                                "the daemon as another user, or give it CAP_SETUID and CAP_SETGID");
    if (!peers_open(peers))
        upstream_warn(upstream, "without netlink it cannot tell other hosts from local users, so they get no "
                                "fresh counts; add AF_NETLINK to the unit's RestrictAddressFamilies=");
    return sandbox_close(err);
}

void http_process_run(void)
{
    int listeners[CHANNEL_MAX_LISTENERS];
    struct rlimit fd_limit = { 0 };
    struct upstream upstream;
    struct peers peers;
    struct server *server = NULL;
    struct error err;

    (void)prctl(PR_SET_NAME, HTTP_PROCESS_NAME);
    (void)getrlimit(RLIMIT_NOFILE, &fd_limit);
    const size_t n_listeners = upstream_open(&upstream, listeners);
    int r = confine(&upstream, &peers, &err);
    if (r >= 0)
        r = server_new(&upstream, &peers, listeners, n_listeners, fd_limit.rlim_cur, &server, &err);
    if (r >= 0) {
        (void)malloc_trim(0); /* what it took to compile the filter */
        upstream_announce_serving(&upstream);
        (void)server_serve(server, &err);
    }
    upstream_fail(&upstream, err.message);
}

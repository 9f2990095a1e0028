#include "tls_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <gnutls/gnutls.h>

/* GnuTLS would start in its own constructor and in libmicrohttpd's, which costs 1 MiB even for plain HTTP.
 * The macro stops the first, and the function stands in for the library's in the second. */
GNUTLS_SKIP_GLOBAL_INIT

int gnutls_global_init(void)
{
    return 0;
}

int tls_library_start(struct error *err)
{
    int (*const start)(void) = (int (*)(void))dlsym(RTLD_NEXT, "gnutls_global_init");
    const int r = start(); /* a later call only counts */

    return r < 0 ? error_set(err, -EIO, "cannot start GnuTLS: %s", gnutls_strerror(r)) : 0;
}

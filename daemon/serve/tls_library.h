/* tls_library.h: starts GnuTLS, which only a web config needs. */
#pragma once
#include "pmustatd/base/error.h"

/* Call it before any function of GnuTLS. The first call reads the system's crypto policy. */
int tls_library_start(struct error *err);

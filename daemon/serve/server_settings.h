/* server_settings.h: keeps the HTTP process's web config and trusted users up with the counting process's. */
#pragma once
#include "clients.h"

/* Costs nothing unless they have changed. Call it before judging a client, so that a reload has taken effect
 * by the time that it is reported. */
void server_settings_follow(struct server *server);

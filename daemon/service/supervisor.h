/* supervisor.h: keeps an HTTP process running, and replaces one that dies or hangs. It has no timer of its
 * own: call supervisor_tend() on each turn of the loop. */
#pragma once
#include "answers.h"

struct supervisor;

/* Starts the first process. The listening sockets stay the caller's, who should close them. `offer` must
 * outlive *ret, which the caller owns. */
int supervisor_new(sd_event *loop, struct offer *offer, const int *listeners, size_t n_listeners,
                   struct supervisor **ret, struct error *err);
/* Ends the process, and closes the port. */
void supervisor_free(struct supervisor *supervisor);
DEFINE_CLEANUP(struct supervisor *, supervisor_free);

/* Fails only if the first process never came to serve. */
int supervisor_tend(struct supervisor *supervisor, uint64_t *ret_deadline_ns, struct error *err);
bool supervisor_has_served(const struct supervisor *supervisor);

/* Each takes effect before the next request is judged. */
void supervisor_settings_changed(struct supervisor *supervisor);
void supervisor_answers_changed(struct supervisor *supervisor);

/* Adds the restarts, and what the HTTP processes use, to the counting process's own. */
void supervisor_add_facts(struct supervisor *supervisor, struct daemon_facts *facts);

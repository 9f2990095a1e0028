/* unknown.h: tells a name that this machine lacks from one that is misspelt. */
#pragma once
#include "resolver.h"

/* Whether the core has names of the form EVENT.MASK. */
bool name_has_masks(const struct core *core, const char *event);
/* Whether EVENT:MASK, given as `dotted` too, is likelier a slip in some CPU's event than a tracepoint. */
bool name_is_like_an_events(const char *event, const char *dotted);

/* Whether any CPU that we know, or any catalog that was read, has a core event of this name. */
bool name_is_known_anywhere(const struct resolver *resolver, const char *name);

/* For a name that `core` lacks. Returns -ENOENT or -ENODEV and says who has it, or -EINVAL with the
 * nearest names. */
int name_explain_absence(const struct resolver *resolver, const struct core *core, const char *name,
                         struct error *err);

/* libpfm_names.h: libpfm's names for a core's events, with its default and combined unit masks. Where libpfm
 * and the vendor disagree, the table has the vendor's code. */
#pragma once
#include "name_table.h"
#include "pmustatd/base/error.h"

/* In all of these, `section` is the core's built-in names or NULL, and a name has dots for libpfm's colons.
 */

/* For EVENT, EVENT.MASK, EVENT.MASK.MASK... and EVENT.0x12. Returns 0, -ENOENT without a message if the event
 * or a mask is unknown, or -EINVAL for masks that do not go together. */
int libpfm_find(const struct name_section *section, const char *name, struct event_definition *ret,
                struct error *err);

/* The name after `name`, or the first for NULL; NULL at the end. */
const char *libpfm_next(const struct name_section *section, const char *name);

/* Whether `prefix` is libpfm's name for the PMU of this core. */
bool libpfm_is_prefix_of(const struct name_section *section, const char *prefix);

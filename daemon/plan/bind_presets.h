/* bind_presets.h: chooses the variant of each preset that this core type can count. */
#pragma once
#include "binder.h"

int bind_requested_presets(struct binder *binder);
/* Those whose events are counted anyway. */
int bind_automatic_presets(struct binder *binder);

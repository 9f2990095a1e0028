/* bind_metrics.h: the user's `metrics:`. The entries of one name stand or fall together. */
#pragma once
#include "binder.h"

int bind_user_metrics(struct binder *binder);

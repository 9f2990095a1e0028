/* bind_vendor.h: the key `vendor_metrics`. */
#pragma once
#include "binder.h"

/* Fails only for lack of memory: the catalogs of a fleet's CPUs have different metrics. */
int bind_vendor_metrics(struct binder *binder);

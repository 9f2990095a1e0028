/* doctor_daemon.h: the findings that come from a daemon's own metrics. */
#pragma once
#include "doctor_findings.h"
#include "pmustatd/count/snapshot.h"

/* What a running daemon measures, which its privileges decide and not ours. */
void doctor_check_daemon(struct doctor *doctor, const struct snapshot *fetched);
/* What each pattern and kind of `cgroups` matches. */
void doctor_check_patterns(struct doctor *doctor, const struct snapshot *snapshot);

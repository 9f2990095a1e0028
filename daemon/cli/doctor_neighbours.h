/* doctor_neighbours.h: who else has events on the core PMUs now, and what would help. */
#pragma once
#include "doctor_findings.h"
#include "pmustatd/config/config.h"

void doctor_check_neighbours(struct doctor *doctor, const struct config *config);

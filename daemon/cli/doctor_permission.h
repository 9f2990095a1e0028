/* doctor_permission.h: the paranoid level, capabilities and seccomp. */
#pragma once
#include "doctor_findings.h"

void doctor_check_permission(struct doctor *doctor);

/* doctor_hardware.h: the CPU, its PMUs, the NMI watchdog, and how many counters are left. */
#pragma once
#include "doctor_findings.h"

void doctor_check_hardware(struct doctor *doctor);

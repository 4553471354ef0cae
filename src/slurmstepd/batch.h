/* A batch script, as a launch of one task. */
#pragma once

#include "slurmstepd/stepd.h"

/* Writes the script to the spool, and fills `stepd->launch`. ERROR_SYSTEM is the node's fault. */
int batch_prepare(struct stepd *stepd, struct error *err);
void batch_clean_up(const struct stepd *stepd);

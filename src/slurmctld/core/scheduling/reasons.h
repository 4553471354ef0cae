/* Why a queued job waits. Nothing is stored with the job: reasons are worked out for a line when someone asks. */
#pragma once

#include "slurmctld/core/scheduling/state.h"

/* A start at this moment, heeding only what is held and what is reserved of licenses. */
struct outlook line_present_outlook(const struct controller *controller, const struct line *line);
/* What holds the line, other than a lack of free nodes or jobs ahead of it. NULL if nothing does. */
const char *line_hindrance(struct controller *controller, struct line *line);
/* The reason of a queued job, and the line that it comes from: the one that is nearest to starting. */
const char *job_pending_reason(struct controller *controller, const struct job *job, struct line **ret_line);

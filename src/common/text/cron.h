/* The schedules of a crontab: five fields, such as "30 2 * * mon-fri", or a word, such as @daily. */
#pragma once

#include "common/base/error.h"

/* The first whole minute after `after`, in the local time zone. Fails for one that is malformed or never comes. */
int cron_next_time(const char *schedule, int64_t after, int64_t *ret_time, struct error *err);

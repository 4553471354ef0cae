/* An SVG of utilization and waits over the time of one or more replays. */
#pragma once

#include "cli/sluice/simulate/replay.h"
#include "common/base/buffer.h"

void chart_draw(struct buffer *out, const struct replay *replays, uint32_t count);

/* Signals by name. */
#pragma once

#include "common/base/error.h"

/* "USR1", "sigusr1" or "10". */
int signal_parse(const char *text, uint32_t *ret_signal, struct error *err);
/* "USR1", or NULL for a signal that has no name. */
const char *signal_name(uint32_t signal);

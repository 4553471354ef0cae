/* The parts of the base library that nearly every file needs. */
#pragma once

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/buffer.h"
#include "common/base/error.h"
#include "common/base/log.h"
#include "common/base/macros.h"
#include "common/base/memory.h"
#include "common/base/string.h"
#include "common/base/vector.h"

/* Jobs and partitions as job_submit.lua sees them: plain tables, under Slurm's field names and with its sentinels. */
#pragma once

#include <lua.h>

#include "common/model/partition.h"
#include "common/wire/job_messages.h"

#define LUA_NO_VALUE_16 0xfffe
#define LUA_NO_VALUE 0xfffffffe
#define LUA_NO_VALUE_64 (-2)
#define LUA_MEMORY_PER_CPU INT64_MIN
#define LUA_NICE_OFFSET 0x80000000

/* Each leaves a table on the stack. */
void lua_fields_push_request(lua_State *lua, const struct job_request *request);
void lua_fields_push_partition(lua_State *lua, const struct partition *partition);
/* The settings of `scontrol update job` that have a field, as a request. */
void lua_fields_push_update(lua_State *lua, const struct vector *settings);

/* Each takes the fields of the table at `after` that differ from those of the one at `before`. They raise a Lua error
 * at a value of the wrong type. */
void lua_fields_take_request(lua_State *lua, int before, int after, struct job_request *request);
void lua_fields_take_update(lua_State *lua, int before, int after, struct vector *settings);

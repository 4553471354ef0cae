#include "slurmctld/server/lua_fields.h"

#include <lauxlib.h>

#include "common/base/base.h"
#include "common/text/duration.h"
#include "common/text/number.h"

enum lua_kind {
    AS_TEXT,
    AS_GRES,    /* "gres/gpu:2" */
    AS_COUNT,   /* NO_VAL if not given */
    AS_COUNT16, /* NO_VAL16 if not given */
    AS_MINUTES, /* a count, which an update writes as a length of time */
    AS_MEBIBYTES,
    AS_TIME,
    AS_FLAG,
    AS_BITS,
    AS_CHOICE,
    AS_NICE,
    AS_PRIORITY,
    AS_SHARING,
    AS_MEMORY, /* either of the two, with the top bit set for memory per CPU */
};

static const struct lua_field {
    const char *name;
    enum lua_kind kind;
    size_t offset;
    const char *update_key; /* of `scontrol update job` */
} fields[] = {
#define AT(member) offsetof(struct job_request, member)
    { "account", AS_TEXT, AT(needs.account), "Account" },
    { "admin_comment", AS_TEXT, AT(details.admin_comment), "AdminComment" },
    { "alloc_node", AS_TEXT, AT(details.submit_host) },
    { "array_inx", AS_TEXT, AT(array) },
    { "begin_time", AS_TIME, AT(begin_time) },
    { "comment", AS_TEXT, AT(details.comment), "Comment" },
    { "contiguous", AS_FLAG, AT(needs.contiguous) },
    { "core_spec", AS_COUNT16, AT(needs.specialized_cores) },
    { "cores_per_socket", AS_COUNT16, AT(needs.cores_per_socket) },
    { "cpus_per_task", AS_COUNT16, AT(needs.cpus_per_task), "CPUsPerTask" },
    { "deadline", AS_TIME, AT(needs.deadline) },
    { "dependency", AS_TEXT, AT(dependency), "Dependency" },
    { "exc_nodes", AS_TEXT, AT(needs.excluded_nodes), "ExcNodeList" },
    { "extra", AS_TEXT, AT(needs.extra), "Extra" },
    { "features", AS_TEXT, AT(needs.features), "Features" },
    { "gres", AS_GRES, AT(needs.gres_per_node) },
    { "licenses", AS_TEXT, AT(needs.licenses), "Licenses" },
    { "mail_type", AS_BITS, AT(details.mail_events) },
    { "mail_user", AS_TEXT, AT(details.mail_user), "MailUser" },
    { "max_nodes", AS_COUNT, AT(needs.max_nodes) },
    { "min_mem_per_cpu", AS_MEBIBYTES, AT(needs.memory_per_cpu_mib), "MinMemoryCPU" },
    { "min_mem_per_node", AS_MEBIBYTES, AT(needs.memory_per_node_mib), "MinMemoryNode" },
    { "min_nodes", AS_COUNT, AT(needs.min_nodes), "NumNodes" },
    { "name", AS_TEXT, AT(details.name), "JobName" },
    { "nice", AS_NICE, AT(needs.nice) },
    { "ntasks_per_core", AS_COUNT16, AT(needs.tasks_per_core) },
    { "ntasks_per_gpu", AS_COUNT16, AT(needs.tasks_per_gpu) },
    { "ntasks_per_node", AS_COUNT16, AT(needs.tasks_per_node), "TasksPerNode" },
    { "ntasks_per_socket", AS_COUNT16, AT(needs.tasks_per_socket) },
    { "num_tasks", AS_COUNT, AT(needs.task_count), "NumTasks" },
    { "oversubscribe", AS_SHARING, AT(needs.sharing) },
    { "partition", AS_TEXT, AT(needs.partition), "Partition" },
    { "pn_min_cpus", AS_COUNT16, AT(needs.min_cpus_per_node), "MinCPUsNode" },
    { "pn_min_memory", AS_MEMORY, 0 },
    { "pn_min_tmp_disk", AS_MEBIBYTES, AT(needs.tmp_disk_mib) },
    { "prefer", AS_TEXT, AT(needs.preferred_features), "Prefer" },
    { "priority", AS_PRIORITY, 0 },
    { "qos", AS_TEXT, AT(needs.qos), "QOS" },
    { "reboot", AS_FLAG, AT(details.reboot) },
    { "req_nodes", AS_TEXT, AT(needs.required_nodes), "ReqNodeList" },
    { "req_switch", AS_COUNT, AT(needs.switches) },
    { "requeue", AS_CHOICE, AT(details.requeue) },
    { "reservation", AS_TEXT, AT(needs.reservation), "ReservationName" },
    { "shared", AS_SHARING, AT(needs.sharing) },
    { "sockets_per_node", AS_COUNT16, AT(needs.sockets_per_node) },
    { "std_err", AS_TEXT, AT(details.error), "StdErr" },
    { "std_in", AS_TEXT, AT(details.input), "StdIn" },
    { "std_out", AS_TEXT, AT(details.output), "StdOut" },
    { "threads_per_core", AS_COUNT16, AT(needs.threads_per_core) },
    { "time_limit", AS_MINUTES, AT(needs.time_limit_minutes), "TimeLimit" },
    { "time_min", AS_MINUTES, AT(needs.time_min_minutes), "TimeMin" },
    { "tres_per_job", AS_GRES, AT(needs.gres_per_job), "TresPerJob" },
    { "tres_per_node", AS_GRES, AT(needs.gres_per_node), "Gres" },
    { "tres_per_socket", AS_GRES, AT(needs.gres_per_socket), "TresPerSocket" },
    { "tres_per_task", AS_GRES, AT(needs.gres_per_task), "TresPerTask" },
    { "wait4switch", AS_COUNT, AT(needs.switches_wait_seconds) },
    { "wckey", AS_TEXT, AT(details.wckey), "WCKey" },
    { "work_dir", AS_TEXT, AT(details.work_directory), "WorkDir" },
};

static const lua_Integer sharing_values[] = { LUA_NO_VALUE_16, 0, 2, 1, 3 }; /* by enum sharing */

static void push_gres(lua_State *lua, const char *text)
{
    luaL_Buffer prefixed;
    luaL_buffinit(lua, &prefixed);
    for (size_t length; *text; text += length) {
        length = strcspn(text, ",");
        length += text[length] == ',';
        luaL_addstring(&prefixed, string_after(text, "gres/") ? "" : "gres/");
        luaL_addlstring(&prefixed, text, length);
    }
    luaL_pushresult(&prefixed);
}

static lua_Integer number_of(const struct lua_field *field, const struct job_request *request)
{
    const void *member = (const char *)request + field->offset;
    const struct job_needs *needs = &request->needs;
    switch (field->kind) {
    case AS_COUNT16:
        return *(const uint32_t *)member ? *(const uint32_t *)member : LUA_NO_VALUE_16;
    case AS_MEBIBYTES:
        return *(const uint64_t *)member == MEMORY_ALL ? 0 : *(const lua_Integer *)member;
    case AS_TIME:
        return *(const int64_t *)member;
    case AS_FLAG:
        return *(const bool *)member;
    case AS_BITS:
        return *(const uint32_t *)member;
    case AS_CHOICE:
        return *(const enum choice *)member ? *(const enum choice *)member == CHOICE_YES : LUA_NO_VALUE_16;
    case AS_NICE:
        return needs->nice ? LUA_NICE_OFFSET + (lua_Integer)needs->nice : LUA_NO_VALUE;
    case AS_PRIORITY:
        return request->hold ? 0 : needs->priority ? needs->priority : LUA_NO_VALUE;
    case AS_SHARING:
        return sharing_values[MIN(needs->sharing, LENGTH_OF(sharing_values) - 1)];
    case AS_MEMORY:
        if (needs->memory_per_cpu_mib)
            return LUA_MEMORY_PER_CPU | (lua_Integer)needs->memory_per_cpu_mib;
        return needs->memory_per_node_mib == MEMORY_ALL ? 0
               : needs->memory_per_node_mib             ? (lua_Integer)needs->memory_per_node_mib
                                                        : LUA_NO_VALUE_64;
    default:
        return *(const uint32_t *)member ? *(const uint32_t *)member : LUA_NO_VALUE;
    }
}

static void set_number(lua_State *lua, const char *name, lua_Integer number)
{
    lua_pushinteger(lua, number);
    lua_setfield(lua, -2, name);
}

static void set_text(lua_State *lua, const char *name, const char *text)
{
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
}

static void set_per_gpu(lua_State *lua, const char *name, uint64_t amount)
{
    if (!amount)
        return;
    lua_pushfstring(lua, "gres/gpu:%I", (lua_Integer)amount);
    lua_setfield(lua, -2, name);
}

void lua_fields_push_request(lua_State *lua, const struct job_request *request)
{
    lua_newtable(lua);
    for (const struct lua_field *field = fields; field < fields + LENGTH_OF(fields); field++) {
        const void *member = (const char *)request + field->offset;
        if (field->kind == AS_GRES && *(char *const *)member) {
            push_gres(lua, *(char *const *)member);
            lua_setfield(lua, -2, field->name);
        } else if (field->kind == AS_TEXT || field->kind == AS_GRES) {
            set_text(lua, field->name, *(char *const *)member);
        } else if (field->kind != AS_MEBIBYTES || *(const uint64_t *)member) {
            set_number(lua, field->name, number_of(field, request));
        }
    }
    set_number(lua, "min_cpus", job_needs_cpu_count(&request->needs));
    set_number(lua, "max_cpus", LUA_NO_VALUE);
    set_per_gpu(lua, "cpus_per_tres", request->needs.cpus_per_gpu);
    set_per_gpu(lua, "mem_per_tres", request->needs.memory_per_gpu_mib);
    lua_pushboolean(lua, request->details.cron_schedule != NULL);
    lua_setfield(lua, -2, "cron_job");
}

void lua_fields_push_partition(lua_State *lua, const struct partition *partition)
{
    lua_newtable(lua);
    set_text(lua, "name", partition->name);
    set_text(lua, "nodes", partition->node_list);
    set_text(lua, "allow_accounts", partition->allow_accounts);
    set_text(lua, "allow_groups", partition->allow_groups);
    set_text(lua, "allow_qos", partition->allow_qos);
    set_text(lua, "deny_accounts", partition->deny_accounts);
    set_text(lua, "deny_qos", partition->deny_qos);
    set_text(lua, "qos", partition->qos);
    set_number(lua, "default_time", partition->default_time_minutes ? partition->default_time_minutes : LUA_NO_VALUE);
    set_number(lua, "max_time", partition->max_time_minutes);
    set_number(lua, "min_nodes", partition->min_nodes);
    set_number(lua, "max_nodes", partition->max_nodes);
    set_number(lua, "max_cpus_per_node", partition->max_cpus_per_node);
    set_number(lua, "def_mem_per_cpu", (lua_Integer)partition->resources.default_memory_per_cpu_mib);
    set_number(lua, "max_mem_per_cpu", (lua_Integer)partition->resources.max_memory_per_cpu_mib);
    set_number(lua, "priority_tier", partition->priority_tier);
    set_number(lua, "priority_job_factor", partition->priority_job_factor);
    set_number(lua, "flag_default", partition->is_default);
    set_number(lua, "state_up",
               partition->state == PARTITION_UP         ? 3
               : partition->state == PARTITION_INACTIVE ? 0
                                                        : partition->state);
    set_number(lua, "total_cpus", partition->cpu_count);
    set_number(lua, "total_nodes", partition->node_count);
}

void lua_fields_push_update(lua_State *lua, const struct vector *settings)
{
    struct job_request request = { 0 }; /* borrows its texts */
    for (const struct lua_field *field = fields; field < fields + LENGTH_OF(fields); field++) {
        const char *value = field->update_key ? settings_find(settings, field->update_key) : NULL;
        void *member = (char *)&request + field->offset;
        if (!value)
            continue;
        if (field->kind == AS_TEXT || field->kind == AS_GRES)
            *(const char **)member = value;
        else if (field->kind == AS_MEBIBYTES)
            size_parse_mib(value, member, NULL);
        else
            (field->kind == AS_MINUTES ? duration_parse_minutes : number_parse_u32)(value, member, NULL);
    }
    lua_fields_push_request(lua, &request);
}

/* If the field has changed, leaves its new value on the stack. */
static bool push_if_changed(lua_State *lua, int before, int after, const struct lua_field *field)
{
    lua_getfield(lua, after, field->name);
    lua_getfield(lua, before, field->name);
    bool changed = !lua_compare(lua, -1, -2, LUA_OPEQ), text = field->kind == AS_TEXT || field->kind == AS_GRES;
    lua_pop(lua, changed ? 1 : 2);
    if (changed && !lua_isnil(lua, -1) && !(text ? lua_isstring(lua, -1) : lua_isnumber(lua, -1)))
        luaL_error(lua, "the field %s must be %s", field->name, text ? "a string" : "a number");
    return changed;
}

static lua_Integer top_number(lua_State *lua)
{
    if (lua_isnil(lua, -1))
        return LUA_NO_VALUE_64;
    return lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : (lua_Integer)MAX(MIN(lua_tonumber(lua, -1), 1e18), -1e18);
}

static void take_memory(struct job_needs *needs, uint64_t *member, uint64_t mib)
{
    needs->memory_per_node_mib = needs->memory_per_cpu_mib = needs->memory_per_gpu_mib = 0;
    *member = mib;
}

static void take_number(const struct lua_field *field, struct job_request *request, lua_Integer number)
{
    void *member = (char *)request + field->offset;
    struct job_needs *needs = &request->needs;
    bool unset =
        number == LUA_NO_VALUE_64 || number == LUA_NO_VALUE || (number == LUA_NO_VALUE_16 && field->kind != AS_MINUTES);
    switch (field->kind) {
    case AS_MEBIBYTES:
        if (member != &needs->tmp_disk_mib && !unset)
            take_memory(needs, member, 0);
        *(uint64_t *)member = unset ? 0 : (uint64_t)number;
        break;
    case AS_MEMORY:
        take_memory(needs, number < 0 ? &needs->memory_per_cpu_mib : &needs->memory_per_node_mib,
                    unset    ? 0
                    : number ? (uint64_t)(number & INT64_MAX)
                             : MEMORY_ALL);
        break;
    case AS_TIME:
        *(int64_t *)member = unset ? 0 : number;
        break;
    case AS_FLAG:
        *(bool *)member = !unset && number;
        break;
    case AS_CHOICE:
        *(enum choice *)member = unset ? CHOICE_DEFAULT : number ? CHOICE_YES : CHOICE_NO;
        break;
    case AS_NICE:
        needs->nice = unset ? 0 : (int32_t)((uint64_t)number - LUA_NICE_OFFSET);
        break;
    case AS_PRIORITY:
        request->hold = number == 0;
        needs->priority = unset ? 0 : (uint32_t)number;
        break;
    case AS_SHARING:
        for (needs->sharing = LENGTH_OF(sharing_values) - 1;
             needs->sharing && sharing_values[needs->sharing] != number;)
            needs->sharing--;
        break;
    default:
        *(uint32_t *)member = unset ? 0 : (uint32_t)number;
    }
}

void lua_fields_take_request(lua_State *lua, int before, int after, struct job_request *request)
{
    for (const struct lua_field *field = fields; field < fields + LENGTH_OF(fields); field++) {
        if (!push_if_changed(lua, before, after, field))
            continue;
        if (field->kind == AS_TEXT || field->kind == AS_GRES)
            string_replace((char **)(void *)((char *)request + field->offset), lua_tostring(lua, -1));
        else
            take_number(field, request, top_number(lua));
        lua_pop(lua, 1);
    }
}

void lua_fields_take_update(lua_State *lua, int before, int after, struct vector *settings)
{
    for (const struct lua_field *field = fields; field < fields + LENGTH_OF(fields); field++) {
        if (!field->update_key || !push_if_changed(lua, before, after, field))
            continue;
        for (uint32_t index = settings->count; index-- > 0;)
            if (string_equal_fold(((const struct setting *)settings->items[index])->key, field->update_key))
                setting_free(vector_remove_at(settings, index));
        bool text = field->kind == AS_TEXT || field->kind == AS_GRES;
        lua_Integer number = text ? 0 : top_number(lua);
        if (!lua_isnil(lua, -1) && number != LUA_NO_VALUE && number != LUA_NO_VALUE_16) {
            AUTO(memory) char *written = number == UNLIMITED ? string_copy("UNLIMITED") : string_format("%lld", number);
            settings_add(settings, field->update_key, text ? lua_tostring(lua, -1) : written);
        }
        lua_pop(lua, 1);
    }
}

/* Accounting on a cluster that has no slurmdbd: everything is allowed. */
#include "slurmctld/core/accounting.h"

enum admin_level accounting_admin_level(const struct controller *controller, const struct identity *user)
{
    return ADMIN_LEVEL_NONE;
}

bool accounting_coordinates(const struct controller *controller, const struct identity *user, const char *account)
{
    return false;
}

uint32_t accounting_backlog(const struct controller *controller)
{
    return 0;
}

int accounting_resolve(struct controller *controller, struct job_needs *needs, struct error *err)
{
    return 0;
}

int accounting_admit(struct controller *controller, const struct job_needs *needs, uint32_t added_jobs,
                     struct error *err)
{
    return 0;
}

bool accounting_blocks(struct controller *controller, const struct prospect *prospect, struct limit_block *ret_block)
{
    return false;
}

struct accounting_factors accounting_factors(struct controller *controller, const struct job_needs *needs)
{
    return (struct accounting_factors){ 0 };
}

struct qos_preemption accounting_qos_preemption(const struct controller *controller, const char *qos)
{
    return (struct qos_preemption){ 0 };
}

bool accounting_qos_has_flag(const struct controller *controller, const char *qos, const char *flag)
{
    return false;
}

const struct module accounting_module = { 0 };

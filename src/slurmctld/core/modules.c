#include "slurmctld/core/modules.h"

#include "slurmctld/core/accounting.h"
#include "slurmctld/core/answers.h"
#include "slurmctld/core/dependencies.h"
#include "slurmctld/core/job_life.h"
#include "slurmctld/core/job_submit.h"
#include "slurmctld/core/job_waits.h"
#include "slurmctld/core/node_listings.h"
#include "slurmctld/core/partitions.h"
#include "slurmctld/core/releases.h"
#include "slurmctld/core/scheduler.h"
#include "slurmctld/core/site_programs.h"
#include "slurmctld/core/steps.h"
#include "slurmctld/core/subscriptions.h"

/* clang-format off */
const struct module *const core_modules[] = {
    &answers_module,
    &traces_module,
    &nodes_module,
    &partitions_module,
    &job_table_module,
    &steps_module,
    &releases_module,
    &accounting_module,
    &scheduler_module,
    &dependencies_module,
    &power_module,
    &site_programs_module,
    &job_life_module,
    &node_links_module,
    &node_changes_module,
    &step_requests_module,
    &job_waits_module,
    &job_submit_module,
    &job_query_module,
    &job_actions_module,
    &cluster_query_module,
    &node_listings_module,
    &triggers_module,
    &crontabs_module,
    &subscriptions_module,
    NULL,
};
/* clang-format on */

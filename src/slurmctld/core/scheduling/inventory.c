#include "slurmctld/core/scheduling/inventory.h"

#include "slurmctld/core/scheduling/licenses.h"
#include "slurmctld/core/scheduling/plans.h"
#include "slurmctld/core/scheduling/preemption.h"
#include "slurmctld/core/scheduling/queue.h"
#include "slurmctld/core/scheduling/reservations.h"

struct lane *inventory_lane(const struct scheduler *scheduler, const char *partition)
{
    VECTOR_EACH (struct lane, lane, &scheduler->lanes)
        if (string_equal(lane->partition->name, partition))
            return lane;
    return NULL;
}

int64_t job_expected_end(const struct controller *controller, const struct job *job)
{
    if (!job_active(job))
        return 0;
    if (job->state == JOB_SUSPENDED)
        return job->end_time + MAX(controller->now - job->suspend_time, 0);
    int64_t eviction = preemption_deadline(controller, job);
    return MIN(job->end_time, eviction);
}

static struct tenant tenant_of(const struct controller *controller, const struct holding *holding)
{
    struct job *job = holding->job;
    const struct lane *lane = inventory_lane(controller->scheduler, job->partition);
    bool shares = lane && (lane->policy.forced_sharing || job->needs->sharing == SHARING_OVERSUBSCRIBE);
    return (struct tenant){
        .owner = job,
        .grant = holding->grant,
        .partition = lane ? lane->partition : NULL,
        .uid = job->needs->uid,
        .keeps_others_out = job->needs->sharing == SHARING_EXCLUSIVE_USER || (lane && lane->partition->exclusive_user),
        .suspended = job->state == JOB_SUSPENDED,
        .sharers = shares ? lane->policy.sharers : 1,
        .end = job_expected_end(controller, job),
    };
}

static bool set_membership(struct bitset *set, uint32_t position, bool member)
{
    bool changed = bitset_has(set, position) != member;
    (member ? bitset_add : bitset_remove)(set, position);
    return changed;
}

/* The tenants of a large cluster are seldom in the processor's cache, and fetching them side by side hides most of
 * that. */
static void prefetch_tenants(const struct node_entry *node)
{
    VECTOR_EACH (const struct holding, holding, &node->holdings) {
        memory_prefetch(holding->job, offsetof(struct job, node_list));
        memory_prefetch(holding->grant, sizeof *holding->grant);
    }
    VECTOR_EACH (const struct holding, holding, &node->holdings) {
        memory_prefetch(holding->job->partition, 1);
        memory_prefetch(holding->grant->cores.words, 1);
        memory_prefetch(holding->grant->gres.items, 1);
    }
}

static void refresh_machine(struct controller *controller, uint32_t position, bool count_memory)
{
    struct scheduler *scheduler = controller->scheduler;
    const struct node_entry *node = controller->nodes.items[position];
    struct machine *machine = &scheduler->fleet.machines[position];
    if (set_membership(&scheduler->fleet.in_service, position, node_in_service(node))) {
        scheduler->service_epoch++;
        plans_outdate(scheduler);
    }
    set_membership(&scheduler->fleet.open, position, node_takes_jobs(node));
    prefetch_tenants(node);
    machine_vacate(machine);
    VECTOR_EACH (const struct holding, holding, &node->holdings) {
        struct tenant tenant = tenant_of(controller, holding);
        machine_add_tenant(machine, &tenant, count_memory);
        scheduler->keeps_nodes_for_users |= tenant.keeps_others_out;
    }
    reservations_book_cores(machine);
    fleet_settle(&scheduler->fleet, machine);
}

static void add_machine_tres(const struct machine *machine, struct vector *tres)
{
    tres_add(tres, "cpu", machine->ledger.capacity.of[AMOUNT_CPUS]);
    tres_add(tres, "mem", machine->ledger.capacity.of[AMOUNT_MEMORY]);
    tres_add(tres, "node", 1);
    tres_add_gres(tres, &machine->node->pools, 1);
}

static uint64_t memory_limit_of(const struct controller *controller, const struct partition *partition)
{
    uint64_t own = partition->resources.max_memory_per_node_mib;
    return own ? own : controller->configuration->resources.max_memory_per_node_mib;
}

static void build_lanes(struct controller *controller)
{
    struct scheduler *scheduler = controller->scheduler;
    const struct configuration *configuration = controller->configuration;
    scheduler->highest_job_factor = 0;
    scheduler->lowest_tier = UINT32_MAX;
    VECTOR_EACH (const struct partition, partition, &controller->partitions) {
        struct lane *lane = NEW(struct lane);
        lane->partition = partition;
        lane->policy = select_policy_of(configuration->select_type, configuration->select_parameters, partition);
        lane->policy.max_tasks_per_node = configuration->max_tasks_per_node;
        lane->policy.max_memory_per_node_mib = memory_limit_of(controller, partition);
        BITSET_EACH (position, &partition->members)
            add_machine_tres(&scheduler->fleet.machines[position], &lane->tres);
        vector_add(&scheduler->lanes, lane);
        scheduler->lowest_tier = MIN(scheduler->lowest_tier, partition->priority_tier);
        scheduler->highest_job_factor = MAX(scheduler->highest_job_factor, partition->priority_job_factor);
    }
}

static void build(struct controller *controller)
{
    struct scheduler *scheduler = controller->scheduler;
    struct error err = { 0 };
    scheduler->layout_stale = false;
    scheduler->service_epoch++;
    /* A node's entry begins with the node, and that with its definition. */
    fleet_build(&scheduler->fleet, &controller->nodes);
    if (topology_build(&scheduler->topology, controller->configuration, &controller->nodes, false, &err) < 0) {
        log_failure("the topology is not used", &err);
        topology_cleanup(&scheduler->topology);
    }
    scheduler->cluster_size = (struct job_size){ .nodes = scheduler->fleet.count };
    for (uint32_t position = 0; position < scheduler->fleet.count; position++) {
        scheduler->cluster_size.cpus += scheduler->fleet.machines[position].ledger.capacity.of[AMOUNT_CPUS];
        inventory_note_node(scheduler, position);
    }
    build_lanes(controller);
    licenses_build(controller);
    reservations_book(controller);
    queue_build(controller);
}

void inventory_sync(struct controller *controller)
{
    struct scheduler *scheduler = controller->scheduler;
    if (scheduler->layout_stale)
        build(controller);
    if (!STEAL(scheduler->has_changed_nodes))
        return;
    const struct lane *any = scheduler->lanes.count ? scheduler->lanes.items[0] : NULL;
    BITSET_EACH (position, &scheduler->changed_nodes)
        refresh_machine(controller, position, any && any->policy.count_memory);
    bitset_clear(&scheduler->changed_nodes);
}

void inventory_note_node(struct scheduler *scheduler, uint32_t position)
{
    if (scheduler->layout_stale || position >= scheduler->fleet.count)
        return;
    bitset_add(&scheduler->changed_nodes, position);
    scheduler->has_changed_nodes = true;
    scheduler->version++;
}

void inventory_discard(struct controller *controller)
{
    struct scheduler *scheduler = controller->scheduler;
    if (scheduler->layout_stale)
        return;
    plans_drop(scheduler);
    plans_forget_nodes(scheduler);
    queue_discard(scheduler);
    licenses_discard(scheduler);
    VECTOR_EACH (struct lane, lane, &scheduler->lanes) {
        tres_list_cleanup(&lane->tres);
        free(lane);
    }
    vector_cleanup(&scheduler->lanes);
    topology_cleanup(&scheduler->topology);
    fleet_cleanup(&scheduler->fleet);
    bitset_clear(&scheduler->changed_nodes);
    scheduler->layout_stale = true;
    scheduler->pass_under_way = false;
    scheduler->version++;
}

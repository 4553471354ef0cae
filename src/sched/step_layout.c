#include "sched/step_layout.h"

#include "common/base/base.h"
#include "common/base/map.h"
#include "common/model/distribution.h"
#include "common/text/hostlist.h"

/* The request, with what it inherits from the job filled in. */
struct demand {
    const struct job_needs *needs;
    struct distribution distribution;
    bool whole; /* all the job's CPUs on its nodes */
    bool launcher;
    uint32_t cpus_per_task;
    uint32_t max_tasks_per_node;
    uint32_t min_nodes, max_nodes;
    uint32_t first_node;
    struct vector required, excluded;
    uint64_t memory_per_node_mib, memory_per_cpu_mib, memory_per_gpu_mib;
    bool inherits_gres; /* all that the job has on its nodes */
    struct vector gres_per_step, gres_per_node, gres_per_task;
};

/* One of the job's nodes. */
struct site {
    const struct grant *held; /* by the job */
    struct grant *free;       /* what its other steps leave of that */
    bool required, excluded, chosen;
    uint32_t cpus_per_task; /* with the threads that it leaves idle */
    uint32_t capacity;      /* in tasks */
    uint32_t task_count;
    struct grant *grant;
};

struct plan {
    const struct demand *demand;
    struct site *sites;
    uint32_t site_count;
    struct map by_name;
    struct vector chosen; /* of struct site */
    uint32_t task_count;
    enum error_code shortage; /* what has kept a node from taking more tasks */
};

static void demand_cleanup(struct demand *demand)
{
    strings_cleanup(&demand->required);
    strings_cleanup(&demand->excluded);
    gres_list_cleanup(&demand->gres_per_step);
    gres_list_cleanup(&demand->gres_per_node);
    gres_list_cleanup(&demand->gres_per_task);
}

static void plan_cleanup(struct plan *plan)
{
    for (uint32_t index = 0; index < plan->site_count; index++) {
        grant_free(plan->sites[index].free);
        grant_free(plan->sites[index].grant);
    }
    free(plan->sites);
    map_cleanup(&plan->by_name);
    vector_cleanup(&plan->chosen);
}

static int read_gres(struct demand *demand, const struct job *job, struct error *err)
{
    const struct job_needs *needs = demand->needs;
    bool given = needs->gres_per_job || needs->gres_per_node || needs->gres_per_socket || needs->gres_per_task;
    if (!given || demand->launcher) {
        demand->inherits_gres = demand->launcher || !job->needs->gres_per_task || job->needs->gres_per_node;
        return demand->inherits_gres ? 0 : gres_parse(job->needs->gres_per_task, &demand->gres_per_task, err);
    }
    if (gres_parse(needs->gres_per_socket, &demand->gres_per_node, err) < 0)
        return -1;
    VECTOR_EACH (struct gres, gres, &demand->gres_per_node)
        gres->count *= MAX(needs->sockets_per_node, 1);
    if (gres_parse(needs->gres_per_job, &demand->gres_per_step, err) < 0 ||
        gres_parse(needs->gres_per_node, &demand->gres_per_node, err) < 0)
        return -1;
    return gres_parse(needs->gres_per_task, &demand->gres_per_task, err);
}

static int read_demand(const struct step_layout_input *input, struct demand *demand, struct error *err)
{
    const struct step_request *request = input->request;
    const struct job_needs *needs = demand->needs = &request->needs;
    demand->launcher = step_request_is_launcher(request);
    demand->whole = demand->launcher || !request->exact;
    demand->cpus_per_task = MAX(needs->cpus_per_task, 1);
    demand->max_tasks_per_node = input->max_tasks_per_node;
    if (needs->tasks_per_node)
        demand->max_tasks_per_node = MIN(demand->max_tasks_per_node, needs->tasks_per_node);
    demand->first_node = request->first_node;
    demand->min_nodes = MAX(needs->min_nodes, 1);
    demand->max_nodes = needs->max_nodes ? needs->max_nodes : UNLIMITED;
    if (needs->task_count)
        demand->max_nodes = MIN(demand->max_nodes, needs->task_count);
    if (demand->min_nodes > demand->max_nodes)
        return error_refuse(err, ERROR_INVALID_NODE_COUNT, "The step asks for more nodes than it has tasks.");

    bool own_memory = needs->memory_per_node_mib || needs->memory_per_cpu_mib || needs->memory_per_gpu_mib;
    const struct job_needs *memory = own_memory ? needs : input->job->needs;
    if (!demand->launcher && memory->memory_per_node_mib != MEMORY_ALL) {
        demand->memory_per_node_mib = memory->memory_per_node_mib;
        demand->memory_per_cpu_mib = memory->memory_per_cpu_mib;
        demand->memory_per_gpu_mib = memory->memory_per_gpu_mib;
    }
    if (distribution_parse(needs->distribution, &demand->distribution, err) < 0 ||
        hostlist_expand(needs->required_nodes, &demand->required, err) < 0 ||
        hostlist_expand(needs->excluded_nodes, &demand->excluded, err) < 0)
        return -1;
    return read_gres(demand, input->job, err);
}

/* What a node can give */

static void subtract(struct grant *free, const struct grant *used)
{
    free->cpu_count -= MIN(free->cpu_count, used->cpu_count);
    free->memory_mib -= MIN(free->memory_mib, used->memory_mib);
    bitset_subtract(&free->cores, &used->cores);
    VECTOR_EACH (const struct gres, gres, &used->gres) {
        struct gres *pool = gres_entry(&free->gres, gres->name, gres->type);
        if (pool->not_consumed)
            continue;
        if (bitset_count(&pool->devices) == pool->count)
            bitset_subtract(&pool->devices, &gres->devices);
        pool->count -= MIN(pool->count, gres->count);
    }
}

static uint64_t available(const struct grant *grant, const struct gres *wanted)
{
    return gres_total(&grant->gres, wanted->name, wanted->type);
}

static uint64_t gres_capacity(const struct demand *demand, const struct site *site)
{
    uint64_t capacity = UNLIMITED64;
    if (demand->inherits_gres)
        VECTOR_EACH (const struct gres, gres, &site->held->gres)
            if (available(site->free, gres) < available(site->held, gres))
                return 0;
    VECTOR_EACH (const struct gres, gres, &demand->gres_per_node)
        if (available(site->free, gres) < gres->count)
            return 0;
    VECTOR_EACH (const struct gres, gres, &demand->gres_per_step)
        if (gres->count && !available(site->free, gres))
            return 0;
    VECTOR_EACH (const struct gres, gres, &demand->gres_per_task)
        if (gres->count)
            capacity = MIN(capacity, available(site->free, gres) / gres->count);
    return capacity;
}

static uint64_t memory_capacity(const struct demand *demand, const struct site *site)
{
    if (!site->held->memory_mib)
        return UNLIMITED64;
    if (demand->memory_per_node_mib > site->free->memory_mib)
        return 0;
    if (!demand->memory_per_cpu_mib || demand->needs->overcommit)
        return UNLIMITED64;
    return site->free->memory_mib / demand->memory_per_cpu_mib / demand->cpus_per_task;
}

static uint64_t cpu_capacity(const struct demand *demand, const struct site *site)
{
    if (!site->free->cpu_count || (demand->whole && site->free->cpu_count < site->held->cpu_count))
        return 0;
    return demand->needs->overcommit || demand->launcher ? UNLIMITED64 : site->free->cpu_count / site->cpus_per_task;
}

static uint32_t cpus_per_core(const struct grant *grant)
{
    uint32_t core_count = bitset_count(&grant->cores);
    return core_count ? MAX(DIVIDE_UP(grant->cpu_count, core_count), 1) : 1;
}

static void measure(struct plan *plan, struct site *site)
{
    const struct demand *demand = plan->demand;
    uint32_t threads = demand->needs->threads_per_core, per_core = cpus_per_core(site->held);
    uint64_t cpus = threads && threads < per_core ? (uint64_t)DIVIDE_UP(demand->cpus_per_task, threads) * per_core
                                                  : demand->cpus_per_task;
    site->cpus_per_task = (uint32_t)MIN(cpus, UINT32_MAX);
    const struct {
        uint64_t capacity;
        enum error_code shortage;
    } bounds[] = {
        { cpu_capacity(demand, site), ERROR_TOO_MANY_CPUS },
        { gres_capacity(demand, site), ERROR_INVALID_GRES },
        { memory_capacity(demand, site), ERROR_INVALID_MEMORY },
    };
    site->capacity = site->excluded || site->held->released ? 0 : demand->max_tasks_per_node;
    for (size_t index = 0; index < LENGTH_OF(bounds); index++) {
        if (bounds[index].capacity < site->capacity) {
            site->capacity = (uint32_t)bounds[index].capacity;
            plan->shortage = bounds[index].shortage;
        }
    }
}

static int survey(struct plan *plan, const struct job *job, const struct vector *neighbours, struct error *err)
{
    plan->sites = NEW_ARRAY(struct site, job->grants.count);
    VECTOR_EACH (const struct grant, grant, &job->grants) {
        struct site *site = &plan->sites[plan->site_count];
        *site = (struct site){ .held = grant, .free = grant_copy(grant) };
        site->excluded = plan->site_count++ < plan->demand->first_node;
        map_put_text(&plan->by_name, grant->node, site);
    }
    VECTOR_EACH (const char, name, &plan->demand->excluded) {
        struct site *site = map_get_text(&plan->by_name, name);
        if (site)
            site->excluded = true;
    }
    VECTOR_EACH (const char, name, &plan->demand->required) {
        struct site *site = map_get_text(&plan->by_name, name);
        if (!site || site->held->released)
            return error_refuse(err, ERROR_NODE_CONFIGURATION, "Node %s is not among the job's, which are %s.", name,
                                job->node_list);
        site->required = true;
    }
    VECTOR_EACH (const struct step, step, neighbours) {
        VECTOR_EACH (const struct grant, grant, &step->grants) {
            struct site *site = step->overlaps || grant->released ? NULL : map_get_text(&plan->by_name, grant->node);
            if (site)
                subtract(site->free, grant);
        }
    }
    for (uint32_t index = 0; index < plan->site_count; index++)
        measure(plan, &plan->sites[index]);
    return 0;
}

/* Choosing nodes */

static int refuse_shortage(const struct plan *plan, struct error *err)
{
    enum error_code code = plan->shortage ? plan->shortage : ERROR_TOO_MANY_CPUS;
    return error_refuse(err, code, "The job's nodes have too %s for the step.",
                        code == ERROR_INVALID_GRES     ? "few generic resources"
                        : code == ERROR_INVALID_MEMORY ? "little memory"
                        : plan->shortage               ? "few CPUs"
                                                       : "low a limit on tasks per node");
}

/* What the nodes chosen so far still lack. */
struct tally {
    uint32_t nodes;
    uint64_t capacity;
    struct vector gres; /* found, of `gres_per_step` */
};

static void tally_cleanup(struct tally *tally)
{
    gres_list_cleanup(&tally->gres);
}

static bool has_step_gres(const struct demand *demand, const struct tally *tally)
{
    VECTOR_EACH (const struct gres, gres, &demand->gres_per_step)
        if (gres_total(&tally->gres, gres->name, gres->type) < gres->count)
            return false;
    return true;
}

static bool suffices(const struct demand *demand, const struct tally *tally)
{
    return tally->nodes >= demand->min_nodes && tally->capacity >= demand->needs->task_count &&
           has_step_gres(demand, tally);
}

static void choose(const struct demand *demand, struct site *site, struct tally *tally)
{
    site->chosen = true;
    tally->nodes++;
    tally->capacity += site->capacity;
    VECTOR_EACH (const struct gres, gres, &demand->gres_per_step)
        gres_entry(&tally->gres, gres->name, gres->type)->count += available(site->free, gres);
}

/* Takes the required nodes, and then others in the order given. A list longer than the step is a choice of nodes. */
static bool choose_in_order(struct plan *plan, const struct vector *order)
{
    const struct demand *demand = plan->demand;
    AUTO(tally) struct tally tally = { 0 };
    uint32_t required_count = 0;
    VECTOR_EACH (struct site, site, order) {
        site->chosen = false;
        required_count += site->required;
    }
    bool among_required = required_count > demand->max_nodes;
    VECTOR_EACH (struct site, site, order) {
        if (!site->required || among_required)
            continue;
        if (!site->capacity)
            return false;
        choose(demand, site, &tally);
    }
    VECTOR_EACH (struct site, site, order) {
        bool wants_more = !suffices(demand, &tally) || demand->needs->max_nodes;
        if (wants_more && tally.nodes < demand->max_nodes && !site->chosen && site->capacity &&
            (site->required || !among_required))
            choose(demand, site, &tally);
    }
    if (!has_step_gres(demand, &tally))
        plan->shortage = ERROR_INVALID_GRES;
    return suffices(demand, &tally);
}

static int roomiest_first(const void *left_item, const void *right_item)
{
    const struct site *left = left_item, *right = right_item;
    return left->capacity != right->capacity ? COMPARE(right->capacity, left->capacity) : COMPARE(left, right);
}

static int choose_nodes(struct plan *plan, struct error *err)
{
    AUTO(vector) struct vector order = { 0 };
    uint32_t eligible_count = 0;
    for (uint32_t index = 0; index < plan->site_count; index++) {
        vector_add(&order, &plan->sites[index]);
        eligible_count += !plan->sites[index].excluded && !plan->sites[index].held->released;
    }
    if (eligible_count < plan->demand->min_nodes)
        return error_refuse(err, ERROR_NODE_CONFIGURATION, "The step asks for %u nodes, and the job has %u for it.",
                            plan->demand->min_nodes, eligible_count);
    if (!choose_in_order(plan, &order)) {
        vector_sort(&order, roomiest_first);
        if (!choose_in_order(plan, &order))
            return refuse_shortage(plan, err);
    }
    for (uint32_t index = 0; index < plan->site_count; index++)
        if (plan->sites[index].chosen)
            vector_add(&plan->chosen, &plan->sites[index]);
    return 0;
}

/* Dealing ranks */

static void give_rank(struct site *site, uint32_t rank)
{
    if (!site->grant)
        site->grant = NEW(struct grant);
    numbers_add(&site->grant->task_ids, rank);
}

/* Goes round the nodes, giving each up to `turn` more tasks, until all are placed. A node gets more tasks than it has
 * CPUs for only when all have. `ranks` says whether the ranks are to follow that order. */
static void deal(struct plan *plan, uint32_t turn, bool ranks)
{
    uint32_t dealt = 0, empty_count = plan->chosen.count;
    for (int overcommitting = 0; overcommitting < 2; overcommitting++) {
        AUTO(vector) struct vector open = vector_copy(&plan->chosen);
        while (open.count && dealt < plan->task_count) {
            uint32_t kept = 0;
            for (uint32_t index = 0; index < open.count; index++) {
                struct site *site = open.items[index];
                uint32_t comfortable = MAX(site->free->cpu_count / site->cpus_per_task, 1);
                uint32_t limit = overcommitting ? site->capacity : MIN(site->capacity, comfortable);
                empty_count -= !site->task_count;
                uint32_t count = MIN(MIN(turn, limit - site->task_count), plan->task_count - dealt - empty_count);
                for (uint32_t offset = 0; ranks && offset < count; offset++)
                    give_rank(site, dealt + offset);
                site->task_count += count;
                dealt += count;
                if (site->task_count < limit)
                    open.items[kept++] = site;
            }
            open.count = kept;
        }
    }
}

static int deal_ranks(struct plan *plan, struct error *err)
{
    const struct distribution *distribution = &plan->demand->distribution;
    const struct job_needs *needs = plan->demand->needs;
    uint64_t capacity = 0;
    VECTOR_EACH (const struct site, site, &plan->chosen)
        capacity += site->capacity;
    uint64_t count =
        needs->task_count ? needs->task_count : (uint64_t)plan->chosen.count * MAX(needs->tasks_per_node, 1);
    if (count > capacity)
        return refuse_shortage(plan, err);
    plan->task_count = (uint32_t)count;

    if (distribution->nodes == DEAL_CYCLIC || distribution->nodes == DEAL_PLANE) {
        deal(plan, MAX(distribution->plane_size, 1), true);
        return 0;
    }
    deal(plan, distribution->pack ? UNLIMITED : 1, false);
    uint32_t rank = 0;
    VECTOR_EACH (struct site, site, &plan->chosen)
        for (uint32_t count_here = 0; count_here < site->task_count; count_here++)
            give_rank(site, rank++);
    return 0;
}

static int deal_as_listed(struct plan *plan, struct error *err)
{
    const struct vector *names = &plan->demand->required;
    uint32_t count = plan->demand->needs->task_count ? plan->demand->needs->task_count : names->count;
    if (!count || count > names->count)
        return error_refuse(err, ERROR_BAD_DISTRIBUTION, "An arbitrary layout needs a node's name for each task.");
    for (uint32_t rank = 0; rank < count; rank++) {
        struct site *site = map_get_text(&plan->by_name, names->items[rank]);
        if (!site->task_count)
            vector_add(&plan->chosen, site);
        if (++site->task_count > site->capacity)
            return refuse_shortage(plan, err);
        give_rank(site, rank);
    }
    return 0;
}

/* Sharing out */

/* Moves up to `count` of a resource from what is free to the step, and returns how many that was. */
static uint64_t take_gres(struct site *site, const struct gres *wanted, uint64_t count)
{
    uint64_t left = count;
    VECTOR_EACH (struct gres, pool, &site->free->gres) {
        uint64_t amount = MIN(left, pool->count);
        if (!amount || !string_equal(pool->name, wanted->name) ||
            (wanted->type && !string_equal(pool->type, wanted->type)))
            continue;
        struct gres *taken = gres_entry(&site->grant->gres, pool->name, pool->type);
        if (bitset_count(&pool->devices) == pool->count) {
            for (uint64_t index = 0; index < amount; index++) {
                uint32_t device = bitset_next(&pool->devices, 0);
                bitset_add(&taken->devices, device);
                bitset_remove(&pool->devices, device);
            }
        } else { /* shards, which share their devices */
            bitset_unite(&taken->devices, &pool->devices);
        }
        taken->not_consumed = pool->not_consumed;
        taken->count += amount;
        pool->count -= amount;
        left -= amount;
    }
    return count - left;
}

static void top_up(struct site *site, const struct gres *wanted, uint64_t count)
{
    take_gres(site, wanted, count - MIN(count, available(site->grant, wanted)));
}

static void share_gres(struct plan *plan)
{
    const struct demand *demand = plan->demand;
    VECTOR_EACH (struct site, site, &plan->chosen) {
        VECTOR_EACH (const struct gres, gres, demand->inherits_gres ? &site->held->gres : &demand->gres_per_node)
            take_gres(site, gres, gres->count);
        VECTOR_EACH (const struct gres, gres, &demand->gres_per_task)
            top_up(site, gres, gres->count * site->task_count);
    }
    VECTOR_EACH (const struct gres, gres, &demand->gres_per_step) {
        uint64_t left = gres->count;
        VECTOR_EACH (const struct site, site, &plan->chosen)
            left -= MIN(left, available(site->grant, gres));
        for (uint64_t before = 0; left && left != before;) {
            uint64_t turn = MAX(left / plan->chosen.count, 1);
            before = left;
            VECTOR_EACH (struct site, site, &plan->chosen)
                left -= take_gres(site, gres, MIN(turn, left));
        }
    }
}

static void share_cores(struct site *site)
{
    uint32_t held_count = bitset_count(&site->held->cores);
    if (!held_count)
        return;
    uint32_t wanted = DIVIDE_UP(site->grant->cpu_count, cpus_per_core(site->held));
    if (site->grant->cpu_count == site->held->cpu_count)
        wanted = held_count;
    /* When no core is idle, the step gets spare threads of cores that its neighbours use. */
    const struct bitset *sources[] = { &site->free->cores, &site->held->cores };
    for (size_t index = 0; index < LENGTH_OF(sources); index++) {
        BITSET_EACH (core, sources[index]) {
            if (wanted && !bitset_has(&site->grant->cores, core)) {
                bitset_add(&site->grant->cores, core);
                wanted--;
            }
        }
    }
}

static int share_node(const struct demand *demand, struct site *site, struct error *err)
{
    struct grant *grant = site->grant;
    uint64_t gpus = gres_total(&grant->gres, "gpu", NULL);
    uint64_t cpus = MAX((uint64_t)site->task_count * site->cpus_per_task, gpus * demand->needs->cpus_per_gpu);
    if (cpus > site->free->cpu_count && !demand->needs->overcommit && !demand->launcher)
        return error_refuse(err, ERROR_TOO_MANY_CPUS, "The step needs %" PRIu64 " CPUs on %s, where the job has %u.",
                            cpus, site->held->node, site->held->cpu_count);
    grant->node = string_copy(site->held->node);
    grant->task_count = site->task_count;
    grant->cpu_count = demand->whole ? site->held->cpu_count : (uint32_t)MIN(cpus, site->free->cpu_count);
    share_cores(site);
    uint64_t working_cpus = (uint64_t)grant->cpu_count * demand->cpus_per_task / site->cpus_per_task;
    uint64_t memory_mib =
        demand->memory_per_node_mib + demand->memory_per_cpu_mib * working_cpus + demand->memory_per_gpu_mib * gpus;
    grant->memory_mib = site->held->memory_mib ? MIN(memory_mib, site->held->memory_mib) : memory_mib;
    if (site->held->memory_mib && grant->memory_mib > site->free->memory_mib)
        return error_refuse(err, ERROR_INVALID_MEMORY, "The job has too little memory on %s.", grant->node);
    return 0;
}

static int lay_out(const struct demand *demand, const struct job *job, const struct vector *neighbours,
                   struct vector *grants, struct error *err)
{
    AUTO(plan) struct plan plan = { .demand = demand };
    if (survey(&plan, job, neighbours, err) < 0)
        return -1;
    if (demand->distribution.nodes == DEAL_ARBITRARY ? deal_as_listed(&plan, err) < 0
                                                     : choose_nodes(&plan, err) < 0 || deal_ranks(&plan, err) < 0)
        return -1;
    share_gres(&plan);
    VECTOR_EACH (struct site, site, &plan.chosen)
        if (share_node(demand, site, err) < 0)
            return -1;
    VECTOR_EACH (struct site, site, &plan.chosen)
        vector_add(grants, STEAL(site->grant));
    return 0;
}

int step_layout(const struct step_layout_input *input, struct vector *grants, struct error *err)
{
    static const struct vector none;
    AUTO(demand) struct demand demand = { 0 };
    if (read_demand(input, &demand, err) < 0)
        return -1;
    bool alone = demand.launcher || input->request->overlap;
    if (!alone && lay_out(&demand, input->job, input->neighbours, grants, err) == 0)
        return 0;
    if (lay_out(&demand, input->job, &none, grants, err) < 0)
        return -1;
    if (alone)
        return 0;
    grant_list_cleanup(grants);
    return error_refuse(err, ERROR_NODES_BUSY,
                        "Other steps of the job hold what this one needs. --overlap shares it, and --exact with "
                        "--mem takes only a part.");
}

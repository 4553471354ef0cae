/* What each job that has not ended counts for. Whenever a job changes, its old charge is taken back and a new one made,
 * so no count depends on the order or the kind of the changes. */
#include "common/text/index_set.h"
#include "slurmctld/core/accounting/state.h"
#include "slurmctld/core/job_life.h"
#include "slurmctld/core/partitions.h"
#include "slurmctld/core/scheduler.h"

#define BUDGET_REVIEW_MS 5000

struct charge {
    uint32_t job_id;
    struct payers payers;
    struct tally *members[4]; /* the user's and the account's, in each QOS; any may be NULL */
    uint32_t job_count;       /* more than 1 for an array's waiting tasks */
    bool runs;
    struct holding_terms terms;
    bool accrues;
    struct accrual_queue *withheld_in;
    struct list_link withheld;
};

/* Jobs that wait for room under the same accrue limits, first come first. */
struct accrual_queue {
    struct payers payers;
    struct list charges;
};

struct payers payers_of(const struct accounting *accounting, const struct job_needs *needs,
                        const struct partition *partition)
{
    struct payers payers = {
        ledger_of_user(accounting, needs->account, needs->user_name, partition ? partition->name : NULL),
        ledger_of_qos(accounting, needs->qos),
        ledger_of_qos(accounting, partition ? partition->qos : NULL),
    };
    if (payers.partition_qos == payers.qos)
        payers.partition_qos = NULL;
    return payers;
}

struct tally *member_tally_of(struct map *members, const char *name)
{
    name = string_or(name, "");
    struct member_tally *member = map_get_text(members, name);
    if (!member) {
        member = memory_zeroed(1, sizeof *member + strlen(name) + 1);
        memcpy(member->name, name, strlen(name) + 1);
        map_put_text(members, member->name, member);
    }
    return &member->tally;
}

static void post_to_tally(struct tally *tally, const struct charge *charge, int sign, int64_t now)
{
    tally->submitted += (uint32_t)sign * charge->job_count;
    tally->accruing += (uint32_t)sign * charge->accrues;
    if (charge->runs)
        (sign > 0 ? tally_hold : tally_release)(tally, &charge->terms, now);
}

/* `when` is 0 for the time that each tally has reached. */
static void post(struct accounting *accounting, const struct charge *charge, int sign, int64_t when)
{
    struct ledger *chains[] = { charge->payers.association, charge->payers.qos, charge->payers.partition_qos };
    for (size_t index = 0; index < LENGTH_OF(chains); index++) {
        for (struct ledger *ledger = chains[index]; ledger; ledger = ledger->parent) {
            post_to_tally(&ledger->tally, charge, sign, when);
            if (charge->runs)
                ledger_touch(accounting, ledger);
        }
    }
    for (size_t index = 0; index < LENGTH_OF(charge->members); index++)
        if (charge->members[index])
            post_to_tally(charge->members[index], charge, sign, when);
}

static const struct partition *first_partition(const struct controller *controller, const struct job *job)
{
    const char *names = string_or(job_partition(job), "");
    AUTO(memory) char *first = string_copy_length(names, strcspn(names, ","));
    return partition_find(controller, first);
}

static void withhold(struct accounting *accounting, struct charge *charge)
{
    struct accrual_queue *queue = map_get_bytes(&accounting->withheld, &charge->payers, sizeof charge->payers);
    if (!queue) {
        queue = memory_copy(&(struct accrual_queue){ charge->payers }, sizeof *queue);
        map_put_bytes(&accounting->withheld, &queue->payers, sizeof queue->payers, queue);
    }
    charge->withheld_in = queue;
    list_append(&queue->charges, &charge->withheld);
}

static void set_accrue_time(struct controller *controller, struct job *job, int64_t time)
{
    if (job->accrue_time != time)
        job_touch(controller, job);
    job->accrue_time = time;
}

/* A job that has become eligible gains by age at once, unless a limit is full or others already wait for it. */
static void decide_accrual(struct controller *controller, struct job *job, struct charge *charge)
{
    struct accounting *accounting = controller->accounting;
    if (!job->eligible_time || job->hold) {
        set_accrue_time(controller, job, 0);
        return;
    }
    if (!job->accrue_time && accounting->enforce.limits && accounting->limit_kinds & ACCRUE_LIMITS) {
        const struct accrual_queue *queue =
            map_get_bytes(&accounting->withheld, &charge->payers, sizeof charge->payers);
        bool has_room =
            !(queue && queue->charges.count) && admission_lets_accrue(controller, charge->payers, job->needs);
        set_accrue_time(controller, job, has_room ? job->eligible_time : ACCRUAL_WITHHELD);
    }
    charge->accrues = job->accrue_time != ACCRUAL_WITHHELD;
    if (!charge->accrues)
        withhold(accounting, charge);
}

void charges_review_accrual(struct controller *controller)
{
    struct accounting *accounting = controller->accounting;
    if (!STEAL(accounting->accrual_is_due))
        return;
    MAP_EACH (struct accrual_queue, queue, &accounting->withheld) {
        LIST_EACH (struct charge, charge, &queue->charges, withheld) {
            struct job *job = job_find(controller, charge->job_id);
            if (accounting->enforce.limits && !admission_lets_accrue(controller, queue->payers, job->needs))
                break;
            set_accrue_time(controller, job, controller->now);
            list_remove(&STEAL(charge->withheld_in)->charges, &charge->withheld);
            post(accounting, charge, -1, controller->now);
            charge->accrues = true;
            post(accounting, charge, 1, controller->now);
        }
    }
}

static void add_charge(struct controller *controller, struct job *job, int64_t when)
{
    struct accounting *accounting = controller->accounting;
    struct charge *charge = NEW(struct charge);
    charge->job_id = job->id;
    charge->payers = payers_of(accounting, job->needs, first_partition(controller, job));
    struct ledger *qos[] = { charge->payers.qos, charge->payers.partition_qos };
    for (size_t index = 0; index < LENGTH_OF(qos); index++) {
        if (!qos[index])
            continue;
        charge->members[2 * index] = member_tally_of(&qos[index]->by_user, job->needs->user_name);
        charge->members[2 * index + 1] = member_tally_of(&qos[index]->by_account, job->needs->account);
    }
    charge->job_count = job->array_tasks.count ? index_set_count(&job->array_tasks) : 1;
    charge->runs = job_active(job);
    if (charge->runs) {
        job_add_allocated_tres(job, &charge->terms.tres);
        charge->terms.usage_factor = job->state == JOB_SUSPENDED ? 0 : qos[0] ? qos[0]->qos->usage_factor : 1;
        charge->terms.end_time = job->end_time;
        VECTOR_EACH (const struct grant, grant, &job->grants)
            if (accounting->counts_nodes && !grant->released)
                strings_add(&charge->terms.nodes, grant->node);
        set_accrue_time(controller, job, 0);
    } else {
        decide_accrual(controller, job, charge);
    }
    map_put(&accounting->charges, job->id, charge);
    post(accounting, charge, 1, when);
}

static bool is_chargeable(const struct job *job)
{
    return job->state == JOB_PENDING || job_active(job);
}

static void charge_free(struct charge *charge)
{
    if (charge->withheld_in)
        list_remove(&charge->withheld_in->charges, &charge->withheld);
    tres_list_cleanup(&charge->terms.tres);
    strings_cleanup(&charge->terms.nodes);
    free(charge);
}

void charges_review_job(struct controller *controller, struct job *job, bool is_gone)
{
    struct accounting *accounting = controller->accounting;
    struct charge *before = map_remove(&accounting->charges, job->id);
    if (before) {
        post(accounting, before, -1, controller->now);
        if (before->runs && accounting->enforce.limits)
            scheduler_wake(controller);
        accounting->accrual_is_due |= accounting->withheld.count != 0;
        charge_free(before);
    }
    if (!is_gone && is_chargeable(job))
        add_charge(controller, job, controller->now);
}

/* Without "safe", a job may start on a budget that it will outlast, and is ended when that runs out. */
static void end_jobs_over_budget(struct controller *controller)
{
    AUTO(numbers) struct numbers running = { 0 };
    MAP_EACH (const struct charge, charge, &controller->accounting->charges)
        if (charge->runs)
            numbers_add(&running, charge->job_id);
    for (uint32_t index = 0; index < running.count; index++) {
        struct job *job = job_find(controller, running.items[index]);
        struct limit_block block;
        if (job->state != JOB_RUNNING || !admission_exhausts(controller, job, &block))
            continue;
        log_info("job %u is ended: %s", job->id, block.explanation);
        string_replace(&job->failure, block.explanation);
        job_end(controller, job, JOB_TIMEOUT, "TimeLimit");
    }
}

static void on_budget_review(struct controller *controller, struct timer *timer)
{
    if (!controller->accounting->enforce.safe)
        end_jobs_over_budget(controller);
    scheduler_wake(controller);
    timer_set(controller, timer, controller->now_ms + BUDGET_REVIEW_MS);
}

void charges_cleanup(struct accounting *accounting)
{
    MAP_EACH (struct charge, charge, &accounting->charges)
        charge_free(charge);
    map_cleanup(&accounting->charges);
    MAP_EACH (struct accrual_queue, queue, &accounting->withheld)
        free(queue);
    map_cleanup(&accounting->withheld);
}

/* A restored tally goes on from when it was stored, so that jobs are charged for the time that the controller was away.
 */
static void forget_jobs(const struct map *ledgers, int64_t now, bool restoring)
{
    MAP_EACH (struct ledger, ledger, ledgers)
        tally_forget_jobs(&ledger->tally, restoring && ledger->tally.as_of ? 0 : now);
}

void charges_recount(struct controller *controller)
{
    struct accounting *accounting = controller->accounting;
    bool restoring = !accounting->budget_timer.fire;
    charges_cleanup(accounting);
    forget_jobs(&accounting->association_ledgers, controller->now, restoring);
    forget_jobs(&accounting->qos_ledgers, controller->now, restoring);
    for (struct job *job = job_after(controller, 0); job; job = job_after(controller, job->id))
        if (is_chargeable(job))
            add_charge(controller, job, 0);

    accounting->accrual_is_due = true;
    accounting->budget_timer.fire = on_budget_review;
    if (accounting->limit_kinds & BUDGET_LIMITS && accounting->enforce.limits)
        timer_set(controller, &accounting->budget_timer, controller->now_ms + BUDGET_REVIEW_MS);
    else
        timer_cancel(controller, &accounting->budget_timer);
}

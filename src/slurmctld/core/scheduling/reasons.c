#include "slurmctld/core/scheduling/reasons.h"

#include "slurmctld/core/scheduling/fits.h"
#include "slurmctld/core/scheduling/inventory.h"
#include "slurmctld/core/scheduling/licenses.h"
#include "slurmctld/core/scheduling/placing.h"
#include "slurmctld/core/scheduling/plans.h"
#include "slurmctld/core/scheduling/queue.h"
#include "slurmctld/core/scheduling/reservations.h"

struct outlook line_present_outlook(const struct controller *controller, const struct line *line)
{
    int64_t seconds = minutes_to_seconds(line_shortest_minutes(controller, line, controller->now));
    return (struct outlook){ controller->now, controller->now, controller->now + seconds + 1, CLAIM_LICENSES,
                             .exempt = reservation_of_line(controller, line) };
}

static const char *find_hindrance(struct controller *controller, struct line *line)
{
    const struct booking *booking;
    struct outlook present = line_present_outlook(controller, line);
    if (line->barrier)
        return line->barrier;
    if (line_limit(controller, line))
        return line->limit;
    if (fit_outage(controller, line->fit))
        return line->fit->outage;
    return licenses_lacking(line, &present) ? "Licenses" : reservations_hindrance(controller, line, &booking);
}

const char *line_hindrance(struct controller *controller, struct line *line)
{
    if (line->reason_at != controller->scheduler->version) {
        line->reason = find_hindrance(controller, line);
        line->reason_at = controller->scheduler->version;
    }
    return line->reason;
}

static const struct line *first_waiting(struct controller *controller, struct lane *lane)
{
    const struct scheduler *scheduler = controller->scheduler;
    if (lane->first_waiting_at == scheduler->version)
        return lane->first_waiting;
    lane->first_waiting_at = scheduler->version;
    VECTOR_EACH (struct line, line, &scheduler->order)
        if (line->lane == lane && !line_hindrance(controller, line))
            return lane->first_waiting = line;
    return lane->first_waiting = NULL;
}

/* A heterogeneous job is held by whatever holds any of its components. */
static const char *component_hindrance(struct controller *controller, const struct job *leader, struct line **ret_line)
{
    for (uint32_t offset = 1; offset < leader->het_size; offset++) {
        const struct job *component = job_find(controller, leader->id + offset);
        const struct vector *lines = component ? queue_lines_of_job(controller, component) : &(struct vector){ 0 };
        bool free_to_go = false;
        VECTOR_EACH (struct line, line, lines)
            free_to_go |= !line_hindrance(controller, line);
        if (lines->count && !free_to_go)
            return line_hindrance(controller, *ret_line = lines->items[0]);
    }
    return NULL;
}

const char *job_pending_reason(struct controller *controller, const struct job *job, struct line **ret_line)
{
    const char *reason = component_hindrance(controller, job, ret_line);
    if (reason)
        return reason;
    bool waits_for_turn = false;
    *ret_line = NULL;
    VECTOR_EACH (struct line, line, queue_lines_of_job(controller, job)) {
        const char *hindrance = line_hindrance(controller, line);
        if (!hindrance && group_first_job(line->group) == job && first_waiting(controller, line->lane) == line) {
            *ret_line = line;
            return "Resources";
        }
        if (!reason || (!hindrance && !waits_for_turn)) {
            *ret_line = line;
            reason = hindrance ? hindrance : "Priority";
            waits_for_turn = !hindrance;
        }
    }
    return reason ? reason : "PartitionConfig";
}

void scheduler_describe_job(struct controller *controller, const struct job *job, struct job *view)
{
    struct scheduler *scheduler = controller->scheduler;
    inventory_sync(controller);
    queue_review(controller);
    view->priority = 1;
    VECTOR_EACH (const struct line, line, queue_lines_of_job(controller, job)) {
        view->priority = MAX(view->priority, priority_clamp(line_rank_of(scheduler, line, job).priority));
        if (!view->node_count && (job->needs->task_count > 1 || job->needs->gres_per_job))
            view->node_count = fit_fewest_nodes(scheduler, line->fit);
    }

    const struct job *leader = job->het_offset ? job_find(controller, job->het_id) : job;
    struct line *line;
    if (!leader || !job_queued(leader))
        return;
    plans_request_estimates(controller);
    view->reason = (char *)job_pending_reason(controller, leader, &line);
    struct plan *plan = plans_find(scheduler, job->id);
    if (!plan)
        return;
    if (!plan->node_list)
        plan->node_list = nodes_fold(controller, &plan->nodes);
    view->start_time = MAX(plan->start, controller->now);
    view->end_time = view->start_time + plan->end - plan->start;
    view->node_list = plan->node_list;
}

/* Forecasts */

static bool forecast_line(struct controller *controller, struct spot *spot, int64_t not_before)
{
    const struct scheduler *scheduler = controller->scheduler;
    struct job imagined = { .id = JOB_ID_MAX, .submit_time = controller->now, .eligible_time = controller->now };
    struct rank rank = line_rank_of(scheduler, spot->line, &imagined);
    spot->plans_ahead = plans_ahead_of(scheduler, NULL, &rank);
    spot->heeded_kinds = HEED_COMMITMENTS;
    if (not_before <= controller->now && scheduler->settings.backfill && spot_find_now(controller, spot))
        return true;
    /* It cannot start at once, so it takes its turn among the jobs that have only estimates. */
    const struct line *last = scheduler->order.count ? scheduler->order.items[scheduler->order.count - 1] : NULL;
    if (last && rank_compare(&last->rank, &rank) < 0)
        spot->plans_ahead = plans_count(scheduler);
    spot->heeded_kinds = HEED_EVERYTHING;
    return spot_find_earliest(controller, spot, not_before, TIME_NEVER);
}

static int refuse_forecast(struct controller *controller, struct line *line, struct error *err)
{
    const char *reason = line ? line_hindrance(controller, line) : NULL;
    return error_refuse(err, line && line->barrier ? ERROR_PARTITION_CONFIGURATION : ERROR_NODE_NOT_AVAILABLE,
                        "The job would wait without an expected start, for this reason: %s.",
                        string_or(reason, "Resources"));
}

int scheduler_forecast(struct controller *controller, struct job_needs *needs, int64_t not_before, struct job *forecast,
                       struct error *err)
{
    inventory_sync(controller);
    queue_review(controller);
    plans_request_estimates(controller);
    const struct vector *lines = queue_lines_of_needs(controller, needs);
    VECTOR_EACH (struct line, line, lines) {
        AUTO(spot) struct spot spot = { line };
        if (line->barrier || !forecast_line(controller, &spot, not_before) ||
            (forecast->partition && spot.search.outlook.start >= forecast->start_time))
            continue;
        AUTO(bitset) struct bitset nodes = { 0 };
        spot_add_nodes(&spot, &nodes);
        free(forecast->node_list);
        forecast->node_list = nodes_fold(controller, &nodes);
        string_replace(&forecast->partition, line->lane->partition->name);
        forecast->start_time = spot.search.outlook.start;
        forecast->cpu_count = 0;
        OFFERS_EACH (share, &spot.shares) {
            struct portion portion;
            search_portion(&spot.search, share, &portion);
            forecast->cpu_count += (uint32_t)portion.amount.of[AMOUNT_CPUS];
        }
    }
    return forecast->partition ? 0 : refuse_forecast(controller, lines->count ? lines->items[0] : NULL, err);
}

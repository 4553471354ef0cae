#include "slurmstepd/reuse.h"

#include <malloc.h>

#include "slurmstepd/client.h"
#include "slurmstepd/confinement.h"
#include "slurmstepd/control.h"
#include "slurmstepd/input.h"
#include "slurmstepd/meter.h"
#include "slurmstepd/output.h"
#include "slurmstepd/spawn.h"

/* A task's peak memory starts from that of the process that forks it. */
#define HEAP_SIZE_MAX (1 << 20)

/* A step that is fit has started all its tasks. What failures, kills, MPI and a GPU vendor's library leave behind is
 * for the kernel to clear. */
static bool is_fit(const struct stepd *stepd)
{
    struct mallinfo2 heap = mallinfo2();
    return stepd->result.outcome == OUTCOME_EXITED && !stepd->terminating && stepd->task_count && !stepd->mpi_server &&
           !meter_has_opened_gpus(stepd) && heap.arena + heap.hblkhd <= HEAP_SIZE_MAX;
}

static void close_handle(uv_handle_t *handle, void *unused)
{
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

bool reuse_prepare(struct stepd *stepd)
{
    if (!is_fit(stepd))
        return false;
    control_stop(stepd);
    uv_walk(stepd->loop, close_handle, NULL);
    uv_run(stepd->loop, UV_RUN_DEFAULT);

    client_free(stepd);
    confinement_free(stepd);
    input_free(stepd);
    meter_free(stepd);
    output_free(stepd);
    spawn_free(stepd);
    free(stepd->deadlines);
    free(stepd->tasks);
    task_launch_clear(&stepd->launch);
    step_result_clear(&stepd->result);
    stepd_start_clear(&stepd->start);
    *stepd = (struct stepd){ .configuration = stepd->configuration };
    return true;
}

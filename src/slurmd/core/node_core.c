#include "slurmd/core/machine.h"

void node_core_cleanup(struct node_core *core)
{
    LIST_EACH (struct attempt, attempt, &core->attempts, link)
        attempt_free(attempt);
    *core = (struct node_core){ 0 };
}

void node_core_register(struct node_core *core, struct node_registration *registration)
{
    core->welcomed = false;
    registration->state_id = core->state_id;
    registration->epoch = core->epoch;
    registration->report.incarnation = core->incarnation;
    LIST_EACH (const struct attempt, attempt, &core->attempts, link) {
        vector_add(&registration->steps, step_presence_copy(&attempt->claim.step));
        VECTOR_EACH (const struct local_step, step, &attempt->steps)
            vector_add(&registration->steps, step_presence_copy(&step->claim.step));
    }
}

void node_core_take_welcome(struct node_core *core, const struct node_welcome *welcome)
{
    core->welcomed = true;
    core->state_id = welcome->state_id;
    core->epoch = welcome->epoch;
    attempts_report_all(core);
}

bool node_core_receive(struct node_core *core, const struct message *message)
{
    static const struct message_type *const types[] = { &message_step_launch, &message_job_prepare,
                                                        &message_job_terminate, &message_job_order };
    const struct message_type *type = NULL;
    for (size_t index = 0; index < LENGTH_OF(types); index++)
        type = types[index]->number == message->number ? types[index] : type;
    if (!type || !core->welcomed)
        return false;
    void *body = record_new(type->body);
    bool understood = message_get(message, type, body, NULL) == 0;
    if (understood && type == &message_step_launch)
        attempts_launch(core, body);
    else if (understood && type == &message_job_prepare)
        attempts_prepare(core, body);
    else if (understood && type == &message_job_terminate)
        attempts_terminate(core, body);
    else if (understood)
        attempts_pass_order(core, body);
    record_free(type->body, body);
    return understood;
}

void node_core_report(struct node_core *core, const struct message_type *type, const void *body,
                      report_answered *answered, void *context)
{
    if (core->welcomed)
        machine_call(core, type, body, answered, context);
}

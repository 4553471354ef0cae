#include "slurmstepd/mpi/service.h"

#define HANDSHAKE_TIMEOUT_MS 60000

struct call {
    mpi_answered *answered;
    void *context;
};

static void on_message(void *context, struct link *link, const struct message *message)
{
    struct mpi_service *service = context;
    struct mpi_fetch fetch = { 0 };
    if (message_is_answer(message)) {
        AUTO(memory) struct call *call = map_remove(&service->calls, message->call);
        AUTO(mpi_data_value) struct mpi_data reply = { 0 };
        if (call)
            call->answered(call->context,
                           message_get_reply(message, &message_mpi_gather, &reply, NULL) < 0 ? NULL : &reply.data);
    } else if (service->protocol->fetch && message_get(message, &message_mpi_fetch, &fetch, NULL) == 0) {
        service->protocol->fetch(service, fetch.rank, message->call);
    } else {
        mpi_service_answer(service, message->call, NULL);
    }
}

/* Without srun the step is being killed, or is about to be, so open calls are left to wait for that. */
static void on_closed(void *context, struct link *link, const struct error *why)
{
    ((struct mpi_service *)context)->hub = NULL;
}

void mpi_service_connect(struct mpi_service *service, const struct mpi_protocol *protocol, const char *host)
{
    static const struct link_callbacks callbacks = { .message = on_message, .closed = on_closed };
    const struct stepd *stepd = service->stepd;
    struct trust trust = trust_of_step(&stepd->step->client_key);
    struct link_options options = { service->loop, &trust, NULL, HANDSHAKE_TIMEOUT_MS, &callbacks, service };
    service->protocol = protocol;
    service->hub = link_connect(&options, host, stepd->step->client_port);
    link_send(service->hub, &message_task_greeting, &(struct task_greeting){ stepd->start.launch.node_index, true });
}

void mpi_service_call(struct mpi_service *service, const struct message_type *type, const void *request,
                      mpi_answered *answered, void *context)
{
    if (!service->hub) {
        answered(context, NULL);
        return;
    }
    map_put(&service->calls, ++service->last_call,
            memory_copy(&(struct call){ answered, context }, sizeof(struct call)));
    link_call(service->hub, type, service->last_call, request);
}

void mpi_service_answer(struct mpi_service *service, uint32_t call, const struct buffer *data)
{
    struct error err;
    error_set(&err, ERROR_NOT_FOUND, NULL, "the rank has published nothing");
    if (service->hub && data)
        link_reply(service->hub, &message_mpi_fetch, call, &(struct mpi_data){ *data });
    else if (service->hub)
        link_fail(service->hub, call, &err);
}

void mpi_service_abort(struct mpi_service *service, uint32_t rank, int code, const char *text)
{
    if (service->hub)
        link_send(service->hub, &message_mpi_abort, &(struct mpi_abort){ rank, code, (char *)text });
}

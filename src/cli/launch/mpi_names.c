#include "cli/launch/mpi_names.h"

#include "common/base/base.h"

#define NAME_COUNT_MAX 65536
#define NAME_SIZE_MAX 65536 /* with its value */

struct waiter {
    struct link *link;
    uint32_t call;
    char *name;
};

static void drop_waiter(struct mpi_names *names, uint32_t index)
{
    AUTO(memory) struct waiter *waiter = vector_remove_at(&names->waiting, index);
    free(waiter->name);
}

void mpi_names_cleanup(struct mpi_names *names)
{
    MAP_EACH (struct mpi_name, name, &names->published)
        mpi_name_free(name);
    map_cleanup(&names->published);
    while (names->waiting.count)
        drop_waiter(names, names->waiting.count - 1);
    vector_cleanup(&names->waiting);
}

void mpi_names_forget_link(struct mpi_names *names, const struct link *link)
{
    for (uint32_t index = names->waiting.count; index-- > 0;)
        if (((const struct waiter *)names->waiting.items[index])->link == link)
            drop_waiter(names, index);
}

static void withdraw(struct mpi_names *names, const char *name)
{
    mpi_name_free(map_remove_text(&names->published, name));
}

static void tell(struct mpi_names *names, const struct mpi_name *name, struct link *link, uint32_t call)
{
    link_reply(link, &message_mpi_name, call, &(struct mpi_data){ name->value });
    if (name->once)
        withdraw(names, name->name);
}

static void publish(struct mpi_names *names, const struct mpi_name *request)
{
    struct mpi_name *name = mpi_name_copy(request);
    map_put_text(&names->published, name->name, name);
    for (uint32_t index = names->waiting.count; index-- > 0;) {
        const struct waiter *waiter = names->waiting.items[index];
        if (!string_equal(waiter->name, request->name))
            continue;
        tell(names, name, waiter->link, waiter->call);
        drop_waiter(names, index);
        if (request->once)
            return;
    }
}

static int check(const struct mpi_names *names, const struct mpi_name *request, bool known, struct error *err)
{
    if (!request->name || strlen(request->name) + request->value.length > NAME_SIZE_MAX)
        return error_set(err, ERROR_INVALID, NULL, "the name is empty or too long");
    if (request->action == NAME_PUBLISH && (known || names->published.count == NAME_COUNT_MAX))
        return error_set(err, ERROR_EXISTS, NULL, "the name is taken, or there are too many");
    if (!known && (request->action == NAME_WITHDRAW || request->action == NAME_LOOK_UP))
        return error_set(err, ERROR_NOT_FOUND, NULL, "the name is not published");
    return 0;
}

void mpi_names_serve(struct mpi_names *names, struct link *link, uint32_t call, const struct mpi_name *request)
{
    const struct mpi_name *known = map_get_text(&names->published, string_or(request->name, ""));
    struct error err;
    if (check(names, request, known != NULL, &err) < 0) {
        link_fail(link, call, &err);
    } else if (request->action == NAME_PUBLISH) {
        publish(names, request);
        link_reply(link, &message_mpi_name, call, NULL);
    } else if (request->action == NAME_WITHDRAW) {
        withdraw(names, request->name);
        link_reply(link, &message_mpi_name, call, NULL);
    } else if (known) {
        tell(names, known, link, call);
    } else {
        vector_add(&names->waiting,
                   memory_copy(&(struct waiter){ link, call, string_copy(request->name) }, sizeof(struct waiter)));
    }
}

#include "slurmctld/core/answers.h"

#define KEPT_SECONDS 3600

struct answer {
    uint64_t nonce;
    uint32_t uid;
    int64_t time;
    struct buffer body;
    struct timer expiry;
};
DECLARE_RECORD(answer);

static const struct field answer_fields[] = {
    FIELD(answer, 1, nonce),
    FIELD(answer, 2, uid),
    FIELD(answer, 3, time),
    FIELD(answer, 4, body),
};
DEFINE_RECORD(answer);

/* The key is the first two members. */
#define KEY_SIZE (sizeof(uint64_t) + sizeof(uint32_t))

struct answers {
    struct map by_key;
};

static char *stored_key(const struct answer *answer)
{
    return string_format("%u:%" PRIx64, answer->uid, answer->nonce);
}

static void expire(struct controller *controller, struct timer *timer)
{
    AUTO(answer) struct answer *answer = CONTAINER_OF(timer, struct answer, expiry);
    AUTO(memory) char *key = stored_key(answer);
    map_remove_bytes(&controller->answers->by_key, answer, KEY_SIZE);
    core_erase(controller, RECORD_ANSWER, key);
}

static void adopt(struct controller *controller, struct answer *answer)
{
    /* A buffer has room to grow, which a million of these should not. */
    answer->body.capacity = answer->body.length + 1;
    answer->body.data = memory_resize(answer->body.data, answer->body.capacity, 1);
    answer->expiry.fire = expire;
    timer_set(controller, &answer->expiry, (answer->time + KEPT_SECONDS) * 1000);
    map_put_bytes(&controller->answers->by_key, answer, KEY_SIZE, answer);
}

const struct buffer *answers_find(const struct controller *controller, const struct reply_address *address)
{
    struct answer wanted = { .nonce = address->nonce, .uid = address->uid };
    const struct answer *answer = map_get_bytes(&controller->answers->by_key, &wanted, KEY_SIZE);
    return answer ? &answer->body : NULL;
}

void answers_keep(struct controller *controller, const struct reply_address *address, const void *body, size_t length)
{
    if (answers_find(controller, address))
        return;
    struct answer *answer = NEW(struct answer);
    *answer = (struct answer){ .nonce = address->nonce, .uid = address->uid, .time = controller->now };
    buffer_append(&answer->body, body, length);
    adopt(controller, answer);
    AUTO(memory) char *key = stored_key(answer);
    core_save(controller, RECORD_ANSWER, key, &answer_type, answer);
}

static int restore(struct controller *controller, const struct stored_change *stored, struct error *err)
{
    AUTO(answer) struct answer *answer = NEW(struct answer);
    if (core_decode(stored, &answer_type, answer, err) < 0)
        return -1;
    adopt(controller, STEAL(answer));
    return 0;
}

static void create(struct controller *controller)
{
    controller->answers = NEW(struct answers);
}

static void destroy(struct controller *controller)
{
    MAP_EACH (struct answer, answer, &controller->answers->by_key) {
        timer_cancel(controller, &answer->expiry);
        answer_free(answer);
    }
    map_cleanup(&controller->answers->by_key);
    free(controller->answers);
}

const struct module answers_module = {
    .create = create,
    .destroy = destroy,
    .first_kind = RECORD_ANSWER,
    .last_kind = RECORD_ANSWER,
    .restore = restore,
};

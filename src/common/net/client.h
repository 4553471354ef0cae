/* How a command talks to the controller. It finds the leader by itself and rides out a restart or a failover: a request
 * is sent again until it is answered, and one that changes something is carried out only once. */
#pragma once

#include "common/net/connection.h"
#include "common/wire/token_messages.h"

struct client {
    const struct configuration *configuration;
    struct trust trust;
    struct connection *connection; /* NULL until the first call */
    uint32_t controller_index;
    const struct token *token; /* if not NULL, each connection acts as its user */
    uint32_t call_ahead;
};

/* slurm.conf as a command needs it. Reports what is wrong and exits if there is none. */
struct configuration *client_load_configuration(void);

/* AUTO(client) struct client client = client_of(configuration); connects at the first call. */
struct client client_of(const struct configuration *configuration);
void client_cleanup(struct client *client);

/* Decodes the answer into a zeroed record. `request` and `reply` may be NULL. If no controller answers in time, the
 * error is ERROR_CONTROLLER_UNREACHABLE or ERROR_TIMEOUT, and says whether the request may have been carried out. */
int client_call(struct client *client, const struct message_type *type, const void *request, void *reply,
                struct error *err);
/* The same for a request that is answered when something happens. It never gives up on the controller. */
int client_wait(struct client *client, const struct message_type *type, const void *request, void *reply,
                struct error *err);

/* client_call() without the decoding. The answer is valid until the next is received. */
int client_ask(struct client *client, const struct message_type *type, const void *request, struct message *ret_answer,
               struct error *err);
/* Sends now the query that the next client_ask() will name. */
void client_ask_ahead(struct client *client, const struct message_type *type, const void *request);

/* How long to go on looking for a leader. */
int64_t client_patience_ms(const struct configuration *configuration);
int client_timeout_ms(const struct configuration *configuration);
/* The pause before another round of the controllers, jittered so that clients do not return as a crowd. */
int64_t client_pause_ms(uint32_t failed_rounds);

/* JSON web tokens, by which a REST client says who it is. */
#pragma once

#include "common/wire/message.h"

struct token_request {
    char *user_name;           /* NULL for the caller */
    uint32_t lifespan_seconds; /* 0 for the default */
};
DECLARE_RECORD(token_request);

struct token {
    char *text;
    char *user_name; /* whom to act as, if the token is root's or SlurmUser's; may be NULL */
};
DECLARE_RECORD(token);

/* Answered with a token. */
extern const struct message_type message_token_issue;
/* To the controller or slurmdbd. Once it is answered, the connection is that of the token's user. The reply is a token
 * with only the user's name. */
extern const struct message_type message_token_present;

/* The API's layouts of what accounting holds. */
#pragma once

#include "common/model/job_record.h"
#include "common/model/registry.h"
#include "common/view/schema.h"

extern const struct schema job_record_schema, share_schema;
extern const struct schema cluster_schema, account_schema, user_schema, association_schema, qos_schema, tres_schema;

/* "DenyOnLimit" for "DENY_LIMIT". An unknown flag is returned as it is. */
const char *qos_flag_from_api(const char *flag);

void answer_add_job_record(struct answer *answer, const struct job_record *record, int64_t now);
/* Puts the entity's key, such as "accounts", and an array of these records of the registry. An account's or a user's
 * associations and coordinators are those that the registry has. */
void answer_put_entities(struct answer *answer, const struct registry *registry, enum entity entity,
                         const struct vector *records);
/* Puts "shares", from a vector of struct association_share. */
void answer_put_shares(struct answer *answer, const struct vector *shares);

/* The "where" of sacctmgr: which records a listing or a change is about. An empty list lets everything pass. */
#pragma once

#include "common/model/registry.h"

enum facet {
    FACET_CLUSTER,
    FACET_ACCOUNT,
    FACET_USER,
    FACET_PARTITION,
    FACET_PARENT,
    FACET_QOS,
    FACET_DEFAULT_QOS,
    FACET_DEFAULT_ACCOUNT,
    FACET_DEFAULT_WCKEY,
    FACET_WCKEY,
    FACET_DESCRIPTION,
    FACET_ORGANIZATION,
    FACET_ADMIN_LEVEL,
    FACET_PREEMPT_MODE,
    FACET_TYPE,
    FACET_TRES,
    FACET_ID,
    FACET_COUNT,
};

struct selection {
    struct vector values[FACET_COUNT]; /* of strings; "" asks for records that have none */
};

/* The facet that a key names, where "Name" is that of `entity`. FACET_COUNT if there is none. */
enum facet facet_find(enum entity entity, const char *key);
void selection_add(struct selection *selection, enum facet facet, const char *list);
/* Adds each struct setting of `conditions`. */
int selection_parse(struct selection *selection, enum entity entity, const struct vector *conditions,
                    struct error *err);
void selection_cleanup(struct selection *selection);

bool selection_empty(const struct selection *selection);
bool selection_passes(const struct selection *selection, enum facet facet, const char *value);
/* Whether it says more of an account or a user than their own records can answer. */
bool selection_names_associations(const struct selection *selection, enum entity entity);
/* An association passes only if its user or account does too. */
bool selection_matches(const struct selection *selection, const struct registry *registry, enum entity entity,
                       const void *record);

/* What a step's ranks have published by MPI_Publish_name and its like, and the lookups that wait for a name. */
#pragma once

#include "common/base/map.h"
#include "common/net/link.h"
#include "common/wire/task_messages.h"

/* A zeroed struct is empty. */
struct mpi_names {
    struct map published; /* of struct mpi_name */
    struct vector waiting;
};

void mpi_names_cleanup(struct mpi_names *names);
/* Answers the call, now or once the name is published. */
void mpi_names_serve(struct mpi_names *names, struct link *link, uint32_t call, const struct mpi_name *request);
void mpi_names_forget_link(struct mpi_names *names, const struct link *link);

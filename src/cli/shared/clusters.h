/* -M and --clusters. */
#pragma once

#include "common/conf/configuration.h"

/* Appends a configuration for each cluster of a comma-separated list, or of "all". Without a list, that is the local
 * one. Reports what is wrong and exits if a cluster is unknown. */
void clusters_load(const char *names, struct vector *clusters);
void clusters_cleanup(struct vector *clusters);

/* The node's devices, from three sources: its definition's Gres, gres.conf, and detection. */
#pragma once

#include "common/conf/configuration.h"

/* Appends a struct gres_device for each. With `open_ended`, for a node that has no definition to keep to, all GPUs that
 * are detected count, unless the definition or gres.conf names one. `configuration` may be NULL. */
int gres_conf_find_devices(const struct configuration *configuration, const struct node_definition *node,
                           bool open_ended, const char *cpu_map, struct vector *devices, struct error *err);

/* As a Gres= value. */
char *gres_conf_summarize(const struct vector *devices);
/* For slurmd -G. */
void gres_conf_print(const struct vector *devices);

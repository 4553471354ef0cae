/* The machine's cores, in the order in which grants count them. slurmd asks hwloc once, and hands each slurmstepd the
 * result as text, which costs nothing to load. */
#pragma once

#include "common/base/bitset.h"
#include "common/base/vector.h"

#define CPU_NUMBER_LIMIT 65536

struct cpu_core {
    uint32_t socket;
    uint32_t memory_node;
    struct bitset threads; /* as the kernel numbers CPUs */
};

struct cpu_map {
    struct vector cores; /* of struct cpu_core */
};

/* A line "SOCKET MEMORY_NODE THREADS" for each core that this process may use. Only this call needs hwloc. */
char *cpu_map_discover(struct error *err);

int cpu_map_parse(const char *text, struct cpu_map *map, struct error *err);
void cpu_map_cleanup(struct cpu_map *map);

/* A node that is defined with more cores than it has uses each several times. */
const struct cpu_core *cpu_map_core(const struct cpu_map *map, uint32_t core);
/* Adds the threads of a grant's cores. A grant without cores has all. */
void cpu_map_threads(const struct cpu_map *map, const struct bitset *cores, struct bitset *threads);

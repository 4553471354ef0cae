#include "common/node/cpu_map.h"

#include "common/base/base.h"
#include "common/text/number.h"

int cpu_map_parse(const char *text, struct cpu_map *map, struct error *err)
{
    AUTO(strings) struct vector lines = strings_split(text, "\n");
    VECTOR_EACH (const char, line, &lines) {
        AUTO(strings) struct vector words = strings_split(line, " ");
        struct cpu_core *core = NEW(struct cpu_core);
        vector_add(&map->cores, core);
        if (words.count != 3 || number_parse_u32(words.items[0], &core->socket, err) < 0 ||
            number_parse_u32(words.items[1], &core->memory_node, err) < 0 ||
            bitset_parse(words.items[2], CPU_NUMBER_LIMIT, &core->threads, err) < 0)
            return error_set(err, ERROR_INVALID, NULL, "\"%s\" does not describe a core", line);
    }
    return map->cores.count ? 0 : error_set(err, ERROR_INVALID, NULL, "the node's cores are not known");
}

void cpu_map_cleanup(struct cpu_map *map)
{
    VECTOR_EACH (struct cpu_core, core, &map->cores) {
        bitset_cleanup(&core->threads);
        free(core);
    }
    vector_cleanup(&map->cores);
}

const struct cpu_core *cpu_map_core(const struct cpu_map *map, uint32_t core)
{
    return map->cores.items[core % map->cores.count];
}

void cpu_map_threads(const struct cpu_map *map, const struct bitset *cores, struct bitset *threads)
{
    BITSET_EACH (core, cores)
        bitset_unite(threads, &cpu_map_core(map, core)->threads);
    if (bitset_empty(cores))
        VECTOR_EACH (const struct cpu_core, core, &map->cores)
            bitset_unite(threads, &core->threads);
}

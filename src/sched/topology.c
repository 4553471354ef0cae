#include "sched/topology.h"

#include "common/base/base.h"
#include "common/base/map.h"
#include "common/text/hostlist.h"
#include "common/text/number.h"

#define DOMAINS_MAX 65536
#define LEVELS_MAX 32

struct builder {
    struct topology *topology;
    const struct vector *nodes;
    bool strict;
    struct map positions; /* by a node's name: its place in `nodes` */
    struct map domains;   /* by name */
};

static void builder_cleanup(struct builder *builder)
{
    map_cleanup(&builder->positions);
    map_cleanup(&builder->domains);
}

struct topology_line {
    char *switch_name, *block_name, *nodes, *switches, *block_sizes;
    uint32_t link_speed;
};

static const struct key line_keys[] = {
    KEY(topology_line, "SwitchName", KEY_STRING, switch_name),
    KEY(topology_line, "BlockName", KEY_STRING, block_name),
    KEY(topology_line, "Nodes", KEY_STRING, nodes),
    KEY(topology_line, "Switches", KEY_STRING, switches),
    KEY(topology_line, "BlockSizes", KEY_STRING, block_sizes),
    KEY(topology_line, "LinkSpeed", KEY_NUMBER, link_speed),
};
static const struct key_table line_table = { "topology.conf", line_keys, LENGTH_OF(line_keys) };

static void topology_line_cleanup(struct topology_line *line)
{
    keys_clear(&line_table, line);
}

static struct domain *add_domain(struct builder *builder, const char *name)
{
    struct domain *domain = NEW(struct domain);
    domain->name = string_copy(name);
    domain->link_speed = 1;
    vector_add(&builder->topology->domains, domain);
    if (name)
        map_put_text(&builder->domains, domain->name, domain);
    return domain;
}

static int add_nodes(struct builder *builder, struct domain *domain, const char *list, struct error *err)
{
    AUTO(strings) struct vector names = { 0 };
    if (hostlist_expand(list, &names, err) < 0)
        return -1;
    VECTOR_EACH (const char, name, &names) {
        void **slot = map_get_text(&builder->positions, name);
        if (slot)
            bitset_add(&domain->nodes, (uint32_t)(slot - builder->nodes->items));
        else if (builder->strict)
            return error_set(err, ERROR_CONFIG, "Add a NodeName line for it, or correct the spelling.",
                             "%s names node \"%s\", which slurm.conf does not define", domain->name, name);
    }
    return 0;
}

static int read_block_sizes(struct numbers *sizes, const char *text, struct error *err)
{
    AUTO(strings) struct vector items = strings_split(text, ",");
    VECTOR_EACH (const char, item, &items) {
        uint32_t size, last = sizes->count ? sizes->items[sizes->count - 1] : 0;
        if (number_parse_u32(item, &size, err) < 0)
            return -1;
        if (size <= last || (last && (size % last || __builtin_popcount(size / last) != 1)))
            return error_set(err, ERROR_CONFIG, NULL,
                             "each of BlockSizes must be the one before times a power of two, and %u is not", size);
        numbers_add(sizes, size);
    }
    return 0;
}

static int read_line(void *context, const struct conf_line *text, struct error *err)
{
    struct builder *builder = context;
    AUTO(topology_line) struct topology_line line = { 0 };
    VECTOR_EACH (const struct setting, setting, &text->settings)
        if (keys_apply(&line_table, &line, setting, (struct key_source){ text, NULL }, err) < 0)
            return -1;
    bool blocks = builder->topology->kind == TOPOLOGY_BLOCK;
    if (blocks && line.block_sizes && !line.block_name)
        return read_block_sizes(&builder->topology->block_sizes, line.block_sizes, err);
    const char *name = blocks ? line.block_name : line.switch_name;
    if (!name || (blocks && line.switches))
        return error_set(err, ERROR_CONFIG, NULL, "with %s, a line has %s", blocks ? "topology/block" : "topology/tree",
                         blocks ? "BlockName and Nodes, or BlockSizes" : "SwitchName, and Nodes or Switches");
    if (line.nodes && line.switches)
        return error_set(err, ERROR_CONFIG, NULL, "switch %s has both Nodes and Switches", name);
    if (map_get_text(&builder->domains, name))
        return error_set(err, ERROR_CONFIG, NULL, "%s is defined twice", name);
    if (builder->topology->domains.count == DOMAINS_MAX)
        return error_set(err, ERROR_CONFIG, NULL, "there may be at most %d switches or blocks", DOMAINS_MAX);
    struct domain *domain = add_domain(builder, name);
    domain->children = STEAL(line.switches);
    domain->link_speed = MAX(line.link_speed, 1);
    return add_nodes(builder, domain, line.nodes, err);
}

/* Topology=default:spine:leaf on a node moves it there, and makes the switches that the file does not have. */
static void place_node(struct builder *builder, uint32_t position, const char *setting)
{
    AUTO(memory) char *first = string_copy_length(setting, strcspn(setting, ","));
    AUTO(strings) struct vector path = strings_split(first, ":");
    struct domain *above = NULL;
    for (uint32_t index = path.count > 1; index < path.count; index++) {
        struct domain *domain = map_get_text(&builder->domains, path.items[index]);
        if (!domain && builder->topology->domains.count < DOMAINS_MAX) {
            domain = add_domain(builder, path.items[index]);
            if (above && builder->topology->kind == TOPOLOGY_TREE) {
                AUTO(memory) char *siblings = STEAL(above->children);
                above->children = string_format("%s%s%s", string_or(siblings, ""), siblings ? "," : "", domain->name);
            }
        }
        above = domain;
    }
    if (!above || above->children)
        return;
    VECTOR_EACH (struct domain, domain, &builder->topology->domains)
        bitset_remove(&domain->nodes, position);
    bitset_add(&above->nodes, position);
}

static int gather_children(struct builder *builder, struct domain *domain, uint32_t depth, struct error *err)
{
    if (!domain->children || domain->level)
        return 0;
    if (depth == LEVELS_MAX)
        return error_set(err, ERROR_CONFIG, NULL,
                         "topology.conf: switch %s is below itself, or the tree is over %d deep", domain->name,
                         LEVELS_MAX);
    AUTO(strings) struct vector names = { 0 };
    if (hostlist_expand(domain->children, &names, err) < 0)
        return error_prefix(err, "topology.conf: switch %s", domain->name);
    uint32_t level = 1;
    VECTOR_EACH (const char, name, &names) {
        struct domain *child = map_get_text(&builder->domains, name);
        if (!child)
            return error_set(err, ERROR_CONFIG, NULL,
                             "topology.conf: switch %s names switch \"%s\", which is not defined", domain->name, name);
        if (gather_children(builder, child, depth + 1, err) < 0)
            return -1;
        child->parent = child->parent ? child->parent : domain;
        bitset_unite(&domain->nodes, &child->nodes);
        level = MAX(level, child->level + 1);
    }
    domain->level = level;
    return 0;
}

/* Blocks pair up with their neighbours in the file, to each of BlockSizes or else to every power of two. */
static int group_blocks(struct builder *builder, struct error *err)
{
    struct topology *topology = builder->topology;
    uint32_t count = topology->domains.count, level = 0;
    AUTO(bitset) struct bitset seen = { 0 };
    VECTOR_EACH (const struct domain, block, &topology->domains) {
        if (bitset_overlaps(&seen, &block->nodes))
            return error_set(err, ERROR_CONFIG, NULL, "topology.conf: block %s has a node that an earlier block has",
                             block->name);
        bitset_unite(&seen, &block->nodes);
    }
    for (uint32_t span = 2; span / 2 < count; span *= 2) {
        const struct numbers *sizes = &topology->block_sizes;
        if (span < count && sizes->count && !numbers_contain(sizes, span * sizes->items[0]))
            continue;
        level++;
        for (uint32_t first = 0; first < count; first += span) {
            struct domain *group = add_domain(builder, NULL);
            group->level = level;
            for (uint32_t index = first; index < MIN(first + span, count); index++)
                bitset_unite(&group->nodes, &((const struct domain *)topology->domains.items[index])->nodes);
        }
    }
    return 0;
}

static void order_by_level(struct topology *topology, uint32_t node_count)
{
    AUTO(vector) struct vector unordered = STEAL(topology->domains);
    for (uint32_t level = 0; topology->domains.count < unordered.count; level++)
        VECTOR_EACH (struct domain, domain, &unordered)
            if (domain->level == level)
                vector_add(&topology->domains, domain);
    while (topology->leaves.count < node_count)
        numbers_add(&topology->leaves, UNLIMITED);
    VECTOR_EACH (const struct domain, domain, &topology->domains) {
        if (domain->level)
            break;
        BITSET_EACH (position, &domain->nodes)
            topology->leaves.items[position] = MIN(topology->leaves.items[position], topology->leaf_count);
        topology->leaf_count++;
    }
}

int topology_build(struct topology *topology, const struct configuration *configuration, const struct vector *nodes,
                   bool strict, struct error *err)
{
    topology->kind = string_equal(configuration->topology_plugin, "topology/tree")    ? TOPOLOGY_TREE
                     : string_equal(configuration->topology_plugin, "topology/block") ? TOPOLOGY_BLOCK
                                                                                      : TOPOLOGY_FLAT;
    if (topology->kind == TOPOLOGY_FLAT)
        return 0;
    AUTO(builder) struct builder builder = { topology, nodes, strict };
    for (void **slot = nodes->items; slot && slot < nodes->items + nodes->count; slot++)
        map_put_text(&builder.positions, ((const struct node_definition *)*slot)->name, slot);

    const char *text = string_or(settings_find(&configuration->companion_files, "topology.conf"), "");
    if (conf_read_text("topology.conf", text, strlen(text), read_line, &builder, err) < 0)
        return -1;
    for (uint32_t position = 0; position < nodes->count; position++)
        if (((const struct node_definition *)nodes->items[position])->topology)
            place_node(&builder, position, ((const struct node_definition *)nodes->items[position])->topology);
    VECTOR_EACH (struct domain, domain, &topology->domains)
        if (gather_children(&builder, domain, 0, err) < 0)
            return -1;
    if (topology->kind == TOPOLOGY_BLOCK && group_blocks(&builder, err) < 0)
        return -1;
    order_by_level(topology, nodes->count);
    return 0;
}

void topology_cleanup(struct topology *topology)
{
    VECTOR_EACH (struct domain, domain, &topology->domains) {
        free(domain->name);
        free(domain->children);
        bitset_cleanup(&domain->nodes);
        free(domain);
    }
    vector_cleanup(&topology->domains);
    numbers_cleanup(&topology->leaves);
    numbers_cleanup(&topology->block_sizes);
    *topology = (struct topology){ 0 };
}

void topology_format_path(const struct topology *topology, uint32_t position, struct buffer *names,
                          struct buffer *pattern)
{
    uint32_t leaf = topology_leaf_of(topology, position);
    AUTO(vector) struct vector path = { 0 };
    for (const struct domain *domain = leaf == UNLIMITED ? NULL : topology->domains.items[leaf]; domain;
         domain = domain->parent)
        vector_insert(&path, 0, domain->name);
    VECTOR_EACH (const char, name, &path) {
        buffer_format(names, "%s.", name);
        buffer_add(pattern, topology->kind == TOPOLOGY_BLOCK ? "block." : "switch.");
    }
}

/* The OpenAPI document, from the tables that serve the requests. */
#include <ctype.h>

#include "common/text/command_line.h"
#include "slurmrestd/input.h"

/* What the paths refer to, and so has to be described. */
struct components {
    struct vector schemas;
    struct vector inputs; /* of struct input_table */
};

static const struct member problem_members[] = {
    { "description", MEMBER_TEXT },
    { "error_number", MEMBER_NUMBER },
    { "error", MEMBER_TEXT },
    { "source", MEMBER_TEXT },
};
static DEFINE_SCHEMA(problem, "openapi_error");

static void note_schema(struct components *components, const struct schema *schema)
{
    if (!schema || vector_contains(&components->schemas, schema))
        return;
    vector_add(&components->schemas, (void *)schema);
    for (size_t index = 0; index < schema->count; index++)
        note_schema(components, schema->members[index].schema);
}

static void note_inputs(struct components *components, const struct input_table *table)
{
    if (!table || vector_contains(&components->inputs, table))
        return;
    vector_add(&components->inputs, (void *)table);
    for (size_t index = 0; index < table->count; index++)
        note_inputs(components, table->inputs[index].nested);
}

static void describe_inputs(struct document *document, const struct input_table *table, uint32_t version)
{
    AUTO(memory) struct member *members = NEW_ARRAY(struct member, table->count);
    AUTO(memory) struct schema *names = NEW_ARRAY(struct schema, table->count);
    for (size_t index = 0; index < table->count; index++) {
        const struct input *input = &table->inputs[index];
        names[index].name = input->nested ? input->nested->name : NULL;
        members[index] = (struct member){ input->path, input->type, .schema = input->nested ? &names[index] : NULL };
    }
    schema_describe(document, &(struct schema){ table->name, members, table->count }, version);
}

static void put_parameter(struct document *document, const char *name, bool in_path)
{
    document_begin_object(document);
    document_put_text(document, "name", name);
    document_put_text(document, "in", in_path ? "path" : "query");
    document_put_truth(document, "required", in_path);
    document_key(document, "schema");
    member_describe(document, &(struct member){ .type = MEMBER_TEXT }, 0);
    document_end(document);
}

static void put_parameters(struct document *document, const struct route *route)
{
    const char *brace = strchr(route->path, '{');
    AUTO(memory) char *name = brace ? string_copy_length(brace + 1, strcspn(brace + 1, "}")) : NULL;
    AUTO(strings) struct vector arguments = strings_split(route->arguments, ",");
    document_put_array(document, "parameters");
    if (name)
        put_parameter(document, name, true);
    VECTOR_EACH (const char, argument, &arguments)
        put_parameter(document, argument, false);
    document_end(document);
}

static void begin_content(struct document *document)
{
    document_put_object(document, "content");
    document_put_object(document, "application/json");
    document_key(document, "schema");
}

static void end_levels(struct document *document, int count)
{
    while (count--)
        document_end(document);
}

static void put_response(struct document *document, const struct route *route, const char *status, uint32_t version)
{
    const struct member members[] = { { "meta", MEMBER_OBJECT },
                                      { "errors", MEMBER_OBJECTS, .schema = &problem_schema },
                                      { "warnings", MEMBER_OBJECTS, .schema = &problem_schema },
                                      route->result };
    document_put_object(document, status);
    document_put_text(document, "description", isdigit(*status) ? "Done" : "Refused or failed: see errors");
    begin_content(document);
    schema_describe(document, &(struct schema){ NULL, members, LENGTH_OF(members) - !route->result.path }, version);
    end_levels(document, 3);
}

static void put_operation(struct document *document, const struct route *route, const char *family, uint32_t version)
{
    AUTO(memory) char *method = string_copy(route->method);
    AUTO(memory) char *id = string_format("%s_v00%u_%s", family, version, route->operation);
    string_lower(method);
    document_put_object(document, method);
    document_put_text(document, "operationId", id);
    document_put_text(document, "summary", route->summary);
    document_put_array(document, "tags");
    document_text(document, family);
    document_end(document);
    put_parameters(document, route);
    if (route->input) {
        document_put_object(document, "requestBody");
        begin_content(document);
        member_describe(document,
                        &(struct member){ .type = MEMBER_OBJECT, .schema = &(struct schema){ route->input->name } },
                        version);
        end_levels(document, 3);
    }
    document_put_object(document, "responses");
    put_response(document, route, "200", version);
    put_response(document, route, "default", version);
    end_levels(document, 2);
}

static void put_paths(struct document *document, const struct route *routes, const char *family, uint32_t version,
                      struct components *components)
{
    for (const struct route *route = routes; route->method; route++) {
        note_schema(components, route->result.schema);
        note_inputs(components, route->input);
        const struct route *first = routes;
        while (!string_equal(first->path, route->path))
            first++;
        if (first != route)
            continue;
        AUTO(memory) char *path = string_format("/%s/v0.0.%u/%s", family, version, route->path);
        document_put_object(document, path);
        for (const struct route *other = route; other->method; other++)
            if (string_equal(other->path, route->path))
                put_operation(document, other, family, version);
        document_end(document);
    }
}

static void put_schemas(struct document *document, const struct components *components, uint32_t version)
{
    VECTOR_EACH (const struct schema, schema, &components->schemas) {
        AUTO(memory) char *name = string_format("v0.0.%u_%s", version, schema->name);
        document_key(document, name);
        schema_describe(document, schema, version);
    }
    VECTOR_EACH (const struct input_table, table, &components->inputs) {
        AUTO(memory) char *name = string_format("v0.0.%u_%s", version, table->name);
        document_key(document, name);
        describe_inputs(document, table, version);
    }
}

static void put_security(struct document *document)
{
    document_put_object(document, "securitySchemes");
    document_put_object(document, "token");
    document_put_text(document, "type", "apiKey");
    document_put_text(document, "in", "header");
    document_put_text(document, "name", "X-SLURM-USER-TOKEN");
    end_levels(document, 3);
    document_put_array(document, "security");
    document_begin_object(document);
    document_put_array(document, "token");
    end_levels(document, 3);
}

void openapi_write(struct document *document)
{
    struct components components = { 0 };
    note_schema(&components, &problem_schema);
    document_begin_object(document);
    document_put_text(document, "openapi", "3.0.3");
    document_put_object(document, "info");
    document_put_text(document, "title", "Sluice REST API");
    document_put_text(document, "version", "Slurm-" SLURM_VERSION);
    document_end(document);
    document_put_object(document, "paths");
    for (uint32_t version = API_VERSION_OLDEST; version <= API_VERSION_NEWEST; version++) {
        put_paths(document, controller_routes, "slurm", version, &components);
        put_paths(document, database_routes, "slurmdb", version, &components);
    }
    document_end(document);
    document_put_object(document, "components");
    document_put_object(document, "schemas");
    for (uint32_t version = API_VERSION_OLDEST; version <= API_VERSION_NEWEST; version++)
        put_schemas(document, &components, version);
    document_end(document);
    put_security(document);
    document_end(document);
    vector_cleanup(&components.schemas);
    vector_cleanup(&components.inputs);
}

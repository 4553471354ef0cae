#include "common/view/schema.h"

#include <math.h>

#include "common/base/base.h"
#include "common/text/command_line.h"
#include "common/text/number.h"

/* Most of a record's text is keys and punctuation, which are the same for each record in the same place. So they are
 * written once, as the pieces between the values that vary. */
struct piece {
    size_t literal_end; /* in the stencil's text */
    const struct member *member;
    struct document_place place;
};

struct stencil {
    const struct schema *schema;
    struct document_place start;
    struct buffer text;
    struct piece *pieces; /* the last has no member */
};

struct item_sink {
    struct answer *answer;
    const struct schema *schema;
};

static bool in_version(const struct member *member, uint32_t version)
{
    return version >= member->since && (!member->until || version <= member->until);
}

static void write_wrapped(struct document *document, bool set, bool infinite, bool real, double number)
{
    if (document->syntax == SYNTAX_JSON && document->place.after_key &&
        (!real || !set)) { /* a job has forty of these */
        bool counts = set && !infinite && number != 0;
        buffer_add(&document->text, counts     ? "{\"set\":true,\"infinite\":false,\"number\":"
                                    : infinite ? "{\"set\":false,\"infinite\":true,\"number\":0}"
                                    : set      ? "{\"set\":true,\"infinite\":false,\"number\":0}"
                                               : "{\"set\":false,\"infinite\":false,\"number\":0}");
        if (counts) {
            document_number(document, (int64_t)number);
            buffer_add_char(&document->text, '}');
        }
        document->place.after_key = false;
        return;
    }
    document_begin_object(document);
    document_put_truth(document, "set", set && !infinite);
    document_put_truth(document, "infinite", infinite);
    document_key(document, "number");
    if (real)
        document_real(document, set && !infinite ? number : 0);
    else
        document_number(document, set && !infinite ? (int64_t)number : 0);
    document_end(document);
}

static double real_of(const struct cell *cell, const struct row *row)
{
    if (!cell->stored || cell->kind != FIELD_DOUBLE)
        return cell_number(cell, row) == NO_NUMBER ? NAN : (double)cell_number(cell, row);
    double number = *(const double *)(const void *)((const char *)row->parts[cell->part] + cell->offset);
    return number == 0 && cell->absent ? NAN : number;
}

static const char *text_of(struct answer *answer, const struct cell *cell, const struct row *row)
{
    buffer_truncate(&answer->scratch, 0);
    cell_format(&answer->scratch, cell, row, true);
    return buffer_text(&answer->scratch);
}

static void write_words(struct answer *answer, const struct cell *cell, const struct row *row)
{
    document_begin_array(&answer->document);
    char *rest = *text_of(answer, cell, row) ? answer->scratch.data : NULL;
    const char *separator = rest && strchr(rest, '\n') ? "\n" : ",";
    for (const char *word; (word = strsep(&rest, separator));)
        if (*word)
            document_text(&answer->document, word);
    document_end(&answer->document);
}

void item_add(struct item_sink *sink, const struct row *item)
{
    answer_add_record(sink->answer, sink->schema, item);
}

static void write_nested(struct answer *answer, const struct member *member, const struct row *row)
{
    struct document *document = &answer->document;
    if (member->type == MEMBER_OBJECTS)
        document_begin_array(document);
    if (member->items) {
        member->items(row, &(struct item_sink){ answer, member->schema });
    } else if (member->schema && member->type == MEMBER_OBJECT) {
        struct row inner = *row;
        inner.value = cell_number(&member->cell, row);
        answer_add_record(answer, member->schema, &inner);
    }
    if (document->place.after_key) { /* there was no object to write */
        document_begin_object(document);
        document_end(document);
    }
    if (member->type == MEMBER_OBJECTS)
        document_end(document);
}

static void write_value(struct answer *answer, const struct member *member, const struct row *row)
{
    struct document *document = &answer->document;
    struct row given;
    if (member->argument) {
        given = *row;
        given.value = member->argument;
        row = &given;
    }
    int64_t number;
    double real;
    switch (member->type) {
    case MEMBER_TEXT:
        document_text(document, member->cell.stored && member->cell.kind == FIELD_STRING
                                    ? cell_stored_text(&member->cell, row)
                                    : text_of(answer, &member->cell, row));
        break;
    case MEMBER_NUMBER:
        number = cell_number(&member->cell, row);
        document_number(document, number == NO_NUMBER ? 0 : number);
        break;
    case MEMBER_REAL:
        document_real(document, real_of(&member->cell, row));
        break;
    case MEMBER_TRUTH:
        document_truth(document, cell_number(&member->cell, row) > 0);
        break;
    case MEMBER_WRAPPED:
        number = cell_number(&member->cell, row);
        write_wrapped(document, number != NO_NUMBER, number == UNLIMITED || number == INT64_MAX, false, (double)number);
        break;
    case MEMBER_WRAPPED_REAL:
        real = real_of(&member->cell, row);
        write_wrapped(document, !isnan(real), isinf(real), true, real);
        break;
    case MEMBER_WORDS:
        write_words(answer, &member->cell, row);
        break;
    default:
        write_nested(answer, member, row);
    }
}

/* Calls `enter` or `leave` for each level between one path and the next, and returns the next one's last part. */
static const char *move_between(struct document *document, const char *from, const char *to,
                                void (*enter)(struct document *, const char *), void (*leave)(struct document *))
{
    for (size_t length; length = strcspn(to, "/"), to[length] && strncmp(from, to, length + 1) == 0;) {
        from += length + 1;
        to += length + 1;
    }
    for (; (from = strchr(from, '/')); from++)
        leave(document);
    for (size_t length; to[length = strcspn(to, "/")]; to += length + 1) {
        AUTO(memory) char *key = string_copy_length(to, length);
        enter(document, key);
    }
    return to;
}

static bool varies(const struct member *member)
{
    const struct cell *cell = &member->cell;
    return cell->stored || cell->number || cell->text || member->items ||
           (member->schema && member->type == MEMBER_OBJECT);
}

static struct stencil *compile(const struct answer *answer, const struct schema *schema)
{
    struct answer draft = { { answer->document.syntax, .place = answer->document.place }, answer->version };
    struct document *document = &draft.document;
    struct stencil *stencil = NEW(struct stencil);
    *stencil = (struct stencil){ schema, document->place, .pieces = NEW_ARRAY(struct piece, schema->count + 1) };
    struct piece *piece = stencil->pieces;
    const char *path = "";
    document_begin_object(document);
    for (const struct member *member = schema->members; member < schema->members + schema->count; member++) {
        if (!in_version(member, answer->version))
            continue;
        document_key(document, move_between(document, path, member->path, document_put_object, document_end));
        path = member->path;
        if (!varies(member)) {
            write_value(&draft, member, &(struct row){ 0 });
            continue;
        }
        *piece++ = (struct piece){ document->text.length, member, document->place };
        document->place.after_key = false;
    }
    move_between(document, path, "", document_put_object, document_end);
    document_end(document);
    *piece = (struct piece){ document->text.length, NULL, document->place };
    stencil->text = document->text;
    buffer_cleanup(&draft.scratch);
    return stencil;
}

static const struct stencil *stencil_for(struct answer *answer, const struct schema *schema)
{
    const struct document_place *here = &answer->document.place;
    VECTOR_EACH (const struct stencil, stencil, &answer->stencils)
        if (stencil->schema == schema && stencil->start.arrays == here->arrays && stencil->start.depth == here->depth &&
            stencil->start.empty == here->empty && stencil->start.after_key == here->after_key)
            return stencil;
    struct stencil *stencil = compile(answer, schema);
    vector_add(&answer->stencils, stencil);
    return stencil;
}

void answer_add_record(struct answer *answer, const struct schema *schema, const struct row *row)
{
    const struct stencil *stencil = stencil_for(answer, schema);
    size_t start = 0;
    for (const struct piece *piece = stencil->pieces;; start = piece++->literal_end) {
        buffer_append(&answer->document.text, stencil->text.data + start, piece->literal_end - start);
        answer->document.place = piece->place;
        if (!piece->member)
            return;
        write_value(answer, piece->member, row);
    }
}

void answer_put_wrapped(struct answer *answer, const char *key, int64_t number)
{
    document_key(&answer->document, key);
    write_wrapped(&answer->document, true, false, false, (double)number);
}

void answer_begin(struct answer *answer)
{
    document_begin_object(&answer->document);
}

static void put_meta(struct answer *answer)
{
    struct document *document = &answer->document;
    AUTO(memory) char *parser = string_format("data_parser/v0.0.%u", answer->version);
    document_put_object(document, "meta");
    document_put_object(document, "plugin");
    document_put_text(document, "type", answer->from_database ? "openapi/slurmdbd" : "openapi/slurmctld");
    document_put_text(document, "name", answer->from_database ? "Slurm OpenAPI slurmdbd" : "Slurm OpenAPI slurmctld");
    document_put_text(document, "data_parser", parser);
    document_put_text(document, "accounting_storage", answer->from_database ? "accounting_storage/slurmdbd" : "");
    document_end(document);
    document_put_object(document, "client");
    document_put_text(document, "source", log_program());
    document_put_text(document, "user", answer->user);
    document_put_text(document, "group", "");
    document_end(document);
    document_put_array(document, "command");
    document_text(document, log_program());
    document_end(document);

    AUTO(strings) struct vector numbers = strings_split(SLURM_VERSION, ".");
    document_put_object(document, "slurm");
    document_put_object(document, "version");
    document_put_text(document, "major", numbers.items[0]);
    document_put_text(document, "minor", numbers.items[1]);
    document_put_text(document, "micro", numbers.items[2]);
    document_end(document);
    document_put_text(document, "release", SLURM_VERSION);
    document_put_text(document, "cluster", answer->cluster);
    document_end(document);
    document_end(document);
}

void answer_end(struct answer *answer, const struct error *failure)
{
    struct document *document = &answer->document;
    while (document->place.depth > 1)
        document_end(document);
    put_meta(answer);
    document_put_array(document, "errors");
    if (failure) {
        AUTO(memory)
        char *description = string_format("%s%s%s", failure->message, *failure->hint ? ": " : "", failure->hint);
        document_begin_object(document);
        document_put_text(document, "description", description);
        document_put_number(document, "error_number", failure->code);
        document_put_text(document, "error", error_code_text(failure->code));
        document_put_text(document, "source", log_program());
        document_end(document);
    }
    document_end(document);
    document_put_array(document, "warnings");
    VECTOR_EACH (const char, warning, &answer->warnings) {
        document_begin_object(document);
        document_put_text(document, "description", warning);
        document_put_text(document, "source", log_program());
        document_end(document);
    }
    document_end(document);
    document_end(document);
}

void answer_cleanup(struct answer *answer)
{
    VECTOR_EACH (struct stencil, stencil, &answer->stencils) {
        buffer_cleanup(&stencil->text);
        free(stencil->pieces);
        free(stencil);
    }
    vector_cleanup(&answer->stencils);
    strings_cleanup(&answer->warnings);
    buffer_cleanup(&answer->scratch);
    document_cleanup(&answer->document);
}

int api_version_parse(const char *text, uint32_t *ret_version, struct error *err)
{
    const char *digits = string_after(string_or(string_after(text, "data_parser/"), text), "v0.0.");
    AUTO(memory) char *number = digits ? string_copy_length(digits, strcspn(digits, "+")) : NULL;
    uint64_t version = API_VERSION_NEWEST;
    if (!string_equal(text, "latest") &&
        (!number || number_parse(number, API_VERSION_NEWEST, &version, NULL) < 0 || version < API_VERSION_OLDEST))
        return error_set(err, ERROR_INVALID, NULL, "\"%s\" is not a version from v0.0.%d to v0.0.%d", text,
                         API_VERSION_OLDEST, API_VERSION_NEWEST);
    *ret_version = (uint32_t)version;
    return 0;
}

static void enter_properties(struct document *document, const char *key)
{
    if (key)
        document_key(document, key);
    document_begin_object(document);
    document_put_text(document, "type", "object");
    document_put_object(document, "properties");
}

static void leave_properties(struct document *document)
{
    document_end(document);
    document_end(document);
}

static void describe_property(struct document *document, const char *key, enum member_type type)
{
    document_key(document, key);
    member_describe(document, &(struct member){ .type = type }, 0);
}

void member_describe(struct document *document, const struct member *member, uint32_t version)
{
    static const char *const types[] = {
        [MEMBER_TEXT] = "string", [MEMBER_NUMBER] = "integer", [MEMBER_REAL] = "number",  [MEMBER_TRUTH] = "boolean",
        [MEMBER_WORDS] = "array", [MEMBER_OBJECT] = "object",  [MEMBER_OBJECTS] = "array"
    };
    if (member->type == MEMBER_WRAPPED || member->type == MEMBER_WRAPPED_REAL) {
        enter_properties(document, NULL);
        describe_property(document, "set", MEMBER_TRUTH);
        describe_property(document, "infinite", MEMBER_TRUTH);
        describe_property(document, "number", member->type == MEMBER_WRAPPED ? MEMBER_NUMBER : MEMBER_REAL);
        leave_properties(document);
        return;
    }
    document_begin_object(document);
    if (member->type == MEMBER_OBJECT && member->schema) {
        AUTO(memory) char *reference = string_format("#/components/schemas/v0.0.%u_%s", version, member->schema->name);
        document_put_text(document, "$ref", reference);
    } else {
        document_put_text(document, "type", types[member->type]);
    }
    if (member->type == MEMBER_NUMBER)
        document_put_text(document, "format", "int64");
    if (member->type == MEMBER_WORDS || member->type == MEMBER_OBJECTS) {
        document_key(document, "items");
        member_describe(document,
                        &(struct member){ .type = member->type == MEMBER_WORDS ? MEMBER_TEXT : MEMBER_OBJECT,
                                          .schema = member->schema },
                        version);
    }
    document_end(document);
}

void schema_describe(struct document *document, const struct schema *schema, uint32_t version)
{
    const char *path = "";
    enter_properties(document, NULL);
    for (const struct member *member = schema->members; member < schema->members + schema->count; member++) {
        if (!in_version(member, version))
            continue;
        document_key(document, move_between(document, path, member->path, enter_properties, leave_properties));
        member_describe(document, member, version);
        path = member->path;
    }
    move_between(document, path, "", enter_properties, leave_properties);
    leave_properties(document);
}

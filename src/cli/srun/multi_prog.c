#include "cli/srun/multi_prog.h"

#include "common/base/base.h"
#include "common/base/map.h"
#include "common/wire/task_messages.h"

#define RANK_LIMIT (1 << 24)

struct reading {
    uint32_t task_count;
    struct map programs; /* by rank */
    uint32_t highest_rank;
    struct vector rest; /* the words of the line for "*" */
};

static void reading_cleanup(struct reading *reading)
{
    MAP_EACH (struct task_program, program, &reading->programs)
        task_program_free(program);
    map_cleanup(&reading->programs);
    strings_cleanup(&reading->rest);
}

/* Reads up to the end of a line, which a backslash continues. A '%' that is quoted is doubled, to stay as it is. */
static int read_words(const char **cursor, uint32_t *line_number, struct vector *words, struct error *err)
{
    AUTO(buffer) struct buffer word = { 0 };
    bool in_word = false;
    for (char quote = '\0';; (*cursor)++) {
        char character = **cursor;
        bool escaped = character == '\\' && quote != '\'' && (*cursor)[1];
        if (escaped)
            character = *++*cursor;
        *line_number += character == '\n' && escaped;
        bool at_end = !character || (character == '\n' && !escaped);
        if (at_end && quote)
            return error_set(err, ERROR_CONFIG, NULL, "a quote is not closed");
        if (at_end || character == '\n' || (!quote && !escaped && strchr(" \t\r", character))) {
            if (STEAL(in_word))
                vector_add(words, string_copy(buffer_text(&word)));
            buffer_cleanup(&word);
            if (at_end)
                return 0;
        } else if (character == '#' && !in_word && !escaped) {
            *cursor += strcspn(*cursor, "\n") - 1;
        } else if (!escaped && (quote ? character == quote : character == '\'' || character == '"')) {
            quote = (char)(quote ? '\0' : character);
            in_word = true;
        } else {
            buffer_repeat(&word, character, character == '%' && (escaped || quote == '\'') ? 2 : 1);
            in_word = true;
        }
    }
}

/* The first word is the ranks. */
static struct task_program *program_of(const struct vector *words, uint32_t rank, uint32_t offset)
{
    struct task_program *program = NEW(struct task_program);
    for (uint32_t index = 1; index < words->count; index++) {
        AUTO(buffer) struct buffer word = { 0 };
        for (const char *cursor = words->items[index]; *cursor; cursor++) {
            if (cursor[0] == '%' && (cursor[1] == 't' || cursor[1] == 'o'))
                buffer_add_number(&word, *++cursor == 't' ? rank : offset);
            else
                buffer_add_char(&word, *(cursor[0] == '%' && cursor[1] == '%' ? ++cursor : cursor));
        }
        vector_add(&program->arguments, string_copy(buffer_text(&word)));
    }
    return program;
}

static int take_line(struct reading *reading, struct vector *words, struct error *err)
{
    if (words->count < 2)
        return error_set(err, ERROR_CONFIG, NULL, "expected RANKS PROGRAM [ARGUMENT...]");
    if (reading->rest.count)
        return error_set(err, ERROR_CONFIG, NULL, "the line for \"*\" must be the last");
    if (string_equal(words->items[0], "*")) {
        reading->rest = STEAL(*words);
        return 0;
    }
    AUTO(bitset) struct bitset ranks = { 0 };
    if (bitset_parse(words->items[0], RANK_LIMIT, &ranks, NULL) < 0)
        return error_set(err, ERROR_CONFIG, NULL, "\"%s\" is not a list of ranks", (const char *)words->items[0]);
    uint32_t offset = 0;
    BITSET_EACH (rank, &ranks) {
        if (reading->task_count && rank >= reading->task_count)
            return error_set(err, ERROR_CONFIG, NULL, "there is no task %u in a step of %u", rank, reading->task_count);
        if (map_get(&reading->programs, rank))
            return error_set(err, ERROR_CONFIG, NULL, "task %u has a program already", rank);
        map_put(&reading->programs, rank, program_of(words, rank, offset++));
        reading->highest_rank = MAX(reading->highest_rank, rank);
    }
    return 0;
}

int multi_prog_parse(const char *path, const char *text, uint32_t task_count, const struct vector *extra_arguments,
                     struct vector *programs, struct error *err)
{
    AUTO(reading) struct reading reading = { task_count };
    for (uint32_t line_number = 1; *text; text += *text != '\0', line_number++) {
        AUTO(strings) struct vector words = { 0 };
        if (read_words(&text, &line_number, &words, err) < 0 || (words.count && take_line(&reading, &words, err) < 0))
            return error_prefix(err, "%s:%u", path, line_number);
    }
    for (uint32_t rank = 0; rank < (task_count ? task_count : reading.highest_rank + 1); rank++) {
        struct task_program *program = map_remove(&reading.programs, rank);
        if (!program && !reading.rest.count)
            return error_set(err, ERROR_CONFIG, "A last line for \"*\" serves all other ranks.",
                             "%s has no program for task %u", path, rank);
        program = program ? program : program_of(&reading.rest, rank, rank); /* "*" is the range of all ranks */
        VECTOR_EACH (const char, argument, extra_arguments)
            strings_add(&program->arguments, argument);
        vector_add(programs, program);
    }
    return 0;
}

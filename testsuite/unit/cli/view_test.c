#include "common/view/schema.h"
#include "common/view/sorting.h"
#include "test.h"

struct sample {
    const char *name;
    uint32_t minutes;
};

static const struct column columns[] = {
    { "Name", 'j', "NAME", { STORED(0, sample, name), .absent = "(null)" } },
    { "Time", 'l', "TIME", { STORED(0, sample, minutes), .style = CELL_MINUTES } },
};
static const struct column_table table = { "sample", columns, LENGTH_OF(columns) };

static void assert_line(bool named, const char *format, struct sample sample, const char *expected)
{
    AUTO(listing) struct listing listing = { 0 };
    AUTO(buffer) struct buffer line = { 0 };
    (named ? listing_parse_long : listing_parse_short)(&listing, &table, format);
    listing_add_row(&listing, &line, &(struct row){ { &sample } });
    ck_assert_str_eq(line.data, expected);
}

TEST(listing, widths_count_characters_and_never_cut_a_time)
{
    assert_line(false, "[%3j][%.6j]", (struct sample){ "größe" }, "[grö][ größe]\n");
    assert_line(false, "%.4l 100%%", (struct sample){ .minutes = 1440 }, "1-00:00:00 100%\n");
    assert_line(true, "name:|,Time:.6,", (struct sample){ NULL, 5 }, "(null)|  5:00\n");
}

TEST(listing, sorting_is_natural_and_stable)
{
    struct sample samples[] = { { "n10", 1 }, { "n2", 1 }, { "n2", 3 }, { "n2", 1 } };
    struct row rows[] = { { { &samples[0] } }, { { &samples[1] } }, { { &samples[2] } }, { { &samples[3] } } };
    struct sort_order order = { 0 };
    ck_assert_int_eq(sort_order_parse(&order, &table, "j-l", NULL), 0);
    rows_sort(rows, LENGTH_OF(rows), &order);
    const size_t expected[] = { 2, 1, 3, 0 };
    for (size_t index = 0; index < LENGTH_OF(rows); index++)
        ck_assert_ptr_eq(rows[index].parts[0], &samples[expected[index]]);
    ck_assert_int_lt(sort_order_parse(&order, &table, "q", NULL), 0);
}

TEST(document, any_bytes_become_a_valid_string)
{
    AUTO(document) struct document document = { SYNTAX_JSON };
    document_text(&document, "\"\\\n\x1b\x7f\xc2\x9b é \xc0\x80 \xed\xa0\x80 \xe2\x82");
    ck_assert_str_eq(document.text.data,
                     "\"\\\"\\\\\\n\\u001b\\u007f\\u009b é \\ufffd\\ufffd \\ufffd\\ufffd\\ufffd \\ufffd\\ufffd\"");
}

static const struct member sample_members[] = {
    { "name/words", MEMBER_WORDS, { STORED(0, sample, name) } },
    { "name/new", MEMBER_TRUTH, .since = 45 },
    { "limit", MEMBER_WRAPPED, { STORED(0, sample, minutes) } },
};
static DEFINE_SCHEMA(sample, "sample");

/* The second record is the first to follow a comma, and the third reuses its stencil. */
static void assert_list(enum syntax syntax, const char *expected)
{
    AUTO(answer) struct answer answer = { { syntax }, 44 };
    struct sample samples[] = { { "a,b", 1 }, { NULL, UNLIMITED }, { "c", 2 } };
    document_begin_array(&answer.document);
    for (size_t index = 0; index < LENGTH_OF(samples); index++)
        answer_add_record(&answer, &sample_schema, &(struct row){ { &samples[index] } });
    document_end(&answer.document);
    ck_assert_str_eq(answer.document.text.data, expected);
}

TEST(schema, records_nest_by_their_paths_in_json)
{
    assert_list(SYNTAX_JSON,
                "[{\"name\":{\"words\":[\"a\",\"b\"]},\"limit\":{\"set\":true,\"infinite\":false,\"number\":1}},"
                "{\"name\":{\"words\":[]},\"limit\":{\"set\":false,\"infinite\":true,\"number\":0}},"
                "{\"name\":{\"words\":[\"c\"]},\"limit\":{\"set\":true,\"infinite\":false,\"number\":2}}]\n");
}

TEST(schema, and_in_yaml)
{
    assert_list(SYNTAX_YAML,
                "---\n"
                "- name:\n    words:\n      - \"a\"\n      - \"b\"\n"
                "  limit:\n    set: true\n    infinite: false\n    number: 1\n"
                "- name:\n    words: []\n  limit:\n    set: false\n    infinite: true\n    number: 0\n"
                "- name:\n    words:\n      - \"c\"\n  limit:\n    set: true\n    infinite: false\n    number: 2\n");
}

#include "common/base/bitset.h"
#include "common/base/environment.h"
#include "common/base/heap.h"
#include "common/base/list.h"
#include "common/base/map.h"
#include "test.h"

TEST(map, agrees_with_an_array_under_random_changes)
{
    enum {
        KEYS = 3000
    };
    static bool present[KEYS];
    AUTO(map) struct map map = { 0 };
    unsigned seed = 1, count = 0;
    for (int round = 0; round < 200000; round++) {
        unsigned key = (unsigned)rand_r(&seed) % KEYS;
        bool adds = (unsigned)rand_r(&seed) % 100 < (round / 50000 % 2 ? 2U : 70U); /* it grows and shrinks in turn */
        if (adds)
            map_put(&map, key, &present[key]);
        else if (map_remove(&map, key) != (present[key] ? &present[key] : NULL))
            ck_abort_msg("key %u, in round %d", key, round);
        count += (unsigned)(adds - present[key]);
        present[key] = adds;
    }
    ck_assert_uint_eq(map.count, count);
    for (unsigned key = 0; key < KEYS; key++)
        ck_assert((map_get(&map, key) != NULL) == present[key]);
    MAP_EACH (const bool, value, &map)
        count -= *value;
    ck_assert_uint_eq(count, 0);
}

TEST(map, tells_a_key_from_its_prefix)
{
    AUTO(map) struct map map = { 0 };
    map_put_text(&map, "node1", "one");
    map_put_text(&map, "node10", "ten");
    ck_assert_str_eq(map_get_text(&map, "node1"), "one");
    ck_assert_ptr_null(map_get_text(&map, "node"));
    ck_assert_str_eq(map_remove_text(&map, "node10"), "ten");
    ck_assert_ptr_null(map_get_text(&map, "node10"));
}

TEST(heap, gives_members_in_order_after_moves_and_removals)
{
    static struct heap_member members[500];
    AUTO(heap) struct heap heap = { 0 };
    unsigned seed = 2;
    for (int round = 0; round < 5000; round++) {
        struct heap_member *member = &members[(size_t)rand_r(&seed) % LENGTH_OF(members)];
        if (round % 4)
            heap_set(&heap, member, rand_r(&seed) % 1000);
        else
            heap_remove(&heap, member);
    }
    ck_assert_uint_gt(heap.members.count, 100);
    for (int64_t last = -1; heap_first(&heap); heap_remove(&heap, heap_first(&heap))) {
        ck_assert_int_ge(heap_first(&heap)->key, last);
        last = heap_first(&heap)->key;
    }
}

struct letter {
    char value;
    struct list_link link;
};

TEST(list, keeps_its_order_and_its_last_link)
{
    struct letter letters[] = { { 'a' }, { 'b' }, { 'c' }, { 'd' } };
    struct list list = { 0 };
    list_append(&list, &letters[1].link);
    list_insert_after(&list, NULL, &letters[0].link);
    list_append(&list, &letters[3].link);
    list_insert_after(&list, &letters[1].link, &letters[2].link);
    AUTO(buffer) struct buffer seen = { 0 };
    LIST_EACH (struct letter, letter, &list, link) {
        buffer_add_char(&seen, letter->value);
        if (letter->value != 'b')
            list_remove(&list, &letter->link);
    }
    ck_assert_str_eq(seen.data, "abcd");
    ck_assert(list.count == 1 && list.first == &letters[1].link && list_last(&list) == list.first);
}

TEST(bitset, reads_and_writes_ranges_across_words)
{
    AUTO(bitset) struct bitset set = { 0 };
    AUTO(buffer) struct buffer text = { 0 };
    ck_assert_int_eq(bitset_parse("130,0-2,62-65", 200, &set, NULL), 0);
    bitset_format(&text, &set);
    ck_assert_str_eq(text.data, "0-2,62-65,130");
    ck_assert_uint_eq(bitset_count(&set), 8);
    const char *wrong[] = { "", "3-1", "1,", "a", "1-", "200", "99999999999999999999" };
    for (size_t index = 0; index < LENGTH_OF(wrong); index++)
        ck_assert_msg(bitset_parse(wrong[index], 200, &set, NULL) < 0, "\"%s\" was taken", wrong[index]);
}

TEST(buffer, escapes_what_could_steer_a_terminal)
{
    AUTO(buffer) struct buffer text = { 0 };
    buffer_add_printable(&text, "a\x1b[2J\nb\tc\xc2\x9b\xc3\xa9");
    ck_assert_str_eq(text.data, "a\\x1b[2J\\x0ab\tc\\xc2\\x9b\xc3\xa9");
}

TEST(string, finds_only_whole_items_of_a_list)
{
    const char *list = "bf_window=60, Defer,bf_window_linear=5";
    ck_assert(list_text_contains_fold(list, "defer") && !list_text_contains(list, "defer"));
    ck_assert(!list_text_contains_fold(list, "bf_window") && !list_text_contains_fold(list, "def"));
    ck_assert_uint_eq(list_text_number(list, "bf_window", 0), 60);
    ck_assert_uint_eq(list_text_number(list, "bf", 7), 7);
}

TEST(environment, setting_a_variable_replaces_every_copy)
{
    AUTO(strings) struct vector environment = strings_split("A=1 AB=2 A=3", " ");
    environment_set(&environment, "A", "4");
    AUTO(memory) char *joined = strings_join(&environment, " ");
    ck_assert_str_eq(joined, "AB=2 A=4");
}

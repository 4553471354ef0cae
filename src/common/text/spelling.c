#include "common/text/spelling.h"

#include <ctype.h>
#include <string.h>

#define LENGTH_MAX 63

static bool same_letter(char left, char right)
{
    return tolower((unsigned char)left) == tolower((unsigned char)right);
}

/* Insertions, deletions, replacements and swaps of neighbours, ignoring case. */
static size_t edit_distance(const char *left, size_t left_length, const char *right, size_t right_length)
{
    uint8_t cost[LENGTH_MAX + 1][LENGTH_MAX + 1];
    for (size_t row = 0; row <= left_length; row++) {
        for (size_t column = 0; column <= right_length; column++) {
            size_t best = row + column;
            if (row && column) {
                best = cost[row - 1][column - 1] + !same_letter(left[row - 1], right[column - 1]);
                best = MIN(best, MIN(cost[row - 1][column], cost[row][column - 1]) + 1U);
            }
            if (row > 1 && column > 1 && same_letter(left[row - 1], right[column - 2]) &&
                same_letter(left[row - 2], right[column - 1]))
                best = MIN(best, cost[row - 2][column - 2] + 1U);
            cost[row][column] = (uint8_t)best;
        }
    }
    return cost[left_length][right_length];
}

void spelling_offer(struct spelling *spelling, const char *name)
{
    size_t word_length = strlen(spelling->word), name_length = strlen(name);
    if (word_length > LENGTH_MAX || name_length > LENGTH_MAX)
        return;
    size_t distance = edit_distance(spelling->word, word_length, name, name_length);
    if (distance <= MIN(1 + word_length / 6, 3) && (!spelling->nearest || distance < spelling->distance)) {
        spelling->nearest = name;
        spelling->distance = distance;
    }
}

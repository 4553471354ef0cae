#include "common/text/cron.h"

#include <time.h>

#include "common/base/base.h"
#include "common/text/number.h"

#define YEARS_AHEAD_MAX 9 /* the longest gap between two 29ths of February */

enum {
    MINUTE,
    HOUR,
    DAY,
    MONTH,
    WEEKDAY,
    FIELD_COUNT,
};

static const struct {
    const char *name;
    uint64_t least, most;
    const char *words; /* three letters each, from `least` */
} fields[FIELD_COUNT] = { { "minute", 0, 59 },
                          { "hour", 0, 23 },
                          { "day", 1, 31 },
                          { "month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec" },
                          { "weekday", 0, 7, "sunmontuewedthufrisat" } };

static const char *const shorthands[][2] = {
    { "@yearly", "0 0 1 1 *" },   { "@annually", "0 0 1 1 *" },   { "@monthly", "0 0 1 * *" },
    { "@weekly", "0 0 * * 0" },   { "@daily", "0 0 * * *" },      { "@midnight", "0 0 * * *" },
    { "@hourly", "0 * * * *" },   { "@elevenses", "0 11 * * *" }, { "@fika", "0 15 * * *" },
    { "@teatime", "0 16 * * *" },
};

static bool parse_value(const char *text, int field, uint64_t *ret_value)
{
    const char *words = fields[field].words;
    for (size_t index = 0; words && words[3 * index] && strlen(text) == 3; index++) {
        if (strncasecmp(text, &words[3 * index], 3) == 0) {
            *ret_value = fields[field].least + index;
            return true;
        }
    }
    return number_parse(text, fields[field].most, ret_value, NULL) == 0 && *ret_value >= fields[field].least;
}

/* A bit for each value, or 0 if the text is malformed. */
static uint64_t parse_field(const char *text, int field)
{
    uint64_t values = 0;
    AUTO(strings) struct vector items = strings_split(text, ",");
    VECTOR_EACH (char, item, &items) {
        char *step_text = item, *last_text = strsep(&step_text, "/"), *first_text = strsep(&last_text, "-");
        uint64_t first = fields[field].least, last = fields[field].most, step = 1;
        bool all = string_equal(first_text, "*") && !last_text;
        if (!all &&
            (!parse_value(first_text, field, &first) || !parse_value(last_text ? last_text : first_text, field, &last)))
            return 0;
        if (first > last || (step_text && (number_parse(step_text, 59, &step, NULL) < 0 || !step)))
            return 0;
        for (uint64_t value = first; value <= (step_text && !last_text ? fields[field].most : last); value += step)
            values |= UINT64_C(1) << (field == WEEKDAY ? value % 7 : value);
    }
    return values;
}

static bool has(uint64_t values, int value)
{
    return values >> value & 1;
}

int cron_next_time(const char *schedule, int64_t after, int64_t *ret_time, struct error *err)
{
    const char *expanded = schedule;
    for (size_t index = 0; index < LENGTH_OF(shorthands); index++)
        expanded = string_equal_fold(schedule, shorthands[index][0]) ? shorthands[index][1] : expanded;
    AUTO(strings) struct vector words = strings_split(expanded, " \t");
    if (words.count != FIELD_COUNT)
        return error_set(err, ERROR_INVALID_TIME, NULL,
                         "\"%s\" is not MINUTE HOUR DAY MONTH WEEKDAY, or a word such as @daily", schedule);
    uint64_t values[FIELD_COUNT];
    for (int field = 0; field < FIELD_COUNT; field++)
        if (!(values[field] = parse_field(words.items[field], field)))
            return error_set(err, ERROR_INVALID_TIME, NULL, "\"%s\" is not a valid %s", (char *)words.items[field],
                             fields[field].name);
    /* As in cron, when both kinds of day are given, either will do. */
    bool either_day = *(char *)words.items[DAY] != '*' && *(char *)words.items[WEEKDAY] != '*';

    struct tm parts;
    for (time_t time = (after / 60 + 1) * 60;
         time < after + YEARS_AHEAD_MAX * INT64_C(366) * 86400 && localtime_r(&time, &parts);) {
        bool day = has(values[DAY], parts.tm_mday), weekday = has(values[WEEKDAY], parts.tm_wday);
        if (!has(values[MONTH], parts.tm_mon + 1) || !(either_day ? day || weekday : day && weekday)) {
            time += (MAX(23 - parts.tm_hour, 1) * 60 - parts.tm_min) *
                    60L; /* to 23:00 first, as a day may be an hour short */
        } else if (!has(values[HOUR], parts.tm_hour) || !has(values[MINUTE], parts.tm_min)) {
            time += 60;
        } else {
            *ret_time = time;
            return 0;
        }
    }
    return error_set(err, ERROR_INVALID_TIME, NULL, "the time \"%s\" never comes", schedule);
}

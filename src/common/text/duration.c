#include "common/text/duration.h"

#include <ctype.h>

#include "common/base/base.h"
#include "common/text/number.h"

/* Returns the seconds, or -1. */
static int64_t parse(const char *text)
{
    int64_t days = -1, parts[3] = { 0 };
    size_t count = 0;
    for (char *cursor = (char *)text; *cursor;) {
        if (!isdigit((unsigned char)*cursor) || count == LENGTH_OF(parts))
            return -1;
        uint64_t number = strtoull(cursor, &cursor, 10);
        if (number > UINT32_MAX)
            return -1;
        if (*cursor == '-' && days < 0 && count == 0) {
            days = (int64_t)number;
            cursor++;
            continue;
        }
        parts[count++] = (int64_t)number;
        if (cursor[0] == ':' && cursor[1])
            cursor++;
    }
    if (days >= 0 || count == 3)
        return MAX(days, 0) * 86400 + parts[0] * 3600 + parts[1] * 60 + parts[2];
    return count ? parts[0] * 60 + parts[1] : -1;
}

static int parse_in_units(const char *text, int64_t unit_seconds, uint32_t *ret_units, struct error *err)
{
    if (number_is_unlimited(text)) {
        *ret_units = UNLIMITED;
        return 0;
    }
    int64_t seconds = text ? parse(text) : -1;
    if (seconds < 0 || seconds / unit_seconds >= INT32_MAX)
        return error_set(err, ERROR_INVALID_TIME,
                         "Write minutes, hours:minutes:seconds or days-hours, as in 90 or 1-12.",
                         "\"%s\" is not a length of time", string_or(text, ""));
    *ret_units = (uint32_t)DIVIDE_UP(seconds, unit_seconds);
    return 0;
}

int duration_parse_seconds(const char *text, uint32_t *ret_seconds, struct error *err)
{
    return parse_in_units(text, 1, ret_seconds, err);
}

int duration_parse_minutes(const char *text, uint32_t *ret_minutes, struct error *err)
{
    return parse_in_units(text, 60, ret_minutes, err);
}

static void add_part(struct buffer *out, int64_t part, bool padded, const char *after)
{
    if (padded && part < 10)
        buffer_add_char(out, '0');
    buffer_add_number(out, (uint64_t)part);
    buffer_add(out, after);
}

void duration_format_seconds(struct buffer *out, int64_t seconds, enum duration_style style)
{
    if (seconds < 0) {
        buffer_add(out, "INVALID");
        return;
    }
    bool days = seconds >= 86400, hours = seconds >= 3600 || style == DURATION_FULL;
    if (days)
        add_part(out, seconds / 86400, false, "-");
    if (hours)
        add_part(out, seconds / 3600 % 24, days || style == DURATION_FULL, ":");
    add_part(out, seconds / 60 % 60, hours, ":");
    add_part(out, seconds % 60, true, NULL);
}

void duration_format_minutes(struct buffer *out, uint32_t minutes, enum duration_style style)
{
    if (minutes == UNLIMITED)
        buffer_add(out, "UNLIMITED");
    else
        duration_format_seconds(out, (int64_t)minutes * 60, style);
}

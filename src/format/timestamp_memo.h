/*
 * Reads a column of ISO timestamps, in which each is nearly always close to the one before.
 *
 *   2024-03-01 10:07:31.250+01:00
 *   \________/ \__________/\____/
 *     the day    the time   the zone
 *
 * If the day, the zone and the length repeat, only the time is read, which takes a third as long;
 * and if the second repeats too, only its fraction.
 */
#ifndef WEIR_FORMAT_TIMESTAMP_MEMO_H
#define WEIR_FORMAT_TIMESTAMP_MEMO_H

#include "data/datetime.h"
#include "format/bytes.h"
#include "format/cell.h"

enum {
    ISO_TIME_START = sizeof "YYYY-MM-DD",
    ISO_SECONDS_END = sizeof "YYYY-MM-DD HH:MM:SS" - 1,
};

/* Start with all zeros but `kind`. */
typedef struct TimestampMemo {
    TypeKind kind; /* TIMESTAMP ignores zones, and TIMESTAMPTZ applies them */

    TypeKind written_kind;
    uint32_t length;
    uint64_t day_words[2];  /* at 0 and at 3 */
    int64_t midnight;       /* what the time is added to */
    uint64_t fraction_mask; /* the digits, among the bytes after the point */
    uint64_t point;         /* the byte after the seconds, if the text goes on */
    uint64_t point_mask;
    uint64_t zone; /* among the last 8 bytes */
    uint64_t zone_mask;
    uint64_t clock_word; /* "HH:MM:SS" as it was last read, and its microseconds */
    int64_t clock;
} TimestampMemo;

/* The slow way, which also renews the memo. */
TypeKind timestamp_memo_renew(TimestampMemo *memo, Cell cell, int64_t *microseconds);

static inline bool timestamp_memo_read_clock(TimestampMemo *memo, const char *text)
{
    const uint64_t colon_places = UINT64_C(0x0000010000010000);
    uint64_t clock = digits_load_eight(text) ^ (':' ^ '0') * colon_places;
    uint64_t pairs = digits_pair_up(clock);
    uint64_t hour = pairs & 0xFF;
    uint64_t minute = pairs >> 24 & 0xFF;
    uint64_t second = pairs >> 48 & 0xFF;
    if (!digits_are_valid(clock) || (clock & colon_places * 0xFF) != 0 || hour >= 24 ||
        minute >= 60 || second >= 60) {
        return false;
    }
    memo->clock_word = load_word(text);
    memo->clock = (int64_t)(hour * 3600 + minute * 60 + second) * MICROSECONDS_PER_SECOND;
    return true;
}

/* False unless the time is valid, and has a digit wherever the memo's had. */
static inline bool timestamp_memo_read_time(TimestampMemo *memo, const char *text,
                                            int64_t *microseconds)
{
    if (load_word(text + ISO_TIME_START) != memo->clock_word &&
        !timestamp_memo_read_clock(memo, text + ISO_TIME_START)) {
        return false;
    }
    uint64_t fraction = digits_load_eight(text + ISO_SECONDS_END + 1) & memo->fraction_mask;
    *microseconds = memo->clock + (int64_t)digits_value(fraction << 16);
    return digits_are_valid(fraction);
}

static inline bool timestamp_memo_applies(const TimestampMemo *memo, Cell cell)
{
    if (cell.length != memo->length || cell.length == 0) {
        return false;
    }
    uint64_t difference = load_word(cell.bytes) ^ memo->day_words[0];
    difference |= load_word(cell.bytes + 3) ^ memo->day_words[1];
    difference |= (load_word(cell.bytes + ISO_SECONDS_END) & memo->point_mask) ^ memo->point;
    difference |= (load_word(cell.bytes + cell.length - 8) & memo->zone_mask) ^ memo->zone;
    return difference == 0;
}

/* Returns what `datetime_iso_kind` does. Unless that is TYPE_UNKNOWN, gives the value too. */
static inline TypeKind timestamp_memo_read(TimestampMemo *memo, Cell cell, int64_t *microseconds)
{
    int64_t time;
    if (timestamp_memo_applies(memo, cell) && timestamp_memo_read_time(memo, cell.bytes, &time)) {
        *microseconds = memo->midnight + time;
        return memo->written_kind;
    }
    return timestamp_memo_renew(memo, cell, microseconds);
}

#endif

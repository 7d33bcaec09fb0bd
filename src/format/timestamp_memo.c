#include "format/timestamp_memo.h"

#include "data/datetime_text.h"

enum {
    EXACT_FRACTION_DIGITS = 6,
};

static void remember(TimestampMemo *memo, Cell cell, TypeKind written_kind, int64_t microseconds)
{
    const char *after_seconds = cell.bytes + ISO_SECONDS_END;
    bool has_point = cell.length > ISO_SECONDS_END && *after_seconds == '.';
    const char *zone = has_point ? skip_digits(after_seconds + 1) : after_seconds;
    size_t digit_count = has_point ? (size_t)(zone - after_seconds) - 1 : 0;
    size_t zone_length = (size_t)(cell.bytes + cell.length - zone);

    memo->written_kind = written_kind;
    memo->day_words[0] = load_word(cell.bytes);
    memo->day_words[1] = load_word(cell.bytes + 3);
    memo->fraction_mask = first_bytes(digit_count);
    memo->point_mask = first_bytes(has_point);
    memo->point = load_word(after_seconds) & memo->point_mask;
    memo->zone_mask = ~first_bytes(8 - zone_length);
    memo->zone = load_word(cell.bytes + cell.length - 8) & memo->zone_mask;

    int64_t time;
    bool is_usable = digit_count <= EXACT_FRACTION_DIGITS &&
                     timestamp_memo_read_clock(memo, cell.bytes + ISO_TIME_START) &&
                     timestamp_memo_read_time(memo, cell.bytes, &time);
    memo->length = is_usable ? cell.length : 0;
    memo->midnight = is_usable ? microseconds - time : 0;
}

TypeKind timestamp_memo_renew(TimestampMemo *memo, Cell cell, int64_t *microseconds)
{
    TypeKind written_kind = datetime_iso_kind(cell.bytes, cell.length);
    if (written_kind == TYPE_UNKNOWN) {
        return TYPE_UNKNOWN;
    }
    ParseResult result = memo->kind == TYPE_TIMESTAMPTZ
                             ? timestamptz_parse(cell.bytes, cell.length, microseconds)
                             : timestamp_parse(cell.bytes, cell.length, microseconds);
    if (result != PARSE_OK) {
        return TYPE_UNKNOWN;
    }
    if (written_kind != TYPE_DATE) {
        remember(memo, cell, written_kind, *microseconds);
    }
    return written_kind;
}

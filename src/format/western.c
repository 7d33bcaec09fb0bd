#include "format/western.h"

#include <iconv.h>
#include <utf8proc.h>

#include "data/value_text.h"

enum {
    LONGEST_RUN = 3,
    MOST_BYTES_PER_CHARACTER = 3,
};

/* Those that the encoding lacks, and the two that fill damaged files. */
static const char UNLIKELY_BYTES[] = "\x81\x8D\x8F\x90\x9D\xFE\xFF";

static size_t count_high_bytes(Lines lines)
{
    size_t count = 0;
    for (size_t i = 0; i < lines.length; i++) {
        count += (unsigned char)lines.bytes[i] >> 7;
    }
    return count;
}

bool lines_prove_utf8(Lines lines)
{
    return count_high_bytes(lines) > 0 && text_is_valid_utf8(lines.bytes, lines.length);
}

/* Also if it is one of the commonest characters, cut short. */
static bool starts_utf8(const char *next, const char *end)
{
    int32_t code;
    bool precedes_letter = (next[1] | 0x20) >= 'a' && (next[1] | 0x20) <= 'z';
    return utf8proc_iterate((const utf8proc_uint8_t *)next, end - next, &code) > 0 ||
           ((*next == '\xC2' || *next == '\xC3') && !precedes_letter) ||
           (*next == '\xE2' && next[1] == '\x80');
}

static bool is_western(const char *line, const char *end)
{
    size_t run = 0;
    bool has_accent = false;
    for (const char *next = line; next < end; next++) {
        run = (unsigned char)*next >= 0x80 ? run + 1 : 0;
        if (run > 0 && (run > LONGEST_RUN || strchr(UNLIKELY_BYTES, *next) != NULL ||
                        starts_utf8(next, end))) {
            return false;
        }
        has_accent |= run > 0;
    }
    return has_accent;
}

/* Returns whether any line was converted. */
static bool convert_lines(iconv_t converter, Lines lines, char *copy, size_t room, size_t *length)
{
    bool has_converted = false;
    char *written = copy;
    for (size_t start = 0; start < lines.length;) {
        size_t end = lines_next(lines, start);
        char *line = (char *)lines.bytes + start;
        size_t left = end - start;
        if (is_western(line, line + left)) {
            iconv(converter, &line, &left, &written, &room);
            has_converted = true;
        }
        written = mempcpy(written, line, left);
        room -= left;
        start = end;
    }
    memset(written, 0, TEXT_PADDING_BYTES);
    *length = (size_t)(written - copy);
    return has_converted;
}

bool western_recode(Lines lines, Arena *arena, Lines *recoded)
{
    *recoded = lines;
    if (text_is_valid_utf8(lines.bytes, lines.length)) {
        return true;
    }
    size_t room = lines.length + (MOST_BYTES_PER_CHARACTER - 1) * count_high_bytes(lines);
    char *copy = arena_allocate(arena, room + TEXT_PADDING_BYTES);
    if (copy == NULL) {
        return false;
    }
    /* On a system without the converter, the lines stay invalid and are reported. */
    iconv_t converter = iconv_open("UTF-8", "WINDOWS-1252");
    if ((intptr_t)converter != -1) {
        size_t length;
        if (convert_lines(converter, lines, copy, room, &length)) {
            *recoded = (Lines){copy, length};
        }
        iconv_close(converter);
    }
    return true;
}

void western_restore_spans(Lines original, Lines recoded, Records *records)
{
    records->was_western = true;
    size_t in_original = 0;
    size_t in_recoded = 0;
    for (size_t row = 0; row < records->count; row++) {
        Span *span = &records->spans[row];
        if (records_continue(records, row)) {
            *span = span[-1];
            continue;
        }
        size_t start = in_original;
        while (in_recoded <= span->end) {
            start = in_recoded == span->start ? in_original : start;
            in_recoded = lines_next(recoded, in_recoded);
            in_original = lines_next(original, in_original);
        }
        *span = (Span){(uint32_t)start, (uint32_t)in_original - 1};
    }
}

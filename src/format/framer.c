#include "format/framer.h"

#include "format/csv_record.h"

/* The next quote that starts a field, or the end. */
static size_t find_opening_quote(Lines lines, char separator, size_t position)
{
    for (;; position++) {
        const char *quote = memchr(lines.bytes + position, '"', lines.length - position);
        if (quote == NULL) {
            return lines.length;
        }
        position = (size_t)(quote - lines.bytes);
        if (position == 0 || quote[-1] == separator || quote[-1] == '\n') {
            return position;
        }
    }
}

/* Moves into the next quoted field, or to the end. Each line feed on the way is a place to cut. */
static void pass_unquoted_text(Framer *framer, Lines lines, char separator, size_t *cut)
{
    size_t quote = find_opening_quote(lines, separator, framer->position);
    const char *line_feed = memrchr(lines.bytes + framer->position, '\n', quote - framer->position);
    if (line_feed != NULL) {
        *cut = (size_t)(line_feed - lines.bytes) + 1;
    }
    framer->is_in_quotes = quote < lines.length;
    framer->opening_quote = quote;
    framer->position = framer->is_in_quotes ? quote + 1 : quote;
}

static size_t cut_by_grammar(Framer *framer, Lines lines, char separator)
{
    bool is_resumed = framer->position > 0;
    size_t cut = 0;
    while (framer->position < lines.length) {
        if (!framer->is_in_quotes) {
            pass_unquoted_text(framer, lines, separator, &cut);
            continue;
        }
        QuoteEnd end = csv_find_closing_quote(lines, separator, &framer->position);
        framer->is_in_quotes = end == QUOTE_STILL_OPEN;
        if (end == QUOTE_BROKEN) {
            cut = lines_next(lines, framer->opening_quote);
            framer->position = cut;

            /* The search may have passed any number of records, which should not be one piece. */
            if (is_resumed) {
                break;
            }
        }
    }
    return cut;
}

static size_t cut_csv(Framer *framer, const Layout *layout, Lines lines)
{
    if (framer->position == 0) {
        if (memchr(lines.bytes, '"', lines.length) == NULL) {
            return lines.length;
        }
        size_t cut = scan_csv_cut(layout->scan_level, lines, layout->separator);
        if (cut > 0) {
            return cut;
        }
    }
    return cut_by_grammar(framer, lines, layout->separator);
}

size_t framer_cut(Framer *framer, const Layout *layout, const char *bytes, size_t length)
{
    const char *last = memrchr(bytes + framer->seen, '\n', length - framer->seen);
    framer->seen = length;
    if (last == NULL) {
        return 0;
    }
    Lines lines = {bytes, (size_t)(last - bytes) + 1};
    return layout->format == FORMAT_CSV ? cut_csv(framer, layout, lines) : lines.length;
}

size_t framer_give_up(const Framer *framer, const char *bytes)
{
    if (!framer->is_in_quotes) {
        return 0;
    }
    return lines_next((Lines){bytes, framer->position}, framer->opening_quote);
}

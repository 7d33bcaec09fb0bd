/*
 * The scanning loops, written once over a few steps on a block of 64 bytes.
 *
 * Each instruction set inlines them with its own steps, so no call is left in a loop. A mask has
 * a bit for each byte of a block, the first byte's lowest.
 */
#ifndef WEIR_FORMAT_SCAN_LOOPS_H
#define WEIR_FORMAT_SCAN_LOOPS_H

#include "format/scan.h"

#define ALWAYS_INLINE __attribute__((always_inline)) inline

enum {
    BLOCK_BYTES = 64,
};

typedef struct BlockSteps {
    uint64_t (*find_equal)(const char *block, char byte);

    /* Compares as signed bytes, so that those beyond ASCII are below any `limit` from 0 up. */
    uint64_t (*find_below)(const char *block, char limit);

    /* Writes `base` plus the index of each set bit, and then up to SCAN_SPARE_ENDS of rubbish. */
    void (*list_bits)(uint32_t *offsets, uint32_t base, uint64_t mask);

    /* Each bit becomes the parity of itself and all below it. */
    uint64_t (*running_parity)(uint64_t mask);

    /* NULL, or one that is faster than the `scan_unquoted` below. It may stop sooner. */
    size_t (*scan_unquoted)(Lines lines, char separator, uint32_t *ends, CsvScan *scan);
} BlockSteps;

typedef struct CsvBlock {
    uint64_t quotes;
    uint64_t ends; /* separators and line feeds */
    uint64_t line_feeds;
} CsvBlock;

/* What one block means for the next. */
typedef struct QuoteState {
    uint64_t inside;    /* all ones within quotes */
    uint64_t after_end; /* this and the next two are the lowest bit of the next block's mask */
    uint64_t after_closing;
    uint64_t after_closing_and_return;
    uint64_t irregular; /* not zero once any block has been */
} QuoteState;

static inline size_t count_bits(uint64_t mask)
{
    return (size_t)__builtin_popcountll(mask);
}

/* The bytes of the block at `base` that are part of the lines. */
static inline uint64_t valid_bytes(Lines lines, size_t base)
{
    size_t count = lines.length - base;
    return __builtin_expect(count >= BLOCK_BYTES, true) ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static ALWAYS_INLINE CsvBlock read_block(BlockSteps steps, const char *bytes, char separator,
                                         uint64_t valid)
{
    uint64_t line_feeds = steps.find_equal(bytes, '\n') & valid;
    return (CsvBlock){
        .quotes = steps.find_equal(bytes, '"') & valid,
        .ends = (steps.find_equal(bytes, separator) & valid) | line_feeds,
        .line_feeds = line_feeds,
    };
}

/*
 * Returns the bytes within quotes, taking each quote to open or close in turn. That is right as
 * long as every opening one starts a field and every closing one ends it, or the two are a pair.
 */
static ALWAYS_INLINE uint64_t follow_quotes(BlockSteps steps, const char *bytes, CsvBlock block,
                                            QuoteState *state)
{
    uint64_t inside = steps.running_parity(block.quotes) ^ state->inside;
    uint64_t closing = block.quotes & ~inside;
    uint64_t after_closing = closing << 1 | state->after_closing;
    uint64_t after_end = block.ends << 1 | state->after_end;
    state->irregular |= block.quotes & inside & ~(after_end | after_closing);

    /* Only the return of a CRLF may stand between a closing quote and the field's end. */
    uint64_t between = after_closing & ~(block.ends | block.quotes);
    if ((between | state->after_closing_and_return) != 0) {
        state->irregular |= between & ~steps.find_equal(bytes, '\r');
        state->irregular |= (between << 1 | state->after_closing_and_return) & ~block.line_feeds;
        state->after_closing_and_return = between >> 63;
    }
    state->inside = 0 - (inside >> 63);
    state->after_end = block.ends >> 63;
    state->after_closing = closing >> 63;
    return inside;
}

/* Whole blocks up to the first with a quote, at twice the speed. Returns where it stopped. */
static ALWAYS_INLINE size_t scan_unquoted(BlockSteps steps, Lines lines, char separator,
                                          uint32_t *ends, CsvScan *scan)
{
    uint64_t unusual = 0;
    size_t field_count = 0;
    size_t line_count = 0;
    size_t base = 0;
    for (; base + BLOCK_BYTES <= lines.length; base += BLOCK_BYTES) {
        CsvBlock block = read_block(steps, lines.bytes + base, separator, UINT64_MAX);
        if (block.quotes != 0) {
            break;
        }
        unusual |= steps.find_below(lines.bytes + base, 1);
        steps.list_bits(ends + field_count, (uint32_t)base, block.ends);
        field_count += count_bits(block.ends);
        line_count += count_bits(block.line_feeds);
    }
    *scan = (CsvScan){
        .line_count = line_count,
        .is_ascii = unusual == 0,
        .field_count = field_count,
        .record_count = line_count,
    };
    return base;
}

static ALWAYS_INLINE CsvScan scan_csv_with(BlockSteps steps, Lines lines, char separator,
                                           uint32_t *ends)
{
    CsvScan scan;
    size_t base = steps.scan_unquoted != NULL ? steps.scan_unquoted(lines, separator, ends, &scan)
                                              : scan_unquoted(steps, lines, separator, ends, &scan);
    scan.has_quotes = memchr(lines.bytes + base, '"', lines.length - base) != NULL;

    const char *next = lines.bytes + base;
    QuoteState state = {.after_end = base == 0 || next[-1] == separator || next[-1] == '\n'};
    uint64_t unusual = 0;
    for (; base < lines.length; base += BLOCK_BYTES) {
        const char *bytes = lines.bytes + base;
        uint64_t valid = valid_bytes(lines, base);
        CsvBlock block = read_block(steps, bytes, separator, valid);
        uint64_t outside = ~follow_quotes(steps, bytes, block, &state);
        unusual |= steps.find_below(bytes, 1) & valid;
        steps.list_bits(ends + scan.field_count, (uint32_t)base, block.ends & outside);
        scan.field_count += count_bits(block.ends & outside);
        scan.record_count += count_bits(block.line_feeds & outside);
        scan.line_count += count_bits(block.line_feeds);
    }
    scan.is_ascii = scan.is_ascii && unusual == 0;
    scan.is_irregular = (state.irregular | state.inside) != 0;
    return scan;
}

static ALWAYS_INLINE CsvScan scan_plain_with(BlockSteps steps, Lines lines, char separator,
                                             uint32_t *ends)
{
    CsvScan scan = {0};
    uint64_t unusual = 0;
    for (size_t base = 0; base < lines.length; base += BLOCK_BYTES) {
        uint64_t valid = valid_bytes(lines, base);
        CsvBlock block = read_block(steps, lines.bytes + base, separator, valid);
        unusual |= steps.find_below(lines.bytes + base, 1) & valid;
        steps.list_bits(ends + scan.field_count, (uint32_t)base, block.ends);
        scan.field_count += count_bits(block.ends);
        scan.line_count += count_bits(block.line_feeds);
    }
    scan.record_count = scan.line_count;
    scan.is_ascii = unusual == 0;
    return scan;
}

static ALWAYS_INLINE size_t scan_csv_cut_with(BlockSteps steps, Lines lines, char separator)
{
    QuoteState state = {.after_end = 1};
    size_t last_base = 0;
    uint64_t last_line_feeds = 0;
    for (size_t base = 0; base < lines.length; base += BLOCK_BYTES) {
        const char *bytes = lines.bytes + base;
        CsvBlock block = read_block(steps, bytes, separator, valid_bytes(lines, base));
        uint64_t line_feeds = block.line_feeds & ~follow_quotes(steps, bytes, block, &state);

        /* By masks, as a branch on whether a block ends a record would often be mispredicted. */
        uint64_t keeps = (uint64_t)(line_feeds != 0) - 1;
        last_base = (last_base & keeps) | (base & ~keeps);
        last_line_feeds = (last_line_feeds & keeps) | line_feeds;
    }
    if (state.irregular != 0 || last_line_feeds == 0) {
        return 0;
    }
    return last_base + BLOCK_BYTES - (size_t)__builtin_clzll(last_line_feeds);
}

static ALWAYS_INLINE JsonScan scan_json_with(BlockSteps steps, Lines lines, uint64_t *stops)
{
    size_t line_count = 0;
    uint64_t unusual = 0;
    for (size_t base = 0; base < lines.length; base += BLOCK_BYTES) {
        const char *bytes = lines.bytes + base;
        uint64_t valid = valid_bytes(lines, base);
        uint64_t beyond_ascii = steps.find_below(bytes, 0);
        uint64_t controls = steps.find_below(bytes, ' ') & ~beyond_ascii;
        uint64_t marks = steps.find_equal(bytes, '"') | steps.find_equal(bytes, '\\');
        line_count += count_bits(steps.find_equal(bytes, '\n') & valid);
        unusual |= beyond_ascii & valid;
        *stops++ = (controls | marks) & valid;
    }
    *stops = 0;
    return (JsonScan){.line_count = line_count, .is_ascii = unusual == 0};
}

#endif

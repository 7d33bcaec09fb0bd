/*
 * The scanning loops, written once over three operations on a block of 64 bytes.
 *
 * Each instruction set inlines them with its own operations, so no call is left in a loop.
 */
#ifndef WEIR_FORMAT_SCAN_LOOPS_H
#define WEIR_FORMAT_SCAN_LOOPS_H

#include "format/scan.h"

enum {
    BLOCK_BYTES = 64,
};

/* A mask has a bit for each byte of a block, the first byte's lowest. */
typedef uint64_t FindEqual(const char *block, char byte);

/* Compares as signed bytes, so that those beyond ASCII are below any `limit` from 0 up. */
typedef uint64_t FindBelow(const char *block, char limit);

/* Writes `base` plus the index of each set bit, and then up to SCAN_SPARE_ENDS of rubbish. */
typedef void ListBits(uint32_t *offsets, uint32_t base, uint64_t mask);

/* What one block's last byte means for the next block. All but `inside` are 0 or 1. */
typedef struct QuoteCarry {
    uint64_t inside; /* all ones within quotes */
    uint64_t may_open;
    uint64_t closed;
    uint64_t closed_then_return;
} QuoteCarry;

static inline uint64_t mask_of_first(size_t count)
{
    return count >= BLOCK_BYTES ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* Each bit becomes the parity of itself and all below it. */
static inline uint64_t running_parity(uint64_t mask)
{
    mask ^= mask << 1;
    mask ^= mask << 2;
    mask ^= mask << 4;
    mask ^= mask << 8;
    mask ^= mask << 16;
    return mask ^ (mask << 32);
}

/*
 * Returns the bytes within quotes, taking each quote to open or close in turn. That is right as
 * long as every opening one starts a field and every closing one ends it, or the two are a pair.
 */
static inline uint64_t follow_quotes(QuoteCarry *carry, uint64_t quotes, uint64_t ends,
                                     uint64_t line_feeds, uint64_t returns, bool *is_irregular)
{
    uint64_t inside = running_parity(quotes) ^ carry->inside;
    uint64_t closing = quotes & ~inside;
    uint64_t after_closing = closing << 1 | carry->closed;
    uint64_t closed_then_return = after_closing & returns;

    uint64_t wrong = quotes & inside & ~(ends << 1 | carry->may_open | after_closing);
    wrong |= after_closing & ~(ends | quotes | returns);
    wrong |= (closed_then_return << 1 | carry->closed_then_return) & ~line_feeds;
    *is_irregular |= wrong != 0;

    carry->inside = 0 - (inside >> 63);
    carry->closed = closing >> 63;
    carry->closed_then_return = closed_then_return >> 63;
    return inside;
}

__attribute__((always_inline)) static inline CsvScan
scan_csv_with(Lines lines, char separator, uint32_t *offsets, FindEqual *find_equal,
              FindBelow *find_below, ListBits *list_bits)
{
    CsvScan scan = {0};
    QuoteCarry carry = {.may_open = 1};
    uint64_t unusual = 0;
    for (size_t base = 0; base < lines.length; base += BLOCK_BYTES) {
        const char *block = lines.bytes + base;
        uint64_t valid = mask_of_first(lines.length - base);
        uint64_t quotes = find_equal(block, '"') & valid;
        uint64_t line_feeds = find_equal(block, '\n') & valid;
        uint64_t ends = (find_equal(block, separator) & valid) | line_feeds;
        unusual |= find_below(block, 1) & valid;
        scan.line_count += (size_t)__builtin_popcountll(line_feeds);

        scan.has_quotes |= quotes != 0;
        if (scan.has_quotes) {
            uint64_t inside = follow_quotes(&carry, quotes, ends, line_feeds,
                                            find_equal(block, '\r'), &scan.is_irregular);
            ends &= ~inside;
            line_feeds &= ~inside;
        }
        carry.may_open = ends >> 63;

        if (offsets != NULL) {
            list_bits(offsets + scan.field_count, (uint32_t)base, ends);
        }
        scan.field_count += (size_t)__builtin_popcountll(ends);
        scan.record_count += (size_t)__builtin_popcountll(line_feeds);
        size_t through_last = base + BLOCK_BYTES - (size_t)__builtin_clzll(line_feeds | 1);
        scan.whole_bytes = line_feeds != 0 ? through_last : scan.whole_bytes;
    }
    scan.is_ascii = unusual == 0;
    return scan;
}

__attribute__((always_inline)) static inline JsonScan
scan_json_with(Lines lines, uint64_t *stops, FindEqual *find_equal, FindBelow *find_below)
{
    JsonScan scan = {0};
    uint64_t unusual = 0;
    for (size_t base = 0; base < lines.length; base += BLOCK_BYTES) {
        const char *block = lines.bytes + base;
        uint64_t valid = mask_of_first(lines.length - base);
        uint64_t beyond_ascii = find_below(block, 0);
        uint64_t controls = find_below(block, ' ') & ~beyond_ascii;
        uint64_t marks = find_equal(block, '"') | find_equal(block, '\\');
        *stops++ = (controls | marks) & valid;
        unusual |= beyond_ascii & valid;
        scan.line_count += (size_t)__builtin_popcountll(find_equal(block, '\n') & valid);
    }
    *stops = 0;
    scan.is_ascii = unusual == 0;
    return scan;
}

#endif

/* Finds the structure of text 64 bytes at a time. Every level gives the same results. */
#ifndef WEIR_FORMAT_SCAN_H
#define WEIR_FORMAT_SCAN_H

#include "format/bytes.h"

typedef enum ScanLevel {
    SCAN_PORTABLE,
    SCAN_AVX2,
    SCAN_AVX512,
} ScanLevel;

enum {
    SCAN_SPARE_ENDS = 16,
};

typedef struct CsvScan {
    size_t line_count;
    bool is_ascii; /* and without NULs */
    bool has_quotes;

    /* Some quote does not open, close or double as RFC 4180 has it, so the fields are void. */
    bool is_irregular;
    size_t field_count;
    size_t record_count;
} CsvScan;

typedef struct JsonScan {
    size_t line_count;
    bool is_ascii;
} JsonScan;

/* The highest level that this processor runs. */
ScanLevel scan_best_level(void);

/* Lists each separator and line feed outside quotes. `ends` needs room for SCAN_SPARE_ENDS more. */
CsvScan scan_csv(ScanLevel level, Lines lines, char separator, uint32_t *ends);

/* The same for text in which a quote means nothing. */
CsvScan scan_plain(ScanLevel level, Lines lines, char separator, uint32_t *ends);

/* The length through the last line feed outside quotes; 0 if some quote is irregular. */
size_t scan_csv_cut(ScanLevel level, Lines lines, char separator);

/*
 * Sets a bit in `stops`, lowest first, for each quote, backslash and control character: the bytes
 * that interrupt a string. It needs `lines.length / 64 + 2` words.
 */
JsonScan scan_json(ScanLevel level, Lines lines, uint64_t *stops);

#endif

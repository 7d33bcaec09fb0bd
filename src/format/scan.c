#include "format/scan.h"

#include "format/scan_loops.h"

/* ---- Portable: eight bytes at a time in a word ---------------------------------------------- */

/* The top bit of each byte, gathered into the lowest byte. */
static inline uint64_t gather_top_bits(uint64_t word)
{
    return ((word & repeat_byte(0x80)) * UINT64_C(0x0002040810204081)) >> 56;
}

static inline uint64_t find_equal_portable(const char *block, char byte)
{
    uint64_t mask = 0;
    for (int i = 0; i < BLOCK_BYTES; i += 8) {
        mask |= gather_top_bits(mark_each_equal(load_word(block + i), byte)) << i;
    }
    return mask;
}

static inline uint64_t find_below_portable(const char *block, char limit)
{
    uint64_t mask = 0;
    for (int i = 0; i < BLOCK_BYTES; i += 8) {
        uint64_t word = load_word(block + i);
        uint64_t reaches = (word | repeat_byte(0x80)) - repeat_byte((unsigned char)limit);
        mask |= gather_top_bits(word | ~reaches) << i;
    }
    return mask;
}

/* Whole groups are written, needed or not: a branch for each bit would mostly be mispredicted. */
static inline void list_bits_portable(uint32_t *offsets, uint32_t base, uint64_t mask)
{
    do {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            *offsets++ = base + (uint32_t)__builtin_ctzll(mask | UINT64_C(1) << 63);
            mask &= mask - 1;
        }
    } while (mask != 0);
}

static inline uint64_t running_parity_portable(uint64_t mask)
{
    for (int shift = 1; shift < BLOCK_BYTES; shift *= 2) {
        mask ^= mask << shift;
    }
    return mask;
}

static const BlockSteps PORTABLE = {find_equal_portable, find_below_portable, list_bits_portable,
                                    running_parity_portable, NULL};

#ifdef __x86_64__

#include <immintrin.h>

/* ---- AVX2 ----------------------------------------------------------------------------------- */

#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,popcnt,pclmul")))

TARGET_AVX2 static inline uint64_t join_halves(__m256i low, __m256i high)
{
    return (uint32_t)_mm256_movemask_epi8(low) | (uint64_t)_mm256_movemask_epi8(high) << 32;
}

TARGET_AVX2 static inline __m256i load_half(const char *bytes)
{
    return _mm256_loadu_si256((const void *)bytes);
}

TARGET_AVX2 static inline uint64_t find_equal_avx2(const char *block, char byte)
{
    __m256i wanted = _mm256_set1_epi8(byte);
    return join_halves(_mm256_cmpeq_epi8(wanted, load_half(block)),
                       _mm256_cmpeq_epi8(wanted, load_half(block + 32)));
}

TARGET_AVX2 static inline uint64_t find_below_avx2(const char *block, char limit)
{
    __m256i limits = _mm256_set1_epi8(limit);
    return join_halves(_mm256_cmpgt_epi8(limits, load_half(block)),
                       _mm256_cmpgt_epi8(limits, load_half(block + 32)));
}

/* A multiplication without carries by all ones. */
TARGET_AVX2 static inline uint64_t running_parity_avx2(uint64_t mask)
{
    __m128i product = _mm_clmulepi64_si128(_mm_cvtsi64_si128((int64_t)mask), _mm_set1_epi8(-1), 0);
    return (uint64_t)_mm_cvtsi128_si64(product);
}

/*
 * As the portable one, but here a count of trailing zeros is defined for no bits at all. The stores
 * are volatile, or the compiler would gather them in a vector, which takes longer.
 */
TARGET_AVX2 static inline void list_bits_avx2(uint32_t *offsets, uint32_t base, uint64_t mask)
{
    do {
#pragma GCC unroll 6
        for (int i = 0; i < 6; i++) {
            *(volatile uint32_t *)offsets++ = base + (uint32_t)_tzcnt_u64(mask);
            mask = _blsr_u64(mask);
        }
    } while (mask != 0);
}

/* What a stretch of blocks has besides its ends, in each of the 32 places of a vector. */
typedef struct Tally {
    __m256i line_feeds; /* a count, which a stretch is too short to overflow */
    __m256i quotes;
    __m256i least;
} Tally;

TARGET_AVX2 static inline __m256i tally_half(const char *bytes, char separator, Tally *tally)
{
    __m256i half = load_half(bytes);
    __m256i line_feeds = _mm256_cmpeq_epi8(half, _mm256_set1_epi8('\n'));
    tally->line_feeds = _mm256_sub_epi8(tally->line_feeds, line_feeds);
    tally->quotes |= _mm256_cmpeq_epi8(half, _mm256_set1_epi8('"'));
    tally->least = _mm256_min_epi8(tally->least, half);
    return line_feeds | _mm256_cmpeq_epi8(half, _mm256_set1_epi8(separator));
}

/* Only the ends become a mask for each block. The rest is looked at once for each stretch. */
TARGET_AVX2 static size_t scan_unquoted_avx2(Lines lines, char separator, uint32_t *ends,
                                             CsvScan *scan)
{
    const size_t stretch_bytes = 32 * BLOCK_BYTES;
    *scan = (CsvScan){.is_ascii = true};
    size_t start = 0;
    for (; start + stretch_bytes <= lines.length; start += stretch_bytes) {
        Tally tally = {.least = _mm256_set1_epi8(1)};
        uint32_t *next = ends + scan->field_count;
        for (size_t base = start; base < start + stretch_bytes; base += BLOCK_BYTES) {
            __m256i low = tally_half(lines.bytes + base, separator, &tally);
            uint64_t mask =
                join_halves(low, tally_half(lines.bytes + base + 32, separator, &tally));
            list_bits_avx2(next, (uint32_t)base, mask);
            next += count_bits(mask);
        }
        if (_mm256_movemask_epi8(tally.quotes) != 0) {
            break;
        }
        __m256i sums = _mm256_sad_epu8(tally.line_feeds, _mm256_setzero_si256());
        scan->line_count += (size_t)(sums[0] + sums[1] + sums[2] + sums[3]);
        scan->is_ascii &=
            _mm256_movemask_epi8(_mm256_cmpgt_epi8(_mm256_set1_epi8(1), tally.least)) == 0;
        scan->field_count = (size_t)(next - ends);
    }
    scan->record_count = scan->line_count;
    return start;
}

static const BlockSteps AVX2 = {find_equal_avx2, find_below_avx2, list_bits_avx2,
                                running_parity_avx2, scan_unquoted_avx2};

TARGET_AVX2 static CsvScan scan_csv_avx2(Lines lines, char separator, uint32_t *ends)
{
    return scan_csv_with(AVX2, lines, separator, ends);
}

TARGET_AVX2 static CsvScan scan_plain_avx2(Lines lines, char separator, uint32_t *ends)
{
    return scan_plain_with(AVX2, lines, separator, ends);
}

TARGET_AVX2 static size_t scan_csv_cut_avx2(Lines lines, char separator)
{
    return scan_csv_cut_with(AVX2, lines, separator);
}

TARGET_AVX2 static JsonScan scan_json_avx2(Lines lines, uint64_t *stops)
{
    return scan_json_with(AVX2, lines, stops);
}

/* ---- AVX-512 -------------------------------------------------------------------------------- */

#define TARGET_AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi2,bmi,bmi2,popcnt,pclmul")))

TARGET_AVX512 static inline uint64_t find_equal_avx512(const char *block, char byte)
{
    return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(byte));
}

TARGET_AVX512 static inline uint64_t find_below_avx512(const char *block, char limit)
{
    return _mm512_cmplt_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8(limit));
}

TARGET_AVX512 static inline void list_bits_avx512(uint32_t *offsets, uint32_t base, uint64_t mask)
{
    __m512i zero_to_63 = _mm512_set_epi64(
        0x3F3E3D3C3B3A3938, 0x3736353433323130, 0x2F2E2D2C2B2A2928, 0x2726252423222120,
        0x1F1E1D1C1B1A1918, 0x1716151413121110, 0x0F0E0D0C0B0A0908, 0x0706050403020100);
    __m512i indexes = _mm512_maskz_compress_epi8(mask, zero_to_63);
    int remaining = __builtin_popcountll(mask);
    do {
        __m512i sixteen = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(indexes));
        _mm512_storeu_si512(offsets, _mm512_add_epi32(sixteen, _mm512_set1_epi32((int)base)));
        indexes = _mm512_alignr_epi32(indexes, indexes, 4);
        offsets += 16;
        remaining -= 16;
    } while (remaining > 0);
}

static const BlockSteps AVX512 = {find_equal_avx512, find_below_avx512, list_bits_avx512,
                                  running_parity_avx2, NULL};

TARGET_AVX512 static CsvScan scan_csv_avx512(Lines lines, char separator, uint32_t *ends)
{
    return scan_csv_with(AVX512, lines, separator, ends);
}

TARGET_AVX512 static CsvScan scan_plain_avx512(Lines lines, char separator, uint32_t *ends)
{
    return scan_plain_with(AVX512, lines, separator, ends);
}

TARGET_AVX512 static size_t scan_csv_cut_avx512(Lines lines, char separator)
{
    return scan_csv_cut_with(AVX512, lines, separator);
}

TARGET_AVX512 static JsonScan scan_json_avx512(Lines lines, uint64_t *stops)
{
    return scan_json_with(AVX512, lines, stops);
}

#endif

/* ---- The choice ----------------------------------------------------------------------------- */

ScanLevel scan_best_level(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
        __builtin_cpu_supports("pclmul")) {
        bool has_avx512 =
            __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vbmi2");
        return has_avx512 ? SCAN_AVX512 : SCAN_AVX2;
    }
#endif
    return SCAN_PORTABLE;
}

CsvScan scan_csv(ScanLevel level, Lines lines, char separator, uint32_t *ends)
{
    switch (level) {
#ifdef __x86_64__
    case SCAN_AVX512:
        return scan_csv_avx512(lines, separator, ends);
    case SCAN_AVX2:
        return scan_csv_avx2(lines, separator, ends);
#endif
    default:
        return scan_csv_with(PORTABLE, lines, separator, ends);
    }
}

CsvScan scan_plain(ScanLevel level, Lines lines, char separator, uint32_t *ends)
{
    switch (level) {
#ifdef __x86_64__
    case SCAN_AVX512:
        return scan_plain_avx512(lines, separator, ends);
    case SCAN_AVX2:
        return scan_plain_avx2(lines, separator, ends);
#endif
    default:
        return scan_plain_with(PORTABLE, lines, separator, ends);
    }
}

size_t scan_csv_cut(ScanLevel level, Lines lines, char separator)
{
    switch (level) {
#ifdef __x86_64__
    case SCAN_AVX512:
        return scan_csv_cut_avx512(lines, separator);
    case SCAN_AVX2:
        return scan_csv_cut_avx2(lines, separator);
#endif
    default:
        return scan_csv_cut_with(PORTABLE, lines, separator);
    }
}

JsonScan scan_json(ScanLevel level, Lines lines, uint64_t *stops)
{
    switch (level) {
#ifdef __x86_64__
    case SCAN_AVX512:
        return scan_json_avx512(lines, stops);
    case SCAN_AVX2:
        return scan_json_avx2(lines, stops);
#endif
    default:
        return scan_json_with(PORTABLE, lines, stops);
    }
}

#include "compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <md5.h>

static const double RELATIVE_TOLERANCE = 1e-9;
static const char HASH_WORDS[] = " values hashing to ";

/* A tab sorts before any character of a value, so rows sort as their values do. */
static Texts rows_of(const Texts *values, size_t column_count)
{
    Texts rows = {0};
    for (size_t first = 0; first < values->count; first += column_count) {
        size_t remaining = values->count - first;
        size_t count = remaining < column_count ? remaining : column_count;
        texts_add(&rows, texts_join(values, first, count, "\t"));
    }
    return rows;
}

static Texts copy_of(const Texts *texts)
{
    return rows_of(texts, 1);
}

/* ---- SQLite's results ----------------------------------------------------------------------- */

static Texts arranged(const Texts *values, size_t column_count, Sorting sorting)
{
    Texts lines = rows_of(values, sorting == SORTING_VALUES ? 1 : column_count);
    if (sorting != SORTING_NONE) {
        texts_sort(&lines);
    }
    return lines;
}

/* The hash is of each value and a line feed. */
static char *hash_line(const Texts *lines, size_t value_count)
{
    MD5_CTX context;
    MD5Init(&context);
    for (size_t index = 0; index < lines->count; index++) {
        for (const char *value = lines->items[index];; value++) {
            size_t length = strcspn(value, "\t");
            MD5Update(&context, (const uint8_t *)value, length);
            MD5Update(&context, (const uint8_t *)"\n", 1);
            value += length;
            if (*value == '\0') {
                break;
            }
        }
    }
    char digest[MD5_DIGEST_STRING_LENGTH];
    return format_text("%zu%s%s", value_count, HASH_WORDS, MD5End(&context, digest));
}

static bool are_same_lines(const Texts *left, const Texts *right)
{
    bool are_same = left->count == right->count;
    for (size_t index = 0; are_same && index < left->count; index++) {
        are_same = strcmp(left->items[index], right->items[index]) == 0;
    }
    return are_same;
}

static Comparison compare_hash(const Record *record, const Answer *answer)
{
    Texts lines = arranged(&answer->values, answer->column_count, record->sorting);
    Comparison comparison = {.expected = copy_of(&record->expected)};
    texts_add(&comparison.actual, hash_line(&lines, answer->values.count));
    comparison.agrees = are_same_lines(&comparison.expected, &comparison.actual);
    for (size_t index = 0; !comparison.agrees && index < lines.count; index++) {
        texts_add(&comparison.actual, format_text("%s", lines.items[index]));
    }
    texts_release(&lines);
    return comparison;
}

static Comparison compare_values(const Record *record, const Answer *answer, bool has_order)
{
    if (record->expected.count == 1 && strstr(record->expected.items[0], HASH_WORDS) != NULL) {
        return compare_hash(record, answer);
    }
    bool is_bag = record->sorting == SORTING_NONE && !has_order;
    Sorting sorting = is_bag ? SORTING_ROWS : record->sorting;
    Comparison comparison = {
        .expected = arranged(&record->expected, answer->column_count, sorting),
        .actual = arranged(&answer->values, answer->column_count, sorting),
    };
    comparison.agrees = are_same_lines(&comparison.expected, &comparison.actual);
    return comparison;
}

/* ---- RisingWave's results ------------------------------------------------------------------- */

static bool read_number(const char *word, double *number)
{
    char *end = NULL;
    *number = strtod(word, &end);
    return *end == '\0' && isfinite(*number);
}

/* RisingWave writes the time 00:00:20.21 as 00:00:20.210. */
static size_t significant_length(const char *word)
{
    size_t length = strlen(word);
    bool has_part_of_second = strchr(word, ':') != NULL && strchr(word, '.') != NULL;
    while (has_part_of_second && word[length - 1] == '0') {
        length--;
    }
    return length;
}

/* Two integers must be equal. */
static bool are_like_words(const char *left, const char *right)
{
    size_t length = significant_length(left);
    if (length == significant_length(right) && memcmp(left, right, length) == 0) {
        return true;
    }
    double left_number;
    double right_number;
    return (strchr(left, '.') != NULL || strchr(right, '.') != NULL) &&
           read_number(left, &left_number) && read_number(right, &right_number) &&
           fabs(left_number - right_number) <= RELATIVE_TOLERANCE * fabs(left_number);
}

/* The files align their columns freely, so only a row's words count. */
static bool are_like_rows(const char *left, const char *right)
{
    Texts left_words = words_of(left);
    Texts right_words = words_of(right);
    bool are_like = left_words.count == right_words.count;
    for (size_t index = 0; are_like && index < left_words.count; index++) {
        are_like = are_like_words(left_words.items[index], right_words.items[index]);
    }
    texts_release(&left_words);
    texts_release(&right_words);
    return are_like;
}

static bool remove_like_row(Texts *rows, const char *row)
{
    for (size_t index = 0; index < rows->count; index++) {
        if (are_like_rows(row, rows->items[index])) {
            free(rows->items[index]);
            rows->count--;
            memmove(&rows->items[index], &rows->items[index + 1],
                    (rows->count - index) * sizeof *rows->items);
            return true;
        }
    }
    return false;
}

/* Each side is left with the rows that the other lacks. */
static Comparison compare_rows(const Record *record, const Answer *answer)
{
    Comparison comparison = {.actual =
                                 arranged(&answer->values, answer->column_count, SORTING_ROWS)};
    for (size_t index = 0; index < record->expected.count; index++) {
        const char *row = record->expected.items[index];
        if (!remove_like_row(&comparison.actual, row)) {
            texts_add(&comparison.expected, format_text("%s", row));
        }
    }
    comparison.agrees = comparison.expected.count == 0 && comparison.actual.count == 0;
    size_t shared_count = record->expected.count - comparison.expected.count;
    if (shared_count > 0) {
        texts_add(&comparison.expected, format_text("(and %zu in both)", shared_count));
    }
    return comparison;
}

/* ---- Any record ----------------------------------------------------------------------------- */

static Comparison compare_statement(const Record *record, const Answer *answer)
{
    bool should_fail = record->kind == RECORD_FAILING_STATEMENT;
    Comparison comparison = {.agrees = should_fail == (answer->error != NULL)};
    texts_add(&comparison.expected, format_text("%s", should_fail ? "an error" : "success"));
    texts_add(&comparison.actual,
              format_text("%s", answer->error != NULL ? answer->error : "success"));
    return comparison;
}

static Comparison mismatch(const Record *record, char *actual)
{
    Comparison comparison = {.expected = copy_of(&record->expected)};
    texts_add(&comparison.actual, actual);
    return comparison;
}

Comparison compare_answer(const Record *record, const Answer *answer, bool has_order)
{
    if (record->kind != RECORD_QUERY) {
        return compare_statement(record, answer);
    }
    if (answer->error != NULL) {
        return mismatch(record, format_text("%s", answer->error));
    }
    /* RisingWave's type letters often miscount the columns. */
    if (record->dialect == DIALECT_RISINGWAVE && answer->column_count > 0) {
        return compare_rows(record, answer);
    }
    if (answer->column_count != strlen(record->types)) {
        return mismatch(record, format_text("%zu columns instead of %zu", answer->column_count,
                                            strlen(record->types)));
    }
    return compare_values(record, answer, has_order);
}

void comparison_release(Comparison *comparison)
{
    texts_release(&comparison->expected);
    texts_release(&comparison->actual);
}

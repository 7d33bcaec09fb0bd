/* Each fast path of the readers against the plain way, on seeded random text. */
#include <stdio.h>

#include "format/convert.h"
#include "format/csv_record.h"
#include "format/lenient.h"
#include "format/scan.h"
#include "format/verdict.h"
#include "support/source_reading.h"

enum {
    TEXT_BYTES = 400,
    TRIAL_COUNT = 5000,
    CELL_COUNT = 20,
    CELL_BYTES = 64,
};

typedef struct Text {
    char bytes[TEXT_BYTES + 2 * TEXT_PADDING_BYTES];
    Lines lines;
} Text;

/* Mostly sound, so that a single flaw can fall anywhere in a block. The padding is rubbish. */
static void make_text(Text *text, uint64_t *seed)
{
    static const char *const fields[] = {"", "a", "abcdefg", "\"\"", "\"a,\n\"\"\r\"", "\"x\""};
    static const char *const ends[] = {",", ",", "\n", "\r\n"};
    static const char flaws[] = "\",\r\n\\x\x1F\x7F\x80\xFF";
    for (size_t i = 0; i < sizeof text->bytes; i++) {
        text->bytes[i] = flaws[draw(seed, sizeof flaws)];
    }
    size_t length = 0;
    size_t kind_count = 1 + draw(seed, 6);
    for (size_t wanted = draw(seed, TEXT_BYTES); length < wanted;) {
        length += (size_t)sprintf(text->bytes + length, "%s", fields[draw(seed, kind_count)]);
        length += (size_t)sprintf(text->bytes + length, "%s", ends[draw(seed, 4)]);
    }
    for (size_t count = draw(seed, 3); count > 0; count--) {
        char flaw = flaws[draw(seed, sizeof flaws)];
        text->bytes[draw(seed, length + 1)] = flaw;
    }
    text->bytes[length] = '\n';
    text->lines = (Lines){text->bytes, length + 1};
}

static bool is_ascii(Lines lines, bool allows_nul)
{
    for (size_t i = 0; i < lines.length; i++) {
        if ((signed char)lines.bytes[i] < (allows_nul ? 0 : 1)) {
            return false;
        }
    }
    return true;
}

static void assert_follows_grammar(Lines lines, const CsvScan *scan, const uint32_t *ends)
{
    uint32_t expected[sizeof(Text)];
    size_t field_count = 0;
    size_t record_count = 0;
    for (size_t start = 0; start < lines.length; record_count++) {
        CsvRecord record = csv_record_read(lines, start, ',', expected + field_count, SIZE_MAX);
        assert_int_equal(record.fault, FAULT_NONE);
        field_count += record.field_count;
        start = record.next;
    }
    assert_int_equal(scan->field_count, field_count);
    assert_int_equal(scan->record_count, record_count);
    assert_memory_equal(ends, expected, field_count * sizeof *ends);
}

static void assert_is_between_records(Lines lines, size_t cut)
{
    size_t start = 0;
    while (start < cut) {
        start = csv_record_read(lines, start, ',', NULL, 0).next;
    }
    assert_int_equal(start, cut);
}

static void scans_csv_alike_at_every_level(void **state)
{
    (void)state;
    size_t regular_count = 0;
    for (uint64_t trial = 0, seed = 1; trial < TRIAL_COUNT; trial++) {
        Text text;
        make_text(&text, &seed);
        Lines lines = text.lines;
        uint32_t ends[sizeof(Text)];
        bool is_irregular = scan_csv(SCAN_PORTABLE, lines, ',', ends).is_irregular;
        size_t cut = scan_csv_cut(SCAN_PORTABLE, lines, ',');
        assert_is_between_records(lines, cut);
        regular_count += !is_irregular;

        for (ScanLevel level = SCAN_PORTABLE; level <= scan_best_level(); level++) {
            CsvScan scan = scan_csv(level, lines, ',', ends);
            assert_int_equal(scan.is_irregular, is_irregular);
            assert_int_equal(scan.is_ascii, is_ascii(lines, false));
            assert_int_equal(scan.has_quotes, count_byte(lines.bytes, lines.length, '"') > 0);
            assert_int_equal(scan.line_count, count_byte(lines.bytes, lines.length, '\n'));
            assert_int_equal(scan_csv_cut(level, lines, ','), cut);
            if (!is_irregular) {
                assert_int_equal(cut, lines.length);
                assert_follows_grammar(lines, &scan, ends);
            }
        }
    }
    assert_in_range(regular_count, TRIAL_COUNT / 2, TRIAL_COUNT * 9 / 10);
}

static void scans_json_alike_at_every_level(void **state)
{
    (void)state;
    for (uint64_t trial = 0, seed = 2; trial < TRIAL_COUNT / 5; trial++) {
        Text text;
        make_text(&text, &seed);
        Lines lines = text.lines;
        uint64_t expected[TEXT_BYTES / 64 + 3] = {0};
        for (size_t i = 0; i < lines.length; i++) {
            unsigned char byte = (unsigned char)lines.bytes[i];
            expected[i / 64] |= (uint64_t)(byte < ' ' || byte == '"' || byte == '\\') << i % 64;
        }
        for (ScanLevel level = SCAN_PORTABLE; level <= scan_best_level(); level++) {
            uint64_t stops[TEXT_BYTES / 64 + 3] = {0};
            JsonScan scan = scan_json(level, lines, stops);
            assert_memory_equal(stops, expected, sizeof stops);
            assert_int_equal(scan.is_ascii, is_ascii(lines, true));
            assert_int_equal(scan.line_count, count_byte(lines.bytes, lines.length, '\n'));
        }
    }
}

typedef struct Column {
    char texts[CELL_COUNT][CELL_BYTES];
    Cell cells[CELL_COUNT];
} Column;

/* Copies of one value, most with one byte changed. */
static void make_column(Column *column, uint64_t *seed)
{
    static const char *const values[] = {
        "7",
        "-32768",
        "2147483647",
        "9007199254740992",
        "0.1",
        "-0.0",
        "1234567.12345678",
        "12345678901234.5",
        "2024-02-29",
        "2024-02-29 23:59:59",
        "2024-02-29T10:00:00.5Z",
        "2024-02-29 10:00:00.123",
        "2024-02-29 10:00:00.123456-01:30",
        "2024-02-29 10:00:00+01",
        "2024-02-29 10:00:00.123456789",
        "68.313",
        "-1.250",
        "12,5",
        "1234567890,25",
        "13/02/2024 9:05:59",
        "twelve bytes",
        "thirteen byte",
    };
    static const char changes[] = "01234567890123456789.,-+: TZ\xC3";
    const char *value = values[draw(seed, sizeof values / sizeof *values)];
    size_t length = strlen(value);
    memset(column->texts, ',', sizeof column->texts);
    for (size_t row = 0; row < CELL_COUNT; row++) {
        char *text = memcpy(column->texts[row], value, length);
        size_t place = draw(seed, length * 2);
        if (place < length) {
            text[place] = changes[draw(seed, sizeof changes - 1)];
        }
        column->cells[row] = (Cell){text, (uint32_t)length, CELL_UNTYPED};
    }
}

static void assert_converts_as_parsed(const Column *column, Type type, DecimalMark mark,
                                      Arena *arena)
{
    Field field = {.name = "a", .type = type, .notation.decimal = mark};
    Records records = {.count = CELL_COUNT, .capacity = CELL_COUNT, .line_count = CELL_COUNT};
    Vector vector;
    assert_true(convert_column(&field, column->cells, &records, arena, &vector));
    for (size_t row = 0; row < CELL_COUNT; row++) {
        Cell cell = column->cells[row];
        if (type.kind != TYPE_TEXT && cell_trimmed(cell).length == 0) {
            assert_true(vector_is_null(&vector, row));
            continue;
        }
        Datum datum;
        const Flaw *flaw = NULL;
        ParseResult result = has_spellings(type)
                                 ? parse_leniently(&field, cell, &datum, &flaw)
                                 : value_parse(type, cell.bytes, cell.length, arena, &datum);
        bool is_valid = result == PARSE_OK;
        assert_int_equal(records_fault(&records, row) == NULL, is_valid);
        if (is_valid) {
            assert_memory_equal(vector_at(&vector, row), &datum, type_width(type));
        }
    }
}

static void converts_as_the_value_parser_does(void **state)
{
    Arena *arena = &((Reading *)*state)->arena;
    ArenaMark mark = arena_mark(arena);
    for (uint64_t trial = 0, seed = 3; trial < TRIAL_COUNT / 5; trial++) {
        Column column;
        make_column(&column, &seed);
        for (TypeKind kind = TYPE_BOOLEAN; kind <= TYPE_TIMESTAMPTZ; kind++) {
            if (kind != TYPE_BYTEA) {
                assert_converts_as_parsed(&column, type_of(kind), (DecimalMark)(trial % 3), arena);
            }
        }
        arena_rewind(arena, mark);
    }
}

/* A first value is always judged the slow way, so merging them one by one takes no fast path. */
static void gathers_the_same_evidence_in_any_pieces(void **state)
{
    Arena *arena = &((Reading *)*state)->arena;
    ArenaMark mark = arena_mark(arena);
    for (uint64_t trial = 0, seed = 4; trial < TRIAL_COUNT; trial++) {
        Column column;
        make_column(&column, &seed);
        size_t count = 1 + draw(&seed, 6);
        Conventions conventions = {.notation.decimal = (DecimalMark)(trial % 3)};
        Evidence whole = {0};
        Evidence merged = {0};
        evidence_add(&whole, conventions, column.cells, count);
        for (size_t row = 0; row < count; row++) {
            Evidence single = {0};
            evidence_add(&single, conventions, &column.cells[row], 1);
            evidence_merge(&merged, &single);
        }
        InferredField fast = {.name = "a"};
        InferredField slow = {.name = "a"};
        Custom custom = {.separator = ','};
        assert_true(evidence_conclude(&whole, &custom, "file", arena, &fast));
        assert_true(evidence_conclude(&merged, &custom, "file", arena, &slow));
        assert_int_equal(fast.type.kind, slow.type.kind);
        assert_int_equal(fast.disorder, slow.disorder);
        assert_int_equal(fast.epoch_unit_ns, slow.epoch_unit_ns);

        Field field = {.name = "a", .type = fast.type, .notation = fast.notation};
        if (conventions.notation.decimal != DECIMAL_UNKNOWN) {
            field.notation.decimal = conventions.notation.decimal;
        }
        bool is_typed = fast.type.kind != TYPE_TEXT && !verdict_of(&whole, &custom).is_ambiguous;
        for (size_t row = 0; is_typed && row < count; row++) {
            Datum datum;
            const Flaw *flaw = NULL;
            assert_int_equal(parse_leniently(&field, column.cells[row], &datum, &flaw), PARSE_OK);
        }
        arena_rewind(arena, mark);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        READING_TEST(scans_csv_alike_at_every_level),
        READING_TEST(scans_json_alike_at_every_level),
        READING_TEST(converts_as_the_value_parser_does),
        READING_TEST(gathers_the_same_evidence_in_any_pieces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

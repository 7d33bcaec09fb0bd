/* The format strings of Arrow's C data interface. */
#include "format/arrow/arrow.h"

#include <stdlib.h>

#include "data/datetime.h"

typedef struct NamedFormat {
    const char *name;
    ArrowLayout layout;
    TypeKind kind;
    size_t width;
    int64_t multiplier;
    int64_t divisor;
} NamedFormat;

/* A name that ends in a colon goes on with a time zone. */
static const NamedFormat FORMATS[] = {
    {"l", ARROW_SIGNED, TYPE_BIGINT, 8, 1, 1},
    {"u", ARROW_OFFSETS, TYPE_TEXT, 4, 1, 1},
    {"g", ARROW_FLOATS, TYPE_DOUBLE, 8, 1, 1},
    {"tsu:", ARROW_SIGNED, TYPE_TIMESTAMP, 8, 1, 1},
    {"n", ARROW_NULLS, TYPE_UNKNOWN, 0, 1, 1},
    {"b", ARROW_BITS, TYPE_BOOLEAN, 0, 1, 1},
    {"c", ARROW_SIGNED, TYPE_SMALLINT, 1, 1, 1},
    {"s", ARROW_SIGNED, TYPE_SMALLINT, 2, 1, 1},
    {"i", ARROW_SIGNED, TYPE_INTEGER, 4, 1, 1},
    {"C", ARROW_UNSIGNED, TYPE_SMALLINT, 1, 1, 1},
    {"S", ARROW_UNSIGNED, TYPE_INTEGER, 2, 1, 1},
    {"I", ARROW_UNSIGNED, TYPE_BIGINT, 4, 1, 1},
    {"L", ARROW_UNSIGNED, TYPE_DECIMAL, 8, 1, 1},
    {"f", ARROW_FLOATS, TYPE_REAL, 4, 1, 1},
    {"U", ARROW_OFFSETS, TYPE_TEXT, 8, 1, 1},
    {"vu", ARROW_VIEWS, TYPE_TEXT, 16, 1, 1},
    {"z", ARROW_OFFSETS, TYPE_BYTEA, 4, 1, 1},
    {"Z", ARROW_OFFSETS, TYPE_BYTEA, 8, 1, 1},
    {"vz", ARROW_VIEWS, TYPE_BYTEA, 16, 1, 1},
    {"tdD", ARROW_SIGNED, TYPE_DATE, 4, 1, 1},
    {"tdm", ARROW_SIGNED, TYPE_DATE, 8, 1, MICROSECONDS_PER_DAY / 1000},
    {"tss:", ARROW_SIGNED, TYPE_TIMESTAMP, 8, MICROSECONDS_PER_SECOND, 1},
    {"tsm:", ARROW_SIGNED, TYPE_TIMESTAMP, 8, 1000, 1},
    {"tsn:", ARROW_SIGNED, TYPE_TIMESTAMP, 8, 1, 1000},
    {"tDs", ARROW_SIGNED, TYPE_INTERVAL, 8, MICROSECONDS_PER_SECOND, 1},
    {"tDm", ARROW_SIGNED, TYPE_INTERVAL, 8, 1000, 1},
    {"tDu", ARROW_SIGNED, TYPE_INTERVAL, 8, 1, 1},
    {"tDn", ARROW_SIGNED, TYPE_INTERVAL, 8, 1, 1000},
    {"tin", ARROW_MONTHS_DAYS_NANOSECONDS, TYPE_INTERVAL, 16, 1, 1000},
};

enum {
    UNSIGNED_WORD_DIGITS = 20,
};

/* "precision,scale", and perhaps ",128". */
static bool parse_decimal(const char *text, ArrowFormat *format)
{
    char *end;
    long precision = strtol(text, &end, 10);
    long scale = *end == ',' ? strtol(end + 1, &end, 10) : -1;
    *format = (ArrowFormat){ARROW_DECIMALS, sizeof(Int128),
                            type_decimal((int)precision, (int)scale), 1, 1};
    return precision >= 1 && precision <= DECIMAL_MAX_DIGITS && scale >= 0 && scale <= precision &&
           (*end == '\0' || strcmp(end, ",128") == 0);
}

bool arrow_format_parse(const char *text, ArrowFormat *format)
{
    if (strncmp(text, "d:", 2) == 0) {
        return parse_decimal(text + 2, format);
    }
    for (size_t i = 0; i < sizeof FORMATS / sizeof *FORMATS; i++) {
        const NamedFormat *named = &FORMATS[i];
        size_t length = strlen(named->name);
        bool takes_zone = named->kind == TYPE_TIMESTAMP;
        if (strncmp(text, named->name, length) != 0 || (text[length] != '\0' && !takes_zone)) {
            continue;
        }
        Type type = type_of(text[length] != '\0' ? TYPE_TIMESTAMPTZ : named->kind);
        *format = (ArrowFormat){named->layout, named->width,
                                named->kind == TYPE_DECIMAL ? type_decimal(UNSIGNED_WORD_DIGITS, 0)
                                                            : type,
                                named->multiplier, named->divisor};
        return true;
    }
    return false;
}

#include "expr/functions/signature.h"

#include "data/decimal.h"
#include "data/integer_text.h"

static const Signature *const FAMILIES[] = {
    COMPARISON_SIGNATURES,
    INTEGER_SIGNATURES,
    DECIMAL_SIGNATURES,
    FLOAT_SIGNATURES,
    ROUNDING_SIGNATURES,
    MATH_SIGNATURES,
    CONCATENATION_SIGNATURES,
    SUBSTRING_SIGNATURES,
    SEARCH_SIGNATURES,
    CHARACTER_SIGNATURES,
    LIKE_SIGNATURES,
    ENCODE_SIGNATURES,
    TIMESTAMP_SIGNATURES,
    INTERVAL_SIGNATURES,
    ZONE_SIGNATURES,
    REGEX_SEARCH_SIGNATURES,
    REGEX_REPLACE_SIGNATURES,
    SIMILAR_SIGNATURES,
    TIME_TO_TEXT_SIGNATURES,
    TIME_FROM_TEXT_SIGNATURES,
    NUMBER_TO_TEXT_SIGNATURES,
    NUMBER_FROM_TEXT_SIGNATURES,
    FORMAT_SIGNATURES,
    BYTES_SIGNATURES,
    PERIOD_SIGNATURES,
    TRIGONOMETRY_SIGNATURES,
    EXTRACT_SIGNATURES,
    TRUNCATION_SIGNATURES,
    ARRAY_SHAPE_SIGNATURES,
    ARRAY_SEARCH_SIGNATURES,
    ANY_ELEMENT_SIGNATURES,
    JSONB_ACCESS_SIGNATURES,
    JSONB_BUILD_SIGNATURES,
    JSONB_EDIT_SIGNATURES,
    NULL,
};

const Signature *signature_next(SignatureCursor *cursor)
{
    for (; FAMILIES[cursor->family] != NULL; cursor->family++) {
        const Signature *signature = &FAMILIES[cursor->family][cursor->index++];
        if (signature->name != NULL) {
            return signature;
        }
        cursor->index = 0;
    }
    return NULL;
}

size_t signature_parameter_count(const Signature *signature)
{
    size_t count = 0;
    while (count < MAX_PARAMETERS && signature->parameters[count] != 0) {
        count++;
    }
    return count;
}

TypeKind parameter_kind(TypeSet parameter, TypeKind kind)
{
    static const TypeKind BY_PREFERENCE[] = {
        TYPE_TEXT,    TYPE_DOUBLE,    TYPE_TIMESTAMPTZ, TYPE_DECIMAL,  TYPE_INTEGER,
        TYPE_BIGINT,  TYPE_TIMESTAMP, TYPE_DATE,        TYPE_INTERVAL, TYPE_BYTEA,
        TYPE_BOOLEAN, TYPE_JSONB,     TYPE_ARRAY,
    };
    if ((parameter & 1U << kind) != 0) {
        return kind;
    }
    for (size_t i = 0; i < sizeof BY_PREFERENCE / sizeof *BY_PREFERENCE; i++) {
        TypeKind target = BY_PREFERENCE[i];
        Function cast;
        if ((parameter & 1U << target) != 0 &&
            (kind == TYPE_UNKNOWN ||
             cast_resolve(type_of(kind), type_of(target), CAST_IMPLICIT, &cast))) {
            return target;
        }
    }
    return TYPE_UNKNOWN;
}

bool is_operator_name(const char *name)
{
    return name[0] != '\0' && strchr("+-*/%^|&#<>=~!@?", name[0]) != NULL;
}

static const Datum *constant_of(const Resolution *resolution, size_t index)
{
    const Value *constant = resolution->arguments[index].constant;
    return constant == NULL || constant->is_null ? NULL : &constant->as;
}

bool resolution_text(const Resolution *resolution, size_t index, const String **text)
{
    const Datum *constant = constant_of(resolution, index);
    if (constant == NULL || type_storage(resolution->given[index]) != STORAGE_STRING) {
        return false;
    }
    *text = &constant->string;
    return true;
}

bool resolution_integer(const Resolution *resolution, size_t index, int64_t *value)
{
    const Datum *constant = constant_of(resolution, index);
    if (constant != NULL && type_is_integer(resolution->given[index])) {
        *value = constant->integer;
        return true;
    }
    const String *text;
    return resolution_text(resolution, index, &text) &&
           integer_parse(string_bytes(text), text->length, value) == PARSE_OK;
}

bool resolution_is_nonzero(const Resolution *resolution, size_t index)
{
    const Datum *constant = constant_of(resolution, index);
    Type type = resolution->given[index];
    if (constant == NULL || !type_is_numeric(type)) {
        return false;
    }
    return type.kind == TYPE_DECIMAL ? constant->decimal != 0 : constant->words[0] != 0;
}

Type type_as_decimal(Type type)
{
    if (!type_is_integer(type)) {
        return type;
    }
    return type_decimal(digits_count((uint64_t)integer_maximum(type.kind)), 0);
}

int type_whole_digits(Type decimal)
{
    return decimal_precision(decimal) - decimal.scale;
}

Type type_decimal_with_room(int whole_digits, int scale, bool is_free)
{
    int precision = whole_digits + scale;
    precision = precision < DECIMAL_MAX_DIGITS ? precision : DECIMAL_MAX_DIGITS;
    return type_decimal(is_free ? 0 : precision, scale);
}

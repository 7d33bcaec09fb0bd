/* The first argument of extract, date_part and date_trunc: the name of a field of a time. */
#ifndef WEIR_EXPR_FUNCTIONS_TIME_FIELD_H
#define WEIR_EXPR_FUNCTIONS_TIME_FIELD_H

#include "data/time_unit.h"
#include "expr/functions/kernel.h"
#include "expr/functions/signature.h"

/* A TimeUnit, or one of these. */
typedef int TimeField;

enum {
    FIELD_EPOCH = UNIT_NONE + 1,
    FIELD_DAY_OF_WEEK,
    FIELD_ISO_DAY_OF_WEEK,
    FIELD_DAY_OF_YEAR,
    FIELD_ISO_YEAR,
    FIELD_TIME_ZONE,
    FIELD_JULIAN,
};

/* Whether a function takes that field of that type. */
typedef bool FieldTest(TimeField field, TypeKind kind);
typedef bool FieldFunction(Call *call, size_t row, TimeField field);

/* After a failure the field is UNIT_NONE. */
bool time_field_find(Text name, Type type, FieldTest *is_allowed, TimeField *field, Error *error);

/* Refuses a constant name that is wrong. The field is UNIT_NONE if the name is not constant. */
bool time_field_resolve(Resolution *resolution, FieldTest *is_allowed, TimeField *field);

/* Looks up a constant name just once. */
TEMPLATE bool each_row_with_field(Call *call, FieldTest *is_allowed, FieldFunction *function)
{
    TimeField field = UNIT_NONE;
    for (size_t row = 0; row < call->count; row++) {
        if (vector_is_null(call->result, row)) {
            continue;
        }
        Error error;
        if (field == UNIT_NONE || !call->arguments[0].is_constant) {
            error_clear(&error);
            time_field_find(text_at(call, 0, row), call->arguments[1].type, is_allowed, &field,
                            &error);
        }
        if (!(field == UNIT_NONE ? fail_with(call, row, &error) : function(call, row, field))) {
            return false;
        }
    }
    return true;
}

#endif

/* Table functions that give the parts of a value. The cursor is an offset into its bytes. */
#include "data/jsonb_text.h"
#include "expr/functions/generator.h"
#include "expr/functions/nested.h"

static Generated next_element(Generator *generator, Value *row)
{
    ArrayCursor cursor = array_cursor(generator->types[0], &generator->arguments[0].as.string);
    const char *start = cursor.next;
    cursor.next += generator->cursor.integer;
    if (array_is_done(&cursor)) {
        return GENERATED_END;
    }
    bool is_read = array_read(&cursor, generator->arena, row);
    generator->cursor.integer = cursor.next - start;
    return is_read ? GENERATED_ROW : GENERATED_FAILURE;
}

static bool refine_unnest(Resolution *call, Arena *arena, TableFunction *function)
{
    (void)arena;
    bool is_refined = resolution_unify_elements(call, 0, 1);
    function->column_types[0] = type_element(call->arguments[0].type);
    return is_refined;
}

static Generated next_numbered_element(Generator *generator, Value *row)
{
    row[1] = value_of_integer(generator->row_count + 1);
    return next_element(generator, row);
}

static bool refine_numbered(Resolution *call, Arena *arena, TableFunction *function)
{
    function->column_count = 2;
    function->column_names[0] = "x";
    function->column_names[1] = "n";
    function->column_types[1] = type_of(TYPE_INTEGER);
    return refine_unnest(call, arena, function);
}

static Generated next_subscript_from_zero(Generator *generator, Value *row)
{
    Generated generated = next_element(generator, row);
    *row = value_of_integer(generator->row_count);
    return generator->arguments[1].as.integer == 1 ? generated : GENERATED_END;
}

static Generated next_piece(Generator *generator, Value *row)
{
    const Value *arguments = generator->arguments;
    Text delimiter = text_of(&arguments[1].as.string);
    size_t offset = (size_t)generator->cursor.integer;
    Text piece;
    if (!text_next_piece(text_of(&arguments[0].as.string), &delimiter, &offset, &piece)) {
        return GENERATED_END;
    }
    generator->cursor.integer = (int64_t)offset;
    *row = value_of_string(piece.bytes, piece.length);
    if (generator->argument_count == 3 && string_equals(&row->as.string, &arguments[2].as.string)) {
        *row = value_null();
    }
    return GENERATED_ROW;
}

/* In PostgreSQL a NULL has a meaning here, but a table function is never called with one. */
static bool refine_pieces(Resolution *call, Arena *arena, TableFunction *function)
{
    (void)arena;
    for (size_t i = 1; i < call->count; i++) {
        if (call->arguments[i].constant != NULL && call->arguments[i].constant->is_null) {
            error_set(call->error, SQLSTATE_NOT_SUPPORTED, "%s does not take a NULL after its text",
                      function->name);
            return error_hint(call->error, "write unnest(string_to_array(...))");
        }
    }
    return true;
}

/* An object's key goes to `*row`, which then moves on to the column for the value. */
static Generated next_item(Generator *generator, JsonbTag container, Value **row, Text *value)
{
    const char *whole = string_bytes(&generator->arguments[0].as.string);
    if (jsonb_tag(whole) != container) {
        error_set(generator->error, SQLSTATE_INVALID_PARAMETER, "cannot extract %s from a jsonb %s",
                  container == JSONB_ARRAY ? "elements" : "members", jsonb_type_name(whole));
        error_hint(generator->error, "jsonb_typeof tells which kind a value is");
        return GENERATED_FAILURE;
    }
    const char *item =
        generator->row_count == 0 ? jsonb_next_token(whole) : whole + generator->cursor.integer;
    if (jsonb_is_end(item)) {
        return GENERATED_END;
    }
    if (container == JSONB_OBJECT) {
        *(*row)++ = value_of_string(jsonb_characters(item), strlen(jsonb_characters(item)));
        item = jsonb_next_token(item);
    }
    const char *end = jsonb_skip(item);
    *value = (Text){item, (size_t)(end - item)};
    generator->cursor.integer = end - whole;
    return GENERATED_ROW;
}

static Generated next_as_jsonb(Generator *generator, JsonbTag container, Value *row)
{
    Text value;
    Generated generated = next_item(generator, container, &row, &value);
    if (generated == GENERATED_ROW) {
        *row = value_of_string(value.bytes, value.length);
    }
    return generated;
}

static Generated next_as_text(Generator *generator, JsonbTag container, Value *row)
{
    Text value;
    Generated generated = next_item(generator, container, &row, &value);
    if (generated != GENERATED_ROW) {
        return generated;
    }
    Buffer scratch;
    buffer_init(&scratch, generator->arena->memory);
    bool is_done = jsonb_as_text(value.bytes, &scratch, row) &&
                   (scratch.length == 0 || string_keep(&row->as.string, generator->arena));
    buffer_release(&scratch);
    return is_done ? GENERATED_ROW : GENERATED_FAILURE;
}

static Generated next_value(Generator *generator, Value *row)
{
    return next_as_jsonb(generator, JSONB_ARRAY, row);
}

static Generated next_text(Generator *generator, Value *row)
{
    return next_as_text(generator, JSONB_ARRAY, row);
}

static Generated next_pair(Generator *generator, Value *row)
{
    return next_as_jsonb(generator, JSONB_OBJECT, row);
}

static Generated next_text_pair(Generator *generator, Value *row)
{
    return next_as_text(generator, JSONB_OBJECT, row);
}

static Generated next_key(Generator *generator, Value *row)
{
    Text value;
    return next_item(generator, JSONB_OBJECT, &row, &value);
}

static bool name_value(Resolution *call, Arena *arena, TableFunction *function)
{
    (void)call;
    (void)arena;
    function->column_names[0] = "value";
    return true;
}

static bool name_pair(Resolution *call, Arena *arena, TableFunction *function)
{
    (void)call;
    (void)arena;
    function->column_count = 2;
    function->column_names[0] = "key";
    function->column_names[1] = "value";
    function->column_types[1] = function->column_types[0];
    function->column_types[0] = type_of(TYPE_TEXT);
    return true;
}

const TableSignature PART_GENERATORS[] = {
    {"unnest", {ARRAY}, 1, TYPE_UNKNOWN, NEVER_FAILS, next_element, refine_unnest},
    {"_pg_expandarray",
     {ARRAY},
     1,
     TYPE_UNKNOWN,
     NEVER_FAILS,
     next_numbered_element,
     refine_numbered},
    {"_pg_vector_subscripts",
     {ARRAY, INTEGER},
     2,
     TYPE_INTEGER,
     NEVER_FAILS,
     next_subscript_from_zero,
     NULL},
    {"string_to_table", {TEXT, TEXT, TEXT}, 2, TYPE_TEXT, NEVER_FAILS, next_piece, refine_pieces},
    {"jsonb_array_elements", {JSONB}, 1, TYPE_JSONB, CAN_FAIL, next_value, name_value},
    {"json_array_elements", {JSONB}, 1, TYPE_JSONB, CAN_FAIL, next_value, name_value},
    {"jsonb_array_elements_text", {JSONB}, 1, TYPE_TEXT, CAN_FAIL, next_text, name_value},
    {"json_array_elements_text", {JSONB}, 1, TYPE_TEXT, CAN_FAIL, next_text, name_value},
    {"jsonb_each", {JSONB}, 1, TYPE_JSONB, CAN_FAIL, next_pair, name_pair},
    {"json_each", {JSONB}, 1, TYPE_JSONB, CAN_FAIL, next_pair, name_pair},
    {"jsonb_each_text", {JSONB}, 1, TYPE_TEXT, CAN_FAIL, next_text_pair, name_pair},
    {"json_each_text", {JSONB}, 1, TYPE_TEXT, CAN_FAIL, next_text_pair, name_pair},
    {"jsonb_object_keys", {JSONB}, 1, TYPE_TEXT, CAN_FAIL, next_key, NULL},
    {"json_object_keys", {JSONB}, 1, TYPE_TEXT, CAN_FAIL, next_key, NULL},
    {0},
};

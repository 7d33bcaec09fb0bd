/*
 * The parameters of a prepared statement: their values, and their types.
 *
 * A value is bound into each run's plan as a constant. A parameter that has no type is a quoted
 * literal there, so its context gives it one by the usual rules. To describe a statement is to bind
 * it with NULLs, and to note what those were cast to.
 */
#include "engine/prepared/prepared.h"

#include "data/type_alias.h"
#include "data/value_text.h"
#include "engine/sessions/session.h"
#include "format/pg_binary.h"
#include "format/pg_types.h"

static bool check_number(const weir_statement *statement, size_t number)
{
    return (number > 0 && number <= statement->parameter_count) ||
           error_set(&statement->engine->error, SQLSTATE_UNDEFINED_PARAMETER,
                     "the statement has no parameter $%zu", number);
}

/*
 * The type that a text is read in. One that was only found to be a text or a number stays a
 * literal, which can also serve its other contexts, and keeps its digits.
 */
static Type reading_type(const ParameterSlot *slot)
{
    bool stays_literal = slot->declared_oid == 0 &&
                         (slot->type.kind == TYPE_TEXT || slot->type.kind == TYPE_DECIMAL);
    return stays_literal ? type_of(TYPE_UNKNOWN) : slot->type;
}

/* Without a type, a text stays a quoted literal. A number keeps its digits, as it would in SQL. */
static bool parameter_parse(Type type, const char *text, size_t length, Arena *arena,
                            Parameter *parameter, Error *error)
{
    Value value = value_of_string(text, length);
    if (type.kind == TYPE_DECIMAL) {
        const char *digits = arena_copy_text(arena, text, length);
        if (digits == NULL) {
            return false;
        }
        Type exact = type_of_fraction(digits);
        type = exact.kind == TYPE_DECIMAL && exact.precision > 0 ? exact : type;
    }
    *parameter = (Parameter){.is_bound = true, .type = type, .value = value};
    if (type.kind == TYPE_UNKNOWN) {
        return true;
    }
    parameter->value = (Value){0};
    ParseResult result = value_parse(type, text, length, arena, &parameter->value.as);
    return result == PARSE_OK ||
           (result != PARSE_OUT_OF_MEMORY && value_parse_error(error, result, type, text, length));
}

static bool store(weir_statement *statement, size_t number, Type type, Value value)
{
    String *string = &value.as.string;
    if (type_storage(type) == STORAGE_STRING && !string_is_inline(string)) {
        Buffer *bytes = &statement->slots[number - 1].bytes;
        buffer_clear(bytes);
        buffer_append(bytes, string->pointer, string->length);
        if (bytes->failed) {
            return false;
        }
        value = value_of_string(bytes->bytes, bytes->length);
    }
    statement->parameters[number - 1] = (Parameter){.is_bound = true, .type = type, .value = value};
    return true;
}

static bool store_text(weir_statement *statement, size_t number, Type type, const char *text,
                       size_t length)
{
    weir *engine = statement->engine;
    Parameter read;
    return parameter_parse(type, text, length, &engine->scratch, &read, &engine->error) &&
           store(statement, number, read.type, read.value);
}

static bool store_binary(weir_statement *statement, size_t number, uint32_t oid, const char *bytes,
                         size_t length)
{
    weir *engine = statement->engine;
    Type type;
    if (!pg_type_read(oid, PG_NO_MODIFIER, &type)) {
        return error_set(&engine->error, SQLSTATE_NOT_SUPPORTED,
                         "the type with the number %u is not supported", (unsigned)oid);
    }
    if (type.kind != TYPE_DECIMAL && type.kind != TYPE_TEXT && type.kind != TYPE_UNKNOWN) {
        Value value = {0};
        return pg_binary_read(oid, type, bytes, length, &engine->scratch, &value.as,
                              &engine->error) &&
               store(statement, number, type, value);
    }
    const ParameterSlot *slot = &statement->slots[number - 1];
    Buffer text;
    buffer_init(&text, &engine->memory);
    bool is_done =
        pg_binary_as_text(&text, oid, bytes, length, &engine->error) &&
        buffer_text(&text) != NULL &&
        store_text(statement, number, slot->type.kind == type.kind ? reading_type(slot) : type,
                   text.bytes, text.length);
    buffer_release(&text);
    return is_done;
}

/* A parameter that could not be bound has no value, rather than its last one. */
static weir_status end_binding(weir_statement *statement, size_t number, bool is_done)
{
    if (!is_done && number > 0 && number <= statement->parameter_count) {
        statement->parameters[number - 1].is_bound = false;
        error_detail(&statement->engine->error, "this is the value of $%zu", number);
    }
    return engine_leave(statement->engine, is_done);
}

static weir_status bind_number(weir_statement *statement, size_t number, TypeKind kind, Value value)
{
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    return end_binding(statement, number,
                       check_number(statement, number) &&
                           store(statement, number, type_of(kind), value));
}

weir_status weir_bind_null(weir_statement *statement, size_t parameter)
{
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    bool is_done =
        check_number(statement, parameter) &&
        store(statement, parameter, reading_type(&statement->slots[parameter - 1]), value_null());
    return end_binding(statement, parameter, is_done);
}

/* Typed as the same number would be in SQL, so that it fits wherever that does. */
weir_status weir_bind_int64(weir_statement *statement, size_t parameter, int64_t value)
{
    return bind_number(statement, parameter, value == (int32_t)value ? TYPE_INTEGER : TYPE_BIGINT,
                       value_of_integer(value));
}

weir_status weir_bind_double(weir_statement *statement, size_t parameter, double value)
{
    return bind_number(statement, parameter, TYPE_DOUBLE, value_of_float(value));
}

weir_status weir_bind_text(weir_statement *statement, size_t parameter, const char *text,
                           size_t length)
{
    if (!engine_check_text_length(statement->engine, length) ||
        !session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    bool is_done = check_number(statement, parameter) &&
                   store_text(statement, parameter, reading_type(&statement->slots[parameter - 1]),
                              text, length);
    return end_binding(statement, parameter, is_done);
}

weir_status weir_bind_binary(weir_statement *statement, size_t parameter, uint32_t oid,
                             const void *bytes, size_t length)
{
    if (!engine_check_text_length(statement->engine, length) ||
        !session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    bool is_done = check_number(statement, parameter) &&
                   store_binary(statement, parameter, oid, bytes, length);
    return end_binding(statement, parameter, is_done);
}

size_t weir_parameter_count(const weir_statement *statement)
{
    return statement->parameter_count;
}

static bool declare(weir_statement *statement, size_t number, uint32_t oid)
{
    Error *error = &statement->engine->error;
    Type type = type_of(TYPE_UNKNOWN);
    if (oid != 0 && !pg_type_read(oid, PG_NO_MODIFIER, &type)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED,
                  "$%zu has the type with the number %u, which is not supported", number,
                  (unsigned)oid);
        return error_hint(error, "pass it as a text");
    }
    ParameterSlot *slot = &statement->slots[number - 1];
    slot->type = type;
    slot->declared_oid = type.kind == TYPE_UNKNOWN ? 0 : oid;
    return true;
}

weir_status weir_declare_parameter(weir_statement *statement, size_t parameter, uint32_t oid)
{
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    return engine_leave(statement->engine,
                        check_number(statement, parameter) && declare(statement, parameter, oid));
}

/* Gives a type to each parameter that had none, and whose context has one. */
static bool describe_with_nulls(weir_statement *statement, Parameter *nulls, Type *found)
{
    size_t count = statement->parameter_count;
    for (size_t i = 0; i < count; i++) {
        found[i] = type_of(TYPE_UNKNOWN);
        nulls[i] = (Parameter){true, reading_type(&statement->slots[i]), value_null(), &found[i]};
    }
    statement_reset(statement);
    if (!statement_run(statement, (Parameters){nulls, count}, true)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (statement->slots[i].type.kind == TYPE_UNKNOWN) {
            Type plain = found[i].kind == TYPE_ARRAY
                             ? type_array_of(type_of(type_element(found[i]).kind))
                             : type_of(found[i].kind);
            statement->slots[i].type = type_with_alias(plain, type_alias(found[i]));
        }
    }
    return true;
}

/* A type that one use of a parameter gives it holds for its other uses too, so it binds twice. */
static bool describe(weir_statement *statement)
{
    Memory *memory = &statement->engine->memory;
    size_t count = statement->parameter_count;
    Parameter *nulls = memory_allocate_zeroed(memory, count + 1, sizeof *nulls);
    Type *found = memory_allocate_zeroed(memory, count + 1, sizeof *found);
    bool is_done = nulls != NULL && found != NULL && describe_with_nulls(statement, nulls, found);
    bool has_learned = false;
    for (size_t i = 0; is_done && i < count; i++) {
        has_learned |= nulls[i].type.kind != reading_type(&statement->slots[i]).kind;
    }
    is_done = is_done && (!has_learned || describe_with_nulls(statement, nulls, found));
    memory_free(nulls);
    memory_free(found);
    return is_done;
}

/* A statement that is under way has its columns, and must not be disturbed. */
weir_status weir_describe(weir_statement *statement)
{
    if (!session_enter(statement->session)) {
        return WEIR_ERROR;
    }
    return engine_leave(statement->engine, statement->state != RUN_NONE || describe(statement));
}

uint32_t weir_parameter_oid(const weir_statement *statement, size_t parameter)
{
    if (parameter == 0 || parameter > statement->parameter_count) {
        return 0;
    }
    const ParameterSlot *slot = &statement->slots[parameter - 1];
    return slot->declared_oid != 0 ? slot->declared_oid : pg_oid_of(slot->type);
}

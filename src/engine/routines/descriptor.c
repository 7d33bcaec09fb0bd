/* What is checked of a routine before it is ever called. */
#include "engine/routines/routines.h"

#include <assert.h>

static_assert((int)WEIR_BOOLEAN == TYPE_BOOLEAN && (int)WEIR_ARRAY == TYPE_ARRAY,
              "a weir_type is its TypeKind");

Type descriptor_type(weir_type type)
{
    return type_of((TypeKind)type);
}

size_t descriptor_argument_count(const weir_routine *code)
{
    size_t count = 0;
    while (count < WEIR_MAX_ARGUMENTS && code->arguments[count] != 0) {
        count++;
    }
    return count;
}

static bool refuse(Error *error, const char *name, const char *fault, const char *cure)
{
    error_set(error, SQLSTATE_INVALID_FUNCTION_DEFINITION, "the weir_routine \"%s\" %s", name,
              fault);
    return error_hint(error, "%s", cure);
}

static bool check_version(const weir_routine *code, const char *name, Error *error)
{
    if (code->version == WEIR_ROUTINE_VERSION) {
        return true;
    }
    if (code->version >> 32 != WEIR_ROUTINE_VERSION >> 32) {
        error_set(error, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                  "\"%s\" is no weir_routine, or lacks its version", name);
        return error_hint(error, "a weir_routine starts with .version = WEIR_ROUTINE_VERSION");
    }
    error_set(error, SQLSTATE_INVALID_FUNCTION_DEFINITION,
              "\"%s\" was built for version %u of the interface, and this Weir has version %u",
              name, (uint32_t)code->version, (uint32_t)WEIR_ROUTINE_VERSION);
    return error_hint(error, "compile it again, with the weir.h of Weir " WEIR_VERSION);
}

static bool check_type(weir_type type, const char *name, Error *error)
{
    if (type == WEIR_ARRAY) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "\"%s\" cannot take or give an array", name);
        return error_hint(error, "pass it as JSONB, with to_jsonb, or pack it in a BYTEA");
    }
    return (type >= WEIR_BOOLEAN && type < WEIR_ARRAY) ||
           refuse(error, name, "lacks a type, or has one that is no weir_type",
                  "give .arguments and .result as WEIR_DOUBLE, WEIR_TEXT and so on");
}

static bool check_aggregate(const weir_routine *code, const char *name, Error *error)
{
    if (code->add == NULL || code->finish == NULL) {
        return refuse(error, name, "is an aggregate without .add or .finish", "give it both");
    }
    if (code->state_bytes == 0 || code->state_bytes > WEIR_MAX_STATE_BYTES) {
        return refuse(error, name, "needs a .state_bytes from 1 to WEIR_MAX_STATE_BYTES",
                      "give the size of its state");
    }
    if (code->arguments[0] == 0) {
        return refuse(error, name, "is an aggregate without an argument", "give it one");
    }
    if (code->is_volatile) {
        return refuse(error, name, "is a volatile aggregate",
                      "an aggregate must give the same result for the same rows");
    }
    return code->ignores_order || (code->remove == NULL && code->merge == NULL) ||
           refuse(error, name, "has .remove or .merge without .ignores_order",
                  "set that if its result is exactly the same in any order; else leave them out");
}

bool descriptor_check(const weir_routine *code, const char *name, Error *error)
{
    if (!check_version(code, name, error)) {
        return false;
    }
    if (code->kind < WEIR_FUNCTION || code->kind > WEIR_ACTION) {
        return refuse(error, name, "has no kind",
                      "set .kind to WEIR_FUNCTION, WEIR_AGGREGATE or WEIR_ACTION");
    }
    for (size_t i = 0; i < descriptor_argument_count(code); i++) {
        if (!check_type(code->arguments[i], name, error)) {
            return false;
        }
    }
    if (code->kind != WEIR_ACTION && !check_type(code->result, name, error)) {
        return false;
    }
    if (code->kind == WEIR_AGGREGATE) {
        return check_aggregate(code, name, error);
    }
    return code->run != NULL || refuse(error, name, "has no .run", "give it the function to call");
}

static bool hint_at_declaration(const weir_routine *code, const char *name, Error *error)
{
    NameList types = {0};
    for (size_t i = 0; i < descriptor_argument_count(code); i++) {
        name_list_add(&types, type_name(descriptor_type(code->arguments[i])).text);
    }
    TypeName result =
        code->kind == WEIR_ACTION ? (TypeName){"void"} : type_name(descriptor_type(code->result));
    return error_hint(error, "declare it as CREATE %s %s(%s) RETURNS %s",
                      code->kind == WEIR_AGGREGATE ? "AGGREGATE" : "FUNCTION", name, types.text,
                      result.text);
}

static bool check_kind(const weir_routine *code, const AstStatement *statement, Error *error)
{
    static const char *const kinds[] = {
        [WEIR_FUNCTION] = "a function",
        [WEIR_AGGREGATE] = "an aggregate",
        [WEIR_ACTION] = "an action",
    };
    const AstFunction *function = &statement->function;
    weir_routine_kind declared = function->is_action ? WEIR_ACTION : WEIR_FUNCTION;
    declared = function->is_aggregate ? WEIR_AGGREGATE : declared;
    return declared == code->kind ||
           error_at(error, statement->name.place, SQLSTATE_WRONG_OBJECT_TYPE,
                    "%s is declared as %s, but the library has %s", statement->name.text,
                    kinds[declared], kinds[code->kind]);
}

static bool check_types(const weir_routine *code, const AstStatement *statement, Error *error)
{
    const AstFunction *function = &statement->function;
    AstName name = statement->name;
    size_t count = descriptor_argument_count(code);
    if (function->parameter_count != count) {
        return error_at(error, name.place, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                        "%s is declared with %zu argument%s, but takes %zu in the library",
                        name.text, function->parameter_count,
                        function->parameter_count == 1 ? "" : "s", count);
    }
    for (size_t i = 0; i < count; i++) {
        Type own = descriptor_type(code->arguments[i]);
        Type declared = function->parameters[i].type;
        if (declared.kind != own.kind) {
            return error_at(error, name.place, SQLSTATE_TYPE_MISMATCH,
                            "argument %zu of %s is declared as %s, but is %s in the library", i + 1,
                            name.text, type_name(declared).text, type_name(own).text);
        }
    }
    return function->is_action || function->result.kind == (TypeKind)code->result ||
           error_at(error, name.place, SQLSTATE_TYPE_MISMATCH,
                    "%s is declared to return %s, but returns %s in the library", name.text,
                    type_name(function->result).text,
                    type_name(descriptor_type(code->result)).text);
}

static bool check_volatility(const weir_routine *code, const AstStatement *statement, Error *error)
{
    const AstFunction *function = &statement->function;
    AstName name = statement->name;
    if (function->says_stable && code->is_volatile) {
        error_at(error, name.place, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                 "the library says that %s is volatile", name.text);
        return error_hint(error, "leave out IMMUTABLE or STABLE");
    }
    if (function->says_volatile && function->is_aggregate) {
        error_at(error, name.place, SQLSTATE_INVALID_FUNCTION_DEFINITION,
                 "an aggregate cannot be volatile");
        return error_hint(error, "leave out VOLATILE");
    }
    return true;
}

bool descriptor_check_declaration(const weir_routine *code, const AstStatement *statement,
                                  Error *error)
{
    if (!check_kind(code, statement, error) || !check_types(code, statement, error)) {
        return hint_at_declaration(code, statement->name.text, error);
    }
    return check_volatility(code, statement, error);
}

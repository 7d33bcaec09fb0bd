/* Chooses a table function: the first signature of that name which takes the arguments. */
#include "expr/table_function.h"

#include "expr/functions/generator.h"

static const TableSignature *const FAMILIES[] = {SERIES_GENERATORS, PART_GENERATORS,
                                                 MATCH_GENERATORS};

static bool takes(const TableSignature *signature, const Argument *arguments, size_t count)
{
    if (count < signature->required_count || count > GENERATOR_MAX_PARAMETERS) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        if (parameter_kind(signature->parameters[i], arguments[i].type.kind) == TYPE_UNKNOWN) {
            return false;
        }
    }
    return true;
}

/* With no `arguments`, any signature of that name. */
static const TableSignature *find_signature(const char *name, const Argument *arguments,
                                            size_t count)
{
    for (size_t i = 0; i < sizeof FAMILIES / sizeof(FAMILIES[0]); i++) {
        for (const TableSignature *next = FAMILIES[i]; next->name != NULL; next++) {
            if (strcmp(next->name, name) == 0 &&
                (arguments == NULL || takes(next, arguments, count))) {
                return next;
            }
        }
    }
    return NULL;
}

bool table_function_exists(const char *name)
{
    return find_signature(name, NULL, 0) != NULL;
}

static bool report_no_signature(const char *name, const Argument *arguments, size_t count,
                                Error *error)
{
    if (strcmp(name, "unnest") == 0 && count > 1) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "unnest of several arrays is not supported");
        return error_hint(error, "subscript each array with generate_subscripts(array, 1)");
    }
    NameList types = {0};
    for (size_t i = 0; i < count; i++) {
        name_list_add(&types, type_name(arguments[i].type).text);
    }
    error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "function %s(%s) does not exist",
              excerpt_of(name, strlen(name)).text, types.text);
    return error_hint(error, "docs/json-and-arrays.md lists the table functions and their types");
}

bool table_function_resolve(const char *name, Argument *arguments, size_t count, Arena *arena,
                            TableFunction *function, Error *error)
{
    const TableSignature *signature = count == 0 ? NULL : find_signature(name, arguments, count);
    if (signature == NULL) {
        return report_no_signature(name, arguments, count, error);
    }
    *function = (TableFunction){
        .name = signature->name,
        .next = signature->next,
        .column_count = 1,
        .column_types = {type_of(signature->result)},
        .can_fail = signature->traits == CAN_FAIL,
    };
    Function named = {.name = signature->name};
    Resolution call = {.arguments = arguments, .count = count, .function = &named, .error = error};
    for (size_t i = 0; i < count; i++) {
        call.given[i] = arguments[i].type;
        TypeKind kind = parameter_kind(signature->parameters[i], arguments[i].type.kind);
        arguments[i].type = argument_type_as(&arguments[i], kind);
    }
    return signature->refine == NULL || signature->refine(&call, arena, function);
}

/* Chooses among the signatures of a name. */
#include <limits.h>

#include "data/scanner.h"
#include "expr/functions/mismatch.h"
#include "expr/functions/signature.h"

/* Any cast costs more than all preferences together, so exact matches count first. */
enum {
    COST_NOT_TEXT = 1,
    COST_NOT_PREFERRED = 2,
    COST_CAST = 100,
    COST_IMPOSSIBLE = INT_MAX,
};

typedef struct Request {
    const char *name;
    const Argument *arguments;
    size_t count;
    TypeKind unknown_kind; /* what a quoted literal or a NULL is taken for, if anything */
} Request;

static TypeSet parameter_at(const Signature *signature, size_t index)
{
    size_t count = signature_parameter_count(signature);
    return signature->parameters[index < count ? index : count - 1];
}

static TypeKind kind_at(const Request *request, size_t index)
{
    TypeKind kind = request->arguments[index].type.kind;
    return kind == TYPE_UNKNOWN ? request->unknown_kind : kind;
}

static int argument_cost(TypeSet parameter, TypeKind kind)
{
    TypeKind target = parameter_kind(parameter, kind);
    if (target == TYPE_UNKNOWN) {
        return COST_IMPOSSIBLE;
    }
    if (target == kind || target == TYPE_TEXT) {
        return 0;
    }
    bool is_preferred = target == TYPE_DOUBLE || target == TYPE_TIMESTAMPTZ;
    return (kind == TYPE_UNKNOWN ? COST_NOT_TEXT : COST_CAST) +
           (is_preferred ? 0 : COST_NOT_PREFERRED);
}

static int signature_cost(const Signature *signature, const Request *request)
{
    size_t count = signature_parameter_count(signature);
    size_t least = (signature->traits & OPTIONAL_AFTER_TWO) != 0 ? 2 : count;
    if (request->count < least || (request->count > count && (signature->traits & VARIADIC) == 0)) {
        return COST_IMPOSSIBLE;
    }
    int total = 0;
    for (size_t i = 0; i < request->count; i++) {
        int cost = argument_cost(parameter_at(signature, i), kind_at(request, i));
        if (cost == COST_IMPOSSIBLE) {
            return COST_IMPOSSIBLE;
        }
        total += cost;
    }
    return total;
}

/*
 * The cheapest signature that costs less than `limit`, or NULL. Comparisons come first and mostly
 * cost nothing, so to stop there spares a prepared read by key the rest of the tables.
 */
static const Signature *find_signature(const Request *request, int limit)
{
    const Signature *best = NULL;
    SignatureCursor cursor = {0};
    for (const Signature *next = signature_next(&cursor); next != NULL && limit > 0;
         next = signature_next(&cursor)) {
        if (next->name[0] != request->name[0] || strcmp(next->name, request->name) != 0) {
            continue;
        }
        int cost = signature_cost(next, request);
        if (cost < limit) {
            limit = cost;
            best = next;
        }
    }
    return best;
}

/* An operator first tries an operand of unknown type as the type of the other. */
static const Signature *choose_signature(Request *request)
{
    if (request->count == 2 && is_operator_name(request->name)) {
        TypeKind left = request->arguments[0].type.kind;
        request->unknown_kind = left != TYPE_UNKNOWN ? left : request->arguments[1].type.kind;
        const Signature *exact = find_signature(request, 1);
        if (exact != NULL) {
            return exact;
        }
        request->unknown_kind = TYPE_UNKNOWN;
    }
    return find_signature(request, COST_IMPOSSIBLE);
}

/* A quoted number keeps the digits that it was written with. */
static Type decimal_type_of_literal(const Value *literal)
{
    if (literal == NULL || literal->is_null) {
        return type_decimal(1, 0);
    }
    Scanner scanner = scanner_of(string_bytes(&literal->as.string), literal->as.string.length);
    uint64_t ignored;
    scanner_read_sign(&scanner);
    scanner_read_number(&scanner, &ignored);
    size_t scale = scanner_accept(&scanner, '.') ? scanner_read_number(&scanner, &ignored) : 0;
    if (!scanner_is_done(&scanner) || scale > DECIMAL_MAX_DIGITS) {
        return type_of(TYPE_DECIMAL);
    }
    return type_decimal(DECIMAL_MAX_DIGITS, (int)scale);
}

Type argument_type_as(const Argument *argument, TypeKind kind)
{
    if (argument->type.kind == kind) {
        return argument->type;
    }
    if (kind != TYPE_DECIMAL) {
        return type_of(kind);
    }
    return argument->type.kind == TYPE_UNKNOWN ? decimal_type_of_literal(argument->constant)
                                               : type_as_decimal(argument->type);
}

static Type widest_type(const Signature *signature, const Argument *arguments, size_t count)
{
    Type widest = arguments[0].type;
    for (size_t i = 1; i < count; i++) {
        if (parameter_at(signature, i) == signature->parameters[0]) {
            type_unify(widest, arguments[i].type, &widest);
        }
    }
    return widest;
}

/* The type on which the arguments that have one agree, if they do. */
static TypeKind common_kind(const Argument *arguments, size_t count)
{
    Type common = type_of(TYPE_UNKNOWN);
    for (size_t i = 0; i < count; i++) {
        if (!type_unify(common, arguments[i].type, &common)) {
            return TYPE_UNKNOWN;
        }
    }
    return common.kind;
}

bool function_resolve(const char *name, Argument *arguments, size_t count, Function *function,
                      Error *error)
{
    Request request = {.name = name, .arguments = arguments, .count = count};
    const Signature *signature = choose_signature(&request);
    if (signature == NULL) {
        return report_mismatch(name, arguments, count, error);
    }
    if (signature->result == WIDEST &&
        signature->parameters[0] == parameter_at(signature, count - 1)) {
        request.unknown_kind = common_kind(arguments, count);
    }

    Resolution resolution = {
        .arguments = arguments, .count = count, .function = function, .error = error};
    for (size_t i = 0; i < count; i++) {
        if (i < MAX_PARAMETERS) {
            resolution.given[i] = arguments[i].type;
        }
        TypeKind kind = parameter_kind(parameter_at(signature, i), kind_at(&request, i));
        arguments[i].type = argument_type_as(&arguments[i], kind);
    }
    *function = (Function){
        .name = signature->name,
        .kernel = signature->kernel,
        .result = signature->result == WIDEST ? widest_type(signature, arguments, count)
                                              : type_of(signature->result),
        .is_strict = (signature->traits & TAKES_NULLS) == 0,
        .can_fail = (signature->traits & CAN_FAIL) != 0,
    };
    bool is_resolved = signature->refine == NULL || signature->refine(&resolution);
    function->result = type_without_rounding(function->result);
    return is_resolved;
}

#include "expr/functions/mismatch.h"

#include <fnmatch.h>
#include <stdio.h>

#include "expr/functions/signature.h"

enum {
    NAME_MAX_BYTES = 32, /* of a name that could be a misspelling */
};

/* A part of a message. What does not fit is dropped. */
typedef struct Phrase {
    char text[400];
} Phrase;

/* Parts of PostgreSQL that Weir lacks, as shell patterns. */
static const char *const MISSING_FUNCTIONS[] = {
    "array_dims",       "array_fill",   "current_time*",
    "json_object",      "jsonb_object", "json*_populate_*",
    "json*_to_record*", "jsonb_path_*", "jsonb_set_lax",

    "localtime*",       "make_time",    "normalize",
    "[gs]et_bit",       "set_byte",     "sha224",
    "to_ascii",         "unistr",       NULL,
};

static const char *const MISSING_OPERATORS[] = {"@?", "@@", NULL};

/* The binder has already found any call of these that Weir knows. */
static const char *const VOLATILE_FUNCTIONS[] = {
    "clock_timestamp", "gen_random_uuid", "random", "setseed", "timeofday", NULL,
};

/* These are called like functions, but have no signature here. */
static const char *const OTHER_NAMES[] = {
    "avg", "coalesce", "count", "max", "min", "nullif", "sum", NULL,
};

static void phrase_add(Phrase *phrase, const char *text)
{
    size_t length = strlen(phrase->text);
    snprintf(phrase->text + length, sizeof phrase->text - length, "%s", text);
}

static bool is_infix(const char *name, size_t count)
{
    return is_operator_name(name) || (count == 2 && fnmatch("*like", name, 0) == 0);
}

/* "f(a, b)", "a + b" or "- a". Only the first MAX_PARAMETERS types are shown. */
static void phrase_add_call(Phrase *phrase, const char *name, const TypeKind *kinds, size_t count)
{
    if (is_infix(name, count) && (count == 1 || count == 2)) {
        if (count == 2) {
            phrase_add(phrase, type_name(type_of(kinds[0])).text);
            phrase_add(phrase, " ");
        }
        phrase_add(phrase, name);
        phrase_add(phrase, " ");
        phrase_add(phrase, type_name(type_of(kinds[count - 1])).text);
        return;
    }
    phrase_add(phrase, name);
    phrase_add(phrase, "(");
    for (size_t i = 0; i < count && i <= MAX_PARAMETERS; i++) {
        phrase_add(phrase, i > 0 ? ", " : "");
        phrase_add(phrase, i < MAX_PARAMETERS ? type_name(type_of(kinds[i])).text : "...");
    }
    phrase_add(phrase, ")");
}

static Phrase describe_call(const char *name, const Argument *arguments, size_t count)
{
    TypeKind kinds[MAX_PARAMETERS] = {0};
    for (size_t i = 0; i < count && i < MAX_PARAMETERS; i++) {
        kinds[i] = arguments[i].type.kind;
    }
    Phrase phrase = {0};
    phrase_add_call(&phrase, excerpt_of(name, strlen(name)).text, kinds, count);
    return phrase;
}

/* Of an operator's many forms, those that take one of the operands as it is. */
static bool is_worth_listing(const Signature *signature, const Argument *arguments, size_t count)
{
    if (!is_operator_name(signature->name)) {
        return true;
    }
    bool takes_one = count == 1;
    for (size_t i = 0; i < count && i < MAX_PARAMETERS; i++) {
        takes_one |= (signature->parameters[i] & 1U << arguments[i].type.kind) != 0;
    }
    return takes_one && signature_parameter_count(signature) == count;
}

/* Returns whether the name exists at all. */
static bool list_signatures(Phrase *list, const char *name, const Argument *arguments, size_t count)
{
    bool exists = false;
    SignatureCursor cursor = {0};
    for (const Signature *next = signature_next(&cursor); next != NULL;
         next = signature_next(&cursor)) {
        if (strcmp(next->name, name) != 0) {
            continue;
        }
        exists = true;
        if (is_worth_listing(next, arguments, count)) {
            TypeKind kinds[MAX_PARAMETERS];
            for (size_t i = 0; i < MAX_PARAMETERS; i++) {
                kinds[i] = parameter_kind(next->parameters[i], TYPE_UNKNOWN);
            }
            phrase_add(list, list->text[0] != '\0' ? ", " : "");
            phrase_add_call(list, name, kinds, signature_parameter_count(next));
        }
    }
    return exists;
}

static bool is_among(const char *name, const char *const *patterns)
{
    while (*patterns != NULL && fnmatch(*patterns, name, 0) != 0) {
        patterns++;
    }
    return *patterns != NULL;
}

/* Returns whether there was anything to report. */
static bool report_missing_feature(const char *name, size_t count, Phrase call, Error *error)
{
    const char *hint = "docs/functions.md lists the functions";
    if (is_among(name, VOLATILE_FUNCTIONS)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "%s is not supported", call.text);
        hint = "the volatile functions are random(), gen_random_uuid() and clock_timestamp()";
    } else if (strcmp(name, "age") == 0 && count == 1) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "%s is not supported yet", call.text);
        hint = "give both times, as in age(now(), t)";
    } else if (is_among(name, MISSING_FUNCTIONS) ||
               (count == 2 && is_among(name, MISSING_OPERATORS))) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "%s is not supported yet", call.text);
    } else {
        return false;
    }
    error_hint(error, "%s", hint);
    return true;
}

static size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

/* How many letters must be added, removed, changed or swapped. Both names are short. */
static size_t edit_distance(const char *from, const char *to)
{
    size_t costs[NAME_MAX_BYTES + 1][NAME_MAX_BYTES + 1];
    size_t from_length = strlen(from);
    size_t to_length = strlen(to);
    for (size_t i = 0; i <= from_length; i++) {
        for (size_t j = 0; j <= to_length; j++) {
            size_t cost = i + j;
            if (i > 0 && j > 0) {
                cost = smaller(costs[i - 1][j], costs[i][j - 1]) + 1;
                cost = smaller(cost, costs[i - 1][j - 1] + (from[i - 1] != to[j - 1]));
            }
            if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
                cost = smaller(cost, costs[i - 2][j - 2] + 1);
            }
            costs[i][j] = cost;
        }
    }
    return costs[from_length][to_length];
}

typedef struct Suggestion {
    const char *name;
    size_t distance;
} Suggestion;

static void consider(Suggestion *best, const char *written, const char *known)
{
    size_t distance = edit_distance(written, known);
    if (distance < best->distance && !is_operator_name(known)) {
        *best = (Suggestion){known, distance};
    }
}

/* NULL if none is near. */
static const char *nearest_name(const char *written)
{
    size_t length = strlen(written);
    if (length > NAME_MAX_BYTES) {
        return NULL;
    }
    Suggestion best = {NULL, length < 6 ? 2 : 3};
    for (const char *const *name = OTHER_NAMES; *name != NULL; name++) {
        consider(&best, written, *name);
    }
    SignatureCursor cursor = {0};
    for (const Signature *next = signature_next(&cursor); next != NULL;
         next = signature_next(&cursor)) {
        consider(&best, written, next->name);
    }
    return best.name;
}

bool report_mismatch(const char *name, const Argument *arguments, size_t count, Error *error)
{
    Phrase call = describe_call(name, arguments, count);
    if (report_missing_feature(name, count, call, error)) {
        return false;
    }
    if (is_infix(name, count)) {
        error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "operator does not exist: %s", call.text);
    } else {
        error_set(error, SQLSTATE_UNDEFINED_FUNCTION, "function %s does not exist", call.text);
    }

    Phrase forms = {0};
    if (list_signatures(&forms, name, arguments, count)) {
        if (forms.text[0] == '\0') {
            return error_hint(error, "use CAST to change the type of an operand");
        }
        return error_hint(error, "use CAST to match one of: %s", forms.text);
    }
    const char *nearest = is_operator_name(name) ? NULL : nearest_name(name);
    if (nearest == NULL) {
        return error_hint(error, "docs/functions.md lists the functions");
    }
    return error_hint(error, "did you mean %s?", nearest);
}

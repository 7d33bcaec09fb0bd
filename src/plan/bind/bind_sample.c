/*
 * TABLESAMPLE BERNOULLI: a filter on a hash of the seed and of what identifies a row, which is its
 * `_seq` in a stream and its primary key in a table. The hash is fixed, so any run draws the same.
 */
#include "plan/bind/steps.h"

#include <math.h>

#include "base/hash.h"

#define SQLSTATE_INVALID_SAMPLE_SEED "2202G"
#define SQLSTATE_INVALID_SAMPLE_SHARE "2202H"

enum {
    DRAW_BITS = 53, /* so that a share of all draws is exact in a double */
};

/* The output function of Steele, Lea and Flood's SplitMix64. */
static uint64_t mix(uint64_t word)
{
    word = (word ^ (word >> 30)) * 0xBF58476D1CE4E5B9U;
    word = (word ^ (word >> 27)) * 0x94D049BB133111EBU;
    return word ^ (word >> 31);
}

static int64_t draw(int64_t seed, uint64_t position)
{
    return (int64_t)(mix(mix((uint64_t)seed) + position * 0x9E3779B97F4A7C15U) >> (64 - DRAW_BITS));
}

static bool draw_by_integer(Call *call)
{
    const int64_t *seeds = call->arguments[0].values;
    const int64_t *positions = call->arguments[1].values;
    int64_t *draws = call->result->values;
    for (size_t row = 0; row < call->count; row++) {
        draws[row] = draw(seeds[row], (uint64_t)positions[row]);
    }
    return true;
}

static bool draw_by_text(Call *call)
{
    const int64_t *seeds = call->arguments[0].values;
    const String *keys = call->arguments[1].values;
    int64_t *draws = call->result->values;
    for (size_t row = 0; row < call->count; row++) {
        draws[row] = draw(seeds[row], hash_bytes(0, string_bytes(&keys[row]), keys[row].length));
    }
    return true;
}

static const Expr *draw_by(ExprBuilder builder, const Expr *seed, const Expr *key)
{
    bool is_integer = type_is_integer(key->type);
    const Expr *operands[] = {seed, is_integer ? key
                                               : expr_cast(builder, expr_as_key(builder, key),
                                                           type_of(TYPE_TEXT), CAST_EXPLICIT)};
    Function function = {"sample", is_integer ? draw_by_integer : draw_by_text,
                         type_of(TYPE_BIGINT), .is_strict = true};
    return expr_apply(builder, function, operands, 2);
}

static bool find_identity(Binder *binder, const AstSample *sample, const BoundFrom *bound,
                          Exprs *identity)
{
    Planner *planner = binder->planner;
    if (bound->origin.arrival != NULL) {
        return exprs_append(planner, identity, bound->origin.arrival);
    }
    for (size_t i = 0; i < bound->scope.count; i++) {
        Ids key = bound->scope.columns[i].table_key;
        if (key.count == 0 || !ids_include(bound->plan->columns, key)) {
            continue;
        }
        if (!planner_columns(planner, key, identity)) {
            return false;
        }
        if (plan_is_unique_on(bound->plan, *identity)) {
            return true;
        }
    }
    error_at(planner->error, sample->place, SQLSTATE_NOT_SUPPORTED,
             "TABLESAMPLE tells rows apart by _seq or by a primary key, and these have neither");
    return error_hint(planner->error,
                      "sample the stream that they come from, or give the table a primary key");
}

static bool bind_arguments_of(Binder *binder, const AstSample *sample, const WithScope *with,
                              const Scope *scope, Value *percent, Value *seed)
{
    Error *error = binder->planner->error;
    ExprContext context = {scope, with, .clause = "TABLESAMPLE"};
    *seed = value_of_integer(0);
    if (!bind_constant(binder, &context, sample->percent, "the percentage of a sample",
                       type_of(TYPE_DOUBLE), percent) ||
        (sample->seed != NULL &&
         !bind_constant(binder, &context, sample->seed, "the seed of a sample",
                        type_of(TYPE_BIGINT), seed))) {
        return false;
    }
    if (percent->is_null || !(percent->as.floating >= 0 && percent->as.floating <= 100)) {
        error_at(error, sample->percent->place, SQLSTATE_INVALID_SAMPLE_SHARE,
                 "the percentage of a sample must be between 0 and 100");
        return error_hint(error, "for one row in a thousand, write BERNOULLI (0.1)");
    }
    if (sample->seed != NULL && seed->is_null) {
        error_at(error, sample->seed->place, SQLSTATE_INVALID_SAMPLE_SEED,
                 "the seed of a sample cannot be NULL");
        return error_hint(error, "write a whole number, or leave REPEATABLE out");
    }
    return true;
}

bool apply_sample(Binder *binder, const AstSample *sample, const WithScope *with, BoundFrom *bound)
{
    if (sample == NULL) {
        return true;
    }
    ExprBuilder builder = binder_builder(binder);
    Value percent;
    Value seed;
    Exprs identity = {0};
    if (!bind_arguments_of(binder, sample, with, &bound->scope, &percent, &seed) ||
        !find_identity(binder, sample, bound, &identity)) {
        return false;
    }
    const Expr *drawn = expr_integer(builder, seed.as.integer);
    for (size_t i = 0; i < identity.count; i++) {
        drawn = draw_by(builder, drawn, identity.items[i]);
    }
    const Expr *limit = expr_integer(builder, (int64_t)ldexp(percent.as.floating / 100, DRAW_BITS));
    Exprs conjuncts = {0};
    if (!exprs_append(binder->planner, &conjuncts, expr_binary(builder, "<", drawn, limit))) {
        return false;
    }
    bound->plan = plan_filter(binder->planner, bound->plan, conjuncts);
    bound->session = (Session){0};
    return bound->plan != NULL;
}

/* min and max. Where no row ever leaves, the state is one value; elsewhere it is a Multiset. */
#include "expr/aggregates/accumulators.h"

#include "state/multiset.h"

/* For a type of 8 bytes, the state ends after the first word of `value`. */
typedef struct BestValue {
    int64_t is_set;
    Datum value;
} BestValue;

static inline MultisetRules rules_of(const AccumulatorContext *context)
{
    return (MultisetRules){
        .storage = type_storage(context->aggregate->result),
        .prefers_greater = context->aggregate->kind == AGGREGATE_MAX,
        .is_queue = context->expiry == EXPIRY_OLDEST_FIRST,
        .heap = context->heap,
    };
}

/* The result borrows the state's string, which a later row of the batch can only retire. */
static inline bool write_extreme(const Accumulation *pass, const Datum *datum, uint32_t slot)
{
    Vector results = pass->results;
    Value value = value_null();
    if (datum != NULL) {
        Vector held = {.type = results.type, .values = (Datum *)datum};
        value = vector_get(&held, 0);
    }
    vector_set(&results, slot, &value);
    return true;
}

static inline bool keep_least(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    (void)weight;
    BestValue *best = state;
    int64_t value = ((const int64_t *)pass->argument.values)[row];
    int64_t held = best->is_set ? best->value.integer : INT64_MAX;
    best->value.integer = value < held ? value : held;
    best->is_set = true;
    return true;
}

static inline bool keep_greatest(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    (void)weight;
    BestValue *best = state;
    int64_t value = ((const int64_t *)pass->argument.values)[row];
    int64_t held = best->is_set ? best->value.integer : INT64_MIN;
    best->value.integer = value > held ? value : held;
    best->is_set = true;
    return true;
}

static inline bool read_best_integer(const Accumulation *pass, const void *state, uint32_t slot,
                                     Time report_at)
{
    (void)report_at;
    const BestValue *best = state;
    int64_t *results = pass->results.values;
    results[slot] = best->value.integer;
    pass->results.nulls[slot] = !best->is_set;
    return true;
}

static bool offer_value(const AccumulatorContext *context, BestValue *best, Datum value)
{
    MultisetRules rules = rules_of(context);
    if (best->is_set &&
        (context->aggregate->keeps_first || multiset_compare(&rules, &value, &best->value) >= 0)) {
        return true;
    }
    if (rules.storage == STORAGE_STRING) {
        if (!heap_keep_string(rules.heap, &value.string)) {
            return false;
        }
        heap_retire_string(rules.heap, &best->value.string);
    }
    memcpy(&best->value, &value, type_width(context->aggregate->result));
    best->is_set = true;
    return true;
}

static inline bool keep_best(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    (void)weight;
    return offer_value(&pass->context, state, vector_get(&pass->argument, row).as);
}

static inline bool read_best(const Accumulation *pass, const void *state, uint32_t slot,
                             Time report_at)
{
    (void)report_at;
    const BestValue *best = state;
    return write_extreme(pass, best->is_set ? &best->value : NULL, slot);
}

static bool accumulate_best(const Accumulation *accumulation)
{
    MultisetRules rules = rules_of(&accumulation->context);
    if (rules.storage != STORAGE_INTEGER) {
        return accumulate_with(accumulation, keep_best, read_best, READ_IS_COSTLY);
    }
    if (rules.prefers_greater) {
        return accumulate_with(accumulation, keep_greatest, read_best_integer, READ_IS_CHEAP);
    }
    return accumulate_with(accumulation, keep_least, read_best_integer, READ_IS_CHEAP);
}

static inline bool update_set(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    MultisetRules rules = rules_of(&pass->context);
    Value value = vector_get(&pass->argument, row);
    return multiset_update(state, &rules, &value.as, weight);
}

static inline bool read_set(const Accumulation *pass, const void *state, uint32_t slot,
                            Time report_at)
{
    (void)report_at;
    const Multiset *set = state;
    return write_extreme(pass, set->best == NULL ? NULL : &set->best->value, slot);
}

static inline bool update_word_set(const Accumulation *pass, void *state, size_t row,
                                   int64_t weight)
{
    MultisetRules rules = rules_of(&pass->context);
    Datum value = {.words = {((const uint64_t *)pass->argument.values)[row], 0}};
    return multiset_update(state, &rules, &value, weight);
}

static inline bool read_word_set(const Accumulation *pass, const void *state, uint32_t slot,
                                 Time report_at)
{
    (void)report_at;
    static const MultisetNode nothing = {0};
    const Multiset *set = state;
    uint64_t *results = pass->results.values;
    results[slot] = (set->best == NULL ? &nothing : set->best)->value.words[0];
    pass->results.nulls[slot] = set->best == NULL;
    return true;
}

static bool accumulate_set(const Accumulation *accumulation)
{
    if (type_width(accumulation->results.type) == 8) {
        return accumulate_with(accumulation, update_word_set, read_word_set, READ_IS_CHEAP);
    }
    return accumulate_with(accumulation, update_set, read_set, READ_IS_COSTLY);
}

/* Either state is saved as pairs of a count and a value, ended by a count of 0. */
typedef struct ExtremeWriter {
    Type type;
    Buffer *buffer;
} ExtremeWriter;

static void save_node(void *context, const MultisetNode *node)
{
    const ExtremeWriter *writer = context;
    encode_integer(writer->buffer, node->count);
    encode_value(writer->buffer, writer->type, &(Value){.as = node->value});
}

static void save_extreme(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    ExtremeWriter writer = {context->aggregate->result, buffer};
    const BestValue *best = state;
    if (context->expiry != EXPIRY_NEVER) {
        MultisetRules rules = rules_of(context);
        multiset_visit(state, &rules, save_node, &writer);
    } else if (best->is_set) {
        MultisetNode node = {.count = 1};
        memcpy(&node.value, &best->value, type_width(writer.type));
        save_node(&writer, &node);
    }
    encode_integer(buffer, 0);
}

static bool load_extreme(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    MultisetRules rules = rules_of(context);
    for (int64_t count = decode_integer(decoder); count > 0; count = decode_integer(decoder)) {
        Value value = decode_value(decoder, context->aggregate->result);
        bool is_loaded = context->expiry == EXPIRY_NEVER
                             ? offer_value(context, state, value.as)
                             : multiset_update(state, &rules, &value.as, count);
        if (!is_loaded) {
            return false;
        }
    }
    return true;
}

static size_t best_value_bytes(const Aggregate *aggregate)
{
    return offsetof(BestValue, value) + type_width(aggregate->result);
}

static void discard_best(const AccumulatorContext *context, void *state)
{
    BestValue *best = state;
    if (type_storage(context->aggregate->result) == STORAGE_STRING) {
        heap_retire_string(context->heap, &best->value.string);
    }
    memset(state, 0, best_value_bytes(context->aggregate));
}

static void discard_set(const AccumulatorContext *context, void *state)
{
    MultisetRules rules = rules_of(context);
    multiset_clear(state, &rules);
}

Accumulator extreme_accumulator(const Aggregate *aggregate, Expiry expiry)
{
    if (expiry == EXPIRY_NEVER) {
        return (Accumulator){best_value_bytes(aggregate), accumulate_best, save_extreme,
                             load_extreme, discard_best};
    }
    return (Accumulator){sizeof(Multiset), accumulate_set, save_extreme, load_extreme, discard_set};
}

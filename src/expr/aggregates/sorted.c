#include "expr/aggregates/sorted.h"

static RankRules rules_of(const AccumulatorContext *context)
{
    const Aggregate *aggregate = context->aggregate;
    return (RankRules){type_storage(aggregate->argument->type), aggregate->is_descending,
                       context->heap};
}

bool sorted_add(const Accumulation *pass, void *state, size_t row, int64_t weight)
{
    RankRules rules = rules_of(&pass->context);
    Value value = vector_get(&pass->argument, row);
    return rank_tree_update(state, &rules, &value.as, weight);
}

typedef struct TreeWriter {
    Type type;
    Buffer *buffer;
} TreeWriter;

static bool save_node(void *context, const RankNode *node)
{
    const TreeWriter *writer = context;
    encode_integer(writer->buffer, node->count);
    encode_value(writer->buffer, writer->type, &(Value){.as = node->value});
    return true;
}

/* Pairs of a count and a value, ended by a count of 0. */
static void save_tree(const AccumulatorContext *context, const void *state, Buffer *buffer)
{
    TreeWriter writer = {context->aggregate->argument->type, buffer};
    rank_tree_visit(state, save_node, &writer);
    encode_integer(buffer, 0);
}

static bool load_tree(const AccumulatorContext *context, void *state, Decoder *decoder)
{
    RankRules rules = rules_of(context);
    for (int64_t count = decode_integer(decoder); count > 0; count = decode_integer(decoder)) {
        Value value = decode_value(decoder, context->aggregate->argument->type);
        if (!rank_tree_update(state, &rules, &value.as, count)) {
            return false;
        }
    }
    return true;
}

static void discard_tree(const AccumulatorContext *context, void *state)
{
    RankRules rules = rules_of(context);
    rank_tree_clear(state, &rules);
}

Accumulator sorted_accumulator(bool (*accumulate)(const Accumulation *accumulation))
{
    return (Accumulator){sizeof(RankTree), accumulate, save_tree, load_tree, discard_tree};
}

#include "engine/sharing/join_study.h"

typedef struct LeafVisit {
    const JoinGroup *group;
    size_t leaf;
    BatchVisitor visitor;
    Arena *scratch;
} LeafVisit;

static bool visit_as_leaf(void *context, const Batch *rows)
{
    const LeafVisit *visit = context;
    const size_t *picks = visit->group->homes[visit->leaf].picks;
    Batch picked = *rows;
    return (picks == NULL ||
            batch_pick_columns(&picked, rows, picks,
                               visit->group->leaves[visit->leaf].columns.count, visit->scratch)) &&
           visit->visitor.visit(visit->visitor.context, &picked);
}

bool join_visit_leaf(Query *query, const JoinGroup *group, size_t leaf, BatchVisitor visitor)
{
    LeafHome home = group->homes[leaf];
    GraphNode join = {&query->graph, blueprint_find_copy(&query->graph.blueprint, home.join)};
    LeafVisit visit = {group, leaf, visitor, &query->engine->scratch};
    return operator_visit_state(join, (int)home.side, (BatchVisitor){visit_as_leaf, &visit});
}

typedef struct KeyCount {
    uint64_t hash;
    double count; /* 0 in an empty slot */
} KeyCount;

/* The keys of one leaf are counted by their hashes, and then those of another are looked up. */
typedef struct Census {
    Query *query;
    const JoinGroup *group;
    size_t leaf;
    size_t other;
    KeyCount *slots;
    size_t slot_mask;
    bool looks_up;
    double total;
} Census;

static bool add_weights(void *context, const Batch *rows)
{
    for (size_t row = 0; row < rows->count; row++) {
        *(double *)context += (double)batch_weight(rows, row);
    }
    return true;
}

/* Of the keys that it has in common with the other leaf. Each column goes to the place of its id.
 */
static const uint64_t *hash_keys(const Census *census, const Batch *rows)
{
    const JoinGroup *group = census->group;
    Arena *scratch = &census->query->engine->scratch;
    Ids ids = group->leaves[census->leaf].columns;
    Vector *columns = arena_allocate(scratch, group->planner->column_count * sizeof *columns);
    Vector *keys = arena_allocate(scratch, group->key_count * sizeof *keys);
    if (columns == NULL || keys == NULL) {
        return NULL;
    }
    for (size_t i = 0; i < ids.count; i++) {
        columns[ids.items[i]] = rows->columns[i];
    }
    Batch by_id = {rows->count, columns, group->planner->column_count, rows->times, rows->weights};
    Evaluation evaluation = {&by_id, scratch, .failures = failure_handler_that_ignores()};
    size_t count = 0;
    for (size_t class = 0; class < group->key_count; class ++) {
        const LeafValue *key = join_group_find_key(group, class, (LeafSet)(1U << census->leaf));
        if (key != NULL &&
            join_group_find_key(group, class, (LeafSet)(1U << census->other)) != NULL &&
            !expr_evaluate(&evaluation, key->expr, &keys[count++])) {
            return NULL;
        }
    }
    return hash_rows((Hasher){.seed = census->query->engine->hash_seed}, keys, count, rows->count,
                     scratch);
}

static bool count_keys(void *context, const Batch *rows)
{
    Census *census = context;
    const uint64_t *hashes = hash_keys(census, rows);
    for (size_t row = 0; hashes != NULL && row < rows->count; row++) {
        size_t at = hashes[row] & census->slot_mask;
        while (census->slots[at].count > 0 && census->slots[at].hash != hashes[row]) {
            at = (at + 1) & census->slot_mask;
        }
        double weight = (double)batch_weight(rows, row);
        if (census->looks_up) {
            census->total += weight * census->slots[at].count;
        } else {
            census->slots[at] = (KeyCount){hashes[row], census->slots[at].count + weight};
        }
    }
    return hashes != NULL;
}

static size_t count_entries(Query *query, const JoinGroup *group, size_t leaf, double rows)
{
    size_t join = blueprint_find_copy(&query->graph.blueprint, group->homes[leaf].join);
    size_t of_both_sides = graph_measure(&query->graph, join).state_rows;
    return rows < (double)of_both_sides ? (size_t)rows : of_both_sides;
}

static bool study_pair(Census census, JoinFacts *facts)
{
    Query *query = census.query;
    size_t smaller = census.leaf;
    size_t larger = census.other;
    size_t entry_count = count_entries(query, census.group, smaller, facts->rows[smaller]);
    size_t slot_count = 2;
    while (slot_count <= 2 * entry_count) {
        slot_count *= 2;
    }
    census.slots = memory_allocate_zeroed(&query->engine->memory, slot_count, sizeof *census.slots);
    census.slot_mask = slot_count - 1;
    BatchVisitor counter = {count_keys, &census};
    bool is_done = census.slots != NULL && join_visit_leaf(query, census.group, smaller, counter);
    census.leaf = larger;
    census.other = smaller;
    census.looks_up = true;
    is_done = is_done && join_visit_leaf(query, census.group, larger, counter);
    memory_free(census.slots);
    double pairs = facts->rows[smaller] * facts->rows[larger];
    facts->shares[smaller][larger] = (census.total + 1) / (pairs + 1);
    facts->shares[larger][smaller] = facts->shares[smaller][larger];
    return is_done;
}

bool join_study_leaves(Query *query, const JoinGroup *group, JoinFacts *facts)
{
    bool is_done = true;
    for (size_t leaf = 0; is_done && leaf < group->leaf_count; leaf++) {
        facts->rows[leaf] = 0;
        is_done =
            join_visit_leaf(query, group, leaf, (BatchVisitor){add_weights, &facts->rows[leaf]});
        for (size_t other = 0; is_done && other < leaf; other++) {
            bool is_smaller = facts->rows[leaf] < facts->rows[other];
            Census census = {query, group, is_smaller ? leaf : other,
                             .other = is_smaller ? other : leaf};
            facts->shares[leaf][other] = 1;
            facts->shares[other][leaf] = 1;
            is_done = !join_group_links(group, (LeafSet)(1U << leaf), (LeafSet)(1U << other)) ||
                      study_pair(census, facts);
        }
    }
    return is_done;
}

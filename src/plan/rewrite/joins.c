/*
 * Inner joins of any number of inputs.
 *
 * The binder leaves filters over products. Here the tree is taken apart into its inputs and
 * conjuncts, and is built again greedily, as Fegaras does it: of the parts that some conjunct
 * connects, the two whose join is estimated to be smallest are joined next. Each conjunct is
 * applied as soon as its columns are there.
 */
#include <math.h>

#include "plan/rewrite/rewrite.h"

typedef struct Part {
    const Plan *plan; /* NULL once it is joined into an earlier part */
    size_t owner;     /* the part that this input is in */
    double rows;
    double unfiltered_rows;
} Part;

typedef struct Link {
    const Expr *conjunct; /* NULL once applied */
    Ids inputs;
    double selectivity;
} Link;

typedef struct JoinGraph {
    Planner *planner;
    Part *parts;
    size_t part_count;
    Link *links;
    size_t link_count;
} JoinGraph;

typedef struct Pair {
    size_t first;
    size_t second;
} Pair;

static bool add_links(JoinGraph *graph, Exprs conjuncts)
{
    for (size_t i = 0; i < conjuncts.count; i++) {
        Link link = {.conjunct = conjuncts.items[i]};
        if (!arena_append(graph->planner->arena, &graph->links, &graph->link_count, &link,
                          sizeof link)) {
            return false;
        }
    }
    return true;
}

static bool is_product(const Plan *plan)
{
    return plan->kind == PLAN_FILTER ? is_product(plan->inputs[0])
                                     : plan->kind == PLAN_JOIN && plan->join_kind == JOIN_INNER;
}

static bool take_apart(JoinGraph *graph, const Plan *plan)
{
    if (!is_product(plan)) {
        Part part = {plan, graph->part_count, .unfiltered_rows = plan->properties.estimated_rows};
        return arena_append(graph->planner->arena, &graph->parts, &graph->part_count, &part,
                            sizeof part);
    }
    if (plan->kind == PLAN_JOIN) {
        return take_apart(graph, plan->inputs[0]) && take_apart(graph, plan->inputs[1]);
    }
    Exprs conjuncts;
    return take_apart(graph, plan->inputs[0]) &&
           simplify_conjuncts(graph->planner, plan->exprs, &conjuncts) &&
           add_links(graph, conjuncts);
}

/* An equality with a unique key finds one of its rows. Any other is guessed to find several. */
static double selectivity_of(const JoinGraph *graph, const Link *link)
{
    const Expr *conjunct = link->conjunct;
    if (!expr_is_call(conjunct, "=") && !expr_is_call(conjunct, "is_identical")) {
        return 1.0 / 3;
    }
    Exprs operands = {(const Expr **)conjunct->operands, 2};
    double distinct = 1;
    for (size_t i = 0; i < link->inputs.count; i++) {
        const Part *part = &graph->parts[link->inputs.items[i]];
        double rows = part->unfiltered_rows;
        distinct = fmax(distinct, plan_is_unique_on(part->plan, operands) ? rows : sqrt(rows));
    }
    return 1 / distinct;
}

static bool study_links(JoinGraph *graph)
{
    for (size_t i = 0; i < graph->link_count; i++) {
        Link *link = &graph->links[i];
        for (size_t input = 0; input < graph->part_count; input++) {
            if (expr_reads_any(link->conjunct, graph->parts[input].plan->columns) &&
                !ids_append(graph->planner, &link->inputs, input)) {
                return false;
            }
        }
        link->selectivity = selectivity_of(graph, link);
    }
    return true;
}

static bool lies_within(const JoinGraph *graph, const Link *link, Pair pair)
{
    for (size_t i = 0; i < link->inputs.count; i++) {
        size_t owner = graph->parts[link->inputs.items[i]].owner;
        if (owner != pair.first && owner != pair.second) {
            return false;
        }
    }
    return link->conjunct != NULL;
}

/* Whether the link reads just two parts. */
static bool find_pair(const JoinGraph *graph, const Link *link, Pair *pair)
{
    *pair = (Pair){SIZE_MAX, 0};
    for (size_t i = 0; i < link->inputs.count; i++) {
        size_t owner = graph->parts[link->inputs.items[i]].owner;
        pair->first = owner < pair->first ? owner : pair->first;
        pair->second = owner > pair->second ? owner : pair->second;
    }
    return pair->first < pair->second && lies_within(graph, link, *pair);
}

/* Only the most selective link counts, since several between the same parts are seldom unrelated.
 */
static double estimate(const JoinGraph *graph, Pair pair, double selectivity)
{
    return fmax(graph->parts[pair.first].rows * graph->parts[pair.second].rows * selectivity, 1);
}

static Pair first_two_parts(const JoinGraph *graph)
{
    Pair pair = {0, 1};
    while (graph->parts[pair.second].plan == NULL) {
        pair.second++;
    }
    return pair;
}

static Pair choose_pair(const JoinGraph *graph, double *rows)
{
    Pair written = first_two_parts(graph);
    Pair best = written;
    double least = INFINITY;
    *rows = estimate(graph, written, 1);
    for (size_t i = 0; i < graph->link_count; i++) {
        Pair pair;
        if (!find_pair(graph, &graph->links[i], &pair)) {
            continue;
        }
        double size = estimate(graph, pair, graph->links[i].selectivity);
        if (size < least || (size == least && pair.second < best.second)) {
            best = pair;
            least = size;
            *rows = size;
        }
    }
    bool is_as_written = best.first == written.first && best.second == written.second;
    return is_as_written || rule_applies(graph->planner, RULE_JOIN_ORDER) ? best : written;
}

/* Without push-down, a conjunct on one part waits for the last join. */
static bool take_conjuncts(JoinGraph *graph, Pair pair, bool are_the_last, Exprs *taken)
{
    *taken = (Exprs){0};
    for (size_t i = 0; i < graph->link_count; i++) {
        Link *link = &graph->links[i];
        if (!lies_within(graph, link, pair) ||
            !(are_the_last || link->inputs.count > 1 ||
              rule_applies(graph->planner, RULE_FILTER_PUSH_DOWN))) {
            continue;
        }
        if (!exprs_append(graph->planner, taken, link->conjunct)) {
            return false;
        }
        link->conjunct = NULL;
    }
    return true;
}

static bool join_next(JoinGraph *graph, bool is_last)
{
    Planner *planner = graph->planner;
    double rows;
    Pair pair = choose_pair(graph, &rows);
    Part *first = &graph->parts[pair.first];
    Plan join = {.inputs = {first->plan, graph->parts[pair.second].plan}};
    Exprs conjuncts;
    if (!take_conjuncts(graph, pair, is_last, &conjuncts) ||
        !take_join_conditions(planner, &join, conjuncts, &conjuncts)) {
        return false;
    }
    graph->parts[pair.second].plan = NULL;
    for (size_t i = 0; i < graph->part_count; i++) {
        graph->parts[i].owner =
            graph->parts[i].owner == pair.second ? pair.first : graph->parts[i].owner;
    }
    first->plan = plan_filter(planner, plan_whole_join(planner, join), conjuncts);
    first->rows = rows;
    return first->plan != NULL;
}

static bool push_into_part(JoinGraph *graph, size_t index)
{
    Part *part = &graph->parts[index];
    Exprs own;
    if (!take_conjuncts(graph, (Pair){index, index}, false, &own)) {
        return false;
    }
    part->plan = push_filters(graph->planner, part->plan, own);
    part->rows = part->plan == NULL ? 0 : part->plan->properties.estimated_rows;
    return part->plan != NULL;
}

const Plan *push_filters_into_join(Planner *planner, const Plan *join, Exprs conjuncts)
{
    JoinGraph graph = {.planner = planner};
    bool is_done = take_apart(&graph, join) && add_links(&graph, conjuncts) && study_links(&graph);
    for (size_t i = 0; is_done && i < graph.part_count; i++) {
        is_done = push_into_part(&graph, i);
    }
    for (size_t count = 2; is_done && count <= graph.part_count; count++) {
        is_done = join_next(&graph, count == graph.part_count);
    }
    return is_done ? graph.parts[0].plan : NULL;
}

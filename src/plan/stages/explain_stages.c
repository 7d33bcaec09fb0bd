/* EXPLAIN (STAGES): each stage with its tasks, and its operators from the last to the first. */
#include "plan/stages/stages.h"

#include "plan/explain.h"

typedef struct Listing {
    const Staging *staging;
    const Fragment *fragment;
    Buffer *text;
    int top_depth; /* of the fragment's first line, once that has come */
    int end_depth; /* deeper lines are of the fragment that sends to the latest port */
    bool is_inside;
} Listing;

static void write_sending(const Listing *listing, const PlanLine *line)
{
    const Fragment *fragment = listing->fragment;
    buffer_append_text(listing->text, "  ");
    plan_line_describe(line, listing->text);
    buffer_format(listing->text, " to stage %zu", fragment->stage + 1);
    if (fragment->exchange->addressing == ADDRESS_ALL) {
        buffer_format(listing->text, ", since %s", fragment->exchange->reason);
    }
}

static void write_receiving(const Listing *listing, const PlanLine *line)
{
    size_t below = line->plan->blueprint.nodes[line->position].producers[0];
    buffer_format(listing->text, "%*sReceive from stage %zu", 2 * line->depth, "",
                  listing->staging->stage_of_node[below] + 1);
}

static bool write_line(void *context, const PlanLine *line)
{
    Listing *listing = context;
    bool is_top = listing->fragment->exchange != NULL && line->position == listing->fragment->top;
    listing->is_inside = is_top || (listing->is_inside && line->depth > listing->top_depth);
    if (!listing->is_inside || (!is_top && line->depth > listing->end_depth)) {
        return true;
    }
    listing->top_depth = is_top ? line->depth : listing->top_depth;
    listing->end_depth = !is_top && line->node->kind == PLAN_EXCHANGE ? line->depth : INT32_MAX;
    PlanLine shown = *line;
    shown.depth += listing->fragment->exchange != NULL ? 1 - listing->top_depth : 1;
    if (is_top) {
        write_sending(listing, line);
    } else if (line->node->kind == PLAN_EXCHANGE) {
        write_receiving(listing, &shown);
    } else {
        plan_line_explain(&shown, listing->text);
    }
    buffer_append_byte(listing->text, '\n');
    return true;
}

static void write_heading(const QueryPlan *plan, const JobStage *stage, size_t number, Buffer *text)
{
    buffer_format(text, "Stage %zu", number);
    for (size_t i = 0; i < stage->inputs.count; i++) {
        const char *verb = stage->is_fed ? " is fed " : " reads ";
        buffer_format(text, "%s%s", i == 0 ? verb : ", ",
                      plan->planner.inputs[stage->inputs.items[i]]->name);
    }
    if (stage->single_reason != NULL) {
        buffer_format(text, ": one task, since %s\n", stage->single_reason);
    } else {
        buffer_append_text(text,
                           stage->is_fed ? ": a task for each partition\n" : ": many tasks\n");
    }
}

void staging_explain(const QueryPlan *plan, const Staging *staging, Buffer *text)
{
    for (size_t i = 0; i < staging->count; i++) {
        const JobStage *stage = &staging->stages[i];
        write_heading(plan, stage, i + 1, text);
        for (size_t j = 0; j < stage->fragment_count; j++) {
            const Fragment *fragment = &stage->fragments[j];
            Listing listing = {staging,
                               fragment,
                               text,
                               .top_depth = -1,
                               .end_depth = INT32_MAX,
                               .is_inside = fragment->exchange == NULL};
            plan_visit_lines(plan, (PlanVisitor){write_line, &listing});
        }
    }
    plan_explain_summary(plan, text);
}

/* The operators of a finished plan as EXPLAIN shows them, for those who add to its lines. */
#ifndef WEIR_PLAN_EXPLAIN_H
#define WEIR_PLAN_EXPLAIN_H

#include "plan/planner.h"

typedef struct PlanLine {
    const QueryPlan *plan; /* the whole one, or that of a subquery which runs apart */
    const Plan *node;
    size_t position; /* in that plan's blueprint */
    int depth;
    size_t top; /* the highest of the nodes right above it that have no line, or else itself */
} PlanLine;

typedef struct PlanVisitor {
    bool (*visit)(void *context, const PlanLine *line);
    void *context;
} PlanVisitor;

/* Each operator comes before its inputs. One that only renames or arranges columns is left out. */
bool plan_visit_lines(const QueryPlan *plan, PlanVisitor visitor);

/* "Join" */
const char *plan_line_operator(const PlanLine *line);

/* "Join on a.k = b.k" */
void plan_line_describe(const PlanLine *line, Buffer *text);

/* The same, indented, with what is known of its state and its output. No line ending follows. */
void plan_line_explain(const PlanLine *line, Buffer *text);

/* The lines after the operators: the kind of result, and the rules that were applied. */
void plan_explain_summary(const QueryPlan *plan, Buffer *text);

#endif

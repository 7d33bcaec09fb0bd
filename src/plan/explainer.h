/* What the two halves of EXPLAIN share. */
#ifndef WEIR_PLAN_EXPLAINER_H
#define WEIR_PLAN_EXPLAINER_H

#include "plan/planner.h"

typedef struct Explainer {
    const Planner *planner;
    Buffer *text;
} Explainer;

static inline void write_text(const Explainer *explainer, const char *text)
{
    buffer_append_text(explainer->text, text);
}

void write_columns(const Explainer *explainer, const char *label, Ids ids);
void write_duration(const Explainer *explainer, const char *label, int64_t ticks);

/* One node, without its inputs. */
void write_operator(const Explainer *explainer, const Plan *plan);

#endif

/* Queries from the generators of `cql` and `views`, and near copies of them. */
#include <stdlib.h>
#include <string.h>

#include "sketch.h"
#include "views.h"

enum {
    VARIATION_ATTEMPTS = 30,
    MAX_LENGTH_CHANGE = 16
};

/* NULL if it needs views of its own, whose names would meet those of another query. */
static const Scenario *generate(const Loan *loan)
{
    Scenario *scenario = allocate_scratch(sizeof(Scenario));
    *scenario = *loan->inputs;
    scenario->family = loan->family;
    if (loan->family == FAMILY_CQL) {
        scenario->query = make_query(scenario, (Request){.depth = random_between(0, 1)});
    } else {
        start_draft();
        Writer writer = {.scenario = scenario, .query_budget = random_between(1, 2)};
        scenario->query = node_of(&writer, make_view_query((Wish){.writer = &writer}));
        finish_draft(scenario);
    }
    bool reads_input = false;
    for (size_t id = 0; id < scenario->node_count; id++) {
        if (scenario->nodes[id]->is_view) {
            return NULL;
        }
        reads_input = reads_input || (id < scenario->input_count && scenario->query->reads[id]);
    }
    return reads_input ? scenario : NULL;
}

/* These generators know no table that statements change, and those are the last inputs. */
Loan borrow_query(const Scenario *inputs)
{
    Scenario *timed = allocate_scratch(sizeof(Scenario));
    *timed = *inputs;
    while (has_live_tables(timed)) {
        timed->node_count = --timed->input_count;
    }
    Loan loan = {chance(50) ? FAMILY_CQL : FAMILY_VIEWS, .inputs = timed};
    while (loan.query == NULL) {
        loan.start = mark_random();
        loan.query = generate(&loan);
    }
    loan.draw_count = mark_random().draw_count - loan.start.draw_count;
    return loan;
}

const Scenario *vary_loan(const Loan *loan)
{
    const char *original = loan->query->query->weir;
    for (int left = chance(30) ? 0 : VARIATION_ATTEMPTS; left > 0; left--) {
        uint64_t kept_count = random_index(loan->draw_count);
        RandomMark mark = mark_random();
        replay_random(loan->start, kept_count);
        const Scenario *query = generate(loan);
        resume_random(mark);
        if (query != NULL && strcmp(query->query->weir, original) != 0 &&
            labs((long)strlen(query->query->weir) - (long)strlen(original)) <= MAX_LENGTH_CHANGE) {
            return query;
        }
    }
    return loan->query;
}

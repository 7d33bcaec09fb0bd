#include "shrink.h"

#include <time.h>

/* A hang costs its whole time limit at each attempt. */
enum {
    PATIENCE_SECONDS = 15
};

typedef struct Shrinker {
    Scenario *scenario;
    Failure *failure;
    time_t deadline;
} Shrinker;

static bool adopt_if_failing(const Shrinker *shrinker, const Scenario *candidate)
{
    Answer answer;
    Failure failure;
    if (time(NULL) > shrinker->deadline || !evaluate_scenario(candidate, &answer) ||
        passes_trial(candidate, &answer, &shrinker->failure->settings, 1, &failure)) {
        return false;
    }
    *shrinker->scenario = *candidate;
    *shrinker->failure = failure;
    return true;
}

static void try_inner_queries(const Shrinker *shrinker)
{
    const Node *query = shrinker->scenario->query;
    for (size_t id = 0; id < query->id; id++) {
        Scenario candidate = *shrinker->scenario;
        candidate.query = candidate.nodes[id];
        if (query->reads[id] && candidate.query->weir != NULL &&
            adopt_if_failing(shrinker, &candidate)) {
            return;
        }
    }
}

static void try_without_until(const Shrinker *shrinker)
{
    Scenario candidate = *shrinker->scenario;
    if (candidate.has_until) {
        candidate.has_until = false;
        adopt_if_failing(shrinker, &candidate);
    }
}

static void try_without_event(const Shrinker *shrinker, size_t dropped)
{
    Scenario candidate = *shrinker->scenario;
    if (!is_input_used(&candidate, candidate.events[dropped].input)) {
        return;
    }
    candidate.event_count--;
    for (size_t index = dropped; index < candidate.event_count; index++) {
        candidate.events[index] = candidate.events[index + 1];
    }
    adopt_if_failing(shrinker, &candidate);
}

void shrink_scenario(Scenario *scenario, Failure *failure)
{
    Shrinker shrinker = {scenario, failure, time(NULL) + PATIENCE_SECONDS};
    size_t count_before = 0;
    while (scenario->event_count != count_before) {
        count_before = scenario->event_count;
        try_inner_queries(&shrinker);
        try_without_until(&shrinker);
        for (size_t index = count_before; index > 0; index--) {
            try_without_event(&shrinker, index - 1);
        }
    }
}

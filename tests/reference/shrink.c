#include "shrink.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "draft.h"
#include "script.h"

typedef struct Shrinker {
    Scenario *scenario;
    Failure *failure;
    time_t deadline;
} Shrinker;

static const char *past_digits(const char *text)
{
    while (isdigit((unsigned char)*text)) {
        text++;
    }
    return text;
}

bool are_alike(const char *left, const char *right)
{
    if (strncmp(left, "at ", 3) == 0 && strncmp(right, "at ", 3) == 0) {
        return true;
    }
    for (;; left++, right++) {
        left = past_digits(left);
        right = past_digits(right);
        if (*left != *right || *left == '\n' || *left == '\0') {
            return *left == *right;
        }
    }
}

static bool adopt_if_failing(const Shrinker *shrinker, const Scenario *candidate)
{
    Answer answer;
    Failure failure;
    if (time(NULL) > shrinker->deadline || !evaluate_scenario(candidate, &answer) ||
        passes_trial(candidate, &answer, &shrinker->failure->settings, 1, &failure) ||
        !are_alike(failure.description, shrinker->failure->description)) {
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

/* A part that Weir does not see may still keep SQLite's text from losing a column. */
static bool try_without_part(const Shrinker *shrinker, Part part)
{
    Scenario candidate = *shrinker->scenario;
    candidate.is_cut[part] = true;
    if (shrinker->scenario->is_cut[part] || time(NULL) > shrinker->deadline ||
        !finish_draft(&candidate)) {
        return false;
    }
    if (strcmp(files_of(&candidate).items[0].text, files_of(shrinker->scenario).items[0].text) !=
        0) {
        return adopt_if_failing(shrinker, &candidate);
    }
    *shrinker->scenario = candidate;
    return true;
}

static bool try_without_parts(const Shrinker *shrinker)
{
    bool has_cut = false;
    for (Part part = count_parts() - 1; part > NEVER_CUT; part--) {
        has_cut = try_without_part(shrinker, part) || has_cut;
    }
    return has_cut;
}

void shrink_scenario(Scenario *scenario, Failure *failure)
{
    Shrinker shrinker = {scenario, failure, time(NULL) + PATIENCE_SECONDS};
    scenario->is_shrunk = true;
    bool has_shrunk = true;
    while (has_shrunk) {
        size_t count_before = scenario->event_count;
        try_inner_queries(&shrinker);
        has_shrunk = scenario->family != FAMILY_CQL && try_without_parts(&shrinker);
        try_without_until(&shrinker);
        for (size_t index = count_before; index > 0; index--) {
            try_without_event(&shrinker, index - 1);
        }
        has_shrunk = has_shrunk || scenario->event_count != count_before;
    }
}

#include "compare.h"

#include <stdlib.h>

#include "scratch.h"
#include "script.h"

enum {
    MAX_DIFF = 10000
};

static const char *bag_text(const Scenario *scenario, const char *sign, Bag bag)
{
    const char *text = "";
    bag = sorted_bag(bag);
    for (size_t index = 0; index < bag.count; index++) {
        const char *row = row_text(&scenario->query->columns, bag.rows[index]);
        text = text_of("%s\n  %s %s", text, sign, row);
    }
    return text;
}

static const char *instant_text(const Scenario *scenario, const Instant *instant)
{
    if (instant->added.count + instant->removed.count == 0) {
        return " nothing";
    }
    return text_of("%s%s", bag_text(scenario, "-", instant->removed),
                   bag_text(scenario, "+", instant->added));
}

const char *compare_instants(const Scenario *scenario, const Instant *expected,
                             const Instant *delivered)
{
    if (are_equal_bags(expected->added, bag_minus(delivered->added, delivered->removed)) &&
        are_equal_bags(expected->removed, bag_minus(delivered->removed, delivered->added))) {
        return NULL;
    }
    return text_of("at %s%s, expected:%s\ndelivered:%s", is_on_system_time(scenario) ? "read " : "",
                   time_text(scenario, expected->time), instant_text(scenario, expected),
                   instant_text(scenario, delivered));
}

/* Takes the leading changes that have this time. */
static Instant take_instant(const Change **changes, int64_t time)
{
    Instant instant = {.time = time};
    for (; *changes != NULL && (*changes)->row.time == time; *changes = (*changes)->next) {
        Bag *bag = (*changes)->diff > 0 ? &instant.added : &instant.removed;
        for (int64_t copy = 0; copy < llabs((*changes)->diff); copy++) {
            add_to_bag(bag, &(*changes)->row);
        }
    }
    return instant;
}

/* Statements publish what is known of an open instant, so only files give each one once. */
static bool delivers_whole_instants(const Scenario *scenario)
{
    return count_used_inputs(scenario, FEED_STATEMENTS) == 0;
}

const char *fault_in_sequence(const Scenario *scenario, const Change *change)
{
    for (; change != NULL; change = change->next) {
        const Change *next = change->next;
        const char *time = time_text(scenario, change->row.time);
        if (change->diff == 0 || llabs(change->diff) > MAX_DIFF) {
            return text_of("at %s, a change has an impossible count", time);
        }
        if (next != NULL && next->row.time < change->row.time) {
            return text_of("time goes back from %s", time);
        }
        if (next != NULL && next->row.time == change->row.time && change->diff > 0 &&
            next->diff < 0 && delivers_whole_instants(scenario)) {
            return text_of("at %s, a removal follows an addition", time);
        }
    }
    return NULL;
}

/* The two have the same rows. */
static bool is_in_order_of_passes(Bag passes, Bag delivered)
{
    Bag expected_so_far = {0};
    Bag delivered_so_far = {0};
    for (size_t index = 0; index < passes.count; index++) {
        if (index > 0 && passes.rows[index]->sequence != passes.rows[index - 1]->sequence &&
            !are_equal_bags(expected_so_far, delivered_so_far)) {
            return false;
        }
        add_to_bag(&expected_so_far, passes.rows[index]);
        add_to_bag(&delivered_so_far, delivered.rows[index]);
    }
    return true;
}

static const char *compare_changes(const Scenario *scenario, const Answer *answer,
                                   const Change *changes)
{
    size_t index = 0;
    while (index < answer->instant_count || changes != NULL) {
        Instant expected = {0};
        if (index < answer->instant_count &&
            (changes == NULL || answer->instants[index].time <= changes->row.time)) {
            expected = answer->instants[index++];
        } else {
            expected.time = changes->row.time;
        }

        Instant delivered = take_instant(&changes, expected.time);
        const char *difference = compare_instants(scenario, &expected, &delivered);
        if (difference != NULL) {
            return difference;
        }
        if (!is_in_order_of_passes(expected.passes, delivered.added)) {
            return text_of("at %s, the passes are out of order",
                           time_text(scenario, expected.time));
        }
        if (delivered.added.count > expected.added.count && delivers_whole_instants(scenario)) {
            return text_of("at %s, the changes are not net:%s", time_text(scenario, expected.time),
                           instant_text(scenario, &delivered));
        }
    }
    return NULL;
}

static const char *compare_contents(const Scenario *scenario, const Answer *answer,
                                    const Change *changes)
{
    Bag contents = take_instant(&changes, 0).added;
    if (are_equal_bags(answer->contents, contents)) {
        return NULL;
    }
    return text_of("at the end, expected:%s\ndelivered:%s",
                   bag_text(scenario, "+", answer->contents), bag_text(scenario, "+", contents));
}

static const char *compare_incidents(const Answer *answer, const Observation *observation)
{
    /* Nothing says how much of the input is read once the only query has stopped. */
    if (answer->stops) {
        return observation->stop != NULL ? NULL : "the query was not stopped";
    }
    if (answer->late_count != observation->late_count) {
        return text_of("%zu rows are late, but %zu were reported", answer->late_count,
                       observation->late_count);
    }
    if (answer->misses_removal != observation->misses_removal) {
        return answer->misses_removal ? "the removal of an absent row was not reported"
                                      : "a removal was reported as missing, but its row was there";
    }
    return NULL;
}

const char *find_difference(const Scenario *scenario, Settings settings, const Answer *answer,
                            const Observation *observation)
{
    const char *difference = observation->fault;
    if (difference == NULL && observation->stop != NULL && !answer->stops) {
        difference = text_of("the query was stopped: %s", observation->stop);
    }
    size_t result_count = is_on_system_time(scenario) ? answer->instant_count : 1;
    if (difference == NULL &&
        (observation->opened_count != result_count || observation->closed_count != result_count)) {
        difference = "a result was not opened and closed once each";
    }
    if (difference == NULL) {
        difference = fault_in_sequence(scenario, observation->changes);
    }
    if (difference == NULL) {
        difference = settings.emits_final ? compare_contents(scenario, answer, observation->changes)
                                          : compare_changes(scenario, answer, observation->changes);
    }
    return difference != NULL ? difference : compare_incidents(answer, observation);
}

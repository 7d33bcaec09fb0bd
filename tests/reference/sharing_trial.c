/* Holds what Weir delivered for an ensemble against the courses, and cuts a failure down. */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "compare.h"
#include "scratch.h"
#include "sharing.h"
#include "shrink.h"
#include "sketch.h"

/* In memory that both processes see. */
typedef struct Findings {
    Tally tally;
    bool is_refused[MAX_STEPS];
} Findings;

typedef struct Rehearsal {
    Ensemble *ensemble;
    const Timeline *timeline;
    Findings *findings;
    const Course *lives[MAX_MEMBERS]; /* these last as long as the refusals stay the same */
    const Course *reads[MAX_STEPS];
} Rehearsal;

static const Course *recall_course(const Rehearsal *rehearsal, const Course **memo, size_t member,
                                   size_t end)
{
    if (*memo == NULL) {
        Course *course = allocate_scratch(sizeof(Course));
        *course = course_of(rehearsal->timeline, member, end);
        *memo = course;
    }
    return *memo;
}

/* ---- Comparing ---- */

static bool is_read_sure(const Course *course)
{
    int64_t last = course->swap > course->last ? course->swap : course->last;
    bool is_sure = course->is_settled && course->first <= course->last;
    int64_t first = course->query->query->is_stream ? EARLIEST_TIME : last;
    for (int64_t time = first; time <= last; time++) {
        is_sure = is_sure && !is_unsure_at(course, time);
    }
    return is_sure;
}

static const char *compare_read(Rehearsal *rehearsal, const Delivery *read)
{
    size_t member = rehearsal->ensemble->steps[read->cause].member;
    const Course *course =
        recall_course(rehearsal, &rehearsal->reads[read->cause], member, read->cause);
    Clock clock = clock_of_member(rehearsal->timeline, member, read->cause);
    bool is_amid_tick = rehearsal->ensemble->follows_wall_clock && clock.closed < clock.released;
    if (!is_read_sure(course) || is_amid_tick) {
        rehearsal->findings->tally.open_read_count++;
        return NULL;
    }
    rehearsal->findings->tally.compared_read_count++;
    Instant expected = net_change(course->changes, EARLIEST_TIME, LATEST_TIME);
    Instant delivered = net_change(read->changes, EARLIEST_TIME, LATEST_TIME);
    expected.time = course->last;
    return compare_instants(course->query, &expected, &delivered);
}

/* A relation's changes at an instant that is left open count toward the next. */
static const char *compare_course(const Course *course, const Delivery *delivery, int64_t first,
                                  int64_t last, Tally *tally)
{
    int64_t start = INT64_MIN;
    for (int64_t time = EARLIEST_TIME; time <= last && time < LATEST_TIME; time++) {
        bool counts = course->first <= time && time <= course->last;
        if (time < first) {
            continue;
        }
        if (is_unsure_at(course, time)) {
            tally->open_instant_count += counts;
            start = course->query->query->is_stream ? time + 1 : start;
            continue;
        }
        tally->compared_instant_count += counts;
        Instant expected = net_change(course->changes, start, time);
        Instant delivered = net_change(delivery->changes, start, time);
        tally->changing_instant_count += expected.added.count + expected.removed.count > 0;
        const char *difference = compare_instants(course->query, &expected, &delivered);
        if (difference != NULL) {
            return difference;
        }
        start = time + 1;
    }
    return NULL;
}

static const char *compare_subscription(Rehearsal *rehearsal, const Delivery *delivery)
{
    const Timeline *timeline = rehearsal->timeline;
    const Ensemble *ensemble = rehearsal->ensemble;
    const Step *cause = &ensemble->steps[delivery->cause];
    size_t end = end_of_member(ensemble, cause->member);
    if (ensemble->follows_wall_clock && end > ensemble->step_count) {
        end = ensemble->step_count;
    }
    Course course = *recall_course(rehearsal, &rehearsal->lives[cause->member], cause->member, end);

    /* What comes before this is compared as a whole, since it has no times or has its own. */
    int64_t first = EARLIEST_TIME;
    if (cause->kind == STEP_WATCH) {
        course = course_from(timeline, cause->member, course, delivery->birth);
    }
    if (ensemble->follows_wall_clock) {
        first = timeline->ticks[delivery->birth];
    } else if (delivery->is_stream && !course.query->query->is_stream) {
        first = course.first;
    }
    int64_t last = clock_of_member(timeline, cause->member, delivery->end).closed;
    const char *fault = fault_in_sequence(course.query, delivery->changes);
    return fault != NULL
               ? fault
               : compare_course(&course, delivery, first, last, &rehearsal->findings->tally);
}

static void note_refusals(Rehearsal *rehearsal)
{
    Ensemble *ensemble = rehearsal->ensemble;
    Findings *findings = rehearsal->findings;
    if (memcmp(ensemble->is_refused, findings->is_refused, sizeof(findings->is_refused)) != 0) {
        memcpy(ensemble->is_refused, findings->is_refused, sizeof(findings->is_refused));
        *rehearsal = (Rehearsal){ensemble, rehearsal->timeline, .findings = findings};
    }
    for (size_t index = 0; index < ensemble->step_count; index++) {
        const Step *step = &ensemble->steps[index];
        bool is_accepted = step->kind == STEP_REPLACE && !ensemble->is_refused[index];
        findings->tally.refused_count += ensemble->is_refused[index];
        findings->tally.accepted_count += is_accepted && !step->resets;
        findings->tally.reset_count += is_accepted && step->resets;
    }
}

static const char *check_ensemble(void *context, Settings settings)
{
    Rehearsal *rehearsal = context;
    bool *is_refused = rehearsal->findings->is_refused;
    memset(is_refused, 0, MAX_STEPS * sizeof(bool));
    Performance performance = play_ensemble(rehearsal->timeline, settings, is_refused);
    if (performance.fault != NULL) {
        return text_of("%s%s", performance.fault, performance.restarts);
    }
    note_refusals(rehearsal);
    for (const Delivery *each = performance.deliveries; each != NULL; each = each->next) {
        const Step *cause = &rehearsal->ensemble->steps[each->cause];
        const char *difference = cause->kind == STEP_READ ? compare_read(rehearsal, each)
                                                          : compare_subscription(rehearsal, each);
        if (difference != NULL) {
            return text_of("at the %s of step %zu (%s, from step %zu on), %s%s",
                           cause->kind == STEP_READ ? "read" : "subscription", each->cause,
                           rehearsal->ensemble->members[cause->member].name, each->birth,
                           difference, performance.restarts);
        }
    }
    return NULL;
}

bool passes_rehearsal(Ensemble *ensemble, const Settings *settings, size_t settings_count,
                      Tally *tally, Failure *failure)
{
    Findings *findings = allocate_shared(sizeof(Findings));
    findings->tally = *tally;
    Rehearsal rehearsal = {ensemble, timeline_of(ensemble), .findings = findings};
    bool passes = passes_check(check_ensemble, &rehearsal, settings, settings_count, failure);
    *tally = findings->tally;
    memcpy(ensemble->is_refused, findings->is_refused, sizeof(findings->is_refused));
    free_shared(findings, sizeof(Findings));
    return passes;
}

void print_tally(const Tally *tally)
{
    printf("replacements: %zu accepted, %zu refused, %zu with a reset\n", tally->accepted_count,
           tally->refused_count, tally->reset_count);
    printf("instants: %zu compared, %zu of them with a change, %zu left open\n",
           tally->compared_instant_count, tally->changing_instant_count, tally->open_instant_count);
    printf("reads: %zu compared, %zu left open\n", tally->compared_read_count,
           tally->open_read_count);
}

/* ---- Cutting down ---- */

typedef struct Cutter {
    Ensemble *ensemble;
    Failure *failure;
    time_t deadline;
} Cutter;

static bool adopt_ensemble(const Cutter *cutter, Ensemble *candidate)
{
    Tally tally = {0};
    Failure failure;
    if (time(NULL) > cutter->deadline ||
        passes_rehearsal(candidate, &cutter->failure->settings, 1, &tally, &failure) ||
        !are_alike(failure.description, cutter->failure->description)) {
        return false;
    }
    *cutter->ensemble = *candidate;
    *cutter->failure = failure;
    return true;
}

static bool is_of_member(const Ensemble *ensemble, const Step *step, size_t member)
{
    const Member *own = &ensemble->members[step->member];
    return is_member_step(step) &&
           (step->member == member || (own->is_reader && own->base == member));
}

/* A view keeps its types through replacements only while something depends on it. */
static bool must_stay(const Ensemble *ensemble, size_t index)
{
    const Step *own = &ensemble->steps[index];
    for (size_t later = index; own->kind == STEP_WATCH && later < ensemble->step_count; later++) {
        const Step *step = &ensemble->steps[later];
        if (step->kind == STEP_REPLACE && step->member == own->member) {
            return true;
        }
    }
    return own->kind == STEP_CREATE;
}

/* It cuts all of the member's steps, and those from `first` up to `end` that can go. */
static bool try_without(const Cutter *cutter, size_t member, size_t first, size_t end)
{
    const Ensemble *whole = cutter->ensemble;
    Ensemble candidate = *whole;
    candidate.step_count = 0;
    for (size_t index = 0; index < whole->step_count; index++) {
        const Step *step = &whole->steps[index];
        bool is_cut = first <= index && index < end && !must_stay(whole, index);
        if (!is_cut && !is_of_member(whole, step, member)) {
            candidate.steps[candidate.step_count++] = *step;
        }
    }
    return candidate.step_count < whole->step_count && adopt_ensemble(cutter, &candidate);
}

static bool try_simpler_queries(const Cutter *cutter, size_t index)
{
    bool has_cut = false;
    for (size_t way = 0; cutter->ensemble->steps[index].sketch != NULL && way < SIMPLER_WAYS;
         way++) {
        Ensemble candidate = *cutter->ensemble;
        Step *step = &candidate.steps[index];
        step->sketch = simpler_sketch(step->sketch, way);
        const Scenario *old = step->query;
        step->query = query_of_sketch(step->sketch);
        bool fits = have_same_form(old, step->query) &&
                    strlen(step->query->query->weir) < strlen(old->query->weir);
        has_cut = (fits && adopt_ensemble(cutter, &candidate)) || has_cut;
    }
    return has_cut;
}

void shrink_ensemble(Ensemble *ensemble, Failure *failure)
{
    Cutter cutter = {ensemble, failure, time(NULL) + PATIENCE_SECONDS};
    for (bool has_cut = true; has_cut;) {
        has_cut = false;
        for (size_t member = ensemble->member_count; member > 0; member--) {
            has_cut = try_without(&cutter, member - 1, 0, 0) || has_cut;
        }
        for (size_t length = 32; length > 0; length /= 2) {
            for (size_t end = ensemble->step_count; end >= length; end -= length) {
                has_cut = try_without(&cutter, MAX_MEMBERS, end - length, end) || has_cut;
            }
        }
        for (size_t index = 0; index < ensemble->step_count; index++) {
            has_cut = try_simpler_queries(&cutter, index) || has_cut;
        }
    }
}

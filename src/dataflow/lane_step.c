/*
 * One step of all the lanes.
 *
 * Usually each runs to its end, and their rows are then merged. But a step can give any number of
 * rows, and can take any time. So a lane that has queued enough, or has run for long, stops for a
 * meeting: the caller waits until all have stopped, merges what it can, and lets them go on.
 */
#include "dataflow/lane.h"

enum {
    QUEUED_BATCHES = 64,
    QUEUED_FAILURES = 256,
    CALLS_BETWEEN_MEETINGS = 1024,

    /* Less than this is not worth a worker's turn: so many calls, or this part of a batch. */
    CALLS_BEFORE_OFFERS = 64,
    SMALL_STEP_DIVISOR = 4,
};

static Seat *seat_of(const Lane *lane)
{
    return &lane->environment.crew->seats[lane->number];
}

void lane_refresh(Lane *lane)
{
    const Environment *whole = lane->lanes->base.environment;
    lane->environment.epoch = whole->epoch;
    lane->environment.last_stamped_epoch = whole->last_stamped_epoch;
}

static void run_lane(Lane *lane)
{
    lane->call_count = 0;
    lane->has_failed = !graph_step(&lane->graph, lane->lanes->feeds, lane->lanes->step);
}

static void run_on_worker(void *context)
{
    Lane *lane = context;
    lane->is_on_worker = true;
    run_lane(lane);
    lane->is_on_worker = false;
    lane->has_returned = true;
}

/* The crew is taken if this query runs inside a meeting of another's. */
static void offer_waiting_lanes(Lanes *lanes)
{
    Crew *crew = lanes->base.environment->crew;
    if (crew->is_taken && !lanes->has_crew) {
        return;
    }
    crew->is_taken = true;
    lanes->has_crew = true;
    for (size_t i = 1; i < lanes->count; i++) {
        Lane *lane = &lanes->lanes[i];
        if (lane->state == LANE_WAITING) {
            lane->has_returned = false;
            bool is_offered = seat_offer(seat_of(lane), (Task){run_on_worker, lane});
            lane->state = is_offered ? LANE_OFFERED : LANE_WAITING;
        }
    }
}

/* False if a lane has failed. */
static bool await_workers(Lanes *lanes)
{
    bool are_well = true;
    for (size_t i = 0; i < lanes->count; i++) {
        Lane *lane = &lanes->lanes[i];
        if (lane->state == LANE_OFFERED) {
            seat_await(seat_of(lane));
            lane->state = lane->has_returned ? LANE_FINISHED : LANE_PAUSED;
        }
        are_well &= !lane->has_failed;
    }
    return are_well;
}

static bool has_room(const Lane *lane)
{
    return row_queue_count(&lane->output) < QUEUED_BATCHES * lane->environment.batch_rows &&
           lane->failure_count < QUEUED_FAILURES;
}

/* Returns how many it has let go on. */
static size_t resume_workers(Lanes *lanes)
{
    size_t count = 0;
    for (size_t i = 0; i < lanes->count; i++) {
        Lane *lane = &lanes->lanes[i];
        if (lane->state == LANE_PAUSED && (has_room(lane) || lanes->is_abandoned)) {
            lane->state = LANE_OFFERED;
            seat_resume(seat_of(lane));
            count++;
        }
    }
    return count;
}

/* Returns how many workers go on. After a failure, they do so only to give up. */
static size_t hold_meeting(Lanes *lanes)
{
    const Environment *whole = lanes->base.environment;
    bool goes_on = await_workers(lanes) && !lanes->is_abandoned && lanes_merge(lanes) &&
                   whole->may_continue(whole->context);
    lanes->is_abandoned = !goes_on;
    return resume_workers(lanes);
}

/* If the lanes after it can get no worker, nothing can be merged yet, and its queue has to grow. */
static bool stop_for_meeting(Lane *lane)
{
    Lanes *lanes = lane->lanes;
    lane->call_count = 0;
    if (lane->is_on_worker) {
        seat_pause(seat_of(lane));
        return !lanes->is_abandoned;
    }
    offer_waiting_lanes(lanes);
    while (hold_meeting(lanes) > 0 && !has_room(lane) && !lanes->is_abandoned) {
    }
    return !lanes->is_abandoned;
}

static bool is_stepping(const Lane *lane)
{
    return lane->is_on_worker || lane->state == LANE_INLINE;
}

bool lane_may_continue(void *context)
{
    Lane *lane = context;
    if (!lane->is_on_worker) {
        const Environment *whole = lane->lanes->base.environment;
        if (!whole->may_continue(whole->context)) {
            return false;
        }
        if (lane->call_count == CALLS_BEFORE_OFFERS && is_stepping(lane)) {
            offer_waiting_lanes(lane->lanes);
        }
    }
    return ++lane->call_count < CALLS_BETWEEN_MEETINGS || !is_stepping(lane) ||
           stop_for_meeting(lane);
}

static bool go_on_when_there_is_room(Lane *lane)
{
    return has_room(lane) || !is_stepping(lane) || stop_for_meeting(lane);
}

bool lane_queue_output(void *context, const Batch *batch)
{
    Lane *lane = context;
    return row_queue_push(&lane->output, batch) && go_on_when_there_is_room(lane);
}

bool lane_queue_failure(void *context, const Error *failure, Time time)
{
    Lane *lane = context;
    if (!memory_reserve(&lane->memory, &lane->failures, &lane->failure_capacity,
                        lane->failure_count + 1, sizeof *lane->failures)) {
        return false;
    }
    LaneFailure *queued = &lane->failures[lane->failure_count++];
    queued->time = time;
    memcpy(queued->code, failure->code, sizeof queued->code);
    memcpy(queued->message, failure->message, strlen(failure->message) + 1);
    return go_on_when_there_is_room(lane);
}

static bool is_small_step(const Lanes *lanes)
{
    const Graph *graph = &lanes->lanes[0].graph;
    size_t row_count = 0;
    for (size_t i = graph->first_node; lanes->feeds != NULL && i < graph->blueprint.count; i++) {
        size_t input = graph->blueprint.nodes[i].input;
        row_count += input == NO_INPUT ? 0 : lanes->feeds[input].count;
    }
    return row_count * SMALL_STEP_DIVISOR < graph->environment->batch_rows;
}

static void run_unless_taken(Lane *lane)
{
    if (lane->state == LANE_WAITING ||
        (lane->state == LANE_OFFERED && seat_take_back(seat_of(lane)))) {
        lane->state = LANE_INLINE;
        run_lane(lane);
        lane->state = LANE_FINISHED;
    }
}

static bool pass_failure_on(const Lanes *lanes)
{
    Error *error = lanes->base.environment->error;
    for (size_t i = 0; i < lanes->count && !error_is_set(error); i++) {
        *error = lanes->lanes[i].error;
    }
    return false;
}

bool lanes_step(Operator *self, const Batch *feeds, Step step)
{
    Lanes *lanes = (Lanes *)self;
    lanes->feeds = feeds;
    lanes->step = step;
    for (size_t i = 0; i < lanes->count; i++) {
        lane_refresh(&lanes->lanes[i]);
        lanes->lanes[i].state = LANE_WAITING;
    }
    if (!is_small_step(lanes)) {
        offer_waiting_lanes(lanes);
    }
    for (size_t i = 0; i < lanes->count && !lanes->is_abandoned; i++) {
        run_unless_taken(&lanes->lanes[i]);
    }
    while (hold_meeting(lanes) > 0) {
    }
    if (lanes->has_crew) {
        lanes->has_crew = false;
        self->environment->crew->is_taken = false;
    }
    return !lanes->is_abandoned || pass_failure_on(lanes);
}

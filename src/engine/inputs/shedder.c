#include "engine/inputs/shedder.h"

#include "base/hash.h"
#include "engine/inputs/shed_pace.h"

enum {
    MOST_QUEUE_BYTES = 64 << 20,
    LEAST_QUEUE_BYTES = 4 << 20,
    QUEUES_PER_MEMORY_LIMIT = 4,

    /* Several times a step's bytes must fit into a pipe while it runs, and then into the queue. */
    STEPS_PER_QUEUE = 512,

    /*
     * Reading and sampling may take this many times as long as all else. So a flood cannot stop the
     * queries, and nothing is shed for a query that costs too little for that to help.
     */
    READING_SHARE = 3,
};

struct Shedder {
    Source source;
    SourceClass class;
    Source *inner;
    Input *input;
    ShedQueue queue;
    ShedPace pace;
    ShedTally tally;

    int64_t wall_ns;
    int64_t now_ns; /* moves with the wall clock, but only forward */
    Turn turn;      /* that is under way */
    int64_t turn_start_ns;
    int64_t step_ns; /* of the latest read and its step, if rows were left waiting; else 0 */
    int64_t reading_credit_ns;
    int64_t charged_ns; /* the time up to which that is reckoned */

    /* The end or a failure of the inner source comes after the rows that wait. */
    bool is_spent;
    bool has_failed;
    Error failure;

    Arrival gap; /* of the inner source, if that is its kind. It overtakes the rows that wait */
    bool is_behind;
};

static int64_t read_clock(Shedder *self)
{
    WallClock clock = self->input->engine->sequencer.wall_clock;
    int64_t wall_ns = clock.now_ns(clock.context);
    self->now_ns += self->wall_ns == 0 ? 0 : time_max(wall_ns - self->wall_ns, 0);
    self->wall_ns = wall_ns;
    return self->now_ns;
}

static size_t queue_limit_bytes(const Shedder *self)
{
    size_t bytes = self->input->engine->settings.memory_bytes / QUEUES_PER_MEMORY_LIMIT;
    bytes = bytes < MOST_QUEUE_BYTES ? bytes : MOST_QUEUE_BYTES;
    return bytes > LEAST_QUEUE_BYTES ? bytes : LEAST_QUEUE_BYTES;
}

static bool infer(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error)
{
    Source *inner = ((Shedder *)source)->inner;
    bool is_done = inner->class->infer(inner, request, arena, fields, count, error);
    source->descriptor = inner->descriptor;
    for (size_t i = 0; is_done && i < *count; i++) {
        is_done = overload_check_column((*fields)[i].name, (Place){0}, error);
    }
    return is_done;
}

/* ALTER may have added a column since the options were checked. */
static bool start(Source *source, const Field *fields, size_t count, Error *error)
{
    Shedder *self = (Shedder *)source;
    for (size_t i = 0; i < count; i++) {
        if (!overload_check_column(fields[i].name, (Place){0}, error)) {
            return false;
        }
    }
    bool is_started = shed_queue_start(&self->queue, fields, count) &&
                      self->inner->class->start(self->inner, fields, count, error);
    source->descriptor = self->inner->descriptor;
    return is_started;
}

void shedder_end_step(Shedder *shedder)
{
    bool is_behind = !shed_queue_is_empty(&shedder->queue);
    shedder->step_ns = is_behind ? read_clock(shedder) - shedder->turn_start_ns : 0;
}

static double greed_of(const Shedder *self)
{
    int64_t total_ns = 0;
    int64_t count = 0;
    for (const Input *input = self->input->engine->plain_inputs; input != NULL;
         input = input->next_plain) {
        if (input->shedder != NULL && input->shedder->step_ns > 0 && input_is_being_read(input)) {
            total_ns += input->shedder->step_ns;
            count++;
        }
    }
    return count == 0 ? 0 : (double)(self->step_ns * count) / (double)total_ns;
}

static void begin_turn(Shedder *self)
{
    int64_t now_ns = read_clock(self);
    self->turn.length_ns = now_ns - self->turn_start_ns;
    self->turn.greed = greed_of(self);
    shed_pace_add_turn(&self->pace, self->turn);
    self->turn_start_ns = now_ns;

    /* A debt is carried over, since one read may parse the rows of many turns. */
    int64_t earned_ns = time_min(now_ns - self->charged_ns, shed_pace_turn_ns(&self->pace));
    self->reading_credit_ns = time_min(self->reading_credit_ns, 0) + READING_SHARE * earned_ns;
    self->charged_ns = now_ns;
}

/* The debt is limited, lest a stall in the middle of a read stop the reading for long. */
static void charge_reading(Shedder *self)
{
    int64_t spent_ns = read_clock(self) - self->charged_ns;
    self->reading_credit_ns =
        time_max(self->reading_credit_ns - spent_ns, -shed_pace_turn_ns(&self->pace));
    self->charged_ns = self->now_ns;
}

static bool wants_more(const Shedder *self)
{
    const ShedQueue *queue = &self->queue;
    if (self->is_spent || shed_queue_is_empty(queue)) {
        return !self->is_spent;
    }
    return self->reading_credit_ns >= 0 && !shed_queue_has_spared_rows(queue) &&
           shed_queue_bytes(queue) < queue_limit_bytes(self);
}

/* Sets `*is_dry` if the inner source has nothing more for now. */
static bool drain(Shedder *self, size_t max_rows, bool *is_dry)
{
    Source *inner = self->inner;
    while (!*is_dry && wants_more(self)) {
        Arrival arrival = {0};
        self->has_failed = !inner->class->read(inner, max_rows, &arrival, &self->failure);
        self->source.descriptor = inner->descriptor;
        self->is_spent = self->has_failed || arrival.kind == ARRIVAL_END;
        *is_dry = self->is_spent || arrival.kind == ARRIVAL_NOTHING || arrival.kind == ARRIVAL_GAP;
        self->gap = arrival;
        self->is_behind = arrival.is_behind;
        if (!*is_dry && arrival.kind != ARRIVAL_CHANGES &&
            !shed_queue_push(&self->queue, inner, &arrival, self->now_ns)) {
            return false;
        }
        charge_reading(self);
    }
    return true;
}

/*
 * In the last quarter of its memory, each step also passes half of the rows that are too many. The
 * queue then settles where a step passes as many as a turn brings, so the share stays even.
 */
static double share_for_memory(const Shedder *self, size_t step_rows)
{
    double bytes = (double)shed_queue_bytes(&self->queue);
    double excess_bytes = bytes - 0.75 * (double)queue_limit_bytes(self);
    double rows =
        excess_bytes <= 0 ? 0 : (double)shed_queue_count(&self->queue) * excess_bytes / bytes / 2;
    return rows > (double)step_rows ? (double)step_rows / rows : 1;
}

static bool take(Shedder *self, size_t max_rows, Arrival *arrival)
{
    size_t step_rows = self->pace.step_rows < max_rows ? self->pace.step_rows : max_rows;
    double for_time = shed_pace_share(&self->pace, &self->queue, self->now_ns);
    double for_memory = share_for_memory(self, self->turn.rows > 0 ? self->turn.rows : step_rows);
    Sampling sampling = {for_time < for_memory ? for_time : for_memory, step_rows,
                         queue_limit_bytes(self) / STEPS_PER_QUEUE};
    size_t shed_count;
    if (!shed_queue_take(&self->queue, sampling, arrival, &shed_count)) {
        return false;
    }
    InputCounters *counters = &self->input->counters;
    if (counters->shed_rows == self->tally.reported_shed_rows) {
        self->tally.reported_offered_rows = counters->offered_rows;
    }
    counters->shed_rows += (int64_t)shed_count;
    counters->offered_rows += (int64_t)(shed_count + arrival->count);
    self->turn.rows = arrival->kind == ARRIVAL_MALFORMED ? 1 : arrival->count;
    self->turn.is_full = arrival->count == self->pace.step_rows;
    return true;
}

static bool read_sample(Source *source, size_t max_rows, Arrival *arrival, Error *error)
{
    Shedder *self = (Shedder *)source;
    begin_turn(self);
    bool is_dry = false;
    do {
        if (!drain(self, max_rows, &is_dry)) {
            return false;
        }
        if (self->gap.kind == ARRIVAL_GAP) {
            *arrival = self->gap;
            self->gap = (Arrival){0};
            return true;
        }
        if (!take(self, max_rows, arrival)) {
            return false;
        }
        arrival->is_behind = self->is_behind;
    } while (arrival->kind == ARRIVAL_NOTHING && !is_dry && !self->is_spent);
    charge_reading(self);

    if (arrival->kind != ARRIVAL_NOTHING || !self->is_spent) {
        return true;
    }
    if (self->has_failed) {
        *error = self->failure;
    }
    arrival->kind = ARRIVAL_END;
    return !self->has_failed;
}

static Record record(Source *source, size_t row)
{
    return shed_queue_record(&((Shedder *)source)->queue, row);
}

/* A pipe has no position. That of a socket says only how its lines are written. */
static bool tell(Source *source, size_t rows_taken, Buffer *position, Error *error)
{
    Source *inner = ((Shedder *)source)->inner;
    return source_is_fleeting(inner) || inner->class->tell(inner, rows_taken, position, error);
}

static bool reach(Source *source, Error *error)
{
    Source *inner = ((Shedder *)source)->inner;
    return inner->class->reach(inner, error);
}

static void report(Source *source, RemoteStatus *status)
{
    Source *inner = ((Shedder *)source)->inner;
    inner->class->report(inner, status);
}

static bool seek(Source *source, const char *position, size_t length, Error *error)
{
    Source *inner = ((Shedder *)source)->inner;
    return inner->class->seek(inner, position, length, error);
}

static void close_source(Source *source)
{
    Shedder *self = (Shedder *)source;
    self->input->shedder = NULL;
    self->inner->class->close(self->inner);
    shed_queue_release(&self->queue);
    memory_free(self);
}

static const SourceClass SHEDDER_CLASS = {
    .infer = infer,
    .start = start,
    .read = read_sample,
    .record = record,
    .tell = tell,
    .seek = seek,
    .close = close_source,
};

bool shedder_install(Input *input, int64_t max_delay_ns)
{
    weir *engine = input->engine;
    Shedder *self = memory_allocate_zeroed(&engine->memory, 1, sizeof *self);
    if (self == NULL) {
        return false;
    }
    self->source = *input->source;
    self->class = SHEDDER_CLASS;
    if (source_is_remote(input->source)) {
        self->class.reach = reach;
        self->class.report = report;
    }
    self->source.class = &self->class;
    self->inner = input->source;
    self->input = input;
    self->tally.max_delay_ns = max_delay_ns;
    shed_queue_init(&self->queue, &engine->memory, hash_word(engine->hash_seed, input->id));
    shed_pace_init(&self->pace, max_delay_ns);
    input->source = &self->source;
    input->shedder = self;
    return true;
}

ShedTally *shedder_tally(Shedder *shedder)
{
    return &shedder->tally;
}

#include "engine/inputs/shed_pace.h"

enum {
    TURNS_PER_DELAY = 16,
    SPANS_PER_DELAY = 32,
    LEAST_SPANS = 3, /* so that one stall is not taken for the engine's speed */
    MEAN_SPANS = 16,
    DEADLINES = 16,
    FASTEST_GROWTH = 4,
};

/* Shares of `max_delay`. What is left over covers a turn, and a rate that was judged too well. */
#define AIMED_DELAY 0.75
#define LAST_DELAY 0.875

/* Sources share a turn, so without a limit one could fill it and starve the others. */
#define MOST_GREED 1.125

void shed_pace_init(ShedPace *pace, int64_t max_delay_ns)
{
    *pace = (ShedPace){.max_delay_ns = max_delay_ns, .step_rows = 1};
}

int64_t shed_pace_turn_ns(const ShedPace *pace)
{
    return pace->max_delay_ns / TURNS_PER_DELAY;
}

/* Two turns of different sizes give a line, and the fixed time is where that has no rows. */
static void estimate_fixed_time(ShedPace *pace, Turn turn)
{
    Turn small = turn.rows < pace->previous.rows ? turn : pace->previous;
    Turn large = turn.rows < pace->previous.rows ? pace->previous : turn;
    if (small.rows > 0 && 2 * large.rows >= 3 * small.rows) {
        double row_ns =
            (double)(large.length_ns - small.length_ns) / (double)(large.rows - small.rows);
        int64_t fixed_ns = small.length_ns - (int64_t)(row_ns * (double)small.rows);
        pace->fixed_ns = time_max(0, time_min(fixed_ns, pace->previous.length_ns));
    }
    pace->fixed_ns = time_min(pace->fixed_ns, turn.length_ns);
}

/*
 * Turns must be short, for nothing is read during a step. But where most of a turn is fixed, as
 * with a slow disk, smaller steps would only lower the rate, and rows would be shed that there is
 * time for.
 */
static size_t fitting_step(const ShedPace *pace, Turn turn)
{
    int64_t aim_ns = shed_pace_turn_ns(pace);
    int64_t allowed_ns = time_max(aim_ns - pace->fixed_ns, pace->fixed_ns / 4 * 3);
    double growth = (double)allowed_ns / (double)time_max(turn.length_ns - pace->fixed_ns, 1);
    if (turn.greed > MOST_GREED && growth * turn.greed > 1) {
        growth = 1 / turn.greed;
    }
    size_t rows = (size_t)((double)turn.rows * (growth < FASTEST_GROWTH ? growth : FASTEST_GROWTH));

    /* Only a step of another size can show that the time is fixed. */
    size_t least = turn.rows == 1 && pace->previous.rows <= 1 ? 2 : 1;
    return rows > least ? rows : least;
}

/* A mean of rates, not of times, so that a stall counts for one span however long it is. */
static void add_to_rate(ShedPace *pace, Turn turn)
{
    Turn *span = &pace->span;
    span->rows += turn.rows;
    span->length_ns += turn.length_ns;
    if (span->length_ns > pace->max_delay_ns / SPANS_PER_DELAY) {
        double rows_per_ns = (double)span->rows / (double)span->length_ns;
        pace->span_count += pace->span_count < MEAN_SPANS;
        pace->rows_per_ns += (rows_per_ns - pace->rows_per_ns) / (double)pace->span_count;
        *span = (Turn){0};
    }
}

void shed_pace_add_turn(ShedPace *pace, Turn turn)
{
    if (turn.rows == 0) {
        pace->span = (Turn){0};
        pace->span_count = 0;
        return;
    }
    estimate_fixed_time(pace, turn);
    size_t rows = fitting_step(pace, turn);
    pace->previous = turn;
    if (turn.is_full || rows < turn.rows) {
        pace->step_rows = rows;
    }

    /* The first steps are too small to show what the engine can do. */
    bool is_speeding_up = pace->span_count == 0 && turn.is_full && rows >= 2 * turn.rows &&
                          turn.length_ns < pace->max_delay_ns / 2;
    if (!is_speeding_up) {
        add_to_rate(pace, turn);
    }
}

static double share_within(const ShedPace *pace, double time_ns, size_t rows)
{
    double capacity = pace->rows_per_ns * time_ns;
    return capacity < (double)rows ? capacity / (double)rows : 1;
}

/*
 * The length of the queue says nothing of its age, so the share must also let the rows that are due
 * within each part of the delay pass in that time. Those that are overdue count as due in the
 * first.
 */
double shed_pace_share(const ShedPace *pace, const ShedQueue *queue, int64_t now_ns)
{
    if (pace->span_count < LEAST_SPANS) {
        return 1;
    }
    double delay_ns = (double)pace->max_delay_ns;
    double last_ns = delay_ns * LAST_DELAY;
    double share = share_within(pace, delay_ns * AIMED_DELAY, shed_queue_count(queue));
    for (int part = 1; part < DEADLINES; part++) {
        double left_ns = last_ns * part / DEADLINES;
        size_t due = shed_queue_count_before(queue, now_ns - (int64_t)(last_ns - left_ns));
        double due_share = share_within(pace, left_ns, due);
        share = due_share < share ? due_share : share;
    }
    return share;
}

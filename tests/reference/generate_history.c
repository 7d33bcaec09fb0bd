/* What arrives on the inputs: few keys, ties, gaps, NULLs and rows out of order. */
#include "generate.h"
#include "random.h"

/* The long ones differ only after their twelfth byte. */
static const char *const TEXTS[] = {
    "a", "a rather long key, one", "b", "a rather long key, two", "", "twelve bytes", "b\"c",
};

static const int64_t MARCH_2024_SECONDS = 1709287200;

static struct {
    size_t first_text;
    size_t text_count;
    int null_percent;
} palette;

/* What the generator remembers about an input. */
typedef struct Producer {
    const Input *input;
    int disorder_percent;
    Bag inserted;
    int revision_percent;
    int silence_percent;
    int64_t last_heartbeat;
} Producer;

const char *make_text(void)
{
    return TEXTS[(palette.first_text + random_index(palette.text_count)) % LENGTH(TEXTS)];
}

static Cell make_cell(const Input *input, size_t column)
{
    if (column >= input->key_width && chance(palette.null_percent)) {
        return (Cell){.is_null = true};
    }
    switch (input->columns.items[column].type) {
    case TYPE_TEXT:
        return (Cell){.text = make_text()};
    case TYPE_DOUBLE:
        return (Cell){.number = random_between(-4, 12) / 4.0};
    default:
        /* The first integer serves as a key. */
        return (Cell){.number = column == 1 ? random_between(0, 3) : random_between(-3, 9)};
    }
}

const Row *make_row(const Input *input, int64_t time)
{
    Row row = {.width = input->columns.count};
    for (size_t column = 0; column < row.width; column++) {
        row.cells[column] = make_cell(input, column);
    }
    if (input->timing == TIMED_BY_LAST_COLUMN || input->timing == TIMED_BY_SYSTEM) {
        row.cells[row.width - 1] = (Cell){.number = (double)time};
    }
    if (input->stop_column > 0) {
        Cell stop = {.number = (double)(time + random_between(-1, 6))};
        row.cells[input->stop_column] = chance(30) ? (Cell){.is_null = true} : stop;
    }
    return copy_of_row(&row);
}

/* An earlier row again, with at most one value changed besides its time. */
static const Row *make_revision(const Producer *producer, const Row *fresh)
{
    Row *row = copy_of_row(producer->inserted.rows[random_index(producer->inserted.count)]);
    size_t column = random_index(row->width);
    row->cells[column] = fresh->cells[column];
    if (producer->input->timing == TIMED_BY_LAST_COLUMN) {
        row->cells[row->width - 1] = fresh->cells[row->width - 1];
    }
    return row;
}

static const Row *only_key(const Input *input, const Row *row)
{
    Row *key = copy_of_row(row);
    for (size_t column = input->key_width; column < row->width; column++) {
        key->cells[column] = (Cell){.is_null = true};
    }
    return key;
}

static int make_count(const Input *input)
{
    bool can_repeat = input->changelog == CHANGELOG_DIFF && input->key_width == 0;
    return can_repeat && chance(25) ? random_between(2, 3) : 1;
}

static Event make_insertion(Producer *producer, int64_t time)
{
    static const char *const ops[] = {"+", "+", "+I", "+U"};
    const Input *input = producer->input;

    Event event = {.input = input, .time = time, .row = make_row(input, time)};
    if (producer->revision_percent > 0 && producer->inserted.count > 0 &&
        chance(producer->revision_percent)) {
        event.row = make_revision(producer, event.row);
    }
    event.diff = make_count(input);
    event.op = input->key_width > 0 && chance(30) ? "=" : ONE_OF(ops);
    event.shares_statement = chance(50);
    add_to_bag(&producer->inserted, event.row);
    return event;
}

/* The row may have been late, replaced or removed since, so some of these miss. */
static Event make_removal(Producer *producer, int64_t time)
{
    static const char *const ops[] = {"-", "-", "-D", "-U"};
    const Input *input = producer->input;
    const Row *row = producer->inserted.rows[random_index(producer->inserted.count)];
    if (chance(90)) {
        remove_from_bag(&producer->inserted, row, row->width);
    }

    Event event = {.input = input, .time = time, .row = row};
    event.diff = -make_count(input);
    event.op = ONE_OF(ops);
    if (input->changelog == CHANGELOG_OP && input->key_width > 0 && chance(50)) {
        event.row = only_key(input, row);
    }
    return event;
}

/* It never lies behind the watermark, where its effect on the first instant would be unclear. */
static Event make_heartbeat(Producer *producer, int64_t now)
{
    int64_t time = chance(50) ? now - producer->input->lateness : now;
    if (time > producer->last_heartbeat) {
        producer->last_heartbeat = time;
    }
    return (Event){.input = producer->input, .time = producer->last_heartbeat};
}

static Event make_event(const Scenario *scenario, Producer *producer, int64_t now)
{
    const Input *input = producer->input;
    bool takes_heartbeats = input->timing != TIMED_BY_SEQUENCE && has_event_time(input);
    if (input->feed == FEED_STATEMENTS && takes_heartbeats && chance(12)) {
        return make_heartbeat(producer, now);
    }
    int64_t time = now;
    if (chance(producer->disorder_percent)) {
        time -= random_between(1, 4) * scenario->step;
    }
    bool may_remove = input->changelog != CHANGELOG_NONE || input->timing == TIMED_BY_STATEMENT;
    if (may_remove && producer->inserted.count > 0 && chance(35)) {
        return make_removal(producer, time);
    }
    return make_insertion(producer, time);
}

static Producer make_producer(const Input *input)
{
    Producer producer = {.input = input, .last_heartbeat = INT64_MIN};
    if (input->disorder != DISORDER_NONE || input->is_ordered_per_group) {
        producer.disorder_percent = 35;
    } else if (chance(25)) {
        producer.disorder_percent = 15;
    }
    return producer;
}

static int64_t make_origin(const Scenario *scenario)
{
    int64_t steps = random_between(-6, 4);
    return (scenario->has_timestamps ? MARCH_2024_SECONDS + steps : steps) * scenario->step;
}

/* Modes show most on a table that is filled at first, and then changes seldom or little. */
static void open_table(Scenario *scenario, Producer *producer, int64_t origin)
{
    static const int silence_percents[] = {0, 0, 50, 80, 95};
    producer->silence_percent = ONE_OF(silence_percents);
    int64_t time = chance(60) ? origin : origin - random_between(1, 4);
    for (int left = chance(85) ? random_between(2, 5) : 0; left > 0; left--) {
        scenario->events[scenario->event_count++] = make_insertion(producer, time);
    }
    producer->revision_percent = chance(50) ? 35 : 80;
}

static void add_events(Scenario *scenario)
{
    Producer producers[MAX_INPUTS];
    for (size_t id = 0; id < scenario->input_count; id++) {
        producers[id] = make_producer(scenario->inputs[id]);
    }

    bool is_dense = chance(15);
    int events_per_input = is_dense ? random_between(16, 30) : random_between(3, 12);
    int advance_percent = (is_dense ? 40 : 70) / (int)scenario->input_count;
    int64_t now = make_origin(scenario);
    for (size_t id = 0; scenario->family == FAMILY_MODELS && id < scenario->input_count; id++) {
        if (scenario->inputs[id]->is_table) {
            open_table(scenario, &producers[id], now);
        }
    }

    size_t total = scenario->event_count + (size_t)events_per_input * scenario->input_count;
    while (scenario->event_count < total && scenario->event_count < MAX_EVENTS) {
        Producer *producer = &producers[random_index(scenario->input_count)];
        if (producer->silence_percent > 0 && chance(producer->silence_percent)) {
            continue;
        }
        scenario->events[scenario->event_count++] = make_event(scenario, producer, now);
        if (chance(advance_percent)) {
            now += (chance(20) ? random_between(2, 7) : 1) * scenario->step;
        }
    }

    scenario->has_until = chance(25);
    scenario->until = now + random_between(0, 9) * scenario->step;
}

Scenario *start_scenario(Family family)
{
    static const int null_percents[] = {0, 10, 10, 30};
    palette.first_text = random_index(LENGTH(TEXTS));
    palette.text_count = 2 + random_index(3);
    palette.null_percent = ONE_OF(null_percents);

    Scenario *scenario = allocate_scratch(sizeof(Scenario));
    scenario->family = family;
    return scenario;
}

Scenario *make_tables(void)
{
    Scenario *scenario = start_scenario(FAMILY_VIEWS);
    scenario->step = 1;
    add_tables(scenario);
    return scenario;
}

Scenario *make_history(Family family)
{
    Scenario *scenario = start_scenario(family);
    scenario->has_timestamps = family == FAMILY_CQL && chance(20);
    scenario->step = scenario->has_timestamps ? MICROSECONDS_PER_SECOND : 1;
    scenario->subscribes = chance(30);
    add_inputs(scenario);
    add_events(scenario);
    return scenario;
}

/* Inputs: their columns, their time, and how they are fed. */
#include "generate.h"
#include "random.h"

static void choose_timing(const Scenario *scenario, Input *input)
{
    if (chance(input->is_table ? 70 : 15)) {
        input->timing = TIMED_BY_HIDDEN_COLUMN;
    } else if (!input->is_table && !scenario->has_timestamps && chance(6)) {
        input->timing = TIMED_BY_SEQUENCE;
    } else {
        Type type = scenario->has_timestamps ? TYPE_TIMESTAMP : TYPE_INTEGER;
        input->timing = TIMED_BY_LAST_COLUMN;
        input->columns.items[input->columns.count++] = (Column){"t", type};
    }
}

static void choose_disorder(const Scenario *scenario, Input *input)
{
    static const Disorder disorders[] = {
        DISORDER_NONE,     DISORDER_NONE,  DISORDER_NONE,      DISORDER_LATENESS,
        DISORDER_LATENESS, DISORDER_SLACK, DISORDER_UNBOUNDED,
    };
    if (input->timing == TIMED_BY_SEQUENCE) {
        return;
    }
    input->disorder = ONE_OF(disorders);
    if (input->disorder == DISORDER_LATENESS) {
        input->lateness = random_between(0, 3) * scenario->step;
    }
    if (input->disorder == DISORDER_SLACK) {
        input->slack = random_index(4);
    }
    input->is_ordered_per_group = !input->is_table && chance(20);
}

static void choose_table_form(Input *input)
{
    static const Changelog changelogs[] = {CHANGELOG_NONE, CHANGELOG_OP, CHANGELOG_OP,
                                           CHANGELOG_DIFF, CHANGELOG_DIFF};
    static const size_t key_widths[] = {0, 0, 1, 1, 2};

    /* INSERT neither deletes nor replaces. */
    if (input->feed != FEED_STATEMENTS) {
        input->changelog = ONE_OF(changelogs);
        input->key_width = ONE_OF(key_widths);
    }
}

static Input *start_input(const Scenario *scenario, Feed feed, bool is_table)
{
    Input *input = allocate_scratch(sizeof(Input));
    input->is_table = is_table;
    input->name = text_of("%s%zu", input->is_table ? "r" : "s", scenario->input_count);
    input->feed = feed;
    add_column(&input->columns, TYPE_TEXT);
    add_column(&input->columns, TYPE_INTEGER);
    if (chance(50)) {
        add_column(&input->columns, TYPE_INTEGER);
    }
    if (chance(60)) {
        add_column(&input->columns, TYPE_DOUBLE);
    }
    return input;
}

void add_input_node(Scenario *scenario, Input *input)
{
    scenario->inputs[scenario->input_count++] = input;

    Node *node = add_node(scenario, NODE_INPUT);
    node->name = input->name;
    node->input = input;
    node->columns = input->columns;
    node->is_stream = !input->is_table;
    node->is_in_arrival_order = node->is_stream;
}

static void add_input(Scenario *scenario, Feed feed)
{
    bool is_table =
        scenario->family == FAMILY_VIEWS ? chance(60) : scenario->input_count > 0 && chance(45);
    Input *input = start_input(scenario, feed, is_table);
    choose_timing(scenario, input);
    choose_disorder(scenario, input);
    if (input->is_table) {
        choose_table_form(input);
    }
    add_input_node(scenario, input);
}

static void choose_intervals(Input *input)
{
    static const size_t key_widths[] = {0, 1, 1, 1, 2};
    input->has_intervals = true;
    input->interval_key_width = ONE_OF(key_widths);
    if (chance(65)) {
        input->stop_column = input->columns.count;
        input->columns.items[input->columns.count++] = (Column){"stop", TYPE_INTEGER};
    }
}

/* The first is a plain stream, and the second a table. */
static void add_model_input(Scenario *scenario, Feed feed)
{
    size_t id = scenario->input_count;
    Input *input = start_input(scenario, feed, id == 1 || (id > 1 && chance(20)));
    if (id > 1 && !input->is_table && chance(50)) {
        choose_intervals(input);
    }
    if (input->is_table && chance(20)) {
        input->timing = TIMED_BY_LOADING;
    } else {
        choose_timing(scenario, input);
        choose_disorder(scenario, input);
    }
    if (input->is_table) {
        choose_table_form(input);
    }
    if (input->is_table && feed != FEED_STATEMENTS && chance(35)) {
        input->key_width = 1;
    }
    add_input_node(scenario, input);
}

/* With one stream, each query has the same clock, and so the same instant for a change. */
static void add_stream_and_live_tables(Scenario *scenario)
{
    Input *stream = start_input(scenario, FEED_STATEMENTS, false);
    stream->columns.items[stream->columns.count++] = (Column){"t", TYPE_INTEGER};
    if (chance(30)) {
        stream->disorder = DISORDER_LATENESS;
        stream->lateness = random_between(1, 3);
    }
    add_input_node(scenario, stream);

    for (int left = random_between(1, 2); left > 0; left--) {
        Input *table = start_input(scenario, FEED_STATEMENTS, true);
        table->timing = TIMED_BY_STATEMENT;
        table->key_width = table->columns.count > 2 && chance(30) ? 2 : 1;
        add_input_node(scenario, table);
    }
}

void add_inputs(Scenario *scenario)
{
    static const Feed files[] = {FEED_CSV, FEED_CSV, FEED_JSON_LINES};
    static const int statement_percents[] = {0, 0, 0, 0, 40, 100};

    bool has_models = scenario->family == FAMILY_MODELS;
    if (has_models && chance(12)) {
        add_stream_and_live_tables(scenario);
        return;
    }

    /* Statements leave instants open, which several of the models must wait for. */
    int statement_percent = has_models && chance(15) ? 100 : ONE_OF(statement_percents);
    int fewest = has_models ? random_between(2, 3) : 1;
    for (int left = random_between(fewest, MAX_INPUTS); left > 0; left--) {
        Feed feed = chance(statement_percent) ? FEED_STATEMENTS : ONE_OF(files);
        if (has_models) {
            add_model_input(scenario, feed);
        } else {
            add_input(scenario, feed);
        }
    }
}

void add_tables(Scenario *scenario)
{
    static const size_t key_widths[] = {0, 0, 1, 2, 2};
    for (int left = random_between(1, 3); left > 0; left--) {
        Input *input = start_input(scenario, FEED_STATEMENTS, true);
        input->timing = TIMED_BY_SYSTEM;
        input->columns.items[input->columns.count++] = (Column){"t", TYPE_INTEGER};
        input->key_width = ONE_OF(key_widths);
        add_input_node(scenario, input);
    }
}

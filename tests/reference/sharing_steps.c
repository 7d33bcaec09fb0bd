/* Random ensembles: inputs, their rows, and the queries that come and go amid those. */
#include <string.h>

#include "sharing.h"
#include "sketch.h"

enum {
    MAX_ROW_STEPS = 220,
    LIVELY_CHANGES = 16,
    ATTEMPTS = 12
};

/* What the generator remembers about a member. */
typedef struct Role {
    const Sketch *sketch; /* NULL if its query is borrowed */
    Loan loan;
    const Scenario *query;
    size_t birth;
    size_t end;
} Role;

typedef struct Director {
    Ensemble *ensemble;
    const Timeline *rows; /* without any member */
    Role roles[MAX_MEMBERS];
    size_t last_change; /* no query is made or replaced after this step */
    int heartbeat_percent;
    bool tries_replacing; /* often, with inputs that lag and keep about a window's rows */
} Director;

/* ---- Inputs ---- */

static Input *add_input(Scenario *inputs, bool is_table, Timing timing)
{
    static const Type types[] = {TYPE_TEXT, TYPE_INTEGER, TYPE_INTEGER, TYPE_DOUBLE};
    Input *input = allocate_scratch(sizeof(Input));
    input->name = text_of("%s%zu", is_table ? "r" : "s", inputs->input_count);
    input->is_table = is_table;
    input->feed = FEED_STATEMENTS;
    input->timing = timing;
    input->key_width = is_table ? 1 + random_index(2) : 0;
    for (size_t index = 0; index < LENGTH(types); index++) {
        add_column(&input->columns, types[index]);
    }
    if (timing == TIMED_BY_LAST_COLUMN) {
        input->columns.items[input->columns.count++] = (Column){"t", TYPE_INTEGER};
    }
    add_input_node(inputs, input);
    return input;
}

static Retention pick_retention(void)
{
    static const Retention retentions[] = {{0},          {0},          {0},          {0},
                                           {.range = 2}, {.range = 5}, {.range = 9}, {.range = 99},
                                           {.rows = 3},  {.rows = 12}};
    return ONE_OF(retentions);
}

static Scenario *make_inputs(const Director *director)
{
    Ensemble *ensemble = director->ensemble;
    Scenario *inputs = start_scenario(FAMILY_SHARING);
    inputs->step = 1;
    Timing timing = ensemble->follows_wall_clock ? TIMED_BY_HIDDEN_COLUMN : TIMED_BY_LAST_COLUMN;
    for (int left = chance(director->tries_replacing ? 25 : 60) ? 1 : 2; left > 0; left--) {
        ensemble->retentions[inputs->input_count] = director->tries_replacing
                                                        ? (Retention){.range = random_between(4, 9)}
                                                        : pick_retention();
        Input *stream = add_input(inputs, false, timing);
        if (!ensemble->follows_wall_clock && chance(15)) {
            stream->disorder = DISORDER_LATENESS;
            stream->lateness = random_between(1, 3);
        }
    }
    if (chance(50)) {
        add_input(inputs, true, timing);
    }
    if (chance(45)) {
        add_input(inputs, true, ensemble->follows_wall_clock ? timing : TIMED_BY_STATEMENT);
    }
    return inputs;
}

/* ---- Rows ---- */

static void insert_step(Ensemble *ensemble, size_t position, Step step)
{
    memmove(&ensemble->steps[position + 1], &ensemble->steps[position],
            (ensemble->step_count++ - position) * sizeof(Step));
    step.luck = (unsigned)random_between(0, 1 << 30);
    ensemble->steps[position] = step;
}

static void append_step(Ensemble *ensemble, Step step)
{
    insert_step(ensemble, ensemble->step_count, step);
}

/* What the generator remembers about an input. */
typedef struct Supply {
    const Input *input;
    int64_t lag; /* behind the others */
    int64_t closed;
    int64_t end;
    bool has_ended;
} Supply;

static void add_row(Ensemble *ensemble, Supply *supply, int64_t now)
{
    const Input *input = supply->input;
    int64_t time = now - supply->lag - random_between(0, (int)input->lateness);
    time = time > supply->closed ? time : supply->closed + 1;
    Event event = {.input = input, .time = time, .row = make_row(input, time), .diff = 1};
    event.shares_statement = chance(70);
    event.diff = input->is_table && chance(25) ? -1 : 1;
    if (!supply->has_ended) {
        append_step(ensemble, (Step){STEP_EVENT, .event = event});
    }
}

static void end_tick(const Director *director, Supply *supplies, int64_t now)
{
    Ensemble *ensemble = director->ensemble;
    if (ensemble->follows_wall_clock) {
        append_step(ensemble, (Step){.kind = STEP_TICK});
        return;
    }
    bool closes_all = chance(director->heartbeat_percent);
    for (size_t id = 0; id < ensemble->inputs->input_count; id++) {
        Supply *supply = &supplies[id];
        Event event = {.input = supply->input, .time = now - supply->lag};
        if (supply->has_ended || !has_event_time(supply->input)) {
            continue;
        }
        if (closes_all || chance(supply->input->is_table ? 15 : 3)) {
            supply->closed = event.time;
            append_step(ensemble, (Step){STEP_EVENT, .event = event});
        }
        if (now >= supply->end) {
            supply->has_ended = true;
            append_step(ensemble, (Step){STEP_END, .event = event});
        }
    }
}

/* A table starts with a few rows. */
static Supply start_supply(const Director *director, const Input *input, int64_t now, int64_t last)
{
    Supply supply = {input, .closed = EARLIEST_TIME};
    supply.lag = chance(director->tries_replacing ? 50 : 15) ? random_between(1, 5) : 0;
    supply.end = chance(25) ? last - random_between(0, 9) : LATEST_TIME;
    for (int left = input->is_table ? random_between(0, 5) : 0; left > 0; left--) {
        add_row(director->ensemble, &supply, now);
    }
    return supply;
}

static void add_rows(Director *director, Scenario *inputs)
{
    Ensemble *ensemble = director->ensemble;
    int64_t now = random_between(-6, 4);
    int64_t last = now + random_between(22, 44);
    Supply supplies[MAX_INPUTS] = {0};
    for (size_t id = 0; id < inputs->input_count; id++) {
        supplies[id] = start_supply(director, inputs->inputs[id], now, last);
    }

    int most_rows = random_between(3, 8);
    for (int silence = 0; now <= last && ensemble->step_count < MAX_ROW_STEPS; now++) {
        silence = silence == 0 && chance(3) ? random_between(2, 9) : silence - (silence > 0);
        for (int left = silence > 0 ? 0 : random_between(0, most_rows); left > 0; left--) {
            Supply *supply = &supplies[random_index(inputs->input_count)];
            add_row(ensemble, supply->input->is_table && chance(50) ? &supplies[0] : supply, now);
        }
        end_tick(director, supplies, now);
    }
    inputs->has_until = !ensemble->follows_wall_clock && chance(15);
    inputs->until = now + random_between(0, 9);
}

/* ---- Members ---- */

/* Keeps the positions that the director remembers true. */
static void insert_member_step(Director *director, size_t position, Step step)
{
    if (director->ensemble->step_count == MAX_STEPS) {
        give_up("an ensemble has too many steps");
    }
    insert_step(director->ensemble, position, step);
    director->last_change += director->last_change >= position;
    for (size_t member = 0; member < director->ensemble->member_count; member++) {
        Role *role = &director->roles[member];
        role->birth += role->birth >= position;
        role->end += role->end >= position;
    }
}

/* Half of them come where all clocks have just moved on together. */
static size_t pick_position(const Director *director, size_t first, size_t last)
{
    const Ensemble *ensemble = director->ensemble;
    size_t position = first + random_index(last - first + 1);
    size_t calm = position;
    while (calm < last && ensemble->steps[calm].kind != STEP_TICK &&
           (ensemble->steps[calm].kind != STEP_EVENT || ensemble->steps[calm].event.row != NULL)) {
        calm++;
    }
    while (calm < last && ensemble->steps[calm].kind <= STEP_TICK &&
           ensemble->steps[calm].event.row == NULL) {
        calm++;
    }
    return calm < last && chance(50) ? calm : position;
}

/* 0 also if its answer is too large to work out, since Weir should not be kept busy with that. */
static size_t count_changes(const Director *director, const Scenario *query)
{
    Stint stint = {query, 0, director->rows->ensemble->step_count + 1};
    Course course = course_of_stint(director->rows, stint, INT64_MAX);
    size_t count = 0;
    for (const Change *change = course.changes; change != NULL; change = change->next) {
        count++;
    }
    return is_unsure_at(&course, latest_of_inputs(director->rows, query, stint.end) - 1) ? 0
                                                                                         : count;
}

static Role role_of_sketch(const Sketch *sketch)
{
    return (Role){sketch, .query = sketch == NULL ? NULL : query_of_sketch(sketch)};
}

/* An answer with next to no changes proves little, and nor would its variations. */
static Role make_original(const Director *director)
{
    const Ensemble *ensemble = director->ensemble;
    bool borrows = !ensemble->follows_wall_clock && chance(22);
    for (size_t fewest = LIVELY_CHANGES;; fewest -= fewest > 1) {
        Role role = {0};
        if (borrows) {
            role.loan = borrow_query(ensemble->inputs);
            role.query = role.loan.query;
        } else {
            role = role_of_sketch(make_sketch(ensemble->inputs, ensemble->follows_wall_clock));
        }
        if (count_changes(director, role.query) >= fewest) {
            return role;
        }
    }
}

static Role vary_role(const Director *director, Role role, bool revises)
{
    if (role.sketch != NULL) {
        return role_of_sketch(revises ? revise_sketch(role.sketch) : vary_sketch(role.sketch));
    }
    const Scenario *query = vary_loan(&role.loan);
    role.query =
        query == role.loan.query || count_changes(director, query) > 0 ? query : role.query;
    return role;
}

/* The generator of `views` does not know of each query whether it is a stream. */
static bool is_of_known_kind(const Role *role)
{
    return role->query->family != FAMILY_VIEWS;
}

static Role make_reader(const Director *director, size_t base)
{
    const Ensemble *ensemble = director->ensemble;
    const Node *view = director->roles[base].query->query;
    Input *input = allocate_scratch(sizeof(Input));
    *input = (Input){ensemble->members[base].name,
                     !view->is_stream,
                     true,
                     view->columns,
                     .feed = FEED_STATEMENTS,
                     .timing = TIMED_BY_HIDDEN_COLUMN};
    Scenario *inputs = allocate_scratch(sizeof(Scenario));
    *inputs = (Scenario){FAMILY_SHARING, .step = 1};
    add_input_node(inputs, input);
    return role_of_sketch(make_sketch(inputs, ensemble->follows_wall_clock));
}

static Role make_role(const Director *director, Member *member)
{
    const Ensemble *ensemble = director->ensemble;
    if (ensemble->member_count == 0 || chance(10)) {
        return make_original(director);
    }
    size_t other = random_index(ensemble->member_count);
    const Member *model = &ensemble->members[other];
    if (model->is_view && !model->is_reader && is_of_known_kind(&director->roles[other]) &&
        chance(15)) {
        member->is_reader = true;
        member->base = other;
        return make_reader(director, other);
    }
    member->is_reader = model->is_reader;
    member->base = model->base;
    return vary_role(director, director->roles[other], false);
}

/* Without a query if none is found that the view's readers could read. */
static Role make_successor(const Director *director, Role role)
{
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        Role next = vary_role(director, role, true);
        bool is_same = strcmp(next.query->query->weir, role.query->query->weir) == 0;
        if (have_same_form(next.query, role.query) && (!is_same || chance(5))) {
            return next;
        }
    }
    return (Role){0};
}

static void add_replacements(Director *director, size_t member)
{
    const Role *own = &director->roles[member];
    Role role = *own;
    size_t first = own->birth + 2;
    for (int left = random_between(1, 3); left > 0; left--) {
        Role next = make_successor(director, role);
        size_t last = own->end < director->last_change ? own->end : director->last_change;
        if (next.query == NULL || first > last) {
            return;
        }
        size_t position = pick_position(director, first, first + (last - first) / (size_t)left);
        Step step = {STEP_REPLACE, .member = member, next.query, next.sketch, chance(25)};
        insert_member_step(director, position, step);
        first = position + 1;
        role = next;
    }
}

static void add_uses(Director *director, size_t member)
{
    const Role *role = &director->roles[member];
    Step step = {STEP_WATCH, .member = member, role->query};
    bool is_watched = chance(90);
    if (is_watched) {
        insert_member_step(director, role->birth + 1, step);
    }
    if (chance(20) && role->birth < director->last_change) {
        size_t last = role->end < director->last_change ? role->end : director->last_change;
        insert_member_step(director, pick_position(director, role->birth + 1, last), step);
    }
    /* With nothing that depends on it, a view whose types change would become another view. */
    if (is_watched && !director->ensemble->members[member].is_reader && is_of_known_kind(role) &&
        chance(director->tries_replacing ? 95 : 45)) {
        add_replacements(director, member);
    }
    step.kind = STEP_READ;
    for (int left = random_between(0, 2); left > 0; left--) {
        insert_member_step(director, pick_position(director, role->birth + 1, role->end), step);
    }
}

/* Most come early, so that they run on for several lengths of a window. */
static void add_member(Director *director)
{
    Ensemble *ensemble = director->ensemble;
    size_t index = ensemble->member_count;
    Member member = {.is_view = ensemble->follows_wall_clock || chance(65)};
    member.name = text_of("%s%zu", member.is_view ? "view" : "query", index);
    Role role = make_role(director, &member);
    if (role.query == NULL) {
        return;
    }
    size_t first = member.is_reader ? director->roles[member.base].birth + 1 : 0;
    size_t end = member.is_reader ? director->roles[member.base].end : ensemble->step_count;
    size_t last = end < director->last_change ? end : director->last_change;
    last = chance(80) ? first + (last - first) / 2 : last;
    role.birth = chance(index == 0 ? 70 : 30) ? first : pick_position(director, first, last);
    role.end = end + 1;
    insert_member_step(director, role.birth,
                       (Step){STEP_CREATE, .member = index, role.query, role.sketch});
    if (chance(30)) {
        size_t earliest = role.birth + 1 + (chance(70) ? (role.end - role.birth - 1) / 3 : 0);
        role.end = pick_position(director, earliest, role.end);
        insert_member_step(director, role.end, (Step){STEP_DROP, .member = index, role.query});
    }
    ensemble->members[ensemble->member_count] = member;
    director->roles[ensemble->member_count++] = role;
    if (member.is_view) {
        add_uses(director, index);
    }
}

Ensemble *make_ensemble(void)
{
    static const int heartbeat_percents[] = {0, 10, 10, 30, 60};
    Ensemble *ensemble = allocate_scratch(sizeof(Ensemble));
    Director director = {ensemble, .heartbeat_percent = ONE_OF(heartbeat_percents)};
    ensemble->follows_wall_clock = chance(15);
    director.tries_replacing = chance(25);
    Scenario *inputs = make_inputs(&director);
    ensemble->inputs = inputs;
    add_rows(&director, inputs);
    Ensemble *rows = allocate_scratch(sizeof(Ensemble));
    *rows = *ensemble;
    director.rows = timeline_of(rows);
    while (director.last_change < ensemble->step_count &&
           ensemble->steps[director.last_change].kind != STEP_END) {
        director.last_change++;
    }
    for (size_t count = (size_t)random_between(2, MAX_MEMBERS); ensemble->member_count < count;) {
        add_member(&director);
    }
    return ensemble;
}

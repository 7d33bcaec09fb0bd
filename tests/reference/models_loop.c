/* Loop windows. In SQLite's text the variable is pass(), and a limited stream is a subquery. */
#include <inttypes.h>
#include <stdlib.h>

#include "models.h"
#include "random.h"

/* How far the ends of a window move for each unit of the variable. */
typedef struct Motion {
    int left;
    int right;
} Motion;

static const char *end_text(End end, const char *variable)
{
    if (end.factor == 0) {
        return text_of("%" PRId64, end.offset);
    }
    if (end.factor == -1) {
        return text_of("%" PRId64 " - %s", end.offset, variable);
    }
    const char *product = end.factor == 1 ? variable : text_of("%d * %s", end.factor, variable);
    if (end.offset == 0) {
        return product;
    }
    return text_of("%s %c %lld", product, end.offset < 0 ? '-' : '+', llabs(end.offset));
}

const char *looped_rows(const Writer *writer, const Node *node)
{
    const Loop *loop = writer->loop;
    for (size_t index = 0; loop != NULL && index < loop->window_count; index++) {
        if (node->input == loop->streams[index]) {
            return text_of("(SELECT * FROM %s WHERE _time BETWEEN %s AND %s)", sqlite_name(node),
                           end_text(loop->lefts[index], "pass()"),
                           end_text(loop->rights[index], "pass()"));
        }
    }
    return NULL;
}

void add_loop_terms(Site *site)
{
    if (site->writer->loop != NULL && chance(60)) {
        add_term(&site->own, (Term){.text = by_dialect("t", "pass()"), .type = TYPE_INTEGER});
    }
    if (site->writer->loop != NULL && chance(10)) {
        add_term(&site->own, (Term){.text = "now()", .type = TYPE_INTEGER});
    }
}

/* In the first pass the right end is near `time`. */
static void add_window(Loop *loop, const Input *stream, int64_t time)
{
    static const Motion motions[] = {
        {1, 1}, {1, 1}, {1, 1}, {1, 1}, {1, 1}, {0, 1},   {0, 1},  {0, 1},
        {0, 0}, {1, 0}, {2, 1}, {1, 2}, {2, 2}, {-1, -1}, {-1, 1}, {1, -1},
    };
    Motion motion = ONE_OF(motions);
    int64_t right = time + random_between(-1, 2);
    int64_t left = right - random_between(-1, motion.left > motion.right ? 9 : 5);
    loop->streams[loop->window_count] = stream;
    loop->lefts[loop->window_count] = (End){motion.left, left - motion.left * loop->first};
    loop->rights[loop->window_count++] = (End){motion.right, right - motion.right * loop->first};
}

static void choose_condition(Loop *loop)
{
    bool advances = false;
    for (size_t index = 0; index < loop->window_count; index++) {
        advances = advances || loop->rights[index].factor * loop->step > 0;
    }
    if (advances && chance(45)) {
        return;
    }
    loop->bound = loop->first + loop->step * random_between(0, 9);
    if (chance(10)) {
        loop->comparison = "<>";
    } else if (chance(5)) {
        loop->comparison = "=";
        loop->bound = loop->first;
    } else {
        static const char *const comparisons[2][2] = {{"<", "<="}, {">", ">="}};
        loop->comparison = ONE_OF(comparisons[loop->step < 0]);
        loop->bound += random_between(-1, 1);
    }
}

/* A loop that walks back starts late in the history, and any other early. */
static int64_t pick_start(const Scenario *scenario, bool walks_back)
{
    size_t position = random_index(scenario->event_count / 2);
    return scenario->events[walks_back ? scenario->event_count - 1 - position : position].time;
}

static const Loop *make_passes(const Scenario *scenario)
{
    static const int steps[] = {1, 1, 1, 1, 2, 2, 3, 5, -1, -2, -3};
    Loop *loop = allocate_scratch(sizeof(Loop));
    loop->step = ONE_OF(steps);
    int64_t time = pick_start(scenario, loop->step < 0);
    loop->first = chance(70) ? time : random_between(-3, 3);

    add_window(loop, pick_input(scenario, is_plain_stream)->input, time);
    for (size_t id = 0; id < scenario->input_count && loop->window_count < MAX_LOOPED; id++) {
        const Input *other = scenario->inputs[id];
        if (is_plain_stream(other) && other != loop->streams[0] && chance(60)) {
            add_window(loop, other, time);
        }
    }
    choose_condition(loop);
    return loop;
}

static const char *loop_text(const Loop *loop)
{
    const char *condition =
        loop->comparison == NULL ? "" : text_of("t %s %" PRId64, loop->comparison, loop->bound);
    const char *step = text_of("t %c= %lld", loop->step < 0 ? '-' : '+', llabs(loop->step));
    if (loop->step == 1 && chance(75)) {
        step = "t++";
    }
    const char *windows = "";
    for (size_t index = 0; index < loop->window_count; index++) {
        windows = text_of("%s WindowIs(%s, %s, %s);", windows, loop->streams[index]->name,
                          end_text(loop->lefts[index], "t"), end_text(loop->rights[index], "t"));
    }
    return text_of("FOR (t = %" PRId64 "; %s; %s) {%s }", loop->first, condition, step, windows);
}

Query make_loop(Wish wish)
{
    static const Groups groups[] = {GROUPS_NONE, GROUPS_NONE, GROUPS_TOTAL, GROUPS_BY_KEYS};
    Writer *writer = wish.writer;
    const Loop *loop = make_passes(writer->scenario);
    Form form = with_chance_clauses((Form){.model = MODEL_LOOPED, .groups = ONE_OF(groups)});
    form.lists_subquery = may_nest(writer, 10);

    writer->loop = loop;
    Node *node = node_of(writer, make_view_select(wish, form));
    writer->loop = NULL;

    node->kind = NODE_LOOP;
    node->loop = loop;
    node->is_stream = true;
    node->weir = text_of("%s %s", node->weir, loop_text(loop));
    return query_of(node);
}

/* Bracket windows. */
#include "generate.h"
#include "random.h"
#include "script.h"

static const char *make_range(const Scenario *scenario, Window *window)
{
    window->has_range = true;
    window->range = (chance(5) ? 0 : random_between(1, 7)) * scenario->step;
    window->is_inclusive = chance(25);
    return text_of("RANGE %s%s", duration_text(scenario, window->range),
                   window->is_inclusive ? " INCLUSIVE" : "");
}

static const char *make_sliding_range(const Scenario *scenario, Window *window)
{
    const char *range = make_range(scenario, window);
    window->period = random_between(1, 5) * scenario->step;
    return text_of("%s SLIDE %s", range, duration_text(scenario, window->period));
}

static const char *make_rows(Window *window)
{
    window->rows = 1 + random_index(4);
    if (chance(70)) {
        window->row_slide = 1;
        return text_of("ROWS %zu", window->rows);
    }
    window->row_slide = 1 + random_index(4);
    return text_of("ROWS %zu SLIDE %zu", window->rows, window->row_slide);
}

static const char *make_partition(const Scenario *scenario, const Columns *columns, Window *window)
{
    const char *names = "";
    for (int left = chance(75) ? 1 : 2; left > 0; left--) {
        size_t column = chance(50) ? 0 : random_index(columns->count);
        if (!window->partitions_by[column]) {
            window->partitions_by[column] = true;
            names = joined(names, ", ", columns->items[column].name);
        }
    }
    const char *text = text_of("PARTITION BY %s %s", names, make_rows(window));
    if (chance(65)) {
        return text;
    }
    window->has_range = true;
    window->range = random_between(1, 6) * scenario->step;
    return text_of("%s RANGE %s", text, duration_text(scenario, window->range));
}

static const char *make_bounds(const Scenario *scenario, Node *node, WindowChoice choice)
{
    switch (choice) {
    case WINDOW_NOW:
        node->window.has_range = true;
        return chance(85) ? "NOW" : "RANGE 0";
    case WINDOW_RANGE:
        return make_range(scenario, &node->window);
    case WINDOW_SLIDE:
        return make_sliding_range(scenario, &node->window);
    case WINDOW_ROWS:
        return make_rows(&node->window);
    default:
        return make_partition(scenario, &node->columns, &node->window);
    }
}

const Node *make_window(Scenario *scenario, const Node *stream, WindowChoice choice,
                        const char **text)
{
    static const WindowChoice choices[] = {
        WINDOW_UNBOUNDED, WINDOW_UNBOUNDED, WINDOW_NOW,       WINDOW_RANGE,
        WINDOW_RANGE,     WINDOW_RANGE,     WINDOW_SLIDE,     WINDOW_ROWS,
        WINDOW_ROWS,      WINDOW_PARTITION, WINDOW_PARTITION,
    };
    static const char *const unbounded[] = {
        "", "", "", "", "[RANGE UNBOUNDED]", "[ROWS UNBOUNDED]"};

    if (choice == WINDOW_ANY) {
        choice = ONE_OF(choices);
    }
    if (choice == WINDOW_UNBOUNDED) {
        *text = ONE_OF(unbounded);
        return stream;
    }

    Node *node = add_node(scenario, NODE_WINDOW);
    node->operand = stream;
    node->columns = stream->columns;
    add_operand(node, stream);
    *text = text_of("[%s]", make_bounds(scenario, node, choice));
    return node;
}

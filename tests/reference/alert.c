#include "alert.h"

enum {
    KEY_WIDTH = 1
};

static bool add_alert(Bag *alerts, const char *what, Bag rows, const Row *key)
{
    if (first_of_each_prefix(rows_with_prefix(rows, key, KEY_WIDTH), key->width).count > 1) {
        return false;
    }
    Row alert = {.cells = {{.text = what}}, .width = key->width + 1};
    for (size_t column = 0; column < key->width; column++) {
        alert.cells[column + 1] = key->cells[column];
    }
    add_to_bag(alerts, copy_of_row(&alert));
    return true;
}

static Bag with_times_of_appearance(Bag result, Bag present, int64_t now)
{
    Bag timed = {0};
    for (size_t index = 0; index < result.count; index++) {
        Row *row = copy_of_row(result.rows[index]);
        Bag earlier = rows_with_prefix(present, row, KEY_WIDTH);
        row->time = earlier.count > 0 ? earlier.rows[0]->time : now;
        add_to_bag(&timed, row);
    }
    return timed;
}

bool find_alerts(const Node *node, Bag result, int64_t now, Bag *present, Bag *alerts)
{
    Bag before = *present;
    *present = with_times_of_appearance(result, before, now);

    Bag keys = first_of_each_prefix(bag_plus(*present, before), KEY_WIDTH);
    for (size_t index = 0; index < keys.count; index++) {
        const Row *key = keys.rows[index];
        int64_t due = key->time + node->alert_delay;
        bool is_present = rows_with_prefix(result, key, KEY_WIDTH).count > 0;
        if (is_present && due == now && !add_alert(alerts, "fired", *present, key)) {
            return false;
        }
        if (!is_present && due < now && !add_alert(alerts, "cleared", before, key)) {
            return false;
        }
    }
    return true;
}

#include "functions.h"

#include <inttypes.h>
#include <string.h>

#include "scratch.h"

typedef void Function(sqlite3_context *context, int count, sqlite3_value **arguments);

Cell cell_of_value(sqlite3_value *value)
{
    switch (sqlite3_value_type(value)) {
    case SQLITE_NULL:
        return (Cell){.is_null = true};
    case SQLITE_TEXT:
        return (Cell){.text = text_of("%s", (const char *)sqlite3_value_text(value))};
    default:
        return (Cell){.number = sqlite3_value_double(value)};
    }
}

static void give_integer(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    (void)arguments;
    const int64_t *value = sqlite3_user_data(context);
    sqlite3_result_int64(context, *value);
}

/* series(first, last, step) is a JSON array. */
static void give_series(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    for (int index = 0; index < count; index++) {
        if (sqlite3_value_type(arguments[index]) == SQLITE_NULL) {
            return;
        }
    }
    int64_t last = sqlite3_value_int64(arguments[1]);
    int64_t step = sqlite3_value_int64(arguments[2]);
    const char *list = "";
    for (int64_t value = sqlite3_value_int64(arguments[0]); (last - value) * step >= 0;
         value += step) {
        list = joined(list, ",", text_of("%" PRId64, value));
    }
    sqlite3_result_text(context, text_of("[%s]", list), -1, SQLITE_STATIC);
}

static bool satisfies(int order, const char *symbol)
{
    if (order == 0) {
        return strchr(symbol, '=') != NULL;
    }
    return strchr(symbol, order < 0 ? '<' : '>') != NULL;
}

/* holds_for_any(value, symbol, collected(column)) is `value symbol ANY (column)`. */
static void give_any(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    (void)count;
    Cell value = cell_of_value(arguments[0]);
    const char *symbol = (const char *)sqlite3_value_text(arguments[1]);
    Bag rows;
    memcpy(&rows, sqlite3_value_blob(arguments[2]), sizeof(Bag));

    bool is_unknown = false;
    for (size_t index = 0; index < rows.count; index++) {
        const Cell *other = &rows.rows[index]->cells[0];
        if (value.is_null || other->is_null) {
            is_unknown = true;
        } else if (satisfies(compare_cells(&value, other), symbol)) {
            sqlite3_result_int(context, 1);
            return;
        }
    }
    if (!is_unknown) {
        sqlite3_result_int(context, 0);
    }
}

static void add_function(sqlite3 *connection, const char *name, int count, Function *function,
                         void *data)
{
    if (sqlite3_create_function(connection, name, count, SQLITE_UTF8, data, function, NULL, NULL) !=
        SQLITE_OK) {
        give_up(text_of("cannot register %s", name));
    }
}

void register_functions(sqlite3 *connection, int64_t *now, int64_t *pass)
{
    add_function(connection, "now", 0, give_integer, now);
    add_function(connection, "pass", 0, give_integer, pass);
    add_function(connection, "series", 3, give_series, NULL);
    add_function(connection, "holds_for_any", 3, give_any, NULL);
}

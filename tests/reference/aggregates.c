/* Aggregates that SQLite lacks. Each keeps its rows, and works its result out from all of them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "functions.h"
#include "scratch.h"

typedef struct Group {
    Bag rows;
    bool has_doubles; /* as its first argument */
} Group;

/* Of rows in which neither y nor x is NULL. The sums are about the means, times the count. */
typedef struct Moments {
    double count;
    double sum_y;
    double sum_x;
    double yy;
    double xx;
    double xy;
} Moments;

typedef struct Aggregate {
    const char *name;
    /* One of these two. There is at least one row, and no first argument is NULL. */
    Cell (*of_rows)(const char *name, Bag rows);
    double (*of_moments)(Moments moments); /* not finite for NULL */
} Aggregate;

/* ---- Booleans and bits ---- */

static Cell fold_bits(const char *name, Bag rows)
{
    int64_t result = (int64_t)rows.rows[0]->cells[0].number;
    for (size_t index = 1; index < rows.count; index++) {
        int64_t bits = (int64_t)rows.rows[index]->cells[0].number;
        if (strstr(name, "_xor") != NULL) {
            result ^= bits;
        } else if (strstr(name, "_or") != NULL) {
            result |= bits;
        } else {
            result &= bits;
        }
    }
    return (Cell){.number = (double)result};
}

/* ---- Ordered aggregates: the second argument says whether the order descends ---- */

static int direction_of(const Row *row)
{
    return row->cells[1].number != 0 ? -1 : 1;
}

static int compare_by_value(const void *left, const void *right)
{
    const Row *left_row = *(const Row *const *)left;
    const Row *right_row = *(const Row *const *)right;
    return direction_of(left_row) * compare_cells(&left_row->cells[0], &right_row->cells[0]);
}

static int compare_by_key_and_tie(const void *left, const void *right)
{
    const Row *left_row = *(const Row *const *)left;
    const Row *right_row = *(const Row *const *)right;
    int order = direction_of(left_row) * compare_cells(&left_row->cells[2], &right_row->cells[2]);
    return order != 0 ? order : compare_cells(&left_row->cells[3], &right_row->cells[3]);
}

/* string_agg(value, descends, key, tie, separator) */
static Cell concatenate(const char *name, Bag rows)
{
    (void)name;
    qsort(rows.rows, rows.count, sizeof(const Row *), compare_by_key_and_tie);
    const char *text = rows.rows[0]->cells[0].text;
    for (size_t index = 1; index < rows.count; index++) {
        const Cell *cells = rows.rows[index]->cells;
        text = text_of("%s%s%s", text, cells[4].text, cells[0].text);
    }
    return (Cell){.text = text};
}

/* percentile_cont(value, descends, fraction), and percentile_disc */
static Cell find_percentile(const char *name, Bag rows)
{
    qsort(rows.rows, rows.count, sizeof(const Row *), compare_by_value);
    double fraction = rows.rows[0]->cells[2].number;
    if (strcmp(name, "percentile_disc") == 0) {
        size_t place = (size_t)ceil(fraction * (double)rows.count);
        return rows.rows[place == 0 ? 0 : place - 1]->cells[0];
    }
    double position = fraction * (double)(rows.count - 1);
    double below = rows.rows[(size_t)floor(position)]->cells[0].number;
    double above = rows.rows[(size_t)ceil(position)]->cells[0].number;
    return (Cell){.number = below + (above - below) * (position - floor(position))};
}

/* mode(value, descends): the first of the most frequent values */
static Cell find_mode(const char *name, Bag rows)
{
    (void)name;
    qsort(rows.rows, rows.count, sizeof(const Row *), compare_by_value);
    size_t best = 0;
    size_t best_length = 0;
    size_t length = 0;
    for (size_t index = 0; index < rows.count; index++) {
        bool repeats = index > 0 && have_equal_prefix(rows.rows[index - 1], rows.rows[index], 1);
        length = repeats ? length + 1 : 1;
        if (length > best_length) {
            best = index;
            best_length = length;
        }
    }
    return rows.rows[best]->cells[0];
}

/* ---- Statistics. Values are small multiples of powers of two, so the moments are exact. ---- */

static Moments moments_of(Bag rows)
{
    Moments sums = {0};
    for (size_t index = 0; index < rows.count; index++) {
        const Row *row = rows.rows[index];
        if (row->cells[row->width - 1].is_null) {
            continue;
        }
        double y = row->cells[0].number;
        double x = row->cells[row->width - 1].number;
        sums.count++;
        sums.sum_y += y;
        sums.sum_x += x;
        sums.yy += y * y;
        sums.xx += x * x;
        sums.xy += x * y;
    }
    sums.yy = sums.count * sums.yy - sums.sum_y * sums.sum_y;
    sums.xx = sums.count * sums.xx - sums.sum_x * sums.sum_x;
    sums.xy = sums.count * sums.xy - sums.sum_x * sums.sum_y;
    return sums;
}

static double quotient(double dividend, double divisor)
{
    return divisor == 0 ? NAN : dividend / divisor;
}

/* Of one argument with itself, this is its variance. */
static double population_covariance(Moments moments)
{
    return quotient(moments.xy, moments.count * moments.count);
}

static double sample_covariance(Moments moments)
{
    return quotient(moments.xy, moments.count * (moments.count - 1));
}

static double population_deviation(Moments moments)
{
    return sqrt(population_covariance(moments));
}

static double sample_deviation(Moments moments)
{
    return sqrt(sample_covariance(moments));
}

static double correlation(Moments moments)
{
    return quotient(moments.xy, sqrt(moments.xx * moments.yy));
}

static double slope(Moments moments)
{
    return quotient(moments.xy, moments.xx);
}

static double intercept(Moments moments)
{
    return quotient(moments.sum_y - slope(moments) * moments.sum_x, moments.count);
}

static double determination(Moments moments)
{
    if (moments.xx != 0 && moments.yy == 0) {
        return 1;
    }
    return quotient(moments.xy * moments.xy, moments.xx * moments.yy);
}

static const Aggregate AGGREGATES[] = {
    {"bool_and", fold_bits, NULL},
    {"every", fold_bits, NULL},
    {"bool_or", fold_bits, NULL},
    {"bit_and", fold_bits, NULL},
    {"bit_or", fold_bits, NULL},
    {"bit_xor", fold_bits, NULL},
    {"string_agg", concatenate, NULL},
    {"percentile_cont", find_percentile, NULL},
    {"percentile_disc", find_percentile, NULL},
    {"mode", find_mode, NULL},
    {"var_pop", NULL, population_covariance},
    {"covar_pop", NULL, population_covariance},
    {"var_samp", NULL, sample_covariance},
    {"variance", NULL, sample_covariance},
    {"covar_samp", NULL, sample_covariance},
    {"stddev_pop", NULL, population_deviation},
    {"stddev_samp", NULL, sample_deviation},
    {"stddev", NULL, sample_deviation},
    {"corr", NULL, correlation},
    {"regr_slope", NULL, slope},
    {"regr_intercept", NULL, intercept},
    {"regr_r2", NULL, determination},
};

/* ---- SQLite's side ---- */

static Group *group_of(sqlite3_context *context)
{
    Group *group = sqlite3_aggregate_context(context, sizeof(Group));
    if (group == NULL) {
        give_up("out of memory");
    }
    return group;
}

static const Row *row_of(int count, sqlite3_value **arguments)
{
    Row row = {.width = (size_t)count};
    for (int index = 0; index < count; index++) {
        row.cells[index] = cell_of_value(arguments[index]);
    }
    return copy_of_row(&row);
}

static void add_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    Group *group = group_of(context);
    group->has_doubles = group->has_doubles || sqlite3_value_type(arguments[0]) == SQLITE_FLOAT;
    add_to_bag(&group->rows, row_of(count, arguments));
}

static void remove_row(sqlite3_context *context, int count, sqlite3_value **arguments)
{
    remove_from_bag(&group_of(context)->rows, row_of(count, arguments), (size_t)count);
}

static void give_number(sqlite3_context *context, double number, bool is_double)
{
    if (isnan(number)) {
        sqlite3_result_null(context);
    } else if (fabs(number) > MAX_MAGNITUDE) {
        sqlite3_result_error_toobig(context);
    } else if (is_double) {
        sqlite3_result_double(context, number);
    } else {
        sqlite3_result_int64(context, (int64_t)number);
    }
}

static void give_result(sqlite3_context *context)
{
    const Aggregate *aggregate = sqlite3_user_data(context);
    const Group *group = group_of(context);
    Bag rows = {0};
    for (size_t index = 0; index < group->rows.count; index++) {
        if (!group->rows.rows[index]->cells[0].is_null) {
            add_to_bag(&rows, group->rows.rows[index]);
        }
    }
    if (rows.count == 0) {
        sqlite3_result_null(context);
        return;
    }
    if (aggregate->of_moments != NULL) {
        give_number(context, aggregate->of_moments(moments_of(rows)), true);
        return;
    }
    Cell cell = aggregate->of_rows(aggregate->name, rows);
    if (cell.text != NULL) {
        sqlite3_result_text(context, cell.text, -1, SQLITE_STATIC);
    } else {
        give_number(context, cell.number, group->has_doubles || cell.number != floor(cell.number));
    }
}

static void give_bag(sqlite3_context *context)
{
    Bag *rows = allocate_scratch(sizeof(Bag));
    *rows = group_of(context)->rows;
    sqlite3_result_blob(context, rows, sizeof(Bag), SQLITE_STATIC);
}

static void add_aggregate(sqlite3 *connection, const char *name, const Aggregate *aggregate,
                          void (*give)(sqlite3_context *context))
{
    if (sqlite3_create_window_function(connection, name, -1, SQLITE_UTF8, (void *)aggregate,
                                       add_row, give, give, remove_row, NULL) != SQLITE_OK) {
        give_up(text_of("cannot register %s", name));
    }
}

void register_aggregates(sqlite3 *connection)
{
    for (size_t index = 0; index < LENGTH(AGGREGATES); index++) {
        add_aggregate(connection, AGGREGATES[index].name, &AGGREGATES[index], give_result);
    }
    add_aggregate(connection, "collected", NULL, give_bag);
}

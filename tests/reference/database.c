#include "database.h"

#include <math.h>
#include <string.h>

#include "functions.h"
#include "scratch.h"
#include "script.h"

enum {
    INSTRUCTIONS_PER_CHECK = 1000,
    MAX_CQL_CHECKS = 600,
    MAX_VIEWS_CHECKS = 2000,
    ALL_OPTIMIZATIONS = -1
};

typedef struct Table {
    sqlite3_stmt *clear;
    sqlite3_stmt *insert;
    sqlite3_stmt *select;
} Table;

struct Database {
    const Scenario *scenario;
    sqlite3 *connection;
    Table tables[MAX_NODES];
    int checks_left;
    int64_t now;
    int64_t pass;
};

static _Noreturn void fail(const Database *database, const char *sql)
{
    give_up(text_of("SQLite: %s, in %s", sqlite3_errmsg(database->connection), sql));
}

static void execute(const Database *database, const char *sql)
{
    if (sqlite3_exec(database->connection, sql, NULL, NULL, NULL) != SQLITE_OK) {
        fail(database, sql);
    }
}

static sqlite3_stmt *prepare(const Database *database, const char *sql)
{
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL) != SQLITE_OK) {
        fail(database, sql);
    }
    return statement;
}

static void run(const Database *database, sqlite3_stmt *statement)
{
    if (sqlite3_step(statement) != SQLITE_DONE) {
        fail(database, sqlite3_sql(statement));
    }
    sqlite3_reset(statement);
}

static void create_table(Database *database, const Node *node)
{
    const char *names = "_time, _seq, _until";
    const char *parameters = "?, ?, ?";
    for (size_t index = 0; index < node->columns.count; index++) {
        names = joined(names, ", ", node->columns.items[index].name);
        parameters = joined(parameters, ", ", "?");
    }
    execute(database, text_of("CREATE TABLE %s (%s)", node->name, names));

    Table *table = &database->tables[node->id];
    table->clear = prepare(database, text_of("DELETE FROM %s", node->name));
    table->insert =
        prepare(database, text_of("INSERT INTO %s VALUES (%s)", node->name, parameters));
}

static bool prepare_select(Database *database, const Node *node)
{
    if (node->sqlite == NULL ||
        sqlite3_prepare_v2(database->connection, node->sqlite, -1,
                           &database->tables[node->id].select, NULL) == SQLITE_OK) {
        return true;
    }
    if (!database->scenario->is_shrunk &&
        strcmp(sqlite3_errmsg(database->connection), "parser stack overflow") != 0) {
        fail(database, node->sqlite);
    }
    return false;
}

/* An oracle should take the plainest way to its answer. */
static void prepare_for_views(Database *database)
{
    sqlite3_test_control(SQLITE_TESTCTRL_OPTIMIZATIONS, database->connection, ALL_OPTIMIZATIONS);
    execute(database, "PRAGMA automatic_index = OFF");
    register_functions(database->connection, &database->now, &database->pass);
    register_aggregates(database->connection);
    database->checks_left = MAX_VIEWS_CHECKS;
}

Database *open_database(const Scenario *scenario)
{
    Database *database = allocate_scratch(sizeof(Database));
    if (sqlite3_open(":memory:", &database->connection) != SQLITE_OK) {
        fail(database, "opening");
    }
    database->scenario = scenario;
    database->checks_left = MAX_CQL_CHECKS;
    execute(database, "PRAGMA case_sensitive_like = ON; PRAGMA temp_store = MEMORY");
    if (scenario->family != FAMILY_CQL) {
        prepare_for_views(database);
    }
    if (!is_on_system_time(scenario)) {
        execute(database, "BEGIN");
    }

    for (size_t id = 0; id < scenario->node_count; id++) {
        const Node *node = scenario->nodes[id];
        if (node->kind == NODE_INPUT && is_on_system_time(scenario)) {
            execute(database, table_definition(scenario, node->input));
        } else if (scenario->query->reads[id]) {
            if (!prepare_select(database, node)) {
                close_database(database);
                return NULL;
            }
            create_table(database, node);
        }
    }
    return database;
}

void set_now(Database *database, int64_t now)
{
    database->now = now;
}

void set_pass(Database *database, int64_t variable)
{
    database->pass = variable;
}

bool run_transaction(Database *database, const Transaction *transaction)
{
    int status = sqlite3_exec(database->connection, transaction->sqlite, NULL, NULL, NULL);
    if (status != SQLITE_OK && !database->scenario->is_shrunk) {
        fail(database, transaction->sqlite);
    }
    return status == SQLITE_OK;
}

void close_database(Database *database)
{
    for (size_t id = 0; id < MAX_NODES; id++) {
        sqlite3_finalize(database->tables[id].clear);
        sqlite3_finalize(database->tables[id].insert);
        sqlite3_finalize(database->tables[id].select);
    }
    sqlite3_close(database->connection);
}

static void bind_cell(sqlite3_stmt *statement, int parameter, Type type, const Cell *cell)
{
    if (cell->is_null) {
        sqlite3_bind_null(statement, parameter);
    } else if (type == TYPE_TEXT) {
        sqlite3_bind_text(statement, parameter, cell->text, -1, SQLITE_STATIC);
    } else if (type == TYPE_DOUBLE || type == TYPE_MEAN) {
        sqlite3_bind_double(statement, parameter, cell->number);
    } else {
        sqlite3_bind_int64(statement, parameter, (int64_t)cell->number);
    }
}

void store_rows(Database *database, const Node *node, Bag rows)
{
    const Table *table = &database->tables[node->id];
    run(database, table->clear);
    for (size_t index = 0; index < rows.count; index++) {
        const Row *row = rows.rows[index];
        sqlite3_bind_int64(table->insert, 1, row->time);
        sqlite3_bind_int64(table->insert, 2, row->sequence);
        sqlite3_bind_int64(table->insert, 3, row->until);
        for (size_t column = 0; column < row->width; column++) {
            Type type = node->columns.items[column].type;
            bind_cell(table->insert, (int)column + 4, type, &row->cells[column]);
        }
        run(database, table->insert);
    }
}

static const Row *read_row(sqlite3_stmt *statement)
{
    Row row = {.width = (size_t)sqlite3_column_count(statement)};
    for (int column = 0; column < (int)row.width; column++) {
        row.cells[column] = cell_of_value(sqlite3_column_value(statement, column));
    }
    return copy_of_row(&row);
}

static int is_overworked(void *context)
{
    Database *database = context;
    return --database->checks_left < 0;
}

static bool has_large_number(Bag rows)
{
    for (size_t index = 0; index < rows.count; index++) {
        for (size_t column = 0; column < rows.rows[index]->width; column++) {
            if (fabs(rows.rows[index]->cells[column].number) > MAX_MAGNITUDE) {
                return true;
            }
        }
    }
    return false;
}

bool select_rows(Database *database, const Node *node, Bag *rows)
{
    sqlite3_stmt *statement = database->tables[node->id].select;
    sqlite3_progress_handler(database->connection, INSTRUCTIONS_PER_CHECK, is_overworked, database);
    int status = sqlite3_step(statement);
    while (status == SQLITE_ROW) {
        add_to_bag(rows, read_row(statement));
        status = sqlite3_step(statement);
    }
    sqlite3_progress_handler(database->connection, 0, NULL, NULL);

    if (status != SQLITE_DONE && status != SQLITE_INTERRUPT && status != SQLITE_TOOBIG) {
        fail(database, node->sqlite);
    }
    sqlite3_reset(statement);
    return status == SQLITE_DONE &&
           (database->scenario->family == FAMILY_CQL || !has_large_number(*rows));
}

#include "database.h"

#include <sqlite3.h>

#include "scratch.h"

enum {
    INSTRUCTIONS_PER_CHECK = 1000,
    MAX_CHECKS = 600
};

typedef struct Table {
    sqlite3_stmt *clear;
    sqlite3_stmt *insert;
    sqlite3_stmt *select;
} Table;

struct Database {
    sqlite3 *connection;
    Table tables[MAX_NODES];
    int checks;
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
    const char *names = "_time, _seq";
    const char *parameters = "?, ?";
    for (size_t index = 0; index < node->columns.count; index++) {
        names = joined(names, ", ", node->columns.items[index].name);
        parameters = joined(parameters, ", ", "?");
    }
    execute(database, text_of("CREATE TABLE %s (%s)", node->name, names));

    Table *table = &database->tables[node->id];
    table->clear = prepare(database, text_of("DELETE FROM %s", node->name));
    table->insert =
        prepare(database, text_of("INSERT INTO %s VALUES (%s)", node->name, parameters));
    if (node->kind == NODE_SQL) {
        table->select = prepare(database, node->sqlite);
    }
}

Database *open_database(const Scenario *scenario)
{
    Database *database = allocate_scratch(sizeof(Database));
    if (sqlite3_open(":memory:", &database->connection) != SQLITE_OK) {
        fail(database, "opening");
    }
    execute(database, "PRAGMA case_sensitive_like = ON; PRAGMA temp_store = MEMORY; BEGIN");
    for (size_t id = 0; id < scenario->node_count; id++) {
        if (scenario->query->reads[id]) {
            create_table(database, scenario->nodes[id]);
        }
    }
    return database;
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
        for (size_t column = 0; column < row->width; column++) {
            Type type = node->columns.items[column].type;
            bind_cell(table->insert, (int)column + 3, type, &row->cells[column]);
        }
        run(database, table->insert);
    }
}

static const Row *read_row(sqlite3_stmt *statement)
{
    Row row = {.width = (size_t)sqlite3_column_count(statement)};
    for (int column = 0; column < (int)row.width; column++) {
        Cell *cell = &row.cells[column];
        switch (sqlite3_column_type(statement, column)) {
        case SQLITE_NULL:
            cell->is_null = true;
            break;
        case SQLITE_TEXT:
            cell->text = text_of("%s", (const char *)sqlite3_column_text(statement, column));
            break;
        default:
            cell->number = sqlite3_column_double(statement, column);
        }
    }
    return copy_of_row(&row);
}

static int is_overworked(void *context)
{
    Database *database = context;
    return ++database->checks > MAX_CHECKS;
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

    if (status != SQLITE_DONE && status != SQLITE_INTERRUPT) {
        fail(database, node->sqlite);
    }
    sqlite3_reset(statement);
    return status == SQLITE_DONE;
}

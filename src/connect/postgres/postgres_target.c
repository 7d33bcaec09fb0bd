/*
 * Writes whole instants into a table, in transactions that also store the last letter's number.
 *
 * The rows are copied into a temporary table first, and go on from there in a statement or two. By
 * a key only the last change counts, since removals come first within an instant.
 */
#include "connect/postgres/postgres.h"

#include <stdlib.h>

#include "connect/postgres/latest.h"
#include "connect/postgres/table.h"
#include "expr/functions/quoting.h"

enum {
    COPY_PIECE_BYTES = 256 << 10,
};

typedef struct PostgresTarget {
    Courier courier;
    PgLogin login;
    const char *table_name;
    bool creates;
    bool has_checked_position; /* in this run */

    PgConnection connection;
    Arena arena; /* of one connection, as is all that follows */
    PgTable table;
    const char **columns; /* the table's for each of the result's, or NULL if it has none */
    Ids key;              /* among the result's */
    const char *apply;    /* the SQL that takes the staged rows into the table */
} PostgresTarget;

static bool configure(Courier *courier, Error *error)
{
    PostgresTarget *self = (PostgresTarget *)courier;
    Endpoint *endpoint = &courier->link.endpoint;
    self->connection.link = &courier->link;
    endpoint_take_text(endpoint, "table", &self->table_name);
    if (self->table_name == NULL) {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "the target names no table");
        return error_hint(error, "add WITH (table = 'name')");
    }
    return endpoint_take_flag(endpoint, "create", &self->creates, error) &&
           pg_login_init(&self->login, endpoint, endpoint->path, error);
}

static const weir_result *result_of(const PostgresTarget *self)
{
    return self->courier.target.result;
}

static bool are_changes(const PostgresTarget *self)
{
    return result_of(self)->kind == WEIR_RESULT_CHANGES;
}

/* ---- The table ------------------------------------------------------------------------------ */

/* Changes without a key can only be kept as a log of them. */
static void write_definition(const PostgresTarget *self, Buffer *sql)
{
    const weir_result *result = result_of(self);
    Ids key = self->courier.packer.key;
    size_t first = are_changes(self) && key.count == 0 ? 0 : result->prefix_count;
    buffer_append_text(sql, "(");
    for (size_t i = first; i < result->column_count; i++) {
        buffer_append_text(sql, i > first ? ", " : "");
        append_quoted_name(sql, result->names[i]);
        buffer_format(sql, " %s", type_name(result->types[i]).text);
    }
    for (size_t i = 0; i < key.count; i++) {
        buffer_append_text(sql, i == 0 ? ", PRIMARY KEY (" : ", ");
        append_quoted_name(sql, result->names[key.items[i]]);
    }
    buffer_append_text(sql, key.count > 0 ? "))" : ")");
}

/* The server itself takes the name apart, so it stays a name. */
static bool create_table(PostgresTarget *self, const char *definition, Error *error)
{
    PGresult *name =
        pg_query(&self->connection,
                 "SELECT string_agg(quote_ident(part), '.') FROM unnest(parse_ident($1)) part",
                 (const char *[]){self->table_name, NULL}, error);
    bool is_done =
        name != NULL && pg_run(&self->connection, error, "CREATE TABLE IF NOT EXISTS %s %s",
                               libpq.value(name, 0, 0), definition);
    libpq.clear(name);
    return is_done &&
           pg_table_look_up(&self->connection, self->table_name, &self->arena, &self->table, error);
}

static bool find_table(PostgresTarget *self, Buffer *sql, Error *error)
{
    if (!pg_table_look_up(&self->connection, self->table_name, &self->arena, &self->table, error)) {
        return false;
    }
    write_definition(self, sql);
    if (buffer_text(sql) == NULL ||
        (self->table.oid == 0 && self->creates && !create_table(self, sql->bytes, error))) {
        return false;
    }
    if (self->table.oid != 0) {
        return true;
    }
    pg_table_report_missing(&self->courier.link, self->table_name, error);
    return error_hint(error, "add create = true, or run there: CREATE TABLE %.100s %.300s",
                      self->table_name, sql->bytes);
}

/* `_time` and `_diff` are written only if the table has them. */
static bool match_columns(PostgresTarget *self, Error *error)
{
    const weir_result *result = result_of(self);
    self->columns = arena_allocate(&self->arena, result->column_count * sizeof *self->columns);
    for (size_t i = 0; self->columns != NULL && i < result->column_count; i++) {
        const PgColumn *column = pg_table_find_column(&self->table, result->names[i]);
        self->columns[i] = column != NULL ? column->name : NULL;
        if (column == NULL &&
            (i >= result->prefix_count || ids_find(self->courier.packer.key, i) != NO_COLUMN)) {
            error_set(error, SQLSTATE_UNDEFINED_COLUMN, "the table %.200s has no column \"%.200s\"",
                      self->table.name, result->names[i]);
            return error_hint(error, "add it there, or give the query's column its name with AS");
        }
    }
    return self->columns != NULL;
}

/* Without the option, a relation goes by the table's own key, unless that is a log of changes. */
static bool choose_key(PostgresTarget *self, Error *error)
{
    const weir_result *result = result_of(self);
    const PgTable *table = &self->table;
    self->key = self->courier.packer.key;
    if (self->key.count > 0 || !are_changes(self) ||
        self->columns[result->prefix_count - 1] != NULL) {
        return true;
    }
    size_t key_count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        key_count += table->columns[i].is_in_key;
    }
    for (size_t i = result->prefix_count; i < result->column_count; i++) {
        if (pg_table_find_column(table, self->columns[i])->is_in_key &&
            !arena_append(&self->arena, &self->key.items, &self->key.count, &i, sizeof i)) {
            return false;
        }
    }
    if (key_count > 0 && self->key.count == key_count) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_DEFINITION,
              "the query's rows change, and nothing says how to find them in %.200s", table->name);
    return error_hint(
        error, "add key = 'columns', or give the table a column _diff to log the changes in");
}

/* ---- The statements ------------------------------------------------------------------------- */

/* The staged columns are c0, c1 and so on. */
static void write_staging(const PostgresTarget *self, Buffer *sql)
{
    const weir_result *result = result_of(self);
    buffer_append_text(
        sql, "CREATE TEMPORARY TABLE weir_staged ON COMMIT DELETE ROWS AS SELECT 0::bigint AS n");
    for (size_t i = 0; i < result->column_count; i++) {
        buffer_append_text(sql, ", ");
        if (self->columns[i] != NULL) {
            buffer_append_text(sql, "t.");
            pg_append_name(sql, self->columns[i]);
        }
        buffer_format(sql, "%s AS c%zu", self->columns[i] != NULL ? "" : "NULL::text", i);
    }
    buffer_format(sql, " FROM %s t WITH NO DATA", self->table.name);
    for (size_t i = 0; i < self->key.count; i++) {
        buffer_format(sql,
                      "; ALTER TABLE pg_temp.weir_staged ADD CONSTRAINT "
                      "\"part %zu of the key must not be NULL\" CHECK (c%zu IS NOT NULL)",
                      i + 1, self->key.items[i]);
    }
}

typedef enum Listing {
    LIST_NAMES,
    LIST_STAGED,
    LIST_EQUALITIES,
    LIST_ASSIGNMENTS,
} Listing;

static void write_list(const PostgresTarget *self, Ids columns, Listing listing, Buffer *sql)
{
    for (size_t i = 0; i < columns.count; i++) {
        const char *name = self->columns[columns.items[i]];
        buffer_append_text(sql, i == 0 ? "" : listing == LIST_EQUALITIES ? " AND " : ", ");
        buffer_append_text(sql, listing == LIST_EQUALITIES ? "t." : "");
        if (listing != LIST_STAGED) {
            pg_append_name(sql, name);
        }
        if (listing == LIST_ASSIGNMENTS) {
            buffer_append_text(sql, " = excluded.");
            pg_append_name(sql, name);
        } else if (listing != LIST_NAMES) {
            buffer_format(sql, "%ss.c%zu", listing == LIST_EQUALITIES ? " = " : "",
                          columns.items[i]);
        }
    }
}

static void write_latest(const PostgresTarget *self, Buffer *sql)
{
    buffer_append_text(sql, "(SELECT DISTINCT ON (");
    write_list(self, self->key, LIST_STAGED, sql);
    buffer_append_text(sql, ") * FROM pg_temp.weir_staged s ORDER BY ");
    write_list(self, self->key, LIST_STAGED, sql);
    buffer_append_text(sql, ", n DESC) s");
}

static void write_applying(const PostgresTarget *self, Ids written, Buffer *sql)
{
    bool has_key = self->key.count > 0;
    if (has_key && are_changes(self)) {
        buffer_format(sql, "DELETE FROM %s t USING ", self->table.name);
        write_latest(self, sql);
        buffer_append_text(sql, " WHERE s.c1::bigint < 0 AND ");
        write_list(self, self->key, LIST_EQUALITIES, sql);
        buffer_append_text(sql, "; ");
    }
    buffer_format(sql, "INSERT INTO %s (", self->table.name);
    write_list(self, written, LIST_NAMES, sql);
    buffer_append_text(sql, ") OVERRIDING SYSTEM VALUE SELECT ");
    write_list(self, written, LIST_STAGED, sql);
    buffer_append_text(sql, has_key ? " FROM " : " FROM pg_temp.weir_staged s");
    if (has_key) {
        write_latest(self, sql);
        buffer_append_text(sql, are_changes(self) ? " WHERE s.c1::bigint > 0 ON CONFLICT ("
                                                  : " ON CONFLICT (");
        write_list(self, self->key, LIST_NAMES, sql);
        buffer_append_text(sql, ") DO UPDATE SET ");
        write_list(self, written, LIST_ASSIGNMENTS, sql);
    }
}

static bool plan_applying(PostgresTarget *self, Buffer *sql)
{
    Ids written = {0};
    for (size_t i = 0; i < result_of(self)->column_count; i++) {
        if (self->columns[i] != NULL &&
            !arena_append(&self->arena, &written.items, &written.count, &i, sizeof i)) {
            return false;
        }
    }
    buffer_clear(sql);
    write_applying(self, written, sql);
    self->apply =
        buffer_text(sql) != NULL ? arena_copy_text(&self->arena, sql->bytes, sql->length) : NULL;
    return self->apply != NULL;
}

/* Only one that is missing needs the right to create it. */
static bool prepare_positions(PostgresTarget *self, Error *error)
{
    const char *schema = self->table.schema;
    const char *name = arena_format(&self->arena, "%s.weir_positions", schema);
    PGresult *found = name == NULL
                          ? NULL
                          : pg_query(&self->connection, "SELECT to_regclass($1) IS NOT NULL",
                                     (const char *[]){name, NULL}, error);
    bool is_done =
        found != NULL &&
        (pg_is_true(found, 0, 0) ||
         pg_run(&self->connection, error,
                "CREATE TABLE IF NOT EXISTS %s (sink text PRIMARY KEY, sequence bigint NOT NULL)",
                name));
    libpq.clear(found);
    return is_done ||
           error_hint(error,
                      "create %s.weir_positions (sink text PRIMARY KEY, sequence bigint NOT NULL) "
                      "for this user",
                      schema);
}

/* A trial on no rows shows a missing right or a key without a unique index. */
static bool prepare(PostgresTarget *self, Buffer *sql, Error *error)
{
    PgConnection *connection = &self->connection;
    if (!find_table(self, sql, error) || !match_columns(self, error) || !choose_key(self, error)) {
        return false;
    }
    buffer_clear(sql);
    write_staging(self, sql);
    if (buffer_text(sql) == NULL || !pg_run(connection, error, "%s", sql->bytes) ||
        !plan_applying(self, sql)) {
        return false;
    }
    if (!pg_run(connection, error, "BEGIN; %s; ROLLBACK", self->apply)) {
        return strcmp(error->code, SQLSTATE_INVALID_COLUMN_REFERENCE) == 0 &&
               error_hint(
                   error,
                   "give the table a primary key or a unique index on just the columns of key");
    }
    return prepare_positions(self, error) &&
           pg_run(connection, error,
                  "SELECT set_config('synchronous_commit', 'on', false) WHERE "
                  "current_setting('synchronous_commit') = 'off'");
}

/* One beyond all that the folder has made would pass over new rows as if they were repeats. */
static bool check_position(PostgresTarget *self, Buffer *sql, Error *error)
{
    Courier *courier = &self->courier;
    unsigned long long recovered = courier->recovered;
    if (self->has_checked_position) {
        return true;
    }
    buffer_clear(sql);
    buffer_format(sql,
                  "UPDATE %s.weir_positions SET sequence = %llu WHERE sink = '%016llx' AND "
                  "sequence > %llu RETURNING 1",
                  self->table.schema, recovered, (unsigned long long)courier->id, recovered);
    PGresult *result = pg_query(&self->connection, buffer_text(sql), NULL, error);
    if (result != NULL && libpq.row_count(result) > 0) {
        Error excess;
        error_clear(&excess);
        error_set(&excess, SQLSTATE_WRONG_STATE,
                  "%.200s has had later rows of this sink than its folder knows of",
                  courier->link.endpoint.shown);
        error_hint(&excess, "after a backup is restored they stay there, and may be written again");
        mailbag_refuse(&courier->mailbag, NULL, &excess);
    }
    self->has_checked_position = result != NULL;
    libpq.clear(result);
    return result != NULL;
}

static bool connect_target(void *owner, Error *error)
{
    PostgresTarget *self = owner;
    Buffer sql;
    buffer_init(&sql, &self->courier.link.memory);
    arena_init(&self->arena, sql.memory);
    bool is_ready = pg_connect(&self->connection, &self->login, PG_FOR_SQL, error) &&
                    prepare(self, &sql, error) && check_position(self, &sql, error);
    buffer_release(&sql);
    return is_ready;
}

static void disconnect(void *owner)
{
    PostgresTarget *self = owner;
    pg_close(&self->connection);
    arena_release(&self->arena);
}

/* ---- Writing -------------------------------------------------------------------------------- */

static bool stage(PostgresTarget *self, const Letter *letters, size_t count, Error *error)
{
    PgConnection *connection = &self->connection;
    Buffer lines;
    buffer_init(&lines, &self->courier.link.memory);
    bool is_done = pg_run(connection, error, "COPY pg_temp.weir_staged FROM STDIN");
    for (size_t i = 0; is_done && i < count; i++) {
        buffer_format(&lines, "%zu\t", i);
        buffer_append(&lines, letters[i].value.bytes, letters[i].value.length);
        buffer_append_byte(&lines, '\n');
        if (lines.length >= COPY_PIECE_BYTES || i + 1 == count || lines.failed) {
            is_done = !lines.failed && pg_copy_write(connection, lines.bytes, lines.length, error);
            buffer_clear(&lines);
        }
    }
    buffer_release(&lines);
    return is_done && pg_copy_end(connection, error);
}

/* Bad data, a broken constraint, a row that is too large, or a trigger's RAISE. */
static bool is_about_the_rows(const Error *error)
{
    return strncmp(error->code, "22", 2) == 0 || strncmp(error->code, "23", 2) == 0 ||
           strncmp(error->code, "54", 2) == 0 || strncmp(error->code, "P0", 2) == 0;
}

typedef struct Refusal {
    const Letter *letter;
    const char *cause;
} Refusal;

typedef struct Refusals {
    Refusal *items;
    size_t count;
    Arena arena;
    bool has_one_for_each_key; /* among the letters that are being tried */
} Refusals;

static bool try_to_apply(PostgresTarget *self, const Letter *letters, size_t count, Error *error)
{
    PgConnection *connection = &self->connection;
    return pg_run(connection, error, "SAVEPOINT weir; DELETE FROM pg_temp.weir_staged") &&
           stage(self, letters, count, error) &&
           pg_run(connection, error, "%s; RELEASE weir", self->apply);
}

/* What the table refuses is halved until the rows that are to blame stand alone. */
static bool apply(PostgresTarget *self, const Letter *letters, size_t count, Refusals *refusals,
                  Error *error)
{
    PgConnection *connection = &self->connection;
    if (try_to_apply(self, letters, count, error)) {
        return true;
    }
    if (!is_about_the_rows(error)) {
        return false;
    }
    const char *words = strstr(error->message, " says: ");
    words = words != NULL ? words + strlen(" says: ") : error->message;
    Refusal refusal = {letters, arena_copy_text(&refusals->arena, words, strlen(words))};
    error_clear(error);
    if (refusal.cause == NULL || !pg_run(connection, error, "ROLLBACK TO weir; RELEASE weir")) {
        return false;
    }
    if (count == 1) {
        return arena_append(&refusals->arena, &refusals->items, &refusals->count, &refusal,
                            sizeof refusal);
    }
    /* Or a key's removal could be applied apart from the row that replaces it. */
    if (self->key.count > 0 && !refusals->has_one_for_each_key) {
        refusals->has_one_for_each_key = true;
        letters = letters_latest_by_key(letters, &count, self->key, &refusals->arena);
        return letters != NULL && apply(self, letters, count, refusals, error);
    }
    return apply(self, letters, count / 2, refusals, error) &&
           apply(self, letters + count / 2, count - count / 2, refusals, error);
}

/* The lock keeps out a transaction of an earlier connection that has yet to end. */
static bool begin(PostgresTarget *self, uint64_t *stored, Error *error)
{
    Buffer sql;
    buffer_init(&sql, &self->courier.link.memory);
    buffer_format(&sql,
                  "BEGIN; SET CONSTRAINTS ALL IMMEDIATE; INSERT INTO %s.weir_positions AS p VALUES "
                  "('%016llx', 0) "
                  "ON CONFLICT (sink) DO UPDATE SET sequence = p.sequence RETURNING sequence",
                  self->table.schema, (unsigned long long)self->courier.id);
    PGresult *result = pg_query(&self->connection, buffer_text(&sql), NULL, error);
    buffer_release(&sql);
    *stored = result != NULL && libpq.row_count(result) == 1
                  ? strtoull(libpq.value(result, 0, 0), NULL, 10)
                  : 0;
    libpq.clear(result);
    return result != NULL;
}

static void report_lost_rows(Courier *courier, uint64_t stored, uint64_t confirmed)
{
    Error loss;
    error_clear(&loss);
    error_set(&loss, SQLSTATE_WRONG_STATE,
              "%.200s no longer has the messages %llu to %llu, which it had confirmed",
              courier->link.endpoint.shown, (unsigned long long)stored + 1,
              (unsigned long long)confirmed);
    error_hint(
        &loss,
        "it may have been restored from a backup; create the sink anew to fill the table again");
    mailbag_refuse(&courier->mailbag, NULL, &loss);
}

static bool send_letters(Courier *courier, const Letter *letters, size_t count, Error *error)
{
    PostgresTarget *self = (PostgresTarget *)courier;
    uint64_t last = letters[count - 1].sequence;
    uint64_t stored;
    if (!begin(self, &stored, error)) {
        return false;
    }
    uint64_t confirmed = mailbag_confirmed(&courier->mailbag);
    size_t known = 0;
    while (known < count && letters[known].sequence <= stored) {
        known++;
    }
    Refusals refusals = {0};
    arena_init(&refusals.arena, &courier->link.memory);
    bool is_done =
        (known == count || apply(self, letters + known, count - known, &refusals, error)) &&
        pg_run(&self->connection, error,
               "UPDATE %s.weir_positions SET sequence = greatest(sequence, %llu) WHERE sink = "
               "'%016llx'; COMMIT",
               self->table.schema, (unsigned long long)last, (unsigned long long)courier->id);
    if (is_done && stored < confirmed) {
        report_lost_rows(courier, stored, confirmed);
    }
    for (size_t i = 0; is_done && i < refusals.count; i++) {
        courier_refuse(courier, refusals.items[i].letter, refusals.items[i].cause);
    }
    arena_release(&refusals.arena);
    if (is_done) {
        courier_confirm(courier, last);
    }
    return is_done;
}

static bool idle(Courier *courier, Error *error)
{
    return pg_await_input(&((PostgresTarget *)courier)->connection, 0, error);
}

static bool leave(void *owner, Error *error)
{
    PostgresTarget *self = owner;
    PgConnection *connection = &self->connection;
    connection->end_ms = steady_clock_ms() + CONNECT_TIMEOUT_MS;
    arena_init(&self->arena, &self->courier.link.memory);
    bool has_left =
        pg_connect(connection, &self->login, PG_FOR_SQL, error) &&
        pg_table_look_up(connection, self->table_name, &self->arena, &self->table, error) &&
        (self->table.oid == 0 ||
         pg_run(connection, error, "DELETE FROM %s.weir_positions WHERE sink = '%016llx'",
                self->table.schema, (unsigned long long)self->courier.id));
    disconnect(self);
    return has_left;
}

const Carrier POSTGRES_CARRIER = {
    .size = sizeof(PostgresTarget),
    .traits.is_for_table = true,
    .configure = configure,
    .connect = connect_target,
    .disconnect = disconnect,
    .leave = leave,
    .send = send_letters,
    .idle = idle,
};

#include "connect/postgres/table.h"

#include <stdlib.h>

#include "base/loose_name.h"

/* A key that is checked only at the commit can be there twice before that, so it is of no use. */
static const char TABLE_QUERY[] =
    "SELECT c.oid, format('%I.%I', n.nspname, c.relname), quote_ident(n.nspname), c.relkind IN "
    "('r', 'p'), "
    "c.relkind = 'p', c.relpersistence = 'p', "
    "c.relreplident = 'f' AND NOT EXISTS (SELECT FROM pg_partition_tree(c.oid) p JOIN pg_class l "
    "ON l.oid = p.relid "
    "  WHERE p.isleaf AND l.relreplident <> 'f'), "
    "has_any_column_privilege(c.oid, 'SELECT'), row_security_active(c.oid), "
    "c.relkind = 'r' AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = c.oid), "
    "pg_has_role(c.relowner, 'USAGE') AND has_database_privilege(current_database(), 'CREATE'), "
    "(SELECT coalesce(string_agg(concat(relid::oid, ':', pg_relation_filenode(relid)), ',' "
    "ORDER BY relid::oid), '') FROM "
    "pg_partition_tree(c.oid)), "
    "a.attname, a.attnum, coalesce(nullif(t.typbasetype, 0), a.atttypid), "
    "CASE WHEN t.typbasetype <> 0 THEN t.typtypmod ELSE a.atttypmod END, a.attgenerated <> '', "
    "has_column_privilege(c.oid, a.attnum, 'SELECT'), "
    "EXISTS (SELECT FROM pg_index i WHERE i.indrelid = c.oid AND i.indimmediate AND c.relreplident "
    "<> 'n' "
    "  AND CASE c.relreplident WHEN 'i' THEN i.indisreplident ELSE i.indisprimary END "
    "  AND a.attnum = ANY ((i.indkey::int2[])[0:i.indnkeyatts - 1])) "
    "FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace "
    "JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped "
    "JOIN pg_type t ON t.oid = a.atttypid WHERE c.oid = to_regclass($1) ORDER BY a.attnum";

/* A row of the answer, from left to right. */
typedef struct Cursor {
    const PGresult *result;
    int row;
    int column;
    Arena *arena;
    bool has_failed;
} Cursor;

static int64_t next_number(Cursor *cursor)
{
    return strtoll(libpq.value(cursor->result, cursor->row, cursor->column++), NULL, 10);
}

static bool next_flag(Cursor *cursor)
{
    return pg_is_true(cursor->result, cursor->row, cursor->column++);
}

static const char *next_text(Cursor *cursor)
{
    const char *text = libpq.value(cursor->result, cursor->row, cursor->column++);
    text = arena_copy_text(cursor->arena, text, strlen(text));
    cursor->has_failed |= text == NULL;
    return text;
}

static void read_table(Cursor *cursor, PgTable *table)
{
    table->oid = (uint32_t)next_number(cursor);
    table->name = next_text(cursor);
    table->schema = next_text(cursor);
    table->is_table = next_flag(cursor);
    table->is_partitioned = next_flag(cursor);
    table->is_logged = next_flag(cursor);
    table->sends_old_rows = next_flag(cursor);
    table->may_be_read = next_flag(cursor);
    table->hides_rows = next_flag(cursor);
    table->has_heirs = next_flag(cursor);
    table->may_be_published = next_flag(cursor);
    table->partitions = next_text(cursor);
}

static void read_column(Cursor *cursor, PgColumn *column)
{
    column->name = next_text(cursor);
    column->number = next_number(cursor);
    column->type = (uint32_t)next_number(cursor);
    column->modifier = (int32_t)next_number(cursor);
    column->is_generated = next_flag(cursor);
    column->may_be_read = next_flag(cursor);
    column->is_in_key = next_flag(cursor);
}

bool pg_table_look_up(PgConnection *connection, const char *name, Arena *arena, PgTable *table,
                      Error *error)
{
    PGresult *result = pg_query(connection, TABLE_QUERY, (const char *[]){name, NULL}, error);
    if (result == NULL) {
        return false;
    }
    size_t count = (size_t)libpq.row_count(result);
    *table = (PgTable){.columns = arena_allocate(arena, count * sizeof(PgColumn)),
                       .column_count = count};
    Cursor cursor = {result, .arena = arena, .has_failed = table->columns == NULL};
    if (count > 0) {
        read_table(&cursor, table);
    }
    int first_column = cursor.column;
    for (size_t i = 0; !cursor.has_failed && i < count; i++) {
        cursor.row = (int)i;
        cursor.column = first_column;
        read_column(&cursor, &table->columns[i]);
        table->has_key |= table->columns[i].is_in_key;
    }
    libpq.clear(result);
    return !cursor.has_failed;
}

const PgColumn *pg_table_find_column(const PgTable *table, const char *name)
{
    const PgColumn *found = NULL;
    for (size_t i = 0; i < table->column_count; i++) {
        const PgColumn *column = &table->columns[i];
        if (strcmp(column->name, name) == 0 ||
            (found == NULL && loose_names_match(column->name, name))) {
            found = column;
        }
    }
    return found;
}

bool pg_table_report_missing(const Link *link, const char *name, Error *error)
{
    return error_set(error, SQLSTATE_UNDEFINED_TABLE, "%.200s has no table %.200s",
                     link->endpoint.shown, name);
}

/*
 * The rows of tables as of one place in the log, which a passing slot of their own gives.
 *
 * A table's first load goes to the engine in pieces, since nothing reads it yet. Any other waits
 * here, and is one instant.
 */
#include "connect/postgres/replica.h"

#include <stdio.h>

#include "format/pg_types.h"

enum {
    TURN_MS = 1000,
};

typedef struct Loading {
    Replica *replica;
    PgConnection connection;
    Arena arena;
} Loading;

static bool needs_rows(const Follower *follower)
{
    return !follower->is_stream || !(follower->skips_snapshot || follower->position.is_loaded);
}

static bool begin(Loading *loading, Error *error)
{
    Replica *replica = loading->replica;
    PgConnection *connection = &loading->connection;
    if (!pg_connect(connection, &replica->login, PG_FOR_REPLICATION, error) ||
        !pg_run(connection, error, "BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ")) {
        return false;
    }
    char command[128];
    snprintf(command, sizeof command,
             "CREATE_REPLICATION_SLOT weir_snapshot_%d TEMPORARY LOGICAL pgoutput USE_SNAPSHOT",
             libpq.backend_id(connection->handle));
    PGresult *result = pg_query(connection, command, NULL, error);
    replica->snapshot_lsn = result != NULL ? lsn_of_text(libpq.value(result, 0, 1)) : 0;
    libpq.clear(result);
    return result != NULL;
}

/* A cast takes the padding off a CHAR(n). With no column there is one NULL, so that a row has a
 * line. */
static void write_copy(const Follower *follower, const PgTable *table, Buffer *sql)
{
    buffer_append_text(sql, "COPY (SELECT NULL");
    for (size_t i = 0; i < follower->column_count; i++) {
        const PgColumn *column = pg_table_find_column(table, follower->columns[i].name);
        buffer_append_text(sql, column != NULL && !column->is_generated ? ", " : ", NULL");
        if (column != NULL && !column->is_generated) {
            pg_append_name(sql, column->name);
            buffer_append_text(sql, column->type == PG_OID_BPCHAR ? "::text" : "");
        }
    }
    buffer_format(sql, " FROM %s%s", table->is_partitioned ? "" : "ONLY ", table->name);
    const PgColumn *time =
        follower->time_column != NULL ? pg_table_find_column(table, follower->time_column) : NULL;
    if (time != NULL) {
        buffer_append_text(sql, " ORDER BY ");
        pg_append_name(sql, time->name);
    }
    buffer_append_text(sql, ") TO STDOUT");
}

static bool send_piece(Replica *replica, Error *error)
{
    Link *link = &replica->link;
    items_add_commit(&replica->intake.staged, true);
    bool is_well = intake_commit(&replica->intake);
    while (is_well && !intake_has_room(&replica->intake)) {
        link_wait(link, -1, 0, TURN_MS);
        is_well = !link_is_stopping(link) && replica_tend(replica, error);
    }
    return is_well;
}

static bool add_row(Replica *replica, const Follower *follower, char *line, size_t length,
                    Buffer *items, Error *error)
{
    if (!copy_line_split(line, length, replica->values, follower->column_count + 1)) {
        return link_has_failed(&replica->link,
                               "a row of its snapshot has the wrong number of values", error);
    }
    for (size_t i = 0; i < follower->column_count; i++) {
        row_add_value(&replica->cells, replica->values[i + 1]);
    }
    items_add_row(items, follower->id, 1, &replica->cells);
    return !items->failed;
}

static bool copy_rows(Loading *loading, const Follower *follower, Error *error)
{
    Replica *replica = loading->replica;
    bool goes_in_pieces =
        !follower->is_stream && !follower->position.is_loaded && follower->time_column == NULL;
    Buffer *items = goes_in_pieces ? &replica->intake.staged : &replica->snapshot;
    if (!follower->is_stream) {
        items_add_clear(items, follower->id, TIME_BEFORE_ALL);
    }
    for (bool is_well = true; is_well;) {
        char *line;
        size_t length;
        PgCopying copying = pg_copy_read(&loading->connection, &line, &length, error);
        if (copying == PG_COPY_DONE) {
            return !goes_in_pieces || send_piece(replica, error);
        }
        if (copying != PG_COPY_DATA) {
            is_well =
                copying == PG_COPY_DRY && pg_await_input(&loading->connection, TURN_MS, error);
            continue;
        }
        is_well = add_row(replica, follower, line, length, items, error) &&
                  (!intake_has_batch(&replica->intake) || send_piece(replica, error));
        libpq.free_memory(line);
    }
    return false;
}

/* An ALTER that slips in after this check is found by the next review. */
static bool load(Loading *loading, Follower *follower, Error *error)
{
    Replica *replica = loading->replica;
    PgTable table;
    if (!needs_rows(follower)) {
        return true;
    }
    if (!pg_table_look_up(&replica->control, follower->table_name, &loading->arena, &table,
                          error)) {
        return false;
    }
    if (table.oid == 0 || table_signature(&table, follower) != follower->signature) {
        return link_has_failed(&replica->link, "a table was altered while it was being loaded",
                               error);
    }
    Buffer sql;
    buffer_init(&sql, &replica->link.memory);
    write_copy(follower, &table, &sql);
    bool is_done = buffer_text(&sql) != NULL &&
                   pg_run(&loading->connection, error, "%s", sql.bytes) &&
                   copy_rows(loading, follower, error);
    buffer_release(&sql);
    return is_done;
}

static void note_loading(Replica *replica, bool is_loading)
{
    pthread_mutex_lock(&replica->link.mutex);
    replica->is_loading = is_loading;
    pthread_mutex_unlock(&replica->link.mutex);
}

bool replica_take_snapshots(Replica *replica, Error *error)
{
    Loading loading = {replica,
                       .connection = {&replica->link, .tend = replica_tend, .context = replica}};
    bool is_needed = false;
    for (const Follower *follower = replica->followers; follower != NULL;
         follower = follower->next) {
        is_needed |= follower->stage == STAGE_NEEDS_SNAPSHOT;
    }
    if (!is_needed) {
        return true;
    }
    note_loading(replica, true);
    intake_note_caught_up(&replica->intake, false);
    arena_init(&loading.arena, &replica->link.memory);
    bool is_done = replica_flush(replica) && begin(&loading, error);
    for (Follower *follower = replica->followers; is_done && follower != NULL;
         follower = follower->next) {
        if (follower->stage == STAGE_NEEDS_SNAPSHOT) {
            is_done = load(&loading, follower, error);
            follower->stage = STAGE_HAS_SNAPSHOT;
        }
    }
    pg_close(&loading.connection);
    arena_release(&loading.arena);
    replica->heard_ms = steady_clock_ms();
    return is_done;
}

void replica_drop_snapshot(Replica *replica)
{
    for (Follower *follower = replica->followers; follower != NULL; follower = follower->next) {
        follower->stage =
            follower->stage == STAGE_HAS_SNAPSHOT ? STAGE_NEEDS_SNAPSHOT : follower->stage;
    }
    buffer_release(&replica->snapshot);
    replica->snapshot_lsn = 0;
    note_loading(replica, false);
}

bool replica_reach_snapshot(Replica *replica, Lsn lsn)
{
    Buffer *staged = &replica->intake.staged;
    if (replica->snapshot_lsn == 0 || lsn < replica->snapshot_lsn) {
        return true;
    }
    if (!replica_flush(replica)) {
        return false;
    }
    Buffer emptied = *staged;
    *staged = replica->snapshot;
    replica->snapshot = emptied;
    replica->lsn = replica->lsn > replica->snapshot_lsn ? replica->lsn : replica->snapshot_lsn;
    for (Follower *follower = replica->followers; follower != NULL; follower = follower->next) {
        if (follower->stage == STAGE_HAS_SNAPSHOT) {
            items_add_state(staged, follower->id,
                            (RecipientState){true, .clock = frontier_closed_at(TIME_BEFORE_ALL)});
            follower->stage = STAGE_FOLLOWING;
            follower->is_current = true;
            follower->position = (PgPosition){
                .has_begun = true, .is_loaded = true, .signature = follower->signature};
        }
    }
    items_add_commit(staged, false);
    replica->whole_length = staged->length;
    replica_drop_snapshot(replica);
    return replica_flush(replica);
}

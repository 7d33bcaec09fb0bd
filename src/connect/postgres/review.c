/*
 * The log says nothing of a table that is dropped, or whose rows an ALTER has rewritten. So the
 * catalog is asked now and then, and a table that is no longer what it was is loaded again.
 */
#include "connect/postgres/replica.h"

#include "base/hash.h"
#include "format/pg_types.h"

bool table_check(const PgTable *table, bool is_stream, bool has_publication, Error *error)
{
    const char *name = table->name;
    if (!table->is_table || !table->is_logged) {
        error_set(error, SQLSTATE_WRONG_OBJECT_TYPE,
                  "%.200s is %s, whose changes PostgreSQL does not log", name,
                  table->is_table ? "an unlogged table" : "not a table");
        return error_hint(error, "name an ordinary table; a view can be written again in Weir");
    }
    if (!table->may_be_read || !(has_publication || table->may_be_published)) {
        error_set(error, SQLSTATE_PATH_REFUSED, "this user may not %s %.200s",
                  table->may_be_read ? "publish" : "read", name);
        return error_hint(
            error,
            table->may_be_read
                ? "it must own the table, and have CREATE on the database; or have the owner "
                  "CREATE PUBLICATION, and name that in the option publication"
                : "GRANT SELECT on it");
    }
    if (table->hides_rows) {
        error_set(error, SQLSTATE_PATH_REFUSED,
                  "row-level security hides rows of %.200s from this user", name);
        return error_hint(error,
                          "its changes would come unfiltered; name a user who has BYPASSRLS");
    }
    if (!is_stream && !table->has_key && !table->sends_old_rows) {
        error_set(error, SQLSTATE_INVALID_DEFINITION,
                  "%.200s has no primary key, so a change would not say which row it is for", name);
        return error_hint(error,
                          "add one, or run ALTER TABLE %.200s REPLICA IDENTITY FULL; CREATE STREAM "
                          "reads just its inserts",
                          name);
    }
    return true;
}

uint64_t table_signature(const PgTable *table, const Follower *follower)
{
    uint64_t hash = hash_word(1, table->oid);
    hash =
        follower->is_stream ? hash : hash_bytes(hash, table->partitions, strlen(table->partitions));
    for (size_t i = 0; i < follower->column_count; i++) {
        const PgColumn *column = pg_table_find_column(table, follower->columns[i].name);
        hash = hash_word(hash, column != NULL ? (uint64_t)column->number : 0);
        hash = hash_word(
            hash, column != NULL ? (uint64_t)column->type << 32 | (uint32_t)column->modifier : 0);
    }
    return hash;
}

static bool check_columns(const PgTable *table, const Follower *follower, Error *error)
{
    for (size_t i = 0; i < follower->column_count; i++) {
        const PgColumn *column = pg_table_find_column(table, follower->columns[i].name);
        if (column != NULL && !column->may_be_read) {
            error_set(error, SQLSTATE_PATH_REFUSED,
                      "this user may not read the column \"%.100s\" of %.200s", column->name,
                      table->name);
            return error_hint(error, "GRANT SELECT on it, or declare just the other columns");
        }
    }
    return true;
}

static bool check_key(const PgTable *table, const Follower *follower, Error *error)
{
    size_t key_count = 0;
    size_t own_count = 0;
    bool fits = true;
    for (size_t i = 0; i < table->column_count; i++) {
        key_count += table->columns[i].is_in_key;
    }
    for (size_t i = 0; i < follower->column_count; i++) {
        const PgColumn *column = pg_table_find_column(table, follower->columns[i].name);
        own_count += follower->columns[i].is_key;
        fits &= !follower->columns[i].is_key ||
                (column != NULL && (column->is_in_key || key_count == 0));
    }
    fits &= own_count > 0 && key_count > 0 ? own_count == key_count : table->sends_old_rows;
    if (follower->is_stream || fits) {
        return true;
    }
    error_set(error, SQLSTATE_INVALID_DEFINITION,
              "the key of %.200s is no longer the one that it had", table->name);
    return error_hint(error, "drop the table in Weir, and create it again");
}

static void note_problem(Replica *replica, Follower *follower, const Error *problem)
{
    pthread_mutex_lock(&replica->link.mutex);
    follower->problem = *problem;
    pthread_mutex_unlock(&replica->link.mutex);
}

static bool suspend(Replica *replica, Follower *follower, Error *problem)
{
    if (follower->stage == STAGE_SUSPENDED) {
        return true;
    }
    endpoint_scrub(&replica->link.endpoint, problem);
    note_problem(replica, follower, problem);
    follower->stage = STAGE_SUSPENDED;
    follower->is_current = false;
    Error incident;
    error_clear(&incident);
    error_set(&incident, problem->code, "it is not followed until this is mended: %.400s",
              problem->message);
    error_hint(&incident, "%s", problem->hint);
    return replica_report(replica, follower, "schema", &incident);
}

bool follower_lose_history(Replica *replica, Follower *follower, const char *cause)
{
    Error gap;
    error_clear(&gap);
    error_set(&gap, SQLSTATE_WRONG_STATE, "changes of %.200s may have been missed: %s",
              follower->table_name, cause);
    error_hint(&gap,
               follower->is_stream
                   ? "the stream goes on with the rows that are inserted from now on"
                   : "the table is loaded again, and comes to its present rows in one instant");
    follower->is_current = false;
    follower->stage = STAGE_JOINING;
    replica->needs_review = true;
    return replica_report(replica, follower, "gap", &gap);
}

static bool report_change(Replica *replica, const Follower *follower, const PgTable *table)
{
    NameList lost = {0};
    for (size_t i = 0; i < follower->column_count; i++) {
        if (pg_table_find_column(table, follower->columns[i].name) == NULL) {
            name_list_add(&lost, follower->columns[i].name);
        }
    }
    Error change;
    error_clear(&change);
    if (lost.count > 0) {
        error_set(&change, SQLSTATE_UNDEFINED_COLUMN,
                  "%.100s no longer has %.300s, which is NULL from now on", table->name, lost.text);
    } else {
        error_set(&change, SQLSTATE_TYPE_MISMATCH,
                  "%.200s has been altered in its columns or its partitions", table->name);
    }
    error_hint(&change, "%sto take up its new columns, drop it in Weir and create it again",
               follower->is_stream ? "" : "its rows are loaded again; ");
    return replica_report(replica, follower, "schema", &change);
}

static bool is_about_the_connection(const Error *error)
{
    return !error_is_set(error) || strncmp(error->code, "08", 2) == 0 ||
           strncmp(error->code, "57", 2) == 0;
}

static bool check_follower(Replica *replica, const Follower *follower, const PgTable *table,
                           bool *was_unpublished, Error *problem)
{
    if (table->oid == 0) {
        return pg_table_report_missing(&replica->link, follower->table_name, problem);
    }
    return table_check(table, follower->is_stream, replica->publication != NULL, problem) &&
           check_columns(table, follower, problem) && check_key(table, follower, problem) &&
           publication_add(replica, follower, table, was_unpublished, problem);
}

/* A stream is never loaded twice, so it takes the new definition at once. */
static bool follow_definition(Replica *replica, Follower *follower, const PgTable *table)
{
    uint64_t signature = table_signature(table, follower);
    uint64_t known = follower->signature != 0 ? follower->signature : follower->position.signature;
    bool has_changed = follower->position.is_loaded && signature != known;
    if (has_changed && !report_change(replica, follower, table)) {
        return false;
    }
    bool is_stale = !follower->is_stream && signature != follower->position.signature;
    follower->is_current &= follower->oid == 0 || follower->oid == table->oid;
    follower->signature = signature;
    follower->oid = table->oid;
    follower->position.signature = follower->is_stream ? signature : follower->position.signature;
    follower->stage = follower->is_current && !is_stale ? STAGE_FOLLOWING : STAGE_NEEDS_SNAPSHOT;
    for (size_t i = 0; i < follower->column_count; i++) {
        const PgColumn *column = pg_table_find_column(table, follower->columns[i].name);
        follower->columns[i].is_padded = column != NULL && column->type == PG_OID_BPCHAR;
        follower->columns[i].is_expected = column != NULL && !column->is_generated;
    }
    relations_place_columns(replica, follower);
    return true;
}

static bool review_follower(Replica *replica, Follower *follower, Arena *arena, Error *error)
{
    PgTable table;
    Error problem;
    error_clear(&problem);
    bool was_unpublished = false;
    if (!pg_table_look_up(&replica->control, follower->table_name, arena, &table, error)) {
        return false;
    }
    if (!check_follower(replica, follower, &table, &was_unpublished, &problem)) {
        *error = is_about_the_connection(&problem) ? problem : *error;
        return !is_about_the_connection(&problem) && suspend(replica, follower, &problem);
    }
    note_problem(replica, follower, &problem);
    bool has_missed = was_unpublished && follower->is_current;
    return (!has_missed ||
            follower_lose_history(replica, follower,
                                  "it has been made anew, or taken out of its publication")) &&
           follow_definition(replica, follower, &table);
}

bool replica_review(Replica *replica, Error *error)
{
    Arena arena;
    arena_init(&arena, &replica->link.memory);
    bool is_done = true;
    for (Follower *follower = replica->followers; is_done && follower != NULL;
         follower = follower->next) {
        is_done = review_follower(replica, follower, &arena, error);
        arena_clear(&arena);
    }
    arena_release(&arena);
    replica->needs_review = false;
    replica->review_ms = steady_clock_ms();
    return is_done && publication_prune(replica, error) &&
           ask_for_end_of_log(&replica->control, &replica->end_lsn, error);
}

/*
 * What a replica keeps in the database: a slot, a publication NAME for its tables, and one
 * NAME_inserts for its streams, whose tables then need no key.
 *
 * Without a folder the slot is temporary, and NAME has the id of the connection that holds it. So
 * the publications of a process that was killed can be told, and are dropped by the next.
 */
#include "connect/postgres/replica.h"
#include "expr/functions/quoting.h"

#include <stdio.h>
#include <stdlib.h>

static const char *const SUFFIXES[] = {"", "_inserts"};

Lsn lsn_of_text(const char *text)
{
    char *slash;
    Lsn high = strtoull(text, &slash, 16);
    return *slash == '/' ? high << 32 | strtoull(slash + 1, NULL, 16) : 0;
}

bool ask_for_end_of_log(PgConnection *connection, Lsn *end, Error *error)
{
    PGresult *result = pg_query(connection, "SELECT pg_current_wal_flush_lsn()", NULL, error);
    *end = result != NULL ? lsn_of_text(libpq.value(result, 0, 0)) : 0;
    libpq.clear(result);
    return result != NULL;
}

/* Runs each statement that the query gives. */
static bool run_all(PgConnection *connection, const char *query, const char *const *parameters,
                    Error *error)
{
    PGresult *statements = pg_query(connection, query, parameters, error);
    bool is_done = statements != NULL;
    for (int row = 0; is_done && row < libpq.row_count(statements); row++) {
        is_done = pg_run(connection, error, "%s", libpq.value(statements, row, 0));
    }
    libpq.clear(statements);
    return is_done;
}

static bool ask(PgConnection *connection, const char *query, const char *const *parameters,
                bool *answer, Error *error)
{
    PGresult *result = pg_query(connection, query, parameters, error);
    *answer = result != NULL && libpq.row_count(result) > 0 && pg_is_true(result, 0, 0);
    libpq.clear(result);
    return result != NULL;
}

/* ---- Publications --------------------------------------------------------------------------- */

typedef struct PublicationName {
    char text[SLOT_NAME_BYTES + 16];
} PublicationName;

static PublicationName publication_for(const Replica *replica, bool is_stream)
{
    PublicationName name;
    snprintf(name.text, sizeof name.text, "%s%s", replica->slot, SUFFIXES[is_stream]);
    return name;
}

static bool drop_publications(Replica *replica, Error *error)
{
    return replica->publication != NULL ||
           pg_run(&replica->control, error, "DROP PUBLICATION IF EXISTS \"%s\", \"%s\"",
                  publication_for(replica, false).text, publication_for(replica, true).text);
}

static bool drop_abandoned_publications(Replica *replica, Error *error)
{
    return run_all(
        &replica->control,
        "SELECT format('DROP PUBLICATION IF EXISTS %I', pubname) FROM pg_publication "
        "WHERE pubname ~ '^weir_temporary_[0-9]+(_inserts)?$' AND pg_has_role(pubowner, 'USAGE') "
        "AND substring(pubname FROM '[0-9]+') NOT IN (SELECT pid::text FROM pg_stat_activity)",
        NULL, error);
}

/* A slot cannot decode what was written while one of them was missing. */
static bool prepare_publications(Replica *replica, bool *are_new, Error *error)
{
    PublicationName tables = publication_for(replica, false);
    PublicationName streams = publication_for(replica, true);
    bool are_there = true;
    if (replica->publication == NULL &&
        !(drop_abandoned_publications(replica, error) &&
          ask(&replica->control,
              "SELECT count(*) = 2 FROM pg_publication WHERE pubname IN ($1, $2)",
              (const char *[]){tables.text, streams.text, NULL}, &are_there, error))) {
        return false;
    }
    *are_new = !are_there;
    return are_there ||
           (drop_publications(replica, error) &&
            pg_run(&replica->control, error,
                   "CREATE PUBLICATION \"%s\" WITH (publish_via_partition_root = true); "
                   "CREATE PUBLICATION \"%s\" WITH (publish = 'insert', publish_via_partition_root "
                   "= true)",
                   tables.text, streams.text));
}

bool publication_check(PgConnection *connection, const char *publication, const PgTable *table,
                       Error *error)
{
    char count[24];
    size_t sent_count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        sent_count += !table->columns[i].is_generated;
    }
    snprintf(count, sizeof count, "%zu", sent_count);
    bool is_whole;
    if (!ask(connection,
             "SELECT pubinsert AND pubupdate AND pubdelete AND pubtruncate AND to_jsonb(t) ->> "
             "'rowfilter' IS NULL "
             "AND coalesce(jsonb_array_length(to_jsonb(t) -> 'attnames') >= $3::int, true) "
             "FROM pg_publication JOIN pg_publication_tables t USING (pubname) "
             "WHERE pubname = $1 AND format('%I.%I', schemaname, tablename) = $2",
             (const char *[]){publication, table->name, count, NULL}, &is_whole, error)) {
        return false;
    }
    if (!is_whole) {
        error_set(error, SQLSTATE_INVALID_DEFINITION,
                  "the publication \"%.100s\" does not have all the changes of %.200s", publication,
                  table->name);
        error_hint(error, "add the table to it, with all its rows, columns and kinds of change");
    }
    return is_whole;
}

bool publication_add(Replica *replica, const Follower *follower, const PgTable *table,
                     bool *was_missing, Error *error)
{
    PublicationName name = publication_for(replica, follower->is_stream);
    bool is_there;
    *was_missing = false;
    if (replica->publication != NULL) {
        return publication_check(&replica->control, replica->publication, table, error);
    }
    if (!ask(&replica->control,
             "SELECT true FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid "
             "WHERE pubname = $1 AND prrelid = $2::regclass",
             (const char *[]){name.text, table->name, NULL}, &is_there, error)) {
        return false;
    }
    *was_missing = !is_there;
    return is_there || pg_run(&replica->control, error,
                              "ALTER PUBLICATION \"%s\" ADD TABLE ONLY %s", name.text, table->name);
}

/* One that is suspended is taken out too, since without a key it could not be updated. */
bool publication_prune(Replica *replica, Error *error)
{
    Buffer oids;
    buffer_init(&oids, &replica->link.memory);
    bool is_done = true;
    for (int is_stream = 0; is_done && replica->publication == NULL && is_stream <= 1;
         is_stream++) {
        buffer_clear(&oids);
        buffer_append_text(&oids, "{0");
        for (const Follower *follower = replica->followers; follower != NULL;
             follower = follower->next) {
            bool is_kept = follower->is_stream == is_stream && follower->stage != STAGE_SUSPENDED;
            buffer_format(&oids, ",%u", is_kept ? follower->oid : 0);
        }
        buffer_append_byte(&oids, '}');
        is_done =
            buffer_text(&oids) != NULL &&
            run_all(&replica->control,
                    "SELECT format('ALTER PUBLICATION %I DROP TABLE ONLY %s', pubname, "
                    "prrelid::regclass) "
                    "FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid "
                    "WHERE pubname = $1 AND prrelid <> ALL ($2::oid[])",
                    (const char *[]){publication_for(replica, is_stream).text, oids.bytes, NULL},
                    error);
    }
    buffer_release(&oids);
    return is_done;
}

/* ---- The slot ------------------------------------------------------------------------------- */

typedef struct SlotState {
    bool is_there;
    bool is_usable;
    Lsn confirmed;
} SlotState;

static bool look_up_slot(Replica *replica, SlotState *state, Error *error)
{
    PGresult *result = pg_query(&replica->control,
                                "SELECT plugin = 'pgoutput' AND database = current_database(), "
                                "wal_status IS DISTINCT FROM 'lost', confirmed_flush_lsn "
                                "FROM pg_replication_slots WHERE slot_name = $1",
                                (const char *[]){replica->slot, NULL}, error);
    *state = (SlotState){.is_there = result != NULL && libpq.row_count(result) > 0};
    bool is_foreign = state->is_there && !pg_is_true(result, 0, 0);
    if (state->is_there) {
        state->confirmed = lsn_of_text(libpq.value(result, 0, 2));
        state->is_usable = pg_is_true(result, 0, 1) && state->confirmed != 0;
    }
    libpq.clear(result);
    if (is_foreign) {
        error_set(error, SQLSTATE_OBJECT_IN_USE,
                  "the slot \"%s\" is for another database or plugin", replica->slot);
        return error_hint(error, "name another with the option slot");
    }
    return result != NULL;
}

static bool create_slot(Replica *replica, Error *error)
{
    char command[SLOT_NAME_BYTES + 96];
    snprintf(command, sizeof command,
             "CREATE_REPLICATION_SLOT \"%s\" %s LOGICAL pgoutput NOEXPORT_SNAPSHOT", replica->slot,
             replica->is_durable ? "" : "TEMPORARY");
    PGresult *result = pg_query(&replica->stream, command, NULL, error);
    replica->lsn = result != NULL ? lsn_of_text(libpq.value(result, 0, 1)) : 0;
    libpq.clear(result);
    return result != NULL;
}

/* The stream starts at the earliest position that the slot can still serve. */
static bool check_positions(Replica *replica, Lsn earliest, const char *cause)
{
    bool is_done = true;
    Lsn start = UINT64_MAX;
    for (Follower *follower = replica->followers; is_done && follower != NULL;
         follower = follower->next) {
        const PgPosition *position = &follower->position;
        if (follower->is_current && (position->lsn < earliest || position->lsn > replica->end_lsn ||
                                     strcmp(position->slot, replica->slot) != 0)) {
            is_done = follower_lose_history(replica, follower, cause);
        }
        start = follower->is_current && position->lsn < start ? position->lsn : start;
    }
    replica->lsn = start != UINT64_MAX ? start : replica->lsn;
    return is_done;
}

bool slot_prepare(Replica *replica, Error *error)
{
    SlotState state;
    bool has_new_publications;
    if (!replica->is_durable) {
        snprintf(replica->slot, sizeof replica->slot, "weir_temporary_%d",
                 libpq.backend_id(replica->stream.handle));
    }
    if (!look_up_slot(replica, &state, error) ||
        !prepare_publications(replica, &has_new_publications, error) ||
        !ask_for_end_of_log(&replica->control, &replica->end_lsn, error)) {
        return false;
    }
    if (state.is_usable && !has_new_publications) {
        replica->lsn = state.confirmed;
        return check_positions(replica, state.confirmed,
                               "the slot is not where this input has left it");
    }
    const char *cause = !replica->is_durable
                            ? "without a data folder, the slot goes with the connection"
                        : state.is_there ? "the slot has lost its log or its publication"
                                         : "the slot is gone";
    return (!state.is_there ||
            pg_run(&replica->stream, error, "DROP_REPLICATION_SLOT \"%s\"", replica->slot)) &&
           check_positions(replica, UINT64_MAX, cause) && create_slot(replica, error);
}

bool slot_start_streaming(Replica *replica, Error *error)
{
    Buffer names;
    Buffer literal;
    buffer_init(&names, &replica->link.memory);
    buffer_init(&literal, names.memory);
    pg_append_name(&names, replica->publication != NULL ? replica->publication
                                                        : publication_for(replica, false).text);
    if (replica->publication == NULL) {
        buffer_append_byte(&names, ',');
        pg_append_name(&names, publication_for(replica, true).text);
    }
    append_quoted_literal(&literal, buffer_text(&names) != NULL ? names.bytes : "");
    replica->is_streaming =
        !names.failed && buffer_text(&literal) != NULL &&
        pg_run(
            &replica->stream, error,
            "START_REPLICATION SLOT \"%s\" LOGICAL %X/%X (proto_version '1', publication_names %s)",
            replica->slot, (unsigned)(replica->lsn >> 32), (unsigned)replica->lsn, literal.bytes);
    buffer_release(&names);
    buffer_release(&literal);
    return replica->is_streaming;
}

/* The server may not have noticed yet that the connection which used the slot has ended. */
bool slot_remove(Replica *replica, Error *error)
{
    SlotState state = {0};
    bool is_removed =
        (!replica->is_durable || look_up_slot(replica, &state, error)) &&
        (!state.is_there ||
         (pg_connect(&replica->stream, &replica->login, PG_FOR_REPLICATION, error) &&
          pg_run(&replica->stream, error, "DROP_REPLICATION_SLOT \"%s\" WAIT", replica->slot)));
    return is_removed && drop_publications(replica, error);
}

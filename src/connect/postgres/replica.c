/* A replica's session, on its link's thread. */
#include "connect/postgres/replica.h"

#include <stdio.h>

#include "plan/catalog.h"

enum {
    POSITION_VERSION = 1,
    TURN_MS = 500,
    SNAPSHOT_TURN_MS = 10,
    REVIEW_INTERVAL_MS = 2000,
    PROGRESS_INTERVAL_MS = 5000, /* for a position that comes with no change, and costs a sync */
    REPORT_INTERVAL_MS = 100,
    HEARTBEAT_INTERVAL_MS = 1000,
    SILENCE_TIMEOUT_MS =
        120000, /* a server that is busy with other tables' changes is slow to answer */
};

void transfer_pg_position(Transfer *transfer, PgPosition *position)
{
    int64_t version = POSITION_VERSION;
    const char *slot = position->slot;
    size_t length = strlen(slot);
    transfer_integer(transfer, &version);
    transfer_bytes(transfer, &slot, &length);
    if (version != POSITION_VERSION || length >= sizeof position->slot) {
        transfer_reject(transfer);
    } else if (transfer_is_reading(transfer)) {
        snprintf(position->slot, sizeof position->slot, "%.*s", (int)length,
                 length > 0 ? slot : "");
    }
    transfer_flag(transfer, &position->has_begun);
    transfer_flag(transfer, &position->is_loaded);
    transfer_unsigned(transfer, &position->lsn);
    transfer_unsigned(transfer, &position->signature);
}

void follower_free(Follower *follower)
{
    arena_release(&follower->arena);
    memory_free(follower);
}

/* ---- To the engine -------------------------------------------------------------------------- */

static void stage_position(Replica *replica, Follower *follower)
{
    PgPosition *position = &follower->position;
    Buffer *bytes = &replica->cells;
    if (follower->is_current || !position->is_loaded) {
        memcpy(position->slot, replica->slot, sizeof position->slot);
        position->has_begun = true;
    }
    position->lsn =
        follower->is_current && replica->lsn > position->lsn ? replica->lsn : position->lsn;
    Transfer transfer = transfer_to(bytes);
    transfer_pg_position(&transfer, position);
    replica->intake.staged.failed |= bytes->failed;
    items_add_state(&replica->intake.staged, follower->id,
                    (RecipientState){
                        false, frontier_closed_at(TIME_BEFORE_ALL), {bytes->bytes, bytes->length}});
    buffer_clear(bytes);
}

/* If memory runs out, what was staged is lost, and so is all that the positions promise. */
bool replica_flush(Replica *replica)
{
    if (replica->whole_length == 0 && replica->told_lsn == replica->lsn) {
        return true;
    }
    for (Follower *follower = replica->followers; follower != NULL; follower = follower->next) {
        stage_position(replica, follower);
    }
    items_add_commit(&replica->intake.staged, true);
    replica->whole_length = 0;
    replica->told_lsn = replica->lsn;
    replica->told_ms = steady_clock_ms();
    if (intake_commit(&replica->intake)) {
        return true;
    }
    for (Follower *follower = replica->followers; follower != NULL; follower = follower->next) {
        follower->position.lsn = 0;
    }
    return false;
}

bool replica_report(Replica *replica, const Follower *follower, const char *kind, Error *gap)
{
    if (replica->whole_length > 0 && !replica_flush(replica)) {
        return false;
    }
    endpoint_scrub(&replica->link.endpoint, gap);
    items_add_gap(&replica->intake.staged, follower->id, kind, gap);
    return intake_commit(&replica->intake);
}

/* ---- To the server -------------------------------------------------------------------------- */

static char *put_number(char *next, uint64_t number)
{
    for (int shift = 56; shift >= 0; shift -= 8) {
        *next++ = (char)(number >> shift);
    }
    return next;
}

/* It asks for an answer when it wants to know how far the stream has come. */
bool replica_tend(void *context, Error *error)
{
    Replica *replica = context;
    pthread_mutex_lock(&replica->link.mutex);
    Lsn durable = replica->durable;
    pthread_mutex_unlock(&replica->link.mutex);
    int64_t now_ms = steady_clock_ms();
    bool asks = (replica->snapshot_lsn != 0 && replica->is_reading) ||
                now_ms - replica->heard_ms > HEARTBEAT_INTERVAL_MS;
    int64_t interval_ms = replica->snapshot_lsn != 0 && replica->is_reading ? SNAPSHOT_TURN_MS
                          : durable != replica->reported                    ? REPORT_INTERVAL_MS
                                                                            : HEARTBEAT_INTERVAL_MS;
    if (!replica->is_streaming ||
        now_ms - replica->reported_ms < (replica->owes_reply ? SNAPSHOT_TURN_MS : interval_ms)) {
        return true;
    }
    char message[2 + 4 * sizeof(Lsn)] = {'r'};
    char *next = put_number(
        put_number(put_number(put_number(message + 1, replica->lsn), durable), durable), 0);
    *next = (char)(asks && replica->is_reading);
    replica->reported = durable;
    replica->reported_ms = now_ms;
    replica->owes_reply = false;
    return pg_copy_write(&replica->stream, message, sizeof message, error);
}

/* ---- The session ---------------------------------------------------------------------------- */

/* Those that join are added at the end, and those that have been dropped are freed. */
static void take_requests(Replica *replica)
{
    atomic_store(&replica->has_requests, false);
    pthread_mutex_lock(&replica->link.mutex);
    Follower **link = &replica->followers;
    while (*link != NULL || replica->joining != NULL) {
        if (*link == NULL) {
            *link = replica->joining;
            replica->joining = NULL;
        }
        Follower *follower = *link;
        if (follower->is_dropped) {
            *link = follower->next;
            follower_free(follower);
        } else {
            link = &follower->next;
        }
    }
    pthread_mutex_unlock(&replica->link.mutex);
    replica->needs_review = true;
}

static bool connect_replica(void *owner, Error *error)
{
    Replica *replica = owner;
    Link *link = &replica->link;
    take_requests(replica);
    replica->control = (PgConnection){link, .tend = replica_tend, .context = replica};
    replica->stream = (PgConnection){.link = link};
    replica->values = memory_allocate(&link->memory, 2 * (MAX_COLUMNS + 1) * sizeof(SentValue));
    bool is_ready = replica->values != NULL &&
                    pg_connect(&replica->control, &replica->login, PG_FOR_SQL, error) &&
                    pg_connect(&replica->stream, &replica->login, PG_FOR_REPLICATION, error) &&
                    slot_prepare(replica, error) && slot_start_streaming(replica, error);
    replica->heard_ms = steady_clock_ms();
    return is_ready;
}

static void disconnect(void *owner)
{
    Replica *replica = owner;
    Error ignored;
    error_clear(&ignored);
    replica->reported_ms = 0;
    replica_tend(replica, &ignored);
    replica->is_streaming = false;
    replica->commit_lsn = 0;
    replica->intake.staged.length = replica->whole_length;
    replica->intake.staged.failed = false;
    if (replica->whole_length > 0) {
        replica_flush(replica);
    }
    replica_drop_snapshot(replica);
    intake_note_caught_up(&replica->intake, false);
    pg_close(&replica->stream);
    pg_close(&replica->control);
    relations_free(replica);
    memory_free(replica->values);
    replica->values = NULL;
}

/* One that comes with a position behind the stream has missed what lies between. */
static bool admit_newcomers(Replica *replica)
{
    bool is_done = true;
    for (Follower *follower = replica->followers; is_done && follower != NULL;
         follower = follower->next) {
        const PgPosition *position = &follower->position;
        if (follower->stage == STAGE_JOINING && follower->is_current &&
            (position->lsn < replica->lsn || strcmp(position->slot, replica->slot) != 0)) {
            is_done = follower_lose_history(replica, follower, "the slot has gone on without it");
        }
    }
    return is_done;
}

/* It comes between transactions. Only one snapshot waits at a time. */
static bool look_after(Replica *replica, Error *error)
{
    bool is_due = replica->needs_review || atomic_load(&replica->has_requests) ||
                  steady_clock_ms() - replica->review_ms >= REVIEW_INTERVAL_MS;
    if (!is_due || replica->snapshot_lsn != 0) {
        return true;
    }
    if (replica->whole_length > 0 && !replica_flush(replica)) {
        return false;
    }
    take_requests(replica);
    bool is_done = admit_newcomers(replica) && replica_review(replica, error) &&
                   replica_take_snapshots(replica, error);
    replica->heard_ms = steady_clock_ms();
    return is_done && replica_reach_snapshot(replica, replica->lsn);
}

/* Reads until the server has no more for now, or a batch is whole. */
static bool receive(Replica *replica, bool *is_dry, Error *error)
{
    while (replica->commit_lsn != 0 || !intake_has_batch(&replica->intake)) {
        char *bytes;
        size_t length;
        PgCopying copying = pg_copy_read(&replica->stream, &bytes, &length, error);
        if (copying != PG_COPY_DATA) {
            *is_dry = true;
            return copying == PG_COPY_DRY ||
                   link_has_failed(&replica->link, "the server has ended the stream", error);
        }
        bool is_taken = pgoutput_take(replica, bytes, length, error);
        libpq.free_memory(bytes);
        replica->has_heard = true;
        if (!is_taken) {
            return false;
        }
    }
    return true;
}

/* A server that is shutting down waits until all that it has sent is confirmed. */
static bool pass_on(Replica *replica, bool is_dry)
{
    bool is_due = replica->whole_length > 0 || replica->owes_reply ||
                  steady_clock_ms() - replica->told_ms >= PROGRESS_INTERVAL_MS;
    if (is_due && !replica_flush(replica)) {
        return false;
    }
    Lsn lag = replica->end_lsn > replica->lsn ? replica->end_lsn - replica->lsn : 0;
    atomic_store(&replica->link.lag, (long long)lag);
    intake_note_caught_up(&replica->intake, is_dry && lag == 0 && replica->snapshot_lsn == 0);
    return true;
}

static bool take_turn(Replica *replica, Error *error)
{
    Link *link = &replica->link;
    bool is_dry = false;
    replica->is_reading = false;
    if (replica->commit_lsn == 0 && !look_after(replica, error)) {
        return false;
    }
    if (replica->commit_lsn == 0 && !intake_has_room(&replica->intake)) {
        link_wait(link, -1, 0, TURN_MS);
        replica->heard_ms = steady_clock_ms();
        return replica_tend(replica, error);
    }
    replica->is_reading = true;
    replica->has_heard = false;
    if (!receive(replica, &is_dry, error) ||
        (replica->commit_lsn == 0 && !pass_on(replica, is_dry)) || !replica_tend(replica, error)) {
        return false;
    }
    replica->heard_ms = replica->has_heard ? steady_clock_ms() : replica->heard_ms;
    if (steady_clock_ms() - replica->heard_ms > SILENCE_TIMEOUT_MS) {
        return link_has_failed(link, "it does not answer", error);
    }
    bool is_pressed = replica->snapshot_lsn != 0 || replica->owes_reply;
    int64_t wait_ms = is_pressed                               ? SNAPSHOT_TURN_MS
                      : replica->reported != replica->told_lsn ? REPORT_INTERVAL_MS
                                                               : TURN_MS;
    return !is_dry ||
           pg_await_input(
               &replica->stream,
               replica->needs_review && replica->commit_lsn == 0 && !is_pressed ? 0 : wait_ms,
               error);
}

static bool serve(void *owner, Error *error)
{
    Replica *replica = owner;
    bool is_well = look_after(replica, error);
    if (is_well) {
        link_note_up(&replica->link);
    }
    while (is_well && !link_is_stopping(&replica->link)) {
        is_well = take_turn(replica, error);
    }
    return is_well;
}

static bool leave(void *owner, Error *error)
{
    Replica *replica = owner;
    replica->control =
        (PgConnection){&replica->link, .end_ms = steady_clock_ms() + CONNECT_TIMEOUT_MS};
    replica->stream = replica->control;
    bool has_left = replica->slot[0] == '\0' ||
                    (pg_connect(&replica->control, &replica->login, PG_FOR_SQL, error) &&
                     slot_remove(replica, error));
    pg_close(&replica->control);
    pg_close(&replica->stream);
    if (!has_left && replica->is_durable) {
        error->hint[0] = '\0';
        error_hint(error,
                   "its slot keeps the log from being freed; run there: SELECT "
                   "pg_drop_replication_slot('%s'); "
                   "DROP PUBLICATION IF EXISTS %s, %s_inserts",
                   replica->slot, replica->slot, replica->slot);
    }
    return has_left;
}

const LinkClass REPLICA_LINK = {connect_replica, serve, disconnect, leave};

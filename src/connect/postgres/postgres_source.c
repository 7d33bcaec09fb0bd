/* One input's table, on the engine's thread. It shares a replica with those of its database. */
#include "connect/postgres/postgres.h"

#include <stdio.h>

#include "base/hash.h"
#include "connect/postgres/replica.h"
#include "format/pg_types.h"

enum {
    LONGEST_SLOT_BYTES = 55, /* which leaves room for the suffix of a publication */
};

typedef struct PostgresSource {
    Recipient recipient;
    Arena arena;
    const atomic_bool *is_interrupted;
    Replica *replica;
    Follower *follower; /* once it has started; the replica's thread frees it */
    PgPosition position;
    const char *table_name;
    const char *time_column;
    bool is_stream;
    bool skips_snapshot;
    bool is_forgotten;

    Link probe; /* asks about the table when the input is created */
    PgLogin login;
    const char *slot;
    const char *publication;
    PgConnection connection;
    Arena table_arena;
    PgTable table;
} PostgresSource;

/* ---- The probe ------------------------------------------------------------------------------ */

static bool check_server(PostgresSource *self, Error *error)
{
    PGresult *result =
        pg_query(&self->connection,
                 "SELECT current_setting('wal_level') = 'logical', count(*) + $1::int <= "
                 "current_setting('max_replication_slots')::int FROM pg_replication_slots "
                 "WHERE slot_name NOT LIKE 'weir\\_snapshot\\_%'",
                 (const char *[]){self->replica->holder_count > 1 ? "1" : "2", NULL}, error);
    const char *shown = self->probe.endpoint.shown;
    if (result != NULL && !pg_is_true(result, 0, 0)) {
        error_set(error, SQLSTATE_WRONG_STATE,
                  "%.200s does not log enough for its changes to be followed", shown);
        error_hint(error, "run ALTER SYSTEM SET wal_level = logical there, and restart it");
    } else if (result != NULL && !pg_is_true(result, 0, 1)) {
        error_set(error, SQLSTATE_LIMIT_EXCEEDED, "%.200s has too few free replication slots",
                  shown);
        error_hint(
            error,
            "Weir needs one, and another while it loads a table; raise max_replication_slots");
    }
    libpq.clear(result);
    return result != NULL && !error_is_set(error);
}

/* Weir would move it on, or make it anew, and its owner would lose its place. */
static bool check_slot_is_free(PostgresSource *self, Error *error)
{
    const Replica *replica = self->replica;
    if (self->slot == NULL || !replica->is_durable || replica->holder_count > 1) {
        return true;
    }
    PGresult *result =
        pg_query(&self->connection, "SELECT FROM pg_replication_slots WHERE slot_name = $1",
                 (const char *[]){self->slot, NULL}, error);
    bool is_free = result != NULL && libpq.row_count(result) == 0;
    libpq.clear(result);
    if (result != NULL && !is_free) {
        error_set(error, SQLSTATE_OBJECT_IN_USE, "%.200s already has a slot \"%s\"",
                  self->probe.endpoint.shown, self->slot);
        error_hint(error,
                   "Weir makes its own; give another name, or drop that one if nothing needs it");
    }
    return is_free;
}

static bool check_table(PostgresSource *self, Error *error)
{
    const PgTable *table = &self->table;
    if (table->oid == 0) {
        pg_table_report_missing(&self->probe, self->table_name, error);
        return error_hint(
            error,
            "the name is read as in SQL, so it may have a schema, and capitals need double quotes");
    }
    for (size_t i = 0; !self->is_stream && i < table->column_count; i++) {
        if (table->columns[i].is_generated && table->columns[i].is_in_key) {
            return error_set(
                error, SQLSTATE_NOT_SUPPORTED,
                "the key of %.200s has a generated column, which PostgreSQL does not send",
                table->name);
        }
    }
    return table_check(table, self->is_stream, self->publication != NULL, error) &&
           (self->publication == NULL ||
            publication_check(&self->connection, self->publication, table, error));
}

static bool probe_table(void *owner, Error *error)
{
    PostgresSource *self = owner;
    PgConnection *connection = &self->connection;
    if (!pg_connect(connection, &self->login, PG_FOR_SQL, error) || !check_server(self, error) ||
        !check_slot_is_free(self, error) ||
        !pg_table_look_up(connection, self->table_name, &self->table_arena, &self->table, error) ||
        !check_table(self, error)) {
        return false;
    }
    pg_close(connection);
    if (pg_connect(connection, &self->login, PG_FOR_REPLICATION, error)) {
        return true;
    }
    error->hint[0] = '\0';
    return error_hint(error,
                      "the user needs the attribute REPLICATION, and the server a free WAL sender");
}

static void end_probe(void *owner)
{
    pg_close(&((PostgresSource *)owner)->connection);
}

static const LinkClass PROBE_LINK = {probe_table, .disconnect = end_probe};

static bool tell_position(PostgresSource *self)
{
    Transfer transfer = transfer_to(&self->recipient.position);
    buffer_clear(&self->recipient.position);
    transfer_pg_position(&transfer, &self->position);
    return !self->recipient.position.failed;
}

/* The slot's name is in the log before the slot is made. */
static bool reach(Source *source, Error *error)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;
    bool is_reached = link_reach(&self->probe, self->is_interrupted, error);
    link_stop(&self->probe);
    if (replica->is_durable && replica->slot[0] == '\0') {
        snprintf(replica->slot, sizeof replica->slot, "weir_%016llx",
                 (unsigned long long)hash_random_seed());
    }
    if (replica->is_durable) {
        memcpy(self->position.slot, replica->slot, sizeof replica->slot);
    }
    return is_reached && tell_position(self);
}

/* Says so if it is. */
static bool is_left_out(const PostgresSource *self, const PgColumn *column)
{
    SourceObserver observer = self->recipient.observer;
    bool is_reserved = !self->is_stream &&
                       (strcmp(column->name, "_diff") == 0 || strcmp(column->name, "_op") == 0);
    char message[256];
    snprintf(message, sizeof message, "the column \"%.100s\" is left out, since %s", column->name,
             is_reserved ? "no table can have one of that name"
                         : "PostgreSQL does not send a generated one");
    if (is_reserved || column->is_generated) {
        observer.remark(
            observer.context,
            (Remark){message, is_reserved ? "rename it there"
                                          : "declare the columns, and compute it here with AS"});
    }
    return is_reserved || column->is_generated;
}

static bool infer(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error)
{
    PostgresSource *self = (PostgresSource *)source;
    (void)request;
    (void)error;
    *count = 0;
    *fields = arena_allocate_zeroed(arena, self->table.column_count + 1, sizeof **fields);
    for (size_t i = 0; *fields != NULL && i < self->table.column_count; i++) {
        const PgColumn *column = &self->table.columns[i];
        InferredField field = {arena_copy_text(arena, column->name, strlen(column->name)),
                               .has_values = true, .is_key = column->is_in_key && !self->is_stream};
        if (field.name == NULL) {
            return false;
        }
        if (!pg_type_read(column->type, column->modifier, &field.type)) {
            field.type = type_of(TYPE_TEXT);
        }
        if (!is_left_out(self, column)) {
            (*fields)[(*count)++] = field;
        }
    }
    if (self->table.has_heirs) {
        SourceObserver observer = self->recipient.observer;
        observer.remark(observer.context,
                        (Remark){"the rows of the tables that inherit from it are left out",
                                 "follow each of them, and read them with UNION ALL"});
    }
    if (*fields != NULL && !self->is_stream) {
        (*fields)[(*count)++] = (InferredField){"_diff", type_of(TYPE_BIGINT), .has_values = true};
    }
    return *fields != NULL;
}

/* ---- Reading -------------------------------------------------------------------------------- */

/* A slot that has been made counts for more than a name that was only drawn. */
static bool seek(Source *source, const char *position, size_t length, Error *error)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;
    Transfer transfer = transfer_from(position, length, &self->arena);
    transfer_pg_position(&transfer, &self->position);
    bool names_slot = replica->slot[0] == '\0' || (self->position.has_begun && !replica->has_begun);
    if (replica->is_durable && !replica->link.has_thread && names_slot) {
        memcpy(replica->slot, self->position.slot, sizeof replica->slot);
        replica->has_begun = self->position.has_begun;
    }
    return transfer_check(&transfer, error) && tell_position(self);
}

static const char *copy_text(Arena *arena, const char *text, bool *is_done)
{
    const char *copy = text != NULL ? arena_copy_text(arena, text, strlen(text)) : NULL;
    *is_done &= (copy != NULL) == (text != NULL);
    return copy;
}

static Follower *make_follower(const PostgresSource *self)
{
    const Recipient *recipient = &self->recipient;
    Memory *memory = &self->replica->link.memory;
    Follower *follower = memory_allocate(memory, sizeof *follower);
    if (follower == NULL) {
        return NULL;
    }
    *follower = (Follower){.id = recipient->id,
                           .is_stream = self->is_stream,
                           .skips_snapshot = self->skips_snapshot,
                           .column_count = recipient->field_count,
                           .position = self->position,
                           .is_current = self->position.is_loaded};
    arena_init(&follower->arena, memory);
    follower->columns =
        arena_allocate(&follower->arena, follower->column_count * sizeof(FollowedColumn));
    bool is_done = follower->columns != NULL;
    follower->table_name = copy_text(&follower->arena, self->table_name, &is_done);
    follower->time_column = copy_text(&follower->arena, self->time_column, &is_done);
    for (size_t i = 0; is_done && i < follower->column_count; i++) {
        const Field *field = &recipient->fields[i];
        follower->columns[i] = (FollowedColumn){copy_text(&follower->arena, field->name, &is_done),
                                                field->is_key, .place = -1};
        follower->has_key |= field->is_key;
    }
    if (!is_done) {
        follower_free(follower);
    }
    return is_done ? follower : NULL;
}

static void ask_replica(Replica *replica)
{
    atomic_store(&replica->has_requests, true);
    link_wake(&replica->link);
}

/* The thread learns of it at the next read, when all that start together have done so. */
static bool start(Source *source, const Field *fields, size_t count, Error *error)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;
    (void)error;
    self->recipient.id = ++replica->last_id;
    if (!transaction_reader_add(&replica->reader, &self->recipient, fields, count, &self->arena)) {
        return false;
    }
    self->follower = make_follower(self);
    if (self->follower == NULL) {
        return false;
    }
    pthread_mutex_lock(&replica->link.mutex);
    self->follower->next = replica->joining;
    replica->joining = self->follower;
    pthread_mutex_unlock(&replica->link.mutex);
    replica->has_newcomers = true;
    return true;
}

static bool read_arrival(Source *source, size_t max_rows, Arrival *arrival, Error *error)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;
    (void)max_rows;
    if (replica->has_newcomers) {
        replica->has_newcomers = false;
        ask_replica(replica);
    }
    return link_let_go(&replica->link, error) &&
           transaction_reader_read(&replica->reader, &self->recipient, arrival);
}

static void acknowledge(Source *source, const char *bytes, size_t length)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;
    PgPosition position = {0};
    Transfer transfer = transfer_from(bytes, length, &self->arena);
    transfer_pg_position(&transfer, &position);
    pthread_mutex_lock(&replica->link.mutex);
    replica->durable = position.lsn > replica->durable ? position.lsn : replica->durable;
    pthread_mutex_unlock(&replica->link.mutex);
}

static void report(Source *source, RemoteStatus *status)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;
    link_report(&replica->link, status);
    pthread_mutex_lock(&replica->link.mutex);
    if (!status->is_down && self->follower != NULL && error_is_set(&self->follower->problem)) {
        status->state = "suspended";
        status->is_down = true;
        snprintf(status->error, sizeof status->error, "%s", self->follower->problem.message);
    } else if (!status->is_down && replica->is_loading) {
        status->state = "loading";
    }
    pthread_mutex_unlock(&replica->link.mutex);
}

/* ---- The replica ---------------------------------------------------------------------------- */

static bool is_same_text(const char *left, const char *right)
{
    return left == NULL || right == NULL ? left == right : strcmp(left, right) == 0;
}

static void free_followers(Follower *follower)
{
    while (follower != NULL) {
        Follower *next = follower->next;
        follower_free(follower);
        follower = next;
    }
}

static void let_go_of_replica(Replica *replica)
{
    Error ignored;
    error_clear(&ignored);
    if (--replica->holder_count > 0) {
        return;
    }
    if (!replica->is_durable && replica->link.has_thread) {
        link_leave(&replica->link, &ignored);
    }
    link_stop(&replica->link);
    Replica **link = replica->list;
    while (*link != replica) {
        link = &(*link)->next;
    }
    *link = replica->next;
    free_followers(replica->followers);
    free_followers(replica->joining);
    buffer_release(&replica->snapshot);
    buffer_release(&replica->cells);
    transaction_reader_release(&replica->reader);
    intake_release(&replica->intake);
    link_release(&replica->link);
    memory_free(replica);
}

static bool create_replica(PostgresSource *self, const SourceConfig *config,
                           const EndpointRequest *request, Error *error)
{
    Replica *replica = memory_allocate_zeroed(config->memory, 1, sizeof *replica);
    if (replica == NULL) {
        return false;
    }
    self->replica = replica;
    replica->list = (Replica **)config->commons;
    replica->next = *replica->list;
    *replica->list = replica;
    replica->holder_count = 1;
    replica->is_durable = config->is_durable;
    Link *link = &replica->link;
    bool is_made = link_init(link, &REPLICA_LINK, replica, request, error) &&
                   pg_login_init(&replica->login, &link->endpoint, link->endpoint.path, error);
    intake_init(&replica->intake, link);
    transaction_reader_init(&replica->reader, &replica->intake, config->memory);
    buffer_init(&replica->snapshot, &link->memory);
    buffer_init(&replica->cells, &link->memory);
    endpoint_take_text(&link->endpoint, "slot", &replica->given_slot);
    endpoint_take_text(&link->endpoint, "publication", &replica->publication);
    snprintf(replica->slot, sizeof replica->slot, "%s",
             replica->is_durable && self->slot != NULL ? self->slot : "");
    return is_made;
}

static bool find_replica(PostgresSource *self, const SourceConfig *config,
                         const EndpointRequest *request, Error *error)
{
    for (Replica *replica = *config->commons; replica != NULL; replica = replica->next) {
        if (replica->is_durable == config->is_durable &&
            pg_login_equals(&replica->login, &self->login) &&
            is_same_text(replica->given_slot, self->slot) &&
            is_same_text(replica->publication, self->publication)) {
            self->replica = replica;
            replica->holder_count++;
            return true;
        }
    }
    return create_replica(self, config, request, error);
}

/* A slot that the user has named, and that Weir has never used, is not Weir's to drop. */
static bool forget(Source *source, Error *error)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;
    bool may_have_slot =
        replica->link.has_thread || replica->has_begun ||
        (self->recipient.position.length > 0 && replica->is_durable && replica->given_slot == NULL);
    self->is_forgotten = true;
    return replica->holder_count > 1 || !may_have_slot || link_leave(&replica->link, error);
}

static void close_source(Source *source)
{
    PostgresSource *self = (PostgresSource *)source;
    Replica *replica = self->replica;

    /* One that a later run will take up stays in its publication. */
    if (self->follower != NULL && self->is_forgotten) {
        pthread_mutex_lock(&replica->link.mutex);
        self->follower->is_dropped = true;
        pthread_mutex_unlock(&replica->link.mutex);
        ask_replica(replica);
    }
    if (replica != NULL) {
        transaction_reader_remove(&replica->reader, &self->recipient);
        let_go_of_replica(replica);
    }
    link_stop(&self->probe);
    arena_release(&self->table_arena);
    link_release(&self->probe);
    buffer_release(&self->recipient.position);
    arena_release(&self->arena);
    memory_free(self);
}

static const SourceClass POSTGRES_SOURCE_CLASS = {
    .infer = infer,
    .start = start,
    .read = read_arrival,
    .record = recipient_record,
    .tell = recipient_tell,
    .seek = seek,
    .close = close_source,
    .reach = reach,
    .report = report,
    .acknowledge = acknowledge,
    .forget = forget,
};

static bool configure(PostgresSource *self, Error *error)
{
    Endpoint *endpoint = &self->probe.endpoint;
    endpoint_take_text(endpoint, "table", &self->table_name);
    endpoint_take_text(endpoint, "publication", &self->publication);
    const EndpointOption *slot = endpoint_take(endpoint, "slot");
    self->slot = slot != NULL ? slot->value : NULL;
    size_t length = slot != NULL ? strspn(self->slot, "abcdefghijklmnopqrstuvwxyz0123456789_") : 0;
    if (slot != NULL &&
        (length == 0 || length > LONGEST_SLOT_BYTES || self->slot[length] != '\0')) {
        return option_refuse(slot, "give up to 55 small letters, digits and underscores", error);
    }
    if ((self->is_stream && !endpoint_take_latest(endpoint, &self->skips_snapshot, error)) ||
        !pg_login_init(&self->login, endpoint, endpoint->path, error) ||
        !endpoint_check_rest(endpoint, error)) {
        return false;
    }
    if (self->table_name == NULL) {
        error_set(error, SQLSTATE_INVALID_PARAMETER, "the source names no table");
        return error_hint(error, "add WITH (table = 'name'), or ?table=name to the URI");
    }
    return true;
}

Source *postgres_open_source(const SourceConfig *config, const EndpointRequest *request,
                             Error *error)
{
    PostgresSource *self = memory_allocate_zeroed(config->memory, 1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    Recipient *recipient = &self->recipient;
    arena_init(&self->arena, config->memory);
    arena_init(&self->table_arena, &self->probe.memory);
    buffer_init(&recipient->position, config->memory);
    self->is_interrupted = config->is_interrupted;
    self->is_stream = config->is_for_stream;
    self->connection.link = &self->probe;
    bool is_open = link_init(&self->probe, &PROBE_LINK, self, request, error);
    self->time_column = copy_text(&self->arena, config->time_column, &is_open);
    if (!is_open || !configure(self, error) || !find_replica(self, config, request, error)) {
        close_source(&recipient->source);
        return NULL;
    }
    recipient->observer = config->observer;
    recipient->shown = self->probe.endpoint.shown;
    recipient->source =
        (Source){&POSTGRES_SOURCE_CLASS, .is_live = true,
                 .is_followed = true,    .descriptor = self->replica->link.news_descriptor,
                 .is_described = true,   .family = self->replica};
    return &recipient->source;
}

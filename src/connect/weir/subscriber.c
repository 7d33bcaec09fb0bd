#include "connect/weir/subscriber.h"

#include "data/integer_text.h"
#include "data/value_text.h"
#include "format/bytes.h"

enum {
    POSITION_VERSION = 1,
    TURN_MS = 1000,
};

void transfer_weir_position(Transfer *transfer, WeirPosition *position)
{
    int64_t version = POSITION_VERSION;
    transfer_integer(transfer, &version);
    if (version != POSITION_VERSION) {
        transfer_reject(transfer);
    }
    transfer_feed_position(transfer, &position->feed);
    transfer_flag(transfer, &position->has_begun);
    transfer_flag(transfer, &position->is_relation);
    transfer_flag(transfer, &position->is_timed);
    position->clock = (TimeKind)transfer_choice(transfer, (int)position->clock, TIME_TIMESTAMPTZ);
}

void order_free(Order *order)
{
    if (order != NULL) {
        arena_release(&order->arena);
        memory_free(order);
    }
}

static bool refuse_nonsense(const Subscriber *self, Error *error)
{
    error_set(error, SQLSTATE_PROTOCOL_VIOLATION,
              "%.200s does not answer as this release of Weir does", self->link.endpoint.shown);
    return error_hint(
        error,
        "check that the port is that of weir serve --listen, and upgrade the older of the two");
}

/* ---- To the engine -------------------------------------------------------------------------- */

/* The system clock counts nanoseconds, and a timestamp microseconds. */
static Time own_time(const Subscriber *self, Time time)
{
    return self->header.clock == TIME_SYSTEM && time != TIME_BEFORE_ALL ? time / 1000 : time;
}

static bool flush(Subscriber *self)
{
    Buffer *staged = &self->intake.staged;
    Buffer *bytes = &self->cells;
    if (self->whole_length == 0 || self->whole_length < staged->length) {
        return !staged->failed;
    }
    Transfer transfer = transfer_to(bytes);
    transfer_weir_position(&transfer, &self->order->position);
    staged->failed |= bytes->failed;
    items_add_state(staged, self->order->id,
                    (RecipientState){
                        false, frontier_closed_at(TIME_BEFORE_ALL), {bytes->bytes, bytes->length}});
    items_add_commit(staged, true);
    buffer_clear(bytes);
    self->whole_length = 0;
    self->has_lost_rows |= !intake_commit(&self->intake);
    return !self->has_lost_rows;
}

/* A relation's changes are whole only at a note of progress. */
static void add_row(Subscriber *self, Time time, int64_t step)
{
    const Order *order = self->order;
    Buffer *staged = &self->intake.staged;
    if (!self->header.is_timed && time != self->instant && staged->length > self->whole_length) {
        items_add_commit(staged, false);
    }
    self->instant = time;
    for (size_t i = 0; i < order->field_count; i++) {
        int place = order->places[i];
        SentValue value = {place == PLACE_OF_TIME ? DATUM_NUMBER : DATUM_NULL,
                           .number = own_time(self, time)};
        row_add_value(&self->cells, place >= 0 ? self->values[FEED_PREFIX_COUNT + place] : value);
    }
    items_add_row(staged, order->id, self->header.is_relation ? step : 1, &self->cells);
    if (!self->header.is_relation && !staged->failed) {
        self->order->position.feed.time = time;
        self->order->position.feed.ordinal = step;
        self->whole_length = staged->length;
    }
}

static void note_progress(Subscriber *self, Time closed, const FeedNote *note)
{
    Buffer *staged = &self->intake.staged;
    FeedPosition *position = &self->order->position.feed;
    bool has_clock = self->header.is_timed && closed >= -TIME_LIMIT;
    Time open = time_add(closed, 1);
    Frontier clock = note->is_open || self->header.clock == TIME_SYSTEM
                         ? frontier_open_at(own_time(self, open))
                         : frontier_closed_at(closed);
    items_add_state(
        staged, self->order->id,
        (RecipientState){!self->has_had_progress,
                         .clock = has_clock ? clock : frontier_closed_at(TIME_BEFORE_ALL)});
    items_add_commit(staged, false);
    if (staged->failed) {
        return;
    }
    if (closed >= -TIME_LIMIT && open >= position->time) {
        position->time = open;
        position->ordinal = note->ordinal;
    }
    position->table_version = note->table_version;
    self->whole_length = staged->length;
    self->has_had_progress = true;
}

static bool pass_on_incident(Subscriber *self, const char *message, Error *error)
{
    Error incident;
    error_clear(&incident);
    error_set(&incident, SQLSTATE_DATA_EXCEPTION, "on the provider: %s", message);
    error_hint(&incident, "the value is NULL there; guard the expression with CASE or NULLIF");
    if (self->whole_length < self->intake.staged.length) {
        return refuse_nonsense(self, error);
    }
    bool is_flushed = flush(self);
    items_add_gap(&self->intake.staged, self->order->id, "expression", &incident);
    return is_flushed && intake_commit(&self->intake);
}

static bool take_note(Subscriber *self, Time time, const FeedNote *note, Error *error)
{
    Buffer *staged = &self->intake.staged;
    switch (note->kind) {
    case FEED_RESET:
        self->instant = time;
        items_add_clear(staged, self->order->id,
                        self->header.is_timed ? own_time(self, time) : TIME_BEFORE_ALL);
        return self->header.is_relation || refuse_nonsense(self, error);
    case FEED_PROGRESS:
        note_progress(self, time, note);
        return true;
    case FEED_INCIDENT:
        return pass_on_incident(self, note->message, error);
    case FEED_END:
        self->has_ended = flush(self);
        intake_put(&self->intake, &(Item){TRANSACTION_END, .numbers = {self->order->id}});
        return self->has_ended && intake_commit(&self->intake);
    default:
        return refuse_nonsense(self, error);
    }
}

/* ---- From the provider ---------------------------------------------------------------------- */

static bool read_number(SentValue value, int64_t *number)
{
    return value.kind == DATUM_TEXT &&
           integer_parse(value.text.bytes, value.text.length, number) == PARSE_OK;
}

static bool read_note(SentValue value, Arena *arena, FeedNote *note)
{
    Datum bytes;
    *note = (FeedNote){0};
    if (value_parse(type_of(TYPE_BYTEA), value.text.bytes, value.text.length, arena, &bytes) !=
        PARSE_OK) {
        return false;
    }
    Transfer transfer = transfer_from(string_bytes(&bytes.string), bytes.string.length, arena);
    transfer_feed_note(&transfer, note);
    return !transfer_has_failed(&transfer);
}

static bool take_line(Subscriber *self, char *line, size_t length, Error *error)
{
    SentValue *values = self->values;
    int64_t time;
    int64_t step;
    if (!copy_line_split(line, length, values, FEED_PREFIX_COUNT + self->header.column_count) ||
        !read_number(values[FEED_AT], &time)) {
        return refuse_nonsense(self, error);
    }
    if (values[FEED_NOTE].kind == DATUM_NULL) {
        bool is_sound = read_number(values[FEED_STEP], &step) && step != 0 && step > -TIME_LIMIT &&
                        step < TIME_LIMIT;
        if (is_sound) {
            add_row(self, time, step);
        }
        return is_sound || refuse_nonsense(self, error);
    }
    ArenaMark mark = arena_mark(&self->arena);
    FeedNote note;
    bool is_taken = read_note(values[FEED_NOTE], &self->arena, &note)
                        ? take_note(self, time, &note, error)
                        : refuse_nonsense(self, error);
    arena_rewind(&self->arena, mark);
    return is_taken;
}

static bool is_valid_type(Type type)
{
    TypeKind element = (TypeKind)type.element;
    return type.precision <= DECIMAL_MAX_DIGITS && type.scale <= DECIMAL_MAX_DIGITS &&
           (type.kind != TYPE_ARRAY || (element > TYPE_UNKNOWN && element < TYPE_ARRAY)) &&
           (!type_is_datetime(type.kind == TYPE_ARRAY ? type_element(type) : type) ||
            type.length <= SECOND_DIGITS);
}

static bool read_header(Subscriber *self, char *line, size_t length, Error *error)
{
    size_t count = 1 + count_byte(line, length, '\t');
    FeedNote note;
    self->values = arena_allocate(&self->arena, count * sizeof *self->values);
    if (self->values == NULL) {
        return false;
    }
    bool is_sound =
        count >= FEED_PREFIX_COUNT && copy_line_split(line, length, self->values, count) &&
        read_note(self->values[FEED_NOTE], &self->arena, &note) && note.kind == FEED_BEGIN &&
        note.header.column_count == count - FEED_PREFIX_COUNT;
    for (size_t i = 0; is_sound && i < note.header.column_count; i++) {
        is_sound = is_valid_type(note.header.columns[i].type);
    }
    self->header = is_sound ? note.header : (FeedHeader){0};
    return is_sound || refuse_nonsense(self, error);
}

static bool await_header(Subscriber *self, PgConnection *connection, Error *error)
{
    char *line;
    size_t length;
    PgCopying copying;
    while ((copying = pg_copy_read(connection, &line, &length, error)) == PG_COPY_DRY) {
        if (!pg_await_input(connection, TURN_MS, error)) {
            return false;
        }
    }
    if (copying != PG_COPY_DATA) {
        return refuse_nonsense(self, error);
    }
    bool is_read = read_header(self, line, length, error);
    libpq.free_memory(line);
    return is_read;
}

static bool ask(Subscriber *self, PgConnection *connection, Error *error)
{
    Buffer *bytes = &self->cells;
    Buffer text;
    buffer_init(&text, bytes->memory);
    Transfer transfer = transfer_to(bytes);
    transfer_feed_position(&transfer, &self->order->position.feed);
    if (!bytes->failed) {
        String position = string_of(bytes->bytes, bytes->length);
        value_format(&text, type_of(TYPE_BYTEA), &position);
    }
    bool is_asked = !bytes->failed && buffer_text(&text) != NULL &&
                    pg_run(connection, error, "COPY (SUBSCRIBE AFTER '%s' %s) TO STDOUT",
                           text.bytes, self->order->sql);
    buffer_clear(bytes);
    buffer_release(&text);
    return is_asked && await_header(self, connection, error);
}

static bool report_gap(Subscriber *self, const char *cause)
{
    Error gap;
    error_clear(&gap);
    error_set(&gap, SQLSTATE_WRONG_STATE, "it could not go on where it had stopped: %s", cause);
    error_hint(
        &gap,
        self->header.is_relation
            ? "it has come to the provider's present rows in one instant"
            : "have the provider keep more, with RETAIN on its stream, and run it with --data");
    items_add_gap(&self->intake.staged, self->order->id, "gap", &gap);
    return intake_commit(&self->intake);
}

static bool adopt_header(Subscriber *self, Error *error)
{
    const FeedHeader *header = &self->header;
    Order *order = self->order;
    WeirPosition *position = &order->position;
    if (order->id != 0 &&
        (header->is_relation != position->is_relation || header->is_timed != position->is_timed ||
         header->clock != position->clock || header->column_count != order->column_count)) {
        error_set(error, SQLSTATE_TYPE_MISMATCH,
                  "%.200s is no longer the kind of stream or relation that it was",
                  self->link.endpoint.shown);
        return error_hint(error, "drop what reads it, and create that again");
    }
    const char *gap = self->has_lost_rows   ? "memory ran out"
                      : position->has_begun ? header->gap
                                            : NULL;
    self->has_lost_rows = false;
    *position = (WeirPosition){header->start, order->id != 0, header->is_relation, header->is_timed,
                               header->clock};
    position->feed.origins = arena_copy(&order->arena, header->start.origins,
                                        header->start.origin_count * sizeof(uint64_t));
    position->feed.origin_count = position->feed.origins != NULL ? header->start.origin_count : 0;
    return position->feed.origins != NULL && (gap == NULL || report_gap(self, gap));
}

/* ---- The session ---------------------------------------------------------------------------- */

static void end_subscription(Subscriber *self)
{
    self->intake.staged.length = self->whole_length;
    self->intake.staged.failed = false;
    flush(self);
}

static bool take_order(Subscriber *self)
{
    pthread_mutex_lock(&self->link.mutex);
    Order *order = self->next_order;
    self->next_order = NULL;
    pthread_mutex_unlock(&self->link.mutex);
    if (order != NULL) {
        end_subscription(self);
        order_free(self->order);
        self->order = order;
    }
    return order != NULL;
}

static bool subscribe(Subscriber *self, Error *error)
{
    PgConnection connection = {&self->link, .end_ms = steady_clock_ms() + ANSWER_TIMEOUT_MS};
    arena_clear(&self->arena);
    self->has_had_progress = false;
    self->has_ended = false;
    bool is_connected = pg_connect(&connection, &self->login, PG_FOR_WEIR, error);
    bool is_subscribed = is_connected && ask(self, &connection, error) && adopt_header(self, error);
    pg_close(&self->connection);
    self->connection = connection;
    self->connection.end_ms = 0;
    self->is_declined = self->may_be_declined && self->order->id == 0 && is_connected &&
                        !is_subscribed && error_is_set(error) && strncmp(error->code, "08", 2) != 0;
    return is_subscribed || self->is_declined;
}

static bool connect_subscriber(void *owner, Error *error)
{
    take_order(owner);
    return subscribe(owner, error);
}

static void disconnect(void *owner)
{
    Subscriber *self = owner;
    end_subscription(self);
    pg_close(&self->connection);
}

static bool receive(Subscriber *self, Error *error)
{
    const Buffer *staged = &self->intake.staged;
    PgCopying copying = PG_COPY_DATA;
    while (copying == PG_COPY_DATA && !self->has_ended &&
           (self->whole_length < staged->length || !intake_has_batch(&self->intake))) {
        char *line;
        size_t length;
        copying = pg_copy_read(&self->connection, &line, &length, error);
        if (copying == PG_COPY_DATA) {
            copying = take_line(self, line, length, error) ? copying : PG_COPY_FAILED;
            libpq.free_memory(line);
        }
    }
    if (copying == PG_COPY_FAILED || copying == PG_COPY_DONE) {
        return copying == PG_COPY_DONE &&
               link_has_failed(&self->link, "it has ended the subscription", error);
    }
    return flush(self) &&
           (copying != PG_COPY_DRY || pg_await_input(&self->connection, TURN_MS, error));
}

/* It never counts as caught up, since only the provider's word may move its clock. */
static bool serve(void *owner, Error *error)
{
    Subscriber *self = owner;
    Link *link = &self->link;
    bool is_well = true;
    while (is_well && !link_is_stopping(link)) {
        if (take_order(self)) {
            is_well = subscribe(self, error);
        } else if (self->order->id == 0 || self->has_ended || !intake_has_room(&self->intake)) {
            link_wait(link, -1, 0, INT32_MAX);
        } else {
            link_note_up(link);
            is_well = receive(self, error);
        }
    }
    return is_well;
}

const LinkClass SUBSCRIBER_LINK = {connect_subscriber, serve, .disconnect = disconnect};

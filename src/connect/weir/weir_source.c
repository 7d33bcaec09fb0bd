/* What is asked of a provider, on the engine's thread. */
#include "connect/weir/weir_source.h"

#include <strings.h>

#include "connect/weir/subscriber.h"
#include "engine/placement/placement.h"
#include "expr/functions/quoting.h"
#include "sql/lexer.h"

typedef struct WeirSource {
    Recipient recipient;
    Arena arena;
    const atomic_bool *is_interrupted;
    Subscriber subscriber;
    TransactionReader reader;
    const char *placed_sql; /* a whole query, or NULL if it reads just what has the name */
    const Field *fields;
    size_t field_count;
    bool starts_at_latest;
    bool is_unreached; /* so it declines its query */
    Buffer sql;        /* of the latest order */
} WeirSource;

/* ---- SQL ------------------------------------------------------------------------------------ */

static void write_placed(const WeirSource *self, Buffer *sql)
{
    const char *last = self->placed_sql;
    const char *end = last + strlen(last);
    for (Token token = token_scan(last, end); token.kind > TOKEN_INVALID;
         token = token_scan(last, end)) {
        buffer_append(sql, last, (size_t)(token.start - last));
        if (token.kind == TOKEN_PARAMETER) {
            append_quoted_name(sql, self->subscriber.link.endpoint.path);
        } else {
            buffer_append(sql, token.start, token.length);
        }
        last = token_end(token);
    }
}

/* Without a demand it asks for all the columns, and no rows. */
static void write_query(const WeirSource *self, const Demand *demand, Buffer *sql)
{
    if (self->placed_sql != NULL) {
        write_placed(self, sql);
        return;
    }
    size_t count = 0;
    buffer_append_text(sql, "SELECT ");
    for (size_t i = 0; demand != NULL && i < demand->count; i++) {
        if (demand->columns[i] != NULL) {
            buffer_append_text(sql, count++ > 0 ? ", " : "");
            append_quoted_name(sql, demand->columns[i]);
        }
    }
    buffer_append_text(sql, count > 0 ? " FROM " : demand != NULL ? "NULL FROM " : "* FROM ");
    append_quoted_name(sql, self->subscriber.link.endpoint.path);
    const char *condition = demand != NULL ? demand->condition : "false";
    buffer_format(sql, "%s%s", condition != NULL ? " WHERE " : "",
                  condition != NULL ? condition : "");
}

static void explain(Source *source, const Demand *demand, Buffer *text)
{
    WeirSource *self = (WeirSource *)source;
    const char *shown = self->recipient.shown;
    buffer_format(text,
                  "At %.*s: ", (int)(strlen("weir://") + strcspn(shown + strlen("weir://"), "/?")),
                  shown);
    size_t start = text->length;
    write_query(self, demand, text);
    for (size_t i = start; i < text->length; i++) {
        text->bytes[i] = (char)(text->bytes[i] == '\n' ? ' ' : text->bytes[i]);
    }
}

/* ---- Orders --------------------------------------------------------------------------------- */

static Order *make_order(WeirSource *self, const Demand *demand)
{
    Memory *memory = &self->subscriber.link.memory;
    Order *order = memory_allocate_zeroed(memory, 1, sizeof *order);
    if (order == NULL) {
        return NULL;
    }
    arena_init(&order->arena, memory);
    buffer_clear(&self->sql);
    write_query(self, demand, &self->sql);
    order->position.feed.time = TIME_BEFORE_ALL;
    order->position.feed.ordinal = self->starts_at_latest ? ORDINAL_OF_LATEST : 0;
    order->sql = buffer_text(&self->sql) != NULL
                     ? arena_copy_text(&order->arena, self->sql.bytes, self->sql.length)
                     : NULL;
    if (order->sql == NULL) {
        order_free(order);
        return NULL;
    }
    return order;
}

static void give_order(Subscriber *subscriber, Order *order)
{
    pthread_mutex_lock(&subscriber->link.mutex);
    order_free(subscriber->next_order);
    subscriber->next_order = order;
    pthread_mutex_unlock(&subscriber->link.mutex);
    link_wake(&subscriber->link);
}

/* A whole query gives all its columns, whichever are wanted. */
static bool place_fields(const WeirSource *self, const Demand *demand, Order *order)
{
    order->places = arena_allocate(&order->arena, self->field_count * sizeof *order->places);
    for (size_t i = 0; order->places != NULL && i < self->field_count; i++) {
        bool is_time = strcmp(self->fields[i].name, "_time") == 0;
        bool is_sent = !is_time && (self->placed_sql != NULL || demand->columns[i] != NULL);
        if (self->fields[i].is_needed) {
            order->places[order->field_count++] = is_sent   ? (int)order->column_count
                                                  : is_time ? PLACE_OF_TIME
                                                            : PLACE_OF_NOTHING;
        }
        order->column_count += is_sent;
    }
    order->column_count += order->column_count == 0;
    return order->places != NULL;
}

static bool is_as_ordered(WeirSource *self, const Demand *demand)
{
    Buffer sql;
    buffer_init(&sql, self->sql.memory);
    write_query(self, demand, &sql);
    bool is_same = self->recipient.id != 0 && buffer_text(&sql) != NULL &&
                   strcmp(sql.bytes, self->sql.bytes) == 0;
    buffer_release(&sql);
    return is_same;
}

/* What has come for the order before is dropped, and asked for again. */
static bool narrow(Source *source, const Demand *demand, Error *error)
{
    WeirSource *self = (WeirSource *)source;
    Recipient *recipient = &self->recipient;
    if (is_as_ordered(self, demand)) {
        return true;
    }
    Order *order = make_order(self, demand);
    if (order == NULL) {
        return false;
    }
    Transfer transfer =
        transfer_from(recipient->position.bytes, recipient->position.length, &order->arena);
    transfer_weir_position(&transfer, &order->position);
    if (!transfer_check(&transfer, error) || !place_fields(self, demand, order)) {
        order_free(order);
        return false;
    }
    order->id = ++recipient->id;
    transaction_reader_drop_batch(&self->reader);
    give_order(&self->subscriber, order);
    return link_let_go(&self->subscriber.link, error);
}

/* ---- The source ----------------------------------------------------------------------------- */

/* Its subscription stays, so that the provider keeps what comes until the first query is there. */
static bool reach(Source *source, Error *error)
{
    WeirSource *self = (WeirSource *)source;
    Subscriber *subscriber = &self->subscriber;
    Order *order = make_order(self, NULL);
    if (order == NULL) {
        return false;
    }
    give_order(subscriber, order);
    if (!link_reach(&subscriber->link, self->is_interrupted, error)) {
        self->is_unreached = self->placed_sql != NULL && error_is_set(error) &&
                             strcmp(error->code, SQLSTATE_CANCELED) != 0;
        if (self->is_unreached) {
            error_clear(error);
        }
        return self->is_unreached;
    }
    Transfer transfer = transfer_to(&self->recipient.position);
    transfer_weir_position(&transfer, &order->position);
    return transfer_check(&transfer, error);
}

/* A provider may pick out its time, or anything that is computed, under such a name. */
static const char *find_reserved_name(const FeedHeader *header)
{
    static const char *const RESERVED[] = {"_time", "_diff", "_op", "_seq"};
    for (size_t i = 0; i < header->column_count; i++) {
        for (size_t j = 0; j < sizeof RESERVED / sizeof *RESERVED; j++) {
            if (strcasecmp(header->columns[i].name, RESERVED[j]) == 0) {
                return RESERVED[j];
            }
        }
    }
    return NULL;
}

static bool can_stand_for_query(const FeedHeader *header, const InferenceRequest *request)
{
    bool has_period = header->period_count > 0;
    return (header->is_resumable || !request->must_resume) &&
           (header->has_history || !request->needs_history) && header->period_count <= 1 &&
           !(has_period && header->clock == TIME_SYSTEM && header->period % 1000 != 0) &&
           find_reserved_name(header) == NULL;
}

static void describe_time(const FeedHeader *header, InferredField *fields, size_t *count)
{
    bool has_column = !header->is_relation && header->time_column < header->column_count;
    TimeKind clock = header->clock;
    InferredField *time = &fields[has_column ? header->time_column : (*count)++];
    if (!has_column) {
        *time = (InferredField){"_time", time_kind_type(clock), .has_values = true};
    }
    time->is_time = true;
    time->epoch_unit_ns = has_column ? header->time_unit_ns : 0;
    time->disorder =
        header->period_count == 1 ? header->period / time_kind_ticks_per_unit(clock) : 0;
}

static bool infer(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error)
{
    WeirSource *self = (WeirSource *)source;
    const FeedHeader *header = &self->subscriber.header;
    *count = 0;
    *fields = arena_allocate_zeroed(arena, header->column_count + 2, sizeof **fields);
    if (*fields == NULL ||
        (self->placed_sql != NULL && (self->is_unreached || self->subscriber.is_declined ||
                                      !can_stand_for_query(header, request)))) {
        return *fields != NULL;
    }
    if (find_reserved_name(header) != NULL) {
        error_set(error, SQLSTATE_DUPLICATE_COLUMN, "%.200s has a column named %s",
                  self->recipient.shown, find_reserved_name(header));
        return error_hint(error, "give it another name there, in a view");
    }
    if (self->placed_sql != NULL && header->may_lose_window) {
        SourceObserver observer = self->recipient.observer;
        observer.remark(observer.context,
                        (Remark){"the aggregate runs on its provider, which needs the window's "
                                 "rows again after a break",
                                 "give the stream there a RETAIN that is longer than the window"});
    }
    for (; *count < header->column_count; (*count)++) {
        const Column *column = &header->columns[*count];
        (*fields)[*count] =
            (InferredField){arena_copy_text(arena, column->name, strlen(column->name)),
                            column->type.kind == TYPE_UNKNOWN ? type_of(TYPE_TEXT) : column->type,
                            .has_values = true};
        if ((*fields)[*count].name == NULL) {
            return false;
        }
    }
    if (header->is_timed) {
        describe_time(header, *fields, count);
    }
    if (header->is_relation) {
        (*fields)[(*count)++] = (InferredField){"_diff", type_of(TYPE_BIGINT), .has_values = true};
    }
    return true;
}

static bool seek(Source *source, const char *position, size_t length, Error *error)
{
    Buffer *own = &((Recipient *)source)->position;
    (void)error;
    buffer_clear(own);
    buffer_append(own, position, length);
    return !own->failed;
}

static bool start(Source *source, const Field *fields, size_t count, Error *error)
{
    WeirSource *self = (WeirSource *)source;
    (void)error;
    self->fields = fields;
    self->field_count = count;
    return transaction_reader_add(&self->reader, &self->recipient, fields, count, &self->arena);
}

static bool read_arrival(Source *source, size_t max_rows, Arrival *arrival, Error *error)
{
    WeirSource *self = (WeirSource *)source;
    (void)max_rows;
    (void)error;
    return transaction_reader_read(&self->reader, &self->recipient, arrival);
}

static void report(Source *source, RemoteStatus *status)
{
    link_report(&((WeirSource *)source)->subscriber.link, status);
}

static void close_source(Source *source)
{
    WeirSource *self = (WeirSource *)source;
    Subscriber *subscriber = &self->subscriber;
    link_stop(&subscriber->link);
    order_free(subscriber->order);
    order_free(subscriber->next_order);
    arena_release(&subscriber->arena);
    buffer_release(&subscriber->cells);
    intake_release(&subscriber->intake);
    link_release(&subscriber->link);
    transaction_reader_release(&self->reader);
    buffer_release(&self->sql);
    buffer_release(&self->recipient.position);
    arena_release(&self->arena);
    memory_free(self);
}

static const SourceClass WEIR_SOURCE_CLASS = {
    .infer = infer,
    .start = start,
    .read = read_arrival,
    .record = recipient_record,
    .tell = recipient_tell,
    .seek = seek,
    .close = close_source,
    .reach = reach,
    .report = report,
    .narrow = narrow,
    .explain = explain,
};

static bool configure(WeirSource *self, Error *error)
{
    Subscriber *subscriber = &self->subscriber;
    Endpoint *endpoint = &subscriber->link.endpoint;
    const char *fragment = endpoint->fragment;
    bool is_placed = fragment != NULL &&
                     strspn(fragment, "0123456789abcdef") == PLACED_HASH_DIGITS &&
                     fragment[PLACED_HASH_DIGITS] == ' ';
    if (endpoint->path[0] == '\0' || (fragment != NULL && !is_placed)) {
        return endpoint_refuse(endpoint, "names no stream, table or view", error);
    }
    self->placed_sql = is_placed ? fragment + PLACED_HASH_DIGITS + 1 : NULL;
    subscriber->may_be_declined = is_placed;
    endpoint->user = endpoint->user != NULL ? endpoint->user : "weir";
    return endpoint_take_latest(endpoint, &self->starts_at_latest, error) &&
           pg_login_init(&subscriber->login, endpoint, "weir", error) &&
           endpoint_check_rest(endpoint, error);
}

Source *provider_open_source(const SourceConfig *config, const EndpointRequest *request,
                             Error *error)
{
    WeirSource *self = memory_allocate_zeroed(config->memory, 1, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    Subscriber *subscriber = &self->subscriber;
    Recipient *recipient = &self->recipient;
    Link *link = &subscriber->link;
    bool is_open =
        link_init(link, &SUBSCRIBER_LINK, subscriber, request, error) && configure(self, error);
    intake_init(&subscriber->intake, link);
    arena_init(&subscriber->arena, &link->memory);
    buffer_init(&subscriber->cells, &link->memory);
    arena_init(&self->arena, config->memory);
    buffer_init(&self->sql, config->memory);
    buffer_init(&recipient->position, config->memory);
    transaction_reader_init(&self->reader, &subscriber->intake, config->memory);
    self->is_interrupted = config->is_interrupted;
    recipient->observer = config->observer;
    recipient->shown = link->endpoint.shown;
    recipient->source = (Source){&WEIR_SOURCE_CLASS, .is_live = true, .is_followed = true,
                                 .descriptor = link->news_descriptor, .is_described = true};
    if (!is_open) {
        close_source(&recipient->source);
        return NULL;
    }
    return &recipient->source;
}

/* A subscription's side on the engine's thread. */
#include "connect/messages/subscription.h"

#include <stdio.h>

#include "base/hash.h"

enum {
    POSITION_VERSION = 1,
    MOST_RUN_MESSAGES = 1024,
    SAMPLE_WAIT_MS = 50,
    SAMPLE_GATHERING_MS = 100, /* after the first message, for more to judge by */
    SHARED_SAMPLE_WAIT_MS = 3000,
};

/* ---- Positions ------------------------------------------------------------------------------ */

static void transfer_position(Subscription *self, Transfer *transfer, Bookmark *bookmark)
{
    int64_t version = POSITION_VERSION;
    transfer_integer(transfer, &version);
    if (version != POSITION_VERSION) {
        transfer_reject(transfer);
    }
    bookmark_transfer(bookmark, transfer, &self->link.memory);
}

static bool tell(Source *source, size_t rows_taken, Buffer *position, Error *error)
{
    Subscription *self = (Subscription *)source;
    Transfer transfer = transfer_to(position);
    (void)rows_taken;
    transfer_position(self, &transfer, &self->given);
    message_format_transfer(&self->format, &transfer);
    self->has_untold_position = false;
    return transfer_check(&transfer, error);
}

/* One that has been reached is where it has told already. */
static bool seek(Source *source, const char *position, size_t length, Error *error)
{
    Subscription *self = (Subscription *)source;
    if (self->link.has_thread) {
        return true;
    }
    Transfer transfer = transfer_from(position, length, &self->arena);
    transfer_position(self, &transfer, &self->given);
    message_format_transfer(&self->format, &transfer);
    return transfer_check(&transfer, error) &&
           bookmark_copy(&self->received, &self->given, &self->link.memory);
}

static void acknowledge(Source *source, const char *position, size_t length)
{
    Subscription *self = (Subscription *)source;
    Transfer transfer = transfer_from(position, length, &self->arena);
    pthread_mutex_lock(&self->link.mutex);
    transfer_position(self, &transfer, &self->durable);
    pthread_mutex_unlock(&self->link.mutex);
    link_wake(&self->link);
}

static bool reach(Source *source, Error *error)
{
    Subscription *self = (Subscription *)source;
    self->received.identity = hash_random_seed();
    return link_reach(&self->link, self->is_interrupted, error) &&
           bookmark_copy(&self->given, &self->received, &self->link.memory);
}

/* ---- Inference ------------------------------------------------------------------------------ */

/* Judges by the first run that has a sound record. JSON counts for more than what is not. */
static bool try_sample(Subscription *self, bool takes_any, Arena *arena, InferredField **fields,
                       size_t *count, Error *error)
{
    Intake *intake = &self->intake;
    MessageRun *run = &self->run;
    size_t start = intake->offset;
    bool is_done = true;
    for (Item item; is_done && *count == 0 && intake_peek(intake, &item);) {
        if (item.kind > ITEM_TORN) {
            intake_next(intake, &item);
            continue;
        }
        is_done = message_run_gather(run, &self->format, intake, MOST_RUN_MESSAGES);
        bool is_fit = run->lines.length > 0 && (takes_any || run->kind != FORMAT_CSV);
        is_done = is_done &&
                  (!is_fit || message_format_infer(&self->format, run->kind, message_run_lines(run),
                                                   arena, fields, count, error));
    }
    intake->offset = start;
    run->message_count = 0;
    run->fault_count = 0;
    return is_done;
}

static bool refuse_to_wait(const Subscription *self, Error *error)
{
    error_set(error, SQLSTATE_WRONG_STATE, "%.200s has no message to find the columns from",
              self->link.endpoint.shown);
    return error_hint(error, "declare them: CREATE STREAM name (a INTEGER, b TEXT) FROM ...");
}

static bool has_item(const Intake *intake, MessageItemKind first, MessageItemKind last)
{
    Item item;
    bool has = false;
    for (size_t offset = intake->offset; !has && offset < intake->taken.length;) {
        offset = item_read(&intake->taken, offset, &item);
        has = item.kind >= first && item.kind <= last;
    }
    return has;
}

static bool infer(Source *source, const InferenceRequest *request, Arena *arena,
                  InferredField **fields, size_t *count, Error *error)
{
    Subscription *self = (Subscription *)source;
    Intake *intake = &self->intake;
    int64_t last_ms = steady_clock_ms() + SHARED_SAMPLE_WAIT_MS;
    int64_t due_ms = INT64_MAX;
    (void)request;
    *count = 0;
    bool is_done = link_let_go(&self->link, error);
    while (is_done && *count == 0) {
        link_await_news(&self->link, SAMPLE_WAIT_MS);
        bool is_full = intake->taken.length > RECORD_MAX_BYTES / 16;
        is_done = is_full || intake_refill(intake);
        intake_pass_notice(intake, self->observer);
        int64_t now_ms = steady_clock_ms();
        due_ms = has_item(intake, ITEM_MESSAGE, ITEM_TORN)
                     ? time_min(due_ms, now_ms + SAMPLE_GATHERING_MS)
                     : due_ms;
        bool is_all = is_full || has_item(intake, ITEM_END, ITEM_END);
        if (is_done && (now_ms >= due_ms || is_all)) {
            is_done = try_sample(self, false, arena, fields, count, error) &&
                      try_sample(self, true, arena, fields, count, error);
        }
        if (*count == 0 && (is_all || (self->format.terms->must_not_wait && now_ms > last_ms))) {
            return refuse_to_wait(self, error);
        }
        if (!self->observer.progress(self->observer.context, true, 0, 0)) {
            return error_set(error, SQLSTATE_CANCELED,
                             "canceled while finding the input's columns");
        }
    }
    return is_done;
}

/* ---- Reading -------------------------------------------------------------------------------- */

static bool start(Source *source, const Field *fields, size_t count, Error *error)
{
    Subscription *self = (Subscription *)source;
    self->columns = arena_allocate(&self->arena, count * sizeof *self->columns);
    return self->columns != NULL &&
           message_run_start(&self->run, &self->format, (FieldList){fields, count}, &self->arena) &&
           link_let_go(&self->link, error);
}

static Record record_of(Subscription *self, const Message *message)
{
    const Driver *driver = self->driver;
    Excerpt topic = excerpt_of(message->topic.bytes, message->topic.length);
    long long offset = message->offset;
    if (driver->has_partitions) {
        snprintf(self->place, sizeof self->place, "%s, partition %lld, offset %lld", topic.text,
                 (long long)message->partition, offset);
    } else {
        snprintf(self->place, sizeof self->place,
                 driver->has_offsets ? "%s, offset %lld" : "%s, message %lld", topic.text,
                 offset + !driver->has_offsets);
    }
    weir_string payload = message->payload.bytes != NULL ? message->payload : text_of("");
    return (Record){self->link.endpoint.shown, (uint64_t)offset + 1, payload.bytes, payload.length,
                    driver->is_byte_stream ? NULL : self->place};
}

static Record record(Source *source, size_t row)
{
    Subscription *self = (Subscription *)source;
    const MessageRun *run = &self->run;
    return record_of(self, &run->messages[run->row_owners[run->first_row + row]]);
}

static bool pass_messages(Subscription *self)
{
    MessageRun *run = &self->run;
    for (size_t end = message_run_progress(run); run->passed_count < end; run->passed_count++) {
        const Message *message = &run->messages[run->passed_count];
        self->has_untold_position = true;
        if (!bookmark_set(&self->given, (size_t)message->partition, message->offset + 1,
                          &self->link.memory)) {
            return false;
        }
    }
    return true;
}

static Arrival hand_over_fault(Subscription *self)
{
    RunFault fault = self->run.faults[self->run.next_fault++];
    fault_report(fault.fault, &self->report);
    return (Arrival){ARRIVAL_MALFORMED,
                     .record = record_of(self, &self->run.messages[fault.message]),
                     .cause = self->report.cause, .cure = self->report.cure};
}

/* The rows of the messages before the next fault. */
static Arrival hand_over_rows(Subscription *self)
{
    MessageRun *run = &self->run;
    size_t limit = run->next_fault < run->fault_count ? run->faults[run->next_fault].message
                                                      : run->message_count;
    run->first_row = run->next_row;
    while (run->next_row < run->row_count && run->row_owners[run->next_row] < limit) {
        run->next_row++;
    }
    size_t count = 0;
    for (size_t i = 0; i < run->field_count; i++) {
        if (run->fields[i].is_needed) {
            self->columns[count] = vector_slice(&run->columns[count], run->first_row);
            count++;
        }
    }
    return (Arrival){ARRIVAL_ROWS, run->next_row - run->first_row, self->columns,
                     run->continues != NULL ? run->continues + run->first_row : NULL,
                     .awaits_partitions = self->awaits_partitions};
}

static bool hand_over(Subscription *self, Arrival *arrival)
{
    const MessageRun *run = &self->run;
    bool is_fault = run->next_fault < run->fault_count &&
                    run->faults[run->next_fault].message == message_run_progress(run);
    *arrival = is_fault ? hand_over_fault(self) : hand_over_rows(self);
    bool is_passed = pass_messages(self);
    self->has_untold_position = false;
    return is_passed;
}

static bool hand_over_position(Subscription *self, Arrival *arrival, Error *error)
{
    buffer_clear(&self->position);
    bool is_told = tell(&self->source, 0, &self->position, error);
    self->change = (Change){.owner = self->observer.context,
                            .awaits_partitions = self->awaits_partitions,
                            .position = {self->position.bytes, self->position.length}};
    *arrival = (Arrival){ARRIVAL_CHANGES, .changes = &self->change};
    return is_told;
}

static bool take_move(Subscription *self, const Item *item)
{
    self->has_untold_position = true;
    self->given.epoch = item->numbers[2];
    return bookmark_set(&self->given, (size_t)item->numbers[0], item->numbers[1],
                        &self->link.memory);
}

/* A gap is logged together with the move past it, so that it is reported once. */
static bool take_item(Subscription *self, Arrival *arrival)
{
    Item item;
    intake_next(&self->intake, &item);
    switch (item.kind) {
    case ITEM_MOVE:
        return take_move(self, &item);
    case ITEM_AWAIT:
        self->has_untold_position |= self->awaits_partitions && item.numbers[0] == 0;
        self->awaits_partitions = item.numbers[0] != 0;
        return true;
    case ITEM_GAP:
        *arrival = (Arrival){ARRIVAL_GAP, .record.file = self->link.endpoint.shown,
                             .cause = item.texts[0].bytes, .cure = item.texts[1].bytes};
        return !intake_peek(&self->intake, &item) || item.kind != ITEM_MOVE ||
               take_move(self, &item);
    default:
        arrival->kind = ARRIVAL_END;
        return true;
    }
}

static bool take_run(Subscription *self, size_t max_rows, Error *error)
{
    size_t most = max_rows < MOST_RUN_MESSAGES ? max_rows : MOST_RUN_MESSAGES;
    return message_run_gather(&self->run, &self->format, &self->intake, most) &&
           message_run_decode(&self->run, &self->format, error) && pass_messages(self);
}

static bool read_arrival(Source *source, size_t max_rows, Arrival *arrival, Error *error)
{
    Subscription *self = (Subscription *)source;
    Intake *intake = &self->intake;
    const MessageRun *run = &self->run;
    Item item;
    *arrival = (Arrival){.kind = ARRIVAL_NOTHING};
    bool is_done = true;
    if (message_run_progress(run) == run->message_count && !intake_peek(intake, &item)) {
        is_done = intake_refill(intake);
        intake_pass_notice(intake, self->observer);
    }
    while (is_done && arrival->kind == ARRIVAL_NOTHING) {
        if (message_run_progress(run) < run->message_count) {
            return hand_over(self, arrival);
        }
        if (!intake_peek(intake, &item)) {
            arrival->is_behind = !intake->was_caught_up;
            return !self->has_untold_position || hand_over_position(self, arrival, error);
        }
        is_done =
            item.kind <= ITEM_TORN ? take_run(self, max_rows, error) : take_item(self, arrival);
    }
    return is_done;
}

/* ---- The whole ------------------------------------------------------------------------------ */

static void report(Source *source, RemoteStatus *status)
{
    link_report(&((Subscription *)source)->link, status);
}

static bool forget(Source *source, Error *error)
{
    return link_leave(&((Subscription *)source)->link, error);
}

/* Without a folder nobody will come back for what the peer keeps. */
static void close_source(Source *source)
{
    Subscription *self = (Subscription *)source;
    Error ignored;
    error_clear(&ignored);
    if (!self->is_durable && self->link.has_thread) {
        link_leave(&self->link, &ignored);
    }
    link_stop(&self->link);
    if (self->driver->release != NULL) {
        self->driver->release(self);
    }
    message_run_release(&self->run);
    message_format_release(&self->format);
    buffer_release(&self->position);
    arena_release(&self->arena);
    bookmark_release(&self->received);
    bookmark_release(&self->durable);
    bookmark_release(&self->given);
    intake_release(&self->intake);
    link_release(&self->link);
    memory_free(self);
}

static const SourceClass SUBSCRIPTION_CLASS = {
    .infer = infer,
    .start = start,
    .read = read_arrival,
    .record = record,
    .tell = tell,
    .seek = seek,
    .close = close_source,
    .reach = reach,
    .report = report,
    .acknowledge = acknowledge,
    .forget = forget,
};

Source *subscription_open(const Driver *driver, const SourceConfig *config,
                          const EndpointRequest *request, Error *error)
{
    Subscription *self = memory_allocate_zeroed(config->memory, 1, driver->size);
    if (self == NULL) {
        return NULL;
    }
    self->class = SUBSCRIPTION_CLASS;
    self->class.acknowledge = driver->acknowledges ? acknowledge : NULL;
    self->driver = driver;
    self->is_durable = config->is_durable;
    self->idle_timeout_ms = config->idle_timeout_ns / 1000000;
    self->observer = config->observer;
    self->is_interrupted = config->is_interrupted;
    self->format.may_have_header = driver->is_byte_stream;
    arena_init(&self->arena, config->memory);
    buffer_init(&self->position, config->memory);
    message_run_init(&self->run, config->memory);
    self->run.known = source_columns_at(request->uri);
    bool is_open = link_init(&self->link, &driver->link, self, request, error) &&
                   message_format_init(&self->format, config, &self->link.endpoint, error) &&
                   driver->configure(self, error) &&
                   endpoint_check_rest(&self->link.endpoint, error);
    intake_init(&self->intake, &self->link);
    self->source =
        (Source){&self->class, .is_live = true, .is_followed = true,
                 .descriptor = self->link.news_descriptor, .may_shed = driver->is_byte_stream};
    if (!is_open) {
        close_source(&self->source);
        return NULL;
    }
    return &self->source;
}

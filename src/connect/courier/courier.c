/* A courier's side on the engine's thread. */
#include "connect/courier/courier.h"

#include "base/hash.h"
#include "connect/connectors.h"
#include "engine/durable/durable.h"

enum {
    DEFAULT_BUFFER_BYTES = 64 << 20,
    LEAST_BUFFER_BYTES = 64 << 10,
    PARCEL_BYTES = 256 << 10,
    NEWS_INTERVAL_MS = 20,
    NEWS_INTERVAL_WHILE_DOWN_MS = 250,
    RECEIPT_INTERVAL_MS = 100,

    /* How long a peer may take no row before it counts as down, and before a wait for it ends. */
    STALL_MS = 2000,
    PATIENCE_MS = 10000,
    NANOSECONDS_PER_MILLISECOND = 1000000,
};

static Courier *courier_of(const Target *target)
{
    return target->class == &COURIER_CLASS ? (Courier *)target : NULL;
}

static bool is_down(Courier *self)
{
    RemoteStatus status;
    link_report(&self->link, &status);
    return status.is_down;
}

/* ---- Opening -------------------------------------------------------------------------------- */

static bool open_link(Courier *self, const AstTarget *ast, Error *error)
{
    weir *engine = self->target.engine;
    const Connector *connector = connector_find(ast->name.text, true, error);
    const Carrier *carrier = connector->carrier;
    SourceOption *options = arena_allocate(&engine->scratch, ast->option_count * sizeof *options);
    if (options == NULL) {
        return false;
    }
    for (size_t i = 0; i < ast->option_count; i++) {
        const AstOption *option = &ast->options[i];
        options[i] = (SourceOption){option->name.text, option->value.text, option->name.place};
    }
    const PathRules *rules = settings_path_rules(&engine->settings, ast->name.place);
    EndpointRequest request = {&connector->form, ast->name.text, options, ast->option_count,
                               engine_remote_limits(engine, rules)};
    self->carrier = carrier;
    self->link_class =
        (LinkClass){carrier->connect, courier_serve, carrier->disconnect, carrier->leave};
    mailbag_init(&self->mailbag, &self->link);
    return link_init(&self->link, &self->link_class, self, &request, error);
}

static bool add_rows(void *context, weir_result *result, weir_rows *rows);

static bool has_same_options(const Courier *self, const Courier *other, const char *ignored)
{
    const Endpoint *left = &self->link.endpoint;
    const Endpoint *right = &other->link.endpoint;
    bool is_same = left->option_count == right->option_count;
    for (size_t i = 0; is_same && i < left->option_count; i++) {
        const char *name = left->options[i].name;
        is_same = strcmp(name, right->options[i].name) == 0 &&
                  (strcmp(name, ignored) == 0 ||
                   strcmp(left->options[i].written, right->options[i].written) == 0);
    }
    return is_same;
}

/* So an alert's end never overtakes its beginning. With the same body the two are one target. */
static void choose_post(Courier *self, Target *companion)
{
    Courier *other = companion != NULL ? courier_of(companion) : NULL;
    bool shares = other != NULL && strcmp(self->target.name, companion->name) == 0 &&
                  has_same_options(self, other, "body") && !has_same_options(self, other, "") &&
                  strcmp(self->packer.content_type, other->packer.content_type) == 0;
    self->post = shares ? other : self;
    self->packer.mailbag = &self->post->mailbag;
}

static bool configure(Target *target, const TargetRequest *request, Error *error)
{
    Courier *self = (Courier *)target;
    Endpoint *endpoint = &self->link.endpoint;
    self->most_bytes = DEFAULT_BUFFER_BYTES;
    if (!open_link(self, request->ast, error) || !target_create_result(target, request) ||
        !packer_init(&self->packer, self->carrier->traits, target->result, &self->mailbag, error) ||
        !endpoint_take_size(endpoint, "buffer", &self->most_bytes, error)) {
        return false;
    }
    self->most_bytes =
        self->most_bytes > LEAST_BUFFER_BYTES ? self->most_bytes : LEAST_BUFFER_BYTES;
    target->result->handler = (weir_handler){self, .rows = add_rows};
    choose_post(self, request->companion);
    return self->carrier->configure(self, error) && endpoint_check_rest(endpoint, error);
}

static void release(Target *target)
{
    Courier *self = (Courier *)target;
    if (self->carrier != NULL) {
        link_stop(&self->link);
        packer_release(&self->packer);
        mailbag_release(&self->mailbag);
        link_release(&self->link);
    }
}

/* So a rule that is replaced goes on with what its predecessor has not sent. */
static bool meets(const Target *target, const Target *other)
{
    const Courier *left = courier_of(target);
    const Courier *right = courier_of(other);
    return right != NULL && strcmp(target->name, other->name) == 0 &&
           target_has_same_columns(target, other) && has_same_options(left, right, "") &&
           (left->post == left ? right->post == right : left->post == right->post);
}

/* In recovery its peer may be down, unless it is not known that the statement ever succeeded. */
static bool start(Target *target, Error *error)
{
    Courier *self = (Courier *)target;
    weir *engine = target->engine;
    engine->remote_target_count++;
    self->id = hash_random_seed();
    return replay_knows_target(engine) || self->post != self ||
           link_reach(&self->link, &engine->is_interrupted, error);
}

/* ---- Writing -------------------------------------------------------------------------------- */

static void note_recovered(Courier *self)
{
    if (folder_is_recovering(self->target.engine) && !self->link.has_thread) {
        self->recovered = self->mailbag.last;
    }
}

static bool seal(Courier *self, Error *error)
{
    Target *target = &self->target;
    weir *engine = target->engine;
    bool has_letters = self->mailbag.open.length > 0;
    note_recovered(self);
    if (has_letters && target->gate != NULL && !target->gate(engine, error)) {
        return false;
    }
    return mailbag_seal(&self->mailbag) &&
           (folder_is_recovering(engine) || (!has_letters && journal_is_busy(engine)) ||
            link_let_go(&self->link, error));
}

/* A refusal is an incident before its receipt is in the log, so that a crash cannot hide it. */
static void pass_news_on(Courier *self, bool is_last)
{
    weir *engine = self->target.engine;
    Backlog backlog = mailbag_backlog(&self->mailbag);
    Error notice;
    int64_t now_ms = steady_clock_ms();
    self->heard_ms = now_ms;
    if (backlog.confirmed > self->logged && !backlog.has_refusals &&
        (is_last || now_ms >= self->logged_ms + RECEIPT_INTERVAL_MS)) {
        self->logged = backlog.confirmed;
        self->logged_ms = now_ms;
        journal_receipt(engine, self->id, backlog.confirmed);
    }
    if (link_take_notice(&self->link, &notice)) {
        engine_notice(engine, notice.hint, "%s", notice.message);
    }
}

/*
 * Waits for a peer that is slow. For one that is down, the bound gives way to what one read of a
 * source makes, since that source is held back afterwards. Other rows are dropped.
 */
static void make_room(Courier *self)
{
    weir *engine = self->target.engine;
    Backlog backlog = mailbag_backlog(&self->mailbag);
    while (backlog.bytes > self->most_bytes && !folder_is_recovering(engine) &&
           !self->mailbag.drops && !atomic_load(&engine->is_interrupted)) {
        if (is_down(self) || backlog.stalled_ms > PATIENCE_MS) {
            self->mailbag.drops = !engine->is_reading_source;
            self->last_kept = self->mailbag.last;
            return;
        }
        link_await_news(&self->link, NEWS_INTERVAL_MS);
        pass_news_on(self, false);
        backlog = mailbag_backlog(&self->mailbag);
    }
}

static bool report_overrun(Courier *self, Error *error)
{
    self->is_overrun = true;
    error_set(error, SQLSTATE_LIMIT_EXCEEDED,
              "%.200s is not taking rows, and the %zu bytes that may wait for it are used up, so "
              "the messages %llu to %llu are dropped",
              self->link.endpoint.shown, self->most_bytes, (unsigned long long)self->last_kept + 1,
              (unsigned long long)self->mailbag.last);
    return error_hint(error, "WITH (buffer = '1GB') outlasts a longer outage");
}

static bool add_rows(void *context, weir_result *result, weir_rows *rows)
{
    Packer *packer = &((Courier *)context)->packer;
    Courier *self = ((Courier *)context)->post;
    size_t parcel_bytes = self->most_bytes / 8 < PARCEL_BYTES ? self->most_bytes / 8 : PARCEL_BYTES;
    (void)result;
    for (size_t row = 0; !self->has_failed && row < rows->count; row++) {
        bool ends_parcel = self->mailbag.open.length >= parcel_bytes &&
                           packer_is_between_instants(packer, rows, row);
        self->has_failed = ends_parcel && !(packer_end_instant(packer) && seal(self, self->error));
        if (ends_parcel && !self->has_failed) {
            make_room(self);
        }
        self->has_failed = self->has_failed || !packer_add(packer, rows, row);
    }
    return true;
}

static bool write_rows(Target *target, const Batch *rows, Error *error)
{
    Courier *self = ((Courier *)target)->post;
    weir *engine = target->engine;
    if (folder_is_concluded(engine)) {
        if (!self->has_withheld_rows) {
            engine_notice(
                engine, "a later run on the folder sends them, once its rows bear them out",
                "what only the end of this run gives is not sent to %s", self->link.endpoint.shown);
        }
        self->has_withheld_rows = true;
        return true;
    }
    self->error = error;
    self->has_failed = false;
    self->is_overrun = false;
    self->has_drained = false;
    if (self->mailbag.open.length == 0) {
        make_room(self);
    }
    bool is_packed = target_present(target, rows, error) && !self->has_failed;
    bool has_dropped = self->mailbag.drops;
    self->mailbag.drops = false;
    note_recovered(self);
    return is_packed && (!has_dropped || report_overrun(self, error));
}

static bool flush(Target *target, Error *error)
{
    Courier *self = (Courier *)target;
    bool is_sealed = packer_end_instant(&self->packer) && seal(self->post, error);
    pass_news_on(self, false);
    return is_sealed;
}

static bool save(Target *target, Buffer *state, Error *error)
{
    Courier *self = (Courier *)target;
    if (!packer_end_instant(&self->packer) || !seal(self->post, error)) {
        return false;
    }
    words_put(state, self->id);
    mailbag_save(&self->mailbag, state);
    return true;
}

static bool load(Target *target, WordReader *state)
{
    Courier *self = (Courier *)target;
    if (state == NULL) {
        folder_require_checkpoint(target->engine); /* which has its new id */
        return true;
    }
    self->id = words_take(state);
    bool is_loaded = mailbag_load(&self->mailbag, state);
    self->logged = self->mailbag.confirmed;
    note_recovered(self);
    return is_loaded;
}

static void close_target(Target *target)
{
    Courier *self = (Courier *)target;
    weir *engine = target->engine;
    engine->remote_target_count--;
    bool may_come_back = folder_keeps_unsent_rows(engine) || folder_is_recovering(engine) ||
                         (engine->folder != NULL && engine->health == ENGINE_BROKEN);
    if (!may_come_back && self->mailbag.last > 0 && !is_down(self)) {
        Error ignored;
        error_clear(&ignored);
        link_leave(&self->link, &ignored);
    }
}

const TargetClass COURIER_CLASS = {
    .configure = configure,
    .meets = meets,
    .start = start,
    .write = write_rows,
    .flush = flush,
    .save = save,
    .load = load,
    .close = close_target,
    .release = release,
};

/* ---- What only remote targets have ---------------------------------------------------------- */

Congestion target_congestion(Target *target)
{
    Courier *self = courier_of(target);
    Backlog backlog = self != NULL ? mailbag_backlog(&self->mailbag) : (Backlog){0};
    if (self == NULL || backlog.bytes - self->mailbag.open.length <= self->most_bytes / 4) {
        return CONGESTION_NONE;
    }
    bool is_out = backlog.stalled_ms > STALL_MS || is_down(self);
    return is_out && backlog.bytes <= self->most_bytes / 4 * 3 ? CONGESTION_DOWN
                                                               : CONGESTION_PRESSING;
}

bool target_has_unsent_rows(Target *target)
{
    Courier *self = courier_of(target);
    return self != NULL &&
           (mailbag_backlog(&self->mailbag).count > 0 || self->packer.removals.count > 0);
}

Ids target_key(const Target *target, size_t *prefix_count)
{
    *prefix_count = courier_of(target) != NULL ? target->result->prefix_count : 0;
    return courier_of(target) != NULL ? courier_of(target)->packer.key : (Ids){0};
}

bool target_is_overrun(const Target *target)
{
    return courier_of(target) != NULL && courier_of(target)->is_overrun;
}

bool target_report_connection(Target *target, RemoteStatus *status)
{
    Courier *self = courier_of(target);
    if (self != NULL) {
        link_report(&self->link, status);
        status->lag = (int64_t)mailbag_backlog(&self->mailbag).count;
    }
    return self != NULL;
}

bool target_take_refusal(Target *target, Error *refusal, weir_string *record, Arena *arena)
{
    Courier *self = courier_of(target);
    Item item;
    if (self == NULL || !mailbag_take_refusal(&self->mailbag, &item, arena)) {
        return false;
    }
    error_clear(refusal);
    error_set(refusal, SQLSTATE_DATA_EXCEPTION, "%s",
              item.texts[0].bytes != NULL ? item.texts[0].bytes : "a message has been refused");
    error_hint(refusal, "%s", item.texts[1].bytes != NULL ? item.texts[1].bytes : "");
    *record = item.texts[2];
    return true;
}

/* So a kill during a long wait repeats little. A failure shows at the next sync. */
static void note_progress(Courier *self)
{
    uint64_t logged = self->logged;
    Error ignored;
    error_clear(&ignored);
    pass_news_on(self, false);
    if (self->logged > logged && self->target.gate != NULL) {
        self->target.gate(self->target.engine, &ignored);
    }
}

/* Nobody waits long where others need the engine, or where the folder keeps the rows anyway. */
static Backlog await_delivery(Courier *self)
{
    weir *engine = self->target.engine;
    bool is_in_haste = engine_is_shared(engine) || self->is_overrun;
    int64_t patience_ms = is_in_haste || folder_keeps_unsent_rows(engine) ? STALL_MS : PATIENCE_MS;
    int64_t start_ms = steady_clock_ms();
    Backlog backlog = mailbag_backlog(&self->mailbag);
    while (backlog.count > 0 && !atomic_load(&engine->is_interrupted)) {
        int64_t waited_ms = steady_clock_ms() - start_ms;
        bool is_dead = is_down(self);
        bool is_hopeless = time_min(backlog.stalled_ms, waited_ms) >
                           (is_dead || is_in_haste ? patience_ms : ANSWER_TIMEOUT_MS);
        if (is_hopeless || (is_in_haste && (is_dead || waited_ms > PATIENCE_MS))) {
            break;
        }
        link_await_news(&self->link, NEWS_INTERVAL_MS);
        note_progress(self);
        backlog = mailbag_backlog(&self->mailbag);
    }
    return backlog;
}

bool target_drain(Target *target, Error *error)
{
    Courier *self = courier_of(target);
    weir *engine = target->engine;
    bool is_kept = folder_keeps_unsent_rows(engine);
    if (self == NULL || self->has_drained || folder_is_recovering(engine) ||
        (target->holders > 1 && !is_kept)) {
        return true;
    }
    if (!flush(target, error)) {
        return false;
    }
    self->has_drained = true;
    unsigned long long count = await_delivery(self).count;
    pass_news_on(self, true);
    const char *shown = self->link.endpoint.shown;
    if (count > 0 && is_kept) {
        engine_notice(engine, "the folder keeps them, and the next run sends them",
                      "%llu message%s yet to reach %s", count, count == 1 ? " has" : "s have",
                      shown);
    } else if (count > 0) {
        error_set(error, SQLSTATE_CONNECTION_LOST,
                  "%llu message%s not reached %.200s, and will not be sent", count,
                  count == 1 ? " has" : "s have", shown);
        return engine->folder == NULL &&
               error_hint(error,
                          "with --data DIR, a sink keeps what it has not sent for the next run");
    }
    return true;
}

int64_t targets_time_to_news(const weir *engine)
{
    int64_t wait_ms = TIME_NEVER;
    for (Target *target = engine->remote_target_count > 0 ? engine->targets : NULL; target != NULL;
         target = target->next) {
        Courier *self = courier_of(target);
        Backlog backlog = self != NULL ? mailbag_backlog(&self->mailbag) : (Backlog){0};
        if (self != NULL &&
            (backlog.count > 0 || backlog.confirmed > self->logged || backlog.has_refusals)) {
            int64_t interval_ms = is_down(self) ? NEWS_INTERVAL_WHILE_DOWN_MS : NEWS_INTERVAL_MS;
            wait_ms =
                time_min(wait_ms, time_max(self->heard_ms + interval_ms - steady_clock_ms(), 0));
        }
    }
    return wait_ms == TIME_NEVER ? TIME_NEVER : wait_ms * NANOSECONDS_PER_MILLISECOND;
}

void targets_take_receipt(weir *engine, uint64_t target_id, uint64_t sequence)
{
    for (Target *target = engine->targets; target != NULL; target = target->next) {
        Courier *self = courier_of(target);
        if (self != NULL && self->id == target_id) {
            mailbag_confirm(&self->mailbag, sequence);
            self->logged = sequence;
        }
    }
}

#include "connect/transactions/reader.h"

#include "data/value_text.h"

enum {
    MOST_MISFITS = 1000, /* of one batch that are each an incident */
};

void transaction_reader_init(TransactionReader *reader, Intake *intake, Memory *memory)
{
    *reader = (TransactionReader){.intake = intake};
    arena_init(&reader->arena, memory);
}

void transaction_reader_release(TransactionReader *reader)
{
    arena_release(&reader->arena);
}

bool transaction_reader_add(TransactionReader *reader, Recipient *recipient, const Field *fields,
                            size_t count, Arena *arena)
{
    recipient->fields = arena_allocate(arena, count * sizeof *fields);
    for (size_t i = 0; recipient->fields != NULL && i < count; i++) {
        if (fields[i].is_needed) {
            recipient->fields[recipient->field_count++] = fields[i];
        }
    }
    recipient->next = reader->recipients;
    reader->recipients = recipient;
    return recipient->fields != NULL;
}

void transaction_reader_drop_batch(TransactionReader *reader)
{
    reader->first = NULL;
    reader->misfits = NULL;
    reader->misfit_count = 0;
    reader->next_misfit = 0;
}

/* The batch that is being handed over must forget it too. */
void transaction_reader_remove(TransactionReader *reader, const Recipient *recipient)
{
    for (Recipient **link = &reader->recipients; *link != NULL;) {
        if (*link == recipient) {
            *link = recipient->next;
        } else {
            link = &(*link)->next;
        }
    }
    for (size_t i = 0; i < reader->misfit_count; i++) {
        reader->misfits[i].recipient =
            reader->misfits[i].recipient == recipient ? NULL : reader->misfits[i].recipient;
    }
    for (Change **link = &reader->first; *link != NULL;) {
        Change *change = *link;
        Change *next = (Change *)change->next;
        if (change->owner != recipient->observer.context) {
            link = (Change **)&change->next;
            continue;
        }
        if (next != NULL) {
            next->continues_instant &= change->continues_instant;
        }
        *link = next;
    }
}

bool recipient_tell(Source *source, size_t rows_taken, Buffer *position, Error *error)
{
    const Buffer *own = &((Recipient *)source)->position;
    (void)rows_taken;
    (void)error;
    buffer_append(position, own->length > 0 ? own->bytes : "", own->length);
    return !position->failed;
}

Record recipient_record(Source *source, size_t row)
{
    (void)row;
    return (Record){((Recipient *)source)->shown, .bytes = ""};
}

/* ---- One transaction ------------------------------------------------------------------------ */

static Recipient *find_recipient(const TransactionReader *reader, const Item *item)
{
    Recipient *recipient = reader->recipients;
    while (recipient != NULL && recipient->id != item->numbers[0]) {
        recipient = recipient->next;
    }
    return recipient;
}

static Change *change_of(TransactionReader *reader, Recipient *recipient, bool *is_first)
{
    if (recipient->change != NULL) {
        return recipient->change;
    }
    Change *change = arena_allocate(&reader->arena, sizeof *change);
    if (change != NULL) {
        *change = (Change){.owner = recipient->observer.context, .continues_instant = !*is_first};
        *reader->last_link = change;
        reader->last_link = (Change **)&change->next;
    }
    recipient->change = change;
    recipient->row_count = 0;
    recipient->first_offset = 0;
    *is_first = false;
    return change;
}

static void note_item(Recipient *recipient, const Item *item, size_t next_offset)
{
    Change *change = recipient->change;
    Frontier clock = {item->numbers[CLOCK_RELEASED], item->numbers[CLOCK_CLOSED]};
    if (item->kind == TRANSACTION_ROW) {
        recipient->row_count++;
    } else if (item->kind == TRANSACTION_CLEAR) {
        change->clears = true;
        change->cleared_at = clock.released;
        recipient->row_count = 0;
        recipient->first_offset = next_offset;
    } else {
        change->ends_load |= item->numbers[STATE_ENDS_LOAD] != 0;
        change->position = item->texts[0].bytes != NULL ? item->texts[0] : change->position;
        change->clock = clock.released != TIME_BEFORE_ALL ? clock : change->clock;
        change->has_clock |= clock.released != TIME_BEFORE_ALL;
    }
}

/* Gives each recipient that it concerns a change, and counts their rows. */
static bool survey_transaction(TransactionReader *reader, Item *commit)
{
    Intake *intake = reader->intake;
    bool is_first = true;
    while (intake_next(intake, commit) && commit->kind != TRANSACTION_COMMIT) {
        Recipient *recipient = find_recipient(reader, commit);
        if (recipient == NULL) {
            continue;
        }
        if (change_of(reader, recipient, &is_first) == NULL) {
            return false;
        }
        note_item(recipient, commit, intake->offset);
    }
    return true;
}

static bool make_room(const Recipient *recipient, Arena *arena)
{
    size_t count = recipient->row_count;
    Vector *columns = arena_allocate(arena, recipient->field_count * sizeof *columns);
    recipient->change->columns = columns;
    recipient->change->weights = arena_allocate(arena, count * sizeof(int64_t));
    bool is_done = columns != NULL && recipient->change->weights != NULL;
    for (size_t i = 0; is_done && i < recipient->field_count; i++) {
        is_done = vector_allocate(&columns[i], recipient->fields[i].type, count, arena);
    }
    return is_done;
}

static bool mark_unchanged(const Recipient *recipient, size_t field, Arena *arena)
{
    Change *change = recipient->change;
    if (change->unchanged == NULL) {
        change->unchanged = arena_allocate_zeroed(arena, recipient->field_count, sizeof(bool *));
    }
    bool **flags = (bool **)change->unchanged;
    if (flags != NULL && flags[field] == NULL) {
        flags[field] = arena_allocate_zeroed(arena, recipient->row_count, sizeof(bool));
    }
    if (flags == NULL || flags[field] == NULL) {
        return false;
    }
    flags[field][change->count] = true;
    return true;
}

/* A removal has been reported when its row came. */
static bool add_misfit(TransactionReader *reader, const Recipient *recipient, size_t field,
                       ParseResult result, weir_string text)
{
    if (recipient->change->weights[recipient->change->count] < 0 ||
        reader->misfit_count > MOST_MISFITS) {
        return true;
    }
    Error cause;
    error_clear(&cause);
    value_parse_error(&cause, result, recipient->fields[field].type, text.bytes, text.length);
    Misfit misfit = {
        recipient,
        arena_format(
            &reader->arena, "column \"%s\": %s%s", recipient->fields[field].name, cause.message,
            reader->misfit_count == MOST_MISFITS ? "; more of its batch go unreported" : ""),
        text};
    return misfit.cause != NULL && arena_append(&reader->arena, &reader->misfits,
                                                &reader->misfit_count, &misfit, sizeof misfit);
}

static bool convert(TransactionReader *reader, const Recipient *recipient, size_t field,
                    SentValue sent, Value *value)
{
    *value = sent.kind == DATUM_NUMBER ? value_of_integer(sent.number) : value_null();
    if (sent.kind != DATUM_TEXT) {
        return sent.kind != DATUM_UNCHANGED || mark_unchanged(recipient, field, &reader->arena);
    }
    Value parsed = {0};
    ParseResult result = value_parse(recipient->fields[field].type, sent.text.bytes,
                                     sent.text.length, &reader->arena, &parsed.as);
    *value = result == PARSE_OK ? parsed : *value;
    return result == PARSE_OK || (result != PARSE_OUT_OF_MEMORY &&
                                  add_misfit(reader, recipient, field, result, sent.text));
}

static bool add_row(TransactionReader *reader, const Recipient *recipient, const Item *item)
{
    Change *change = recipient->change;
    const char *cells = item->texts[0].bytes;
    if (change->count == 0 && !make_room(recipient, &reader->arena)) {
        return false;
    }
    ((int64_t *)change->weights)[change->count] = item->numbers[ROW_WEIGHT];
    for (size_t i = 0; i < recipient->field_count; i++) {
        Vector *column = (Vector *)&change->columns[i];
        SentValue sent = {0};
        Value value;
        cells = row_read_value(cells, &sent);
        if (!convert(reader, recipient, i, sent, &value) ||
            (value.is_null && !vector_allow_nulls(column, recipient->row_count, &reader->arena))) {
            return false;
        }
        vector_set(column, change->count, &value);
    }
    change->count++;
    return true;
}

static bool read_transaction(TransactionReader *reader, bool *ends_batch)
{
    Intake *intake = reader->intake;
    size_t offset = intake->offset;
    Item item;
    bool is_done = survey_transaction(reader, &item);
    *ends_batch = item.kind != TRANSACTION_COMMIT || item.numbers[COMMIT_ENDS_BATCH] != 0;
    while (is_done && offset < intake->offset) {
        size_t start = offset;
        offset = item_read(&intake->taken, offset, &item);
        const Recipient *recipient =
            item.kind == TRANSACTION_ROW ? find_recipient(reader, &item) : NULL;
        is_done = recipient == NULL || start < recipient->first_offset ||
                  add_row(reader, recipient, &item);
    }
    for (Recipient *recipient = reader->recipients; recipient != NULL;
         recipient = recipient->next) {
        recipient->change = NULL;
    }
    return is_done;
}

/* ---- Arrivals ------------------------------------------------------------------------------- */

static bool read_batch(TransactionReader *reader)
{
    transaction_reader_drop_batch(reader);
    arena_clear(&reader->arena);
    reader->last_link = &reader->first;
    bool is_done = true;
    for (bool has_ended = false; is_done && !has_ended;) {
        is_done = read_transaction(reader, &has_ended);
    }
    return is_done;
}

static bool hand_over_changes(TransactionReader *reader, Arrival *arrival)
{
    *arrival = (Arrival){ARRIVAL_CHANGES, .changes = reader->first};
    reader->first = NULL;
    for (const Change *change = arrival->changes; change != NULL; change = change->next) {
        Recipient *recipient = change->position.length > 0 ? reader->recipients : NULL;
        while (recipient != NULL && recipient->observer.context != change->owner) {
            recipient = recipient->next;
        }
        if (recipient != NULL) {
            buffer_clear(&recipient->position);
            buffer_append(&recipient->position, change->position.bytes, change->position.length);
        }
        if (recipient != NULL && recipient->position.failed) {
            return false;
        }
    }
    return true;
}

static void hand_over_misfit(const Misfit *misfit, Arrival *arrival)
{
    const Recipient *recipient = misfit->recipient;
    if (recipient != NULL) {
        *arrival = (Arrival){
            ARRIVAL_MALFORMED, .owner = recipient->observer.context,
            .record = {recipient->shown, 0, misfit->text.bytes, .length = misfit->text.length},
            .cause = misfit->cause,
            .cure = "the row has NULL there; declare the column as TEXT to keep such values"};
    }
}

static void hand_over_news(TransactionReader *reader, Arrival *arrival)
{
    Item item;
    intake_next(reader->intake, &item);
    const Recipient *recipient = find_recipient(reader, &item);
    if (recipient != NULL) {
        *arrival = (Arrival){item.kind == TRANSACTION_GAP ? ARRIVAL_GAP : ARRIVAL_END,
                             .owner = recipient->observer.context,
                             .record.file = recipient->shown,
                             .cause = item.texts[0].bytes,
                             .cure = item.texts[1].bytes,
                             .incident_kind = item.texts[2].bytes};
    }
}

bool transaction_reader_read(TransactionReader *reader, const Recipient *asker, Arrival *arrival)
{
    Intake *intake = reader->intake;
    Item item;
    bool is_done = true;
    *arrival = (Arrival){.kind = ARRIVAL_NOTHING};
    if (reader->first == NULL && !intake_peek(intake, &item)) {
        is_done = intake_refill(intake);
        intake_pass_notice(intake, asker->observer);
    }
    while (is_done && arrival->kind == ARRIVAL_NOTHING) {
        if (reader->first != NULL && reader->next_misfit < reader->misfit_count) {
            hand_over_misfit(&reader->misfits[reader->next_misfit++], arrival);
        } else if (reader->first != NULL) {
            is_done = hand_over_changes(reader, arrival);
        } else if (!intake_peek(intake, &item)) {
            arrival->is_behind = !intake->was_caught_up;
            break;
        } else if (item.kind >= TRANSACTION_GAP) {
            hand_over_news(reader, arrival);
        } else {
            is_done = read_batch(reader);
        }
    }
    return is_done;
}

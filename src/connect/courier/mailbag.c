#include "connect/courier/mailbag.h"

enum {
    ENOUGH_TAKEN_BYTES = 4 << 20,
};

struct Parcel {
    Parcel *next;
    uint64_t last; /* the sequence of its last letter */
    uint64_t count;
    size_t length;
    char items[];
};

void mailbag_init(Mailbag *mailbag, Link *link)
{
    *mailbag = (Mailbag){.link = link};
    buffer_init(&mailbag->open, &link->memory);
    buffer_init(&mailbag->refusals, &link->memory);
}

static void free_through(Mailbag *mailbag, uint64_t sequence)
{
    while (mailbag->first_parcel != NULL && mailbag->first_parcel->last <= sequence) {
        Parcel *parcel = mailbag->first_parcel;
        mailbag->first_parcel = parcel->next;
        mailbag->sealed_bytes -= parcel->length;
        mailbag->sealed_count -= parcel->count;
        memory_free(parcel);
    }
}

void mailbag_release(Mailbag *mailbag)
{
    free_through(mailbag, UINT64_MAX);
    buffer_release(&mailbag->open);
    buffer_release(&mailbag->refusals);
}

void mailbag_add(Mailbag *mailbag, Letter letter)
{
    mailbag->last++;
    if (!mailbag->drops) {
        mailbag->open_count++;
        item_write(&mailbag->open, &(Item){(int64_t)mailbag->last,
                                           .texts = {letter.value, letter.key, letter.topic}});
    }
}

static size_t read_letter(const Parcel *parcel, size_t offset, Letter *letter)
{
    Item item;
    offset = item_read(&(Buffer){.bytes = (char *)parcel->items}, offset, &item);
    *letter = (Letter){(uint64_t)item.kind, item.texts[0], item.texts[1], item.texts[2]};
    return offset;
}

bool mailbag_seal(Mailbag *mailbag)
{
    Buffer *open = &mailbag->open;
    Link *link = mailbag->link;
    if (open->length == 0 || open->failed) {
        return !open->failed;
    }
    Parcel *parcel = memory_allocate(&link->memory, sizeof *parcel + open->length);
    if (parcel == NULL) {
        return false;
    }
    *parcel = (Parcel){.last = mailbag->last, .count = mailbag->open_count, .length = open->length};
    memcpy(parcel->items, open->bytes, open->length);
    buffer_clear(open);
    mailbag->open_count = 0;
    pthread_mutex_lock(&link->mutex);
    bool was_empty = mailbag->first_parcel == NULL;
    *(was_empty ? &mailbag->first_parcel : &mailbag->last_parcel->next) = parcel;
    mailbag->last_parcel = parcel;
    mailbag->sealed_bytes += parcel->length;
    mailbag->sealed_count += parcel->count;
    mailbag->progress_ms = was_empty ? steady_clock_ms() : mailbag->progress_ms;
    free_through(mailbag, was_empty ? mailbag->confirmed : 0);
    pthread_mutex_unlock(&link->mutex);
    if (was_empty) {
        link_wake(link);
    }
    return true;
}

/* Under the mutex. */
static uint64_t count_unconfirmed(const Mailbag *mailbag)
{
    const Parcel *first = mailbag->first_parcel;
    uint64_t before = first != NULL ? first->last - first->count : UINT64_MAX;
    return mailbag->open_count + mailbag->sealed_count -
           (mailbag->confirmed > before ? mailbag->confirmed - before : 0);
}

Backlog mailbag_backlog(Mailbag *mailbag)
{
    pthread_mutex_lock(&mailbag->link->mutex);
    Backlog backlog = {
        .bytes = mailbag->sealed_bytes + mailbag->open.length,
        .count = count_unconfirmed(mailbag),
        .confirmed = mailbag->confirmed,
        .stalled_ms = mailbag->first_parcel != NULL ? steady_clock_ms() - mailbag->progress_ms : 0,
        .has_refusals = mailbag->refusals.length > 0,
    };
    pthread_mutex_unlock(&mailbag->link->mutex);
    return backlog;
}

uint64_t mailbag_confirmed(Mailbag *mailbag)
{
    pthread_mutex_lock(&mailbag->link->mutex);
    uint64_t confirmed = mailbag->confirmed;
    pthread_mutex_unlock(&mailbag->link->mutex);
    return confirmed;
}

void mailbag_confirm(Mailbag *mailbag, uint64_t sequence)
{
    pthread_mutex_lock(&mailbag->link->mutex);
    mailbag->confirmed = sequence > mailbag->confirmed ? sequence : mailbag->confirmed;
    mailbag->progress_ms = steady_clock_ms();
    free_through(mailbag, mailbag->confirmed);
    pthread_mutex_unlock(&mailbag->link->mutex);
}

/* ---- Saving --------------------------------------------------------------------------------- */

static void put_text(Buffer *state, weir_string text)
{
    words_put(state, text.bytes != NULL);
    words_put_bytes(state, text.bytes != NULL ? text.bytes : "", text.length);
}

static weir_string take_text(WordReader *state)
{
    bool has_bytes = words_take(state) != 0;
    weir_string text;
    text.bytes = words_take_bytes(state, &text.length);
    return has_bytes && !state->failed ? text : (weir_string){0};
}

/* The letters that follow the confirmed ones, each with whether it ends its parcel. */
void mailbag_save(Mailbag *mailbag, Buffer *state)
{
    pthread_mutex_lock(&mailbag->link->mutex);
    uint64_t confirmed = mailbag->confirmed < mailbag->last ? mailbag->confirmed : mailbag->last;
    words_put(state, confirmed);
    words_put(state, mailbag->last);
    words_put(state, count_unconfirmed(mailbag));
    for (const Parcel *parcel = mailbag->first_parcel; parcel != NULL; parcel = parcel->next) {
        for (size_t offset = 0; offset < parcel->length;) {
            Letter letter;
            offset = read_letter(parcel, offset, &letter);
            if (letter.sequence > confirmed) {
                words_put(state, letter.sequence);
                put_text(state, letter.value);
                put_text(state, letter.key);
                put_text(state, letter.topic);
                words_put(state, offset == parcel->length);
            }
        }
    }
    pthread_mutex_unlock(&mailbag->link->mutex);
}

bool mailbag_load(Mailbag *mailbag, WordReader *state)
{
    mailbag->confirmed = words_take(state);
    uint64_t last = words_take(state);
    for (size_t count = words_take_count(state, 1); count > 0 && !state->failed; count--) {
        mailbag->last = words_take(state) - 1;
        Letter letter = {.value = take_text(state)};
        letter.key = take_text(state);
        letter.topic = take_text(state);
        mailbag_add(mailbag, letter);
        if (words_take(state) != 0 && !mailbag_seal(mailbag)) {
            return false;
        }
    }
    bool is_sealed = mailbag_seal(mailbag);
    mailbag->last = last;
    return is_sealed;
}

/* ---- Sending -------------------------------------------------------------------------------- */

bool mailbag_take(Mailbag *mailbag, size_t most, Letters *letters)
{
    Link *link = mailbag->link;
    bool is_done = true;
    size_t bytes = 0;
    letters->count = 0;
    most = most > 0 ? most : SIZE_MAX;
    pthread_mutex_lock(&link->mutex);
    for (const Parcel *parcel = mailbag->first_parcel;
         is_done && parcel != NULL && bytes < ENOUGH_TAKEN_BYTES && letters->count < most;
         parcel = parcel->next) {
        for (size_t offset = 0; is_done && offset < parcel->length && letters->count < most;) {
            Letter letter;
            offset = read_letter(parcel, offset, &letter);
            is_done = memory_reserve(&link->memory, &letters->items, &letters->capacity,
                                     letters->count + 1, sizeof letter);
            if (is_done && letter.sequence > mailbag->confirmed) {
                letters->items[letters->count++] = letter;
            }
        }
        bytes += letters->count > 0 ? parcel->length : 0;
    }
    pthread_mutex_unlock(&link->mutex);
    return is_done;
}

void mailbag_refuse(Mailbag *mailbag, const Letter *letter, Error *cause)
{
    endpoint_scrub(&mailbag->link->endpoint, cause);
    Item item = {.texts = {text_of(cause->message), text_of(cause->hint),
                           letter != NULL ? letter->value : (weir_string){0}}};
    pthread_mutex_lock(&mailbag->link->mutex);
    item_write(&mailbag->refusals, &item);
    pthread_mutex_unlock(&mailbag->link->mutex);
}

bool mailbag_take_refusal(Mailbag *mailbag, Item *refusal, Arena *arena)
{
    pthread_mutex_lock(&mailbag->link->mutex);
    Buffer *refusals = &mailbag->refusals;
    bool has_one = refusals->length > 0;
    if (has_one) {
        mailbag->refusals_offset = item_read(refusals, mailbag->refusals_offset, refusal);
    }
    for (size_t i = 0; has_one && i < ITEM_TEXT_COUNT; i++) {
        weir_string *text = &refusal->texts[i];
        text->bytes =
            text->bytes != NULL ? arena_copy_text(arena, text->bytes, text->length) : NULL;
        text->length = text->bytes != NULL ? text->length : 0;
    }
    if (mailbag->refusals_offset == refusals->length) {
        mailbag->refusals_offset = 0;
        buffer_clear(refusals);
    }
    pthread_mutex_unlock(&mailbag->link->mutex);
    return has_one;
}

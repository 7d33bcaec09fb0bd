#include "connect/remote/intake.h"

enum {
    BATCH_BYTES = 256 << 10,
    MOST_WAITING_BYTES = 2 << 20,
    LARGEST_KEPT_BYTES = 16 << 20, /* of a buffer that is empty */
};

void intake_init(Intake *intake, Link *link)
{
    *intake = (Intake){.link = link};
    buffer_init(&intake->staged, &link->memory);
    buffer_init(&intake->waiting, &link->memory);
    buffer_init(&intake->taken, &link->memory);
}

void intake_release(Intake *intake)
{
    buffer_release(&intake->staged);
    buffer_release(&intake->waiting);
    buffer_release(&intake->taken);
}

/* The item itself comes first. Of its pointers there, only whether they are NULL counts. */
void item_write(Buffer *items, const Item *item)
{
    size_t size = sizeof *item + ITEM_TEXT_COUNT;
    for (size_t i = 0; i < ITEM_TEXT_COUNT; i++) {
        size += item->texts[i].length;
    }
    char *next = buffer_reserve(items, size);
    if (next == NULL) {
        return;
    }
    items->length += size;
    next = mempcpy(next, item, sizeof *item);
    for (size_t i = 0; i < ITEM_TEXT_COUNT; i++) {
        if (item->texts[i].length > 0) {
            next = mempcpy(next, item->texts[i].bytes, item->texts[i].length);
        }
        *next++ = '\0';
    }
}

size_t item_read(const Buffer *items, size_t offset, Item *item)
{
    memcpy(item, items->bytes + offset, sizeof *item);
    offset += sizeof *item;
    for (size_t i = 0; i < ITEM_TEXT_COUNT; i++) {
        weir_string *text = &item->texts[i];
        text->bytes = text->bytes != NULL ? items->bytes + offset : NULL;
        offset += text->length + 1;
    }
    return offset;
}

static void empty(Buffer *buffer)
{
    if (buffer->capacity > LARGEST_KEPT_BYTES) {
        buffer_release(buffer);
    }
    buffer_clear(buffer);
}

/* If that fails, both are as they were. */
static bool move_to_end(Buffer *to, Buffer *from)
{
    if (to->length == 0) {
        Buffer emptied = *to;
        *to = *from;
        *from = emptied;
    } else if (from->length > 0) {
        buffer_append(to, from->bytes, from->length);
    }
    bool is_moved = !to->failed;
    to->failed = false;
    if (is_moved) {
        empty(from);
    }
    return is_moved;
}

bool intake_commit(Intake *intake)
{
    Link *link = intake->link;
    if (intake->staged.length == 0 || intake->staged.failed) {
        bool has_failed = intake->staged.failed;
        empty(&intake->staged);
        return !has_failed;
    }
    pthread_mutex_lock(&link->mutex);
    bool is_news = intake->waiting.length == 0;
    bool is_moved = move_to_end(&intake->waiting, &intake->staged);
    pthread_mutex_unlock(&link->mutex);
    if (is_news) {
        link_tell_engine(link);
    }
    empty(&intake->staged);
    return is_moved;
}

bool intake_has_batch(const Intake *intake)
{
    return intake->staged.length >= BATCH_BYTES || intake->staged.failed;
}

bool intake_has_room(Intake *intake)
{
    pthread_mutex_lock(&intake->link->mutex);
    bool has = intake->waiting.length < MOST_WAITING_BYTES;
    pthread_mutex_unlock(&intake->link->mutex);
    return has;
}

void intake_note_caught_up(Intake *intake, bool is_caught_up)
{
    pthread_mutex_lock(&intake->link->mutex);
    bool is_news = intake->is_caught_up != is_caught_up;
    intake->is_caught_up = is_caught_up;
    pthread_mutex_unlock(&intake->link->mutex);
    if (is_news) {
        link_tell_engine(intake->link);
    }
}

bool intake_refill(Intake *intake)
{
    Link *link = intake->link;
    if (intake->offset == intake->taken.length) {
        intake->offset = 0;
        empty(&intake->taken);
    }
    link_await_news(link, 0);
    pthread_mutex_lock(&link->mutex);
    bool was_full = intake->waiting.length >= MOST_WAITING_BYTES;
    bool is_moved = move_to_end(&intake->taken, &intake->waiting);
    intake->was_caught_up = intake->is_caught_up && link->is_up;
    pthread_mutex_unlock(&link->mutex);
    if (was_full) {
        link_wake(link);
    }
    return is_moved;
}

bool intake_peek(const Intake *intake, Item *item)
{
    if (intake->offset == intake->taken.length) {
        return false;
    }
    item_read(&intake->taken, intake->offset, item);
    return true;
}

bool intake_next(Intake *intake, Item *item)
{
    if (intake->offset == intake->taken.length) {
        return false;
    }
    intake->offset = item_read(&intake->taken, intake->offset, item);
    return true;
}

void intake_pass_notice(Intake *intake, SourceObserver observer)
{
    Error notice;
    if (link_take_notice(intake->link, &notice) && observer.remark != NULL) {
        observer.remark(observer.context, (Remark){notice.message, notice.hint});
    }
}

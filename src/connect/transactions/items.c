#include "connect/transactions/items.h"

#include "format/copy/line.h"

void row_add_value(Buffer *cells, SentValue value)
{
    uint32_t length = (uint32_t)value.text.length;
    char *next = buffer_reserve(cells, 1 + sizeof value.number + length);
    if (next == NULL) {
        return;
    }
    *next++ = (char)value.kind;
    if (value.kind == DATUM_TEXT) {
        next = mempcpy(mempcpy(next, &length, sizeof length), value.text.bytes, length);
    } else if (value.kind == DATUM_NUMBER) {
        next = mempcpy(next, &value.number, sizeof value.number);
    }
    cells->length = (size_t)(next - cells->bytes);
}

const char *row_read_value(const char *cells, SentValue *value)
{
    uint32_t length;
    value->kind = (DatumKind)*cells++;
    if (value->kind == DATUM_NUMBER) {
        memcpy(&value->number, cells, sizeof value->number);
        return cells + sizeof value->number;
    }
    if (value->kind != DATUM_TEXT) {
        return cells;
    }
    memcpy(&length, cells, sizeof length);
    value->text = (weir_string){cells + sizeof length, length};
    return cells + sizeof length + length;
}

bool copy_line_split(char *line, size_t length, SentValue *values, size_t count)
{
    char *end = line + length - (length > 0 && line[length - 1] == '\n');
    size_t index = 0;
    for (char *next = line; next <= end; next++, index++) {
        char *start = next;
        bool has_escapes = false;
        for (; next < end && *next != '\t'; next++) {
            has_escapes |= *next == '\\';
        }
        size_t size = (size_t)(next - start);
        bool is_null = size == 2 && start[0] == '\\' && start[1] == 'N';
        const char *plain_end =
            has_escapes && !is_null
                ? line_unescape((Cell){start, (uint32_t)size, CELL_UNTYPED}, start)
                : next;
        if (index == count || plain_end == NULL) {
            return false;
        }
        size = (size_t)(plain_end - start);
        values[index] =
            (SentValue){is_null ? DATUM_NULL : DATUM_TEXT, .text = {start, is_null ? 0 : size}};
    }
    return index == count;
}

void items_add_row(Buffer *items, int64_t recipient, int64_t weight, Buffer *cells)
{
    items->failed |= cells->failed;
    item_write(items, &(Item){TRANSACTION_ROW,
                              {recipient, weight},
                              {{cells->length > 0 ? cells->bytes : "", cells->length}}});
    buffer_clear(cells);
}

void items_add_clear(Buffer *items, int64_t recipient, Time time)
{
    item_write(items,
               &(Item){TRANSACTION_CLEAR, .numbers = {recipient, 0, time, time_add(time, -1)}});
}

void items_add_commit(Buffer *items, bool ends_batch)
{
    item_write(items, &(Item){TRANSACTION_COMMIT, .numbers = {ends_batch}});
}

void items_add_state(Buffer *items, int64_t recipient, RecipientState state)
{
    item_write(items,
               &(Item){TRANSACTION_STATE,
                       {recipient, state.ends_load, state.clock.released, state.clock.closed},
                       {state.position}});
}

void items_add_gap(Buffer *items, int64_t recipient, const char *kind, const Error *gap)
{
    item_write(items, &(Item){TRANSACTION_GAP,
                              {recipient},
                              {text_of(gap->message), text_of(gap->hint), text_of(kind)}});
}

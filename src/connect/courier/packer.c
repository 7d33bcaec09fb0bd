#include "connect/courier/packer.h"

#include "format/copy/writer.h"
#include "format/writer.h"

enum {
    TIME_COLUMN,
    DIFF_COLUMN,
};

static bool are_changes(const Packer *packer)
{
    return packer->result->kind == WEIR_RESULT_CHANGES;
}

static int64_t number_at(const Vector *column, size_t row)
{
    return ((const int64_t *)column->values)[row];
}

/* A buffer that has never been written has no bytes, which would mean a deletion. */
static weir_string contents_of(Buffer *buffer)
{
    const char *bytes = buffer_text(buffer);
    return (weir_string){bytes, bytes != NULL ? buffer->length : 0};
}

static void drop_line_feed(Buffer *buffer)
{
    buffer->length -= !buffer->failed;
}

/* ---- The parts of a letter ------------------------------------------------------------------ */

static weir_string write_key(Packer *packer)
{
    Buffer *text = &packer->key_text;
    size_t count = packer->key.count;
    buffer_clear(text);
    for (size_t i = 0; i < count; i++) {
        packer->columns[i] = packer->row[packer->key.items[i]];
    }
    if (count == 0) {
        return (weir_string){0};
    }

    /* An object tells a NULL from any text. */
    if (count == 1 && packer->packing != PACK_DEBEZIUM && !vector_is_null(packer->columns, 0)) {
        value_format(text, packer->columns->type, packer->columns->values);
    } else {
        write_json_rows(text, packer->key_names, packer->columns, count, 1);
        drop_line_feed(text);
    }
    return contents_of(text);
}

static weir_string write_topic(Packer *packer)
{
    buffer_clear(&packer->topic_text);
    template_write(&packer->topic, packer->row, &packer->topic_text, &packer->scratch);
    return packer->topic.count > 0 ? contents_of(&packer->topic_text) : (weir_string){0};
}

static void write_columns(Packer *packer, size_t first, Buffer *text)
{
    const weir_result *result = packer->result;
    size_t count = result->column_count - first;
    int64_t sequence = (int64_t)packer->mailbag->last + 1;
    memcpy((void *)packer->names, (const void *)(result->names + first), count * sizeof(char *));
    memcpy(packer->columns, packer->row + first, count * sizeof(Vector));
    packer->names[count] = packer->sequence_name;
    packer->columns[count] = (Vector){type_of(TYPE_BIGINT), .values = &sequence};
    count += packer->sequence_name != NULL;
    if (packer->packing == PACK_CSV || packer->packing == PACK_TSV) {
        write_separated_rows(text, packer->columns, count, 1,
                             packer->packing == PACK_CSV ? ',' : '\t');
    } else {
        write_json_rows(text, packer->names, packer->columns, count, 1);
    }
    drop_line_feed(text);
}

/* A row as an event holds it. */
static weir_string write_image(Packer *packer)
{
    buffer_clear(&packer->scratch);
    write_columns(packer, are_changes(packer) ? packer->result->prefix_count : 0, &packer->scratch);
    return contents_of(&packer->scratch);
}

static weir_string write_event(Packer *packer, const char *before, const char *after)
{
    Buffer *text = &packer->value;
    buffer_clear(text);
    buffer_format(text, "{\"before\":%s,\"after\":%s,\"op\":\"%c\"",
                  before != NULL ? before : "null", after != NULL ? after : "null",
                  before == NULL  ? 'c'
                  : after == NULL ? 'd'
                                  : 'u');
    if (are_changes(packer) && packer->result->clock != TIME_INTEGER) {
        buffer_format(text, ",\"ts_ms\":%lld", (long long)(packer->instant / 1000));
    }
    buffer_append_byte(text, '}');
    return contents_of(text);
}

static weir_string write_value(Packer *packer)
{
    Buffer *text = &packer->value;
    buffer_clear(text);
    if (packer->packing == PACK_TEMPLATE) {
        template_write(&packer->body, packer->row, text, &packer->scratch);
    } else if (packer->packing == PACK_COPY) {
        copy_write_rows(text, &packer->copy_style, packer->row, 0, 1);
        drop_line_feed(text);
    } else {
        write_columns(packer, packer->pairs_changes ? packer->result->prefix_count : 0, text);
    }
    return contents_of(text);
}

static bool has_failed(const Packer *packer)
{
    return packer->value.failed || packer->key_text.failed || packer->topic_text.failed ||
           packer->scratch.failed;
}

static bool send(Packer *packer, Letter letter)
{
    if (!has_failed(packer)) {
        mailbag_add(packer->mailbag, letter);
    }
    return !has_failed(packer);
}

/* ---- Changes by key ------------------------------------------------------------------------- */

static Removal *find_removal(Packer *packer, weir_string key, bool adds)
{
    String string = string_of(key.bytes, key.length);
    Vector column = {type_of(TYPE_BYTEA), .values = &string};
    const uint64_t *hash = hash_rows(packer->hasher, &column, 1, 1, &packer->removal_arena);
    if (hash == NULL) {
        packer->key_text.failed = true;
        return NULL;
    }
    return adds ? row_table_intern_one(&packer->removals, &column, *hash, 0)
                : row_table_find_one(&packer->removals, &column, *hash, 0);
}

static bool keep_text(Packer *packer, weir_string *text)
{
    bool has_bytes = text->bytes != NULL;
    text->bytes =
        has_bytes ? arena_copy_text(&packer->removal_arena, text->bytes, text->length) : NULL;
    return has_bytes == (text->bytes != NULL);
}

static bool hold_removal(Packer *packer, Letter letter)
{
    Removal *removal = has_failed(packer) ? NULL : find_removal(packer, letter.key, true);
    letter.value = packer->packing == PACK_DEBEZIUM ? write_image(packer) : (weir_string){0};
    if (removal == NULL || has_failed(packer) || !keep_text(packer, &letter.value) ||
        !keep_text(packer, &letter.key) || !keep_text(packer, &letter.topic)) {
        return false;
    }
    removal->letter = letter;
    removal->is_due = true;
    return true;
}

/* A row that moves to another topic is still deleted from the old one. */
static const char *take_old_row(Packer *packer, Letter letter)
{
    Removal *removal = packer->removals.count > 0 && !has_failed(packer)
                           ? find_removal(packer, letter.key, false)
                           : NULL;
    if (removal == NULL || !removal->is_due ||
        (letter.topic.bytes != NULL &&
         strcmp(letter.topic.bytes, removal->letter.topic.bytes) != 0)) {
        return NULL;
    }
    removal->is_due = false;
    return removal->letter.value.bytes;
}

bool packer_end_instant(Packer *packer)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < packer->removals.count; i++) {
        const Removal *removal = packer->removals.rows[i];
        Letter letter = removal->letter;
        if (removal->is_due && packer->packing == PACK_DEBEZIUM) {
            letter.value = write_event(packer, letter.value.bytes, NULL);
        }
        is_done = !removal->is_due || send(packer, letter);
    }
    if (packer->removals.count > 0) {
        row_table_clear(&packer->removals);
        arena_clear(&packer->removal_arena);
    }
    return is_done;
}

/* ---- Rows ----------------------------------------------------------------------------------- */

bool packer_is_between_instants(const Packer *packer, const weir_rows *rows, size_t row)
{
    return !are_changes(packer) || number_at(&rows->columns[TIME_COLUMN], row) != packer->instant;
}

static bool send_events(Packer *packer, Letter letter, const char *old_row, int64_t weight)
{
    const char *image = write_image(packer).bytes;
    int64_t count = packer->pairs_changes ? 1 : weight < 0 ? -weight : weight;
    bool is_done = image != NULL;
    for (; is_done && count > 0; count--) {
        letter.value =
            weight < 0 ? write_event(packer, image, NULL) : write_event(packer, old_row, image);
        is_done = send(packer, letter);
    }
    return is_done;
}

bool packer_add(Packer *packer, const weir_rows *rows, size_t row)
{
    if (packer_is_between_instants(packer, rows, row) && !packer_end_instant(packer)) {
        return false;
    }
    int64_t weight = are_changes(packer) ? number_at(&rows->columns[DIFF_COLUMN], row) : 1;
    packer->instant = are_changes(packer) ? number_at(&rows->columns[TIME_COLUMN], row) : 0;
    for (size_t i = 0; i < packer->result->column_count; i++) {
        packer->row[i] = vector_slice(&rows->columns[i], row);
    }
    Letter letter = {.key = packer->packing == PACK_COPY ? (weir_string){0} : write_key(packer)};
    letter.topic = write_topic(packer);
    if (packer->pairs_changes && weight < 0) {
        return hold_removal(packer, letter);
    }
    const char *old_row = take_old_row(packer, letter);
    if (packer->packing == PACK_DEBEZIUM) {
        return send_events(packer, letter, old_row, weight);
    }
    letter.value = write_value(packer);
    return send(packer, letter);
}

/* Functions that copy JSONB with one change, at the end of a path. */
#include "data/jsonb_text.h"
#include "expr/functions/nested.h"

typedef enum Change {
    CHANGE_DELETE,
    CHANGE_REPLACE,
    CHANGE_REPLACE_OR_ADD,
    CHANGE_INSERT_BEFORE,
    CHANGE_INSERT_AFTER,
} Change;

typedef struct Edit {
    Change change;
    const char *value; /* NULL for a deletion */
    ArrayCursor steps; /* those not yet taken */
    int step_count;    /* those taken */
    Buffer *buffer;
    Arena *arena;
    Error *error;
} Edit;

/* Where a step leads among a container's items. */
typedef struct Spot {
    const char *start; /* of the item; if there is none, of where a new one would go */
    const char *value; /* NULL if there is no such item */
    const char *end;
} Spot;

static void append_span(Buffer *buffer, const char *start, const char *end)
{
    buffer_append(buffer, start, (size_t)(end - start));
}

static bool find_spot(Edit *edit, const char *container, Text step, Spot *spot)
{
    const char *first = jsonb_next_token(container);
    *spot = (Spot){.start = first, .end = first};
    if (jsonb_tag(container) == JSONB_OBJECT) {
        spot->value = jsonb_member(container, step.bytes, step.length);
        while (spot->value != NULL && jsonb_next_token(spot->start) != spot->value) {
            spot->start = jsonb_skip(jsonb_next_token(spot->start));
        }
    } else {
        int64_t index;
        if (!path_step_as_index(step, &index)) {
            return error_set(edit->error, SQLSTATE_INVALID_TEXT,
                             "path element at position %d is not an integer: \"%s\"",
                             edit->step_count, excerpt_of(step.bytes, step.length).text);
        }
        spot->value = jsonb_element(container, index);
        const char *nearer_end = index < 0 ? first : jsonb_skip(container) - 1;
        spot->start = spot->value != NULL ? spot->value : nearer_end;
    }
    spot->end = spot->value != NULL ? jsonb_skip(spot->value) : spot->start;
    return true;
}

/* Appends what takes the place of the item at the end of the path. */
static bool change_item(Edit *edit, bool is_member, Text step, Spot spot)
{
    bool is_present = spot.value != NULL;
    bool inserts = edit->change == CHANGE_INSERT_BEFORE || edit->change == CHANGE_INSERT_AFTER;
    if (edit->change == CHANGE_DELETE || (edit->change == CHANGE_REPLACE && !is_present)) {
        return true;
    }
    if (is_member && is_present && inserts) {
        return error_set(edit->error, SQLSTATE_INVALID_PARAMETER,
                         "cannot replace the existing key \"%s\"; jsonb_set can",
                         excerpt_of(step.bytes, step.length).text);
    }
    if (is_member) {
        jsonb_append_key(edit->buffer, step.bytes, step.length);
    }
    if (edit->change == CHANGE_INSERT_AFTER) {
        append_span(edit->buffer, spot.start, spot.end);
    }
    jsonb_append(edit->buffer, edit->value);
    if (edit->change == CHANGE_INSERT_BEFORE) {
        append_span(edit->buffer, spot.start, spot.end);
    }
    return true;
}

/* There is a step left to take. */
static bool append_edited(Edit *edit, const char *value)
{
    Value step;
    if (!array_read(&edit->steps, edit->arena, &step)) {
        return false;
    }
    edit->step_count++;
    if (step.is_null) {
        return error_set(edit->error, SQLSTATE_NULL_NOT_ALLOWED,
                         "path element at position %d is null", edit->step_count);
    }
    if (!jsonb_is_container(value)) {
        jsonb_append(edit->buffer, value);
        return true;
    }
    Spot spot;
    if (!find_spot(edit, value, text_of(&step.as.string), &spot)) {
        return false;
    }

    size_t start = jsonb_open(edit->buffer, jsonb_tag(value));
    append_span(edit->buffer, jsonb_next_token(value), spot.start);
    bool is_done = true;
    if (array_is_done(&edit->steps)) {
        is_done =
            change_item(edit, jsonb_tag(value) == JSONB_OBJECT, text_of(&step.as.string), spot);
    } else if (spot.value != NULL) {
        append_span(edit->buffer, spot.start, spot.value);
        is_done = append_edited(edit, spot.value);
    }
    append_span(edit->buffer, spot.end, jsonb_skip(value) - 1);
    return is_done && (jsonb_close(edit->buffer, start) || jsonb_depth_error(edit->error));
}

static bool put_edited(Call *call, size_t row, Buffer *buffer, Change change)
{
    const char *target = jsonb_at(call, 0, row);
    if (!jsonb_is_container(target)) {
        return call_fail(call, row, SQLSTATE_INVALID_PARAMETER, "cannot %s a path in a jsonb %s",
                         change == CHANGE_DELETE ? "delete" : "set", jsonb_type_name(target));
    }
    Error error;
    error_clear(&error);
    Edit edit = {
        .change = change,
        .value = change == CHANGE_DELETE ? NULL : jsonb_at(call, 2, row),
        .steps = array_at(call, 1, row),
        .buffer = buffer,
        .arena = call->arena,
        .error = &error,
    };
    bool only_alters = change == CHANGE_DELETE || change == CHANGE_REPLACE;
    if (array_is_done(&edit.steps) || (only_alters && jsonb_count(target) == 0)) {
        return put_text(call, row, text_at(call, 0, row));
    }
    return append_edited(&edit, target) ? put_buffer(call, row, buffer)
                                        : fail_with(call, row, &error);
}

static bool delete_path_row(Call *call, size_t row, Buffer *buffer)
{
    return put_edited(call, row, buffer, CHANGE_DELETE);
}

static bool delete_path(Call *call)
{
    return each_row_with_buffer(call, delete_path_row);
}

static bool set_row(Call *call, size_t row, Buffer *buffer)
{
    bool adds = call->argument_count == 3 || integer_at(call, 3, row) != 0;
    return put_edited(call, row, buffer, adds ? CHANGE_REPLACE_OR_ADD : CHANGE_REPLACE);
}

static bool set(Call *call)
{
    return each_row_with_buffer(call, set_row);
}

static bool insert_row(Call *call, size_t row, Buffer *buffer)
{
    bool is_after = call->argument_count == 4 && integer_at(call, 3, row) != 0;
    return put_edited(call, row, buffer, is_after ? CHANGE_INSERT_AFTER : CHANGE_INSERT_BEFORE);
}

static bool insert(Call *call)
{
    return each_row_with_buffer(call, insert_row);
}

const Signature JSONB_EDIT_SIGNATURES[] = {
    {"#-", {JSONB, ARRAY}, TYPE_JSONB, delete_path, CAN_FAIL, refine_text_arrays},
    {"jsonb_set", {JSONB, ARRAY, JSONB}, TYPE_JSONB, set, CAN_FAIL, refine_text_arrays},
    {"jsonb_set", {JSONB, ARRAY, JSONB, BOOLEAN}, TYPE_JSONB, set, CAN_FAIL, refine_text_arrays},
    {"jsonb_insert", {JSONB, ARRAY, JSONB}, TYPE_JSONB, insert, CAN_FAIL, refine_text_arrays},
    {"jsonb_insert",
     {JSONB, ARRAY, JSONB, BOOLEAN},
     TYPE_JSONB,
     insert,
     CAN_FAIL,
     refine_text_arrays},
    {0},
};

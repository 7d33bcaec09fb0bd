#include "data/transfer.h"

#include <string.h>

bool transfer_has_failed(const Transfer *transfer)
{
    return transfer_is_reading(transfer) ? transfer->input.failed : transfer->output->failed;
}

bool transfer_check(const Transfer *transfer, Error *error)
{
    if (!transfer_has_failed(transfer)) {
        return true;
    }
    if (transfer_is_reading(transfer) && !transfer->lacks_memory) {
        error_set(error, SQLSTATE_DATA_CORRUPTED, "the stored state cannot be understood");
        error_hint(error, "restore the folder from a backup");
    }
    return false;
}

bool transfer_reject(Transfer *transfer)
{
    transfer->input.failed = true;
    return false;
}

void transfer_run_out_of_memory(Transfer *transfer)
{
    transfer->lacks_memory |= !transfer->input.failed;
    transfer->input.failed = true;
}

void transfer_integer(Transfer *transfer, int64_t *integer)
{
    if (transfer_is_reading(transfer)) {
        *integer = decode_integer(&transfer->input);
    } else {
        encode_integer(transfer->output, *integer);
    }
}

void transfer_unsigned(Transfer *transfer, uint64_t *number)
{
    int64_t integer = transfer_is_reading(transfer) ? 0 : (int64_t)*number;
    transfer_integer(transfer, &integer);
    *number = (uint64_t)integer;
}

void transfer_size(Transfer *transfer, size_t *size)
{
    uint64_t number = transfer_is_reading(transfer) ? 0 : *size;
    transfer_unsigned(transfer, &number);
    *size = (size_t)number;
}

int transfer_choice(Transfer *transfer, int value, int last)
{
    int64_t integer = value;
    transfer_integer(transfer, &integer);
    if (integer < 0 || integer > last) {
        return transfer_reject(transfer);
    }
    return (int)integer;
}

void transfer_flag(Transfer *transfer, bool *flag)
{
    *flag = transfer_choice(transfer, !transfer_is_reading(transfer) && *flag, 1);
}

void transfer_type(Transfer *transfer, Type *type)
{
    if (transfer_is_reading(transfer)) {
        *type = decode_type(&transfer->input);
    } else {
        encode_type(transfer->output, *type);
    }
}

void transfer_value(Transfer *transfer, Type type, Value *value)
{
    if (transfer_is_reading(transfer)) {
        *value = decode_value(&transfer->input, type);
    } else {
        encode_value(transfer->output, type, value);
    }
}

void transfer_count(Transfer *transfer, size_t *count)
{
    transfer_size(transfer, count);
    const Decoder *input = &transfer->input;
    if (transfer_is_reading(transfer) && *count > (size_t)(input->end - input->next)) {
        *count = transfer_reject(transfer);
    }
}

void transfer_array(Transfer *transfer, void *array, size_t *count, size_t item_size)
{
    transfer_count(transfer, count);
    if (!transfer_is_reading(transfer)) {
        return;
    }
    void *items = arena_allocate_zeroed(transfer->arena, *count, item_size);
    memcpy(array, &items, sizeof items);
    if (items == NULL) {
        transfer_run_out_of_memory(transfer);
        *count = 0;
    }
}

void transfer_bytes(Transfer *transfer, const char **bytes, size_t *length)
{
    transfer_count(transfer, length);
    if (transfer_is_reading(transfer)) {
        *bytes = transfer->input.next;
        transfer->input.next += *length;
    } else if (*length > 0) {
        buffer_append(transfer->output, *bytes, *length);
    }
}

void transfer_batch(Transfer *transfer, Batch *batch)
{
    if (!transfer_is_reading(transfer)) {
        encode_batch(transfer->output, batch);
    } else if (!decode_batch(&transfer->input, batch, transfer->arena)) {
        transfer_run_out_of_memory(transfer);
    }
}

static void transfer_copy(Transfer *transfer, const char **bytes, size_t *length)
{
    transfer_bytes(transfer, bytes, length);
    if (transfer_is_reading(transfer)) {
        *bytes = arena_copy_text(transfer->arena, *bytes, *length);
    }
    if (*bytes == NULL) {
        transfer_run_out_of_memory(transfer);
        *bytes = "";
        *length = 0;
    }
}

void transfer_text(Transfer *transfer, const char **text)
{
    size_t length = transfer_is_reading(transfer) ? 0 : strlen(*text);
    transfer_copy(transfer, text, &length);
}

void transfer_optional_text(Transfer *transfer, const char **text)
{
    bool is_there = !transfer_is_reading(transfer) && *text != NULL;
    transfer_flag(transfer, &is_there);
    if (is_there) {
        transfer_text(transfer, text);
    } else {
        *text = NULL;
    }
}

void transfer_script(Transfer *transfer, Script *script)
{
    transfer_text(transfer, &script->name);
    transfer_size(transfer, &script->first_line);
    transfer_copy(transfer, &script->bytes, &script->length);
}

void transfer_buffer(Transfer *transfer, Buffer *buffer)
{
    const char *bytes = buffer->bytes;
    size_t length = buffer->length;
    transfer_bytes(transfer, &bytes, &length);
    if (transfer_is_reading(transfer)) {
        buffer_clear(buffer);
        buffer_append(buffer, bytes, length);
    }
    if (buffer->failed) {
        transfer_run_out_of_memory(transfer);
    }
}

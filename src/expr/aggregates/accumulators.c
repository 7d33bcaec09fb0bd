#include "expr/aggregates/accumulators.h"

bool slot_write(const Accumulation *pass, uint32_t slot, Value value)
{
    Vector results = pass->results;
    if (type_storage(results.type) == STORAGE_STRING &&
        !string_keep(&value.as.string, pass->arena)) {
        return false;
    }
    vector_set(&results, slot, &value);
    return true;
}

bool slot_write_buffer(const Accumulation *pass, uint32_t slot)
{
    const Buffer *buffer = pass->context.buffer;
    return !buffer->failed &&
           slot_write(pass, slot, value_of_string(buffer->bytes, buffer->length));
}

bool slot_fail(const Accumulation *pass, uint32_t slot, Time report_at, const char *code,
               const char *message)
{
    slot_write(pass, slot, value_null());
    if (report_at == TIME_NEVER) {
        return true;
    }
    Error failure;
    error_clear(&failure);
    error_set(&failure, code, "%s", message);
    return pass->failures.handle(pass->failures.context, &failure, report_at);
}

bool slot_fail_too_long(const Accumulation *pass, uint32_t slot, Time report_at)
{
    return slot_fail(pass, slot, report_at, SQLSTATE_LIMIT_EXCEEDED,
                     "the result of an aggregate would be longer than 1 GB");
}

/*
 * The input is messages, with a byte 0xFF between them. No message may stop a source, and none may
 * spoil the sound one that is put after it. The first byte chooses the format.
 */
#include <stdlib.h>

#include "connect/messages/message_run.h"
#include "fuzz/fuzz.h"

enum {
    MOST_RUN_MESSAGES = 7,
    PARTITION_OF_SOUND = 1,
};

typedef struct Variant {
    const char *uri;
    const char *sound; /* NULL where any message may settle the format */
} Variant;

static const Variant VARIANTS[] = {
    {"kafka://host/t", NULL},
    {"kafka://host/t", "{\"n\": 7}"},
    {"kafka://host/t?format=csv", "7,x"},
    {"kafka://host/t?format=debezium", "{\"op\": \"c\", \"after\": {\"n\": 7}}"},
};

static const Field FIELDS[] = {
    {"n", {.kind = TYPE_BIGINT}, .is_needed = true, .is_key = true},
    {"v", {.kind = TYPE_TEXT}, .is_needed = true},
    {"_op", {.kind = TYPE_TEXT}, .is_needed = true, .is_optional = true},
    {"_key", {.kind = TYPE_TEXT}, .is_needed = true, .is_optional = true},
};

static void require(bool condition)
{
    if (!condition) {
        abort();
    }
}

static size_t put(Buffer *items, Message message)
{
    Item item = item_of_message(ITEM_MESSAGE, &message);
    item_write(items, &item);
    return 1;
}

/* One that starts with a NUL is a tombstone's key. Gives the number of sound ones. */
static size_t put_messages(Buffer *items, const char *sound, const char *next, const char *end)
{
    Message known = {text_of(sound), .partition = PARTITION_OF_SOUND};
    size_t count = sound != NULL ? put(items, known) : 0;
    while (next < end) {
        const char *mark = memchr(next, 0xFF, (size_t)(end - next));
        size_t length = (size_t)((mark != NULL ? mark : end) - next);
        put(items, *next == '\0' ? (Message){.key = {next + 1, length - 1}}
                                 : (Message){.payload = {next, length}});
        count += sound != NULL ? put(items, known) : 0;
        next += length + (mark != NULL);
    }
    return count;
}

static size_t count_sound_rows(MessageRun *run, MessageFormat *format, Intake *intake)
{
    Error error = {0};
    size_t count = 0;
    for (Item item; intake_peek(intake, &item);) {
        require(message_run_gather(run, format, intake, MOST_RUN_MESSAGES) &&
                message_run_decode(run, format, &error));
        for (size_t row = 0; row < run->row_count; row++) {
            count += run->messages[run->row_owners[row]].partition == PARTITION_OF_SOUND &&
                     vector_get(&run->columns[0], row).as.integer == 7;
        }
    }
    return count;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0) {
        return 0;
    }
    const Variant *variant = &VARIANTS[data[0] % (sizeof VARIANTS / sizeof *VARIANTS)];
    Memory memory;
    Error error = {0};
    Endpoint endpoint;
    MessageFormat format = {0};
    MessageRun run;
    Intake intake = {0};
    memory_init_root(&memory, allocator_of_system());
    message_run_init(&run, &memory);
    buffer_init(&intake.taken, &memory);
    run.known = source_columns_at(variant->uri);
    UriForm form = {"kafka", "", .default_port = 1};
    require(
        endpoint_init(&endpoint, &(EndpointRequest){&form, .uri = variant->uri}, &memory, &error) &&
        message_format_init(&format, &(SourceConfig){&memory, .has_key = true}, &endpoint,
                            &error) &&
        message_run_start(&run, &format, (FieldList){FIELDS, sizeof FIELDS / sizeof *FIELDS},
                          &endpoint.arena));
    const char *bytes = (const char *)data;
    size_t sound_count = put_messages(&intake.taken, variant->sound, bytes + 1, bytes + size);
    require(count_sound_rows(&run, &format, &intake) == sound_count);
    buffer_release(&intake.taken);
    message_run_release(&run);
    message_format_release(&format);
    endpoint_release(&endpoint);
    require(memory_used_bytes(&memory) == 0);
    return 0;
}

/*
 * What the end of a run writes to sinks.
 *
 * That end is not stored, and the next run may have more input. So each such write is logged, and
 * the next start takes them back, the last one first.
 */
#include "engine/durable/folder.h"

#include <string.h>

/* `parent` is the directory that has the folder, with its last slash. */
static void transfer_write(Transfer *transfer, TentativeWrite *write, weir_string *parent)
{
    transfer_bytes(transfer, &parent->bytes, &parent->length);
    transfer_text(transfer, &write->path);
    transfer_unsigned(transfer, &write->offset);
    transfer_unsigned(transfer, &write->length);
    transfer_unsigned(transfer, &write->hash);
    transfer_flag(transfer, &write->owns_file);
}

static weir_string parent_of(const Folder *folder)
{
    const char *slash = strrchr(folder->path, '/');
    return (weir_string){folder->path, slash == NULL ? 0 : (size_t)(slash - folder->path) + 1};
}

bool journal_tentative_write(weir *engine, const TentativeWrite *write)
{
    Folder *folder = engine->folder;
    TentativeWrite copy = *write;
    weir_string parent = parent_of(folder);
    Buffer record;
    Error ignored;
    buffer_init(&record, &engine->memory);
    error_clear(&ignored);
    Transfer transfer = transfer_to(&record);
    size_t start = entry_begin(&record, NOTE_TENTATIVE_WRITE);
    transfer_write(&transfer, &copy, &parent);
    entry_end(&record, start);
    bool is_done = !record.failed &&
                   log_append(folder->store, record.bytes, record.length, &ignored) &&
                   log_sync(folder->store, &ignored);
    buffer_release(&record);
    return is_done;
}

/* A folder that has moved takes back only what has moved with it. Else the path is left NULL. */
static bool follow_move(const Folder *folder, TentativeWrite *write, weir_string then, Arena *arena)
{
    weir_string now = parent_of(folder);
    if (now.length == then.length && memcmp(now.bytes, then.bytes, now.length) == 0) {
        return true;
    }
    if (strncmp(write->path, then.bytes, then.length) != 0) {
        write->path = NULL;
        return true;
    }
    write->path =
        arena_format(arena, "%.*s%s", (int)now.length, now.bytes, write->path + then.length);
    return write->path != NULL;
}

bool take_back_tentative_writes(weir *engine)
{
    Recovery *recovery = engine->folder->recovery;
    const Buffer *notes = &recovery->tentative_writes;
    Transfer transfer = transfer_from(notes->bytes, notes->length, &recovery->arena);
    TentativeWrite *writes = NULL;
    size_t count = 0;
    bool is_done = !notes->failed;
    while (is_done && decoder_has_more(&transfer.input)) {
        TentativeWrite write;
        weir_string parent;
        transfer_write(&transfer, &write, &parent);
        is_done = transfer_check(&transfer, &engine->error) &&
                  follow_move(engine->folder, &write, parent, &recovery->arena) &&
                  (write.path == NULL ||
                   arena_append(&recovery->arena, &writes, &count, &write, sizeof write));
        folder_require_checkpoint(engine);
    }
    while (is_done && count > 0) {
        target_take_back(&writes[--count]);
    }
    return is_done;
}

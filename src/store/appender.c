#include "store/appender.h"

enum {
    LARGE_BYTES = 256 * 1024,
};

bool file_appender_create(FileAppender *appender, const Folder *folder, FileId id, Error *error)
{
    buffer_init(&appender->unwritten, folder->memory);
    appender->end = FILE_HEADER_BYTES;
    return file_create(&appender->file, folder, id, error);
}

void file_appender_close(FileAppender *appender)
{
    file_close(&appender->file);
    buffer_release(&appender->unwritten);
}

static size_t bytes_to_gather(size_t length)
{
    return length < LARGE_BYTES ? length : 0;
}

bool file_appender_prepare(FileAppender *appender, size_t length, size_t next_length)
{
    size_t gathered = bytes_to_gather(length) + bytes_to_gather(next_length);
    bool has_room = buffer_reserve(&appender->unwritten, gathered) != NULL;
    appender->unwritten.failed = false;
    return has_room;
}

bool file_appender_add(FileAppender *appender, const void *bytes, size_t length, Error *error)
{
    if (length >= LARGE_BYTES) {
        bool ok = file_appender_flush(appender, error) &&
                  file_write(&appender->file, appender->end, bytes, length, error);
        appender->end += length;
        return ok;
    }
    buffer_append(&appender->unwritten, bytes, length);
    appender->end += length;
    return !appender->unwritten.failed &&
           (appender->unwritten.length < LARGE_BYTES || file_appender_flush(appender, error));
}

bool file_appender_flush(FileAppender *appender, Error *error)
{
    Buffer *unwritten = &appender->unwritten;
    bool ok = file_write(&appender->file, appender->end - unwritten->length, unwritten->bytes,
                         unwritten->length, error);
    buffer_clear(unwritten);
    return ok;
}

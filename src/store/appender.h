/* Gathers small appends to a file into large writes. What is large already is not copied. */
#ifndef WEIR_STORE_APPENDER_H
#define WEIR_STORE_APPENDER_H

#include "store/folder.h"

typedef struct FileAppender {
    File file;
    Buffer unwritten; /* the bytes just before `end` */
    uint64_t end;
} FileAppender;

/* It is to be closed even after a failure. */
bool file_appender_create(FileAppender *appender, const Folder *folder, FileId id, Error *error);

/* Drops what is unwritten. */
void file_appender_close(FileAppender *appender);

/* Afterwards, adding `length` bytes and then `next_length` more cannot run out of memory. */
bool file_appender_prepare(FileAppender *appender, size_t length, size_t next_length);

/* After a failure of these, the file's tail is not to be trusted. */
bool file_appender_add(FileAppender *appender, const void *bytes, size_t length, Error *error);
bool file_appender_flush(FileAppender *appender, Error *error);

#endif

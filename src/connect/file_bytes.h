/*
 * The bytes of one open file, with room to look ahead and to give some back.
 *
 * Nothing here waits, except `file_bytes_wait`. A last line that lacks its line feed is given one.
 * Once wrappings have been taken off, bytes and offsets are those that come out of them.
 */
#ifndef WEIR_CONNECT_FILE_BYTES_H
#define WEIR_CONNECT_FILE_BYTES_H

#include "base/buffer.h"
#include "connect/file_set.h"
#include "format/unwrap/unwrapper.h"

typedef struct FileBytes {
    const File *file; /* NULL when closed */
    int descriptor;
    Unwrapper unwrapper;
    uint64_t raw_bytes; /* of the file itself */
    uint64_t read_bytes;
    uint64_t unwanted_bytes; /* that are yet to come, and lie before the place jumped to */
    bool is_within_line;
    bool is_binary;
    bool has_ended; /* the descriptor has; some bytes may still lie ahead */
    Buffer ahead;   /* comes before what the descriptor gives */
    size_t ahead_start;
} FileBytes;

bool file_bytes_open(FileBytes *bytes, const File *file, Memory *memory, Error *error);
void file_bytes_close(FileBytes *bytes);

/* Appends up to `size` bytes and zeroes TEXT_PADDING_BYTES after them. Fewer: no more for now. */
bool file_bytes_take(FileBytes *bytes, size_t size, Buffer *text, Error *error);

/* Moves the end of what was taken, from `length` on, back out of `text`. */
bool file_bytes_give_back(FileBytes *bytes, Buffer *text, size_t length);

/* Makes the head longer, if more has come. Only before anything is taken or skipped. */
bool file_bytes_look_ahead(FileBytes *bytes, Head *head, Error *error);

/*
 * Takes a wrapping off the head and all that follows it. Only before anything is taken or skipped.
 */
bool file_bytes_unwrap(FileBytes *bytes, Wrapping wrapping, Error *error);

static inline bool file_bytes_are_wrapped(const FileBytes *bytes)
{
    return bytes->unwrapper.count > 0;
}

/* Says that the file is not text, and is owed no line feed. Only before anything is taken. */
void file_bytes_keep_exact(FileBytes *bytes);

/* Ends the file here, whatever is left of it. */
void file_bytes_abandon(FileBytes *bytes);

/* Drops the first `size` bytes of the head. */
void file_bytes_skip(FileBytes *bytes, size_t size);

/* Of a file that is no pipe, drops what lies ahead and goes on from an offset. */
void file_bytes_jump(FileBytes *bytes, uint64_t offset, bool is_within_line);

/* Of the next byte to be taken. A line feed that was given counts. */
uint64_t file_bytes_offset(const FileBytes *bytes);

/* The size of a finite file, as far as it is known. With wrappings, that of what is inside. */
uint64_t file_bytes_known_size(const FileBytes *bytes);

bool file_bytes_are_spent(const FileBytes *bytes);

/* Whether the descriptor has bytes or has ended. A signal cuts the wait short. */
bool file_bytes_wait(const FileBytes *bytes, int timeout_ms);

#endif

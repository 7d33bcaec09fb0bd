#include "connect/file_position.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/words.h"

enum {
    SAMPLE_BYTES = 1024, /* at each end of a fingerprint */
};

static const char CURE[] = "put the file back as it was, or start afresh: drop and create the "
                           "input that reads it, or use a new data folder";

void fingerprints_init(Fingerprints *fingerprints, Memory *memory)
{
    *fingerprints = (Fingerprints){0};
    buffer_init(&fingerprints->earlier, memory);
}

static void close_file(Fingerprints *fingerprints)
{
    file_descriptor_close(fingerprints->file, fingerprints->descriptor);
    fingerprints->file = NULL;
}

void fingerprints_release(Fingerprints *fingerprints)
{
    close_file(fingerprints);
    buffer_release(&fingerprints->earlier);
    fingerprints->earlier_count = 0;
}

/* Past the end of the file it gives zeros. */
static bool read_at(Fingerprints *fingerprints, const File *file, uint64_t offset, char *bytes,
                    size_t length, Error *error)
{
    memset(bytes, 0, length);
    if (fingerprints->file != file) {
        close_file(fingerprints);
        fingerprints->descriptor = file_descriptor_open(file, error);
        if (fingerprints->descriptor < 0) {
            return false;
        }
        fingerprints->file = file;
    }
    off_t place = (off_t)(file->start + offset);
    return TEMP_FAILURE_RETRY(pread(fingerprints->descriptor, bytes, length, place)) >= 0 ||
           file_error(file, "read", error);
}

static bool take_fingerprint(Fingerprints *fingerprints, const File *file, uint64_t end,
                             uint64_t *fingerprint, Error *error)
{
    char samples[2 * SAMPLE_BYTES];
    size_t length = end < SAMPLE_BYTES ? end : SAMPLE_BYTES;
    if (length > 0 &&
        (!read_at(fingerprints, file, 0, samples, length, error) ||
         !read_at(fingerprints, file, end - length, samples + length, length, error))) {
        return false;
    }
    *fingerprint = hash_bytes(0, samples, 2 * length);
    return true;
}

/* ---- Saving --------------------------------------------------------------------------------- */

/* What is stored beside the position itself. */
typedef struct Stored {
    uint64_t sampled_number; /* from 1; 0 if no file was sampled */
    FormatOptions sampled_options;
    bool has_fingerprint; /* a followed file is known by its mark instead */
} Stored;

static void transfer_layout(Transfer *transfer, FormatOptions *layout)
{
    layout->format = (Format)transfer_choice(transfer, (int)layout->format, FORMAT_ACCESS_LOG);
    layout->separator = (char)transfer_choice(transfer, layout->separator, INT8_MAX);
    layout->header = (Choice)transfer_choice(transfer, (int)layout->header, CHOICE_NO);
}

static void transfer_position(Transfer *transfer, FileTerms *terms, Stored *stored,
                              FilePosition *position)
{
    transfer_unsigned(transfer, &stored->sampled_number);
    transfer_layout(transfer, &stored->sampled_options);
    transfer_flag(transfer, &stored->has_fingerprint);
    file_terms_transfer_notations(terms, transfer);
    transfer_size(transfer, &position->file_index);
    transfer_unsigned(transfer, &position->offset);
    transfer_unsigned(transfer, &position->line);
    position->boundary =
        (Boundary)transfer_choice(transfer, (int)position->boundary, BOUNDARY_LONG_LINE);
    transfer_layout(transfer, &position->layout);
    transfer_unsigned(transfer, &position->raw_extent);
    transfer_unsigned(transfer, &position->cut_size);
    transfer_unsigned(transfer, &position->headers_offset);
    transfer_bytes(transfer, &position->headers, &position->headers_length);
}

static bool add_earlier_files(Fingerprints *fingerprints, const FileSet *set, size_t count,
                              Error *error)
{
    for (; fingerprints->earlier_count < count; fingerprints->earlier_count++) {
        const File *file = &set->files[fingerprints->earlier_count];
        uint64_t fingerprint;
        if (!take_fingerprint(fingerprints, file, file->final_size, &fingerprint, error)) {
            return false;
        }
        words_put(&fingerprints->earlier, file->final_size);
        words_put(&fingerprints->earlier, fingerprint);
    }
    return !fingerprints->earlier.failed;
}

/* How much of its file a position vouches for. */
static uint64_t extent_of(const FilePosition *position)
{
    if (position->raw_extent != 0) {
        return position->raw_extent;
    }
    return position->cut_size != 0 ? position->cut_size : position->offset;
}

bool position_save(const FilePosition *position, const FileSet *set, Fingerprints *fingerprints,
                   Buffer *bytes, Error *error)
{
    const File *file = &set->files[position->file_index];
    Stored stored = {
        .sampled_number =
            set->sampled_file != NULL ? (uint64_t)(set->sampled_file - set->files) + 1 : 0,
        .sampled_options = set->sampled_options,
        .has_fingerprint = file->tail == NULL,
    };
    uint64_t fingerprint = 0;
    if (!add_earlier_files(fingerprints, set, position->file_index, error) ||
        (stored.has_fingerprint &&
         !take_fingerprint(fingerprints, file, extent_of(position), &fingerprint, error))) {
        return false;
    }
    words_put(bytes, POSITION_OF_SET);
    Transfer transfer = transfer_to(bytes);
    FilePosition copy = *position;
    transfer_position(&transfer, set->terms, &stored, &copy);
    words_put(bytes, fingerprint);
    buffer_append(bytes, fingerprints->earlier.bytes, position->file_index * 2 * sizeof(uint64_t));
    return !bytes->failed;
}

/* ---- Restoring ------------------------------------------------------------------------------ */

static void take_layout(WordReader *words, FormatOptions *layout)
{
    layout->format = (Format)words_take(words);
    layout->separator = (char)words_take(words);
    layout->header = (Choice)words_take(words);
}

static void take_words(WordReader *words, Stored *stored, FilePosition *position)
{
    stored->has_fingerprint = true;
    stored->sampled_number = words_take(words);
    take_layout(words, &stored->sampled_options);
    position->file_index = words_take(words);
    position->offset = words_take(words);
    position->line = words_take(words);
    position->boundary = (Boundary)words_take(words);
    take_layout(words, &position->layout);
    position->cut_size = words_take(words);
    position->headers_offset = words_take(words);
    position->headers = words_take_bytes(words, &position->headers_length);
}

/* Leaves the fingerprints in `words`. */
static bool decode(WordReader *words, FileSet *set, Arena *arena, Stored *stored,
                   FilePosition *position, Error *error)
{
    *position = (FilePosition){.layout = file_set_options(set, set->files)};
    *stored = (Stored){.sampled_options = set->terms->options};
    uint64_t version = words_take(words);
    if (version == POSITION_OF_GROUP) {
        error_set(error, SQLSTATE_WRONG_STATE,
                  "cannot resume reading \"%s\": it was followed, or was one of a pattern's files",
                  set->files[0].name);
        return error_hint(
            error, "read it as before, with --follow or by that pattern, or use a new data folder");
    }
    if (version == POSITION_IN_WORDS) {
        take_words(words, stored, position);
    } else {
        Transfer transfer = transfer_from(words->bytes, words->length, arena);
        transfer_position(&transfer, set->terms, stored, position);
        if (!transfer_check(&transfer, error)) {
            return false;
        }
        words->length -= (size_t)((const char *)transfer.input.next - words->bytes);
        words->bytes = (const char *)transfer.input.next;
    }
    if (version > POSITION_OF_SET || position->headers_offset > position->offset ||
        words->length != (1 + 2 * position->file_index) * sizeof(uint64_t) || words->failed) {
        return error_set(error, SQLSTATE_DATA_CORRUPTED,
                         "the saved position in \"%s\" is damaged, or of a later version",
                         set->files[0].name);
    }
    return true;
}

static bool fit_to_set(const Stored *stored, const FilePosition *position, FileSet *set,
                       Error *error)
{
    if (position->file_index >= set->count || stored->sampled_number > set->count ||
        set->has_pipe) {
        error_set(error, SQLSTATE_WRONG_STATE, "cannot resume reading \"%s\": %s",
                  set->files[0].name,
                  set->has_pipe ? "it was a file, and now it is a pipe or a device"
                                : "it was one of more files than are named now");
        return error_hint(error, "name the same files in the same order, or use a new data folder");
    }
    set->sampled_file = stored->sampled_number > 0 ? &set->files[stored->sampled_number - 1] : NULL;
    set->sampled_options = stored->sampled_options;
    return true;
}

static bool refuse(const File *file, const char *cause, uint64_t extent, Error *error)
{
    error_set(error, SQLSTATE_WRONG_STATE, "cannot resume reading \"%s\": %s", file->name, cause);
    error_detail(error, "%" PRIu64 " bytes of it were read, and now it has %" PRIu64, extent,
                 file->size);
    return error_hint(error, "%s", CURE);
}

static bool check_file(Fingerprints *fingerprints, const File *file, uint64_t extent,
                       uint64_t saved_fingerprint, Error *error)
{
    uint64_t fingerprint;
    if (file->size < extent) {
        return refuse(file, "it has been shortened or replaced", extent, error);
    }
    return take_fingerprint(fingerprints, file, extent, &fingerprint, error) &&
           (fingerprint == saved_fingerprint ||
            refuse(file, "it has been changed or replaced", extent, error));
}

static bool check_files(WordReader *words, FileSet *set, const FilePosition *position,
                        Fingerprints *fingerprints, Error *error)
{
    uint64_t fingerprint = words_take(words);
    for (size_t i = 0; i < position->file_index; i++) {
        File *file = &set->files[i];
        file->final_size = words_take(words);
        if (!check_file(fingerprints, file, file->final_size, words_take(words), error)) {
            return false;
        }
        if (file->size > file->final_size) {
            return refuse(file, "it has grown since the files after it were read", file->final_size,
                          error);
        }
    }
    return check_file(fingerprints, &set->files[position->file_index], extent_of(position),
                      fingerprint, error);
}

/* Anything but a line end would show that the row was taken from half a line. */
static bool pass_line_end(Fingerprints *fingerprints, const File *file, FilePosition *position,
                          Error *error)
{
    char next[2];
    if (!read_at(fingerprints, file, position->offset, next, sizeof next, error)) {
        return false;
    }
    size_t return_length = next[0] == '\r';
    if (position->offset + return_length == file->size) {
        position->boundary = BOUNDARY_FILE;
        return true;
    }
    if (next[return_length] != '\n') {
        return refuse(file, "its last line had no line end when it was read, and has since grown",
                      position->offset, error);
    }
    position->offset += return_length + 1;
    position->boundary = BOUNDARY_RECORD;
    return true;
}

static bool extend_headers(Fingerprints *fingerprints, const File *file, FilePosition *position,
                           Arena *arena, Error *error)
{
    size_t added = position->offset - position->headers_offset;
    char *records = arena_allocate(arena, position->headers_length + added);
    if (records == NULL) {
        return false;
    }
    memcpy(records, position->headers, position->headers_length);
    char *rest = records + position->headers_length;
    position->headers = records;
    position->headers_length += added;
    return read_at(fingerprints, file, position->headers_offset, rest, added, error);
}

/* Its bytes say nothing of lines, so an end that was ragged must still be the end. */
static bool find_wrapped_resumption(const File *file, FilePosition *position, Error *error)
{
    if (position->boundary != BOUNDARY_OPEN_LINE && position->cut_size == 0) {
        return true;
    }
    if (position->raw_extent == file->size) {
        position->boundary = BOUNDARY_FILE;
    }
    return position->boundary != BOUNDARY_OPEN_LINE ||
           refuse(file, "its last line had no line end when it was read, and it has since grown",
                  position->raw_extent, error);
}

/* A record that was cut off is read again if there is more of it now. */
static bool find_resumption(Fingerprints *fingerprints, const File *file, FilePosition *position,
                            Arena *arena, Error *error)
{
    if (position->raw_extent != 0) {
        return find_wrapped_resumption(file, position, error);
    }
    if (position->cut_size != 0 && position->cut_size == file->size) {
        position->boundary = BOUNDARY_FILE;
        return true;
    }
    if (position->boundary == BOUNDARY_OPEN_LINE) {
        return pass_line_end(fingerprints, file, position, error);
    }
    return position->layout.format != FORMAT_PCAP ||
           extend_headers(fingerprints, file, position, arena, error);
}

bool position_restore(const char *bytes, size_t length, FileSet *set, Arena *arena,
                      FilePosition *saved, FilePosition *resumed, Error *error)
{
    WordReader words = {arena_copy_text(arena, bytes, length), length, false};
    Stored stored;
    if (words.bytes == NULL || !decode(&words, set, arena, &stored, saved, error) ||
        !fit_to_set(&stored, saved, set, error)) {
        return false;
    }
    *resumed = *saved;
    Fingerprints fingerprints;
    fingerprints_init(&fingerprints, set->memory);
    bool ok = (!stored.has_fingerprint || check_files(&words, set, saved, &fingerprints, error)) &&
              find_resumption(&fingerprints, &set->files[saved->file_index], resumed, arena, error);
    fingerprints_release(&fingerprints);
    return ok;
}

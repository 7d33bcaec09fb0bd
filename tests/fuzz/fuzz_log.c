/*
 * The input damages a sound data folder, which must then open or be refused, and never misbehave.
 *
 * Its first byte says whether checksums are mended afterwards, so that what lies behind them is
 * reached too. Without that, whatever is served must be what was written. Each five bytes after it
 * are an edit: its kind, a file, an offset of two bytes, and a value.
 */
#include <stdlib.h>
#include <string.h>

#include "base/hash.h"
#include "fuzz/fuzz.h"
#include "store/segment.h"
#include "support/simulated_disk.h"

enum {
    EDIT_BYTES = 5,
    MOST_FILE_BYTES = 2048, /* an open segment is cut to this, which leaves it sound */
    RECORD_COUNT = 6,
    WORD_BYTES = sizeof(uint64_t),
    MANIFEST_BODY_OFFSET = FILE_HEADER_BYTES + WORD_BYTES,
};

enum {
    MANIFEST,
    OLD_CHECKPOINT,
    NEW_CHECKPOINT,
    SEALED_SEGMENT,
    OPEN_SEGMENT,
    FILE_COUNT,
};

static const char *const NAMES[FILE_COUNT] = {
    "manifest",       "checkpoint-0000000001", "checkpoint-0000000002",
    "log-0000000003", "log-0000000004",
};
static const char PATH[] = "data";
static const char TEXT[300] = "Each record and each part is some of this text.";

typedef struct Image {
    char bytes[MOST_FILE_BYTES];
    size_t size;
    bool is_missing;
} Image;

typedef struct Reader {
    bool is_exact; /* no checksum was mended */
    size_t record_count;
} Reader;

static void require(bool condition)
{
    if (!condition) {
        abort();
    }
}

static size_t length_of_record(size_t index)
{
    return index * 17;
}

static bool check_record(void *context, const char *bytes, size_t length)
{
    Reader *reader = context;
    require(!reader->is_exact ||
            (length == length_of_record(reader->record_count) && memcmp(bytes, TEXT, length) == 0));
    reader->record_count++;
    return true;
}

static bool add_checkpoint(Store *store, uint64_t object, Error *error)
{
    return checkpoint_begin(store, error) && checkpoint_keep(store, 1, error) &&
           checkpoint_put(store, (PartName){object, 0}, TEXT, sizeof TEXT, error) &&
           checkpoint_commit(store, error);
}

/* It has a fixed salt, so that an input always does the same. */
static void put_first_manifest(Memory *memory, const Disk *disk)
{
    Error error = {0};
    Folder folder;
    Manifest manifest = {.salt = 1, .next_file_number = 1, .first_record_number = 1};
    require(folder_open(&folder, memory, disk, PATH, &error) &&
            manifest_save(&manifest, &folder, &error) == SAVED);
    folder_close(&folder);
}

static void make_sound_folder(Memory *memory, Image *images)
{
    SimulatedDisk *disk = simulated_disk_new(0);
    put_first_manifest(memory, simulated_disk_interface(disk));
    Error error = {0};
    Store *store = NULL;
    for (size_t i = 0; i < RECORD_COUNT; i++) {
        if (i % (RECORD_COUNT / 2) == 0) {
            store_close(store);
            store = store_open(memory, simulated_disk_interface(disk), PATH, &error);
            require(store != NULL && log_replay(store, check_record, &(Reader){0}, &error));
        }
        require(i > 0 || (add_checkpoint(store, 1, &error) && add_checkpoint(store, 2, &error)));
        require(log_append(store, TEXT, length_of_record(i), &error) && log_sync(store, &error));
    }
    simulated_disk_crash(disk);
    store_close(store);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        size_t size = 0;
        const char *bytes = simulated_disk_file(disk, PATH, NAMES[i], &size);
        images[i].size = size < MOST_FILE_BYTES ? size : MOST_FILE_BYTES;
        memcpy(images[i].bytes, bytes, images[i].size);
    }
    simulated_disk_free(disk);
}

/* Outside the image a word reads as zero, and is not written. */
static uint64_t get_word(const Image *image, size_t offset)
{
    uint64_t word = 0;
    if (offset + WORD_BYTES <= image->size) {
        memcpy(&word, image->bytes + offset, WORD_BYTES);
    }
    return word;
}

static void set_word(Image *image, size_t offset, uint64_t word)
{
    if (offset + WORD_BYTES <= image->size) {
        memcpy(image->bytes + offset, &word, WORD_BYTES);
    }
}

static void edit(Image *images, const uint8_t *bytes)
{
    Image *image = &images[bytes[1] % FILE_COUNT];
    size_t offset = (bytes[2] + 256U * bytes[3]) % MOST_FILE_BYTES;
    size_t left = MOST_FILE_BYTES - offset;
    uint8_t value = bytes[4];
    switch (bytes[0] % 7) {
    case 0:
        image->bytes[offset] = (char)value;
        break;
    case 1:
        set_word(image, offset, (uint64_t)(int64_t)(int8_t)value);
        break;
    case 2:
        set_word(image, offset, get_word(image, offset) + (uint64_t)(int64_t)(int8_t)value);
        break;
    case 3:
        memset(image->bytes + offset, 0, value < left ? value : left);
        break;
    case 4:
        memmove(image->bytes + offset, images[value % FILE_COUNT].bytes + FILE_HEADER_BYTES,
                value < left ? value : left);
        break;
    case 5:
        image->size = offset;
        break;
    default:
        image->is_missing = true;
    }
}

static void mend_segment(Image *image, uint64_t seed)
{
    for (size_t offset = FILE_HEADER_BYTES; offset + FRAME_BYTES <= image->size;) {
        Frame frame = {get_word(image, offset), get_word(image, offset + WORD_BYTES),
                       get_word(image, offset + 2 * WORD_BYTES), 0};
        bool fits = frame.length <= image->size - offset - FRAME_BYTES;
        if (fits) {
            frame.checksum = hash_bytes(seed, image->bytes + offset + FRAME_BYTES, frame.length);
        }
        frame_encode(frame, seed, offset, image->bytes + offset);
        offset += FRAME_BYTES + (fits ? frame.length : image->size);
    }
}

static void mend_checksums(Image *images, uint8_t choice)
{
    Image *manifest = &images[MANIFEST];
    const Image *checkpoint = &images[NEW_CHECKPOINT];
    Manifest fields = {
        .salt = get_word(manifest, MANIFEST_BODY_OFFSET),
        .index_offset = get_word(manifest, MANIFEST_BODY_OFFSET + 3 * WORD_BYTES),
    };
    if (fields.index_offset < checkpoint->size) {
        set_word(manifest, MANIFEST_BODY_OFFSET + 4 * WORD_BYTES,
                 hash_bytes(fields.salt, checkpoint->bytes + fields.index_offset,
                            checkpoint->size - fields.index_offset));
    }
    if (manifest->size >= MANIFEST_BODY_OFFSET + WORD_BYTES) {
        size_t length = manifest->size - MANIFEST_BODY_OFFSET - WORD_BYTES;
        set_word(manifest, FILE_HEADER_BYTES, length);
        set_word(manifest, MANIFEST_BODY_OFFSET + length,
                 hash_bytes(0, manifest->bytes + MANIFEST_BODY_OFFSET, length));
    }
    for (size_t i = 0; i < FILE_COUNT; i++) {
        set_word(&images[i], 2 * WORD_BYTES, hash_bytes(0, images[i].bytes, 2 * WORD_BYTES));
        if (i >= SEALED_SEGMENT && (choice & 2) != 0) {
            mend_segment(&images[i], segment_seed(&fields, i));
        }
    }
}

/* NULL if it is refused. */
static Store *open_and_read(Memory *memory, SimulatedDisk *disk, Reader *reader, Error *error)
{
    Store *store = store_open(memory, simulated_disk_interface(disk), PATH, error);
    Buffer part;
    buffer_init(&part, memory);
    bool ok = store != NULL;
    for (uint64_t object = 1; ok && object <= 2; object++) {
        ok = checkpoint_read(store, (PartName){object, 0}, &part, error);
        require(!ok || !reader->is_exact || part.length == 0 ||
                (part.length == sizeof TEXT && memcmp(part.bytes, TEXT, sizeof TEXT) == 0));
    }
    buffer_release(&part);
    if (!ok || !log_replay(store, check_record, reader, error)) {
        store_close(store);
        return NULL;
    }
    return store;
}

/* A folder that has opened takes a record, and then opens with that one more. */
static void exercise(Memory *memory, SimulatedDisk *disk, bool is_exact)
{
    Error error = {0};
    Reader first = {is_exact, 0};
    Store *store = open_and_read(memory, disk, &first, &error);
    if (store == NULL) {
        require(error_is_set(&error) && simulated_disk_call_count(disk, DISK_CHANGES) == 0);
        return;
    }
    require(log_append(store, TEXT, 1, &error) && log_sync(store, &error));
    store_close(store);
    Reader second = {false, 0};
    store = open_and_read(memory, disk, &second, &error);
    require(store != NULL && second.record_count == first.record_count + 1);
    require(add_checkpoint(store, 3, &error) || !is_exact);
    store_close(store);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Image sound[FILE_COUNT];
    Memory memory;
    memory_init_root(&memory, allocator_of_system());
    if (sound[MANIFEST].size == 0) {
        make_sound_folder(&memory, sound);
    }
    Image images[FILE_COUNT];
    memcpy(images, sound, sizeof images);
    for (size_t i = 1; i + EDIT_BYTES <= size; i += EDIT_BYTES) {
        edit(images, data + i);
    }
    bool is_mended = size > 0 && (data[0] & 1) != 0;
    if (is_mended) {
        mend_checksums(images, data[0]);
    }
    SimulatedDisk *disk = simulated_disk_new(0);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (!images[i].is_missing) {
            simulated_disk_put_file(disk, PATH, NAMES[i], images[i].bytes, images[i].size);
        }
    }
    exercise(&memory, disk, !is_mended);
    simulated_disk_free(disk);
    require(memory_used_bytes(&memory) == 0);
    return 0;
}

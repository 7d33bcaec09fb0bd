/* gzip and zstd. Files that were joined with `cat` read as one. */
#include "format/unwrap/stage.h"

#define ZLIB_CONST
#include <pthread.h>
#include <zlib.h>
#include <zstd.h>

#include "base/shared_library.h"

enum {
    OUTPUT_BYTES = 128 << 10,
    GZIP_WINDOW_BITS = 16 + MAX_WBITS,
};

static bool report_missing(const char *file, const char *package, const LoadResult *result,
                           Error *error)
{
    error_set(error, SQLSTATE_UNDEFINED_FILE,
              "\"%s\" is compressed, and the library for that could not be loaded", file);
    error_detail(error, "%s", result->failure);
    return error_hint(error, "install it; on Debian: sudo apt-get install %s", package);
}

static bool report_damage(const ByteStage *stage, const char *cause, const char *command,
                          Error *error)
{
    error_set(error, SQLSTATE_BAD_FILE_FORMAT, "could not decompress \"%s\": %s", stage->file,
              cause);
    return error_hint(error,
                      "get a whole copy, or read what is left of it with: %s FILE | weir 'SELECT "
                      "... FROM stdin'",
                      command);
}

/* ---- gzip ----------------------------------------------------------------------------------- */

/* Written once. */
static struct {
    __typeof__(inflateInit2_) *start;
    __typeof__(inflate) *inflate;
    __typeof__(inflateReset) *reset;
    __typeof__(inflateEnd) *end;
    LoadResult result;
} zlib;

typedef struct GzipStage {
    ByteStage stage;
    z_stream stream;
    bool is_between_members;
} GzipStage;

static void load_zlib(void)
{
    static const char *const names[] = {"libz.so.1", NULL};
    static const LibrarySymbol symbols[] = {
        {"inflateInit2_", (void *)&zlib.start},
        {"inflate", (void *)&zlib.inflate},
        {"inflateReset", (void *)&zlib.reset},
        {"inflateEnd", (void *)&zlib.end},
    };
    zlib.result = shared_library_load(names, symbols, sizeof symbols / sizeof *symbols);
}

static void *allocate_for_zlib(void *memory, uInt count, uInt size)
{
    return memory_allocate(memory, (size_t)count * size);
}

static void free_for_zlib(void *memory, void *block)
{
    (void)memory;
    memory_free(block);
}

static bool run_gzip(ByteStage *stage, Inflow *input, Buffer *output, Error *error)
{
    GzipStage *self = (GzipStage *)stage;
    z_stream *stream = &self->stream;

    /* Tapes and some archivers pad a file with zeros. */
    while (self->is_between_members && input->next < input->end && *input->next == '\0') {
        input->next++;
    }
    if (self->is_between_members && input->next == input->end) {
        return true;
    }
    stream->next_in = (const Bytef *)input->next;
    stream->avail_in = (uInt)(input->end - input->next);
    stream->next_out = (Bytef *)buffer_reserve(output, OUTPUT_BYTES);
    stream->avail_out = OUTPUT_BYTES;
    int status = stream->next_out == NULL ? Z_MEM_ERROR : zlib.inflate(stream, Z_NO_FLUSH);
    input->next = (const char *)stream->next_in;
    output->length += OUTPUT_BYTES - stream->avail_out;
    self->is_between_members = status == Z_STREAM_END;
    switch (status) {
    case Z_OK:
        return true;
    case Z_STREAM_END:
        return zlib.reset(stream) == Z_OK;
    case Z_BUF_ERROR:
        return !input->is_last || report_damage(stage, "it is cut off", "zcat", error);
    case Z_MEM_ERROR:
        return false;
    default:
        return report_damage(stage, stream->msg != NULL ? stream->msg : "it is damaged", "zcat",
                             error);
    }
}

static void release_gzip(ByteStage *stage)
{
    zlib.end(&((GzipStage *)stage)->stream);
}

ByteStage *gzip_stage_open(const char *file, Memory *memory, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_zlib);
    if (!zlib.result.is_loaded) {
        report_missing(file, "zlib1g", &zlib.result, error);
        return NULL;
    }
    GzipStage *self = memory_allocate(memory, sizeof *self);
    if (self == NULL) {
        return NULL;
    }
    *self = (GzipStage){
        .stage = {.run = run_gzip, .release = release_gzip},
        .stream = {.zalloc = allocate_for_zlib, .zfree = free_for_zlib, .opaque = memory},
    };
    if (zlib.start(&self->stream, GZIP_WINDOW_BITS, ZLIB_VERSION, sizeof(z_stream)) != Z_OK) {
        memory_free(self);
        return NULL;
    }
    return &self->stage;
}

/* ---- zstd ----------------------------------------------------------------------------------- */

/* Written once. */
static struct {
    __typeof__(ZSTD_createDCtx) *create;
    __typeof__(ZSTD_decompressStream) *decompress;
    __typeof__(ZSTD_freeDCtx) *destroy;
    __typeof__(ZSTD_isError) *is_error;
    __typeof__(ZSTD_getErrorName) *error_name;
    LoadResult result;
} zstd;

/* The library's window, of 128 MiB at most, is not counted: its stable interface has no hook. */
typedef struct ZstdStage {
    ByteStage stage;
    ZSTD_DCtx *context;
    bool is_between_frames;
} ZstdStage;

static void load_zstd(void)
{
    static const char *const names[] = {"libzstd.so.1", NULL};
    static const LibrarySymbol symbols[] = {
        {"ZSTD_createDCtx", (void *)&zstd.create},
        {"ZSTD_decompressStream", (void *)&zstd.decompress},
        {"ZSTD_freeDCtx", (void *)&zstd.destroy},
        {"ZSTD_isError", (void *)&zstd.is_error},
        {"ZSTD_getErrorName", (void *)&zstd.error_name},
    };
    zstd.result = shared_library_load(names, symbols, sizeof symbols / sizeof *symbols);
}

static bool run_zstd(ByteStage *stage, Inflow *input, Buffer *output, Error *error)
{
    ZstdStage *self = (ZstdStage *)stage;
    if (self->is_between_frames && input->next == input->end) {
        return true;
    }
    ZSTD_inBuffer from = {input->next, (size_t)(input->end - input->next), 0};
    ZSTD_outBuffer to = {buffer_reserve(output, OUTPUT_BYTES), OUTPUT_BYTES, 0};
    if (to.dst == NULL) {
        return false;
    }
    size_t status = zstd.decompress(self->context, &to, &from);
    if (zstd.is_error(status)) {
        return report_damage(stage, zstd.error_name(status), "zstdcat --long=31", error);
    }
    input->next += from.pos;
    output->length += to.pos;
    self->is_between_frames = status == 0;
    bool is_stuck = status != 0 && from.pos == 0 && to.pos == 0;
    return !(is_stuck && input->is_last) || report_damage(stage, "it is cut off", "zstdcat", error);
}

static void release_zstd(ByteStage *stage)
{
    zstd.destroy(((ZstdStage *)stage)->context);
}

ByteStage *zstd_stage_open(const char *file, Memory *memory, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_zstd);
    if (!zstd.result.is_loaded) {
        report_missing(file, "libzstd1", &zstd.result, error);
        return NULL;
    }
    ZstdStage *self = memory_allocate(memory, sizeof *self);
    ZSTD_DCtx *context = self == NULL ? NULL : zstd.create();
    if (context == NULL) {
        memory_free(self);
        return NULL;
    }
    *self = (ZstdStage){.stage = {.run = run_zstd, .release = release_zstd}, .context = context};
    return &self->stage;
}

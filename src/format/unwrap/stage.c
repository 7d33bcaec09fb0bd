#include "format/unwrap/stage.h"

static ByteStage *open_of_kind(Wrapping wrapping, const char *file, Memory *memory, Error *error)
{
    switch (wrapping.kind) {
    case WRAPPING_GZIP:
        return gzip_stage_open(file, memory, error);
    case WRAPPING_ZSTD:
        return zstd_stage_open(file, memory, error);
    case WRAPPING_ENCODING:
        return encoding_stage_open(wrapping.encoding, memory, error);
    case WRAPPING_BARE_RETURNS:
        return returns_stage_open(memory);
    case WRAPPING_DOCUMENT:
        return document_stage_open(wrapping.root, memory);
    default:
        return padding_stage_open(wrapping.separator, memory);
    }
}

ByteStage *stage_open(Wrapping wrapping, const char *file, Memory *memory, Error *error)
{
    ByteStage *stage = open_of_kind(wrapping, file, memory, error);
    if (stage != NULL) {
        stage->file = file;
    }
    return stage;
}

void stage_close(ByteStage *stage)
{
    if (stage->release != NULL) {
        stage->release(stage);
    }
    memory_free(stage);
}

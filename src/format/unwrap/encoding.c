/* Text in any encoding that iconv knows, to UTF-8. */
#include "format/unwrap/stage.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

enum {
    OUTPUT_BYTES = 128 << 10,
};

/* It is no UTF-8, so the record that it lands in is reported, and the others are read. */
static const char MARK_OF_BAD_CHARACTER = '\xFF';

typedef struct EncodingStage {
    ByteStage stage;
    iconv_t converter;
    size_t unit_bytes;
} EncodingStage;

static bool is_open(iconv_t converter)
{
    return (intptr_t)converter != -1;
}

bool encoding_is_known(const char *name)
{
    if (name[0] == '\0' || strchr(name, '/') != NULL) {
        return false;
    }
    iconv_t converter = iconv_open("UTF-8", name);
    return is_open(converter) && iconv_close(converter) == 0;
}

static bool run_encoding(ByteStage *stage, Inflow *input, Buffer *output, Error *error)
{
    (void)error;
    EncodingStage *self = (EncodingStage *)stage;
    char *to = buffer_reserve(output, OUTPUT_BYTES);
    size_t room = OUTPUT_BYTES;
    size_t left = (size_t)(input->end - input->next);
    if (to == NULL || left == 0) {
        return to != NULL;
    }
    size_t status = iconv(self->converter, (char **)&input->next, &left, &to, &room);
    output->length += OUTPUT_BYTES - room;
    if (status == (size_t)-1 && (errno == EILSEQ || (errno == EINVAL && input->is_last))) {
        input->next += left < self->unit_bytes ? left : self->unit_bytes;
        buffer_append_byte(output, MARK_OF_BAD_CHARACTER);
    }
    return !output->failed;
}

static void release_encoding(ByteStage *stage)
{
    iconv_close(((EncodingStage *)stage)->converter);
}

static size_t unit_bytes_of(const char *encoding)
{
    if (strncasecmp(encoding, "utf", 3) != 0) {
        return 1;
    }
    return strstr(encoding, "32") != NULL ? 4 : 1 + (strstr(encoding, "16") != NULL);
}

ByteStage *encoding_stage_open(const char *encoding, Memory *memory, Error *error)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if (!is_open(converter)) {
        error_set(error, SQLSTATE_NOT_SUPPORTED, "this system cannot convert from %s", encoding);
        return NULL;
    }
    EncodingStage *self = memory_allocate(memory, sizeof *self);
    if (self == NULL) {
        iconv_close(converter);
        return NULL;
    }
    *self = (EncodingStage){
        {.run = run_encoding, .release = release_encoding}, converter, unit_bytes_of(encoding)};
    return &self->stage;
}

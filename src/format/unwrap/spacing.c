/* Lines that end in a carriage return alone, and spaces around the fields of CSV. */
#include "format/unwrap/stage.h"

typedef struct ReturnsStage {
    ByteStage stage;
    bool follows_return;
} ReturnsStage;

static bool run_returns(ByteStage *stage, Inflow *input, Buffer *output, Error *error)
{
    (void)error;
    ReturnsStage *self = (ReturnsStage *)stage;
    if (buffer_reserve(output, (size_t)(input->end - input->next)) == NULL) {
        return false;
    }
    for (; input->next < input->end; input->next++) {
        char byte = *input->next;
        if (byte != '\n' || !self->follows_return) {
            output->bytes[output->length++] = (char)(byte == '\r' ? '\n' : byte);
        }
        self->follows_return = byte == '\r';
    }
    return true;
}

ByteStage *returns_stage_open(Memory *memory)
{
    ReturnsStage *self = memory_allocate(memory, sizeof *self);
    if (self != NULL) {
        *self = (ReturnsStage){.stage.run = run_returns};
    }
    return (ByteStage *)self;
}

typedef enum FieldState {
    BEFORE_FIELD,
    IN_BARE_FIELD,
    IN_QUOTES,
    AFTER_QUOTE,
} FieldState;

typedef struct PaddingStage {
    ByteStage stage;
    char separator;
    FieldState state;
    size_t held_spaces; /* which are dropped if the field ends after them */
} PaddingStage;

static void pass_unquoted(PaddingStage *self, char byte, Buffer *output)
{
    bool ends_field = byte == self->separator || byte == '\n' || byte == '\r';
    if (byte == ' ') {
        self->held_spaces += self->state != BEFORE_FIELD;
        return;
    }
    bool opens_quotes = byte == '"' && self->state != IN_BARE_FIELD && self->held_spaces == 0;
    for (; self->held_spaces > 0 && !ends_field; self->held_spaces--) {
        buffer_append_byte(output, ' ');
    }
    self->held_spaces = 0;
    buffer_append_byte(output, byte);
    if (ends_field) {
        self->state = BEFORE_FIELD;
    } else {
        self->state = opens_quotes ? IN_QUOTES : IN_BARE_FIELD;
    }
}

static bool run_padding(ByteStage *stage, Inflow *input, Buffer *output, Error *error)
{
    (void)error;
    PaddingStage *self = (PaddingStage *)stage;
    for (; input->next < input->end; input->next++) {
        if (self->state == IN_QUOTES) {
            buffer_append_byte(output, *input->next);
            self->state = *input->next == '"' ? AFTER_QUOTE : IN_QUOTES;
        } else {
            pass_unquoted(self, *input->next, output);
        }
    }
    return !output->failed;
}

ByteStage *padding_stage_open(char separator, Memory *memory)
{
    PaddingStage *self = memory_allocate(memory, sizeof *self);
    if (self != NULL) {
        *self = (PaddingStage){.stage.run = run_padding, .separator = separator};
    }
    return (ByteStage *)self;
}

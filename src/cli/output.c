#include "cli/output.h"

#include <errno.h>
#include <unistd.h>

#include "cli/system.h"

enum {
    WRITE_BYTES = 64 * 1024,
};

void output_init(Output *output, int descriptor, Screen *screen, Memory *memory)
{
    *output = (Output){.descriptor = descriptor, .screen = isatty(descriptor) ? screen : NULL};
    buffer_init(&output->pending, memory);
}

void output_release(Output *output)
{
    buffer_release(&output->pending);
}

static void write_through(Output *output, const char *bytes, size_t length)
{
    if (output->error_number != 0 || length == 0) {
        return;
    }
    if (output->screen != NULL) {
        screen_erase(output->screen);
    }
    output->error_number = system_write(output->descriptor, bytes, length);
}

void output_write(Output *output, const char *bytes, size_t length)
{
    if (length >= WRITE_BYTES) {
        output_flush(output);
        write_through(output, bytes, length);
        return;
    }

    buffer_append(&output->pending, bytes, length);
    if (output->pending.failed && output->error_number == 0) {
        output->error_number = ENOMEM;
    }
    if (output->pending.length >= WRITE_BYTES) {
        output_flush(output);
    }
}

void output_flush(Output *output)
{
    write_through(output, output->pending.bytes, output->pending.length);
    buffer_clear(&output->pending);
}

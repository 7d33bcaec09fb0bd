#include "cli/console.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/signals.h"
#include "cli/system.h"

void console_open(Console *console, Memory *memory)
{
    system_hold_standard_descriptors();
    signals_ignore_write_failures();
    screen_init(&console->screen, memory);
    output_init(&console->output, STDOUT_FILENO, &console->screen, memory);
    messages_init(&console->messages, &console->output, &console->screen, memory);
}

ExitStatus console_close(Console *console, ExitStatus status)
{
    output_flush(&console->output);
    int error_number = console->output.error_number;
    if (error_number != 0 && error_number != EPIPE && error_number != ECONNRESET) {
        Error error = {0};
        error_set(&error, SQLSTATE_IO_ERROR, "cannot write to standard output: %s",
                  strerror(error_number));
        messages_error(&console->messages, &error);
        status = STATUS_ERROR;
    }
    messages_release(&console->messages);
    output_release(&console->output);
    screen_release(&console->screen);
    return status;
}

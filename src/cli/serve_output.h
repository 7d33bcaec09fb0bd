/* What a server prints: its script's results on standard output, and its log on standard error. */
#ifndef WEIR_CLI_SERVE_OUTPUT_H
#define WEIR_CLI_SERVE_OUTPUT_H

#include "cli/console.h"
#include "weir.h"

typedef struct ServeOutput {
    Console *console;
    Buffer held;                    /* rows that are not durable yet */
    const weir_result *last_result; /* whose rows were held last */
    bool has_printed;

    int64_t minute_end_ms;
    uint64_t minute_incident_count;
} ServeOutput;

void serve_output_init(ServeOutput *output, Console *console, Memory *memory);
void serve_output_release(ServeOutput *output);

weir_handler serve_output_handler(ServeOutput *output);
weir_listener serve_output_listener(ServeOutput *output);

/* Prints the rows that are held, or forgets them. */
void serve_output_settle(ServeOutput *output, bool is_durable);

#endif

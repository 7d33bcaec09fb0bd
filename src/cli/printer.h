/*
 * Results on standard output.
 *
 * Results print in the order of their statements, with an empty line between two. Their rows arrive
 * interleaved, so only the first unfinished result prints as it goes, and the others are spooled.
 *
 * A live result may never end. Once rows have waited behind one for a moment, all results print as
 * they go instead, and each run of rows is a block with its own header. What sinks and rules send
 * does not wait at all, once the run has lasted that moment.
 */
#ifndef WEIR_CLI_PRINTER_H
#define WEIR_CLI_PRINTER_H

#include <stdbool.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cli/options.h"
#include "cli/output.h"
#include "weir.h"

typedef struct Printout Printout;

typedef struct Printer {
    OutputFormat format;
    Output *output;
    Error *error;
    Printout *first; /* those that have more to print, in order */
    Printout *last;
    const Printout *block_owner; /* whose rows were printed last, if it is unfinished */
    bool has_printed_block;
    bool is_interleaved;
    int64_t start_ms;
    int64_t patience_ends_ms; /* 0 while no rows wait behind a live result */
    Buffer lines;
} Printer;

void printer_init(Printer *printer, OutputFormat format, Output *output, Memory *memory,
                  Error *error);
void printer_release(Printer *printer);

/*
 * These follow a handler's calls, and use the result's data pointer. Here and below, a failure to
 * write is left in the Output and is not a reason to return false.
 */
bool printer_open(Printer *printer, weir_result *result);
bool printer_add_rows(Printer *printer, weir_result *result, weir_rows *rows);
bool printer_close(Printer *printer, weir_result *result);

/* For lines that the caller writes itself: sets them apart from the results around them. */
void printer_begin_other_block(Printer *printer);

/* Prints the table rows that were held for alignment, if somebody is waiting to see them. */
bool printer_catch_up(Printer *printer);

/* After a failure: prints the rows that unfinished results have delivered. */
bool printer_salvage(Printer *printer);

#endif

#include "cli/printer.h"

#include <string.h>

#include "base/steady_clock.h"
#include "cli/display.h"
#include "cli/spool.h"
#include "cli/system.h"
#include "cli/table.h"

enum {
    PATIENCE_MS = 300, /* a pipe that ends as soon as this gets its results in order */
};

/* One result, on its way to the output. */
struct Printout {
    Printout *next;
    weir_result *result; /* NULL once it has closed */
    bool is_plan;
    OutputFormat format;
    bool is_table;
    bool is_sent;
    bool is_live;
    bool has_begun;
    Table table;
    Spool spool;
};

void printer_init(Printer *printer, OutputFormat format, Output *output, Memory *memory,
                  Error *error)
{
    *printer = (Printer){.format = format, .output = output, .error = error};
    printer->start_ms = steady_clock_ms();
    buffer_init(&printer->lines, memory);
}

static void remove_first(Printer *printer)
{
    Printout *printout = printer->first;
    printer->first = printout->next;
    if (printer->first == NULL) {
        printer->last = NULL;
    }
    if (printer->block_owner == printout) {
        printer->block_owner = NULL;
    }
    table_release(&printout->table);
    spool_release(&printout->spool);
    memory_free(printout);
}

void printer_release(Printer *printer)
{
    while (printer->first != NULL) {
        remove_first(printer);
    }
    buffer_release(&printer->lines);
}

/* ---- Taking turns -------------------------------------------------------------------------- */

static bool must_wait(const Printer *printer, const Printout *printout)
{
    return !printer->is_interleaved && printout != printer->first;
}

static void begin_block(Printer *printer, const Printout *printout)
{
    if (printer->has_printed_block) {
        output_write(printer->output, "\n", 1);
    }
    printer->has_printed_block = true;
    printer->block_owner = printout;
}

void printer_begin_other_block(Printer *printer)
{
    begin_block(printer, NULL);
}

static bool print_spooled(Printer *printer, Printout *printout)
{
    if (!printout->has_begun) {
        return true;
    }
    begin_block(printer, printout);
    return spool_drain(&printout->spool, printer->output, printer->error);
}

static bool pass_turn(Printer *printer)
{
    remove_first(printer);
    return printer->is_interleaved || printer->first == NULL ||
           print_spooled(printer, printer->first);
}

static bool begin_interleaving(Printer *printer)
{
    printer->is_interleaved = true;
    for (Printout *printout = printer->first->next; printout != NULL; printout = printout->next) {
        if (!print_spooled(printer, printout)) {
            return false;
        }
    }
    return true;
}

/* ---- Writing ------------------------------------------------------------------------------- */

static bool write_text(Printer *printer, Printout *printout, const char *bytes, size_t length)
{
    if (must_wait(printer, printout)) {
        return spool_write(&printout->spool, bytes, length, printer->error);
    }
    output_write(printer->output, bytes, length);
    return true;
}

static bool write_lines(Printer *printer, Printout *printout)
{
    Buffer *lines = &printer->lines;
    bool is_written = !lines->failed && write_text(printer, printout, lines->bytes, lines->length);
    buffer_clear(lines);
    return is_written;
}

static bool write_header(Printer *printer, Printout *printout)
{
    if (printout->is_table) {
        table_write_header(&printout->table, &printer->lines);
        return write_lines(printer, printout);
    }
    if (printout->is_plan || printout->format != OUTPUT_CSV) {
        return true;
    }
    const char *header = weir_result_csv_header(printout->result);
    return header != NULL && write_text(printer, printout, header, strlen(header));
}

/* Writes what must stand before the next rows: a block's start, or a header that fits them. */
static bool prepare_for_rows(Printer *printer, Printout *printout)
{
    bool needs_header = !printout->has_begun || printout->table.has_widened;
    printout->has_begun = true;
    if (!must_wait(printer, printout) && printer->block_owner != printout) {
        begin_block(printer, printout);
        needs_header = true;
    }
    return !needs_header || write_header(printer, printout);
}

static bool write_held_rows(Printer *printer, Printout *printout)
{
    if (printout->table.row_count == 0) {
        return true;
    }
    if (!prepare_for_rows(printer, printout)) {
        return false;
    }
    table_write_rows(&printout->table, &printer->lines);
    return write_lines(printer, printout);
}

static bool add_table_rows(Printer *printer, Printout *printout, weir_rows *rows)
{
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        if (!table_add_row(&printout->table, rows, row)) {
            return false;
        }
        if (table_is_page_full(&printout->table) && !write_held_rows(printer, printout)) {
            return false;
        }
    }
    return true;
}

static bool write_plan_rows(Printer *printer, Printout *printout, const weir_rows *rows)
{
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        size_t length;
        const char *line = weir_rows_bytes(rows, row, 0, &length);
        if (line != NULL) {
            display_append(&printer->lines, line, length);
        }
        buffer_append_byte(&printer->lines, '\n');
    }
    return write_lines(printer, printout);
}

static bool write_formatted_rows(Printer *printer, Printout *printout, weir_rows *rows)
{
    weir_format format = printout->format == OUTPUT_CSV ? WEIR_CSV : WEIR_JSON_LINES;
    size_t length;
    const char *text = weir_rows_format(rows, format, &length);
    return text != NULL && write_text(printer, printout, text, length);
}

/* ---- A result's life ----------------------------------------------------------------------- */

static OutputFormat format_of(const Printer *printer, const weir_result *result)
{
    weir_format format;
    if (!weir_result_asks_for_format(result, &format)) {
        return printer->format;
    }
    return format == WEIR_CSV ? OUTPUT_CSV : OUTPUT_JSON_LINES;
}

bool printer_open(Printer *printer, weir_result *result)
{
    Memory *memory = printer->lines.memory;
    Printout *printout = memory_allocate_zeroed(memory, 1, sizeof *printout);
    if (printout == NULL) {
        return false;
    }
    weir_result_kind kind = weir_result_get_kind(result);
    printout->result = result;
    printout->is_plan = kind == WEIR_RESULT_PLAN;
    printout->format = format_of(printer, result);
    printout->is_sent = weir_result_is_sent(result);
    printout->is_table = printout->format == OUTPUT_TABLE && !printout->is_plan;
    printout->is_live = weir_result_is_live(result) && kind != WEIR_RESULT_CONTENTS;
    spool_init(&printout->spool, memory);

    if (printer->last == NULL) {
        printer->first = printout;
    } else {
        printer->last->next = printout;
    }
    printer->last = printout;

    if (printout->is_table && !table_init(&printout->table, result, memory)) {
        return false;
    }
    weir_result_set_data(result, printout);
    return true;
}

bool printer_add_rows(Printer *printer, weir_result *result, weir_rows *rows)
{
    Printout *printout = weir_result_data(result);
    if (weir_rows_count(rows) == 0) {
        return true;
    }
    if (printout->is_table) {
        return add_table_rows(printer, printout, rows);
    }
    if (!prepare_for_rows(printer, printout)) {
        return false;
    }
    return printout->is_plan ? write_plan_rows(printer, printout, rows)
                             : write_formatted_rows(printer, printout, rows);
}

bool printer_close(Printer *printer, weir_result *result)
{
    Printout *printout = weir_result_data(result);
    bool is_complete = write_held_rows(printer, printout) &&
                       (printout->has_begun || prepare_for_rows(printer, printout));
    printout->result = NULL;

    while (is_complete && printer->first != NULL && printer->first->result == NULL) {
        is_complete = pass_turn(printer);
    }
    return is_complete;
}

static bool has_rows_behind_a_live_result(const Printer *printer, bool counts_only_sent)
{
    bool is_live = false;
    for (const Printout *printout = printer->first; printout != NULL; printout = printout->next) {
        is_live |= printout->is_live && printout->result != NULL;
        if (is_live && must_wait(printer, printout) && (printout->is_sent || !counts_only_sent) &&
            (printout->has_begun || printout->table.row_count > 0)) {
            return true;
        }
    }
    return false;
}

static bool has_waited_too_long(Printer *printer)
{
    if (!has_rows_behind_a_live_result(printer, false)) {
        printer->patience_ends_ms = 0;
        return false;
    }
    if (has_rows_behind_a_live_result(printer, true)) {
        printer->patience_ends_ms = printer->start_ms + PATIENCE_MS;
    } else if (printer->patience_ends_ms == 0) {
        printer->patience_ends_ms = steady_clock_ms() + PATIENCE_MS;
    }
    return steady_clock_ms() >= printer->patience_ends_ms;
}

bool printer_catch_up(Printer *printer)
{
    if (has_waited_too_long(printer) && !begin_interleaving(printer)) {
        return false;
    }
    bool is_watched = printer->output->screen != NULL;
    for (Printout *printout = printer->first; printout != NULL; printout = printout->next) {
        bool is_awaited = (printout->is_live || is_watched) && !must_wait(printer, printout);
        if (is_awaited && !write_held_rows(printer, printout)) {
            return false;
        }
    }
    return true;
}

bool printer_salvage(Printer *printer)
{
    while (printer->first != NULL) {
        if (!write_held_rows(printer, printer->first) || !pass_turn(printer)) {
            return false;
        }
    }
    return true;
}

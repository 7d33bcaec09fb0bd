#include "cli/messages.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/display.h"

enum {
    SHOWN_INCIDENTS_PER_KIND = 10,
};

void messages_init(Messages *messages, Output *results, Screen *screen, Memory *memory)
{
    *messages = (Messages){.results = results};
    output_init(&messages->output, STDERR_FILENO, screen, memory);
    buffer_init(&messages->text, memory);
}

void messages_release(Messages *messages)
{
    output_release(&messages->output);
    buffer_release(&messages->text);
}

static void send_text(Messages *messages)
{
    output_flush(messages->results);
    output_write(&messages->output, messages->text.bytes, messages->text.length);
    output_flush(&messages->output);
    buffer_clear(&messages->text);
}

static void add_words(Messages *messages, const char *words)
{
    display_append(&messages->text, words, strlen(words));
}

static void add_line(Messages *messages, const char *label, const char *words)
{
    if (words == NULL || words[0] == '\0') {
        return;
    }
    add_words(messages, label);
    add_words(messages, ": ");
    add_words(messages, words);
    buffer_append_byte(&messages->text, '\n');
}

void messages_error(Messages *messages, const Error *error)
{
    add_line(messages, "error", error_is_set(error) ? error->message : "out of memory");
    add_line(messages, "hint", error->hint);
    send_text(messages);
}

void messages_report(Messages *messages, const char *report)
{
    size_t length = strlen(report);
    display_append_lines(&messages->text, report);
    if (length > 0 && report[length - 1] != '\n') {
        buffer_append_byte(&messages->text, '\n');
    }
    send_text(messages);
}

void messages_notice(Messages *messages, const char *message, const char *hint)
{
    add_line(messages, "notice", message);
    add_line(messages, "hint", hint);
    send_text(messages);
}

static const char *plural_ending(uint64_t count)
{
    return count == 1 ? "" : "s";
}

void messages_change_count(Messages *messages, uint64_t count)
{
    buffer_format(&messages->text, "%" PRIu64 " change%s\n", count, plural_ending(count));
    send_text(messages);
}

/* If there are ever more kinds than tallies, the last tally takes the rest. */
static IncidentTally *tally_for(Messages *messages, const char *kind)
{
    for (size_t i = 0; i < messages->tally_count; i++) {
        if (strcmp(messages->tallies[i].kind, kind) == 0) {
            return &messages->tallies[i];
        }
    }
    if (messages->tally_count < MOST_INCIDENT_KINDS) {
        messages->tally_count++;
    } else {
        kind = "other";
    }
    IncidentTally *tally = &messages->tallies[messages->tally_count - 1];
    snprintf(tally->kind, sizeof tally->kind, "%s", kind);
    return tally;
}

void messages_show_incident(Messages *messages, const weir_incident *incident)
{
    const char *place = incident->position[0] != '\0' ? incident->position : incident->object;
    if (place[0] != '\0') {
        add_words(messages, place);
        add_words(messages, ": ");
    }
    add_line(messages, incident->kind, incident->message);
    add_line(messages, "hint", incident->hint);
    send_text(messages);
}

void messages_incident(Messages *messages, const weir_incident *incident)
{
    IncidentTally *tally = tally_for(messages, incident->kind);
    tally->count++;
    if (tally->count <= SHOWN_INCIDENTS_PER_KIND) {
        messages_show_incident(messages, incident);
        return;
    }
    if (tally->count == SHOWN_INCIDENTS_PER_KIND + 1) {
        buffer_format(&messages->text, "notice: further \"%s\" incidents are only counted\n",
                      tally->kind);
        send_text(messages);
    }
    if (incident->record != NULL) {
        messages->has_unshown_records = true;
    }
}

void messages_incident_counts(Messages *messages, bool are_rejects_kept)
{
    uint64_t total = 0;
    for (size_t i = 0; i < messages->tally_count; i++) {
        total += messages->tallies[i].count;
    }
    if (total == 0) {
        return;
    }

    buffer_format(&messages->text, "%" PRIu64 " incident%s:", total, plural_ending(total));
    for (size_t i = 0; i < messages->tally_count; i++) {
        const IncidentTally *tally = &messages->tallies[i];
        buffer_format(&messages->text, "%s %" PRIu64 " %s", i > 0 ? "," : "", tally->count,
                      tally->kind);
    }
    buffer_append_byte(&messages->text, '\n');
    if (messages->has_unshown_records && !are_rejects_kept) {
        add_line(messages, "hint", "--rejects FILE keeps every record that is left out");
    }
    send_text(messages);
}

static bool add_shed_totals(void *context, weir_result *result, weir_rows *rows)
{
    (void)result;
    Messages *messages = context;
    for (size_t row = 0; row < weir_rows_count(rows); row++) {
        size_t length;
        const char *name = weir_rows_text(rows, row, 0, &length);
        if (name == NULL) {
            return false;
        }
        uint64_t count = (uint64_t)weir_rows_int64(rows, row, 1);
        display_append(&messages->text, name, length);
        buffer_format(&messages->text, ": %" PRIu64 " row%s shed in all (%.1f%%)\n", count,
                      plural_ending(count), 100 * weir_rows_double(rows, row, 2));
    }
    return true;
}

void messages_shed_totals(Messages *messages, weir *engine)
{
    for (size_t i = 0; i < messages->tally_count; i++) {
        if (strcmp(messages->tallies[i].kind, "shed") == 0) {
            weir_execute(engine,
                         "SELECT name, shed_rows, shed_share FROM weir_inputs WHERE shed_rows > 0",
                         &(weir_handler){.context = messages, .rows = add_shed_totals});
            send_text(messages);
        }
    }
}

/* What is said on standard error. Whatever text goes in comes out harmless. */
#ifndef WEIR_CLI_MESSAGES_H
#define WEIR_CLI_MESSAGES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "cli/output.h"
#include "weir.h"

enum {
    MOST_INCIDENT_KINDS = 16,
};

typedef struct IncidentTally {
    char kind[32];
    uint64_t count;
} IncidentTally;

typedef struct Messages {
    Output *results; /* flushed before each message, which keeps the two in order */
    Output output;
    Buffer text;
    IncidentTally tallies[MOST_INCIDENT_KINDS];
    size_t tally_count;
    bool has_unshown_records;
} Messages;

void messages_init(Messages *messages, Output *results, Screen *screen, Memory *memory);
void messages_release(Messages *messages);

/* An Error that is not set means that memory ran out. */
void messages_error(Messages *messages, const Error *error);

/* Lines that are already worded and laid out. */
void messages_report(Messages *messages, const char *report);

void messages_notice(Messages *messages, const char *message, const char *hint);
void messages_change_count(Messages *messages, uint64_t count);

void messages_show_incident(Messages *messages, const weir_incident *incident);

/* Shows the first few incidents of each kind, and counts them all. */
void messages_incident(Messages *messages, const weir_incident *incident);
void messages_incident_counts(Messages *messages, bool are_rejects_kept);

/* One "shed" incident stands for many rows, so these follow the counts, a line for each input. */
void messages_shed_totals(Messages *messages, weir *engine);

#endif

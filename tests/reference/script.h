/* A scenario as text: the script and the files that Weir is given. */
#ifndef REFERENCE_SCRIPT_H
#define REFERENCE_SCRIPT_H

#include "records.h"

typedef struct File {
    const char *name;
    const char *text;
} File;

/* The script comes first. */
typedef struct Files {
    File items[MAX_INPUTS + 1];
    size_t count;
} Files;

Files files_of(const Scenario *scenario);

/* With its columns and its key, and no more. */
const char *table_definition(const Scenario *scenario, const Input *input);

const char *definition_of(const Scenario *scenario, const Node *node);

/* For a change to a key that the table has. */
const char *update_or_delete(const Event *event);
const char *insert_or_heartbeat(const Scenario *scenario, const Event *event);

#endif

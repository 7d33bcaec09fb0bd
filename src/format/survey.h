/* Gathers evidence from whole records. Like decoding, it works on any piece, on any thread. */
#ifndef WEIR_FORMAT_SURVEY_H
#define WEIR_FORMAT_SURVEY_H

#include "format/binding.h"
#include "format/evidence.h"
#include "format/sheet.h"

typedef struct Finding {
    const char *name;
    Evidence evidence;
    const char *twin; /* a JSON key that differs only in case, and shares a record with this one */
} Finding;

typedef struct Survey {
    /* One for each needed field, then for each JSON key that is no field, as they first appear. */
    Finding *findings;
    size_t count;
    size_t sound_count; /* of records; the malformed ones give no evidence */
    bool is_ascii;
} Survey;

/* The needed fields' types are ignored. The result lives in `arena`. */
bool survey_lines(const Binding *binding, Passage passage, Arena *arena, Survey *survey);

#endif

/* Why a record is malformed. The words are put together only when someone is told. */
#ifndef WEIR_FORMAT_FAULT_H
#define WEIR_FORMAT_FAULT_H

#include "data/value_text.h"
#include "format/cell.h"
#include "format/field.h"

typedef enum FaultKind {
    FAULT_NONE,
    FAULT_TOO_LONG,
    FAULT_VALUE,
    FAULT_FIELD_COUNT,
    FAULT_UNCLOSED_QUOTE,
    FAULT_TEXT_AFTER_QUOTE,
    FAULT_JSON_SYNTAX,
    FAULT_JSON_DEPTH,
    FAULT_JSON_KEY_COUNT,
    FAULT_FLAW,
} FaultKind;

/* A fault that needs no more than fixed words. */
typedef struct Flaw {
    const char *cause; /* follows the column and the value, if the fault has a field */
    const char *cure;
} Flaw;

typedef struct Fault {
    FaultKind kind;
    Cell text; /* the bad value, or the line from the place where it goes wrong */

    const Field *field; /* of FAULT_VALUE */
    ParseResult result;

    size_t found_count; /* of FAULT_FIELD_COUNT */
    size_t expected_count;

    const char *expectation; /* of FAULT_JSON_SYNTAX: "a colon" */
    bool is_in_document;

    const Flaw *flaw; /* of FAULT_FLAW */
} Fault;

extern const char ENCODING_CURE[];
extern const char DECIMAL_CURE[];
extern const char DATE_ORDER_CURE[];

typedef struct FaultReport {
    char cause[768];
    const char *cure;
} FaultReport;

void fault_report(const Fault *fault, FaultReport *report);

#endif

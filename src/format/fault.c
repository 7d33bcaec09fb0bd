#include "format/fault.h"

#include <stdio.h>

#include "format/bytes.h"
#include "format/json_syntax.h"

const char ENCODING_CURE[] = "name the file's encoding, as in --with encoding=windows-1252, or in "
                             "CREATE, WITH (encoding = 'windows-1252')";

const char DECIMAL_CURE[] = "say which is the decimal mark: --with decimal=, or --with decimal=. "
                            "(in CREATE, WITH (decimal = ','))";

const char DATE_ORDER_CURE[] = "say which: --with date_order=dmy or --with date_order=mdy "
                               "(in CREATE, WITH (date_order = 'dmy'))";

/* What is wrong with a value, to be followed by the name of its type, and what to do. */
typedef struct Complaint {
    const char *words;
    const char *cure;
} Complaint;

static Complaint complaint_about_text(const Fault *fault)
{
    if (fault->result == PARSE_OUT_OF_RANGE) {
        return (Complaint){"is too long for", "shorten the value, or declare the column as TEXT"};
    }
    if (memchr(fault->text.bytes, '\0', fault->text.length) != NULL) {
        return (Complaint){"has a NUL character, which is not allowed in", "remove that character"};
    }
    return (Complaint){"is not valid UTF-8", ENCODING_CURE};
}

static Complaint complaint_about(const Fault *fault)
{
    if (fault->field->type.kind == TYPE_TEXT) {
        return complaint_about_text(fault);
    }
    Cell text = fault->text;
    if (fault->field->type.kind == TYPE_JSONB &&
        (memchr(text.bytes, '\0', text.length) != NULL ||
         memmem(text.bytes, text.length, "\\u0000", 6) != NULL)) {
        return (Complaint){"has a NUL character, which is not allowed in", "remove that character"};
    }
    if (fault->field->is_guessed) {
        return (Complaint){
            "is not a valid",
            "on a live source, types are guessed from the first records; declare them, as "
            "in CREATE STREAM s (ts TIMESTAMPTZ, value FLOAT) FROM stdin"};
    }
    if (fault->result == PARSE_OUT_OF_RANGE) {
        return (Complaint){"is out of range for",
                           "correct the value, or declare the column with a type that fits it"};
    }
    return (Complaint){"is not a valid",
                       "correct the value, or declare the column with a type that fits it; "
                       "WITH (null = '...') names a mark for missing values"};
}

static void report_value(const Fault *fault, FaultReport *report)
{
    const Field *field = fault->field;
    Complaint complaint = complaint_about(fault);
    snprintf(report->cause, sizeof report->cause, "column \"%s\": \"%s\" %s %s",
             excerpt_of(field->name, strlen(field->name)).text,
             excerpt_of(fault->text.bytes, fault->text.length).text, complaint.words,
             type_name(field->type).text);
    report->cure = complaint.cure;
}

static void report_field_count(const Fault *fault, FaultReport *report)
{
    snprintf(report->cause, sizeof report->cause, "the record has %zu field%s instead of %zu",
             fault->found_count, fault->found_count == 1 ? "" : "s", fault->expected_count);
    report->cure = fault->found_count > fault->expected_count
                       ? "put double quotes around a value that holds the separator, or name the "
                         "separator in WITH (delimiter = '...')"
                       : "give each column a field, even if it is empty, or name the separator in "
                         "WITH (delimiter = '...')";
}

static void report_json_syntax(const Fault *fault, FaultReport *report)
{
    if (fault->text.length == 0) {
        snprintf(report->cause, sizeof report->cause, "invalid JSON: the line ends without %s",
                 fault->expectation);
    } else {
        snprintf(report->cause, sizeof report->cause, "invalid JSON: expected %s at: %s",
                 fault->expectation, excerpt_of(fault->text.bytes, fault->text.length).text);
    }
    report->cure = fault->is_in_document ? "correct the record that starts on this line"
                                         : "write one whole JSON object on each line";
}

static void report_flaw(const Fault *fault, FaultReport *report)
{
    const Field *field = fault->field;
    if (field == NULL) {
        snprintf(report->cause, sizeof report->cause, "%s", fault->flaw->cause);
    } else {
        snprintf(report->cause, sizeof report->cause, "column \"%s\": \"%s\" %s",
                 excerpt_of(field->name, strlen(field->name)).text,
                 excerpt_of(fault->text.bytes, fault->text.length).text, fault->flaw->cause);
    }
    report->cure = fault->flaw->cure;
}

void fault_report(const Fault *fault, FaultReport *report)
{
    char *cause = report->cause;
    size_t size = sizeof report->cause;
    switch (fault->kind) {
    case FAULT_VALUE:
        report_value(fault, report);
        break;
    case FAULT_FIELD_COUNT:
        report_field_count(fault, report);
        break;
    case FAULT_JSON_SYNTAX:
        report_json_syntax(fault, report);
        break;
    case FAULT_FLAW:
        report_flaw(fault, report);
        break;
    case FAULT_UNCLOSED_QUOTE:
        snprintf(cause, size, "a quote is not closed: %s",
                 excerpt_of(fault->text.bytes, fault->text.length).text);
        report->cure = "end the field with a double quote, and write each one inside it twice";
        break;
    case FAULT_TEXT_AFTER_QUOTE:
        snprintf(cause, size, "text follows a closing quote: %s",
                 excerpt_of(fault->text.bytes, fault->text.length).text);
        report->cure = "put the whole field in double quotes, and write each one inside it twice";
        break;
    case FAULT_JSON_DEPTH:
        snprintf(cause, size, "the JSON is nested deeper than the limit of %d", JSON_MAX_DEPTH);
        report->cure = "flatten the value, or write it as a string";
        break;
    case FAULT_JSON_KEY_COUNT:
        snprintf(cause, size, "the record has more keys than the limit of %d", RECORD_MAX_FIELDS);
        report->cure = "move the keys that are not columns into a nested object";
        break;
    default:
        snprintf(cause, size,
                 "the record is longer than the limit of %d MiB; only its start is kept",
                 RECORD_MAX_MEBIBYTES);
        report->cure = "split the record, or check that lines end in a line feed";
        break;
    }
}

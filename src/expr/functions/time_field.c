#include "expr/functions/time_field.h"

static const struct {
    const char *names;
    TimeField field;
} FIELDS[] = {
    {"epoch", FIELD_EPOCH},        {"dow", FIELD_DAY_OF_WEEK},  {"isodow", FIELD_ISO_DAY_OF_WEEK},
    {"doy", FIELD_DAY_OF_YEAR},    {"isoyear", FIELD_ISO_YEAR}, {"julian", FIELD_JULIAN},
    {"timezone", FIELD_TIME_ZONE},
};

static TimeField field_of(Text name)
{
    Scanner scanner = scanner_of(name.bytes, name.length);
    ScannedWord word = scanner_read_word(&scanner);
    if (scanned_word_is(&word, "timezone") && scanner_accept(&scanner, '_')) {
        word = scanner_read_word(&scanner);
        bool is_known = scanner_is_done(&scanner) && scanned_word_is(&word, "hour minute");
        return is_known ? FIELD_TIME_ZONE : UNIT_NONE;
    }
    if (!scanner_is_done(&scanner)) {
        return UNIT_NONE;
    }
    for (size_t i = 0; i < sizeof FIELDS / sizeof *FIELDS; i++) {
        if (scanned_word_is(&word, FIELDS[i].names)) {
            return FIELDS[i].field;
        }
    }
    return (TimeField)time_unit_of(&word);
}

bool time_field_find(Text name, Type type, FieldTest *is_allowed, TimeField *field, Error *error)
{
    *field = field_of(name);
    bool is_known = *field != UNIT_NONE &&
                    (is_allowed(*field, TYPE_DATE) || is_allowed(*field, TYPE_TIMESTAMPTZ));
    if (is_known && is_allowed(*field, type.kind)) {
        return true;
    }
    *field = UNIT_NONE;
    error_set(error, is_known ? SQLSTATE_NOT_SUPPORTED : SQLSTATE_INVALID_PARAMETER,
              "unit \"%s\" not %s for type %s", excerpt_of(name.bytes, name.length).text,
              is_known ? "supported" : "recognized", type_name(type).text);
    return error_hint(error, "the usual units are %sday, month, quarter and year",
                      type.kind == TYPE_DATE ? "" : "second, minute, hour, ");
}

bool time_field_resolve(Resolution *resolution, FieldTest *is_allowed, TimeField *field)
{
    *field = UNIT_NONE;
    const String *name;
    return !resolution_text(resolution, 0, &name) ||
           time_field_find(text_of(name), resolution->arguments[1].type, is_allowed, field,
                           resolution->error);
}

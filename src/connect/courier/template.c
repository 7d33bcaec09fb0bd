#include "connect/courier/template.h"

#include <ctype.h>

#include "base/loose_name.h"
#include "format/writer.h"

size_t result_find_column(const weir_result *result, weir_string name, Error *error)
{
    while (name.length > 0 && strchr(" \"", name.bytes[0]) != NULL) {
        name = (weir_string){name.bytes + 1, name.length - 1};
    }
    while (name.length > 0 && strchr(" \"", name.bytes[name.length - 1]) != NULL) {
        name.length--;
    }
    size_t found = NO_COLUMN;
    NameList columns = {0};
    for (size_t i = 0; i < result->column_count; i++) {
        const char *own = result->names[i];
        bool is_exact = strlen(own) == name.length && memcmp(own, name.bytes, name.length) == 0;
        if (is_exact ||
            (found == NO_COLUMN && loose_bytes_match(own, strlen(own), name.bytes, name.length))) {
            found = i;
        }
        name_list_add(&columns, own);
    }
    if (found == NO_COLUMN) {
        error_set(error, SQLSTATE_UNDEFINED_COLUMN, "the query has no column \"%s\"",
                  excerpt_of(name.bytes, name.length).text);
        error_hint(error, "its columns are %s", columns.text);
    }
    return found;
}

static bool ends_in_string(weir_string text, bool is_in_string)
{
    for (size_t i = 0; i < text.length; i++) {
        is_in_string ^= text.bytes[i] == '"';
        i += text.bytes[i] == '\\';
    }
    return is_in_string;
}

bool template_compile(Template *template, const char *text, Escaping escaping,
                      const weir_result *result, Arena *arena, Error *error)
{
    *template = (Template){.escaping = escaping};
    for (bool is_in_string = false; text != NULL;) {
        const char *open = strstr(text, "{{");
        open = open != NULL ? open + strspn(open + 2, "{") : NULL;
        const char *close = open != NULL ? strstr(open, "}}") : NULL;
        TemplatePart part = {{text, close != NULL ? (size_t)(open - text) : strlen(text)},
                             .column = NO_COLUMN};
        is_in_string = ends_in_string(part.text, is_in_string);
        part.is_in_string = is_in_string;
        if (close != NULL) {
            part.column = result_find_column(
                result, (weir_string){open + 2, (size_t)(close - open) - 2}, error);
        }
        if ((close != NULL && part.column == NO_COLUMN) ||
            !arena_append(arena, &template->parts, &template->count, &part, sizeof part)) {
            return false;
        }
        text = close != NULL ? close + 2 : NULL;
    }
    return true;
}

/* The writer makes {"":value} and a line feed, of which `margin` more goes at each end. */
static void write_json(const Vector *value, size_t margin, Buffer *text)
{
    const size_t lead = strlen("{\"\":") + margin;
    size_t start = text->length;
    write_json_rows(text, &(const char *){""}, value, 1, 1);
    if (!text->failed) {
        text->length -= lead + strlen("}\n") + margin;
        memmove(text->bytes + start, text->bytes + start + lead, text->length - start);
    }
}

static void write_on_one_line(weir_string value, Buffer *text)
{
    for (size_t i = 0; i < value.length; i++) {
        char byte = value.bytes[i];
        if (byte == '\n' || byte == '\r') {
            buffer_append_text(text, byte == '\n' ? "\\n" : "\\r");
        } else {
            buffer_append_byte(text, byte);
        }
    }
}

static void write_percent_encoded(weir_string plain, Buffer *text)
{
    for (size_t i = 0; i < plain.length; i++) {
        unsigned char byte = (unsigned char)plain.bytes[i];
        if ((byte < 0x80 && isalnum(byte)) || byte == '-' || byte == '_') {
            buffer_append_byte(text, (char)byte);
        } else {
            buffer_format(text, "%%%02X", byte);
        }
    }
}

static void write_value(const Template *template, const TemplatePart *part, const Vector *value,
                        Buffer *text, Buffer *plain)
{
    if (template->escaping == ESCAPE_JSON && !part->is_in_string) {
        write_json(value, 0, text);
        return;
    }
    buffer_clear(plain);
    if (!vector_is_null(value, 0)) {
        value_format(plain, value->type, value->values);
    }
    text->failed |= buffer_text(plain) == NULL;
    if (text->failed || template->escaping == ESCAPE_NOTHING) {
        buffer_append(text, plain->bytes, plain->length);
    } else if (template->escaping == ESCAPE_LINE) {
        write_on_one_line((weir_string){plain->bytes, plain->length}, text);
    } else if (template->escaping == ESCAPE_PERCENT) {
        write_percent_encoded((weir_string){plain->bytes, plain->length}, text);
    } else {
        String string = string_of(plain->bytes, plain->length);
        write_json(&(Vector){type_of(TYPE_TEXT), .values = &string}, 1, text);
    }
}

void template_write(const Template *template, const Vector *row, Buffer *text, Buffer *scratch)
{
    for (size_t i = 0; i < template->count; i++) {
        const TemplatePart *part = &template->parts[i];
        buffer_append(text, part->text.bytes, part->text.length);
        if (part->column != NO_COLUMN) {
            write_value(template, part, &row[part->column], text, scratch);
        }
    }
}

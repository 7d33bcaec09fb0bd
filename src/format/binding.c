#include "format/binding.h"

#include <stdio.h>

#include "base/loose_name.h"
#include "format/packets/columns.h"
#include "format/unwrap/wrapping.h"

enum {
    BYTES_TO_FIND_KEYS = 64 << 10,
    MOST_KEYS_TO_FIND = 100,
};

static bool report_missing(const Layout *layout, const Field *field, const char *file, Error *error)
{
    char names[sizeof error->detail - 64];
    size_t length = 0;
    size_t column = 0;
    for (; column < layout->column_count && length + sizeof(Excerpt) + 4 < sizeof names; column++) {
        const char *name = layout->names[column];
        length += (size_t)snprintf(names + length, sizeof names - length, "%s\"%s\"",
                                   column == 0 ? "" : ", ", excerpt_of(name, strlen(name)).text);
    }
    if (layout->format != FORMAT_CSV) {
        error_set(error, SQLSTATE_UNDEFINED_COLUMN, "the lines of \"%s\" have no column \"%s\"",
                  file, field->name);
        return error_hint(error, "they have %s", names);
    }
    error_set(error, SQLSTATE_UNDEFINED_COLUMN, "column \"%s\" is not in the header of \"%s\"",
              field->name, file);
    error_detail(error, "the header has %s%s", names, column < layout->column_count ? ", ..." : "");
    return error_hint(error, "use the header's names, or if the first line is not a header, say "
                             "WITH (header = false)");
}

static bool bind_columns(Binding *binding, FieldList list, const char *file, Error *error)
{
    const Layout *layout = &binding->layout;
    size_t position = 0;
    size_t slot = 0;
    for (size_t i = 0; i < list.count; i++) {
        const Field *field = &list.fields[i];
        size_t column = BINDING_NOWHERE;
        if (layout->has_header) {
            NameMatch match = name_table_find(&layout->columns, field->name, strlen(field->name));
            if (!match.is_found && !field->is_optional) {
                return report_missing(layout, field, file, error);
            }
            column = match.is_found ? match.index : BINDING_NOWHERE;
        } else if (!field->is_optional) {
            column = position++;
        }
        if (column != BINDING_NOWHERE && column >= layout->column_count) {
            if (!field->is_optional) {
                return report_missing(layout, field, file, error);
            }
            column = BINDING_NOWHERE;
        }
        if (column != BINDING_NOWHERE && field->is_needed && slot == binding->file_slot) {
            binding->file_slot = BINDING_NOWHERE;
        }
        if (field->is_needed) {
            binding->columns[slot++] = column;
        }
    }
    return true;
}

static bool bind_keys(Binding *binding, FieldList list, Arena *arena)
{
    size_t slot = 0;
    for (size_t i = 0; i < list.count; i++) {
        const Field *field = &list.fields[i];
        Name key = {field->name, strlen(field->name), field->is_needed ? slot++ : BINDING_NOWHERE};
        if (!name_table_add(&binding->keys, key, arena)) {
            return false;
        }
    }
    return true;
}

static bool bind_packet_columns(Binding *binding, FieldList list, const char *file, Error *error)
{
    size_t slot = 0;
    for (size_t i = 0; i < list.count; i++) {
        const Field *field = &list.fields[i];
        if (!field->is_optional && !packet_column_check(field, file, error)) {
            return false;
        }
        if (field->is_needed) {
            binding->columns[slot++] =
                field->is_optional ? BINDING_NOWHERE : packet_column_find(field->name);
        }
    }
    return true;
}

/* Whether some string in the text, and so perhaps a key, is that name. */
static bool is_quoted_in(const char *text, size_t length, const char *name)
{
    const char *end = text + length;
    for (const char *quote = memchr(text, '"', length), *next; quote != NULL; quote = next) {
        next = memchr(quote + 1, '"', (size_t)(end - quote) - 1);
        if (next != NULL &&
            loose_bytes_match(quote + 1, (size_t)(next - quote) - 1, name, strlen(name))) {
            return true;
        }
    }
    return false;
}

/* A lone JSONB column takes each record whole, unless the first one names it. */
static void bind_lone_key(Binding *binding, FieldList list, const Head *head)
{
    const Field *first = list.fields;
    bool is_lone =
        field_list_is_declared(list) && field_list_positions(list) == 1 && !first->is_optional;
    if (is_lone && first->type.kind == TYPE_JSONB) {
        const char *record = head->bytes + strspn(head->bytes, "\r\n");
        binding->wraps_objects = !is_quoted_in(record, strcspn(record, "\n"), first->name);
    }
    if (binding->wraps_objects || binding->layout.format == FORMAT_JSON) {
        binding->lone_key = is_lone ? first->name : VALUE_COLUMN;
    }
}

/*
 * A missing key is NULL, so nothing else would show a misspelt name. A pipe's start is too short to
 * tell.
 */
static bool remark_on_missing_key(Binding *binding, const Head *head, Arena *arena)
{
    size_t length = head->length < BYTES_TO_FIND_KEYS ? head->length : BYTES_TO_FIND_KEYS;
    bool can_tell = (head->is_complete || length == BYTES_TO_FIND_KEYS) &&
                    memmem(head->bytes, length, "\\u", 2) == NULL;
    for (size_t i = 0; can_tell && i < binding->needed_count && i < MOST_KEYS_TO_FIND; i++) {
        const Field *field = binding->needed[i];
        bool is_lone = binding->lone_key != NULL && strcmp(binding->lone_key, field->name) == 0 &&
                       (binding->wraps_objects || memchr(head->bytes, '{', length) == NULL);
        if (!field->is_optional && !is_lone && !is_quoted_in(head->bytes, length, field->name)) {
            return layout_remark(&binding->layout,
                                 arena_format(arena, "no record %s \"%s\" has a key \"%s\"",
                                              length < head->length || !head->is_complete
                                                  ? "near the start of"
                                                  : "of",
                                              head->file, field->name),
                                 "a missing key is NULL; DESCRIBE 'file' lists the keys");
        }
    }
    return true;
}

static bool add_needed(Binding *binding, Field field, Arena *arena, Error *error)
{
    const FormatOptions *options = &binding->layout.options;
    field.notation = options->notation;
    if (format_is_json(binding->layout.format)) {
        field.notation.decimal = DECIMAL_POINT;
    }
    field.takes_common_nulls = options->common_nulls == CHOICE_DETECT
                                   ? field.is_inferred
                                   : options->common_nulls == CHOICE_YES;
    if (field.is_optional && strcmp(field.name, FILE_COLUMN) == 0) {
        if (field.type.kind != TYPE_TEXT || field.type.length > 0) {
            return error_set(error, SQLSTATE_TYPE_MISMATCH,
                             "the column _file must be of type text");
        }
        binding->file_slot = binding->needed_count;
    }
    binding->needed[binding->needed_count] = arena_copy(arena, &field, sizeof field);
    return binding->needed[binding->needed_count++] != NULL;
}

bool binding_init(Binding *binding, const Layout *layout, FieldList list, const Head *head,
                  Arena *arena, Error *error)
{
    *binding = (Binding){.layout = *layout, .file_slot = BINDING_NOWHERE};
    binding->needed = arena_allocate(arena, list.count * sizeof(Field *));
    binding->columns = arena_allocate(arena, list.count * sizeof *binding->columns);
    if (binding->needed == NULL || binding->columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        if (list.fields[i].is_needed && !add_needed(binding, list.fields[i], arena, error)) {
            return false;
        }
    }
    if (layout->format == FORMAT_PCAP) {
        return bind_packet_columns(binding, list, head->file, error);
    }
    if (layout->format == FORMAT_JSON ||
        (layout->format == FORMAT_JSON_LINES && is_named_as_json(head->file))) {
        bind_lone_key(binding, list, head);
    }
    bool has_own_keys = layout->format == FORMAT_JSON || layout->format == FORMAT_JSON_LINES;
    if (has_own_keys && field_list_is_declared(list) &&
        !remark_on_missing_key(binding, head, arena)) {
        return false;
    }
    return format_is_json(layout->format) ? bind_keys(binding, list, arena)
                                          : bind_columns(binding, list, head->file, error);
}

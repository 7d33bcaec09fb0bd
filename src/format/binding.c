#include "format/binding.h"

#include <stdio.h>

#include "format/packets/columns.h"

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

bool binding_init(Binding *binding, const Layout *layout, FieldList list, const char *file,
                  Arena *arena, Error *error)
{
    *binding = (Binding){.layout = *layout};
    binding->needed = arena_allocate(arena, list.count * sizeof *binding->needed);
    binding->columns = arena_allocate(arena, list.count * sizeof *binding->columns);
    if (binding->needed == NULL || binding->columns == NULL) {
        return false;
    }
    for (size_t i = 0; i < list.count; i++) {
        if (list.fields[i].is_needed) {
            binding->needed[binding->needed_count++] = &list.fields[i];
        }
    }
    if (layout->format == FORMAT_PCAP) {
        return bind_packet_columns(binding, list, file, error);
    }
    return layout->format == FORMAT_CSV ? bind_columns(binding, list, file, error)
                                        : bind_keys(binding, list, arena);
}

#include "format/schema.h"

#include "data/value_text.h"
#include "format/fault.h"

void schema_init(Schema *schema, Memory *memory)
{
    *schema = (Schema){0};
    arena_init(&schema->arena, memory);
}

void schema_clear(Schema *schema)
{
    arena_release(&schema->arena);
    schema_init(schema, schema->arena.memory);
}

SchemaColumn *schema_find(const Schema *schema, const char *name)
{
    NameMatch match = name_table_find(&schema->names, name, strlen(name));
    return match.is_found ? &schema->columns[match.index] : NULL;
}

static bool check_new_name(const Schema *schema, const char *name, const char *file, Error *error)
{
    if (schema->count == RECORD_MAX_FIELDS) {
        error_set(error, SQLSTATE_LIMIT_EXCEEDED,
                  "\"%s\" has more different keys than the limit of %d columns", file,
                  RECORD_MAX_FIELDS);
        return error_hint(error, "declare the columns that are needed, with CREATE STREAM");
    }
    if (!text_is_valid_utf8(name, strlen(name))) {
        error_set(error, SQLSTATE_INVALID_ENCODING,
                  "the header of \"%s\" is not valid UTF-8: \"%s\"", file,
                  excerpt_of(name, strlen(name)).text);
        return error_hint(error, "%s", ENCODING_CURE);
    }
    return true;
}

static SchemaColumn *add_column(Schema *schema, const char *name, bool is_checked)
{
    Arena *arena = &schema->arena;
    size_t length = strlen(name);
    const char *copy = arena_copy_text(arena, name, length);
    SchemaColumn column = {.finding.name = copy, .is_checked = is_checked};
    bool is_added = copy != NULL &&
                    name_table_add(&schema->names, (Name){copy, length, schema->count}, arena) &&
                    arena_append(arena, &schema->columns, &schema->count, &column, sizeof column);
    return is_added ? &schema->columns[schema->count - 1] : NULL;
}

static bool merge_finding(Schema *schema, Finding *known, const Finding *finding)
{
    evidence_merge(&known->evidence, &finding->evidence);
    if (known->twin != NULL || finding->twin == NULL) {
        return true;
    }
    const char *twin = strcmp(finding->twin, known->name) == 0 ? finding->name : finding->twin;
    known->twin = arena_copy_text(&schema->arena, twin, strlen(twin));
    return known->twin != NULL;
}

bool schema_merge(Schema *schema, const Survey *survey, bool is_checked, const char *file,
                  Error *error)
{
    for (size_t i = 0; i < survey->count; i++) {
        const Finding *finding = &survey->findings[i];
        SchemaColumn *column = schema_find(schema, finding->name);
        if (column == NULL && check_new_name(schema, finding->name, file, error)) {
            column = add_column(schema, finding->name, is_checked);
        }
        if (column == NULL || !merge_finding(schema, &column->finding, finding)) {
            return false;
        }
    }
    return true;
}

Custom schema_custom(const Schema *schema)
{
    Custom custom = {.separator = schema->separator};
    for (size_t i = 0; i < schema->count; i++) {
        custom_add(&custom, &schema->columns[i].finding.evidence);
    }
    return custom;
}

bool schema_conclude(const Schema *schema, const char *source, Arena *arena, InferredField **fields)
{
    Custom custom = schema_custom(schema);
    *fields = arena_allocate_zeroed(arena, schema->count + 1, sizeof **fields);
    for (size_t i = 0; *fields != NULL && i < schema->count; i++) {
        const SchemaColumn *column = &schema->columns[i];
        InferredField *field = &(*fields)[i];
        field->name = arena_copy_text(arena, column->finding.name, strlen(column->finding.name));
        if (field->name == NULL ||
            !evidence_conclude(&column->finding.evidence, &custom, source, arena, field)) {
            return false;
        }
        field->disorder = column->is_checked ? field->disorder : 0;
        field->has_unit = schema->has_units;
    }
    return *fields != NULL;
}

void schema_end_file(Schema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        for (size_t j = 0; j < READING_COUNT; j++) {
            schema->columns[i].finding.evidence.readings[j].spread.starts_afresh = true;
        }
    }
}

#include "plan/catalog.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/loose_name.h"
#include "expr/routine.h"
#include "sql/parser.h"

void catalog_init(Catalog *catalog, Memory *memory)
{
    *catalog = (Catalog){.memory = memory};
}

void definition_free(Definition *definition)
{
    if (definition == NULL) {
        return;
    }
    if (definition->routine != NULL) {
        definition->routine->is_defined = false;
    }
    arena_release(&definition->arena);
    memory_free(definition);
}

void catalog_release(Catalog *catalog)
{
    for (size_t i = 0; i < catalog->definition_count; i++) {
        definition_free(catalog->definitions[i]);
    }
    memory_free(catalog->definitions);
    memory_free(catalog->inputs);
    name_map_release(&catalog->input_names);
    name_map_release(&catalog->definition_names);
}

static InputSchema *next_input(const Catalog *catalog, NameSearch *search)
{
    if (catalog->input_names.count > 0) {
        return name_map_next(&catalog->input_names, search);
    }
    return search->step_count < catalog->input_count ? catalog->inputs[search->step_count++] : NULL;
}

InputSchema *catalog_find_input(const Catalog *catalog, const char *name, bool is_file)
{
    NameSearch search = name_search(name);
    InputSchema *input;
    do {
        input = next_input(catalog, &search);
    } while (input != NULL && (input->is_file != is_file || strcmp(input->name, name) != 0));
    return input;
}

Reference definition_reference(const Definition *definition)
{
    return (Reference){definition->name, definition->kind == AST_OBJECT_FUNCTION ||
                                             definition->kind == AST_OBJECT_AGGREGATE};
}

static bool are_the_same(Reference left, Reference right)
{
    return left.is_function == right.is_function && strcmp(left.name, right.name) == 0;
}

bool references_have(References references, Reference reference)
{
    for (size_t i = 0; i < references.count; i++) {
        if (are_the_same(references.items[i], reference)) {
            return true;
        }
    }
    return false;
}

static size_t position_of_definition(const Catalog *catalog, const Definition *definition)
{
    size_t i = 0;
    while (catalog->definitions[i] != definition) {
        i++;
    }
    return i;
}

static Definition *next_definition(const Catalog *catalog, NameSearch *search)
{
    if (catalog->definition_names.count > 0) {
        return name_map_next(&catalog->definition_names, search);
    }
    return search->step_count < catalog->definition_count
               ? catalog->definitions[search->step_count++]
               : NULL;
}

Definition *catalog_find_definition(const Catalog *catalog, Reference reference)
{
    NameSearch search = name_search(reference.name);
    Definition *definition;
    do {
        definition = next_definition(catalog, &search);
    } while (definition != NULL && !are_the_same(definition_reference(definition), reference));
    return definition;
}

/* They start again from the first after some hundred million objects. */
static int32_t next_oid(Catalog *catalog)
{
    uint32_t most = (INT32_MAX - FIRST_USER_OID) / OIDS_PER_OBJECT;
    return FIRST_USER_OID + (int32_t)(catalog->numbered_count++ % most) * OIDS_PER_OBJECT;
}

bool catalog_add_input(Catalog *catalog, InputSchema *input)
{
    if (input->oid == 0 && !input->is_file && !input->is_derived) {
        input->oid = next_oid(catalog);
    }
    return catalog_add_passing_input(catalog, input);
}

bool catalog_add_passing_input(Catalog *catalog, InputSchema *input)
{
    if (!memory_reserve(catalog->memory, &catalog->inputs, &catalog->input_capacity,
                        catalog->input_count + 1, sizeof(InputSchema *)) ||
        !name_map_add(&catalog->input_names, input->name, input, catalog->memory)) {
        return false;
    }
    catalog->inputs[catalog->input_count++] = input;
    return true;
}

void catalog_remove_input(Catalog *catalog, const InputSchema *input)
{
    if (input->name == NULL || !name_map_remove(&catalog->input_names, input->name, input)) {
        return;
    }
    size_t kept = 0;
    for (size_t i = 0; i < catalog->input_count; i++) {
        if (catalog->inputs[i] != input) {
            catalog->inputs[kept++] = catalog->inputs[i];
        }
    }
    catalog->input_count = kept;
}

/* The copy starts where the statement's line does, so that errors keep their columns. */
static bool copy_text(Definition *definition, const AstStatement *statement)
{
    const Script *script = statement->place.script;
    Script *copy = &definition->script;
    size_t start;
    copy->first_line = place_context(statement->place, &start);
    copy->length = statement->end - start;
    copy->paths = script->paths;
    copy->bytes = arena_copy_text(&definition->arena, script->bytes + start, copy->length);
    copy->name = arena_copy_text(&definition->arena, script->name, strlen(script->name));
    definition->offset = statement->place.offset - start;
    definition->name_offset =
        statement->name.text == NULL ? 0 : statement->name.place.offset - start;
    return copy->bytes != NULL && copy->name != NULL;
}

Definition *definition_create(const Catalog *catalog, AstObjectKind kind, const char *name,
                              const AstStatement *statement, References references)
{
    Definition *definition = memory_allocate_zeroed(catalog->memory, 1, sizeof *definition);
    if (definition == NULL) {
        return NULL;
    }
    Arena *arena = &definition->arena;
    arena_init(arena, catalog->memory);
    definition->kind = kind;
    definition->name = arena_copy_text(arena, name, strlen(name));
    References *own = &definition->references;
    bool has_text = statement->place.script != NULL; /* not if `weir_register` made it up */
    bool is_done = definition->name != NULL && (!has_text || copy_text(definition, statement));
    for (size_t i = 0; is_done && i < references.count; i++) {
        Reference copy = references.items[i];
        copy.name = arena_copy_text(arena, copy.name, strlen(copy.name));
        is_done =
            copy.name != NULL && arena_append(arena, &own->items, &own->count, &copy, sizeof copy);
    }
    if (!is_done) {
        definition_free(definition);
        return NULL;
    }
    return definition;
}

static void put_in_place_of(Catalog *catalog, const Definition *old, Definition *definition)
{
    catalog->definitions[position_of_definition(catalog, old)] = definition;
    name_map_remove(&catalog->definition_names, old->name, old);
    name_map_add(&catalog->definition_names, definition->name, definition, catalog->memory);
}

bool catalog_put_definition(Catalog *catalog, Definition *definition, Definition **replaced)
{
    *replaced = NULL;
    if (definition == NULL) {
        return false;
    }
    *replaced = catalog_find_definition(catalog, definition_reference(definition));
    if (*replaced != NULL) {
        definition->oid = (*replaced)->oid;
        put_in_place_of(catalog, *replaced, definition);
        return true;
    }
    if (!memory_reserve(catalog->memory, &catalog->definitions, &catalog->definition_capacity,
                        catalog->definition_count + 1, sizeof(Definition *)) ||
        !name_map_add(&catalog->definition_names, definition->name, definition, catalog->memory)) {
        definition_free(definition);
        return false;
    }
    definition->oid = next_oid(catalog);
    catalog->definitions[catalog->definition_count++] = definition;
    return true;
}

void catalog_drop_definition(Catalog *catalog, Definition *definition)
{
    size_t i = position_of_definition(catalog, definition);
    name_map_remove(&catalog->definition_names, definition->name, definition);
    memmove(&catalog->definitions[i], &catalog->definitions[i + 1],
            (--catalog->definition_count - i) * sizeof(Definition *));
    definition_free(definition);
}

void catalog_restore_definition(Catalog *catalog, Definition *definition, Definition *replaced)
{
    if (replaced == NULL) {
        catalog_drop_definition(catalog, definition);
        return;
    }
    put_in_place_of(catalog, definition, replaced);
    definition_free(definition);
}

const AstStatement *definition_parse(const Definition *definition, Arena *arena, Error *error)
{
    size_t offset = definition->offset;
    AstStatement *statement;
    return sql_parse_statement(&definition->script, &offset, arena, &statement, error) ? statement
                                                                                       : NULL;
}

const char *object_kind_name(AstObjectKind kind)
{
    static const char *const names[] = {
        [AST_OBJECT_STREAM] = "stream",       [AST_OBJECT_TABLE] = "table",
        [AST_OBJECT_VIEW] = "view",           [AST_OBJECT_MATERIALIZED_VIEW] = "materialized view",
        [AST_OBJECT_INDEX] = "index",         [AST_OBJECT_FUNCTION] = "function",
        [AST_OBJECT_AGGREGATE] = "aggregate", [AST_OBJECT_SINK] = "sink",
        [AST_OBJECT_RULE] = "rule",
    };
    return names[kind];
}

size_t input_find_column(const InputSchema *input, const char *name)
{
    for (size_t i = 0; i < input->column_count; i++) {
        const char *own = input->columns[i].name;
        if (input->is_inferred ? loose_names_match(own, name) : strcmp(own, name) == 0) {
            return i;
        }
    }
    return NO_COLUMN;
}

Type time_kind_type(TimeKind kind)
{
    if (kind == TIME_INTEGER) {
        return type_of(TYPE_BIGINT);
    }
    return type_of(kind == TIME_TIMESTAMP ? TYPE_TIMESTAMP : TYPE_TIMESTAMPTZ);
}

int64_t time_kind_ticks_per_unit(TimeKind kind)
{
    return kind == TIME_SYSTEM ? 1000 : 1;
}

static int64_t nanoseconds_per_tick(TimeKind kind)
{
    return kind == TIME_SYSTEM ? 1 : 1000;
}

bool duration_in_ticks(AstDuration duration, TimeKind kind, int64_t *ticks, Error *error)
{
    *ticks = duration.amount;
    bool is_bare = duration.kind == AST_DURATION_TICKS;
    if (duration.amount == 0 || (is_bare && kind == TIME_INTEGER)) {
        return true;
    }
    if (is_bare) {
        error_at(error, duration.place, SQLSTATE_TYPE_MISMATCH,
                 "a bare number counts integer ticks, but time here is %s",
                 kind == TIME_SYSTEM ? "the system clock" : "a timestamp");
        return error_hint(error,
                          "give a unit, as in %lld SECONDS, or take time from an integer column",
                          (long long)duration.amount);
    }
    if (kind == TIME_INTEGER) {
        error_at(error, duration.place, SQLSTATE_TYPE_MISMATCH,
                 "time here is an integer, which has no unit");
        return error_hint(error,
                          "write a bare number of ticks, or declare the column's unit, as in "
                          "TIME BY ts IN SECONDS");
    }
    if (duration.amount % nanoseconds_per_tick(kind) != 0) {
        error_at(error, duration.place, SQLSTATE_INVALID_PARAMETER,
                 "event time counts whole microseconds");
        return error_hint(error, "round the duration to a microsecond");
    }
    *ticks = duration.amount / nanoseconds_per_tick(kind);
    return true;
}

DurationText duration_spelled(int64_t ticks, TimeKind kind)
{
    static const struct {
        const char *name;
        int64_t in_next;
    } units[] = {
        {"NANOSECOND", 1000}, {"MICROSECOND", 1000}, {"MILLISECOND", 1000},
        {"SECOND", 60},       {"MINUTE", 60},        {"HOUR", 24},
        {"DAY", 0},
    };
    DurationText duration;
    if (kind == TIME_INTEGER || ticks == 0) {
        snprintf(duration.text, sizeof duration.text, "%lld", (long long)ticks);
        return duration;
    }
    size_t unit = kind == TIME_SYSTEM ? 0 : 1;
    while (units[unit].in_next != 0 && ticks % units[unit].in_next == 0) {
        ticks /= units[unit++].in_next;
    }
    snprintf(duration.text, sizeof duration.text, "%lld %s%s", (long long)ticks, units[unit].name,
             ticks == 1 ? "" : "S");
    return duration;
}

TimeText time_spelled(Time time, TimeKind kind)
{
    TimeText text;
    text.text[value_format_fixed(text.text, time_kind_type(kind), &time)] = '\0';
    return text;
}

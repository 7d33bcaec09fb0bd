/* An input's life, and what its rows carry. */
#include "engine/inputs/input.h"
#include "engine/durable/durable.h"
#include "engine/queries/query.h"

/* The link to it, or else the one at the end of the list. */
static Input **find_plain_link(const Input *input)
{
    Input **link = &input->engine->plain_inputs;
    while (*link != NULL && *link != input) {
        link = &(*link)->next_plain;
    }
    return link;
}

void input_establish_view(Input *view)
{
    Input **link = find_plain_link(view);
    view->is_anonymous = false;
    if (*link != NULL) {
        *link = view->next_plain;
    }
    view->next_plain = NULL;
}

Input *input_create(weir *engine, const char *name)
{
    Input *input = memory_allocate_zeroed(&engine->memory, 1, sizeof *input);
    if (input == NULL) {
        return NULL;
    }
    input->engine = engine;
    input->id = ++engine->last_id;
    input->is_stored = folder_keeps_new_objects(engine);
    input->is_anonymous = true;
    input->hasher = engine_hasher(engine);
    input->frontier = frontier_closed_at(TIME_BEFORE_ALL);
    input->last_instant = TIME_BEFORE_ALL;
    input->noted_first = TIME_NEVER;
    input->newest_gone = TIME_BEFORE_ALL;
    input->birth = input->is_stored ? engine->sequencer.now_ns : (int64_t)engine->hash_seed;
    input->idle_check_ns = TIME_NEVER;
    input->snapshots.time = TIME_NEVER;
    input->schema.time_column = NO_COLUMN;
    input->schema.order = &input->time.watermark;
    arena_init(&input->arena, &engine->memory);
    buffer_init(&input->source_position, &engine->memory);
    memory_init_child(&input->memory, &engine->state_memory);
    memory_init_child(&input->backlog_memory, &engine->state_memory);
    router_init(&input->fanout.router, &engine->state_memory);

    *(engine->inputs == NULL ? &engine->inputs : &engine->last_input->next) = input;
    engine->last_input = input;
    *find_plain_link(input) = input;
    input->schema.name = arena_copy_text(&input->arena, name, strlen(name));
    return input->schema.name == NULL ? NULL : input;
}

static void input_free(Input *input)
{
    catalog_remove_input(&input->engine->catalog, &input->schema);
    if (input->source != NULL) {
        input->source->class->close(input->source);
    }
    watermark_release(&input->watermark);
    reorder_release(&input->reorder);
    inlets_free(input);
    while (input->indexes != NULL) {
        input_drop_index(input, input->indexes->name);
    }
    table_store_release(&input->snapshots.rows);
    table_store_release(&input->table);
    row_queue_release(&input->backlog);
    router_release(&input->fanout.router);
    buffer_release(&input->source_position);
    definition_free(input->declaration);
    for (size_t i = 0; i < input->added_arena_count; i++) {
        arena_release(&input->added_arenas[i]);
    }
    arena_release(&input->arena);
    memory_free(input);
}

void input_retire(Input *input)
{
    catalog_remove_input(&input->engine->catalog, &input->schema);
    input->is_anonymous = true;
    *find_plain_link(input) = input;
    if (input->producer != NULL) {
        query_end(input->producer);
    }
}

static bool is_unused(const Input *input)
{
    return input->is_anonymous && input->readers == NULL && input->appender_count == 0;
}

void inputs_free_unused(weir *engine)
{
    bool has_unused = false;
    for (Input **link = &engine->plain_inputs; *link != NULL;) {
        if (is_unused(*link)) {
            has_unused = true;
            *link = (*link)->next_plain;
        } else {
            link = &(*link)->next_plain;
        }
    }
    for (Input **link = &engine->inputs; has_unused && *link != NULL;) {
        Input *input = *link;
        if (is_unused(input)) {
            *link = input->next;
            input_forget_source(input);
            input_free(input);
        } else {
            engine->last_input = input;
            link = &input->next;
        }
    }
}

void inputs_free_all(weir *engine)
{
    engine->plain_inputs = NULL;
    while (engine->inputs != NULL) {
        Input *input = engine->inputs;
        engine->inputs = input->next;
        input_free(input);
    }
}

Input *input_find_open(weir *engine, AstName name)
{
    Error *error = &engine->error;
    InputSchema *schema = catalog_find_input(&engine->catalog, name.text, false);
    const Definition *definition =
        catalog_find_definition(&engine->catalog, (Reference){name.text, false});
    if ((definition != NULL && definition->kind > AST_OBJECT_TABLE) ||
        strcmp(name.text, INCIDENTS_NAME) == 0) {
        error_at(error, name.place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "\"%s\" is %s %s, not a stream or a table that takes rows", name.text,
                 definition != NULL && definition->kind == AST_OBJECT_INDEX ? "an" : "a",
                 definition != NULL ? object_kind_name(definition->kind) : "built-in stream");
        error_hint(error, "name one of the inputs that it reads");
        return NULL;
    }
    if (schema == NULL) {
        report_unknown_name(&engine->catalog, name, error);
        return NULL;
    }
    if (input_of(schema)->is_closed) {
        error_at(error, name.place, SQLSTATE_WRONG_STATE,
                 "\"%s\" has ended, and takes nothing more", name.text);
        return NULL;
    }
    return input_of(schema);
}

/* Its peer would know nothing of such rows or times, and its own would no longer fit. */
Input *input_find(weir *engine, AstName name)
{
    Input *input = input_find_open(engine, name);
    if (input != NULL && input->description != NULL &&
        (input->schema.is_table || input->has_peer_time)) {
        error_at(&engine->error, name.place, SQLSTATE_WRONG_OBJECT_TYPE,
                 "\"%s\" follows its source, and takes nothing else", name.text);
        error_hint(&engine->error, "make the change where its rows come from");
        return NULL;
    }
    return input;
}

bool input_find_field(const Input *input, AstName name, const char *clause, size_t *field)
{
    const InputSchema *schema = &input->schema;
    *field = input_find_column(schema, name.text);
    if (*field != NO_COLUMN) {
        return true;
    }
    NameList columns = {0};
    for (size_t i = 0; i < schema->column_count; i++) {
        name_list_add(&columns, schema->columns[i].name);
    }
    Error *error = &input->engine->error;
    error_at(error, name.place, SQLSTATE_UNDEFINED_COLUMN,
             "%s names \"%s\", but \"%s\" has no such column", clause,
             excerpt_of(name.text, strlen(name.text)).text, schema->name);
    return error_hint(error, "its columns: %s", columns.text);
}

static bool is_hidden(const Input *input, size_t field)
{
    return field < input->schema.column_count && input->schema.columns[field].is_hidden;
}

bool input_want_field(Input *input, size_t field)
{
    if (input->is_open && input->positions[field] == NO_COLUMN && !is_hidden(input, field)) {
        Error *error = &input->engine->error;
        error_set(error, SQLSTATE_WRONG_STATE,
                  "\"%s\" is already being read without its column \"%s\"", input->schema.name,
                  field < input->schema.column_count ? input->schema.columns[field].name : "_seq");
        return error_hint(error, "start all the queries on a source before it is first polled");
    }
    input->is_wanted[field] = true;
    return true;
}

/*
 * A table, and a stream with a history or with no source to spare, keep every column. So does one
 * in a folder, where a later run may bring other queries, and a remote one that clients may query.
 */
static bool carries_field(const Input *input, size_t field)
{
    return !is_hidden(input, field) &&
           (input->carries_all || input->is_wanted[field] || input->schema.is_table ||
            input->source == NULL || input->history.rows > 0 ||
            (source_is_remote(input->source) &&
             (input->engine->has_clients || input->engine->folder != NULL)) ||
            (input->engine->folder != NULL && !input->is_anonymous));
}

bool input_needs_field(const Input *input, size_t field)
{
    for (size_t i = 0; i < input->time.watermark.group_type.count; i++) {
        if (input->time.group_fields[i] == field) {
            return true;
        }
    }
    return field == input->schema.time_column ||
           (input->reads_likely_time && field == input_find_likely_time(input)) ||
           (input->feeds_computed != NULL && input->feeds_computed[field]) ||
           input->schema.columns[field].is_not_null;
}

bool input_reads_field(const Input *input, size_t field)
{
    return input->positions[field] != NO_COLUMN || input_needs_field(input, field);
}

bool input_uses_field(const Input *input, size_t field)
{
    return input->is_wanted[field] || input_needs_field(input, field);
}

/* Whichever comes later, the reader or the first event, finds the reader's containers empty. */
static void fit_reader(Reader *reader)
{
    Input *input = reader->input;
    Memory *memory = reader->unstamped.memory;
    row_queue_init(&reader->unstamped, input->released_type, memory);
    netter_init(&reader->early, input->released_type, (SortOrder){0}, input->hasher,
                input->engine->settings.batch_rows, memory);
}

bool input_init_store(Input *input, TableStore *store, Memory *memory)
{
    const InputSchema *schema = &input->schema;
    size_t *key = arena_allocate(&input->engine->scratch, schema->key_count * sizeof *key);
    for (size_t i = 0; key != NULL && i < schema->key_count; i++) {
        key[i] = input->positions[schema->key[i]];
    }
    return key != NULL && table_store_init(store, input->released_type, key, schema->key_count,
                                           input->hasher, memory);
}

/*
 * A subscriber or a write is not logged as a statement is, so a replay would not choose as it did.
 */
static void fix_time(Input *input)
{
    if (input->time_is_open && input->is_stored && !folder_keeps_new_objects(input->engine)) {
        folder_require_checkpoint(input->engine);
    }
    input->time_is_open = false;
}

bool input_open(Input *input)
{
    if (input->is_open) {
        return true;
    }
    const InputSchema *schema = &input->schema;
    size_t field_count = input_field_count(input);
    Type *types = arena_allocate(&input->arena, (field_count + LOG_COLUMN_COUNT) * sizeof *types);
    input->positions = arena_allocate(&input->arena, field_count * sizeof *input->positions);
    if (types == NULL || input->positions == NULL) {
        return false;
    }
    size_t count = 0;
    for (size_t field = 0; field < field_count; field++) {
        input->positions[field] = carries_field(input, field) ? count : NO_COLUMN;
        types[count] = input_field_type(input, field);
        count += carries_field(input, field);
    }
    types[count + LOG_BY_KEY] = type_of(TYPE_BOOLEAN);
    types[count + LOG_LINE] = type_of(TYPE_BIGINT);
    types[count + LOG_RECORD] = type_of(TYPE_BYTEA);

    input->is_open = true;
    fix_time(input);
    input->released_type = (RowType){types, count};
    RowType held_type = {types, count + (schema->is_table ? LOG_COLUMN_COUNT : 0)};
    row_queue_init(&input->backlog, input->released_type, &input->backlog_memory);
    for (Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        fit_reader(reader);
    }
    size_t piece_rows = input->engine->settings.batch_rows * (schema->is_table ? 1 : STEP_BATCHES);
    return watermark_init(&input->watermark, input->time.watermark, &input->memory) &&
           reorder_init(&input->reorder, held_type, piece_rows, &input->memory) &&
           (!schema->is_table || input_init_store(input, &input->table, &input->memory));
}

bool input_open_whole(Input *input)
{
    if (input->is_open) {
        return true;
    }
    if (input->is_wanted == NULL) {
        input->is_wanted = arena_allocate_zeroed(&input->arena, input_field_count(input), 1);
    }
    input->carries_all = true;
    return input->is_wanted != NULL && input_open(input);
}

bool input_spread(const Input *input, const Batch *released, Batch *spread, Arena *arena)
{
    size_t field_count = input_field_count(input);
    Vector *fields = arena_allocate(arena, field_count * sizeof *fields);
    for (size_t field = 0; fields != NULL && field < field_count; field++) {
        size_t position = input->positions[field];
        fields[field] = position == NO_COLUMN ? (Vector){0} : released->columns[position];
    }
    *spread = (Batch){released->count, fields, field_count, released->times, released->weights};
    return fields != NULL;
}

/* Such an input is read as if the query were its own, so a later one starts where it would have. */
static void note_stand_ins(weir *engine, const Survey *survey)
{
    for (size_t i = 0; i < survey->input_count; i++) {
        const char *name = survey->inputs[i].stands_for;
        Input *declared =
            name != NULL ? input_of(catalog_find_input(&engine->catalog, name, false)) : NULL;
        if (declared != NULL) {
            declared->has_stand_in = true;
        }
    }
}

void input_attach(Input *input, Reader *reader)
{
    uint64_t kept = input_history_start(input);
    uint64_t unread = input->backlog.end - reader->unread_count;
    reader->position = reader->has_origin ? reader->origin : kept < unread ? kept : unread;
    reader->origin = reader->position;
    fit_reader(reader);
    fix_time(input);
    *(input->readers == NULL ? &input->readers : &input->last_reader->next) = reader;
    input->last_reader = reader;
    input->has_unsent_demand = true;
    if (input->description != NULL) {
        note_stand_ins(input->engine, &reader->query->plan->survey);
    }
    input->noted_first = TIME_NEVER;
    input->is_restamped |=
        input->schema.time_kind == TIME_SYSTEM &&
        (reader->query->clock != TIME_SYSTEM || reader->query->plan->planner.needs_loads ||
         reader->query->awaits_loads);
}

/* The reader keeps its link to the next, since a loop over them may be standing on it. */
void input_detach(Input *input, const Reader *reader)
{
    Reader *previous = NULL;
    for (Reader **link = &input->readers; *link != NULL; link = &(*link)->next) {
        if (*link == reader) {
            *link = reader->next;
            input->last_reader = reader->next == NULL ? previous : input->last_reader;
            input->has_unsent_demand = true;
            return;
        }
        previous = *link;
    }
}

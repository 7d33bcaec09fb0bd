/* The root of a checkpoint: first all the definitions, and then all the state. */
#include "engine/durable/image.h"

#include "engine/queries/view.h"
#include "engine/routines/routines.h"

static const PartName ROOT = {0, 0};

/* The inputs and the queries that are stored, oldest first. */
typedef struct Contents {
    Input **inputs;
    size_t input_count;
    Query **queries;
    size_t query_count;
} Contents;

static bool check_version(Image *image, Error *error)
{
    image->version = CONTENT_VERSION;
    transfer_integer(image->root, &image->version);
    if (image->version >= 1 && image->version <= CONTENT_VERSION) {
        return true;
    }
    error_set(error, SQLSTATE_NOT_SUPPORTED,
              "the folder's contents have version %lld, but this release reads up to version %d",
              (long long)image->version, CONTENT_VERSION);
    return error_hint(error, "open it with the release that wrote it, or a later one");
}

static void transfer_counters(Transfer *root, weir *engine)
{
    Sequencer *sequencer = &engine->sequencer;
    transfer_unsigned(root, &sequencer->event_count);
    transfer_integer(root, &sequencer->now_ns);
    transfer_frontier(root, &sequencer->system_clock);
    transfer_unsigned(root, &engine->last_id);
    transfer_flag(root, &engine->folder->ends_inputs);
    transfer_size(root, &engine->folder->memory_bytes);
}

static bool transfer_marks(Image *image)
{
    Folder *folder = image->engine->folder;
    size_t count = folder->marks.count;
    transfer_count(image->root, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t mark = image_is_loading(image) ? 0 : folder->marks.items[i];
        transfer_unsigned(image->root, &mark);
        if (image_is_loading(image) && !marks_add(&folder->marks, mark, &image->engine->memory)) {
            return false;
        }
    }
    return true;
}

void transfer_definition(Transfer *transfer, weir *engine, Definition *definition)
{
    References *references = &definition->references;
    definition->kind =
        (AstObjectKind)transfer_choice(transfer, (int)definition->kind, AST_OBJECT_RULE);
    transfer_text(transfer, &definition->name);
    transfer_sql(transfer, engine, &definition->script);
    transfer_size(transfer, &definition->offset);
    transfer_size(transfer, &definition->name_offset);
    transfer_array(transfer, &references->items, &references->count, sizeof(Reference));
    for (size_t i = 0; i < references->count; i++) {
        transfer_text(transfer, &references->items[i].name);
        transfer_flag(transfer, &references->items[i].is_function);
    }
    if (definition->offset > definition->script.length) {
        transfer_reject(transfer);
    }
}

/* One in C is loaded from its library again. */
static Definition *define_again(weir *engine, const Definition *stored, bool is_routine)
{
    Arena *arena = &engine->folder->recovery->arena;
    const AstStatement *statement = definition_parse(stored, arena, &engine->error);
    if (statement == NULL) {
        return NULL;
    }
    return is_routine ? routine_define(&(Execution){engine, statement, .arena = arena}, NULL)
                      : definition_create(&engine->catalog, stored->kind, stored->name, statement,
                                          stored->references);
}

/* An input makes its own, and what the application has registered is not stored. */
static bool is_stored(const Definition *definition)
{
    return definition->kind > AST_OBJECT_TABLE && definition->script.bytes != NULL;
}

/* What the system tables show of it. */
static void transfer_description(Transfer *root, Definition *definition)
{
    Arena *arena = root->arena;
    root->arena = &definition->arena;
    transfer_optional_text(root, &definition->stop_reason);
    transfer_columns(root, &definition->columns, &definition->column_count);
    root->arena = arena;
}

/* When loading, there is no definition yet. */
static bool transfer_one_definition(Image *image, Definition *definition)
{
    weir *engine = image->engine;
    Definition stored = definition != NULL ? *definition : (Definition){0};
    bool is_routine = stored.routine != NULL;
    transfer_definition(image->root, engine, &stored);
    transfer_flag(image->root, &is_routine);
    if (definition == NULL) {
        Definition *replaced;
        definition = transfer_check(image->root, &engine->error)
                         ? define_again(engine, &stored, is_routine)
                         : NULL;
        if (!catalog_put_definition(&engine->catalog, definition, &replaced)) {
            return false;
        }
        definition_free(replaced);
    }
    transfer_description(image->root, definition);
    return true;
}

static bool transfer_definitions(Image *image)
{
    const Catalog *catalog = &image->engine->catalog;
    size_t count = 0;
    for (size_t i = 0; i < catalog->definition_count; i++) {
        count += is_stored(catalog->definitions[i]);
    }
    transfer_count(image->root, &count);
    bool is_done = true;
    for (size_t i = 0; is_done && image_is_loading(image) && i < count; i++) {
        is_done = transfer_one_definition(image, NULL);
    }
    for (size_t i = 0; is_done && !image_is_loading(image) && i < catalog->definition_count; i++) {
        is_done = !is_stored(catalog->definitions[i]) ||
                  transfer_one_definition(image, catalog->definitions[i]);
    }
    return is_done;
}

/* What a subquery feeds is stored with the query that reads it. */
static bool is_listed(const Input *input)
{
    bool is_needed = !input->is_anonymous;
    for (const Reader *reader = input->readers; reader != NULL; reader = reader->next) {
        is_needed |= reader->query->is_stored;
    }
    return is_needed && input->is_stored && input->schema.feeder == NULL;
}

static bool list_contents(const weir *engine, Contents *contents, Arena *arena)
{
    bool is_done = true;
    for (Input *input = engine->inputs; is_done && input != NULL; input = input->next) {
        is_done =
            !is_listed(input) ||
            arena_append(arena, &contents->inputs, &contents->input_count, &input, sizeof(Input *));
    }
    for (Query *query = engine->queries; is_done && query != NULL; query = query->next) {
        is_done = query->has_ended || query->recipe == NULL ||
                  arena_append(arena, &contents->queries, &contents->query_count, &query,
                               sizeof(Query *));
    }
    return is_done;
}

/* Those of a view that has stopped are there, but hold no memory. */
static bool rebuild_indexes(weir *engine)
{
    Arena *arena = &engine->folder->recovery->arena;
    bool is_done = true;
    for (size_t i = 0; is_done && i < engine->catalog.definition_count; i++) {
        const Definition *definition = engine->catalog.definitions[i];
        if (definition->kind == AST_OBJECT_INDEX) {
            const AstStatement *statement = definition_parse(definition, arena, &engine->error);
            is_done =
                statement != NULL &&
                index_build(&(Execution){engine, statement, .arena = arena}, definition->name);
        }
    }
    for (Input *input = engine->inputs; is_done && input != NULL; input = input->next) {
        if (input->has_stopped) {
            view_stop(input);
        }
    }
    return is_done;
}

static bool transfer_contents(Image *image, Contents *contents)
{
    Transfer *root = image->root;
    bool is_done = true;
    transfer_array(root, &contents->inputs, &contents->input_count, sizeof(Input *));
    for (size_t i = 0; is_done && i < contents->input_count; i++) {
        is_done = image_input_definition(image, &contents->inputs[i]);
    }
    transfer_array(root, &contents->queries, &contents->query_count, sizeof(Query *));
    for (size_t i = 0; is_done && i < contents->query_count; i++) {
        is_done = image_query_definition(image, &contents->queries[i]);
    }
    StoredSharing sharing = {contents->queries, .query_count = contents->query_count};
    is_done = is_done && image_sharing_definition(image, &sharing);
    for (size_t i = 0; is_done && i < contents->input_count; i++) {
        is_done = image_input_state(image, contents->inputs[i]);
    }
    for (size_t i = 0; is_done && i < contents->query_count; i++) {
        is_done = image_query_state(image, contents->queries[i]);
    }
    return is_done && image_sharing_state(image, &sharing);
}

static bool transfer_root(weir *engine, Transfer *root, Contents *contents)
{
    Image image = {engine, .root = root};
    buffer_init(&image.page, &engine->memory);
    ArenaMark mark = arena_mark(&engine->scratch);
    bool is_done = check_version(&image, &engine->error);
    if (is_done) {
        transfer_counters(root, engine);
        is_done = transfer_marks(&image) && transfer_definitions(&image) &&
                  transfer_contents(&image, contents);
    }
    arena_rewind(&engine->scratch, mark);
    buffer_release(&image.page);
    return transfer_check(root, &engine->error) && is_done;
}

bool image_save(weir *engine)
{
    Buffer bytes;
    Arena arena;
    buffer_init(&bytes, &engine->memory);
    arena_init(&arena, &engine->memory);
    Transfer root = transfer_to(&bytes);
    Contents contents = {0};
    bool is_done =
        list_contents(engine, &contents, &arena) && transfer_root(engine, &root, &contents) &&
        checkpoint_put(engine->folder->store, ROOT, bytes.bytes, bytes.length, &engine->error);
    arena_release(&arena);
    buffer_release(&bytes);
    return is_done;
}

bool image_load(weir *engine)
{
    Recovery *recovery = engine->folder->recovery;
    Buffer bytes;
    buffer_init(&bytes, &engine->memory);
    bool is_done = checkpoint_read(engine->folder->store, ROOT, &bytes, &engine->error);
    if (is_done && bytes.length > 0) {
        Transfer root = transfer_from(bytes.bytes, bytes.length, &recovery->arena);
        is_done = transfer_root(engine, &root, &(Contents){0}) && rebuild_indexes(engine);
    }
    buffer_release(&bytes);
    recovery->inference_count = 0;
    recovery->inferences = NULL;
    arena_clear(&recovery->arena);
    return is_done;
}

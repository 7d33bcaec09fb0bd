/* An input in a checkpoint. */
#include "engine/durable/image.h"

#include <string.h>

#include "engine/outputs/outlet.h"

/* The numbers are part of the format. */
typedef enum InputOrigin {
    ORIGIN_DECLARED,
    ORIGIN_IMPLICIT, /* a file or `stdin` that a query names */
    ORIGIN_VIEW,
    ORIGIN_INCIDENTS,
} InputOrigin;

static void transfer_positions(Transfer *transfer, size_t **positions, size_t *count, size_t limit)
{
    transfer_array(transfer, positions, count, sizeof(size_t));
    for (size_t i = 0; i < *count; i++) {
        transfer_size(transfer, &(*positions)[i]);
        if ((*positions)[i] >= limit) {
            (*positions)[i] = transfer_reject(transfer);
        }
    }
}

static const int64_t EPOCH_UNITS_NS[EPOCH_CODE_COUNT] = {0, 1, 1000, 1000000, 1000000000};

int epoch_code_of(int64_t unit_ns)
{
    int code = EPOCH_CODE_COUNT - 1;
    while (EPOCH_UNITS_NS[code] > unit_ns) {
        code--;
    }
    return code;
}

int64_t epoch_unit_ns_of_code(int code)
{
    return EPOCH_UNITS_NS[code];
}

/* One number, of which versions 1 and 2 have only the lowest bit. */
static void transfer_traits(Transfer *transfer, Column *column)
{
    int traits =
        column->is_hidden | column->is_from_source << 1 | epoch_code_of(column->epoch_unit_ns) << 2;
    traits = transfer_choice(transfer, traits, (EPOCH_CODE_COUNT << 2) - 1);
    if (transfer_is_reading(transfer)) {
        column->is_hidden = (traits & 1) != 0;
        column->is_from_source = (traits & 2) != 0;
        column->epoch_unit_ns = epoch_unit_ns_of_code(traits >> 2);
    }
}

void transfer_columns(Transfer *transfer, Column **columns, size_t *count)
{
    transfer_array(transfer, columns, count, sizeof(Column));
    for (size_t i = 0; i < *count; i++) {
        Column *column = &(*columns)[i];
        transfer_text(transfer, &column->name);
        transfer_type(transfer, &column->type);
        transfer_flag(transfer, &column->is_not_null);
        transfer_traits(transfer, column);
    }
}

static void transfer_time(Transfer *transfer, InputSchema *schema)
{
    bool is_reading = transfer_is_reading(transfer);
    WatermarkRules order = is_reading ? (WatermarkRules){0} : *schema->order;
    schema->time_kind =
        (TimeKind)transfer_choice(transfer, (int)schema->time_kind, TIME_TIMESTAMPTZ);
    transfer_size(transfer, &schema->time_column);
    transfer_flag(transfer, &schema->has_loose_time);
    transfer_integer(transfer, &schema->time_unit_ns);
    transfer_integer(transfer, &order.lateness);
    transfer_integer(transfer, &order.slack);
    transfer_array(transfer, &order.group_type.types, &order.group_type.count, sizeof(Type));
    for (size_t i = 0; i < order.group_type.count; i++) {
        transfer_type(transfer, (Type *)&order.group_type.types[i]);
    }
    schema->order = is_reading ? arena_copy(transfer->arena, &order, sizeof order) : schema->order;
    if (schema->order == NULL) {
        transfer_run_out_of_memory(transfer);
    }
}

static void transfer_events(Transfer *transfer, InputSchema *schema)
{
    size_t count = schema->events != NULL;
    IntervalEvents *events = (IntervalEvents *)schema->events;
    transfer_array(transfer, &events, &count, sizeof *events);
    schema->events = count > 0 ? events : NULL;
    if (count > 0 && events != NULL) {
        transfer_positions(transfer, &events->per, &events->per_count, schema->column_count);
        transfer_size(transfer, &events->until);
    }
}

static void transfer_lineage(Transfer *transfer, InputSchema *schema)
{
    SortOrder *order = &schema->shown_order;
    transfer_flag(transfer, &schema->is_derived);
    transfer_flag(transfer, &schema->counts_in_arrival_order);
    transfer_array(transfer, &order->keys, &order->count, sizeof(SortKey));
    for (size_t i = 0; i < order->count; i++) {
        SortKey *key = (SortKey *)&order->keys[i];
        transfer_size(transfer, &key->column);
        transfer_flag(transfer, &key->is_descending);
        transfer_flag(transfer, &key->nulls_first);
    }
    transfer_array(transfer, &schema->periods, &schema->period_count, sizeof(int64_t));
    for (size_t i = 0; i < schema->period_count; i++) {
        transfer_integer(transfer, (int64_t *)&schema->periods[i]);
    }
}

void transfer_schema(Transfer *transfer, InputSchema *schema)
{
    transfer_text(transfer, &schema->name);
    transfer_flag(transfer, &schema->is_table);
    transfer_flag(transfer, &schema->is_file);
    transfer_flag(transfer, &schema->is_inferred);
    transfer_size(transfer, &schema->estimated_rows);
    transfer_columns(transfer, &schema->columns, &schema->column_count);
    transfer_positions(transfer, &schema->key, &schema->key_count, schema->column_count);
    transfer_time(transfer, schema);
    transfer_events(transfer, schema);
    transfer_lineage(transfer, schema);
}

static InputOrigin origin_of(const Input *input)
{
    if (input->id == INCIDENTS_ID) {
        return ORIGIN_INCIDENTS;
    }
    if (input_is_view(input)) {
        return ORIGIN_VIEW;
    }
    return input->declaration != NULL ? ORIGIN_DECLARED : ORIGIN_IMPLICIT;
}

static Input *remake_view(Image *image)
{
    Input *view = input_create(image->engine, "");
    if (view == NULL) {
        return NULL;
    }
    Arena *arena = image->root->arena;
    image->root->arena = &view->arena;
    transfer_schema(image->root, &view->schema);
    image->root->arena = arena;
    bool is_made = transfer_check(image->root, &image->engine->error) && input_open_whole(view) &&
                   catalog_add_input(&image->engine->catalog, &view->schema);
    return is_made ? view : NULL;
}

/* What it takes to make a stream or a table again, without looking at its source. */
typedef struct Making {
    InputSchema schema;
    Definition declaration;
    Inference inference;
    const PathRules *paths;
    bool has_stdin_files;
} Making;

static void transfer_making(Image *image, InputOrigin origin, Making *making)
{
    transfer_schema(image->root, &making->schema);
    transfer_inference(image->root, &making->inference);
    transfer_flag(image->root, &making->has_stdin_files);
    if (origin == ORIGIN_DECLARED) {
        transfer_definition(image->root, image->engine, &making->declaration);
    } else {
        transfer_paths(image->root, image->engine, &making->paths);
    }
}

static Input *create_again(weir *engine, InputOrigin origin, const Making *making)
{
    if (origin == ORIGIN_IMPLICIT) {
        Script script = {"", "", .paths = making->paths};
        SurveyedInput named = {.name = {making->schema.name, {.script = &script}},
                               .is_file = making->schema.is_file};
        return input_create_implicit(engine, &named, &(Survey){0}, true);
    }
    const AstStatement *statement =
        definition_parse(&making->declaration, &engine->folder->recovery->arena, &engine->error);
    return statement != NULL && input_create_declared(engine, statement)
               ? input_of(catalog_find_input(&engine->catalog, statement->name.text, false))
               : NULL;
}

/* An inferred input's time was settled by its first query, and by the settings then. */
static Input *remake_base(Image *image, InputOrigin origin)
{
    weir *engine = image->engine;
    Recovery *recovery = engine->folder->recovery;
    Making making = {0};
    transfer_making(image, origin, &making);
    if (!transfer_check(image->root, &engine->error)) {
        return NULL;
    }
    recovery->inferences = &making.inference;
    recovery->inference_count = 1;
    Circumstances present =
        impose_circumstances(engine, (Circumstances){.has_stdin_files = making.has_stdin_files});
    Input *input = create_again(engine, origin, &making);
    impose_circumstances(engine, present);
    recovery->inference_count = 0;
    if (input == NULL) {
        return NULL;
    }
    if (origin == ORIGIN_IMPLICIT) {
        error_clear(input->source_mention); /* the query that named it is yet to come */
    }
    input->schema.time_kind = making.schema.time_kind;
    input->schema.time_column = making.schema.time_column;
    input->schema.time_unit_ns = making.schema.time_unit_ns;
    input->schema.has_loose_time = making.schema.has_loose_time;
    input->time.watermark.lateness = making.schema.order->lateness;
    return input_group_by_partition(input) ? input : NULL;
}

static void describe(Image *image, InputOrigin origin, Input *input)
{
    if (origin == ORIGIN_VIEW) {
        transfer_schema(image->root, &input->schema);
    } else if (origin != ORIGIN_INCIDENTS) {
        size_t inferred_count = input->inferred != NULL ? input->schema.column_count : 0;
        Inference inferred = {(InferredField *)input->inferred, .count = inferred_count};
        Inference described = {input->description, .count = input->description_count};
        Making making = {
            input->schema,
            input->declaration != NULL ? *input->declaration : (Definition){0},
            input->description != NULL ? described : inferred,
            input->paths,
            input->reads_stdin_files,
        };
        transfer_making(image, origin, &making);
    }
}

static Input *remake(Image *image, InputOrigin origin)
{
    if (origin == ORIGIN_INCIDENTS) {
        return incident_stream(image->engine);
    }
    return origin == ORIGIN_VIEW ? remake_view(image) : remake_base(image, origin);
}

bool image_input_definition(Image *image, Input **slot)
{
    Transfer *root = image->root;
    int stated = image_is_loading(image) ? 0 : (int)origin_of(*slot);
    InputOrigin origin = (InputOrigin)transfer_choice(root, stated, ORIGIN_INCIDENTS);
    if (image_is_loading(image)) {
        *slot = remake(image, origin);
    } else {
        describe(image, origin, *slot);
    }
    Input *input = *slot;
    if (input == NULL) {
        return false;
    }
    transfer_unsigned(root, &input->id);
    transfer_flag(root, &input->is_anonymous);
    transfer_flag(root, &input->is_rule);
    transfer_flag(root, &input->time_is_open);
    transfer_size(root, &input->history.rows);
    transfer_integer(root, &input->history.ticks);
    if (input->is_anonymous) {
        catalog_remove_input(&image->engine->catalog, &input->schema);
    }
    return true;
}

static void transfer_progress(Transfer *root, Input *input)
{
    transfer_frontier(root, &input->frontier);
    transfer_integer(root, &input->last_instant);
    transfer_integer(root, &input->row_count);
    transfer_unsigned(root, &input->first_event);
    transfer_unsigned(root, &input->last_event);
    transfer_integer(root, &input->heard_ns);
    transfer_integer(root, &input->idle_check_ns);
    transfer_flag(root, &input->tracks_wall_clock);
    transfer_flag(root, &input->is_loaded);
    transfer_flag(root, &input->stays_open);
    transfer_flag(root, &input->is_closed);
    transfer_flag(root, &input->has_ended);
    transfer_flag(root, &input->has_stopped);
    transfer_flag(root, &input->has_news);
    transfer_flag(root, &input->has_had_rules);
    transfer_flag(root, &input->has_own_rows);
    transfer_frontier(root, &input->rules_frontier);
    transfer_integer(root, &input->counters.late_rows);
    transfer_integer(root, &input->counters.malformed_rows);
    transfer_buffer(root, &input->source_position);

    Arena *arena = root->arena;
    root->arena = &input->arena;
    transfer_optional_text(root, &input->finished_name);
    root->arena = arena;
}

static bool transfer_snapshots(Image *image, Input *input)
{
    Snapshots *snapshots = &input->snapshots;
    transfer_integer(image->root, &snapshots->time);
    return snapshots->time == TIME_NEVER ||
           ((!image_is_loading(image) ||
             input_init_store(input, &snapshots->rows, &input->memory)) &&
            image_table(image, &snapshots->rows, input->released_type, NULL, 0));
}

/* The inlet of a rule that is gone may still hold rows. */
static Inlet *find_inlet(Input *input, uint64_t query_id, size_t occasion, const char *rule)
{
    const Query *query = find_query_by_id(input->engine, query_id);
    if (query != NULL && query->outlet != NULL) {
        return query->outlet->actions[occasion].inlet;
    }
    Inlet *inlet = inlet_open(input, false, rule, (Position){""});
    if (inlet != NULL) {
        inlet_close(inlet);
    }
    return inlet;
}

static void move_to_end(Input *input, Inlet *inlet)
{
    Inlet **link = &input->inlets;
    while (*link != NULL) {
        if (*link == inlet) {
            *link = inlet->next;
        } else {
            link = &(*link)->next;
        }
    }
    *link = inlet;
    inlet->next = NULL;
}

static bool transfer_inlet(Image *image, Input *input, Inlet *inlet)
{
    const Query *query = inlet != NULL ? inlet->query : NULL;
    uint64_t query_id = query != NULL ? query->id : 0;
    bool is_on_clearing = query != NULL && query->outlet->actions[ON_CLEARING].inlet == inlet;
    const char *rule = inlet != NULL ? inlet->rule : NULL;
    transfer_unsigned(image->root, &query_id);
    transfer_flag(image->root, &is_on_clearing);
    transfer_text(image->root, &rule);
    if (image_is_loading(image)) {
        inlet = find_inlet(input, query_id, is_on_clearing, rule);
        if (inlet == NULL || inlet->input != input) {
            return false;
        }
        move_to_end(input, inlet);
    }
    if (inlet == NULL) {
        return false;
    }
    transfer_flag(image->root, &inlet->keeps_time);
    return image_queue(image, &inlet->rows, input, NULL);
}

static bool transfer_inlets(Image *image, Input *input)
{
    size_t count = 0;
    for (const Inlet *inlet = input->inlets; inlet != NULL; inlet = inlet->next) {
        count++;
    }
    transfer_count(image->root, &count);
    Inlet *next = image_is_loading(image) ? NULL : input->inlets;
    bool is_done = true;
    for (size_t i = 0; is_done && i < count; i++) {
        is_done = transfer_inlet(image, input, next);
        next = next != NULL ? next->next : NULL;
    }
    return is_done;
}

bool image_input_state(Image *image, Input *input)
{
    Arena *scratch = &image->engine->scratch;
    bool is_open = input->is_open;
    bool is_held = input->watermark.is_held;
    transfer_progress(image->root, input);
    if (image->version >= FIRST_VERSION_WITH_CONNECTORS) {
        transfer_integer(image->root, &input->birth);
        transfer_integer(image->root, &input->newest_gone);
        transfer_flag(image->root, &is_held);
    } else {
        input->newest_gone = input->last_instant;
    }
    transfer_flag(image->root, &is_open);
    if (!is_open) {
        return true;
    }
    image_begin_owner(image, input->id);
    if (!input_open(input) || !reorder_sort(&input->reorder, scratch)) {
        return false;
    }
    input->watermark.is_held = is_held;
    transfer_integer(image->root, &input->reorder.highest);
    return image_queue(image, &input->backlog, input, &input->saved_backlog) &&
           image_table(image, &input->table, input->released_type, &input->saved_table,
                       input->table_version) &&
           image_queue(image, &input->reorder.in_order, input, NULL) &&
           watermark_transfer(&input->watermark, image->root, input->hasher, scratch) &&
           transfer_snapshots(image, input) && transfer_inlets(image, input);
}

/*
 * A recipe is all that a query's plan was made from: its text, the views and functions that it
 * names, what was known of its inputs, and the planner's rules. Much of that changes while the
 * query runs on, and its operators' state fits only the plan that it had then.
 */
#include "engine/durable/image.h"

#include <string.h>

#include "base/hash.h"
#include "engine/outputs/outlet.h"
#include "engine/placement/placement.h"
#include "sql/parser.h"

typedef struct Ingredient {
    uint64_t input_id;
    InputSchema schema;
} Ingredient;

typedef struct Recipe {
    Script script;
    size_t offset;
    Delivery delivery;
    bool acts_for_rule;
    uint64_t view_id; /* 0 if it feeds none */
    int64_t wall_clock_ns;
    RuleSet disabled_rules;
    Ingredient *inputs;
    size_t input_count;
    Definition *definitions;
    size_t definition_count;
    weir_result_kind result_kind;
    bool shows_time;
    bool is_live;
    uint64_t fingerprint;

    bool is_for_host; /* not stored. Inputs that its trunk does not read may be gone by now */
} Recipe;

static void transfer_recipe(Transfer *transfer, weir *engine, Recipe *recipe)
{
    transfer_sql(transfer, engine, &recipe->script);
    transfer_size(transfer, &recipe->offset);
    recipe->delivery = (Delivery)transfer_choice(transfer, (int)recipe->delivery, DELIVER_VIEW);
    transfer_flag(transfer, &recipe->acts_for_rule);
    transfer_unsigned(transfer, &recipe->view_id);
    transfer_integer(transfer, &recipe->wall_clock_ns);
    transfer_rules(transfer, &recipe->disabled_rules);
    transfer_array(transfer, &recipe->inputs, &recipe->input_count, sizeof(Ingredient));
    for (size_t i = 0; i < recipe->input_count; i++) {
        transfer_unsigned(transfer, &recipe->inputs[i].input_id);
        transfer_schema(transfer, &recipe->inputs[i].schema);
    }
    transfer_array(transfer, &recipe->definitions, &recipe->definition_count, sizeof(Definition));
    for (size_t i = 0; i < recipe->definition_count; i++) {
        transfer_definition(transfer, engine, &recipe->definitions[i]);
    }
    recipe->result_kind =
        (weir_result_kind)transfer_choice(transfer, (int)recipe->result_kind, WEIR_RESULT_COUNT);
    transfer_flag(transfer, &recipe->shows_time);
    transfer_flag(transfer, &recipe->is_live);
    transfer_unsigned(transfer, &recipe->fingerprint);
    if (recipe->offset > recipe->script.length) {
        transfer_reject(transfer);
    }
}

/* Of how the operators are joined up, and of what passes between them. */
static uint64_t fingerprint_of(const Blueprint *blueprint)
{
    uint64_t hash = blueprint->count;
    for (size_t i = 0; i < blueprint->count; i++) {
        const Node *node = &blueprint->nodes[i];
        hash = hash_word(hash_word(hash, node->input), node->consumer);
        hash = hash_word(hash_word(hash, node->consumer_port), node->class->save != NULL);
        for (size_t j = 0; j < node->output.count; j++) {
            hash = hash_word(hash, node->output.types[j].kind);
        }
    }
    return hash;
}

/* An input that a subscriber had made is not in the log. */
static bool list_inputs(const Query *query, Recipe *recipe, Arena *arena)
{
    const Survey *survey = &query->plan->survey;
    for (size_t i = 0; i < survey->input_count; i++) {
        Input *input = input_of(survey->inputs[i].input);
        Ingredient ingredient = {input->id, input->schema};
        if (!input->is_stored) {
            input->is_stored = true;
            folder_require_checkpoint(query->engine);
        }
        if (!arena_append(arena, &recipe->inputs, &recipe->input_count, &ingredient,
                          sizeof ingredient)) {
            return false;
        }
    }
    return true;
}

static bool list_definitions(const Query *query, Recipe *recipe, Arena *arena)
{
    References used = query->plan->survey.all_references;
    for (size_t i = 0; i < used.count; i++) {
        const Definition *definition =
            catalog_find_definition(&query->engine->catalog, used.items[i]);
        bool is_inlined = definition != NULL && definition->routine == NULL &&
                          (definition->kind == AST_OBJECT_VIEW || used.items[i].is_function);
        if (is_inlined && !arena_append(arena, &recipe->definitions, &recipe->definition_count,
                                        definition, sizeof *definition)) {
            return false;
        }
    }
    return true;
}

bool recipe_write(Query *query, Place place, Delivery delivery)
{
    weir *engine = query->engine;
    if (!query->is_stored) {
        return true;
    }
    const QueryPlan *plan = query->plan;
    Recipe recipe = {
        .delivery = delivery,
        .acts_for_rule = query->outlet != NULL && query->outlet->kind == AST_OBJECT_RULE,
        .view_id = query->target != NULL ? query->target->id : 0,
        .wall_clock_ns = plan->binder.wall_clock_ns,
        .disabled_rules = plan->planner.disabled_rules,
        .result_kind = query->result->kind,
        .shows_time = query->result->prefix_count > 0,
        .is_live = query->result->is_live,
        .fingerprint = fingerprint_of(&plan->blueprint),
    };
    AstStatement *statement;
    size_t offset = place.offset;
    if (!sql_parse_statement(place.script, &offset, &engine->scratch, &statement, &engine->error) ||
        !list_inputs(query, &recipe, &engine->scratch) ||
        !list_definitions(query, &recipe, &engine->scratch)) {
        return false;
    }
    recipe.script = statement_text(statement, &recipe.offset);
    Buffer bytes;
    buffer_init(&bytes, &engine->memory);
    Transfer transfer = transfer_to(&bytes);
    transfer_recipe(&transfer, engine, &recipe);
    query->recipe =
        bytes.failed ? NULL : arena_copy(plan->planner.arena, bytes.bytes, bytes.length);
    query->recipe_length = bytes.length;
    buffer_release(&bytes);
    return query->recipe != NULL;
}

/* The inputs themselves stand in the catalog, with their old schemas for as long as it is used. */
static void swap_schemas(const weir *engine, Recipe *recipe)
{
    for (size_t i = 0; i < recipe->input_count; i++) {
        Input *input = find_input_by_id(engine, recipe->inputs[i].input_id);
        if (input == NULL) {
            continue;
        }
        InputSchema schema = input->schema;
        input->schema = recipe->inputs[i].schema;
        recipe->inputs[i].schema = schema;
    }
}

static bool gather_catalog(const weir *engine, Recipe *recipe, Catalog *catalog, Arena *arena)
{
    bool is_done = true;
    for (size_t i = 0; is_done && i < recipe->input_count; i++) {
        Input *input = find_input_by_id(engine, recipe->inputs[i].input_id);
        InputSchema *schema = input != NULL ? &input->schema : &recipe->inputs[i].schema;
        is_done = (input != NULL || recipe->is_for_host) &&
                  arena_append(arena, &catalog->inputs, &catalog->input_count, &schema,
                               sizeof(InputSchema *));
    }
    size_t own_count = recipe->definition_count;
    for (size_t i = 0; is_done && i < own_count + engine->catalog.definition_count; i++) {
        Definition *definition =
            i < own_count ? &recipe->definitions[i] : engine->catalog.definitions[i - own_count];
        is_done = (i >= own_count && definition->routine == NULL) ||
                  arena_append(arena, &catalog->definitions, &catalog->definition_count,
                               &definition, sizeof(Definition *));
    }
    return is_done;
}

static QueryPlan *plan_again(weir *engine, const Recipe *recipe, const Catalog *catalog,
                             const AstStatement *statement, Arena *arena)
{
    if (recipe->acts_for_rule) {
        return rule_plan_acting(engine, statement, catalog->inputs[0], recipe->disabled_rules,
                                arena);
    }
    Survey survey;
    statement = placement_split_again(catalog, statement, arena);
    QueryPlan *plan = statement != NULL ? arena_allocate(arena, sizeof *plan) : NULL;
    PlanRequest request = {catalog, statement, &survey, .disabled_rules = recipe->disabled_rules,
                           .wall_clock_ns = recipe->wall_clock_ns};
    bool is_done = plan != NULL &&
                   survey_inputs(catalog, statement, arena, &survey, &engine->error) &&
                   plan_bind(plan, &request, arena, &engine->error) &&
                   create_fed_inputs(engine, &plan->planner) && plan_finish(plan, recipe->delivery);
    return is_done ? plan : NULL;
}

static bool check_plan(weir *engine, const Recipe *recipe, const QueryPlan *plan, Place place)
{
    if (plan == NULL) {
        error_locate(&engine->error, place);
        return error_detail(&engine->error,
                            "the folder has this query; a routine that it needs must be "
                            "registered before the folder is opened");
    }
    if (fingerprint_of(&plan->blueprint) != recipe->fingerprint) {
        error_at(&engine->error, place, SQLSTATE_DATA_CORRUPTED,
                 "the stored state of this query is of another plan");
        return error_hint(&engine->error, "give it the routines in C that it was created with");
    }
    return true;
}

/* Its readers are not attached. They say how each input that is still there was planned for. */
static Query *make_host(weir *engine, const Recipe *recipe, QueryPlan *plan, Place place)
{
    Arena *arena = plan->planner.arena;
    Reader *readers = arena_allocate(arena, recipe->input_count * sizeof *readers);
    Query *host = readers != NULL && plan_make_forms(plan, engine->hash_seed)
                      ? memory_allocate_zeroed(&engine->memory, 1, sizeof *host)
                      : NULL;
    if (host == NULL) {
        return NULL;
    }
    query_init(host, engine, plan);
    query_make_environment(host);
    host->has_ended = true;
    host->position = position_of_place(place);
    host->readers = readers;
    for (size_t i = 0; i < recipe->input_count; i++) {
        Input *input = find_input_by_id(engine, recipe->inputs[i].input_id);
        if (input != NULL) {
            readers[host->input_count++] =
                (Reader){.input = input, .column_count = input->schema.column_count};
        }
    }
    host->arena = *arena;
    arena_init(arena, &engine->memory);
    return host;
}

static Query *follow(weir *engine, Recipe *recipe, uint64_t id, Arena *arena)
{
    Catalog *catalog = arena_allocate_zeroed(arena, 1, sizeof *catalog);
    const Script *script = arena_copy(arena, &recipe->script, sizeof *script);
    size_t offset = recipe->offset;
    AstStatement *statement = NULL;
    if (catalog == NULL || script == NULL || !gather_catalog(engine, recipe, catalog, arena) ||
        !sql_parse_statement(script, &offset, arena, &statement, &engine->error) ||
        statement == NULL) {
        return NULL;
    }
    swap_schemas(engine, recipe);
    QueryPlan *plan = plan_again(engine, recipe, catalog, statement, arena);
    Query *query = NULL;
    bool is_planned = check_plan(engine, recipe, plan, statement->place);
    if (is_planned && recipe->is_for_host) {
        query = make_host(engine, recipe, plan, statement->place);
    } else if (is_planned) {
        ResultShape shape = {recipe->result_kind,
                             plan->bound.names,
                             .named_count = plan->bound.visible_count,
                             .shows_time = recipe->shows_time,
                             .clock = plan->planner.clock,
                             .is_continuous = true,
                             .is_live = recipe->is_live};
        query = query_remake(engine, plan, statement->place, shape,
                             find_input_by_id(engine, recipe->view_id));
    }
    swap_schemas(engine, recipe);
    if (query != NULL) {
        query->id = id;
    }
    return query;
}

static Query *read_and_follow(weir *engine, const char *bytes, size_t length, uint64_t id,
                              bool is_for_host)
{
    Arena arena;
    arena_init(&arena, &engine->memory);
    const char *copy = arena_copy(&arena, bytes, length);
    Recipe recipe = {.is_for_host = is_for_host};
    Transfer transfer = transfer_from(bytes, length, &arena);
    transfer_recipe(&transfer, engine, &recipe);
    Query *query = copy != NULL && transfer_check(&transfer, &engine->error)
                       ? follow(engine, &recipe, id, &arena)
                       : NULL;
    if (query != NULL) {
        query->recipe = copy;
        query->recipe_length = length;
    }
    arena_release(&arena);
    return query;
}

Query *recipe_follow(weir *engine, const char *bytes, size_t length, uint64_t id)
{
    return read_and_follow(engine, bytes, length, id, false);
}

Query *recipe_follow_for_host(weir *engine, const char *bytes, size_t length)
{
    return read_and_follow(engine, bytes, length, 0, true);
}

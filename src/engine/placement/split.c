/*
 * A query with an aggregate that reads just one input of another node is sent there as it was
 * written, and an input with its result takes its place. The largest such queries are taken.
 *
 * The tree may be a prepared statement's, so what changes is copied.
 */
#include "engine/placement/placement.h"

#include <ctype.h>
#include <stdio.h>

#include "base/hash.h"
#include "engine/sessions/variables.h"
#include "plan/aggregate_call.h"
#include "sql/lexer.h"
#include "sql/walk.h"

static const char SCHEME[] = "weir://";

typedef struct Splitter {
    weir *engine; /* NULL if all has been decided before */
    const Catalog *catalog;
    const AstStatement *statement;
    Arena *arena;
    bool has_failed;
} Splitter;

/* ---- Which queries can go ------------------------------------------------------------------- */

typedef struct Study {
    const Catalog *catalog;
    const AstFrom *leaf;
    bool has_aggregate;
} Study;

/* A provider computes a query again when it resumes, so it must give the same. */
static bool can_be_sent(void *context, const AstExpr *expr)
{
    static const char *const VOLATILE[] = {"random", "gen_random_uuid", "clock_timestamp",
                                           "pg_sleep"};
    Study *study = context;
    if (expr->kind == AST_COLUMN) {
        return strcmp(expr->text, "_seq") != 0;
    }
    if (expr->kind != AST_CALL) {
        return expr->query == NULL && expr->kind != AST_PARAMETER;
    }
    for (size_t i = 0; i < sizeof VOLATILE / sizeof *VOLATILE; i++) {
        if (strcmp(expr->text, VOLATILE[i]) == 0) {
            return false;
        }
    }
    study->has_aggregate |= expr->over == NULL && is_aggregate_name(expr->text);
    return resolve_function(study->catalog, expr) == NULL;
}

static bool study_query(Study *study, const AstQuery *query);

static bool study_from(Study *study, const AstFrom *from)
{
    if (from == NULL || from->modes != NULL || from->sample != NULL || from->is_lateral) {
        return false;
    }
    switch (from->kind) {
    case AST_FROM_NAME:
    case AST_FROM_FILE:
        study->leaf = from;
        return !from->has_schema;
    case AST_FROM_QUERY:
    case AST_FROM_STEPS:
        return study_query(study, from->query);
    case AST_FROM_HOP:
    case AST_FROM_SESSION:
        return study_from(study, from->left);
    default:
        return false;
    }
}

static bool study_query(Study *study, const AstQuery *query)
{
    if (query->with_count > 0 || query->right != NULL || query->kind == AST_LOOP ||
        query->kind == AST_VALUES || !ast_walk_query(query, (AstVisitor){can_be_sent, study})) {
        return false;
    }
    study->has_aggregate |= query->kind == AST_SELECT && query->select.group_by.count > 0;
    return query->kind == AST_SELECT ? study_from(study, query->select.from)
                                     : study_query(study, query->left);
}

static bool names_output(const AstQuery *query, const AstExpr *key)
{
    bool does = key->kind == AST_NUMBER;
    for (size_t i = 0; key->kind == AST_COLUMN && key->qualifier == NULL &&
                       query->kind == AST_SELECT && i < query->select.item_count;
         i++) {
        const AstSelectItem *item = &query->select.items[i];
        const char *name = item->alias.text != NULL         ? item->alias.text
                           : item->expr->kind == AST_COLUMN ? item->expr->text
                                                            : "";
        does |= strcmp(name, key->text) == 0;
    }
    return does;
}

/* The order in which a result is shown stays here, so it must go by the result's columns. */
static bool keeps_its_order(const AstQuery *query)
{
    bool keeps = query->order_count > 0 || query->kind != AST_SELECT || !query->step.keeps_order;
    for (size_t i = 0; i < query->order_count; i++) {
        keeps &= names_output(query, query->order[i].expr);
    }
    return keeps && (query->kind != AST_REFRESH || query->left->order_count == 0);
}

/* ---- The input's name ----------------------------------------------------------------------- */

static void append_encoded(Buffer *name, const char *text)
{
    for (; *text != '\0'; text++) {
        bool is_plain = isalnum((unsigned char)*text) || strchr("${}_-./", *text) != NULL;
        buffer_format(name, is_plain ? "%c" : "%%%02X", (unsigned char)*text);
    }
}

static bool is_replacement(const Splitter *splitter)
{
    const AstStatement *statement = splitter->statement;
    bool keeps_state =
        statement->kind == AST_CREATE_MATERIALIZED_VIEW || statement->kind == AST_CREATE_RULE;
    return keeps_state && !statement->resets &&
           catalog_find_input(splitter->catalog, statement->name.text, false) != NULL;
}

/* A declaration that says nothing of the rows is just another name for its source. */
static bool append_declared_location(Splitter *splitter, const char *name, Buffer *location)
{
    const Input *input = input_of(catalog_find_input(splitter->catalog, name, false));
    if (input == NULL || input->declaration == NULL || input->description == NULL ||
        !input->schema.is_inferred || input->schema.is_table || input->history.rows > 0 ||
        input->has_had_rules) {
        return false;
    }
    const AstStatement *statement =
        definition_parse(input->declaration, splitter->arena, &splitter->engine->error);
    splitter->has_failed |= statement == NULL;
    const AstCreateInput *definition = statement != NULL ? &statement->input : NULL;
    if (definition == NULL || definition->time.column.text != NULL || definition->events != NULL) {
        return false;
    }
    buffer_append_text(location, definition->source.text);
    for (size_t i = 0; i < definition->option_count; i++) {
        bool has_query = i > 0 || strchr(definition->source.text, '?') != NULL;
        buffer_append_byte(location, has_query ? '&' : '?');
        append_encoded(location, definition->options[i].name.text);
        buffer_append_byte(location, '=');
        append_encoded(location, definition->options[i].value.text);
    }

    /* A query that comes later sees a stream from then on. */
    if ((input->source_is_started || input->last_instant != TIME_BEFORE_ALL) &&
        !is_replacement(splitter)) {
        bool has_query =
            definition->option_count > 0 || strchr(definition->source.text, '?') != NULL;
        buffer_append_text(location, has_query ? "&start=latest" : "?start=latest");
    }
    return true;
}

/* The mark stands where the source will put the provider's name for the input. */
static void append_sql(Buffer *name, const AstQuery *query, const AstFrom *leaf)
{
    const Script *script = leaf->name.place.script;
    const char *end = script->bytes + query->end;
    const char *last = script->bytes + query->start;
    for (Token token = token_scan(last, end); token.kind > TOKEN_INVALID;
         token = token_scan(last, end)) {
        buffer_append_text(name, token.start > last ? " " : "");
        if (token.start == script->bytes + leaf->name.place.offset) {
            buffer_append_text(name, PLACED_INPUT_MARK);
        } else {
            buffer_append(name, token.start, token.length);
        }
        last = token_end(token);
    }
}

/* ---- Deciding ------------------------------------------------------------------------------- */

typedef struct Tag {
    char text[PLACED_HASH_DIGITS + 3];
} Tag;

static Tag tag_of(const Splitter *splitter, const AstQuery *query)
{
    const char *text = splitter->statement->place.script->bytes + query->start;
    Tag tag;
    snprintf(tag.text, sizeof tag.text, "#%016llx ",
             (unsigned long long)hash_bytes(0, text, query->end - query->start));
    return tag;
}

static const char *find_input(const Catalog *catalog, Tag tag)
{
    for (size_t i = 0; i < catalog->input_count; i++) {
        const InputSchema *input = catalog->inputs[i];
        if (input->is_file && strncmp(input->name, SCHEME, strlen(SCHEME)) == 0 &&
            strstr(input->name, tag.text) != NULL) {
            return input->name;
        }
    }
    return NULL;
}

/* One without columns means that its node has declined. */
static const char *create_input(Splitter *splitter, const char *name, Place place)
{
    weir *engine = splitter->engine;
    SurveyedInput named = {
        .name = {name, place}, .is_file = true, .needs_history = is_replacement(splitter)};
    Input *input = input_create_implicit(engine, &named, &(Survey){0}, true);
    splitter->has_failed |= input == NULL;
    if (input != NULL && input->schema.column_count == 0) {
        catalog_remove_input(&engine->catalog, &input->schema);
        return NULL;
    }
    return input != NULL ? input->schema.name : NULL;
}

static const char *offer(Splitter *splitter, const AstQuery *query, const AstFrom *leaf)
{
    Buffer name;
    buffer_init(&name, splitter->arena->memory);
    if (leaf->kind == AST_FROM_FILE) {
        buffer_append_text(&name, leaf->name.text);
    } else {
        append_declared_location(splitter, leaf->name.text, &name);
    }
    bool is_at_node = buffer_text(&name) != NULL && strchr(name.bytes, '#') == NULL &&
                      strncmp(name.bytes, SCHEME, strlen(SCHEME)) == 0;
    buffer_append_text(&name, tag_of(splitter, query).text);
    if (is_at_node) {
        append_sql(&name, query, leaf);
    }
    splitter->has_failed |= buffer_text(&name) == NULL;
    const char *created = is_at_node && !splitter->has_failed
                              ? create_input(splitter, name.bytes, leaf->name.place)
                              : NULL;
    buffer_release(&name);
    return created;
}

static void *copy_of(Splitter *splitter, const void *node, size_t size)
{
    void *copy = arena_copy(splitter->arena, node, size);
    splitter->has_failed |= copy == NULL;
    return copy;
}

/* SELECT * FROM the input, or NULL if the query stays here. */
static AstQuery *place(Splitter *splitter, const AstQuery *query)
{
    Study study = {.catalog = splitter->catalog};
    if (query->end == 0 || !study_query(&study, query) || !study.has_aggregate ||
        !keeps_its_order(query)) {
        return NULL;
    }
    const AstFrom *leaf = study.leaf;
    const char *name = find_input(splitter->catalog, tag_of(splitter, query));
    name = name == NULL && splitter->engine != NULL ? offer(splitter, query, leaf) : name;
    if (name == NULL) {
        return NULL;
    }
    AstFrom from = {AST_FROM_FILE,
                    leaf->place,
                    {name, leaf->name.place},
                    .stands_for = leaf->kind == AST_FROM_NAME ? leaf->name : (AstName){0}};
    AstExpr star = {AST_STAR, .place = query->place};
    AstSelectItem item = {.expr = copy_of(splitter, &star, sizeof star)};
    AstQuery placed = {AST_SELECT, query->place, .order = query->order,
                       .order_count = query->order_count,
                       .select = {.items = copy_of(splitter, &item, sizeof item),
                                  .item_count = 1,
                                  .from = copy_of(splitter, &from, sizeof from)}};
    return copy_of(splitter, &placed, sizeof placed);
}

/* ---- Walking -------------------------------------------------------------------------------- */

static AstQuery *split_query(Splitter *splitter, AstQuery *query);

static AstFrom *split_from(Splitter *splitter, AstFrom *from)
{
    if (from == NULL || from->is_lateral || from->modes != NULL || from->kind == AST_FROM_STREAM) {
        return from;
    }
    AstFrom split = *from;
    split.query = split_query(splitter, from->query);
    split.left = split_from(splitter, from->left);
    split.right = split_from(splitter, from->right);
    bool is_same =
        split.query == from->query && split.left == from->left && split.right == from->right;
    return is_same ? from : copy_of(splitter, &split, sizeof split);
}

/* A WITH query could hide the name of a declared input. */
static bool hides_input(const Splitter *splitter, const AstQuery *query)
{
    bool hides = false;
    for (size_t i = 0; i < query->with_count; i++) {
        hides |= catalog_find_input(splitter->catalog, query->with[i].name.text, false) != NULL;
    }
    return hides;
}

static AstWith *split_with(Splitter *splitter, const AstQuery *query)
{
    AstWith *items = query->with;
    for (size_t i = 0; items != NULL && i < query->with_count; i++) {
        AstQuery *split = split_query(splitter, query->with[i].query);
        if (split != query->with[i].query && items == query->with) {
            items = copy_of(splitter, items, query->with_count * sizeof *items);
        }
        if (items != NULL && items != query->with) {
            items[i].query = split;
        }
    }
    return items;
}

/* What these three do depends on more of the query under them than its rows. */
static bool looks_into_its_query(const AstQuery *query)
{
    return query->kind == AST_RSTREAM || query->kind == AST_EMIT_ON_CLOSE ||
           query->kind == AST_LOOP;
}

static AstQuery *split_query(Splitter *splitter, AstQuery *query)
{
    if (query == NULL || splitter->has_failed) {
        return query;
    }
    AstQuery *placed = place(splitter, query);
    if (placed != NULL || looks_into_its_query(query) || hides_input(splitter, query)) {
        return placed != NULL ? placed : query;
    }
    AstQuery split = *query;
    split.with = split_with(splitter, query);
    split.select.from = split_from(splitter, query->select.from);
    split.left = split_query(splitter, query->left);
    split.right = split_query(splitter, query->right);
    bool is_same = split.with == query->with && split.select.from == query->select.from &&
                   split.left == query->left && split.right == query->right;
    return is_same ? query : copy_of(splitter, &split, sizeof split);
}

static const AstStatement *split_statement(Splitter *splitter)
{
    const AstStatement *statement = splitter->statement;
    AstStatement split = *statement;
    split.query = split_query(splitter, statement->query);
    split.mentions_all_columns = true;
    const AstStatement *result =
        split.query == statement->query ? statement : copy_of(splitter, &split, sizeof split);
    return splitter->has_failed ? NULL : result;
}

static bool may_name_node(const Execution *execution)
{
    const AstStatement *statement = execution->statement;
    const Script *script = statement->place.script;
    bool may = memmem(script->bytes + statement->place.offset,
                      statement->end - statement->place.offset, SCHEME, strlen(SCHEME)) != NULL;
    for (const Input *input = execution->engine->plain_inputs; !may && input != NULL;
         input = input->next_plain) {
        may = input->description != NULL;
    }
    return may;
}

static bool runs_on(const Execution *execution)
{
    switch (execution->statement->kind) {
    case AST_QUERY:
        return !execution_wants_one_answer(execution);
    case AST_CREATE_RULE:
        return execution->statement->rule.inputs.count == 0;
    case AST_SUBSCRIBE:
    case AST_EXPLAIN:
    case AST_CREATE_MATERIALIZED_VIEW:
    case AST_CREATE_SINK:
        return true;
    default:
        return false;
    }
}

const AstStatement *placement_split(const Execution *execution)
{
    weir *engine = execution->engine;
    if (execution->only_describes || execution->statement->place.script == NULL ||
        !runs_on(execution) || rule_set_has(engine->settings.disabled_rules, RULE_PLACEMENT) ||
        !may_name_node(execution) || !session_may_write(engine->session)) {
        return execution->statement;
    }
    return split_statement(
        &(Splitter){engine, &engine->catalog, execution->statement, .arena = execution->arena});
}

const AstStatement *placement_split_again(const Catalog *catalog, const AstStatement *statement,
                                          Arena *arena)
{
    if (find_input(catalog, (Tag){"#"}) == NULL) {
        return statement;
    }
    return split_statement(&(Splitter){.catalog = catalog, .statement = statement, .arena = arena});
}

#include "connect/courier/packer.h"

#include <strings.h>

static bool take_format(Packer *packer, Endpoint *endpoint, Error *error)
{
    static const char *const WORDS[] = {"json", "csv", "tsv", "debezium", "jsonl", NULL};
    int choice = 0;
    if (!endpoint_take_choice(endpoint, "format", WORDS, &choice, error)) {
        return false;
    }
    packer->packing = choice > PACK_DEBEZIUM ? PACK_JSON : (Packing)choice;
    packer->content_type = packer->packing == PACK_CSV   ? "text/csv"
                           : packer->packing == PACK_TSV ? "text/tab-separated-values"
                                                         : "application/json";
    return true;
}

static Escaping escaping_for(const char *content_type, PackingTraits traits)
{
    if (strcasestr(content_type, "json") != NULL) {
        return ESCAPE_JSON;
    }
    return strcasestr(content_type, "urlencoded") != NULL ? ESCAPE_PERCENT
           : traits.has_lines                             ? ESCAPE_LINE
                                                          : ESCAPE_NOTHING;
}

static bool take_body(Packer *packer, PackingTraits traits, Endpoint *endpoint, Error *error)
{
    const EndpointOption *body = endpoint_take(endpoint, "body");
    const char *start = body != NULL ? body->value + strspn(body->value, " \t\r\n") : "";
    bool is_json = *start == '[' || (*start == '{' && start[1] != '{');
    if (body != NULL && packer->packing != PACK_JSON) {
        return option_refuse(body, "a body takes the place of a format; leave one out", error);
    }
    if (body != NULL && !is_json) {
        packer->content_type = "text/plain; charset=utf-8";
    }
    endpoint_take_text(endpoint, "content_type", &packer->content_type);
    if (body == NULL) {
        return true;
    }
    packer->packing = PACK_TEMPLATE;
    return template_compile(&packer->body, body->value, escaping_for(packer->content_type, traits),
                            packer->result, &endpoint->arena, error) ||
           error_locate(error, body->place);
}

static bool take_key(Packer *packer, Endpoint *endpoint, Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, "key");
    const weir_result *result = packer->result;
    size_t name_count = 0;
    for (const char *list = option != NULL ? option->value : NULL; list != NULL;) {
        size_t length = strcspn(list, ",");
        size_t column = result_find_column(result, (weir_string){list, length}, error);
        if (column == NO_COLUMN) {
            return error_locate(error, option->place);
        }
        bool is_added = column < result->prefix_count && result->kind == WEIR_RESULT_CHANGES;
        if (is_added || ids_find(packer->key, column) != NO_COLUMN) {
            return option_refuse(option, "name each of the query's key columns once", error);
        }
        if (!arena_append(&endpoint->arena, &packer->key.items, &packer->key.count, &column,
                          sizeof column) ||
            !arena_append(&endpoint->arena, &packer->key_names, &name_count, &result->names[column],
                          sizeof(char *))) {
            return false;
        }
        list = list[length] == ',' ? list + length + 1 : NULL;
    }
    return true;
}

static bool take_sequence(Packer *packer, Endpoint *endpoint, Error *error)
{
    const EndpointOption *option = endpoint_take(endpoint, "sequence");
    if (option == NULL) {
        return true;
    }
    packer->sequence_name = option->value;
    bool is_free = option->value[0] != '\0' && packer->packing <= PACK_TSV;
    for (size_t i = 0; i < packer->result->column_count; i++) {
        is_free &= strcasecmp(packer->result->names[i], option->value) != 0;
    }
    return is_free ||
           option_refuse(option, "give a name that no column has; it is for JSON and CSV", error);
}

static bool take_options(Packer *packer, PackingTraits traits, Endpoint *endpoint, Error *error)
{
    const weir_result *result = packer->result;
    if ((traits.has_keys || traits.is_for_table) && !take_key(packer, endpoint, error)) {
        return false;
    }
    if (traits.is_for_table) {
        packer->packing = PACK_COPY;
        packer->copy_style = (CopyStyle){
            COPY_TEXT, .delimiter = '\t', .null_text = "\\N", .column_count = result->column_count,
            .columns =
                arena_allocate_zeroed(&endpoint->arena, result->column_count, sizeof(CopyColumn))};
        return packer->copy_style.columns != NULL;
    }
    packer->pairs_changes = packer->key.count > 0 && result->kind == WEIR_RESULT_CHANGES;
    bool has_topic = traits.has_topics && strstr(endpoint->path, "{{") != NULL;
    return take_format(packer, endpoint, error) && take_body(packer, traits, endpoint, error) &&
           take_sequence(packer, endpoint, error) &&
           (!has_topic || template_compile(&packer->topic, endpoint->path, ESCAPE_PERCENT, result,
                                           &endpoint->arena, error));
}

bool packer_init(Packer *packer, PackingTraits traits, const weir_result *result, Mailbag *mailbag,
                 Error *error)
{
    static const Type key_type = {.kind = TYPE_BYTEA};
    Memory *memory = &result->engine->memory;
    Endpoint *endpoint = &mailbag->link->endpoint;
    size_t most = result->column_count + 1;
    *packer = (Packer){
        .result = result,
        .mailbag = mailbag,
        .names = arena_allocate(&endpoint->arena, most * sizeof(char *)),
        .columns = arena_allocate(&endpoint->arena, most * sizeof(Vector)),
        .row = arena_allocate(&endpoint->arena, most * sizeof(Vector)),
        .hasher = engine_hasher(result->engine),
    };
    buffer_init(&packer->value, memory);
    buffer_init(&packer->key_text, memory);
    buffer_init(&packer->topic_text, memory);
    buffer_init(&packer->scratch, memory);
    arena_init(&packer->removal_arena, memory);
    return packer->names != NULL && packer->columns != NULL && packer->row != NULL &&
           row_table_init(&packer->removals, (RowType){&key_type, 1}, 1, sizeof(Removal), memory) &&
           take_options(packer, traits, endpoint, error);
}

void packer_release(Packer *packer)
{
    buffer_release(&packer->value);
    buffer_release(&packer->key_text);
    buffer_release(&packer->topic_text);
    buffer_release(&packer->scratch);
    row_table_release(&packer->removals);
    arena_release(&packer->removal_arena);
}

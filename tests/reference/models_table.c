/*
 * Tables with modes, and interval events. For SQLite a table with modes by column is a join, on its
 * key, of the tables that hold each column as its mode wants it.
 */
#include "models.h"
#include "random.h"

typedef enum Mode {
    MODE_UNLISTED,
    MODE_RETROACTIVE,
    MODE_ACTUAL,
    MODE_ORIGINAL,
    MODE_RESTART,
    MODE_COUNT,
} Mode;

static const char *const MODE_NAMES[] = {
    [MODE_RETROACTIVE] = "RETROACTIVE",
    [MODE_ACTUAL] = "ACTUAL",
    [MODE_ORIGINAL] = "ORIGINAL",
    [MODE_RESTART] = "ORIGINAL RESTART",
};

/* The modes of a table's columns. Those of its key count as unlisted. */
typedef struct Modes {
    const Node *table;
    Mode of_column[MAX_COLUMNS];
    bool is_used[MODE_COUNT];
} Modes;

bool is_table(const Input *input)
{
    return input->is_table;
}

bool has_intervals(const Input *input)
{
    return input->has_intervals;
}

static bool has_key_and_more(const Input *input)
{
    return input->key_width > 0 && input->key_width < input->columns.count;
}

static Side start_side(const Site *site, const Node *input, Part part)
{
    Side side = {.source = make_blank_source(site, &input->columns, part)};
    side.source.input = input->input;
    side.tested = side.source.columns;
    site->writer->model_count++;
    return side;
}

static void name_side(Side *side, const char *modes, const char *sqlite)
{
    Source *source = &side->source;
    const char *name = source->input->name;
    const char *weir = chance(80) ? text_of("%s%s %s", name, modes, source->alias)
                                  : text_of("%s %s %s", name, source->alias, modes);
    source->text = by_dialect(weir, text_of("%s %s", sqlite, source->alias));
}

/* No text: it makes the query stop or restart when those columns of the table change. */
static const char *watching(Scenario *scenario, const Node *table, Columns columns, Mode mode)
{
    Node *node = add_node(scenario, NODE_ORIGINAL);
    node->columns = columns;
    node->restarts = mode == MODE_RESTART;
    node->sqlite = text_of("SELECT %s FROM %s", list_columns(&columns, "?"), sqlite_name(table));
    return reading(node);
}

/* ---- One mode for the table ---- */

static Side make_actual_side(const Site *site, const Node *input, const char *as_of, Part part)
{
    Scenario *scenario = site->writer->scenario;
    Side side = start_side(site, input, part);
    side.is_actual = true;
    side.source.is_stream = true;
    const Node *relation = input->is_stream ? add_operator(scenario, NODE_VALID, input) : input;
    const char *versions = sqlite_name(add_operator(scenario, NODE_VERSIONS, relation));
    if (input->is_stream || as_of == NULL || chance(60)) {
        name_side(&side, input->is_stream ? "" : "(ACTUAL)", versions);
    } else {
        const char *weir = text_of("%s FOR SYSTEM_TIME AS OF %s", input->name, as_of);
        side.names_stream = true;
        side.source.text = text_of("%s AS %s", by_dialect(weir, versions), side.source.alias);
    }
    return side;
}

static Side make_present_side(const Site *site, Mode mode, Part part)
{
    Scenario *scenario = site->writer->scenario;
    const Node *table = pick_input(scenario, is_table);
    Side side = start_side(site, table, part);
    const char *modes = text_of("(%s)", MODE_NAMES[mode]);
    if (mode != MODE_RETROACTIVE) {
        modes = text_of("%s%s", modes, watching(scenario, table, table->columns, mode));
    }
    name_side(&side, optional(modes, ""), sqlite_name(table));
    return side;
}

Source make_valid_events(const Site *site, Part part)
{
    Scenario *scenario = site->writer->scenario;
    const Node *events = pick_input(scenario, has_intervals);
    Side side = start_side(site, events, part);
    name_side(&side, "", sqlite_name(add_operator(scenario, NODE_VALID, events)));
    return side.source;
}

/* ---- Modes by column ---- */

static Modes pick_modes(const Node *table, bool may_be_actual)
{
    static const Mode choices[] = {
        MODE_UNLISTED,    MODE_UNLISTED,    MODE_UNLISTED, MODE_RETROACTIVE,
        MODE_RETROACTIVE, MODE_RETROACTIVE, MODE_ACTUAL,   MODE_ACTUAL,
        MODE_ACTUAL,      MODE_ACTUAL,      MODE_ORIGINAL, MODE_RESTART,
    };
    for (;;) {
        Modes modes = {.table = table};
        bool lists_any = false;
        for (size_t index = table->input->key_width; index < table->columns.count; index++) {
            Mode mode = ONE_OF(choices);
            modes.of_column[index] = mode;
            modes.is_used[mode] = true;
            lists_any = lists_any || mode != MODE_UNLISTED;
        }
        if (lists_any && (may_be_actual || !modes.is_used[MODE_ACTUAL])) {
            return modes;
        }
    }
}

static Columns columns_in_mode(const Modes *modes, Mode mode, bool has_key)
{
    const Input *input = modes->table->input;
    Columns columns = {0};
    for (size_t index = 0; index < input->columns.count; index++) {
        if (index < input->key_width ? has_key : modes->of_column[index] == mode) {
            columns.items[columns.count++] = input->columns.items[index];
        }
    }
    return columns;
}

static const char *modes_for_weir(Scenario *scenario, const Modes *modes)
{
    const char *list = "";
    const char *watches = "";
    for (Mode mode = MODE_RETROACTIVE; mode < MODE_COUNT; mode++) {
        if (!modes->is_used[mode]) {
            continue;
        }
        Columns columns = columns_in_mode(modes, mode, false);
        const char *item = text_of("(%s) %s", list_columns(&columns, "?"), MODE_NAMES[mode]);
        list = chance(50) ? joined(list, ", ", item) : joined(item, ", ", list);
        if (mode == MODE_ORIGINAL || mode == MODE_RESTART) {
            Columns watched = columns_in_mode(modes, mode, true);
            watches = text_of("%s%s", watches, watching(scenario, modes->table, watched, mode));
        }
    }
    return text_of("(%s)%s", list, watches);
}

static const char *column_for_sqlite(const Modes *modes, size_t index)
{
    const char *name = modes->table->columns.items[index].name;
    Mode mode = modes->of_column[index];
    if (mode == MODE_RETROACTIVE) {
        return text_of("latest.%s AS %s, version.%s AS then_%s", name, name, name, name);
    }
    return text_of("%s.%s AS %s", mode == MODE_UNLISTED ? "earliest" : "version", name, name);
}

static const char *modes_for_sqlite(Scenario *scenario, const Modes *modes)
{
    const Node *table = modes->table;
    const char *list = "version._time AS _time, version._until AS _until";
    for (size_t index = 0; index < table->columns.count; index++) {
        list = joined(list, ", ", column_for_sqlite(modes, index));
    }
    const Node *versions =
        modes->is_used[MODE_ACTUAL] ? add_operator(scenario, NODE_VERSIONS, table) : table;
    const Node *earliest = add_operator(scenario, NODE_FIRST_SEEN, table);
    const Node *latest = add_operator(scenario, NODE_LAST_SEEN, table);
    Columns key = columns_in_mode(modes, MODE_COUNT, true);
    const char *names = list_columns(&key, "?");
    return text_of("(SELECT %s FROM %s version JOIN %s earliest USING (%s)"
                   " JOIN %s latest USING (%s))",
                   list, sqlite_name(versions), sqlite_name(earliest), names, sqlite_name(latest),
                   names);
}

static Side make_side_by_column(const Site *site, const Node *table, bool may_be_actual, Part part)
{
    Scenario *scenario = site->writer->scenario;
    Modes modes = pick_modes(table, may_be_actual);
    Side side = start_side(site, table, part);
    const char *weir = modes_for_weir(scenario, &modes);
    name_side(&side, weir, modes_for_sqlite(scenario, &modes));

    side.is_actual = modes.is_used[MODE_ACTUAL];
    side.has_tenses = side.is_actual && modes.is_used[MODE_RETROACTIVE];
    side.source.is_stream = side.is_actual && !side.has_tenses && !modes.is_used[MODE_ORIGINAL] &&
                            !modes.is_used[MODE_RESTART];
    for (size_t index = 0; side.has_tenses && index < table->columns.count; index++) {
        Term *term = &side.tested.terms[index];
        if (modes.of_column[index] == MODE_RETROACTIVE) {
            term->text =
                by_dialect(term->text, text_of("%s.then_%s", side.source.alias, term->name));
        }
    }
    return side;
}

/* ---- Choosing ---- */

static Side make_any_side(const Site *site, bool may_be_actual, Part part)
{
    static const Mode modes[] = {MODE_RETROACTIVE, MODE_ORIGINAL, MODE_ORIGINAL, MODE_RESTART,
                                 MODE_RESTART};

    /* The other modes do not say what a change in the middle of an instant does. */
    if (has_live_tables(site->writer->scenario)) {
        const Node *table = pick_input(site->writer->scenario, is_table);
        return may_be_actual ? make_actual_side(site, table, NULL, part)
                             : make_present_side(site, MODE_RETROACTIVE, part);
    }
    const Node *keyed = pick_input(site->writer->scenario, has_key_and_more);
    if (keyed != NULL && chance(65)) {
        return make_side_by_column(site, keyed, may_be_actual, part);
    }
    return make_present_side(site, ONE_OF(modes), part);
}

Source make_moded_table(const Site *site, Part part)
{
    return make_any_side(site, false, part).source;
}

Side make_side(const Site *site, Model model, const char *as_of, Part part)
{
    const Scenario *scenario = site->writer->scenario;
    switch (model) {
    case MODEL_RETROACTIVE:
        return make_present_side(site, MODE_RETROACTIVE, part);
    case MODEL_ACTUAL:
        return make_actual_side(site, pick_input(scenario, is_table), as_of, part);
    case MODEL_INTERVALS:
        return make_actual_side(site, pick_input(scenario, has_intervals), NULL, part);
    default:
        return make_any_side(site, true, part);
    }
}

const char *instant_of(const Scenario *scenario, const char *alias)
{
    if (has_live_tables(scenario)) {
        return text_of("(%s._time * %d + %s._seq)", alias, PLACES_PER_TICK, alias);
    }
    return text_of("%s._time", alias);
}

const char *version_test(const Side *side, const char *instant)
{
    const char *alias = side->source.alias;
    const char *test = text_of("%s._time <= %s AND %s < %s._until", alias, instant, instant, alias);
    return side->is_actual ? by_dialect("", test) : "";
}

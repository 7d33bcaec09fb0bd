/*
 * Streams joined to tables with modes and to interval events, and ASOF joins.
 *
 * Which streams a join condition reads decides its instant, so a link to each is never cut.
 */
#include <string.h>

#include "models.h"
#include "random.h"

enum {
    MAX_STREAMS = 2
};

typedef struct Chain {
    Site *site;
    Joined from;
    Source streams[MAX_STREAMS];
    size_t stream_count;
    Scope tables;     /* the columns of the tables so far */
    Scope settled;    /* those of the last one, if its part of the chain is a stream */
    bool uses_commas; /* no JOIN follows a comma */
} Chain;

/* A join condition, and SQLite's expression for the instant of the rows that it reads. */
typedef struct Condition {
    const char *text;
    const char *instant;
} Condition;

const char *make_sure_link(const Scope *left, const Scope *right)
{
    Type type = chance(65) ? TYPE_TEXT : TYPE_INTEGER;
    if (pick_term_of_type(left, type) == NULL || pick_term_of_type(right, type) == NULL) {
        type = TYPE_INTEGER;
    }
    const char *first = pick_term_of_type(left, type);
    const char *second = pick_term_of_type(right, type);
    if (chance(type == TYPE_TEXT ? 8 : 45)) {
        return make_inequality(first, second);
    }
    return chance(70) ? text_of("%s = %s", first, second) : text_of("%s = %s", second, first);
}

/* What may be added to a condition that reads both scopes already. */
static const char *with_more_tests(const char *condition, const Scope *left, const Scope *right)
{
    if (chance(20)) {
        condition = listed(condition, " AND ", optional(make_link(left, right, chance(40)), ""));
    }
    if (chance(25)) {
        Scope both = *left;
        add_terms(&both, right);
        condition = listed(condition, " AND ", optional(make_condition(&both, 1), ""));
    }
    return condition;
}

static Chain start_chain(Site *site, Source stream)
{
    Chain chain = {.site = site, .streams = {stream}, .stream_count = 1};
    chain.from = start_joins(site, stream);
    return chain;
}

static void append_join(Chain *chain, const char *keyword, const Source *source,
                        const char *condition, Part part)
{
    const char *join = text_of(" %s %s ON %s", keyword, source->text, condition);
    chain->from.text = text_of("%s%s", chain->from.text, unless_cut(part, join, ""));
    absorb_source(chain->site, &chain->from, source);
}

static void join_stream(Chain *chain, Source stream)
{
    bool is_outer = chance(15);
    const char *condition = make_join_test(chain->site, &stream);
    append_join(chain, is_outer ? "LEFT JOIN" : "JOIN", &stream, condition, NEVER_CUT);
    chain->from.is_stream = chain->from.is_stream && !is_outer;
    chain->streams[chain->stream_count++] = stream;
}

/* ---- Tables ---- */

/* `only` is the one stream to be read; NULL for both. */
static Condition make_side_condition(const Chain *chain, const Source *only, const Side *side)
{
    Condition condition = {"", ""};
    Scope read = {0};
    for (size_t index = 0; index < chain->stream_count; index++) {
        const Source *stream = &chain->streams[index];
        if (only == NULL || only == stream) {
            const char *link = make_sure_link(&stream->columns, &side->tested);
            condition.text = joined(condition.text, " AND ", link);
            const char *instant = instant_of(chain->site->writer->scenario, stream->alias);
            condition.instant = joined(condition.instant, ", ", instant);
            add_terms(&read, &stream->columns);
        }
    }
    if (only == NULL) {
        condition.instant = text_of("max(%s)", condition.instant);
    }

    /* The rows of a stream that was joined to an ACTUAL table are stream rows. */
    bool may_read_tables = !side->is_actual || chain->stream_count == 1;
    const Scope *tables = side->is_actual ? &chain->settled : &chain->tables;
    if (tables->count > 0 && may_read_tables && chance(50)) {
        condition.text = optional(make_sure_link(tables, &side->tested), condition.text);
    } else if (chain->stream_count == 1 && chance(8)) {
        const char *other = make_sure_link(&read, &side->tested);
        condition.text = optional(text_of("(%s OR %s)", condition.text, other), condition.text);
    }
    condition.text = with_more_tests(condition.text, &read, &side->tested);
    return condition;
}

static const char *shared_names(const Source *stream, const Side *side, bool is_natural,
                                const char **equalities)
{
    const char *names = "";
    for (size_t left = 0; left < stream->columns.count; left++) {
        for (size_t right = 0; right < side->tested.count; right++) {
            Term first = stream->columns.terms[left];
            Term second = side->tested.terms[right];
            if (strcmp(first.name, second.name) == 0 && (is_natural || right == 0)) {
                names = joined(names, ", ", first.name);
                *equalities =
                    joined(*equalities, " AND ", text_of("%s = %s", first.text, second.text));
            }
        }
    }
    return names;
}

/* False if the two have no name to be joined by. */
static bool join_by_name(Chain *chain, const char *keyword, const Side *side)
{
    const Source *stream = &chain->streams[0];
    bool is_natural = chance(25);
    const char *equalities = "";
    const char *names = shared_names(stream, side, is_natural, &equalities);
    if (names[0] == '\0') {
        return false;
    }
    const char *version =
        version_test(side, instant_of(chain->site->writer->scenario, stream->alias));
    const char *ending = by_dialect(is_natural ? "" : text_of(" USING (%s)", names),
                                    text_of(" ON %s", listed(equalities, " AND ", version)));
    chain->from.text =
        text_of("%s%s %s %s%s", chain->from.text, by_dialect(is_natural ? " NATURAL" : "", ""),
                keyword, side->source.text, ending);
    absorb_source(chain->site, &chain->from, &side->source);
    return true;
}

static void join_by_comma(Chain *chain, const Side *side, const char *condition, Part part)
{
    Joined *from = &chain->from;
    if (chain->stream_count == 1 && part == NEVER_CUT && !side->names_stream && chance(40)) {
        from->text = text_of("%s, %s", side->source.text, from->text);
    } else {
        const char *item = unless_cut(part, text_of(", %s", side->source.text), "");
        from->text = text_of("%s%s", from->text, item);
    }
    from->where = listed(from->where, " AND ", unless_cut(part, condition, ""));
    bool has_other_rows = chain->stream_count > 1 || chain->site->outer != NULL;
    from->takes_no_filter = side->has_tenses || (side->is_actual && has_other_rows);
    chain->uses_commas = true;
    absorb_source(chain->site, from, &side->source);
}

static void join_side_first(Chain *chain, bool is_outer, const Side *side, const char *condition)
{
    const char *rest = chain->from.text;
    chain->from.text =
        text_of("%s %s %s ON %s", side->source.text, is_outer ? "RIGHT JOIN" : "JOIN",
                chain->stream_count > 1 ? text_of("(%s)", rest) : rest, condition);
    absorb_source(chain->site, &chain->from, &side->source);
}

static void join_side(Chain *chain, const Side *side, const Source *only, Part part)
{
    bool is_first = part == NEVER_CUT;
    bool is_outer = chance(30);
    const char *keyword = is_outer ? "LEFT JOIN" : "JOIN";
    if (is_first && chain->stream_count == 1 && chance(20) && join_by_name(chain, keyword, side)) {
        return;
    }
    Condition condition = make_side_condition(chain, only, side);
    const char *text = listed(condition.text, " AND ", version_test(side, condition.instant));
    if (chain->uses_commas || (!is_outer && chance(25))) {
        join_by_comma(chain, side, text, part);
    } else if (is_first && !side->names_stream && chance(20)) {
        join_side_first(chain, is_outer, side, text);
    } else {
        append_join(chain, keyword, &side->source, text, part);
    }
}

static void add_side(Chain *chain, Model model, Part part)
{
    const Source *only = &chain->streams[random_index(chain->stream_count)];
    if (chain->stream_count > 1 && chance(40)) {
        only = NULL;
    }
    const char *as_of = only != NULL && chance(60) ? make_time_reference(only) : NULL;
    Side side = make_side(chain->site, model, as_of, part);
    join_side(chain, &side, only, part);
    add_terms(&chain->tables, &side.source.columns);
    chain->settled = side.source.is_stream ? side.source.columns : (Scope){0};
}

static void add_sides(Chain *chain, Model model)
{
    static const Model models[] = {MODEL_RETROACTIVE, MODEL_ACTUAL, MODEL_ANY_MODE};
    Scope *factors = allocate_scratch(2 * sizeof(Scope));
    factors[0] = chain->site->own;
    add_side(chain, model, NEVER_CUT);

    /* After a comma, a test of two tables would belong to the join condition of each. */
    if (!chain->uses_commas && chance(25)) {
        add_side(chain, ONE_OF(models), add_part());
    }
    factors[1] = chain->tables;
    chain->site->factors = factors;
}

/* The test that ties a subquery to the stream's row is its join condition. */
static void add_lookup(Chain *chain, Model model)
{
    static const char *const aggregates[] = {"count", "sum", "min", "max"};
    const Source *stream = &chain->streams[0];
    Side side = make_side(chain->site, model, NULL, NEVER_CUT);
    Condition condition = make_side_condition(chain, stream, &side);
    const char *rows =
        text_of("FROM %s WHERE %s", side.source.text,
                listed(condition.text, " AND ", version_test(&side, condition.instant)));
    chain->from.is_stream = false;
    if (side.has_tenses || chance(55)) {
        chain->from.where = text_of("%sEXISTS (SELECT 1 %s)", chance(50) ? "NOT " : "", rows);
        return;
    }
    const char *value = pick_term_of_type(&side.source.columns, TYPE_INTEGER);
    const char *scalar = text_of("(SELECT %s(%s) %s)", ONE_OF(aggregates), value, rows);
    chain->from.where = make_inequality(pick_term_of_type(&stream->columns, TYPE_INTEGER), scalar);
}

/* ---- ASOF ---- */

static const char *make_precedence(const Source *left, const Source *right)
{
    const char *later = make_time_reference(left);
    const char *earlier = make_time_reference(right);
    const char *equal = chance(50) ? "=" : "";
    return chance(75) ? text_of("%s >%s %s", later, equal, earlier)
                      : text_of("%s <%s %s", earlier, equal, later);
}

/* SQLite's subquery names the right side again, under the same alias. */
static void join_as_of(Chain *chain, Part part)
{
    const Source *left = &chain->streams[0];

    /* With another test of both sides, ties in CONTINUE go by values and not by its own order. */
    bool tests_more = chance(30);
    Source right = make_ordered_stream_source(chain->site, !tests_more, part);
    const char *key = "";
    if (chance(85)) {
        key = optional(make_link(&left->columns, &right.columns, true), "");
    }
    const char *precedence = make_precedence(left, &right);
    const char *condition =
        chance(75) ? listed(key, " AND ", precedence) : listed(precedence, " AND ", key);

    if (tests_more) {
        const char *first = chance(50) ? pick_term_of_type(&left->columns, TYPE_INTEGER) : "1";
        const char *test = make_inequality(first, pick_term_of_type(&right.columns, TYPE_INTEGER));
        condition = listed(condition, " AND ", optional(test, ""));
    }
    if (chance(15)) {
        const Scope *side = chance(50) ? &left->columns : &right.columns;
        condition = listed(condition, " AND ", optional(make_condition(side, 1), ""));
    }

    const char *alias = right.alias;
    const char *latest = text_of("%s.rowid = (SELECT %s.rowid FROM %s WHERE %s"
                                 " ORDER BY %s._time DESC, %s.rowid DESC LIMIT 1)",
                                 alias, alias, right.text, condition, alias, alias);
    const char *kind = chance(45) ? optional("LEFT JOIN", "JOIN") : "JOIN";
    append_join(chain, text_of("%s%s", by_dialect("ASOF ", ""), kind), &right,
                by_dialect(condition, latest), part);
}

static Joined make_asof_joins(Site *site)
{
    Chain chain = start_chain(site, make_stream_source(site, false, NEVER_CUT));
    join_as_of(&chain, NEVER_CUT);
    if (chance(12)) {
        join_as_of(&chain, add_part());
    } else if (chance(15)) {
        add_side(&chain, chance(60) ? MODEL_ACTUAL : MODEL_ANY_MODE, add_part());
    }
    return chain.from;
}

/* ---- Choosing ---- */

static Joined make_relation_of_events(Site *site)
{
    Chain chain = {.site = site, .from = start_joins(site, make_valid_events(site, NEVER_CUT))};
    chain.from.takes_no_filter = site->outer != NULL;
    if (chance(40)) {
        static const char *const keywords[] = {"JOIN", "JOIN", "LEFT JOIN", "FULL JOIN"};
        Part part = add_part();
        Source table = make_moded_table(site, part);
        const char *condition = make_join_test(site, &table);
        append_join(&chain, ONE_OF(keywords), &table, condition, part);
    }
    return chain.from;
}

static Source make_looped_source(const Site *site, size_t index)
{
    const Scenario *scenario = site->writer->scenario;
    size_t id = 0;
    while (scenario->inputs[id] != site->writer->loop->streams[index]) {
        id++;
    }
    return make_node_source(site, scenario->nodes[id], NULL, false, NEVER_CUT);
}

static Joined make_looped_joins(Site *site, Form form)
{
    static const Model models[] = {MODEL_RETROACTIVE, MODEL_ACTUAL, MODEL_ANY_MODE};
    Chain chain = start_chain(site, make_looped_source(site, 0));
    if (site->writer->loop->window_count > 1) {
        join_stream(&chain, make_looped_source(site, 1));
    }
    if (chance(25)) {
        add_sides(&chain, ONE_OF(models));
    } else if (form.join_count > 0) {
        Part part = add_part();
        Source source = make_source(site, SOURCE_ANY, part);
        const char *condition = make_join_test(site, &source);
        append_join(&chain, chance(60) ? "JOIN" : "FULL JOIN", &source, condition, part);
    }
    return chain.from;
}

Joined make_model_joins(Site *site, Form form)
{
    if (form.model == MODEL_TABLE) {
        Node *table = pick_input(site->writer->scenario, is_table);
        return start_joins(site, make_node_source(site, table, NULL, false, NEVER_CUT));
    }
    if (form.model == MODEL_ASOF) {
        return make_asof_joins(site);
    }
    if (form.model == MODEL_LOOPED) {
        return make_looped_joins(site, form);
    }
    if (form.model == MODEL_INTERVALS && chance(35)) {
        return make_relation_of_events(site);
    }
    Chain chain = start_chain(site, make_stream_source(site, chance(75), NEVER_CUT));
    if (form.model != MODEL_RETROACTIVE && chance(10)) {
        add_lookup(&chain, form.model);
        return chain.from;
    }
    if (chance(20)) {
        join_stream(&chain, make_stream_source(site, true, NEVER_CUT));
    }
    add_sides(&chain, form.model);
    return chain.from;
}

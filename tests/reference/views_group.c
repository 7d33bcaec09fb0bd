/*
 * GROUP BY and HAVING. For SQLite the groups are a subquery in FROM, with a branch of UNION ALL for
 * each grouping set.
 */
#include <string.h>

#include "random.h"
#include "views.h"

enum {
    MAX_KEYS = 3,
    MAX_SETS = 1 << MAX_KEYS
};

typedef struct Grouper {
    Site groups;
    const char *alias;
    Term keys[MAX_KEYS];
    Part key_parts[MAX_KEYS];
    size_t key_count;
    unsigned sets[MAX_SETS]; /* as grouping() of all keys: the last key, if absent, is bit 0 */
    size_t set_count;
    const char *aggregates; /* SQLite's select list, after the keys */
} Grouper;

static void add_group_term(Grouper *grouper, Term term, const char *column, Part part)
{
    Site *groups = &grouper->groups;
    const char *value = by_dialect(term.text, text_of("%s.%s", grouper->alias, column));
    groups->total_order = listed(groups->total_order, ", ", unless_cut(part, ascending(value), ""));
    term.text = unless_cut(part, value, NULL);
    add_term(&groups->own, term);
}

static void add_key(Grouper *grouper, Term key, Part part)
{
    for (size_t index = 0; index < grouper->key_count; index++) {
        if (strcmp(grouper->keys[index].text, key.text) == 0) {
            return;
        }
    }
    add_group_term(grouper, key, text_of("key%zu", grouper->key_count), part);
    grouper->key_parts[grouper->key_count] = part;
    grouper->keys[grouper->key_count++] = key;
}

static void add_keys(Grouper *grouper, const Site *rows, const Source *first)
{
    int count = chance(75) ? 1 : 2;
    if (first->window_start != NULL) {
        add_key(grouper, (Term){first->window_start, TYPE_INTEGER, "window_start"}, NEVER_CUT);
        add_key(grouper, (Term){first->window_end, TYPE_INTEGER, "window_end"}, NEVER_CUT);
        count = random_between(0, 1);
    }
    for (; count > 0; count--) {
        Term key = make_group_key(&rows->own);
        add_key(grouper, key, grouper->key_count == 0 ? NEVER_CUT : add_part());
    }
}

/* Only columns: an expression of one key could spell another. */
static void add_set_keys(Grouper *grouper, const Site *rows)
{
    for (int left = random_between(1, MAX_KEYS); left > 0 || grouper->key_count == 0; left--) {
        Term key = pick_term(&rows->own);
        if (key.name != NULL) {
            add_key(grouper, key, NEVER_CUT);
        }
    }
}

static bool is_in_set(const Grouper *grouper, unsigned set, size_t key)
{
    return (set >> (grouper->key_count - 1 - key) & 1U) == 0;
}

static const char *keys_of_set(const Grouper *grouper, unsigned set)
{
    const char *list = "";
    for (size_t key = 0; key < grouper->key_count; key++) {
        if (is_in_set(grouper, set, key)) {
            const char *text = unless_cut(grouper->key_parts[key], grouper->keys[key].text, "");
            list = listed(list, ", ", text);
        }
    }
    return list;
}

/* Returns what follows GROUP BY. */
static const char *choose_sets(Grouper *grouper)
{
    unsigned all_absent = (1U << grouper->key_count) - 1;
    if (chance(35)) {
        bool keeps_first = grouper->key_count > 1 && chance(30);
        size_t rolled_count = grouper->key_count - keeps_first;
        for (size_t absent = 0; absent <= rolled_count; absent++) {
            grouper->sets[grouper->set_count++] = (1U << absent) - 1;
        }
        const char *rolled = keys_of_set(grouper, keeps_first ? 1U << rolled_count : 0);
        return joined(keeps_first ? grouper->keys[0].text : "", ", ",
                      text_of("ROLLUP (%s)", rolled));
    }
    if (chance(40)) {
        for (unsigned set = 0; set <= all_absent; set++) {
            grouper->sets[grouper->set_count++] = set;
        }
        return text_of("CUBE (%s)", keys_of_set(grouper, 0));
    }

    const char *list = "";
    unsigned never_present = all_absent;
    for (int left = random_between(1, 3); left > 0 || never_present != 0; left--) {
        unsigned set =
            left > 0 ? (unsigned)random_index(all_absent + 1) : all_absent ^ never_present;
        never_present &= set;
        grouper->sets[grouper->set_count++] = set;
        list = joined(list, ", ", text_of("(%s)", keys_of_set(grouper, set)));
    }
    return text_of("GROUPING SETS (%s)", list);
}

static void add_aggregates(Grouper *grouper, const Site *rows, const Columns *types)
{
    for (size_t index = 0; index < types->count; index++) {
        Term term = {.type = types->items[index].type};
        term.text = make_aggregate_call(rows, term.type, "");
        if (term.type == TYPE_INTEGER) {
            term.text = optional(term.text, "count(*)");
        }
        Part part = add_part();
        const char *column = text_of("aggregate%zu", index);
        add_group_term(grouper, term, column, part);
        const char *item = unless_cut(part, text_of(", %s AS %s", term.text, column), "");
        grouper->aggregates = text_of("%s%s", grouper->aggregates, item);
    }
}

static const char *branch_for_sqlite(const Grouper *grouper, unsigned set, const char *rows)
{
    const char *list = text_of("count(*), %u AS absent", set);
    for (size_t key = 0; key < grouper->key_count; key++) {
        const char *value = is_in_set(grouper, set, key) ? grouper->keys[key].text : "NULL";
        const char *item = text_of("%s AS key%zu", value, key);
        list = listed(list, ", ", unless_cut(grouper->key_parts[key], item, ""));
    }
    return text_of("SELECT %s%s%s%s", list, grouper->aggregates, rows,
                   headed(" GROUP BY ", keys_of_set(grouper, set)));
}

static const char *choose_keys(Grouper *grouper, const Site *rows, const Joined *from,
                               Groups groups)
{
    if (groups == GROUPS_BY_SETS) {
        add_set_keys(grouper, rows);
        Term absent = {text_of("grouping(%s)", keys_of_set(grouper, 0)), TYPE_INTEGER, NULL};
        add_group_term(grouper, absent, "absent", NEVER_CUT);
        return choose_sets(grouper);
    }
    if (groups == GROUPS_BY_KEYS) {
        add_keys(grouper, rows, &from->first);
    }
    grouper->set_count = 1;
    return keys_of_set(grouper, 0);
}

const char *make_groups(Site *site, const Joined *from, Form form, const Columns *types)
{
    Grouper grouper = {.alias = make_alias(site->writer), .aggregates = ""};
    grouper.groups = (Site){.writer = site->writer, .outer = site->outer, .total_order = ""};
    grouper.groups.is_plain = site->is_plain;
    grouper.groups.is_grouped = true;
    const char *keys = choose_keys(&grouper, site, from, form.groups);
    add_aggregates(&grouper, site, types);
    *site = grouper.groups;
    const char *having =
        form.having == TEST_NONE ? "" : optional(make_predicate(site, form.having), "");

    const char *rows = text_of(" FROM %s%s", from->text, headed(" WHERE ", from->where));
    const char *branches = "";
    for (size_t index = 0; index < grouper.set_count; index++) {
        const char *branch = branch_for_sqlite(&grouper, grouper.sets[index], rows);
        branches = joined(branches, " UNION ALL ", branch);
    }
    return by_dialect(
        text_of("%s%s%s", rows, headed(" GROUP BY ", keys), headed(" HAVING ", having)),
        text_of(" FROM (%s) %s%s", branches, grouper.alias, headed(" WHERE ", having)));
}

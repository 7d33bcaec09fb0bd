#include "draft.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "scratch.h"

enum {
    MAX_FRAGMENTS = 16384
};

typedef enum FragmentKind {
    FRAGMENT_PART,
    FRAGMENT_DIALECT,
    FRAGMENT_READING,
    FRAGMENT_LIST,
    FRAGMENT_CLAUSE,
} FragmentKind;

/* What the placeholder {n} stands for. */
typedef struct Fragment {
    FragmentKind kind;
    size_t id; /* of a part or a node */
    const char *first;
    const char *second;
    const char *separator;
} Fragment;

typedef struct Rendering {
    const Scenario *scenario;
    Node *reader;
    bool is_for_sqlite;
    bool is_broken;
} Rendering;

static Fragment fragments[MAX_FRAGMENTS];
static size_t fragment_count;
static size_t part_count;

void start_draft(void)
{
    fragment_count = 0;
    part_count = NEVER_CUT + 1;
}

Part add_part(void)
{
    if (part_count == MAX_PARTS) {
        give_up("a draft has too many parts");
    }
    return part_count++;
}

size_t count_parts(void)
{
    return part_count;
}

static const char *placeholder(Fragment fragment)
{
    if (fragment_count == MAX_FRAGMENTS) {
        give_up("a draft has too many placeholders");
    }
    fragments[fragment_count] = fragment;
    return text_of("{%zu}", fragment_count++);
}

const char *unless_cut(Part part, const char *text, const char *fallback)
{
    if (part == NEVER_CUT) {
        return text;
    }
    return placeholder((Fragment){FRAGMENT_PART, part, text, fallback, NULL});
}

const char *optional(const char *text, const char *fallback)
{
    return unless_cut(add_part(), text, fallback);
}

const char *by_dialect(const char *weir, const char *sqlite)
{
    return placeholder((Fragment){.kind = FRAGMENT_DIALECT, .first = weir, .second = sqlite});
}

const char *reading(const Node *node)
{
    return placeholder((Fragment){.kind = FRAGMENT_READING, .id = node->id});
}

const char *listed(const char *list, const char *separator, const char *item)
{
    return placeholder((Fragment){FRAGMENT_LIST, 0, list, item, separator});
}

const char *headed(const char *heading, const char *body)
{
    return placeholder((Fragment){.kind = FRAGMENT_CLAUSE, .first = heading, .second = body});
}

static const char *render(Rendering *rendering, const char *draft);

static const char *render_fragment(Rendering *rendering, const Fragment *fragment)
{
    switch (fragment->kind) {
    case FRAGMENT_PART: {
        bool is_cut = rendering->scenario->is_cut[fragment->id];
        return render(rendering, is_cut ? fragment->second : fragment->first);
    }
    case FRAGMENT_DIALECT:
        return render(rendering, rendering->is_for_sqlite ? fragment->second : fragment->first);
    case FRAGMENT_READING:
        add_operand(rendering->reader, rendering->scenario->nodes[fragment->id]);
        return "";
    case FRAGMENT_LIST:
        return joined(render(rendering, fragment->first), fragment->separator,
                      render(rendering, fragment->second));
    default: {
        const char *body = render(rendering, fragment->second);
        return body[0] == '\0' ? "" : text_of("%s%s", fragment->first, body);
    }
    }
}

static const char *render(Rendering *rendering, const char *draft)
{
    if (draft == NULL) {
        rendering->is_broken = true;
        return "";
    }
    const char *opening = strchr(draft, '{');
    while (opening != NULL && !isdigit((unsigned char)opening[1])) {
        opening = strchr(opening + 1, '{');
    }
    if (opening == NULL) {
        return draft;
    }
    char *closing = NULL;
    const char *middle = render_fragment(rendering, &fragments[strtoul(opening + 1, &closing, 10)]);
    if (opening == draft && closing[1] == '\0') {
        return middle;
    }
    return text_of("%.*s%s%s", (int)(opening - draft), draft, middle,
                   render(rendering, closing + 1));
}

static Columns remaining_columns(const Scenario *scenario, const Columns *columns)
{
    Columns remaining = {0};
    for (size_t index = 0; index < columns->count; index++) {
        if (!scenario->is_cut[columns->parts[index]]) {
            remaining.items[remaining.count++] = columns->items[index];
        }
    }
    return remaining;
}

static bool finish_node(Scenario *scenario, const Node *draft)
{
    Node *node = allocate_scratch(sizeof(Node));
    *node = *draft;
    scenario->nodes[node->id] = node;
    node->columns = remaining_columns(scenario, &draft->columns);
    node->is_materialized = draft->is_materialized && !scenario->is_cut[draft->materialization];

    memset(node->reads, 0, sizeof(node->reads));
    memset(node->names, 0, sizeof(node->names));
    node->reads[node->id] = true;
    if (draft->operand != NULL) {
        node->operand = scenario->nodes[draft->operand->id];
        add_operand(node, node->operand);
    }
    if (draft->sequel != NULL) {
        node->sequel = scenario->nodes[draft->sequel->id];
        add_operand(node, node->sequel);
    }

    Rendering rendering = {.scenario = scenario, .reader = node};
    if (draft->weir != NULL) {
        node->weir = render(&rendering, draft->weir);
    }
    if (draft->preamble != NULL) {
        node->preamble = render(&rendering, draft->preamble);
    }
    rendering.is_for_sqlite = true;
    if (draft->sqlite != NULL) {
        node->sqlite = render(&rendering, draft->sqlite);
    }
    return !rendering.is_broken;
}

bool finish_draft(Scenario *scenario)
{
    bool is_whole[MAX_NODES] = {0};
    for (size_t id = 0; id < scenario->node_count; id++) {
        if (scenario->drafts[id] == NULL) {
            scenario->drafts[id] = scenario->nodes[id];
        }
        is_whole[id] = finish_node(scenario, scenario->drafts[id]);
    }
    scenario->query = scenario->nodes[scenario->query->id];

    for (size_t index = 0; index < scenario->transaction_count; index++) {
        Transaction *transaction = &scenario->transactions[index];
        Rendering rendering = {.scenario = scenario};
        transaction->weir = render(&rendering, transaction->draft);
        rendering.is_for_sqlite = true;
        transaction->sqlite = render(&rendering, transaction->draft);
    }

    for (size_t id = 0; id < scenario->node_count; id++) {
        if (scenario->query->reads[id] && !is_whole[id]) {
            return false;
        }
    }
    return true;
}

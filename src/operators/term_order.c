#include "operators/term_order.h"

#include "base/random.h"

/* An order gives way only to one that costs at most this share of it, in two samples running. */
#define WORTHWHILE_SHARE 0.8
#define SUSPICIOUS_RISE 1.25

enum {
    /* The filter's own time between two samples, as a multiple of what one takes. */
    USUAL_PAUSE = 100,
    SHORTEST_PAUSE = 4,
    RECENT_ROWS = 1024,
};

static Sequence written_sequence(void)
{
    Sequence sequence;
    for (size_t i = 0; i < MAX_FILTER_TERMS; i++) {
        sequence.terms[i] = (uint8_t)i;
    }
    return sequence;
}

void term_order_init(TermOrder *order, const FilterSpec *spec)
{
    *order = (TermOrder){.spec = spec, .sequence = written_sequence()};
}

bool term_order_is_as_written(const TermOrder *order)
{
    Sequence written = written_sequence();
    return memcmp(&written, &order->sequence, sizeof written) == 0;
}

static void change_to(TermOrder *order, Sequence sequence, uint64_t row)
{
    if (memcmp(&sequence, &order->sequence, sizeof sequence) != 0) {
        order->sequence = sequence;
        order->changes[order->change_count++ % REMEMBERED_ORDERS] = (OrderChange){row, sequence};
    }
}

bool term_order_wants_sample(const TermOrder *order)
{
    bool has_risen = order->recent_ns > SUSPICIOUS_RISE * order->expected_ns;
    double pause = has_risen ? SHORTEST_PAUSE : USUAL_PAUSE;
    return order->sampled_rows > 0 || order->is_in_doubt ||
           order->spent_ns >= pause * order->sample_cost_ns;
}

static RowBits all_rows(void)
{
    RowBits bits;
    memset(&bits, 0xFF, sizeof bits);
    return bits;
}

static RowBits rows_in_both(RowBits left, RowBits right)
{
    for (size_t i = 0; i < TERM_SAMPLE_ROWS / 64; i++) {
        left.words[i] &= right.words[i];
    }
    return left;
}

static double share_of(RowBits bits)
{
    int count = 0;
    for (size_t i = 0; i < TERM_SAMPLE_ROWS / 64; i++) {
        count += __builtin_popcountll(bits.words[i]);
    }
    return (double)count / TERM_SAMPLE_ROWS;
}

static double cost_of(const TermOrder *order, Sequence sequence)
{
    RowBits left = all_rows();
    double cost_ns = 0;
    for (size_t i = 0; i < order->spec->term_count; i++) {
        const TermFacts *facts = &order->facts[sequence.terms[i]];
        cost_ns += facts->cost_ns * share_of(left);
        left = rows_in_both(left, facts->passes);
    }
    return cost_ns;
}

/* `placed` has a bit for each term. Of those that drop nothing, the cheapest comes first. */
static size_t choose_next(const TermOrder *order, RowBits left, unsigned placed)
{
    size_t best = SIZE_MAX;
    double least = 0;
    for (size_t term = 0; term < order->spec->term_count; term++) {
        const TermFacts *facts = &order->facts[term];
        unsigned earlier = (1U << term) - 1;
        if ((placed >> term & 1U) != 0 || (facts->is_guarded && (placed & earlier) != earlier)) {
            continue;
        }
        double dropped = share_of(left) - share_of(rows_in_both(left, facts->passes));
        double price = facts->cost_ns / (dropped + 0.5 / TERM_SAMPLE_ROWS);
        if (best == SIZE_MAX || price < least) {
            best = term;
            least = price;
        }
    }
    return best;
}

static Sequence best_sequence(const TermOrder *order)
{
    Sequence sequence = written_sequence();
    RowBits left = all_rows();
    unsigned placed = 0;
    for (size_t i = 0; i < order->spec->term_count; i++) {
        size_t term = choose_next(order, left, placed) % MAX_FILTER_TERMS;
        sequence.terms[i] = (uint8_t)term;
        placed |= 1U << term;
        left = rows_in_both(left, order->facts[term].passes);
    }
    return sequence;
}

/* A time can be far too long, if the thread was put aside, but never too short. */
static void learn_facts(TermOrder *order)
{
    order->sample_cost_ns = 0;
    for (size_t term = 0; term < order->spec->term_count; term++) {
        TermFacts *facts = &order->facts[term];
        double cost_ns = (double)(facts->time_ns + 1) / TERM_SAMPLE_ROWS;
        bool is_leap = facts->cost_ns > 0 && cost_ns > 2 * facts->cost_ns;
        facts->cost_ns = is_leap ? 2 * facts->cost_ns : cost_ns;
        facts->share = share_of(facts->passes);
        order->sample_cost_ns += facts->cost_ns * TERM_SAMPLE_ROWS;
    }
}

void term_order_take_sample(TermOrder *order, size_t count, uint64_t row)
{
    order->sampled_rows += count;
    if (order->sampled_rows < TERM_SAMPLE_ROWS) {
        return;
    }
    learn_facts(order);
    Sequence best = best_sequence(order);
    bool is_better = cost_of(order, best) < WORTHWHILE_SHARE * cost_of(order, order->sequence);
    if (is_better && order->is_in_doubt) {
        change_to(order, best, row);
    }
    order->is_in_doubt = is_better && !order->is_in_doubt;
    order->expected_ns = cost_of(order, order->sequence);
    order->recent_ns = order->expected_ns;
    order->spent_ns = 0;
    order->sampled_rows = 0;
    for (size_t term = 0; term < order->spec->term_count; term++) {
        order->facts[term].passes = (RowBits){0};
        order->facts[term].time_ns = 0;
    }
}

void term_order_note_batch(TermOrder *order, const size_t *counts)
{
    double cost_ns = 0;
    for (size_t i = 0; i < order->spec->term_count; i++) {
        cost_ns += (double)counts[i] * order->facts[order->sequence.terms[i]].cost_ns;
    }
    order->spent_ns += cost_ns;
    order->recent_ns =
        (order->recent_ns * RECENT_ROWS + cost_ns) / (double)(RECENT_ROWS + counts[0]);
}

void term_order_guard(TermOrder *order, size_t term, uint64_t row)
{
    if (!order->facts[term].is_guarded) {
        order->facts[term].is_guarded = true;
        change_to(order, written_sequence(), row);
    }
}

void term_order_shuffle(TermOrder *order, uint64_t row)
{
    Sequence sequence = order->sequence;
    order->random += row;
    for (size_t i = 1; i < order->spec->term_count; i++) {
        size_t other = random_below(&order->random, i + 1);
        uint8_t term = sequence.terms[i];
        sequence.terms[i] = sequence.terms[other];
        sequence.terms[other] = term;
    }
    change_to(order, sequence, row);
}

void term_order_explain(const TermOrder *order, int indent, Buffer *text)
{
    const FilterSpec *spec = order->spec;
    for (size_t term = 0; term < spec->term_count && order->facts[term].cost_ns > 0; term++) {
        const TermFacts *facts = &order->facts[term];
        buffer_format(text, "%*sMeasured: condition %zu passes %.0f%% at %.0f ns a row\n", indent,
                      "", spec->terms[term].number, 100 * facts->share, facts->cost_ns);
    }
    size_t count = order->change_count;
    for (size_t i = count > REMEMBERED_ORDERS ? count - REMEMBERED_ORDERS : 0; i < count; i++) {
        const OrderChange *change = &order->changes[i % REMEMBERED_ORDERS];
        buffer_format(text, "%*sPlan change %zu, at row %llu: conditions in the order", indent, "",
                      i + 1, (unsigned long long)change->row);
        for (size_t j = 0; j < spec->term_count; j++) {
            buffer_format(text, "%s %zu", j > 0 ? "," : "",
                          spec->terms[change->sequence.terms[j]].number);
        }
        buffer_append_byte(text, '\n');
    }
}

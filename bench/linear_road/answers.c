#include "answers.h"

#include <inttypes.h>

#include "resident.h"

enum {
    /* The kind of an expected answer once it has been received. */
    TAKEN = -1,
    SLOTS_PER_ANSWER = 2,
};

static const char *const KIND_NAMES[ANSWER_KINDS] = {
    "toll notification",
    "accident alert",
    "account balance",
    "daily spending",
};

Answers answers_new(size_t capacity)
{
    return (Answers){
        .items = allocate_resident(capacity, sizeof(Answer)),
        .capacity = capacity,
        .slots = allocate_resident(capacity * SLOTS_PER_ANSWER + 1, sizeof(uint32_t)),
    };
}

void answers_free(Answers *answers)
{
    free(answers->items);
    free(answers->slots);
}

void answers_add(Answers *answers, Answer answer)
{
    if (answers->count == answers->capacity) {
        fprintf(stderr, "linear_road: second %" PRId32 " has too many answers\n", answer.time);
        exit(EXIT_FAILURE);
    }
    answers->items[answers->count++] = answer;
}

static bool differ(const char *how, const Answer *answer)
{
    fprintf(stderr,
            "linear_road: %s %s at second %" PRId32 ": %" PRId64 ", %" PRId64 ", %" PRId64 "\n",
            how, KIND_NAMES[answer->kind], answer->time, answer->values[0], answer->values[1],
            answer->values[2]);
    return false;
}

static size_t first_slot(const Answer *answer, size_t slot_count)
{
    uint64_t hash = (uint64_t)answer->values[0] * 0x9E3779B97F4A7C15U >> 32;
    return hash * slot_count >> 32;
}

static size_t next_slot(size_t slot, size_t slot_count)
{
    return slot + 1 == slot_count ? 0 : slot + 1;
}

/* A slot has an answer's index plus 1, or 0. At least one stays 0. */
static size_t fill_slots(Answers *answers)
{
    size_t slot_count = answers->count * SLOTS_PER_ANSWER + 1;
    memset(answers->slots, 0, slot_count * sizeof *answers->slots);
    for (size_t index = 0; index < answers->count; index++) {
        size_t slot = first_slot(&answers->items[index], slot_count);
        while (answers->slots[slot] != 0) {
            slot = next_slot(slot, slot_count);
        }
        answers->slots[slot] = (uint32_t)index + 1;
    }
    return slot_count;
}

static bool take(Answers *expected, size_t slot_count, const Answer *answer)
{
    size_t slot = first_slot(answer, slot_count);
    for (; expected->slots[slot] != 0; slot = next_slot(slot, slot_count)) {
        Answer *candidate = &expected->items[expected->slots[slot] - 1];
        if (memcmp(candidate, answer, sizeof *answer) == 0) {
            candidate->kind = TAKEN;
            return true;
        }
    }
    return false;
}

bool answers_match(Answers *expected, Answers *received)
{
    size_t slot_count = fill_slots(expected);
    for (size_t index = 0; index < received->count; index++) {
        if (!take(expected, slot_count, &received->items[index])) {
            return differ("wrong", &received->items[index]);
        }
    }
    for (size_t index = 0; index < expected->count; index++) {
        if (expected->items[index].kind != TAKEN) {
            return differ("missing", &expected->items[index]);
        }
    }
    expected->count = 0;
    received->count = 0;
    return true;
}

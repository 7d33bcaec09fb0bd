/* The four outputs of Linear Road, and a bag in which they are compared. */
#ifndef WEIR_BENCH_ANSWERS_H
#define WEIR_BENCH_ANSWERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* In the order of the subscriptions. Each has its values, after the time. */
typedef enum AnswerKind {
    TOLL_NOTIFICATION, /* vehicle, mean speed, toll */
    ACCIDENT_ALERT,    /* vehicle, expressway, the accident's segment */
    ACCOUNT_BALANCE,   /* request, vehicle, balance */
    DAILY_SPENDING,    /* request, vehicle, amount */
    ANSWER_KINDS,
} AnswerKind;

enum {
    ANSWER_VALUES = 3
};

/* It has no padding, so equal answers have equal bytes. */
typedef struct Answer {
    int32_t kind;
    int32_t time;
    int64_t values[ANSWER_VALUES];
} Answer;

typedef struct Answers {
    Answer *items;
    size_t count;
    size_t capacity;
    uint32_t *slots; /* for `answers_match` */
} Answers;

Answers answers_new(size_t capacity);
void answers_free(Answers *answers);

/* The process ends if it is full. */
void answers_add(Answers *answers, Answer answer);

/* Whether the two are equal as bags. If so it empties both; if not it prints a difference. */
bool answers_match(Answers *expected, Answers *received);

#endif

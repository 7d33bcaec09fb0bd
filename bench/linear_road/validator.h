/* Works out the answers of Linear Road from its definitions, a report at a time, without Weir. */
#ifndef WEIR_BENCH_VALIDATOR_H
#define WEIR_BENCH_VALIDATOR_H

#include "answers.h"
#include "traffic.h"

typedef struct Validator Validator;

Validator *validator_new(int expressway_count);
void validator_free(Validator *validator);

/* Adds the answers that a second calls for. No second may be skipped. */
void validator_expect(Validator *validator, const Second *second, Answers *expected);

#endif

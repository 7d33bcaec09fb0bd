/* An engine for one input of a fuzzer, with little memory, little time and a clock that stands. */
#ifndef WEIR_TESTS_FUZZ_SANDBOX_H
#define WEIR_TESTS_FUZZ_SANDBOX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <weir.h>

typedef struct Sandbox {
    weir *engine;
    size_t used_bytes;
    int64_t now_ns;
    bool was_cut_short; /* it was refused memory, or interrupted */
    uint64_t digest;    /* of the rows that came, however they were divided into batches */
} Sandbox;

/* Only one may be open at a time. */
void sandbox_open(Sandbox *sandbox);

/* Aborts if the engine leaves memory behind. */
void sandbox_close(Sandbox *sandbox);

/* Aborts if the setting is refused. */
void sandbox_set(Sandbox *sandbox, const char *name, const char *value);

/* Keeps SQL from all files and libraries, and aborts unless that is seen to work. */
void sandbox_forbid_files(Sandbox *sandbox);

/* Whether the status is no error. Aborts on an error that lacks a code or a message. */
bool sandbox_check(Sandbox *sandbox, weir_status status);

bool sandbox_execute(Sandbox *sandbox, const char *sql);

/* Aborts, and says `what` was expected, unless the condition holds. */
void require(bool condition, const char *what);

#endif

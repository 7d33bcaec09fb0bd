/* One engine, which takes requests and answers each with any number of messages. */
#ifndef WEIR_FLINK_BRIDGE_H
#define WEIR_FLINK_BRIDGE_H

#include "base/arena.h"
#include "coroutine.h"
#include "message.h"

/* As the ordinals of ResultForm.java. */
typedef enum ResultForm {
    FORM_ROWS,
    FORM_CSV,
    FORM_JSON_LINES,
} ResultForm;

typedef struct Bridge {
    Memory memory;
    Coroutine coroutine;
    weir *engine;
    Buffer request;
    Buffer reply;
    bool is_abandoned; /* Java takes no more messages, so the call must fail */

    const weir_stage *stage; /* of its task */
    ResultForm form;
    weir_appender *appender;
    Arena loaded; /* has the sections that wait to be loaded */
    weir_string *sections;
    size_t section_count;
} Bridge;

/* requests.c */

/* NULL if memory ran out. */
Bridge *bridge_open(void);

/* A call that has paused is failed first. */
void bridge_close(Bridge *bridge);

/* Carries out `request`. Each returns with the next message in `reply`. */
void bridge_call(Bridge *bridge);
void bridge_resume(Bridge *bridge);

/* replies.c. The callbacks have the bridge for their context. */

bool reply_with_packet(void *context, size_t stage, size_t key_group, weir_string packet);
bool reply_with_section(void *context, size_t key_group, weir_string section);
bool reply_with_rows(void *context, weir_result *result, weir_rows *rows);
void reply_with_incident(void *context, const weir_incident *incident);
void reply_with_notice(void *context, const char *message, const char *hint);
void reply_with_job(Bridge *bridge, const weir_job *job);

/* Leaves the last message of a call in `reply`. */
void reply_with_outcome(Bridge *bridge, weir_status status);

#endif

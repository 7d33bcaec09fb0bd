/*
 * A source of messages. A broker's driver only connects and receives; the rest is the same for all.
 *
 *   driver ─► intake ─► a run of messages, as lines ─► format ─► rows, with what is known of each
 */
#ifndef WEIR_CONNECT_MESSAGES_SUBSCRIPTION_H
#define WEIR_CONNECT_MESSAGES_SUBSCRIPTION_H

#include "connect/messages/message_run.h"
#include "connect/remote/intake.h"

typedef struct Subscription Subscription;

typedef struct Driver {
    size_t size; /* of a struct that starts with a Subscription; the rest is zeroed at first */
    bool (*configure)(Subscription *subscription, Error *error);
    void (*release)(Subscription *subscription); /* may be NULL */
    LinkClass link;
    bool has_partitions;
    bool has_offsets;  /* of its peer's own; else they count the messages */
    bool acknowledges; /* so it wants `durable` */
    bool is_byte_stream;
} Driver;

struct Subscription {
    Source source;
    SourceClass class;
    const Driver *driver;
    Link link;
    Intake intake;
    bool is_durable;
    int64_t idle_timeout_ms; /* of its input; 0 if none is declared */

    Bookmark received;  /* its thread's, once that runs */
    int64_t arrival_us; /* likewise */
    Bookmark durable;   /* under the link's mutex */

    /* The engine's. */
    SourceObserver observer;
    const atomic_bool *is_interrupted;
    Bookmark given;
    MessageFormat format;
    MessageRun run;
    Buffer position;
    Arena arena;
    Vector *columns;
    FaultReport report;
    Change change;
    bool has_untold_position;
    bool awaits_partitions;
    char place[320];
};

Source *subscription_open(const Driver *driver, const SourceConfig *config,
                          const EndpointRequest *request, Error *error);

/* ---- For the driver's thread. Each stages something in the intake, and moves `received`. ---- */

bool subscription_put(Subscription *subscription, const Message *message);
bool subscription_put_torn(Subscription *subscription, const Message *message);

/* Says that reading goes on at an offset, with nothing to read before it. */
bool subscription_move(Subscription *subscription, size_t partition, int64_t offset);
void subscription_report_gap(Subscription *subscription, const char *cure, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Whether some partitions have messages of which none has come yet. */
void subscription_await_partitions(Subscription *subscription, bool awaits);
void subscription_end(Subscription *subscription);

/* Hands what is staged to the engine. It must come before the connection ends. */
bool subscription_commit(Subscription *subscription);

int64_t subscription_durable_offset(Subscription *subscription, size_t partition);

#endif

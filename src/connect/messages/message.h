/* A message, and how it lies in an intake. */
#ifndef WEIR_CONNECT_MESSAGES_MESSAGE_H
#define WEIR_CONNECT_MESSAGES_MESSAGE_H

#include "connect/remote/intake.h"

#define NO_TIMESTAMP INT64_MIN

typedef struct Message {
    weir_string payload; /* without bytes for a tombstone */
    weir_string key;     /* may have none too */
    weir_string topic;
    int64_t partition;
    int64_t offset;
    int64_t timestamp_us; /* its sender's or its broker's */
    int64_t arrival_us;
} Message;

typedef enum MessageItemKind {
    ITEM_MESSAGE,
    ITEM_TORN,  /* a message that has not come whole */
    ITEM_MOVE,  /* a partition, its next offset, and the epoch */
    ITEM_GAP,   /* a cause and a cure */
    ITEM_AWAIT, /* whether partitions are awaited */
    ITEM_END,
} MessageItemKind;

static inline Item item_of_message(MessageItemKind kind, const Message *message)
{
    return (Item){kind,
                  {message->partition, message->offset, message->timestamp_us, message->arrival_us},
                  {message->payload, message->key, message->topic}};
}

static inline Message message_of_item(const Item *item)
{
    return (Message){item->texts[0],   item->texts[1],   item->texts[2],  item->numbers[0],
                     item->numbers[1], item->numbers[2], item->numbers[3]};
}

#endif

/* A subscription's side on its driver's thread. */
#include "connect/messages/subscription.h"

#include "base/wall_clock.h"

static bool put(Subscription *subscription, MessageItemKind kind, Message message)
{
    WallClock clock = wall_clock_of_system();
    subscription->arrival_us =
        time_max(subscription->arrival_us, clock.now_ns(clock.context) / 1000);
    message.arrival_us = subscription->arrival_us;
    Item item = item_of_message(kind, &message);
    intake_put(&subscription->intake, &item);
    return !subscription->intake.staged.failed &&
           bookmark_set(&subscription->received, (size_t)message.partition, message.offset + 1,
                        &subscription->link.memory);
}

bool subscription_put(Subscription *subscription, const Message *message)
{
    return put(subscription, ITEM_MESSAGE, *message);
}

bool subscription_put_torn(Subscription *subscription, const Message *message)
{
    return put(subscription, ITEM_TORN, *message);
}

bool subscription_move(Subscription *subscription, size_t partition, int64_t offset)
{
    Item item = {ITEM_MOVE, .numbers = {(int64_t)partition, offset, subscription->received.epoch}};
    intake_put(&subscription->intake, &item);
    return bookmark_set(&subscription->received, partition, offset, &subscription->link.memory);
}

void subscription_report_gap(Subscription *subscription, const char *cure, const char *format, ...)
{
    Error gap;
    error_clear(&gap);
    va_list arguments;
    va_start(arguments, format);
    error_set_list(&gap, SQLSTATE_WRONG_STATE, format, arguments);
    va_end(arguments);
    endpoint_scrub(&subscription->link.endpoint, &gap);
    intake_put(&subscription->intake,
               &(Item){ITEM_GAP, .texts = {text_of(gap.message), text_of(cure)}});
}

void subscription_await_partitions(Subscription *subscription, bool awaits)
{
    intake_put(&subscription->intake, &(Item){ITEM_AWAIT, .numbers = {awaits}});
}

void subscription_end(Subscription *subscription)
{
    intake_put(&subscription->intake, &(Item){.kind = ITEM_END});
}

int64_t subscription_durable_offset(Subscription *subscription, size_t partition)
{
    pthread_mutex_lock(&subscription->link.mutex);
    int64_t offset = bookmark_offset(&subscription->durable, partition);
    pthread_mutex_unlock(&subscription->link.mutex);
    return offset;
}

bool subscription_commit(Subscription *subscription)
{
    if (intake_commit(&subscription->intake)) {
        return true;
    }
    subscription_report_gap(subscription, "give Weir more memory",
                            "messages have been lost, since memory ran out");
    return false;
}

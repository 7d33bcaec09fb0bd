/* `stdout`. The library never prints, so this is a continuous result for the statement's handler.
 */
#include "connect/targets/target_class.h"

static bool is_same_handler(const weir_handler *left, const weir_handler *right)
{
    return left->context == right->context && left->open == right->open &&
           left->rows == right->rows && left->close == right->close;
}

/* Those that differ in any way are results of their own. */
static bool meets(const Target *target, const Target *other)
{
    return other->class == target->class && !target_is_refused(other) &&
           is_same_handler(&target->result->handler, &other->result->handler) &&
           target->result->is_live == other->result->is_live &&
           target_has_same_columns(target, other) &&
           target_options_difference(&target->options, &other->options) == NULL;
}

static bool start(Target *target, Error *error)
{
    (void)error;
    return result_open(target->result) || target_is_refused(target);
}

/* The handler has had every row already. */
static bool flush(Target *target, Error *error)
{
    (void)target;
    (void)error;
    return true;
}

static void close_result(Target *target)
{
    result_close(target->result);
}

const TargetClass STDOUT_TARGET_CLASS = {
    .size = sizeof(Target),
    .meets = meets,
    .start = start,
    .write = target_present,
    .flush = flush,
    .close = close_result,
};

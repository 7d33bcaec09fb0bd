#include "loop.h"

#include <string.h>

static bool meets_condition(const Loop *loop, int64_t variable)
{
    if (loop->comparison == NULL) {
        return true;
    }
    if (variable == loop->bound) {
        return strchr(loop->comparison, '=') != NULL;
    }
    return strchr(loop->comparison, variable < loop->bound ? '<' : '>') != NULL;
}

static Pass pass_at(const Loop *loop, int64_t variable, int64_t stamp)
{
    for (size_t index = 0; index < loop->window_count; index++) {
        int64_t right = loop->rights[index].factor * variable + loop->rights[index].offset;
        stamp = right > stamp ? right : stamp;
    }
    return (Pass){meets_condition(loop, variable), variable, stamp};
}

Pass first_pass(const Loop *loop)
{
    return pass_at(loop, loop->first, INT64_MIN);
}

Pass next_pass(const Loop *loop, Pass pass)
{
    return pass_at(loop, pass.variable + loop->step, pass.stamp);
}

int64_t first_stamp(const Loop *loop)
{
    Pass pass = first_pass(loop);
    return pass.is_made ? pass.stamp : INT64_MAX;
}

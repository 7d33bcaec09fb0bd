/* What a library may export in the place of a sound weir_routine. */
#include <weir.h>

WEIR_EXPORT void plain_function(weir_call *call);

void plain_function(weir_call *call)
{
    (void)call;
}

WEIR_EXPORT const char small_data = 1;
WEIR_EXPORT const uint64_t just_a_version = WEIR_ROUTINE_VERSION;
WEIR_EXPORT const weir_routine no_version = {.kind = WEIR_FUNCTION};
WEIR_EXPORT const weir_routine later_version = {.version = WEIR_ROUTINE_VERSION + 1};

WEIR_EXPORT const weir_routine changeable = {WEIR_ROUTINE_VERSION, WEIR_FUNCTION,
                                             {WEIR_DOUBLE},        WEIR_DOUBLE,
                                             .is_volatile = true,  .run = plain_function};

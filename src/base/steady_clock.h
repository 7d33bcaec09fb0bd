/* A clock that never goes back, for timeouts and measurements. No answer may depend on it. */
#ifndef WEIR_BASE_STEADY_CLOCK_H
#define WEIR_BASE_STEADY_CLOCK_H

#include <stdint.h>

int64_t steady_clock_ns(void);
int64_t steady_clock_ms(void);

#endif

/* Section 4 of the language: what a window holds. */
#ifndef REFERENCE_WINDOW_H
#define REFERENCE_WINDOW_H

#include "scenario.h"

/* `stream` is all of its rows up to `now`, in the order in which they count. */
Bag rows_in_window(const Window *window, Bag stream, int64_t now);

#endif

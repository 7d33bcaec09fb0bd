/* The few things that the command line asks of the operating system. */
#ifndef WEIR_CLI_SYSTEM_H
#define WEIR_CLI_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

/* Returns 0 once every byte is written, or else an errno. */
int system_write(int descriptor, const char *bytes, size_t length);

/* Keeps a file that is opened later from taking the place of a closed standard descriptor. */
void system_hold_standard_descriptors(void);

/* The cores that this process may run on, within its control group's quota. At least 1. */
long system_usable_cores(void);

#endif

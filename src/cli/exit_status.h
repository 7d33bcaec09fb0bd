/* What the process tells its caller. */
#ifndef WEIR_CLI_EXIT_STATUS_H
#define WEIR_CLI_EXIT_STATUS_H

typedef enum ExitStatus {
    STATUS_EXACT = 0,
    STATUS_ERROR = 1,
    STATUS_USAGE = 2,
    STATUS_INCIDENTS = 3,
} ExitStatus;

#endif

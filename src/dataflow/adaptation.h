/* Whether a running plan may change to suit its data. */
#ifndef WEIR_DATAFLOW_ADAPTATION_H
#define WEIR_DATAFLOW_ADAPTATION_H

typedef enum Adaptation {
    ADAPTATION_AUTO,
    ADAPTATION_RANDOM, /* for tests: plans change often, and for no reason */
    ADAPTATION_NEVER,
} Adaptation;

#endif

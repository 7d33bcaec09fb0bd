/* An engine on a simulated disk. */
#ifndef WEIR_TESTS_CRASHING_H
#define WEIR_TESTS_CRASHING_H

#include <weir.h>

typedef struct SimulatedDisk SimulatedDisk;

SimulatedDisk *crashing_disk_new(uint64_t seed);
void crashing_disk_free(SimulatedDisk *disk);

/* As `weir_use_folder`, for the disk's one folder. */
weir_status use_simulated_folder(weir *engine, SimulatedDisk *disk, const weir_handler *handler);

/* Closes the engine as a power cut would, once its log has all that it has done. */
void crash_after_sync(weir *engine, SimulatedDisk *disk);

#endif

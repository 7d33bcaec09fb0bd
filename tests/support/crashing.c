#include "support/crashing.h"

#include "engine/durable/folder.h"
#include "support/simulated_disk.h"

SimulatedDisk *crashing_disk_new(uint64_t seed)
{
    return simulated_disk_new(seed);
}

void crashing_disk_free(SimulatedDisk *disk)
{
    simulated_disk_free(disk);
}

weir_status use_simulated_folder(weir *engine, SimulatedDisk *disk, const weir_handler *handler)
{
    engine->disk = simulated_disk_interface(disk);
    return weir_use_folder(engine, "/simulated", handler);
}

void crash_after_sync(weir *engine, SimulatedDisk *disk)
{
    journal_sync(engine, &engine->error);
    simulated_disk_crash(disk);
    weir_close(engine);
    simulated_disk_restart(disk, LOSS_OF_ALL);
}

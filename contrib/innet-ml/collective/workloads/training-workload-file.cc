// SPDX-License-Identifier: GPL-2.0-only

#include "training-workload-file.h"

#include "ns3/innet-error.h"

namespace ns3::innet
{

TrainingModel
LoadTrainingModel(const std::string& nameOrPath, Picoseconds timeUnit)
{
    LoadedWorkload loaded = LoadWorkload(nameOrPath, {timeUnit});
    if (!loaded.model)
    {
        throw InputError(loaded.workload.name + " is not only data parallel, with an ALLREDUCE " +
                         "of weight gradients among all workers; the scenario training runs it");
    }
    return std::move(*loaded.model);
}

} // namespace ns3::innet

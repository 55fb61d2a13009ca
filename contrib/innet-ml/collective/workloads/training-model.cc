// SPDX-License-Identifier: GPL-2.0-only

#include "training-model.h"

#include <algorithm>

namespace ns3::innet
{

uint64_t
TrainingModel::GetGradientBytes() const
{
    uint64_t bytes = 0;
    for (const TrainingLayer& layer : layers)
    {
        bytes += layer.gradientBytes;
    }
    return bytes;
}

TrainingSchedule::TrainingSchedule(const TrainingModel& model, uint64_t bucketBytes)
{
    for (const TrainingLayer& layer : model.layers)
    {
        passes += layer.forward;
    }
    uint64_t waiting = 0;
    for (auto layer = model.layers.rbegin(); layer != model.layers.rend(); ++layer)
    {
        passes += layer->recomputation + layer->weightGradient + layer->inputGradient;
        const Picoseconds ready = passes - (model.inputGradientFirst ? 0 : layer->inputGradient);
        if (layer->gradientBytes > 0)
        {
            if (buckets.empty() || waiting >= bucketBytes)
            {
                buckets.push_back({});
                waiting = 0;
            }
            waiting += layer->gradientBytes;
            buckets.back() = {ready, (waiting + 3) / 4, buckets.back().update + layer->update};
        }
    }
    ideal = passes;
    for (const GradientBucket& bucket : buckets)
    {
        ideal = std::max(ideal, bucket.ready + bucket.update);
    }
}

} // namespace ns3::innet

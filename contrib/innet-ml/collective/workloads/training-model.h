// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_MODEL_H
#define TRAINING_MODEL_H

#include "ns3/innet-quantity.h"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/// What one layer costs a worker in an iteration.
struct TrainingLayer
{
    std::string name;               ///< Need not be unique.
    Picoseconds forward = 0;        ///< Its part of the forward pass.
    Picoseconds weightGradient = 0; ///< Of the backward pass; its gradient is then ready.
    Picoseconds inputGradient = 0;  ///< Of the backward pass, for the layer before.
    Picoseconds update = 0;         ///< After its AllReduce, beside other work.
    uint64_t gradientBytes = 0;     ///< To be reduced; may be none.
    Picoseconds recomputation = 0;  ///< Of its input from a checkpoint, before its gradients.
};

/// A network that is trained with data parallelism.
struct TrainingModel
{
    static constexpr double MAX_COMPUTE = 1e4 * SECOND; ///< Of an iteration.

    std::string name;                  ///< A built-in model's, or the file's.
    std::vector<TrainingLayer> layers; ///< In the order of the forward pass.
    std::vector<std::string> notices;  ///< What the user should hear about its file.
    bool inputGradientFirst = false;   ///< Whether that comes before a layer's weight gradient.
    std::optional<uint32_t> workers{}; ///< If its file says how many.

    /// @return The bytes that a worker reduces in an iteration.
    uint64_t GetGradientBytes() const;
};

/// One AllReduce of an iteration.
struct GradientBucket
{
    Picoseconds ready;  ///< From the start of the iteration.
    uint64_t elements;  ///< Of 4 bytes.
    Picoseconds update; ///< The work that follows it.
};

/// An iteration as a worker sees it: compute runs on, and gradients go out as they become ready.
struct TrainingSchedule
{
    /// @param bucketBytes Gradients wait until they make this much together; 0 sends each alone.
    TrainingSchedule(const TrainingModel& model, uint64_t bucketBytes);

    std::vector<GradientBucket> buckets; ///< Last layer first.
    Picoseconds passes = 0;              ///< When the backward pass ends.
    Picoseconds ideal = 0;               ///< When the iteration would, if AllReduce took no time.
};

} // namespace ns3::innet

#endif // TRAINING_MODEL_H

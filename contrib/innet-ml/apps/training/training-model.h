// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_MODEL_H
#define TRAINING_MODEL_H

#include "ns3/innet-quantity.h"

#include <cstdint>
#include <string>
#include <vector>

namespace ns3::innet
{

/// What one layer costs a worker in an iteration.
struct TrainingLayer
{
    std::string name;               ///< Need not be unique.
    Picoseconds forward = 0;        ///< Its part of the forward pass.
    Picoseconds weightGradient = 0; ///< Of the backward pass, until its gradient is ready.
    Picoseconds inputGradient = 0;  ///< Of the backward pass, after that.
    Picoseconds update = 0;         ///< After its AllReduce, beside other work.
    uint64_t gradientBytes = 0;     ///< To be reduced; may be none.
};

/// A network that is trained with data parallelism.
struct TrainingModel
{
    std::string name;                  ///< A built-in model's, or the file's.
    std::vector<TrainingLayer> layers; ///< In the order of the forward pass.
    std::vector<std::string> notices;  ///< What its file holds that is not simulated as written.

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

// SPDX-License-Identifier: GPL-2.0-only

#ifndef TRAINING_POLICY_H
#define TRAINING_POLICY_H

#include "training-model.h"

#include <set>
#include <string>
#include <string_view>

namespace ns3::innet
{

/// The way out of each refusal of a workload that asks for more.
constexpr const char* DATA_PARALLEL_ONLY =
    "give a data-parallel workload, in which all workers ALLREDUCE the weight gradients and "
    "every other collective is NONE";

/// The first line of a layer workload: how the work is split, and in which order it is done.
class TrainingPolicy
{
  public:
    /// @return Whether @p line begins with the name of a policy, simulated or not.
    static bool IsPolicy(std::string_view line);

    /// Throws InputError unless @p line describes plain data parallelism.
    explicit TrainingPolicy(std::string_view line = "DATA");

    /// @return Whether each row names a policy of its own, in one more field.
    bool IsByRow() const;

    /// Gives @p model, whose layers are as the rows have them, the work that the policy does.
    void Apply(TrainingModel& model) const;

  private:
    void ReadOption(const std::string& key, const std::vector<std::string>& values);
    void AddRecomputation(std::vector<TrainingLayer>& layers) const;

    std::string m_name;                ///< In lower case.
    std::optional<uint32_t> m_workers; ///< all_gpus.
    std::set<uint64_t> m_checkpoints;  ///< Rows whose input is kept for the backward pass.
    std::set<uint64_t> m_initiators;   ///< Rows whose input is computed again from there.
};

} // namespace ns3::innet

#endif // TRAINING_POLICY_H

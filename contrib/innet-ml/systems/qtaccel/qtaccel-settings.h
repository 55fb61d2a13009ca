// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_SETTINGS_H
#define QTACCEL_SETTINGS_H

#include "ns3/fpga-profile.h"
#include "ns3/innet-fixed.h"
#include "ns3/type-id.h"

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace ns3::innet
{

/// How actions are chosen, and what is learned from them.
enum class QtaccelAlgorithm : uint8_t
{
    Q_LEARNING, ///< Random actions; learns the value of the best policy.
    SARSA,      ///< Epsilon-greedy actions; learns the value of that policy.
    BOLTZMANN,  ///< Q-learning, with actions drawn in proportion to exp(Q / temperature).
    EXP3,       ///< Exponential weights; the Q table holds their logarithms.
};

/// @return Each algorithm's name, as flags and files spell it.
const std::vector<std::pair<std::string, QtaccelAlgorithm>>& GetQtaccelAlgorithms();

/// All of a design but its environments and its device.
struct QtaccelSettings
{
    static constexpr unsigned MIN_BITS = 4;                 ///< The narrowest Q value.
    static constexpr unsigned MAX_BITS = 32;                ///< The widest.
    static constexpr uint32_t MAX_PIPELINES = 256;          ///< The most agents.
    static constexpr uint32_t MAX_EPISODE_STEPS = 1U << 30; ///< The longest episode.
    static constexpr double MIN_TEMPERATURE = 1.0 / 1024;   ///< The greediest Boltzmann policy.

    QtaccelAlgorithm algorithm = QtaccelAlgorithm::Q_LEARNING; ///< What it runs.
    FpgaMemory memory = FpgaMemory::BLOCK; ///< Where the learned tables are kept.
    FixedFormat format{18, 16};            ///< Of Q values and rewards.
    bool exactMax = false;                 ///< Whether Qmax also falls.
    bool sharedTable = false;              ///< Whether two pipelines learn one table.
    uint32_t pipelines = 1;                ///< Agents.
    uint32_t episodeSteps = 64;            ///< An episode is cut off after this many.
    double alpha = 0.5;                    ///< The learning rate.
    double gamma = 0.99;                   ///< The discount.
    double epsilon = 0.1;                  ///< The share of random actions in SARSA and EXP3.
    double temperature = 0.5;              ///< Of the Boltzmann policy.
    double noise = 0;                      ///< The standard deviation of every reward.
    uint64_t seed = 1;                     ///< Decides the contents of the LFSRs.

    /// @return The pipelines that work on one table: 1 or 2.
    uint32_t GetLanes() const;

    /// @return The number of separate Q tables.
    uint32_t GetLearners() const;

    /// @return Whether actions are drawn from a table of probabilities.
    bool HasProbabilityTable() const;

    /// @return The first contents of a pipeline's LFSR.
    uint64_t GetLfsrSeed(uint32_t pipeline) const;

    /// Throws an InputError if a value is out of range or two do not go together.
    void Check() const;
};

/// @return The type ns3::innet::Qtaccel, whose attributes every accelerator and endpoint takes.
TypeId GetQtaccelTypeId();

/// @return @p settings with those attributes that the user has set.
QtaccelSettings ApplyQtaccelAttributes(QtaccelSettings settings);

/// @return @p settings as design.json has them.
Document DescribeQtaccelSettings(const QtaccelSettings& settings);

/// @return The settings that DescribeQtaccelSettings wrote.
QtaccelSettings ReadQtaccelSettings(const Document& map);

} // namespace ns3::innet

#endif // QTACCEL_SETTINGS_H

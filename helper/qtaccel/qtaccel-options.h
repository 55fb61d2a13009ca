// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_OPTIONS_H
#define QTACCEL_OPTIONS_H

#include "ns3/qtaccel-design.h"

#include <optional>
#include <string>

namespace ns3::innet
{

class Flags;
class RunRecord;

/// The flags of the qtaccel scenario, and the design that they stand for.
struct QtaccelOptions
{
    QtaccelSettings settings;             ///< All that needs no working out.
    QtaccelGridRewards rewards;           ///< On a map.
    std::string algorithm = "qlearning";  ///< One of the module's, or "egreedy".
    std::string profile = "xcvu13p";      ///< The device.
    std::string map;                      ///< A user's map, or empty.
    std::string table;                    ///< A user's transition table, or empty.
    uint32_t states = 1024;               ///< Of the built-in grid.
    uint32_t actions = 4;                 ///< Of a map, or the arms of a bandit.
    uint32_t armStates = 1;               ///< Of each arm of a bandit.
    double obstacles = 0.15;              ///< Their share of the built-in grid.
    std::optional<uint64_t> samples;      ///< Of all pipelines together.
    std::optional<unsigned> fractionBits; ///< Of a Q value.
    std::optional<uint32_t> episodeSteps; ///< The longest episode.
    std::optional<bool> exactMax;         ///< Whether Qmax also falls.
    std::optional<double> alpha;          ///< The learning rate.
    std::optional<double> gamma;          ///< The discount.
    std::optional<double> noise;          ///< The standard deviation of rewards.

    /// Adds a flag for each option.
    void AddFlags(Flags& flags);

    /**
     * Reads the files and builds the design, with a seed from ns-3's random streams.
     * Each option that was left to be worked out is given its value.
     * @param run Is told of flags that this design has no use for.
     */
    QtaccelDesign MakeDesign(RunRecord& run);

    /// @return The samples of one pipeline, after MakeDesign.
    uint64_t GetSamplesPerPipeline() const;

  private:
    /// @return Whether the environment is the built-in bandit.
    bool IsBandit() const;

    /// @return The settings, but for those that depend on the environment.
    QtaccelSettings MakeSettings();

    /// @return The environment, or one for each of @p learners.
    std::vector<QtaccelWorld> MakeWorlds(uint32_t learners) const;

    /// Names the flags that the algorithm or @p world ignores. It comes before Adapt.
    void NoticeUnusedFlags(RunRecord& run, const QtaccelWorld& world) const;

    /// Works out the options that depend on the environment.
    void Adapt(QtaccelDesign& design);
};

} // namespace ns3::innet

#endif // QTACCEL_OPTIONS_H

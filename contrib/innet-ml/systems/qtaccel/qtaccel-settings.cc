// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-settings.h"

#include "ns3/fpga-lfsr.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

void
CheckRange(const char* name, double value, double least, double most)
{
    const bool inside = value >= least && value <= most; // NaN is not
    if (!inside)
    {
        throw InputError(
            Concat("--", name, " must be from ", least, " to ", most, ", not ", value));
    }
}

} // namespace

const std::vector<std::pair<std::string, QtaccelAlgorithm>>&
GetQtaccelAlgorithms()
{
    static const std::vector<std::pair<std::string, QtaccelAlgorithm>> names = {
        {"qlearning", QtaccelAlgorithm::Q_LEARNING},
        {"sarsa", QtaccelAlgorithm::SARSA},
        {"boltzmann", QtaccelAlgorithm::BOLTZMANN},
        {"exp3", QtaccelAlgorithm::EXP3}};
    return names;
}

uint32_t
QtaccelSettings::GetLanes() const
{
    return sharedTable ? 2 : 1;
}

uint32_t
QtaccelSettings::GetLearners() const
{
    return pipelines / GetLanes();
}

bool
QtaccelSettings::HasProbabilityTable() const
{
    return algorithm == QtaccelAlgorithm::BOLTZMANN || algorithm == QtaccelAlgorithm::EXP3;
}

uint64_t
QtaccelSettings::GetLfsrSeed(uint32_t pipeline) const
{
    return FpgaLfsr::Spread(seed, pipeline);
}

void
QtaccelSettings::Check() const
{
    CheckRange("bits", format.bits, MIN_BITS, MAX_BITS);
    CheckRange("fraction-bits", format.fractionBits, 0, format.bits - 1);
    CheckRange("pipelines", pipelines, 1, MAX_PIPELINES);
    CheckRange("episode-steps", episodeSteps, 1, MAX_EPISODE_STEPS);
    CheckRange("alpha", alpha, 0, 1);
    CheckRange("gamma", gamma, 0, 1);
    CheckRange("epsilon", epsilon, 0, 1);
    CheckRange("temperature", temperature, MIN_TEMPERATURE, 1 / MIN_TEMPERATURE);
    CheckRange("noise", noise, 0, format.ToDouble(format.Max()));
    if (sharedTable && pipelines != 2)
    {
        throw InputError(Concat("--shared-table needs --pipelines=2, not ", pipelines));
    }
    if (sharedTable && HasProbabilityTable())
    {
        throw InputError("--shared-table is not for boltzmann or exp3");
    }
}

} // namespace ns3::innet

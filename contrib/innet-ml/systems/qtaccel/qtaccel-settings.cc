// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-settings.h"

#include "qtaccel-arithmetic.h"

#include "ns3/double.h"
#include "ns3/fpga-lfsr.h"
#include "ns3/innet-error.h"
#include "ns3/innet-settings.h"
#include "ns3/innet-text.h"
#include "ns3/object.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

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

[[maybe_unused]] const TypeId REGISTERED_QTACCEL = GetQtaccelTypeId();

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

TypeId
GetQtaccelTypeId()
{
    static const TypeId tid = [] {
        TypeId type = TypeId("ns3::innet::Qtaccel").SetParent<Object>().SetGroupName("InnetMl");
        const auto count =
            [&](auto name, auto help, uint32_t usual, uint32_t least, uint32_t most) {
                AddSetting(type,
                           name,
                           help,
                           UintegerValue(usual),
                           MakeUintegerChecker<uint32_t>(least, most));
            };
        const auto rate = [&](auto name, auto help, double usual, double least) {
            AddSetting(type, name, help, DoubleValue(usual), MakeDoubleChecker<double>(least, 1));
        };
        using S = QtaccelSettings;
        const S s;
        const char* algorithms = "qlearning, sarsa, boltzmann or exp3";
        AddSetting(type, "Algorithm", algorithms, StringValue("qlearning"), MakeStringChecker());
        count("Bits", "Width of a Q value", s.format.bits, S::MIN_BITS, S::MAX_BITS);
        count("FractionBits",
              "Its bits after the point",
              s.format.fractionBits,
              0,
              S::MAX_BITS - 1);
        count("Pipelines", "Agents on the device", s.pipelines, 1, S::MAX_PIPELINES);
        rate("Alpha", "Learning rate", s.alpha, 1.0 / QTACCEL_RATE_ONE);
        rate("Gamma", "Discount", s.gamma, 0);
        rate("Epsilon", "Share of random actions", s.epsilon, 0);
        return type;
    }();
    return tid;
}

QtaccelSettings
ApplyQtaccelAttributes(QtaccelSettings settings)
{
    Flags flags;
    flags.AddChoice("algorithm", "", settings.algorithm, GetQtaccelAlgorithms());
    flags.Add("bits", "", settings.format.bits);
    flags.Add("fraction-bits", "", settings.format.fractionBits);
    flags.Add("pipelines", "", settings.pipelines);
    flags.Add("alpha", "", settings.alpha);
    flags.Add("gamma", "", settings.gamma);
    flags.Add("epsilon", "", settings.epsilon);
    AdoptSettings(GetQtaccelTypeId(), flags);
    return settings;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "pisa-fabric.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{

namespace
{

constexpr int64_t MOST_WEIGHT = 1000;
constexpr double MOST_BUFFER_BYTES = 1ULL << 40;

ClassWeights
ParseWeights(const std::string& text)
{
    ClassWeights weights{};
    if (ToLower(Trim(text)) == "none")
    {
        return weights;
    }
    for (const std::string& item : Split(text, '+'))
    {
        const std::vector<std::string> parts = Split(item, ':');
        if (parts.size() != 2)
        {
            throw InputError(Quote(item) + " is not CLASS:WEIGHT; write them as in 3:70+4:30");
        }
        const int64_t priority = ParseInteger(parts[0], 0, TRAFFIC_CLASSES - 1);
        if (std::exchange(weights[priority], ParseInteger(parts[1], 1, MOST_WEIGHT)) != 0)
        {
            throw InputError(Concat("class ", priority, " has two weights"));
        }
    }
    return weights;
}

uint8_t
ParseClasses(const std::string& text, uint8_t automatic)
{
    const std::string word = ToLower(Trim(text));
    if (word == "auto" || word == "all")
    {
        return word == "all" ? UINT8_MAX : automatic;
    }
    uint8_t classes = 0;
    for (const std::string& item : Split(text, '+'))
    {
        classes |= 1U << ParseInteger(item, 0, TRAFFIC_CLASSES - 1);
    }
    return classes;
}

} // namespace

void
FabricOptions::AddFlags(Flags& flags)
{
    flags
        .AddBytes("buffer",
                  "Each switch's packet memory; auto is the chip's, or 32 MiB beyond all headroom",
                  buffer)
        .Range(1, MOST_BUFFER_BYTES);
    flags.Add("class-weights",
              "Classes that share a port by weight, as 3:70+4:30, below the others; or none",
              weights);
    flags.Add("pfc", "RoCE: switches pause links in place of dropping", pfc);
    flags.Add("pfc-classes",
              "RoCE: the lossless classes, as 3+5, or all; auto is those of the flows",
              lossless);
    flags
        .Add("pfc-alpha",
             "RoCE: a port's class is paused beyond this many times the free buffer",
             pfcAlpha)
        .Range(1e-4, 1e3);
    flags.Add("ecn", "RoCE: switches mark packets by the depth of their queue", marks);
    flags.AddBytes("ecn-min", "RoCE: queue where marking begins, for each 100 Gb/s", ecn.minBytes)
        .Range(0, MOST_BUFFER_BYTES);
    flags.AddBytes("ecn-max", "RoCE: queue beyond which all are marked, likewise", ecn.maxBytes)
        .Range(0, MOST_BUFFER_BYTES);
    flags.AddProbability("ecn-probability", "RoCE: chance of a mark at ecn-max", ecn.probability);
}

ClassSettings
FabricOptions::MakeRdmaSettings(uint8_t classes, uint32_t largestFrame) const
{
    if (marks && ecn.maxBytes < ecn.minBytes)
    {
        throw InputError(
            Concat("--ecn-max (", FormatBytes(ecn.maxBytes), ") is below --ecn-min (") +
            FormatBytes(ecn.minBytes) + "); give both");
    }
    ClassSettings settings = MakePlainSettings().value_or(ClassSettings());
    WithContext("--pfc-classes", [&] { classes = ParseClasses(lossless, classes); });
    settings.lossless = pfc ? classes : 0;
    settings.ecn = marks ? std::optional(ecn) : std::nullopt;
    settings.pfcAlpha = pfcAlpha;
    settings.largestFrame = largestFrame;
    return settings;
}

std::optional<ClassSettings>
FabricOptions::MakePlainSettings() const
{
    ClassSettings settings;
    WithContext("--class-weights", [&] { settings.weights = ParseWeights(weights); });
    return settings.weights != ClassWeights() ? std::optional(settings) : std::nullopt;
}

} // namespace ns3::innet

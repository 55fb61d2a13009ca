// SPDX-License-Identifier: GPL-2.0-only

#include "qtaccel-design.h"

#include "ns3/innet-error.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr int FORMAT = 1;

QtaccelAlgorithm
ReadAlgorithm(const Document& value)
{
    for (const auto& [name, algorithm] : GetQtaccelAlgorithms())
    {
        if (name == value.AsText())
        {
            return algorithm;
        }
    }
    value.Fail("unknown algorithm " + Quote(value.AsText()));
}

/// A table's moves are one text of "next reward terminal" lines: a million documents are too big.
Document
DescribeWorld(const QtaccelWorld& world)
{
    Document out = Document::Map({{"actions", world.GetActions()}});
    if (const QtaccelGrid* grid = world.GetGrid())
    {
        out.Set("map", Document::ListOf(grid->rows));
        out.Set("goal_reward", world.GetGridRewards().goal);
        out.Set("wall_reward", world.GetGridRewards().wall);
        out.Set("step_reward", world.GetGridRewards().step);
        return out;
    }
    std::string moves;
    for (uint32_t state = 0; state < world.GetWidth(); ++state)
    {
        for (uint32_t action = 0; action < world.GetActions(); ++action)
        {
            const QtaccelMove move = world.GetMove(state, action);
            moves += Concat(move.next, ' ', move.reward, move.terminal ? " 1\n" : " 0\n");
        }
    }
    out.Set("moves", std::move(moves));
    return out;
}

std::vector<QtaccelMove>
ReadMoves(const Document& text)
{
    std::vector<QtaccelMove> moves;
    LineReader lines = LineReader::FromText("moves", text.AsText());
    while (lines.Next())
    {
        const std::vector<std::string> words = lines.GetWords();
        if (words.size() != 3)
        {
            lines.Fail("expected a next state, a reward, and 0 or 1");
        }
        const auto next = static_cast<uint32_t>(ParseUnsigned(words[0], QtaccelWorld::MAX_STATES));
        moves.push_back({next, ParseBool(words[2]), ParseReal(words[1])});
    }
    return moves;
}

QtaccelWorld
ReadWorld(const Document& map)
{
    const auto actions =
        static_cast<uint32_t>(map.At("actions").AsUnsigned(QtaccelWorld::MAX_ACTIONS));
    if (const Document* moves = map.Find("moves"))
    {
        return WithContext(map.Where(), [&] { return QtaccelWorld(ReadMoves(*moves), actions); });
    }
    std::string rows;
    for (const Document& row : map.At("map").GetItems())
    {
        rows += row.AsText() + "\n";
    }
    return {ParseQtaccelGrid(LineReader::FromText(map.At("map").Where(), rows)),
            actions,
            {map.At("goal_reward").AsReal(),
             map.At("wall_reward").AsReal(),
             map.At("step_reward").AsReal()}};
}

} // namespace

Document
DescribeQtaccelSettings(const QtaccelSettings& settings)
{
    const auto& names = GetQtaccelAlgorithms();
    const auto named = std::find_if(names.begin(), names.end(), [&](const auto& entry) {
        return entry.second == settings.algorithm;
    });
    return Document::Map({{"algorithm", named->first},
                          {"ultra_ram", settings.memory == FpgaMemory::ULTRA},
                          {"bits", settings.format.bits},
                          {"fraction_bits", settings.format.fractionBits},
                          {"exact_max", settings.exactMax},
                          {"shared_table", settings.sharedTable},
                          {"pipelines", settings.pipelines},
                          {"episode_steps", settings.episodeSteps},
                          {"alpha", settings.alpha},
                          {"gamma", settings.gamma},
                          {"epsilon", settings.epsilon},
                          {"temperature", settings.temperature},
                          {"noise", settings.noise},
                          {"seed", settings.seed}});
}

QtaccelSettings
ReadQtaccelSettings(const Document& map)
{
    QtaccelSettings settings;
    settings.algorithm = ReadAlgorithm(map.At("algorithm"));
    settings.memory = map.At("ultra_ram").AsBool() ? FpgaMemory::ULTRA : FpgaMemory::BLOCK;
    settings.format.bits = map.At("bits").AsUnsigned(QtaccelSettings::MAX_BITS);
    settings.format.fractionBits = map.At("fraction_bits").AsUnsigned(QtaccelSettings::MAX_BITS);
    settings.exactMax = map.At("exact_max").AsBool();
    settings.sharedTable = map.At("shared_table").AsBool();
    settings.pipelines = map.At("pipelines").AsUnsigned(QtaccelSettings::MAX_PIPELINES);
    settings.episodeSteps = map.At("episode_steps").AsUnsigned(QtaccelSettings::MAX_EPISODE_STEPS);
    settings.alpha = map.At("alpha").AsReal();
    settings.gamma = map.At("gamma").AsReal();
    settings.epsilon = map.At("epsilon").AsReal();
    settings.temperature = map.At("temperature").AsReal();
    settings.noise = map.At("noise").AsReal();
    settings.seed = map.At("seed").AsUnsigned();
    WithContext(map.Where(), [&] { settings.Check(); });
    return settings;
}

Document
DescribeQtaccel(const QtaccelDesign& design)
{
    Document section = Document::Map({{"format", FORMAT},
                                      {"settings", DescribeQtaccelSettings(design.settings)},
                                      {"profile", design.profile.source}});
    Document& worlds = section.Set("worlds", Document::List());
    for (const QtaccelWorld& world : design.worlds)
    {
        worlds.Append(DescribeWorld(world));
    }
    return section;
}

QtaccelDesign
ReadQtaccelDesign(const Document& section)
{
    section.RequireFormat(FORMAT);
    QtaccelDesign design;
    design.settings = ReadQtaccelSettings(section.At("settings"));
    design.profile = ReadFpgaProfile(section.At("profile"));
    for (const Document& world : section.At("worlds").GetItems())
    {
        design.worlds.push_back(ReadWorld(world));
    }
    return design;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

// Changes each flag of each scenario in turn. One that is accepted must change the results.

#include "scenario-case.h"

#include <cmath>
#include <set>

namespace ns3::innet
{
namespace
{

/// @return Values near the one that a flag has, as far as its kind tells any.
Words
ProposeValues(const Document& flag, const std::string& current)
{
    const std::string& kind = flag.At("kind").AsText();
    if (kind == "boolean")
    {
        return {current == "true" ? "false" : "true"};
    }
    Words values;
    for (const Document& choice : flag.GetItems("choices"))
    {
        if (choice.AsText() != current)
        {
            values.push_back(choice.AsText());
        }
    }
    const std::map<std::string, Words> fromNothing = {{"integer", {"1", "2", "16"}},
                                                      {"real", {"0.02", "0.5"}},
                                                      {"bytes", {"1KiB"}},
                                                      {"rate", {"1Gbps"}},
                                                      {"duration", {"1us", "1ms"}}};
    if (fromNothing.count(kind) == 0)
    {
        return values;
    }
    char* unit = nullptr;
    const double number = std::strtod(current.c_str(), &unit);
    if (number == 0)
    {
        return fromNothing.at(kind);
    }
    const bool whole = kind == "integer";
    return {Concat(whole ? std::floor(number / 2) : number / 2, unit),
            Concat(number * 2, unit),
            Concat(number + 1, unit)};
}

class FlagsTest : public ScenarioCase
{
  protected:
    /// @return A run with the base flags and @p context, made once.
    const ScenarioRun& GetReference(const std::string& context)
    {
        return m_references.try_emplace(context, GetParam(), MakeFlags(context)).first->second;
    }

    /// Of a choice, each accepted value must give results of its own; of another flag, one.
    void CheckFlag(const Document& flag, const Document& entry)
    {
        entry.AllowOnly({"with", "value", "idle"});
        const std::string& name = flag.At("name").AsText();
        const std::string context = entry.Get("with", "").AsText();
        const ScenarioRun& reference = GetReference(context);
        ASSERT_LE(reference.GetResult().status, 1)
            << "--" << name << ": " << reference.GetResult().err;
        const auto before = ReadResults(reference);
        const std::string current = reference.GetSummary().At("parameters").At(name).ToText();
        const Words values = entry.Has("value") ? SplitWords(entry.At("value").ToText())
                                                : ProposeValues(flag, current);
        const bool each = flag.At("kind").AsText() == "choice";
        bool effective = false;
        std::string story;
        for (std::size_t i = 0; i < values.size() && (each || !effective); ++i)
        {
            const std::string change = Concat("--", name, '=', values[i]);
            const ScenarioRun run(GetParam(), MakeFlags(context + " " + change));
            const bool accepted = std::filesystem::exists(run.GetPath("summary.json"));
            EXPECT_TRUE(accepted || run.GetResult().status == 2) << change << run.GetResult().err;
            const bool changed = accepted && ReadResults(run) != before;
            EXPECT_FALSE(each && accepted && !changed) << change << " is the same as " << current;
            EXPECT_TRUE(!entry.Has("idle") ||
                        run.GetResult().err.find("--" + name) != std::string::npos)
                << change << " is ignored in silence";
            effective = effective || changed;
            story +=
                Concat("\n  ", change, ": ", accepted ? "accepted" : Trim(run.GetResult().err));
        }
        const char* verdict =
            effective ? " is listed as idle, but has an effect" : " has no effect";
        EXPECT_NE(effective, entry.Has("idle"))
            << "--" << name << verdict << "; see test/scenarios/" << GetParam() << ".toml" << story;
    }

  private:
    std::map<std::string, ScenarioRun> m_references;
};

TEST_P(FlagsTest, EachFlagHasAnEffect)
{
    Document flags = ListScenarioFlags(GetScenario()).At("flags");
    flags.Append(Document::Map({{"name", "RngRun"}, {"kind", "integer"}}));
    const Document entries = m_data.Get("flags", Document::Map());
    const Document inherited =
        ReadData(m_data.Get("like", GetParam()).AsText()).Get("flags", Document::Map());
    std::set<std::string> elsewhere;
    if (m_data.Has("shares"))
    {
        const auto list = [this](const char* key) {
            return ListScenarioFlags(GetProgram("innet-" + m_data.At(key).AsText())).At("flags");
        };
        const Document shared = list("shares");
        const Document like = list("like");
        for (const Document& flag : shared.GetItems())
        {
            elsewhere.insert(flag.At("name").AsText());
        }
        for (const Document& flag : like.GetItems())
        {
            elsewhere.erase(flag.At("name").AsText());
        }
    }
    Words names;
    for (const Document& flag : flags.GetItems())
    {
        names.push_back(flag.At("name").AsText());
        if (!flag.Get("transient", false).AsBool() &&
            (entries.Has(names.back()) || elsewhere.count(names.back()) == 0))
        {
            CheckFlag(flag,
                      entries.Get(names.back(), inherited.Get(names.back(), Document::Map())));
        }
    }
    entries.AllowOnly(names);
}

/// Without this, a flag would seem to have an effect whenever two runs differ by chance.
TEST_P(FlagsTest, TheParametersOfARunRepeatIt)
{
    const ScenarioRun& first = GetReference("");
    EXPECT_EQ(first.GetResult().status, 0) << first.GetResult().err;
    const ScenarioRun second(GetParam(), {"--config=" + first.GetPath("summary.json")});
    EXPECT_TRUE(ReadResults(first) == ReadResults(second));
}

INSTANTIATE_TEST_SUITE_P(Each,
                         FlagsTest,
                         testing::ValuesIn(ScenarioCase::List()),
                         ScenarioCase::Name);

} // namespace
} // namespace ns3::innet

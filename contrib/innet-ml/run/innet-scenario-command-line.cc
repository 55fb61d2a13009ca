// SPDX-License-Identifier: GPL-2.0-only

#include "innet-scenario-command-line.h"

#include "innet-attribute-flags.h"
#include "innet-fatal-guard.h"
#include "innet-output-folder.h"
#include "innet-summary-flags.h"

#include "ns3/command-line.h"
#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"
#include "ns3/rng-seed-manager.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr const char* GENERAL_HELP = R"(
General Arguments:
    --RngRun=N:                    The replication: another N gives other random numbers.
    --ns3::Class::Attribute=VALUE: Set the default of an ns-3 attribute.
    --PrintAttributes=ns3::Class:  List the attributes of a class.
    --PrintGroup=InnetMl:          List this module's classes.
    --PrintGlobals:                List ns-3's global values.
    --list-flags:                  List the flags and attributes as JSON.
    --help, --PrintHelp:           Print this help.
)";

/// The generator's first modulus; ns-3 aborts on a seed that is not below it.
constexpr int64_t MOST_SEED = 4294944442;

/// @return @p words with each "--ATTRIBUTE VALUE" made one, as flags may be written that way.
std::vector<std::string>
JoinAttributeValues(const std::vector<std::string>& words)
{
    std::set<std::string> needValue;
    for (const auto& [name, kind] : ListAttributeFlags())
    {
        if (kind != FlagKind::BOOLEAN)
        {
            needValue.insert("--" + name);
        }
    }
    std::vector<std::string> joined;
    for (std::size_t i = 0; i < words.size(); ++i)
    {
        std::string& word = joined.emplace_back(words[i]);
        if (needValue.count(word) > 0)
        {
            if (i + 1 == words.size() || StartsWith(words[i + 1], "--"))
            {
                throw InputError(Concat(word, " needs a value: ", word, "=VALUE"));
            }
            word += "=" + words[++i];
        }
    }
    return joined;
}

} // namespace

void
AddLogFlags(Flags& flags, const Document& scenario)
{
    const auto add = [&](const char* name, const char* help, bool& variable) {
        const auto isOwn = [&](const Document& flag) {
            return flag.At("name").AsText() == name && flag.At("help").AsText() != help;
        };
        if (std::none_of(scenario.GetItems().begin(), scenario.GetItems().end(), isOwn))
        {
            flags.Add(name, help, variable).Transient();
        }
    };
    add("quiet", "Print only errors, and what --json asks for", GetVerbosity().quiet);
    add("verbose", "Also tell of the files used and the programs started", GetVerbosity().verbose);
}

ScenarioCommandLine::ScenarioCommandLine(std::string scenario, std::vector<std::string> words)
    : m_scenario(std::move(scenario)),
      m_words(std::move(words))
{
}

Flags&
ScenarioCommandLine::GetFlags()
{
    return m_flags;
}

const ScenarioCommandLine::Common&
ScenarioCommandLine::GetCommon() const
{
    return m_common;
}

void
ScenarioCommandLine::AddCommonFlags()
{
    Common& c = m_common;
    m_flags.Add("pcap", "Capture packets into pcap files", c.pcap);
    m_flags.Add("timeline", "Write timeline.json, for Perfetto", c.timeline);
    m_flags.Add("trace-packets", "Write packets.csv, a row a packet", c.tracePackets);
    m_flags.AddInput("config", "Read flags from a TOML file, or from a summary.json", c.config)
        .Transient();
    m_flags.Add("out", "The run's folder; results/" + m_scenario + "-N if empty", c.out)
        .Transient();
    m_flags.Add("force", "Replace an earlier result in that folder", c.force).Transient();
    m_flags.Add("json", "Print the summary alone, as JSON", c.json).Transient();
    m_flags.Add("describe", "Write design.json and stop", c.describe).Transient();
    AddLogFlags(m_flags, m_flags.Describe());
}

bool
ScenarioCommandLine::AnswerQuestions() const
{
    for (const std::string& word : m_words)
    {
        if (word == "--help" || word == "-h" || word == "--PrintHelp")
        {
            const std::string help =
                Concat(m_scenario, " [Program Options] [General Arguments]\n\nProgram Options:\n");
            std::fputs((help + m_flags.FormatHelp() + GENERAL_HELP).c_str(), stdout);
            return true;
        }
        if (word == "--list-flags")
        {
            Document list = Document::Map(
                {{"format", 1}, {"scenario", m_scenario}, {"flags", m_flags.Describe()}});
            Document& attributes = list.Set("attributes", Document::List());
            for (const auto& [name, kind] : ListAttributeFlags())
            {
                attributes.Append(Document::Map({{"name", name}, {"kind", ToString(kind)}}));
            }
            std::fputs(list.ToJson().c_str(), stdout);
            return true;
        }
        const std::string name = word.substr(0, word.find('='));
        for (const char* topic : {"Attributes", "Globals", "Group", "Groups", "TypeIds", "Version"})
        {
            if (name == Concat("--Print", topic))
            {
                const FatalGuard guard(name + ": ns-3 refused this value", EXIT_BAD_INPUT);
                CommandLine().Parse({m_scenario, word});
                return true;
            }
        }
    }
    return false;
}

void
ScenarioCommandLine::Apply(const std::vector<std::string>& words)
{
    for (const std::string& word : m_flags.ParseKnown(JoinAttributeValues(words)))
    {
        if (!StartsWith(word, "-"))
        {
            throw InputError("unexpected word " + Quote(word) + "; a flag is --name=value");
        }
        const std::size_t equals = word.find('=');
        const std::string name = StartsWith(word, "--") ? word.substr(2, equals - 2) : "";
        const std::string text = equals == std::string::npos ? "true" : word.substr(equals + 1);
        if (name == "RngSeed")
        {
            WithContext("--RngSeed", [&] { ParseInteger(text, 1, MOST_SEED); });
        }
        const FatalGuard guard("--" + name + ": ns-3 refused " + Quote(text), EXIT_BAD_INPUT);
        if (!SetAttributeFlag(name, text))
        {
            if (word == "--seed" || StartsWith(word, "--seed="))
            {
                throw InputError("unknown flag '--seed'; --RngRun picks the random numbers");
            }
            std::vector<std::string> attributes = {"help"};
            for (const auto& attribute : ListAttributeFlags())
            {
                attributes.push_back(attribute.first);
            }
            m_flags.RefuseUnknown(word, attributes);
        }
        m_attributes.Set(name, text);
    }
}

void
ScenarioCommandLine::ReadConfig(const std::string& path)
{
    OutputFolder::Recover(std::filesystem::absolute(path).parent_path());
    const bool json = EndsWith(ToLower(path), ".json");
    const Document file = json ? ReadJsonFile(path) : ReadTomlFile(path);
    if (file.Has("format"))
    {
        file.RequireFormat(1);
    }
    if (file.Has("scenario") && file.At("scenario").AsText() != m_scenario)
    {
        file.At("scenario").Fail("this file is not for the scenario " + m_scenario);
    }
    const bool ours = file.Has("parameters") && (file.Has("given") || file.Has("host"));
    const Document flags =
        ours ? RecoverFlags(file, m_flags.Describe(), m_notices) : file.Get("parameters", file);
    for (const auto& member : flags.GetMembers())
    {
        const std::string& name = member.first;
        const Document& value = member.second;
        if (value.IsList() || value.IsMap() || name == "config")
        {
            value.Fail("expected one flag and one value, such as workers = 8");
        }
        if (name != "format" && name != "scenario")
        {
            WithContext(Concat(path, ':', value.GetLineNumber()),
                        [&] { Apply({Concat("--", name, '=', value.ToText())}); });
        }
    }
}

bool
ScenarioCommandLine::Parse()
{
    AddCommonFlags();
    if (AnswerQuestions())
    {
        return false;
    }
    Apply(m_words);
    if (!m_common.config.empty())
    {
        // The words are applied again, since they win over the file.
        ReadConfig(m_common.config);
        Apply(m_words);
    }
    m_parsed = GetParameters();
    return true;
}

const std::vector<std::string>&
ScenarioCommandLine::GetNotices() const
{
    return m_notices;
}

Document
ScenarioCommandLine::DescribeFlags() const
{
    const Document parameters = GetParameters();
    Document given = Document::Map();
    Document derived = Document::Map();
    for (const auto& [name, value] : parameters.GetMembers())
    {
        const Document parsed = m_parsed.Get(name, value);
        // The seeds always count as given, since the environment may have set them.
        if (m_flags.IsGiven(name) || m_attributes.Has(name) || StartsWith(name, "Rng"))
        {
            given.Set(name, parsed);
        }
        if (parsed.ToText() != value.ToText())
        {
            derived.Set(name, value);
        }
    }
    return Document::Map({{"parameters", parameters}, {"given", given}, {"derived", derived}});
}

Document
ScenarioCommandLine::GetParameters() const
{
    Document parameters = m_flags.GetValues();
    parameters.Set("RngSeed", RngSeedManager::GetSeed());
    parameters.Set("RngRun", RngSeedManager::GetRun());
    for (const auto& [name, text] : m_attributes.GetMembers())
    {
        if (!parameters.Has(name))
        {
            parameters.Set(name, text);
        }
    }
    return parameters;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "cli-programs.h"

#include "ns3/innet-error.h"
#include "ns3/innet-log.h"
#include "ns3/innet-output-file.h"
#include "ns3/innet-process.h"
#include "ns3/innet-scenario-command-line.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <filesystem>
#include <unistd.h>

namespace ns3::innet
{

namespace fs = std::filesystem;

namespace
{

fs::path
GetProgramFolder()
{
    return fs::read_symlink("/proc/self/exe").parent_path();
}

std::string
LocateScript(const fs::path& script)
{
    const std::string builder = GetEnvironment("INNET_BUILDER");
    const std::string program = "innet-scratch-" + script.stem().string();
    if (builder.empty())
    {
        if (fs::exists(GetProgramFolder() / program))
        {
            return GetProgramFolder() / program;
        }
        throw InputError(script,
                         0,
                         "scripts are built by ./innet in a checkout; elsewhere, build yours with "
                         "find_package(innet-ml) and give the program's path");
    }
    const fs::path scratch = fs::path(builder).parent_path() / "scratch";
    const fs::path inScratch = scratch / script.filename();
    const bool named = fs::exists(script)
                           ? fs::exists(inScratch) && fs::equivalent(script, inScratch)
                           : script.parent_path() == "scratch" && fs::exists(inScratch);
    if (!named)
    {
        throw InputError(script,
                         0,
                         fs::exists(script) ? "put the script in " + scratch.string()
                                            : "there is no such file");
    }
    constexpr const char* PLAIN = "abcdefghijklmnopqrstuvwxyz0123456789_-.";
    if (ToLower(program).find_first_not_of(PLAIN) != std::string::npos)
    {
        throw InputError(script, 0, "a script's name may hold only letters, digits, _, - and .");
    }
    return LocateProgram(program);
}

/// Turns a program's refusal into ours, without doubling the word "error".
std::string
RunOrRefuse(const std::vector<std::string>& words)
{
    const ProcessResult result = RunProcess(words);
    if (result.status != 0)
    {
        throw InputError(result.GetError(words[0]));
    }
    LogInfo(std::string(Trim(result.err)));
    return result.out;
}

} // namespace

std::vector<ScenarioInfo>
ListScenarios()
{
    std::vector<ScenarioInfo> scenarios;
    for (LineReader lines(GetProgramFolder() / "scenarios.txt"); lines.Next();)
    {
        const std::string name = lines.GetWords().at(0);
        scenarios.push_back({name, std::string(Trim(lines.GetLine().substr(name.size())))});
    }
    return scenarios;
}

std::string
LocateProgram(const std::string& program)
{
    const std::string builder = GetEnvironment("INNET_BUILDER");
    if (!builder.empty() && GetEnvironment("INNET_BUILT").empty())
    {
        ProcessOptions options;
        options.capture = false;
        if (RunProcess({builder, "build", program}, options).status != 0)
        {
            throw InputError(program + " could not be built");
        }
    }
    return GetProgramFolder() / program;
}

std::string
LocateScenario(const std::string& scenario)
{
    if (EndsWith(scenario, ".cc"))
    {
        return LocateScript(scenario);
    }
    if (scenario.find('/') != std::string::npos)
    {
        if (!fs::is_regular_file(scenario) || access(scenario.c_str(), X_OK) != 0)
        {
            throw InputError(scenario, 0, "there is no such program");
        }
        return fs::absolute(scenario);
    }
    std::vector<std::string> names;
    for (const ScenarioInfo& known : ListScenarios())
    {
        if (known.name == scenario)
        {
            return LocateProgram("innet-" + scenario);
        }
        names.push_back(known.name);
    }
    throw InputError(Concat("unknown scenario ",
                            Quote(scenario),
                            " (there are ",
                            Join(names, ", "),
                            " and scratch/FILE.cc)",
                            Suggest(scenario, names)));
}

Document
ListScenarioFlags(const std::string& program)
{
    return ParseJson(RunOrRefuse({program, "--list-flags"}), program + " --list-flags");
}

bool
ScenarioHasFlag(const std::string& program, const std::string& name)
{
    const Document list = ListScenarioFlags(program);
    const auto& flags = list.GetItems("flags");
    return std::any_of(flags.begin(), flags.end(), [&name](const Document& flag) {
        return flag.At("name").AsText() == name;
    });
}

Document
DescribeScenario(const std::string& program, const std::vector<std::string>& flags)
{
    const TemporaryFolder folder;
    std::vector<std::string> words = {program};
    words.insert(words.end(), flags.begin(), flags.end());
    words.insert(words.end(), {"--describe", "--out=" + folder.GetPath()});
    RunOrRefuse(words);
    Document design = ParseJson(ReadTextFile(folder.GetPath("design.json")), "design.json");
    design.RequireFormat(1);
    return design;
}

bool
AsksForHelp(const std::vector<std::string>& words)
{
    return std::any_of(words.begin(), words.end(), [](const std::string& word) {
        return word == "--help" || word == "-h";
    });
}

std::vector<std::string>
TakeLogFlags(const std::vector<std::string>& words, bool takesScenario)
{
    const auto isLogFlag = [](const auto& word) {
        return StartsWith(word, "--quiet") || StartsWith(word, "--verbose");
    };
    const auto first = std::find_if(words.begin(), words.end(), [](const auto& word) {
        return !StartsWith(word, "-");
    });
    // Only a user's own scenario can have given them another meaning.
    const bool ask = takesScenario && first != words.end() && !IsProgramFile(*first) &&
                     (EndsWith(*first, ".cc") ||
                      (first->find('/') != std::string::npos && fs::is_regular_file(*first))) &&
                     std::any_of(words.begin(), words.end(), isLogFlag);
    Flags flags;
    AddLogFlags(flags,
                ask ? ListScenarioFlags(LocateScenario(*first)).At("flags") : Document::List());
    return flags.ParseKnown(words);
}

bool
IsProgramFile(const std::string& what)
{
    return EndsWith(ToLower(what), ".json") || EndsWith(ToLower(what), ".p4");
}

} // namespace ns3::innet

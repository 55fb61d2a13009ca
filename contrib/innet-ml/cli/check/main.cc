// SPDX-License-Identifier: GPL-2.0-only

// innet check: whether a switch program fits a target, stage by stage.

#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-log.h"
#include "ns3/innet-read-log.h"
#include "ns3/innet-text.h"
#include "ns3/net-topology-document.h"
#include "ns3/pisa-import.h"
#include "ns3/pisa-json.h"
#include "ns3/pisa-ports.h"
#include "ns3/pisa-ranges.h"

#include <algorithm>
#include <cstdio>

using namespace ns3::innet;

namespace
{

using Words = std::vector<std::string>;

constexpr const char* DEFAULT_TARGET = "tofino";

/// What is checked.
struct Subject
{
    std::vector<pisa::SwitchDesign> switches; ///< each with its program
    Topology topology;                        ///< has their ports; empty for a lone program
};

Subject
ReadSwitchesOf(const Document& design, const std::string& what)
{
    std::vector<pisa::SwitchDesign> switches;
    if (design.Has("switches"))
    {
        switches = pisa::ReadSwitches(design.At("switches"));
    }
    if (switches.empty())
    {
        throw InputError(what + " has no switch program to check");
    }
    const Document* topology = design.Find("topology");
    return {switches, topology ? ReadTopologyDocument(*topology) : Topology()};
}

Subject
LoadFile(const std::string& path, const pisa::SourceOptions& source)
{
    if (EndsWith(ToLower(path), ".json"))
    {
        if (const Document design = ReadJsonFile(path); design.IsMap() && design.Has("scenario"))
        {
            design.RequireFormat(1);
            return ReadSwitchesOf(design, path);
        }
    }
    Subject subject;
    subject.switches.push_back(
        {"", std::make_shared<pisa::Program>(pisa::LoadP4Program(path, source)), {}, 1, ""});
    return subject;
}

Subject
LoadScenario(const std::string& scenario, Words flags, const std::string& target)
{
    const std::string program = LocateScenario(scenario);
    // A scenario may shape its switch program to the chip, so it is told which.
    if (!target.empty() && ScenarioHasFlag(program, "target"))
    {
        flags.push_back("--target=" + target);
    }
    return ReadSwitchesOf(DescribeScenario(program, flags), scenario);
}

/// Places each different program once, prints the result, and then refuses the first misfit.
void
Report(const Subject& subject, const std::string& target, bool json)
{
    const std::vector<pisa::SwitchDesign>& switches = subject.switches;
    std::vector<pisa::Fit> fits;
    Document list = Document::List();
    std::vector<const pisa::Program*> seen;
    for (const pisa::SwitchDesign& design : switches)
    {
        if (std::find(seen.begin(), seen.end(), design.program.get()) != seen.end())
        {
            continue;
        }
        seen.push_back(design.program.get());
        const bool isSecond = design.program->architecture == pisa::Architecture::T2NA;
        const std::string own = !design.target.empty() ? design.target
                                : isSecond             ? "tofino2"
                                                       : DEFAULT_TARGET;
        fits.push_back(
            pisa::FitProgram(*design.program, pisa::LoadTarget(target.empty() ? own : target)));
        Words names;
        for (const pisa::SwitchDesign& other : switches)
        {
            if (other.program == design.program && !other.name.empty())
            {
                names.push_back(other.name);
                pisa::Fit& fit = fits.back();
                const auto missing =
                    pisa::CheckPorts(other,
                                     fit.target,
                                     pisa::PortsOf(subject.topology, other.name, other.entries));
                fit.violations.insert(fit.violations.end(), missing.begin(), missing.end());
                pisa::CheckRangeEntries(*other.program, other.entries, fit);
            }
        }
        if (json)
        {
            list.Append(pisa::DescribeFit(fits.back())).Set("switches", Document::ListOf(names));
            continue;
        }
        const std::string others =
            names.size() > 1 ? Concat(" and ", names.size() - 1, " more") : "";
        const std::string title =
            switches.size() > 1 ? Concat("On ", design.name, others, ", ") : "";
        PrintSummary(Concat(fits.size() > 1 ? "\n" : "", title, pisa::FormatFit(fits.back())));
    }
    if (json)
    {
        const auto fitting = [](const pisa::Fit& fit) { return fit.violations.empty(); };
        const bool all = std::all_of(fits.begin(), fits.end(), fitting);
        PrintSummary(Document::Map({{"format", 1}, {"fits", all}, {"programs", list}}).ToJson(),
                     true);
    }
    for (const pisa::Fit& fit : fits)
    {
        pisa::RequireFit(fit);
    }
}

int
Check(const Words& arguments)
{
    std::string target;
    bool json = false;
    Flags flags;
    flags.Add("target",
              Join(pisa::ListTargets(), ", ") +
                  " or a profile's file; else the scenario's own, or tofino",
              target);
    flags.Add("json", "Print the placement and the violations as JSON", json);
    // A scenario has these as its own, so they are read only after a file.
    pisa::SourceOptions source;
    Flags all = flags;
    all.Add("include", pisa::SourceOptions::INCLUDE_HELP, source.includes);
    all.Add("define", pisa::SourceOptions::DEFINE_HELP, source.defines);
    if (AsksForHelp(arguments))
    {
        std::printf(
            "Usage: innet check SCENARIO [flags of the scenario] [flags]\n"
            "       innet check FILE.json|FILE.p4 [flags]\n\n"
            "Places a switch program in a target's stages. Exits with 2 if it does not fit.\n"
            "FILE.p4 is P4-16 for v1model, TNA or T2NA; FILE.json is p4c's output for "
            "v1model.\n\n%s",
            all.FormatHelp().c_str());
        return EXIT_DONE;
    }
    const Words words = flags.ParseKnown(arguments);
    if (words.empty() || StartsWith(words[0], "-"))
    {
        throw InputError("check needs a scenario, FILE.json or FILE.p4 first");
    }
    if (!target.empty())
    {
        source.forTofino2 = WithContext("--target", [&] {
                                return pisa::LoadTarget(target);
                            }).architecture == "t2na";
    }
    if (!IsProgramFile(words[0]))
    {
        Report(LoadScenario(words[0], {words.begin() + 1, words.end()}, target), target, json);
        return EXIT_DONE;
    }
    if (const Words rest = all.Parse({words.begin() + 1, words.end()}); !rest.empty())
    {
        throw InputError("check takes one file; " + Quote(rest[0]) + " is a second");
    }
    DescribeInput(words[0], "check takes a scenario, a switch program as JSON or P4, or a design");
    Report(LoadFile(words[0], source), target, json);
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Check(TakeLogFlags({argv + 1, argv + argc}, true)); });
}

// SPDX-License-Identifier: GPL-2.0-only

// innet export: writes what a scenario would simulate, for a real target.

#include "ns3/cli-export-target.h"
#include "ns3/cli-manifest.h"
#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"

#include <cstdio>

using namespace ns3::innet;

namespace
{

using Words = std::vector<std::string>;

constexpr const char* MANIFEST = "export.json";

const std::vector<ExportTarget>& TARGETS = Registered<ExportTarget>::GetAll();

void
PrintHelp(const Flags& flags)
{
    std::vector<Words> rows;
    rows.reserve(TARGETS.size());
    for (const ExportTarget& target : TARGETS)
    {
        rows.push_back({target.name, target.help});
    }
    std::printf("Usage: innet export SCENARIO --target=T [flags]\n\n"
                "Writes the design that `innet run SCENARIO [flags]` would simulate.\n\n"
                "%s\nTargets:\n%s",
                flags.FormatHelp().c_str(),
                FormatColumns(rows).c_str());
}

const ExportTarget&
FindTarget(const std::string& name)
{
    Words names;
    for (const ExportTarget& target : TARGETS)
    {
        if (name == target.name)
        {
            return target;
        }
        names.emplace_back(target.name);
    }
    throw InputError(
        Concat(name.empty() ? "export needs --target" : "--target: unknown target " + Quote(name),
               "; the targets are ",
               Join(names, ", ")));
}

void
RequireSection(const Document& design, const ExportTarget& wanted)
{
    if (design.Has(wanted.section))
    {
        return;
    }
    Words others;
    for (const ExportTarget& target : TARGETS)
    {
        if (design.Has(target.section))
        {
            others.emplace_back(target.name);
        }
    }
    throw InputError(Concat("--target: with these flags, ",
                            design.At("scenario").AsText(),
                            " has nothing for ",
                            wanted.name,
                            others.empty() ? "" : "; it has for " + Join(others, ", ")));
}

/// A scenario may shape its switch program to the chip, so it is told which.
Document
DescribeFor(const ExportTarget& target, const std::string& program, Words flags)
{
    if (target.section != std::string("switches") || !ScenarioHasFlag(program, "target"))
    {
        return DescribeScenario(program, flags);
    }
    flags.push_back(Concat("--target=", target.name));
    try
    {
        return DescribeScenario(program, flags);
    }
    catch (const InputError&)
    {
        if (target.name != std::string("npl"))
        {
            throw;
        }
    }
    // NPL names no chip with a profile, so most scenarios know it only as a target with no limits.
    flags.back() = "--target=bmv2";
    return DescribeScenario(program, flags);
}

int
Export(const Words& arguments)
{
    std::string name;
    std::string out;
    bool force = false;
    bool json = false;
    Flags flags;
    flags.Add("target", "What to write for; see below", name);
    flags.Add("out", "Folder for the files; by default results/SCENARIO-TARGET-N", out);
    flags.Add("force", "Replace an earlier export in that folder", force);
    flags.Add("json", "Print the folder and its files as JSON", json);
    if (AsksForHelp(arguments))
    {
        PrintHelp(flags);
        return EXIT_DONE;
    }
    Words words = flags.ParseKnown(arguments);
    if (words.empty() || StartsWith(words[0], "-"))
    {
        throw InputError("export needs a scenario first; `innet list` names them");
    }
    const ExportTarget& target = FindTarget(name);
    const std::string program = LocateScenario(words[0]);
    words.erase(words.begin());
    const Document design = DescribeFor(target, program, words);
    RequireSection(design, target);
    if (const Document* reason = design.Find("not_for_export"))
    {
        throw InputError(reason->AsText());
    }

    OutputFolder folder(out, Concat(design.At("scenario").AsText(), "-", name), force);
    const Words notices = target.write(design, name, folder);
    const Words files = folder.ListStaged();
    const Document listing = CommitWithManifest(folder,
                                                MANIFEST,
                                                Document::Map({{"format", 1}, {"target", name}}),
                                                notices);
    const std::string text =
        json ? listing.ToJson()
             : Concat("Wrote to ", folder.GetPath(), ":\n  ", Join(files, "\n  "), "\n");
    PrintSummary(text, json);
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Export(TakeLogFlags({argv + 1, argv + argc}, true)); });
}

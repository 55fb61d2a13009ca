// SPDX-License-Identifier: GPL-2.0-only

// innet export: writes what a scenario would simulate, for a real target.

#include "export-choice.h"

#include "ns3/cli-manifest.h"
#include "ns3/cli-programs.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"

#include <algorithm>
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
    std::printf("Usage: innet export SCENARIO|FILE --target=T [flags]\n\n"
                "Writes the design that `innet run SCENARIO [flags]` would simulate.\n"
                "FILE.p4, or p4c's FILE.json, stands for `p4 --program=FILE`. A run's design.json\n"
                "or summary.json stands for its scenario and flags.\n\n"
                "%s\nTargets:\n%s",
                flags.FormatHelp().c_str(),
                FormatColumns(rows).c_str());
}

void
RequireTarget(const std::string& name)
{
    const Words names = ListTargetNames();
    if (std::find(names.begin(), names.end(), name) == names.end())
    {
        throw InputError(Concat(name.empty() ? "export needs --target"
                                             : "--target: unknown target " + Quote(name),
                                "; the targets are ",
                                Join(names, ", ")));
    }
}

/// @return The scenario and the flag that @p file stands for.
Words
ExpandFile(const std::string& file)
{
    if (EndsWith(ToLower(file), ".json"))
    {
        if (const Document stored = ReadJsonFile(file); stored.IsMap() && stored.Has("scenario"))
        {
            const std::string scenario = stored.At("scenario").AsText();
            const std::vector<ScenarioInfo> known = ListScenarios();
            // A file must not choose which program is started.
            if (std::none_of(known.begin(), known.end(), [&](const ScenarioInfo& one) {
                    return one.name == scenario;
                }))
            {
                throw InputError(Concat(file, " is of the script ", Quote(scenario)) +
                                 Concat("; export that script with --config=", file));
            }
            return {scenario, "--config=" + file};
        }
    }
    return {"p4", "--program=" + file};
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
        throw InputError("export needs a scenario or a P4 file first; see `innet list`");
    }
    RequireTarget(name);
    if (IsProgramFile(words[0]))
    {
        const Words scenario = ExpandFile(words[0]);
        words.insert(words.erase(words.begin()), scenario.begin(), scenario.end());
    }
    ExportSource source(LocateScenario(words[0]), {words.begin() + 1, words.end()});
    const std::string scenario = source.GetDesign(name).At("scenario").AsText();
    OutputFolder folder(out, Concat(scenario, "-", name), force);
    const Words notices = source.Write(name, folder);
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

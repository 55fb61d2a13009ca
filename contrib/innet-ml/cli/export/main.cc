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
    std::printf("Usage: innet export SCENARIO --target=T [flags]\n\n"
                "Writes the design that `innet run SCENARIO [flags]` would simulate.\n\n"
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
    RequireTarget(name);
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

// SPDX-License-Identifier: GPL-2.0-only
// innet compile: a trained model, or a NESOI source, to switch programs.

#include "ns3/cli-manifest.h"
#include "ns3/cli-programs.h"
#include "ns3/inference-plan.h"
#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-log.h"
#include "ns3/innet-text.h"
#include "ns3/nesoi-output.h"
#include "ns3/nesoi-program.h"
#include "ns3/net-topology-document.h"
#include "ns3/p4-export.h"
#include "ns3/pisa-ports.h"
#include "ns3/pisa-ranges.h"

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>

using namespace ns3::innet;
using namespace ns3::innet::nesoi;

namespace
{

using Words = std::vector<std::string>;

constexpr const char* MANIFEST = "compile.json";

struct Request
{
    InferenceOptions options;
    std::string emit = "programs";
    std::string config;
    std::string out;
    bool force = false;
    bool json = false;
    Flags flags;

    Request()
    {
        options.AddFlags(flags);
        flags.Add("seed",
                  "Of random weights and samples; RngRun of the scenario",
                  options.network.seed);
        options.oneSwitch.willRun = false;
        flags.AddChoice("emit", "What to write", emit, {"programs", "hlir"});
        flags.Add("config", "Read flags from a TOML file; its paths start at its folder", config);
        flags.Add("out", "Folder for the files; by default results/compile-N", out);
        flags.Add("force", "Replace files that are in that folder", force);
        flags.Add("json", "Print the summary alone, as JSON", json);
    }
};

void
ReadConfig(const std::string& path, Flags& flags)
{
    const Document config = ReadTomlFile(path);
    for (const auto& member : config.GetMembers())
    {
        std::string name = member.first == "output" ? "out" : member.first;
        std::replace(name.begin(), name.end(), '_', '-');
        if (name == "format")
        {
            config.RequireFormat(1);
            continue;
        }
        WithContext(member.second.Where(), [&] {
            Flag* flag = name == "config" ? nullptr : flags.Find(name);
            if (flag == nullptr)
            {
                flags.RefuseUnknown("--" + name);
            }
            const std::string text = member.second.ToText();
            const std::filesystem::path beside = std::filesystem::path(path).parent_path() / text;
            // A topology or a target may be a name as well as a file.
            std::error_code ignored;
            const bool isPath =
                !text.empty() &&
                (name == "out" || (flag->GetKind() == FlagKind::INPUT && exists(beside, ignored)));
            flag->Set(isPath ? beside.string() : text);
        });
    }
}

Document
Summarise(const TrainedModel& model, const Deployment& deployment)
{
    size_t neurons = 0;
    size_t stages = 0;
    size_t entries = 0;
    size_t agreeing = 0;
    for (const Layer& layer : model.network.layers)
    {
        neurons += layer.size;
    }
    for (const Site& site : deployment.switches)
    {
        stages = std::max(stages, site.fit.stages.size());
        entries += site.design.entries.tables.size();
    }
    for (size_t sample = 0; sample < model.expected.size(); ++sample)
    {
        agreeing += model.GetClass(model.expected[sample]) == model.GetFloatClass(sample) ? 1 : 0;
    }
    Document metrics = Document::Map({{"neurons", neurons},
                                      {"switches", deployment.switches.size()},
                                      {"stages_used", stages},
                                      {"table_entries", entries}});
    if (model.weights.trained)
    {
        metrics.Set("overflows",
                    std::accumulate(model.overflows.begin(), model.overflows.end(), uint64_t{0}));
        metrics.Set("agreement_with_float",
                    static_cast<double>(agreeing) / static_cast<double>(model.expected.size()));
    }
    return metrics;
}

void
Finish(const Request& request, OutputFolder& folder, const Document& metrics, const Words& notices)
{
    const Words files = folder.ListStaged();
    const Document summary =
        CommitWithManifest(folder,
                           MANIFEST,
                           Document::Map({{"format", 1}, {"metrics", metrics}}),
                           notices);
    std::vector<Words> rows;
    for (const auto& [name, value] : metrics.GetMembers())
    {
        rows.push_back({name, FormatRounded(value.AsReal())});
    }
    const std::string text = Concat(FormatColumns(rows),
                                    "Wrote ",
                                    files.size() == 1 ? files[0] : Concat(files.size(), " files"),
                                    " to ",
                                    folder.GetPath(),
                                    "\n");
    PrintSummary(request.json ? summary.ToJson() : text, request.json);
}

void
CompileNetwork(const Request& request, const TrainedModel& model, OutputFolder& folder)
{
    const Deployment deployment = Deploy(model, request.options.network);
    RequireFit(deployment);
    for (const Site& site : deployment.switches)
    {
        pisa::RequireFit(site.fit, *site.design.program, site.design.entries);
        pisa::RequirePorts(site.design, *site.kind.target, deployment.topology);
    }
    Words notices = model.weights.trained
                        ? model.notices
                        : Words{"no --weights, so no entries are written; compile again with them, "
                                "as the programs' shifts and clamps follow from them too"};
    for (const Words& more :
         {deployment.notices,
          WriteDeployment(model, deployment, request.options.network.resources, folder)})
    {
        notices.insert(notices.end(), more.begin(), more.end());
    }
    const auto isBmv2 = [](const Site& site) { return site.kind.arch == "v1model"; };
    if (model.weights.trained &&
        std::all_of(deployment.switches.begin(), deployment.switches.end(), isBmv2))
    {
        WriteBmv2Network(folder);
    }
    Finish(request, folder, Summarise(model, deployment), notices);
}

void
CompileModel(const Request& request)
{
    if (request.emit == "hlir")
    {
        throw InputError("--emit: only a NESOI source has an hlir");
    }
    OutputFolder folder(request.out, "compile", request.force);
    folder.CheckFree(MANIFEST);
    const InferencePlan plan = PlanInference(request.options, request.flags);
    if (plan.network)
    {
        CompileNetwork(request, *plan.network, folder);
        return;
    }
    const classifier::Design& design = *plan.design;
    // A user's profile has judged the fit; the program is printed for its architecture.
    const std::map<std::string, std::string> targets{{"v1model", "bmv2"},
                                                     {"tna", "tofino"},
                                                     {"t2na", "tofino2"}};
    Words notices = ExportP4(Document::Map({{"topology", DescribeTopology(design.topology)},
                                            {"switches", pisa::DescribeSwitches({design.site})},
                                            {"classifier", DescribeClassifier(plan.task, design)}}),
                             targets.at(design.fit.target.architecture),
                             folder);
    notices.insert(notices.begin(), plan.task.notices.begin(), plan.task.notices.end());
    Finish(request, folder, MeasureDesign(design), notices);
}

/// Takes a model's file, which its name tells from NESOI source, out of @p sources.
void
TakeModel(Words& sources, Flags& flags)
{
    const std::string name = sources.size() == 1 ? ToLower(sources[0]) : "";
    // LightGBM's text has no ending of its own.
    std::string start(256, ' ');
    if (std::error_code absent;
        !name.empty() && std::filesystem::is_regular_file(sources[0], absent))
    {
        std::ifstream(sources[0]).read(start.data(), static_cast<std::streamsize>(start.size()));
    }
    if ((EndsWith(name, ".onnx") || EndsWith(name, ".json") || ml::IsLightgbmText(start)) &&
        !flags.IsChanged("model"))
    {
        flags.Find("model")->Set(sources[0]);
        sources.clear();
    }
}

int
Compile(const Words& arguments)
{
    Request request;
    if (AsksForHelp(arguments))
    {
        std::printf("Usage: innet compile FILE.onnx|FILE.json|FILE.txt [flags]\n"
                    "       innet compile FILE.nesoi... [flags]\n\n"
                    "Compiles a trained model to a program and entries for each switch.\n\n%s",
                    request.flags.FormatHelp().c_str());
        return EXIT_DONE;
    }
    Words sources = request.flags.Parse(arguments);
    if (!request.config.empty())
    {
        ReadConfig(std::string(request.config), request.flags);
        request.flags.Parse(arguments); // the command line wins
    }
    TakeModel(sources, request.flags);
    request.options.Settle(request.flags, !sources.empty());
    if (request.options.NeedsPlan())
    {
        CompileModel(request);
        return EXIT_DONE;
    }
    if (sources.empty())
    {
        throw InputError(
            "compile needs a source file or a model: innet compile FILE.nesoi, or FILE.onnx");
    }
    Hlir program = ReadProgram(sources);
    OutputFolder folder(request.out, "compile", request.force);
    folder.CheckFree(MANIFEST);
    const bool isBlank = program.types.empty() && program.constants.empty() &&
                         program.functions.empty() && program.parsers.empty();
    if (request.emit == "hlir" || (program.networks.empty() && !isBlank))
    {
        folder.Write("hlir.json", DescribeProgram(program).ToJson());
        Finish(request,
               folder,
               Document::Map(),
               request.emit == "hlir"
                   ? Words()
                   : Words{"the program has no NeuralNetwork, so it was only checked"});
        return EXIT_DONE;
    }
    CompileNetwork(request, LoadModel(std::move(program), request.options.network), folder);
    return EXIT_DONE;
}

} // namespace

int
main(int argc, char** argv)
{
    return RunMain([&] { return Compile(TakeLogFlags({argv + 1, argv + argc})); });
}

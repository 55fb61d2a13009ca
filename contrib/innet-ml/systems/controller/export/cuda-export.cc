// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/cli-export-target.h"
#include "ns3/controller-design.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"

namespace ns3::innet
{
namespace
{

constexpr const char* PATHS =
#include "controller-paths.h.inc"
    ;
constexpr const char* KERNELS =
#include "controller-kernels.cuh.inc"
    ;
constexpr const char* PROGRAM =
#include "controller.cu.inc"
    ;
constexpr const char* README =
#include "cuda-readme.md.inc"
    ;

std::string
PrintDesign(const ControllerDesign& design)
{
    std::string text =
        "// The links and flows that the scenario would simulate, in whole units.\n\n"
        "#include \"controller-paths.h\"\n\n";
    const auto constant = [&text](const char* declaration, const auto& value) {
        text += Concat("constexpr ", declaration, " = ", value, ";\n");
    };
    constant("int32_t DESIGN_PORTS", design.ports);
    constant("int32_t DESIGN_BATCH", design.batch);
    constant("int32_t DESIGN_CAPACITY", design.capacity);
    constant("bool DESIGN_RANDOM_CAPACITIES", design.capacitySeed.has_value());
    constant("uint64_t DESIGN_CAPACITY_SEED", Concat(design.capacitySeed.value_or(0), "ULL"));
    text += "\n// Source pod and edge, destination pod and edge, demand.\n"
            "const ns3::innet::FlowDemand DESIGN_FLOWS[] = {\n";
    for (const FlowDemand& flow : design.flows)
    {
        text += Concat("    {",
                       flow.srcPod,
                       ", ",
                       flow.srcEdge,
                       ", ",
                       flow.dstPod,
                       ", ",
                       flow.dstEdge,
                       ", ",
                       flow.demand,
                       "},\n");
    }
    return text + "};\n";
}

std::vector<std::string>
ExportCuda(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    const ControllerDesign problem = ControllerDesign::Read(design.At("controller"));
    if (problem.policy != PlacementPolicy::WORST_FIT)
    {
        throw InputError("--scheduler: the CUDA kernels are those of worst-fit");
    }
    if (problem.flows.empty())
    {
        design.At("controller").Fail("there are no flows");
    }
    folder.Write("README.md", README);
    folder.Write("controller-paths.h", PATHS);
    folder.Write("controller-kernels.cuh", KERNELS);
    folder.Write("controller.cu", PROGRAM);
    folder.Write("design.h", PrintDesign(problem));

    std::vector<std::string> notices = {
        "this program has been compiled with nvcc and run under emulation, but not on a GPU"};
    if (problem.flows.size() >= ControllerDesign::MAX_FLOWS)
    {
        notices.push_back(Concat("it holds the first ", problem.flows.size(), " flows"));
    }
    return notices;
}

const Registered<ExportTarget> CUDA_TARGET(
    {{"cuda", "controller", "The flow scheduler as a stand-alone CUDA program", ExportCuda}});

} // namespace

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "ns3/cli-export-target.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/opal-files.h"
#include "ns3/rl-sarsa.h"

#include <algorithm>

namespace ns3::innet
{
namespace
{

constexpr const char* AGENT_KERNELS =
#include "agent-kernels.cuh.inc"
    ;
constexpr const char* AGENT_PROGRAM =
#include "agents.cu.inc"
    ;
constexpr const char* AGENT_README =
#include "agents-readme.md.inc"
    ;

constexpr uint32_t SAMPLES = 1024;
constexpr uint32_t FLOWS = 3; ///< Of each agent.
constexpr double SAMPLE_EPSILON = 0.1;

size_t
CountTerms(const TileCoding& coding)
{
    size_t terms = 1;
    for (const auto& set : coding.sets)
    {
        terms = std::max(terms, set.size());
    }
    return terms;
}

std::string
PrintList(const std::vector<int32_t>& values)
{
    std::string text;
    for (const int32_t value : values)
    {
        text += Concat(text.empty() ? "" : ", ", value);
    }
    return text;
}

std::string
PrintShape(const TileCoder& coder, FixedFormat format, size_t agents)
{
    const TileCoding& coding = coder.GetCoding();
    std::string text = "// The sizes of the agents.\n\n";
    const auto constant = [&text](const char* name, size_t value, const char* meaning) {
        text += Concat("constexpr int ", name, " = ", value, "; // ", meaning, "\n");
    };
    constant("AGENTS", agents, "each with weights of its own");
    constant("DIMS", coding.mins.size(), "of a state; the last is the flow's key");
    constant("ACTIONS", coding.actions, "weights in a tile");
    constant("TILINGS", coder.GetTasks().size(), "in all sets");
    constant("TERMS", CountTerms(coding), "the most dimensions of a set");
    constant("WEIGHTS", coder.GetPolicySize(), "of an agent");
    constant("FRACTION_BITS", format.fractionBits, "of 32");
    return text;
}

std::string
PrintTilings(const TileCoder& coder)
{
    const TileCoding& coding = coder.GetCoding();
    std::string text = "const Tiling DESIGN_TILINGS[] = {\n";
    for (const TileCoder::Task& task : coder.GetTasks())
    {
        std::vector<std::string> terms;
        uint32_t stride = coding.actions;
        for (const uint32_t dim : coding.sets[task.set])
        {
            const TileAxis axis = MakeTileAxis(coding, dim);
            const int64_t start = axis.min - task.tiling * axis.step;
            const int64_t span = axis.top - axis.min;
            terms.push_back(
                Concat("{", dim, ", ", stride, ", ", start, ", ", span, "U, ", axis.width, "U}"));
            stride *= coding.tilesPerDim;
        }
        terms.resize(CountTerms(coding), "{0, 0, 0, 1U, 1U}");
        text += Concat("    {", task.start, ", {", Join(terms, ", "), "}},\n");
    }
    return text + "};\n";
}

/// @return a state that may lie a little beyond the bounds, with @p key in its last dimension
StateVector
DrawState(const OpalSetup& setup, int32_t key, RandomBits& random)
{
    StateVector state;
    for (size_t dim = 0; dim + 1 < setup.mins.size(); ++dim)
    {
        const double range = static_cast<double>(setup.maxes[dim]) - setup.mins[dim];
        const double value = setup.mins[dim] + range * random.Uniform(-0.1, 1.1);
        state.push_back(setup.sarsa.format.Saturate(std::llround(value)));
    }
    state.push_back(key);
    return state;
}

/// The agents learn from the samples even if they are frozen, so that both kernels are checked.
std::string
PrintSamples(const std::vector<OpalConfig>& configs, const TileCoding& coding)
{
    const OpalSetup& setup = configs[0].setup;
    SarsaSettings settings = setup.sarsa;
    settings.learn = true;
    settings.updateRule = UpdateRule::WHEN_READY;
    settings.epsilon = settings.format.FromDouble(SAMPLE_EPSILON);
    settings.epsilonDecay = 0;
    std::vector<SarsaAgent> agents;
    for (const OpalConfig& config : configs)
    {
        agents.emplace_back(coding, settings, agents.size()).SetPolicy(config.policy);
    }
    RandomBits random(configs.size());
    std::vector<std::tuple<uint32_t, StateVector, std::string>> rows;
    for (uint32_t i = 0; i < SAMPLES; ++i)
    {
        const auto index = static_cast<uint32_t>(random.Next() % agents.size());
        const auto key = static_cast<int32_t>(random.Next() % FLOWS);
        const int32_t reward = settings.format.FromDouble(random.Uniform(-1, 1));
        const StateVector state = DrawState(setup, key, random);
        SarsaAgent& agent = agents[index];
        const bool explores = SarsaLearner(agent.GetLearner()).Choose({0}).explored;
        agent.Reward(reward, key);
        const auto action = static_cast<int32_t>(agent.Act(state));
        const std::vector<int32_t> row = {static_cast<int32_t>(index),
                                          key,
                                          reward,
                                          explores ? action : -1,
                                          action};
        rows.emplace_back(index, state, PrintList(row));
    }
    std::string text = "const Sample DESIGN_SAMPLES[] = {\n";
    for (const auto& [index, state, start] : rows)
    {
        const std::vector<int32_t>& values = agents[index].Evaluate(state);
        const auto greedy = std::max_element(values.begin(), values.end()) - values.begin();
        text += Concat("    {", start, ", ", greedy, ", {", PrintList(state), "}},\n");
    }
    uint32_t hash = 0;
    for (const SarsaAgent& agent : agents)
    {
        for (const int32_t weight : agent.GetPolicy())
        {
            hash = hash * 31 + static_cast<uint32_t>(weight);
        }
    }
    return Concat(text, "};\n\nconstexpr uint32_t DESIGN_LEARNED_HASH = ", hash, "U;\n");
}

std::string
PrintDesign(const std::vector<OpalConfig>& configs, const TileCoder& coder)
{
    const SarsaSettings& sarsa = configs[0].setup.sarsa;
    std::string text = Concat("// The agents, and what the simulator's learner does with some "
                              "states.\n\n#include \"agent-kernels.cuh\"\n\n",
                              "constexpr int32_t DESIGN_ALPHA = ",
                              sarsa.alpha,
                              ";\nconstexpr int32_t DESIGN_GAMMA = ",
                              sarsa.gamma,
                              ";\n\n",
                              PrintTilings(coder),
                              "\nconst int32_t DESIGN_WEIGHTS[] = {\n");
    for (const OpalConfig& config : configs)
    {
        text += "    " + PrintList(config.policy) + ",\n";
    }
    return text +
           "};\n\nstruct Sample\n{\n    int32_t agent, key, reward;\n"
           "    int32_t drawn;    // a random action, or GREEDY\n"
           "    int32_t learning; // the reference's action while it learns\n"
           "    int32_t greedy;   // and afterwards\n"
           "    int32_t state[DIMS];\n};\n\n" +
           PrintSamples(configs, coder.GetCoding());
}

std::vector<std::string>
ExportAgents(const Document& design, const std::string& /* target */, OutputFolder& folder)
{
    const Document& section = design.At("gpu_agents");
    section.RequireFormat(1);
    std::vector<OpalConfig> configs;
    for (const Document& agent : section.At("agents").GetItems())
    {
        configs.push_back(ReadOpalConfig(agent));
    }
    const OpalConfig& first = configs.at(0);
    const TileCoder coder(MakeTileCoding(first.setup, first.tiling));
    bool trained = false;
    for (OpalConfig& config : configs)
    {
        if (!(DescribeSetup(config.setup) == DescribeSetup(first.setup) &&
              DescribeTiling(config.tiling) == DescribeTiling(first.tiling)))
        {
            throw InputError("the CUDA kernels serve agents of one design");
        }
        config.policy.resize(coder.GetPolicySize());
        trained = trained || config.policy != std::vector<int32_t>(config.policy.size());
    }
    std::vector<std::string> notices = {"these kernels have not been run on a GPU"};
    const std::string untrained = "the agents are untrained; --policy-file gives them a policy";
    if (!trained)
    {
        notices.push_back(untrained);
    }
    folder.Write("README.md",
                 Concat(AGENT_README, trained ? "" : "\nNotice: " + untrained + ".\n"));
    folder.Write("agent-kernels.cuh", AGENT_KERNELS);
    folder.Write("agents.cu", AGENT_PROGRAM);
    folder.Write("agent-shape.h", PrintShape(coder, first.setup.sarsa.format, configs.size()));
    folder.Write("design.h", PrintDesign(configs, coder));
    return notices;
}

const Registered<ExportTarget> AGENTS_CUDA_TARGET(
    {{"cuda", "gpu_agents", "A scenario's agents as a stand-alone CUDA program", ExportAgents}});

} // namespace
} // namespace ns3::innet

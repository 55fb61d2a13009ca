// SPDX-License-Identifier: GPL-2.0-only
#include "inference-plan.h"

#include "ns3/innet-error.h"
#include "ns3/innet-flags.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"
#include "ns3/nesoi-program.h"

#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr const char* AUTO_TARGET = "auto";
constexpr const char* NESOI_FLAGS =
    "bits table-bits topology assignment neurons-per-switch sums slots resources";
constexpr const char* SWITCH_FLAGS = "classes missing score-bits mark drop report flow-packets "
                                     "flow-slots flow-timeout labels label-column default-label";

/// @return the first of the flags @p names that was changed, with its dashes; or nothing
std::string
FindChanged(const Flags& flags, const std::string& names)
{
    for (const std::string& name : SplitWords(names))
    {
        if (flags.IsChanged(name))
        {
            return "--" + name;
        }
    }
    return "";
}

void
RefuseChanged(const Flags& flags, const std::string& names, const std::string& why)
{
    if (const std::string flag = FindChanged(flags, names); !flag.empty())
    {
        throw InputError(flag + ": " + why);
    }
}

/// @return the body of a NESOI function of x for the activation of @p layer
std::string
WriteActivation(const ml::LayerWeights& layer)
{
    const auto number = [](double value) {
        return Concat(value < 0 ? "(0 - " : "(", std::abs(value), ")");
    };
    const auto& curve = layer.activation;
    const std::map<std::string, std::string> bodies{
        {"LeakyRelu", "x < 0 ? " + number(-curve(-1)) + " * x : x"},
        {"Elu", "x < 0 ? " + number(curve(-1) / std::expm1(-1)) + " * (exp(x) - 1) : x"},
        {"Clip", "min(max(x, " + number(curve(-1e30)) + "), " + number(curve(1e30)) + ")"},
        {"Relu", "relu(x)"},
        {"Sigmoid", "sigmoid(x)"},
        {"Tanh", "tanh(x)"},
        {"Softplus", "softplus(x)"}};
    return bodies.count(layer.activationName) != 0 ? bodies.at(layer.activationName) : "x";
}

/// @return the NESOI source that has the shape of the ONNX model at @p path
std::string
WriteSource(const std::string& path, size_t features)
{
    const ml::Weights weights = ml::ParseOnnx(ReadBinaryFile(path), path, features);
    std::string source =
        Concat("NeuralNetwork model = NeuralNetwork(linear)\nmodel.input(", features, ")\n");
    for (size_t i = 0; i < weights.layers.size(); ++i)
    {
        // A last activation that keeps the order of the scores changes no class.
        const ml::LayerWeights& layer = weights.layers[i];
        const bool isIdle = i + 1 == weights.layers.size() && layer.keepsApart;
        source += Concat("activation curve",
                         i,
                         "(x) { return ",
                         isIdle ? "x" : WriteActivation(layer),
                         "; }\n");
        source += Concat("model.add(Dense(", layer.rows.size(), ", curve", i, "))\n");
    }
    return source;
}

/// @return why NESOI cannot take @p task, or nothing
std::string
FindObstacle(const classifier::Task& task, const Flags& flags)
{
    if (!task.model || task.model->layers.empty() || task.model->layers[0].origin.empty())
    {
        return "NESOI takes only dense layers, from ONNX";
    }
    if (!task.features.empty() || !task.featureNames.empty() != !task.model->featureNames.empty())
    {
        return "NESOI takes samples, but no capture and no --features";
    }
    const std::string flag = FindChanged(flags, SWITCH_FLAGS);
    return flag.empty() ? "" : "NESOI has no use for " + flag;
}

} // namespace

void
InferenceOptions::AddFlags(Flags& flags)
{
    network.target = AUTO_TARGET;
    oneSwitch.AddFlags(flags);
    flags.AddChoice(
        "mapping",
        "Where the model goes; auto is one switch if it fits",
        mapping,
        {{"auto", Mapping::AUTO}, {"switch", Mapping::SWITCH}, {"nesoi", Mapping::NESOI}});
    network.AddFlags(flags);
}

bool
InferenceOptions::NeedsPlan() const
{
    return !oneSwitch.model.empty() || !oneSwitch.replay.empty() || !oneSwitch.features.empty();
}

void
InferenceOptions::Settle(const Flags& flags, bool hasSource)
{
    if (network.target == AUTO_TARGET)
    {
        network.target = NeedsPlan() ? "tofino" : "bmv2";
    }
    oneSwitch.target = network.target;
    oneSwitch.samples = network.samples;
    oneSwitch.calibration = network.calibration;
    oneSwitch.seed = network.seed;
    if (!NeedsPlan())
    {
        RefuseChanged(flags,
                      Concat("mapping ", SWITCH_FLAGS),
                      "this is for a switch with --model or --replay");
        return;
    }
    if (hasSource)
    {
        RefuseChanged(
            flags,
            "model replay features",
            "a NESOI source says all about its network and its inputs; give one or the other");
    }
    RefuseChanged(flags,
                  "weights network",
                  "this is for a NESOI source; --model has its own weights");
    if (oneSwitch.model.empty())
    {
        RefuseChanged(flags,
                      "mapping samples calibration classes missing score-bits mark drop report",
                      "this needs --model");
    }
}

InferencePlan
PlanInference(const InferenceOptions& options, const Flags& flags, const LinkSpec& link)
{
    using Mapping = InferenceOptions::Mapping;
    InferencePlan plan{classifier::LoadTask(options.oneSwitch), {}, {}};
    const std::string obstacle = FindObstacle(plan.task, flags);
    std::string request =
        options.network.target == "npl" ? "--target" : FindChanged(flags, NESOI_FLAGS);
    request = options.mapping == Mapping::NESOI ? "--mapping" : request;
    if (!request.empty() && (!obstacle.empty() || options.mapping == Mapping::SWITCH))
    {
        throw InputError(request + ": this is for NESOI, and " +
                         (obstacle.empty() ? "--mapping asks for one switch" : obstacle));
    }
    std::string notice;
    if (request.empty())
    {
        const pisa::Target target =
            WithContext("--target", [&] { return pisa::LoadTarget(options.oneSwitch.target); });
        classifier::Attempt attempt = FindProgram(plan.task, target);
        if (attempt.problem.empty() || !obstacle.empty() || options.mapping == Mapping::SWITCH)
        {
            plan.design = MakeDesign(plan.task, std::move(attempt), link);
            return plan;
        }
        notice = Concat("NESOI spreads the model over switches, since on one ",
                        target.name,
                        " ",
                        attempt.problem,
                        "; ",
                        Advise(plan.task, attempt));
    }
    nesoi::Options network = options.network;
    network.weights = options.oneSwitch.model;
    const std::string source = WriteSource(network.weights, plan.task.model->features);
    plan.network = nesoi::LoadModel(nesoi::CheckProgram({{network.weights, source}}), network);
    plan.network->notices.insert(plan.network->notices.begin(), notice.empty() ? 0 : 1, notice);
    return plan;
}

} // namespace ns3::innet

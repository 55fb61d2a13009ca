// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-trained-model.h"

#include "ns3/innet-text.h"
#include "ns3/nesoi-program.h"

namespace ns3::innet::nesoi
{
namespace
{

constexpr size_t RANDOM_SAMPLES = 100;

void
RunReference(TrainedModel& model)
{
    model.overflows.resize(model.network.layers.size());
    for (const std::vector<double>& row : model.samples.rows)
    {
        model.fields.push_back(model.quantised.Encode(row, model.overflows.front()));
        model.expected.push_back(model.quantised.Run(model.fields.back(), model.overflows));
    }
    for (size_t layer = 0; layer < model.overflows.size(); ++layer)
    {
        if (model.overflows[layer] > 0)
        {
            model.notices.push_back(Concat("overflow: ",
                                           model.overflows[layer],
                                           " values of layer ",
                                           layer,
                                           " lie outside its calibrated range, and are clamped"));
        }
    }
}

} // namespace

size_t
TrainedModel::GetFloatClass(size_t sample) const
{
    return Classify(floatRun.outputs[sample], quantised.threshold);
}

size_t
TrainedModel::GetClass(const std::vector<uint16_t>& outputs) const
{
    return Classify(quantised.Decode(outputs), quantised.threshold);
}

TrainedModel
LoadModel(Hlir program, const Options& options)
{
    TrainedModel model;
    model.program = std::move(program);
    model.network = SelectNetwork(model.program, options.network);
    const NeuralNetwork& network = model.network;
    std::mt19937_64 random(options.seed);

    const std::string& samples = options.samples.empty() ? options.calibration : options.samples;
    model.samples = samples.empty() ? MakeRandomSamples(network, RANDOM_SAMPLES, random)
                                    : ReadSamples(samples, network);
    const bool apart = !options.calibration.empty() && options.calibration != samples;
    const Samples calibration = apart ? ReadSamples(options.calibration, network) : Samples{};
    model.weights = options.weights.empty()
                        ? MakeRandomWeights(network, apart ? calibration : model.samples, random)
                        : ReadWeights(options.weights, model.program, network);
    model.notices = model.weights.notices;
    if (options.weights.empty())
    {
        model.notices.emplace_back("no --weights: using seeded random weights");
    }
    if (samples.empty())
    {
        model.notices.emplace_back(
            "no --samples: the scales suit seeded random features from 0 to 255");
    }

    model.floatRun = RunFloat(model.program, network, model.weights, model.samples);
    model.quantised = Quantise(model.program,
                               network,
                               model.weights,
                               apart ? RunFloat(model.program, network, model.weights, calibration)
                                     : model.floatRun,
                               options.precision);
    RunReference(model);
    return model;
}

} // namespace ns3::innet::nesoi

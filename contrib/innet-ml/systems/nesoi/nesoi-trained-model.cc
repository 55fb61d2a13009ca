// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-trained-model.h"

#include "ns3/innet-text.h"
#include "ns3/nesoi-program.h"

namespace ns3::innet::nesoi
{
namespace
{

constexpr size_t RANDOM_SAMPLES = 100;

/// With no samples to go by, a trained network must be ready for whatever its fields can hold.
Samples
SpanFields(const NeuralNetwork& network, std::mt19937_64& random)
{
    constexpr size_t COUNT = 2000;
    Samples samples;
    samples.source = "the range of the fields";
    samples.lines.resize(COUNT);
    while (samples.rows.size() < COUNT)
    {
        // A sum is at its extremes in the corners.
        const bool corner = samples.rows.size() % 2 == 0;
        std::vector<double>& row = samples.rows.emplace_back();
        for (const FieldRef& field : network.features)
        {
            const uint64_t top = (uint64_t{1} << field.width) - 1;
            row.push_back(static_cast<double>(corner ? random() % 2 * top : random() & top));
        }
    }
    return samples;
}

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

    const bool trained = !options.weights.empty();
    if (trained)
    {
        model.weights = ReadWeights(options.weights, model.program, network);
    }
    const std::vector<std::string> classes = model.weights.classes;
    const std::string& samples = options.samples.empty() ? options.calibration : options.samples;
    model.samples = samples.empty() ? MakeRandomSamples(network, RANDOM_SAMPLES, random)
                                    : ReadSamples(samples, network, classes);
    if (!classes.empty())
    {
        model.samples.classNames = classes;
    }
    const bool spans = trained && samples.empty() && !network.features.empty();
    Samples calibration = spans ? SpanFields(network, random) : Samples{};
    if (!options.calibration.empty() && options.calibration != samples)
    {
        calibration = ReadSamples(options.calibration, network, classes);
    }
    const bool apart = !calibration.rows.empty();
    model.notices = model.weights.notices;
    if (!model.samples.notice.empty())
    {
        model.notices.push_back(model.samples.notice);
    }
    if (!trained)
    {
        model.weights = MakeRandomWeights(network, apart ? calibration : model.samples, random);
        model.notices.emplace_back("no --weights: using seeded random weights");
    }
    if (samples.empty())
    {
        model.notices.emplace_back(
            spans ? "no --samples: the scales span each field's whole range, so they are coarse"
                  : "no --samples: the scales suit seeded random features from 0 to 255");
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

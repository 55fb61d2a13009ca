// SPDX-License-Identifier: GPL-2.0-only

#include "training-built-in.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <array>

namespace ns3::innet
{

namespace
{

/// A layer before it has times.
struct Shape
{
    std::string name;
    uint64_t parameters;
    uint64_t multiplications; ///< For one sample.
};

using Shapes = std::vector<Shape>;

/// A square convolution whose output is @p side pixels wide.
struct Convolution
{
    uint64_t in;
    uint64_t out;
    uint64_t kernel;
    uint64_t side;
};

constexpr uint64_t BIAS = 1;       ///< Parameters for each output channel.
constexpr uint64_t BATCH_NORM = 2; ///< Likewise.

void
AddConvolution(Shapes& shapes, const Convolution& c, uint64_t perChannel)
{
    const uint64_t weights = c.in * c.out * c.kernel * c.kernel;
    shapes.push_back(
        {Concat("conv", shapes.size()), weights + perChannel * c.out, weights * c.side * c.side});
}

void
AddDense(Shapes& shapes, uint64_t in, uint64_t out, uint64_t positions = 1)
{
    shapes.push_back({Concat("dense", shapes.size()), in * out + out, in * out * positions});
}

void
AddImageNetClassifier(Shapes& shapes, uint64_t features)
{
    AddDense(shapes, features, 4096);
    AddDense(shapes, 4096, 4096);
    AddDense(shapes, 4096, 1000);
}

Shapes
MakeAlexNet()
{
    Shapes shapes;
    for (const Convolution& convolution : {Convolution{3, 64, 11, 55},
                                           {64, 192, 5, 27},
                                           {192, 384, 3, 13},
                                           {384, 256, 3, 13},
                                           {256, 256, 3, 13}})
    {
        AddConvolution(shapes, convolution, BIAS);
    }
    AddImageNetClassifier(shapes, 256 * 6 * 6);
    return shapes;
}

/// @param depth Convolutions in each of the last three of the five groups.
Shapes
MakeVgg(uint32_t depth)
{
    Shapes shapes;
    uint64_t in = 3;
    for (uint32_t group = 0; group < 5; ++group)
    {
        const uint64_t out = 64U << std::min(group, 3U);
        for (uint32_t i = 0; i < (group < 2 ? 2 : depth); ++i, in = out)
        {
            AddConvolution(shapes, {in, out, 3, 224U >> group}, BIAS);
        }
    }
    AddImageNetClassifier(shapes, 512 * 7 * 7);
    return shapes;
}

/// @param blocks Bottleneck blocks in each of the four groups.
Shapes
MakeResNet(const std::array<uint32_t, 4>& blocks)
{
    Shapes shapes;
    AddConvolution(shapes, {3, 64, 7, 112}, BATCH_NORM);
    uint64_t in = 64;
    uint64_t inSide = 56;
    for (uint32_t group = 0; group < blocks.size(); ++group)
    {
        const uint64_t width = 64U << group;
        const uint64_t side = 56U >> group;
        for (uint32_t block = 0; block < blocks[group]; ++block, in = 4 * width, inSide = side)
        {
            AddConvolution(shapes, {in, width, 1, inSide}, BATCH_NORM);
            AddConvolution(shapes, {width, width, 3, side}, BATCH_NORM);
            AddConvolution(shapes, {width, 4 * width, 1, side}, BATCH_NORM);
            if (block == 0)
            {
                AddConvolution(shapes, {in, 4 * width, 1, side}, BATCH_NORM);
            }
        }
    }
    AddDense(shapes, in, 1000);
    return shapes;
}

/// As torchvision builds it: both wide branches are 3 by 3, and there are no auxiliary outputs.
Shapes
MakeGoogLeNet()
{
    // The output's side, and the channels of: 1x1; reduction and 3x3, twice; the pooled branch.
    constexpr std::array<std::array<uint64_t, 7>, 9> MODULES = {{{28, 64, 96, 128, 16, 32, 32},
                                                                 {28, 128, 128, 192, 32, 96, 64},
                                                                 {14, 192, 96, 208, 16, 48, 64},
                                                                 {14, 160, 112, 224, 24, 64, 64},
                                                                 {14, 128, 128, 256, 24, 64, 64},
                                                                 {14, 112, 144, 288, 32, 64, 64},
                                                                 {14, 256, 160, 320, 32, 128, 128},
                                                                 {7, 256, 160, 320, 32, 128, 128},
                                                                 {7, 384, 192, 384, 48, 128, 128}}};
    Shapes shapes;
    AddConvolution(shapes, {3, 64, 7, 112}, BATCH_NORM);
    AddConvolution(shapes, {64, 64, 1, 56}, BATCH_NORM);
    AddConvolution(shapes, {64, 192, 3, 56}, BATCH_NORM);
    uint64_t in = 192;
    for (const auto& [side, plain, narrowA, wideA, narrowB, wideB, pooled] : MODULES)
    {
        for (const Convolution& convolution : {Convolution{in, plain, 1, side},
                                               {in, narrowA, 1, side},
                                               {narrowA, wideA, 3, side},
                                               {in, narrowB, 1, side},
                                               {narrowB, wideB, 3, side},
                                               {in, pooled, 1, side}})
        {
            AddConvolution(shapes, convolution, BATCH_NORM);
        }
        in = plain + wideA + wideB + pooled;
    }
    AddDense(shapes, in, 1000);
    return shapes;
}

/// BERT-large with a question-answering head, and its vocabulary padded to a multiple of 8.
Shapes
MakeBert()
{
    constexpr uint64_t HIDDEN = 1024;
    constexpr uint64_t TOKENS = 384;
    constexpr uint64_t LAYER_NORM = 2 * HIDDEN;
    Shapes shapes = {{"embeddings", (30528 + 512 + 2) * HIDDEN + LAYER_NORM, 0}};
    for (uint32_t layer = 0; layer < 24; ++layer)
    {
        AddDense(shapes, HIDDEN, 3 * HIDDEN, TOKENS);
        shapes.back().multiplications += 2 * TOKENS * TOKENS * HIDDEN; // Attention itself.
        AddDense(shapes, HIDDEN, HIDDEN, TOKENS);
        shapes.back().parameters += LAYER_NORM;
        AddDense(shapes, HIDDEN, 4 * HIDDEN, TOKENS);
        AddDense(shapes, 4 * HIDDEN, HIDDEN, TOKENS);
        shapes.back().parameters += LAYER_NORM;
    }
    AddDense(shapes, HIDDEN, HIDDEN);
    AddDense(shapes, HIDDEN, 2, TOKENS);
    return shapes;
}

struct BuiltIn
{
    const char* name;
    Shapes (*make)();
    double forwardMs;
    double backwardMs;
};

// The times are the V100 totals of ModelStats.cc in ChenYuHo/SwitchML-omnetpp, commit 65440a9.
constexpr std::array<BuiltIn, 7> MODELS = {{
    {"alexnet", MakeAlexNet, 133.0, 122.4},
    {"bert", MakeBert, 31.2, 198.2},
    {"googlenet", MakeGoogLeNet, 76.9, 174.3},
    {"resnet50",
     [] {
         return MakeResNet({3, 4, 6, 3});
     },
     99.2,
     223.9},
    {"resnet152",
     [] {
         return MakeResNet({3, 8, 36, 3});
     },
     140.0,
     280.8},
    {"vgg16", [] { return MakeVgg(3); }, 146.0, 279.2},
    {"vgg19", [] { return MakeVgg(4); }, 174.4, 345.2},
}};

TrainingModel
AddTimes(const BuiltIn& builtIn)
{
    const Shapes shapes = builtIn.make();
    double total = 0;
    for (const Shape& shape : shapes)
    {
        total += static_cast<double>(shape.multiplications);
    }
    // Each layer has two gradients, as costly as its forward pass; the first has only its weights'.
    const double gradients = 2 * total - static_cast<double>(shapes.front().multiplications);
    TrainingModel model = {builtIn.name, {}, {}};
    for (const Shape& shape : shapes)
    {
        const double work = static_cast<double>(shape.multiplications) * MILLISECOND;
        const auto forward = static_cast<Picoseconds>(work / total * builtIn.forwardMs);
        const auto gradient = static_cast<Picoseconds>(work / gradients * builtIn.backwardMs);
        model.layers.push_back({shape.name, forward, gradient, gradient, 0, 4 * shape.parameters});
    }
    model.layers.front().inputGradient = 0;
    return model;
}

} // namespace

std::vector<std::string>
ListBuiltInModels()
{
    std::vector<std::string> names(MODELS.size());
    std::transform(MODELS.begin(), MODELS.end(), names.begin(), [](const BuiltIn& model) {
        return model.name;
    });
    return names;
}

std::optional<TrainingModel>
MakeBuiltInModel(const std::string& name)
{
    const std::string plain = Join(Split(ToLower(name), '-'), "");
    for (const BuiltIn& model : MODELS)
    {
        if (plain == model.name)
        {
            return AddTimes(model);
        }
    }
    return std::nullopt;
}

} // namespace ns3::innet

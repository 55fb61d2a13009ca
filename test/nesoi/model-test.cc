// SPDX-License-Identifier: GPL-2.0-only
#include "nesoi-fixtures.h"
#include "onnx-writer.h"

#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

using testing::ElementsAre;
using testing::HasSubstr;

/// Two inputs, three neurons and one output.
Onnx
Constants()
{
    Onnx model;
    model.Constant("rows", {3, 2}, {1, 2, 3, 4, 5, 6})
        .Constant("columns", {2, 3}, {1, 3, 5, 2, 4, 6});
    model.Constant("b", {3}, {7, 8, 9})
        .Constant("last", {3, 1}, {1, -1, 2})
        .Constant("two", {}, {2});
    return model;
}

class NesoiModel : public testing::Test
{
  protected:
    Weights Read(const std::string& content) const
    {
        return ReadWeights(m_folder.Write("w", content), m_program, m_program.networks[0]);
    }

    Samples ReadCsv(const std::string& content) const
    {
        return ReadSamples(m_folder.Write("s.csv", content), m_program.networks[0]);
    }

    TemporaryFolder m_folder;
    Hlir m_program = Check(WriteNetwork({2, 3, 1}));
};

TEST_F(NesoiModel, EachExportersFormGivesTheSameWeights)
{
    const std::vector<std::string> files{
        R"({"layers": [{"weights": [[1, 2], [3, 4], [5, 6]], "bias": [7, 8, 9]}, {"weights": [[1, -1, 2]]}]})",
        Constants()
            .Node("Flatten", {"_"})
            .Node("Gemm", {"_", "rows", "b"}, {{"transB", {1}}})
            .Node("Relu", {"_"})
            .Node("MatMul", {"_", "last"})
            .Bytes(),
        Constants()
            .Node("Cast", {"_"})
            .Node("MatMul", {"_", "columns"})
            .Node("Add", {"b", "_"})
            .Node("Relu", {"_"})
            .Node("MatMul", {"_", "last"})
            .Node("Sigmoid", {"_"})
            .Constant("one", {}, {1})
            .Node("Sub", {"one", "_"})
            .Node("Concat", {"_", "Sigmoid5"})
            .Node("ArgMax", {"_"}, {{"axis", {1}}})
            .Bytes(),
        Constants()
            .Node("Transpose", {"rows"})
            .Node("Gemm", {"x", "_", "b"})
            .Node("Relu", {"_"})
            .Node("Gemm", {"_", "last"})
            .Bytes()};
    for (const std::string& file : files)
    {
        const Weights weights = Read(file);
        EXPECT_THAT(weights.layers[0].rows,
                    ElementsAre(ElementsAre(1, 2), ElementsAre(3, 4), ElementsAre(5, 6)));
        EXPECT_THAT(weights.layers[0].bias, ElementsAre(7, 8, 9));
        EXPECT_THAT(weights.layers[1].rows, ElementsAre(ElementsAre(1, -1, 2)));
    }
}

TEST_F(NesoiModel, ScalingIsFoldedIntoTheLayers)
{
    // ((x - 2) / 2) * W, times b; after the activation, + b.
    const Weights weights = Read(Constants()
                                     .Node("Sub", {"_", "two"})
                                     .Node("Div", {"_", "two"})
                                     .Node("MatMul", {"_", "columns"})
                                     .Node("Mul", {"_", "b"})
                                     .Node("Relu", {"_"})
                                     .Node("Add", {"_", "b"})
                                     .Node("MatMul", {"_", "last"})
                                     .Bytes());
    EXPECT_THAT(weights.layers[0].rows[1], ElementsAre(1.5 * 8, 2 * 8));
    EXPECT_THAT(weights.layers[0].bias, ElementsAre(-3 * 7, -7 * 8, -11 * 9));
    EXPECT_THAT(weights.layers[1].bias, ElementsAre(7 - 8 + 2 * 9));
}

TEST_F(NesoiModel, BadWeightsAreLocated)
{
    const std::string last = R"(, {"weights": [[1, 1, 1]]}]})";
    const auto first = [] { return Constants().Node("MatMul", {"_", "columns"}); };
    const std::vector<std::pair<std::string, std::string>> cases{
        {"{\"layers\": [\n{\"weights\": [[1, 2, 3], [4, 5, 6]]}" + last,
         "w:2: layers[0]: the program's layer has 3 neurons of 2 inputs, but these are 2 rows of 3 "
         "weights; transpose"},
        {R"({"layers": [{"weights": [[1, 2], [3], [5, 6]]})" + last,
         "weights[1]: this row has 1 weights"},
        {R"({"layers": [{"weights": [[1, 2], [3, 4], [5, 6]], "bias": [1]})" + last,
         "a bias for each of 3"},
        {R"({"layers": [{"weights": [[1, 2], [3, 4], [5, NaN]]})" + last, "w:1: "},
        {R"({"layers": []})", "has 0 dense layers"},
        {Constants().Node("Conv", {"_", "rows"}).Bytes(),
         "node 0 ('Conv'): this operator is not supported"},
        {first().Node("Relu", {"_"}).Node("Add", {"_", "MatMul0"}).Bytes(), "('Add')"},
        {first().Node("Tanh", {"_"}).Node("MatMul", {"_", "last"}).Bytes(),
         "has Tanh where the program has 'relu'"},
        {first()
             .Node("Relu", {"_"})
             .Constant("nan", {3, 1}, {1, NAN, 1})
             .Node("MatMul", {"_", "nan"})
             .Bytes(),
         "not finite"},
        {first().Constant("short", {3, 2}, {1}).Bytes(), "'short' has 1 values"},
        {first().Bytes().substr(0, 40), "neither JSON nor"}};
    for (const auto& bad : cases)
    {
        EXPECT_THAT(GetInputError([&] { Read(bad.first); }), HasSubstr(bad.second));
    }
}

TEST_F(NesoiModel, DamagedOnnxIsReadOrRefused)
{
    const std::string whole = Constants()
                                  .Node("Gemm", {"_", "rows", "b"}, {{"transB", {1}}})
                                  .Node("Relu", {"_"})
                                  .Node("MatMul", {"_", "last"})
                                  .Bytes();
    std::mt19937_64 random(3);
    int refused = 0;
    for (int trial = 0; trial < 5000; ++trial)
    {
        std::string bytes = whole;
        const auto byte = static_cast<char>(random());
        bytes[random() % bytes.size()] = byte;
        refused += GetInputError([&] { ParseOnnx(bytes, "w", 2); }) != "no error" ? 1 : 0;
    }
    EXPECT_GT(refused, 1000);
}

TEST_F(NesoiModel, SamplesAsPeopleSaveThem)
{
    for (const char* text : {"1.5,2,1\n3,4,0\n",
                             "a,b,label\r\n1.5,2,1\r\n\r\n3,4,0",
                             "label;a;b\n1;1,5;2\n0;3;4\n",
                             "Id,a,b,Species\n1,1.5,2,rose\n2,3,4,iris\n",
                             ",a,b,y\n0,1.5,2,1.0\n1,3,4,-1.0\n"})
    {
        const Samples samples = ReadCsv(text);
        EXPECT_THAT(samples.rows, ElementsAre(ElementsAre(1.5, 2), ElementsAre(3, 4))) << text;
        EXPECT_THAT(samples.labels, ElementsAre(1, 0)) << text;
    }
    EXPECT_TRUE(ReadCsv("1,2\n").labels.empty());
    EXPECT_THAT(GetInputError([&] { ReadCsv("1,2,3,4\n"); }),
                HasSubstr("s.csv:1: the model takes 2 features"));
    EXPECT_THAT(GetInputError([&] { ReadCsv("1,2\n1,nan\n"); }), HasSubstr("s.csv:2: "));
    EXPECT_THAT(GetInputError([&] { ReadCsv("1,2,0\n1,2,1\n1,2,5\n"); }),
                HasSubstr("s.csv:3: label '5'"));
    EXPECT_THAT(GetInputError([&] { ReadCsv("label,a,b\nrose,1,2\n,3,4\n"); }),
                HasSubstr("s.csv:3: the label is empty"));
}

TEST_F(NesoiModel, FieldsAreFoundByName)
{
    m_program = Check("NeuralNetwork n = NeuralNetwork(relu) n.input(hdr.ipv4.ttl) "
                      "n.input(hdr.udp.length) n.add(Dense(2))");
    for (const char* text :
         {"length,ttl,kind\n300,64,1\n", "note,label,udp.length,TTL\nx,1,300,64\n"})
    {
        EXPECT_THAT(ReadCsv(text).rows, ElementsAre(ElementsAre(64, 300))) << text;
        EXPECT_THAT(ReadCsv(text).labels, ElementsAre(1)) << text;
    }
    EXPECT_THAT(GetInputError([&] { ReadCsv("300,64\n"); }), HasSubstr("s.csv:1: "))
        << "a TTL has 8 bits";
}

TEST_F(NesoiModel, BothReferencesMatchASumByHand)
{
    Options options;
    options.weights = m_folder.Write(
        "w.json",
        R"({"layers": [{"weights": [[1, 2], [-3, 1], [0.5, 0]], "bias": [0, 1, -1]}, {"weights": [[1, -1, 2]], "bias": [3]}]})");
    options.samples = m_folder.Write("s.csv", "1,4\n4,-1\n-2,0\n");
    const TrainedModel model = LoadModel(m_program, options);
    const std::vector<double> byHand{9 - 2 + 0 + 3, 2 - 0 + 2 + 3, 0 - 7 + 0 + 3};
    for (size_t i = 0; i < byHand.size(); ++i)
    {
        EXPECT_DOUBLE_EQ(model.floatRun.outputs[i][0], byHand[i]);
        EXPECT_NEAR(model.quantised.Decode(model.expected[i])[0], byHand[i], 2e-3);
        EXPECT_EQ(model.GetClass(model.expected[i]), byHand[i] > 0 ? 1U : 0U);
    }
    EXPECT_TRUE(model.quantised.layers[1].GetTransfer(0).table.empty()) << "ReLU is a clamp";
    EXPECT_THAT(model.overflows, ElementsAre(0, 0, 0));

    options.calibration = options.samples;
    options.samples = m_folder.Write("far.csv", "100,4\n");
    const TrainedModel clamped = LoadModel(m_program, options);
    EXPECT_EQ(clamped.overflows[0], 1U);
    EXPECT_THAT(clamped.notices, testing::Contains(HasSubstr("overflow: 1 values of layer 0")));
}

TEST_F(NesoiModel, QuantisedRandomModelsStayNearFloatAndWithin32Bits)
{
    std::mt19937_64 random(11);
    Options options;
    options.precision.tableBits = 14;
    for (options.seed = 0; options.seed < 40; ++options.seed)
    {
        const std::string source = WriteRandomNetwork(random);
        const TrainedModel model = LoadModel(Check(source), options);
        for (size_t i = 0; i < model.expected.size(); ++i)
        {
            EXPECT_THAT(model.quantised.Decode(model.expected[i]),
                        testing::Pointwise(testing::DoubleNear(0.005), model.floatRun.outputs[i]))
                << source;
        }
        for (size_t layer = 1; layer < model.quantised.layers.size(); ++layer)
        {
            const QuantisedLayer& dense = model.quantised.layers[layer];
            for (const auto& synapses : dense.synapses)
            {
                int64_t least = 0;
                int64_t most = 0;
                for (size_t i = 0; i < synapses.size(); ++i)
                {
                    const int64_t swing = int64_t{synapses[i].weight} *
                                          model.quantised.layers[layer - 1].GetTransfer(i).Most();
                    const bool adds = dense.aggregation == Aggregation::SUM;
                    least = (adds ? least : 0) + synapses[i].offset + std::min<int64_t>(swing, 0);
                    most = (adds ? most : 0) + synapses[i].offset + std::max<int64_t>(swing, 0);
                    EXPECT_TRUE((adds && i + 1 < synapses.size()) ||
                                (least >= INT32_MIN && most <= INT32_MAX));
                }
            }
        }
    }
}

TEST_F(NesoiModel, ASingleOutputThatIsShutMeansClassZero)
{
    for (const char* activation : {"relu", "relu6", "squared"})
    {
        const Hlir program =
            Check(Concat("activation squared(x) { return max(x, 0) * max(x, 0); }\n",
                         WriteNetwork({3, 4}),
                         "nn.add(Dense(1, ",
                         activation,
                         "))"));
        size_t shut = 0;
        size_t wrong = 0;
        Options options;
        for (options.seed = 1; options.seed <= 60; ++options.seed)
        {
            const TrainedModel model = LoadModel(program, options);
            for (size_t sample = 0; sample < model.expected.size(); ++sample)
            {
                if (model.floatRun.outputs[sample][0] == 0)
                {
                    ++shut;
                    wrong += model.GetClass(model.expected[sample]);
                }
            }
        }
        EXPECT_GT(shut, 1000U) << activation;
        EXPECT_EQ(wrong, 0U) << activation;
    }
}

TEST_F(NesoiModel, WhatNoSwitchCanComputeIsRefused)
{
    const auto errorOf = [](const std::string& function, const std::string& arguments) {
        return GetInputError([&] {
            LoadModel(Check(function + WriteNetwork({2}) + "nn.add(Dense(1, " + arguments + "))"),
                      {});
        });
    };
    EXPECT_THAT(errorOf("aggregation f(t, x) { return t * x; }", "relu, f"),
                HasSubstr("a.nesoi:1:13: 'f' cannot run on a switch"));
    EXPECT_THAT(errorOf("activation f(x) { return sqrt(x - 100); }", "f"),
                HasSubstr("overflow: neuron 0 of layer 1"));
}

} // namespace

} // namespace ns3::innet::nesoi

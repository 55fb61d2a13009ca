// SPDX-License-Identifier: GPL-2.0-only
// ONNX files in the scenario `inference`. Each sample's label is worked out here, by plain sums.

#include "nesoi-fixtures.h"
#include "onnx-writer.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet::nesoi
{
namespace
{

using testing::HasSubstr;
using Values = std::vector<double>;
using Words = std::vector<std::string>;
using Labeller = std::function<std::string(double, double)>;

size_t
Largest(const Values& values)
{
    return std::max_element(values.begin(), values.end()) - values.begin();
}

Values
Hidden(double a, double b)
{
    return {std::max(a, 0.0), std::max(b, 0.0), std::max(-a - b, 0.0)};
}

/// The three outputs of Scores().
Values
Score(const Values& hidden)
{
    return {hidden[0] - hidden[1], 2 * hidden[1] - 1.25, hidden[2] + 0.125};
}

/// Gives a, b and -a - b.
Onnx
Sums()
{
    Onnx model;
    model.Constant("first", {2, 3}, {1, 0, -1, 0, 1, -1})
        .Constant("second", {3, 3}, {1, 0, 0, -1, 2, 0, 0, 0, 1})
        .Constant("bias", {3}, {0, -1.25, 0.125})
        .Constant("single", {3, 1}, {1, -1, 0.5})
        .Constant("one", {}, {1});
    return model.Node("MatMul", {"x", "first"});
}

Onnx
Scores(Onnx hidden = Sums().Node("Relu"))
{
    return hidden.Node("Gemm", {"_", "second", "bias"});
}

double
Probability(double a, double b)
{
    const Values hidden = Hidden(a, b);
    return 1 / (1 + std::exp(hidden[1] - hidden[0] - hidden[2] / 2));
}

Onnx
Probability()
{
    return Sums().Node("Relu").Node("MatMul", {"_", "single"}).Node("Sigmoid").As("p");
}

std::string
Best(double a, double b)
{
    return Concat(Largest(Score(Hidden(a, b))));
}

class NesoiOnnx : public testing::Test
{
  protected:
    /// Runs a grid of samples, none of which is near a tie.
    ScenarioRun Run(const Onnx& model,
                    const Labeller& label,
                    const std::string& source = WriteNetwork({2, 3, 3})) const
    {
        std::string rows;
        for (int i = 0; i < 49; ++i)
        {
            const int column = i / 7;
            const double a = column * 0.93 - 2.9;
            const double b = i % 7 * 0.71 - 2.2;
            rows += Concat(a, ",", b, ",", label(a, b), "\n");
        }
        return {"inference",
                {"--program=" + m_folder.Write("n.nesoi", source),
                 "--weights=" + m_folder.Write("m.onnx", model.Bytes()),
                 "--samples=" + m_folder.Write("s.csv", rows)}};
    }

    double Accuracy(const Onnx& model,
                    const Labeller& label,
                    const std::string& source = WriteNetwork({2, 3, 3})) const
    {
        return Run(model, label, source).GetMetric("accuracy");
    }

    void ExpectRefusal(const Onnx& model,
                       const std::string& message,
                       const std::string& source = WriteNetwork({2, 3, 3})) const
    {
        const ScenarioRun run = Run(
            model,
            [](double, double) { return "0"; },
            source);
        EXPECT_EQ(run.GetResult().status, 2) << message;
        EXPECT_THAT(run.GetResult().err, HasSubstr(message));
    }

    TemporaryFolder m_folder;
    std::string m_single = WriteNetwork({2, 3, 1});
};

/// What scikit-learn puts behind the scores.
Onnx
Label(Onnx scores)
{
    return scores.Node("ArgMax", {"_"}, {{"axis", {1}}})
        .Node("ArrayFeatureExtractor", {"classes", "_"})
        .List("flat", {-1})
        .Node("Reshape", {"_", "flat"});
}

Labeller
Named(const Words& names)
{
    return [=](double a, double b) { return names[Largest(Score(Hidden(a, b)))]; };
}

TEST_F(NesoiOnnx, LabelsAreThoseOfTheClassList)
{
    const Onnx scores = Scores().Node("Softmax");
    const Onnx numbers = Label(Onnx(scores).List("classes", {2, 0, 1}));
    EXPECT_EQ(Accuracy(numbers, Named({"2", "0.0", "1"})), 1);
    const Onnx texts = Label(Onnx(scores).Texts("classes", {"10", "9", "web mail"}));
    const ScenarioRun run = Run(texts, Named({"10", "9", "web mail"}));
    EXPECT_EQ(run.GetMetric("accuracy"), 1);
    EXPECT_THAT(run.GetResult().out, HasSubstr("10, 9, web mail"));
    EXPECT_EQ(Accuracy(Onnx(scores).Node("ZipMap", {"_"}, {{"classlabels_int64s", {7, 5, 6}}}),
                       Named({"7", "5", "6"})),
              1);
    EXPECT_EQ(Accuracy(Label(Onnx(scores).Texts("classes", {"z", "y", "x"})), Best), 1)
        << "numbers stand for names";

    // A file need not have every class.
    const Onnx fromOne = Label(Onnx(scores).List("classes", {1, 2, 3}));
    double firsts = 0;
    const double accuracy = Accuracy(fromOne, [&](double a, double b) {
        firsts += Best(a, b) == "0" ? 1 : 0;
        return "1";
    });
    EXPECT_DOUBLE_EQ(accuracy, firsts / 49);
    ExpectRefusal(fromOne, "s.csv:1: label '0' is none of the model's classes, '1, 2, 3'");

    const Onnx binary = Label(Probability()
                                  .Node("Sub", {"one", "p"})
                                  .Node("Concat", {"_", "p"}, {{"axis", {1}}})
                                  .List("classes", {1, -1}));
    EXPECT_EQ(Accuracy(
                  binary,
                  [](double a, double b) { return Probability(a, b) > 0.5 ? "-1" : "1"; },
                  m_single),
              1);
}

TEST_F(NesoiOnnx, WhatChangesTheClassIsComputed)
{
    const auto unlikely = [](double a, double b) { return Probability(a, b) < 0.5 ? "1" : "0"; };
    for (const std::string& source : {m_single, WriteNetwork({2, 3}) + "nn.add(Dense(1, sigmoid))"})
    {
        EXPECT_EQ(Accuracy(Probability().Node("Sub", {"one", "_"}), unlikely, source), 1);
    }
    EXPECT_EQ(Accuracy(Scores()
                           .Node("Softmax")
                           .List("order", {2, 0, 1})
                           .Node("Gather", {"_", "order"}, {{"axis", {1}}}),
                       Named({"1", "2", "0"})),
              1);
    const auto least = [](double a, double b) {
        const Values score = Score(Hidden(a, b));
        return Concat(std::min_element(score.begin(), score.end()) - score.begin());
    };
    EXPECT_EQ(Accuracy(Scores().Node("Sigmoid").Node("Sub", {"one", "_"}), least), 1);
    EXPECT_EQ(Accuracy(Scores().Node("Softmax").Node("Sub", {"one", "_"}), least), 1);
}

TEST_F(NesoiOnnx, WhatNoLayerCanHoldIsRefused)
{
    ExpectRefusal(Scores(Sums()
                             .Node("Relu")
                             .Node("Cast", {"_"}, {{"to", {7}}})
                             .Node("Cast", {"_"}, {{"to", {1}}})),
                  "('Cast'): it rounds values to whole numbers");
    ExpectRefusal(Scores().Node("Softmax").Node("Cast", {"_"}, {{"to", {6}}}), "it rounds values");
    ExpectRefusal(Scores().Node("Softmax", {"_"}, {{"axis", {0}}}), "check its axis");
    ExpectRefusal(Scores().Node("Softmax").Node("Sub", {"_", "bias"}), "scaled unequally");
    ExpectRefusal(Scores().Node("Sigmoid").Node("Greater", {"_", "one"}), "a sample has one class");
    ExpectRefusal(Probability().Node("Greater", {"_", "one"}), "threshold", m_single);
    ExpectRefusal(Scores(Sums().Node("Relu").List("yes", {1}).Node("Dropout", {"_", "", "yes"})),
                  "export the model for inference");
}

TEST_F(NesoiOnnx, TheProgramMustComputeWhatTheFileDoes)
{
    ExpectRefusal(Scores().Node("Relu"), "has Relu where the program has no activation");
    ExpectRefusal(Scores(),
                  "has no activation where the program has 'relu'",
                  WriteNetwork({2, 3}) + "nn.add(Dense(3, relu))");
    ExpectRefusal(Scores(Sums()
                             .Constant("zero", {}, {0})
                             .Constant("top", {}, {20})
                             .Node("Clip", {"_", "zero", "top"})),
                  "has Clip where the program has 'relu'");
    ExpectRefusal(Scores(),
                  "has a plain sum where the program has 'maximum'",
                  WriteNetwork({2}) + "nn.add(Dense(3, relu, maximum)) nn.add(Dense(3))");
    ExpectRefusal(Scores(),
                  "'relu' after 'less'",
                  "normalization less(x) { return x - 1; }\n" + WriteNetwork({2, 3}) +
                      "nn.normalize(less) nn.add(Dense(3))");
    EXPECT_EQ(Accuracy(Scores().Node("Tanh"), Best), 1) << "a rising curve keeps the class";
}

TEST_F(NesoiOnnx, GuardedSoftplusLoads)
{
    const auto guarded = [](float threshold) {
        return Scores(Sums()
                          .As("z")
                          .Node("Softplus")
                          .As("soft")
                          .Constant("far", {}, {threshold})
                          .Node("Greater", {"z", "far"})
                          .Node("Where", {"_", "z", "soft"}));
    };
    const auto label = [](double a, double b) {
        const auto soft = [](double x) { return std::log(1 + std::exp(x)); };
        return Concat(Largest(Score({soft(a), soft(b), soft(-a - b)})));
    };
    const std::string source = WriteNetwork({2, 3, 3}, "softplus");
    EXPECT_EQ(Accuracy(guarded(20), label, source), 1);
    ExpectRefusal(guarded(1), "('Where')", source);
}

TEST_F(NesoiOnnx, BatchNormalisationBetweenTransposesLoads)
{
    const std::map<std::string, Onnx::Integers> swap{{"perm", {0, 2, 1}}};
    Onnx model =
        Sums().List("axis", {1}).Node("Unsqueeze", {"_", "axis"}).Node("Transpose", {"_"}, swap);
    model.Constant("gain", {3}, {2, -1, 3}).Constant("variance", {3}, {4, 1, 0.25});
    model.Node("BatchNormalization", {"_", "gain", "bias", "gain", "variance"});
    model.Node("Transpose", {"_"}, swap).Node("Flatten").Node("Relu");
    const auto label = [](double a, double b) {
        return Concat(Largest(Score({std::max(a - 2, 0.0),
                                     std::max(-(b + 1) - 1.25, 0.0),
                                     std::max(6 * (-a - b - 3) + 0.125, 0.0)})));
    };
    EXPECT_EQ(Accuracy(Scores(model), label), 1);
}

TEST_F(NesoiOnnx, AThresholdOnASigmoidDecidesTheClass)
{
    for (const float threshold : {0.5F, 0.8F})
    {
        for (const bool greater : {true, false})
        {
            const Onnx model = Probability()
                                   .Constant("t", {}, {threshold})
                                   .Node(greater ? "Greater" : "Less", {"_", "t"})
                                   .Node("Cast", {"_"}, {{"to", {7}}});
            const auto label = [&](double a, double b) {
                return (Probability(a, b) > threshold) == greater ? "1" : "0";
            };
            EXPECT_EQ(Accuracy(model, label, m_single), 1) << threshold << greater;
        }
    }
}

TEST_F(NesoiOnnx, RandomEndingsGiveTheirOwnClassOrAreRefused)
{
    std::mt19937_64 random(4);
    int answered = 0;
    for (int trial = 0; trial < 40; ++trial)
    {
        Onnx model = Scores().List("order", {1, 2, 0}).Constant("factors", {3}, {1, -2, 0.5});
        Words ops;
        while (ops.size() < 3)
        {
            const std::string& op =
                ops.emplace_back(Words{"Gather", "Mul", "Sub", "Sigmoid", "Softmax"}[random() % 5]);
            const std::map<std::string, Words> inputs{{"Gather", {"_", "order"}},
                                                      {"Mul", {"_", "factors"}},
                                                      {"Sub", {"one", "_"}}};
            model.Node(op, inputs.count(op) != 0 ? inputs.at(op) : Words{"_"}, {{"axis", {1}}});
        }
        const ScenarioRun run = Run(model, [&](double a, double b) {
            Values v = Score(Hidden(a, b));
            for (const std::string& op : ops)
            {
                const Values e{std::exp(v[0]), std::exp(v[1]), std::exp(v[2])};
                const double total = e[0] + e[1] + e[2];
                v =
                    std::map<std::string, Values>{
                        {"Gather", {v[1], v[2], v[0]}},
                        {"Mul", {v[0], -2 * v[1], v[2] / 2}},
                        {"Sub", {1 - v[0], 1 - v[1], 1 - v[2]}},
                        {"Sigmoid", {e[0] / (1 + e[0]), e[1] / (1 + e[1]), e[2] / (1 + e[2])}},
                        {"Softmax", {e[0] / total, e[1] / total, e[2] / total}}}
                        .at(op);
            }
            return Concat(Largest(v));
        });
        if (run.GetResult().status != 2)
        {
            ++answered;
            EXPECT_EQ(run.GetMetric("accuracy_float"), 1) << Join(ops, " ");
        }
    }
    EXPECT_GT(answered, 20);
}

} // namespace
} // namespace ns3::innet::nesoi

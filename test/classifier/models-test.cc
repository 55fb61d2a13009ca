// SPDX-License-Identifier: GPL-2.0-only
// Models from real frameworks, and random ones, on the switch.

#include "classifier-fixture.h"

#include "ns3/innet-csv.h"
#include "ns3/innet-integer.h"
#include "ns3/innet-text-file.h"

#include <cmath>
#include <filesystem>
#include <random>
#include <regex>
#include <set>

namespace ns3::innet::classifier
{
namespace
{

using testing::HasSubstr;

Task
LoadModel(const std::string& model, const std::string& samples, const std::string& missing = "")
{
    Options options;
    options.missing = missing;
    options.model = GetData(model);
    options.samples = GetData(samples);
    return LoadTask(options);
}

/// Makes random trees whose thresholds are a few values, so that samples often lie on one.
struct ForestMaker
{
    std::mt19937_64 random;
    std::vector<double> values;
    ml::Model model{};
    bool hasMembers = false; ///< Whether some values are missing ones, or categories

    double Pick()
    {
        return values[random() % values.size()];
    }

    size_t Grow(ml::Tree& tree, size_t depth)
    {
        const size_t place = tree.size();
        tree.emplace_back();
        if (depth == 0)
        {
            std::generate_n(std::back_inserter(tree[place].scores), model.classes, [&] {
                return static_cast<double>(random() % 4096) / 16 - 100;
            });
            return place;
        }
        const size_t column = random() % model.features;
        const double threshold = model.columns[column].Compute(Pick());
        tree[place].question = {column,
                                static_cast<ml::Question::Mode>(random() % 6),
                                std::isnan(threshold) ? 1 : threshold,
                                random() % 2 == 0};
        const size_t yes = Grow(tree, depth - 1);
        const size_t no = Grow(tree, depth - 1);
        tree[place].yes = yes;
        tree[place].no = no;
        return place;
    }

    ml::Model Make(size_t features, size_t classes, size_t trees, size_t depth)
    {
        model = {};
        model.features = features;
        model.classes = classes;
        model.base.resize(classes);
        while (model.columns.size() < features)
        {
            const std::vector<ml::Preparation> scaler{{ml::Preparation::ADD, -7.25},
                                                      {ml::Preparation::MULTIPLY, -0.375}};
            model.columns.push_back({model.columns.size(),
                                     random() % 2 == 0 ? scaler : std::vector<ml::Preparation>()});
        }
        for (size_t i = 0; hasMembers && i < features; ++i)
        {
            ml::Column& column = model.columns[i];
            column.isSingle = random() % 2 == 0;
            column.steps.insert(column.steps.end(),
                                random() % 2,
                                {ml::Preparation::TRUNCATE, 0, false});
            const std::set<double> members{column.Compute(Pick()), column.Compute(Pick())};
            column.steps.push_back(
                {random() % 3 == 0 ? ml::Preparation::AMONG : ml::Preparation::BLANK,
                 0,
                 column.isSingle,
                 {members.begin(), members.end()}});
        }
        while (model.trees.size() < trees)
        {
            Grow(model.trees.emplace_back(), depth);
        }
        return model;
    }
};

TEST(ClassifierModels, ATofinoGivesTheClassesOfTheFrameworks)
{
    CsvReader answers(GetData("answers.csv"), {"model", "samples", "classes"});
    size_t models = 0;
    for (; answers.Next(); ++models)
    {
        SCOPED_TRACE(answers.GetText(0));
        const bool isTold =
            answers.GetText(0) == "zeros.json" || answers.GetText(0) == "zeros.onnx";
        Task task = LoadModel(answers.GetText(0), answers.GetText(1), isTold ? "0" : "");
        // The scales see a third of the samples, so some others lie beyond their ranges.
        task.calibration.resize(task.calibration.size() / 3);
        const Design design = DesignForTofino(task);
        BareSwitch bare(design);
        const std::vector<std::string> expected = SplitWords(answers.GetText(2));
        ASSERT_EQ(task.samples.rows.size(), expected.size());
        size_t differing = 0;
        for (size_t i = 0; i < expected.size(); ++i)
        {
            const std::vector<double>& sample = task.samples.rows[i];
            const size_t verdict = bare.Classify(PackSample(task, *design.mapping, sample));
            EXPECT_EQ(task.classNames[task.model->Classify(sample)], expected[i]);
            EXPECT_TRUE(design.Allows(task, sample, verdict));
            differing += task.classNames.at(verdict) != expected[i] ? 1 : 0;
        }
        EXPECT_LE(differing, task.model->layers.empty() ? 0 : expected.size() / 100);
    }
    EXPECT_EQ(models, 22U);
}

TEST(ClassifierModels, WhatStoodForAMissingValueIsNotGuessed)
{
    for (const char* model : {"zeros.json", "zeros.onnx", "xgboost.json", "lightgbm.onnx"})
    {
        EXPECT_THAT(GetInputError([&] { LoadModel(model, "few.csv"); }),
                    HasSubstr("was trained with missing values"));
        EXPECT_EQ(GetInputError([&] { LoadModel(model, "few.csv", "nan"); }), "no error");
    }
    EXPECT_THAT(GetInputError([] { LoadModel("forest.onnx", "few.csv", "0"); }),
                HasSubstr("--missing: this is for trees whose file says"));
    EXPECT_THAT(GetInputError([] { LoadModel("zeros.json", "few.csv", "none"); }),
                HasSubstr("--missing: expected"));
    // Up to version 1.7, XGBoost saved it.
    const ml::Model old = ml::ParseModel(ReplaceFirst(ReadTextFile(GetData("zeros.json")),
                                                      R"({\"_estimator)",
                                                      R"({\"missing\": 0, \"_estimator)"),
                                         "m");
    const Task told = LoadModel("zeros.json", "few.csv", "0");
    EXPECT_EQ(old.missing, ml::Model::MISSING_IS_NAN);
    for (const std::vector<double>& row : told.samples.rows)
    {
        ASSERT_EQ(old.Score(row), told.model->Score(row));
    }
}

TEST(ClassifierModels, AnImputerServesOnlyItsOwnColumns)
{
    ml::Model model = ml::ReadModel(GetData("forest.onnx"));
    model.columns[1].steps.push_back({ml::Preparation::FILL, 5});
    EXPECT_FALSE(model.TakesMissing(0));
    EXPECT_TRUE(model.TakesMissing(1));
}

TEST(ClassifierModels, ANameMayHoldTheSignsThatPartAList)
{
    using Words = std::vector<std::string>;
    const Words known{"DoS", "DoS, slow", "C++", "a"};
    EXPECT_EQ(SplitList("DoS, slow", known), Words{"DoS, slow"});
    EXPECT_EQ(SplitList("a, DoS, slow:3 ,DoS", known), (Words{"a", "DoS, slow:3", "DoS"}));
    EXPECT_EQ(SplitList("DoS, slow+C+++a", known), (Words{"DoS, slow", "C++", "a"}));
    EXPECT_EQ(SplitList("DoS, slower", known), (Words{"DoS", "slower"}));
    EXPECT_EQ(SplitList("x\\,y,z+"), (Words{"x,y", "z+"}));
    Options options;
    options.model = GetData("tree.onnx");
    options.classes = "DoS,DoS\\, slow,C++";
    options.drop = "DoS, slow";
    options.mark = "C++:9";
    const Task task = LoadTask(options);
    EXPECT_FALSE(task.treatments[0].drop);
    EXPECT_TRUE(task.treatments[1].drop);
    EXPECT_EQ(task.treatments[2].mark, 9);
}

TEST(ClassifierModels, TheUsualSizesFitATofinoWithRoomToSpare)
{
    for (const char* model : {"forest.onnx", "mlp.onnx"})
    {
        EXPECT_LE(DesignForTofino(LoadModel(model, "whole.csv")).fit.stages.size(), 10U) << model;
    }
}

TEST(ClassifierModels, ANetworkWithNoSamplesIsMadeForTheRangesOfItsScaler)
{
    const std::string features =
        "src_port,dst_port,duration_ticks,length,flow_bytes,ip_id,max_gap_ticks,tcp_window";
    for (const auto& [model, samples, names] : {std::tuple("tanh.onnx", "real.csv", ""),
                                                {"linear.onnx", "real.csv", ""},
                                                {"mlp.onnx", "whole.csv", features.c_str()}})
    {
        Options options;
        options.model = GetData(model);
        options.features = names;
        options.willRun = false;
        const Task blind = LoadTask(options);
        const Design design = DesignForTofino(blind);
        const Rows rows = LoadModel(model, samples).samples.rows;
        const auto agrees = [&](const std::vector<double>& row) {
            return design.Allows(blind, row, blind.model->Classify(row));
        };
        EXPECT_GE(std::count_if(rows.begin(), rows.end(), agrees), 0.99 * rows.size()) << model;
    }
}

TEST(ClassifierModels, AFieldHoldsTheThresholdsThatItsSamplesFallShortOf)
{
    const TemporaryFolder folder;
    Options options;
    options.model = GetData("forest.onnx");
    options.samples = folder.Write("small.csv", "1,2,3,4,5,6,7,8\n");
    const Task task = LoadTask(options);
    const Design design = DesignForTofino(task);
    BareSwitch bare(design);
    for (const std::vector<double>& row : LoadModel("forest.onnx", "whole.csv").samples.rows)
    {
        ASSERT_EQ(bare.Classify(PackSample(task, *design.mapping, row)), task.model->Classify(row));
    }
    options.classes = "chat,bulk,flood";
    EXPECT_THAT(GetInputError([&] { LoadTask(options); }), HasSubstr("order 'bulk,chat,flood'"));
}

TEST(ClassifierModels, EveryLayoutOfRandomTreesGivesTheirClass)
{
    ForestMaker maker{std::mt19937_64(1), {}};
    for (size_t round = 0; round < 120; ++round)
    {
        SCOPED_TRACE(round);
        const Encoding encoding = std::vector<Encoding>{{8}, {16}, {32}, {32, true}}[round % 4];
        const double top = encoding.isFloat ? 1e30 : encoding.GetTop();
        maker.hasMembers = round >= 60;
        maker.values = {0, 1, 2, 100, 101, 254, std::floor(top / 3), top - 1, top};
        maker.values.insert(maker.values.end(), encoding.isFloat ? 3 : 0, -2.5);
        for (double& value : maker.values)
        {
            value = encoding.Decode(encoding.Encode(value));
        }
        Specification specification;
        specification.model = maker.Make(3, 2 + round % 5, 1 + round % 7, round % 6);
        specification.encodings.assign(3, encoding);
        specification.treatments.resize(specification.model->classes);
        const TreePlan plan{round % 3 == 0 ? 1U : 300U,
                            round % 9 * 10,
                            32,
                            round % 11 < 5 ? 1 + round % 11 * 2 : SIZE_MAX};
        Attempt attempt{MapTrees(*specification.model, specification.encodings, plan), {}, {}, {}};
        attempt.built = BuildProgram(specification, &attempt.mapping.value(), 1 + round % 3);
        const Design design = MakeDesign(specification, std::move(attempt));
        BareSwitch bare(design);
        maker.values.insert(maker.values.end(), {3, 99, 255});
        for (const double odd : {-0.0, -1e-3, 0.5, HUGE_VAL, -HUGE_VAL, std::nan("")})
        {
            maker.values.insert(maker.values.end(), encoding.isFloat ? 1 : 0, odd);
        }
        for (int i = 0; i < 200; ++i)
        {
            const std::vector<double> sample{maker.Pick(), maker.Pick(), maker.Pick()};
            const std::vector<double> scores = specification.model->Score(sample);
            const size_t verdict =
                bare.Classify(PackSample(specification, *design.mapping, sample));
            ASSERT_EQ(scores.at(verdict), *std::max_element(scores.begin(), scores.end()));
        }
    }
}

TEST(ClassifierModels, AForestThatIsTooLargeIsToldWhatFits)
{
    ForestMaker maker{std::mt19937_64(2), std::vector<double>(5000)};
    std::generate(maker.values.begin(), maker.values.end(), [&] { return maker.random() % 65536; });
    Specification specification;
    specification.model = maker.Make(6, 2, 6, 10);
    specification.encodings.resize(6);
    specification.treatments.resize(2);
    const std::string error = GetInputError([&] { DesignForTofino(specification); });
    std::smatch found;
    ASSERT_TRUE(
        std::regex_search(error,
                          found,
                          std::regex("it fits with (\\d+) of its 6 trees, or with a depth of \\d")))
        << error;
    specification.model->trees.resize(std::stoul(found[1]) + 1);
    EXPECT_THAT(GetInputError([&] { DesignForTofino(specification); }), HasSubstr("does not fit"));
    specification.model->trees.pop_back();
    EXPECT_EQ(GetInputError([&] { DesignForTofino(specification); }), "no error");
}

TEST(ClassifierModels, ATreeThatIsTooWideForAKeyIsCutIntoPieces)
{
    ForestMaker maker{std::mt19937_64(4), std::vector<double>(5000)};
    std::generate(maker.values.begin(), maker.values.end(), [&] { return maker.random() % 65536; });
    Specification specification;
    specification.model = maker.Make(10, 2, 0, 0);
    ml::Tree& tree = specification.model->trees.emplace_back();
    // Each level asks about a feature of its own, so all 1,024 leaves can be reached.
    for (size_t i = 0; i < 1023; ++i)
    {
        const size_t level = CeilLog2(i + 2) - 1;
        const double threshold = specification.model->columns[level].Compute(maker.Pick());
        tree.push_back({{level, ml::Question::BELOW, threshold}, 2 * i + 1, 2 * i + 2, {}});
    }
    while (tree.size() < 2047)
    {
        tree.push_back({{}, 0, 0, {0.5, static_cast<double>(tree.size() % 2)}});
    }
    specification.encodings.resize(10);
    specification.treatments.resize(2);
    const Design design = DesignForTofino(specification);
    EXPECT_GT(design.mapping->layers[1].size(), 1U);
    BareSwitch bare(design);
    for (int i = 0; i < 2000; ++i)
    {
        std::vector<double> sample(10);
        std::generate(sample.begin(), sample.end(), [&] { return maker.Pick(); });
        ASSERT_EQ(bare.Classify(PackSample(specification, *design.mapping, sample)),
                  specification.model->Classify(sample));
    }
}

TEST(ClassifierModels, BadModelsAreRefusedWithTheCause)
{
    const std::string json = ReadTextFile(GetData("xgboost.json"));
    const std::string onnx = ReadBinaryFile(GetData("tree.onnx"));
    const std::string text = ReadTextFile(GetData("categories.txt"));
    for (const auto& [bytes, cause] : std::vector<std::pair<std::string, const char*>>{
             {"", "neither JSON nor"},
             {onnx.substr(0, onnx.size() / 2), "neither JSON nor"},
             {"\x80\x04pickled", "a Python pickle"},
             {text.substr(0, text.size() / 2), "is cut short"},
             {ReplaceFirst(text, "=multiclass", "=regression"),
              "m:7: objective: 'regression' gives"},
             {ReplaceFirst(text, "is_linear=0", "is_linear=1"), "without linear_tree"},
             {ReplaceFirst(text, "left_child=", "left_child=1 "), "left_child: expected"},
             {ReplaceFirst(text, "categorical:null", "categorical:[[6, 17]]"), "pandas' codes"},
             {"{L", "binary JSON"},
             {ReadBinaryFile(GetData("regressor.onnx")), "as a regressor does"},
             {ReplaceFirst(ReadBinaryFile(GetData("svm3.onnx")), "LINEAR", "SIGMOI"), "its kernel"},
             {"[{\"nodeid\": 0}]", "save_model()"},
             {ReplaceFirst(onnx, "BRANCH_LEQ", "BRANCH_LET"), "unknown kind of node 'BRANCH_LET'"},
             {ReplaceFirst(onnx, "class_ids", "class_idx"), "class_ids must have"},
             {ReplaceFirst(json, "multi:softprob", "reg:squarederror"), "gives no class"},
             {ReplaceFirst(json, "\"left_children\":[1", "\"left_children\":[0"), "has a loop"},
             {ReplaceFirst(json, "\"split_type\":[0", "\"split_type\":[1"), "on categories"},
             {ReplaceFirst(json, "\"num_target\":\"1\"", "\"num_target\":\"2\""),
              "several labels"}})
    {
        EXPECT_THAT(GetInputError([&, &bytes = bytes] { ml::ParseModel(bytes, "m"); }),
                    HasSubstr(cause));
    }
    // Its file does not say which way the trees send a missing value.
    EXPECT_THAT(GetInputError([] { LoadModel("forest.onnx", "holes.csv"); }),
                HasSubstr("holes.csv:"));
}

TEST(ClassifierModels, DamagedModelsAreReadOrRefused)
{
    std::mt19937_64 random(3);
    size_t refused = 0;
    for (const char* name : {"scaled.onnx",
                             "xgboost.onnx",
                             "linear.onnx",
                             "svm3.onnx",
                             "hot.onnx",
                             "sgd.onnx",
                             "categories.txt"})
    {
        const std::string whole = ReadBinaryFile(GetData(name));
        for (int round = 0; round < 300; ++round)
        {
            std::string bytes = whole;
            bytes[random() % bytes.size()] = static_cast<char>(random());
            const auto use = [&] {
                const ml::Model model = ml::ParseModel(bytes, "m");
                EXPECT_LT(model.Classify(std::vector<double>(model.features)), model.classes);
            };
            refused += GetInputError(use) != "no error" ? 1 : 0;
        }
    }
    EXPECT_GT(refused, 100U);
}

TEST(ClassifierModels, NesoiTakesANetworkThatOneSwitchCannotHold)
{
    const TemporaryFolder folder;
    const std::string profile =
        ReadTextFile(GetSourcePath("contrib/innet-ml/profiles/tofino.toml"));
    const std::string narrow =
        folder.Write("narrow.toml", ReplaceFirst(profile, "stages = 12", "stages = 8"));
    std::vector<std::string> flags{"--model=" + GetData("tanh.onnx"),
                                   "--samples=" + GetData("real.csv"),
                                   "--target=" + narrow};
    const ScenarioRun spread("inference", flags);
    EXPECT_THAT(spread.GetResult().err, HasSubstr("NESOI spreads the model"));
    EXPECT_EQ(spread.GetMetric("switches"), 8 + 5 + 1);
    EXPECT_GE(spread.GetMetric("agreement_with_float"), 0.99);
    flags.emplace_back("--mapping=switch");
    EXPECT_THAT(ScenarioRun("inference", flags).GetResult().err, HasSubstr("it fits with"));
}

TEST(ClassifierModels, CompileAndExportWriteTheSameFiles)
{
    const TemporaryFolder folder;
    const std::string model = GetData("forest.onnx");
    ASSERT_EQ(RunTool({"compile", model, "--out=" + folder.GetPath("a")}).status, 0);
    ASSERT_EQ(RunTool({"export",
                       "inference",
                       "--model=" + model,
                       "--target=tofino",
                       "--out=" + folder.GetPath("b")})
                  .status,
              0);
    for (const std::string name : {"/classifier.p4", "/s0-bfrt.py", "/model.json"})
    {
        EXPECT_EQ(ReadTextFile(folder.GetPath("a") + name),
                  ReadTextFile(folder.GetPath("b") + name));
    }
    EXPECT_EQ(RunTool({"compile", GetData("zeros.txt"), "--out=" + folder.GetPath("t")}).status, 0);
    EXPECT_EQ(ReadJsonFile(folder.GetPath("a/model.json")).At("classes").At(2).At("name").AsText(),
              "flood");
    ASSERT_EQ(
        RunTool({"export", "inference", "--target=bmv2", "--out=" + folder.GetPath("c")}).status,
        0);
    EXPECT_EQ(ReadJsonFile(folder.GetPath("c/model.json")).At("outputs").AsInteger(), 3);
    EXPECT_TRUE(std::filesystem::exists(folder.GetPath("c/classify.py")));
}

TEST(ClassifierModels, TheTofinoCompilerAndAssemblerAcceptEachMapping)
{
    const auto p4c = FindOracle("p4c-barefoot");
    const auto assembler = FindOracle("bfas");
    if (!p4c || !assembler)
    {
        GTEST_SKIP() << "needs p4c-barefoot and bfas under INNET_ORACLES or on PATH";
    }
    const std::string samples = "--samples=" + GetData("whole.csv");
    for (const auto& [model, flag] :
         {std::pair(GetData("forest.onnx"), samples),
          {GetData("ridge.onnx"), samples},
          {GetData("mlp.onnx"), samples},
          {GetSourcePath("examples/classifier/forest.onnx"), "--drop=flood"}})
    {
        const TemporaryFolder folder;
        ProcessOptions options;
        options.directory = folder.GetPath("out");
        ASSERT_EQ(RunTool({"compile", model, flag, "--out=" + options.directory}).status, 0);
        const ProcessResult compiled = RunProcess(
            {*p4c, "--target", "tofino", "--arch", "tna", "-o", "build", "classifier.p4"},
            options);
        ASSERT_EQ(compiled.status, 0) << model << compiled.err;
        EXPECT_EQ(RunProcess({*assembler, "-o", "build/pipe", "build/pipe/classifier.bfa"}, options)
                      .status,
                  0)
            << model;
    }
}

} // namespace
} // namespace ns3::innet::classifier

// SPDX-License-Identifier: GPL-2.0-only
// Reads the text of LightGBM's save_model(). Unlike its ONNX, that says what counts as missing.

#include "ml-readers.h"

#include "ns3/innet-error.h"
#include "ns3/innet-quantity.h"
#include "ns3/innet-text-file.h"
#include "ns3/innet-text.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace ns3::innet::ml
{
namespace
{

/// The lines KEY=VALUE of the file's head, or of one tree.
class Section
{
  public:
    explicit Section(const LineReader& reader)
        : m_path(reader.GetPath()),
          m_line(reader.GetLineNumber())
    {
    }

    void Add(const LineReader& reader)
    {
        const std::string_view line = reader.GetLine();
        const size_t equals = std::min(line.find('='), line.size());
        m_lines[std::string(line.substr(0, equals))] = {
            std::string(line.substr(std::min(equals + 1, line.size()))),
            reader.GetLineNumber()};
    }

    bool Has(const std::string& key) const
    {
        return m_lines.count(key) != 0;
    }

    [[noreturn]] void Fail(const std::string& key, const std::string& problem) const
    {
        throw InputError(m_path, Has(key) ? m_lines.at(key).second : m_line, key + ": " + problem);
    }

    std::vector<std::string> GetWords(const std::string& key) const
    {
        return SplitWords(Has(key) ? m_lines.at(key).first : "");
    }

    std::vector<double> GetReals(const std::string& key, size_t count) const
    {
        const std::vector<std::string> words = GetWords(key);
        std::vector<double> values;
        values.reserve(words.size());
        for (const std::string& word : words)
        {
            values.push_back(TryParseReal(word).value_or(NAN));
        }
        if (values.size() != count ||
            std::any_of(values.begin(), values.end(), [](double x) { return std::isnan(x); }))
        {
            Fail(key, Concat("expected ", count, count == 1 ? " number" : " numbers"));
        }
        return values;
    }

    /// @return @p value, which stands under @p key, as a whole number from 0 to below @p end
    size_t AsIndex(const std::string& key, double value, size_t end) const
    {
        if (value < 0 || value >= static_cast<double>(end) || value != std::floor(value))
        {
            Fail(key, Concat(value, " is out of range"));
        }
        return static_cast<size_t>(value);
    }

    size_t GetCount(const std::string& key) const
    {
        return AsIndex(key, GetReals(key, 1)[0], INT32_MAX);
    }

  private:
    std::string m_path;
    size_t m_line;
    std::map<std::string, std::pair<std::string, size_t>> m_lines;
};

/// Appends trees to a model, with the columns that they ask about.
class LeafwiseReader
{
  public:
    explicit LeafwiseReader(Model& model)
        : m_model(model)
    {
    }

    void Read(const Section& tree, size_t output)
    {
        if (tree.Has("is_linear") && tree.GetCount("is_linear") != 0)
        {
            tree.Fail("is_linear", "its leaves are linear models; train without linear_tree");
        }
        const std::vector<double> values =
            tree.GetReals("leaf_value", std::max<size_t>(tree.GetCount("num_leaves"), 1));
        std::vector<TreeNode> forks = ReadForks(tree, values.size() - 1);
        const auto read = [&](size_t id) {
            if (id < forks.size())
            {
                return forks[id];
            }
            TreeNode leaf;
            leaf.scores.resize(m_model.classes);
            leaf.scores[output] = values[id - forks.size()];
            return leaf;
        };
        m_model.trees.push_back(
            WithContext(m_model.source, [&] { return m_copier.Copy(0, read); }));
    }

  private:
    /// The bits of a decision_type.
    enum Decision : uint8_t
    {
        ON_CATEGORIES = 1,
        MISSING_GOES_LEFT = 2,
        ZERO_IS_MISSING = 4,
        NAN_IS_MISSING = 8
    };

    /// @return the forks, among whose children the leaves are numbered from @p count on
    std::vector<TreeNode> ReadForks(const Section& tree, size_t count)
    {
        const std::vector<double> features = tree.GetReals("split_feature", count);
        const std::vector<double> thresholds = tree.GetReals("threshold", count);
        const std::vector<double> decisions = tree.GetReals("decision_type", count);
        const std::vector<std::vector<double>> sets = ReadCategories(tree);
        std::vector<TreeNode> forks(count);
        for (size_t i = 0; i < count; ++i)
        {
            Column column{tree.AsIndex("split_feature", features[i], m_model.features), {}, false};
            const size_t decision = tree.AsIndex("decision_type", decisions[i], 12);
            Question& question = forks[i].question;
            if ((decision & ON_CATEGORIES) != 0)
            {
                const size_t set = tree.AsIndex("threshold", thresholds[i], sets.size());
                column.steps = {{Preparation::TRUNCATE, 0, false},
                                {Preparation::AMONG, 0, false, sets[set]}};
                question.mode = Question::ABOVE;
            }
            else
            {
                column.steps.assign((decision & ZERO_IS_MISSING) != 0 ? 1 : 0,
                                    {Preparation::BLANK, 0, false, {0}});
                question.threshold = CoverSingle(thresholds[i]);
                question.ifMissing = decision < ZERO_IS_MISSING
                                         ? 0 <= thresholds[i]
                                         : (decision & MISSING_GOES_LEFT) != 0;
            }
            question.column = FindColumn(std::move(column));
        }
        for (const auto& [key, child] :
             {std::pair("left_child", &TreeNode::yes), {"right_child", &TreeNode::no}})
        {
            const std::vector<double> ids = tree.GetReals(key, count);
            for (size_t i = 0; i < count; ++i)
            {
                forks[i].*child = ids[i] < 0 ? count + tree.AsIndex(key, -ids[i] - 1, count + 1)
                                             : tree.AsIndex(key, ids[i], count);
            }
        }
        return forks;
    }

    /// A fraction travels as a single, which must still be at most a threshold that it lies on.
    static double CoverSingle(double threshold)
    {
        return std::abs(threshold) < 0x1p23 ? std::max(threshold, Column().Compute(threshold))
                                            : threshold;
    }

    /// @return the categories that go left, for each split on them; the file has a bit for each
    static std::vector<std::vector<double>> ReadCategories(const Section& tree)
    {
        constexpr size_t MAX_CATEGORIES = 1 << 16;
        const size_t count = tree.GetCount("num_cat");
        if (count == 0)
        {
            return {};
        }
        const std::vector<double> ends = tree.GetReals("cat_boundaries", count + 1);
        const std::vector<double> words =
            tree.GetReals("cat_threshold", tree.AsIndex("cat_boundaries", ends.back(), INT32_MAX));
        std::vector<std::vector<double>> sets(count);
        for (size_t set = 0, at = 0, categories = 0; set < count; ++set)
        {
            const size_t end = tree.AsIndex("cat_boundaries", ends[set + 1], words.size() + 1);
            for (const size_t first = at; at < end; ++at)
            {
                const size_t word = tree.AsIndex("cat_threshold", words[at], size_t{1} << 32);
                for (size_t bit = 0; word >> bit != 0; ++bit)
                {
                    if ((word >> bit & 1) != 0)
                    {
                        sets[set].push_back(static_cast<double>(32 * (at - first) + bit));
                        ++categories;
                    }
                }
                if (categories > MAX_CATEGORIES)
                {
                    tree.Fail("cat_threshold", Concat("over ", MAX_CATEGORIES, " categories"));
                }
            }
        }
        return sets;
    }

    size_t FindColumn(Column column)
    {
        const auto [known, isNew] = m_columns.try_emplace(
            {column.feature,
             column.steps.size(),
             column.steps.empty() ? std::vector<double>() : column.steps.back().members},
            m_model.columns.size());
        if (isNew)
        {
            m_model.columns.push_back(std::move(column));
        }
        return known->second;
    }

    Model& m_model;
    TreeCopier m_copier;
    std::map<std::tuple<size_t, size_t, std::vector<double>>, size_t> m_columns;
};

/// @return the number of trees in a round
size_t
ReadHead(const Section& head, Model& model)
{
    const std::vector<std::string> words = head.GetWords("objective");
    const std::string objective = words.empty() ? "custom" : words[0];
    const bool many = objective == "multiclass" || objective == "multiclassova";
    if (!many && objective != "binary" && objective != "cross_entropy")
    {
        head.Fail("objective",
                  Quote(objective) + " gives no class; train with binary, cross_entropy, "
                                     "multiclass or multiclassova");
    }
    model.classes = many ? head.GetCount("num_class") : 2;
    model.features = head.GetCount("max_feature_idx") + 1;
    WithContext(model.source, [&] { CheckCounts(model.classes, model.features); });
    model.base.resize(model.classes);
    model.featureNames = head.GetWords("feature_names");
    if (model.featureNames.size() != model.features)
    {
        head.Fail("feature_names", "expected a name for each feature");
    }
    model.featureNames.resize(model.featureNames[0] == "Column_0" ? 0 : model.features);
    return many ? model.classes : 1;
}

} // namespace

Model
ReadLightgbm(std::string text, const std::string& path)
{
    LineReader reader = LineReader::FromText(path, std::move(text));
    const auto isAtEnd = [&] { return Join(reader.GetWords(), " ") == "end of trees"; };
    const auto readSection = [&] {
        Section section(reader);
        while (reader.Next())
        {
            if (StartsWith(reader.GetLine(), "Tree=") || isAtEnd())
            {
                return section;
            }
            section.Add(reader);
        }
        throw InputError(path, 0, "is cut short: LightGBM's text has a line 'end of trees'");
    };
    Model model;
    model.source = path;
    model.missing = Model::MISSING_IS_NAN;
    const size_t outputs = ReadHead(readSection(), model);
    // A forest's mean has the class of its sum.
    for (LeafwiseReader trees(model); !isAtEnd();)
    {
        trees.Read(readSection(), outputs == 1 ? 1 : model.trees.size() % outputs);
    }
    if (model.trees.empty())
    {
        reader.Fail("the model has no trees");
    }
    while (reader.Next())
    {
        if (StartsWith(reader.GetLine(), "pandas_categorical:[["))
        {
            reader.Fail("its splits are on pandas' codes for categories, which a packet does not "
                        "have; train on whole numbers, and name them in categorical_feature");
        }
    }
    return model;
}

} // namespace ns3::innet::ml

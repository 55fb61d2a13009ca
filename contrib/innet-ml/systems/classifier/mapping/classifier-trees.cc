// SPDX-License-Identifier: GPL-2.0-only
// Maps trees by encoding, after IIsy (Xiong and Zilberman, 2019), with Flowrest's bit for each
// threshold (Akem, Gucciardo and Fiore, 2023). The leaves' scores are summed.

#include "classifier-axis.h"
#include "classifier-sums.h"

#include "ns3/innet-text.h"

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

namespace ns3::innet::classifier
{
namespace
{

constexpr unsigned CODE_WORD_BITS = 32;

/// The answer to a question, as far as a field can tell questions apart.
struct CodeBit
{
    size_t feature;
    Stretches yes;

    bool operator<(const CodeBit& other) const
    {
        return std::tie(feature, yes) < std::tie(other.feature, other.yes);
    }
};

/// A node of a tree that asks for code bits.
struct Fork
{
    size_t bit = 0;
    size_t yes = 0;
    size_t no = 0;
    std::vector<double> scores; // of a leaf
};

using Forks = std::vector<Fork>;
using BitSet = std::set<size_t>;

BitSet
ListBits(const Forks& tree, BitSet bits = {})
{
    for (const Fork& fork : tree)
    {
        if (fork.scores.empty())
        {
            bits.insert(fork.bit);
        }
    }
    return bits;
}

/// @return how the table for @p feature matches, beside @p others
Lookup::Kind
ChooseKind(const Encoding& feature, const Layer& others)
{
    // SRAM is plentiful and TCAM is not, but a stage has room for six such tables in the one and
    // eight in the other. The switch's own narrow features are all exact, as its counts must be.
    constexpr size_t NARROW_FEATURES = 16;
    const size_t exact = std::count_if(others.begin(), others.end(), [](const Lookup& other) {
        return other.kind == Lookup::EXACT;
    });
    const bool hasRoom = exact < NARROW_FEATURES || 8 * exact < 6 * (others.size() - exact);
    return feature.width <= 8 && hasRoom ? Lookup::EXACT : Lookup::PREFIX;
}

/// Puts a copy of one tree at each leaf of another, without the branches that no value can take.
class Grafter
{
  public:
    Grafter(const std::vector<Axis>& axes, const std::vector<CodeBit>& bits)
        : m_bits(bits)
    {
        for (const Axis& axis : axes)
        {
            m_possible.push_back(Stretches(axis.GetSize()).set());
        }
    }

    /// @return nothing if there would be more than @p leaves
    Forks Graft(const Forks& stock, const Forks& scion, size_t leaves)
    {
        m_scion = &scion;
        m_mostNodes = 2 * leaves - 1;
        m_result.clear();
        Copy(stock, 0, nullptr);
        return m_result.size() > m_mostNodes ? Forks() : m_result;
    }

    /// @return @p tree without the questions that change nothing
    Forks Prune(const Forks& tree)
    {
        return Graft(tree,
                     {{0, 0, 0, std::vector<double>(tree.back().scores.size())}},
                     tree.size());
    }

  private:
    size_t Copy(const Forks& tree, size_t id, const Fork* above)
    {
        const Fork& fork = tree[id];
        const size_t place = m_result.size();
        if (!fork.scores.empty() && above == nullptr)
        {
            return Copy(*m_scion, 0, &fork);
        }
        if (!fork.scores.empty() || place > m_mostNodes)
        {
            std::vector<double>& scores = m_result.emplace_back(fork).scores;
            for (size_t i = 0; i < scores.size(); ++i)
            {
                scores[i] += above->scores[i];
            }
            return place;
        }
        const CodeBit& bit = m_bits[fork.bit];
        Stretches& possible = m_possible[bit.feature];
        if (!possible.intersects(bit.yes) || possible.is_subset_of(bit.yes))
        {
            return Copy(tree, possible.intersects(bit.yes) ? fork.yes : fork.no, above);
        }
        m_result.push_back(fork);
        const Stretches before = possible;
        possible &= bit.yes;
        const size_t yes = Copy(tree, fork.yes, above);
        possible = before - bit.yes;
        const size_t no = Copy(tree, fork.no, above);
        possible = before;
        m_result[place].yes = yes;
        m_result[place].no = no;
        if (!m_result[yes].scores.empty() && m_result[yes].scores == m_result[no].scores)
        {
            m_result[place] = m_result[yes];
            m_result.resize(place + 1);
        }
        return place;
    }

    const std::vector<CodeBit>& m_bits;
    std::vector<Stretches> m_possible; // by feature, at the node in hand
    const Forks* m_scion = nullptr;
    size_t m_mostNodes = 0;
    Forks m_result;
};

/// The code that some tables share.
struct Code
{
    BitSet bits;
    std::map<size_t, Lookup::Key> places{}; // of each bit
};

class TreeMapper
{
  public:
    TreeMapper(const ml::Model& model, const std::vector<Encoding>& features, const TreePlan& plan)
        : m_model(model),
          m_features(features),
          m_plan(plan),
          m_mapping(StartMapping(features, model.classes))
    {
    }

    std::optional<Mapping> Map(size_t codeBits)
    {
        if (!CutAxes(codeBits))
        {
            return {};
        }
        JoinTrees();
        CutTables();
        if (ShareCodes() > codeBits || !AddFeatureTables() || CountContainerBits() > codeBits)
        {
            return {};
        }
        AddTreeTables();
        return std::move(m_mapping);
    }

  private:
    /// @return false if there are far more questions than @p codeBits
    bool CutAxes(size_t codeBits)
    {
        std::vector<std::vector<ml::Question>> questions(m_features.size());
        std::set<std::pair<size_t, double>> seen;
        for (const ml::Tree& tree : m_model.trees)
        {
            for (const auto& [question, yes, no, scores] : tree)
            {
                if (scores.empty() && seen.emplace(question.column, question.threshold).second)
                {
                    questions[m_model.columns[question.column].feature].push_back(question);
                }
            }
        }
        for (size_t i = 0; i < m_features.size() && seen.size() <= 2 * codeBits; ++i)
        {
            m_axes.emplace_back(m_model, m_features[i], questions[i]);
        }
        return !m_axes.empty();
    }

    Forks Translate(const ml::Tree& tree)
    {
        Forks forks;
        for (const auto& [question, yes, no, scores] : tree)
        {
            forks.push_back({0, yes, no, scores});
            if (scores.empty())
            {
                const size_t feature = m_model.columns[question.column].feature;
                const auto [known, isNew] =
                    m_bitIds.emplace(CodeBit{feature, m_axes[feature].Answer(question)},
                                     m_bits.size());
                m_bits.insert(m_bits.end(), isNew ? 1 : 0, known->first);
                forks.back().bit = known->second;
            }
        }
        return forks;
    }

    void JoinTrees()
    {
        Grafter grafter(m_axes, m_bits);
        for (const ml::Tree& source : m_model.trees)
        {
            const Forks tree = grafter.Prune(Translate(source));
            Forks joined = m_tables.empty()
                               ? Forks()
                               : grafter.Graft(m_tables.back(), tree, m_plan.tableLeaves);
            if (joined.empty() || ListBits(joined).size() > m_plan.sharedBits)
            {
                m_tables.push_back(tree);
            }
            else
            {
                m_tables.back() = std::move(joined);
            }
        }
        if (m_tables.size() == 1)
        {
            m_mapping.decision = Decision::DIRECT;
            for (Fork& fork : m_tables[0])
            {
                KeepWinner(fork.scores);
            }
            m_tables[0] = grafter.Prune(m_tables[0]);
        }
    }

    /// A piece keeps a run of neighbouring leaves, and gives 0 elsewhere, so its key is narrower.
    void CutTables()
    {
        Grafter grafter(m_axes, m_bits);
        for (const Forks& table : std::exchange(m_tables, {}))
        {
            const size_t leaves = (table.size() + 1) / 2;
            const size_t count = 1 + (leaves - 1) / m_plan.pieceLeaves;
            for (size_t index = 0; index < count; ++index)
            {
                Forks piece = table;
                size_t leaf = 0;
                for (Fork& fork : piece)
                {
                    if (!fork.scores.empty() && leaf++ * count / leaves != index)
                    {
                        fork.scores.assign(fork.scores.size(), 0);
                    }
                }
                m_tables.push_back(grafter.Prune(piece));
            }
        }
    }

    /// Replaces a leaf's @p scores by its class.
    void KeepWinner(std::vector<double>& scores) const
    {
        if (!scores.empty())
        {
            std::transform(scores.begin(),
                           scores.end(),
                           m_model.base.begin(),
                           scores.begin(),
                           std::plus());
            scores = {static_cast<double>(std::max_element(scores.begin(), scores.end()) -
                                          scores.begin())};
        }
    }

    /// @return the bits of all codes
    size_t ShareCodes()
    {
        size_t total = 0;
        for (const Forks& table : m_tables)
        {
            BitSet joined = m_codes.empty() ? BitSet() : ListBits(table, m_codes.back().bits);
            if (m_codes.empty() ||
                joined.size() > std::max(m_plan.sharedBits, m_codes.back().bits.size()))
            {
                m_codes.emplace_back();
                joined = ListBits(table);
            }
            total += joined.size() - m_codes.back().bits.size();
            m_codes.back().bits = std::move(joined);
            m_codeOfTable.push_back(m_codes.size() - 1);
        }
        return total;
    }

    /// Gives the bits of @p feature their places. @return the bits of each new signal
    std::vector<std::vector<size_t>> PlaceBits(size_t feature)
    {
        std::vector<std::vector<size_t>> words;
        for (Code& code : m_codes)
        {
            const size_t first = words.size();
            for (const size_t bit : code.bits)
            {
                if (m_bits[bit].feature != feature)
                {
                    continue;
                }
                if (words.size() == first || words.back().size() == CODE_WORD_BITS)
                {
                    m_mapping.signals.push_back({Concat("code", feature, "_", words.size())});
                    words.emplace_back();
                }
                code.places[bit] = {m_mapping.signals.size() - 1,
                                    m_mapping.signals.back().width++,
                                    1};
                words.back().push_back(bit);
            }
        }
        return words;
    }

    /// @return false if they are too large
    bool AddFeatureTables()
    {
        Layer& layer = m_mapping.layers.emplace_back();
        size_t numbers = 0;
        for (size_t feature = 0; feature < m_features.size() && numbers <= MAX_TABLE_VALUES;
             ++feature)
        {
            const auto words = PlaceBits(feature);
            if (words.empty())
            {
                continue;
            }
            Rows codes(m_axes[feature].GetSize());
            for (size_t stretch = 0; stretch < codes.size(); ++stretch)
            {
                for (const std::vector<size_t>& word : words)
                {
                    uint32_t code = 0;
                    for (size_t i = 0; i < word.size(); ++i)
                    {
                        code |= m_bits[word[i]].yes[stretch] ? 1U << i : 0;
                    }
                    codes[stretch].push_back(code);
                }
            }
            const Lookup::Kind kind = ChooseKind(m_features[feature], layer);
            Lookup& lookup = layer.emplace_back(m_axes[feature].MakeLookup(codes, kind));
            lookup.name = Concat("encode", feature);
            lookup.keys = {{feature, 0, m_features[feature].width}};
            for (size_t i = words.size(); i > 0; --i)
            {
                lookup.outputs.push_back(m_mapping.signals.size() - i);
            }
            numbers += lookup.rows.size() * words.size();
        }
        return numbers <= MAX_TABLE_VALUES;
    }

    /// Each word of code has a container of its own, and at most half of the room is in those of 16
    /// bits.
    size_t CountContainerBits() const
    {
        size_t narrow = 0;
        size_t all = 0;
        for (size_t i = m_features.size(), bytes = 0; i < m_mapping.signals.size(); ++i)
        {
            const unsigned width = m_mapping.signals[i].width;
            const size_t bits = width > 16 ? 32 : (width > 8 || ++bytes > BYTE_CODES ? 16 : 8);
            narrow += bits == 16 ? bits : 0;
            all += bits;
        }
        return std::max(all, 2 * narrow);
    }

    /// Adds a row for each leaf below node @p id, to which @p way leads.
    void AddLeaves(size_t table, size_t id, std::vector<Lookup::Pattern> way, Lookup& lookup) const
    {
        const Fork& fork = m_tables[table][id];
        if (!fork.scores.empty())
        {
            lookup.rows.push_back({std::move(way), Contrast(m_mapping, fork.scores)});
            return;
        }
        const Lookup::Key& place = m_codes[m_codeOfTable[table]].places.at(fork.bit);
        const auto key = std::find_if(lookup.keys.begin(), lookup.keys.end(), [&](const auto& one) {
            return one.signal == place.signal;
        });
        Lookup::Pattern& pattern = way[key - lookup.keys.begin()];
        pattern.mask |= 1U << place.low;
        AddLeaves(table, fork.no, way, lookup);
        pattern.value |= 1U << place.low;
        AddLeaves(table, fork.yes, way, lookup);
    }

    void AddTreeTables()
    {
        Layer layer;
        for (size_t table = 0; table < m_tables.size(); ++table)
        {
            std::set<size_t> signals;
            for (const size_t bit : ListBits(m_tables[table]))
            {
                signals.insert(m_codes[m_codeOfTable[table]].places.at(bit).signal);
            }
            Lookup& lookup =
                layer.emplace_back(Lookup{Concat("trees", table), Lookup::TERNARY, {}});
            for (const size_t signal : signals)
            {
                lookup.keys.push_back({signal, 0, m_mapping.signals[signal].width});
            }
            AddLeaves(table, 0, std::vector<Lookup::Pattern>(signals.size()), lookup);
        }
        if (m_mapping.decision == Decision::DIRECT)
        {
            m_mapping.form = layer.size() == 1
                                 ? "by encoding, in one table of classes"
                                 : Concat("by encoding, in ", layer.size(), " tables of classes");
            m_mapping.scores = {m_mapping.signals.size()};
            for (Lookup& piece : layer)
            {
                piece.outputs = m_mapping.scores;
            }
            m_mapping.signals.push_back({"leaf_class", 8});
            m_mapping.layers.push_back(std::move(layer));
            m_mapping.tolerance = 1e-12; // the scores were added in another order
            return;
        }
        m_mapping.form =
            Concat("by encoding, in ", layer.size(), " tables of ", m_plan.sumBits, "-bit scores");
        // With this, the votes of a forest's pure leaves are whole numbers, and ties stay ties.
        const SumFormat format{m_plan.sumBits,
                               true,
                               2.0 * static_cast<double>(m_model.trees.size())};
        const double scale =
            AddSums(m_mapping, std::move(layer), Contrast(m_mapping, m_model.base), format);
        m_mapping.tolerance = static_cast<double>(m_tables.size() + 1) / scale;
    }

    const ml::Model& m_model;
    const std::vector<Encoding>& m_features;
    const TreePlan& m_plan;
    Mapping m_mapping;
    std::vector<Axis> m_axes; // by feature
    std::vector<CodeBit> m_bits;
    std::map<CodeBit, size_t> m_bitIds;
    std::vector<Forks> m_tables;
    std::vector<Code> m_codes;
    std::vector<size_t> m_codeOfTable;
};

} // namespace

std::optional<Mapping>
MapTrees(const ml::Model& model,
         const std::vector<Encoding>& features,
         const TreePlan& plan,
         size_t codeBits)
{
    return TreeMapper(model, features, plan).Map(std::min(codeBits, MAX_CODE_BITS));
}

} // namespace ns3::innet::classifier

// SPDX-License-Identifier: GPL-2.0-only
#include "classifier-scores.h"

#include "ns3/innet-run-record.h"

#include <algorithm>
#include <numeric>

namespace ns3::innet
{
namespace
{

constexpr size_t MOST_NAMED = 32; // classes, in the caption of the picture

/// As in scikit-learn, a share of nothing is 0.
double
ShareOrZero(uint64_t part, uint64_t whole)
{
    return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

uint64_t
AddUp(const std::vector<uint64_t>& counts)
{
    return std::accumulate(counts.begin(), counts.end(), uint64_t{0});
}

} // namespace

ConfusionMatrix::ConfusionMatrix(std::vector<std::string> names)
    : m_names(std::move(names)),
      m_counts(m_names.size(), std::vector<uint64_t>(m_names.size() + 1))
{
}

void
ConfusionMatrix::Add(size_t label, std::optional<size_t> verdict)
{
    ++m_counts[label][verdict.value_or(m_names.size())];
    ++m_count;
}

uint64_t
ConfusionMatrix::GetCount() const
{
    return m_count;
}

void
ConfusionMatrix::WriteCells(RunRecord& run) const
{
    CsvWriter& table =
        run.AddTable("confusion.csv",
                     {"label", "class", "count", "label_fraction", "label_name", "class_name"});
    const bool hasLost = std::any_of(m_counts.begin(), m_counts.end(), [](const auto& row) {
        return row.back() > 0;
    });
    for (size_t label = 0; label < m_names.size(); ++label)
    {
        const uint64_t support = AddUp(m_counts[label]);
        for (size_t verdict = 0; verdict < m_names.size() + (hasLost ? 1 : 0); ++verdict)
        {
            const uint64_t count = m_counts[label][verdict];
            table.AddRow(label,
                         verdict,
                         count,
                         ShareOrZero(count, support),
                         m_names[label],
                         verdict < m_names.size() ? m_names[verdict] : "(lost)");
        }
    }
    std::string legend;
    for (size_t i = 0; i < m_names.size() && m_names.size() <= MOST_NAMED; ++i)
    {
        legend += m_names[i] == Concat(i)
                      ? ""
                      : Concat(legend.empty() ? ". " : ", ", i, " is ", m_names[i]);
    }
    run.AddPlot({Concat("Confusion: true classes down, verdicts across",
                        hasLost ? ", and last the flows that got none" : "",
                        legend),
                 "confusion.csv",
                 "class",
                 {"label", "label_fraction", "count"},
                 Plot::Style::GRID});
}

void
ConfusionMatrix::Report(RunRecord& run) const
{
    if (m_count == 0)
    {
        return;
    }
    CsvWriter& table =
        run.AddTable("classes.csv",
                     {"class", "name", "labelled", "predicted", "precision", "recall", "f1"});
    uint64_t right = 0;
    double f1Sum = 0;
    size_t present = 0;
    for (size_t i = 0; i < m_names.size(); ++i)
    {
        const uint64_t hits = m_counts[i][i];
        const uint64_t labelled = AddUp(m_counts[i]);
        uint64_t predicted = 0;
        for (const std::vector<uint64_t>& row : m_counts)
        {
            predicted += row[i];
        }
        const double f1 = ShareOrZero(2 * hits, labelled + predicted);
        table.AddRow(i,
                     m_names[i],
                     labelled,
                     predicted,
                     ShareOrZero(hits, predicted),
                     ShareOrZero(hits, labelled),
                     f1);
        right += hits;
        f1Sum += f1;
        present += labelled + predicted > 0 ? 1 : 0;
    }
    run.SetHeadline("accuracy", ShareOrZero(right, m_count), "Accuracy in the network");
    run.SetHeadline("macro_f1",
                    f1Sum / static_cast<double>(present),
                    "F1, the mean over the classes");
    WriteCells(run);
    run.AddPlot({"F1 by class", "classes.csv", "name", {"f1"}, Plot::Style::BARS});
}

} // namespace ns3::innet

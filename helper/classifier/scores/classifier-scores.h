// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_SCORES_H
#define INNET_CLASSIFIER_SCORES_H

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

class RunRecord;

/// How often each true class got each verdict, or none.
class ConfusionMatrix
{
  public:
    /// @param names one for each class
    explicit ConfusionMatrix(std::vector<std::string> names);

    /// Counts one that is of class @p label. With no @p verdict, it lowers that class's recall.
    void Add(size_t label, std::optional<size_t> verdict);

    /// @return how many were counted
    uint64_t GetCount() const;

    /// Unless none was, sets accuracy and macro_f1, and writes classes.csv and confusion.csv.
    void Report(RunRecord& run) const;

  private:
    /// Writes confusion.csv, and asks for its picture.
    void WriteCells(RunRecord& run) const;

    std::vector<std::string> m_names; ///< By class
    std::vector<std::vector<uint64_t>>
        m_counts;         ///< By label and verdict, of which the last is none
    uint64_t m_count = 0; ///< In all
};

} // namespace ns3::innet

#endif // INNET_CLASSIFIER_SCORES_H

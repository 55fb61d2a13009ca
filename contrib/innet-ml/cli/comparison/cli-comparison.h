// SPDX-License-Identifier: GPL-2.0-only

#ifndef CLI_COMPARISON_H
#define CLI_COMPARISON_H

#include "ns3/innet-document.h"

#include <string>
#include <vector>

namespace ns3::innet
{

/// A table of measured against simulated figures, as `validate` and `calibrate` print it.
class Comparison
{
  public:
    /// One figure.
    struct Row
    {
        std::string label;   ///< What it is, with its unit.
        double measured{0};  ///< On hardware, or as published.
        double simulated{0}; ///< By the model, just now.
        bool fitted{false};  ///< Whether the model's costs were fitted to it, or derived from it.
        double tolerance{0}; ///< The relative error allowed; 0 shows the row without judging it.
        std::string unjudged{}; ///< Why it has no tolerance.

        /// @return the relative error, with its sign; against a measured 0, the difference
        double GetError() const;
    };

    /// Start a table. Its @p title should name the source of the measurements.
    explicit Comparison(std::string title);

    /// Add a figure.
    Comparison& Add(Row row);

    /// Add a claim that is not one number, such as an order, and whether the model bears it out.
    Comparison& Require(const std::string& claim, bool holds);

    /// Add a remark below the table.
    Comparison& Note(const std::string& text);

    /// Show the mean and the worst error of the rows; and hold the mean to @p tolerance, if not 0.
    Comparison& Summarise(double tolerance = 0);

    /// @return whether every figure is within its tolerance, and every claim holds
    bool Passes() const;

    /// How many figures and claims there are of each kind.
    struct Tally
    {
        size_t judged{0};   ///< Claims, and figures with a tolerance.
        size_t failed{0};   ///< Of those, the ones that do not hold.
        size_t unjudged{0}; ///< The other figures.
    };

    /// Add this table's figures and claims to @p tally.
    void Count(Tally& tally) const;

    /// @return the table as text
    std::string Format() const;

    /// @return the table as data
    Document Describe() const;

  private:
    /// @return the mean and the greatest absolute error of the rows
    std::pair<double, double> GetErrors() const;

    std::string m_title;                                ///< What is compared.
    std::vector<Row> m_rows;                            ///< The figures.
    std::vector<std::pair<std::string, bool>> m_claims; ///< And whether each holds.
    std::vector<std::string> m_notes;                   ///< Remarks.
    bool m_summarised{false};                           ///< Whether to show the mean.
};

/// @return the tables as text, with a key to the marks in them
std::string FormatComparisons(const std::vector<Comparison>& comparisons);

/// @return the tables as a list
Document DescribeComparisons(const std::vector<Comparison>& comparisons);

} // namespace ns3::innet

#endif // CLI_COMPARISON_H

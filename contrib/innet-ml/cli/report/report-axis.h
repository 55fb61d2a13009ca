// SPDX-License-Identifier: GPL-2.0-only

#ifndef REPORT_AXIS_H
#define REPORT_AXIS_H

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace ns3::innet::report
{

/// An axis of a chart. Positions are in the unit of the data.
struct Axis
{
    std::string label;           ///< What it measures.
    std::string unit;            ///< Of the data. Times and large numbers are rescaled to be read.
    bool log = false;            ///< Whether it is logarithmic.
    std::optional<double> start; ///< The left or lower end; fitted to the data if absent.
    std::optional<double> end;   ///< The other end.
    std::vector<std::pair<std::string, double>> ticks; ///< Text and position; automatic if empty.
};

/**
 * @param name Of a column or metric. It ends in its unit: "latency_us".
 * @param label What to call it, if not by its name.
 * @return An axis that names its unit once.
 */
Axis MakeAxis(const std::string& name, const std::string& label = "");

/// @return An axis's label with its unit: "Latency (µs)".
std::string FormatLabel(const Axis& axis);

/// @return A literal in single quotes, inside which gnuplot expands no command, macro or escape.
std::string QuoteForGnuplot(const std::string& text);

/// An axis fitted to the data, in a unit that gives short numbers.
class FittedAxis
{
  public:
    /// @param name "x" or "y". @param least,most The extent of the data.
    FittedAxis(std::string name, Axis axis, double least, double most);

    /// @return gnuplot's expression for a column of the data, counted from 1.
    std::string Column(int column) const;

    /// @return Where a value lies.
    double Place(double value) const;

    /// @return gnuplot's commands for the label, the range and the ticks.
    std::string FormatSettings() const;

  private:
    void ChooseUnit();
    void ChooseEnds();
    std::vector<std::pair<std::string, double>> ListTicks() const;

    std::string m_name;   ///< "x" or "y".
    Axis m_axis;          ///< With the unit that is shown.
    double m_least;       ///< Where it starts, in the unit of the data.
    double m_most;        ///< Where it ends.
    double m_divisor = 1; ///< Units of the data in one that is shown.
};

} // namespace ns3::innet::report

#endif // REPORT_AXIS_H

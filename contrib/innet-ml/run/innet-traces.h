// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_TRACES_H
#define INNET_TRACES_H

#include "ns3/innet-csv.h"
#include "ns3/innet-histogram.h"
#include "ns3/innet-quantity.h"

#include <array>
#include <memory>
#include <string>
#include <vector>

namespace ns3::innet
{

/// Latencies: always in a histogram, and as rows of a table once one is opened.
class LatencyTrace
{
  public:
    /// Streams rows to @p path: `id,start_us,end_us,latency_us` and then @p extraColumns.
    void Open(const std::string& path, const std::vector<std::string>& extraColumns = {});

    /// Records something that took from @p start to @p end, with a cell for each extra column.
    template <typename... Extra>
    void Add(uint64_t id, Picoseconds start, Picoseconds end, const Extra&... extra)
    {
        m_histogram.Add(end - start);
        if (m_table)
        {
            BeginRow(id, start, end);
            m_table->AddRow(extra...);
        }
    }

    /// @return All the latencies, in picoseconds.
    const Histogram& GetHistogram() const;

    /// @return A percentile (0 to 100) in microseconds.
    double GetPercentileUs(double percent) const;

    /// @return Whether rows are being written.
    bool IsOpen() const;

    /// Finishes the table.
    void Close();

    /// Moves the histograms of all Processes into that of the first.
    void Collect();

    /// Writes the histogram as `low_us,high_us,count`.
    void WriteHistogram(const std::string& path) const;

  private:
    void BeginRow(uint64_t id, Picoseconds start, Picoseconds end);

    Histogram m_histogram;              ///< In picoseconds.
    std::unique_ptr<CsvWriter> m_table; ///< Null if there are no rows.
};

/// Work done over time, in a fixed number of intervals that widen as the run goes on.
class ThroughputTrace
{
  public:
    /// Names what is counted, in the plural: "elements", "actions".
    void SetUnit(const std::string& unit);

    /// Divides all amounts by @p divisor in the end, so that they can be whole, and sums exact.
    void SetDivisor(double divisor);

    /// Moves the work of all Processes into the trace of the first.
    void Collect();

    /// Records work that was finished at @p time.
    void Add(Picoseconds time, double amount = 1)
    {
        while ((time >> m_shift) >= INTERVALS)
        {
            Widen();
        }
        m_amounts[time >> m_shift] += amount;
        m_end = time > m_end ? time : m_end;
    }

    /// Records work that was done at an even rate from @p start to @p end.
    void AddEvenly(Picoseconds start, Picoseconds end, double amount);

    /// Writes `start_us,end_us,<unit>,<unit>_per_s`; the last interval ends with the last work.
    void Write(const std::string& path) const;

  private:
    static constexpr int INTERVALS = 256; ///< The most that are kept.

    void Widen();

    std::string m_unit = "operations";         ///< What is counted.
    std::array<double, INTERVALS> m_amounts{}; ///< By interval.
    double m_divisor = 1;                      ///< Of those.
    unsigned m_shift = 0;                      ///< An interval lasts 2^m_shift picoseconds.
    Picoseconds m_end = 0;                     ///< When the last work was finished.
};

} // namespace ns3::innet

#endif // INNET_TRACES_H

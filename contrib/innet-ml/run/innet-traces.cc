// SPDX-License-Identifier: GPL-2.0-only

#include "innet-traces.h"

#include "innet-processes.h"

#include <algorithm>
#include <utility>

namespace ns3::innet
{

namespace
{

double
InMicroseconds(int64_t time)
{
    return ToMicroseconds(static_cast<double>(time));
}

} // namespace

void
LatencyTrace::Open(const std::string& path, const std::vector<std::string>& extraColumns)
{
    std::vector<std::string> columns = {"id", "start_us", "end_us", "latency_us"};
    columns.insert(columns.end(), extraColumns.begin(), extraColumns.end());
    m_table = std::make_unique<CsvWriter>(path, columns);
}

void
LatencyTrace::BeginRow(uint64_t id, Picoseconds start, Picoseconds end)
{
    m_table->AddCell(id);
    m_table->AddCell(InMicroseconds(start));
    m_table->AddCell(InMicroseconds(end));
    m_table->AddCell(InMicroseconds(end - start));
}

const Histogram&
LatencyTrace::GetHistogram() const
{
    return m_histogram;
}

double
LatencyTrace::GetPercentileUs(double percent) const
{
    return ToMicroseconds(m_histogram.GetPercentile(percent));
}

bool
LatencyTrace::IsOpen() const
{
    return m_table != nullptr;
}

void
LatencyTrace::Close()
{
    if (m_table)
    {
        m_table->Close();
        m_table.reset();
    }
}

void
LatencyTrace::Collect()
{
    const std::vector<uint64_t> own = std::exchange(m_histogram, {}).Save();
    std::vector<std::string> outgoing(Processes::GetCount());
    Pack(outgoing[0], own.data(), own.size());
    for (const std::string& part : Processes::Exchange(outgoing))
    {
        if (!part.empty())
        {
            std::vector<uint64_t> saved(part.size() / sizeof(uint64_t));
            std::memcpy(saved.data(), part.data(), part.size());
            m_histogram.Merge(saved);
        }
    }
}

void
LatencyTrace::WriteHistogram(const std::string& path) const
{
    CsvWriter table(path, {"low_us", "high_us", "count"});
    for (const Histogram::Bucket& bucket : m_histogram.GetBuckets())
    {
        table.AddRow(InMicroseconds(static_cast<int64_t>(bucket.low)),
                     InMicroseconds(static_cast<int64_t>(bucket.high)),
                     bucket.count);
    }
    table.Close();
}

void
ThroughputTrace::SetUnit(const std::string& unit)
{
    m_unit = unit;
}

void
ThroughputTrace::SetDivisor(double divisor)
{
    m_divisor = divisor;
}

void
ThroughputTrace::Collect()
{
    Add(Processes::Max(m_end), 0);
    const auto sums = Processes::SumEach<double>({m_amounts.begin(), m_amounts.end()});
    m_amounts = {};
    std::copy_n(sums.begin(), Processes::GetRank() == 0 ? INTERVALS : 0, m_amounts.begin());
}

void
ThroughputTrace::Widen()
{
    for (std::size_t i = 0; i < m_amounts.size(); ++i)
    {
        m_amounts[i] = 2 * i < m_amounts.size() ? m_amounts[2 * i] + m_amounts[2 * i + 1] : 0;
    }
    ++m_shift;
}

void
ThroughputTrace::AddEvenly(Picoseconds start, Picoseconds end, double amount)
{
    if (Processes::GetRank() != 0)
    {
        return; // All hear of a whole operation, and it counts once.
    }
    Add(end, end > start ? 0 : amount);
    for (Picoseconds from = start; from < end;)
    {
        const Picoseconds to = std::min(end, ((from >> m_shift) + 1) << m_shift);
        Add(from, amount * static_cast<double>(to - from) / static_cast<double>(end - start));
        from = to;
    }
}

void
ThroughputTrace::Write(const std::string& path) const
{
    CsvWriter table(path, {"start_us", "end_us", m_unit, m_unit + "_per_s"});
    // The sliver after the last whole interval joins it: alone, its rate would be noise.
    const int64_t rows = m_end >> m_shift;
    for (int64_t row = 0; row < rows; ++row)
    {
        const bool last = row + 1 == rows;
        const Picoseconds start = row << m_shift;
        const Picoseconds end = last ? m_end : (row + 1) << m_shift;
        const double amount = (m_amounts[row] + (last ? m_amounts[row + 1] : 0)) / m_divisor;
        table.AddRow(InMicroseconds(start),
                     InMicroseconds(end),
                     amount,
                     amount * SECOND / static_cast<double>(end - start));
    }
    table.Close();
}

} // namespace ns3::innet

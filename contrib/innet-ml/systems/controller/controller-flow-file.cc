// SPDX-License-Identifier: GPL-2.0-only

#include "controller-flow-file.h"

#include "ns3/innet-columns.h"
#include "ns3/innet-error.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{
namespace
{

constexpr double MOST_UNITS = 2e9;
constexpr double LATEST_US = 86400e6;
constexpr int64_t MOST_BYTES = int64_t{1} << 40;

std::optional<Picoseconds>
ReadTime(const CsvReader& csv, const std::optional<TimeColumn>& column)
{
    if (!column)
    {
        return std::nullopt;
    }
    const double microseconds = column->GetMicroseconds(csv);
    if (microseconds < 0 || microseconds > LATEST_US)
    {
        csv.Fail(Concat(csv.GetHeader().at(column->position), " must be from 0 to a day"));
    }
    return std::llround(microseconds * MICROSECOND);
}

} // namespace

CapacityScale::CapacityScale(double largest)
    : m_unitsInOne(std::pow(10, std::floor(std::log10(MOST_UNITS / (largest > 0 ? largest : 1)))))
{
}

Capacity
CapacityScale::ToUnits(double amount) const
{
    const double units = std::round(amount * m_unitsInOne);
    return amount > 0 ? static_cast<Capacity>(std::clamp<double>(units, 1, INT32_MAX - 1)) : 0;
}

std::vector<ListedFlow>
ReadControllerFlows(const std::string& path, int32_t ports, const CapacityScale& scale)
{
    CsvReader csv(path,
                  {"src_pod", "src_edge", "dst_pod", "dst_edge", "demand"},
                  CsvHeader::OPTIONAL);
    TableColumns columns(csv);
    const size_t srcPod = columns.Require("src_pod");
    const size_t srcEdge = columns.Require("src_edge");
    const size_t dstPod = columns.Require("dst_pod");
    const size_t dstEdge = columns.Require("dst_edge");
    const size_t demand = columns.Require("demand");
    const auto start = columns.TakeTime("start");
    const auto duration = columns.TakeTime("duration");
    const auto bytes = columns.Take({"bytes", "size_bytes"});
    columns.Take({"flow_id", "flow"});
    columns.RefuseRest();
    const auto below = [&csv](size_t column, int32_t count) {
        return static_cast<uint16_t>(csv.GetInteger(column, 0, count - 1));
    };

    std::vector<ListedFlow> flows;
    while (csv.Next())
    {
        if (flows.size() == MAX_LISTED_FLOWS)
        {
            csv.Fail(Concat("more than ", MAX_LISTED_FLOWS, " flows"));
        }
        if (csv.GetReal(demand) < 0)
        {
            csv.Fail("demand: " + Quote(csv.GetText(demand)) + " is negative");
        }
        ListedFlow row;
        row.flow = {below(srcPod, ports),
                    below(srcEdge, ports / 2),
                    below(dstPod, ports),
                    below(dstEdge, ports / 2),
                    scale.ToUnits(csv.GetReal(demand))};
        row.start = ReadTime(csv, start);
        row.duration = ReadTime(csv, duration);
        if (bytes)
        {
            row.bytes = csv.GetInteger(*bytes, 1, MOST_BYTES);
        }
        if (!flows.empty() && row.start < flows.back().start)
        {
            csv.Fail(csv.GetHeader()[start->position] +
                     " is earlier than that of the row before; sort the flows by it");
        }
        flows.push_back(row);
    }
    if (flows.empty())
    {
        throw InputError(path, 0, "there are no flows in it");
    }
    return flows;
}

} // namespace ns3::innet

// SPDX-License-Identifier: GPL-2.0-only

#include "net-flow-sizes.h"

#include "ns3/innet-error.h"
#include "ns3/innet-fields.h"
#include "ns3/innet-text.h"
#include "ns3/random-variable-stream.h"

#include <algorithm>
#include <cmath>

namespace ns3::innet
{

namespace
{

constexpr uint64_t MAX_CDF_BYTES = uint64_t{16} << 20;
constexpr double PERCENT = 100;
constexpr double LAST_SHARE_TOLERANCE = 1e-4; ///< files round their last share
constexpr double MEAN_TOLERANCE = 0.01;       ///< Homa's own files are up to 0.14% off
constexpr double LEAST_MEDIAN_IN_BYTES = 64;

std::vector<double>
ReadNumbers(const LineReader& lines)
{
    std::vector<double> numbers;
    for (const std::string& word : GetFields(lines))
    {
        numbers.push_back(WithContext(lines.Where(), [&] { return ParseReal(word); }));
    }
    return numbers;
}

/// @return the flows that @p host starts in a second
double
GetHostFlowRate(const Topology& topology, NodeId host, double meanBytes, double load)
{
    double rate = 0;
    for (const TopologyPort& port : topology.GetNicPorts(host))
    {
        rate += static_cast<double>(topology.GetLinks()[port.link].spec.rate);
    }
    return load * rate / 8 / meanBytes;
}

/// @return @p points as steps or joined by lines, whichever has the @p mean that their file states
FlowSizes
MatchMean(const std::vector<FlowSizes::Point>& points, double mean)
{
    std::vector<FlowSizes::Point> corners;
    for (const FlowSizes::Point& point : points)
    {
        corners.push_back({point.bytes, corners.empty() ? 0 : corners.back().share});
        corners.push_back(point);
    }
    const FlowSizes steps(corners);
    const FlowSizes lines(points);
    for (const FlowSizes* sizes : {&steps, &lines})
    {
        if (std::abs(sizes->GetMean() - mean) <= MEAN_TOLERANCE * mean)
        {
            return *sizes;
        }
    }
    throw InputError(
        Concat("the mean is given as ", FormatRounded(mean), ", but that of the sizes is ") +
        FormatRounded(steps.GetMean()) +
        " as steps; correct it, or remove it for sizes "
        "that are interpolated");
}

} // namespace

FlowSizes::FlowSizes(std::vector<Point> points)
    : m_points(std::move(points))
{
}

FlowSizes
FlowSizes::Read(const std::string& path, std::optional<uint64_t> unitBytes)
{
    LineReader lines(path, '#', MAX_CDF_BYTES);
    std::vector<Point> points;
    std::optional<double> mean;
    std::string meanPlace;
    std::size_t lastLine = 0;
    NextRow(lines);
    for (SkipTitle(lines); !lines.GetLine().empty(); NextRow(lines))
    {
        const std::vector<double> numbers = ReadNumbers(lines);
        if (numbers.size() == 1 && points.empty() && !mean)
        {
            mean = numbers[0] * static_cast<double>(unitBytes.value_or(1));
            meanPlace = lines.Where();
            continue;
        }
        if (numbers.size() != 2)
        {
            lines.Fail("expected a size and a cumulative share, not " + Quote(lines.GetLine()));
        }
        const Point point{numbers[0] * static_cast<double>(unitBytes.value_or(1)), numbers[1]};
        const Point last = points.empty() ? Point{0, 0} : points.back();
        if (point.bytes < last.bytes || point.share < last.share || point.bytes > Flow::MOST_BYTES)
        {
            lines.Fail("sizes and shares must rise from 0, and sizes end by " +
                       FormatBytes(Flow::MOST_BYTES));
        }
        points.push_back(point);
        lastLine = lines.GetLineNumber();
    }

    if (points.empty())
    {
        throw InputError(path, 0, "the file holds no sizes");
    }
    const double whole = points.back().share;
    if (std::abs(whole - 1) > LAST_SHARE_TOLERANCE &&
        std::abs(whole / PERCENT - 1) > LAST_SHARE_TOLERANCE)
    {
        throw InputError(path, lastLine, "the cumulative shares must end at 100 or at 1");
    }
    for (Point& point : points)
    {
        point.share /= whole;
    }
    FlowSizes sizes =
        mean ? WithContext(meanPlace, [&] { return MatchMean(points, *mean); }) : FlowSizes(points);
    if (sizes.GetMean() < 1)
    {
        throw InputError(path, 0, "the mean size is under one byte");
    }
    if (mean && !unitBytes && sizes.GetQuantile(0.5) < LEAST_MEDIAN_IN_BYTES)
    {
        throw InputError(path,
                         0,
                         "sizes this small may count packets: give the bytes that 1 stands for "
                         "with --cdf-unit, such as 1 or 1460");
    }
    return sizes;
}

double
FlowSizes::GetQuantile(double share) const
{
    const auto high =
        std::lower_bound(m_points.begin(),
                         m_points.end() - 1,
                         share,
                         [](const Point& point, double value) { return point.share < value; });
    if (high == m_points.begin())
    {
        return high->bytes; // a first share above 0 is that of flows of exactly this size
    }
    const Point& low = *(high - 1);
    return low.bytes + (high->bytes - low.bytes) * (share - low.share) / (high->share - low.share);
}

double
FlowSizes::GetMean() const
{
    double mean = 0;
    Point low{m_points.front().bytes, 0};
    for (const Point& high : m_points)
    {
        mean += (high.share - low.share) * (low.bytes + high.bytes) / 2;
        low = high;
    }
    return mean;
}

double
GetFlowRate(const Topology& topology, const FlowSizes& sizes, double load)
{
    const double meanBytes = sizes.GetMean();
    double rate = 0;
    for (const NodeId host : topology.GetHosts())
    {
        rate += GetHostFlowRate(topology, host, meanBytes, load);
    }
    return rate;
}

std::vector<Flow>
DrawFlows(const Topology& topology,
          const FlowSizes& sizes,
          double load,
          Picoseconds duration,
          int64_t stream)
{
    const std::vector<NodeId>& hosts = topology.GetHosts();
    if (hosts.size() < 2)
    {
        throw InputError("flows need at least two hosts");
    }
    const auto end = static_cast<double>(duration);
    if (const double count = GetFlowRate(topology, sizes, load) * end / SECOND;
        count > Flow::MOST_FLOWS)
    {
        throw InputError(Concat("this load and duration make about ", FormatRounded(count, 2)) +
                         Concat(" flows, and the limit is ", Flow::MOST_FLOWS));
    }
    const auto random = CreateObject<UniformRandomVariable>();
    random->SetStream(stream);
    const double meanBytes = sizes.GetMean();
    std::vector<Flow> flows;
    for (uint32_t index = 0; index < hosts.size(); ++index)
    {
        const double meanGap = SECOND / GetHostFlowRate(topology, hosts[index], meanBytes, load);
        double start = -meanGap * std::log(random->GetValue());
        while (start < end)
        {
            const uint32_t other = (index + random->GetInteger(1, hosts.size() - 1)) % hosts.size();
            const uint64_t bytes =
                std::max(1LL, std::llround(sizes.GetQuantile(random->GetValue())));
            flows.push_back({hosts[index], hosts[other], bytes, static_cast<Picoseconds>(start)});
            start -= meanGap * std::log(random->GetValue());
        }
    }
    std::stable_sort(flows.begin(), flows.end(), [](const Flow& a, const Flow& b) {
        return a.start < b.start;
    });
    return flows;
}

} // namespace ns3::innet

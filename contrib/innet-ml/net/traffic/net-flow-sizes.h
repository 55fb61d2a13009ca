// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FLOW_SIZES_H
#define INNET_NET_FLOW_SIZES_H

#include "ns3/net-flow.h"

namespace ns3::innet
{

/// A distribution of flow sizes: points of its cumulative function, joined by straight lines.
class FlowSizes
{
  public:
    /// A size, and the share of flows that are no larger.
    struct Point
    {
        double bytes; ///< the size
        double share; ///< from 0 to 1
    };

    /// @param points in rising order, the last with a share of 1
    explicit FlowSizes(std::vector<Point> points);

    /**
     * Reads lines of `size cumulative`, in percent or in fractions of 1. Sizes are interpolated
     * (HPCC), unless a first line gives the mean of the sizes taken as steps (Homa). Throws
     * InputError with the file and line.
     * @param path the file
     * @param unitBytes what a size of 1 is. With none, a byte; but a file in Homa's form whose
     *        median is under 64 is refused, because some of those count packets.
     * @return the distribution
     */
    static FlowSizes Read(const std::string& path, std::optional<uint64_t> unitBytes = {});

    /// @return the size that @p share (0 to 1) of the flows do not exceed
    double GetQuantile(double share) const;
    /// @return the mean size
    double GetMean() const;

  private:
    std::vector<Point> m_points; ///< rising
};

/**
 * Draws flows: each host starts them at random (Poisson) times, to other hosts chosen evenly.
 * @param topology the network, with at least two hosts
 * @param sizes their sizes
 * @param load the payload that each host offers, as a share of the rate of its NICs
 * @param duration flows start from 0 until this
 * @param stream the ns-3 random stream to use
 * @return the flows, by start
 */
std::vector<Flow> DrawFlows(const Topology& topology,
                            const FlowSizes& sizes,
                            double load,
                            Picoseconds duration,
                            int64_t stream);

/// @return the flows that DrawFlows() starts in a second, on average
double GetFlowRate(const Topology& topology, const FlowSizes& sizes, double load);

} // namespace ns3::innet

#endif // INNET_NET_FLOW_SIZES_H

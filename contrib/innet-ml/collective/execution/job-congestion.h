// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_CONGESTION_H
#define JOB_CONGESTION_H

#include "job-footprint.h"

namespace ns3::innet
{

/**
 * Tells where queues would build up in switches: at a link that is sent more than it can carry.
 * Congestion control then keeps the link less than full.
 */
class CongestionWatch
{
  public:
    /// @param links Must outlive this. @param count Its links. @param efficiency Of a congested
    /// one.
    CongestionWatch(FluidLinks& links, std::size_t count, double efficiency);

    /// Notes an operation that starts @p now.
    void Start(const OperationFootprint& footprint, Picoseconds now);

    /// Notes its end. @return Whether one of its links was congested after @p start.
    bool End(const OperationFootprint& footprint, Picoseconds start, Picoseconds now);

    /// @return The link that has been congested for longest.
    DirectedLink FindWorst() const;

  private:
    /// One direction of a link.
    struct Link
    {
        DirectedLink source = 0; ///< As a Push's, of all since it was last idle.
        uint32_t users = 0;      ///< Operations.
        double share = 0;        ///< Of their pushes.
        bool congested = false;  ///< Now.
        Picoseconds since = 0;   ///< When that last changed.
        Picoseconds until = 0;   ///< The end of the last congestion that took time.
        Picoseconds total = 0;   ///< For which it was congested.
    };

    void Update(DirectedLink number, Picoseconds now);

    FluidLinks& m_fluid;       ///< Carries the operations.
    double m_efficiency;       ///< Of a congested link.
    std::vector<Link> m_links; ///< By number.
};

} // namespace ns3::innet

#endif // JOB_CONGESTION_H

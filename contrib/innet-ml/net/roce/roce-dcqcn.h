// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_DCQCN_H
#define INNET_ROCE_DCQCN_H

#include "roce-congestion.h"

namespace ns3::innet
{

/// The parameters of DCQCN. The defaults are those of HPCC's simulator (Li et al., SIGCOMM 2019),
/// but for the paper's period of increase: with ConnectX's 300 us, a link idles after an incast.
struct DcqcnSettings
{
    /// Which rules hold.
    enum class Form : uint8_t
    {
        NIC,   ///< ConnectX's: cuts and updates of alpha wait for their periods
        PAPER, ///< Zhu et al.'s (SIGCOMM 2015): each CNP cuts, and bytes sent also raise the rate
    };

    Form form = Form::NIC;                         ///< the rules
    double gain = 1.0 / 256;                       ///< g, the weight of news in alpha
    Picoseconds alphaPeriod = MICROSECOND;         ///< between updates of alpha
    Picoseconds decreasePeriod = 4 * MICROSECOND;  ///< the least between cuts, in the NIC's form
    Picoseconds increasePeriod = 55 * MICROSECOND; ///< between increases
    uint64_t increaseBytes = 10'000'000;           ///< likewise, in the paper's form
    uint32_t fastSteps = 1;                        ///< F, the increases that keep the target
    std::optional<uint64_t> increase;              ///< R_AI; by default 1/5000 of the link's rate
    std::optional<uint64_t> hyperIncrease;         ///< R_HAI; by default 1/500
    std::optional<uint64_t> leastRate;             ///< by default 1/100

    /// @return the paper's form and parameters, which are for 40 Gb/s
    static DcqcnSettings OfPaper();
};

/// @return DCQCN with @p settings. Its timers take no events: they catch up when it is called.
CongestionFactory MakeDcqcn(const DcqcnSettings& settings = {});

} // namespace ns3::innet

#endif // INNET_ROCE_DCQCN_H

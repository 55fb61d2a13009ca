// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_TRIALS_H
#define OPAL_TRIALS_H

#include "ns3/opal-presets.h"

namespace ns3::innet
{

/// The two times that OPaL's authors measured, from when a state leaves the IN ring.
struct OpalTiming
{
    double actionUs{0}; ///< Until its action is in the OUT ring.
    double updateUs{0}; ///< Until the update that follows is over too.
};

/// A configuration of the paper's benchmark, and its medians on hardware.
struct OpalMeasurement
{
    OpalBuild build;                         ///< Design, width and workers.
    uint32_t workDims{OPAL_PAPER_WORK_DIMS}; ///< See MakePaperConfig.
    bool decaying{false};                    ///< Whether epsilon was above 0.
    OpalTiming timing;                       ///< The medians.

    /// @return such as "coop, 32 bits, 31 workers, 28 dims"
    std::string GetLabel() const;
};

/**
 * Read a table with the columns design, bits, workers, work_dims, state_action_p50_us and
 * state_update_p50_us. An optional column, decaying, says whether epsilon was above 0; without it,
 * that holds at 32 bits only, as in the published measurements.
 * @param path the CSV file; if empty, the published measurements of the NFP-6480
 */
std::vector<OpalMeasurement> ReadOpalMeasurements(const std::string& path);

/**
 * Run the configuration of @p point on a NIC of @p profile, one request at a time.
 * It uses the simulator, and destroys it afterwards.
 * @return the medians of @p requests requests
 */
OpalTiming TimeOpal(const Document& profile, const OpalMeasurement& point, uint32_t requests);

} // namespace ns3::innet

#endif // OPAL_TRIALS_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef NFP_ACCEPTANCE_H
#define NFP_ACCEPTANCE_H

#include "ns3/innet-output-folder.h"
#include "ns3/innet-quantity.h"
#include "ns3/opal-config.h"

namespace ns3::innet
{

/// Longer than the card takes for any packet, so that its ten buffers never run out.
constexpr Picoseconds NFP_PACKET_GAP = MILLISECOND;

/// A policy, and states with the actions that it chooses.
struct NfpTest
{
    std::string folder;              ///< Within the export.
    bool ownPolicy = false;          ///< Whether the policy is the design's.
    OpalConfig config;               ///< It neither learns nor explores.
    std::vector<StateVector> states; ///< The first only lets epsilon decay.
    std::vector<uint32_t> actions;   ///< For each state.
};

/**
 * @return Tests that together expect every action, and among them one of the design's policy if
 * that is trained. The first expects every action alone, unless the tiling is too coarse for that.
 */
std::vector<NfpTest> MakeNfpTests(const OpalConfig& config);

/// Writes the files of @p test, with names that begin with @p prefix.
void WriteNfpTest(const NfpTest& test, const std::string& prefix, OutputFolder& folder);

} // namespace ns3::innet

#endif // NFP_ACCEPTANCE_H

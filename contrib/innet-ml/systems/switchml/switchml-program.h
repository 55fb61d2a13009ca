// SPDX-License-Identifier: GPL-2.0-only

#ifndef SWITCHML_PROGRAM_H
#define SWITCHML_PROGRAM_H

#include "switchml-layout.h"

#include "ns3/pisa-program.h"

namespace ns3::innet
{

/// The register that holds, for each child and slot, the last round that was added.
constexpr const char* SWITCHML_ROUND_REGISTER = "last_round";

/// The message type of a packet that is on its way through the harvest passes.
constexpr uint8_t SWITCHML_HARVEST_TYPE = 2;

/// What the table "senders" says of a pass.
enum SwitchMlPass : uint8_t
{
    PASS_CONTRIBUTE = 0,   ///< Add the values.
    PASS_HARVEST_HIGH = 1, ///< Read the high halves, or the only ones.
    PASS_HARVEST_LOW = 2,  ///< Read the low halves.
    PASS_DESCEND = 3,      ///< A result from above: only deliver it.
};

/// What becomes of a contribution after its values are added.
enum SwitchMlRole : uint8_t
{
    ROLE_ROOT = 0,       ///< A complete sum is the result.
    ROLE_RACK = 1,       ///< A complete sum goes to the switch above.
    ROLE_EARLY_PIPE = 2, ///< Complete or not, the rest of the values go to the next pipe.
};

/**
 * Builds SwitchML's switch, for raw Ethernet and UDP alike. docs/scenarios/switchml.md explains its
 * logic. A feature that the layout does not ask for leaves no trace in the program.
 */
pisa::Program MakeSwitchMlProgram(const SwitchMlLayout& layout);

} // namespace ns3::innet

#endif // SWITCHML_PROGRAM_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_DESIGN_H
#define QTACCEL_DESIGN_H

#include "qtaccel-settings.h"
#include "qtaccel-world.h"

#include "ns3/fpga-resources.h"

namespace ns3::innet
{

/// All that decides what an accelerator computes, what it costs, and what is exported.
struct QtaccelDesign
{
    QtaccelSettings settings; ///< The algorithm and the pipelines.
    FpgaProfile profile;      ///< The device.

    /// One environment for all learners, or one each. They are of one kind and size.
    std::vector<QtaccelWorld> worlds;

    /// @return The environment of a learner.
    const QtaccelWorld& GetWorld(uint32_t learner = 0) const;

    /// @return The bits that the moves table has for one state and action.
    unsigned GetMoveBits() const;

    /// @return The memories and multipliers. Throws an InputError if the design is not valid.
    FpgaNeeds GetNeeds() const;
};

/// @return The tables and multipliers that learn, without those of an environment.
FpgaNeeds GetQtaccelLearningNeeds(const QtaccelSettings& settings,
                                  const FpgaProfile& profile,
                                  uint32_t addresses,
                                  uint32_t actions);

/// @return The section "qtaccel" of design.json.
Document DescribeQtaccel(const QtaccelDesign& design);

/// @return The design in a section that DescribeQtaccel wrote.
QtaccelDesign ReadQtaccelDesign(const Document& section);

} // namespace ns3::innet

#endif // QTACCEL_DESIGN_H

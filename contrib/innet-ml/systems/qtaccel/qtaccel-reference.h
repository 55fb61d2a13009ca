// SPDX-License-Identifier: GPL-2.0-only

#ifndef QTACCEL_REFERENCE_H
#define QTACCEL_REFERENCE_H

#include "qtaccel-design.h"
#include "qtaccel-tables.h"

namespace ns3::innet
{

/**
 * The sequential algorithm: one update after another, with no stages and no forwarding.
 *
 * Two agents on a shared table step together. Each sees the table as it was before the step, and
 * if both are in one state, only the second one's update is kept.
 *
 * @return A learner's tables after each of its pipelines has taken @p samples.
 */
QtaccelTables RunQtaccelReference(const QtaccelDesign& design, uint32_t learner, uint64_t samples);

} // namespace ns3::innet

#endif // QTACCEL_REFERENCE_H

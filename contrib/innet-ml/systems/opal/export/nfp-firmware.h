// SPDX-License-Identifier: GPL-2.0-only

#ifndef NFP_FIRMWARE_H
#define NFP_FIRMWARE_H

#include "ns3/opal-config.h"

/// @file
/// How OPaL's published firmware must be compiled for a design.

namespace ns3::innet
{

/// @return opal-build.h: each size as the firmware names it, with the published value beside it
std::string FormatFirmwareSizes(const OpalLimits& limits);

/// @return a Markdown table of the choices in @p build that opal-build.h has no name for
std::string FormatFirmwareChoices(const OpalBuild& build);

/// @return the flags that make the `opal` scenario run @p build
std::string FormatBuildFlags(const OpalBuild& build);

} // namespace ns3::innet

#endif // NFP_FIRMWARE_H

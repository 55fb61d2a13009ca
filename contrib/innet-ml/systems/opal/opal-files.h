// SPDX-License-Identifier: GPL-2.0-only

#ifndef OPAL_FILES_H
#define OPAL_FILES_H

#include "opal-config.h"

#include "ns3/innet-document.h"

namespace ns3::innet
{

/**
 * @file
 * The setup, tiling and policy JSON of OPaL's control tool. The formats are that tool's, so they
 * carry no version, and unknown keys are ignored. Each Parse function throws an InputError that
 * names the file, the line and the key.
 */

/// @return the setup in @p file, checked against @p build
OpalSetup ParseSetup(const Document& file, const OpalBuild& build);

/// @return the tiling in @p file, checked and put into policy order
OpalTiling ParseTiling(const Document& file, const OpalSetup& setup, const OpalLimits& limits);

/// @return all the weights of the policy in @p file: quantised or float, dense or sparse
std::vector<int32_t> ParsePolicy(const Document& file,
                                 const OpalSetup& setup,
                                 const OpalTiling& tiling);

/// @return the content of a setup file
Document DescribeSetup(const OpalSetup& setup);

/// @return the content of a tiling file
Document DescribeTiling(const OpalTiling& tiling);

/**
 * @return the text of a policy file. It is dense at 32 bits. At other widths it is sparse, with an
 * entry for each packet, because the tool's dense encoder steps four bytes whatever the width.
 */
std::string FormatPolicy(const OpalConfig& config);

/// @return @p build and @p config as the "opal" section of design.json
Document DescribeOpal(const OpalBuild& build, const OpalConfig& config);

/// @return the build in a section that DescribeOpal wrote
OpalBuild ReadOpalBuild(const Document& section);

/// @return the configuration in a section that DescribeOpal wrote
OpalConfig ReadOpalConfig(const Document& section);

} // namespace ns3::innet

#endif // OPAL_FILES_H

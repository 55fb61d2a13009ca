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

/// @return whether @p file is a policy of the control tool, and not one of rl-policy-file.h
bool IsOpalPolicy(const Document& file);

/**
 * @return all the weights of each policy in @p file, which is of either format. The control tool's
 * has one: quantised or float, dense or sparse.
 */
std::vector<std::vector<int32_t>> ParsePolicies(const Document& file,
                                                const OpalSetup& setup,
                                                const OpalTiling& tiling);

/// @return the first of ParsePolicies
std::vector<int32_t> ParsePolicy(const Document& file,
                                 const OpalSetup& setup,
                                 const OpalTiling& tiling);

/// @return the "shape" of a policy: see rl-policy-file.h
Document DescribeTileShape(const OpalSetup& setup, const OpalTiling& tiling);

/// @return a blank agent of the shape that the policy @p file states, if it states one
std::optional<OpalConfig> MakeConfigForPolicy(const Document& file, const OpalBuild& build);

/// @return the content of a setup file
Document DescribeSetup(const OpalSetup& setup);

/// @return the content of a tiling file
Document DescribeTiling(const OpalTiling& tiling);

/**
 * @return the text of a policy file. It is dense at 32 bits. At other widths it is sparse, with an
 * entry for each packet, because the tool's dense encoder steps four bytes whatever the width.
 * Beside the data is the shape, which the tool ignores.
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

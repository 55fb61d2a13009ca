// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_SOURCE_PREPROCESSOR_H
#define INNET_SOURCE_PREPROCESSOR_H

#include "pisa-source.h"

#include "ns3/source-text.h"

namespace ns3::innet::pisa::source
{

/**
 * Runs the C preprocessor, as p4c does, within limits of time, memory and output. It works on
 * copies, so that each file is read as all our inputs are, and the architectures' files are ours.
 */
SourceText Preprocess(const std::string& path, const SourceOptions& options);

/// @return a TNA or T2NA program as one file, which includes only its architecture
std::string MakeOneFile(const SourceText& text);

} // namespace ns3::innet::pisa::source

#endif // INNET_SOURCE_PREPROCESSOR_H

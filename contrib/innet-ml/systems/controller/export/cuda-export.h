// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CUDA_EXPORT_H
#define INNET_CUDA_EXPORT_H

#include "ns3/innet-document.h"
#include "ns3/innet-output-folder.h"

namespace ns3::innet
{

/// Writes the section "controller" of @p design as a stand-alone CUDA program. @return notices
std::vector<std::string> ExportCuda(const Document& design,
                                    const std::string& target,
                                    OutputFolder& folder);

} // namespace ns3::innet

#endif

// SPDX-License-Identifier: GPL-2.0-only

#ifndef LAYER_FILE_H
#define LAYER_FILE_H

#include "layer-workload.h"

#include <string>

namespace ns3::innet
{

/// Reads a layer file of ASTRA-sim 1.0, SimAI or AICB, of at most 64 MiB and a million rows.
LayerWorkload ReadLayerFile(const std::string& path, const WorkloadOptions& options);

} // namespace ns3::innet

#endif // LAYER_FILE_H

// SPDX-License-Identifier: GPL-2.0-only

#include "collective-host-profile.h"

#include "ns3/innet-profile.h"

#include <cmath>

namespace ns3::innet
{

GpuHostProfile::GpuHostProfile(const std::string& nameOrPath)
    : GpuHostProfile(LoadProfile(nameOrPath, "gpu-host"))
{
}

GpuHostProfile::GpuHostProfile(const Document& profile)
    : source(profile),
      gpus(static_cast<uint32_t>(profile.At("gpus").AsInteger(1, 1024))),
      nics(static_cast<uint32_t>(profile.At("nics").AsInteger(1, gpus))),
      nicRate(std::llround(profile.At("nic_gbps").AsReal(1e-3, 1e6) * 1e9)),
      nvlinkRate(std::llround(profile.At("nvlink_gb_per_s").AsReal(1e-3, 1e5) * 8e9)),
      nvlinkLatency(std::llround(profile.At("nvlink_latency_ns").AsReal(0, 1e9) * NANOSECOND)),
      nvSwitchReduces(profile.At("nvswitch_reduces").AsBool())
{
}

} // namespace ns3::innet

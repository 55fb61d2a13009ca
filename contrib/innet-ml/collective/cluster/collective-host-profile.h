// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_COLLECTIVE_HOST_PROFILE_H
#define INNET_COLLECTIVE_HOST_PROFILE_H

#include "ns3/innet-document.h"
#include "ns3/innet-quantity.h"

namespace ns3::innet
{

/// A server of GPUs: a profile of kind "gpu-host", checked and typed.
struct GpuHostProfile
{
    /// Loads a built-in profile or a file. Throws an InputError with the file and key.
    explicit GpuHostProfile(const std::string& nameOrPath);

    /// Reads @p profile, which came from LoadProfile.
    explicit GpuHostProfile(const Document& profile);

    Document source;           ///< All of it: algorithms read their own costs here.
    uint32_t gpus;             ///< In a node.
    uint32_t nics;             ///< Likewise.
    uint64_t nicRate;          ///< Bits a second of one NIC, each way.
    uint64_t nvlinkRate;       ///< Bits a second of payload between a GPU and the NVSwitches.
    Picoseconds nvlinkLatency; ///< From one GPU through an NVSwitch to another.
    bool nvSwitchReduces;      ///< Whether the NVSwitches add and multicast (NVLS).
};

} // namespace ns3::innet

#endif // INNET_COLLECTIVE_HOST_PROFILE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef EXPORTS_BMV2_SUPPORT_H
#define EXPORTS_BMV2_SUPPORT_H

#include "ns3/test-exported.h"

namespace ns3::innet
{

/// @return Whether p4c and BMv2 are on PATH or in INNET_ORACLES.
inline bool
HasBmv2()
{
    return FindOracle("simple_switch") && FindOracle("simple_switch_CLI") &&
           FindOracle("p4c-bm2-ss");
}

/// @return Whether bmv2_network.py can make its networks here.
inline bool
HasNamespaces()
{
    const char* probe =
        "PATH=$PATH:/usr/sbin unshare -rnm ip link add name a type veth peer name b";
    return RunProcess({"sh", "-c", probe}).status == 0;
}

/// @return Shell commands after which our engine takes the place of p4c and BMv2 in @p exported.
inline std::string
StandInForBmv2(const Exported& exported)
{
    exported.Write("tools/p4c-bm2-ss", "#!/bin/sh\ncp \"$1\" \"$3\"\n");
    exported.Write("tools/simple_switch_CLI", "#!/usr/bin/env bash\ncat >\"/dev/tcp/$2/$4\"\n");
    std::filesystem::create_symlink(GetProgram("test-exports-standin"),
                                    exported.GetPath("tools/simple_switch"));
    return "chmod +x tools/p4c-bm2-ss tools/*CLI; PATH=$PWD/tools:$PATH; ";
}

} // namespace ns3::innet

#endif // EXPORTS_BMV2_SUPPORT_H

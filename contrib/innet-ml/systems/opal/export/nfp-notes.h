// SPDX-License-Identifier: GPL-2.0-only

#ifndef NFP_NOTES_H
#define NFP_NOTES_H

#include "nfp-acceptance.h"

namespace ns3::innet
{

/// What the names of tables and actions begin with, in a rules file: P4Printer's ingress control.
constexpr const char* NFP_CONTROL = "SwitchIngress::";

/// The caveat that goes with every export.
constexpr const char* NFP_UNTESTED =
    "Netronome's SDK has not compiled this export, and no card has run it.";

/// @return each slip of OPaL's published firmware and control tool that would affect this design
std::vector<std::string> ListSlips(const OpalBuild& build, const OpalConfig& config);

/// @return the README of an export
std::string FormatNfpReadme(const OpalBuild& build,
                            const OpalConfig& config,
                            const std::vector<NfpTest>& tests);

} // namespace ns3::innet

#endif // NFP_NOTES_H

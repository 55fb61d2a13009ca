// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_OPTIONS_H
#define NESOI_OPTIONS_H

#include "ns3/nesoi-quantise.h"

namespace ns3::innet
{
class Flags;
} // namespace ns3::innet

namespace ns3::innet::nesoi
{

/// Where the running sums of a sample are kept.
enum class SumsIn
{
    AUTO,      ///< In registers, unless a switch is programmed in NPL
    REGISTERS, ///< Each activation is a packet, multicast to the next layer's switches
    PACKET     ///< One packet visits the switches in turn; they keep no state
};

/// What `innet compile` and the scenario `inference` have in common.
struct Options
{
    std::string network;     ///< Which network of the program, if it has several
    std::string weights;     ///< An ONNX or JSON file; if empty, random weights
    std::string samples;     ///< A CSV file; if empty, random samples
    std::string calibration; ///< The CSV file that scales are chosen from; if empty, the samples
    Precision precision;     ///< Of activations and their tables
    std::string topology = "auto"; ///< For LoadTopology(), or "auto" to make one
    std::string assignment;        ///< A JSON file; if empty, neurons are placed in order
    std::optional<uint32_t> neuronsPerSwitch = 1; ///< At most; if not set, as many as fit
    std::string target = "bmv2";                  ///< Of switches for which the topology names none
    SumsIn sums = SumsIn::AUTO;                   ///< The form of the programs
    uint32_t slots = 64;   ///< Samples that a switch can sum at once: a power of two
    std::string resources; ///< The folder of templates and placeholders, or empty
    uint64_t seed = 1;     ///< Of random weights and samples

    /// Declares a flag for each member but the seed.
    void AddFlags(Flags& flags);
};

} // namespace ns3::innet::nesoi

#endif // NESOI_OPTIONS_H

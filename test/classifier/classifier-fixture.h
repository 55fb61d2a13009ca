// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_FIXTURE_H
#define INNET_CLASSIFIER_FIXTURE_H

#include "ns3/classifier-design.h"
#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/pisa-engine.h"
#include "ns3/test-support.h"

#include <gmock/gmock.h>

namespace ns3::innet::classifier
{

/// @return the path of a file that data/make.py wrote
inline std::string
GetData(const std::string& name)
{
    return GetSourcePath("test/classifier/data/" + name);
}

/// @return the design for @p specification on a Tofino
inline Design
DesignForTofino(const Specification& specification)
{
    return MakeDesign(specification, FindProgram(specification, pisa::LoadTarget("tofino")));
}

/// A design's switch, with no network around it.
struct BareSwitch
{
    /// Loads @p design.
    explicit BareSwitch(const Design& design)
        : engine(design.site.program)
    {
        engine.Load(design.site.entries);
    }

    /// @return the class in the datagram that leaves for the one with @p payload
    size_t Classify(const std::vector<uint8_t>& payload)
    {
        std::vector<uint8_t> frame(UDP_PAYLOAD_OFFSET);
        WriteUdpHeaders(frame.data(), {1, 1, 1}, {2, 2, SAMPLE_PORT}, payload.size());
        frame.insert(frame.end(), payload.begin(), payload.end());
        return engine.Process(frame, 0).at(0).bytes.at(UDP_PAYLOAD_OFFSET);
    }

    pisa::Engine engine; ///< Has the program and its entries
};

} // namespace ns3::innet::classifier

#endif // INNET_CLASSIFIER_FIXTURE_H

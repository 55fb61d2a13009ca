// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TOFINO_FIXTURE_H
#define INNET_PISA_TOFINO_FIXTURE_H

#include "ns3/pisa-architecture.h"
#include "ns3/pisa-builder.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/test-support.h"

#include <gtest/gtest.h>

namespace ns3::innet::pisa
{

using Bytes = std::vector<uint8_t>;    ///< A packet.
using Numbers = std::vector<uint32_t>; ///< Ports.

/// The frame of a TNA program, whose packets begin with the four bytes of `h`.
struct TofinoProgram
{
    /// Parses `h` in ingress, and sends it from both deparsers.
    explicit TofinoProgram(Architecture chip = Architecture::TNA)
        : p("test", chip)
    {
        start.Extract(ig)
            .Do({Assign(own, Lookahead(16)), Advance(8 * TraitsOf(chip).portMetadataBytes)})
            .Extract(h);
        p.IngressDeparser({}, {h});
        p.EgressDeparser({}, {h});
    }

    /// @return what sends a packet to @p port, past egress
    Statement Past(uint32_t port) const
    {
        return Group({Assign(tm["ucast_egress_port"], port), Assign(tm["bypass_egress"], 1)});
    }

    /// @return the entries in a file that holds @p text
    Entries Read(const std::string& text) const
    {
        const TemporaryFolder folder;
        return ReadEntriesFile(folder.Write("entries", text), p.Build());
    }

    /// Makes the engine, with the entries in @p text.
    void Start(const std::string& text = "")
    {
        entries = Read(text);
        engine.emplace(p.Build()).Load(entries);
    }

    /// @return where the copies of @p packet leave
    Numbers Ports(const Bytes& packet)
    {
        Numbers ports;
        for (const Departure& each : engine->Process(packet, 0))
        {
            ports.push_back(each.port);
        }
        return ports;
    }

    /// @return the one packet that leaves for @p packet from @p port
    Bytes Out(const Bytes& packet, uint32_t port = 0)
    {
        const std::vector<Departure> out = engine->Process(packet, port);
        EXPECT_EQ(out.size(), 1U);
        return out.at(0).bytes;
    }

    ProgramBuilder p;
    const HeaderRef ig = p.Intrinsic("ig_intr_md");
    const HeaderRef tm = p.Intrinsic("ig_tm_md");
    const HeaderRef dprsr = p.Intrinsic("ig_dprsr_md");
    const HeaderRef eg = p.Intrinsic("eg_intr_md");
    const HeaderRef h = p.AddHeader("h", {{"a", 8}, {"b", 8}, {"c", 8}, {"d", 8}});
    const Expr own = p.AddMetadata("own", 16); ///< the start of the port's metadata
    const StateRef start = p.AddState("start");
    const StateRef egress = p.AddEgressState("egress").Extract(eg);
    Entries entries;
    std::optional<Engine> engine;
};

/// A test with such a program.
class TofinoTest : public testing::Test, public TofinoProgram
{
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TOFINO_FIXTURE_H

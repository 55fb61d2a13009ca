// SPDX-License-Identifier: GPL-2.0-only

#ifndef ATP_SERVER_H
#define ATP_SERVER_H

#include "atp-job.h"
#include "atp-wire.h"

#include <array>
#include <unordered_map>

namespace ns3::innet
{

/// What a server has counted.
struct AtpCounters
{
    uint64_t collisions = 0; ///< Packets that found their aggregator taken.
    uint64_t inSwitch = 0;   ///< Workers' chunks that it got as part of a group's sum,
    uint64_t inServer = 0;   ///< and that it added itself.

    /// Adds those of another.
    AtpCounters& operator+=(const AtpCounters& other)
    {
        collisions += other.collisions;
        inSwitch += other.inSwitch;
        inServer += other.inServer;
        return *this;
    }
};

/// ATP's parameter server, for some of a job's slots: it adds what the switches have not.
class AtpServer
{
  public:
    /// A round of a slot.
    struct Sum
    {
        /// What has come of one group.
        struct Part
        {
            uint32_t bitmap = 0;          ///< The workers in `values`.
            uint16_t index = 0;           ///< The aggregator that they tried.
            std::vector<uint32_t> values; ///< Their sums.
        };

        uint16_t round = 0;                  ///< As in the header.
        uint32_t lacking = 0;                ///< Groups that are not complete.
        int8_t exponent = 0;                 ///< The greatest so far.
        uint32_t nextIndex = ATP_SAME_INDEX; ///< Another, after a collision.
        std::vector<Part> parts;             ///< By group.
        std::vector<uint32_t> values;        ///< The result, once none is lacking.
    };

    /// What a packet has led to.
    struct Reply
    {
        const Sum* sum = nullptr; ///< The result, if it is there.
        bool toAll = false;       ///< Whether this packet completed it.
    };

    /// @param job Must outlive this. @param chunk The values in a packet.
    AtpServer(const AtpJob& job, uint32_t chunk);

    /// Takes a gradient, a resend or a group's sum.
    Reply Receive(const AtpHeader& header, const uint32_t* values);

    AtpCounters counters; ///< So far.

  private:
    /// Takes the values of a group that is not complete. @return Whether it is now.
    bool Add(Sum::Part& part, const AtpHeader& header, const uint32_t* values);

    const AtpJob& m_job;                                      ///< Its groups.
    uint32_t m_chunk;                                         ///< Values in a packet.
    std::unordered_map<uint32_t, std::array<Sum, 2>> m_slots; ///< The last two rounds of each.
};

} // namespace ns3::innet

#endif // ATP_SERVER_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef SHARP_NODE_H
#define SHARP_NODE_H

#include "sharp-wire.h"

#include "ns3/allreduce-tree.h"
#include "ns3/net-headers.h"
#include "ns3/pisa-program.h"

#include <array>
#include <functional>
#include <unordered_map>

namespace ns3::innet
{

/// The port by which a switch hands packets to its aggregation node.
constexpr uint32_t SHARP_NODE_PORT = 510;

/// @return A router that hands SHARP's packets to that port.
pisa::Program MakeSharpRouter(const Topology& topology);

/**
 * The aggregation node of one switch: fixed logic beside its pipeline, which adds integers and
 * floats at the rate of the ports. It sends a complete sum up its tree and the result down, and
 * keeps the last two of each slot for whoever asks again.
 */
class SharpNode
{
  public:
    /// Sends a frame on a port of the switch.
    using Output = std::function<void(uint32_t port, Frame frame, Picoseconds readyAt)>;

    /// @param trees By job. @param node The switch. @param chunk The words in a packet.
    SharpNode(const Topology& topology,
              const std::vector<AggregationTree>& trees,
              NodeId node,
              uint32_t chunk,
              Output output);

    /// Takes a frame that leaves the pipeline at @p readyAt.
    void Receive(const Frame& frame, Picoseconds readyAt);

  private:
    /// A child, or the parent.
    struct Neighbour
    {
        uint32_t port;                                   ///< Of the switch.
        std::array<uint8_t, UDP_PAYLOAD_OFFSET> headers; ///< Of each frame to it.
    };

    /// A round of a slot.
    struct Sum
    {
        uint32_t round = 0;          ///< As in the header.
        uint32_t lacking = 0;        ///< Children.
        bool isResult = false;       ///< Whether it is the whole job's.
        std::vector<bool> arrived;   ///< By child.
        std::vector<uint32_t> words; ///< So far.
    };

    /// The node's place in one job.
    struct Tree
    {
        std::vector<Neighbour> children;                  ///< In any order.
        std::optional<Neighbour> parent;                  ///< The root has none.
        std::unordered_map<uint32_t, uint32_t> childByIp; ///< Their positions.
        std::vector<std::array<Sum, 2>> slots;            ///< As many as were used.
    };

    /// Adds a child's words, unless they are a copy. @return Whether the sum is complete.
    bool Add(Sum& sum, uint32_t child, ElementType type, const uint8_t* values) const;

    uint32_t m_chunk;                ///< Words in a packet.
    Output m_output;                 ///< To the switch's ports.
    std::map<uint8_t, Tree> m_trees; ///< By job.
};

} // namespace ns3::innet

#endif // SHARP_NODE_H

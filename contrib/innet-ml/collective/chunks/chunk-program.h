// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CHUNK_PROGRAM_H
#define INNET_CHUNK_PROGRAM_H

#include "fluid-links.h"

#include "ns3/collective-estimate.h"

#include <array>
#include <functional>

namespace ns3::innet
{

constexpr uint32_t NO_INDEX = ~uint32_t{0}; ///< Stands for no connection, route, set or order.

/// @return The nearest time that the simulator has. Throws InputError if its clock ends sooner.
Picoseconds ToWholePicoseconds(double seconds);

/// What RoCE packets add to a message's time, so that it can be carried without them.
struct FabricTiming
{
    static constexpr uint32_t HEADER_BYTES = 82;   ///< Of a packet, with preamble, FCS and gap.
    static constexpr uint32_t ENVELOPE_BYTES = 48; ///< A packet of its own, ahead of a message.
    static constexpr uint32_t ACK_BYTES = 86;      ///< On the wire. Each of those two gets one.

    uint32_t mtu = 4096;           ///< The payload of a full packet.
    double switchSeconds = 600e-9; ///< From a packet's last bit in to its first bit out.
    double nicSeconds = 1.1e-6;    ///< Of both NICs together.

    /// @return What links carry for a message of @p bytes.
    double GetWireBytes(double bytes) const;
};

/**
 * A way over links. Switches buffer what meets in them, so a NIC does not wait for the links beyond
 * its own: those are shared out apart, and a message has arrived when both have carried it.
 */
struct ChunkRoute
{
    std::vector<LinkLoad> loads{}; ///< A NIC's link, or NVLinks; none twice, and none within a GPU.
    std::vector<LinkLoad> beyond{};       ///< In the fabric: the other links, in order.
    double limit = FluidLinks::UNLIMITED; ///< On its bytes a second.
    double seconds = 0;                   ///< From the last byte's leaving to the end.
    double secondsPerPacketByte = 0; ///< In the fabric: switches store a packet and send it on.

    /// @return Both lists of links.
    std::vector<LinkLoad> ListLoads() const;
};

/// Adds @p weight to the load on @p link, or the link to @p loads.
void AddLoad(std::vector<LinkLoad>& loads, uint32_t link, double weight);

/// @return The route of a channel between two NICs of @p cluster.
ChunkRoute MakeFabricRoute(const GpuCluster& cluster,
                           const FabricTiming& timing,
                           NodeId source,
                           NodeId destination,
                           uint32_t channel);

/// @return The bytes a second of each DirectedLink.
std::vector<double> ListLinkRates(const GpuCluster& cluster);

/// A queue of slices from one lane to another.
struct ChunkConnection
{
    uint32_t from = 0;         ///< A lane.
    uint32_t to = 0;           ///< A lane.
    uint32_t slots = 8;        ///< The most slices that are sent and not yet used.
    double seconds = 0;        ///< Until the receiver notices a slice that has arrived.
    uint32_t route = NO_INDEX; ///< Over the fabric. Within a node, the sender's step carries it.
    Rank source = 0;           ///< Over the fabric: the GPU beside the sending NIC.
    Rank destination = 0;      ///< Likewise.
    uint32_t channel = 0;      ///< Likewise: tells it from others between those NICs.
};

/// Steps that are alike. Each adds up what it reads and receives, and writes and sends the sum.
struct ChunkPhase
{
    using Connections = std::array<uint32_t, 3>; ///< Those in use come first.

    Connections receives{NO_INDEX, NO_INDEX, NO_INDEX}; ///< A slice from each.
    Connections sends{NO_INDEX, NO_INDEX, NO_INDEX};    ///< A slice to each.
    uint32_t reads = NO_INDEX;                          ///< The set whose inputs it adds.
    uint32_t writes = NO_INDEX;                         ///< The set whose outputs it fills.
    uint32_t block = 0;    ///< Of its first step: a place in the lane's order, which then falls.
    uint32_t route = 0;    ///< That of its copy.
    bool repeated = false; ///< Whether it has ChunkSizes::repeats steps, or one.
};

/// Threads of one GPU that take one step after another, and go through their phases in each loop.
struct ChunkLane
{
    uint32_t position = 0;     ///< Of the GPU, in the group.
    uint32_t part = 0;         ///< Which part of each block it works on.
    uint32_t strand = 0;       ///< See CollectiveFlow.
    uint32_t order = NO_INDEX; ///< Of its blocks, if that is not their own.
    uint32_t firstPhase = 0;   ///< In the program.
    uint32_t phases = 0;       ///< How many.
};

/**
 * How a buffer is cut up: into blocks, each of those into a part for each channel, that into a
 * chunk for each loop, and that into slices. All pieces take the time of the longest of their kind.
 */
struct ChunkSizes
{
    uint64_t bytes = 0;   ///< The full buffer.
    uint64_t block = 0;   ///< Bytes.
    uint64_t part = 0;    ///< Bytes.
    uint64_t chunk = 0;   ///< Bytes; the last loop has the rest of the part.
    uint32_t slices = 1;  ///< To a chunk.
    uint32_t repeats = 0; ///< The steps of a repeated phase.

    uint64_t CountLoops() const;            ///< @return At least 1.
    uint64_t GetSlice(bool lastLoop) const; ///< @return Its bytes, a multiple of 4.
};

/// What holds for all lanes of a program.
struct ChunkTraits
{
    uint32_t members = 0;     ///< Of the group.
    double launchSeconds = 0; ///< From a GPU's entering to its first step.
    double fabricFactor = 1;  ///< A message's bytes for each of its slice's.
    double burstSeconds = 0;  ///< Messages whose last packets come so close are noticed together.
    FabricTiming timing;      ///< Of the fabric.

    /// Whether a loop's last phase, which only receives, hides behind the next loop's first, slice
    /// by slice. Real channels drift apart, so that one's copy overlaps with another's sending.
    bool overlapsLoops = false;
    uint32_t settlingLoops = 16;   ///< After so many, each further loop takes the same time.
    uint32_t settlingRepeats = 32; ///< Likewise for the steps of a repeated phase.

    /// Whether it is a chain so long that its slices still spread out after that. Further loops
    /// then take what its slowest link, lane or connection needs.
    bool settlesSlowly = false;

    /// Whether flags travel with the data. Within a node, a receiver then begins on a slice as soon
    /// as its first lines have come, and ends no sooner than its last.
    bool streams = false;

    /// Whether bursts from several NICs meet, as in a tree, so that their order in a queue matters.
    bool branches = false;
};

/// What every GPU of a group does in an operation, whatever its size.
struct ChunkProgram : ChunkTraits
{
    std::vector<ChunkLane> lanes;              ///< Of all GPUs.
    std::vector<ChunkPhase> phases;            ///< Of all lanes.
    std::vector<ChunkConnection> connections;  ///< Between lanes.
    std::vector<ChunkRoute> routes;            ///< Of copies and connections.
    std::vector<std::vector<uint32_t>> sets;   ///< Of positions, each within a node.
    std::vector<std::vector<uint32_t>> orders; ///< Of blocks.

    /// @return The bytes of the message that carries @p slice bytes over the fabric.
    uint64_t GetMessageBytes(uint64_t slice) const;

    /// @return What a link carries for that message and its replies: their ACKs, and the credit.
    /// Those go the other way, but a NIC answers as many slices as it sends.
    double GetWireBytes(uint64_t slice) const;

    /// Calls @p visit with the lane, route and bytes of each copy over links and each connection
    /// over the fabric, for all of an operation.
    void VisitTraffic(
        const ChunkSizes& sizes,
        const std::function<void(const ChunkLane&, const ChunkRoute&, double)>& visit) const;

    /// @return What it sends in an operation.
    std::vector<CollectiveFlow> ListFlows(const ChunkSizes& sizes) const;

    /// @return The slices that its lanes handle in an operation.
    double CountSteps(const ChunkSizes& sizes) const;
};

} // namespace ns3::innet

#endif // INNET_CHUNK_PROGRAM_H

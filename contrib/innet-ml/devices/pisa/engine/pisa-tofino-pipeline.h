// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_PISA_TOFINO_PIPELINE_H
#define INNET_PISA_TOFINO_PIPELINE_H

#include "pisa-intrinsics.h"
#include "pisa-pipeline.h"

namespace ns3::innet::pisa
{

/// The way of a packet through TNA and T2NA, after sections 5 and 7 of Intel's manual.
class TofinoPipeline final : public Pipeline
{
  public:
    /// Lowers a valid @p source, for a chip's four pipes.
    explicit TofinoPipeline(std::shared_ptr<const Program> source);

    void Receive(const Arrival& arrival, EngineHost& host) override;
    void Hold(HeldPacket& packet) const override;
    void Resume(const HeldPacket& packet,
                uint32_t port,
                const QueueStay& stay,
                EngineHost& host) override;
    bool Reads(StandardField field) const override;

  private:
    /// Which copies the traffic manager makes of a packet.
    struct Destination
    {
        std::optional<uint32_t> port;                  ///< for unicast
        std::array<std::optional<uint32_t>, 2> groups; ///< for multicast
        bool toCpu = false;                            ///< copy_to_cpu
        uint32_t rid = 0;                              ///< this and the rest as in ig_tm_md
        uint32_t level1Exclusion = 0;                  ///< skips a branch of a group
        uint32_t level2Exclusion = 0;                  ///< skips ports
        uint32_t level1Hash = 0;                       ///< chooses among nodes
        uint32_t level2Hash = 0;                       ///< chooses among ports
    };

    /// What goes with a copy through its queue.
    struct Descriptor
    {
        uint32_t length = 0;  ///< pkt_length
        uint32_t queue = 0;   ///< qid
        uint32_t passes = 0;  ///< so far
        uint16_t rid = 0;     ///< egress_rid
        bool isFirst = false; ///< egress_rid_first
        bool bypass = false;  ///< bypass_egress
    };

    /// A packet in the traffic manager.
    struct Stored
    {
        std::vector<uint8_t> bytes; ///< room for eg_intr_md, then the packet
        Descriptor descriptor;      ///< of the present copy
        Destination destination;    ///< of all copies
        Picoseconds now = 0;        ///< when it was stored
    };

    /// Makes m_input what the ingress parser sees of @p arrival.
    void PrependIngressMetadata(const Arrival& arrival);
    /// Clears all state, and runs the parser at @p start on @p bytes.
    void Parse(const std::vector<uint8_t>& bytes, Offset timestamp, const Instruction* start);
    /// Runs parser, control and deparser of ingress. @return whether the packet goes on
    bool Ingress(const Arrival& arrival);
    /// Hands @p arrival back to the host for its second pass.
    void Resubmit(const Arrival& arrival);
    /// Fills m_normal from what ingress left. @return whether it has anywhere to go
    bool StoreNormal(uint32_t arrivalBytes);
    /// Stores the mirror that a deparser asked for, if its session allows.
    void StoreMirror(bool fromIngress);
    /// Serves the mirrored packets that are stored, and theirs.
    void DrainMirrors();
    /// Offers each copy of @p packet to its queue.
    void Replicate(Stored& packet);
    /// Likewise for those of multicast group @p id.
    void Multicast(Stored& packet, uint32_t id);
    /// Offers the present copy of @p packet to the queue of @p port.
    void Enqueue(Stored& packet, uint32_t port);
    /// Writes eg_intr_md into the room before @p packet.
    void PrependEgressMetadata(Stored& packet, uint32_t port, const QueueStay& stay) const;
    /// Runs egress, unless it is bypassed, and sends the copy on.
    void Egress(Stored& packet, uint32_t port, const QueueStay& stay);
    /// Sends @p size @p bytes by @p port, which may lead back.
    void Transmit(const uint8_t* bytes, uint32_t size, uint32_t port);

    /// @return the intrinsic metadata at @p offset
    uint64_t& Slot(Offset offset) const
    {
        return m_slots[offset / 8];
    }

    const ArchitectureTraits& m_traits; ///< of the chip
    const Intrinsics m_at;              ///< where its metadata is
    const Deparser m_ingressEmits;      ///< the headers that ingress sends
    std::vector<uint8_t> m_input;       ///< what the ingress parser sees
    std::vector<uint8_t> m_output;      ///< what the egress deparser makes
    Stored m_normal;                    ///< what ingress made, or a copy that was held
    std::deque<Stored> m_mirrors;       ///< waiting to be served
    size_t m_mirrored = 0;              ///< during this call
    const Stored* m_offered = nullptr;  ///< for Hold()
};

} // namespace ns3::innet::pisa

#endif // INNET_PISA_TOFINO_PIPELINE_H

// SPDX-License-Identifier: GPL-2.0-only

#ifndef NIC_PACKET_PATH_H
#define NIC_PACKET_PATH_H

#include "ns3/net-port.h"
#include "ns3/nic-device.h"
#include "ns3/pisa-engine.h"
#include "ns3/random-variable-stream.h"

namespace ns3::innet
{

/**
 * The packet side of a SmartNIC: ports, and a PISA program on the cores that firmware does not use.
 *
 * The cores form a pool that takes a fixed time for each packet, behind a bounded buffer. What
 * does not fit a packet's block in CTM crosses the bus twice, where it meets the firmware's
 * accesses. The program runs when the packet arrives; its externs reach the firmware's rings.
 */
class NicPacketPath : public Object, private FrameReceiver, private pisa::EngineHost
{
  public:
    /// @return the TypeId
    static TypeId GetTypeId();

    /// Run @p program, with @p entries, on @p nic, which keeps the path alive.
    NicPacketPath(Ptr<SmartNic> nic, pisa::Program program, const pisa::Entries& entries = {});

    /// Take over the frames of @p device. @return its port number; they count from 0
    uint32_t AddPort(const Ptr<NetDevice>& device);

    /// @return the running program, for its tables, registers and externs
    pisa::Engine& GetEngine();

    /// Make the extern @p name put the packet into @p ring. A result, if any, is 1 if it went in.
    void BindRing(const std::string& name, NicRing& ring);

    /// @return within an extern, the Frame::Label of the packet
    uint64_t GetLabel() const;

    /// @return the packets dropped for @p cause; BUFFER means that the cores could not keep up
    uint64_t GetDrops(pisa::DropCause cause) const;

    /// Fix the stream behind the program's random numbers. @return how many were used
    int64_t AssignStreams(int64_t stream);

  private:
    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;
    bool Admit(uint32_t port, pisa::QueueStay& stay) override;
    uint8_t* Allocate(uint32_t size) override;
    void Send(uint32_t port) override;
    void Return(const pisa::Carry& carry) override;
    void Drop(pisa::DropCause cause) override;

    /// Take @p frame through the pipeline once.
    void Process(Frame frame, uint32_t port, Picoseconds now, const pisa::Carry* carry);

    Ptr<SmartNic> m_nic;                               ///< Shares its bus.
    pisa::Engine m_engine;                             ///< The program.
    Ptr<UniformRandomVariable> m_random;               ///< For the program.
    std::vector<FramePort*> m_ports;                   ///< By number.
    Picoseconds m_service;                             ///< A core's time for one packet.
    Picoseconds m_spacing;                             ///< That, over the number of cores.
    Picoseconds m_longestWait;                         ///< For a core, when the buffer is full.
    int64_t m_islandBytes;                             ///< Of a packet that stay in CTM.
    int64_t m_busBytes;                                ///< That cross the bus in a cycle.
    Picoseconds m_nextStart{0};                        ///< When the pool can next take a packet.
    Picoseconds m_ready{0};                            ///< When the present packet leaves its core.
    Frame m_in;                                        ///< The present packet.
    Frame m_out;                                       ///< What the program is making of it.
    std::array<uint64_t, pisa::DROP_CAUSES> m_drops{}; ///< By cause.
};

} // namespace ns3::innet

#endif // NIC_PACKET_PATH_H

// SPDX-License-Identifier: GPL-2.0-only
#ifndef INNET_CLASSIFIER_HELPER_H
#define INNET_CLASSIFIER_HELPER_H

#include "ns3/classifier-design.h"
#include "ns3/net-endpoint.h"
#include "ns3/net-framing.h"
#include "ns3/net-network.h"
#include "ns3/pisa-helper.h"

namespace ns3::innet
{

/**
 * Puts a classifying switch on a network, and sends a task's capture or samples through it.
 *
 * @code
 *   classifier::Task task = classifier::LoadTask(options);
 *   const auto design = MakeDesign(task, FindProgram(task, pisa::LoadTarget("tofino")));
 *   Network network(design.topology);
 *   ClassifierHelper helper(task, design, network);
 *   helper.GetSwitch()->GetEngine().BindExtern(classifier::VERDICT_DIGEST, OnVerdict);
 *   helper.Send();
 * @endcode
 *
 * All three, and the helper, must outlive the simulation.
 */
class ClassifierHelper
{
  public:
    /// Installs the switch on a @p network made from the design's topology.
    ClassifierHelper(classifier::Task& task,
                     const classifier::Design& design,
                     const Network& network);
    ClassifierHelper(const ClassifierHelper&) = delete;
    ClassifierHelper& operator=(const ClassifierHelper&) = delete;

    /**
     * Starts the first host. It sends the capture at its own times, or the samples @p interval
     * apart, and never faster than its link. A frame's label is its number, from 1.
     * @param receiver gets what reaches either host; may be null
     */
    void Send(Picoseconds interval = 0, FrameReceiver* receiver = nullptr);

    /// @return the switch
    Ptr<PisaSwitch> GetSwitch() const;

    /// @return the helper that has installed it
    const PisaHelper& GetPisaHelper() const;

  private:
    /// @return the next packet of the capture or the samples
    CaptureStream::Packet TakePacket();

    /// @return the frame that carries sample @p index
    Frame MakeSampleFrame(size_t index) const;

    /// Hands the link a few packets, and comes back when it has sent them.
    void SendBatch();

    classifier::Task& m_task;           ///< Has the packets
    const classifier::Design& m_design; ///< Says how samples are packed
    const Network& m_network;           ///< Has the hosts
    PisaHelper m_pisa;                  ///< Has the switch
    Ptr<BypassEndpoint> m_sender;       ///< On the first host
    Serializer m_wire;                  ///< Of its link
    Picoseconds m_freeAt = 0;           ///< When that has sent all so far
    Picoseconds m_interval = 0;         ///< Between samples
    size_t m_samplesSent = 0;           ///< So far
};

} // namespace ns3::innet

#endif // INNET_CLASSIFIER_HELPER_H

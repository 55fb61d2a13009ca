// SPDX-License-Identifier: GPL-2.0-only
#ifndef NESOI_CLIENT_H
#define NESOI_CLIENT_H

#include "ns3/application.h"
#include "ns3/nesoi-packets.h"
#include "ns3/net-endpoint.h"
#include "ns3/traced-callback.h"

#include <deque>

namespace ns3::innet
{

/**
 * The host of a NESOI network: sends each sample once, and collects its outputs.
 *
 * A sample is sent only when the one that had its slot in the switches is answered or given up.
 * Nothing is sent again: a sample that is not answered in time is lost.
 */
class InferenceClient : public Application, public FrameReceiver
{
  public:
    /// A sample whose outputs have all arrived.
    struct Result
    {
        size_t sample = 0;             ///< From 0
        Picoseconds sent = 0;          ///< When it was handed to the port
        Picoseconds answered = 0;      ///< When its last output came
        FrameTimes times;              ///< Where the time went, on the way of that output
        std::vector<uint16_t> outputs; ///< The last layer's activations
    };

    /// The "Answer" trace.
    using AnswerTracedCallback = void (*)(const Result& result);
    /// The "Loss" trace: a sample is given up.
    using LossTracedCallback = void (*)(size_t sample);

    /// @return the type, with the attributes Timeout and Interval
    static TypeId GetTypeId();

    /**
     * @param device the host's
     * @param model has the samples; it must outlive the simulation
     * @param deployment likewise
     * @param timeout the wait for a sample, unless the attribute is set
     */
    void Setup(const Ptr<NetDevice>& device,
               const nesoi::TrainedModel& model,
               const nesoi::Deployment& deployment,
               Picoseconds timeout);

    /// @return how long a sample is waited for
    Picoseconds GetTimeout() const;

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;

  protected:
    void DoDispose() override;

  private:
    /// A sample in flight.
    struct Pending
    {
        Result result;             ///< So far
        std::vector<bool> arrived; ///< By output
        size_t missing = 0;        ///< Outputs
    };

    void StartApplication() override;
    void StopApplication() override;

    /// Retires old samples, sends new ones, and sets the timer for the next thing to do.
    void Advance(Picoseconds now);

    Ptr<BypassEndpoint> m_endpoint;              ///< On the device
    std::optional<nesoi::PacketFormat> m_format; ///< Of the frames
    size_t m_samples = 0;                        ///< In all
    size_t m_outputs = 0;                        ///< Of each
    size_t m_slots = 1;                          ///< The most in flight
    size_t m_next = 0;                           ///< The next to send
    Picoseconds m_nextDue = 0;                   ///< When it may go
    std::deque<Pending> m_pending; ///< From the oldest that is neither answered nor lost
    EventId m_timer;               ///< For the next timeout or sending
    Picoseconds m_timerAt = 0;     ///< When it fires
    Picoseconds m_bound = 0;       ///< The timeout unless the attribute is set
    Time m_timeout;                ///< Attribute
    Time m_interval;               ///< Attribute
    TracedCallback<const Result&> m_answerTrace; ///< "Answer"
    TracedCallback<size_t> m_lossTrace;          ///< "Loss"
};

} // namespace ns3::innet

#endif // NESOI_CLIENT_H
